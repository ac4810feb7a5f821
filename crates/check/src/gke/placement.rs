//! Where the provider's blocks belong.

use poolkeeper_model::MisplacedBlock;
use poolkeeper_terraform::Block;

use super::{CLUSTER, NODE_POOL};

const INLINE_POOL: &str = "node_pool";
const NODE_CONFIG: &str = "node_config";
const AUTOSCALING: &str = "cluster_autoscaling";
const DEFAULTS: &str = "auto_provisioning_defaults";

/// Only these parents are judged. Elsewhere a name may mean another block.
const PARENTS: &[&str] = &[CLUSTER, NODE_POOL, INLINE_POOL, NODE_CONFIG, AUTOSCALING, DEFAULTS];

struct Home {
    blocks: &'static [&'static str],
    parents: &'static [&'static str],
    advice: &'static str,
}

/// Long-standing blocks only, so that a newer provider's additions are never refused.
const HOMES: &[Home] = &[
    Home {
        blocks: &["autoscaling", "network_config", "placement_policy"],
        parents: &[NODE_POOL, INLINE_POOL],
        advice: "directly into the node pool, beside `node_config`",
    },
    Home {
        blocks: &["management", "upgrade_settings"],
        parents: &[NODE_POOL, INLINE_POOL, DEFAULTS],
        advice: "directly into the node pool or, for auto-provisioned pools, into \
            `auto_provisioning_defaults`",
    },
    Home {
        blocks: &[NODE_CONFIG],
        parents: &[CLUSTER, NODE_POOL, INLINE_POOL],
        advice: "directly into the node pool or the cluster",
    },
    Home {
        blocks: &[
            "guest_accelerator",
            "kubelet_config",
            "linux_node_config",
            "sandbox_config",
            "taint",
            "workload_metadata_config",
        ],
        parents: &[NODE_CONFIG],
        advice: "into a pool's `node_config`",
    },
    Home {
        blocks: &["shielded_instance_config"],
        parents: &[NODE_CONFIG, DEFAULTS],
        advice: "into a pool's `node_config` or into `auto_provisioning_defaults`",
    },
    Home {
        blocks: &[
            AUTOSCALING,
            "ip_allocation_policy",
            "private_cluster_config",
            "workload_identity_config",
        ],
        parents: &[CLUSTER],
        advice: "directly into the cluster",
    },
    Home {
        blocks: &[DEFAULTS, "resource_limits"],
        parents: &[AUTOSCALING],
        advice: "directly into the cluster's `cluster_autoscaling`",
    },
];

pub(super) fn misplaced(parent: &Block) -> Vec<MisplacedBlock> {
    if !PARENTS.contains(&parent.name.as_str()) {
        return Vec::new();
    }
    let judge = |block: &Block| {
        let home = HOMES.iter().find(|home| home.blocks.contains(&block.name.as_str()));
        match home.filter(|home| !home.parents.contains(&parent.name.as_str())) {
            None => misplaced(block),
            Some(home) => vec![MisplacedBlock {
                name: block.name.clone(),
                span: block.span,
                parent: parent.name.clone(),
                parent_span: parent.span,
                home: home.advice,
            }],
        }
    };
    parent.blocks.iter().flat_map(judge).collect()
}
