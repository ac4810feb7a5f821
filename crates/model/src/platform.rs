use std::ops::RangeInclusive;

/// A platform on which a fault has a cure of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Platform {
    Gke,
    Eks,
    Aks,
    ClusterApi,
    OpenShift,
    Kubeadm,
    K3s,
    Rke2,
}

impl Platform {
    pub fn name(self) -> &'static str {
        match self {
            Platform::Gke => "GKE",
            Platform::Eks => "EKS",
            Platform::Aks => "AKS",
            Platform::ClusterApi => "Cluster API",
            Platform::OpenShift => "OpenShift",
            Platform::Kubeadm => "kubeadm",
            Platform::K3s => "k3s",
            Platform::Rke2 => "RKE2",
        }
    }
}

/// A platform's fixed limits and its own words, which the shared rules take as data.
#[derive(Debug)]
pub struct PlatformProfile {
    pub platform: Platform,
    /// The sentence that says what becomes of a setting that the platform does not accept.
    pub refusal: &'static str,
    /// The error with which a node fails when its range is full.
    pub exhaustion_error: &'static str,
    /// Whether the platform may refuse pools whose maxima together exceed a range, before they grow.
    pub checks_summed_maxima: bool,
    /// The platform's word for a private network: "VPC".
    pub network_noun: &'static str,
    /// The limits on pods for each node that a pool may set.
    pub allowed_max_pods: RangeInclusive<i64>,
    /// Whether the platform refuses a pool whose labels have this key.
    pub refuses_label: fn(&str) -> bool,
}
