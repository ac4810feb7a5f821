//! The objects and Helm releases that may be meant for any of the same clusters.

use std::cell::RefCell;
use std::collections::HashMap;

use super::helm::Release;
use super::manifests::Manifest;

/// Thousands of clusters may share one of these, so it is searched once for each question.
#[derive(Default)]
pub(super) struct Nearby<'a> {
    pub releases: Vec<&'a Release>,
    by_kind: HashMap<&'a str, Vec<&'a Manifest>>,
    answers: RefCell<HashMap<Question, bool>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Question {
    /// Whether something may install what one of these words names.
    Installs(&'static [&'static str]),
    MentionsPrefixDelegation,
    /// Whether a service account of this name may have a role.
    HasRole(String),
}

impl<'a> Nearby<'a> {
    pub fn add(&mut self, manifest: &'a Manifest) {
        self.by_kind.entry(&manifest.kind).or_default().push(manifest);
    }

    pub fn all(&self) -> impl Iterator<Item = &'a Manifest> {
        self.by_kind.values().flatten().copied()
    }

    /// An object whose content is unknown has the empty kind.
    pub fn of_kind(&self, kind: &str) -> &[&'a Manifest] {
        self.by_kind.get(kind).map_or(&[], Vec::as_slice)
    }

    pub fn answer(&self, question: Question, search: impl FnOnce(&Self) -> bool) -> bool {
        *self.answers.borrow_mut().entry(question).or_insert_with(|| search(self))
    }
}
