//! A kubelet configuration as it is written, before any version's decoder has seen it.

use poolkeeper_source::{Encoding, Node, SourceFile, SyntaxError, json, yaml};

use crate::Problem;

pub const KIND: &str = "KubeletConfiguration";
const API_VERSION: &str = "kubelet.config.k8s.io/v1beta1";

pub struct Document<'a> {
    pub root: &'a Node,
    pub form: Form,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// A whole configuration in YAML.
    Yaml,
    /// A whole configuration in strict JSON: `110.0` is no integer, and repeated maps merge.
    Json,
    /// The settings of an OpenShift KubeletConfig, which are laid over a template.
    OpenShiftOverlay,
}

impl Form {
    /// The kubelet looks at the first byte, so JSON behind a byte-order mark is YAML to it.
    pub fn of(file: &SourceFile) -> Form {
        let is_json = file.encoding == Encoding::Utf8 && file.text.trim_start().starts_with('{');
        if is_json { Form::Json } else { Form::Yaml }
    }
}

/// A file's documents, by the parser that the kubelet would choose. The first error ends them.
pub fn documents(file: &SourceFile) -> impl Iterator<Item = Result<Node, SyntaxError>> {
    let json = (Form::of(file) == Form::Json).then(|| json::parse(file));
    let yaml = json.is_none().then(|| yaml::documents(file));
    json.into_iter().chain(yaml.into_iter().flatten())
}

/// Parses a file as the kubelet does: only its first document counts.
pub(crate) fn parse(file: &SourceFile) -> Result<Node, Box<Problem>> {
    let root = documents(file).next().ok_or_else(|| {
        Problem::refusal(file.span(0..0), "the file holds no configuration", "nothing here")
            .cure(format!("Begin it with `apiVersion: {API_VERSION}` and `kind: {KIND}`."))
    })?;
    root.map_err(|error| Box::new(Problem::of_syntax(error, Form::of(file))))
}

impl Problem {
    pub fn of_syntax(SyntaxError { span, message }: SyntaxError, form: Form) -> Problem {
        let syntax = if form == Form::Json { "JSON" } else { "YAML" };
        Problem::refusal(span, format!("the file is not valid {syntax}"), message)
            .cure("Mend the syntax.")
    }
}

impl Document<'_> {
    pub(crate) fn header_problems(&self) -> Vec<Problem> {
        if self.form == Form::OpenShiftOverlay {
            return Vec::new();
        }
        let check = |(key, wanted): (&str, &str)| {
            // The header alone is looked up without regard to case.
            let entry = self.root.entries().iter().rfind(|it| it.key.eq_ignore_ascii_case(key));
            let problem = match entry {
                Some(entry) if entry.node.as_str() == Some(wanted) => return None,
                Some(entry) => {
                    Problem::refusal(entry.span(), format!("`{key}` must be {wanted}"), "not that")
                }
                None => {
                    let first = self.root.entries().first();
                    let span = first.map_or(self.root.span, |entry| entry.key_span);
                    Problem::refusal(span, format!("`{key}` is missing"), "in this document")
                }
            };
            Some(problem.cure(format!("Write `{key}: {wanted}`.")))
        };
        [("apiVersion", API_VERSION), ("kind", KIND)].into_iter().filter_map(check).collect()
    }
}
