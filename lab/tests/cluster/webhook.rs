//! The webhook behind the real API server. The test plays the Machine Config Operator.

use anyhow::Result;
use poolkeeper_lab::{Lab, NAMESPACE, Run};
use serde_json::{Value, json};

use crate::harness::{Cluster, POOL, TIMEOUT, object};

const GROUP: &str = "machineconfiguration.openshift.io";
const DEPLOYMENT: &str = "deployment/poolkeeper-webhook";

/// Runs kubectl, and gives whether it was admitted, with the refusal or the warnings.
fn attempt(lab: &Lab, args: &[&str]) -> Result<(bool, String)> {
    let mut answer = None;
    // On a busy machine a review can time out, and is then admitted. A dry run shows that harmlessly.
    let run = |extra: &[&str]| {
        let output = lab.kubectl().command()?.args(args).args(extra).output()?;
        anyhow::Ok((output.status.success(), String::from_utf8(output.stderr)?))
    };
    lab.wait_slowly_for("a review", TIMEOUT, || {
        answer = Some(run(&["--dry-run=server"])?)
            .filter(|outcome| !outcome.1.contains("this object was not checked"));
        Ok(answer.is_some())
    })?;
    match answer.unwrap() {
        (true, _) => run(&[]),
        refused => Ok(refused),
    }
}

struct OpenShift<'a>(&'a Lab);

impl OpenShift<'_> {
    fn define_kinds(&self) -> Result<()> {
        let define = |kind| self.0.define_kind(&format!("{GROUP}/v1"), kind, "Cluster");
        ["MachineConfigPool", "MachineConfig", "KubeletConfig"].into_iter().try_for_each(define)
    }

    fn create(&self, kind: &str, metadata: Value, spec: Value) -> Result<()> {
        let object = json!({"apiVersion": format!("{GROUP}/v1"), "kind": kind, "metadata": metadata, "spec": spec});
        self.0.kubectl().apply(object).map(drop)
    }

    fn kubelet_config(&self, name: &str, suffix: &str, settings: Value) -> Result<()> {
        let metadata =
            json!({"name": name, "annotations": {format!("{GROUP}/mc-name-suffix"): suffix}});
        let selector = json!({"matchLabels": {"pool": "worker"}});
        self.create(
            "KubeletConfig",
            metadata,
            json!({"machineConfigPoolSelector": selector, "kubeletConfig": settings}),
        )
    }

    fn patch(&self, object: &str, patch: Value) -> Result<(bool, String)> {
        attempt(self.0, &["patch", object, "--type=merge", "-p", &patch.to_string()])
    }

    fn ask_for(&self, settings: &Value) -> Result<(bool, String)> {
        self.patch("kubeletconfig/compliance", json!({"spec": {"kubeletConfig": settings}}))
    }

    fn set_paused(&self, is_paused: bool) -> Result<(bool, String)> {
        self.patch("machineconfigpool/worker", json!({"spec": {"paused": is_paused}}))
    }

    fn assert_refused(&self, words: &str) -> Result<()> {
        let (is_admitted, text) = self.set_paused(false)?;
        assert!(!is_admitted && text.contains(words), "{words}: {text}");
        Ok(())
    }

    /// Makes a render of these settings the pool's target.
    fn render(&self, hash: &str, settings: &Value, sizing: &str) -> Result<()> {
        let mut conf = settings.clone();
        conf["apiVersion"] = json!("kubelet.config.k8s.io/v1beta1");
        conf["kind"] = json!("KubeletConfiguration");
        let file = |path: &str, text: &str| {
            let encoded = String::from_iter(text.bytes().map(|byte| format!("%{byte:02X}")));
            json!({"path": path, "contents": {"source": format!("data:,{encoded}")}})
        };
        let files = [
            file("/etc/node-sizing-enabled.env", sizing),
            file("/etc/kubernetes/kubelet.conf", &conf.to_string()),
        ];
        let name = format!("rendered-worker-{hash}");
        let metadata = json!({"name": name, "annotations": {format!("{GROUP}/release-image-version"): "4.10.3"}});
        self.create("MachineConfig", metadata, json!({"config": {"storage": {"files": files}}}))?;
        let patch = json!({"spec": {"configuration": {"name": name}}}).to_string();
        self.0
            .kubectl()
            .run(&["patch", "machineconfigpool/worker", "--type=merge", "-p", &patch])
            .map(drop)
    }
}

#[test]
fn on_openshift_every_early_unpause_is_refused_and_the_last_is_allowed() -> Result<()> {
    let lab = Lab::for_test(1)?;
    let (openshift, kubectl) = (OpenShift(&lab), lab.kubectl());
    openshift.define_kinds()?;
    let image = lab.push_poolkeeper()?;
    let install = ["install", "--webhook-only", "--pause-bad-renders", "--image", &image];
    // As OpenShift does, we choose the pod's user.
    let manifests = lab.poolkeeper(&install)?.run()?;
    kubectl.apply(
        manifests.replace("runAsNonRoot: true", "runAsNonRoot: true, runAsUser: 1000650000"),
    )?;
    kubectl.run(&["rollout", "status", DEPLOYMENT, "-n", NAMESPACE, "--timeout=300s"])?;
    lab.wait_for_webhook("reached")?;

    let roles = json!({"matchLabels": {format!("{GROUP}/role"): "worker"}});
    let metadata = json!({"name": "worker", "labels": {"pool": "worker"}});
    openshift.create(
        "MachineConfigPool",
        metadata,
        json!({"paused": true, "machineConfigSelector": roles}),
    )?;
    openshift.kubelet_config("shadowed", "", json!({"maxPods": 77}))?;
    openshift.kubelet_config("compliance", "1", json!({}))?;
    openshift.render("0", &json!({}), "")?;

    // The render is always one patch behind.
    let mut rendered = json!({});
    let patches = [
        ("evictionSoft", "memory.available", "500Mi", "grace period"),
        ("evictionSoftGracePeriod", "memory.available", "90s", ""),
        ("evictionSoft", "nodefs.available", "10%", "grace period"),
        ("evictionSoftGracePeriod", "nodefs.available", "90s", ""),
    ];
    for (step, (field, signal, value, warning)) in patches.into_iter().enumerate() {
        let (is_admitted, text) = openshift.ask_for(&json!({field: {signal: value}}))?;
        assert!(is_admitted && text.contains(warning), "{text}");
        openshift.assert_refused(&format!("`{field}` ({signal})"))?;
        rendered[field][signal] = json!(value.replace("90s", "1m30s"));
        openshift.render(&format!("a{step}"), &rendered, "")?;
        if !warning.is_empty() {
            openshift.assert_refused("has no grace period")?;
        }
    }
    openshift.ask_for(&json!({"readOnlyPort": 0, "protectKernelDefaults": false, "systemReserved": {"memory": "2Gi"}}))?;
    openshift.assert_refused("`systemReserved` (memory)")?;
    openshift.render("b", &rendered, "NODE_SIZING_ENABLED=false\nSYSTEM_RESERVED_MEMORY=2Gi\n")?;
    assert_eq!(openshift.set_paused(false)?, (true, String::new()));

    // A change for this node's pool keeps what the winning KubeletConfig has.
    let notes =
        ["currentConfig", "desiredConfig"].map(|key| format!("{GROUP}/{key}=rendered-worker-b"));
    kubectl.run(&["annotate", "node/node-1", &notes[0], &notes[1]])?;
    let scan =
        lab.poolkeeper(&["scan", "--cluster", "--remediate", "--profile=strict"])?.output()?;
    let change = String::from_utf8([scan.stdout, scan.stderr].concat())?;
    for words in ["name: compliance", "2Gi", "protectKernelDefaults: true", "kind: MachineConfig"] {
        assert!(change.contains(words), "{words}: {change}");
    }

    let invalid = json!({"evictionSoft": {"imagefs.available": "20%"}});
    let (is_admitted, text) = openshift.ask_for(&invalid)?;
    assert!(!is_admitted && text.contains("rolled out to worker"), "{text}");

    // A bad render that follows the unpause.
    openshift.render("c", &invalid, "")?;
    let pool = || lab.fetch(&format!("/apis/{GROUP}/v1/machineconfigpools/worker"));
    let wait_for_event = |reason: &str| {
        lab.wait_for(reason, TIMEOUT, || {
            let events = lab.fetch_items("/api/v1/namespaces/default/events")?;
            Ok(events.iter().any(|event| event["reason"] == reason))
        })
    };
    wait_for_event("PausedBadRender")?;
    assert_eq!(pool()?["spec"]["paused"], true);
    let status = json!({"status": {"machineCount": 3}}).to_string();
    kubectl.run(&["patch", "machineconfigpool/worker", "--type=merge", "-p", &status])?;
    openshift.assert_refused("poolkeeper.dev/override=rendered-worker-c")?;
    kubectl.run(&[
        "annotate",
        "machineconfigpool/worker",
        "poolkeeper.dev/override=rendered-worker-c",
    ])?;
    assert!(openshift.set_paused(false)?.0);
    wait_for_event("BadRender")?;
    assert_eq!(pool()?["spec"]["paused"], false);
    assert!(openshift.set_paused(true)?.0);
    openshift.render("d", &invalid, "")?;
    openshift.assert_refused("rendered-worker-d")?;

    kubectl.run(&["scale", DEPLOYMENT, "-n", NAMESPACE, "--replicas=0"])?;
    lab.wait_for("its pods to go", TIMEOUT, || Ok(lab.poolkeeper_pods("")?.is_empty()))?;
    lab.wait_for_webhook("not-reached")?;
    assert!(openshift.set_paused(false)?.0 && openshift.ask_for(&invalid)?.0);
    lab.poolkeeper(&["uninstall"])?.run()?;
    assert!(kubectl.list(&["validatingwebhookconfigurations"])?.is_empty());
    Ok(())
}

pub fn an_invalid_node_config_is_refused_before_and_after_a_rotation(
    cluster: &Cluster,
) -> Result<()> {
    let kubectl = cluster.kubectl();
    kubectl.run(&["rollout", "status", DEPLOYMENT, "-n", NAMESPACE, "--timeout=300s"])?;
    cluster.wait_for_webhook("reached")?;
    kubectl.apply(object("NodeConfig", "a", json!({"pools": [POOL]})))?;
    let edit = |kubelet: Value| {
        let patch = json!({"spec": {"kubelet": kubelet}}).to_string();
        attempt(cluster, &["patch", "nodeconfig/a", "--type=merge", "-p", &patch])
    };
    let assert_refused = |kubelet: Value, words: &str| {
        let (is_admitted, text) = edit(kubelet)?;
        assert!(!is_admitted && text.contains(words), "{text}");
        anyhow::Ok(())
    };
    let soft = json!({"evictionSoft": {"memory.available": "200Mi"}});
    assert_refused(soft.clone(), "has no grace period")?;
    assert_refused(json!({"protectKernelDefaults": true}), "vm.overcommit_memory")?;

    let secret =
        || cluster.fetch(&format!("/api/v1/namespaces/{NAMESPACE}/secrets/poolkeeper-webhook-tls"));
    let next = secret()?["data"]["next.crt"].take();
    let long_ago =
        std::process::Command::new("date").args(["-u", "-d-100 days", "+%FT%TZ"]).run()?;
    let patch = json!({"stringData": {"rotated": long_ago.trim()}}).to_string();
    kubectl.run(&["patch", "secret/poolkeeper-webhook-tls", "-n", NAMESPACE, "-p", &patch])?;
    cluster.wait_for("the rotation", TIMEOUT, || Ok(secret()?["data"]["tls.crt"] == next))?;
    assert_refused(json!({"maxPod": 60}), "maxPod")?;

    cluster.edit_pool(json!({"paused": true}))?;
    let (is_admitted, text) = edit(soft)?;
    assert!(is_admitted && text.contains("has no grace period"), "{text}");
    Ok(())
}
