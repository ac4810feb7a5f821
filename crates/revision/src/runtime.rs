//! The files and handlers of a revision that a node's container runtime would ignore.

use poolkeeper_cluster::{Base, Content, Runtime};

pub const REGISTRY_FOLDER: &str = "/etc/containerd/certs.d";
const HOSTS: &str = "hosts.toml";
/// containerd reads files with these endings where there is no hosts.toml. The host's own
/// hosts.toml may also name a `.pem`.
const CERTIFICATES: [&str; 4] = [".crt", ".cert", ".key", ".pem"];

/// Only what `to` adds or changes counts, so that a node can always keep what it has.
pub(crate) fn ignored(base: &Base, from: &Content, to: &Content) -> Vec<String> {
    let unknown = Runtime::default();
    let runtime = base.runtime.as_ref().unwrap_or(&unknown);
    let files = to.files.iter().filter(|(path, file)| from.files.get(*path) != Some(file));
    let files = files.filter_map(|(path, file)| {
        let name = path.strip_prefix(REGISTRY_FOLDER)?.strip_prefix('/')?;
        let why = runtime.ignores_registry_files.clone();
        let why = why.or_else(|| why_ignored(name, &file.content, to, runtime))?;
        Some(format!("the file {path:?} would have no effect: {why}"))
    });
    let handlers = to.runtime_handlers.iter();
    let handlers = handlers.filter(|(name, new)| from.runtime_handlers.get(*name) != Some(new));
    let handlers = handlers.filter_map(|(name, _)| {
        let taken = runtime
            .handlers
            .contains(name)
            .then_some("containerd's configuration already defines this handler");
        let why = runtime.ignores_handlers.as_deref().or(taken)?;
        Some(format!("the handler {name:?} would have no effect: {why}"))
    });
    files.chain(handlers).collect()
}

/// Why a containerd that reads the registry folder would still pass this file of it over.
fn why_ignored(path: &str, text: &str, content: &Content, runtime: &Runtime) -> Option<String> {
    let (registry, name) = path.split_once('/').unwrap_or(("", path));
    if name == HOSTS && !registry.is_empty() {
        // The parser's whole error would quote the file, which may hold a password.
        return match text.parse::<toml::Table>() {
            Err(error) => Some(format!("it is not valid TOML: {}", error.message())),
            Ok(table) if runtime.needs_host_table && !table.contains_key("host") => Some(
                "containerd 1.x ignores a hosts.toml that has no `host` table. Add an empty \
                 `[host]`"
                    .to_owned(),
            ),
            Ok(_) => None,
        };
    }
    let last = name.rsplit('/').next().unwrap_or(name);
    let is_named = content
        .files
        .iter()
        .any(|(path, file)| path.ends_with(&format!("/{HOSTS}")) && file.content.contains(last));
    if is_named {
        None
    } else if content.files.contains_key(&format!("{REGISTRY_FOLDER}/{registry}/{HOSTS}")) {
        Some(format!(
            "if a directory has a {HOSTS}, containerd reads only the files that are named in it"
        ))
    } else if CERTIFICATES.iter().any(|ending| name.ends_with(ending)) {
        None
    } else {
        Some(format!("in that directory, containerd reads only REGISTRY/{HOSTS} and certificates"))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn base(runtime: Value) -> Base {
        Base { runtime: serde_json::from_value(runtime).unwrap(), ..Base::default() }
    }

    fn files(files: &[(&str, &str)]) -> Content {
        let file = |(name, text): &(&str, &str)| {
            let file = poolkeeper_cluster::File { content: text.to_string(), mode: None };
            (format!("{REGISTRY_FOLDER}/{name}"), file)
        };
        Content { files: files.iter().map(file).collect(), ..Content::default() }
    }

    #[test]
    fn a_registry_file_is_refused_only_where_containerd_would_not_read_it() {
        let mirror = "[host.\"https://m\"]\nca = \"root.txt\"\n";
        let old = base(json!({"needsHostTable": true}));
        for (given, expected) in [
            (&[("r/hosts.toml", mirror), ("r/root.txt", "")][..], None),
            (&[("r/ca.crt", "")], None),
            (&[("r/hosts.toml", mirror), ("r/ca.crt", "")], Some("files that are named in it")),
            (&[("r/hosts.yaml", mirror)], Some("reads only REGISTRY")),
            (&[("hosts.toml", mirror)], Some("reads only REGISTRY")),
            (&[("r/hosts.toml", "password = hunter2")], Some("not valid TOML")),
            (&[("r/hosts.toml", "server = \"https://r\"")], Some("`host` table")),
        ] {
            let errors = ignored(&old, &Content::default(), &files(given)).join("; ");
            assert!(expected.map_or(errors.is_empty(), |words| errors.contains(words)), "{errors}");
            assert!(!errors.contains("hunter2"));
        }
    }

    #[test]
    fn what_the_runtime_ignores_is_refused_unless_the_node_has_it_already() {
        let mut content = files(&[("r/hosts.toml", "[host]")]);
        let handlers = json!({"kata": {"runtimeType": "a.b"}});
        content.runtime_handlers = serde_json::from_value(handlers).unwrap();
        let ignoring = base(json!({"ignoresRegistryFiles": "no", "ignoresHandlers": "no"}));
        let count = |base: &Base, from: &Content| ignored(base, from, &content).len();
        assert_eq!(count(&ignoring, &Content::default()), 2);
        assert_eq!(count(&base(json!({"handlers": ["kata"]})), &Content::default()), 1);
        assert_eq!(
            (count(&ignoring, &content), count(&base(Value::Null), &Content::default())),
            (0, 0)
        );
    }
}
