//! `diagnose`'s reasoning: the same words mean different things beside different evidence.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::harness::{NONE, Run, as_saved, command, example, repository, run};

const JSON: &str = "diagnose . --format json";
const FAILED_PULLS: &str = "kubectl get events -A --field-selector reason=Failed | grep -F";
const SHADOWED: &str = "network/control-plane-range-shadowed";
const UPLINK: &str = "default via 10.0.0.1 dev eth0\n10.0.0.0/24 dev eth0 scope link\n";

pub fn kubelet(node: &str, clock: &str, message: &str) -> String {
    let (level, message) = message.split_at(1);
    format!(
        "Mar  5 {clock} {node} kubelet[7]: {level}0305 {clock}.000000       7 a.go:1]{message}\n"
    )
}

pub fn failed_call(node: &str, clock: &str, address: &str, failure: &str) -> String {
    let error =
        format!(r#"Post \"https://{address}/api/v1/nodes\": dial tcp {address}:443: {failure}"#);
    kubelet(node, clock, &format!(r#"E "Unable to register node with API server" err="{error}""#))
}

pub fn no_route(node: &str, address: &str) -> String {
    failed_call(node, "10:00:00", address, "connect: no route to host")
}

pub fn registered(node: &str, clock: &str) -> String {
    kubelet(node, clock, &format!(r#"I "Successfully registered node" node="{node}""#))
}

#[test]
fn the_route_table_decides_what_no_route_means() {
    let (certain, likely) = (format!("{SHADOWED} certain"), format!("{SHADOWED} likely"));
    let unreachable = "network/api-unreachable likely";
    let with = |route: &str| format!("{UPLINK}{route}\n");
    for (address, routes, expected) in [
        ("172.17.0.2", with("172.17.0.0/16 dev docker0 scope link linkdown"), &*certain),
        ("172.20.3.2", with("172.20.0.0/16 dev br-0123456789ab scope link"), &certain),
        ("172.17.0.2", "172.17.0.0  0.0.0.0  255.255.0.0  U  0  0  0 docker0".into(), &certain),
        ("172.17.0.2", "    inet 172.17.0.1/16 scope global docker0".into(), &likely),
        ("172.17.0.2", "docker0   DOWN   172.17.0.1/16".into(), &likely),
        ("172.17.9.2", "\n".into(), &likely),
        ("172.18.0.2", "\n".into(), unreachable),
        ("172.17.0.2", UPLINK.into(), unreachable),
        ("172.17.0.2", with("169.254.123.0/24 dev docker0 scope link"), unreachable),
        ("172.17.0.2", with("172.17.0.0/16 dev br-ex scope link"), unreachable),
        (
            "172.17.0.2",
            with("172.17.0.0/16 dev docker0\n172.17.0.0/28 via 10.0.0.1 dev eth0"),
            unreachable,
        ),
    ] {
        let run =
            run(JSON, &[("journal.log", no_route("n1", address)), ("routes", routes.clone())]);
        assert_eq!(run.causes(), [expected], "{address} with {routes}");
    }
}

#[test]
fn a_route_table_counts_only_for_its_own_node() {
    let (one, two) = (no_route("n1", "172.17.0.2"), no_route("n2", "172.17.0.2"));
    let (both, routes) = (format!("{one}{two}"), format!("{UPLINK}172.17.0.0/16 dev docker0\n"));
    let confidences =
        |files: &[(&str, &String)]| run(JSON, files).rows("causes", &["subject", "confidence"]);

    assert_eq!(confidences(&[("all.log", &both), ("routes", &routes)]), ["n1 likely", "n2 likely"]);
    assert_eq!(
        confidences(&[("all.log", &both), ("n2-routes", &routes)]),
        ["n2 certain", "n1 likely"]
    );
    assert_eq!(confidences(&[("n1/journal", &one), ("n2/routes", &routes)]), ["n1 likely"]);
    assert_eq!(confidences(&[("logs/journal", &one), ("net/routes", &routes)]), ["n1 certain"]);
}

#[test]
fn routes_named_beside_a_piped_log_are_its_own() {
    let routes = repository().join("examples/control-plane-range/ip-route.txt");
    let journal = no_route("n1", "172.17.0.2");
    for log in [journal.as_str(), journal.split_once("]: ").unwrap().1] {
        let mut diagnose = command(&repository(), "diagnose --format json -");
        diagnose.arg(&routes);
        assert_eq!(Run::of(diagnose, log).causes(), [format!("{SHADOWED} certain")]);
    }
}

#[test]
fn only_a_later_success_of_the_same_node_is_a_recovery() {
    let failure = failed_call("n1", "10:00:00", "10.0.0.2", "connect: connection refused");
    for (other_line, list) in [
        (registered("n1", "10:00:05"), "recovered"),
        (kubelet("n1", "10:09:00", "I still running"), "recovered"),
        (kubelet("n1", "10:00:30", "I still running"), "causes"),
        (registered("n1", "09:59:00"), "causes"),
        (registered("n2", "10:00:05"), "causes"),
        ("Mar  5 11:00:00 n1 sshd[9]: Server listening on port 22.\n".into(), "causes"),
    ] {
        let run = run(JSON, &[("journal.log", format!("{other_line}{failure}"))]);
        assert_eq!(run.rows(list, &["id"]), ["network/api-refused"], "{other_line}");
        assert_eq!(run.status, i32::from(list == "causes"));
    }
}

#[test]
fn silence_is_no_recovery_while_symptoms_last_or_the_kubelet_is_starting_again() {
    let fatal = kubelet(
        "n1",
        "10:00:00",
        "E grace period must be specified for the soft eviction threshold pid.available",
    );
    let cut_off = no_route("n1", "172.17.0.2");
    let causes = |first: &str, later: String| {
        run(JSON, &[("journal.log", format!("{first}{later}"))]).causes()
    };
    for symptom in [r#"E node "n1" not found"#, "I Attempting to register node n1"] {
        assert_eq!(
            causes(&cut_off, kubelet("n1", "10:05:00", symptom)),
            [format!("{SHADOWED} possible")]
        );
    }
    assert_eq!(
        causes(&fatal, kubelet("n1", "10:05:00", "I Kubelet version")),
        ["kubelet/config-invalid possible"]
    );
    assert_eq!(causes(&fatal, registered("n1", "10:00:30")), NONE);
}

#[test]
fn another_pods_pull_is_no_recovery() {
    let assigned = "9m  Normal  Scheduled  pod/a  Successfully assigned shop/a to n1\n\
        9m  Normal  Scheduled  pod/b  Successfully assigned shop/b to n2\n";
    let pulls = "8m  Warning  Failed  pod/a  Failed to pull image \"r.example/x:1\": 401 Unauthorized\n\
        2m  Normal  Pulled  pod/b  Successfully pulled image \"r.example/x:1\"\n";
    let back_off = "5s  Normal  BackOff  pod/a  Back-off pulling image \"r.example/x:1\"\n";
    for (events, subject) in [([assigned, pulls], "n1"), ([pulls, back_off], "events")] {
        let run = run(JSON, &[("events", events.concat())]);
        assert_eq!(
            run.rows("causes", &["subject", "confirm"]),
            [format!("{subject} {FAILED_PULLS} r.example/x:1")]
        );
    }
}

#[test]
fn a_prompt_says_whose_routes_follow() {
    for (host, confidence) in [("n1", "certain"), ("laptop", "likely")] {
        let ticket = format!(
            "{}root@{host}:~# ip route\n172.17.0.0/16 dev docker0\n",
            no_route("n1", "172.17.0.2")
        );
        assert_eq!(run(JSON, &[("ticket", ticket)]).causes(), [format!("{SHADOWED} {confidence}")]);
    }
}

#[test]
fn a_logs_words_never_become_shell_syntax() {
    let run = run(JSON, &[("log", "Failed to pull image \"x;reboot\": 401 Unauthorized\n")]);
    assert_eq!(run.rows("causes", &["confirm"]), [format!("{FAILED_PULLS} IMAGE")]);
}

#[test]
fn a_journal_in_local_time_is_compared_in_utc() {
    let journal = failed_call("n1", "18:00:00", "10.0.0.2", "connect: connection refused")
        + "Mar  5 17:59:00 n1 containerd[5]: time=\"2026-03-05T09:59:00.1Z\" level=info msg=\"x\"\n";
    let node = "Name:  n1.example\nRoles:  <none>\n  RenewTime:  Thu, 05 Mar 2026 10:01:00 +0000\n";
    let run = run(JSON, &[("journal.log", journal.as_str()), ("node.txt", node)]);
    assert_eq!(run.rows("recovered", &["subject"]), ["n1.example"]);
}

#[test]
fn the_noise_of_two_boots_is_not_one_long_fault() {
    let boot = |clock| {
        kubelet("n1", clock, r#"E nodes "n1" is forbidden: User "system:anonymous" cannot list"#)
            + &registered("n1", clock)
    };
    let run = run(JSON, &[("journal.log", boot("10:00:00") + &boot("12:00:00"))]);
    for list in ["causes", "recovered", "unexplained"] {
        assert_eq!(run.rows(list, &["subject"]), NONE, "{list}");
    }
}

#[test]
fn symptoms_alone_name_no_cause_and_are_not_dropped() {
    let journal = kubelet("n1", "10:00:00", r#"E node "n1" not found"#)
        + &kubelet("n1", "10:00:01", "E network not ready: cni plugin not initialized")
        + &kubelet("n1", "10:00:02", "E sprocket 17 is jammed")
        + &kubelet("n1", "10:00:03", "E sprocket 18 is jammed");
    let run = run(JSON, &[("journal.log", journal)]);
    assert_eq!(run.causes(), NONE);
    assert_eq!(run.rows("unexplained", &["line", "count"]), ["3 2", "1 1", "2 1"]);
}

#[test]
fn a_401_is_a_missing_scope_only_where_the_scopes_say_so() {
    let (pod, cluster) =
        (example("pool-scopes/describe-pod.txt"), example("pool-scopes/cluster.yaml"));
    let causes = |pod: &str, cluster: &str| {
        run(JSON, &[("pod.txt", pod), ("cluster.yaml", cluster)]).causes()
    };
    let plain = "pull/unauthorized likely";

    assert_eq!(causes(&pod, &cluster), ["pull/scope-missing likely"]);
    let pool = |name, scope| {
        let scopes = [format!("https://www.googleapis.com/auth/{scope}")];
        serde_json::json!({"config": {"oauthScopes": scopes}, "name": name})
    };
    let pools = [pool("nap-e2-highmem-4-1x7k2m9q", "monitoring"), pool("web", "cloud-platform")];
    let as_json = format!("{:#}", serde_json::json!({"nodePools": pools}));
    assert_eq!(causes(&pod, &as_json), ["pull/scope-missing likely"]);
    assert_eq!(causes(&pod, "\n"), [plain, "pull/scope-missing possible"]);
    assert_eq!(causes(&pod.replace("nap-e2-highmem-4-1x7k2m9q", "web"), &cluster), [plain]);
    assert_eq!(causes(&pod.replace("gcr.io", "registry.example"), &cluster), [plain]);
    assert_eq!(causes(&pod, &cluster.replace("logging.write", "devstorage.read_only")), [plain]);

    let pulled =
        "  Normal  Pulled  5s  kubelet  Successfully pulled image \"gcr.io/example/reports:2.4\"\n";
    assert_eq!(causes(&(pod + pulled), &cluster), NONE);
}

#[test]
fn a_late_metadata_server_is_told_from_its_look_alikes() {
    let log = example("metadata-race/app.log");
    let causes = |log: &str| run(JSON, &[("app.log", log)]).causes();
    assert_eq!(causes(&log.replace("timed out", "[Errno -2] Name or service not known")), NONE);
    assert_eq!(causes(&log.replacen("timed out", "[Errno 64] Host is down", 1)), NONE);

    let possible = ["identity/metadata-not-ready possible"];
    assert_eq!(causes(log.lines().next().unwrap()), possible);
    let last = log.lines().nth(2).unwrap();
    assert_eq!(
        causes(&format!("2026-03-05 10:00:00 {last}\n2026-03-05 14:00:00 {last}\n")),
        possible
    );
}

#[test]
fn the_cure_suits_the_platform() {
    let cure = |node| {
        run(JSON, &[("journal.log", no_route(node, "172.17.0.2"))])
            .rows("causes", &["cure"])
            .concat()
    };
    assert!(cure("gke-shop-web-5c1d07aa-r4tz").contains("recreate an existing cluster"));
    assert!(cure("worker-1").contains("daemon.json"));
}

#[test]
fn a_log_reads_the_same_however_it_was_saved() {
    let journal = example("control-plane-range/journal.log");
    let plain = run(JSON, &[("journal.log", &journal)]).stdout;
    let coloured = journal.replace("no route", "\x1b[1;31mno route\x1b[0m").into_bytes();
    for saved in as_saved(&journal).into_iter().chain([
        coloured,
        journal.replace('\n', "\r").into(),
        journal.replace(' ', "\u{a0}").into(),
    ]) {
        assert_eq!(run(JSON, &[("journal.log", saved)]).stdout, plain);
    }
}

#[test]
fn a_journal_reads_the_same_in_every_output_format() {
    let line = no_route("n1", "10.0.0.2");
    let message = line.split_once("]: ").unwrap().1.trim_end();
    let fields = serde_json::json!({
        "__REALTIME_TIMESTAMP": "1772704800000000", "MESSAGE": message,
        "SYSLOG_IDENTIFIER": "kubelet", "_HOSTNAME": "n1",
    });
    let export = fields
        .as_object()
        .unwrap()
        .iter()
        .map(|(key, field)| format!("{key}={}\n", field.as_str().unwrap()));
    let entry =
        serde_json::json!({"jsonPayload": fields, "resource": {"labels": {"node_name": "n1"}}});
    for journal in [
        format!("2026-03-05T10:00:00+0000 n1 kubelet[7]: {message}\n"),
        format!("mars 05 10:00:00 n1 kubelet[7]: {message}\n"),
        format!("{fields}\n"),
        format!("{fields:#}\n"),
        format!("__CURSOR=s=1\n{}\n", String::from_iter(export)),
        format!("{entry}\n"),
        format!("{:#}\n", serde_json::json!([entry])),
    ] {
        let rows = run(JSON, &[("log", &journal)])
            .rows("causes", &["id", "subject", "evidence/0/speaker"]);
        assert_eq!(rows, ["network/api-unreachable n1 kubelet"], "{journal}");
    }
}

#[test]
fn two_independent_faults_are_both_named_and_the_earlier_stage_first() {
    let journal =
        kubelet("n1", "10:00:00", r#"E Failed to pull image "r.example/a:1": manifest unknown"#)
            + "Mar  5 10:00:01 n1 kernel: nf_conntrack: table full, dropping packet\n";
    assert_eq!(
        run(JSON, &[("log", journal)]).causes(),
        ["node/conntrack-full certain", "pull/not-found likely"]
    );
}

#[test]
fn nodes_with_one_cause_are_grouped_and_set_apart_from_the_rest() {
    let node = |name, pool, image| {
        format!(
            "Name:  {name}\nRoles:  <none>\nLabels:  cloud.google.com/gke-nodepool={pool}\n  \
            OS Image:  {image}\n  Kernel Version:  6.6\n\n"
        )
    };
    let nodes = [node("a", "web", "Ubuntu"), node("b", "batch", "COS"), node("c", "batch", "COS")];
    let journal =
        no_route("b", "10.0.0.2") + &no_route("c", "10.0.0.2") + &registered("a", "10:00:00");
    let text = run("diagnose .", &[("journal.log", journal), ("nodes.txt", nodes.concat())]).stdout;
    assert_eq!(text.matches("network/api-unreachable").count(), 1, "{text}");
    for line in ["also on   c", "pool batch, where the other node has web", "node image COS, where"]
    {
        assert!(text.contains(line), "{text}");
    }
    assert!(!text.contains("kernel"), "{text}");
}

#[test]
fn a_machine_that_never_registered_gets_the_commands_that_fetch_its_log() {
    let node = "gke-shop-web-5c1d07aa-r4tz";
    let journal = kubelet(node, "10:00:00", &format!(r#"E node "{node}" not found"#));
    let commands =
        run(JSON, &[("log", journal)]).rows("next_steps", &["commands/0", "commands/1"]).concat();
    assert!(commands.contains(&format!("get-serial-port-output {node}")), "{commands}");
    assert!(commands.contains("clusters describe"), "{commands}");
}

#[test]
fn nodes_and_times_narrow_the_answer() {
    let refused = |node, clock| failed_call(node, clock, "10.0.0.2", "connect: connection refused");
    let files = [(
        "log",
        refused("web-1", "09:00:00") + &refused("web-2", "10:00:00") + &refused("db-1", "11:00:00"),
    )];
    for (args, expected) in [
        ("--node web-2", &["web-2"][..]),
        ("--node web-*", &["web-1", "web-2"]),
        ("--since 2026-03-05T09:30:00Z", &["db-1", "web-2"]),
        ("--since 2026-03-05T09:30:00Z --until 2026-03-05T11:30:00+01:00", &["web-2"]),
    ] {
        assert_eq!(
            run(&format!("{JSON} {args}"), &files).rows("causes", &["subject"]),
            expected,
            "{args}"
        );
    }
    for args in ["--node web-3", "--since soon", "--since 1h --until 2h"] {
        let run = run(&format!("{JSON} {args}"), &files);
        assert_eq!((run.status, run.stdout.as_str()), (2, ""), "{args}");
    }
}

#[test]
fn a_fault_deep_in_a_large_journal_is_cited_at_its_line() {
    let quiet = registered("n2", "10:00:00").repeat(10_000);
    let run = run(JSON, &[("log", format!("{quiet}{}{quiet}", no_route("n1", "10.0.0.2")))]);
    assert_eq!(run.rows("causes", &["subject", "evidence/0/line"]), ["n1 10001"]);
    assert_eq!(run.json()["read"]["lines"], 20_001);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn names_addresses_and_line_order_do_not_matter(
        lines in Just(Vec::from_iter(example("control-plane-range/journal.log").lines().map(String::from))).prop_shuffle(),
        node in "[a-z]{3,9}-[a-z0-9]{1,9}",
        (third, fourth) in (0..=255_u8, 2..=254_u8),
    ) {
        let journal = lines.join("\n").replace("pool-a-14357", &node).replace("172.17.0.2", &format!("172.17.{third}.{fourth}"));
        let run = run(JSON, &[("journal.log", journal)]);
        prop_assert_eq!(run.rows("causes", &["id", "confidence", "subject"]), [format!("{SHADOWED} likely {node}")]);
    }
}

#[test]
fn a_general_cure_says_where_the_platforms_own_are() {
    let denied = kubelet(
        "n1",
        "10:00:00",
        r#"E "Unable to register node with API server" err="Unauthorized""#,
    );
    let report = |log: &str| run("diagnose a.log", &[("a.log", log)]).stdout;
    assert!(report(&denied).contains("  platform  The input does not show"), "{}", report(&denied));
    let on_eks =
        report(&format!("Mar 05 09:59:00 n1 systemd[1]: Finished nodeadm-run.service.\n{denied}"));
    assert!(
        on_eks.contains("aws eks list-access-entries") && !on_eks.contains("  platform "),
        "{on_eks}"
    );
}
