//! From a pool's fragments to a revision that is valid on every one of its nodes.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use kube::ResourceExt;
use poolkeeper_cluster::status::some_of;
use poolkeeper_cluster::{
    Content, NO_REVISION, NodeConfig, PoolRevision, PoolRevisionSpec, Source,
};
use poolkeeper_revision::{Change, Invalid, NextRelease, change, merge, revision_name};

use crate::membership::Member;

/// This allows a few entries for each of 5,000 nodes whose flags all differ.
const MAX_VALIDATIONS: usize = 20_000;

pub type Validation = Rc<Result<Change, Invalid>>;

/// Results by node base and pair of revisions. A revision's name stands for its content.
#[derive(Default)]
pub struct ValidationCache(RefCell<HashMap<u64, Validation>>);

/// Validates revisions against nodes.
pub struct Validator<'a> {
    pub validations: &'a ValidationCache,
    pub stored: &'a BTreeMap<String, PoolRevision>,
    /// The newly rendered revision, which may not be stored yet.
    pub fresh: Option<&'a PoolRevision>,
}

pub fn render<'a>(
    pool: &str,
    all: impl IntoIterator<Item = &'a NodeConfig>,
) -> Result<PoolRevision, Invalid> {
    let is_for_pool = |config: &&NodeConfig| config.spec.pools.iter().any(|name| name == pool);
    let fragments: Vec<_> = all.into_iter().filter(is_for_pool).collect();
    let content = merge(&fragments)?;
    let source = |config: &&NodeConfig| Source {
        name: config.name_any(),
        uid: config.uid().unwrap_or_default(),
        generation: config.metadata.generation.unwrap_or_default(),
    };
    let name = revision_name(pool, &content);
    let sources = fragments.iter().map(source).collect();
    Ok(PoolRevision::new(&name, PoolRevisionSpec { pool: pool.to_owned(), content, sources }))
}

impl Validator<'_> {
    pub fn content(&self, revision: &str) -> Option<&Content> {
        static NOTHING: std::sync::LazyLock<Content> = std::sync::LazyLock::new(Content::default);
        let fresh = self.fresh.filter(|config| config.metadata.name.as_deref() == Some(revision));
        let found = fresh.or(self.stored.get(revision)).map(|found| &found.spec.content);
        found.or((revision == NO_REVISION).then(|| &*NOTHING))
    }

    /// Returns `None` if the node or the revision is unknown.
    pub fn validation(&self, member: &Member, revision: &str) -> Option<Validation> {
        let (base, to) = (member.report.base.as_ref()?, self.content(revision)?);
        let from = self.content(member.report.revision());
        let mut key = DefaultHasher::new();
        (base, from.map(|_| member.report.revision()), revision).hash(&mut key);
        let mut validations = self.validations.0.borrow_mut();
        if validations.len() >= MAX_VALIDATIONS {
            validations.clear();
        }
        let compute = || match from {
            Some(from) => change(base, from, to),
            // The settings that the change would remove are unknown, so the node is drained.
            None => change(base, &Content::default(), to).map(|change| Change {
                disruption: change.disruption.max(poolkeeper_cluster::Disruption::Drain),
                ..change
            }),
        };
        let validation = validations.entry(key.finish()).or_insert_with(|| Rc::new(compute()));
        // Capacity is checked outside the cache, since like nodes still differ a little in size.
        let beyond = validation
            .as_ref()
            .as_ref()
            .map(|change| change.reservations.exceeding(&member.node.capacity));
        Some(match beyond {
            Ok(errors) if !errors.is_empty() => Rc::new(Err(errors)),
            _ => validation.clone(),
        })
    }

    /// What the next release of each node's kubelet would make of the revisions that `of` gives
    /// for it. A refusal on one node outweighs what is unknown on another.
    pub fn next_release<'m>(
        &self,
        members: &[Member<'m>],
        of: impl Fn(&Member<'m>) -> BTreeSet<&'m str>,
    ) -> NextRelease {
        let (mut refusals, mut unknown) = (BTreeMap::<_, BTreeSet<_>>::new(), None);
        for member in members.iter().filter(|member| member.is_selected()) {
            let (name, revisions) = (&member.node.name, of(member));
            for revision in revisions.into_iter().filter(|revision| *revision != NO_REVISION) {
                let validation = self.validation(member, revision);
                match validation
                    .as_deref()
                    .map(|result| result.as_ref().map(|change| &change.next_release))
                {
                    Some(Ok(NextRelease::Starts)) => {}
                    Some(Ok(NextRelease::Refuses(reasons))) => reasons.iter().for_each(|reason| {
                        refusals.entry(reason.clone()).or_default().insert(name);
                    }),
                    Some(Ok(verdict)) => unknown = Some(verdict.clone()),
                    Some(Err(_)) | None => {
                        let why = format!(
                            "revision {revision} cannot be checked for a kubelet upgrade on {name}"
                        );
                        unknown = Some(NextRelease::Unknown(why));
                    }
                }
            }
        }
        if refusals.is_empty() {
            return unknown.unwrap_or(NextRelease::Starts);
        }
        let describe = |(reason, nodes)| format!("{reason} (on {})", some_of(nodes));
        NextRelease::Refuses(refusals.into_iter().map(describe).collect())
    }

    /// The warnings, or the errors, each with the nodes that it holds for.
    pub fn validate(&self, members: &[Member], revision: &str) -> Result<Vec<String>, Invalid> {
        if self.content(revision).is_none() {
            return Err(vec![format!("there is no PoolRevision {revision}")]);
        }
        let (mut errors, mut warnings) =
            (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
        for member in members.iter().filter(|member| member.is_manageable()) {
            let validation = self.validation(member, revision);
            let (list, texts) = match validation.as_deref() {
                Some(Ok(change)) => (&mut warnings, &change.warnings),
                Some(Err(reasons)) => (&mut errors, reasons),
                None => continue,
            };
            texts
                .iter()
                .for_each(|text| list.entry(text.clone()).or_default().push(&member.node.name));
        }
        let describe =
            |(text, nodes): (String, Vec<&String>)| format!("{text} (on {})", some_of(nodes));
        if errors.is_empty() {
            Ok(warnings.into_iter().map(describe).collect())
        } else {
            Err(errors.into_iter().map(describe).collect())
        }
    }
}
