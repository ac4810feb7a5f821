//! What a pool's nodes rest on besides the kubelet's settings, as far as an upgrade bears on it.

use std::path::PathBuf;

use poolkeeper_kubelet::Version;
use poolkeeper_source::Span;

use crate::Platform;

/// The oldest Karpenter for each minor version of Kubernetes, from its compatibility matrix.
const OLDEST_KARPENTER: [(u16, [u16; 3]); 13] = [
    (25, [0, 25, 0]),
    (26, [0, 28, 0]),
    (27, [0, 28, 0]),
    (28, [0, 31, 0]),
    (29, [0, 34, 0]),
    (30, [0, 37, 0]),
    (31, [1, 0, 5]),
    (32, [1, 2, 0]),
    (33, [1, 5, 0]),
    (34, [1, 6, 0]),
    (35, [1, 9, 0]),
    (36, [1, 13, 0]),
    (37, [1, 15, 0]),
];

/// Something that nodes need, and that may not work with every version of Kubernetes.
#[derive(Debug)]
pub struct Dependency {
    /// Whose nodes these are, in a message's words.
    pub owner: String,
    pub span: Span,
    pub platform: Option<Platform>,
    pub component: Component,
    /// The version that it has to work with. With none, it is not judged.
    pub version: Option<Version>,
}

#[derive(Debug, Clone)]
pub enum Component {
    CgroupV1 {
        /// How the input shows it.
        sign: &'static str,
        is_certain: bool,
        /// The index of the nodes' settings among the inventory's kubelets.
        kubelet: Option<usize>,
    },
    /// The containerd that nodes run, where the user chooses it.
    Containerd(ProgramRelease),
    /// A setting that containerd 2 no longer has.
    ContainerdSetting {
        name: String,
        /// No pod starts with it. Any other such setting is ignored, or breaks one runtime handler.
        stops_pods: bool,
        /// containerd comes with Amazon's image, and is not the user's choice.
        has_amazon_image: bool,
        cure: &'static str,
    },
    /// An image that the platform has only before some minor version.
    Image { name: String, removed_in: u16, cure: Option<&'static str> },
    Karpenter {
        /// The latest release that it can be.
        release: ProgramRelease,
        /// The last version of the upgrade, so that one cure can serve for all of it.
        target: Option<Version>,
    },
    /// The version of kubeadm's configuration format, such as "v1beta3".
    KubeadmFormat(String),
    /// A kubelet that stays at this version, or an older one, while its control plane moves.
    Kubelet(Version),
}

/// A program's major, minor and patch numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct ProgramRelease(pub [u16; 3]);

/// Nodes of a live cluster that are alike, with a JSON text of what one of them reports.
#[derive(Debug)]
pub struct NodeGroup {
    pub name: String,
    pub platform: Option<Platform>,
    pub path: PathBuf,
    pub text: String,
}

impl ProgramRelease {
    /// `None` for a range or anything else that is not one release.
    pub fn parse(text: &str) -> Option<ProgramRelease> {
        let plain = text.trim_start_matches('v').split(['-', '+', '@', '~']).next()?;
        let mut numbers = plain.split('.').map(|number| number.parse().ok());
        Some(ProgramRelease([numbers.next()??, numbers.next()??, numbers.next()??]))
    }

    pub fn oldest_karpenter_for(version: Version) -> Option<ProgramRelease> {
        let row = OLDEST_KARPENTER.iter().find(|(minor, _)| *minor == version.minor)?;
        Some(ProgramRelease(row.1))
    }
}

impl std::fmt::Display for ProgramRelease {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [major, minor, patch] = self.0;
        write!(f, "{major}.{minor}.{patch}")
    }
}
