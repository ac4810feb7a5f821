use poolkeeper_model::{
    Account, Cluster, Finding, Inventory, Label, Platform, PoolKind, Setting, Severity,
};

use crate::Fault;

pub(crate) static FAULT: Fault = Fault {
    id: "identity/auto-provisioning-default-account",
    summary: "Auto-provisioned pools run as the default account while the other pools have their \
        own.",
    description: "`cluster_autoscaling` turns on node auto-provisioning, which makes new pools; \
        it does not scale existing ones. Those pools take their account from \
        `auto_provisioning_defaults` and from nowhere else, so they lack whatever roles the \
        custom account was given.",
    cure: "Set service_account and oauth_scopes in auto_provisioning_defaults, then delete the \
        existing auto-provisioned pools. If you only meant an existing pool to scale, remove \
        cluster_autoscaling and give that pool an autoscaling block.",
    platform_cures: &[],
    confirm: "gcloud container node-pools list --cluster CLUSTER --format 'table(name, \
        config.serviceAccount)'",
    rule: Some(rule),
    detection: None,
};

fn rule(inventory: &Inventory) -> Vec<Finding> {
    inventory.clusters.iter().filter_map(mismatch).collect()
}

fn mismatch(cluster: &Cluster) -> Option<Finding> {
    let (automatic, others): (Vec<_>, Vec<_>) =
        cluster.pools.iter().partition(|pool| pool.kind == PoolKind::AutoProvisioned);
    let pool = automatic.first()?;
    let span = match &pool.account {
        Setting::Omitted => pool.span,
        Setting::Given(account) if account.value == Account::Default => account.span,
        _ => return None,
    };
    let custom = others
        .iter()
        .filter_map(|pool| pool.account.given())
        .filter(|it| it.value == Account::Custom);
    let related: Vec<_> =
        custom.map(|it| Label::new(it.span, "this account is not inherited")).collect();
    (!related.is_empty()).then(|| Finding {
        severity: Severity::Warning,
        message: format!("{} will run as the default account", pool.name),
        place: Label::new(span, "these pools get the Compute Engine default account"),
        related,
        why: "Their nodes lack the roles of your own account, so pulls and logging fail on some \
            nodes only."
            .into(),
        cure: None,
        platform: Some(Platform::Gke),
    })
}
