//! Recognises node pools that we have no rules for, so that they never pass in silence.

pub(crate) mod modules;
pub(crate) mod objects;
pub(crate) mod repeats;
pub(crate) mod resources;

use poolkeeper_model::Unchecked;
use poolkeeper_source::Span;

use crate::pattern::Pattern;

/// How much a declaration says about nodes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Declares {
    Pool,
    /// A cluster or a node class. It is worth a finding only if no pool is declared beside it.
    ClusterOrClass,
}

pub(crate) fn without_rules(span: Span, what: &str) -> Unchecked {
    Unchecked::new(
        span,
        format!("{what} was not checked: poolkeeper has no rules for this kind of pool"),
        "Check the pool with its platform's own tools, then ignore this finding and give that as \
        the reason. For an existing pool, `poolkeeper check --cluster` checks the kubelet \
        settings.",
    )
}

/// Whether a YAML or JSON text has one of poolkeeper's own NodeConfigs.
pub(crate) fn has_own_node_config(text: &str) -> bool {
    static KIND: Pattern = Pattern::new(
        &["poolkeeper.dev/v1"],
        r#"(?m)^(?:- |  )?kind: *["']?NodeConfig\b|"kind": *"NodeConfig""#,
    );
    KIND.is_match(text)
}

/// Gives the pools, or if there are none the clusters and node classes.
fn prefer_pools(mut found: Vec<(Declares, Unchecked)>) -> impl Iterator<Item = Unchecked> {
    if found.iter().any(|(declares, _)| *declares == Declares::Pool) {
        found.retain(|(declares, _)| *declares == Declares::Pool);
    }
    found.into_iter().map(|(_, unchecked)| unchecked)
}

pub(crate) fn in_template(span: Span, what: &str) -> Unchecked {
    Unchecked::new(
        span,
        format!("{what} was not checked: its file is a template"),
        "Render the template and pipe the result to poolkeeper, for example with `helm template \
        CHART | poolkeeper check -`.",
    )
}
