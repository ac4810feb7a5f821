//! The clusters that a group of workloads may be meant for.

use std::collections::HashMap;
use std::rc::Rc;

use poolkeeper_model::Platform;
use poolkeeper_model::pools::Cluster;
use poolkeeper_source::Span;

pub(crate) struct Candidates {
    pub clusters: Rc<[Rc<Cluster>]>,
    /// The first cloud identity that a cluster binds to each service account, by the account's name
    /// and namespace. A workload that leaves out its namespace finds it under `None`.
    bindings: HashMap<(String, Option<String>), (Platform, Span)>,
}

impl Candidates {
    pub fn new(clusters: Rc<[Rc<Cluster>]>) -> Candidates {
        let mut bindings = HashMap::new();
        for cluster in clusters.iter() {
            for bound in &cluster.bound_accounts {
                // Every namespace has an account called `default`, so that name alone says nothing.
                let is_telling = bound.name != "default" || bound.namespace == "default";
                for namespace in
                    [Some(bound.namespace.clone())].into_iter().chain(is_telling.then_some(None))
                {
                    bindings
                        .entry((bound.name.clone(), namespace))
                        .or_insert((cluster.profile.platform, bound.span));
                }
            }
        }
        Candidates { clusters, bindings }
    }

    pub(super) fn binding(
        &self,
        account: &str,
        namespace: Option<&str>,
    ) -> Option<(Platform, Span)> {
        self.bindings.get(&(account.to_owned(), namespace.map(str::to_owned))).copied()
    }
}
