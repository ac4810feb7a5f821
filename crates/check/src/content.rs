//! What a reader makes of a file.

pub(crate) const NOTHING_KNOWN: &str =
    "it contains no Terraform, cluster, workload or kubelet configuration";

/// What a file holds of clusters and workloads.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Content {
    Nothing,
    /// The file has to be rendered first, as the text says.
    Template(&'static str),
    /// The file is a template that holds a pool or a kubelet's settings.
    PoolTemplate,
    /// The file does not parse, as the text says. What came before the error was read.
    Broken(String),
    /// The file holds nothing that can be checked, for this reason.
    Unusable(&'static str),
    /// The file holds service accounts or network policies, which count only beside a workload.
    Supporting,
    Checkable,
}

/// Why a file gave no kubelet settings.
pub(crate) enum Unusable {
    Skipped(String),
    Failed(String),
}

impl Unusable {
    pub fn nothing_known() -> Unusable {
        Unusable::Skipped(NOTHING_KNOWN.to_owned())
    }
}
