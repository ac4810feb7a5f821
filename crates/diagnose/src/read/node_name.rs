//! Which node a line is about.

use std::sync::LazyLock;

use regex::Regex;

use super::record::Record;
use super::regex;

static ASSIGNED: LazyLock<Regex> = LazyLock::new(|| regex(r"^Successfully assigned \S+ to (\S+)"));

/// A kubelet's own log has no host in its headers, but names its node here.
static REGISTERING: LazyLock<Regex> = LazyLock::new(|| {
    regex(r#"^"?Attempting to register node(?:" node="| )([A-Za-z0-9.-]{1,253})"#)
});

/// `kubectl describe` names a node once, for all the lines down to the next object.
#[derive(Default)]
pub(super) struct NodeTracker {
    object_name: Option<String>,
    described_node: Option<String>,
}

impl NodeTracker {
    pub fn node_of<'a>(&'a mut self, line: &str, record: &'a Record) -> Option<&'a str> {
        if let Some(host) = record.host {
            // A machine is called this until it learns its name.
            return (!host.starts_with("localhost")).then_some(host);
        }
        if let Some(found) = REGISTERING.captures(&record.message) {
            return found.get(1).map(|it| it.as_str());
        }
        let assigned =
            ASSIGNED.captures(&record.message).and_then(|it| it.get(1)).map(|it| it.as_str());
        if let Some(object) = record.object {
            return object.strip_prefix("node/").or(object.strip_prefix("Node/")).or(assigned);
        }
        match line.split_once(":  ").map(|(key, value)| (key, value.trim())) {
            Some(("Name", name)) => {
                *self = NodeTracker { object_name: Some(name.to_owned()), described_node: None }
            }
            Some(("Roles", _)) => self.described_node = self.object_name.take(),
            Some(("Node", node)) if self.object_name.is_some() => {
                self.described_node =
                    node.split('/').next().filter(|&it| it != "<none>").map(str::to_owned);
            }
            _ => {}
        }
        if let Some(node) = assigned {
            self.described_node = Some(node.to_owned());
        }
        self.described_node.as_deref()
    }
}
