//! Runtime handlers, as a marked block at the end of containerd's own file. An imported file would
//! not do: before 2.0, it replaces the whole CRI section.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use toml::Table;

use super::config::{Config, Handlers};

const BEGIN: &str = "# BEGIN poolkeeper: edits up to END are overwritten\n";
const END: &str = "# END poolkeeper\n";

/// Splits a file into its owner's text and poolkeeper's block.
pub fn split(config: &str) -> (String, &str) {
    let parts =
        config.split_once(BEGIN).and_then(|(head, rest)| Some((head, rest.split_once(END)?)));
    parts.map_or((config.to_owned(), ""), |(head, (block, tail))| (format!("{head}{tail}"), block))
}

pub fn with_block(config: &str, block: &str) -> String {
    let (own, old) = split(config);
    let line_end = if own.is_empty() || own.ends_with('\n') { "" } else { "\n" };
    match block {
        _ if block == old => config.to_owned(),
        "" => own,
        _ => format!("{own}{line_end}{BEGIN}{block}{END}"),
    }
}

pub fn for_handlers(config: &str, handlers: &Handlers) -> Result<String> {
    if handlers.is_empty() {
        return Ok(String::new());
    }
    let own = Config::parse(&split(config).0)?;
    let plugin = own.runtime_plugin()?;
    let runtimes =
        || own.0.get("plugins")?.get(plugin)?.get("containerd")?.get("runtimes")?.as_table();
    let path = |name| vec!["plugins", plugin, "containerd", "runtimes", name];
    let mut block = String::new();
    // The first table of runtimes that containerd reads takes the place of its default one.
    if runtimes().is_none() && !handlers.contains_key("runc") {
        block += &section(&path("runc"), [("runtime_type", "io.containerd.runc.v2")])?;
    }
    for (name, handler) in handlers {
        if runtimes().is_some_and(|runtimes| runtimes.contains_key(name)) {
            bail!("the file already defines the handler {name}");
        }
        block += &section(&path(name), [("runtime_type", &handler.runtime_type)])?;
        if !handler.options.is_empty() {
            block += &section(&[path(name), vec!["options"]].concat(), &handler.options)?;
        }
    }
    // A string with line breaks is written over several lines, so it could hold the marker.
    ensure!(!block.contains(END), "an option of a handler contains the line {:?}", END.trim_end());
    Config::parse(&with_block(config, &block))
        .context("the file would not be valid with another table of handlers")?;
    Ok(block)
}

/// One table under its header, with its keys in order.
fn section(
    path: &[&str],
    entries: impl IntoIterator<Item = (impl Ord + Serialize, impl Serialize)>,
) -> Result<String> {
    let table = Table::try_from(BTreeMap::from_iter(entries))?;
    let nest = |inner: Table, key: &&str| Table::from_iter([(key.to_string(), inner.into())]);
    Ok(toml::to_string(&path.iter().rfold(table, nest))?)
}

/// Whether two blocks hold the same settings, however they quote their strings.
pub fn is_same_block(one: &str, other: &str) -> bool {
    matches!((one.parse::<Table>(), other.parse::<Table>()), (Ok(one), Ok(other)) if one == other)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn handlers(name: &str) -> Handlers {
        let handler =
            serde_json::json!({"runtimeType": "a.b", "options": {"Path": "C:\"\n", "On": true}});
        [(name.to_owned(), serde_json::from_value(handler).unwrap())].into()
    }

    #[test]
    fn a_block_comes_and_goes_without_touching_the_owners_text() {
        let own = "version = 3\n# mine\n";
        let block = for_handlers(own, &handlers("kata")).unwrap();
        assert!(
            block.contains("v1.runtime\".containerd.runtimes.runc]") && block.contains("On = true")
        );
        let edited = with_block(own, &block) + "# later\n";
        assert_eq!(split(&edited).1, block);
        assert_eq!(with_block(&edited, ""), "version = 3\n# mine\n# later\n");
    }

    fn block_with(options: serde_json::Value) -> Result<String> {
        let handlers = serde_json::json!({"kata": {"runtimeType": "a.b", "options": options}});
        for_handlers("version = 2\n", &serde_json::from_value(handlers)?)
    }

    #[test]
    fn a_block_has_the_bytes_that_release_0_1_0_wrote() {
        let released = r#"[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.kata]
runtime_type = "a.b"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.kata.options]
Id = -1
On = true
Path = "/etc/it's é.toml"
"#;
        let options = serde_json::json!({"Path": "/etc/it's é.toml", "On": true, "Id": -1});
        assert_eq!(block_with(options).unwrap(), released);
    }

    #[test]
    fn an_option_cannot_end_the_block() {
        assert!(block_with(serde_json::json!({"A": format!("\n{END}")})).is_err());
    }

    #[test]
    fn a_file_that_cannot_take_the_handler_is_refused() {
        let taken =
            "version = 2\n[plugins.\"io.containerd.grpc.v1.cri\".containerd.runtimes.kata]\n";
        for config in ["", "version = ", "version = 2\nplugins = {}\n", taken] {
            assert!(for_handlers(config, &handlers("kata")).is_err(), "{config}");
        }
    }
}
