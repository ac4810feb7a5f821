//! Every fault: those that are built in, and those that the user adds.

use std::sync::{LazyLock, OnceLock};

use poolkeeper_kubelet::Topic;
use poolkeeper_model::evidence::Signal;
use poolkeeper_model::{Finding, Inventory};
use poolkeeper_source::{Unread, nearest};

use crate::common::common;
use crate::fault::Fault;
use crate::fault_file::{FaultFile, load};
use crate::format::spec;
use crate::{judges, rules};

/// Each built-in fault's id and JSON, in order of id.
const PACKED: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/catalog.rs"));
/// A fault is loaded when it is first needed, since `check` needs only those that it finds.
static LOADED: [OnceLock<Fault>; PACKED.len()] = [const { OnceLock::new() }; PACKED.len()];
static BUILT_IN: LazyLock<Vec<&'static Fault>> =
    LazyLock::new(|| (0..PACKED.len()).map(load_built_in).collect());
static EXTENDED: OnceLock<Vec<&'static Fault>> = OnceLock::new();

/// An error in the files that `build.rs` packed fails every test.
fn load_built_in(index: usize) -> &'static Fault {
    LOADED[index].get_or_init(|| {
        let (id, packed) = PACKED[index];
        let spec: spec::Fault = serde_json::from_str(packed).expect("a valid catalog");
        let fault = load::fault(&spec, common()).unwrap_or_else(|error| panic!("{id}: {error:?}"));
        let lenders = judges::BORROWED_SIGNALS.iter().filter(|[borrower, _]| *borrower == id);
        let borrowed_signals =
            lenders.flat_map(|[_, owner]| built_in(owner).signals.clone()).collect();
        Fault { rules: rules::of(id), judge: judges::of(id), borrowed_signals, ..fault }
    })
}

/// Runs every rule, in order of its fault's id.
pub fn predict(inventory: &Inventory) -> impl Iterator<Item = (&'static Fault, Finding)> {
    rules::all()
        .iter()
        .flat_map(|(id, rule)| rule(inventory).into_iter().map(|finding| (built_in(id), finding)))
}

/// Every fault, in order of id.
pub fn all() -> &'static [&'static Fault] {
    EXTENDED.get().unwrap_or(&BUILT_IN)
}

/// Every signal that a reader should look for, the faults' own included.
pub fn all_signals() -> impl Iterator<Item = &'static Signal> {
    all().iter().flat_map(|fault| &fault.signals).chain(&common().signals).copied()
}

/// Adds the user's faults for the rest of the process. Call it once, before any log is read,
/// because the patterns are indexed only once.
pub fn extend(files: &[FaultFile]) -> Result<(), Vec<Unread>> {
    let (mut faults, mut errors) = (BUILT_IN.clone(), Vec::new());
    for (at, file) in files.iter().enumerate() {
        match file.load(&files[..at]) {
            Ok(fault) => faults.push(fault),
            Err(error) => errors.push(error),
        }
    }
    if !errors.is_empty() {
        return Err(errors);
    }
    // A later release may take an id that the user has, so both stay, the built-in one first.
    faults.sort_by_key(|fault| fault.id);
    EXTENDED.get_or_init(|| faults);
    Ok(())
}

pub fn find(id: &str) -> Option<&'static Fault> {
    match PACKED.binary_search_by_key(&id, |&(id, _)| id) {
        Ok(index) => Some(load_built_in(index)),
        Err(_) => EXTENDED.get()?.iter().copied().find(|fault| fault.id == id),
    }
}

pub(crate) fn built_in(id: &str) -> &'static Fault {
    find(id).expect("a built-in fault")
}

/// The faults that have all these words in their texts or patterns, whatever the case. Those with
/// more of them in their id and summary come first.
pub fn search(words: &[String]) -> Vec<&'static Fault> {
    let words = Vec::from_iter(words.iter().flat_map(|text| text.split_whitespace()));
    let count_in = |texts: &[&str]| {
        let text = texts.join("\n").to_lowercase();
        words.iter().filter(|word| text.contains(&word.to_lowercase())).count()
    };
    let has_all = |fault: &&Fault| {
        let mut texts = vec![fault.id, fault.summary, fault.description, fault.cure];
        for advice in &fault.advice {
            texts.extend(
                advice.on.iter().map(|environment| environment.title.as_str()).chain(advice.cure),
            );
        }
        for signal in &fault.signals {
            texts.extend(signal.shows.iter().copied().chain([signal.name]));
            texts.extend(signal.patterns.iter().filter_map(|pattern| pattern.key.text()));
        }
        count_in(&texts) == words.len()
    };
    let mut found = Vec::from_iter(all().iter().copied().filter(has_all));
    found.sort_by_cached_key(|fault| std::cmp::Reverse(count_in(&[fault.id, fault.summary])));
    found
}

/// The ids that someone who typed `id` may have meant: a near spelling, or else those that
/// share most words with it.
pub fn suggest(id: &str) -> Vec<&'static str> {
    const MOST: usize = 3;
    let ids = || all().iter().map(|fault| fault.id);
    let name_of = |id: &'static str| id.split_once('/').map_or(id, |(_, name)| name);
    if let Some(near) = nearest(id, ids()) {
        return vec![near];
    }
    if let Some(name) = nearest(id.rsplit('/').next().unwrap_or(id), ids().map(name_of)) {
        return ids().filter(|&id| name_of(id) == name).collect();
    }
    let words = |id| str::split(id, |c: char| !c.is_alphanumeric());
    let shared = |known| words(id).filter(|word| nearest(word, words(known)).is_some()).count();
    let best = ids().map(shared).max().filter(|&count| count > 0);
    ids().filter(|&known| Some(shared(known)) == best).take(MOST).collect()
}

/// The fault whose rule reports this kind of problem in a kubelet's configuration.
pub fn of_topic(topic: Topic) -> &'static Fault {
    built_in(match topic {
        Topic::Setting | Topic::Denied => "kubelet/config-invalid",
        Topic::FeatureGate => "kubelet/feature-gate-invalid",
        Topic::UnknownFlag => "kubelet/flag-removed",
        Topic::NodeLabel => "join/label-forbidden",
        Topic::KernelDefaults => "kubelet/kernel-defaults-mismatch",
        Topic::Ignored => "kubelet/setting-ignored",
        Topic::EvictionDefaults => "kubelet/eviction-defaults-dropped",
    })
}

#[cfg(test)]
#[test]
fn every_rule_belongs_to_a_fault() {
    for &(id, _) in rules::all() {
        assert!(BUILT_IN.iter().any(|fault| fault.id == id), "{id}");
    }
}
