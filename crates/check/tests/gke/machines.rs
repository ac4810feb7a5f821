use crate::harness::{finds, is_clean};

#[test]
fn a_machine_type_must_be_one_that_its_family_has() {
    let machine = |expected: &str, name: &str| {
        finds(expected, &[("#NODE", &format!("machine_type = \"{name}\""))]);
    };
    for name in [
        "n2-highmem-6",
        "e2-standard-1",
        "e2-large",
        "n2-stanard-4",
        "n2-standard-4-lssd",
        "n2-custom-3-4096",
        "n2-custom-34-65536",
        "n2-custom-4-16",
        "custom-2-20480",
        "e2-custom-4",
        "c2-custom-4-8192",
        "E2-standard-4",
        "n2_standard_4",
        "m5.large",
    ] {
        machine("node/machine-type-unknown error", name);
    }
    for name in ["n2-standard-160", "c4-standard-12", "c3-standard-192", "a2-highgpu-3g"] {
        machine("node/machine-type-unknown warning", name);
    }
    for name in [
        "e2-micro",
        "g1-small",
        "n1-standard-1",
        "c3-standard-8-lssd",
        "c4-standard-288-lssd-metal",
        "a3-ultragpu-8g-nolssd",
        "custom-1-1024",
        "custom-2-20480-ext",
        "e2-custom-medium-6144",
        "n4-custom-6-12288",
        "z9-standard-7",
        "<MACHINE_TYPE>",
        "${var.unknown}-standard-7",
    ] {
        machine("", name);
    }
}

#[test]
fn a_gpu_needs_the_family_that_holds_it() {
    const MISMATCH: &str = "gpu/machine-mismatch error";
    for (expected, machine, gpu, count) in [
        (MISMATCH, "\"n2-standard-8\"", "nvidia-tesla-t4", "1"),
        (MISMATCH, "null", "nvidia-tesla-t4-vws", "1"),
        (MISMATCH, "\"n1-standard-8\"", "nvidia-l4", "1"),
        (MISMATCH, "\"a2-highgpu-1g\"", "nvidia-a100-80gb", "1"),
        (MISMATCH, "\"a4x-highgpu-4g\"", "nvidia-b200", "4"),
        (MISMATCH, "\"n1-standard-8\"", "nvidia-tesla-t4", "3"),
        (MISMATCH, "\"n1-standard-8\"", "nvidia-tesla-t4", "8"),
        (MISMATCH, "\"g2-standard-32\"", "nvidia-l4", "2"),
        (MISMATCH, "\"a2-highgpu-1g\"", "nvidia-tesla-a100", "2"),
        ("gpu/machine-mismatch warning", "\"g2-standard-24\"", "nvidia-l4", "1"),
        ("", "\"g2-standard-24\"", "nvidia-l4", "2"),
        ("", "\"n1-standard-8\"", "nvidia-tesla-v100", "8"),
        ("", "\"custom-4-16384\"", "nvidia-tesla-t4", "1"),
        ("", "\"g2-standard-4\"", "nvidia-l4", "1"),
        ("", "\"n2-standard-8\"", "nvidia-tesla-t4", "0"),
        ("", "\"n2-standard-8\"", "nvidia-tesla-t4", "var.unknown"),
        ("", "\"n2-standard-8\"", "nvidia-z1", "1"),
        ("", "\"z9-standard-8\"", "nvidia-l4", "1"),
        ("", "var.unknown", "nvidia-l4", "1"),
    ] {
        let node = format!(
            "machine_type = {machine}\nguest_accelerator {{ type = \"{gpu}\"; count = {count} }}"
        );
        finds(expected, &[("#NODE", &node)]);
    }
}

#[test]
fn nodes_stay_in_the_region_of_their_cluster() {
    const OUTSIDE: &str = "node/zone-outside-cluster error";
    finds(OUTSIDE, &[("#POOL", r#"node_locations = ["europe-west4-a", "us-central1-a"]"#)]);
    finds(OUTSIDE, &[("#POOL", r#"node_locations = ["europe-west40-a"]"#)]);
    finds(OUTSIDE, &[("#CLUSTER", r#"node_locations = ["europe-west4"]"#)]);
    is_clean(&[("#POOL", r#"node_locations = ["europe-west4-ai1a", var.unknown]"#)]);
}

#[test]
fn a_name_is_refused_for_what_is_known_of_it() {
    let named = |expected: &str, name: &str| {
        finds(expected, &[("name       = \"web\"", &format!("name = \"{name}\""))]);
    };
    for name in ["Web", "a_b", "1web", "web-", "${var.unknown}_web", &"a".repeat(41)] {
        named("node/name-invalid error", name);
    }
    for name in ["${var.unknown}-web", "web-${var.unknown}", "<name>", &"a".repeat(40)] {
        named("", name);
    }
    is_clean(&[("name       = \"web\"", "name_prefix = \"web-\"")]);
    finds("node/name-invalid error", &[("= \"main\"", "= \"main.eu\"")]);
}

#[test]
fn a_label_must_be_one_that_kubernetes_takes() {
    for label in ["owner = \"a@example.com\"", "\"a b\" = var.unknown", "\"a/b/c\" = \"d\""] {
        finds("join/label-forbidden error", &[("#NODE", &format!("labels = {{{label}}}"))]);
    }
    is_clean(&[("#NODE", r#"labels = {"example.com/Team_1" = "", b = "A.b-c", c = var.unknown}"#)]);
}

#[test]
fn a_boot_disk_must_suit_its_family() {
    const REFUSED: &str = "node/disk-type-unsupported error";
    const DOUBTED: &str = "node/disk-type-unsupported warning";
    for (expected, machine, disk) in [
        (REFUSED, "null", "hyperdisk-balanced"),
        (REFUSED, "\"n2-standard-4\"", "hyperdisk-balanced"),
        (REFUSED, "\"c3-standard-4\"", "pd-standard"),
        ("", "\"g2-standard-4\"", "pd-standard"),
        (DOUBTED, "\"c3-standard-192-metal\"", "pd-balanced"),
        ("", "\"c3-standard-4\"", "pd-balanced"),
        ("", "\"c3-standard-4\"", "hyperdisk-balanced"),
        ("", "\"n2d-standard-4\"", "hyperdisk-balanced"),
        ("", "var.unknown", "hyperdisk-balanced"),
    ] {
        finds(expected, &[("#NODE", &format!("machine_type = {machine}\ndisk_type = \"{disk}\""))]);
    }
}

#[test]
fn a_request_that_is_sure_to_be_refused_is_an_error() {
    let taint = |effect| format!("taint {{ key = \"a\"; value = \"b\"; effect = {effect} }}");
    let labels = |entry| format!("resource_labels = {{{entry}}}");
    for (refused, taken) in [
        (taint("\"NoSchedule\""), taint("\"NO_SCHEDULE\"")),
        (taint("\"no_execute\""), taint("var.unknown")),
        ("spot = true\npreemptible = true".into(), "spot = true\npreemptible = false".into()),
        (labels("Team = var.unknown"), labels("team = var.unknown")),
        (labels("team = \"a b\""), labels("team = \"1_é-b\"")),
        (labels("\"1st\" = \"\""), labels("first = \"\"")),
    ] {
        finds("scale/request-invalid error", &[("#NODE", &refused)]);
        is_clean(&[("#NODE", &taken)]);
    }
    finds("scale/request-invalid error", &[("#CLUSTER", &labels("team = \"A\""))]);
}
