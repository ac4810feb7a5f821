//! What the next release of a node's kubelet would make of a revision.

use poolkeeper_cluster::{Base, Content};
use poolkeeper_kubelet::{Impact, Target, Version, assess};

use crate::kubelet::LayeredConfig;

#[derive(Debug, Clone, PartialEq)]
pub enum NextRelease {
    Starts,
    /// Each reason is a sentence that names the release.
    Refuses(Vec<String>),
    /// Why nobody can tell yet.
    Unknown(String),
}

/// Only what the revision adds counts. The node's own files are rewritten by its upgrade.
pub(crate) fn judge(base: &Base, content: &Content) -> NextRelease {
    if content.kubelet.is_empty() {
        return NextRelease::Starts;
    }
    let [bare, after] =
        [&Content::default(), content].map(|content| LayeredConfig::new(base, content));
    let Some(next) = after.target.version.map(|version| Version { minor: version.minor + 1 })
    else {
        return NextRelease::Unknown(
            "an upgrade cannot be checked, because the kubelet's version is not known".to_owned(),
        );
    };
    let target = Target { version: Some(next), ..after.target };
    if target.blind_spot().is_some() {
        return NextRelease::Unknown(format!(
            "an upgrade to {next} cannot be checked, because poolkeeper has no data for that \
             version yet"
        ));
    }
    let known = assess(&bare.layers, target);
    let mut problems = assess(&after.layers, target);
    problems.retain(|problem| {
        problem.impact == Impact::Refusal
            && known.iter().all(|known| known.message != problem.message)
    });
    let reasons = problems.iter().map(|problem| {
        format!("after an upgrade to {next}, the kubelet would not start: {}", problem.message)
    });
    if problems.is_empty() { NextRelease::Starts } else { NextRelease::Refuses(reasons.collect()) }
}
