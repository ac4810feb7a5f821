//! A workload's pod.

use poolkeeper_model::k8s::{Image, Labels, PodFacts, Toleration, Workload};
use poolkeeper_model::{Entries, Given, Label, Platform};
use poolkeeper_source::{Entry, Node};

use super::fields::{at, containers, is_placeholder, scalar, switched_on, text};
use super::identity::IdentityScheme;
use super::location::Location;
use super::selector;
use crate::objects::{Fields, Object};

const REQUIRED_TERMS: &str =
    "affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms";

/// A workload, before the objects around it are taken into account.
pub(crate) struct Template {
    pub location: Location,
    pub labels: Labels,
    pub account: String,
    /// The platforms whose token something in the pod waits for.
    pub awaited_tokens: Vec<Platform>,
    pub workload: Workload,
}

/// `None` for a fragment, in which no container has an image.
pub(super) fn read(
    typed: &Object,
    pod: &Node,
    location: Location,
    schemes: &[&IdentityScheme],
) -> Option<Template> {
    let object = &typed.root;
    let spec = pod.get("spec")?;
    let images = Vec::from_iter(containers(spec).filter_map(|container| container.entry("image")));
    images.first()?;
    let images = images.iter().filter_map(|image| {
        let name = image.node.as_str().filter(|name| !is_placeholder(name))?;
        Some(Image { name: name.to_owned(), span: image.span() })
    });
    let name =
        text(object, "metadata.name").or(text(object, "metadata.generateName")).unwrap_or_default();
    let namespace =
        location.namespace.as_ref().map_or(String::new(), |namespace| format!("{namespace}/"));
    let gpus = containers(spec).find_map(|container| {
        let asked = ["resources.limits", "resources.requests"]
            .into_iter()
            .find_map(|key| at(container, key)?.entry("nvidia.com/gpu"));
        asked.filter(|count| scalar(&count.node).as_deref() != Some("0"))
    });
    let sandbox =
        spec.entry("runtimeClassName").filter(|class| class.node.as_str() == Some("gvisor"));
    let workload = Workload {
        name: format!("{} {namespace}{name}", typed.kind),
        span: object.entry("kind").map_or(typed.span(), |kind| kind.span()),
        is_daemon: typed.kind == "DaemonSet",
        images: images.collect(),
        has_pull_secret: !spec.list("imagePullSecrets").is_empty(),
        selector: selector::of_labels(spec.get("nodeSelector")),
        affinity: spec.list(REQUIRED_TERMS).iter().map(selector::of_term).collect(),
        tolerations: spec.list("tolerations").iter().map(toleration).collect(),
        sandbox: sandbox.map(|class| class.span()),
        gpus: gpus.map(|count| count.span()),
        host_access: containers(spec)
            .flat_map(privileges)
            .chain(spec.list("volumes").iter().filter_map(host_path))
            .collect(),
        host_network: switched_on(spec, "hostNetwork"),
        identity: None,
        egress_policies: Vec::new(),
        egress: Vec::new(),
        pod: facts(object, pod, spec),
    };
    let labels = at(pod, "metadata.labels").map_or(&[][..], Node::entries).iter();
    let awaited = schemes.iter().filter(|scheme| scheme.is_awaited_in(pod));
    Some(Template {
        location,
        labels: labels
            .filter_map(|label| Some((label.key.clone(), scalar(&label.node)?)))
            .collect(),
        account: workload.pod.service_account.clone(),
        awaited_tokens: awaited.map(|scheme| scheme.platform).collect(),
        workload,
    })
}

fn facts(object: &Node, pod: &Node, spec: &Node) -> PodFacts {
    let volumes = spec.list("volumes").iter();
    let drivers = volumes.clone().filter_map(|volume| text(volume, "csi.driver"));
    let projected = volumes.flat_map(|volume| volume.list("projected.sources"));
    let audiences = projected.filter_map(|source| text(source, "serviceAccountToken.audience"));
    let account = text(spec, "serviceAccountName").or(text(spec, "serviceAccount"));
    PodFacts {
        namespace: text(object, "metadata.namespace").map(String::from),
        service_account: account.unwrap_or("default").to_owned(),
        labels: labels_of(pod),
        owner_labels: labels_of(object),
        csi_drivers: drivers.map(String::from).collect(),
        token_audiences: audiences.map(String::from).collect(),
    }
}

fn labels_of(object: &Node) -> Entries {
    let entry = |label: &Entry| {
        let value = scalar(&label.node).filter(|value| !is_placeholder(value));
        (label.key.clone(), Given { value, span: label.span(), origin: None })
    };
    at(object, "metadata.labels").map_or(&[][..], Node::entries).iter().map(entry).collect()
}

/// A placeholder may turn out to match, so it matches anything.
fn toleration(node: &Node) -> Toleration {
    let [key, operator, value, effect] = ["key", "operator", "value", "effect"]
        .map(|name| node.get(name).and_then(scalar).unwrap_or_default());
    let Toleration { key, value, effect } = Toleration::new(&key, &operator, &value, &effect);
    let [key, value, effect] =
        [key, value, effect].map(|field| field.filter(|text| !is_placeholder(text)));
    Toleration { key, value, effect }
}

fn privileges(container: &Node) -> impl Iterator<Item = Label> {
    let privileged =
        container.get("securityContext").and_then(|context| switched_on(context, "privileged"));
    let devices =
        container.entry("volumeDevices").filter(|devices| !devices.node.items().is_empty());
    let devices = devices.map(|devices| Label::new(devices.span(), "a raw block device"));
    privileged.map(|span| Label::new(span, "a privileged container")).into_iter().chain(devices)
}

fn host_path(volume: &Node) -> Option<Label> {
    at(volume, "hostPath")
        .and(volume.entry("hostPath"))
        .map(|path| Label::new(path.span(), "a directory on the node"))
}
