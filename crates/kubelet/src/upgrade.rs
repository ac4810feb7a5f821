//! What changes for a configuration when its kubelet moves to a later release.

use crate::table::Table;
use crate::{Impact, Layers, Main, Problem, Topic, Version};

const KUBEADM_KUBECONFIG: &str = "--kubeconfig=/etc/kubernetes/kubelet.conf";
const PAUSE_IMAGE_FLAG: &str = "--pod-infra-container-image";

pub fn oldest_known() -> Version {
    Table::nearest(Some(Version { minor: 0 })).version
}

pub fn newest_known() -> Version {
    Table::newest().version
}

pub fn has_table(version: Version) -> bool {
    Table::of(version).is_some()
}

/// The versions after `from`, up to `target`. Of those past the newest table, only `target` counts.
pub fn steps(from: Version, target: Version) -> impl Iterator<Item = Version> {
    let known = from.minor.saturating_add(1)..=target.min(newest_known()).minor;
    let beyond = (target > newest_known() && target > from).then_some(target);
    known.map(|minor| Version { minor }).chain(beyond)
}

/// The first release after `from` that lacks one of its flags.
pub fn first_removing_flags(from: Version) -> Option<Version> {
    let own = Table::nearest(Some(from));
    let lacks_one = |later: &&Table| own.flags.keys().any(|name| !later.flags.contains_key(name));
    Some(Table::all().filter(|table| table.version > from).find(lacks_one)?.version)
}

/// Sentences on how far the tables of these versions can be trusted.
pub fn caveats(versions: &[Version]) -> Vec<String> {
    let among = |is_meant: fn(Version) -> bool| {
        let meant = Vec::from_iter(versions.iter().copied().filter(|&version| is_meant(version)));
        let (first, last) = (meant.first()?, meant.last()?);
        Some(if first == last { first.to_string() } else { format!("{first} to {last}") })
    };
    let transcribed = among(|version| Table::of(version).is_some_and(|own| own.is_transcribed));
    let missing = among(|version| version < newest_known() && !has_table(version));
    let transcribed = transcribed.map(|versions| {
        format!(
            "the lists of flags and feature gates for kubelet {versions} were taken from its \
            source code and not confirmed with a running kubelet, so they may be incomplete"
        )
    });
    let missing = missing.map(|versions| {
        format!(
            "poolkeeper has no data for kubelet {versions}, so anything that breaks there is \
            reported at the next version that poolkeeper knows"
        )
    });
    transcribed.into_iter().chain(missing).collect()
}

/// A message without its version numbers, by which a problem is known from one release to the next.
pub fn without_versions(message: &str) -> String {
    let is_version = |word: &str| word.trim_end_matches([',', '.']).parse::<Version>().is_ok();
    Vec::from_iter(message.split(' ').filter(|word| !is_version(word))).join(" ")
}

/// kubeadm writes the flag for the pause image by itself, and takes it off again in an upgrade.
pub fn allow_for_kubeadm(problem: &mut Problem) {
    if problem.topic == Topic::UnknownFlag && problem.message.ends_with(PAUSE_IMAGE_FLAG) {
        let caveat = "`kubeadm upgrade` removes this flag from kubeadm-flags.env, so the node is \
            safe if that command runs before the new kubelet starts.";
        problem.downgrade(Impact::Risk, caveat);
    }
}

impl Layers {
    pub fn is_started_by_kubeadm(&self) -> bool {
        self.flags.iter().flatten().any(|word| word.text == KUBEADM_KUBECONFIG)
    }

    /// /configz shows defaults as if they were written. This removes those of `version` that a later
    /// release changes, so that they change with it.
    pub fn forget_changing_defaults(&mut self, version: Version) {
        let Main::Running(document) = &mut self.main else { return };
        let default = |table: &Table, path: &str| Some(table.defaults.get(path)?.to_json());
        document.root.prune(&|path, tree| {
            default(Table::nearest(Some(version)), path).is_some_and(|own| {
                own == tree.to_json() && Some(own) != default(Table::newest(), path)
            })
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_skip_to_a_target_that_is_past_the_tables() {
        let minors = |from, to| {
            let all = steps(Version { minor: from }, Version { minor: to });
            Vec::from_iter(all.map(|version| version.minor))
        };
        let newest = newest_known().minor;
        assert_eq!(minors(32, 34), [33, 34]);
        assert_eq!(minors(newest - 1, 900), [newest, 900]);
        assert!(minors(34, 34).is_empty() && minors(u16::MAX, 900).is_empty());
    }
}
