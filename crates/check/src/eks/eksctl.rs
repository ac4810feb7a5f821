//! eksctl's ClusterConfig.

use ipnet::Ipv4Net;
use poolkeeper_kubelet::Document;
use poolkeeper_model::eks::{
    self, Cni, Exit, Family, IdentityGap, Image, InstanceType, Manager, Role, Subnet,
};
use poolkeeper_model::k8s::Taint;
use poolkeeper_model::pools::{BoundAccount, Cluster};
use poolkeeper_model::{Given, Setting};

use super::context::Context;
use super::manifests::Manifest;
use super::policy::any;
use super::pool::{self, Draft};
use super::profile::FIRST_WITH_AL2023_BY_DEFAULT;
use super::user_data::Content;
use super::{addons, cluster, kubelet_settings, programs, refused, roles};
use crate::objects::Fields;
use crate::resources::{Field, Item};

const EKSCTL: &str = "eksctl";

pub(super) fn is_config(manifest: &Manifest) -> bool {
    manifest.is("eksctl.io", "ClusterConfig")
}

pub(super) fn read<'a>(config: &Manifest, context: &Context) -> (Cluster, Vec<Draft<'a>>) {
    let name = format!("cluster {}", config.name().unwrap_or("with an unknown name"));
    let mut details = eks::Cluster::default();
    let is_auto_mode = config.at("autoModeConfig.enabled").is_on() != Some(false);
    if !is_auto_mode && !context.may_install(addons::PLUGINS) {
        read_cni(config, &mut details, context);
    }
    let (vpc, associations) = (config.at("vpc"), config.at("iam.podIdentityAssociations").each());
    let allowed = vpc.at("publicAccessCIDRs").list(|cidr| cidr.known()?.parse::<Ipv4Net>().ok());
    let is_public_only = vpc.at("clusterEndpoints.privateAccess").is_on() == Some(false)
        && has_own_vpc(config)
        && config.at("privateCluster").is_absent();
    details.closed_endpoint = allowed
        .given()
        .filter(|allowed| is_public_only && allowed.value.iter().all(|net| net.prefix_len() >= 16))
        .map(|allowed| allowed.span);
    if is_auto_mode || addon(config, "eks-pod-identity-agent").is_some() {
        details.working_identities.extend(associations.iter().map(|association| association.span));
    } else if !context.may_install(&["pod-identity-agent"]) {
        details
            .identity_gaps
            .extend(associations.iter().map(|association| IdentityGap::NoAgent(association.span)));
    }
    if config.at("iam.withOIDC").is_on() == Some(false) {
        let accounts = config.at("iam.serviceAccounts").each().iter();
        details.identity_gaps.extend(accounts.map(|account| IdentityGap::NoProvider(account.span)));
    }
    if !is_auto_mode {
        read_programs(config, &mut details, context);
    }
    details.refused_settings = refused::of_eksctl_config(config);
    let has_fargate = !config.at("fargateProfiles").is_absent();
    let has_other_groups = !config.at("remoteNetworkConfig").is_absent()
        || ["managedNodeGroups", "nodeGroups"].iter().any(|key| config.at(key).all().is_none());
    details.has_unseen_groups = has_fargate || has_other_groups;
    details.has_only_fargate_unseen = has_fargate
        && !has_other_groups
        && !is_auto_mode
        && config.at("karpenter").is_absent()
        && !context.may_install(&["karpenter"]);

    let bound = |own: &Item, name: &str, namespace: &str| {
        Some(BoundAccount {
            namespace: own.at(namespace).known()?.to_owned(),
            name: own.at(name).known()?.to_owned(),
            span: own.span,
        })
    };
    let by_annotation = config
        .at("iam.serviceAccounts")
        .each()
        .iter()
        .filter_map(|own| bound(own, "metadata.name", "metadata.namespace"));
    let mut cluster = cluster::new(name, config.span, details);
    cluster.bound_accounts = associations
        .iter()
        .filter_map(|own| bound(own, "serviceAccountName", "namespace"))
        .chain(by_annotation)
        .collect();
    cluster.location = config.at("metadata.region").string();
    cluster.version = pool::version(config.at("metadata.version"));
    cluster.has_unseen_pools |= !config.at("karpenter").is_absent();
    let default_range = has_own_vpc(config)
        .then(|| {
            Some(Given { value: "192.168.0.0/16".parse().ok()?, span: config.span, origin: None })
        })
        .flatten();
    let vpc_range =
        if vpc.at("cidr").is_absent() { default_range } else { vpc.at("cidr").placed() };
    cluster.ranges.extend(
        config
            .at("kubernetesNetworkConfig.serviceIPv4CIDR")
            .placed()
            .map(|cidr| cluster::service_range(cidr, Vec::from_iter(vpc_range))),
    );

    let mut drafts = Vec::new();
    for (key, manager) in
        [("managedNodeGroups", Manager::Managed), ("nodeGroups", Manager::SelfManaged)]
    {
        drafts.extend(
            config.at(key).each().iter().filter_map(|own| group(own, manager, config, context)),
        );
    }
    let built_in = config.at("autoModeConfig.nodePools");
    drafts.extend(
        built_in.each().iter().filter_map(|name| cluster::built_in_pool(name, &cluster.name)),
    );
    cluster.has_unseen_pools |= is_auto_mode && built_in.is_absent();
    (cluster, drafts)
}

fn has_own_vpc(config: &Manifest) -> bool {
    config.at("vpc.id").is_absent() && config.at("vpc.subnets").is_absent()
}

fn addon<'c>(config: &'c Manifest, name: &str) -> Option<&'c Item> {
    config.at("addons").each().iter().find(|addon| addon.at("name").is(name) != Some(false))
}

fn read_cni(config: &Manifest, details: &mut eks::Cluster, context: &Context) {
    let addon = addon(config, "vpc-cni");
    if let Some(switch) = config
        .at("addonsConfig.disableDefaultAddons")
        .parsed()
        .switched_on()
        .filter(|_| addon.is_none())
    {
        details.cni = Cni::Missing(switch);
        return;
    }
    details.cni = Cni::Vpc;
    let values = addon.map_or(Field::Absent, |addon| addon.at("configurationValues"));
    let is_ipv4 = config.at("kubernetesNetworkConfig.ipFamily").is("IPv6").map(|is_ipv6| !is_ipv6);
    details.has_plain_addresses = addons::has_plain_addresses(is_ipv4, values, context);
    details.cni_has_role = (!may_give_roles(config)).then_some(false);
}

/// eksctl has many ways to give an add-on a role, and all of them need one of these.
fn may_give_roles(config: &Manifest) -> bool {
    config.at("iam.withOIDC").is_on() != Some(false)
        || addon(config, "eks-pod-identity-agent").is_some()
}

fn read_programs(config: &Manifest, details: &mut eks::Cluster, context: &Context) {
    // A file without add-ons may only add a group to a cluster that has others.
    let has_defaults = config.at("addonsConfig.disableDefaultAddons").is_on() == Some(false)
        && !config.at("addons").is_absent();
    details.system_pods.extend(match addon(config, "coredns") {
        Some(addon) => programs::dns(addon.span, addon.at("configurationValues"), context),
        None => programs::dns(config.span, Field::Absent, context).filter(|_| has_defaults),
    });
    details.metadata_users = programs::metadata_users(context);
    let is_driver = |own: &&Item| own.at("name").known() == Some(programs::EBS_DRIVER);
    let driver =
        config.at("addons").each().iter().find(is_driver).filter(|_| !may_give_roles(config));
    details.metadata_users.extend(driver.map(|driver| programs::ebs_driver(driver.span)));
}

fn group<'a>(
    group: &Item,
    manager: Manager,
    config: &Manifest,
    context: &Context,
) -> Option<Draft<'a>> {
    let name = group.at("name").item()?;
    let mut draft = Draft::new(
        format!("node group {}", name.known().unwrap_or("with an unknown name")),
        name.span,
        manager,
    );
    draft.short_name = name.known().map(str::to_owned);
    let desired = group.at("desiredCapacity");
    let default = |size: Option<i64>| {
        size.map_or(Setting::Unknown(None), |size| Setting::Default(size, EKSCTL))
    };
    let desired_or =
        |other| if desired.is_absent() { other } else { desired.parsed().value().copied() };
    draft.min = group.at("minSize").parsed().or(default(desired_or(Some(2))));
    // A managed group's maximum is never zero.
    let max = desired_or(draft.min.value().copied())
        .map(|max| max.max(i64::from(manager == Manager::Managed)));
    draft.max = group.at("maxSize").parsed().or(default(max));
    draft.labels = group.at("labels").entries();
    draft.taints = taints(group.at("taints"));
    draft.max_pods = group.at("maxPodsPerNode").nonzero();

    let has_template = !group.at("launchTemplate").is_absent();
    let details = &mut draft.details;
    details.desired_size = desired.placed();
    let zones = if has_own_vpc(config) { config.at("availabilityZones") } else { Field::Absent };
    details.refused_settings = refused::of_eksctl_group(group, manager == Manager::Managed, zones);
    let types = group
        .at("instanceTypes")
        .or(group.at("instancesDistribution.instanceTypes"))
        .or(group.at("instanceType"));
    details.machines = match has_template || !group.at("instanceSelector").is_absent() {
        true => Setting::Unknown(None),
        false => pool::machines(types).or_default(vec![InstanceType("m5.large".into())], EKSCTL),
    };
    details.capacity = match group.at("instancesDistribution").is_absent() {
        true => group
            .at("spot")
            .parsed()
            .and_then(|is_spot: bool| Some(if is_spot { "spot" } else { "on-demand" }.to_owned()))
            .or_default("on-demand".into(), EKSCTL),
        false => Setting::Unknown(None),
    };
    let own_image = group.at("ami").known().filter(|ami| ami.starts_with("ami-"));
    details.images = match has_template {
        true => Setting::Unknown(None),
        false => {
            images(group, own_image, details.machines.value(), default_family(manager, config))
        }
    };
    if has_template || own_image.is_some() {
        draft.version = Setting::Unknown(None);
    }
    details.is_bootstrapped = Some(true).filter(|_| !has_template && own_image.is_none());
    details.hop_limit = group
        .at("disablePodIMDS")
        .parsed()
        .and_then(|is_off: bool| Some(if is_off { 1 } else { 2 }))
        .or_default(2, EKSCTL);
    details.role_name = group.at("iam.instanceRoleARN").string();
    details.role = role(group, manager, &draft.name, context);
    if let Some(subnet) = subnet(group, config) {
        (details.subnets_span, details.subnets) = (Some(name.span), vec![subnet]);
    }
    details.user_data.may_set_proxy = has_template || !group.at("preBootstrapCommands").is_absent();
    draft.has_other_labels = has_template || !group.at("bottlerocket").is_absent();
    read_bootstrap(group, config, &mut draft, context);
    Some(draft)
}

/// A managed group keeps the family that it was made with. Any other is replaced in an upgrade.
fn default_family(manager: Manager, config: &Manifest) -> &'static str {
    let version = pool::version(config.at("metadata.version"));
    let is_old = version.value().is_some_and(|own| own.minor < FIRST_WITH_AL2023_BY_DEFAULT);
    if is_old && manager == Manager::Managed { "AmazonLinux2" } else { "AmazonLinux2023" }
}

/// eksctl takes the image for the architecture of the first type with GPUs, or else of the first type.
fn images(
    group: &Item,
    own_image: Option<&str>,
    machines: Option<&Vec<InstanceType>>,
    default_family: &str,
) -> Setting<Vec<Image>> {
    let family = group.at("amiFamily").string();
    if let Some(id) = own_image {
        let image =
            |family: String| Image { family: Image::named(&family).family, ..Image::named(id) };
        return family.and_then(|family| Some(vec![image(family)])).or(Setting::Unknown(None));
    }
    let chosen = machines
        .filter(|_| group.at("ami").is_absent())
        .and_then(|all| all.iter().find(|own| own.has_nvidia_gpus() == Some(true)).or(all.first()));
    let architecture = chosen.and_then(InstanceType::architecture);
    family
        .or_default(default_family.to_owned(), EKSCTL)
        .and_then(|family| Some(vec![Image { architecture, ..Image::named(&family) }]))
}

/// Reads the command that replaces eksctl's own, and the kubelet's settings.
fn read_bootstrap(group: &Item, config: &Manifest, draft: &mut Draft, context: &Context) {
    let in_settings = group
        .at("kubeletExtraConfig.maxPods")
        .or(group.at("bottlerocket.settings.kubernetes.max-pods"));
    draft.max_pods = draft.max_pods.clone().or(in_settings.nonzero());
    if let Some(command) = group.at("overrideBootstrapCommand").item() {
        let (content, details) = (Content::of_text(command), &mut draft.details);
        // An older eksctl has Amazon Linux 2 as its default, but not for the versions that lack it.
        let version = pool::version(config.at("metadata.version"));
        let is_certain = details.images.given().is_some()
            || version
                .value()
                .is_some_and(|version| Some(version.minor) >= Family::Al2.removed_in());
        if is_certain && details.image().is_some_and(|image| image.family == Some(Family::Al2023)) {
            details.user_data.bootstrap_script = content.facts(context.account).bootstrap_script;
            details.is_bootstrapped = Some(details.user_data.bootstrap_script.is_none());
        }
        draft.max_pods = content.max_pods().map_or(draft.max_pods.clone(), Setting::Given);
        draft.has_other_labels |= content.may_set_labels();
        draft.kubelet = content.kubelet_texts(&draft.name);
    }
    let groups = config.written.iter().flat_map(|root| root.list("nodeGroups"));
    let mut written = groups.filter_map(|own| own.entry("kubeletExtraConfig"));
    let span = group.at("kubeletExtraConfig").item().map(|settings| settings.span);
    if let Some(settings) = span.and_then(|span| written.find(|own| own.span() == span)) {
        kubelet_settings::add(draft, settings.span(), Document::fragment(&settings.node));
    }
}

/// Taints are a list, or a map from each key to `value:Effect`.
fn taints(field: Field) -> Setting<Vec<Taint>> {
    let Some(entries) = field.item().and_then(Item::fields) else { return field.list(pool::taint) };
    let taint = |(key, text): (&String, &Item)| {
        let (value, effect) = text.known()?.rsplit_once(':')?;
        Some(Taint { key: key.clone(), value: value.to_owned(), effect: pool::effect(effect)? })
    };
    field.read(|_| entries.iter().map(taint).collect())
}

/// `attachPolicyARNs` replaces the default policies, except that self-managed nodes keep ECR.
fn role(group: &Item, manager: Manager, name: &str, context: &Context) -> Option<Role> {
    let iam = group.at("iam");
    if ["instanceRoleARN", "instanceProfileARN", "attachPolicy"]
        .iter()
        .any(|key| !iam.at(key).is_absent())
    {
        return None;
    }
    let arns = iam.at("attachPolicyARNs");
    let has = |need| {
        if arns.is_absent() {
            Some(true)
        } else {
            any(arns.all()?.iter().map(|arn| roles::serves(arn, need, context.account)))
        }
    };
    let keeps_ecr = manager == Manager::SelfManaged
        || iam.at("withAddonPolicies.imageBuilder").is_on() != Some(false);
    Some(Role {
        name: format!("the role of {name}"),
        trust_without_ec2: None,
        span: arns.item().map_or(group.span, |arns| arns.span),
        is_worker: has(&roles::WORKER),
        reads_ecr: if keeps_ecr { Some(true) } else { has(&roles::ECR) },
        manages_interfaces: has(&roles::CNI),
    })
}

/// The subnets of a VPC that eksctl makes, as one.
fn subnet(group: &Item, config: &Manifest) -> Option<Subnet> {
    let is_private = group.at("privateNetworking").is_on().filter(|_| has_own_vpc(config))?;
    let (gateway, isolation) = (config.at("vpc.nat.gateway"), config.at("privateCluster.enabled"));
    let is_isolated = isolation.is_on()?;
    let exit = match is_private {
        false => Exit::InternetGateway,
        true if is_isolated || gateway.is("Disable")? => Exit::Nowhere,
        true => Exit::Nat,
    };
    Some(Subnet {
        name: format!("each {} subnet", if is_private { "private" } else { "public" }),
        span: isolation.or(gateway).item().map_or(config.span, |setting| setting.span),
        exit: Some(exit),
        assigns_public_ips: Some(!is_private),
        editable: None,
        missing_endpoints: Some(if is_isolated {
            Vec::new()
        } else {
            vec!["ec2", "ecr.api", "ecr.dkr", "s3"]
        }),
    })
}
