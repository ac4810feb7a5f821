//! Compares resources by their names, in which Azure ignores case.

use super::schema::SUBNET;
use crate::resources::{Resource, Text};

/// Whether two names are the same to Azure, or `None` if that cannot be told.
pub(super) fn same(a: &Text, b: &Text) -> Option<bool> {
    match a.known().zip(b.known()) {
        Some((a, b)) => Some(a.eq_ignore_ascii_case(b)),
        None => a.equals(b),
    }
}

/// Whether two declarations of one type mean the same thing in Azure.
pub(super) fn is_same_resource(a: &Resource, b: &Resource) -> Option<bool> {
    if let Some((a, b)) = a.at("id").known().zip(b.at("id").known()) {
        return Some(a.eq_ignore_ascii_case(b));
    }
    match a.kind == SUBNET {
        true => agree_on(&["name", "virtual_network_name", "resource_group_name"], a, b),
        false => agree_on(&["name"], a, b),
    }
}

pub(super) fn is_in_same_network(a: &Resource, b: &Resource) -> Option<bool> {
    agree_on(&["virtual_network_name", "resource_group_name"], a, b)
}

fn agree_on(arguments: &[&str], a: &Resource, b: &Resource) -> Option<bool> {
    let mut is_sure = true;
    for argument in arguments {
        let texts = a.at(argument).text().zip(b.at(argument).text());
        match texts.and_then(|(a, b)| same(a, b)) {
            Some(false) => return Some(false),
            verdict => is_sure &= verdict.is_some(),
        }
    }
    is_sure.then_some(true)
}
