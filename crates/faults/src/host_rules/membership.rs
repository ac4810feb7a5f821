//! The name that the machine would take, and what an earlier join has left on either side.

use poolkeeper_model::evidence::Confidence::{Certain, Likely, Possible};
use poolkeeper_model::host::{
    HostFacts, Leftover, MAX_NODE_NAME_LENGTH, is_valid_node_name, paths,
};

use super::finding::HostFinding;

pub(super) fn name_invalid(host: &HostFacts) -> Option<HostFinding> {
    let name = host.membership.node_name.as_ref()?;
    let message = format!(
        "{name:?} is not a valid node name. A node name has at most {MAX_NODE_NAME_LENGTH} \
        characters: lower-case letters, digits, dashes and dots."
    );
    (!is_valid_node_name(name) && !host.membership.is_joined)
        .then(|| HostFinding::new(Certain, message, "name", name))
}

pub(super) fn name_taken(host: &HostFacts) -> Option<HostFinding> {
    let (name, node) =
        (host.membership.node_name.as_ref()?, host.api_server.existing_node.as_ref()?);
    let message = format!(
        "The cluster already has a Node named {name}. This machine would take over that Node, with \
        its labels and taints, and would skip every gate."
    );
    let state = if node.is_ready { "Ready" } else { "not Ready" };
    let quote = format!("the Node {name} was created at {}, and is {state}", node.created);
    Some(HostFinding::new(Certain, message, "api", quote))
}

pub(super) fn leftovers(host: &HostFacts) -> Vec<HostFinding> {
    let finding = |leftover: &Leftover| {
        let (confidence, message) = match leftover {
            Leftover::ApiServerManifest => (
                Likely,
                "The kubelet would start a control plane that is left over from an earlier \
                cluster.",
            ),
            // A join that was cut short leaves the certificate too, and may go on with it.
            Leftover::ClientCertificate => {
                (Possible, "The kubelet still has the client certificate from an earlier join.")
            }
            Leftover::PodBridge => (
                Possible,
                "The bridge cni0 is left over from an earlier join. If the node gets a different \
                pod IP range, no pod will start. Run `ip link delete cni0`.",
            ),
        };
        HostFinding::new(confidence, message, leftover.path(), "it exists")
    };
    host.membership.leftovers.iter().filter(|_| !host.membership.is_joined).map(finding).collect()
}

/// kubeadm keeps an existing CA file, and the kubelet then shuts its API server out.
pub(super) fn foreign_ca(host: &HostFacts) -> Option<HostFinding> {
    let message = "This machine still has the CA of another cluster.";
    host.membership.has_foreign_ca.then(|| {
        HostFinding::new(Certain, message, paths::CA_CERTIFICATE, "it is not this cluster's CA")
    })
}

/// A machine that is to join, and has a kubelet's credentials, must already be that Node.
pub(super) fn stale_credentials(host: &HostFacts) -> Option<HostFinding> {
    let name = host.membership.node_name.as_ref()?;
    let denial = host.membership.own_node_denial.as_ref()?;
    let message = format!(
        "This machine has credentials from an earlier join, and they do not identify it as the \
        Node {name}."
    );
    Some(HostFinding::new(Likely, message, paths::KUBECONFIG, denial))
}
