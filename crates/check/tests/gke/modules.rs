use crate::harness::{Tree, verdict};

const ENGINE: &str = "terraform-google-modules/kubernetes-engine/google";
const NETWORK: &str = r#"
module "vpc" {
  source       = "terraform-google-modules/network/google"
  version      = "~> 18.0"
  project_id   = "shop"
  network_name = "vpc"
  subnets      = [{ subnet_name = "nodes", subnet_ip = "10.0.0.0/22", subnet_region = "europe-west4", subnet_private_access = true }]
  secondary_ranges = {
    nodes = [{ range_name = "pods", ip_cidr_range = "10.8.0.0/14" }]
  }
}
"#;

pub fn call(folder: &str, version: &str, arguments: &str) -> String {
    format!(
        r#"module "gke" {{
  source        = "{ENGINE}{folder}"
  version       = "{version}"
  project_id    = "shop"
  name          = "main"
  region        = "europe-west4"
  network       = "vpc"
  subnetwork    = "nodes"
  ip_range_pods = "pods"
  {arguments}
}}
"#
    )
}

fn found(text: &str) -> String {
    verdict(&Tree::of(&[("main.tf", text)]).check())
}

#[test]
fn every_kind_of_cluster_module_is_judged_without_a_download() {
    for module in [
        "private-cluster",
        "private-cluster-update-variant",
        "beta-private-cluster",
        "beta-autopilot-private-cluster",
        "safer-cluster",
        "safer-cluster-update-variant",
    ] {
        let range = |cidr| {
            let argument = format!("master_ipv4_cidr_block = \"{cidr}\"");
            found(&call(&format!("//modules/{module}"), "~> 44.0", &argument))
        };
        assert_eq!(range("172.17.0.0/28"), "network/control-plane-range-shadowed warning");
        assert_eq!(range("172.16.0.0/28"), "", "{module}");
    }
}

#[test]
fn a_finding_is_at_the_line_of_the_caller() {
    let pools = "node_pools = [{\nname = \"web\"\nmachine_type = \"n2-standard-3\"\n}]";
    let report = Tree::of(&[("main.tf", call("", "44.1.0", pools))]).check();
    assert_eq!(verdict(&report), "node/machine-type-unknown error");
    assert!(report.reading.place(report.findings[0].finding.place.span).ends_with("main.tf:12"));
}

#[test]
fn a_source_or_version_that_is_not_known_stays_unchecked() {
    for version in ["~> 19.0", "45.0.0", ">= 30"] {
        assert_eq!(found(&call("", version, "")), "input/not-checked warning", "{version}");
    }
    let from = |source: &str| found(&format!("module \"gke\" {{ source = \"{source}\" }}"));
    let repository = "terraform-google-modules/terraform-google-kubernetes-engine";
    assert_eq!(from(&format!("git::https://github.com/{repository}.git?depth=1&ref=v36.1.0")), "");
    assert_eq!(
        from(&format!("git@github.com:{repository}//modules/private-cluster?ref=v30.0.0")),
        ""
    );
    for source in [
        format!("github.com/{repository}?ref=main"),
        format!("git::https://example.com/{repository}?ref=v36.1.0"),
        ENGINE.to_owned(),
    ] {
        assert_eq!(from(&source), "input/not-checked warning", "{source}");
    }
}

#[test]
fn a_default_of_the_module_can_be_the_fault() {
    for (expected, arguments) in [
        (
            "node/disk-type-unsupported error",
            r#"node_pools = [{ name = "a", machine_type = "n4-standard-4" }]"#,
        ),
        ("scale/bounds-invalid error", r#"node_pools = [{ name = "a", min_count = 101 }]"#),
        ("scale/bounds-invalid error", r#"node_pools = [{ name = "a", total_max_count = 9 }]"#),
        ("", r#"node_pools = [{ name = "a", total_min_count = 0, total_max_count = 9 }]"#),
        (
            "identity/workload-pool-missing error, identity/workload-pool-missing error",
            "identity_namespace = null",
        ),
        ("", "identity_namespace = null\nnode_metadata = \"UNSPECIFIED\""),
    ] {
        assert_eq!(found(&call("", "~> 44.0", arguments)), expected, "{arguments}");
    }
}

#[test]
fn defaults_follow_the_major_version() {
    let private = |version, arguments| {
        found(&(call("//modules/private-cluster", version, arguments) + NETWORK))
    };
    // Nodes are private by default from 33, and the control plane is in 10.0.0.0/28 until 35.
    assert_eq!(private("~> 32.0", ""), "");
    assert_eq!(private("~> 34.0", ""), "network/ranges-overlap error");
    assert_eq!(private("~> 34.0", "master_ipv4_cidr_block = null"), "");
    assert_eq!(private("~> 35.0", ""), "");
    let closed = NETWORK.replace(", subnet_private_access = true", "");
    let cut_off = call("//modules/private-cluster", "~> 35.0", "") + &closed;
    assert_eq!(found(&cut_off), "join/google-apis-unreachable warning");
}

#[test]
fn the_ranges_of_the_network_module_are_counted() {
    let with =
        |arguments, from, to| found(&(call("", "~> 44.0", arguments) + &NETWORK.replace(from, to)));
    assert_eq!(with("", "\"pods\"", "\"other\""), "network/secondary-range-missing error");
    let pool = r#"node_pools = [{ name = "a", max_count = 30 }]"#;
    assert_eq!(with(pool, "/14", "/18"), "scale/max-exceeds-range warning");
    assert_eq!(with("", "/14", "/18"), "scale/max-exceeds-range note");
    let pools = r#"node_pools = [{ name = "a", max_count = 15 }, { name = "b", max_count = 15 }]"#;
    assert_eq!(with(pools, "/14", "/18"), "scale/max-exceeds-range note");
}

#[test]
fn a_pool_module_joins_the_cluster_of_another() {
    let text = |zone| {
        format!(
            r#"module "cluster" {{
  source   = "{ENGINE}//modules/gke-standard-cluster"
  version  = "~> 44.0"
  name     = "main"
  location = "europe-west4"
}}
module "pool" {{
  source         = "{ENGINE}//modules/gke-node-pool"
  version        = "~> 44.0"
  name           = "web"
  cluster        = module.cluster.cluster_name
  node_locations = ["{zone}"]
  node_config    = {{ machine_type = "n2-standard-4" }}
}}"#
        )
    };
    assert_eq!(found(&text("us-east1-b")), "node/zone-outside-cluster error");
    assert_eq!(found(&text("europe-west4-b")), "");
}

#[test]
fn the_identity_module_binds_a_service_account() {
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec:\n  serviceAccountName: web\n  \
        hostNetwork: true\n  containers: [{name: web, image: nginx}]\n";
    let bound = |name| {
        let text = call("", "~> 44.0", "")
            + &call("//modules/workload-identity", "~> 44.0", &format!("k8s_sa_name = \"{name}\""))
                .replace("module \"gke\"", "module \"identity\"");
        verdict(&Tree::of(&[("main.tf", text.as_str()), ("pod.yaml", pod)]).check())
    };
    assert_eq!(bound("web"), "identity/host-network-bypass warning");
    assert_eq!(bound("other"), "");
}

#[test]
fn a_call_with_unknown_pools_is_not_passed() {
    let with = |arguments| found(&(call("", "~> 44.0", arguments) + "variable \"unknown\" {}"));
    assert_eq!(with("node_pools = var.unknown"), "input/not-checked warning");
    assert_eq!(with("count = var.unknown\nnode_pools = [{ name = \"a\" }]"), "");
}

#[test]
fn a_cure_names_the_input_of_the_module() {
    let arguments = "node_pools = []\nnode_pools_oauth_scopes = { all = [] }\n\
        cluster_autoscaling = { enabled = true, max_cpu_cores = 64, max_memory_gb = 256 }";
    let report = Tree::of(&[("main.tf", call("", "~> 44.0", arguments))]).check();
    assert_eq!(verdict(&report), "pull/scope-missing warning");
    let cure = report.findings[0].finding.cure.as_deref();
    assert!(cure.is_some_and(|cure| cure.contains("node_pools_oauth_scopes")), "{cure:?}");
}

#[test]
fn labels_and_zones_are_written_only_if_the_caller_wrote_them() {
    let written = |arguments| {
        let report = Tree::of(&[("main.tf", call("", "~> 44.0", arguments))]).check();
        let pool = report.reading.roots[0].inventory.clusters[0].pools.last().expect("a pool");
        [pool.labels.given().is_some(), pool.gke().expect("GKE").size.zones.given().is_some()]
    };
    assert_eq!(written("node_pools = [{ name = \"a\" }]"), [false; 2]);
    let own = "node_pools = [{ name = \"a\", node_locations = \"europe-west4-a\" }]\n\
        node_pools_labels = { a = { team = \"web\" } }";
    assert_eq!(written(own), [true; 2]);
}

#[test]
fn a_disk_type_is_not_added_where_it_would_break_another_pool() {
    let fixes = |machines| {
        let pools = format!(
            "node_pools = [for kind in {machines} : {{\nname = kind\nmachine_type = kind\n}}]"
        );
        Tree::of(&[("main.tf", call("", "~> 44.0", &pools))]).fix(true)
    };
    assert_eq!(fixes(r#"["n4-standard-4", "n2d-standard-4"]"#), 0);
    assert_eq!(fixes(r#"["n4-standard-4", "c3-standard-4"]"#), 0);
    assert_eq!(fixes(r#"["c3-standard-4"]"#), 1);
}
