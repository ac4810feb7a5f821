use crate::harness::{example, run};

const WORKLOAD: &str = "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec: {containers: [{image: gcr.io/shop/web}]}\n";

#[test]
fn the_table_shows_each_pool_and_where_each_workload_lands() {
    let run =
        run("pools", &[("main.tf", example("pool-scopes/main.tf")), ("web.yaml", WORKLOAD.into())]);
    assert_eq!(run.status, 0);
    insta::assert_snapshot!("table", run.stdout);
}

#[test]
fn a_named_pool_says_where_each_value_comes_from() {
    let text = example("pool-scopes/main.tf").replace(
        "  node_config {",
        "  node_config {\n    machine_type = var.machine\n    image_type = var.image",
    ) + "variable \"machine\" {}\nvariable \"image\" {}\n";
    let files = [("main.tf", text.as_str()), ("terraform.tfvars", "machine = \"n2-standard-8\"")];
    insta::assert_snapshot!("named", run("pools web auto-provisioned", &files).stdout);
    let json = run("pools . --name web --var image=ubuntu_containerd --format json", &files).json();
    let image = &json["clusters"][0]["pools"][0]["settings"][3];
    assert_eq!(
        (&image["values"][0], &image["origin"]["path"]),
        (&"UBUNTU_CONTAINERD".into(), &"<--var image>".into())
    );
}

#[test]
fn no_pool_to_show_is_an_error() {
    let files = [("main.tf", example("pool-scopes/main.tf")), ("k8s/web.yaml", WORKLOAD.into())];
    for (args, reason) in [
        ("pools wep", "did you mean web?"),
        ("pools k8s", "no readable cluster"),
        ("pools gone/", "no such file"),
    ] {
        let run = run(args, &files);
        assert!(run.status == 2 && run.stdout.is_empty() && run.stderr.contains(reason), "{run:?}");
    }
}

#[test]
fn a_pool_of_any_provider_can_be_named_by_its_address() {
    let group = "resource \"aws_eks_node_group\" \"web\" {\n  cluster_name = \"shop\"\n}\n";
    let run = run("pools aws_eks_node_group.web", &[("main.tf", group)]);
    assert!(run.status == 0 && run.stdout.starts_with("aws_eks_node_group.web"), "{run:?}");
}

#[test]
fn a_workload_near_too_many_clusters_is_checked_but_not_listed() {
    let cluster = "resource \"google_container_cluster\" \"c\" {\n  initial_node_count = 1\n}\n";
    let picky = WORKLOAD.replace("spec: {", "spec: {nodeSelector: {team: web}, ");
    for (count, listed) in [(50, 1), (51, 0)] {
        let names = Vec::from_iter((0..count).map(|number| format!("env/{number}/main.tf")));
        let mut files = Vec::from_iter(names.iter().map(|name| (name.as_str(), cluster)));
        files.push(("apps/web.yaml", &picky));
        let json = run("pools -o json", &files).json();
        assert_eq!(json["clusters"][0]["workloads"].as_array().map(Vec::len), Some(listed));
        assert_eq!(
            json["blind_spots"].to_string().contains("1 workload is not listed"),
            listed == 0
        );
        assert_eq!(run("check -o json", &files).findings(), ["scale/no-pool-fits warning"]);
    }
}
