//! Files of values, each checked as an environment.

use std::fs;

use serde_json::Value;

use crate::harness::{NONE, Run, as_saved, example, folder_with, run, run_in};

/// A pool that is wrong if `least` is above `most`.
pub const POOL: &str = r#"variable "least" { default = 1 }
variable "most" { default = 3 }
variable "owner" { default = "shop" }
resource "google_container_node_pool" "p" {
  name    = "p"
  cluster = "c"
  autoscaling {
    min_node_count = var.least
    max_node_count = var.most
  }
}
"#;
/// A pool that cannot pull, unless `scopes` has a scope for storage.
pub const SCOPES: &str = r#"variable "scopes" { default = ["https://www.googleapis.com/auth/logging.write"] }
resource "google_container_cluster" "c" {
  name               = "c"
  location           = "europe-west4-a"
  initial_node_count = 1
  node_config {
    oauth_scopes = var.scopes
  }
}
"#;

/// Each finding as its fault's name, its place and its environments.
pub fn summarised(run: &Run) -> Vec<String> {
    assert!(run.status < 2, "{run:?}");
    let row = |found: &Value| {
        let text = |pointer| {
            found.pointer(pointer).and_then(Value::as_str).expect("a field of every finding")
        };
        let names = found["environments"]
            .as_array()
            .expect("a field of every finding")
            .iter()
            .filter_map(Value::as_str);
        let (name, line) = (
            text("/id").split_once('/').expect("a field of every finding").1,
            &found["location"]["line"],
        );
        format!("{name} {}:{line} [{}]", text("/location/path"), Vec::from_iter(names).join(" "))
    };
    run.json()["findings"].as_array().expect("a field of every finding").iter().map(row).collect()
}

fn found(args: &str, files: &[(&str, &str)]) -> Vec<String> {
    summarised(&run(&format!("check -o json {args}"), &[&[("main.tf", POOL)], files].concat()))
}

fn wrong_in(environments: &str) -> [String; 1] {
    [format!("bounds-invalid main.tf:8 [{environments}]")]
}

#[test]
fn each_file_is_an_environment_and_a_shared_finding_is_reported_once() {
    let files = [
        ("envs/dev.tfvars", "least = 1"),
        ("envs/prod.tfvars", "least = 9"),
        ("envs/qa.tfvars.json", r#"{"least": 9, "owner": "qa"}"#),
        ("envs/staging.tfvars", "least = 9\nmost = 20"),
    ];
    assert_eq!(found("", &files), wrong_in("envs/prod.tfvars envs/qa.tfvars.json"));
    let all = [&files[..], &[("main.tf", POOL)]].concat();
    for format in ["text", "github", "sarif"] {
        let printed = run(&format!("check -o {format}"), &all).stdout;
        assert_eq!(
            printed.matches("environments envs/prod.tfvars, envs/qa").count(),
            1,
            "{printed}"
        );
    }
    assert_eq!(run("check -o json", &all).rows("roots", &["findings"]), ["0", "1", "1", "0"]);
    for saved in as_saved("owner = \"a\"\nleast = 9\n") {
        let checked = run("check -o json", &[("main.tf", POOL.as_bytes()), ("a.tfvars", &saved)]);
        assert_eq!(summarised(&checked), wrong_in("a.tfvars"));
    }
}

#[test]
fn a_folder_of_values_with_no_module_is_an_environment() {
    let files = [
        ("env/dev/terraform.tfvars", "least = 9"),
        ("env/dev/more.auto.tfvars", "least = 2"),
        ("env/prod/terraform.tfvars", "least = 9"),
        ("env/prod/backend.tfvars", "bucket = \"b\"\nowner = \"x\""),
    ];
    assert_eq!(found("", &files), wrong_in("env/prod/terraform.tfvars"));
}

#[test]
fn a_modules_own_values_are_an_environment_only_if_all_others_override_them() {
    let with = |dev| found("", &[("terraform.tfvars", "least = 9"), ("dev.tfvars", dev)]);
    assert_eq!(with("least = 1"), wrong_in("terraform.tfvars"));
    assert_eq!(with("most = 20"), NONE);
    assert_eq!(with("least = 10\nmost = 20"), NONE);
}

#[test]
fn a_chosen_file_is_the_only_one_and_a_value_applies_to_all() {
    let files = [("dev.tfvars", "least = 2"), ("prod.tfvars", "least = 9")];
    assert_eq!(found("--var-file dev.tfvars", &files), NONE);
    assert_eq!(found("--var-file prod.tfvars", &files), wrong_in(""));
    assert_eq!(found("--var most=20", &files), NONE);
    assert_eq!(found("main.tf", &files), wrong_in("prod.tfvars"));
}

#[test]
fn examples_and_placeholders_raise_nothing() {
    for name in ["example.tfvars", "prod.tfvars.example", "a.sample.tfvars", "examples/big.tfvars"]
    {
        assert_eq!(found("", &[(name, "least = 9")]), NONE, "{name}");
    }
    let module =
        POOL.replace("autoscaling {", "node_config { image_type = var.owner }\nautoscaling {");
    let with =
        |image| found("", &[("main.tf", &module), ("a.tfvars", &format!("owner = \"{image}\""))]);
    assert_eq!(with("COS").len(), 1);
    for image in ["<IMAGE>", "CHANGE_ME", "__IMAGE__", "#{image}#", "your-image"] {
        assert_eq!(with(image), NONE, "{image}");
    }
}

#[test]
fn files_that_are_named_as_layers_are_applied_together() {
    for (first, second) in [
        ("common.tfvars", "prod.tfvars"),
        ("shared/sizes.tfvars", "envs/prod.tfvars"),
        ("prod/limits.tfvars", "prod/sizes.tfvars"),
        ("prod.tfvars", "prod.secrets.tfvars"),
    ] {
        assert_eq!(found("", &[(first, "least = 9"), (second, "most = 20")]), NONE, "{first}");
        let wrong = found("", &[(first, "least = 2"), (second, "most = 1")]);
        assert!(wrong.len() == 1 && wrong[0].starts_with("bounds-invalid"), "{first}: {wrong:?}");
    }
    let overridden = [
        ("common.tfvars", "least = 9"),
        ("dev.tfvars", "least = 1"),
        ("prod.tfvars", "owner = \"x\""),
    ];
    assert_eq!(found("", &overridden), wrong_in("prod.tfvars"));
    let by_stage = [
        ("dev/common.tfvars", "least = 9"),
        ("dev/a.tfvars", "most = 9"),
        ("prod/a.tfvars", "most = 2"),
    ];
    assert_eq!(found("", &by_stage), NONE);
}

#[test]
fn a_file_that_may_be_a_layer_is_a_warning_and_no_error() {
    for files in [
        &[("sizes.tfvars", "least = 9"), ("limits.tfvars", "most = 20")][..],
        &[("company.tfvars", "least = 9"), ("prod.tfvars", "least = 8\nmost = 20")],
        &[("prod.tfvars", "least = 1\nmost = 20"), ("prod-eu.tfvars", "least = 9")],
        &[("common.tfvars", "least = 9")],
        &[("other.tfvars", "least = 9\nimage = \"a\"\nport = 80")],
        &[("prod.tfvars", "least = {{ least }}")],
    ] {
        let all = found("", files);
        assert!(!all.is_empty() && all.iter().all(|row| row.starts_with("not-checked")), "{all:?}");
    }
}

#[test]
fn a_file_goes_to_the_module_that_it_lies_in_or_names() {
    let with = |name| {
        let files = [("stacks/a/main.tf", POOL), ("stacks/b/main.tf", POOL), (name, "least = 9")];
        run("check -o json", &files).rows("findings", &["root"])
    };
    assert_eq!(with("stacks/a/envs/prod.tfvars"), ["stacks/a"]);
    assert_eq!(with("values/b/prod.tfvars"), ["stacks/b"]);
    assert_eq!(with("values/prod/b.tfvars"), ["stacks/b"]);
    assert_eq!(with("values/prod.tfvars"), ["stacks/a", "stacks/b"]);
}

#[test]
fn the_configuration_file_lists_environments() {
    let with = |config: &str| {
        let files =
            [("a.tfvars", "least = 9"), ("b.tfvars", "most = 20"), ("c.tfvars", "least = 50")];
        run(
            "check -o json",
            &[&files[..], &[("main.tf", POOL), ("poolkeeper.toml", config)]].concat(),
        )
    };
    let listed =
        |name, files| format!("[[check.environment]]\nname = \"{name}\"\nvar-files = {files}\n");
    let both = listed("big", r#"["a.tfvars", "b.tfvars"]"#) + &listed("small", r#""a.tfvars""#);
    assert_eq!(summarised(&with(&both)), wrong_in("small"));
    for mistake in
        [listed("a", "\"gone.tfvars\""), listed("a", "[]"), listed("a", "[]\nroot = \"gone\"")]
    {
        assert_eq!(with(&mistake).status, 2, "{mistake}");
    }
}

#[test]
fn a_comment_in_one_file_excuses_only_its_environment() {
    let excused = "# poolkeeper:ignore scale/bounds-invalid not applied yet\nleast = 9";
    assert_eq!(
        found("", &[("dev.tfvars", excused), ("prod.tfvars", "least = 9")]),
        wrong_in("prod.tfvars")
    );
}

#[test]
fn a_sensitive_value_is_not_printed() {
    let module = POOL.replace("{ default = 1 }", "{ sensitive = true }");
    let checked = run("check", &[("main.tf", module.as_str()), ("prod.tfvars", "least = 98765")]);
    assert!(checked.status == 1 && !checked.stdout.contains("98765"), "{checked:?}");
}

#[test]
fn a_fix_changes_a_shared_file_only_if_every_environment_needs_it() {
    let changed = |dev: &str, prod: &str| {
        let files = [("main.tf", SCOPES), ("dev.tfvars", dev), ("prod.tfvars", prod)];
        let folder = folder_with(&files);
        run_in(folder.path(), "check --fix --unsafe-fixes");
        let is_changed = |(name, text): &(&str, &str)| {
            fs::read_to_string(folder.path().join(name)).unwrap() != *text
        };
        Vec::from_iter(files.into_iter().filter(is_changed).map(|(name, _)| name.to_owned()))
    };
    let (wrong, right) = ("scopes = [\"monitoring\"]", "scopes = [\"cloud-platform\"]");
    assert_eq!(changed(wrong, right), ["dev.tfvars"]);
    assert_eq!(changed(wrong, wrong), ["dev.tfvars", "prod.tfvars"]);
    assert_eq!(changed("", ""), ["main.tf"]);
    assert_eq!(changed("", right), NONE);
    let patch = run(
        "check --diff --unsafe-fixes",
        &[("main.tf", SCOPES), ("dev.tfvars", wrong), ("prod.tfvars", right)],
    )
    .stdout;
    assert!(patch.contains("+++ dev.tfvars") && !patch.contains("prod.tfvars"), "{patch}");
}

#[test]
fn a_fix_leaves_alone_what_unchecked_environments_use() {
    let patched = |args: &str, files: &[(&str, &str)]| {
        let patch = run(&format!("check --diff --unsafe-fixes {args}"), files).stdout;
        Vec::from_iter(patch.lines().filter_map(|line| line.strip_prefix("+++ ")).map(String::from))
    };
    let (wrong, right) = ("scopes = [\"monitoring\"]", "scopes = [\"cloud-platform\"]");
    let call = |argument| format!("module \"m\" {{\n source = \"../gke\"\n {argument}\n}}\n");
    let called = |args, dev, prod| {
        let (dev, prod) = (call(dev), call(prod));
        patched(args, &[("gke/main.tf", SCOPES), ("dev/main.tf", &dev), ("prod/main.tf", &prod)])
    };
    assert_eq!(called("prod", "", ""), NONE);
    assert_eq!(called("prod", "", wrong), ["prod/main.tf"]);
    assert_eq!(called("", "", ""), ["gke/main.tf"]);

    let chosen = |common, prod, other| {
        let files =
            [("main.tf", SCOPES), ("common.tfvars", common), ("prod.tfvars", prod), (other, right)];
        patched("--var-file common.tfvars --var-file prod.tfvars", &files)
    };
    assert_eq!(chosen(wrong, "", "dev.tfvars"), NONE);
    assert_eq!(chosen("", "", "dev.tfvars"), NONE);
    assert_eq!(chosen("", wrong, "dev.tfvars"), ["prod.tfvars"]);
    assert_eq!(chosen(wrong, "", "example.tfvars"), ["common.tfvars"]);
    assert_eq!(chosen("", "", "example.tfvars"), ["main.tf"]);
    for (prod, dev) in [("v/prod.tfvars", "v/dev.tfvars"), ("v/prod/a.tfvars", "v/dev/a.tfvars")] {
        let files = [("infra/main.tf", SCOPES), (prod, "\n"), (dev, right)];
        assert_eq!(patched(&format!("infra --var-file {prod}"), &files), NONE);
        assert_eq!(patched(&format!("infra --var-file {prod}"), &files[..2]), ["infra/main.tf"]);
    }
}

#[test]
fn a_file_with_the_variables_of_an_environment_is_one_whatever_its_name() {
    let right = "least = 1\nmost = 3";
    let beside = |pattern: &str, name, text| {
        let [dev, prod, own] = ["dev", "prod", name].map(|name| pattern.replace('*', name));
        found("", &[(&dev, right), (&prod, right), (&own, text)])
    };
    for pattern in ["envs/*.tfvars", "envs/*/terraform.tfvars"] {
        for name in ["shared", "shared-services", "global", "tests", "template-service-prod"] {
            let own = pattern.replace('*', name);
            assert_eq!(beside(pattern, name, "least = 9\nmost = 3"), wrong_in(&own));
        }
        for name in ["template", "template-prod", "prod.template", "example-app-prod"] {
            assert_eq!(beside(pattern, name, "least = 9\nmost = 3"), NONE, "{name}");
        }
    }
    assert_eq!(beside("*.tfvars", "defaults", "least = 9\nmost = 3"), NONE);
    assert_eq!(found("", &[("prod.tfvars", right), ("tests/a.tfvars", "least = 9")]), NONE);

    let with = |name| {
        let own = "owner = \"a\"\nmost = 20\nleast = 9";
        found("", &[("prod.tfvars", "owner = \"b\"\nmost = 3"), (name, own)])
    };
    assert_eq!(with("shared-services.tfvars"), NONE);
    assert_eq!(with("global.tfvars"), ["not-checked global.tfvars:3 [prod.tfvars]"]);
    assert_eq!(with("common.tfvars"), wrong_in("prod.tfvars"));
}

#[test]
fn what_a_layer_sets_is_applied_or_unknown() {
    let with = |layer, own, least| {
        let prod = [("prod.tfvars", "least = 9"), ("common-prod.tfvars", "most = 20")];
        found("", &[&prod[..], &[(layer, "most = 8"), (own, least)]].concat())
    };
    for layer in ["common-nonprod.tfvars", "common-non-prod.tfvars"] {
        assert_eq!(with(layer, "dev.tfvars", "least = 4"), NONE);
        assert_eq!(with(layer, "dev.tfvars", "least = 9"), wrong_in("dev.tfvars"));
    }
    for (layer, own) in
        [("common-nonprod.tfvars", "staging.tfvars"), ("common-test.tfvars", "qa.tfvars")]
    {
        assert_eq!(with(layer, own, "least = 4"), [format!("not-checked {layer}:1 [{own}]")]);
    }
}

#[test]
fn pools_lists_each_environment() {
    let files = [("main.tf", POOL), ("dev.tfvars", "most = 5"), ("prod.tfvars", "most = 7")];
    assert_eq!(
        run("pools -o json", &files).rows("clusters", &["environment"]),
        ["dev.tfvars", "prod.tfvars"]
    );
    let text = run("pools p", &files).stdout;
    assert!(
        text.contains("environment prod.tfvars") && text.contains("written at prod.tfvars:1"),
        "{text}"
    );
}

#[test]
fn a_node_pool_that_is_as_near_to_two_environments_is_named_in_a_note() {
    let files = [
        ("main.tf", example("eks-karpenter/main.tf") + "variable \"owner\" {}\n"),
        ("karpenter.yaml", example("eks-karpenter/karpenter.yaml")),
        ("dev.tfvars", "owner = \"a\"".to_owned()),
        ("prod.tfvars", "owner = \"b\"".to_owned()),
    ];
    let is_noted = |args| {
        let spots = run(args, &files).json()["blind_spots"].to_string();
        spots.contains("karpenter.yaml: several clusters or environments")
    };
    assert!(is_noted("check -o json"));
    assert!(!is_noted("check -o json --var-file prod.tfvars"));
}

#[test]
fn a_listed_environment_is_ignored_by_its_name_from_any_directory() {
    let config = "[[check.environment]]\nname = \"dev\"\nvar-files = [\"infra/a.tfvars\"]\n\
        [[check.ignore]]\nid = \"scale/bounds-invalid\"\npaths = [\"dev\"]\nreason = \"a test\"\n";
    let folder = folder_with(&[
        ("poolkeeper.toml", config),
        ("infra/main.tf", POOL),
        ("infra/a.tfvars", "least = 9"),
    ]);
    for directory in ["", "infra"] {
        let run = run_in(&folder.path().join(directory), "check -o json");
        assert_eq!(
            (run.status, run.rows("ignored", &["id"])),
            (0, vec!["scale/bounds-invalid".into()])
        );
    }
}
