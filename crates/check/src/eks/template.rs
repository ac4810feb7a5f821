//! What a launch template adds to its group.

use poolkeeper_model::eks::{self, Conflict, Image};
use poolkeeper_model::{Label, Setting};

use super::account::{Account, elements};
use super::context::Context;
use super::user_data::Content;
use super::{firewall, images, keys};
use crate::resources::{Field, Item, Resource};

pub(super) fn own_image(template: &Resource, account: &Account) -> Setting<Vec<Image>> {
    template.at("image_id").read(|id| Some(vec![images::of_id(id, account)?]))
}

/// Fills in what the template decides, and gives its user data.
pub(super) fn apply(template: &Resource, pool: &mut eks::Pool, context: &Context) -> Content {
    let account = context.account;
    let mut content = template
        .at("user_data")
        .item()
        .map(|encoded| Content::of_template(encoded, account))
        .unwrap_or_default();
    if let Some(arguments) = template.at("module_extra_args").item() {
        content = content.placed_at(arguments.span);
    }
    pool.user_data = content.facts(account);
    let ignored = template.at("module_ignores").item().and_then(Item::fields).into_iter().flatten();
    let has_content = |input: &Item| {
        input.text().map_or(!Field::Present(input).each().is_empty(), |text| {
            !text.known_start().trim().is_empty()
        })
    };
    pool.user_data.ignored_inputs = ignored
        .filter(|(_, input)| has_content(input))
        .map(|(name, input)| input.given(name.clone()))
        .collect();

    let interfaces = elements(template.at("network_interfaces"));
    pool.decides_public_ips =
        interfaces.iter().any(|interface| !interface.at("associate_public_ip_address").is_absent());
    let lists = interfaces
        .iter()
        .map(|interface| interface.at("security_groups"))
        .chain([template.at("vpc_security_group_ids")]);
    let groups =
        lists.clone().map(|list| firewall::resolve(list, account)).collect::<Option<Vec<_>>>();
    let groups = groups.map(|all| all.concat()).filter(|all| !all.is_empty());
    let span = lists.filter_map(Field::item).next().map_or(template.body.span, |list| list.span);
    pool.firewall =
        groups.and_then(|groups| firewall::read(&groups, span, context.cluster, account));

    pool.hop_limit = match template.at("metadata_options.http_tokens").is("required") {
        Some(true) => template
            .at("metadata_options.http_put_response_hop_limit")
            .nonzero()
            .or(Setting::Unknown(None)),
        _ => Setting::Unknown(None),
    };
    pool.unusable_keys = keys::unusable(template, account);
    content
}

/// The settings that EKS refuses for a managed group with this template.
pub(super) fn conflicts(
    group: &Resource,
    template: Option<&Resource>,
    has_own_image: bool,
) -> Vec<Conflict> {
    const TEMPLATE: &str = "a launch template";
    // An unknown value that comes from nowhere else is linked to the resource that has it.
    let is_other = |id: &usize| *id != group.id && template.is_none_or(|own| own.id != *id);
    let mut found = Vec::new();
    let mut refuse = |(owner, name): (&Item, &'static str), other: Field, text: &str, cure| {
        // An unknown value may turn out to be null, but a reference to a resource does not. In a
        // plan, a value has links even if it only chooses by a resource.
        let is_set = |value: &&Item| {
            let is_reference = value.references.is_empty() && value.links.iter().any(is_other);
            value.is_certain
                && (value.text().is_none() || value.known().is_some() || is_reference)
                && elements(Field::Present(value)).iter().all(|own| own.is_certain)
        };
        if let Some((setting, other)) =
            owner.at(name).item().filter(is_set).zip(other.item().filter(is_set))
        {
            found.push(Conflict {
                setting: setting.given(name),
                other: Label::new(other.span, text),
                cure,
            });
        }
    };
    let (own, reference) = (&group.body, group.at("launch_template"));
    refuse(
        (own, "disk_size"),
        reference,
        TEMPLATE,
        "Set the disk size in the launch template's `block_device_mappings` instead.",
    );
    refuse(
        (own, "remote_access"),
        reference,
        TEMPLATE,
        "Set `key_name` and the security groups in the launch template instead.",
    );
    if let Some(template) = template {
        refuse(
            (own, "instance_types"),
            template.at("instance_type"),
            "an instance type in its launch template",
            "Set the instance type in either the node group or the launch template, not in both.",
        );
        refuse(
            (&template.body, "iam_instance_profile"),
            reference,
            "a managed node group's launch template",
            "Remove it from the launch template. EKS creates an instance profile for \
            `node_role_arn`.",
        );
        for interface in template.at("network_interfaces").each() {
            refuse(
                (interface, "subnet_id"),
                reference,
                "a managed node group's launch template",
                "Remove it from the launch template, and list the subnet in the node group's \
                `subnet_ids`.",
            );
        }
        // The EKS module drops these by itself.
        let names = ["version", "release_version", "ami_type"]
            .into_iter()
            .filter(|_| has_own_image && !own.is_from_module);
        for name in names.filter(|name| group.at(name).is("CUSTOM") == Some(false)) {
            refuse(
                (own, name),
                template.at("image_id"),
                "an image in its launch template",
                "Remove it from the node group, because the launch template's image determines it.",
            );
        }
    }
    found
}
