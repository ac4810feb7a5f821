//! The roles of pods, by Pod Identity or by a service account's annotation.

use std::collections::BTreeMap;

use poolkeeper_model::Given;
use poolkeeper_model::eks::{self, IdentityGap, WrongTrust};
use poolkeeper_model::pools::BoundAccount;

use super::addons;
use super::context::Context;
use super::documents::entry;
use super::helm::Release;
use super::policy::{self, Subject, any};
use super::profile::ROLE_ANNOTATION;
use super::schema::{ADDON, ASSOCIATION, CLUSTER, OIDC_PROVIDER, ROLE};
use crate::resources::{Field, Item, Resource, UNREAD_MODULE};

const SUBJECT: &str = "system:serviceaccount:";
/// The service accounts to which add-ons give their role.
const ADDON_ACCOUNTS: [(&str, &str); 2] = [
    ("aws-ebs-csi-driver", "kube-system:ebs-csi-controller-sa"),
    ("vpc-cni", "kube-system:aws-node"),
];

/// Gives the service accounts that have an association.
pub(super) fn read(
    cluster: &Resource,
    details: &mut eks::Cluster,
    context: &Context,
) -> Vec<BoundAccount> {
    read_annotations(details, context);
    let (resources, _) = context.parts(ASSOCIATION);
    let (addons, _) = context.parts(ADDON);
    let mut associations =
        Vec::from_iter(resources.iter().filter(|own| own.is_certain).map(|own| &own.body));
    associations.extend(
        addons
            .iter()
            .flat_map(|addon| addon.at("pod_identity_association").each())
            .filter(|own| own.is_certain && own.fields().is_some()),
    );
    let modules = context.account.all(UNREAD_MODULE).filter(|module| {
        module.at("source").known() == Some("terraform-aws-modules/eks-pod-identity/aws")
            && module.at("create").is("false") == Some(false)
    });
    let of_modules = modules
        .filter_map(|module| module.at("associations").item()?.fields())
        .flat_map(BTreeMap::values);
    associations.extend(of_modules.filter(|own| {
        context
            .account
            .find(CLUSTER, own.at("cluster_name"))
            .is_some_and(|named| named.id == cluster.id)
    }));

    const AGENT: &str = "eks-pod-identity-agent";
    let is_auto_mode = addons::is_auto_mode(cluster);
    let spans = associations.iter().map(|own| own.span);
    if is_auto_mode == Some(true) || addons::find(AGENT, context).is_ok() {
        details.working_identities.extend(spans);
    } else if is_auto_mode.is_some()
        && addons::is_absent(AGENT, context)
        && !context.may_install(&["pod-identity-agent"])
    {
        details.identity_gaps.extend(spans.map(IdentityGap::NoAgent));
    }
    let bound = |own: &&Item| {
        Some(BoundAccount {
            namespace: own.at("namespace").known()?.to_owned(),
            name: own.at("service_account").known()?.to_owned(),
            span: own.span,
        })
    };
    associations.iter().filter_map(bound).collect()
}

fn read_annotations(details: &mut eks::Cluster, context: &Context) {
    let account = context.account;
    // Each role's ARN, with `namespace:name` of the account if that is known.
    let mut named = Vec::from_iter(context.own_of_kind("ServiceAccount").filter_map(|manifest| {
        let subject = manifest.at("metadata.namespace").known().zip(manifest.name());
        Some((
            entry(manifest.at("metadata.annotations"), ROLE_ANNOTATION).item()?,
            subject.map(|(namespace, name)| format!("{namespace}:{name}")),
        ))
    }));
    named.extend(context.own_releases.iter().flat_map(Release::annotated_accounts));
    for addon in context.parts(ADDON).0 {
        let subject =
            ADDON_ACCOUNTS.iter().find(|(name, _)| addon.at("addon_name").known() == Some(name));
        let subject = subject.filter(|_| addon.at("namespace_config").is_absent());
        let arn = addon.at("service_account_role_arn").item();
        named.extend(arn.map(|arn| (arn, subject.map(|(_, subject)| (*subject).to_owned()))));
    }

    let has_provider =
        account.graph.resources.iter().any(|resource| resource.kind == OIDC_PROVIDER);
    if !has_provider && !account.may_hide(&["oidc-provider"]) {
        let is_set = |arn: &&Item| {
            arn.known().is_some_and(|arn| !arn.is_empty())
                || account.linked(arn).any(|own| own.kind == ROLE)
        };
        details.identity_gaps.extend(
            named
                .iter()
                .map(|(arn, _)| *arn)
                .filter(is_set)
                .map(|arn| IdentityGap::NoProvider(arn.span)),
        );
    }
    let mut by_role = BTreeMap::<usize, Vec<_>>::new();
    for (arn, subject) in &named {
        if let Some(role) = account.find(ROLE, Field::Present(arn)) {
            by_role.entry(role.id).or_default().push((*arn, subject.as_deref()));
        }
    }
    for (id, accounts) in by_role {
        let role = &account.graph.resources[id];
        let Some(trusted) = trusted_subjects(role, context) else { continue };
        let is_trusted = |subject: Option<&str>| {
            let subject = format!("{SUBJECT}{}", subject?);
            any(trusted.iter().map(|own| own.allows(&subject)))
        };
        let working = accounts
            .iter()
            .filter(|(_, subject)| has_provider && is_trusted(*subject) == Some(true));
        details.working_identities.extend(working.map(|(arn, _)| arn.span));
        if any(accounts.iter().map(|(_, subject)| is_trusted(*subject))) == Some(false) {
            let shown = Vec::from_iter(
                trusted
                    .iter()
                    .filter_map(|own| own.value.known())
                    .map(|own| own.trim_start_matches(SUBJECT)),
            )
            .join(", ");
            details.wrong_trusts.extend(accounts.iter().map(|(arn, subject)| WrongTrust {
                role: role.name.clone(),
                account: Given {
                    value: subject.unwrap_or_default().to_owned(),
                    span: arn.span,
                    origin: None,
                },
                trusted: trusted[0].value.given(shown.clone()),
            }));
        }
    }
}

/// `None` unless the role takes web identities, and every statement for them limits the subject.
fn trusted_subjects(role: &Resource, context: &Context) -> Option<Vec<Subject>> {
    let mut statements =
        policy::statements(role.at("assume_role_policy").item()?, context.account)?;
    statements.retain(|statement| statement.allows("sts:AssumeRoleWithWebIdentity") != Some(false));
    let is_limited =
        !statements.is_empty() && statements.iter().all(|statement| !statement.subjects.is_empty());
    is_limited.then(|| statements.into_iter().flat_map(|statement| statement.subjects).collect())
}
