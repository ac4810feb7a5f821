//! Where a pool, or a part of one, is before the upgrade.

use poolkeeper_kubelet::Version;
use poolkeeper_model::k8s::Release;
use poolkeeper_model::{Given, Inventory, Platform};
use poolkeeper_source::Span;

use crate::reading::Reading;

/// The kubelet refuses cgroup v1 by default from here on.
pub(super) const FIRST_WITHOUT_CGROUP_V1: Version = Version { minor: 35 };

/// The index of a root module, or `None` for everything else.
pub(super) type Root = Option<usize>;

#[derive(Debug, Clone, Default)]
pub(super) struct Start {
    /// Today's version. What has none is judged only at the target.
    pub version: Option<Version>,
    /// It is never moved: the platform renews it, or we cannot tell what becomes of it.
    pub stays: bool,
    pub pin: Option<Pin>,
    /// Why a failure is not certain.
    pub doubt: Option<&'static str>,
    /// The rows of the table that its findings count for.
    pub rows: Vec<usize>,
}

/// A version that a pool keeps when its control plane moves.
#[derive(Debug, Clone)]
pub(super) struct Pin {
    pub version: Given<Release>,
    pub max_minors_behind: u16,
}

/// A line of the table: a pool, or a kubelet's settings that belong to no pool in the input.
#[derive(Debug)]
pub(super) struct Row {
    pub name: String,
    pub span: Span,
    pub root: Root,
    pub platform: Option<Platform>,
    pub version: Option<Version>,
    pub is_pinned: bool,
    /// Its kubelet's settings are judged, so the answer rests on each release's table.
    pub has_kubelet: bool,
    /// Its owner chooses the operating system and the runtime, and the input does not show them.
    pub has_unseen_system: bool,
    /// Its image's name holds its version, and is taken to be changed along with that.
    pub needs_new_image: bool,
    pub gap: Option<Gap>,
}

/// What keeps a row from being judged in full.
#[derive(Debug, Clone)]
pub(super) struct Gap {
    /// The first version that it matters for. With none, the row is not judged today either, and
    /// has its warning already.
    pub from: Option<Version>,
    pub reason: String,
    pub cure: &'static str,
}

impl Start {
    pub fn at(version: Option<Version>, rows: Vec<usize>) -> Start {
        Start { version, rows, ..Start::default() }
    }

    pub fn moves_to(&self, step: Version, target: Version) -> bool {
        !self.stays && self.version.map_or(step == target, |own| own < step)
    }
}

impl Row {
    pub fn new(name: &str, span: Span, root: Root, version: Option<Version>) -> Row {
        Row {
            name: name.to_owned(),
            span,
            root,
            platform: None,
            version,
            is_pinned: false,
            has_kubelet: false,
            has_unseen_system: false,
            needs_new_image: false,
            gap: None,
        }
    }

    /// Whether the row moves, and ends at `first` or later.
    pub fn reaches(&self, first: Version, target: Version) -> bool {
        first <= target && self.version.is_none_or(|own| own < target)
    }
}

impl Gap {
    /// A gap at every later version.
    pub fn new(reason: impl Into<String>, cure: &'static str) -> Gap {
        Gap::since(Version { minor: 0 }, reason, cure)
    }

    pub fn since(first: Version, reason: impl Into<String>, cure: &'static str) -> Gap {
        Gap { from: Some(first), reason: reason.into(), cure }
    }

    pub fn on_openshift() -> Gap {
        let cure = "Check the pool's KubeletConfigs separately, with `--kubelet-version` set to \
            the kubelet version of the new OpenShift release.";
        Gap::new("OpenShift regenerates the kubelet configuration during an upgrade", cure)
    }
}

pub(super) fn inventories(reading: &Reading) -> impl Iterator<Item = (Root, &Inventory)> {
    (0..reading.roots.len()).map(Some).chain([None]).zip(reading.inventories())
}

pub(super) fn inventories_mut(
    reading: &mut Reading,
) -> impl Iterator<Item = (Root, &mut Inventory)> {
    let roots = reading.roots.iter_mut().enumerate();
    roots.map(|(at, root)| (Some(at), &mut root.inventory)).chain([(None, &mut reading.inventory)])
}
