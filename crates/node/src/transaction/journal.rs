//! The node's own record of its latest change, which is the source of truth. The file is replaced
//! whole, before each step that it announces.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use poolkeeper_cluster::{Content, NO_REVISION, Order};
use serde::{Deserialize, Serialize};

use super::host_state::HostState;
use crate::host::{File, Host, backup_path};
use crate::installation::Installation;

pub const PATH: &str = "/var/lib/poolkeeper/journal.json";
/// Space that is set aside before a change, for when the disk has filled up since.
const SPARE: &str = "/var/lib/poolkeeper/journal.spare";
/// The number of blanks at a journal's end. A journal grows by less than this in one transaction.
const PADDING: usize = 4096;
const VERSION: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Journal {
    pub version: u32,
    pub order: Order,
    pub stage: Stage,
    /// The boot in which the stage began.
    pub boot: String,
    pub old: InstalledRevision,
    pub new: InstalledRevision,
    /// The host as it was found, in every place that `wanted` has.
    pub found: HostState,
    pub wanted: HostState,
    /// Files that a kubelet would refuse after the change, in either direction.
    pub checkpoints: Vec<PathBuf>,
    /// How often the host has booted with the new revision.
    pub boots: u32,
    pub started: Timestamp,
    pub healthy_since: Option<Timestamp>,
    pub failure: Option<Failure>,
    /// The API server's addresses that answered just before the change, as HOST:PORT.
    #[serde(default)]
    pub endpoints: Vec<String>,
    /// How many attempts in a row at this revision were inconclusive before this one.
    #[serde(default)]
    pub cut_offs: u32,
    #[serde(default)]
    pub installation: Installation,
    /// What has been seen of a kubelet whose own files changed under a settled revision.
    #[serde(default)]
    pub recheck: Option<Recheck>,
    /// Set if no order is behind this change, which takes `old` off a kubelet that fails with it.
    #[serde(default)]
    pub removal: Option<Removal>,
}

/// A revision as this host has it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct InstalledRevision {
    pub revision: String,
    pub content: Content,
    /// What the revision puts on the host.
    pub setup: HostState,
    /// What was in those places before any revision, and comes back when none has them.
    pub displaced: HostState,
    pub health: Option<SocketAddr>,
    /// The fingerprint of the kubelet's own files when it last ran steadily with this revision.
    #[serde(default)]
    pub proven_with: Option<String>,
    /// The files that a kubelet would refuse if the whole revision were taken off.
    #[serde(default)]
    pub checkpoints: Vec<PathBuf>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Recheck {
    pub fingerprint: String,
    pub watch: Watch,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Removal {
    pub fingerprint: String,
    /// When the kubelet was seen failing, for a diagnosis.
    pub failed_between: (Timestamp, Timestamp),
    /// The uptime before which it is not tried again with the same files.
    pub next_try: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Stage {
    Applying {
        tries: u32,
    },
    Verifying(Watch),
    Rebooting {
        since: u64,
    },
    /// The revision is committed, and the kubelet is still watched for a while.
    Watching(Watch),
    /// The revision is committed. The first boot is still checked.
    Applied,
    RollingBack,
    Recovering(Watch),
    RolledBack {
        has_recovered: bool,
    },
}

/// What has been seen of the kubelet. Times are the host's uptime.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Watch {
    pub since: u64,
    /// Each run of the kubelet, and whether it is over.
    pub runs: BTreeMap<String, bool>,
    /// The run that is healthy, and since when.
    pub healthy: Option<(String, u64)>,
    pub unresponsive_since: Option<u64>,
    /// Since when the host has not reached the API server.
    pub cut_off_since: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub reason: String,
    pub at: Timestamp,
    /// The API server or the operator fell silent, and may only have been down.
    #[serde(default)]
    pub is_inconclusive: bool,
}

impl Default for InstalledRevision {
    fn default() -> InstalledRevision {
        let (content, setup, displaced) = Default::default();
        InstalledRevision {
            revision: NO_REVISION.to_owned(),
            content,
            setup,
            displaced,
            health: None,
            proven_with: None,
            checkpoints: Vec::new(),
        }
    }
}

impl Journal {
    pub fn new(
        order: Order,
        [old, new]: [InstalledRevision; 2],
        [found, wanted]: [HostState; 2],
        installation: Installation,
    ) -> Journal {
        Journal {
            version: VERSION,
            order,
            stage: Stage::Applying { tries: 0 },
            boot: String::new(),
            old,
            new,
            found,
            wanted,
            checkpoints: Vec::new(),
            boots: 0,
            started: Timestamp::default(),
            healthy_since: None,
            failure: None,
            endpoints: Vec::new(),
            cut_offs: 0,
            installation,
            recheck: None,
            removal: None,
        }
    }

    pub fn load(host: &impl Host) -> Result<Option<Journal>> {
        #[derive(Deserialize)]
        struct Header {
            version: u32,
        }
        let Some(file) = host.read(Path::new(PATH))? else { return Ok(None) };
        let unreadable = || format!("{PATH} cannot be read");
        let Header { version } = serde_json::from_str(&file.text).with_context(unreadable)?;
        ensure!(
            version == VERSION,
            "{PATH} has format version {version}, so a newer poolkeeper wrote it"
        );
        serde_json::from_str(&file.text).with_context(unreadable)
    }

    fn file(&self) -> Result<File> {
        Ok(File::new(serde_json::to_string(self)? + &" ".repeat(PADDING), 0o600))
    }

    /// On a full disk the journal goes into the spare file, and its old file becomes the next
    /// spare.
    pub fn save(&self, host: &mut impl Host) -> Result<()> {
        let (path, spare, file) = (Path::new(PATH), Path::new(SPARE), self.file()?);
        let Err(error) = host.replace(path, Some(&file)) else { return Ok(()) };
        let mut use_spare = || {
            host.overwrite(spare, file.text.trim_end())?;
            host.sync(spare)?;
            host.exchange(spare, path)?;
            host.sync(path.parent().unwrap_or(path))
        };
        use_spare().map_err(|_| error)
    }

    /// Sets aside all the space that a rollback needs. Nothing may be changed before this.
    pub fn reserve_rollback(&self, host: &mut impl Host) -> Result<()> {
        host.replace(Path::new(SPARE), Some(&self.file()?))?;
        self.found.back_up_files(host, &self.installation.runtime)
    }

    /// Frees the backups and the spare file, once nothing will roll this change back any more.
    pub fn release_rollback(&self, host: &mut impl Host) -> Result<()> {
        let mut paths = self.found.paths(&self.installation.runtime);
        paths.try_for_each(|path| host.unlink(&backup_path(path)))?;
        host.unlink(Path::new(SPARE))
    }

    pub fn is_inconclusive(&self) -> bool {
        self.failure.as_ref().is_some_and(|failure| failure.is_inconclusive)
    }

    pub fn changes_network(&self) -> bool {
        let places = self.wanted.differences(&self.found, &self.installation.runtime);
        places.iter().any(|place| place.starts_with("net."))
    }

    pub fn changes_handlers(&self) -> bool {
        self.found.handlers != self.wanted.handlers
    }

    /// The revision that the node has committed.
    pub fn current(&self) -> &InstalledRevision {
        match self.stage {
            Stage::Watching(_) | Stage::Applied => &self.new,
            _ => &self.old,
        }
    }

    pub fn current_mut(&mut self) -> &mut InstalledRevision {
        match self.stage {
            Stage::Watching(_) | Stage::Applied => &mut self.new,
            _ => &mut self.old,
        }
    }

    /// The revision whose files are in place, or about to be.
    pub fn in_place(&self) -> &InstalledRevision {
        if self.failure.is_some() { &self.old } else { &self.new }
    }

    /// A journal with nothing left to watch or to roll back to, for a host that loses its guard.
    pub fn retired(self) -> Journal {
        let current = self.current().clone();
        let order = Order { revision: current.revision.clone(), ..Order::default() };
        let journal =
            Journal::new(order, [current.clone(), current], Default::default(), self.installation);
        Journal { stage: Stage::Applied, boots: 1, ..journal }
    }

    /// Whether the journal is an older release's, whose guard would not notice an upgrade.
    pub fn lacks_upgrade_guard(&self) -> bool {
        matches!(self.stage, Stage::Applied | Stage::RolledBack { .. })
            && self.installation.kubelet.program.is_none()
            && !self.current().content.kubelet.is_empty()
    }

    /// Whether another transaction may take this one's place.
    pub fn is_over(&self) -> bool {
        matches!(self.stage, Stage::Watching(_) | Stage::Applied | Stage::RolledBack { .. })
    }
}
