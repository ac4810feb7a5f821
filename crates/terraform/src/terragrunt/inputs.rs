//! The variables that a unit hands to Terraform: its `inputs` as `TF_VAR_name`, and the values in
//! its `extra_arguments`.

use std::path::{Path, PathBuf};

use poolkeeper_source::Input;

use super::config::Config;
use super::context::Context;
use super::merge::known_entries;
use crate::load::{Assignment, normalise};
use crate::value::{Data, Entries, Text};
use crate::{Inputs, Piece, Value};

/// `module` is the module's absolute folder, if it is on disk.
pub(super) fn of(config: &Config, module: Option<&Path>, context: &Context) -> Inputs {
    let mut builder = Builder { inputs: Inputs::default(), module, context };
    config.inputs.iter().for_each(|inputs| builder.add_environment(inputs, ""));
    for (_, block) in config.extra_arguments.iter().filter(|(_, block)| is_for_apply(block)) {
        block.get("env_vars").into_iter().for_each(|all| builder.add_environment(all, "TF_VAR_"));
        let arguments = builder.list(block.get("arguments"));
        builder.add_arguments(&arguments);
        for (list, is_required) in [("required_var_files", true), ("optional_var_files", false)] {
            builder
                .list(block.get(list))
                .iter()
                .for_each(|path| builder.add_file(path, is_required));
        }
    }
    builder.inputs
}

fn is_for_apply(block: &Entries) -> bool {
    let may_apply =
        |command: &Value| command.as_string().is_none_or(|name| name == "apply" || name == "plan");
    block.get("commands").and_then(Value::as_items).is_none_or(|all| all.iter().any(may_apply))
}

struct Builder<'a> {
    inputs: Inputs,
    module: Option<&'a Path>,
    context: &'a Context<'a>,
}

impl Builder<'_> {
    /// A null replaces the variable's default too, since Terragrunt passes it in a file.
    fn add_environment(&mut self, object: &Value, prefix: &str) {
        let (entries, others) = known_entries(object);
        let environment = &mut self.inputs.environment;
        environment.extend(others.map(|span| Assignment::unapplied(None, span)));
        for (name, value) in entries {
            environment.extend(name.strip_prefix(prefix).map(|name| Assignment::text(name, value)));
        }
    }

    /// A list that is unknown may set anything.
    fn list(&mut self, list: Option<&Value>) -> Vec<Value> {
        if let Some(unknown) = list.filter(|list| !list.is_known()) {
            self.inputs.add_unapplied(None, unknown.origin);
        }
        list.and_then(Value::as_items).unwrap_or_default().to_vec()
    }

    fn add_arguments(&mut self, arguments: &[Value]) {
        let mut arguments = arguments.iter();
        while let Some(argument) = arguments.next() {
            let (flag, value) = match split_at_equals(argument) {
                Some((flag, value)) => (Some(flag), Some(value)),
                None => (argument.as_string(), None),
            };
            let mut value = || value.clone().or_else(|| arguments.next().cloned());
            match flag.as_deref().map(|flag| flag.trim_start_matches('-')) {
                Some("var-file") => value().iter().for_each(|path| self.add_file(path, true)),
                Some("var") => match value().as_ref().and_then(split_at_equals) {
                    Some((name, value)) => {
                        self.inputs.arguments.push(Assignment::text(&name, value))
                    }
                    None => self.inputs.add_unapplied(None, argument.origin),
                },
                Some(_) => {}
                None => self.inputs.add_unapplied(None, argument.origin),
            }
        }
    }

    /// Terraform runs in a copy of the module that has the unit's files in it too.
    fn add_file(&mut self, path: &Value, is_required: bool) {
        let context = self.context;
        let bases = [context.folder.as_path()].into_iter().chain(self.module);
        let paths = Vec::from_iter(bases.filter_map(|base| context.path(path, base)));
        match paths.iter().find(|path| path.exists()).map(|path| context.var_file(path)) {
            Some(Some(file)) => self.inputs.add_values(&file),
            None if !is_required && !paths.is_empty() => {}
            None if !is_required => self.add_candidates(path),
            _ => self.inputs.add_unapplied(None, path.origin),
        }
    }

    /// An optional file whose name is not known can set only what the files on disk do.
    fn add_candidates(&mut self, path: &Value) {
        let Some(candidates) = self.candidates(path) else {
            return self.inputs.add_unapplied(None, path.origin);
        };
        for file in candidates.iter().filter_map(|path| self.context.var_file(path)) {
            file.variables()
                .for_each(|(name, _)| self.inputs.add_unapplied(Some(name), path.origin));
        }
    }

    /// The files that a path may name, if only a part of its last name is unknown.
    fn candidates(&self, path: &Value) -> Option<Vec<PathBuf>> {
        let [Piece::Text(start), _, Piece::Text(end)] = &path.pieces()?[..] else { return None };
        let (folder, start) = start.rsplit_once('/').filter(|_| !end.contains('/'))?;
        let files = Input::children(&self.context.folder.join(folder)).unwrap_or_default();
        let matches = |path: &PathBuf| {
            let name = path.file_name().and_then(|name| name.to_str());
            name.is_some_and(|name| name.starts_with(start) && name.ends_with(end))
        };
        Some(files.into_iter().map(|file| normalise(&file.path)).filter(matches).collect())
    }
}

/// The known text before the first `=`, and all that follows it.
fn split_at_equals(argument: &Value) -> Option<(String, Value)> {
    let pieces = argument.pieces()?;
    let (Piece::Text(first), others) = pieces.split_first()? else { return None };
    let (name, rest) = first.split_once('=')?;
    let mut text = Text::default();
    text.push_str(rest).ok()?;
    text.push(&Value::new(Data::Partial(others.into()), argument.origin)).ok()?;
    Some((name.to_owned(), text.finish(argument.origin).secret_if(argument.is_sensitive())))
}
