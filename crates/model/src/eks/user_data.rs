use poolkeeper_source::Span;

use crate::Given;

/// What a pool's user data does, as far as it is known.
#[derive(Debug, Default)]
pub struct UserData {
    /// `None` if there is none.
    pub span: Option<Span>,
    /// Its parts, with marks for what is unknown. They may hold secrets.
    pub texts: Vec<Given<String>>,
    /// It has content, and is known not to be a MIME document.
    pub is_plain: bool,
    /// It is known to hold nothing that could join a cluster.
    pub is_empty: bool,
    /// It is wholly known and names no program that joins a cluster.
    pub lacks_join_command: bool,
    pub has_node_config: bool,
    /// The fields of `spec.cluster` that none of its NodeConfigs has, if all of them are known.
    pub missing_fields: Vec<&'static str>,
    /// Where it calls `/etc/eks/bootstrap.sh`.
    pub bootstrap_script: Option<Span>,
    /// Why Bottlerocket could not read it.
    pub toml_error: Option<String>,
    /// It may send the node's traffic through a proxy.
    pub may_set_proxy: bool,
    /// A part of it that may hold the kubelet's flags is not known.
    pub may_hide_flags: bool,
    /// The module's inputs that do not reach the node, by name.
    pub ignored_inputs: Vec<Given<String>>,
}
