//! Decides whether a fix can be made, and with which edits.

mod context;
mod hcl;
mod literal;
mod references;
mod text;
mod yaml;

use std::path::Path;

use poolkeeper_model::{Change, Fix};
use poolkeeper_source::{SourceFile, Sources, Span};
use poolkeeper_terraform::Outline;

use crate::Reading;
use context::Context;
pub(crate) use text::{Edit, apply};

pub(crate) struct Editor<'r> {
    context: Context<'r>,
}

impl<'r> Editor<'r> {
    pub fn new(reading: &'r Reading) -> Editor<'r> {
        Editor { context: Context::new(reading) }
    }

    /// `None` unless every change can be made.
    pub fn edits(&self, fix: &Fix) -> Option<Vec<Edit>> {
        let reading = self.context.reading;
        let each = fix.changes.iter().map(|change| self.edits_for_change(change));
        let edits = each.collect::<Option<Vec<_>>>()?.concat();
        // A value must not be copied out of where it is kept secret.
        edits.iter().all(|edit| reading.secrets.scrub(&edit.text) == edit.text).then_some(edits)
    }

    fn edits_for_change(&self, change: &Change) -> Option<Vec<Edit>> {
        let (context, reading) = (&self.context, self.context.reading);
        let editable =
            |span: &Span| Some(&reading.sources[span.file]).filter(|file| self.may_edit(file));
        let in_hcl = |span| editable(span).filter(|file| is_hcl(file, reading));
        match change {
            Change::Set { at, settings } if reading.terraform_files.contains(&at.start.file) => {
                hcl::set(at, settings, in_hcl(&at.start)?, context)
            }
            Change::Set { at, settings } => {
                yaml::set(at, settings, editable(&at.start)?).map(|edit| vec![edit])
            }
            Change::Append { setting, origin, item } => {
                [setting].into_iter().chain(origin).find_map(|place| {
                    hcl::append(*place, item, in_hcl(place)?, &*context.outline(place.file)?)
                })
            }
            Change::AddEntries { beside, within, entries } => {
                Some(vec![yaml::add_entries(*beside, within, entries, editable(beside)?)?])
            }
            Change::ReplaceEntry { entry, text } => {
                Some(vec![yaml::replace(*entry, text, editable(entry)?)?])
            }
            Change::RemoveEntry { entry } => {
                Some(vec![yaml::remove(*entry, false, editable(entry)?)?])
            }
            Change::RemoveItem { entry } => {
                Some(vec![yaml::remove(*entry, true, editable(entry)?)?])
            }
            Change::Add { to, name, expression } => {
                hcl::add(*to, name, expression, in_hcl(to)?, &*context.outline(to.file)?)
                    .map(|edit| vec![edit])
            }
            Change::Replace(substitution) => {
                literal::replace(substitution, in_hcl(&substitution.written_at)?, context)
                    .map(|edit| vec![edit])
            }
            Change::Move { block, to } => {
                hcl::move_block(*block, to, in_hcl(block)?, &*context.outline(block.file)?)
            }
        }
    }

    /// A plan, a nested text, standard input and a downloaded module are never edited, even if the
    /// user named that module.
    fn may_edit(&self, file: &SourceFile) -> bool {
        let reading = self.context.reading;
        let is_fetched = |path: &Path| {
            path.iter().any(|part| part == ".terraform" || part == ".terragrunt-cache")
        };
        let is_nested = reading.sources.outermost(file.span(0..0)).0.file != file.id;
        !is_nested
            && reading.secrets.may_quote(file.id)
            && reading.roots.iter().all(|root| !root.downloaded.contains(&file.id))
            && file.path.canonicalize().is_ok_and(|real| real.is_file() && !is_fetched(&real))
    }
}

fn is_hcl(file: &SourceFile, reading: &Reading) -> bool {
    let extension = file.path.extension().unwrap_or_default();
    extension == "tfvars" || extension != "json" && reading.terraform_files.contains(&file.id)
}

/// Whether a file's new text still parses in the file's language.
pub(crate) fn parses(text: &str, file: &SourceFile, reading: &Reading) -> bool {
    let mut sources = Sources::default();
    let id = sources.add(&file.path, text.to_owned(), file.encoding);
    match is_hcl(file, reading) {
        true => Outline::of(&sources[id]).is_some(),
        false => {
            poolkeeper_source::manifest::documents(&sources[id]).all(|document| document.is_ok())
        }
    }
}
