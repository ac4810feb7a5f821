//! A kubelet configuration as it is written, before any version's decoder has seen it.

use std::collections::HashSet;

use poolkeeper_source::{Encoding, Node, SourceFile, Span, SyntaxError, json, yaml};

use crate::{Problem, Tree, Value, go_yaml};

pub const KIND: &str = "KubeletConfiguration";
pub const API_VERSION: &str = "kubelet.config.k8s.io/v1beta1";

#[derive(Debug, Clone)]
pub struct Document {
    pub root: Tree,
    pub(crate) syntax: Syntax,
    /// The reason why the document could not be parsed.
    error: Option<Box<Problem>>,
    /// Whether the document is a file of its own, and not part of another object.
    pub(crate) needs_header: bool,
    /// The keys that appear twice in one map.
    pub(crate) repeats: Vec<Span>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Yaml,
    /// JSON is strict: `110.0` is not an integer, and repeated maps merge.
    Json,
}

impl Syntax {
    /// The kubelet looks at the first byte, so JSON behind a byte-order mark is YAML to it.
    pub fn of(file: &SourceFile) -> Syntax {
        let is_json = file.encoding == Encoding::Utf8 && file.text.trim_start().starts_with('{');
        if is_json { Syntax::Json } else { Syntax::Yaml }
    }
}

/// A file's documents, by the parser that the kubelet would choose. The first error ends them.
pub fn documents(file: &SourceFile) -> impl Iterator<Item = Result<Node, SyntaxError>> {
    let json = (Syntax::of(file) == Syntax::Json).then(|| json::parse(file));
    let yaml = json.is_none().then(|| yaml::documents(file));
    json.into_iter().chain(yaml.into_iter().flatten())
}

impl Document {
    /// Reads a file as the kubelet does: only its first document counts.
    pub fn of_file(file: &SourceFile) -> Document {
        match documents(file).next() {
            Some(Ok(root)) if Syntax::of(file) == Syntax::Json => {
                Document::whole(&root, Syntax::Json)
            }
            Some(Ok(root)) => match go_yaml::first_refusal(file, &root) {
                Some(error) => Document::unparsed(error, Syntax::Yaml),
                None => Document::whole(&root, Syntax::Yaml),
            },
            Some(Err(error)) => Document::unparsed(error, Syntax::of(file)),
            None => Document::broken(
                Problem::refusal(
                    file.span(0..0),
                    "the file contains no configuration",
                    "nothing here",
                )
                .cure(format!(
                    "Begin the file with `apiVersion: {API_VERSION}` and `kind: {KIND}`."
                )),
            ),
        }
    }

    /// A document that reaches the kubelet as it is, and so needs its header.
    pub fn whole(root: &Node, syntax: Syntax) -> Document {
        let mut repeats = Vec::new();
        find_repeats(root, &mut repeats);
        let tree = Tree::of_node(root, syntax == Syntax::Json);
        Document { root: tree, syntax, error: None, needs_header: true, repeats }
    }

    /// Settings that a platform takes out of an object of its own, and gives a header.
    pub fn fragment(root: &Node) -> Document {
        Document::of_tree(Tree::of_node(root, false))
    }

    pub fn of_tree(root: Tree) -> Document {
        Document {
            root,
            syntax: Syntax::Yaml,
            error: None,
            needs_header: false,
            repeats: Vec::new(),
        }
    }

    pub fn unparsed(
        SyntaxError { span, message, is_limit }: SyntaxError,
        syntax: Syntax,
    ) -> Document {
        if is_limit {
            let problem = Problem::refusal(
                span,
                "the file exceeds one of poolkeeper's limits, and was not checked",
                message,
            );
            return Document::broken(problem.about(crate::Topic::Setting, crate::Impact::Risk));
        }
        let syntax = if syntax == Syntax::Json { "JSON" } else { "YAML" };
        let problem = Problem::refusal(span, format!("the file is not valid {syntax}"), message);
        Document::broken(problem.cure("Fix the syntax."))
    }

    fn broken(problem: Problem) -> Document {
        let root = Tree::new(Value::Unknown, problem.span);
        Document { error: Some(Box::new(problem)), ..Document::of_tree(root) }
    }

    /// Lays a merge patch over the document, as kubeadm does before it writes the kubelet's file.
    pub fn patch(&mut self, patch: &Document) {
        self.root.overlay(&patch.root);
        self.root.drop_nulls();
    }

    pub fn remove(&mut self, field: &str) {
        self.root.entries_mut().remove(field);
    }

    /// Marks the strings that match `is_unknown` as unknown, and returns how many there were.
    pub fn mark_unknown(&mut self, is_unknown: &impl Fn(&str) -> bool) -> usize {
        fn below(tree: &mut Tree, is_unknown: &impl Fn(&str) -> bool) -> usize {
            match &mut tree.value {
                Value::Text(text) if is_unknown(text) => {
                    tree.value = Value::Unknown;
                    1
                }
                Value::List(items) => items.iter_mut().map(|item| below(item, is_unknown)).sum(),
                Value::Map(entries) => {
                    entries.values_mut().map(|entry| below(entry, is_unknown)).sum()
                }
                _ => 0,
            }
        }
        below(&mut self.root, is_unknown)
    }
}

fn find_repeats(node: &Node, repeats: &mut Vec<Span>) {
    let mut seen = HashSet::new();
    for entry in node.entries() {
        repeats.extend((!seen.insert(&entry.key)).then_some(entry.key_span));
        find_repeats(&entry.node, repeats);
    }
    node.items().iter().for_each(|item| find_repeats(item, repeats));
}

/// How strictly a reader takes `apiVersion` and `kind`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Header {
    /// In a main file, these two keys alone may be in any case.
    AnyCase,
    Exact,
    /// An old kubelet only requires a drop-in to have some `kind`.
    AnyKind,
}

impl Document {
    /// The problems with the document's syntax or header.
    pub(crate) fn problems(&self, header: Header) -> Vec<Problem> {
        if !self.needs_header {
            return self.error.iter().map(|problem| (**problem).clone()).collect();
        }
        let entries = self.root.entries();
        let check = |(key, wanted): (&str, &str)| {
            let is_match = |name: &str| {
                name == key || header == Header::AnyCase && name.eq_ignore_ascii_case(key)
            };
            let problem = match entries.iter().rfind(|(name, _)| is_match(name)) {
                _ if header == Header::AnyKind && key != "kind" => return None,
                Some((_, tree))
                    if tree.as_str().is_some_and(|text| {
                        text == wanted || header == Header::AnyKind && !text.is_empty()
                    }) =>
                {
                    return None;
                }
                Some((_, tree)) => {
                    Problem::refusal(tree.span, format!("`{key}` must be {wanted}"), "wrong value")
                }
                None => {
                    let first = entries.values().filter_map(|tree| tree.key_span).min();
                    Problem::refusal(
                        first.or(self.root.span),
                        format!("`{key}` is missing"),
                        "in this document",
                    )
                }
            };
            Some(problem.cure(format!("Write `{key}: {wanted}`.")))
        };
        [("apiVersion", API_VERSION), ("kind", KIND)].into_iter().filter_map(check).collect()
    }
}
