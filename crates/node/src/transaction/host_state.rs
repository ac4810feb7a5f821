//! The state of the places on a host that a revision touches.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::sysctls;
use crate::containerd::block;
use crate::host::{Access, File, Host};
use crate::installation::RuntimeInstallation;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct HostState {
    /// `None` is a file that is not there.
    pub files: BTreeMap<PathBuf, Option<File>>,
    /// The values in the running kernel.
    pub sysctls: BTreeMap<String, String>,
    /// Our block in containerd's file. `None` leaves that file alone.
    pub handlers: Option<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub access: BTreeMap<PathBuf, Access>,
}

impl HostState {
    /// What the host has now in the same places.
    pub fn read_current(
        &self,
        host: &impl Host,
        runtime: &RuntimeInstallation,
    ) -> Result<HostState> {
        let mut found = HostState::default();
        for path in self.files.keys() {
            found.files.insert(path.clone(), host.read(path)?);
        }
        for path in self.access.keys() {
            found.access.extend(host.access(path)?.map(|access| (path.clone(), access)));
        }
        for name in self.sysctls.keys() {
            found.sysctls.insert(name.clone(), host.sysctl(name)?);
        }
        if self.handlers.is_some() {
            found.handlers = Some(block::split(&runtime_config(host, runtime)?.text).1.to_owned());
        }
        Ok(found)
    }

    /// Takes over the places of `other`.
    pub fn overlay(mut self, other: &HostState) -> HostState {
        self.files.extend(other.files.clone());
        self.access.extend(other.access.clone());
        self.sysctls.extend(other.sysctls.clone());
        self.handlers = other.handlers.clone().or(self.handlers);
        self
    }

    /// Keeps the places that `other` has too.
    pub fn within(mut self, other: &HostState) -> HostState {
        self.files.retain(|path, _| other.files.contains_key(path));
        self.access.retain(|path, _| other.access.contains_key(path));
        self.sysctls.retain(|name, _| other.sysctls.contains_key(name));
        self.handlers = self.handlers.filter(|_| other.handlers.is_some());
        self
    }

    /// The places in which `found` differs.
    pub fn differences(&self, found: &HostState, runtime: &RuntimeInstallation) -> Vec<String> {
        let files = self.files.iter().filter(|(path, file)| found.files.get(*path) != Some(file));
        let is_same = |a: &String, b: &String| a.split_whitespace().eq(b.split_whitespace());
        let sysctls = (self.sysctls.iter()).filter(|(name, value)| {
            !found.sysctls.get(*name).is_some_and(|actual| is_same(actual, value))
        });
        let handlers =
            (self.handlers != found.handlers).then(|| runtime.config.display().to_string());
        let access =
            self.access.iter().filter(|(path, access)| found.access.get(*path) != Some(access));
        let paths = files.map(|(path, _)| path).chain(access.map(|(path, _)| path));
        let paths = paths.map(|path| path.display().to_string());
        paths.chain(sysctls.map(|(name, _)| name.clone())).chain(handlers).collect()
    }

    /// The files whose text is part of this state.
    pub fn paths<'a>(&'a self, runtime: &'a RuntimeInstallation) -> impl Iterator<Item = &'a Path> {
        let config = self.handlers.as_ref().map(|_| runtime.config.as_path());
        self.files.keys().map(PathBuf::as_path).chain(config)
    }

    /// Backs up the files that are still unchanged. An earlier try has backed up the others.
    pub fn back_up_files(&self, host: &mut impl Host, runtime: &RuntimeInstallation) -> Result<()> {
        let changed = self.differences(&self.read_current(host, runtime)?, runtime);
        for path in
            self.paths(runtime).filter(|path| !changed.contains(&path.display().to_string()))
        {
            if host.read(path)?.is_some() {
                host.back_up(path)?;
            }
        }
        Ok(())
    }

    /// One failure does not keep the other places from being written.
    pub fn write_files(&self, host: &mut impl Host, runtime: &RuntimeInstallation) -> Result<()> {
        let mut result = Ok(());
        for (path, file) in &self.files {
            result = result.and(host.replace(path, file.as_ref()));
        }
        for (path, access) in &self.access {
            result = result.and(host.set_access(path, *access));
        }
        if let Some(block) = &self.handlers {
            let mut config = runtime_config(host, runtime)?;
            config.text = block::with_block(&config.text, block);
            host.replace(&runtime.config, Some(&config))?;
        }
        result
    }

    pub fn write_sysctls(&self, host: &mut impl Host) -> Result<()> {
        let mut result = Ok(());
        for (name, value) in &self.sysctls {
            let is_due = !sysctls::follows_its_partner(name, &self.sysctls);
            if is_due && host.sysctl(name).ok().as_ref() != Some(value) {
                result = result.and(host.set_sysctl(name, value));
            }
        }
        result
    }
}

pub fn runtime_config(host: &impl Host, runtime: &RuntimeInstallation) -> Result<File> {
    let config = host.read(&runtime.config)?;
    config.with_context(|| format!("runtime handlers need {}", runtime.config.display()))
}
