use crate::harness::{NONE, example, run};

const ID: &str = "network/control-plane-range-shadowed";
const JSON: &str = "check --format json";

fn cluster(range: &str) -> String {
    format!(
        "resource \"google_container_cluster\" \"c\" {{\n  private_cluster_config {{\n    \
        master_ipv4_cidr_block = {range}\n  }}\n}}\n"
    )
}

fn shadowed() -> String {
    cluster("\"172.17.0.0/28\"")
}

#[test]
fn sarif_and_annotations_point_at_the_line() {
    let files = [("my infra/main.tf", shadowed())];
    let mut log = run("check --format sarif", &files).json();
    log["runs"][0]["tool"]["driver"]["version"].take();
    log.sort_all_objects();
    insta::assert_snapshot!("sarif", format!("{log:#}"));
    let annotations = run("check --format github", &files).stdout;
    let start =
        format!("::warning file=my infra/main.tf,line=3,endLine=3,col=5,endColumn=45,title={ID}::");
    assert!(annotations.starts_with(&start) && annotations.lines().count() == 2, "{annotations}");
}

#[test]
fn a_comment_ignores_one_fault_and_needs_a_reason() {
    let with = |comment: &str| {
        run(JSON, &[("main.tf", format!("# poolkeeper:ignore {comment}\n{}", shadowed()))])
    };
    let excused = with(&format!("{ID} we have no sandboxes"));
    assert_eq!(
        (excused.status, excused.rows("ignored", &["reason"])),
        (0, vec!["we have no sandboxes".into()])
    );
    assert_eq!(with("pull/scope-missing another fault").status, 1);
    let bare = with(ID);
    assert!(bare.status == 1 && bare.stdout.contains("it needs a reason"), "{bare:?}");
}

#[test]
fn the_configuration_file_excludes_ignores_and_sets_variables() {
    let with = |config: &str| {
        let main = cluster("var.range") + "variable \"range\" {}";
        let files = [
            ("prod/main.tf", main.as_str()),
            ("old/main.tf", &shadowed()),
            ("a.tfvars", "range = \"172.17.0.0/28\""),
            ("poolkeeper.toml", config),
        ];
        run(JSON, &files)
    };
    let roots = |config| with(config).rows("findings", &["root"]);
    assert_eq!(roots("[check]\nvar-files = [\"a.tfvars\"]"), ["old", "prod"]);
    assert_eq!(roots("[check]\nexclude = [\"old\", \"a.tfvars\"]"), NONE);
    assert_eq!(
        roots(&format!("[[check.ignore]]\nid = \"{ID}\"\npaths = [\"o*\"]\nreason = \"going\"")),
        ["prod"]
    );
    assert_eq!(with("[check]\nfail-on = \"error\"").status, 0);
    let misspelt = with("[check]\nexclud = []");
    assert!(misspelt.status == 2 && misspelt.stderr.contains("poolkeeper.toml:2"), "{misspelt:?}");
}

#[test]
fn the_configuration_file_takes_one_value_in_place_of_a_list() {
    let ignore = format!("id = \"{ID}\"\npaths = \"old\"\nreason = \"going\"");
    for config in [
        "faults = []\n[check]\nexclude = \"old\"".to_owned(),
        "[[check]]\nexclude = \"old\"".to_owned(),
        "check.exclude = \"old\"".to_owned(),
        format!("[check.ignore]\n{ignore}"),
    ] {
        let main = shadowed();
        let files = [("new/main.tf", &main), ("old/main.tf", &main), ("poolkeeper.toml", &config)];
        assert_eq!(run(JSON, &files).rows("findings", &["root"]), ["new"], "{config}");
    }
}

#[test]
fn a_mistake_in_the_configuration_file_is_named_at_its_line() {
    let ignore = |keys: &str| format!("\n[[check.ignore]]\nid = \"{ID}\"\n{keys}");
    for (config, error) in [
        ("\nfault = []", "2: unknown field `fault`, expected `check` or `faults`"),
        ("faults = [\n\"a\",\n1]", "3: invalid type: integer `1`, expected a string"),
        ("\ncheck = \"a\"", "2: invalid type: string \"a\", expected a table"),
        ("[check]\nkubelet-version = 1.34", "2: invalid type: floating point `1.34`"),
        ("[check]\nkubelet-version = \"new\"", "2: `kubelet-version`: "),
        ("[check]\nfail-on = \"all\"", "2: `fail-on`: it must be one of note, warning"),
        ("[check]\nexclude = [\"[\"]", "2: `exclude`: error parsing glob"),
        ("[[check.ignore]]\nreason = \"a\"\nid = \"b\"", "3: `id`: `b` is not a known fault id"),
        (&ignore(""), "2: missing field `reason`"),
        (&ignore("reason = \" \""), "4: [[check.ignore]] needs `reason`"),
        (&ignore("path = \"a\""), "4: unknown field `path`"),
    ] {
        let run = run(JSON, &[("main.tf", shadowed().as_str()), ("poolkeeper.toml", config)]);
        let expected = format!("poolkeeper.toml:{error}");
        assert!(run.status == 2 && run.stderr.contains(&expected), "{expected} in {run:?}");
    }
}

#[test]
fn a_sensitive_value_is_in_no_output() {
    let text = example("pool-scopes/main.tf")
        .replace("account_id = \"shop-nodes\"", "account_id = var.account")
        .replace("node_count = 3", "node_count = var.size")
        .replace(
            "    enabled = true",
            "    enabled = true\n    autoscaling_profile = sensitive(\"hidden-profile\")",
        )
        .replace("      }\n    }\n", "      }\n    }\n    min = sensitive(\"hidden-neighbour\")\n")
        + "variable \"account\" { sensitive = true }\nvariable \"size\" { sensitive = true }\n";
    let files = [
        ("main.tf", text.as_str()),
        ("terraform.tfvars", "account = \"hidden-account\"\nsize = 77777"),
    ];
    for args in [
        "check",
        "check --diff",
        "check --fix",
        JSON,
        "check --format sarif",
        "check --format github",
        "pools",
        "pools web",
        "pools --format json",
    ] {
        let run = run(args, &files);
        assert!(
            run.status < 2 && !run.stdout.contains("hidden-") && !run.stdout.contains("7777"),
            "{args}: {}",
            run.stdout
        );
    }
}

#[test]
fn a_plans_one_line_is_never_quoted() {
    let plan = r#"{"format_version":"1.2","terraform_version":"1.11.5","resource_changes":[{"address":"p","type":"google_container_node_pool",
        "change":{"actions":["create"],"after":{"name":"hidden-name","max_pods_per_node":7777,"node_count":1,"initial_node_count":1},
        "after_sensitive":{"name":true,"max_pods_per_node":true}}}]}"#;
    for args in ["check", JSON, "pools p"] {
        let run = run(args, &[("plan.json", plan.replace('\n', ""))]);
        assert!(
            run.status < 2 && !run.stdout.contains("hidden-") && !run.stdout.contains("7777"),
            "{args}: {run:?}"
        );
    }
}
