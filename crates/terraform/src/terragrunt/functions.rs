//! Terragrunt's own names and functions. One that is not here, such as `run_cmd`, is unknown.

use std::path::{Path, PathBuf};

use poolkeeper_source::Span;
use poolkeeper_source::printable::slashed;

use super::config::{Scope, attributes, object};
use super::context::{UNIT_FILE, environment_variable, path_text, unknown_top};
use super::merge;
use crate::functions::{self, Arguments, Dialect};
use crate::load::{Given, normalise, relative};
use crate::value::{Data, EvalError, EvalResult};
use crate::{Reference, Value};

/// Those of the commands that take variables which matter here.
const COMMANDS: [&str; 3] = ["apply", "destroy", "plan"];
const VALUES_FILE: &str = "terragrunt.values.hcl";

impl Dialect for Scope<'_> {
    fn name(&self, word: &str, span: Span) -> Option<Value> {
        if let Some(value) = self.names.borrow().get(word) {
            return Some(value.clone());
        }
        let unknown = || Value::unknown(span).or_named(|| Reference::named(word, ""));
        match word {
            "values" => Some(self.values_beside().unwrap_or_else(unknown)),
            "dependency" | "feature" | "include" | "stack" | "unit" => Some(unknown()),
            _ => None,
        }
    }

    fn call(&self, name: &str, args: &Arguments, depth: usize) -> Option<EvalResult> {
        let (context, unit) = (self.context, &self.context.folder);
        let path = |path: &Path| args.text(if path == "" { ".".into() } else { slashed(path) });
        Some(match (name, args.values, &context.repository) {
            ("get_terragrunt_dir", [], _) => path(self.folder),
            ("get_original_terragrunt_dir", [], _) => path(unit),
            ("get_parent_terragrunt_dir", ..) => self.parent(args).and_then(|parent| path(&parent)),
            ("path_relative_to_include", ..) => {
                self.parent(args).and_then(|parent| path(&relative(&parent, self.folder)))
            }
            ("path_relative_from_include", ..) => {
                self.parent(args).and_then(|parent| path(&relative(self.folder, &parent)))
            }
            ("get_repo_root", [], Some(top)) => path(top),
            ("get_path_to_repo_root", [], Some(top)) => path(&relative(self.folder, top)),
            ("get_path_from_repo_root", [], Some(top)) => path(&relative(top, self.folder)),
            ("get_repo_root" | "get_path_to_repo_root", [], None) => Ok(unknown_top(args.span)),
            ("find_in_parent_folders", ..) => self.find_in_parents(args),
            ("get_env", [name, ..], _) => {
                name.string().map(|name| environment_variable(&name, args.span))
            }
            ("get_terraform_commands_that_need_vars", [], _) => {
                args.result(Data::tuple(COMMANDS.map(|command| args.value(Data::string(command)))))
            }
            ("read_terragrunt_config", [file, fallback @ ..], _) => {
                self.read_config(file, fallback.first(), depth)
            }
            ("read_tfvars_file", [file], _) => self.read_values(file, depth),
            ("mark_as_read", [file], _) => Ok(file.clone()),
            ("file" | "fileexists", [file], _) if !file.is_known() => {
                let values = &[path(&context.path(file, &self.file.folder)?).ok()?];
                functions::find(name)?.call(&Arguments { values, ..*args })
            }
            // A document is kept as it is, so that its values keep their places.
            ("jsondecode", [text], _) if !text.is_known() => Ok(text.made_from()?.clone()),
            ("merge", [first, rest @ ..], _)
                if !args.values.iter().all(Value::is_known) && !rest.is_empty() =>
            {
                Ok(rest.iter().fold(first.clone(), |merged, later| merge::shallow(&merged, later)))
            }
            _ => return None,
        })
    }
}

impl Scope<'_> {
    /// The folder of the included file that a function means.
    fn parent(&self, args: &Arguments) -> EvalResult<PathBuf> {
        let includes = self.includes.borrow();
        let (_, folder) = match (&includes[..], args.values.first()) {
            _ if self.includer.is_some() => return Ok(self.file.folder.clone()),
            ([], _) => return Ok(self.folder.to_owned()),
            ([only], _) => only,
            (several, label) => {
                let label = Some(label.ok_or(EvalError::Invalid)?.string()?);
                several.iter().find(|(own, _)| *own == label).ok_or(EvalError::Invalid)?
            }
        };
        folder.clone().ok_or(EvalError::Unknown)
    }

    fn find_in_parents(&self, args: &Arguments) -> EvalResult {
        let pieces = args.values.first().map(|name| name.pieces().ok_or(EvalError::Invalid));
        let name = match pieces.transpose()? {
            Some(pieces) => path_text(&pieces).ok_or(EvalError::Unknown)?,
            None => UNIT_FILE.to_owned(),
        };
        let above = self.folder.ancestors().skip(1);
        let mut candidates = above.map(|folder| folder.join(name.trim_start_matches('/')));
        match candidates.find(|path| path.exists()) {
            Some(found) => args.text(slashed(&normalise(&found))),
            None => args.values.get(1).cloned().ok_or(EvalError::Invalid),
        }
    }

    fn read_config(&self, path: &Value, fallback: Option<&Value>, depth: usize) -> EvalResult {
        let context = self.context;
        let mut path = context.path(path, self.folder).ok_or(EvalError::Unknown)?;
        if path.is_dir() {
            path.push(UNIT_FILE);
        }
        if !path.exists() {
            return fallback.cloned().ok_or(EvalError::Invalid);
        }
        if let Some(known) = context.configs.borrow().get(&path) {
            return known.clone().ok_or(EvalError::Unknown);
        }
        context.configs.borrow_mut().insert(path.clone(), None);
        let file = context.config(&path).ok_or(EvalError::Unknown)?;
        let value =
            object(Scope::new(context, &file, &file.folder).config(depth).exposed, file.start);
        context.configs.borrow_mut().insert(path, Some(value.clone()));
        Ok(value)
    }

    /// Gives the file as a JSON text that is not written out, for `jsondecode` to take apart.
    fn read_values(&self, path: &Value, depth: usize) -> EvalResult {
        let span = path.origin;
        let path = self.context.path(path, self.folder).ok_or(EvalError::Unknown)?;
        let file = self.context.var_file(&path).ok_or(EvalError::Unknown)?;
        let entries = self.evaluate(depth, |evaluator| {
            let entries = file.0.iter().filter_map(|set| match &set.given {
                Given::Expression(written) => {
                    Some((set.name.clone()?, evaluator.top_level(written)))
                }
                _ => None,
            });
            entries.collect()
        });
        Ok(Value::unknown_from(object(entries, span), span))
    }

    /// The values that a stack has generated for the unit.
    fn values_beside(&self) -> Option<Value> {
        let file = self.context.config(&self.file.folder.join(VALUES_FILE))?;
        let scope = Scope::new(self.context, &file, self.folder);
        scope.names.borrow_mut().insert("values", Value::unknown(file.start));
        let values =
            object(scope.evaluate(0, |evaluator| attributes(&file.body, evaluator)), file.start);
        self.names.borrow_mut().insert("values", values.clone());
        Some(values)
    }
}
