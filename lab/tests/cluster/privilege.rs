//! What the default install cannot do, and what it takes to change a host.

use anyhow::Result;
use poolkeeper_lab::{Lab, NAMESPACE, OPT_IN, Run, condition};
use serde_json::{Value, json};

use crate::harness::{Cluster, DROP_IN, POOL, TIMEOUT, kubelet_invocation, object};

fn as_account(name: &str) -> String {
    format!("--as=system:serviceaccount:{NAMESPACE}:poolkeeper-{name}")
}

/// The check polls, since a pod that is being replaced still counts.
pub fn assert_nothing_is_privileged(lab: &Lab) -> Result<()> {
    lab.wait_for("unprivileged pods alone", TIMEOUT, || {
        let pods = lab.poolkeeper_pods("")?;
        Ok(pods.iter().map(|pod| &pod["spec"]).all(|spec| {
            let context = &spec["containers"][0]["securityContext"];
            let mut mounts = spec["containers"][0]["volumeMounts"].as_array().into_iter().flatten();
            spec["securityContext"]["runAsNonRoot"] == true
                && spec["hostPID"].is_null()
                && context["privileged"].is_null()
                && context["capabilities"] == json!({"drop": ["ALL"]})
                && mounts.all(|mount| mount["readOnly"] == true)
        }))
    })?;
    for account in ["operator", "agent", "webhook"] {
        let ask = ["auth", "can-i", "get", "nodes", "--subresource=proxy", &as_account(account)];
        assert_eq!(lab.kubectl().command()?.args(ask).output()?.stdout, b"no\n", "{account}");
    }
    Ok(())
}

fn assert_refused(lab: &Lab, args: &[&str], words: &str) {
    let refusal = lab.kubectl().run(args).expect_err(&args.join(" ")).to_string();
    assert!(refusal.contains(words), "{refusal}");
}

fn only_an_administrator_opts_a_node_in(lab: &Lab) -> Result<()> {
    lab.kubectl().run(&["label", "node/node-1", &format!("{OPT_IN}-")])?;
    let patch = json!({"metadata": {"labels": {OPT_IN: "manage"}}}).to_string();
    let label = ["patch", "node/node-1", "--type=merge", "-p", &patch];
    let operator = as_account("operator");
    // kubectl reads what it is to patch.
    lab.kubectl().run(&[
        "create",
        "clusterrole",
        "read",
        "--verb=get",
        "--resource=nodes/status",
    ])?;
    let binding = ["read", "--clusterrole=read", "--group=system:serviceaccounts"];
    lab.kubectl().run(&[&["create", "clusterrolebinding"], &binding[..]].concat())?;
    for who in [&[&*operator][..], &[&operator, "--subresource=status"]] {
        assert_refused(lab, &[&label, who].concat(), "not allowed to change node labels");
    }
    let kubelet = ["--as=system:node:node-1", "--as-group=system:nodes"];
    assert_refused(lab, &[&label[..], &kubelet].concat(), "not allowed to modify labels");
    // NodeRestriction does not take a user outside system:nodes for a kubelet, so only the
    // admission policy refuses this.
    let unrestricted = ["--as=system:node:node-1", "--as-group=system:masters"];
    assert_refused(lab, &[&label[..], &unrestricted].concat(), "a kubelet is not allowed to set");
    Ok(())
}

fn the_webhook_changes_only_its_bundle(lab: &Lab) -> Result<()> {
    for kind in ["validating", "mutating"] {
        let name = format!("{kind}webhookconfiguration/poolkeeper");
        let path = format!(
            "/apis/admissionregistration.k8s.io/v1/{kind}webhookconfigurations/poolkeeper?dryRun=All"
        );
        let replace = |edit: &dyn Fn(&mut Value)| {
            let mut configuration = lab.kubectl().get(&[&name])?;
            edit(&mut configuration["webhooks"][0]);
            let mut command = lab.kubectl().command()?;
            // Without --raw, kubectl would also change its own annotation.
            command.args(["replace", "--raw", &path, "-f-"]);
            command.arg(as_account("webhook")).run_with_input(configuration.to_string().as_bytes())
        };
        replace(&|hook| hook["clientConfig"]["caBundle"] = json!("YQ=="))?;
        let edits: [&dyn Fn(&mut Value); 4] = [
            &|hook| hook["rules"][0]["resources"] = json!(["secrets"]),
            &|hook| hook["clientConfig"] = json!({"url": "https://elsewhere.example"}),
            &|hook| hook["failurePolicy"] = json!("Fail"),
            &|hook| hook["matchConditions"] = json!([{"name": "a", "expression": "true"}]),
        ];
        for edit in edits {
            let refusal = replace(edit).unwrap_err().to_string();
            assert!(refusal.contains("only its CA bundle"), "{refusal}");
        }
    }
    Ok(())
}

#[test]
fn the_default_install_diagnoses_and_scans_without_privilege() -> Result<()> {
    let lab = Lab::for_test(1)?;
    lab.install_observer()?;
    lab.wait_for_webhook("reached")?;
    assert_nothing_is_privileged(&lab)?;
    only_an_administrator_opts_a_node_in(&lab)?;
    the_webhook_changes_only_its_bundle(&lab)?;

    let (node, cluster) = (lab.node("node-1")?, Cluster::around(lab));
    cluster.kubectl().apply(object("Pool", POOL, json!({"nodeSelector": {}})))?;
    cluster.kubectl().apply(object("ComplianceScan", "cis", json!({"pools": [POOL]})))?;
    let mut scan = Value::Null;
    cluster.wait_for("the scan", TIMEOUT, || {
        scan = cluster.compliance_scan("cis")?["status"].take();
        Ok(scan["phase"] == "Done")
    })?;
    println!("{scan:#}\n{:#}", cluster.node_state("node-1")?);
    assert!(
        scan["result"] == "NonCompliant" && scan.to_string().contains("has mode 644"),
        "{scan:#}"
    );
    assert!(
        scan["remediation"]["instructions"][POOL].to_string().contains("this change fixes"),
        "{scan:#}"
    );
    assert_eq!(cluster.cli_status(&["status", POOL])?.0, 0);

    cluster.edit_pool(json!({"mode": "Manage"}))?;
    let refused = cluster.wait_for_state("Refused")?["message"].to_string();
    assert!(refused.contains("install --manage") && refused.contains(OPT_IN), "{refused}");

    node.sh("systemctl stop containerd")?;
    cluster.wait_for("the diagnosis", TIMEOUT, || {
        Ok(cluster.node_state("node-1")?["status"]["diagnosis"]["cause"]["id"] == "runtime/down")
    })?;
    node.sh("systemctl stop kubelet")?;
    cluster.wait_for("the kubelet to be missed", TIMEOUT, || {
        Ok(condition(&cluster.node_state("node-1")?, "KubeletHealthy") == Some("False"))
    })
}

pub fn a_patched_node_state_changes_no_host_without_a_pool_that_manages_it(
    cluster: &Cluster,
) -> Result<()> {
    let node = cluster.node("node-1")?;
    let (kubectl, run) = (cluster.kubectl(), kubelet_invocation(&node));
    let content = json!({"kubelet": {"containerLogMaxFiles": 7}});
    cluster.configure("logs", content.clone())?;
    kubectl.apply(object("Pool", POOL, json!({"nodeSelector": {}})))?;
    let status =
        cluster.wait_for_pool("a name", |status| status["renderedRevision"].is_string())?;
    let revision = status["renderedRevision"].as_str().unwrap();
    kubectl.apply(object("PoolRevision", revision, json!({"pool": POOL, "content": content})))?;

    let order = |attempt: u32| -> Result<()> {
        let order = json!({"attempt": attempt, "revision": revision, "reboot": false,
            "steadyFor": "1s", "healthTimeout": "40s", "watchFor": "0s", "retry": 0});
        let patch = json!({"spec": {"order": order}}).to_string();
        kubectl.run(&["patch", "nodestate/node-1", "--type=merge", "-p", &patch])?;
        let mut answer = Value::Null;
        cluster.wait_for("the agent's answer", TIMEOUT, || {
            answer = cluster.node_state("node-1")?["status"]["attempt"].take();
            Ok(answer["id"] == attempt)
        })?;
        assert!(answer["phase"] == "Refused" && answer.to_string().contains("Manage"), "{answer}");
        assert!(node.read(DROP_IN).is_err() && kubelet_invocation(&node) == run);
        Ok(())
    };
    order(1)?;
    kubectl.run(&["delete", "pool", POOL])?;
    order(2)?;

    // The refusals say nothing against the revision.
    let pace = json!({"soak": "1s", "steadyFor": "4s"});
    kubectl.apply(object(
        "Pool",
        POOL,
        json!({"nodeSelector": {}, "mode": "Manage", "rollout": pace}),
    ))?;
    assert_eq!(cluster.wait_for_rollout("none", |_| {})?, revision);
    Ok(())
}
