//! Which pools run a kubelet's settings. A node class in a file may serve a root module's pools.

use std::collections::HashMap;

use poolkeeper_model::KubeletSetup;
use poolkeeper_source::{FileId, Span};

use super::start::{Root, inventories};
use crate::reading::Reading;

/// A pool, by its inventory and its index there.
pub(super) type User = (Root, usize);

/// Every pool, by what ties a kubelet's settings to it.
#[derive(Default)]
pub(super) struct Users<'a> {
    by_place: HashMap<Span, Vec<User>>,
    /// The instances of one resource share a place, so only their names tell them apart.
    by_name: HashMap<(Span, &'a str), Vec<User>>,
    by_class: HashMap<(FileId, &'a str), Vec<User>>,
}

impl<'a> Users<'a> {
    pub fn of(reading: &'a Reading) -> Users<'a> {
        let mut users = Users::default();
        for (root, inventory) in inventories(reading) {
            for (at, (pool, _)) in inventory.pools_with_clusters().enumerate() {
                users.by_place.entry(pool.span).or_default().push((root, at));
                let Some(eks) = pool.eks() else { continue };
                users.by_name.entry((pool.span, &pool.name)).or_default().push((root, at));
                let class = eks.node_pool.as_ref().and_then(|own| own.class.value());
                if let Some((place, class)) = eks.images.span().or(eks.user_data.span).zip(class) {
                    users.by_class.entry((place.file, class)).or_default().push((root, at));
                }
            }
        }
        users
    }

    /// `root` is where the settings are.
    pub fn of_setup(&self, root: Root, setup: &'a KubeletSetup) -> Vec<User> {
        let name = setup.name.as_str();
        let places = setup.origin.users.iter().chain([&setup.span]);
        let placed =
            places.filter_map(|span| self.by_name.get(&(*span, name)).or(self.by_place.get(span)));
        let of_class = self.by_class.get(&(setup.span.file, name));
        let all = placed.chain(of_class).flatten();
        all.copied().filter(|user| root.is_none() || user.0 == root).collect()
    }
}
