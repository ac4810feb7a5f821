//! The options of `install`, and their validation.

use anyhow::{Result, ensure};

/// A flag of `install`, and a value of the chart.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Switch {
    /// Adds the agent that changes hosts.
    Manage,
    /// Leaves out the operator, the agents and the CRDs.
    WebhookOnly,
    CertManager,
    PauseBadRenders,
}

pub struct Options<'a> {
    pub image: &'a str,
    pub namespace: &'a str,
    /// The switches that are on.
    pub switches: &'a [Switch],
}

pub(super) fn check_image(image: &str) -> Result<()> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "._-/:@[]".contains(c);
    ensure!(
        !image.is_empty() && image.chars().all(is_allowed),
        "{image:?} is not a valid image name"
    );
    Ok(())
}

pub(super) fn check_namespace(namespace: &str) -> Result<()> {
    let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    ensure!(
        (1..64).contains(&namespace.len())
            && namespace.chars().all(is_allowed)
            && namespace.trim_matches('-') == namespace,
        "{namespace:?} is not a valid namespace name"
    );
    ensure!(
        namespace != "default" && !namespace.starts_with("kube-"),
        "poolkeeper needs a namespace of its own, because `uninstall` deletes the namespace"
    );
    Ok(())
}
