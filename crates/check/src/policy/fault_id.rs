//! Checks a fault's id as the user typed it.

/// The error suggests an id that may have been meant.
pub(super) fn validate(id: &str) -> Result<(), String> {
    if poolkeeper_faults::find(id).is_some() {
        return Ok(());
    }
    Err(match poolkeeper_faults::suggest(id).first() {
        Some(near) => format!("`{id}` is not a known fault id (did you mean `{near}`?)"),
        None => format!("`{id}` is not a known fault id (`poolkeeper explain` lists them)"),
    })
}
