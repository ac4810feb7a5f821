//! The files that Terragrunt puts into its copy of a module: the unit's own, and generated ones.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use poolkeeper_source::Sources;

use crate::load::{Assignment, Module};
use crate::syntax::Name;
use crate::value::Entries;
use crate::{FileRole, Piece, Value};

/// The blocks that can bear on a resource's values.
const DECLARATIONS: [&str; 5] = ["data", "locals", "module", "resource", "variable"];
/// A generated file with one of these in its name is taken to declare nothing else.
const SETTINGS: [&str; 3] = ["backend", "provider", "version"];

/// Lays the files of the unit's folder over the module.
pub(super) fn add_copied(module: &mut Rc<Module>, own: &Module, sources: &Sources) {
    let module = Rc::make_mut(module);
    for (role, name, file) in &own.files {
        module.remove(name);
        // The error is reported with the unit's folder.
        module.is_partial |= module.add_named(*role, name, &sources[*file]).is_err();
    }
    module.has_unreadable_values |= own.has_unreadable_values;
    module.has_unreadable_override |= own.has_unreadable_override;
    module.sort_assignments();
}

/// The module stays shared with other units unless a file bears on its values.
pub(super) fn add_generated(
    module: &mut Rc<Module>,
    blocks: &BTreeMap<Name, Entries>,
    sources: &mut Sources,
) {
    for block in blocks.values() {
        let text = |name: &str| block.get(name).and_then(Value::as_string);
        let (Some(path), Some(contents)) = (text("path"), block.get("contents")) else { continue };
        let name = Path::new(path.trim_start_matches("./"));
        let Some(role) = FileRole::of(name).filter(|_| name.iter().count() == 1) else { continue };
        let exists = module.files.iter().any(|(_, own, _)| own == name);
        if text("disable").as_deref() == Some("true")
            || exists && text("if_exists").as_deref() == Some("skip")
        {
            continue;
        }
        let is_json = name.extension().is_some_and(|end| end == "json");
        let text = with_unknown_parts(contents).filter(|_| contents.is_known() || !is_json);
        let declares = |line: &str| {
            line.split([' ', '"', '{', '\t'])
                .find(|word| !word.is_empty())
                .is_some_and(|word| DECLARATIONS.contains(&word))
        };
        let bears_on_values = role >= FileRole::Variables
            || match &text {
                Some(text) => is_json || text.lines().any(declares),
                None => !SETTINGS.iter().any(|word| path.contains(word)),
            };
        if exists || bears_on_values {
            add(Rc::make_mut(module), (role, name), (contents, text), sources);
        }
    }
}

fn add(
    module: &mut Module,
    (role, name): (FileRole, &Path),
    (contents, text): (&Value, Option<String>),
    sources: &mut Sources,
) {
    module.remove(name);
    let text = text.filter(|_| !contents.is_sensitive());
    let file = text.map(|text| sources.add_nested(contents.origin, &text));
    let is_read = file.is_some_and(|file| module.add_named(role, name, &sources[file]).is_ok());
    module.sort_assignments();
    if !is_read && role >= FileRole::Variables {
        module.assignments.push(Assignment::unapplied(None, contents.origin));
    } else if !is_read {
        module.is_partial = true;
    }
}

/// The text with a name that nothing binds for each unknown part, inside or outside quotes.
fn with_unknown_parts(contents: &Value) -> Option<String> {
    let mut text = String::new();
    for piece in contents.pieces()? {
        let line = text.rsplit('\n').next().unwrap_or_default();
        let is_quoted = (line.matches('"').count() - line.matches("\\\"").count()) % 2 == 1;
        text += match &piece {
            Piece::Text(known) => known,
            _ if is_quoted => "${unknown}",
            // A part that is a line by itself may hold whole blocks.
            _ if line.trim().is_empty() => return None,
            _ => "(unknown)",
        };
    }
    Some(text)
}
