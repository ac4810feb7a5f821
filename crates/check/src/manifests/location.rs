use std::collections::HashMap;
use std::path::PathBuf;

/// Where an object is, in the cluster and on disk.
pub(crate) struct Location {
    pub namespace: Option<String>,
    pub folder: PathBuf,
}

/// Objects that can be looked up by the namespace that they will be in.
pub(super) struct ByLocation<T> {
    objects: Vec<T>,
    by_namespace: HashMap<String, Vec<usize>>,
    /// The key also says whether the objects name their namespace.
    by_folder: HashMap<(PathBuf, bool), Vec<usize>>,
}

impl<T> Default for ByLocation<T> {
    fn default() -> Self {
        ByLocation { objects: Vec::new(), by_namespace: HashMap::new(), by_folder: HashMap::new() }
    }
}

impl<T> ByLocation<T> {
    pub fn add(&mut self, Location { namespace, folder }: Location, object: T) {
        let at = self.objects.len();
        self.objects.push(object);
        self.by_folder.entry((folder, namespace.is_some())).or_default().push(at);
        if let Some(namespace) = namespace {
            self.by_namespace.entry(namespace).or_default().push(at);
        }
    }

    /// The objects that share a namespace with one at `location`, in the order of the input. A
    /// namespace that is left out is set when the folder is applied, for all that is in it.
    pub fn in_namespace_of(&self, location: &Location) -> Vec<&T> {
        let in_folder = |is_named| self.by_folder.get(&(location.folder.clone(), is_named));
        let named = match &location.namespace {
            Some(namespace) => self.by_namespace.get(namespace),
            None => in_folder(true),
        };
        let mut indexes = Vec::from_iter(named.into_iter().chain(in_folder(false)).flatten());
        indexes.sort();
        indexes.into_iter().map(|&at| &self.objects[at]).collect()
    }
}
