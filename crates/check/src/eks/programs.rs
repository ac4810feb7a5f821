//! The well-known programs in a cluster, and what they need of its nodes.

use poolkeeper_model::Given;
use poolkeeper_model::eks::{MetadataUser, SystemPod, Webhook};
use poolkeeper_model::k8s::Toleration;
use poolkeeper_source::Span;

use super::addons::{self, Absence};
use super::context::Context;
use super::documents::{self, mentions};
use super::helm::Release;
use super::manifests::{Manifest, WEBHOOKS};
use crate::resources::{Field, Item, Resource, differ};

const LOAD_BALANCER_CONTROLLER: &str = "aws-load-balancer-controller";
pub(super) const EBS_DRIVER: &str = "aws-ebs-csi-driver";
/// The port of EKS's own add-on, which is not the chart's.
const METRICS_SERVER_PORT: u16 = 10251;
/// Charts with a webhook: the chart, the value that sets the pod's port, and its default.
const CHART_PORTS: [(&str, Option<&str>, u16); 4] = [
    (LOAD_BALANCER_CONTROLLER, Some("webhookBindPort"), 9443),
    ("istiod", None, 15017),
    ("cert-manager", Some("webhook.securePort"), 10250),
    ("metrics-server", Some("containerPort"), 10250),
];

fn releases<'a>(chart: &'a str, context: &'a Context) -> impl Iterator<Item = &'a Release> {
    context.own_releases.iter().filter(move |release| release.chart.as_deref() == Some(chart))
}

fn sets_none(release: &Release, paths: &[&str]) -> bool {
    paths.iter().all(|path| release.sets(path) == Some(false))
}

pub(super) fn metadata_users(context: &Context) -> Vec<MetadataUser> {
    let charts = releases(LOAD_BALANCER_CONTROLLER, context)
        .filter(|release| sets_none(release, &["vpcId", "vpcTags", "hostNetwork"]));
    let deployments = context.own_of_kind("Deployment").filter(|deployment| {
        let pod = deployment.at("spec.template.spec");
        let asks = |container: &Item| {
            container
                .at("image")
                .known()
                .is_some_and(|image| image.contains(LOAD_BALANCER_CONTROLLER))
                && !mentions(container, &["--aws-vpc-"])
        };
        pod.at("hostNetwork").is_on() == Some(false) && pod.at("containers").each().iter().any(asks)
    });
    let controllers = charts
        .map(|release| release.span)
        .chain(deployments.map(|deployment| deployment.span))
        .map(|span| MetadataUser {
            name: "the load balancer controller",
            span,
            needs: "the VPC's id",
            cure: "Give the controller `vpcId` and `region`, or raise the hop limit to 2.",
        });
    let addon = addons::find(EBS_DRIVER, context).ok();
    let charts = releases(EBS_DRIVER, context).filter(|release| {
        sets_none(
            release,
            &[
                "controller.serviceAccount",
                "controller.hostNetwork",
                "controller.env",
                "awsAccessSecret",
            ],
        )
    });
    let has_role = || {
        addons::may_have_role("ebs-csi-controller-sa", addon, context)
            || context.account.may_hide(&["ebs_csi"])
    };
    let drivers =
        addon.map(|addon| addon.body.span).into_iter().chain(charts.map(|release| release.span));
    controllers.chain(drivers.filter(|_| !has_role()).map(ebs_driver)).collect()
}

pub(super) fn ebs_driver(span: Span) -> MetadataUser {
    MetadataUser {
        name: "the EBS CSI driver",
        span,
        needs: "the node's credentials",
        cure: "Give the driver its own IAM role, through Pod Identity or an annotation on its \
            Kubernetes service account.",
    }
}

pub(super) fn system_pods(cluster: &Resource, context: &Context) -> Vec<SystemPod> {
    let is_default = cluster.at("bootstrap_self_managed_addons").is("false") == Some(false);
    let dns = match addons::find("coredns", context) {
        _ if addons::is_auto_mode(cluster) != Some(false) => None,
        Ok(addon) => dns(addon.body.span, addon.at("configuration_values"), context),
        Err(Absence::Certain) if is_default => dns(cluster.body.span, Field::Absent, context),
        Err(_) => None,
    };
    let karpenter = releases("karpenter", context).filter_map(|release| {
        let tolerations = match release.sets("tolerations")? {
            true => tolerations(Field::Present(release.value("tolerations")?))?,
            false => tolerating(&["CriticalAddonsOnly"]),
        };
        Some(SystemPod { name: "Karpenter", span: release.span, tolerations, is_karpenter: true })
    });
    dns.into_iter().chain(karpenter).collect()
}

/// `values` are the add-on's. Tolerations among them replace the default ones.
pub(super) fn dns(span: Span, values: Field, context: &Context) -> Option<SystemPod> {
    if context.may_install(&["coredns"]) || context.account.runs_commands {
        return None;
    }
    let tolerations = match addons::may_configure(values, "tolerations", context) {
        true => {
            let parsed = documents::parse(values.item()?, context.account.graph)?;
            tolerations(parsed.first()?.at("tolerations"))?
        }
        false => tolerating(&["CriticalAddonsOnly", "node-role.kubernetes.io/control-plane"]),
    };
    Some(SystemPod { name: "CoreDNS", span, tolerations, is_karpenter: false })
}

fn tolerating(keys: &[&str]) -> Vec<Toleration> {
    keys.iter().map(|key| Toleration::new(key, "Exists", "", "")).collect()
}

fn tolerations(list: Field) -> Option<Vec<Toleration>> {
    let toleration = |item: &Item| {
        let text = |name| if item.at(name).is_absent() { Some("") } else { item.at(name).known() };
        Some(Toleration::new(text("key")?, text("operator")?, text("value")?, text("effect")?))
    };
    list.list(toleration).value().cloned()
}

pub(super) fn webhooks(context: &Context) -> Vec<Webhook> {
    let mut found = Vec::new();
    for (chart, path, default) in CHART_PORTS {
        for release in releases(chart, context) {
            let port = match path.filter(|path| release.sets(path) != Some(false)) {
                Some(path) => release.value(path).and_then(|port| Field::Present(port).placed()),
                None => Some(Given { value: default, span: release.span, origin: None }),
            };
            found.extend(port.map(|port| Webhook { name: chart.to_owned(), port }));
        }
    }
    let has_default_port = |addon: &&Resource| {
        !addons::may_configure(addon.at("configuration_values"), "containerPort", context)
            && addon.at("addon_version").known().is_none_or(|version| !version.starts_with("v0.7."))
    };
    found.extend(addons::find("metrics-server", context).ok().filter(has_default_port).map(
        |addon| Webhook {
            name: "metrics-server".to_owned(),
            port: addon.body.given(METRICS_SERVER_PORT),
        },
    ));
    let hooks = WEBHOOKS
        .into_iter()
        .flat_map(|kind| context.own_of_kind(kind))
        .flat_map(|manifest| manifest.at("webhooks").each());
    found.extend(hooks.filter_map(|hook| behind(hook.at("clientConfig.service"), context)));
    found
}

/// The pod's port behind a webhook's Service.
fn behind(reference: Field, context: &Context) -> Option<Webhook> {
    let name = reference.at("name").known()?;
    let is_named = |service: &&Manifest| {
        service.name() == Some(name)
            && !differ(service.at("metadata.namespace").known(), reference.at("namespace").known())
    };
    let service = context.own_of_kind("Service").find(is_named)?;
    let wanted =
        if reference.at("port").is_absent() { "443" } else { reference.at("port").known()? };
    let entry = service
        .at("spec.ports")
        .each()
        .iter()
        .find(|entry| entry.at("port").known() == Some(wanted))?;
    let target = entry.at("targetPort").or(entry.at("port"));
    let by_name = || {
        let selector = service.at("spec.selector").item()?.fields()?;
        let is_selected = |deployment: &&Manifest| {
            selector.iter().all(|(key, value)| {
                documents::entry(deployment.at("spec.template.metadata.labels"), key).known()
                    == value.known()
            })
        };
        let containers = context
            .own_of_kind("Deployment")
            .find(is_selected)?
            .at("spec.template.spec.containers")
            .each();
        let mut ports = containers.iter().flat_map(|container| container.at("ports").each());
        ports.find(|port| port.at("name").known() == target.known())?.at("containerPort").placed()
    };
    Some(Webhook { name: format!("the webhook {name}"), port: target.placed().or_else(by_name)? })
}
