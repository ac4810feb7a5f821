//! containerd's settings, in a file of any version or as it dumps them.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow, bail, ensure};
use poolkeeper_cluster::RuntimeHandler;
use toml::{Table, Value};

pub type Handlers = BTreeMap<String, RuntimeHandler>;

/// The CRI plugin of containerd 1, and the two plugins that containerd 2 splits it into.
pub const PLUGINS: [&str; 3] =
    ["io.containerd.grpc.v1.cri", "io.containerd.cri.v1.runtime", "io.containerd.cri.v1.images"];

/// One of containerd's files, or what `containerd config dump` makes of them all.
pub struct Config(pub Table);

impl Config {
    /// Only the error's message is kept. The rest quotes the file, which may hold passwords.
    pub fn parse(text: &str) -> Result<Config> {
        let invalid =
            |error: toml::de::Error| anyhow!("the file is not valid TOML: {}", error.message());
        text.parse().map(Config).map_err(invalid)
    }

    pub fn cri(&self, path: &[&str]) -> Option<&Value> {
        let at = |plugin| path.iter().try_fold(self.0.get("plugins")?.get(plugin)?, Value::get);
        PLUGINS.into_iter().find_map(at)
    }

    pub fn text(&self, path: &[&str]) -> Option<&str> {
        self.cri(path)?.as_str().filter(|text| !text.is_empty())
    }

    /// The plugin under which a file of this version has its handlers.
    pub fn runtime_plugin(&self) -> Result<&'static str> {
        match self.0.get("version").and_then(Value::as_integer) {
            Some(2) => Ok(PLUGINS[0]),
            Some(3 | 4) => Ok(PLUGINS[1]),
            _ => bail!("the file needs a `version` of 2, 3 or 4"),
        }
    }

    pub fn imports(&self) -> impl Iterator<Item = &str> {
        let imports = self.0.get("imports").and_then(Value::as_array);
        imports.into_iter().flatten().filter_map(Value::as_str)
    }

    pub fn handlers(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.cri(&["containerd", "runtimes"]).and_then(Value::as_table).into_iter().flatten()
    }

    /// The first of these handlers that the settings lack, or have with other values.
    pub fn missing<'a>(&self, handlers: &'a Handlers) -> Option<&'a str> {
        let is_shown = |name: &str, handler: &RuntimeHandler| {
            let at = |path: &[&str]| self.cri(&[&["containerd", "runtimes", name], path].concat());
            let has_option = |(key, value): (&String, &serde_json::Value)| {
                at(&["options", key]) == Value::try_from(value).ok().as_ref()
            };
            at(&["runtime_type"]).and_then(Value::as_str) == Some(&handler.runtime_type)
                && handler.options.iter().all(has_option)
        };
        let mut missing = handlers.iter().filter(|(name, handler)| !is_shown(name, handler));
        missing.next().map(|(name, _)| name.as_str())
    }

    /// Fails unless these settings are the `earlier` ones plus the handlers.
    pub fn check_added(&self, earlier: &Config, handlers: &Handlers) -> Result<()> {
        ensure!(
            self.missing(handlers).is_none(),
            "containerd would drop or override a handler in this file"
        );
        for (name, handler) in earlier.handlers().filter(|(name, _)| !handlers.contains_key(*name))
        {
            let is_kept =
                self.cri(&["containerd", "runtimes", name]).map(essence) == Some(essence(handler));
            ensure!(
                is_kept,
                "a handler in this file would replace containerd's settings for {name}"
            );
        }
        Ok(())
    }
}

/// A handler's type, and the options that are set. Only containerd's default handler spells out
/// the unset ones.
fn essence(handler: &Value) -> (Option<&Value>, Vec<(&String, &Value)>) {
    let unset = [Value::from(""), Value::from(0), Value::from(false)];
    let options = handler.get("options").and_then(Value::as_table).into_iter().flatten();
    let mut options = Vec::from_iter(options.filter(|(_, value)| !unset.contains(value)));
    options.sort_by_key(|(key, _)| *key);
    (handler.get("runtime_type"), options)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn dump(handlers: &[&str]) -> Config {
        let table = "[plugins.'io.containerd.cri.v1.runtime'.containerd.runtimes]";
        Config::parse(&format!("{table}\n{}", handlers.join("\n"))).unwrap()
    }

    #[test]
    fn handlers_count_only_if_they_show_whole_and_displace_no_other() {
        let added = json!({"kata": {"runtimeType": "a.b", "options": {"On": true, "Id": 7}}});
        let added: Handlers = serde_json::from_value(added).unwrap();
        let kata = "kata = {runtime_type = 'a.b', options = {On = true, Id = 7, More = 'x'}}";
        let bare = "runc = {runtime_type = 'r.c'}";
        let default = "runc = {runtime_type = 'r.c', options = {Root = '', SystemdCgroup = false}}";
        let systemd = &default.replace("false", "true");
        for (before, after, expected) in [
            (default, &[bare, kata][..], None),
            (systemd, &[systemd, kata], None),
            (bare, &[bare], Some("drop")),
            (bare, &[bare, &kata.replace('7', "8")], Some("override")),
            (bare, &[bare, &kata.replace("a.b", "a.c")], Some("override")),
            (systemd, &[bare, kata], Some("settings for runc")),
            (bare, &[kata], Some("settings for runc")),
        ] {
            let error = dump(after).check_added(&dump(&[before]), &added).err();
            let error = error.map(|error| error.to_string()).unwrap_or_default();
            assert!(
                expected.map_or(error.is_empty(), |words| error.contains(words)),
                "{after:?}: {error}"
            );
        }
    }
}
