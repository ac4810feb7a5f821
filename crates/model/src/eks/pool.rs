use poolkeeper_source::Span;

use super::image::{Family, Image};
use super::instance::InstanceType;
use super::network::{Exit, Firewall, Subnet};
use super::requirements::Requirements;
use super::role::{Access, Role};
use super::user_data::UserData;
use crate::{Entries, Given, Label, Setting};

#[derive(Debug, Default)]
pub struct Pool {
    pub manager: Manager,
    /// The images to choose from. Only Karpenter may have several.
    pub images: Setting<Vec<Image>>,
    /// The release of its image that a managed group is pinned to.
    pub release: Option<Given<String>>,
    /// Whether EKS, eksctl or Karpenter adds the user data that joins the cluster.
    pub is_bootstrapped: Option<bool>,
    pub machines: Setting<Vec<InstanceType>>,
    /// "spot" or "on-demand", or both with a comma.
    pub capacity: Setting<String>,
    pub desired_size: Option<Given<i64>>,
    /// Terraform ignores changes of the desired size, so an existing group may have another.
    pub ignores_desired_size: bool,
    /// The subnets that the input shows, which may not be all.
    pub subnets: Vec<Subnet>,
    /// Where the subnets are chosen.
    pub subnets_span: Option<Span>,
    /// The launch template or the node class says, or may say, whether nodes get public addresses.
    pub decides_public_ips: bool,
    pub firewall: Option<Firewall>,
    pub role_name: Setting<String>,
    pub role: Option<Role>,
    pub access: Access,
    /// How many hops the metadata service's tokens travel. It is unknown if tokens are optional.
    pub hop_limit: Setting<i64>,
    pub user_data: UserData,
    /// The family that the EKS module writes user data for.
    pub user_data_family: Setting<Family>,
    pub conflicts: Vec<Conflict>,
    pub refused_settings: Vec<RefusedSetting>,
    pub unusable_keys: Vec<UnusableKey>,
    /// How many more nodes, each full of pods, the subnets hold with every pool at its fewest.
    pub room: Option<i64>,
    pub node_pool: Option<NodePool>,
    /// The block or object that declares this pool and no other, so that a fix may add to it.
    pub editable: Option<Span>,
    /// A call of the EKS module makes the pool.
    pub is_from_module: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Manager {
    #[default]
    Managed,
    SelfManaged,
    Karpenter,
    AutoMode,
}

/// A setting that EKS refuses in or beside a launch template.
#[derive(Debug)]
pub struct Conflict {
    /// The setting's name, at its place.
    pub setting: Given<&'static str>,
    /// What it must not be with: "a launch template".
    pub other: Label,
    pub cure: &'static str,
}

/// A key or a value that the program which reads it does not take.
#[derive(Debug)]
pub struct RefusedSetting {
    pub place: Label,
    /// The node class, if the setting is not the pool's own.
    pub owner: Option<String>,
    /// The program: "eksctl".
    pub by: &'static str,
    /// False if something that the input does not show may make up for it.
    pub is_certain: bool,
    pub cure: String,
}

/// A volume's key that Auto Scaling may not use.
#[derive(Debug)]
pub struct UnusableKey {
    /// The key's address, where the volume names it.
    pub key: Given<String>,
    pub policy: Span,
}

/// What only a Karpenter NodePool has.
#[derive(Debug, Default)]
pub struct NodePool {
    pub requirements: Requirements,
    /// Karpenter sets these itself, so the kubelet's limits on labels do not hold.
    pub labels: Setting<Entries>,
    /// Common small types that the requirements are known to allow.
    pub small_machines: Vec<InstanceType>,
    pub class: Setting<String>,
    pub is_class_missing: bool,
    /// What the class selects none of, as "subnet", at the selector.
    pub empty_selectors: Vec<Given<&'static str>>,
    /// The role that the Karpenter module makes, if the class names another.
    pub module_role: Option<Label>,
}

impl Pool {
    /// The image, if there is just one.
    pub fn image(&self) -> Option<&Image> {
        self.images.value().filter(|images| images.len() == 1)?.first()
    }

    pub fn is_windows(&self) -> bool {
        self.image().is_some_and(|image| image.family == Some(Family::Windows))
    }

    /// The node class in a message's words. Pools that share a class then share its findings.
    pub fn class_name(&self) -> Option<String> {
        let kind = if self.manager == Manager::AutoMode { "NodeClass" } else { "EC2NodeClass" };
        Some(format!("{kind} {}", self.node_pool.as_ref()?.class.value()?))
    }

    /// Whether nodes in one of the pool's subnets can reach the internet.
    pub fn has_internet_in(&self, subnet: &Subnet) -> Option<bool> {
        let is_reached = match subnet.exit? {
            Exit::Nat => true,
            Exit::Nowhere | Exit::IsolatedNat => false,
            Exit::InternetGateway if self.decides_public_ips => return None,
            Exit::InternetGateway => subnet.assigns_public_ips?,
        };
        (is_reached || !self.user_data.may_set_proxy).then_some(is_reached)
    }

    /// `None` also if the subnets differ.
    pub fn has_internet(&self) -> Option<bool> {
        let mut each = self.subnets.iter().map(|subnet| self.has_internet_in(subnet));
        let first = each.next()??;
        each.all(|other| other == Some(first)).then_some(first)
    }
}
