//! What the cluster commands do before they reach a cluster. The lab tests the rest.

use crate::harness::{Run, as_saved, example, run};

const NO_CLUSTER: &str = "--kubeconfig missing";

fn run_without_files(args: &str) -> Run {
    run(args, &[("unused", "")])
}

#[test]
fn install_prints_manifests_for_the_image_and_namespace() {
    let run = run_without_files("install --image r.example:5000/pk:1 --namespace keeper");
    assert_eq!(run.stdout.matches("kind: CustomResourceDefinition").count(), 5);
    assert_eq!(run.stdout.matches("image: \"r.example:5000/pk:1\"").count(), 3);
    assert!(run.stdout.contains("system:serviceaccount:keeper:poolkeeper-agent"));
    assert!(!run.stdout.contains("$NAMESPACE"));
}

#[test]
fn only_manage_adds_a_privileged_pod_and_nothing_may_use_the_nodes_proxy() {
    let [plain, managing] =
        ["", "--manage"].map(|flag| run_without_files(format!("install --image a {flag}").trim()));
    for word in ["privileged: true", "hostPID: true", "runAsUser: 0", "{path: /}"] {
        assert!(!plain.stdout.contains(word) && managing.stdout.contains(word), "{word}");
    }
    for manifests in [&plain.stdout, &managing.stdout] {
        assert!(!manifests.contains("nodes/proxy") && manifests.contains("kind: ResourceQuota"));
    }
    assert_eq!(run_without_files("install --image a --manage --webhook-only").status, 2);
}

#[test]
fn a_usage_error_does_not_echo_a_token() {
    let token = "abcdef.0123456789abcdef";
    for args in
        ["join a:1 ", "join a:1 --timeout ", "preflight --format=", "join --token-file ", ""]
    {
        let run = run_without_files(&format!("{args}{token}"));
        assert!(run.status == 2 && !run.stderr.contains(&token[7..]), "{run:?}");
    }
}

#[test]
fn install_refuses_names_that_would_break_the_manifests_or_the_cluster() {
    for options in ["--image a\"b", "--image a -n Big", "--image a -n kube-system"] {
        let run = run_without_files(&format!("install {options}"));
        assert_eq!((run.status, run.stdout.as_str()), (2, ""), "{options}");
    }
}

#[test]
fn plan_names_the_file_and_the_mistake() {
    let good = example("rollout/soft-eviction.yaml");
    for (text, complaint) in [
        (
            good.replace("kubelet:", "kublet:"),
            "NodeConfig soft-eviction: unknown field spec.kublet",
        ),
        (good.replace("  pools: [workers]\n", ""), "missing field `pools`"),
        (good.replace("[workers]", "[workers"), "line "),
        ("kind: Pod\n".to_owned(), "no NodeConfig or Pool"),
    ] {
        let run = run(&format!("rollout plan -f a.yaml {NO_CLUSTER}"), &[("a.yaml", text)]);
        assert!(
            run.status == 2 && run.stderr.contains("a.yaml") && run.stderr.contains(complaint),
            "{run:?}"
        );
    }
}

#[test]
fn plan_reads_files_however_they_were_saved_and_then_asks_for_a_cluster() {
    for bytes in as_saved(&example("rollout/pool.yaml")) {
        let run = run(&format!("rollout plan -f a.yaml {NO_CLUSTER}"), &[("a.yaml", bytes)]);
        assert!(
            run.status == 2 && run.stderr.contains("missing") && !run.stderr.contains("a.yaml"),
            "{run:?}"
        );
    }
}

#[test]
fn the_webhook_alone_has_no_privilege_and_only_the_rights_that_were_asked_for() {
    let plain = run_without_files("install --image a --webhook-only").stdout;
    for word in ["CustomResourceDefinition", "privileged", "runAsUser", "patch", "nodes/", "$"] {
        assert!(!plain.contains(word), "{word}");
    }
    let other =
        run_without_files("install --image a --webhook-only --cert-manager --pause-bad-renders")
            .stdout;
    assert!(other.contains("inject-ca-from: poolkeeper-system/poolkeeper-webhook"));
    assert!(
        other.contains("watch, patch]")
            && !other.contains("update]")
            && !other.contains("kind: Secret")
    );
}

#[test]
fn a_cluster_is_read_only_when_asked_for_and_never_beside_files() {
    for (args, complaint) in [
        ("diagnose --cluster a.log", "cannot be used with"),
        ("check --cluster --fix", "cannot be used with"),
        ("check --context prod", "only be used with --cluster"),
        ("scan --context prod", "only be used with --cluster"),
        ("diagnose a.log --context prod", "only be used with --cluster"),
        ("check --cluster --kubeconfig missing", "missing"),
        ("collect --kubeconfig missing", "missing"),
    ] {
        let run = run_without_files(args);
        assert!(run.status == 2 && run.stderr.contains(complaint), "{args}: {run:?}");
    }
}

#[test]
fn a_bundles_manifest_gives_its_reports_and_blind_spots_unless_it_is_too_new() {
    let diagnose = |schema: u32| {
        let report =
            r#"{"node": "n1", "id": "runtime/down", "confidence": "likely", "message": "Down."}"#;
        let text = format!(
            r#"{{"schema": {schema}, "blindSpots": ["pods: forbidden"], "reports": [{report}]}}"#
        );
        run("diagnose poolkeeper-bundle.json", &[("poolkeeper-bundle.json", text)])
    };
    let known = diagnose(1);
    let says = |words| known.stdout.contains(words);
    assert!(known.status == 1 && says("runtime/down") && says("pods: forbidden"), "{known:?}");
    let newer = diagnose(2);
    assert!(newer.status == 2 && newer.stderr.contains("newer"), "{newer:?}");
}
