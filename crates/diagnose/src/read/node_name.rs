//! Which node a line is about.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use super::record::Record;
use super::regex;

static ASSIGNED: LazyLock<Regex> = LazyLock::new(|| regex(r"^Successfully assigned \S+ to (\S+)"));

/// A kubelet's own log has no host in its headers, but names its node here.
static REGISTERING: LazyLock<Regex> = LazyLock::new(|| {
    regex(r#"^"?Attempting to register node(?:" node="| )([A-Za-z0-9.-]{1,253})"#)
});

static PROMPT: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^[\s>]*\[?[\w.-]+@([A-Za-z0-9.-]{1,253})[ :][^#$%]*[#$%] "));

const MAX_PODS: usize = 100_000;

/// Remembers the lines that name a node for the lines below them.
#[derive(Default)]
pub(super) struct NodeTracker {
    /// `kubectl describe` names an object once, and then perhaps its node.
    object_name: Option<String>,
    described_node: Option<String>,
    /// In a list of events, only the scheduler's says where a pod is.
    pod_nodes: HashMap<String, String>,
    /// In a paste from a terminal, routes are those of the host in the last prompt.
    prompt_host: Option<String>,
}

impl NodeTracker {
    pub fn node_of<'a>(
        &'a mut self,
        line: &str,
        record: &'a Record,
        is_route: bool,
    ) -> Option<&'a str> {
        if let Some(host) = record.host {
            // A machine is called this until it learns its name.
            return (!host.starts_with("localhost")).then_some(host);
        }
        if let Some(found) = PROMPT.captures(line) {
            self.prompt_host = Some(found[1].to_owned()).filter(|it| !it.starts_with("localhost"));
        }
        if is_route && self.prompt_host.is_some() {
            return self.prompt_host.as_deref();
        }
        if let Some(found) = REGISTERING.captures(&record.message) {
            return found.get(1).map(|it| it.as_str());
        }
        let assigned =
            ASSIGNED.captures(&record.message).and_then(|it| it.get(1)).map(|it| it.as_str());
        if let Some(object) = record.object {
            if let Some(node) = assigned.filter(|_| self.pod_nodes.len() < MAX_PODS) {
                self.pod_nodes.insert(object.to_owned(), node.to_owned());
            }
            let node = object.strip_prefix("node/").or(object.strip_prefix("Node/"));
            return node.or(self.pod_nodes.get(object).map(String::as_str));
        }
        match line.split_once(":  ").map(|(key, value)| (key, value.trim())) {
            Some(("Name", name)) => {
                (self.object_name, self.described_node) = (Some(name.to_owned()), None);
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
