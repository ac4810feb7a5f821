//! What a cluster's nodes report that bears on an upgrade, for `check --target-version`.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result};
use futures::StreamExt;
use poolkeeper_cluster::{Base, NodeState};
use poolkeeper_model::upgrade::NodeGroup;
use serde_json::{Value, json};

use crate::Reader;
use crate::json::LenientJson;
use crate::masking::mask;
use crate::nodes::{self, LiveNode};
use crate::reader::{BlindSpots, REQUESTS_AT_ONCE, Unreadable};
use crate::revisions::API_PATH;
use crate::settings::{self, Settings};

const KARPENTER: &str =
    "/apis/apps/v1/deployments?labelSelector=app.kubernetes.io%2Fname%3Dkarpenter";
const CGROUP_METRIC: &str = "kubelet_cgroup_version ";

/// What an agent reports of its node.
struct Reported {
    base: Base,
    revision: Option<String>,
}

/// One node of each group of like nodes stands for it. The settings hold what belongs to no node.
pub async fn read(reader: &Reader) -> Result<(Settings, Vec<NodeGroup>)> {
    let nodes = nodes::read(reader).await.context("cannot list the nodes")?;
    let mut blind_spots = BlindSpots::default();
    let reports = reports(reader, &mut blind_spots).await;
    let version =
        blind_spots.or_record("the control plane's version", reader.object("/version").await);
    let karpenter = match nodes.iter().any(|node| node.is_karpenters) {
        true => blind_spots.or_record("Karpenter's Deployment", karpenter(reader).await),
        false => None,
    };

    let reported = |node: &LiveNode| reports.get(&node.uid);
    let mut alike = BTreeMap::<_, Vec<&LiveNode>>::new();
    for node in &nodes {
        // The values of flags name the node, so only the flags' names are compared.
        let settings = reported(node).map(|Reported { base, revision }| {
            let flags = base.arguments.iter().filter(|word| word.starts_with("--"));
            let names = flags.map(|word| match word.starts_with("--feature-gates") {
                true => word.as_str(),
                false => word.split('=').next().unwrap_or(word),
            });
            (Vec::from_iter(names), &base.config, &base.drop_ins, revision)
        });
        alike.entry((&node.pool, node.info.to_string(), settings)).or_default().push(node);
    }
    let answers = alike.into_values().filter_map(|all| {
        let first = *all.iter().max_by_key(|node| (node.is_ready, node.created))?;
        Some(async move { (first, all.len(), describe(reader, first, reported(first)).await) })
    });
    let answers: Vec<_> = futures::stream::iter(answers).buffered(REQUESTS_AT_ONCE).collect().await;
    let mut groups = Vec::new();
    for (node, count, (mut report, unread)) in answers {
        blind_spots.0.extend(unread.0);
        report["controlPlaneVersion"] = version["gitVersion"].clone();
        report["karpenterVersion"] = json!(karpenter.as_ref().filter(|_| node.is_karpenters));
        groups.push(group(node, count, report));
    }
    let mut texts = Vec::from_iter(settings::kubeadm(reader, &nodes, &mut blind_spots).await);
    texts.extend(settings::openshift(reader, &nodes, &mut blind_spots).await);
    Ok((Settings { texts, blind_spots: blind_spots.sentences() }, groups))
}

/// The reports by their Node's uid, since a node of the same name may have been replaced.
async fn reports(reader: &Reader, blind_spots: &mut BlindSpots) -> HashMap<String, Reported> {
    let keep = |object| {
        let NodeState { spec, status, .. } = serde_json::from_value(object).ok()?;
        let status = status?;
        Some((spec.node_uid, Reported { base: status.base?, revision: status.revision }))
    };
    let listed = reader.list(&format!("{API_PATH}/nodestates"), keep).await;
    blind_spots.or_record("poolkeeper's agents", listed).into_iter().collect()
}

async fn karpenter(reader: &Reader) -> Result<Option<String>, Unreadable> {
    let version = |own: Value| own["metadata"]["labels"]["app.kubernetes.io/version"].non_empty();
    Ok(reader.list(KARPENTER, version).await?.pop())
}

async fn describe(
    reader: &Reader,
    node: &LiveNode,
    reported: Option<&Reported>,
) -> (Value, BlindSpots) {
    let (mut report, mut unread) = (json!({"node": node.name}), BlindSpots::default());
    for (key, value) in node.info.as_object().into_iter().flatten() {
        report[key] = value.clone();
    }
    report["osSku"] = json!(node.os_sku);
    let proxy = format!("/api/v1/nodes/{}/proxy", node.name);
    if node.is_ready {
        let metrics = reader.bytes(&format!("{proxy}/metrics")).await;
        let metrics = unread.or_record(&format!("/metrics of {}", node.name), metrics);
        let metrics = String::from_utf8_lossy(&metrics);
        let version = metrics.lines().find_map(|line| line.strip_prefix(CGROUP_METRIC));
        report["cgroupVersion"] =
            json!(version.and_then(|number| number.trim().parse::<u8>().ok()));
    }
    let Some(Reported { base, revision }) = reported else {
        if node.is_ready {
            let configz = reader.object(&format!("{proxy}/configz")).await;
            let configz = unread.or_record(&format!("/configz of {}", node.name), configz);
            report["configz"] = configz["kubeletconfig"].clone();
        }
        return (report, unread);
    };
    let mut content = Value::Null;
    if let Some(name) = revision.as_deref().filter(|&name| name != poolkeeper_cluster::NO_REVISION)
    {
        let object = reader.object(&format!("{API_PATH}/poolrevisions/{name}")).await;
        let object = unread.or_record(&format!("the PoolRevision {name}"), object);
        content = object["spec"]["content"].clone();
    }
    let parsed = |text: &String| serde_json::from_str::<Value>(text).unwrap_or_default();
    let drop_ins = base.drop_ins.values().map(parsed).chain(content.get("kubelet").cloned());
    let mut sysctls = base.boot_sysctls.clone();
    sysctls.extend(content["sysctls"].as_object().into_iter().flatten().map(|(name, value)| {
        (name.clone(), value.as_str().map_or(value.to_string(), String::from))
    }));
    report["arguments"] = json!(base.arguments);
    report["config"] = json!(base.config.as_ref().map(parsed));
    report["dropIns"] = drop_ins.collect();
    report["sysctls"] = json!(sysctls);
    (report, unread)
}

fn group(node: &LiveNode, count: usize, mut report: Value) -> NodeGroup {
    let nodes = match count {
        1 => format!("node {}", node.name),
        _ => format!("node {} and {} like it", node.name, count - 1),
    };
    if let Some(fields) = report.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    mask(&mut report);
    NodeGroup {
        name: node.pool.as_ref().map_or(nodes.clone(), |pool| format!("pool {pool} ({nodes})")),
        platform: node.platform,
        path: format!("cluster-resources/nodes/{}.json", node.name).into(),
        text: format!("{report:#}\n"),
    }
}
