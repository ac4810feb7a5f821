use std::mem::discriminant;
use std::path::Path;

use poolkeeper_cluster::{Base, Content, Interval, Order};
use poolkeeper_model::host::paths::CONTAINERD_CONFIG;
use serde_json::{Value, json};

use super::fake_host::{DataLoss, FakeHost, Files};
use super::*;
use crate::host::File;
use crate::installation::{Installation, KubeletInstallation, RuntimeInstallation};

mod upgrades;

#[path = "../../../../../tests/support/released.rs"]
mod released;

const LOSSES: [DataLoss; 5] = [
    DataLoss::Nothing,
    DataLoss::Names,
    DataLoss::OnlyContent,
    DataLoss::NamesOutside("/var/lib/poolkeeper"),
    DataLoss::NamesInside("/var/lib/poolkeeper"),
];
const KUBELET_CONFIG: &str = "/var/lib/kubelet/config.yaml";
const CHECKPOINT: &str = "/var/lib/kubelet/cpu_manager_state";

fn bare_host() -> FakeHost {
    let mut host = FakeHost::default();
    for (path, text) in [
        (CONTAINERD_CONFIG, "version = 2\n"),
        ("/etc/poolkeeper/files/a", "theirs"),
        (KUBELET_CONFIG, "{}"),
    ] {
        let file = File { owner: (7, 7), ..File::new(text, 0o640) };
        host.replace(Path::new(path), Some(&file)).unwrap();
    }
    host.sysctls = ["vm.a", "vm.b"].map(|name| (name.into(), "0".into())).into();
    host.start_kubelet();
    host
}

fn first() -> Value {
    json!({"kubelet": {"maxPods": 50}, "sysctls": {"vm.a": 1},
           "files": {"/etc/poolkeeper/files/a": {"content": "first"}}})
}

fn second(text: &str) -> Value {
    json!({"kubelet": {"cpuManagerPolicy": "static", "kubeReserved": {"cpu": "1"}}, "sysctls": {"vm.b": 2},
           "permissions": {"config": {"mode": "0600", "rootOwned": true}},
           "files": {"/var/lib/kubelet/seccomp/p": {"content": "{}"}, "/etc/poolkeeper/files/b": {"content": text}},
           "runtimeHandlers": {"other": {"runtimeType": "io.containerd.runc.v2"}}})
}

fn base() -> Base {
    Base { kubelet_version: "1.34".into(), config: Some("{}".into()), ..Base::default() }
}

fn kubelet() -> KubeletInstallation {
    KubeletInstallation {
        program: Some("/usr/bin/kubelet".into()),
        ..KubeletInstallation::default()
    }
}

fn journal_for(host: &FakeHost, content: Value, reboot: bool) -> Result<Journal> {
    journal_on(
        host,
        Installation { kubelet: kubelet(), ..Installation::default() },
        content,
        reboot,
    )
}

fn journal_on(
    host: &FakeHost,
    installation: Installation,
    content: Value,
    reboot: bool,
) -> Result<Journal> {
    let (steady_for, health_timeout) = (Interval(10), Interval(40));
    let order = Order {
        revision: content.to_string(),
        reboot,
        steady_for,
        health_timeout,
        ..Order::default()
    };
    let node = NodeFacts {
        base: base(),
        installation,
        files: vec![(poolkeeper_kubelet::hardening::Role::Config, KUBELET_CONFIG.into())],
        endpoints: vec!["api:6443".into()],
    };
    let content: Content = serde_json::from_value(content)?;
    prepare(host, &order, content, &node)
}

fn boot(host: &mut FakeHost, loss: DataLoss) {
    host.cut_power(loss);
    if check_boot(host).is_ok() && !host.is_dead() {
        host.start_kubelet();
    }
}

/// Plays systemd until the journal has settled or the host has died.
fn settle(host: &mut FakeHost) {
    for _ in 0..200 {
        match advance(host) {
            _ if host.is_dead() => return,
            Ok(Progress::Settled) => return,
            Ok(_) if host.wants_reboot => boot(host, DataLoss::Names),
            Ok(Progress::Waiting) => host.uptime += 10,
            progress => drop(progress.unwrap()),
        }
    }
    panic!("the transaction never settled");
}

fn applied(mut host: FakeHost, content: Value, reboot: bool) -> FakeHost {
    journal_for(&host, content, reboot).unwrap().save(&mut host).unwrap();
    settle(&mut host);
    host
}

fn recover(host: &mut FakeHost, loss: DataLoss, writes_left: Option<usize>) {
    host.writes_left = writes_left;
    if loss != DataLoss::Nothing {
        boot(host, loss);
    }
    settle(host);
}

fn state(host: &FakeHost) -> (Files, Vec<String>) {
    (host.files(), host.sysctls.values().cloned().collect())
}

fn stage(host: &FakeHost) -> Stage {
    Journal::load(host).unwrap().unwrap().stage
}

/// Cuts the transaction short after each of its calls, and the recovery after each of its first.
fn interrupt_everywhere(text: &str, reboot: bool, fatal_from_boot: u32) {
    let start = FakeHost { fatal_from_boot, ..applied(bare_host(), first(), false) };
    let journal = journal_for(&start, second(text), reboot).unwrap();
    let (old, revision) = (state(&start), journal.new.revision.clone());
    let new =
        state(&applied(FakeHost { fatal_from_boot: 99, ..start.clone() }, second(text), false));
    let check = |host: &FakeHost, scenario: &str| {
        let journal = Journal::load(host).unwrap().unwrap();
        let is_new = journal.current().revision == revision;
        assert_eq!(state(host), if is_new { new.clone() } else { old.clone() }, "{scenario}");
        assert!(!(is_new && text == "fatal"), "{scenario}: a fatal revision stayed");
        assert!(
            matches!(
                host.kubelet(None, &journal.installation.runtime),
                Ok(crate::host::KubeletState::Healthy(_))
            ),
            "{scenario}"
        );
        assert_eq!(host.starts.last().unwrap().0, host.files(), "{scenario}: the kubelet is stale");
        for (files, _) in &host.starts[start.starts.len()..] {
            assert!(*files == old.0 || *files == new.0, "{scenario}: a kubelet started on a mix");
        }
    };
    for writes_left in 0.. {
        let mut cut = FakeHost { writes_left: Some(writes_left), ..start.clone() };
        if journal.save(&mut cut).is_ok() {
            settle(&mut cut);
        }
        if !cut.is_dead() {
            assert!(writes_left > 40, "the transaction has only {writes_left} steps");
            return check(&cut, "uninterrupted");
        }
        for loss in LOSSES {
            // A host that died in its boot check has no process that could go on.
            let loss = if cut.is_stopped && cut.uptime == 0 { DataLoss::Names } else { loss };
            let mut host = cut.clone();
            recover(&mut host, loss, None);
            check(&host, &format!("{loss:?} after {writes_left}"));
        }
        for again in (writes_left % 7..35).step_by(7) {
            let mut host = cut.clone();
            recover(&mut host, DataLoss::OnlyContent, Some(again));
            recover(&mut host, DataLoss::Names, None);
            check(&host, &format!("cuts after {writes_left} and {again}"));
        }
    }
}

#[test]
fn a_good_revision_cut_short_anywhere_is_whole_or_absent() {
    interrupt_everywhere("good", true, 0);
}

#[test]
fn a_fatal_revision_cut_short_anywhere_is_rolled_back() {
    interrupt_everywhere("fatal", false, 0);
}

#[test]
fn a_revision_that_fails_only_at_boot_is_rolled_back_wherever_it_is_cut_short() {
    interrupt_everywhere("fatal", true, 1);
}

#[test]
fn the_empty_revision_gives_back_the_host_as_it_was() {
    let host = applied(applied(bare_host(), first(), false), second("good"), true);
    assert_eq!((stage(&host), host.boot), (Stage::Applied, 1));
    assert_eq!(state(&applied(host, json!({}), false)), state(&bare_host()));
}

#[test]
fn only_the_first_boot_of_a_committed_revision_can_roll_it_back() {
    for (fatal_from_boot, end) in
        [(1, Stage::RolledBack { has_recovered: true }), (2, Stage::Applied)]
    {
        let mut host = applied(FakeHost { fatal_from_boot, ..bare_host() }, second("fatal"), false);
        assert_eq!(stage(&host), Stage::Applied);
        recover(&mut host, DataLoss::Names, None);
        recover(&mut host, DataLoss::Names, None);
        assert_eq!(stage(&host), end);
    }
}

#[test]
fn a_kubelet_that_dies_during_the_soak_is_rolled_back_and_one_that_is_stopped_is_not() {
    for (is_stopped, end) in
        [(false, Stage::RolledBack { has_recovered: true }), (true, Stage::Applied)]
    {
        let mut host = FakeHost { fatal_from_boot: 1, ..bare_host() };
        let mut journal = journal_for(&host, second("fatal"), false).unwrap();
        journal.order.watch_for = Interval(300);
        journal.save(&mut host).unwrap();
        while !matches!(stage(&host), Stage::Watching(_)) {
            advance(&mut host).unwrap();
            host.uptime += 1;
        }
        (host.fatal_from_boot, host.is_stopped) = (0, is_stopped);
        settle(&mut host);
        assert_eq!(stage(&host), end);
    }
}

#[test]
fn checkpoints_go_on_the_way_there_and_on_the_way_back() {
    let mut host = bare_host();
    journal_for(&host, second("fatal"), false).unwrap().save(&mut host).unwrap();
    for _ in 0..2 {
        host.replace(Path::new(CHECKPOINT), Some(&File::new("policy", 0o600))).unwrap();
        let starts = host.starts.len();
        while host.starts.len() == starts {
            advance(&mut host).unwrap();
            host.uptime += 10;
        }
        assert_eq!(host.read(Path::new(CHECKPOINT)).unwrap(), None);
    }
}

#[test]
fn a_block_in_the_quoting_of_0_1_0_is_no_drift_and_restarts_no_runtime() {
    let mut content =
        json!({"runtimeHandlers": {"a": {"runtimeType": "a.b", "options": {"Path": "C:\\"}}}});
    let mut host = bare_host();
    let mut journal = journal_for(&host, content.clone(), false).unwrap();
    let released = journal.wanted.handlers.unwrap().replace(r"'C:\'", r#""C:\\""#);
    assert!(released.contains(r#"Path = "C:\\""#), "{released}");
    (journal.wanted.handlers, journal.new.setup.handlers) =
        (Some(released.clone()), Some(released));
    journal.save(&mut host).unwrap();
    settle(&mut host);

    content["sysctls"] = json!({"vm.a": 1});
    let next = journal_for(&host, content, false).unwrap();
    let places = next.wanted.differences(&next.found, &next.installation.runtime);
    assert_eq!(places, ["/etc/sysctl.d/zz-poolkeeper.conf", "vm.a"]);
}

#[test]
fn handlers_that_the_runtime_would_drop_are_rolled_back_and_those_in_place_may_stay() {
    let dropping = |host| FakeHost { drops_handlers: true, ..host };
    let host = applied(dropping(bare_host()), second("good"), false);
    assert!(
        state(&host) == state(&bare_host()) && failure(&host).reason.contains("drop a handler")
    );

    let host = dropping(applied(bare_host(), second("good"), false));
    for next in [second("better"), json!({})] {
        assert_eq!(stage(&applied(host.clone(), next, false)), Stage::Applied);
    }
}

#[test]
fn the_guard_edits_and_restarts_the_runtime_that_the_journal_names() {
    let mut host = bare_host();
    let (unit, config) = ("other.service".to_owned(), Path::new("/etc/other.toml"));
    host.replace(config, Some(&File::new("version = 4\n", 0o600))).unwrap();
    let runtime = RuntimeInstallation { unit, program: None, config: config.into() };
    let installation = Installation { runtime, ..Installation::default() };
    journal_on(&host, installation, second("good"), false).unwrap().save(&mut host).unwrap();
    settle(&mut host);
    let files = host.files();
    assert!(files[config].text.contains("cri.v1.runtime\".containerd.runtimes.other]"));
    assert_eq!(files[Path::new(CONTAINERD_CONFIG)].text, "version = 2\n");
    assert_eq!(host.runtime_restarts, ["other.service"]);
}

#[test]
fn a_sysctl_that_the_kernel_lacks_or_refuses_changes_nothing() {
    assert!(journal_for(&bare_host(), json!({"sysctls": {"vm.missing": 1}}), false).is_err());
    let host = applied(bare_host(), json!({"sysctls": {"vm.a": 1, "vm.b": "many"}}), false);
    assert_eq!(state(&host), state(&bare_host()));
}

#[test]
fn a_journal_from_a_newer_version_is_left_alone() {
    let mut host = bare_host();
    host.replace(Path::new(JOURNAL), Some(&File::new(r#"{"version":2}"#, 0o600))).unwrap();
    assert!(advance(&mut host).unwrap_err().to_string().contains("newer poolkeeper"));
}

#[test]
fn a_change_is_reverted_by_hand_at_any_step() {
    assert!(revert(&mut bare_host()).is_err());
    let before = applied(bare_host(), first(), false);
    for steps in 0..8 {
        let mut host = applied(bare_host(), first(), false);
        journal_for(&host, second("second"), false).unwrap().save(&mut host).unwrap();
        for _ in 0..steps {
            advance(&mut host).unwrap();
            host.uptime += 10;
        }
        revert(&mut host).unwrap();
        settle(&mut host);
        assert_eq!(
            (state(&host), stage(&host)),
            (state(&before), Stage::RolledBack { has_recovered: true })
        );
    }
}

fn failure(host: &FakeHost) -> Failure {
    Journal::load(host).unwrap().unwrap().failure.unwrap()
}

fn advance_until(host: &mut FakeHost, is_there: impl Fn(&Stage) -> bool) {
    while !is_there(&stage(host)) {
        advance(host).unwrap();
        host.uptime += 1;
    }
}

fn networked_host() -> FakeHost {
    let mut host = bare_host();
    host.sysctls.extend(["net.deaf", "net.harmless"].map(|name| (name.into(), "0".into())));
    host
}

#[test]
fn a_revision_that_cuts_the_host_off_is_rolled_back_and_blamed_the_second_time() {
    let deaf = json!({"sysctls": {"net.deaf": 1}});
    let once = applied(networked_host(), deaf.clone(), false);
    assert_eq!(state(&once), state(&networked_host()));
    assert!(failure(&once).is_inconclusive);
    let twice = applied(once, deaf.clone(), false);
    assert_eq!(state(&twice), state(&networked_host()));
    assert!(
        !failure(&twice).is_inconclusive && failure(&twice).reason.contains("cut the host off")
    );
    assert!(failure(&applied(twice, deaf, false)).is_inconclusive, "a retry starts afresh");
}

#[test]
fn a_change_that_no_operator_acknowledges_is_rolled_back_and_blamed_the_second_time() {
    let unacknowledged = |host: FakeHost, attempt| {
        let mut host = applied(host, first(), false);
        roll_back_unacknowledged(&mut host, attempt).unwrap();
        settle(&mut host);
        host
    };
    assert_eq!(stage(&unacknowledged(bare_host(), 7)), Stage::Applied, "it is another attempt");
    let once = unacknowledged(bare_host(), 0);
    assert!(state(&once) == state(&bare_host()) && failure(&once).is_inconclusive);
    let twice = unacknowledged(once, 0);
    assert!(state(&twice) == state(&bare_host()) && !failure(&twice).is_inconclusive);
}

#[test]
fn an_outage_never_fails_a_revision_whenever_it_begins_and_ends() {
    let harmless = json!({"sysctls": {"net.harmless": 1}});
    let mut rollbacks = 0;
    for (begins, lasts) in [0, 5, 30, 80].into_iter().flat_map(|at| [10, 25, 500].map(|n| (at, n)))
    {
        let mut host = networked_host();
        journal_for(&host, harmless.clone(), false).unwrap().save(&mut host).unwrap();
        while advance(&mut host).unwrap() != Progress::Settled {
            host.is_api_server_down = (begins..begins + lasts).contains(&host.uptime);
            host.uptime += 1;
        }
        host.is_api_server_down = false;
        if stage(&host) != Stage::Applied {
            assert!(lasts > 10 && failure(&host).is_inconclusive, "from {begins} for {lasts}");
            assert_eq!(stage(&applied(host, harmless.clone(), false)), Stage::Applied);
            rollbacks += 1;
        }
    }
    assert_eq!(rollbacks, 8);
}

#[test]
fn a_host_that_had_no_contact_before_or_boots_into_an_outage_keeps_its_revision() {
    let host = applied(FakeHost { is_api_server_down: true, ..bare_host() }, first(), false);
    assert_eq!(stage(&host), Stage::Applied);
    let mut host = FakeHost { is_api_server_down: true, ..applied(bare_host(), first(), false) };
    recover(&mut host, DataLoss::Names, None);
    assert_eq!(stage(&host), Stage::Applied);
}

#[test]
fn a_rollback_on_a_full_disk_ends_whole_wherever_it_is_cut_short() {
    let mut full = applied(bare_host(), first(), false);
    let before = state(&full);
    journal_for(&full, second("fatal"), false).unwrap().save(&mut full).unwrap();
    advance_until(&mut full, |stage| matches!(stage, Stage::Verifying(_)));
    full.is_full = true;
    for writes_left in 0.. {
        let mut host = FakeHost { writes_left: Some(writes_left), ..full.clone() };
        settle(&mut host);
        let was_cut = host.is_dead();
        recover(&mut host, LOSSES[writes_left % LOSSES.len()], None);
        let end = Stage::RolledBack { has_recovered: true };
        assert_eq!((state(&host), stage(&host)), (before.clone(), end), "after {writes_left}");
        if !was_cut {
            return;
        }
    }
}

#[test]
fn a_file_keeps_its_label_through_a_change_a_rollback_and_the_empty_revision() {
    let (mut host, path) = (bare_host(), Path::new("/etc/poolkeeper/files/a"));
    host.labels.insert(host.inode(path).unwrap(), "theirs_t");
    for content in [first(), second("fatal"), json!({})] {
        host = applied(host, content, false);
        assert_eq!(host.label(path), Some("theirs_t"));
    }
}

#[test]
fn paired_sysctls_go_back_together() {
    let mut start = bare_host();
    let pair = [("vm.dirty_bytes", "0"), ("vm.dirty_ratio", "35")];
    start.sysctls.extend(pair.map(|(name, value)| (name.into(), value.into())));
    let bytes = json!({"sysctls": {"vm.dirty_bytes": 8192}});
    let mut fatal = bytes.clone();
    fatal["files"] = json!({"/etc/poolkeeper/files/b": {"content": "fatal"}});
    assert_eq!(state(&applied(start.clone(), fatal, false)), state(&start));

    let mut host = applied(start.clone(), bytes, false);
    assert_eq!(host.sysctl("vm.dirty_bytes").unwrap(), "8192");
    let ratio = applied(host.clone(), json!({"sysctls": {"vm.dirty_ratio": 5}}), false);
    assert_eq!(ratio.sysctl("vm.dirty_ratio").unwrap(), "5");
    for host in [host.clone(), ratio] {
        assert_eq!(state(&applied(host, json!({}), false)), state(&start));
    }

    // Release 0.1.0 wrote its journal without the ratio.
    let mut journal = Journal::load(&host).unwrap().unwrap();
    journal.new.displaced.sysctls.remove("vm.dirty_ratio");
    journal.save(&mut host).unwrap();
    let host = applied(host, json!({}), false);
    assert_eq!((stage(&host), &*host.sysctl("vm.dirty_ratio").unwrap()), (Stage::Applied, "20"));
}

#[test]
fn a_module_is_loaded_at_boot_for_as_long_as_a_sysctl_needs_it() {
    let names = ["net.netfilter.nf_conntrack_max", "net.nf_conntrack_max", "net.ipv4.vs.conntrack"];
    let mut start = bare_host();
    start.sysctls.extend(names.map(|name| (name.into(), "0".into())));
    let listed = |host: &FakeHost| host.read(Path::new(modules::FILE)).unwrap();

    let sysctls = Value::from_iter(names.map(|name| (name, 1)));
    let host = applied(start, json!({"sysctls": sysctls}), false);
    assert_eq!(listed(&host).unwrap().text, "ip_vs\nnf_conntrack\n");
    assert_eq!(listed(&applied(host, json!({"sysctls": {"vm.a": 1}}), false)), None);
}

/// The journal at each stage of a good change and of a bad one.
fn journal_of_each_stage() -> Vec<Value> {
    let mut all = Vec::<Journal>::new();
    for text in ["second", "fatal"] {
        let mut host = applied(bare_host(), first(), false);
        let mut journal = journal_for(&host, second(text), true).unwrap();
        journal.order.watch_for = Interval(60);
        journal.save(&mut host).unwrap();
        for _ in 0..200 {
            let journal = Journal::load(&host).unwrap().unwrap();
            if !all
                .iter()
                .any(|earlier| discriminant(&earlier.stage) == discriminant(&journal.stage))
            {
                all.push(journal);
            }
            match advance(&mut host).unwrap() {
                _ if host.wants_reboot => boot(&mut host, DataLoss::Names),
                Progress::Waiting => host.uptime += 10,
                _ => {}
            }
        }
    }
    all.iter().map(|journal| json!(journal)).collect()
}

#[test]
fn each_releases_journal_opens_whole_and_is_carried_to_an_end() {
    let journals = journal_of_each_stage();
    assert_eq!(journals.len(), 8);
    released::pin(
        "journals.jsonl",
        String::from_iter(journals.iter().map(|journal| format!("{journal}\n"))),
    );
    for line in released::texts("journals.jsonl").concat().lines() {
        let mut host = applied(bare_host(), first(), false);
        host.replace(Path::new(JOURNAL), Some(&File::new(line, 0o600))).unwrap();
        let journal = Journal::load(&host).unwrap().unwrap();
        released::assert_whole("journal", &line.parse().unwrap(), &json!(journal));
        recover(&mut host, DataLoss::Names, None);
        assert!(Journal::load(&host).unwrap().unwrap().is_over(), "{:?}", journal.stage);
    }
}
