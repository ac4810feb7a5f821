//! The chart, with real Helm, and what else a release holds.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use poolkeeper_lab::{Image, Lab, NAMESPACE, Run, binary};
use serde_json::json;

use crate::harness::{Cluster, DROP_IN, POOL, TIMEOUT, kubelet_invocation};
use crate::installation::assert_nothing_is_left;

const SWITCHES: [(&str, &str); 4] = [
    ("--manage", "manage"),
    ("--webhook-only", "webhookOnly"),
    ("--cert-manager", "certManager"),
    ("--pause-bad-renders", "pauseBadRenders"),
];

/// Each document but the namespace, which Helm cannot own, without Helm's own comments.
fn documents(text: &str) -> BTreeSet<String> {
    let clean = |document: &str| {
        let lines =
            document.lines().filter(|line| !line.is_empty() && !line.starts_with("# Source:"));
        Vec::from_iter(lines).join("\n")
    };
    let all = text.split("---\n").map(clean);
    all.filter(|document| !document.is_empty() && !document.contains("\nkind: Namespace\n"))
        .collect()
}

fn assert_it_renders_what_install_prints(lab: &Lab, chart: &str) -> Result<()> {
    // The first two switches exclude each other.
    for bits in (0..1 << SWITCHES.len()).filter(|bits| bits & 3 != 3) {
        let mut install = lab.poolkeeper(&["install", "--image=a", "--namespace=b"])?;
        let mut template = lab.helm(&["template", chart, "--no-hooks", "--set=image=a", "-nb"])?;
        for (_, (flag, value)) in
            SWITCHES.iter().enumerate().filter(|switch| bits >> switch.0 & 1 == 1)
        {
            install.arg(flag);
            template.arg(format!("--set={value}=true"));
        }
        let (printed, rendered) = (documents(&install.run()?), documents(&template.run()?));
        let different = Vec::from_iter(printed.symmetric_difference(&rendered));
        assert!(printed.len() > 5 && different.is_empty(), "{install:?}: {different:#?}");
    }
    let both = ("image=a,manage=true,webhookOnly=true", "schema");
    for (values, complaint) in [both, ("certManager=true", "set image"), ("image=a,imag=b", "imag")]
    {
        let refusal = lab.helm(&["template", chart, "--set", values])?.run().unwrap_err();
        assert!(
            refusal.to_string().split_once("Error").unwrap().1.contains(complaint),
            "{refusal}"
        );
    }
    Ok(())
}

#[test]
fn the_chart_is_installed_upgraded_and_removed_in_mid_rollout() -> Result<()> {
    let (lab, folder) = (Lab::for_test(1)?, tempfile::tempdir()?);
    let (chart, image) = (folder.path().to_str().unwrap(), Image::of_poolkeeper()?);
    lab.poolkeeper(&["install", "--chart", chart])?.run()?;
    lab.helm(&["lint", "--strict", "--set=image=a", chart])?.run()?;
    assert_it_renders_what_install_prints(&lab, chart)?;

    let release = |lab: &Lab, verb: &str, values: &str| {
        let mut helm = lab.helm(&[verb, "poolkeeper", chart, "-n", NAMESPACE, "--set", values])?;
        helm.args(["--create-namespace", "--wait", "--timeout=5m"]).run()
    };
    release(&lab, "install", &format!("manage=true,image={}", lab.push_image("old", image)?))?;
    lab.wait_for_agents()?;
    let cluster = Cluster::in_lab(lab)?;
    let node = cluster.node("node-1")?;
    cluster.configure("logs", json!({"kubelet": {"containerLogMaxFiles": 7}}))?;
    let (revision, run) = (cluster.wait_for_rollout("none", |_| {})?, kubelet_invocation(&node));

    let new = cluster.push_image("new", image)?;
    release(&cluster, "upgrade", &format!("manage=true,image={new},pauseBadRenders=true"))?;
    cluster.wait_for("the old pods to go", TIMEOUT, || {
        let pods = cluster.poolkeeper_pods("")?;
        Ok(pods.iter().all(|pod| pod["spec"]["containers"][0]["image"] == new))
    })?;
    cluster.wait_for_webhook("reached")?;
    cluster.edit_pool(json!({"rollout": {"steadyFor": "20s"}}))?;
    assert_eq!(cluster.wait_for_state("Updated")?["rollout"]["target"], revision);
    assert_eq!(kubelet_invocation(&node), run);
    let (status, text) = cluster.cli_status(&["uninstall"])?;
    assert!(status == 2 && text.contains("helm uninstall poolkeeper"), "{text}");

    cluster.configure("pods", json!({"kubelet": {"maxPods": 60}}))?;
    cluster.wait_for("the drop-in", TIMEOUT, || Ok(node.read(DROP_IN)?.contains("maxPods")))?;
    cluster.helm(&["uninstall", "poolkeeper", "-n", NAMESPACE, "--wait"])?.run()?;
    assert_nothing_is_left(&cluster)?;
    assert_eq!(cluster.configz("node-1")?["maxPods"], 60);
    Ok(())
}

pub fn the_image_archive_runs_in_containerd_and_kubectl_finds_the_plugin(
    cluster: &Cluster,
) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (node, archive) = (cluster.node("node-1")?, folder.path().join("image.tar"));
    Image::of_poolkeeper()?.save("localhost/poolkeeper:saved", &archive)?;
    node.command("ctr")?
        .args(["--namespace=k8s.io", "images", "import", "-"])
        .run_with_input(&std::fs::read(archive)?)?;
    let pod =
        ["run", "p", "--restart=Never", "--image=localhost/poolkeeper:saved", "--", "--version"];
    cluster.kubectl().run(&pod)?;
    cluster.wait_slowly_for("its version", TIMEOUT, || {
        Ok(cluster.kubectl().run(&["logs", "p"])?.starts_with("poolkeeper "))
    })?;

    std::os::unix::fs::symlink(binary()?, folder.path().join("kubectl-poolkeeper"))?;
    let path = std::env::join_paths([folder.path(), Path::new("/usr/bin")])?;
    let plugin = |args: &[&str]| {
        cluster.kubectl().command()?.env("PATH", &path).arg("poolkeeper").args(args).run()
    };
    assert!(plugin(&["status"])?.contains(POOL));
    assert!(plugin(&["status", "--help"])?.contains("Usage: kubectl poolkeeper status"));
    Ok(())
}
