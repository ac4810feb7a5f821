//! Starting the control plane, and taking it away from nodes.

use std::fs;

use anyhow::{Context, Result};

use crate::{Host, Lab, TIMEOUT};

const CONFIG: &str = "/etc/kubernetes/kubeadm.yaml";

impl Lab {
    pub(crate) fn start_control_plane(&self) -> Result<()> {
        let host = self.control_plane();
        let version = host.sh("kubeadm version --output=short")?;
        let release = version.trim().split(['-', '+']).next().context("kubeadm has no version")?;
        host.write(CONFIG, format!("{}kubernetesVersion: {release}\n", host.read(CONFIG)?))?;
        host.sh(&format!(
            "nft --file /etc/nftables.conf
             systemctl enable --now etcd registry
             kubeadm init phase certs all --config {CONFIG}
             systemctl enable --now kube-apiserver
             kubeadm init phase kubeconfig all --config {CONFIG}
             systemctl enable --now api-proxy"
        ))?;
        fs::write(self.file("admin.conf"), host.read("/etc/kubernetes/super-admin.conf")?)?;
        fs::write(self.file("ca.crt"), host.read("/etc/kubernetes/pki/ca.crt")?)?;
        let proxy =
            format!("kubeadm kubeconfig user --client-name system:kube-proxy --config {CONFIG}");
        fs::write(self.file("kube-proxy.conf"), host.sh(&proxy)?)?;
        self.push_stock_images()?;
        self.start_api_server()?;

        host.sh(&format!(
            "systemctl enable --now kube-controller-manager kube-scheduler
             kubeadm init phase upload-config all --config {CONFIG}
             kubeadm init phase bootstrap-token --config {CONFIG}"
        ))?;
        // A joining node asks for this signature only every five seconds.
        self.wait_for("the controllers to start", TIMEOUT, || {
            self.fetch("/api/v1/namespaces/default/serviceaccounts/default")?;
            let info = self.fetch("/api/v1/namespaces/kube-public/configmaps/cluster-info")?;
            Ok(info["data"].to_string().contains("jws-kubeconfig"))
        })
    }

    /// Clients are refused until [`Lab::start_api_server`]. etcd keeps running.
    pub fn stop_api_server(&self) -> Result<()> {
        self.control_plane().sh("systemctl stop kube-apiserver").map(drop)
    }

    pub fn start_api_server(&self) -> Result<()> {
        self.control_plane().sh("systemctl start kube-apiserver")?;
        self.wait_for("the API server", TIMEOUT, || {
            self.request("GET", "/readyz", "").map(|_| true)
        })
    }

    /// Gives the API server a second address, which is the one that new nodes are told.
    pub fn move_api_server(&self, address: &str) -> Result<()> {
        self.control_plane().sh(&format!(
            "ip address add {address}/32 dev br0
             cd /etc/kubernetes; rm pki/apiserver.crt pki/apiserver.key
             {{ cat kubeadm.yaml; echo 'apiServer: {{certSANs: [{address}]}}'; }} >moved.yaml
             kubeadm init phase certs apiserver --config moved.yaml
             export KUBECONFIG=super-admin.conf
             kubectl get -n kube-public cm/cluster-info -o yaml | sed s/10.77.0.1/{address}/ | kubectl replace -f -"
        ))?;
        self.stop_api_server()?;
        self.start_api_server()
    }

    /// Silently drops all traffic between the API server and a node or its pods, over reboots too.
    pub fn cut_off(&self, node: &Host) -> Result<()> {
        self.control_plane().sh(&change_cut_off("add", node)).map(drop)
    }

    pub fn reconnect(&self, node: &Host) -> Result<()> {
        // Deleting what is absent is an error, so add it first.
        let script = ["add", "delete"].map(|verb| change_cut_off(verb, node)).join("\n");
        self.control_plane().sh(&script).map(drop)
    }
}

fn change_cut_off(verb: &str, node: &Host) -> String {
    format!("nft '{verb} element ip lab cut_off {{ {}, {} }}'", node.address(), node.pod_range())
}
