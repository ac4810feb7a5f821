//! No output shows a secret. The secrets in these tests are made up.

use crate::harness::run;

const SECRET: &str = "m4deUp7x";

#[test]
fn no_format_of_diagnose_shows_a_secret() {
    let errors = [
        ("alpha", "Env:[]EnvVar{EnvVar{Name:UPSTREAM,Value:SECRET,ValueFrom:nil,},}"),
        ("bravo", r#"{\"env\":[{\"name\":\"a\",\"value\":\"two words SECRET\"}]}"#),
        ("charlie", "postgres://bob:a/SECRET+x@db.example:5432/x"),
        ("delta", "headers=map[X-Api-Key:[SECRET]]"),
        ("echo", "docker login -u bob -p SECRET r.example"),
        ("foxtrot", r#"password=\"two words SECRET\""#),
    ];
    for (step, error) in errors {
        let log = format!(
            "Jan 05 10:00:00 n1 kubelet[7]: E0105 10:00:00.000000 7 a.go:1] \"Failed\" err=\"{step} {}\"\n",
            error.replace("SECRET", SECRET)
        );
        for format in ["text", "json", "markdown", "html"] {
            let shown =
                run(&format!("diagnose a.log --format {format}"), &[("a.log", &log)]).stdout;
            assert!(shown.contains(step) && shown.contains("****"), "{shown}");
            assert!(!shown.contains(SECRET), "{shown}");
        }
    }
}

const KUBELET: &str = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n";

#[test]
fn a_snippet_hides_a_value_that_only_the_lines_above_give_away() {
    let config = format!("{KUBELET}staticPodURLHeader:\n  X-Upstream: {SECRET}\n");
    let shown = run("check k.yaml", &[("k.yaml", config)]).stdout;
    assert!(shown.contains("X-Upstream: ********") && !shown.contains(SECRET), "{shown}");
}

fn diff(settings: &str) -> String {
    let config = format!("{KUBELET}{}", settings.replace("SECRET", SECRET));
    let shown = run("check k.yaml --diff --unsafe-fixes", &[("k.yaml", config)]).stdout;
    assert!(!shown.contains(SECRET), "{shown}");
    shown
}

#[test]
fn a_diff_leaves_out_context_that_holds_a_secret() {
    let shown =
        diff("evictionSoft:\n  memory.available: 1Gi\nstaticPodURLHeader:\n  X-A:\n  - SECRET\n");
    assert!(
        shown.ends_with("@@\n+evictionSoftGracePeriod:\n+  memory.available: 1m30s\n"),
        "{shown}"
    );
    assert!(!shown.contains("is masked in this output"), "{shown}");
}

#[test]
fn a_diff_says_when_a_changed_line_is_masked() {
    let shown = diff(
        "evictionSoft: {memory.available: 1Gi, nodefs.available: 10%}\n\
         evictionSoftGracePeriod: {memory.available: 1m} # password=SECRET\n",
    );
    assert!(
        shown.contains("# password=********\n") && shown.contains("is masked in this output"),
        "{shown}"
    );
}
