use crate::harness::{NONE, Run, as_saved, command, example, repository, run};

const JSON: &str = "check --format json";
const NO_SCOPE: &str = "pull/scope-missing warning";
const DEFAULT_ACCOUNT: &str = "identity/auto-provisioning-default-account warning";
const SHADOWED: &str = "network/control-plane-range-shadowed warning";

fn findings(text: &str) -> Vec<String> {
    run(JSON, &[("main.tf", text)]).findings()
}

fn cluster(body: &str) -> String {
    format!("resource \"google_container_cluster\" \"c\" {{\n  name = \"shop\"\n{body}\n}}\n")
}

fn with_range(range: &str) -> String {
    cluster(&format!("private_cluster_config {{\n master_ipv4_cidr_block = {range}\n}}"))
}

fn pool(cluster: &str, config: &str) -> String {
    format!(
        "resource \"google_container_node_pool\" \"p\" {{\n cluster = {cluster}\n node_config {{\n{config}\n}}\n}}\n"
    )
}

#[test]
fn only_a_range_known_to_be_dockers_is_flagged() {
    assert_eq!(findings(&with_range("\"172.17.255.240/28\"")), [SHADOWED]);
    assert_eq!(findings(&with_range("cidrsubnet(\"172.16.0.0/12\", 16, 4096)")), [SHADOWED]);
    for range in ["\"172.16.255.240/28\"", "\"172.18.0.0/28\"", "var.range", "null"] {
        assert_eq!(findings(&with_range(range)), NONE, "{range}");
    }
}

#[test]
fn auto_provisioned_pools_inherit_nothing() {
    let with = |defaults: &str| {
        let text = example("pool-scopes/main.tf");
        findings(&text.replace("enabled = true", &format!("enabled = true\n{defaults}")))
    };
    let defaults = |settings: &str| with(&format!("auto_provisioning_defaults {{\n{settings}\n}}"));
    let account = "service_account = google_service_account.nodes.email";
    let scopes = "oauth_scopes = [\"https://www.googleapis.com/auth/cloud-platform\"]";

    assert_eq!(with(""), [DEFAULT_ACCOUNT, NO_SCOPE]);
    assert_eq!(defaults(account), [NO_SCOPE]);
    assert_eq!(defaults(scopes), [DEFAULT_ACCOUNT]);
    assert_eq!(defaults(&format!("{account}\n{scopes}")), NONE);
    assert_eq!(defaults("service_account = var.a\noauth_scopes = var.b"), NONE);
    assert_eq!(
        with("dynamic \"auto_provisioning_defaults\" {\n for_each = var.c\n content {}\n}"),
        NONE
    );
}

#[test]
fn an_account_that_another_file_declares_still_shows_its_kind() {
    let scopes = "oauth_scopes = [\"https://www.googleapis.com/auth/cloud-platform\"]";
    let cluster = cluster(&format!(
        "cluster_autoscaling {{\n enabled = true\n resource_limits = var.limits\n \
        auto_provisioning_defaults {{\n{scopes}\n}}\n}}"
    ));
    let with = |account: &str| {
        let config = format!("service_account = {account}\n{scopes}");
        findings(&(cluster.clone() + &pool("google_container_cluster.c.name", &config)))
    };
    assert_eq!(with("google_service_account.elsewhere.email"), [DEFAULT_ACCOUNT]);
    assert_eq!(with("data.google_compute_default_service_account.elsewhere.email"), NONE);
    assert_eq!(with("var.account"), NONE);
}

#[test]
fn a_pool_is_compared_only_with_its_own_cluster() {
    let cluster =
        cluster("cluster_autoscaling {\n enabled = true\n resource_limits = var.limits\n}");
    let beside = |name| {
        findings(&(pool(name, "service_account = \"n@p.iam.gserviceaccount.com\"") + &cluster))
    };
    for own in ["\"shop\"", "google_container_cluster.c.name", "google_container_cluster.c.id"] {
        assert_eq!(beside(own), [DEFAULT_ACCOUNT, NO_SCOPE], "{own}");
    }
    for other in ["\"other\"", "google_container_cluster.other.id", "var.cluster"] {
        assert_eq!(beside(other), [NO_SCOPE], "{other}");
    }
}

#[test]
fn a_hand_made_pool_is_flagged_only_for_scopes_that_it_lists() {
    let lacking = "oauth_scopes = [\"logging-write\", \"monitoring\"]";
    assert_eq!(findings(&pool("var.c", lacking)), [NO_SCOPE]);
    for fine in [
        "",
        "oauth_scopes = []",
        "oauth_scopes = [\"storage-ro\"]",
        "oauth_scopes = [\"monitoring\", var.more]",
    ] {
        assert_eq!(findings(&pool("var.c", fine)), NONE, "{fine}");
    }
    let removed = format!("remove_default_node_pool = true\nnode_config {{\n{lacking}\n}}");
    assert_eq!(findings(&cluster(&removed)), NONE);
}

#[test]
fn a_misplaced_block_is_told_where_to_go() {
    let run = run(
        JSON,
        &[(
            "main.tf",
            pool("var.c", "autoscaling {}\nkubelet_config {}\nfrom_a_newer_provider {}"),
        )],
    );
    assert_eq!(
        run.rows("findings", &["id", "severity", "location/line"]),
        ["terraform/block-misplaced error 4"]
    );
    assert!(run.stdout.contains("beside `node_config`"));
}

#[test]
fn a_module_is_judged_with_its_callers_values() {
    let module = with_range("var.range") + "variable \"range\" { default = \"172.17.0.0/28\" }";
    let check = |argument: &str| {
        let caller = format!("module \"gke\" {{\n source = \"../modules/gke\"\n {argument}\n}}");
        let files = [("prod/main.tf", &caller), ("modules/gke/main.tf", &module)];
        let found = run(JSON, &files).findings();
        assert_eq!(run("check ./prod/main.tf --format json", &files).findings(), found);
        found
    };
    assert_eq!(check(""), [SHADOWED]);
    assert_eq!(check("range = \"10.9.0.0/28\""), NONE);
}

#[test]
fn a_syntax_error_is_a_finding_and_the_other_files_are_still_checked() {
    let run = run(
        JSON,
        &[("a.tf", "locals {\n  a = \n}\n".to_owned()), ("b.tf", with_range("\"172.17.0.0/28\""))],
    );
    assert_eq!(
        run.rows("findings", &["id", "location/path", "location/line"]),
        ["terraform/syntax-invalid a.tf 2", "network/control-plane-range-shadowed b.tf 4"]
    );
}

#[test]
fn what_terraform_accepts_is_never_a_syntax_error() {
    let beside_a_cluster = |local: &str| {
        run(
            JSON,
            &[
                ("a.tf", format!("locals {{\n  a = {local}\n}}\n")),
                ("b.tf", with_range("local.a.x")),
            ],
        )
    };
    for value in [
        "v\n  ? \"172.17.0.0/28\" # why\n  # and why not\n  : null",
        "v &&\n  v ? # why\n  \"172.17.0.0/28\" :\n  null",
    ] {
        let local = format!("{{for k, v in {{x = true}} : k =>\n  {value}\n}}");
        assert_eq!(beside_a_cluster(&local).findings(), [SHADOWED], "{value}");
    }
    assert_eq!(beside_a_cluster("{x = 1, x = \"172.17.0.0/28\"}").findings(), [SHADOWED]);
    let run = beside_a_cluster(&("[".repeat(200) + &"]".repeat(200)));
    assert_eq!(run.findings(), NONE);
    assert!(run.status == 2 && run.stderr.contains("a.tf:2: it may be valid"), "{run:?}");
}

#[cfg(unix)]
#[test]
fn a_link_to_a_missing_file_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("main.tf"), cluster("")).unwrap();
    std::os::unix::fs::symlink("gone.tf", folder.path().join("pools.tf")).unwrap();
    let run = crate::harness::run_in(folder.path(), "check");
    assert_eq!(
        (run.status, run.stderr.as_str()),
        (2, "error: pools.tf: no such file or directory\n")
    );
}

#[test]
fn fail_on_sets_the_exit_status() {
    let files = [("main.tf", example("pool-scopes/main.tf"))];
    for (flag, status) in
        [("", 1), ("--fail-on note", 1), ("--fail-on error", 0), ("--fail-on never", 0)]
    {
        assert_eq!(run(&format!("check {flag}"), &files).status, status, "{flag}");
    }
}

#[test]
fn terraform_reads_the_same_however_it_arrives() {
    let text = example("pool-scopes/main.tf");
    let plain = run("check", &[("main.tf", &text)]).stdout;
    for saved in as_saved(&text) {
        let note = "note: main.tf: it is UTF-16, which Terraform rejects; save it as UTF-8\n";
        assert_eq!(run("check", &[("main.tf", saved)]).stdout.replace(note, ""), plain);
    }
    let piped = Run::of(command(&repository(), "check -"), &text);
    let mut is_in_fix = false;
    let is_of_a_file = |line: &&str| {
        is_in_fix = line.contains("= fix:") || is_in_fix && *line != "\n";
        !is_in_fix
    };
    let unfixable = String::from_iter(plain.split_inclusive('\n').filter(is_of_a_file));
    assert_eq!(piped.stdout, unfixable.replace("main.tf", "<stdin>"));
}
