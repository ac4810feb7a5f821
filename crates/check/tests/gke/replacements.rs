use crate::harness::{PROVISIONING, Tree, terraform, verdict};
use crate::modules::call;

/// Asserts that the safe fixes change this text of the last file, and nothing else.
#[track_caller]
fn replaces(files: &[(&str, &str)], old: &str, new: &str) {
    let tree = Tree::of(files);
    assert_eq!(tree.fix(false), 1, "{files:?}");
    let ((name, before), others) = files.split_last().expect("a file");
    assert_eq!(tree.text(name), before.replace(old, new));
    assert!(others.iter().all(|(name, text)| tree.text(name) == *text));
    assert_eq!(verdict(&tree.check()), "");
}

#[track_caller]
fn is_not_fixed(text: &str) {
    let tree = Tree::of(&[("main.tf", text)]);
    assert_ne!(verdict(&tree.check()), "");
    assert_eq!(tree.fix(true), 0, "{text}");
}

#[test]
fn a_docker_image_is_replaced_wherever_it_is_written() {
    let cos = |files: &[(&str, &str)]| replaces(files, "\"COS\"", "\"COS_CONTAINERD\"");
    let pool = |value: &str| terraform(&[("#NODE", &format!("image_type = {value}"))]);
    cos(&[("main.tf", &pool("\"COS\" # kept").replace('\n', "\r\n"))]);
    cos(&[("main.tf", &pool("lookup({}, \"image\", \"COS\")"))]);
    cos(&[("main.tf", &pool("local.image")), ("locals.tf", "locals { image = \"COS\" }")]);
    cos(&[("main.tf", &pool("var.image")), ("a.tf", "variable \"image\" { default = \"COS\" }")]);
    cos(&[("main.tf", &pool("var.unknown")), ("terraform.tfvars", "unknown = \"COS\"\n")]);
    let caller = "module \"a\" {\n  source  = \"./a\"\n  unknown = \"COS\"\n}\n";
    cos(&[("a/main.tf", &pool("var.unknown")), ("main.tf", caller)]);
    let pools = r#"node_pools = [{ name = "a", image_type = "COS" }]"#;
    cos(&[("main.tf", &call("", "~> 44.0", pools))]);
}

#[test]
fn a_string_stays_if_other_code_tests_for_it() {
    let with = |top| terraform(&[("#NODE", "image_type = var.image"), ("#TOP", top)]);
    is_not_fixed(&with(
        "variable \"image\" { default = \"COS\" }\nlocals { a = var.image == \"COS\" }",
    ));
    is_not_fixed(&with(
        "variable \"image\" {\ndefault = \"COS\"\nvalidation {\ncondition = contains([\"COS\"], var.image)\n}\n}",
    ));
}

#[test]
fn a_disk_type_is_replaced_only_where_nothing_else_uses_it() {
    let node = ("#NODE", "machine_type = \"n4-standard-4\"\ndisk_type = local.disk");
    let disk = ("#TOP", "locals { disk = \"pd-ssd\" }");
    replaces(&[("main.tf", &terraform(&[node, disk]))], "pd-ssd", "hyperdisk-balanced");
    let other = ("#TOP", "resource \"google_compute_disk\" \"a\" { type = local.disk }");
    is_not_fixed(&terraform(&[node, disk, other]));
    is_not_fixed(&terraform(&[
        ("#POOL", "for_each = toset([\"n4-standard-4\", \"e2-medium\"])"),
        ("#NODE", "machine_type = each.key\ndisk_type = \"pd-ssd\""),
    ]));
}

#[test]
fn a_disk_type_that_is_left_to_the_module_is_added() {
    let pools = "node_pools = [{\n    name = \"a\"\n    machine_type = \"n4-standard-4\"\n  }]";
    let added = "-4\"\n    disk_type = \"hyperdisk-balanced\"\n";
    replaces(&[("main.tf", &call("", "~> 44.0", pools))], "-4\"\n", added);
}

#[test]
fn a_short_scope_is_written_out_for_auto_provisioning() {
    let defaults = "auto_provisioning_defaults {\nservice_account = google_service_account.nodes.email\n\
        oauth_scopes = [\"cloud-platform\"]\n}";
    let text = terraform(&[PROVISIONING, ("#AUTOSCALING", defaults)]);
    replaces(
        &[("main.tf", &text)],
        "cloud-platform",
        "https://www.googleapis.com/auth/cloud-platform",
    );
}
