use std::net::Ipv4Addr;

use ipnet::Ipv4Net;

use super::identity::{Credentials, FederatedSubject, MissingRole, Registry, is_opted_in};
use super::network::{
    DefaultRange, EgressDenial, OutboundPorts, RouteFault, UnlinkedZone, Unlisted,
};
use crate::k8s::{Image, Workload};
use crate::{Given, Platform, Setting};

#[derive(Debug)]
pub struct Cluster {
    /// The cluster is known only from a module's call, so the provider's arguments cannot be edited.
    pub is_from_module: bool,
    /// Its upgrade channel takes, or may take, all its pools to new minor versions.
    pub may_auto_upgrade: bool,
    /// The written pod and Service ranges, which are not subnets.
    pub virtual_ranges: Vec<Given<Ipv4Net>>,
    pub default_ranges: Vec<DefaultRange>,
    pub service_range: Option<Given<Ipv4Net>>,
    pub dns_address: Setting<Ipv4Addr>,
    /// The values that must be IPv4 ranges, and are malformed.
    pub not_ranges: Vec<Given<()>>,
    pub outbound_ports: Option<OutboundPorts>,
    pub route_faults: Vec<RouteFault>,
    pub egress_denials: Vec<EgressDenial>,
    pub unlisted_addresses: Vec<Unlisted>,
    pub unlinked_zone: Option<UnlinkedZone>,
    pub missing_roles: Vec<MissingRole>,
    /// The registries that are declared or read beside the cluster.
    pub registries: Vec<Registry>,
    /// Whether AKS runs the webhook that gives pods their tokens.
    pub workload_identity: Setting<bool>,
    /// The input installs that webhook by itself.
    pub has_own_webhook: bool,
    /// The subjects of the federated credentials that do or may trust the cluster.
    pub subjects: Vec<FederatedSubject>,
    /// One of those credentials surely trusts the cluster, and no part of the input is missing.
    pub declares_its_subjects: bool,
}

impl Cluster {
    /// The declared registry that an image is in.
    pub fn registry_of(&self, image: &Image) -> Option<&Registry> {
        let host = image.host().to_lowercase();
        let (name, _) = host.split_once(".azurecr.")?;
        // A login server may have a hash after the name, in which no dash is allowed.
        let name = name.split('-').next()?;
        self.registries.iter().find(|registry| registry.name == name)
    }

    /// Whether the cluster's nodes may pull an image for a workload.
    pub fn may_pull(&self, workload: &Workload, image: &Image) -> Option<bool> {
        let is_readable = self.registry_of(image)?.is_readable?;
        (is_readable || !workload.has_pull_secret).then_some(is_readable)
    }

    /// Whether a federated credential names the workload's service account.
    pub fn trusts(&self, workload: &Workload) -> Option<bool> {
        let verdicts = Vec::from_iter(self.subjects.iter().map(|subject| subject.names(workload)));
        match verdicts.contains(&Some(true)) {
            true => Some(true),
            false => (self.declares_its_subjects && !verdicts.contains(&None)).then_some(false),
        }
    }

    pub fn credentials(&self, workload: &Workload) -> Credentials {
        let has_webhook = if self.has_own_webhook { None } else { self.workload_identity.is_on() };
        let has_client_id = workload.identity_on(Platform::Aks).is_some();
        match (is_opted_in(workload), has_webhook, self.trusts(workload)) {
            _ if Credentials::lacks_opt_in(workload) => Credentials::NotOptedIn,
            (Some(false), ..) if !has_client_id => Credentials::NotAsked,
            (None, ..) => Credentials::Unknown,
            (Some(true), Some(false), _) => Credentials::NoWebhook,
            (.., Some(false)) if self.subjects.iter().any(|own| own.resembles(workload)) => {
                Credentials::NoSubject
            }
            (Some(true), Some(true), Some(true)) => Credentials::Own,
            _ => Credentials::Unknown,
        }
    }
}
