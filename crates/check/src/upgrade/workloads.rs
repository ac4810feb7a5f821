//! A cluster can be changed only while no workload refers to it.

use std::collections::HashMap;
use std::rc::Rc;

use poolkeeper_model::pools::Cluster;

use super::start::inventories_mut;
use crate::reading::Reading;

/// Which clusters each workload had, by their place among the clusters of all inventories.
pub(super) struct Detached {
    lists: Vec<Vec<usize>>,
    /// For each workload, the index of its list.
    list_of: Vec<usize>,
}

fn clusters(reading: &Reading) -> impl Iterator<Item = &Rc<Cluster>> {
    reading.inventories().flat_map(|inventory| &inventory.clusters)
}

pub(super) fn detach(reading: &mut Reading) -> Detached {
    let places: HashMap<_, _> = clusters(reading).map(Rc::as_ptr).zip(0..).collect();
    let (mut lists, mut list_of, mut known) = (Vec::new(), Vec::new(), HashMap::new());
    for placement in reading.inventories().flat_map(|inventory| &inventory.workloads) {
        list_of.push(*known.entry(placement.clusters.as_ptr()).or_insert_with(|| {
            let own = placement.clusters.iter().filter_map(|own| places.get(&Rc::as_ptr(own)));
            lists.push(Vec::from_iter(own.copied()));
            lists.len() - 1
        }));
    }
    for placement in inventories_mut(reading).flat_map(|(_, own)| &mut own.workloads) {
        placement.clusters = Rc::default();
    }
    Detached { lists, list_of }
}

impl Detached {
    pub fn attach(self, reading: &mut Reading) {
        let all = Vec::from_iter(clusters(reading).cloned());
        let list = |places: &Vec<usize>| places.iter().map(|&at| all[at].clone()).collect();
        let lists: Vec<Rc<[_]>> = self.lists.iter().map(list).collect();
        let workloads = inventories_mut(reading).flat_map(|(_, own)| &mut own.workloads);
        for (placement, at) in workloads.zip(self.list_of) {
            placement.clusters = lists[at].clone();
        }
    }
}
