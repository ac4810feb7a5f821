//! Whether an expression would mean the same in another resource of its module.

use std::collections::{BTreeMap, BTreeSet};

use poolkeeper_source::SourceFile;
use poolkeeper_terraform::{Argument, Section};

use super::context::Context;

/// An expression cannot move if it uses `each`, `count` or an iterator, or depends on `into`.
pub(super) fn can_move(
    argument: &Argument,
    into: &Section,
    file: &SourceFile,
    context: &Context,
) -> Option<bool> {
    let declared = declarations(file, context)?;
    let is_input =
        |name: &str| ["var.", "path.", "terraform."].iter().any(|root| name.starts_with(root));
    let is_global =
        argument.references.iter().all(|name| is_input(name) || declared.contains_key(name));
    let (mut pending, mut reached) = (Vec::from_iter(&argument.references), BTreeSet::new());
    while let Some(name) = pending.pop() {
        if reached.insert(name) {
            pending.extend(declared.get(name).into_iter().flatten());
        }
    }
    Some(is_global && !reached.contains(&into.labels.join(".")))
}

/// What each name in the module refers to. `None` if one of its files does not parse.
fn declarations(
    file: &SourceFile,
    context: &Context,
) -> Option<BTreeMap<String, BTreeSet<String>>> {
    let mut declared = BTreeMap::<_, BTreeSet<_>>::new();
    for &id in &context.reading.terraform_files {
        let path = &context.reading.sources[id].path;
        if path.parent() != file.path.parent() || path.to_string_lossy().contains(".tfvars") {
            continue;
        }
        for block in &context.outline(id)?.blocks {
            let labels = block.labels.join(".");
            let names = match block.name.as_str() {
                "resource" => vec![(labels, &block.references)],
                "data" | "module" => vec![(format!("{}.{labels}", block.name), &block.references)],
                "locals" => block
                    .arguments
                    .iter()
                    .map(|local| (format!("local.{}", local.name), &local.references))
                    .collect(),
                _ => Vec::new(),
            };
            for (name, references) in names {
                declared.entry(name).or_default().extend(references.iter().cloned());
            }
        }
    }
    Some(declared)
}
