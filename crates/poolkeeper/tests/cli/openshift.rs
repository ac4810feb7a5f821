use poolkeeper_source::yaml;
use serde_json::{Value, json};

use crate::harness::{NONE, as_saved, run};
use crate::openshift_objects::*;

const INVALID: &str = "kubelet/config-invalid error";
const KERNEL: &str = "kubelet/kernel-defaults-mismatch";
const SHADOWED: &str = "rollout/config-shadowed warning";
const UNMATCHED: &str = "rollout/selector-matches-nothing warning";

fn findings(objects: &[Value]) -> Vec<String> {
    let mut findings = run("check --format json", &dump(objects)).findings();
    findings.sort();
    findings
}

fn sysctls(text: &str) -> Value {
    file("/etc/sysctl.d/99-a.conf", text)
}

#[test]
fn a_render_that_differs_only_in_spelling_is_complete() {
    let asked = json!({"readOnlyPort": 0, "syncFrequency": "300s", "MaxPods": 99, "systemReserved": {"memory": "1024Mi"}});
    let sizing = file(
        "/etc/node-sizing-enabled.env",
        "NODE_SIZING_ENABLED=false\nSYSTEM_RESERVED_MEMORY=1Gi\n",
    );
    let mut objects = rollout("4.17.4", asked, json!({}), true);
    assert_eq!(findings(&objects), ["rollout/partial-render warning"]);
    objects[4] = render(
        NEW,
        json!({"syncFrequency": "5m0s", "maxPods": 99, "fileCheckFrequency": "0s"}),
        &[sizing],
    );
    objects.push(render("rendered-worker-bad", soft(), &[]));
    assert_eq!(findings(&objects), NONE);
}

#[test]
fn a_partial_render_is_named_with_its_settings_its_nodes_and_the_recovery_steps() {
    let objects = rollout("4.10.6", soft_with_grace(), soft(), false);
    assert_eq!(findings(&objects), [INVALID, "rollout/partial-render error"]);
    for command in ["check", "diagnose"] {
        insta::assert_snapshot!(
            format!("{command}-partial-render"),
            run(&format!("{command} dump.yaml"), &dump(&objects)).stdout
        );
    }
}

#[test]
fn a_must_gather_reads_like_a_list_however_it_is_saved() {
    let objects = rollout("4.10.6", soft_with_grace(), soft(), false);
    let path = |object: &Value| {
        format!(
            "must-gather/image/cluster-scoped-resources/{}/{}.yaml",
            object["kind"], object["metadata"]["name"]
        )
        .replace('"', "")
    };
    let files = Vec::from_iter(
        objects.iter().map(|object| (path(object), format!("---\n{}", yaml::to_string(object)))),
    );
    let files = Vec::from_iter(files.iter().map(|(path, text)| (path.as_str(), text)));
    assert_eq!(
        run("diagnose must-gather --format json", &files).causes(),
        ["rollout/partial-render likely"]
    );
    assert_eq!(run("check --format json", &files).findings().len(), 2);
    for text in [format!("{:#}", list(&objects)), yaml::to_string(&list(&objects))] {
        for saved in as_saved(&text) {
            assert_eq!(run("check dump --format json", &[("dump", &saved)]).findings().len(), 2);
            assert_eq!(run("diagnose dump --format json", &[("dump", &saved)]).causes().len(), 1);
        }
    }
}

#[test]
fn a_node_is_reported_down_only_for_a_render_that_stops_kubelets() {
    let causes = |objects: &[Value]| {
        run("diagnose dump.yaml --format json", &dump(objects))
            .rows("causes", &["id", "confidence", "subject"])
    };
    assert_eq!(causes(&rollout("4.17.4", soft_with_grace(), soft_with_grace(), false)), NONE);
    assert_eq!(causes(&rollout("4.17.4", soft_with_grace(), json!({}), false)), NONE);
    assert_eq!(causes(&rollout("4.17.4", soft_with_grace(), soft(), true)), NONE);
    assert_eq!(
        causes(&rollout("4.17.4", soft(), soft(), false)),
        ["kubelet/config-invalid likely w0"]
    );

    let mut corrected = rollout("4.17.4", json!({"maxPods": 9}), json!({"maxPods": -9}), false);
    corrected[2] = pool("worker", OLD, "rendered-worker-f00", false);
    corrected.push(render("rendered-worker-f00", json!({"maxPods": 9}), &[]));
    assert_eq!(causes(&corrected), ["kubelet/config-invalid likely w0"]);
}

#[test]
fn a_mistake_in_the_source_is_reported_once() {
    let run = run("check --format json", &dump(&rollout("4.17.4", soft(), soft(), false)));
    assert_eq!(run.findings(), [INVALID]);
    assert!(
        run.json()["ways_back"][0]["steps"].to_string().contains("oc edit kubeletconfig/tuning")
    );
}

#[test]
fn missing_sysctls_depend_on_the_release() {
    let on = json!({"protectKernelDefaults": true});
    let with = |release: &str, others: &[Value]| {
        let mut objects = rollout(release, on.clone(), json!({}), false);
        objects[4] = render(NEW, on.clone(), others);
        findings(&objects)
    };
    assert_eq!(with("4.10.6", &[]), [format!("{KERNEL} error")]);
    assert_eq!(with("4.12.1", &[]), [format!("{KERNEL} warning")]);
    assert_eq!(with("4.13.0-0.okd-2023-05-22", &[]), [format!("{KERNEL} warning")]);
    assert_eq!(with("4.14.2", &[]), NONE);
    assert_eq!(
        with(
            "4.10.6",
            &[sysctls("vm.overcommit_memory=1\nkernel.panic=10\nkernel.panic_on_oops=1")]
        ),
        NONE
    );
    assert_eq!(with("4.17.4", &[sysctls("kernel.panic=0")]), [format!("{KERNEL} error")]);
    assert_eq!(
        with("4.10.6", &[file("/usr/local/bin/tune", "sysctl vm.overcommit_memory=1")]),
        [format!("{KERNEL} warning")]
    );

    let mut proven = rollout("4.12.1", on.clone(), on, true);
    proven[5] = node("w0", NEW, NEW, true);
    assert_eq!(findings(&proven), NONE);
}

#[test]
fn the_last_kubelet_config_wins_whole() {
    let pods = |name: &str, pool: &str, suffix: &str| {
        kubelet_config(name, pool, suffix, json!({"maxPods": name.len()}))
    };
    let mut objects = rollout("4.17.4", soft_with_grace(), json!({"maxPods": 4}), true);
    objects.push(pods("pods", "worker", "1"));
    assert_eq!(findings(&objects), [SHADOWED]);

    let written = [manifest(pods("a", "worker", "")), manifest(pods("bb", "worker", ""))];
    assert_eq!(findings(&written), [SHADOWED]);
    assert_eq!(findings(&[written[0].clone(), manifest(pods("bb", "master", ""))]), NONE);

    let pools =
        [pool("worker", OLD, OLD, false), pool("infra", OLD, OLD, false), version("4.17.4")];
    let own_value = [&pools[..], &[pods("a", "worker", ""), pods("bb", "infra", "")]].concat();
    assert_eq!(findings(&own_value), NONE);
    let before_4_15 = [&own_value[..2], &own_value[3..], &[version("4.14.1")]].concat();
    assert_eq!(findings(&before_4_15), [SHADOWED]);
}

#[test]
fn a_written_machine_config_can_shadow_every_kubelet_config() {
    let with = |name: &str| {
        findings(&[
            kubelet_config("tuning", "worker", "", json!({"maxPods": 9})),
            machine_config(name, &[kubelet_conf(json!({"maxPods": 9, "port": 1}))]),
        ])
    };
    assert_eq!(with("99-zz"), NONE);
    let objects = [
        kubelet_config("tuning", "worker", "", json!({"maxPods": 9})),
        machine_config("99-zz", &[kubelet_conf(json!({}))]),
    ];
    assert_eq!(findings(&objects), [SHADOWED]);
    assert_eq!(with("50-early"), [SHADOWED]);
}

#[test]
fn a_selector_is_unmatched_only_where_the_pools_show_it() {
    let selecting = |pool: &str| kubelet_config("tuning", pool, "", json!({"maxPods": 9}));
    let worker = pool("worker", OLD, OLD, false);
    assert_eq!(findings(&[worker.clone(), selecting("workers")]), [UNMATCHED]);
    assert_eq!(findings(&[worker, selecting("master")]), NONE);
    assert_eq!(findings(&[selecting("infra")]), NONE);
    let mut empty = selecting("worker");
    empty["spec"]["machineConfigPoolSelector"] = json!({});
    assert_eq!(findings(&[empty]), [UNMATCHED]);
}

#[test]
fn a_pause_matters_only_with_an_update_waiting() {
    let mut objects = rollout("4.17.4", json!({}), json!({}), true);
    objects[2] = pool("worker", OLD, NEW, true);
    assert_eq!(findings(&objects), ["rollout/pool-paused warning"]);
    assert_eq!(findings(&[pool("worker", OLD, OLD, true), render(OLD, json!({}), &[])]), NONE);
}

#[test]
fn a_change_that_is_not_applied_yet_is_not_awaited_in_the_render() {
    let mut objects = rollout("4.17.4", json!({"maxPods": 9}), json!({"maxPods": 9}), true);
    objects.push(manifest(kubelet_config("tuning", "worker", "", json!({"maxPods": 10}))));
    assert_eq!(findings(&objects), NONE);
    objects.push(manifest(kubelet_config("other", "worker", "", json!({"podPidsLimit": 5000}))));
    assert_eq!(findings(&objects), [SHADOWED]);
}

#[test]
fn what_the_operator_refuses_is_an_error() {
    let with = |key: &str, value: Value, settings: Value| {
        let mut object = kubelet_config("tuning", "worker", "", settings);
        object["spec"][key] = value;
        findings(&[object])
    };
    assert_eq!(with("logLevel", json!(4), json!({"cgroupDriver": "systemd"})), [INVALID]);
    assert_eq!(with("logLevel", json!(11), json!({})), [INVALID]);
    assert_eq!(
        with("autoSizingReserved", json!(true), json!({"systemReserved": {"cpu": "1"}})),
        [INVALID]
    );
    assert_eq!(with("autoSizingReserved", json!(true), Value::Null), NONE);
}

#[test]
fn a_file_that_cannot_be_decoded_never_passes() {
    let with = |contents: Value| {
        let object = machine_config(
            "99-zz",
            &[json!({"path": "/etc/kubernetes/kubelet.conf", "contents": contents})],
        );
        run("check dump.yaml", &dump(&[object]))
    };
    assert_eq!(with(json!({})).status, 1);
    let broken = with(json!({"source": "data:;base64,e30=", "compression": "gzip"}));
    assert_eq!((broken.status, broken.stderr.contains("not valid gzip")), (2, true));
    assert!(
        with(json!({"source": "https://example.com/kubelet.conf"}))
            .stdout
            .contains("never downloads files")
    );
    assert_eq!(
        run("check", &dump(&[machine_config("50-time", &[file("/etc/chrony.conf", "")])])).status,
        2
    );
}

#[test]
fn the_pull_secret_is_never_printed() {
    let objects = rollout("4.10.6", soft_with_grace(), soft(), false);
    let files = [("one-line.json", list(&objects).to_string())];
    for args in ["check", "diagnose", "scan", &format!("diff {OLD} {NEW} --in")] {
        for format in ["text", "json"] {
            let run = run(&format!("{args} one-line.json --format {format}"), &files);
            assert_eq!(run.status, 1, "{run:?}");
            assert!(!run.stdout.contains(&SECRET[..8]), "{args}");
        }
    }
}

#[test]
fn a_name_that_a_shell_would_run_stays_out_of_commands() {
    let mut objects = rollout("4.10.6", soft_with_grace(), soft(), false);
    objects[5] = node("a;reboot", OLD, NEW, false);
    let steps =
        run("check --format json", &dump(&objects)).json()["ways_back"][0]["steps"].to_string();
    assert!(steps.contains("oc annotate node NODE") && !steps.contains(";reboot"), "{steps}");
}

fn with_metadata(mut object: Value, key: &str, value: Value) -> Value {
    object["metadata"][key] = value;
    object
}

#[test]
fn copies_of_an_object_do_not_hide_a_rollout() {
    let objects = rollout("4.10.6", soft_with_grace(), soft(), false);
    let at = |object: &Value, revision: &str| {
        with_metadata(object.clone(), "resourceVersion", json!(revision))
    };
    let earlier = [at(&objects[0], "9"), at(&node("w0", OLD, OLD, true), "9")];
    let later = Vec::from_iter(objects.iter().map(|object| at(object, "10")));
    let files = [
        ("mg/cluster-scoped-resources/a.yaml", list(&earlier).to_string()),
        ("mg/cluster-scoped-resources/b/all.yaml", list(&later).to_string()),
        ("mg/machine_config_ondisk/w0/currentconfig", objects[4].to_string()),
    ];
    let check = run("check mg --format json", &files);
    assert_eq!((check.findings().len(), &check.json()["blind_spots"]), (2, &json!([])));
    assert_eq!(
        run("diagnose mg --format json", &files).causes(),
        ["rollout/partial-render likely"]
    );

    assert_eq!(findings(&[&later[..], &later[..3]].concat()).len(), 2);
    assert!(run("check", &dump(&[&later[..], &earlier].concat())).stdout.contains("twice"));
}

#[test]
fn a_later_machine_config_replaces_a_sysctl_file_whole() {
    let with = |name: &str| {
        let bad = machine_config("75-bad", &[sysctls("kernel.panic=0")]);
        findings(&[machine_config(name, &[sysctls("vm.swappiness=1")]), bad, version("4.17.4")])
    };
    assert_eq!(with("76-later"), NONE);
    assert_eq!(with("74-earlier"), [format!("{KERNEL} warning")]);
}

#[test]
fn a_node_that_runs_with_the_same_sysctls_settles_the_doubt() {
    let on = json!({"protectKernelDefaults": true});
    let mut objects = rollout("4.12.1", on.clone(), on.clone(), true);
    assert_eq!(findings(&objects), [format!("{KERNEL} warning")]);
    objects[3] = render(OLD, on.clone(), &[]);
    assert_eq!(findings(&objects), NONE);
    objects[3] = render(OLD, on, &[sysctls("vm.overcommit_memory=1")]);
    assert_eq!(findings(&objects), [format!("{KERNEL} warning")]);
}

#[test]
fn drop_ins_are_judged_with_the_kubelet_config_where_the_release_reads_them() {
    let with = |release: &str, asked: Value, dropped_in: Value| {
        let mut drop_in = kubelet_conf(dropped_in);
        drop_in["path"] = json!("/etc/openshift/kubelet.conf.d/10-a.conf");
        let config = kubelet_config("tuning", "worker", "", asked);
        findings(&[version(release), config, machine_config("50-a", &[drop_in])])
    };
    let grace = json!({"evictionSoftGracePeriod": {"memory.available": "90s"}});
    assert_eq!(with("4.21.0", soft(), grace.clone()), NONE);
    assert_eq!(with("4.21.0", grace.clone(), soft()), NONE);
    assert_eq!(with("4.21.0", json!({}), soft()), [INVALID]);
    assert_eq!(with("4.20.0", soft(), grace), [INVALID, "kubelet/setting-ignored warning"]);
}

#[test]
fn the_operators_own_file_can_shadow_a_kubelet_config() {
    let with = |name: &str, role: &str| {
        let labels = json!({"machineconfiguration.openshift.io/role": role});
        let objects = [
            version("4.17.4"),
            pool("infra", OLD, OLD, false),
            kubelet_config("tuning", "worker", "", json!({"maxPods": 9})),
            with_metadata(
                machine_config(name, &[kubelet_conf(json!({"maxPods": 250}))]),
                "labels",
                labels,
            ),
        ];
        run("check --format json", &dump(&objects))
    };
    assert_eq!(with("97-worker-generated-kubelet", "worker").findings(), NONE);
    let own = with("97-infra-generated-kubelet", "infra");
    assert_eq!(own.findings(), [SHADOWED]);
    assert!(own.stdout.contains("do not edit it"));
    assert!(
        with("99-worker-generated-kubelet-mine", "worker").stdout.contains("Move the settings")
    );
}

#[test]
fn what_is_lost_is_what_the_nodes_would_otherwise_get() {
    let config = |suffix: &str, settings: Value, spec: Value| {
        let mut object = kubelet_config(&format!("tuning{suffix}"), "worker", suffix, settings);
        spec.as_object()
            .into_iter()
            .flatten()
            .for_each(|(key, field)| object["spec"][key] = field.clone());
        object
    };
    let pods = config("1", json!({"maxPods": 9}), json!({}));
    let reserved = config("", json!({"systemReserved": {"memory": "2Gi"}}), json!({}));
    let sized = config("1", json!({}), json!({"autoSizingReserved": true}));
    assert_eq!(findings(&[reserved.clone(), pods.clone()]), NONE);
    assert_eq!(findings(&[reserved, sized]), [SHADOWED]);

    let modern = config("", Value::Null, json!({"tlsSecurityProfile": {"type": "Modern"}}));
    assert_eq!(findings(&[modern, pods.clone()]), [SHADOWED]);
    let unset = json!({"logging": {"options": {"json": {"infoBufferSize": "0"}}}});
    assert_eq!(findings(&[config("", unset, json!({})), pods.clone()]), NONE);
    let stock = kubelet_conf(json!({"cgroupDriver": "systemd", "kubeAPIQPS": 50}));
    assert_eq!(findings(&[machine_config("50-stock", &[stock]), pods]), NONE);
}

#[test]
fn only_a_kubelet_config_that_the_operator_works_on_is_awaited() {
    let with = |change: &dyn Fn(Value) -> Value| {
        let mut objects = rollout("4.17.4", json!({"maxPods": 9}), json!({}), true);
        objects[1] = change(objects[1].clone());
        findings(&objects)
    };
    assert_eq!(
        with(&|object| with_metadata(object, "deletionTimestamp", json!("2024-01-01T00:00:00Z"))),
        NONE
    );
    assert_eq!(
        with(&|object| with_metadata(
            manifest(object),
            "finalizers",
            json!(["99-worker-generated-kubelet"])
        )),
        ["rollout/partial-render warning"]
    );

    let mut without_pool = rollout("4.17.4", json!({"maxPods": 9}), json!({"maxPods": 9}), true);
    without_pool.remove(2);
    assert_eq!(findings(&without_pool), NONE);
}

#[test]
fn the_operators_status_that_no_pool_matches_outranks_an_assumed_pool() {
    let mut config = kubelet_config("tuning", "master", "", json!({"maxPods": 9}));
    let message = "Error: could not find any MachineConfigPool set for KubeletConfig";
    config["status"] = json!({"conditions": [{"type": "Failure", "message": message}]});
    assert_eq!(findings(&[pool("worker", OLD, OLD, false), config]), [UNMATCHED]);
}

#[test]
fn a_kubelet_config_without_a_selector_is_a_fragment() {
    let patch = |settings: Value| {
        let mut object = manifest(kubelet_config("tuning", "worker", "", json!({})));
        object["spec"] = json!({"kubeletConfig": settings});
        findings(&[object])
    };
    assert_eq!(patch(soft()), ["kubelet/config-invalid warning"]);
    assert_eq!(patch(json!({"maxPods": -1})), [INVALID]);
}

#[test]
fn log_level_zero_depends_on_the_release() {
    let mut config = manifest(kubelet_config("tuning", "worker", "", json!({})));
    config["spec"]["logLevel"] = json!(0);
    assert_eq!(findings(&[version("4.21.0"), config.clone()]), [INVALID]);
    assert_eq!(findings(&[version("4.22.0"), config.clone()]), NONE);
    assert_eq!(findings(&[config]), NONE);
}

#[test]
fn a_syntax_error_says_what_is_wrong() {
    let run = run("check a.yaml", &[("a.yaml", "kind: MachineConfig\nspec: [a\n")]);
    let (_, cause) = run.stderr.split_once("YAML or JSON:").expect("a complaint");
    assert!(!cause.trim().is_empty(), "{run:?}");
}
