//! The releases of a module that a call may get.

use std::fmt;
use std::ops::RangeInclusive;

use poolkeeper_terraform::newest_minor;

/// A major and a minor version.
type Release = (u64, u64);

pub(super) struct Majors {
    pub known: RangeInclusive<u64>,
    /// The majors before this one count only for a call that no later one suits.
    pub oldest_in_use: u64,
    pub inputs: &'static [Inputs],
}

/// The majors that take some inputs, and how the names of those inputs start.
pub(super) struct Inputs(pub RangeInclusive<u64>, pub &'static [&'static str]);

/// Terraform takes the newest release that is allowed, but keeps an older one that it has fetched.
pub(super) struct Releases {
    oldest: Release,
    newest: Release,
}

impl Releases {
    /// `None` if the call may get a major that is not known.
    pub fn of(constraint: &str, arguments: &[&str], majors: &Majors) -> Option<Releases> {
        // The major before the known ones stands for all that are older.
        let probed = majors.known.start() - 1..=*majors.known.end();
        let mut allowed = Vec::from_iter(
            probed.filter_map(|major| Some((major, newest_minor(constraint, major)?))),
        );
        let is_given = |start: &&str| arguments.iter().any(|name| name.starts_with(start));
        if allowed.len() > 1 {
            for Inputs(taking, _) in majors.inputs.iter().filter(|own| own.1.iter().any(is_given)) {
                allowed.retain(|(major, _)| taking.contains(major));
            }
        }
        let newest = *allowed.last()?;
        let in_use = allowed.iter().find(|(major, _)| *major >= majors.oldest_in_use);
        let oldest = *in_use.unwrap_or(&newest);
        majors.known.contains(&oldest.0).then_some(Releases { oldest, newest })
    }

    /// `None` if some are and some are not.
    pub fn are_since(&self, release: Release) -> Option<bool> {
        Some(self.oldest >= release).filter(|&is_since| is_since == (self.newest >= release))
    }

    /// Replaces each `SINCE(MAJOR.MINOR)`. Where the releases differ, it becomes an unknown value.
    pub fn fill_in(&self, text: &str) -> String {
        let mut parts = text.split("SINCE(");
        let mut filled = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let (release, rest) = part.split_once(')').unwrap_or((part, ""));
            let is_since = release.split_once('.').and_then(|(major, minor)| {
                self.are_since((major.parse().ok()?, minor.parse().ok()?))
            });
            filled += &is_since.map_or("local.not_known".to_owned(), |own| own.to_string());
            filled += rest;
        }
        filled.replace("OWN_VERSION", &self.to_string())
    }
}

/// A constraint that gives the same releases.
impl fmt::Display for Releases {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Releases { oldest, newest } = self;
        write!(f, ">= {}.{}, <= {}.{}", oldest.0, oldest.1, newest.0, newest.1)
    }
}
