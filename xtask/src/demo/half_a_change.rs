use anyhow::{Result, ensure};
use poolkeeper_lab::{Lab, Run, TIMEOUT, object};
use serde_json::json;

use super::output::{say, show, show_kubectl};

const CONFIG: &str = "/var/lib/kubelet/config.yaml";
const HEALTH: &str = "curl -fsm2 127.0.0.1:10248/healthz";

pub fn play(lab: &Lab) -> Result<()> {
    let node = lab.node("node-1")?;
    let soft = json!({"memory.available": "200Mi"});

    say("Without poolkeeper, evictionSoft is set without its grace period, and the kubelet exits.");
    let before = node.read(CONFIG)?;
    node.write(CONFIG, format!("{before}evictionSoft: {soft}\n"))?;
    node.sh("systemctl restart kubelet")?;
    let fatal_line = "journalctl -u kubelet -o cat | grep 'grace period' | tail -n 1";
    lab.wait_for("the kubelet to die", TIMEOUT, || Ok(!node.sh(fatal_line)?.is_empty()))?;
    show(fatal_line, &node.sh(fatal_line)?);
    node.write(CONFIG, before)?;
    node.sh("systemctl restart kubelet")?;
    lab.wait_for("the kubelet", TIMEOUT, || node.sh(HEALTH).map(|_| true))?;

    say("With poolkeeper, the incomplete change is rejected.");
    let selector = json!({"matchLabels": {"kubernetes.io/hostname": node.name()}});
    let pace = json!({"soak": "1s", "steadyFor": "3s"});
    let pool = json!({"nodeSelector": selector, "mode": "Manage", "rollout": pace});
    lab.kubectl().apply(object("Pool", "workers", pool))?;
    lab.wait_for_webhook("reached")?;
    let mut change = object("NodeConfig", "eviction", json!({"pools": ["workers"]}));
    change["spec"]["kubelet"] = json!({"evictionSoft": soft});
    let mut refusal = String::new();
    lab.wait_for("a refusal", TIMEOUT, || {
        let mut apply = lab.kubectl().command()?;
        apply.args(["create", "--dry-run=server", "-f-"]);
        let error = apply.run_with_input(change.to_string().as_bytes()).err();
        refusal = error.map(|error| error.to_string()).unwrap_or_default();
        Ok(refusal.contains("has no grace period"))
    })?;
    let (_, refusal) = refusal.split_once('\n').unwrap_or_default();
    show("kubectl create --dry-run=server -f half.yaml", refusal);

    say("The complete change rolls out.");
    change["spec"]["kubelet"]["evictionSoftGracePeriod"] = json!({"memory.available": "90s"});
    show("kubectl apply -f whole.yaml", &lab.kubectl().apply(change)?);
    lab.wait_for("the rollout", TIMEOUT, || {
        let status = &lab.fetch("/apis/poolkeeper.dev/v1alpha1/pools/workers")?["status"];
        Ok(status["state"] == "Updated" && status["rollout"]["target"] != "none")
    })?;
    ensure!(lab.configz(node.name())?["evictionSoft"] == soft, "the change was not applied");
    show_kubectl(lab, &["get", "pools"])
}
