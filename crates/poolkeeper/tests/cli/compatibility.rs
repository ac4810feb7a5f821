//! What was written against a release, or stored by it, still works. The lab tests the rest.

use std::fs;

use kube::CustomResourceExt;
use poolkeeper_cluster::{ComplianceScan, NodeConfig, NodeState, Pool, PoolRevision};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::diagnose::{kubelet, no_route, registered};
use crate::harness::{example, repository, run, run_in};
use crate::openshift_objects::{dump, rollout, soft, soft_with_grace};
use crate::released::{self, assert_kept, assert_whole, shape};

const KUBELET: &str = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n";
const SHADOWED: &str = "resource \"google_container_cluster\" \"c\" {\n private_cluster_config {\n  \
    master_ipv4_cidr_block = var.range\n }\n}\nvariable \"range\" {}\n";

const IN_DOCKERS_RANGE: &str = "range = \"172.17.0.0/28\"";

/// The facts of a command's usage. Required arguments are one fact, so adding one is a break too.
#[cfg(target_os = "linux")]
fn usage(path: &str, command: &clap::Command) -> Vec<String> {
    let needed = command.get_arguments().filter(|arg| arg.is_required_set());
    let needed =
        needed.map(|arg| arg.get_long().map_or("a value".into(), |long| format!("--{long}")));
    let mut facts = vec![format!("{path} needs only [{}]", Vec::from_iter(needed).join(", "))];
    for arg in command.get_arguments() {
        let longs = arg.get_long().into_iter().chain(arg.get_all_aliases().unwrap_or_default());
        let names = longs
            .map(|long| format!("--{long}"))
            .chain(arg.get_short().map(|short| format!("-{short}")));
        for name in names.chain(arg.get_index().map(|index| format!("<{index}>"))) {
            facts.push(format!("{path} {name} {:?}", arg.get_action()));
            if matches!(arg.get_action(), clap::ArgAction::Append) {
                // An option that takes several values also takes one.
                facts.push(format!("{path} {name} Set"));
            }
            let choices = arg.get_possible_values();
            let choices = choices.iter().flat_map(|choice| choice.get_name_and_aliases());
            facts.extend(choices.map(|choice| format!("{path} {name} takes {choice}")));
            let defaults =
                arg.get_default_values().iter().filter(|_| arg.get_action().takes_values());
            facts.extend(
                defaults
                    .map(|default| format!("{path} {name} is {} by default", default.display())),
            );
        }
    }
    let below = command.get_subcommands().filter(|subcommand| subcommand.get_name() != "help");
    facts
        .extend(below.flat_map(|subcommand| {
            usage(&format!("{path} {}", subcommand.get_name()), subcommand)
        }));
    facts
}

#[test]
#[cfg(target_os = "linux")]
fn every_command_and_flag_is_kept() {
    let mut command = poolkeeper::command_line();
    command.build();
    assert_kept("commands.txt", usage("poolkeeper", &command));
}

#[test]
fn every_id_is_kept() {
    assert_kept("faults.txt", poolkeeper_faults::all().iter().map(|fault| fault.id.to_owned()));
    assert_kept(
        "controls.txt",
        poolkeeper_kubelet::hardening::controls().map(|control| control.id.to_owned()),
    );
}

#[test]
fn every_value_of_the_chart_is_kept() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(run_in(folder.path(), "install --chart .").status, 0);
    let values = fs::read_to_string(folder.path().join("values.yaml")).unwrap();
    assert_kept(
        "chart.txt",
        values.lines().filter(|line| !line.starts_with('#')).map(String::from),
    );
    assert!(run_in(folder.path(), "install --chart .").stderr.contains("not overwritten"));
}

#[test]
fn every_field_and_exit_status_of_the_reports_is_kept() {
    let [(_, objects)] = dump(&rollout("4.10.6", soft_with_grace(), soft(), false));
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec: {containers: [{name: a, image: a}]}\n";
    let excuse = "# poolkeeper:ignore network/control-plane-range-shadowed no Docker\n";
    let recovered = no_route("n1", "10.0.0.2") + &registered("n1", "10:30:00");
    let files = [
        ("gke/main.tf", example("pool-scopes/main.tf")),
        ("gke/pod.yaml", pod.to_owned()),
        ("gke/notes.txt", "prose".to_owned()),
        (
            "excused/main.tf",
            format!("{excuse}{}", SHADOWED.replace("var.range", "\"172.17.0.0/28\"")),
        ),
        ("openshift.yaml", objects),
        ("old.yaml", KUBELET.to_owned()),
        ("new.yaml", format!("{KUBELET}maxPods: 9\nreadOnlyPort: 1\n")),
        ("node/journal.log", example("control-plane-range/journal.log")),
        ("node/routes.txt", example("control-plane-range/ip-route.txt")),
        ("node/notes.txt", "prose".to_owned()),
        ("eks/main.tf", example("upgrade/main.tf")),
        ("eks/karpenter.yaml", example("upgrade/karpenter.yaml")),
        ("aks/main.tf", example("aks-subnet/main.tf")),
        ("aks/orders.yaml", example("aks-subnet/orders.yaml")),
        ("envs/main.tf", SHADOWED.to_owned()),
        ("envs/prod.tfvars", IN_DOCKERS_RANGE.to_owned()),
        ("over.log", recovered + &kubelet("n2", "10:00:00", "E something unheard of failed")),
    ];
    let facts = [
        "check old.yaml",
        "check gke excused openshift.yaml missing",
        "check gke --fix --unsafe-fixes",
        "pools gke",
        "diagnose node openshift.yaml",
        "diagnose over.log missing",
        "scan new.yaml --remediate",
        "diff old.yaml new.yaml",
        "diff rendered-worker-01d worker --in openshift.yaml",
        "explain network/control-plane-range-shadowed",
        "explain --areas",
        "check envs",
        "check eks --target-version 1.35",
        "pools eks aks",
    ]
    .map(|args| {
        let run = run(&format!("{args} --format json"), &files);
        let command = args.split(' ').next().unwrap();
        [shape(command, &run.json()), vec![format!("{args} exits {}", run.status)]].concat()
    });
    assert_kept("reports.txt", facts.concat());
}

#[test]
fn each_releases_configuration_file_means_the_same() {
    for config in released::texts("poolkeeper.toml") {
        let mut files = vec![
            ("poolkeeper.toml", config),
            ("envs/prod.tfvars", IN_DOCKERS_RANGE.to_owned()),
            ("kubelet.yaml", format!("{KUBELET}featureGates: {{DynamicKubeletConfig: true}}\n")),
        ];
        files.extend(
            ["prod/main.tf", "legacy/main.tf", "a/examples/main.tf", "excused/main.tf"]
                .map(|name| (name, SHADOWED.to_owned())),
        );
        let all = run("check --format json", &files);
        assert_eq!(all.rows("findings", &["root", "severity"]), ["prod warning", "null error"]);
        assert_eq!(all.rows("ignored", &["root"]), ["excused"]);
        assert_eq!(run("check prod", &files).status, 0);
    }
}

#[test]
fn each_releases_environments_and_fault_files_mean_the_same() {
    for (config, fault) in
        released::texts("environments.toml").into_iter().zip(released::texts("fault.toml"))
    {
        let files = [
            ("poolkeeper.toml", config),
            ("faults/own.toml", fault),
            ("infra/main.tf", SHADOWED.to_owned()),
            ("envs/dev.tfvars", IN_DOCKERS_RANGE.to_owned()),
            ("envs/prod.tfvars", IN_DOCKERS_RANGE.to_owned()),
            ("node.log", example("own-fault/journal.log")),
        ];
        let report = run("check --format json", &files).json();
        assert_eq!(report["findings"][0]["environments"], json!(["prod"]));
        assert_eq!(report["ignored"][0]["environments"], json!(["dev"]));
        assert_eq!(
            run("diagnose node.log -o json", &files).rows("causes", &["id"]),
            ["site/vault-denies-node"]
        );
    }
}

/// 0.1.0 exited 0 for each of these. The changelog gives the upgrade step in the words that name it here.
#[test]
fn the_defaults_that_changed_on_purpose_in_0_2_0_are_in_the_changelog() {
    let changelog = fs::read_to_string(repository().join("CHANGELOG.md")).unwrap();
    let files = [
        ("unchecked/kubelet.yaml", KUBELET),
        (
            "unchecked/pool.yaml",
            "apiVersion: kops.k8s.io/v1alpha2\nkind: InstanceGroup\nmetadata: {name: a}\n",
        ),
        ("envs/main.tf", SHADOWED),
        ("envs/prod.tfvars", IN_DOCKERS_RANGE),
        ("binary/kubelet.yaml", KUBELET),
        ("binary/pool.yaml", "\x7fELF\x02\x01\x01\0\0\0"),
        ("kubelet.conf.d/a.conf", KUBELET),
    ];
    for (change, args, status) in [
        ("`check` exits 1 if it sees a node pool and cannot check it", "check unchecked", 1),
        ("treat each `.tfvars` file and each Terragrunt unit as", "check envs", 1),
        ("exit 2 if they cannot read a file that they should have read", "check binary", 2),
        ("`scan` exits 2 if it could evaluate no control", "scan kubelet.conf.d/a.conf", 2),
    ] {
        assert!(changelog.contains(change), "{change}");
        assert_eq!(run(args, &files).status, status, "{change}");
    }
    assert!(changelog.contains("The default install only observes"));
    let is_privileged = |args| run(args, &files).stdout.contains("privileged: true");
    assert!(!is_privileged("install --image a") && is_privileged("install --image a --manage"));
}

#[test]
fn each_releases_tailoring_means_the_same() {
    for tailoring in released::texts("tailoring.yaml") {
        let files = [("t", tailoring), ("k.yaml", KUBELET.to_owned())];
        let change = run("scan k.yaml --tailoring t --remediate", &files).stdout;
        for line in ["podPidsLimit: 8192", "seccompDefault: true", "protectKernelDefaults: true"] {
            assert!(change.contains(line), "{change}");
        }
    }
}

#[test]
fn each_releases_bundle_gives_its_cause() {
    for bundle in released::files("bundle.tar.gz") {
        let run = run("diagnose b --format json", &[("b", fs::read(bundle).unwrap())]);
        // From 0.2.0 on, a bundle also records the rollout that had halted before, which must not hide the fault.
        let mut causes = run.rows("causes", &["id", "subject"]);
        causes.retain(|cause| cause != "rollout/revision-failed node-1");
        assert_eq!(causes[0], "runtime/down node-1");
        assert_eq!(run.rows("failed", &["reason"]).len(), 0);
    }
}

fn schema_facts(path: &str, schema: &Value) -> Vec<String> {
    let mut facts = vec![format!("{path}: {}", schema["type"].as_str().unwrap_or("anything"))];
    facts.extend(
        schema["enum"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|variant| format!("{path} takes {variant}")),
    );
    // A schema's required fields and limits must not change.
    for key in ["required", "pattern", "minimum", "maximum", "maxItems", "maxLength"] {
        facts.extend(
            (key == "required" && schema["type"] == "object" || !schema[key].is_null())
                .then(|| format!("{path} {key} {}", schema[key])),
        );
    }
    let fields = schema["properties"].as_object().into_iter().flatten();
    facts.extend(fields.flat_map(|(name, field)| schema_facts(&format!("{path}.{name}"), field)));
    for (key, mark) in [("items", "[]"), ("additionalProperties", ".*")] {
        if schema[key].is_object() {
            facts.extend(schema_facts(&format!("{path}{mark}"), &schema[key]));
        }
    }
    facts
}

#[test]
fn every_field_of_the_custom_resources_is_kept() {
    let all = [
        Pool::crd(),
        NodeConfig::crd(),
        PoolRevision::crd(),
        NodeState::crd(),
        ComplianceScan::crd(),
    ];
    let facts = all.iter().flat_map(|crd| {
        crd.spec.versions.iter().filter(|version| version.served).flat_map(|version| {
            let path = format!("{}/{}", crd.spec.names.kind, version.name);
            schema_facts(&path, &json!(version.schema)["openAPIV3Schema"])
        })
    });
    assert_kept("schemas.txt", facts);
}

fn reopened<K: DeserializeOwned + Serialize>(stored: &Value) -> K {
    let typed: K = serde_json::from_value(stored.clone()).expect("a readable object");
    assert_whole(&stored["kind"].to_string(), stored, &json!(typed));
    typed
}

#[test]
fn each_releases_stored_resources_open_whole_and_revisions_keep_their_names() {
    for text in released::texts("resources.json") {
        for stored in text.parse::<Value>().unwrap()["items"].as_array().unwrap() {
            match stored["kind"].as_str().unwrap() {
                "Pool" => drop(reopened::<Pool>(stored)),
                "NodeConfig" => drop(reopened::<NodeConfig>(stored)),
                "NodeState" => drop(reopened::<NodeState>(stored)),
                "ComplianceScan" => drop(reopened::<ComplianceScan>(stored)),
                _ => {
                    // Another name would restart every kubelet after an upgrade.
                    let PoolRevision { spec, metadata } = reopened(stored);
                    let name = poolkeeper_revision::revision_name(&spec.pool, &spec.content);
                    assert_eq!(metadata.name, Some(name));
                }
            }
        }
    }
}
