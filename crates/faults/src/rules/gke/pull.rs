use poolkeeper_model::gke::{self, Pull};
use poolkeeper_model::k8s::Fit;
use poolkeeper_model::pools::{Pool, PoolKind};
use poolkeeper_model::{Change, Finding, Fix, Inventory, Label, Scope, Severity};

use super::each::{each_placement, pools_fitting, private_nodes};
use super::provisioning_fix;
use crate::rules::each;
use crate::rules::wording::pool_names;

pub(crate) fn no_internet_route(inventory: &Inventory) -> Vec<Finding> {
    each_placement(inventory, |workload, cluster, gke| {
        let subnet =
            Label::new(gke.network.without_nat?, "no Cloud NAT in the input serves this subnet");
        workload.images.iter().find_map(|image| {
            let is_cut_off = |pool: &gke::Pool| gke.pull(workload, image, pool) == Pull::NoRoute;
            let pools = pools_fitting(workload, cluster, is_cut_off);
            let private = private_nodes(pools.first()?)?;
            let private = Label::new(private, "these nodes have no public IP address");
            let (host, names) = (image.host(), pool_names(&pools));
            let message = format!("{} cannot reach {host} from {names}", workload.name);
            let place = Label::new(image.span, "outside Google's registries");
            let why =
                "The pull times out, unless a Cloud NAT or a registry mirror is defined elsewhere.";
            Some(
                Finding::new(Severity::Warning, message, place, why).see([private, subnet.clone()]),
            )
        })
    })
}

pub(crate) fn role_missing(inventory: &Inventory) -> Vec<Finding> {
    each_placement(inventory, |workload, cluster, gke| {
        workload.images.iter().find_map(|image| {
            let is_denied = |pool: &gke::Pool| gke.pull(workload, image, pool) == Pull::NoRole;
            let pools = pools_fitting(workload, cluster, is_denied);
            let (_, repository) = gke.repository_of(image).filter(|_| !pools.is_empty())?;
            let accounts = pools.iter().filter_map(|pool| pool.gke()?.account.span());
            let message =
                format!("{} cannot pull its image on {}", workload.name, pool_names(&pools));
            let place = Label::new(image.span, "the nodes are not allowed to pull this image");
            let why = "The registry answers 403, unless the role is granted elsewhere.";
            let finding = Finding::new(Severity::Warning, message, place, why)
                .see([Label::new(repository.span, "the image's repository")])
                .see(accounts.map(|span| {
                    Label::new(span, "this service account has no role on the repository")
                }));
            Some(finding)
        })
    })
}

/// The finding is an error only if a pod that needs a private image is known to fit the pool.
pub(crate) fn scope_missing(inventory: &Inventory) -> Vec<Finding> {
    each::each_pool(inventory, |pool, cluster| {
        let gke = pool.gke()?;
        let mut finding = scope_warning(pool, gke)?;
        let Some(cluster) = cluster else { return Some(finding) };
        if pool.kind == PoolKind::AutoProvisioned && finding.fix.is_none() {
            finding.fix = provisioning_fix::of(cluster);
        }
        let own = inventory.workloads.iter().filter(
            |placement| matches!(&placement.clusters[..], [only] if std::ptr::eq(&**only, cluster)),
        );
        let workloads = own.map(|placement| &placement.workload);
        for workload in workloads.filter(|workload| pool.fit(workload) == Fit::Yes) {
            for image in &workload.images {
                if cluster.gke()?.pull(workload, image, gke) == Pull::NoScope {
                    let text = format!(
                        "{} can be scheduled on these nodes, and needs this private image",
                        workload.name
                    );
                    finding.severity = Severity::Error;
                    finding.related.push(Label::new(image.span, text));
                }
            }
        }
        Some(finding)
    })
}

fn scope_warning(pool: &Pool, gke: &gke::Pool) -> Option<Finding> {
    if pool.kind == PoolKind::Temporary || gke.has_pull_scope()? {
        return None;
    }
    let why = "Without a storage scope, these nodes get 401 for private images in Artifact \
        Registry and gcr.io, whatever roles their service account has.";
    let Some(scopes) = gke.scopes.given() else {
        let message = format!("no access scopes are set for {}", pool.name);
        let place = Label::new(pool.span, "these pools do not inherit scopes from other pools");
        let (argument, parent) = match gke.has_module_access {
            true => ("all", "the module's node_pools_oauth_scopes"),
            false => ("oauth_scopes", "auto_provisioning_defaults"),
        };
        return Some(Finding::new(Severity::Warning, message, place, why).cure(format!(
            "Set {argument} = [\"{}cloud-platform\"] in {parent}, then delete the existing \
            auto-provisioned pools.",
            Scope::PREFIX
        )));
    };
    let scope = provisioning_fix::scopes_for(gke).into_iter().find(Scope::allows_pulls)?;
    let (risk, reminder) = match (pool.kind.is_automatic(), gke.is_in_cluster_resource) {
        (true, _) => ("it grants new access", Some("Delete the existing auto-provisioned pools.")),
        (false, true) => ("it grants new access, and replaces the cluster", None),
        (false, false) => ("it grants new access, and replaces each pool that uses the list", None),
    };
    let append = Change::Append { setting: scopes.span, origin: scopes.origin, item: scope.url() };
    let fix = Fix {
        title: format!("Add the scope {}.", scope.name()),
        risk: Some(risk.to_owned()),
        reminder,
        changes: vec![append],
    };
    let message = format!("the access scopes of {} do not allow image pulls", pool.name);
    let place = (scopes, "none of these scopes allows reading from storage");
    Some(Finding { fix: Some(fix), ..Finding::at(Severity::Warning, message, place, why) })
}
