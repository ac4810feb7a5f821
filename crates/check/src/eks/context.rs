//! Everything in the input that belongs, or may belong, to one cluster.

use std::rc::Rc;

use super::account::Account;
use super::documents::mentions;
use super::helm::Release;
use super::manifests::{INSTALLERS, Manifest};
use super::nearby::{Nearby, Question};
use super::schema::CLUSTER;
use crate::resources::Resource;

pub(super) struct Context<'a> {
    pub account: &'a Account<'a>,
    /// `None` for pools whose cluster is not in Terraform.
    pub cluster: Option<&'a Resource>,
    /// The objects for which no other cluster is as near.
    pub own: Vec<&'a Manifest>,
    /// These hold `own`, and what may as well be another cluster's.
    pub near: Vec<Rc<Nearby<'a>>>,
    /// The releases of the cluster's own Terraform, if it has no other cluster.
    pub own_releases: &'a [Release],
}

impl<'a> Context<'a> {
    pub fn without_cluster(account: &'a Account<'a>) -> Context<'a> {
        Context { account, cluster: None, own: Vec::new(), near: Vec::new(), own_releases: &[] }
    }

    /// The cluster's resources of a type, and whether there can be no others.
    pub fn parts(&self, kind: &'static str) -> (Vec<&'a Resource>, bool) {
        self.cluster.map_or((Vec::new(), false), |cluster| {
            self.account.referring((kind, "cluster_name", CLUSTER), cluster)
        })
    }

    pub fn own_of_kind(&self, kind: &'static str) -> impl Iterator<Item = &'a Manifest> {
        self.own.iter().copied().filter(move |manifest| manifest.kind == kind)
    }

    pub fn near_of_kind(&self, kind: &str) -> impl Iterator<Item = &'a Manifest> {
        self.near.iter().flat_map(move |near| near.of_kind(kind)).copied()
    }

    /// `search` must be the same for every use of a question.
    pub fn any_near(&self, question: Question, search: impl Fn(&Nearby) -> bool) -> bool {
        self.near.iter().any(|near| near.answer(question.clone(), &search))
    }

    /// Whether a chart, a manifest or something unread may install what one of these words names.
    pub fn may_install(&self, words: &'static [&'static str]) -> bool {
        let is_named = |chart: &String| words.iter().any(|word| chart.contains(word));
        let installs = |manifest: &Manifest| {
            manifest.kind.is_empty()
                || INSTALLERS.contains(&manifest.kind.as_str()) && mentions(&manifest.body, words)
        };
        self.account.may_hide_in_cluster(words)
            || self.any_near(Question::Installs(words), |near| {
                near.releases.iter().any(|release| release.chart.as_ref().is_none_or(is_named))
                    || near.all().any(installs)
            })
    }
}
