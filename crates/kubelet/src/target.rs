//! The release and distribution of the kubelet that will read a configuration.

use crate::Version;
use crate::table::Table;

const FIRST_WITH_DROP_INS: Version = Version { minor: 28 };

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Distribution {
    #[default]
    Upstream,
    OpenShift,
}

/// The kubelet that will read a configuration.
#[derive(Debug, Clone, Copy, Default)]
pub struct Target {
    pub version: Option<Version>,
    pub distribution: Distribution,
}

impl Target {
    /// Says what cannot be checked for this target, if its release has no table.
    pub fn blind_spot(&self) -> Option<String> {
        let version = self.version.filter(|&version| Table::of(version).is_none())?;
        let newest = Table::newest().version;
        let instead = if version > newest {
            format!("it was checked as {newest}, the newest version that poolkeeper knows")
        } else {
            "only the rules that the neighbouring versions share were checked".to_owned()
        };
        Some(format!("poolkeeper has no data for kubelet {version}, so {instead}"))
    }

    pub fn reads_drop_ins(&self) -> bool {
        self.version.is_none_or(|version| version >= FIRST_WITH_DROP_INS)
    }
}
