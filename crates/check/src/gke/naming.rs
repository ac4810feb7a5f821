//! What a cluster or a pool is called, and the zones that it asks for.

use poolkeeper_model::Given;
use poolkeeper_model::gke::Name;

use crate::resources::Field;

pub(super) fn name(body: Field) -> Option<Given<Name>> {
    let is_prefix = body.at("name").is_absent();
    let item =
        body.at("name").or(body.at("name_prefix")).item().filter(|name| !name.is_sensitive)?;
    let text = item.text()?;
    let end = match is_prefix {
        true => Some(""),
        false => text.known().is_none().then(|| text.known_end()),
    };
    Some(item.given(Name { start: text.known_start().to_owned(), end: end.map(str::to_owned) }))
}

/// The zones of a list that are known.
pub(super) fn zones(list: Field) -> Vec<Given<String>> {
    list.each()
        .iter()
        .filter_map(|zone| Some(zone.given(zone.known()?.trim().to_owned())))
        .collect()
}
