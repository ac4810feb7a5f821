use poolkeeper_check::Options;

use crate::harness::{Tree, terraform, verdict};

const FOUND: &str = "node/machine-type-unknown error";

/// A healthy module, a faulty one in `folder`, and other files.
fn repository(folder: &str, others: &[(&str, &str)]) -> Tree {
    let (healthy, faulty) = (terraform(&[]), terraform(&[("#NODE", "machine_type = \"e2-huge\"")]));
    let path = format!("{folder}/main.tf");
    Tree::of(&[&[("main.tf", healthy.as_str()), (&path, &faulty)], others].concat())
}

#[test]
fn fixtures_are_judged_only_if_they_are_named() {
    for (folder, others) in [
        ("test/fixtures/a", &[][..]),
        ("pkg/testdata", &[]),
        ("tests/a", &[]),
        ("test/setup", &[("test/integration/a/a_test.go", "package a")]),
    ] {
        let tree = repository(folder, others);
        let report = tree.check();
        assert_eq!(verdict(&report), "", "{folder}");
        assert!(report.reading.blind_spots[0].contains("test fixtures"));
        assert_eq!(
            verdict(&poolkeeper_check::run(&[tree.path(folder)], &Options::default())),
            FOUND
        );
    }
}

#[test]
fn an_environment_that_is_called_test_is_judged() {
    let backend = "terraform {\n  backend \"gcs\" {}\n}\n";
    for (folder, others) in [
        ("test", &[][..]),
        ("envs/test/gke", &[]),
        ("envs/tests", &[("envs/prod/README.md", "")]),
        ("envs/test", &[("envs/prod/README.md", ""), ("envs/test/a.tftest.hcl", "")]),
        ("tests", &[("tests/backend.tf", backend)]),
    ] {
        assert_eq!(verdict(&repository(folder, others).check()), FOUND, "{folder}");
    }
}
