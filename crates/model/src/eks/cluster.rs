use poolkeeper_source::Span;

use super::pool::RefusedSetting;
use crate::Given;
use crate::k8s::Toleration;

#[derive(Debug, Default)]
pub struct Cluster {
    pub cni: Cni,
    /// Whether the VPC CNI gives each pod one of the addresses of the node's network interfaces,
    /// as it does without prefixes or IPv6.
    pub has_plain_addresses: Option<bool>,
    /// Whether `aws-node` has a role of its own that may manage network interfaces.
    pub cni_has_role: Option<bool>,
    /// The list of allowed addresses, if the only API endpoint is public and the list omits the
    /// addresses of the VPC's gateways.
    pub closed_endpoint: Option<Span>,
    pub identity_gaps: Vec<IdentityGap>,
    /// The associations and annotations that are known to give pods their role.
    pub working_identities: Vec<Span>,
    pub wrong_trusts: Vec<WrongTrust>,
    pub metadata_users: Vec<MetadataUser>,
    pub system_pods: Vec<SystemPod>,
    pub webhooks: Vec<Webhook>,
    pub refused_settings: Vec<RefusedSetting>,
    /// The cluster may have nodes that are neither in the input nor Karpenter's.
    pub has_unseen_groups: bool,
    /// It has a Fargate profile, and no sign of other nodes that the input does not show.
    pub has_only_fargate_unseen: bool,
}

/// Whether new nodes get a network plugin.
#[derive(Debug, Clone, Copy, Default)]
pub enum Cni {
    #[default]
    Unknown,
    Vpc,
    /// Nothing installs one. The span is where EKS's own is turned off.
    Missing(Span),
    /// The add-on at this place is installed only once the node groups are ready.
    AfterNodes {
        addon: Span,
        /// The add-on's object, if it is in a call of the EKS module.
        module_object: Option<Span>,
    },
}

/// A pod's role, and the part of the cluster without which the pod cannot have it.
#[derive(Debug)]
pub enum IdentityGap {
    /// A Pod Identity association, in a cluster without the agent.
    NoAgent(Span),
    /// A role for a service account, in a cluster without an IAM OIDC provider.
    NoProvider(Span),
}

/// A role that trusts none of the service accounts that name it.
#[derive(Debug)]
pub struct WrongTrust {
    pub role: String,
    /// `namespace:name`, at the annotation.
    pub account: Given<String>,
    pub trusted: Given<String>,
}

/// A program that cannot start without the instance metadata service.
#[derive(Debug)]
pub struct MetadataUser {
    pub name: &'static str,
    pub span: Span,
    /// What it asks the service for.
    pub needs: &'static str,
    pub cure: &'static str,
}

/// A program that the cluster needs, and that is installed without a manifest in the input.
#[derive(Debug)]
pub struct SystemPod {
    pub name: &'static str,
    pub span: Span,
    pub tolerations: Vec<Toleration>,
    /// Karpenter does not run on the nodes that it makes.
    pub is_karpenter: bool,
}

/// A pod's port that the API server calls.
#[derive(Debug)]
pub struct Webhook {
    pub name: String,
    pub port: Given<u16>,
}
