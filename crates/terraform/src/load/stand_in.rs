//! Configuration that is evaluated in place of a well-known remote module.

use super::manifest::allows;

/// Declares the resources of a remote module that matter to the caller of this crate.
///
/// Its variables need no declaration and have no types. A variable's value is the first of these
/// that is not null: its entry in the call's `inputs` or else `default_inputs`, which let one
/// stand-in pass a whole object to another; the call's argument; its declared default.
pub struct StandIn {
    /// The same name must always come with the same text.
    pub name: String,
    pub text: String,
}

/// Gives the stand-in for a call's `source`, its version and the names of its arguments, if there is one.
pub type FindStandIn = fn(&str, Option<&str>, &[&str]) -> Option<StandIn>;

/// The minor version of the newest release of one major that a constraint allows.
pub fn newest_minor(constraint: &str, major: u64) -> Option<u64> {
    const LAST: u64 = 999;
    let numbers = constraint.split(|c: char| !c.is_ascii_digit() && c != '.');
    let bounds = numbers.filter_map(|bound| {
        let mut parts = bound.split('.').map(|part| part.parse::<u64>().ok());
        parts.next()?.filter(|&own| own == major)?;
        Some((parts.next().flatten().unwrap_or(0), parts.next().flatten().unwrap_or(0)))
    });
    let around = |(minor, patch): (u64, u64)| {
        [(minor, LAST), (minor, patch), (minor, 0), (minor.saturating_sub(1), LAST)]
    };
    let is_allowed = |(minor, patch): &(u64, u64)| {
        allows(constraint, &format!("{major}.{minor}.{patch}")) == Some(true)
    };
    bounds.flat_map(around).chain([(LAST, 0)]).filter(is_allowed).map(|(minor, _)| minor).max()
}

/// The major version of every release that a constraint allows, if they all have the same.
pub fn only_major(constraint: &str) -> Option<u64> {
    let numbers = constraint.split(|c: char| !c.is_ascii_digit() && c != '.');
    let bounds = Vec::from_iter(numbers.filter(|number| !number.is_empty()));
    let first: u64 = bounds.first()?.split('.').next()?.parse().ok()?;
    let ends = [0, first.saturating_sub(1), first, first.saturating_add(1)]
        .map(|major| [format!("{major}.0"), format!("{major}.999")]);
    let probes = bounds.iter().copied().chain(ends.iter().flatten().map(String::as_str));
    let allowed = probes.filter(|version| allows(constraint, version) == Some(true));
    let mut majors = allowed.filter_map(|version| version.split('.').next()?.parse().ok());
    let major = majors.next()?;
    majors.all(|other| other == major).then_some(major)
}

#[cfg(test)]
#[test]
fn a_constraint_has_a_major_version_only_if_it_allows_no_other() {
    for (constraint, major) in [
        ("~> 21.0", Some(21)),
        ("20.37.2", Some(20)),
        ("v19.21.0", Some(19)),
        (">= 20.8, < 21.0", Some(20)),
        (">= 20.8", None),
        ("< 21", None),
        ("latest", None),
    ] {
        assert_eq!(only_major(constraint), major, "{constraint}");
    }
}

#[cfg(test)]
#[test]
fn the_newest_release_is_the_last_that_is_allowed() {
    for (constraint, minor) in [
        ("~> 20.5", Some(999)),
        ("~> 20.5.1", Some(5)),
        ("v20.8.4", Some(8)),
        (">= 19.0, < 20.9", Some(8)),
        ("< 20", None),
        ("main", None),
    ] {
        assert_eq!(newest_minor(constraint, 20), minor, "{constraint}");
    }
}
