//! The autoscalers that create machines: Karpenter, Cluster API and cluster-autoscaler.

use jiff::Timestamp;
use poolkeeper_cluster::status::clipped;
use poolkeeper_model::node_labels::{EKS_POOL, KARPENTER_POOL};
use serde_json::Value;

use crate::json::{Labels, LenientJson};
use crate::reader::BlindSpots;
use crate::switch::{self, MACHINES, NODE_POOLS, Switch};
use crate::{Reader, Unreadable};

const NODE_CLAIMS: &str = "/apis/karpenter.sh/v1/nodeclaims";
const AUTOSCALER_STATUS: &str =
    "/api/v1/namespaces/kube-system/configmaps/cluster-autoscaler-status";

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Autoscalers {
    pub claims: Vec<MachineRequest>,
    pub groups: Vec<NodeGroup>,
    /// The switches of Karpenter's NodePools. Each Cluster API Machine has its own.
    pub switches: Vec<Switch>,
    pub blind_spots: BlindSpots,
}

/// A machine that an autoscaler asked for: a Karpenter NodeClaim or a Cluster API Machine.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct MachineRequest {
    pub name: String,
    /// Its NodePool, or its MachineDeployment as NAMESPACE/NAME.
    pub group: Option<String>,
    pub asked: Timestamp,
    /// The id is set once the cloud has created the machine.
    pub provider_id: Option<String>,
    pub node: Option<String>,
    /// The labels that its Node will have, if known. They are dropped once the Node exists.
    pub labels: Labels,
    /// The autoscaler's error messages, while there is no Node.
    pub errors: Vec<String>,
    pub switch: Option<Switch>,
}

/// One of cluster-autoscaler's node groups.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct NodeGroup {
    pub name: String,
    pub target: u32,
    pub never_joined: u32,
    /// Why the autoscaler has backed off from scaling the group up.
    pub backoff_error: Option<String>,
}

impl Autoscalers {
    pub async fn read(reader: &Reader) -> Autoscalers {
        let (claims, pools, machines, status) = tokio::join!(
            reader.list(NODE_CLAIMS, |object| node_claim(&object)),
            reader.list(NODE_POOLS, |object| Some(switch::of_node_pool(&object))),
            reader.list_any(&MACHINES, |object| machine(&object)),
            reader.object(AUTOSCALER_STATUS),
        );
        let mut blind_spots = BlindSpots::default();
        let mut claims = blind_spots.or_record("Karpenter's NodeClaims", claims);
        let switches = blind_spots.or_record("Karpenter's NodePools", pools);
        claims.extend(blind_spots.or_record("Cluster API's Machines", machines));
        let groups = status.and_then(|config_map| groups(config_map["data"]["status"].text()));
        Autoscalers {
            groups: blind_spots.or_record("cluster-autoscaler's status", groups),
            claims,
            switches,
            blind_spots,
        }
    }
}

/// Returns `None` for an object that is being deleted.
fn claim(object: &Value, node: &Value, provider_id: &Value) -> Option<MachineRequest> {
    let (meta, status) = (&object["metadata"], &object["status"]);
    let conditions =
        status["conditions"].items().iter().filter(|condition| condition["status"] != "True");
    let errors = conditions.filter_map(|condition| {
        Some(format!("{}: {}", condition["reason"].text(), condition["message"].non_empty()?))
    });
    let failures = [&status["failureMessage"], &status["deprecated"]["v1beta1"]["failureMessage"]];
    let errors = errors.chain(failures.into_iter().filter_map(Value::non_empty));
    meta["deletionTimestamp"].is_null().then_some(MachineRequest {
        name: meta["name"].non_empty()?,
        asked: meta["creationTimestamp"].time()?,
        provider_id: provider_id.non_empty(),
        node: node.non_empty(),
        errors: errors.filter(|_| node.text().is_empty()).map(|error| clipped(&error)).collect(),
        ..MachineRequest::default()
    })
}

fn node_claim(object: &Value) -> Option<MachineRequest> {
    let (labels, status) = (&object["metadata"]["labels"], &object["status"]);
    let claim = claim(object, &status["nodeName"], &status["providerID"])?;
    Some(MachineRequest {
        group: labels[KARPENTER_POOL].non_empty(),
        labels: if claim.node.is_none() { labels.labels() } else { Labels::new() },
        ..claim
    })
}

fn machine(object: &Value) -> Option<MachineRequest> {
    let claim = claim(object, &object["status"]["nodeRef"]["name"], &object["spec"]["providerID"])?;
    let switch = switch::of_machine(object);
    Some(MachineRequest { group: switch.group.clone(), switch: Some(switch), ..claim })
}

fn groups(status: &str) -> Result<Vec<NodeGroup>, Unreadable> {
    let status: Value = serde_saphyr::from_str(status).unwrap_or_default();
    if status["autoscalerStatus"].is_null() {
        return Err(Unreadable::Failed(
            "not in the YAML format that recent versions write".to_owned(),
        ));
    }
    let group = |group: &Value| {
        let (health, backoff) = (&group["health"], &group["scaleUp"]["backoffInfo"]);
        let error = format!("{}: {}", backoff["errorCode"].text(), backoff["errorMessage"].text());
        NodeGroup {
            name: group["name"].text().to_owned(),
            target: health["cloudProviderTarget"].count(),
            never_joined: health["nodeCounts"]["longUnregistered"].count(),
            backoff_error: (group["scaleUp"]["status"] == "Backoff").then(|| clipped(&error)),
        }
    };
    Ok(status["nodeGroups"].items().iter().map(group).collect())
}

impl NodeGroup {
    /// The name without the URL or the kind that some providers put before it.
    pub fn short_name(&self) -> &str {
        self.name.rsplit('/').next().unwrap_or_default()
    }

    /// Whether the node is in this group. The autoscaler's status lists no nodes, but GKE, AKS and
    /// EKS name groups and nodes after each other.
    pub fn owns(&self, node: &str, labels: &Labels) -> bool {
        const UUID: usize = 36;
        let name = self.short_name();
        let is_of_node_group = |group: &String| {
            let rest = name.strip_prefix("eks-").and_then(|rest| rest.strip_prefix(group.as_str()));
            rest.is_some_and(|suffix| suffix.len() == UUID + 1)
        };
        name.strip_suffix("grp").is_some_and(|stem| stem.ends_with('-') && node.starts_with(stem))
            || name.ends_with("-vmss") && node.starts_with(name)
            || labels.get(EKS_POOL).is_some_and(is_of_node_group)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_autoscalers_status_gives_each_group_and_free_text_is_refused() {
        let status = "autoscalerStatus: Running\nnodeGroups:\n\
            - name: https://example.test/instanceGroups/gke-shop-web-5c1d07aa-grp\n  \
              health: {cloudProviderTarget: 5, nodeCounts: {longUnregistered: 2}}\n  \
              scaleUp: {status: Backoff, backoffInfo: {errorCode: QUOTA_EXCEEDED, errorMessage: out}}\n";
        let group = &groups(status).unwrap()[0];
        assert_eq!((group.target, group.never_joined), (5, 2));
        assert_eq!(group.backoff_error.as_deref(), Some("QUOTA_EXCEEDED: out"));
        assert!(group.owns("gke-shop-web-5c1d07aa-r4tz", &Labels::new()));
        assert!(!group.owns("gke-shop-web-77777777-r4tz", &Labels::new()));
        assert!(groups("Cluster-autoscaler status at 2024-01-01:\nCluster-wide:\n").is_err());
    }

    #[test]
    fn an_eks_group_is_not_taken_for_one_with_a_longer_name() {
        let name = "eks-web-big-0ac5b1de-0000-1111-2222-333344445555".to_owned();
        let group = NodeGroup { name, ..NodeGroup::default() };
        let labels = |node_group: &str| Labels::from([(EKS_POOL.into(), node_group.into())]);
        assert!(group.owns("ip-1", &labels("web-big")) && !group.owns("ip-1", &labels("web")));
    }
}
