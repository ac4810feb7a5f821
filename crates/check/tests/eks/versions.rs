//! Which release of a module a call gets.

use std::fs;

use poolkeeper_check::Options;

use crate::harness::{changed, expect};
use crate::modules::{BASE, release};

const OLD_NAMES: [(&str, &str); 3] = [
    (
        "name               = \"shop\"\n  kubernetes_version",
        "cluster_name = \"shop\"\ncluster_version",
    ),
    ("  addons", "cluster_addons"),
    ("1.34", "1.29"),
];
const LATE_CNI: (&str, &str) = ("{ before_compute = true }", "{}");
const ARM: (&str, &str) = ("#GROUP", r#"instance_types = ["m7g.large"]"#);

#[test]
fn the_names_of_the_inputs_tell_the_major() {
    let unpinned = ("version            = \"~> 21.0\"", "");
    expect(
        &[("main.tf", BASE)],
        &[
            ("network/cni-not-installed warning", &[LATE_CNI, unpinned]),
            ("network/cni-not-installed warning", &[LATE_CNI, ("~> 21.0", "~> 21")]),
            ("network/cni-not-installed warning", &[LATE_CNI, ("~> 21.0", ">= 19.0")]),
            ("input/not-checked warning", &[("~> 21.0", ">= 19.0, < 21.0")]),
            ("input/not-checked warning", &[("~> 21.0", ">= 22.0")]),
        ],
    );
    expect(
        &[("main.tf", &changed(BASE, &OLD_NAMES))],
        &[("", &[LATE_CNI, unpinned]), ("node/image-arch-mismatch error", &[ARM, unpinned])],
    );
}

#[test]
fn what_the_possible_majors_differ_in_is_unknown() {
    let own = ("#CLUSTER", "self_managed_node_groups = { own = {} }");
    expect(
        &[("main.tf", &changed(BASE, &OLD_NAMES))],
        &[
            ("join/node-unauthorized warning", &[own, ("~> 21.0", "~> 19.0")]),
            ("", &[own, ("~> 21.0", "~> 20.0")]),
            ("", &[own, ("~> 21.0", ">= 19.0")]),
        ],
    );
}

#[test]
fn each_release_opens_its_own_ports() {
    let blocked = "network/control-plane-to-node-blocked warning";
    let metrics = ("#ADDONS", "metrics-server = {}");
    expect(&[("main.tf", BASE)], &[("", &[metrics]), (blocked, &[metrics, ("~> 21.0", "21.6.1")])]);
    let controller = release("aws-load-balancer-controller", "");
    expect(
        &[("main.tf", &changed(BASE, &OLD_NAMES))],
        &[
            ("", &[("~> 21.0", "18.31.2")]),
            (blocked, &[("~> 21.0", "18.31.2"), ("#TOP", &controller)]),
            ("", &[("~> 21.0", "19.21.0"), ("#TOP", &controller)]),
        ],
    );
}

#[test]
fn version_17_is_known_for_its_managed_groups() {
    let call = r#"module "eks" {
  source               = "terraform-aws-modules/eks/aws"
  version              = "17.24.0"
  cluster_version      = "1.29"
  node_groups_defaults = { instance_types = ["m6i.large"] }
  node_groups          = { web = { create_launch_template = true } }
  #CLUSTER
}"#;
    expect(
        &[("main.tf", call)],
        &[
            ("", &[]),
            ("node/image-arch-mismatch error", &[("m6i", "m6g")]),
            (
                "scale/bounds-invalid warning",
                &[("create_launch_template = true", "min_capacity = 2")],
            ),
            ("input/not-checked warning", &[("#CLUSTER", "worker_groups = [{}]")]),
        ],
    );
}

#[test]
fn the_release_that_was_fetched_is_the_one_that_is_judged() {
    let text = changed(BASE, &[("~> 21.0", ">= 21.0"), ("#ADDONS", "metrics-server = {}")]);
    let found = ["21.6.1", "21.7.0"].map(|version| {
        let folder = tempfile::tempdir().expect("a temporary folder");
        let modules = folder.path().join(".terraform/modules");
        let record = format!(
            r#"{{"Modules": [{{"Key": "eks", "Source": "terraform-aws-modules/eks/aws", "Version": "{version}", "Dir": "eks"}}]}}"#
        );
        fs::create_dir_all(&modules).expect("a folder");
        fs::write(modules.join("modules.json"), record).expect("a file");
        fs::write(folder.path().join("main.tf"), &text).expect("a file");
        poolkeeper_check::run(&[folder.path().to_owned()], &Options::default()).findings.len()
    });
    assert_eq!(found, [1, 0]);
}
