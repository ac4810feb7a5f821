//! The fix that gives auto-provisioned pools an account and scopes.

use poolkeeper_model::gke;
use poolkeeper_model::pools::{Cluster, Pool, PoolKind};
use poolkeeper_model::{BlockPath, Change, Fix, NewValue, Scope, Setting};

const REMINDER: &str = "Existing auto-provisioned pools keep their old service account and access \
    scopes, so delete them. If you only wanted an existing pool to scale, remove \
    `cluster_autoscaling` and give that pool an `autoscaling` block instead.";

/// The fix is safe where it only passes on what every declared pool has already.
pub(super) fn of(cluster: &Cluster) -> Option<Fix> {
    let automatic = cluster.pools.iter().find(|pool| pool.kind == PoolKind::AutoProvisioned)?;
    if automatic.gke()?.has_module_access {
        return None;
    }
    let custom = cluster
        .declared_pools()
        .chain(&cluster.pools)
        .find(|pool| pool.gke().and_then(gke::Pool::has_default_account) == Some(false));
    let needs_account = automatic.gke()?.has_default_account()? && custom.is_some();
    let example = custom.or(cluster.declared_pools().next()).and_then(Pool::gke);
    // After the fix, auto-provisioned nodes run as this pool's account.
    let holder = if needs_account { custom? } else { automatic };
    let (holder_name, holder) = (&holder.name, holder.gke()?);
    let has_that_account = |pool: &gke::Pool| {
        let accounts = pool.account.value().zip(holder.account.value());
        accounts.is_some_and(|(a, b)| a.email == b.email && !a.email.contains("${?}"))
    };
    let declared = Vec::from_iter(cluster.declared_pools().filter_map(Pool::gke));
    let shared = example.and_then(|pool| pool.scopes.value()).filter(|&scopes| {
        !cluster.has_unseen_pools
            && !declared.is_empty()
            && declared
                .iter()
                .all(|pool| has_that_account(pool) && pool.scopes.value() == Some(scopes))
    });

    let mut settings = Vec::new();
    let mut is_safe = shared.is_some();
    if needs_account {
        let account = holder.account.given()?;
        let email =
            account.value.is_fully_named().then(|| NewValue::Text(account.value.email.clone()));
        settings.push((
            "service_account".to_owned(),
            NewValue::Like(account.span, email.map(Box::new)),
        ));
    }
    match (&automatic.gke()?.scopes, shared.filter(|scopes| scopes.iter().any(Scope::allows_pulls)))
    {
        (Setting::Default(..), Some(_)) => {
            settings.push(("oauth_scopes".to_owned(), like(example?)?))
        }
        (Setting::Default(..), None) => {
            is_safe = false;
            settings.push(("oauth_scopes".to_owned(), urls(&scopes_for(holder))));
        }
        (own, _) => {
            let is_covered = |scope: &Scope| {
                shared.is_some_and(|scopes| {
                    scopes.contains(scope) || scopes.contains(&Scope::new("cloud-platform"))
                })
            };
            is_safe &= own.value().is_some_and(|scopes| scopes.iter().all(is_covered));
        }
    }
    let what = match (needs_account, settings.len()) {
        (_, 0) => return None,
        (true, 1) => "service account",
        (true, _) => "service account and access scopes",
        (false, _) => "access scopes",
    };
    let (title, risk) = match (is_safe, needs_account) {
        (true, _) => (
            format!("Give auto-provisioning the {what} that every manually created pool has."),
            None,
        ),
        (false, true) => (
            format!(
                "Give auto-provisioning the {what} of {holder_name}, or access scopes that suit \
                that service account."
            ),
            Some("it chooses a service account for you, and grants new access"),
        ),
        (false, false) => (
            "Give auto-provisioning access scopes that allow image pulls.".to_owned(),
            Some("it grants new access"),
        ),
    };
    let at = BlockPath {
        start: cluster.gke()?.provisioning.as_ref()?.span,
        up: 0,
        down: vec!["auto_provisioning_defaults"],
    };
    Some(Fix {
        title,
        risk: risk.map(String::from),
        reminder: Some(REMINDER),
        changes: vec![Change::Set { at, settings }],
    })
}

/// The default account may be an Editor of the project, so it gets no more than pulls need.
pub(super) fn scopes_for(pool: &gke::Pool) -> Vec<Scope> {
    match pool.has_default_account() {
        Some(false) => vec![Scope::new("cloud-platform")],
        _ => Scope::gke_default(),
    }
}

/// Short names are expanded for a pool, but not for auto-provisioning.
fn like(pool: &gke::Pool) -> Option<NewValue> {
    let written_out = urls(pool.scopes.value()?);
    Some(match pool.scopes.given().filter(|_| pool.short_scopes.is_empty()) {
        Some(scopes) => NewValue::Like(scopes.span, Some(Box::new(written_out))),
        None => written_out,
    })
}

fn urls(scopes: &[Scope]) -> NewValue {
    NewValue::Texts(scopes.iter().map(Scope::url).collect())
}
