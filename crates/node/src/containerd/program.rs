//! Asking the host's own containerd what it makes of its files. Each release merges imports in
//! another way, so none of that is modelled here.

use std::fs;
use std::io::Write;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use poolkeeper_revision::REGISTRY_FOLDER;
use rustix::fs::{MemfdFlags, memfd_create};
use toml::Value;

use super::block;
use super::config::{Config, Handlers};
use crate::command::run;
use crate::installation::RuntimeInstallation;

const HAS_DEFAULT_REGISTRY_FOLDERS: (u32, u32) = (2, 2);

pub struct Containerd {
    program: String,
    main_file: PathBuf,
    version: (u32, u32),
}

impl Containerd {
    pub fn of(runtime: &RuntimeInstallation) -> Result<Containerd> {
        let program = runtime.program.as_deref().and_then(Path::to_str).unwrap_or("containerd");
        let version = version(&run(program, &["--version"])?)
            .context("`containerd --version` printed no version")?;
        Ok(Containerd { program: program.to_owned(), main_file: runtime.config.clone(), version })
    }

    pub fn is_version_1(&self) -> bool {
        self.version.0 == 1
    }

    /// The effective settings: the main file, its imports and the defaults.
    pub fn settings(&self) -> Result<Config> {
        // The daemon does without a main file, but release 1 refuses to dump without one.
        self.dump(if self.main_file.exists() { &self.main_file } else { Path::new("/dev/null") })
    }

    /// The folders in which it looks for a hosts.toml, with colons between them.
    pub fn registry_folders(&self, settings: &Config) -> Option<String> {
        registry_folders(self.version, settings)
    }

    /// Fails unless the block that is in the main file gives containerd these handlers.
    pub fn check_handlers(&self, handlers: &Handlers) -> Result<()> {
        let check = || {
            let settings = self.settings()?;
            self.check(&settings, &self.own_text()?, &settings, handlers)
        };
        check().with_context(|| self.refusal())
    }

    /// Fails unless a block would give containerd these handlers. Nothing is written to the host.
    pub fn try_handlers(&self, settings: &Config, handlers: &Handlers) -> Result<()> {
        let check = || {
            let own = self.own_text()?;
            let edited = block::with_block(&own, &block::for_handlers(&own, handlers)?);
            self.check(settings, &own, &self.settings_with(&edited, settings)?, handlers)
        };
        check().with_context(|| self.refusal())
    }

    /// The handlers that the host's own files define. A revision may replace the default one.
    pub fn own_handlers(&self, settings: &Config) -> Result<Vec<String>> {
        let own = self.own_text()?;
        let (file, merged) = (Config::parse(&own)?, self.settings_with(&own, settings)?);
        let is_defined =
            |name: &String| name != "runc" || file.handlers().any(|(own, _)| own == name);
        Ok(merged.handlers().map(|(name, _)| name.clone()).filter(is_defined).collect())
    }

    fn refusal(&self) -> String {
        format!("handlers cannot be added to {}", self.main_file.display())
    }

    fn own_text(&self) -> Result<String> {
        Ok(block::split(&fs::read_to_string(&self.main_file)?).0)
    }

    fn check(
        &self,
        settings: &Config,
        own: &str,
        edited: &Config,
        handlers: &Handlers,
    ) -> Result<()> {
        let Err(error) = edited.check_added(&self.settings_with(own, settings)?, handlers) else {
            return Ok(());
        };
        let imports = self.imports(&Config::parse(own)?, settings).join(", ");
        let rule = match self.is_version_1() {
            _ if imports.is_empty() => return Err(error),
            true => "On containerd 1, no imported file may have a CRI section",
            false => "Give each imported file the same `version`, and handlers with other names",
        };
        Err(anyhow!("{error}, because of its imports ({imports}). {rule}"))
    }

    /// The effective settings if the main file held this text.
    fn settings_with(&self, text: &str, settings: &Config) -> Result<Config> {
        let mut config = Config::parse(text)?;
        let imports = self.imports(&config, settings);
        config.0.insert("imports".to_owned(), imports.into());
        // The text may hold passwords, so it stays in memory.
        let mut file = fs::File::from(memfd_create("containerd", MemfdFlags::CLOEXEC)?);
        file.write_all(toml::to_string(&config.0)?.as_bytes())?;
        let own = Path::new("/proc").join(fs::read_link("/proc/self")?);
        self.dump(&own.join(format!("fd/{}", file.as_raw_fd())))
    }

    /// The main file's imports, as a copy of it in another folder must name them.
    fn imports(&self, file: &Config, settings: &Config) -> Vec<String> {
        // Release 1 dumps every file that it has read, with patterns expanded in its own way.
        let imports = if self.is_version_1() { settings } else { file }.imports();
        let paths = imports.map(|import| self.main_file.with_file_name("").join(import));
        let mut paths = Vec::from_iter(paths.filter(|path| *path != self.main_file));
        // That list is in no fixed order.
        if self.is_version_1() {
            paths.sort();
        }
        paths.iter().map(|path| path.display().to_string()).collect()
    }

    fn dump(&self, main_file: &Path) -> Result<Config> {
        let path = main_file.to_string_lossy();
        let dump = run(&self.program, &["--log-level=error", "--config", &path, "config", "dump"])?;
        Config::parse(&dump).context("cannot read containerd's settings")
    }
}

/// Parses "containerd github.com/containerd/containerd/v2 v2.1.4 COMMIT".
fn version(text: &str) -> Option<(u32, u32)> {
    let mut parts = text.strip_prefix("containerd ")?.split(' ').nth(1)?.split('.');
    Some((parts.next()?.trim_start_matches('v').parse().ok()?, parts.next()?.parse().ok()?))
}

/// From 2.2, containerd has default folders although it dumps `config_path` as empty.
fn registry_folders(version: (u32, u32), settings: &Config) -> Option<String> {
    let mirrors = settings.cri(&["registry", "mirrors"]).and_then(Value::as_table);
    let has_default =
        version >= HAS_DEFAULT_REGISTRY_FOLDERS && mirrors.is_none_or(|table| table.is_empty());
    let named = settings.text(&["registry", "config_path"]).map(String::from);
    named.or_else(|| has_default.then(|| format!("{REGISTRY_FOLDER}:/etc/docker/certs.d")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_registry_folder_is_read_when_it_is_named_or_is_the_default() {
        for (release, registry, is_read) in [
            ("1.6.20~ds1", "config_path = ''", false),
            ("1.6.20~ds1", "config_path = '/etc/docker/certs.d:/etc/containerd/certs.d'", true),
            ("2.1.9+unknown", "config_path = ''", false),
            ("v2.2.7", "config_path = ''", true),
            ("2.10.0-rc.1", "config_path = ''", true),
            ("v2.3.4", "config_path = '/opt/certs'", false),
            ("v2.3.4", "mirrors.'docker.io'.endpoint = ['https://m']", false),
        ] {
            let line = format!("containerd github.com/containerd/containerd/v2 {release} 1c4457e");
            let dump = format!("[plugins.'io.containerd.cri.v1.images'.registry]\n{registry}");
            let folders = registry_folders(version(&line).unwrap(), &Config::parse(&dump).unwrap());
            let is_found = folders.is_some_and(|folders| folders.contains(REGISTRY_FOLDER));
            assert_eq!(is_found, is_read, "{release} with {registry}");
        }
    }
}
