//! OpenShift's objects, sorted by the cluster that they belong to.

mod cluster;
mod kubelet_config;
mod machine_config;
mod merge;
mod pool;
mod render_history;
mod renders;
mod selector;
mod shadows;
mod sources;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use poolkeeper_kubelet::Target;
use poolkeeper_model::openshift::DESIRED_CONFIG;
use poolkeeper_source::FileId;
use regex::Regex;

use crate::objects::{Fields, Object};
use crate::reading::Reading;
use cluster::Cluster;

const GROUP: &str = "machineconfiguration.openshift.io";
/// The folders of a must-gather that hold objects that are read here. The second has nodes' copies
/// of renders.
const MUST_GATHER: [&str; 2] = ["cluster-scoped-resources", "machine_config_ondisk"];

static ROLLOUT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?-u)kind["']?: *["']?(?:KubeletConfig|MachineConfig|MachineConfigPool|ClusterVersion)(?:List)?\b|machineconfiguration\.openshift\.io/(?:desired|current)Config["']?:"#,
    )
    .expect("a tested constant")
});

/// Whether a text may hold OpenShift's objects: KubeletConfigs, MachineConfigs, pools or nodes.
pub fn mentions_rollout(text: &str) -> bool {
    ROLLOUT.is_match(text)
}

pub(crate) fn is_own(object: &Object) -> bool {
    match (object.group(), object.kind.as_str()) {
        (GROUP, "KubeletConfig" | "MachineConfig" | "MachineConfigPool") => true,
        ("config.openshift.io", "ClusterVersion") => true,
        ("", "Node") => object.annotation(DESIRED_CONFIG).is_some(),
        _ => false,
    }
}

#[derive(Default)]
pub(crate) struct Clusters {
    /// The objects by must-gather or folder. The files that the user named are together, under
    /// `None`.
    places: BTreeMap<Option<PathBuf>, Vec<Object>>,
    /// The places that are must-gathers.
    gathered: HashSet<PathBuf>,
}

impl Clusters {
    pub fn add(&mut self, objects: Vec<Object>, path: &Path, is_named: bool) {
        let is_its_folder = |folder: &&Path| MUST_GATHER.iter().any(|name| folder.ends_with(name));
        let must_gather = path.ancestors().find(is_its_folder).and_then(Path::parent);
        let place = must_gather.or(path.parent()).filter(|_| !is_named);
        self.gathered.extend(must_gather.map(Path::to_owned));
        if !objects.is_empty() {
            self.places.entry(place.map(Path::to_owned)).or_default().extend(objects);
        }
    }

    pub fn finish(
        self,
        target: Target,
        unused: &mut HashMap<FileId, &'static str>,
        reading: &mut Reading,
    ) {
        for objects in self.clusters() {
            if !read_cluster(&objects, target, reading) {
                let reason = "its OpenShift objects contain no kubelet settings and no pool";
                unused.extend(objects.iter().map(|object| (object.root.span.file, reason)));
            }
        }
    }

    /// One cluster's objects may be spread over folders. Manifests in a folder stand apart.
    fn clusters(mut self) -> Vec<Vec<Object>> {
        for (place, objects) in &mut self.places {
            drop_copies(
                objects,
                place.as_ref().is_some_and(|folder| self.gathered.contains(folder)),
            );
        }
        let (live, written): (Vec<_>, Vec<_>) = self
            .places
            .into_iter()
            .partition(|(place, objects)| place.is_none() || objects.iter().any(Object::is_live));
        let mut live = Vec::from_iter(live.into_iter().map(|(_, objects)| objects));
        let holders = |is_match: fn(&Object) -> bool| {
            live.iter().filter(|objects| objects.iter().any(is_match)).count()
        };
        if repeated(live.iter().flatten().filter(|object| object.is_live())).is_none()
            && holders(|object| object.kind == "ClusterVersion") <= 1
        {
            live = vec![live.into_iter().flatten().collect()];
        }
        live.into_iter().chain(written.into_iter().map(|(_, objects)| objects)).collect()
    }
}

/// Whether the objects gave anything to judge or to compare.
fn read_cluster(objects: &[Object], target: Target, reading: &mut Reading) -> bool {
    let size = |reading: &Reading| {
        let inventory = &reading.inventory;
        inventory.kubelets.len() + inventory.unused_kubelets.len() + inventory.machine_pools.len()
    };
    let before = size(reading);
    let current = current(objects);
    let mut cluster = Cluster::of(&current, target, reading);
    cluster.kubelet_configs.iter_mut().for_each(|config| config.inherit(objects));
    if let Some(twice) = repeated(current.iter().copied()).filter(|object| object.is_live()) {
        let path = reading.sources[twice.root.span.file].path.display();
        reading.blind_spots.push(format!(
            "{path}: {} {} is in the input twice, so rollouts were not checked; pass the objects \
            of one cluster at a time",
            twice.kind,
            twice.name()
        ));
        cluster.pools.clear();
    }
    renders::judge_all(&cluster, reading);
    reading
        .inventory
        .unmatched_selectors
        .extend(cluster.kubelet_configs.iter().filter_map(|config| cluster.unmatched(config)));
    size(reading) > before
}

/// The objects that the cluster is about to have.
fn current(objects: &[Object]) -> Vec<&Object> {
    let written = objects.iter().filter(|object| object.kind != "Node" && !object.is_live());
    let written: HashSet<_> = written.map(|object| (&object.kind, object.name())).collect();
    // A manifest stands for the live object of its name, which it is about to replace.
    let is_replaced =
        |object: &Object| object.is_live() && written.contains(&(&object.kind, object.name()));
    let is_leaving = |object: &Object| {
        object.kind == "KubeletConfig" && !object.root.text("metadata.deletionTimestamp").is_empty()
    };
    objects.iter().filter(|object| !is_replaced(object) && !is_leaving(object)).collect()
}

/// Two dumps may overlap. A must-gather holds some objects both alone and in a list, read at
/// different moments, and of those the newest stays.
fn drop_copies(objects: &mut Vec<Object>, is_must_gather: bool) {
    let revision =
        |object: &Object| object.root.text("metadata.resourceVersion").parse::<u64>().ok();
    let identity = |object: &Object| {
        let uid = Some(object.root.text("metadata.uid")).filter(|uid| !uid.is_empty())?;
        let revision = if is_must_gather { None } else { Some(revision(object)?) };
        Some((object.kind.clone(), object.name().to_owned(), uid.to_owned(), revision))
    };
    let mut newest = HashMap::new();
    for (key, object) in objects.iter().filter_map(|object| Some((identity(object)?, object))) {
        let known = newest.entry(key).or_insert(None);
        *known = revision(object).max(*known);
    }
    objects.retain(|object| {
        let Some(key) = identity(object) else { return true };
        newest.get(&key) == Some(&revision(object)) && newest.remove(&key).is_some()
    });
}

/// An object whose kind and name an earlier one has.
fn repeated<'a>(objects: impl IntoIterator<Item = &'a Object>) -> Option<&'a Object> {
    let mut seen = HashSet::new();
    objects
        .into_iter()
        .find(|object| !object.name().is_empty() && !seen.insert((&object.kind, object.name())))
}
