//! The account and the scopes that a pool's nodes get.

use poolkeeper_model::gke::{Account, AccountLoss};
use poolkeeper_model::pools::{InputKind, PoolKind};
use poolkeeper_model::{Given, Scope, Setting};

use super::context::ClusterContext;
use super::grants::Grants;
use super::identity::{DOMAIN, Identity, email_of};
use super::profile::GKE;
use super::schema::{ACCOUNT, DEFAULT_ACCOUNT, DEFAULT_ACCOUNTS};
use super::spec::PoolSpec;
use crate::resources::{Field, Item, ResourceGraph};

pub(super) fn of(
    spec: &PoolSpec,
    context: Option<&ClusterContext>,
    grants: &Grants,
) -> Setting<Account> {
    let graph = grants.graph;
    let default = || Account {
        email: "default".to_owned(),
        is_default: true,
        declared: None,
        loss: context.and_then(retirement),
        grants: Vec::new(),
        has_all_grants_shown: false,
    };
    let read = |value: &Item| {
        let text = value.text()?;
        if text.known() == Some("default")
            || text.known_end().ends_with("-compute@developer.gserviceaccount.com")
            || graph.linked(value, DEFAULT_ACCOUNT).next().is_some()
            || text.is_attribute_of(DEFAULT_ACCOUNT, "email")
        {
            return Some(default());
        }
        let identity = Identity::named_by(value, "", graph)?;
        let is_undeclared = value.links.is_empty() && text.is_attribute_of(ACCOUNT, "email");
        let is_custom = identity.email.known().is_some()
            || identity.email.known_end().ends_with(DOMAIN)
            || is_undeclared;
        let own = grants.to(&identity);
        let keeps_roles_here =
            identity.declared.is_some() || own.iter().any(|grant| grant.is_certain);
        is_custom.then(|| Account {
            email: identity.email.with_placeholders(),
            is_default: false,
            declared: identity.declared.map(|resource| resource.body.span),
            loss: loss(&identity, spec.input_kind, graph),
            has_all_grants_shown: keeps_roles_here && grants.are_all_shown(),
            grants: own,
        })
    };
    spec.config.at("service_account").read(read).or_default(default(), GKE)
}

fn loss(account: &Identity, input_kind: InputKind, graph: &ResourceGraph) -> Option<AccountLoss> {
    let disabled =
        account.declared.and_then(|resource| resource.at("disabled").parsed().switched_on());
    // An account that is made again is a different account, though its address is the same.
    let destroyed = graph.destroyed.iter().find(|(old, is_made_again)| {
        old.kind == ACCOUNT
            && email_of(old).equals(&account.email) == Some(true)
            && !(input_kind == InputKind::Written && (*is_made_again || account.declared.is_some()))
    });
    disabled
        .map(AccountLoss::Disabled)
        .or(destroyed.map(|(old, _)| AccountLoss::Destroyed(old.body.span)))
}

fn retirement(context: &ClusterContext) -> Option<AccountLoss> {
    context.graph.all(DEFAULT_ACCOUNTS).filter(|resource| resource.is_certain).find_map(
        |resource| {
            let action = resource
                .at("action")
                .item()
                .filter(|action| matches!(action.known(), Some("DISABLE" | "DELETE")))?;
            let is_own =
                resource.at("project").text()?.equals(context.cluster.at("project").text()?)?;
            is_own.then_some(AccountLoss::Retired(action.span))
        },
    )
}

/// The scopes, and those among them that are written by a short name.
pub(super) fn scopes(
    spec: &PoolSpec,
    account: &Setting<Account>,
) -> (Setting<Vec<Scope>>, Vec<Given<String>>) {
    let list = spec.config.at("oauth_scopes");
    let short = list.each().iter().filter_map(|scope| {
        let name = scope.known().filter(|name| !name.contains('/') && !name.is_empty())?;
        Some(scope.given(name.to_owned()))
    });
    let written = list.list(|scope| Some(Scope::meant_by(scope.known()?))).and_then(|lists| {
        let mut scopes = lists.concat();
        scopes.sort_by(|a, b| a.name().cmp(b.name()));
        scopes.dedup();
        Some(scopes)
    });
    (written.or(default_scopes(spec, account)), short.collect())
}

fn default_scopes(spec: &PoolSpec, account: &Setting<Account>) -> Setting<Vec<Scope>> {
    let named = |names: &[&str]| names.iter().map(|name| Scope::new(name)).collect();
    match (spec.kind, account.value().map(|account| account.is_default), spec.config) {
        (PoolKind::AutoProvisioned, ..) => Setting::Default(
            named(&["logging.write", "monitoring"]),
            "GKE, according to user reports",
        ),
        (_, _, Field::Absent) if spec.input_kind == InputKind::Written => {
            Setting::Default(Scope::gke_default(), "the provider")
        }
        (_, Some(true), _) => Setting::Default(Scope::gke_default(), GKE),
        (_, Some(false), _) => Setting::Default(
            named(&["cloud-platform", "userinfo.email"]),
            "GKE, for a custom service account",
        ),
        (_, None, _) => Setting::Unknown(None),
    }
}
