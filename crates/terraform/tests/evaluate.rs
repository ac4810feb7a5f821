use std::collections::BTreeMap;
use std::path::Path;

use poolkeeper_source::{Encoding, Sources};
use poolkeeper_terraform::{Data, Evaluation, FileRole, Module, Modules, Value, evaluate};

/// Evaluates the resources of type `thing` in the module whose files are at the top.
fn run(files: &[(&str, &str)]) -> (Evaluation, Sources) {
    let mut sources = Sources::default();
    let mut folders = BTreeMap::<_, Vec<_>>::new();
    for (path, text) in files {
        let id = sources.add(path, text.to_string(), Encoding::Utf8);
        let role = FileRole::of(Path::new(path)).expect("a Terraform file");
        folders.entry(Path::new(path).with_file_name("")).or_default().push((role, id));
    }
    let parse =
        |files: Vec<_>| Module::parse(files.into_iter().map(|(role, id)| (role, &sources[id])));
    let modules: Modules =
        folders.into_iter().map(|(folder, files)| (folder, parse(files))).collect();
    (evaluate(&modules, Path::new(""), &["thing"]), sources)
}

fn json(value: &Value) -> String {
    match &value.data {
        Data::Unknown | Data::Instance(_) => "?".into(),
        Data::Null => "null".into(),
        Data::Bool(it) => it.to_string(),
        Data::Number(it) => it.to_string(),
        Data::String(it) => format!("{it:?}"),
        Data::List(it) | Data::Set(it) => {
            format!("[{}]", Vec::from_iter(it.iter().map(json)).join(","))
        }
        Data::Map(it) => {
            let entries = it.iter().map(|(key, value)| format!("{key:?}:{}", json(value)));
            format!("{{{}}}", Vec::from_iter(entries).join(","))
        }
    }
}

fn value_of(expression: &str, declarations: &str) -> String {
    let text = format!("{declarations}\nresource \"thing\" \"a\" {{\n x = {expression}\n}}\n");
    json(&run(&[("main.tf", &text)]).0.resources[0].body.attributes["x"].value)
}

/// The second column is what `tofu console` prints for `jsonencode` of the first.
#[test]
fn expressions_agree_with_opentofu() {
    for row in include_str!("expressions.tsv").lines() {
        let (expression, expected) = row.split_once('\t').unwrap();
        assert_eq!(value_of(expression, ""), expected, "{expression}");
    }
}

#[test]
fn what_cannot_be_known_is_never_guessed() {
    let declarations = "variable \"unset\" {}\n\
        variable \"hidden\" {\n default = 1\n sensitive = true\n}\n\
        locals {\n a = local.b\n b = local.a\n}";
    for expression in [
        "var.unset ? 1 : 2",
        "var.undeclared",
        "var.hidden",
        "local.a",
        "try(var.unset.x, 1)",
        "can(var.unset.x)",
        "coalesce(var.unset, 1)",
        "try(bcrypt(\"x\"), 1)",
        "data.a.b.c",
        "\"a${var.unset}\"",
        "contains([var.unset], 1)",
    ] {
        assert_eq!(value_of(expression, declarations), "?", "{expression}");
    }
    assert_eq!(value_of("var.unset && false", declarations), "false");
}

#[test]
fn optional_attributes_get_their_defaults() {
    let variable = r#"variable "pools" {
      type    = map(object({ size = optional(number, 3), spot = optional(bool), name = string }))
      default = { a = { name = 1 }, b = { name = "b", size = "5" } }
    }"#;
    assert_eq!(
        value_of("var.pools", variable),
        r#"{"a":{"name":"1","size":3,"spot":null},"b":{"name":"b","size":5,"spot":null}}"#
    );
}

#[test]
fn a_value_keeps_its_origin_through_tfvars_and_modules() {
    let (evaluation, sources) = run(&[
        (
            "main.tf",
            "variable \"a\" { default = 1 }\nmodule \"m\" {\n source = \"./m\"\n b = var.a\n}",
        ),
        ("terraform.tfvars", "a = 2"),
        ("z.auto.tfvars.json", "{\"a\": 3}"),
        ("m/main.tf", "variable \"b\" { default = 0 }\nresource \"thing\" \"t\" { x = var.b }"),
    ]);
    let resource = &evaluation.resources[0];
    let value = &resource.body.attributes["x"].value;
    assert_eq!((resource.address.as_str(), json(value)), ("module.m.thing.t", "3".into()));
    assert_eq!(sources[value.origin.file].path, Path::new("z.auto.tfvars.json"));
}

#[test]
fn repetition_makes_instances_and_blocks() {
    let (evaluation, _) = run(&[(
        "main.tf",
        r#"
        resource "thing" "none" { count = 0 }
        resource "thing" "each" {
          for_each = toset(["a", "b"])
          dynamic "part" {
            for_each = each.key == "a" ? [1, 2] : var.unknown
            content { n = part.value }
          }
        }"#,
    )]);
    let shapes: Vec<_> = evaluation
        .resources
        .iter()
        .map(|it| {
            (it.address.as_str(), Vec::from_iter(it.body.blocks.iter().map(|it| it.is_certain)))
        })
        .collect();
    assert_eq!(
        shapes,
        [("thing.each[\"a\"]", vec![true, true]), ("thing.each[\"b\"]", vec![false])]
    );
}

#[test]
fn an_unknown_attribute_names_its_resource() {
    let (evaluation, _) = run(&[(
        "main.tf",
        "resource \"other\" \"o\" { count = var.n }\nlocals { id = other.o[0].id }\n\
         resource \"thing\" \"t\" { x = local.id }",
    )]);
    let reference = evaluation.resources[0].body.attributes["x"].value.reference.clone().unwrap();
    assert_eq!((reference.owner.as_str(), reference.attribute.as_str()), ("other.o", "id"));
}

#[test]
fn override_files_win() {
    let (evaluation, _) = run(&[
        ("a_override.tf", "resource \"thing\" \"t\" { x = 2 }"),
        ("main.tf", "resource \"thing\" \"t\" {\n x = 1\n y = 1\n}"),
    ]);
    let attributes = &evaluation.resources[0].body.attributes;
    assert_eq!(
        (json(&attributes["x"].value), json(&attributes["y"].value)),
        ("2".into(), "1".into())
    );
}

#[test]
fn runaway_configuration_meets_a_limit() {
    let chain = (1..400).map(|n| format!("l{n} = local.l{}\n", n - 1)).collect::<String>();
    for text in [
        "resource \"thing\" \"t\" { count = 1000000000 }".to_owned(),
        "module \"again\" {\n source = \"./\"\n count = 2\n}".to_owned(),
        format!("locals {{\nl0 = 1\n{chain}}}\nresource \"thing\" \"t\" {{ x = local.l399 }}"),
    ] {
        assert!(run(&[("main.tf", &text)]).0.met_limit, "{text}");
    }
    let doubling = (1..60).map(|n| format!("l{n} = [local.l{0}, local.l{0}]\n", n - 1));
    let locals = format!("locals {{\nl0 = 1\n{}}}", doubling.collect::<String>());
    assert_eq!(value_of("length(flatten(local.l59))", &locals), "?");
}
