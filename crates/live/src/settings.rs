//! What a cluster shows of its kubelets' configuration, for `check`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result};
use futures::StreamExt;
use serde_json::{Value, json};

use crate::json::LenientJson;
use crate::masking::{mask, masked_lines};
use crate::nodes::{self, LiveNode};
use crate::reader::{BlindSpots, REQUESTS_AT_ONCE};
use crate::{Reader, Unreadable};

/// How many nodes of each pool and kubelet version are asked for their configuration.
const NODES_ASKED: usize = 3;
const KUBEADM: &str = "/api/v1/namespaces/kube-system/configmaps/kubelet-config";
const OPENSHIFT: [(&str, &str); 4] = [
    ("machineconfiguration.openshift.io", "machineconfigpools"),
    ("machineconfiguration.openshift.io", "kubeletconfigs"),
    ("machineconfiguration.openshift.io", "machineconfigs"),
    ("config.openshift.io", "clusterversions"),
];

pub struct Text {
    pub path: PathBuf,
    pub text: String,
    pub kubelet_version: Option<String>,
}

pub struct Settings {
    pub texts: Vec<Text>,
    pub blind_spots: Vec<String>,
}

pub async fn read(reader: &Reader) -> Result<Settings> {
    let nodes = nodes::read(reader).await.context("cannot list the nodes")?;
    let mut blind_spots = BlindSpots::default();
    let mut texts = kubelets(reader, &nodes, &mut blind_spots).await;
    texts.extend(openshift(reader, &nodes, &mut blind_spots).await);
    Ok(Settings { texts, blind_spots: blind_spots.sentences() })
}

fn text(path: String, mut object: Value, kubelet_version: Option<&str>) -> Text {
    mask(&mut object);
    let kubelet_version = kubelet_version.map(str::to_owned);
    Text { path: path.into(), text: format!("{object:#}\n"), kubelet_version }
}

/// The running configuration of a few nodes of each pool, and the one that kubeadm gives new ones.
pub(crate) async fn kubelets(
    reader: &Reader,
    nodes: &[LiveNode],
    blind_spots: &mut BlindSpots,
) -> Vec<Text> {
    let mut groups = BTreeMap::<_, Vec<&LiveNode>>::new();
    for node in nodes.iter().filter(|node| node.is_ready) {
        groups.entry((&node.pool, &node.version)).or_default().push(node);
    }
    // The newest nodes show what the pool makes today.
    groups.values_mut().for_each(|nodes| nodes.sort_by_key(|node| std::cmp::Reverse(node.created)));
    let asked = Vec::from_iter(groups.values().flat_map(|nodes| nodes.iter().take(NODES_ASKED)));
    if asked.len() < nodes.len() {
        let why =
            format!("only the {NODES_ASKED} newest Ready nodes of each pool and version are read");
        blind_spots.0.push((
            format!("/configz of {} of the nodes", nodes.len() - asked.len()),
            Unreadable::Failed(why),
        ));
    }
    let answers = asked.into_iter().map(|node| async move {
        (node, reader.object(&format!("/api/v1/nodes/{}/proxy/configz", node.name)).await)
    });
    let answers: Vec<_> = futures::stream::iter(answers).buffered(REQUESTS_AT_ONCE).collect().await;
    let mut texts = Vec::new();
    for (node, answer) in answers {
        let path = format!("cluster-resources/configz/{}.json", node.name);
        let answer = answer.map(|configz| Some(text(path, configz, Some(&node.version))));
        texts.extend(blind_spots.or_record(&format!("/configz of {}", node.name), answer));
    }
    texts.extend(kubeadm(reader, nodes, blind_spots).await);
    texts
}

pub(crate) async fn kubeadm(
    reader: &Reader,
    nodes: &[LiveNode],
    blind_spots: &mut BlindSpots,
) -> Option<Text> {
    let newest = nodes.iter().max_by_key(|node| node.created).map(|node| node.version.as_str());
    let shared = reader.object(KUBEADM).await.map(|config_map| {
        let path = "cluster-resources/configmaps/kubelet-config.yaml".into();
        let text = masked_lines(config_map["data"]["kubelet"].text());
        Some(Text { path, text, kubelet_version: newest.map(str::to_owned) })
    });
    blind_spots.or_record("kubeadm's kubelet-config", shared)
}

pub(crate) async fn openshift(
    reader: &Reader,
    nodes: &[LiveNode],
    blind_spots: &mut BlindSpots,
) -> Vec<Text> {
    let file = |name: &str, items: Vec<Value>| {
        let list = json!({"apiVersion": "v1", "kind": "List", "items": items});
        let path = format!("cluster-resources/openshift/{name}.json");
        (!items.is_empty()).then(|| text(path, list, None))
    };
    let nodes = nodes.iter().filter_map(|node| node.openshift_object.clone()).collect();
    let mut texts = Vec::from_iter(file("nodes", nodes));
    for (group, kind) in OPENSHIFT {
        let listed =
            reader.list(&format!("/apis/{group}/v1/{kind}"), |object| Some(pruned(object))).await;
        let is_absent = listed.as_ref().is_err_and(|error| *error == Unreadable::Absent);
        texts.extend(file(kind, blind_spots.or_record(&format!("OpenShift's {kind}"), listed)));
        if is_absent {
            break;
        }
    }
    texts
}

/// A MachineConfig holds pull secrets, keys and passwords. Only the kubelet's files are kept.
fn pruned(mut object: Value) -> Value {
    if let Some(meta) = object.get_mut("metadata").and_then(Value::as_object_mut) {
        meta.remove("managedFields");
    }
    if let Some(annotations) =
        object.pointer_mut("/metadata/annotations").and_then(Value::as_object_mut)
    {
        annotations.remove("kubectl.kubernetes.io/last-applied-configuration");
    }
    if let Some(config) = object.pointer_mut("/spec/config") {
        let is_kept = |file: &&Value| {
            let path = file["path"].text();
            ["/kubelet.conf", "/sysctl.", "/node-sizing"].iter().any(|part| path.contains(part))
        };
        let files = Vec::from_iter(config["storage"]["files"].items().iter().filter(is_kept));
        let ignition = json!({"version": config["ignition"]["version"]});
        *config = json!({"ignition": ignition, "storage": {"files": files}});
    }
    object
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_machine_config_keeps_only_the_kubelets_files() {
        let file = |path, source| json!({"path": path, "contents": {"source": source}});
        let files = [
            file("/etc/kubernetes/kubelet.conf", "data:,maxPods"),
            file("/var/lib/kubelet/config.json", "data:,hidden"),
        ];
        let config = json!({"passwd": {"users": ["hidden"]}, "storage": {"files": files}});
        let kept = text(String::new(), pruned(json!({"spec": {"config": config}})), None).text;
        assert!(kept.contains("data:,maxPods") && !kept.contains("hidden"), "{kept}");
    }
}
