//! Terragrunt's units, evaluated without running anything.

use std::fs;

use crate::environments::{POOL, SCOPES, summarised};
use crate::harness::{NONE, Run, as_saved, command, folder_with, run, run_in};

const UNIT: &str = "live/prod/terragrunt.hcl";
const SOURCE: &str = "terraform { source = \"../../modules//pool\" }\n";

fn checked(paths: &str, files: &[(&str, &str)]) -> Vec<String> {
    let files = [&[("modules/pool/main.tf", POOL)], files].concat();
    summarised(&run(&format!("check -o json {paths}"), &files))
}

/// The findings of a unit with this text below its source, which must not depend on what is named.
#[track_caller]
fn unit(text: &str, others: &[(&str, &str)]) -> Vec<String> {
    let text = SOURCE.to_owned() + text;
    let files = [&[(UNIT, text.as_str())], others].concat();
    let whole = checked("", &files);
    assert_eq!(checked("live/prod", &files), whole);
    whole
}

fn wrong_at(place: &str) -> [String; 1] {
    [format!("bounds-invalid {place} [live/prod]")]
}

fn wrong_on(line: usize) -> [String; 1] {
    wrong_at(&format!("{UNIT}:{line}"))
}

fn is_unchecked(found: &[String]) -> bool {
    found.len() == 1 && found[0].starts_with("not-checked")
}

#[test]
fn a_finding_points_at_the_input() {
    assert_eq!(unit("inputs = {\n owner = \"a\"\n least = 9\n}", &[]), wrong_on(4));
    assert_eq!(unit("locals {\n n = 9\n}\ninputs = { least = local.n }", &[]), wrong_on(3));
    assert_eq!(unit("inputs = { least = 9, most = 20 }", &[]), NONE);
    for saved in as_saved(&format!("{SOURCE}inputs = {{ least = 9 }}\n")) {
        let files = [("modules/pool/main.tf", POOL.as_bytes()), (UNIT, &saved)];
        assert_eq!(summarised(&run("check -o json", &files)), wrong_on(2));
    }
}

#[test]
fn a_module_is_judged_by_its_units_and_not_by_its_defaults() {
    let module = POOL.replace("default = 1", "default = 9");
    let files = [("modules/pool/main.tf", module.as_str())];
    assert_eq!(unit("inputs = { most = 20 }", &files), NONE);
    assert_eq!(unit("inputs = { least = null }", &files), NONE);
    assert_eq!(unit("", &files), wrong_at("modules/pool/main.tf:8"));
    let in_place = [("modules/pool/terragrunt.hcl", "inputs = { least = 9 }")];
    assert_eq!(
        checked("", &in_place),
        ["bounds-invalid modules/pool/terragrunt.hcl:1 [modules/pool]"]
    );
}

#[test]
fn units_that_share_a_finding_report_it_once() {
    let text = format!("{SOURCE}inputs = {{ least = 9 }}");
    let found = checked("", &[("live/a/terragrunt.hcl", &text), ("live/b/terragrunt.hcl", &text)]);
    assert_eq!(found, ["bounds-invalid live/a/terragrunt.hcl:2 [live/a live/b]"]);
}

#[test]
fn includes_are_merged_by_their_strategies() {
    let root = ("live/root.hcl", "locals { n = 9 }\ninputs = { least = local.n }");
    let include = |more: &str| {
        format!("include \"root\" {{\n path = find_in_parent_folders(\"root.hcl\")\n{more}\n}}\n")
    };
    assert_eq!(unit(&include(""), &[root]), wrong_at("live/root.hcl:1"));
    assert_eq!(unit(&(include("") + "inputs = { least = 2 }"), &[root]), NONE);
    let apart = include("merge_strategy = \"no_merge\"\nexpose = true");
    assert_eq!(unit(&apart, &[root]), NONE);
    assert_eq!(
        unit(&(apart + "inputs = { least = include.root.locals.n + 0 }"), &[root]),
        wrong_on(7)
    );
    let second = include("") + "include \"env\" { path = \"../env.hcl\" }";
    assert_eq!(unit(&second, &[root, ("live/env.hcl", "inputs = { least = 2 }")]), NONE);

    let module = POOL
        .replace("var.least", "try(var.owner.least, 1)")
        .replace("default = \"shop\"", "type = any");
    let files = [
        ("modules/pool/main.tf", module.as_str()),
        ("live/root.hcl", "inputs = { owner = { least = 9 } }"),
    ];
    let with =
        |strategy| unit(&(include(strategy) + "inputs = { owner = { name = \"a\" } }"), &files);
    assert_eq!(with(""), NONE);
    assert_eq!(with("merge_strategy = \"deep\""), wrong_at("live/root.hcl:1"));
}

#[test]
fn an_included_file_names_the_source_and_is_no_unit_itself() {
    let parent =
        |source| format!("terraform {{ source = \"{source}\" }}\ninputs = {{ least = 9 }}");
    let child = |most| {
        format!("include {{ path = find_in_parent_folders() }}\ninputs = {{ most = {most} }}")
    };
    for source in [
        "${get_parent_terragrunt_dir()}/../modules/pool",
        "${path_relative_from_include()}/../modules//pool",
        "${get_repo_root()}/modules/pool",
        "${get_path_to_repo_root()}//modules/pool",
    ] {
        for marker in [".git/HEAD", "README"] {
            let with = |most| {
                checked(
                    "",
                    &[(marker, ""), ("live/terragrunt.hcl", &parent(source)), (UNIT, &child(most))],
                )
            };
            assert_eq!(with(20), NONE, "{source}");
            assert_eq!(with(5), wrong_on(2), "{source}");
        }
    }
}

#[test]
fn other_files_are_read() {
    let config = "locals { env = read_terragrunt_config(find_in_parent_folders(\"env.hcl\")) }\ninputs = local.env.locals";
    assert_eq!(
        unit(config, &[("live/env.hcl", "locals { least = 9 }")]),
        wrong_at("live/env.hcl:1")
    );
    let values = "inputs = jsondecode(read_tfvars_file(\"../a.tfvars\"))";
    assert_eq!(unit(values, &[("live/a.tfvars", "\nleast = 9")]), wrong_at("live/a.tfvars:2"));
    let yaml = "inputs = yamldecode(file(find_in_parent_folders(\"a.yaml\")))";
    assert_eq!(unit(yaml, &[("live/a.yaml", "least: 9"), ("live/root.hcl", "")]), wrong_on(2));
    let fallback =
        "inputs = read_terragrunt_config(\"gone.hcl\", { inputs = { least = 9 } }).inputs";
    assert_eq!(unit(fallback, &[]), wrong_on(2));
    assert!(is_unchecked(&unit("inputs = read_terragrunt_config(\"terragrunt.hcl\").inputs", &[])));
}

#[test]
fn what_only_a_run_can_tell_is_unknown() {
    let mocked = "dependency \"a\" {\n config_path = \"../a\"\n mock_outputs = { n = 9 }\n}\n";
    for value in [
        "dependency.a.outputs.n",
        "get_env(\"N\", 9)",
        "run_cmd(\"echo\", \"9\")",
        "can(get_env(\"N\")) ? 9 : 1",
    ] {
        assert_eq!(unit(&format!("{mocked}inputs = {{ least = {value} }}"), &[]), NONE, "{value}");
    }
    let merged = |order: &str| unit(&format!("inputs = merge({order})"), &[]);
    assert!(is_unchecked(&merged("{ least = 9, most = 3 }, dependency.a.outputs")));
    assert!(is_unchecked(&merged("dependency.a.outputs, { least = 9 }")));
    assert_eq!(merged("dependency.a.outputs, { least = 9, most = 3 }"), wrong_on(2));
    assert!(is_unchecked(&unit("include { path = \"../gone.hcl\" }\ninputs = { least = 9 }", &[])));
}

#[test]
fn try_catches_a_name_that_terragrunt_does_not_have() {
    for name in ["inputs.least", "lookup(inputs, \"least\", 1)", "local.gone", "var.least"] {
        assert_eq!(unit(&format!("inputs = {{ least = try({name}, 9) }}"), &[]), wrong_on(2));
    }
    assert_eq!(unit("inputs = { least = try(dependency.a.outputs.n, 9) }", &[]), NONE);

    let module = POOL
        .replace("var.least", "var.owner[1]")
        .replace("default = \"shop\"", "type = list(number)");
    let files = [
        ("modules/pool/main.tf", module.as_str()),
        ("live/root.hcl", "inputs = { owner = try(inputs.owner, [1]) }"),
    ];
    let include = "include {\n path = \"../root.hcl\"\n merge_strategy = \"deep\"\n}\n";
    assert_eq!(unit(&format!("{include}inputs = {{ owner = [9] }}"), &files), wrong_on(6));
}

#[test]
fn a_value_that_terragrunt_refuses_is_a_warning_if_a_pool_uses_it() {
    let locals = "locals {\n gone = read_terragrunt_config(\"gone.hcl\")\n both = { a = local.typo, b = run_cmd(\"b\") }\n}\n";
    let with = |inputs: &str| unit(&format!("{locals}inputs = {{ {inputs} }}"), &[]);
    for value in ["local.gone.locals.n", "local.typo", "max(local.both.a, 1) + 1", "var.least"] {
        assert!(is_unchecked(&with(&format!("least = {value}"))), "{value}");
        assert_eq!(with(&format!("least = local.both.b, owner = {value}")), NONE, "{value}");
        assert_eq!(with(&format!("least = 9, owner = {value}")), wrong_on(6), "{value}");
    }
    let template = format!("{SOURCE}{locals}inputs = {{ least = local.gone.locals.n }}");
    assert_eq!(checked("", &[("_common/pool/terragrunt.hcl", &template)]), NONE);
}

#[test]
fn the_environment_may_choose_a_file_and_tf_var_beats_an_input() {
    let text = format!(
        "{SOURCE}inputs = jsondecode(read_tfvars_file(\"../${{get_env(\"STAGE\")}}.tfvars\"))"
    );
    let folder = folder_with(&[
        ("modules/pool/main.tf", POOL),
        (UNIT, &text),
        ("live/a.tfvars", "least = 9"),
    ]);
    let with = |variables: &[(&str, &str)]| {
        let mut check = command(folder.path(), "check -o json");
        check.env_remove("STAGE").envs(variables.iter().copied());
        summarised(&Run::of(check, ""))
    };
    assert!(is_unchecked(&with(&[])));
    assert_eq!(with(&[("STAGE", "a")]), wrong_at("live/a.tfvars:1"));
    assert_eq!(with(&[("STAGE", "a"), ("TF_VAR_least", "1")]), NONE);
}

#[test]
fn files_of_values_override_inputs() {
    let inputs = "inputs = { least = 9 }\n";
    for name in [
        "modules/pool/terraform.tfvars",
        "live/prod/terraform.tfvars",
        "live/prod/a.auto.tfvars",
        "live/prod/a.tfvars",
    ] {
        assert_eq!(unit(inputs, &[(name, "least = 1")]), NONE, "{name}");
    }
    let generated = |path, contents| {
        format!("generate \"a\" {{\n path = \"{path}\"\n contents = <<E\n{contents}\nE\n}}\n")
    };
    assert_eq!(unit(&(generated("a.auto.tfvars", "least = 1") + inputs), &[]), NONE);
    assert_eq!(
        unit(&generated("a.auto.tfvars", "owner = \"${dependency.a.outputs.b}\"\nleast = 9"), &[]),
        wrong_on(6)
    );
    assert_eq!(
        unit(&(generated("a_override.tf", "variable \"most\" { default = 20 }") + inputs), &[]),
        NONE
    );
    assert_eq!(
        unit(&(generated("provider.tf", "provider \"google\" {}") + inputs), &[]),
        wrong_on(8)
    );

    let with = |setting: &str| {
        let block = format!(
            "extra_arguments \"a\" {{\n commands = get_terraform_commands_that_need_vars()\n {setting}\n}}"
        );
        let text = format!("terraform {{\n source = \"../../modules/pool\"\n{block}\n}}\n{inputs}");
        checked("", &[(UNIT, &text), ("live/a.tfvars", "least = 1")])
    };
    for setting in [
        "required_var_files = [\"${get_terragrunt_dir()}/../a.tfvars\"]",
        "arguments = [\"-var-file=../a.tfvars\"]",
        "arguments = [\"-lock=false\", \"-var\", \"least=1\"]",
        "env_vars = { TF_VAR_least = 1 }",
    ] {
        assert_eq!(with(setting), NONE, "{setting}");
    }
    assert_eq!(
        with("optional_var_files = [\"gone.tfvars\", \"./${get_env(\"UNSET_NAME\")}.tfvars\"]"),
        wrong_on(8)
    );
    assert!(is_unchecked(&with("required_var_files = [\"gone.tfvars\"]")));
}

#[test]
fn a_unit_that_is_skipped_or_excluded_raises_nothing() {
    let with =
        |text: &str| checked("", &[(UNIT, &format!("{SOURCE}inputs = {{ least = 9 }}\n{text}"))]);
    let exclude =
        |condition, action| format!("exclude {{\n if = {condition}\n actions = [\"{action}\"]\n}}");
    assert_eq!(with("skip = true"), NONE);
    assert_eq!(with(&exclude("true", "all")), NONE);
    assert_eq!(
        with(&(exclude("feature.off.value", "apply") + "\nfeature \"off\" { default = true }")),
        NONE
    );
    assert_eq!(with(&exclude("false", "all")), wrong_on(2));
    assert_eq!(with(&exclude("true", "destroy")), wrong_on(2));
    assert_eq!(with("# poolkeeper:ignore scale/bounds-invalid"), wrong_on(2));
    assert_eq!(
        checked(
            "",
            &[(
                UNIT,
                &format!(
                    "# poolkeeper:ignore scale/bounds-invalid later\n{SOURCE}inputs = {{ least = 9 }}"
                )
            )]
        ),
        NONE
    );
}

#[test]
fn a_remote_source_has_a_stand_in_or_a_warning() {
    let with = |source: &str, inputs: &str| {
        checked(
            "",
            &[(UNIT, &format!("terraform {{ source = \"{source}\" }}\ninputs = {{\n{inputs}\n}}"))],
        )
    };
    let group = |least| {
        format!(
            "cluster_name = \"a\"\neks_managed_node_groups = {{\n web = {{ min_size = {least}, max_size = 3, desired_size = 3 }}\n}}"
        )
    };
    for source in [
        "tfr:///terraform-aws-modules/eks/aws?version=20.31.0",
        "tfr://registry.terraform.io/terraform-aws-modules/eks/aws//.?version=20.31.0",
        "git::git@github.com:terraform-aws-modules/terraform-aws-eks.git//.?ref=v20.31.0",
    ] {
        assert_eq!(with(source, &group(9)), wrong_on(5), "{source}");
        assert_eq!(with(source, &group(1)), NONE, "{source}");
    }
    assert!(is_unchecked(&with("tfr:///example/eks/aws?version=1.0.0", "")));
    assert_eq!(with("tfr:///example/vpc/aws?version=1.0.0", "least = 9"), NONE);
    let copy = "git::https://example.com/a.git//modules/pool?ref=v1";
    assert!(is_unchecked(&with(copy, "least = 9")));
    assert_eq!(with(copy, "owner = \"a\""), NONE);
}

#[test]
fn a_download_is_read_only_if_it_is_of_the_release_that_the_unit_names() {
    let with = |release: &str| {
        let source = format!("git::https://example.com/a.git//gke?ref={release}");
        let text = format!("terraform {{ source = \"{source}\" }}\ninputs = {{ least = 9 }}");
        let download = [
            (
                "live/prod/.terragrunt-cache/a/b/.terragrunt-source-version",
                "lJydVYzu10KK6q5svSEZ1CgTsok",
            ),
            ("live/prod/.terragrunt-cache/a/b/gke/main.tf", POOL),
        ];
        checked("live", &[&download[..], &[(UNIT, &text)]].concat())
    };
    assert_eq!(with("gke/v1"), wrong_on(2));
    assert!(is_unchecked(&with("gke/v2")));
}

#[test]
fn a_stack_gives_values_to_its_units() {
    let template =
        "terraform { source = \"${get_repo_root()}/modules/pool\" }\ninputs = { least = values.n }";
    let with = |least| {
        let stack = format!(
            "unit \"a\" {{\n source = \"../units/pool\"\n path = \"a\"\n values = {{ n = {least} }}\n}}"
        );
        checked(
            "",
            &[("live/terragrunt.stack.hcl", &stack), ("units/pool/terragrunt.hcl", template)],
        )
    };
    assert_eq!(with(9), ["bounds-invalid live/terragrunt.stack.hcl:4 [live/.terragrunt-stack/a]"]);
    assert_eq!(with(1), NONE);
}

#[test]
fn a_fix_is_made_in_the_unit_and_not_in_a_module_that_unseen_units_may_use() {
    let fixed = |inputs: &str, paths: &str| {
        let text = format!("{SOURCE}{inputs}");
        let folder = folder_with(&[("modules/pool/main.tf", SCOPES), (UNIT, &text)]);
        run_in(folder.path(), &format!("check --fix --unsafe-fixes {paths}"));
        ["modules/pool/main.tf", UNIT].map(|name| {
            fs::read_to_string(folder.path().join(name)).unwrap().contains("devstorage")
        })
    };
    assert_eq!(fixed("inputs = { scopes = [\"monitoring\"] }", "live"), [false, true]);
    assert_eq!(fixed("", "live"), [false, false]);
    assert_eq!(fixed("", ""), [true, false]);
}

#[test]
fn a_broken_include_is_an_error_at_its_line_and_a_sensitive_input_is_not_printed() {
    let text = format!("{SOURCE}include {{ path = \"../root.hcl\" }}");
    let broken = run(
        "check",
        &[("modules/pool/main.tf", POOL), (UNIT, &text), ("live/root.hcl", "\ninputs = ]")],
    );
    assert!(broken.status == 2 && broken.stderr.contains("live/root.hcl:2"), "{broken:?}");
    let module = POOL.replace("{ default = 1 }", "{ sensitive = true }");
    let text = format!("{SOURCE}inputs = {{ least = 98765 }}");
    let secret = run("check", &[("modules/pool/main.tf", &module), (UNIT, &text)]);
    assert!(secret.status == 1 && !secret.stdout.contains("98765"), "{secret:?}");
}
