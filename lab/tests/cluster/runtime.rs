//! Files and handlers that containerd would ignore, on containerd 1 and 2.

use anyhow::Result;
use poolkeeper_lab::joining::CONTAINERD;
use poolkeeper_lab::{Host, Lab};
use serde_json::json;

use crate::harness::{Cluster, TIMEOUT, message};

const HOSTS: &str = "/etc/containerd/certs.d/mirror.example/hosts.toml";
const IMPORT: &str = "/etc/containerd/conf.d/gpu.toml";

fn importing(config: &str, pattern: &str) -> String {
    config.replacen('\n', &format!("\nimports = [\"{pattern}\"]\n"), 1)
}

/// A file of version 3, as a GPU's toolkit writes it.
fn defining(handler: &str) -> String {
    let table = format!("plugins.\"io.containerd.cri.v1.runtime\".containerd.runtimes.{handler}");
    format!("version = 3\n[{table}]\nruntime_type = \"io.containerd.gpu.v1\"\n")
}

fn restart_with(host: &Host, config: &str, import: &str) -> Result<()> {
    host.write(IMPORT, import)?;
    host.write(CONTAINERD, config)?;
    host.sh("systemctl reset-failed containerd; systemctl restart containerd").map(drop)
}

#[test]
fn a_registry_file_or_a_handler_counts_only_if_containerd_takes_it() -> Result<()> {
    let lab = Lab::for_test(0)?;
    let (new, old) = (lab.create_node("new")?, lab.create_node_with_containerd_1("old")?);
    let (version_3, version_2) = (new.read(CONTAINERD)?, old.read(CONTAINERD)?);
    // The lab's registry speaks plain HTTP, so it must be named in one way or the other.
    let mirror = "mirrors.\"registry.lab.example:5000\".endpoint = [\"http://10.77.0.1:5000\"]";
    let ignoring = version_2.replace("config_path = \"/etc/containerd/certs.d\"", mirror);
    restart_with(&old, &importing("version = 2\n", IMPORT), &ignoring)?;
    // containerd 2.1 lets the handlers in an import of version 2 count only if it finds no others.
    let (rest, _) = version_3.split_once(".containerd.runtimes").unwrap();
    let without_handlers = &rest[..rest.rfind('[').unwrap()];
    restart_with(&new, &importing(without_handlers, "conf.d/*.toml"), &version_2)?;
    for (node, version) in [(&new, "containerd://2."), (&old, "containerd://1.")] {
        lab.join(node)?;
        let runtime =
            &lab.node_object(node.name())?["status"]["nodeInfo"]["containerRuntimeVersion"];
        assert!(runtime.as_str().unwrap().starts_with(version), "{runtime}");
    }
    lab.install_poolkeeper()?;

    let cluster = Cluster::in_lab(lab)?;
    let handler =
        json!({"runtimeType": "io.containerd.runc.v2", "options": {"SystemdCgroup": true}});
    let files = json!({HOSTS: {"content": "[host.\"https://cache.example\"]\n"}});
    cluster.configure("mirror", json!({"files": files, "runtimeHandlers": {"second": handler}}))?;
    let status = cluster.wait_for_pool("a verdict", |status| {
        status["state"] == "Invalid" || status["rollout"]["target"] != "none"
    })?;
    for words in ["`config_path`", IMPORT, "settings for runc", "conf.d/*.toml"] {
        assert!(message(&status, "Valid").contains(words), "{words}: {status:#}");
    }
    assert!(old.read(HOSTS).is_err() && new.read(HOSTS).is_err());

    // `containerd config dump` on containerd 1 leaves a file that imports itself.
    restart_with(&old, &importing(&version_2, CONTAINERD), "")?;
    restart_with(&new, &importing(&version_3, "conf.d/*.toml"), &defining("gpu"))?;
    cluster.wait_for_rollout("none", |_| {})?;
    assert!(old.read(HOSTS).is_ok() && old.sh("containerd config dump")?.contains("second"));
    cluster.wait_for_node("new", "the handlers that its kubelet sees", |node| {
        let handlers = node["status"]["runtimeHandlers"].to_string();
        handlers.contains("second") && handlers.contains("gpu")
    })?;

    // The agent has not seen an import that containerd has not read yet, but the guard asks again.
    let before = new.read(CONTAINERD)?;
    new.write(IMPORT, defining("third"))?;
    cluster.configure("more", json!({"runtimeHandlers": {"third": handler}}))?;
    let status =
        cluster.wait_for_pool("the failure", |status| status["rollout"]["failures"].is_array())?;
    let failure = &status["rollout"]["failures"][0];
    assert!(failure["message"].as_str().unwrap().contains("drop or override"), "{failure:#}");
    assert_eq!(new.read(CONTAINERD)?, before);

    restart_with(&new, &before, &defining("second"))?;
    cluster.wait_for("the drift", TIMEOUT, || {
        Ok(message(&cluster.pool()?, "Drifted")
            .contains("no longer has the runtime handler second"))
    })
}
