//! A kubelet that is upgraded under a settled revision.

use super::*;
use crate::host::KubeletState;

/// A host that has had two revisions, of which an upgrade makes both fatal if `text` says so.
fn settled(text: &str) -> FakeHost {
    applied(earlier(text), second(text), false)
}

fn earlier(text: &str) -> FakeHost {
    let mut content = second(text);
    content["sysctls"] = json!({"vm.a": 3});
    applied(bare_host(), content, false)
}

fn upgraded(mut host: FakeHost) -> FakeHost {
    host.release += 1;
    host.start_kubelet();
    host
}

fn run_for(host: &mut FakeHost, seconds: u64) {
    for _ in 0..seconds {
        advance(host).unwrap();
        host.uptime += 1;
    }
}

fn assert_rescued(host: &FakeHost, scenario: &str) {
    let journal = Journal::load(host).unwrap().unwrap();
    assert_eq!(
        (&*journal.current().revision, state(host)),
        ("none", state(&bare_host())),
        "{scenario}"
    );
    let kubelet = host.kubelet(None, &journal.installation.runtime).unwrap();
    assert!(matches!(kubelet, KubeletState::Healthy(_)), "{scenario}");
}

#[test]
fn a_revision_that_the_new_kubelet_dies_of_is_taken_off_whole_wherever_that_is_cut_short() {
    let start = upgraded(settled("outdated"));
    // A power cut may bring the revision's first boot, whose check goes back by one revision.
    let wholes = [start.files(), earlier("outdated").files(), bare_host().files()];
    for writes_left in 0.. {
        let mut cut = FakeHost { writes_left: Some(writes_left), ..start.clone() };
        settle(&mut cut);
        if !cut.is_dead() {
            assert!(writes_left > 40, "the removal has only {writes_left} steps");
            return assert_rescued(&cut, "uninterrupted");
        }
        for loss in LOSSES {
            let (mut host, scenario) = (cut.clone(), format!("{loss:?} after {writes_left}"));
            recover(&mut host, loss, None);
            assert_rescued(&host, &scenario);
            let later = &host.starts[start.starts.len()..];
            assert!(later.iter().all(|(files, _)| wholes.contains(files)), "{scenario}: a mix");
        }
    }
}

#[test]
fn a_removal_takes_the_checkpoints_and_outlasts_a_bad_boot_a_revert_and_a_silent_operator() {
    let mut host = upgraded(settled("outdated"));
    host.replace(Path::new(CHECKPOINT), Some(&File::new("static", 0o600))).unwrap();
    settle(&mut host);
    assert_eq!(host.read(Path::new(CHECKPOINT)).unwrap(), None);
    assert!(revert(&mut host).is_err());
    roll_back_unacknowledged(&mut host, 0).unwrap();
    host.has_other_fault = true;
    recover(&mut host, DataLoss::Names, None);
    host.has_other_fault = false;
    assert_rescued(&host, "afterwards");
}

#[test]
fn an_upgrade_that_first_shows_at_a_boot_or_in_another_change_is_survived() {
    let mut rebooted = FakeHost { release: 1, ..settled("outdated") };
    recover(&mut rebooted, DataLoss::Names, None);
    assert_rescued(&rebooted, "at a boot");
    let waiting = FakeHost { release: 1, ..settled("outdated") };
    assert_rescued(&applied(waiting, second("fatal"), false), "in a change");
}

#[test]
fn the_old_kubelet_that_still_runs_proves_nothing_about_the_new_one() {
    let mut host = FakeHost { release: 1, ..settled("outdated") };
    settle(&mut host);
    host.start_kubelet();
    settle(&mut host);
    assert_rescued(&host, "after its restart");
}

#[test]
fn a_harmless_upgrade_changes_nothing_and_a_later_fault_is_not_held_against_the_revision() {
    let mut host = upgraded(settled("good"));
    let before = (state(&host), host.starts.len());
    settle(&mut host);
    host.has_other_fault = true;
    settle(&mut host);
    assert_eq!((state(&host), host.starts.len()), before);
}

#[test]
fn a_kubelet_that_is_stopped_or_has_no_runtime_is_left_alone() {
    let start = upgraded(settled("outdated"));
    for (is_stopped, is_runtime_down) in [(true, false), (false, true)] {
        let mut host = FakeHost { is_stopped, is_runtime_down, ..start.clone() };
        settle(&mut host);
        assert_eq!((state(&host), host.starts.len()), (state(&start), start.starts.len()));
    }
}

#[test]
fn a_revision_comes_back_if_its_removal_does_not_help_and_goes_once_that_does() {
    for text in ["good", "outdated"] {
        let start = FakeHost { has_other_fault: true, ..upgraded(settled(text)) };
        let mut host = start.clone();
        run_for(&mut host, 500);
        assert_eq!((state(&host), host.starts.len()), (state(&start), start.starts.len() + 2));
        host.has_other_fault = false;
        settle(&mut host);
        match text {
            "good" => assert_eq!(state(&host), state(&start)),
            _ => assert_rescued(&host, "at the second try"),
        }
    }
}

#[test]
fn a_journal_of_release_0_1_0_is_guarded_once_it_names_the_kubelet() {
    let mut host = bare_host();
    let first = journal_on(&host, Installation::default(), second("outdated"), false).unwrap();
    first.save(&mut host).unwrap();
    settle(&mut host);
    let mut journal = Journal::load(&host).unwrap().unwrap();
    (journal.new.proven_with, journal.new.checkpoints) = Default::default();
    assert!(journal.lacks_upgrade_guard());
    add_upgrade_guard(&mut journal, &base(), kubelet());
    assert!(!journal.lacks_upgrade_guard() && !journal.new.checkpoints.is_empty());
    journal.save(&mut host).unwrap();
    let mut host = upgraded(host);
    settle(&mut host);
    assert_rescued(&host, "after the upgrade");
}
