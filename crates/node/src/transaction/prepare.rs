//! Turns an order into the journal that would carry it out. Nothing here writes to the host.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use poolkeeper_cluster::{Base, Content, Order};
use poolkeeper_kubelet::hardening::Role;
use poolkeeper_revision::{
    Change, DROP_IN, SYSCTL_FILE, change, drop_in_text, health_address, sysctl_text,
};

use super::host_state::{HostState, runtime_config};
use super::journal::{InstalledRevision, Journal};
use super::{modules, sysctls};
use crate::containerd::block;
use crate::host::{File, Host};
use crate::installation::{Installation, KUBELET_UNIT_FILE, KubeletInstallation};

const CHECKPOINTS: [&str; 2] = ["cpu_manager_state", "memory_manager_state"];

/// What the agent has found out about its node when it takes an order.
pub struct NodeFacts {
    pub base: Base,
    pub installation: Installation,
    /// The kubelet's files. The list is filled in only for a revision that sets their permissions.
    pub files: Vec<(Role, PathBuf)>,
    /// Where the kubelet and the agent call the API server, as HOST:PORT.
    pub endpoints: Vec<String>,
}

pub fn prepare(
    host: &impl Host,
    order: &Order,
    content: Content,
    node: &NodeFacts,
) -> Result<Journal> {
    let NodeFacts { base, installation, .. } = node;
    let last = Journal::load(host)?;
    ensure!(last.as_ref().is_none_or(Journal::is_over), "another change is in progress");
    let lost_contact =
        last.as_ref().filter(|last| last.is_inconclusive() && last.new.revision == order.revision);
    let cut_offs = lost_contact.map_or(0, |last| last.cut_offs + 1);
    let mut old = last.map(|journal| journal.current().clone()).unwrap_or_default();
    sysctls::add_lost_ratios(&mut old.displaced.sysctls);
    old.health = health_address(base, &old.content);
    old.checkpoints = removal_checkpoints(base, &old.content, &installation.kubelet);
    let change =
        change(base, &old.content, &content).map_err(|reasons| anyhow!(reasons.join("; ")))?;

    let mut setup = state_of(&content, node, host)?;
    // Release 0.1.0 quoted some strings differently, and any new text would restart containerd.
    if let (Some(installed), Some(block)) = (&old.setup.handlers, &mut setup.handlers)
        && block::is_same_block(installed, block)
    {
        block.clone_from(installed);
    }
    let wanted = old.displaced.clone().overlay(&setup);
    let found = wanted.read_current(host, &installation.runtime)?;
    let new = InstalledRevision {
        revision: order.revision.clone(),
        health: health_address(base, &content),
        proven_with: None,
        checkpoints: removal_checkpoints(base, &content, &installation.kubelet),
        content,
        displaced: found.clone().overlay(&old.displaced).within(&setup),
        setup,
    };
    let mut journal =
        Journal::new(order.clone(), [old, new], [found, wanted], installation.clone());
    let clock = host.clock()?;
    (journal.boot, journal.started) = (clock.boot, clock.wall);
    journal.cut_offs = cut_offs;
    journal.endpoints = node.endpoints.clone();
    journal.endpoints.retain(|endpoint| host.reaches(endpoint));
    journal.checkpoints = checkpoints(&change, &installation.kubelet);
    Ok(journal)
}

/// Adds to an older release's journal what the guard needs to see a kubelet through an upgrade.
pub fn add_upgrade_guard(journal: &mut Journal, base: &Base, kubelet: KubeletInstallation) {
    let current = journal.current_mut();
    current.checkpoints = removal_checkpoints(base, &current.content, &kubelet);
    journal.installation.kubelet = kubelet;
}

fn checkpoints(change: &Change, kubelet: &KubeletInstallation) -> Vec<PathBuf> {
    let names = CHECKPOINTS.iter().filter(|_| change.invalidates_checkpoints);
    names.map(|name| kubelet.root_dir.join(name)).collect()
}

fn removal_checkpoints(
    base: &Base,
    content: &Content,
    kubelet: &KubeletInstallation,
) -> Vec<PathBuf> {
    let removal = change(base, content, &Content::default());
    removal.map(|change| checkpoints(&change, kubelet)).unwrap_or_default()
}

fn state_of(content: &Content, node: &NodeFacts, host: &impl Host) -> Result<HostState> {
    let Installation { kubelet, runtime } = &node.installation;
    let mut setup = HostState::default();
    let mut add = |path: &Path, text: String, mode| {
        setup.files.insert(path.to_owned(), Some(File::new(text, mode)));
    };
    if let Some(text) = drop_in_text(content) {
        add(&kubelet.drop_ins.folder().join(DROP_IN), text, 0o600);
        if let Some(text) = kubelet.drop_ins.unit_text() {
            add(Path::new(KUBELET_UNIT_FILE), text, 0o600);
        }
    }
    if let Some(text) = sysctl_text(content) {
        add(Path::new(SYSCTL_FILE), text, 0o644);
    }
    if let Some(text) = modules::text_for(content.sysctls.keys()) {
        add(Path::new(modules::FILE), text, 0o644);
    }
    for (path, file) in &content.files {
        let mode = u32::from_str_radix(file.mode.as_deref().unwrap_or("644"), 8)?;
        add(Path::new(path), file.content.clone(), mode);
    }
    for (role, path) in node.files.iter().filter(|(_, path)| path != Path::new(KUBELET_UNIT_FILE)) {
        let Some(wanted) = content.permissions.get(role.name()) else { continue };
        let Some(found) = host.access(path)?.filter(|_| !setup.files.contains_key(path)) else {
            continue;
        };
        let access = setup.access.entry(path.clone()).or_insert(found);
        access.mode &= wanted.mask().unwrap_or(u32::MAX);
        access.owner = if wanted.root_owned { (0, 0) } else { access.owner };
    }
    setup.sysctls =
        content.sysctls.iter().map(|(name, setting)| (name.clone(), setting.0.clone())).collect();
    sysctls::add_partners(&mut setup.sysctls);
    if !content.runtime_handlers.is_empty() {
        let block =
            block::for_handlers(&runtime_config(host, runtime)?.text, &content.runtime_handlers);
        setup.handlers = Some(
            block
                .with_context(|| format!("cannot add handlers to {}", runtime.config.display()))?,
        );
    }
    Ok(setup)
}
