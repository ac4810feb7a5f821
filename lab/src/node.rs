//! Worker nodes, which join as kubeadm joins them.

use std::os::unix::fs::symlink;
use std::{fs, thread};

use anyhow::{Context, Result};
use serde_json::json;

use crate::host::Kind;
use crate::{Host, Lab, TIMEOUT, condition, tools};

/// The token is the one in `kubeadm.yaml`.
const JOIN: &str = "kubeadm join 10.77.0.1:6443 --token abcdef.0123456789abcdef \
                    --discovery-token-unsafe-skip-ca-verification";

impl Lab {
    pub fn nodes(&self) -> Vec<Host> {
        let control_plane = self.control_plane();
        self.hosts().into_iter().filter(|host| host.name() != control_plane.name()).collect()
    }

    pub fn node(&self, name: &str) -> Result<Host> {
        let node = self.nodes().into_iter().find(|node| node.name() == name);
        node.with_context(|| format!("the lab has no node {name}"))
    }

    /// Returns when the node is Ready.
    pub fn add_node(&self, name: &str) -> Result<Host> {
        self.add_nodes(&[name.to_owned()])?;
        self.node(name)
    }

    /// Boots a host with containerd running and no kubelet yet, to be changed before [`Lab::join`].
    pub fn create_node(&self, name: &str) -> Result<Host> {
        let node = self.reserve_node(name, Kind::Namespaces)?;
        self.provision(&node, &["node"])?;
        Ok(node)
    }

    /// As [`Lab::create_node`], with the machine's own containerd 1 and a file of version 2.
    pub fn create_node_with_containerd_1(&self, name: &str) -> Result<Host> {
        let node = self.reserve_node(name, Kind::Namespaces)?;
        self.provision(&node, &["node", "containerd-1"])?;
        Ok(node)
    }

    /// As [`Lab::create_node`], in an emulated machine that has its own kernel.
    pub fn create_emulated_node(&self, name: &str) -> Result<Host> {
        let root = self.file("emulated-root");
        if !root.exists() {
            symlink(tools::emulated_root()?, root)?;
        }
        let node = self.reserve_node(name, Kind::Emulated)?;
        self.provision(&node, &["node"])?;
        Ok(node)
    }

    /// Runs `kubeadm join`. The node is registered on return, and may not be Ready.
    pub fn join(&self, node: &Host) -> Result<()> {
        let join = format!("{JOIN} {}", node.kubeadm_flags());
        node.sh(&format!("systemctl enable kubelet; {join}; systemctl enable --now kube-proxy"))
            .with_context(|| self.diagnostics())?;
        self.wait_for("the Node", TIMEOUT, || self.opt_in(node.name()).map(|()| true))
    }

    /// Deletes a node as an autoscaler does, without a drain: the machine vanishes, and then its
    /// Node.
    pub fn delete_node(&self, name: &str) -> Result<()> {
        let node = self.node(name)?;
        self.reconnect(&node)?;
        node.destroy()?;
        self.kubectl()
            .run(&["delete", "node", name, "--ignore-not-found", "--wait=false"])
            .map(drop)
    }

    /// Waits until the Node is Ready and reports the host's present boot.
    pub fn wait_until_ready(&self, node: &Host) -> Result<()> {
        self.wait_for(&format!("{} to be Ready", node.name()), TIMEOUT, || {
            let object = self.node_object(node.name())?;
            Ok(condition(&object, "Ready") == Some("True")
                && object["status"]["nodeInfo"]["bootID"] == node.boot_id()?)
        })
    }

    pub(crate) fn add_nodes(&self, names: &[String]) -> Result<()> {
        let nodes = names
            .iter()
            .map(|name| self.reserve_node(name, Kind::Namespaces))
            .collect::<Result<Vec<_>>>()?;
        let add = |node| {
            self.provision(node, &["node"])?;
            self.join(node)?;
            self.wait_until_ready(node)
        };
        thread::scope(|scope| {
            let threads: Vec<_> = nodes.iter().map(|node| scope.spawn(move || add(node))).collect();
            let mut results = threads.into_iter().map(|thread| thread.join());
            results.try_for_each(|result| {
                result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
        })
    }

    fn reserve_node(&self, name: &str, kind: Kind) -> Result<Host> {
        let hosts = self.hosts();
        let free = (11..=254).find(|number| hosts.iter().all(|host| host.number() != *number));
        Host::create(&self.file("hosts"), name, free.context("the lab has no address left")?, kind)
    }

    fn provision(&self, node: &Host, roles: &[&str]) -> Result<()> {
        node.first_boot(roles, Some(&self.control_plane()))?;
        let network = json!({"cniVersion": "1.0.0", "name": "pods", "plugins": [
            {"type": "bridge", "bridge": "cni0", "isDefaultGateway": true, "hairpinMode": true,
             "ipam": {"type": "host-local", "dataDir": "/run/cni-addresses",
                      "ranges": [[{"subnet": node.pod_range()}]]}},
        ]});
        node.write("/etc/cni/net.d/10-pods.conflist", network.to_string())?;
        node.trust_registries()?;
        // A real host runs this at boot. It lets the group adm read the journal.
        node.sh("systemd-tmpfiles --create --prefix=/var/log/journal systemd.conf")?;
        node.write("/etc/kubernetes/kube-proxy.conf", fs::read(self.file("kube-proxy.conf"))?)?;
        node.sh("mkdir /etc/kubernetes/manifests; systemctl enable --now containerd").map(drop)
    }
}

impl Host {
    /// A host in namespaces skips kubeadm's preflight, which would judge the machine's kernel.
    pub(crate) fn kubeadm_flags(&self) -> &'static str {
        if self.is_emulated() { "" } else { "--skip-phases preflight" }
    }
}
