//! A machine that joins as cloud-init would have it, with `poolkeeper join`.

use anyhow::{Context, Result, ensure};

use crate::{Host, Lab, TIMEOUT};

pub const API: &str = "10.77.0.1:6443";
pub const TOKEN: &str = "abcdef.0123456789abcdef";
pub const CONTAINERD: &str = "/etc/containerd/config.toml";

pub struct JoiningNode {
    pub host: Host,
    /// The token and the CA's hash, as flags.
    pub credentials: String,
}

impl JoiningNode {
    pub fn boot(lab: &Lab, name: &str) -> Result<JoiningNode> {
        JoiningNode::on(lab, lab.create_node(name)?)
    }

    pub fn on(lab: &Lab, host: Host) -> Result<JoiningNode> {
        lab.copy_poolkeeper_to(&host)?;
        let print = "kubeadm token create --print-join-command --kubeconfig /etc/kubernetes/super-admin.conf";
        let command = lab.control_plane().sh(print)?;
        let hash = command.split_whitespace().last().context("kubeadm printed no command")?;
        let node = JoiningNode {
            host,
            credentials: format!("--token {TOKEN} --discovery-token-ca-cert-hash {hash}"),
        };
        node.restart_containerd(lab)?;
        Ok(node)
    }

    pub fn restart_containerd(&self, lab: &Lab) -> Result<()> {
        self.host.sh("systemctl reset-failed containerd; systemctl restart containerd")?;
        lab.wait_for("containerd", TIMEOUT, || self.host.sh("ctr version").map(|_| true))
    }

    pub fn add_handler(&self, name: &str, runtime_type: &str) -> Result<()> {
        let table = format!("plugins.\"io.containerd.cri.v1.runtime\".containerd.runtimes.{name}");
        let handler =
            format!("[{table}]\nruntime_type = \"{runtime_type}\"\noptions.SystemdCgroup = true\n");
        self.host.write(CONTAINERD, self.host.read(CONTAINERD)? + &handler)
    }

    /// The exit status and standard output of a script that must not print the token.
    pub fn run(&self, script: &str) -> Result<(i32, String)> {
        let output = self.host.command("sh")?.args(["-c", script]).output()?;
        let [stdout, stderr] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        eprint!("{stderr}");
        ensure!(!format!("{stdout}{stderr}").contains(&TOKEN[7..]), "the token is in {stdout}");
        Ok((output.status.code().context("a signal ended it")?, stdout))
    }

    pub fn try_join(&self, args: &str) -> Result<(i32, String)> {
        let for_kubeadm = self.host.kubeadm_flags();
        self.run(&format!("poolkeeper join {} {args} -- {for_kubeadm}", self.credentials))
    }

    pub fn join(&self, args: &str) -> Result<()> {
        let (status, output) = self.try_join(&format!("{API} --timeout 5m {args} 2>&1"))?;
        ensure!(status == 0, "{output}");
        self.host.sh("systemctl enable --now kube-proxy").map(drop)
    }
}
