//! Karpenter's NodePools with their EC2NodeClasses, and Auto Mode's NodePools.

use poolkeeper_model::eks::{
    Condition, Family, Image, Manager, NodePool, NodeRequirement, Requirements,
};
use poolkeeper_model::{Given, Label, Setting};

use super::account::{Account, Target};
use super::context::Context;
use super::manifests::Manifest;
use super::pool::{self, Draft};
use super::schema::ROLE;
use super::selectors::Selection;
use super::user_data::Content;
use super::{access, documents, firewall, kubelet_settings, refused, roles, selectors, subnets};
use crate::reader::KubeletTexts;
use crate::resources::{Field, Item, Resource, differ};

const KARPENTER: &str = "Karpenter";

/// The node class that a pool refers to.
pub(super) enum Class<'a> {
    Found(&'a Manifest),
    /// Another account's Terraform applies the class, so its references lead there.
    InAccount(&'a Manifest, &'a Account<'a>),
    Missing,
    Unknown,
}

/// `None` for any other object, such as another cloud's NodePool or a patch.
pub(super) fn manager_of(manifest: &Manifest) -> Option<Manager> {
    let reference = Some(manifest.at("spec.template.spec.nodeClassRef"))
        .filter(|_| manifest.is("karpenter.sh", "NodePool"))?;
    match (reference.at("kind").known(), reference.at("group").known()) {
        (Some("EC2NodeClass"), _) => Some(Manager::Karpenter),
        (Some("NodeClass"), Some("eks.amazonaws.com")) => Some(Manager::AutoMode),
        // Before v1, a reference needed only a name.
        (None, _)
            if reference.item().is_some()
                && documents::mentions(&manifest.body, &["karpenter.k8s.aws"]) =>
        {
            Some(Manager::Karpenter)
        }
        _ => None,
    }
}

pub(super) fn read<'a>(
    manifest: &Manifest,
    manager: Manager,
    class: Class,
    context: &Context<'a>,
) -> Draft<'a> {
    let name = format!("NodePool {}", manifest.name().unwrap_or("with an unknown name"));
    let (mut draft, spec) =
        (Draft::new(name, manifest.span, manager), manifest.at("spec.template.spec"));
    draft.short_name = manifest.name().map(str::to_owned);
    draft.taints = spec.at("taints").list(pool::taint);
    let listed = spec.at("requirements");
    let mut requirements = Requirements(listed.each().iter().filter_map(requirement).collect());
    draft.has_other_labels = listed.all().is_none_or(|all| all.len() != requirements.0.len());
    requirements.0.extend(implied_requirements(manifest, &requirements));
    let small_machines =
        if draft.has_other_labels { Vec::new() } else { requirements.small_machines() };

    let details = &mut draft.details;
    let placed = |key: &str| requirements.0.iter().find(|own| own.key == key).map(|own| own.span);
    let given = |span| Given { value: (), span, origin: None };
    details.machines = requirements
        .listed_machines()
        .zip(requirements.machines())
        .map_or(Setting::Omitted, |((list, _), left)| Setting::Given(given(list.span).with(left)));
    details.capacity = match placed("karpenter.sh/capacity-type") {
        Some(span) => Setting::Given(given(span))
            .and_then(|()| Some(requirements.values("karpenter.sh/capacity-type")?.join(","))),
        None => Setting::Unknown(None),
    };
    details.is_bootstrapped = Some(true);
    details.images = Setting::Unknown(None);
    details.hop_limit = Setting::Unknown(None);
    details.role_name = Setting::Unknown(None);
    details.refused_settings = refused::of_node_pool(manifest);
    let mut node_pool = NodePool {
        small_machines,
        requirements,
        labels: manifest.at("spec.template.metadata.labels").entries(),
        class: spec.at("nodeClassRef.name").string(),
        is_class_missing: matches!(class, Class::Missing),
        ..NodePool::default()
    };
    match (class, manager) {
        (Class::Found(class), Manager::AutoMode) => {
            let (spec, details) = (class.at("spec"), &mut draft.details);
            details.role_name = spec.at("role").or(spec.at("instanceProfile")).string();
            let has_own_way_out = !spec.at("advancedNetworking").is_absent();
            (details.decides_public_ips, details.user_data.may_set_proxy) =
                (has_own_way_out, has_own_way_out);
            apply_network(spec, false, &mut draft, &mut node_pool, context);
        }
        (Class::Found(class), _) => {
            apply_images(class, &mut draft, context.account);
            apply_account(class.at("spec"), &mut draft, &mut node_pool, context);
        }
        (Class::InAccount(class, account), Manager::Karpenter) => {
            apply_images(class, &mut draft, account);
        }
        _ => draft.has_other_labels |= manager == Manager::Karpenter && !node_pool.is_class_missing,
    }
    // Before v1, the pool had the kubelet's settings.
    if !manifest.is_v1() {
        draft.max_pods = spec.at("kubelet.maxPods").nonzero().or(draft.max_pods);
        add_kubelet_settings(manifest, spec.at("kubelet"), &mut draft);
    }
    draft.details.node_pool = Some(node_pool);
    draft
}

/// An object in a file has its kubelet settings judged where the file is read.
fn add_kubelet_settings(manifest: &Manifest, settings: Field, draft: &mut Draft) {
    if let Some(settings) = settings.block().item().filter(|_| manifest.account.is_some()) {
        kubelet_settings::add(draft, settings.span, kubelet_settings::of_karpenter(settings));
    }
}

/// A label counts as a requirement, and no machine may have more CPUs than the whole pool may.
fn implied_requirements(pool: &Manifest, written: &Requirements) -> Vec<NodeRequirement> {
    let of_label = |own: &NodeRequirement| {
        let label = documents::entry(pool.at("spec.template.metadata.labels"), &own.key).item()?;
        let condition = Condition::In(vec![label.known()?.to_owned()]);
        Some(NodeRequirement { key: own.key.clone(), condition, span: label.span })
    };
    // A limit of zero is the way to switch a pool off.
    let limit = pool.at("spec.limits.cpu").placed::<i64>().filter(|limit| limit.value > 0);
    let of_limit = limit.zip(written.0.iter().find(|own| own.key.ends_with("/instance-cpu"))).map(
        |(limit, own)| {
            let condition = Condition::Below(limit.value.saturating_add(1));
            NodeRequirement { key: own.key.clone(), condition, span: limit.span }
        },
    );
    written.0.iter().filter_map(of_label).chain(of_limit).collect()
}

fn requirement(item: &Item) -> Option<NodeRequirement> {
    let values = item.at("values").list(|value| value.known().map(str::to_owned));
    let bound = || values.value()?.first()?.parse::<i64>().ok();
    let condition = match item.at("operator").known() {
        Some("In") => values.value().cloned().map(Condition::In),
        Some("NotIn") => values.value().cloned().map(Condition::NotIn),
        Some("Gt") => bound().map(Condition::Above),
        Some("Gte") => bound().map(|bound| Condition::Above(bound.saturating_sub(1))),
        Some("Lt") => bound().map(Condition::Below),
        Some("Lte") => bound().map(|bound| Condition::Below(bound.saturating_add(1))),
        _ => None,
    };
    let key = item.at("key").item()?;
    Some(NodeRequirement {
        key: key.known()?.to_owned(),
        condition: condition.unwrap_or(Condition::Other),
        span: key.origin.unwrap_or(key.span),
    })
}

/// Reads the class's images and what it gives them at boot.
fn apply_images(class: &Manifest, draft: &mut Draft, account: &Account) {
    let spec = class.at("spec");
    let family = spec.at("amiFamily").known();
    let image = |term: &Item| {
        let name =
            ["alias", "name", "ssmParameter", "id"].iter().find_map(|key| term.at(key).known());
        let image = Image::named(name.unwrap_or("selected by tags"));
        // A class's family decides the format of the user data, whatever the image is.
        let of_class = family.and_then(|family| Image::named(&format!("{family}@")).family);
        Some(Image { family: image.family.or(of_class), ..image })
    };
    let details = &mut draft.details;
    // Before v1, a family alone stood for its latest image.
    let takes_latest = !class.is_v1()
        && spec.at("amiSelectorTerms").all().is_some_and(<[Item]>::is_empty)
        && family.is_some_and(|family| family != "Custom");
    let latest = |family: &Item| Some(vec![Image::named(&format!("{}@latest", family.known()?))]);
    details.images = match takes_latest {
        true => spec.at("amiFamily").read(latest),
        false => spec.at("amiSelectorTerms").list(image).or(Setting::Unknown(None)),
    };
    details.is_bootstrapped = spec.at("amiFamily").is("Custom").map(|is_custom| !is_custom);
    let content = spec.at("userData").item().map(Content::of_text).unwrap_or_default();
    details.user_data = content.facts(account);
    details.refused_settings.extend(refused::of_node_class(class));
    let is_al2023 = details.image().is_some_and(|image| image.family == Some(Family::Al2023));
    if let Some(family) =
        spec.at("amiFamily").item().filter(|own| is_al2023 && own.known() == Some("AL2"))
    {
        (details.user_data.bootstrap_script, details.is_bootstrapped) =
            (Some(family.span), Some(false));
    }
    // An image that is named by its id may be any, so the class's version is not the cluster's.
    let has_alias = |term: &Item| term.at("alias").known().is_some();
    if !takes_latest && !spec.at("amiSelectorTerms").each().iter().any(has_alias) {
        draft.version = Setting::Unknown(details.images.span());
    }
    draft.max_pods = spec
        .at("kubelet.maxPods")
        .nonzero()
        .or(content.max_pods().map_or(Setting::Omitted, Setting::Given));
    draft.has_other_labels |= content.may_set_labels();
    draft.kubelet = content.kubelet_texts(&draft.name).and_then(|texts| match class.account {
        Some(_) => Some(texts),
        // The NodeConfigs of a class in a file are judged where the file is read.
        None => texts.flags.is_some().then(|| KubeletTexts { node_configs: Vec::new(), ..texts }),
    });
    details.hop_limit = match spec.at("metadataOptions.httpTokens").is("optional") {
        Some(false) => {
            spec.at("metadataOptions.httpPutResponseHopLimit").parsed().or_default(1, KARPENTER)
        }
        _ => Setting::Unknown(None),
    };
    add_kubelet_settings(class, spec.at("kubelet"), draft);
}

/// Joins the class to the roles, subnets and security groups in the input.
fn apply_account<'a>(
    spec: Field,
    draft: &mut Draft<'a>,
    node_pool: &mut NodePool,
    context: &Context<'a>,
) {
    let (account, details) = (context.account, &mut draft.details);
    let role = account
        .find(ROLE, spec.at("role"))
        .or(roles::of_profile(spec.at("instanceProfile"), account));
    details.role_name = spec
        .at("role")
        .or(spec.at("instanceProfile"))
        .read(|name| name.known().map(str::to_owned).or(role.map(|role| role.name.clone())));
    details.role = role.map(|role| roles::read(role, context.cluster, account));
    details.access = role.map(|role| access::read(role, context)).unwrap_or_default();
    let module_role = spec.at("role").item().and_then(|name| other_module_role(name, account));
    details.decides_public_ips = !spec.at("associatePublicIPAddress").is_absent();
    let has_its_role = role.is_some() || module_role.is_some_and(|(_, is_prefix)| is_prefix);
    if apply_network(spec, has_its_role, draft, node_pool, context) {
        node_pool.module_role = module_role
            .map(|(made, _)| Label::new(made.body.span, "the module's role has a different name"));
    }
}

/// Joins the class to the subnets and security groups in the input, and gives whether it is meant
/// for this cluster. One that has nothing in common with the cluster is taken to be for another.
fn apply_network<'a>(
    spec: Field,
    has_its_role: bool,
    draft: &mut Draft<'a>,
    node_pool: &mut NodePool,
    context: &Context<'a>,
) -> bool {
    let (account, details) = (context.account, &mut draft.details);
    let Some(cluster) = context.cluster else { return false };
    let (subnet_terms, group_terms) =
        (spec.at("subnetSelectorTerms"), spec.at("securityGroupSelectorTerms"));
    let (subnets, groups) = (
        selectors::subnets(subnet_terms, account),
        selectors::security_groups(group_terms, account),
    );
    if !has_its_role
        && subnets.found.is_empty()
        && groups.found.is_empty()
        && (groups.is_all || details.manager == Manager::AutoMode)
    {
        return false;
    }
    let has_network = subnets::are_declared(cluster.at("vpc_config.subnet_ids"), account);
    let lacks_subnets = subnets.is_empty() && has_network;
    let lacks_groups = groups.is_empty() && (has_network || cluster.body.is_from_module);
    for (is_empty, terms, noun) in
        [(lacks_subnets, subnet_terms, "subnet"), (lacks_groups, group_terms, "security group")]
    {
        node_pool
            .empty_selectors
            .extend(terms.item().filter(|_| is_empty).map(|terms| terms.given(noun)));
    }
    node_pool.empty_selectors.extend(zones_without_subnets(
        &node_pool.requirements,
        &subnets,
        cluster,
    ));
    details.subnets = subnets.found.iter().map(|subnet| subnets::read(subnet, account)).collect();
    details.subnets_span = subnet_terms.item().map(|terms| terms.span);
    let terms = group_terms.item().filter(|_| groups.is_all && !groups.found.is_empty());
    details.firewall =
        terms.and_then(|terms| firewall::read(&groups.found, terms.span, Some(cluster), account));
    draft.subnets = if subnets.is_all { subnets.found } else { Vec::new() };
    true
}

/// The requirement on zones, if none of the class's subnets can be in one of them.
fn zones_without_subnets(
    requirements: &Requirements,
    subnets: &Selection,
    cluster: &Resource,
) -> Option<Given<&'static str>> {
    const ZONE: &str = "topology.kubernetes.io/zone";
    let zones =
        requirements.values(ZONE).filter(|zones| !zones.is_empty() && !subnets.found.is_empty())?;
    let is_elsewhere = |zone: &String| {
        let is_in_other = |subnet: &&Resource| {
            differ(
                subnet.at("availability_zone").known().filter(|own| own.contains('-')),
                Some(zone),
            )
        };
        cluster.at("region").known().is_some_and(|region| !zone.starts_with(region))
            || subnets.is_all && subnets.found.iter().all(is_in_other)
    };
    let span = requirements.0.iter().find(|own| own.key == ZONE)?.span;
    zones.iter().all(is_elsewhere).then_some(Given {
        value: "subnet in the zones of its pool",
        span,
        origin: None,
    })
}

/// The Karpenter module's node role if this name is not its own, and whether the name is its prefix.
fn other_module_role<'g>(name: &Item, account: &Account<'g>) -> Option<(&'g Resource, bool)> {
    let (written, Target::Elsewhere) = (name.known()?, account.target(ROLE, name)) else {
        return None;
    };
    let mut made = account.all(ROLE).filter(|role| role.name.ends_with(".aws_iam_role.node[0]"));
    let role = made.next().filter(|_| made.next().is_none())?;
    let prefix = role.at("name_prefix").known();
    // The whole name may have been copied from a role that exists.
    let may_be_whole = match prefix {
        Some(prefix) => written
            .strip_prefix(prefix)
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit())),
        None => role.at("name").known().is_none(),
    };
    (!may_be_whole)
        .then_some((role, prefix.and_then(|prefix| prefix.strip_suffix('-')) == Some(written)))
}
