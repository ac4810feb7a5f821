//! A cluster's network plugin, and its other add-ons.

use poolkeeper_model::eks::{self, Cni};
use poolkeeper_model::pools::InputKind;

use super::account::{elements, unless_filled_in};
use super::context::Context;
use super::documents::{self, entry, mentions};
use super::manifests::Manifest;
use super::manifests::PREFIXES;
use super::nearby::Question;
use super::policy::{self, Subject};
use super::profile::ROLE_ANNOTATION;
use super::roles;
use super::schema::{ADDON, ASSOCIATION, NODE_GROUP, ROLE};
use crate::resources::{Field, Item, Resource, UNREAD_MODULE};

/// The network plugins that a chart or a manifest may install, the VPC CNI among them.
pub(super) const PLUGINS: &[&str] =
    &["cilium", "calico", "tigera", "vpc-cni", "amazon-k8s-cni", "flannel", "weave", "antrea"];

/// The add-on of a name. It is absent only if the cluster is known not to have it.
pub(super) fn find<'a>(name: &str, context: &Context<'a>) -> Result<&'a Resource, Absence> {
    let (addons, is_all) = context.parts(ADDON);
    let named = addons.iter().find(|addon| addon.at("addon_name").known() == Some(name));
    let is_known = is_all && addons.iter().all(|addon| addon.at("addon_name").known().is_some());
    named.copied().ok_or(if is_known { Absence::Certain } else { Absence::Unknown })
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Absence {
    Certain,
    Unknown,
}

pub(super) fn is_absent(name: &str, context: &Context) -> bool {
    find(name, context).err() == Some(Absence::Certain)
}

pub(super) fn is_auto_mode(cluster: &Resource) -> Option<bool> {
    cluster.at("compute_config.enabled").is_on()
}

/// Whether an add-on's `configuration_values` may have a word.
pub(super) fn may_configure(values: Field, word: &str, context: &Context) -> bool {
    let Some(values) = unless_filled_in(values).item() else { return false };
    documents::parse(values, context.account.graph).is_none_or(|parsed| {
        parsed.iter().any(|document| {
            mentions(document, &[word]) || matches!(document.at("env.any"), Field::Unknown(_))
        })
    })
}

pub(super) fn read_cni(cluster: &Resource, details: &mut eks::Cluster, context: &Context) {
    let addon = find("vpc-cni", context);
    if context.may_install(PLUGINS)
        || is_auto_mode(cluster) != Some(false)
        || addon.err() == Some(Absence::Unknown)
    {
        return;
    }
    let defaults = cluster.at("bootstrap_self_managed_addons");
    let lacks_defaults =
        defaults.is("false") == Some(true) && cluster.input_kind == InputKind::Written;
    details.cni = match (addon, defaults.item()) {
        (Ok(addon), _) if lacks_defaults && waits_for_nodes(addon, context) => {
            Cni::AfterNodes { addon: addon.body.span, module_object: addon.body.origin }
        }
        (Err(_), Some(switch)) if lacks_defaults && !context.account.runs_commands => {
            Cni::Missing(switch.span)
        }
        (Err(_), _) if !defaults.is_absent() && defaults.is("true") != Some(true) => return,
        _ => Cni::Vpc,
    };
    if matches!(details.cni, Cni::Missing(_)) {
        return;
    }
    let values = addon.map_or(Field::Absent, |addon| addon.at("configuration_values"));
    let is_ipv4 =
        cluster.at("kubernetes_network_config.ip_family").is("ipv6").map(|is_ipv6| !is_ipv6);
    details.has_plain_addresses = has_plain_addresses(is_ipv4, values, context);
    details.cni_has_role =
        match addon.ok().and_then(|addon| addon.at("service_account_role_arn").item()) {
            Some(arn) => context
                .account
                .find(ROLE, Field::Present(arn))
                .and_then(|role| roles::has(role, roles::cni_need(Some(cluster)), context.account)),
            None if context.account.runs_commands
                || context.account.may_hide(&["vpc_cni", "aws-node"]) =>
            {
                None
            }
            None => (!may_have_role("aws-node", addon.ok(), context)).then_some(false),
        };
}

/// `values` are those of the VPC CNI's add-on.
pub(super) fn has_plain_addresses(
    is_ipv4: Option<bool>,
    values: Field,
    context: &Context,
) -> Option<bool> {
    let names_prefixes = |value: &Item| mentions(value, &[PREFIXES]);
    let may_have_prefixes = may_configure(values, PREFIXES, context);
    if may_have_prefixes && values.item().is_some_and(names_prefixes) {
        return Some(false);
    }
    let is_changed = context.account.runs_commands
        || context.any_near(Question::MentionsPrefixDelegation, |near| {
            near.all().any(|own| names_prefixes(&own.body))
        });
    is_ipv4.filter(|_| !may_have_prefixes && !is_changed)
}

fn waits_for_nodes(addon: &Resource, context: &Context) -> bool {
    let module = addon.name.split_once(&format!("{ADDON}.")).map_or("", |(module, _)| module);
    let (groups, _) = context.parts(NODE_GROUP);
    let holds_group = |dependency: &str| {
        let start = format!("{module}{dependency}");
        groups.iter().any(|group| {
            group
                .name
                .strip_prefix(&start)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
        })
    };
    addon.at("before_compute").is_on() == Some(false)
        && addon
            .at("depends_on")
            .each()
            .iter()
            .filter_map(|dependency| dependency.known())
            .any(holds_group)
}

/// Whether an add-on's service account may have a role by an association or an annotation.
pub(super) fn may_have_role(account: &str, addon: Option<&Resource>, context: &Context) -> bool {
    let may_be_own = |name: Field| name.is(account) != Some(false);
    let mut associations = context.account.all(ASSOCIATION);
    let is_annotated = |manifest: &&Manifest| {
        may_be_own(manifest.at("metadata.name"))
            && !entry(manifest.at("metadata.annotations"), ROLE_ANNOTATION).is_absent()
    };
    addon.is_some_and(|addon| {
        !addon.at("service_account_role_arn").is_absent()
            || !elements(addon.at("pod_identity_association")).is_empty()
            || may_configure(addon.at("configuration_values"), ROLE_ANNOTATION, context)
    }) || associations.any(|association| may_be_own(association.at("service_account")))
        || context.any_near(Question::HasRole(account.to_owned()), |near| {
            near.of_kind("ServiceAccount").iter().any(is_annotated)
        })
        || context.account.all(ROLE).any(|role| is_made_for(role, account, context))
        || context.account.all(UNREAD_MODULE).any(|module| {
            !module.at("associations").is_absent() && mentions(&module.body, &[account])
        })
}

/// A role that a module makes for a service account is taken to be given to it somewhere.
fn is_made_for(role: &Resource, account: &str, context: &Context) -> bool {
    let trust = role.at("assume_role_policy").item().filter(|_| role.body.is_from_module);
    let may_be_its_own = |subject: &Subject| {
        subject.value.known().is_none_or(|own| own.ends_with(account) || own.ends_with('*'))
    };
    let statements = trust.and_then(|trust| policy::statements(trust, context.account));
    statements.is_some_and(|all| all.iter().flat_map(|own| &own.subjects).any(may_be_its_own))
}
