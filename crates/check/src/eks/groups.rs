//! Managed node groups, and the Auto Scaling groups of self-managed nodes.

use poolkeeper_model::Setting;
use poolkeeper_model::eks::{Family, Image, InstanceType, Manager};
use poolkeeper_model::k8s::Release;
use poolkeeper_model::pools::InputKind;

use super::account::{Account, shown_name, unless_filled_in};
use super::context::Context;
use super::pool::{self, Draft};
use super::profile::{EKS, FIRST_WITH_AL2023_BY_DEFAULT};
use super::schema::{CLUSTER, ROLE, TEMPLATE};
use super::{access, refused, roles, template};
use crate::resources::{Field, Item, Resource};

const CLUSTER_TAG: &str = "kubernetes.io/cluster/";

pub(super) fn managed<'a>(group: &Resource, context: &Context<'a>) -> Draft<'a> {
    let account = context.account;
    let mut draft = start(group, Manager::Managed, "node_group_name", "subnet_ids", account);
    let template = template_of(group, group.at("launch_template"), account);
    let has_template = !group.at("launch_template").is_absent();
    draft.version = pool::version(group.at("version"));
    (draft.min, draft.max) = (
        group.at("scaling_config.min_size").parsed(),
        group.at("scaling_config.max_size").parsed(),
    );
    draft.labels = group.at("labels").entries();
    draft.taints = group.at("taint").list(pool::taint);

    let details = &mut draft.details;
    details.release = group.at("release_version").placed();
    details.refused_settings = refused::of_managed_group(group);
    details.desired_size = group.at("scaling_config.desired_size").placed();
    details.capacity = group
        .at("capacity_type")
        .string()
        .and_then(|kind| Some(kind.to_lowercase().replace('_', "-")))
        .or_default("on-demand".into(), EKS);
    // What a template that is not in the input decides is unknown.
    let is_unseen = has_template && template.is_none();
    let own_image =
        template.map_or(Setting::Omitted, |template| template::own_image(template, account));
    let typed = group.at("ami_type").read(|name| Some(vec![Image::named(name.known()?)]));
    let has_own_image = own_image.value().is_some();
    details.user_data_family = typed.clone().and_then(|images| images[0].family);
    details.is_bootstrapped = (!is_unseen && !own_image.is_unknown()).then_some(!has_own_image);
    details.images = match is_unseen && (typed.is_omitted() || group.body.is_from_module) {
        true => Setting::Unknown(None),
        false => own_image.or(typed).or_default(vec![default_image(&draft.version, context)], EKS),
    };
    if has_own_image {
        draft.version = Setting::Unknown(details.images.span());
    }
    let in_template = template.map_or(Field::Absent, |template| template.at("instance_type"));
    let default = if is_unseen {
        Setting::Unknown(None)
    } else {
        Setting::Default(vec![InstanceType("t3.medium".into())], EKS)
    };
    details.machines =
        pool::machines(unless_filled_in(group.at("instance_types")).or(in_template)).or(default);
    (details.decides_public_ips, details.user_data.may_set_proxy) = (is_unseen, is_unseen);
    details.user_data.may_hide_flags = is_unseen;
    details.hop_limit =
        match details.image().and_then(|image| image.family).filter(|_| !has_template) {
            Some(Family::Al2023) => Setting::Default(1, EKS),
            Some(Family::Al2) => Setting::Default(2, EKS),
            _ => Setting::Unknown(None),
        };
    if group.input_kind == InputKind::Written {
        details.conflicts = template::conflicts(group, template, has_own_image);
    }
    let role = account.find(ROLE, group.at("node_role_arn"));
    details.role_name = group
        .at("node_role_arn")
        .read(|arn| role.map(|role| role.name.clone()).or(arn.known().map(str::to_owned)));
    details.role = role.map(|role| roles::read(role, context.cluster, account));
    draft.has_other_labels = is_unseen;
    with_template(draft, template, context)
}

fn default_image(own: &Setting<Release>, context: &Context) -> Image {
    let of_cluster = context
        .cluster
        .map_or(Setting::Unknown(None), |cluster| pool::version(cluster.at("version")));
    match own.clone().or(of_cluster) {
        Setting::Unknown(_) => Image::named("Amazon Linux for x86_64"),
        version
            if version
                .value()
                .is_some_and(|version| version.minor < FIRST_WITH_AL2023_BY_DEFAULT) =>
        {
            Image::named("AL2_x86_64")
        }
        _ => Image::named("AL2023_x86_64_STANDARD"),
    }
}

/// The cluster that an Auto Scaling group's nodes join, if it is in the input.
pub(super) fn cluster_of<'g>(group: &Resource, account: &Account<'g>) -> Option<&'g Resource> {
    let keys = group.at("tag").each().iter().filter_map(|tag| tag.at("key").item());
    let mut tags = keys
        .filter(|key| key.text().is_some_and(|text| text.known_start().starts_with(CLUSTER_TAG)));
    // The EKS module's tags are unknown until its cluster exists.
    let in_module = || {
        let (module, _) = group.name.split_once("module.self_managed_node_group[")?;
        account.all(CLUSTER).find(|cluster| cluster.name == format!("{module}{CLUSTER}.this[0]"))
    };
    account
        .find(CLUSTER, group.at("cluster_name"))
        .or_else(|| tags.find_map(|key| account.find(CLUSTER, Field::Present(key))))
        .or_else(in_module)
}

/// `None` if the group's template is not in the input, so that too little is known of its nodes.
pub(super) fn self_managed<'a>(group: &Resource, context: &Context<'a>) -> Option<Draft<'a>> {
    let account = context.account;
    let mixed = group.at("mixed_instances_policy");
    let template = template_of(
        group,
        group.at("launch_template").or(mixed.at("launch_template.launch_template_specification")),
        account,
    );
    let mut draft = start(group, Manager::SelfManaged, "name", "vpc_zone_identifier", account);
    let Some(template) = template else {
        // Nothing else reports a module's group, so it is kept as one of which nothing is known.
        (draft.details.machines, draft.details.images) =
            (Setting::Unknown(None), Setting::Unknown(None));
        draft.labels = Setting::Unknown(None);
        return group.body.is_from_module.then_some(draft);
    };
    (draft.min, draft.max) = (group.at("min_size").parsed(), group.at("max_size").parsed());
    draft.version = if template.at("image_id").is_absent() {
        pool::version(template.at("module_version"))
    } else {
        Setting::Unknown(None)
    };

    let details = &mut draft.details;
    details.desired_size = group.at("desired_capacity").placed();
    let typed = template.at("module_ami_type").read(|name| Some(vec![Image::named(name.known()?)]));
    details.user_data_family = typed.clone().and_then(|images| images[0].family);
    details.images = template::own_image(template, account).or(typed).or(Setting::Unknown(None));
    details.is_bootstrapped = Some(false);
    // An override with a template of its own may have another image.
    let overriding = |own: &Item| {
        let name = own.at("instance_type").known()?;
        own.at("launch_template_specification").is_absent().then(|| InstanceType(name.to_owned()))
    };
    let in_template = match template.at("instance_requirements").is_absent() {
        true => pool::machines(template.at("instance_type")),
        false => Setting::Unknown(None),
    };
    details.machines = mixed.at("launch_template.override").list(overriding).or(in_template);
    let market = template
        .at("instance_market_options.market_type")
        .string()
        .or_default("on-demand".into(), "EC2");
    details.capacity = if mixed.is_absent() { market } else { Setting::Unknown(None) };
    let profile = template.at("iam_instance_profile");
    let role = roles::of_profile(profile.at("arn").or(profile.at("name")), account);
    details.role_name = profile.read(|_| role.map(|role| role.name.clone()));
    details.role = role.map(|role| roles::read(role, context.cluster, account));
    details.access = role.map(|role| access::read(role, context)).unwrap_or_default();
    Some(with_template(draft, Some(template), context))
}

fn start<'a>(
    group: &Resource,
    manager: Manager,
    name: &str,
    subnets: &str,
    account: &Account<'a>,
) -> Draft<'a> {
    let mut draft = Draft::new(shown_name(group), group.body.span, manager);
    let in_address = || Some(group.name.rsplit_once("[\"")?.1.split_once("\"]")?.0);
    draft.short_name = group.at(name).known().or_else(in_address).map(str::to_owned);
    (draft.input_kind, draft.is_certain) = (group.input_kind, group.is_certain);
    draft.set_subnets(group.at(subnets), account);
    let details = &mut draft.details;
    details.ignores_desired_size = group
        .ignored_changes
        .iter()
        .any(|name| ["scaling_config", "desired_capacity", "all"].contains(&name.as_str()));
    details.is_from_module = group.body.is_from_module;
    details.editable = group.is_certain.then(|| group.body.origin.unwrap_or(group.body.span));
    draft
}

fn template_of<'g>(
    group: &Resource,
    reference: Field,
    account: &Account<'g>,
) -> Option<&'g Resource> {
    ["id", "name", "launch_template_id", "launch_template_name"]
        .iter()
        .find_map(|key| account.find_from(group, TEMPLATE, reference.at(key)))
}

fn with_template<'a>(
    mut draft: Draft<'a>,
    template: Option<&Resource>,
    context: &Context,
) -> Draft<'a> {
    if let Some(template) = template {
        let content = template::apply(template, &mut draft.details, context);
        draft.max_pods = content.max_pods().map_or(Setting::Omitted, Setting::Given);
        draft.has_other_labels |= content.may_set_labels();
        draft.kubelet = content.kubelet_texts(&draft.name);
    }
    draft
}
