use anyhow::{Result, ensure};
use poolkeeper_lab::{JoiningNode, Lab};

use super::output::{say, show, show_kubectl};

pub const ADDRESS: &str = "172.17.0.2";

pub fn play(lab: &Lab) -> Result<()> {
    let new = JoiningNode::boot(lab, "bridged")?;
    new.host.sh("ip link add docker0 up type bridge; ip address add 172.17.0.1/16 dev docker0")?;

    say("Without poolkeeper, kubeadm hangs, and the node never appears in the cluster.");
    let join = format!("kubeadm join {ADDRESS}:6443");
    let script = format!("timeout 10 {join} {} --skip-phases preflight 2>&1", new.credentials);
    let (status, output) = new.run(&script)?;
    ensure!(status == 124, "kubeadm did not hang: {output}");
    show(&format!("timeout 10 {join} ..."), &output);
    show_kubectl(lab, &["get", "nodes"])?;

    say("With poolkeeper, the join stops and says why.");
    let (status, report) = new.try_join(&format!("{ADDRESS}:6443 --timeout 8s 2>&1"))?;
    ensure!(status == 1 && report.contains("control-plane-range-shadowed"), "{report}");
    show(&format!("poolkeeper join {ADDRESS}:6443 ..."), &report);
    lab.delete_node(new.host.name())
}
