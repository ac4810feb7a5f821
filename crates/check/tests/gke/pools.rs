use crate::harness::{PROVISIONING, finds, is_clean};

const SANDBOX: &str = "sandbox_config { type = \"GVISOR\" }";
const KEEP_DEFAULT: (&str, &str) = ("remove_default_node_pool = true", "");

#[test]
fn the_base_is_clean() {
    is_clean(&[]);
}

#[test]
fn kubelet_settings_keep_to_gkes_ranges() {
    let with = |settings| format!("kubelet_config {{\n{settings}\n}}");
    for wrong in [
        "pod_pids_limit = 1023",
        "cpu_cfs_quota_period = \"2s\"",
        "container_log_max_size = \"1Gi\"",
        "container_log_max_size = \"500Mi\"",
        "container_log_max_files = 1",
        "image_gc_high_threshold_percent = 80",
        "image_gc_high_threshold_percent = 90",
        "image_minimum_gc_age = \"3m\"",
        "image_maximum_gc_age = \"1m\"",
        "max_parallel_image_pulls = 6",
        "eviction_max_pod_grace_period_seconds = 301",
        "allowed_unsafe_sysctls = [\"net.*\", \"vm.swappiness\"]",
        "eviction_minimum_reclaim { pid_available = \"11%\" }",
        "eviction_soft { pid_available = \"10%\" }",
        "eviction_soft_grace_period { pid_available = \"6m\" }",
        "eviction_soft { memory_available = \"3Gi\" }\neviction_soft_grace_period { memory_available = \"1m\" }",
    ] {
        finds("kubelet/config-invalid error", &[("#NODE", &with(wrong))]);
    }
    for fine in [
        "pod_pids_limit = 0\ncpu_cfs_quota_period = \"\"\nimage_maximum_gc_age = \"0s\"",
        "image_gc_low_threshold_percent = var.unknown\nimage_gc_high_threshold_percent = 50",
        "container_log_max_size = \"200Mi\"",
        "eviction_soft { pid_available = var.unknown }",
        "eviction_soft { pid_available = \"10%\" }\neviction_soft_grace_period { pid_available = var.unknown }",
    ] {
        is_clean(&[("#NODE", &with(fine))]);
    }
}

#[test]
fn reserved_and_unlisted_names_are_refused() {
    for (expected, setting) in [
        (
            "join/label-forbidden error",
            r#"labels = { "node-role.kubernetes.io/web" = var.unknown }"#,
        ),
        ("join/label-forbidden error", r#"labels = { "sandbox.gke.io/runtime" = "gvisor" }"#),
        ("join/label-forbidden warning", r#"labels = { "app.kubernetes.io/name" = "x" }"#),
        ("", r#"labels = { "node.kubernetes.io/role" = "x", "kubernetes.io.example/a" = "x" }"#),
        ("node/metadata-key-reserved error", r#"metadata = { startup-script = var.unknown }"#),
        ("", r#"metadata = { disable-legacy-endpoints = true }"#),
        (
            "kubelet/sysctl-unsupported warning",
            r#"linux_node_config { sysctls = { "kernel.panic" = 1 } }"#,
        ),
        ("", r#"linux_node_config { sysctls = { "vm.max_map_count" = 1 } }"#),
        ("terraform/scope-alias-unexpanded warning", r#"oauth_scopes = ["gke-default"]"#),
        ("", r#"oauth_scopes = ["cloud-platform"]"#),
    ] {
        finds(expected, &[("#NODE", setting)]);
    }
}

#[test]
fn a_sandbox_needs_its_image_and_a_plain_pool_beside_it() {
    is_clean(&[KEEP_DEFAULT, ("#NODE", SANDBOX), ("#NODE", "image_type = \"cos_containerd\"")]);
    let ubuntu = ("#NODE", "image_type = \"UBUNTU_CONTAINERD\"");
    finds("runtime/sandbox-image-type error", &[KEEP_DEFAULT, ("#NODE", SANDBOX), ubuntu]);
    finds("runtime/sandbox-needs-plain-pool warning", &[("#NODE", SANDBOX)]);
    let default = "node_config { sandbox_config { sandbox_type = \"gvisor\" } }";
    finds("runtime/sandbox-needs-plain-pool error", &[("#CLUSTER", default)]);
    let perhaps = r#"resource "google_container_node_pool" "more" { cluster = var.unknown }"#;
    is_clean(&[("#NODE", SANDBOX), ("#TOP", perhaps)]);
}

#[test]
fn what_a_version_removed_is_an_error_only_if_the_version_is_known() {
    let v1 = ("#NODE", "linux_node_config { cgroup_mode = \"CGROUP_MODE_V1\" }");
    finds("runtime/removed-in-version warning", &[v1]);
    finds("runtime/removed-in-version error", &[v1, ("#CLUSTER", "min_master_version = \"1.35\"")]);
    is_clean(&[v1, ("#POOL", "version = \"1.34.1-gke.1\"")]);
    finds(
        "runtime/removed-in-version error",
        &[("#NODE", "image_type = \"COS\""), ("#POOL", "version = \"1.24\"")],
    );
}

#[test]
fn a_pool_keeps_near_its_control_plane() {
    let master = ("#CLUSTER", "min_master_version = \"1.33.4-gke.9\"");
    for (expected, version) in [
        (true, "1.34"),
        (true, "1.33.5"),
        (true, "1.30"),
        (false, "1.31"),
        (false, "1.33"),
        (false, "latest"),
    ] {
        let expected = if expected { "rollout/version-skew warning" } else { "" };
        finds(expected, &[master, ("#POOL", &format!("version = \"{version}\""))]);
    }
}

#[test]
fn machines_disks_and_sizes_must_agree() {
    let disk = ("#NODE", "disk_type = \"pd-ssd\"");
    finds(
        "node/disk-type-unsupported error",
        &[disk, ("#NODE", "machine_type = \"n4-standard-2\"")],
    );
    finds(
        "node/disk-type-unsupported warning",
        &[disk, ("#NODE", "machine_type = \"c4-standard-2\"")],
    );
    is_clean(&[("#NODE", "machine_type = \"n4-standard-2\"")]);
    for (expected, setting) in [
        ("node/too-few-pods error", "max_pods_per_node = 7"),
        ("node/too-few-pods error", "max_pods_per_node = 9000000000000000000"),
        ("node/too-few-pods warning", "max_pods_per_node = 15"),
        ("", "max_pods_per_node = 16"),
        ("scale/bounds-invalid error", "autoscaling { min_node_count = 3; max_node_count = 2 }"),
        (
            "scale/bounds-invalid error",
            "autoscaling { min_node_count = 1; total_max_node_count = 9 }",
        ),
        ("", "autoscaling { min_node_count = 0; total_max_node_count = 9 }"),
        ("terraform/node-count-conflict error", "initial_node_count = 1"),
        ("", "initial_node_count = 0"),
        (
            "rollout/settings-invalid error",
            "upgrade_settings { strategy = \"BLUE_GREEN\"; max_surge = 1 }",
        ),
        ("rollout/settings-invalid warning", "upgrade_settings { max_surge = 0 }"),
        ("", "upgrade_settings { strategy = \"SURGE\" }"),
    ] {
        finds(expected, &[("#POOL", setting)]);
    }
}

#[test]
fn the_gke_metadata_server_needs_a_workload_pool() {
    let mode = ("#NODE", "workload_metadata_config { mode = \"GKE_METADATA\" }");
    finds("identity/workload-pool-missing error", &[mode]);
    is_clean(&[mode, ("#CLUSTER", "workload_identity_config { workload_pool = var.unknown }")]);
}

#[test]
fn an_account_must_be_enabled_and_have_its_roles() {
    const NO_ROLE: &str = "identity/node-role-missing warning";
    finds("identity/node-account-disabled error", &[("#ACCOUNT", "disabled = true")]);
    let retire = r#"resource "google_project_default_service_accounts" "d" { project = "shop"; action = "DISABLE" }"#;
    finds("identity/node-account-disabled warning", &[("#TOP", retire)]);
    let role = |role| ("\"roles/container.defaultNodeServiceAccount\"", role);
    finds(NO_ROLE, &[role("\"roles/logging.logWriter\"")]);
    finds(
        NO_ROLE,
        &[("serviceAccount:${google_service_account.nodes.email}", "user:a@example.com")],
    );
    is_clean(&[("${google_service_account.nodes.email}", "nodes@shop.iam.gserviceaccount.com")]);
    is_clean(&[role("\"projects/shop/roles/own\"")]);
    is_clean(&[role("var.unknown")]);
    is_clean(&[role("\"roles/logging.logWriter\""), ("#CLUSTER", "monitoring_service = \"none\"")]);
}

#[test]
fn auto_provisioning_needs_limits_with_something_to_spare() {
    let defaults = |scope: &str| {
        format!(
            "auto_provisioning_defaults {{ service_account = google_service_account.nodes.email; oauth_scopes = [\"{scope}\"] }}"
        )
    };
    let complete = defaults("https://www.googleapis.com/auth/cloud-platform");
    let with = |change| [PROVISIONING, ("#AUTOSCALING", complete.as_str()), change];
    is_clean(&with(("#TOP", "")));
    finds("scale/auto-provisioning-limit error", &with(("\"memory\"", "\"nvidia-l4\"")));
    finds("scale/auto-provisioning-limit warning", &with(("maximum = 64", "maximum = 6")));
    is_clean(&with(("maximum = 64", "maximum = 7")));
    finds(
        "terraform/scope-alias-unexpanded warning",
        &[PROVISIONING, ("#AUTOSCALING", &defaults("cloud-platform"))],
    );
}

#[test]
fn pools_from_an_unknown_list_are_not_passed() {
    const UNCHECKED: &str = "input/not-checked warning";
    let each = ("#POOL", "for_each = var.unknown");
    let machine = ("#NODE", "machine_type = lookup(each.value, \"machine\", \"e2-small\")");
    finds(UNCHECKED, &[each, machine]);
    finds(
        UNCHECKED,
        &[("#POOL", "count = var.unknown"), ("#NODE", "disk_type = var.unknown[count.index]")],
    );
    finds(
        UNCHECKED,
        &[("#CLUSTER", "dynamic \"node_pool\" {\nfor_each = var.unknown\ncontent {}\n}")],
    );
    is_clean(&[each, ("#NODE", "machine_type = \"e2-small\"\nlabels = {team = each.key}")]);
    is_clean(&[("#POOL", "count = var.unknown"), ("#NODE", "machine_type = var.unknown")]);
    // Without its provider, this is a module for others to call.
    is_clean(&[each, machine, ("provider \"google\"", "locals")]);
}
