//! The names and labels of what is installed.

pub const DEFAULT_NAMESPACE: &str = "poolkeeper-system";
pub const OPERATOR: &str = "poolkeeper-operator";
/// A label of every object that we install.
pub const LABEL: (&str, &str) = ("app.kubernetes.io/name", "poolkeeper");
/// Selects the pods of both agents.
pub const AGENTS: &str = "app.kubernetes.io/name=poolkeeper,app.kubernetes.io/component=agent";
/// The label that lets the managing agent run on a node, with the value `manage`.
pub const OPT_IN: &str = "node-restriction.kubernetes.io/poolkeeper";

/// What to run so that poolkeeper may change a host.
pub fn how_to_manage() -> String {
    format!(
        "apply the output of `poolkeeper install --manage` (with Helm, set manage=true), and run \
         `kubectl label node NODE {OPT_IN}=manage`"
    )
}
