//! One file's settings, merged with those of the files that it includes.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use poolkeeper_source::Span;

use super::context::Context;
use super::files::File;
use super::merge;
use crate::eval::Evaluator;
use crate::syntax::{Body, Expression, ExpressionKind, Name, Part};
use crate::value::{Data, Entries};
use crate::{Inputs, Value};

/// How much of the limit of nesting each further file takes.
const DEPTH_PER_FILE: usize = 8;

#[derive(Default)]
pub(super) struct Config {
    pub source: Option<Source>,
    /// `terraform.version`, for a registry's module.
    pub version: Option<Value>,
    pub inputs: Option<Value>,
    /// The `extra_arguments` blocks in their order, each with its label.
    pub extra_arguments: Vec<(Name, Entries)>,
    pub generate: BTreeMap<Name, Entries>,
    pub exclude: Option<Entries>,
    /// Not all releases of Terragrunt inherit `skip`, so only the file's own counts.
    pub is_skipped: bool,
    /// What other files see of this one.
    pub exposed: Entries,
}

pub(super) struct Source {
    pub span: Span,
    /// The value, or each branch of a condition that is unknown.
    pub choices: Vec<Value>,
}

/// A file, as it is evaluated for one unit.
pub(super) struct Scope<'a> {
    pub context: &'a Context<'a>,
    pub file: &'a File,
    /// The folder that path functions start from. An included file has that of its includer.
    pub folder: &'a Path,
    /// The file that includes this one.
    pub includer: Option<&'a File>,
    /// The folder of each file that this one includes, by the block's label.
    pub includes: RefCell<Vec<(Option<Name>, Option<PathBuf>)>>,
    /// The values of `include`, `feature` and `values`.
    pub names: RefCell<HashMap<&'static str, Value>>,
}

impl<'a> Scope<'a> {
    pub fn new(context: &'a Context<'a>, file: &'a File, folder: &'a Path) -> Scope<'a> {
        let (includes, names) = Default::default();
        Scope { context, file, folder, includer: None, includes, names }
    }

    /// Lends an evaluator for the file, and keeps what it met.
    pub fn evaluate<T>(&self, depth: usize, work: impl FnOnce(&mut Evaluator) -> T) -> T {
        let (file, inputs) = (self.file, Inputs::default());
        let prefix =
            format!("{}:", self.context.files.borrow().sources[file.start.file].path.display());
        let evaluator = Evaluator::new(&file.locals, &inputs, self.context.tree(&file.folder));
        let mut evaluator = evaluator.with_dialect(self, prefix, depth + DEPTH_PER_FILE);
        let result = work(&mut evaluator);
        let mut trace = self.context.trace.borrow_mut();
        trace.gaps.extend(evaluator.gaps());
        trace.secrets.extend(evaluator.sensitive().written);
        result
    }

    pub fn config(&self, depth: usize) -> Config {
        self.evaluate(depth, |evaluator| {
            let included = self.included(evaluator, depth);
            self.declare_features(evaluator, &included);
            let mut config = self.own_config(evaluator);
            for (parent, is_deep) in included.into_iter().rev() {
                config.inherit(parent, is_deep);
            }
            config.expose(self.file.start);
            config
        })
    }

    /// The files to merge in, each with whether the merge is deep. Terragrunt allows one level.
    fn included(&self, evaluator: &mut Evaluator, depth: usize) -> Vec<(Config, bool)> {
        let (mut merged, mut exposed) = (Vec::new(), Entries::new());
        for block in self.file.blocks("include").filter(|_| self.includer.is_none()) {
            let (settings, label) = (attributes(&block.body, evaluator), block.labels.first());
            let path = settings.get("path").and_then(|path| self.context.path(path, self.folder));
            let file = path.and_then(|path| self.context.config(&path));
            self.includes
                .borrow_mut()
                .push((label.cloned(), file.as_ref().map(|file| file.folder.clone())));
            let (config, value) = match &file {
                Some(file) => {
                    self.context.trace.borrow_mut().included.insert(file.start.file);
                    let scope = Scope {
                        includer: Some(self.file),
                        ..Scope::new(self.context, file, self.folder)
                    };
                    let config = scope.config(depth);
                    let value = object(config.exposed.clone(), block.header);
                    (config, value)
                }
                None => {
                    let unknown = Value::unknown(block.header);
                    (Config { inputs: Some(unknown.clone()), ..Config::default() }, unknown)
                }
            };
            exposed.insert(label.cloned().unwrap_or_default(), value);
            let strategy = settings.get("merge_strategy").and_then(Value::as_string);
            if strategy.as_deref() != Some("no_merge") {
                merged.push((config, strategy.as_deref() == Some("deep")));
            }
        }
        // A lone block with no label is exposed as `include` itself.
        let bare = exposed.get("").filter(|_| exposed.len() == 1).cloned();
        self.names
            .borrow_mut()
            .insert("include", bare.unwrap_or_else(|| object(exposed, self.file.start)));
        merged
    }

    /// A feature flag has its default, as a variable does that nothing sets.
    fn declare_features(&self, evaluator: &mut Evaluator, included: &[(Config, bool)]) {
        let inherited =
            included.iter().filter_map(|(config, _)| config.exposed.get("feature")?.as_map());
        let mut features = Entries::from_iter(inherited.flat_map(Entries::clone));
        for (name, settings) in labelled("feature", &self.file.body, evaluator) {
            // The includer may give the flag another default.
            let mut others = self.includer.iter().flat_map(|includer| includer.blocks("feature"));
            let is_shared = others.any(|other| other.labels.first() == Some(&name));
            let value = settings
                .get("default")
                .map(|own| if is_shared { Value::unknown(own.origin) } else { own.clone() });
            features.extend(value.map(|value| {
                let span = value.origin;
                (name, object([("value".into(), value)].into(), span))
            }));
        }
        if !features.is_empty() {
            self.names.borrow_mut().insert("feature", object(features, self.file.start));
        }
    }

    fn own_config(&self, evaluator: &mut Evaluator) -> Config {
        let (body, start) = (&self.file.body, self.file.start);
        let mut exposed = attributes(body, evaluator);
        let written = exposed.get("generate").and_then(Value::as_map).into_iter().flatten();
        let mut generate = BTreeMap::from_iter(
            written.filter_map(|(name, file)| Some((name.clone(), file.as_map()?.clone()))),
        );
        generate.extend(labelled("generate", body, evaluator));
        exposed.extend(
            body.blocks.iter().map(|block| (block.kind.clone(), Value::unknown(block.header))),
        );
        let locals = self.file.locals.module.locals.keys();
        let locals = locals.filter_map(|name| Some((name.clone(), evaluator.local(0, name)?)));
        exposed.insert("locals".into(), object(locals.collect(), start));
        exposed.extend(
            self.names.borrow().get("feature").map(|flags| ("feature".into(), flags.clone())),
        );

        let terraform = body.block("terraform").map(|block| &block.body);
        let setting = |name| terraform?.get(name);
        Config {
            source: setting("source").map(|source| Source::of(source, evaluator)),
            version: setting("version").map(|version| evaluator.top_level(version)),
            inputs: exposed.get("inputs").cloned(),
            extra_arguments: terraform
                .map_or(Vec::new(), |body| labelled("extra_arguments", body, evaluator)),
            generate,
            exclude: body.block("exclude").map(|block| attributes(&block.body, evaluator)),
            is_skipped: exposed.get("skip").and_then(Value::as_bool) == Some(true),
            exposed,
        }
    }
}

impl Config {
    fn inherit(&mut self, mut parent: Config, is_deep: bool) {
        self.source = self.source.take().or(parent.source);
        self.version = self.version.take().or(parent.version);
        self.exclude = self.exclude.take().or(parent.exclude);
        self.inputs = match (parent.inputs, self.inputs.take()) {
            (Some(theirs), Some(own)) if is_deep => Some(merge::deep(&theirs, &own)),
            (Some(theirs), Some(own)) => Some(merge::shallow(&theirs, &own)),
            (theirs, own) => own.or(theirs),
        };
        for (label, own) in self.extra_arguments.drain(..) {
            match parent.extra_arguments.iter_mut().find(|(other, _)| *other == label) {
                Some((_, replaced)) => *replaced = own,
                None => parent.extra_arguments.push((label, own)),
            }
        }
        self.extra_arguments = parent.extra_arguments;
        parent.generate.append(&mut self.generate);
        self.generate = parent.generate;
    }

    fn expose(&mut self, span: Span) {
        self.exposed.extend(self.inputs.clone().map(|inputs| ("inputs".into(), inputs)));
        let files =
            self.generate.iter().map(|(name, file)| (name.clone(), object(file.clone(), span)));
        self.exposed.insert("generate".into(), object(files.collect(), span));
        if let Some([source]) = self.source.as_ref().map(|source| &source.choices[..]) {
            let terraform = object([("source".into(), source.clone())].into(), span);
            self.exposed.insert("terraform".into(), terraform);
        }
    }
}

impl Source {
    pub fn of(written: &Expression, evaluator: &mut Evaluator) -> Source {
        Source { span: written.span, choices: choices(written, evaluator) }
    }
}

fn choices(written: &Expression, evaluator: &mut Evaluator) -> Vec<Value> {
    let value = evaluator.top_level(written);
    match &written.kind {
        _ if value.is_known() => vec![value],
        ExpressionKind::Template(parts) => match &parts[..] {
            [Part::Insert(only)] => choices(only, evaluator),
            _ => vec![value],
        },
        ExpressionKind::Conditional(parts) if !evaluator.top_level(&parts[0]).is_known() => {
            parts[1..].iter().map(|branch| evaluator.top_level(branch)).collect()
        }
        _ => vec![value],
    }
}

pub(super) fn attributes(body: &Body, evaluator: &mut Evaluator) -> Entries {
    body.attributes
        .iter()
        .map(|set| (set.name.clone(), evaluator.top_level(&set.expression)))
        .collect()
}

pub(super) fn object(entries: Entries, span: Span) -> Value {
    Value::new(Data::Object(entries.into()), span)
}

fn labelled(kind: &str, body: &Body, evaluator: &mut Evaluator) -> Vec<(Name, Entries)> {
    let blocks = body.blocks.iter().filter(|block| &*block.kind == kind);
    blocks
        .filter_map(|block| {
            Some((block.labels.first()?.clone(), attributes(&block.body, evaluator)))
        })
        .collect()
}
