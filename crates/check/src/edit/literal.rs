//! Replaces a string where it is written out in HCL: in an argument, an object, a local, a
//! variable's default or a file of values.

use poolkeeper_model::Substitution;
use poolkeeper_source::{SourceFile, Span};
use poolkeeper_terraform::Section;

use super::context::Context;
use super::hcl::quoted;
use super::text::{Edit, indent_at, starts_line};

pub(super) fn replace(
    substitution: &Substitution,
    file: &SourceFile,
    context: &Context,
) -> Option<Edit> {
    let Substitution { setting, written_at, old, new, suits_every_use } = substitution;
    let literal = find(&quoted(old), *written_at, file)?;
    let modules = [setting.file, file.id].map(|id| context.files_beside(id));
    let files = || modules.iter().flat_map(|files| files.iter().copied());
    let (old, first) = (&file.text[literal.start..literal.end], quoted(new.first()?));
    if files().any(|other| tests_for(old, &first, other, context))
        || !suits_every_use && has_other_uses(literal, file, context)
    {
        return None;
    }
    let is_element = |(list, _): &(Span, _)| list.start < literal.start && literal.end < list.end;
    if new.len() > 1 && !context.outline(file.id)?.lists.iter().any(is_element) {
        return None;
    }
    let separator = match starts_line(&file.text, literal.start) {
        true => format!(",\n{}", indent_at(&file.text, literal.start)),
        false => ", ".to_owned(),
    };
    let text = Vec::from_iter(new.iter().map(|text| quoted(text))).join(&separator);
    Some(Edit::new(file, literal.start..literal.end, &text))
}

/// The one place in a span that has this text, in any case of letters.
fn find(literal: &str, within: Span, file: &SourceFile) -> Option<Span> {
    let text = file.text[within.start..within.end].to_ascii_lowercase();
    match Vec::from_iter(text.match_indices(&literal.to_ascii_lowercase()))[..] {
        [(at, _)] => Some(file.span(within.start + at..within.start + at + literal.len())),
        _ => None,
    }
}

/// Whether a file compares something with the old string, or validates a variable against it and
/// not against the new one.
fn tests_for(old: &str, new: &str, file: &SourceFile, context: &Context) -> bool {
    let is_operand = |(at, _): (usize, &str)| {
        let (before, after) =
            (file.text[..at].trim_end(), file.text[at + old.len()..].trim_start());
        ["==", "!="].iter().any(|sign| before.ends_with(sign) || after.starts_with(sign))
    };
    let refuses_new = |block: &Section| {
        let text = &file.text[block.whole.start..block.whole.end];
        block.name == "validation" && text.contains(old.trim_matches('"')) && !text.contains(new)
    };
    file.text.contains(old.trim_matches('"'))
        && (file.text.match_indices(old).any(is_operand)
            || context.outline(file.id).is_none_or(|outline| {
                outline.blocks.iter().flat_map(|block| &block.blocks).any(refuses_new)
            }))
}

/// Whether the string may reach more than the pools that were judged with it: several root modules
/// read its file, or it is the value of a name that is used twice.
fn has_other_uses(literal: Span, file: &SourceFile, context: &Context) -> bool {
    let is_values = file.path.extension().is_some_and(|extension| extension == "tfvars");
    let folder = file.path.parent().unwrap_or(&file.path);
    let readers = context.reading.roots.iter().filter(|root| {
        root.folder.strip_prefix(".").unwrap_or(&root.folder) == folder
            || root.modules.contains(folder)
    });
    if !is_values && readers.count() > 1 {
        return true;
    }
    let Some(name) = name_of(literal, file, context) else { return false };
    let uses = context.files_beside(file.id).iter().filter_map(|other| context.outline(other.id));
    let counts = uses.map(|outline| {
        let users = outline.blocks.iter().filter(|block| block.name != "variable");
        users.map(|block| count_uses(&name, block)).sum::<usize>()
    });
    counts.sum::<usize>() > 1
}

/// The variable or local whose whole value the string is.
fn name_of(literal: Span, file: &SourceFile, context: &Context) -> Option<String> {
    let outline = context.outline(file.id)?;
    let Some(block) = outline
        .blocks
        .iter()
        .find(|block| block.whole.start < literal.start && literal.end < block.whole.end)
    else {
        let line = file.text[..literal.start].lines().next_back()?;
        return Some(format!("var.{}", line.split('=').next()?.trim()));
    };
    let argument = block.arguments.iter().find(|argument| argument.expression == literal)?;
    match block.name.as_str() {
        "locals" => Some(format!("local.{}", argument.name)),
        "variable" => Some(format!("var.{}", block.labels.first()?)),
        _ => None,
    }
}

fn count_uses(name: &str, block: &Section) -> usize {
    let own = block.arguments.iter().filter(|argument| argument.references.contains(name)).count();
    own + block.blocks.iter().map(|nested| count_uses(name, nested)).sum::<usize>()
}
