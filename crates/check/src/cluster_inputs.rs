//! YAML and JSON that describes clusters or what runs on them: plans, state, a platform's
//! descriptions, and manifests.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use poolkeeper_kubelet::Target;
use poolkeeper_model::pools::Cluster;
use poolkeeper_source::{FileId, SourceFile, SyntaxError};

use crate::content::Content;
use crate::manifests::{self, Candidates, Manifests};
use crate::nearness::FolderIndex;
use crate::objects::{self, Object};
use crate::policy::absolute;
use crate::reader::ObjectReader;
use crate::reading::Reading;
use crate::resources::plan;
use crate::unchecked::objects::{self as foreign, ForeignPools};
use crate::{kubelet, platforms, unchecked};

const HELM_WORDS: [&str; 6] =
    [".Values.", ".Release.", ".Chart.", "{{ include ", "{{- include ", "{{ template "];

pub(crate) struct ClusterInputs {
    manifests: Manifests,
    foreign: ForeignPools,
    /// The objects of each platform that declares its pools as Kubernetes objects.
    declared: Vec<(&'static ObjectReader, Vec<Object>)>,
    /// The objects that are read together with the held resources.
    held: Vec<Object>,
    /// The clusters that are not from a root module, each with its file's folder.
    clusters: Vec<(PathBuf, Rc<Cluster>)>,
}

/// A cheap test that spares most files the parser.
pub(crate) fn is_mentioned(text: &str) -> bool {
    top_keys().any(|key| text.contains(key))
        || platforms::object_readers()
            .flat_map(|reader| reader.marks)
            .any(|mark| text.contains(mark))
        || ["apiVersion", "helmCharts"].iter().any(|key| text.contains(key))
            && platforms::mentions_held_object(text)
        || manifests::is_mentioned(text)
        || foreign::is_mentioned(text)
}

impl ClusterInputs {
    pub fn new() -> ClusterInputs {
        let manifests = Manifests::new(platforms::identity_schemes());
        let declared = platforms::object_readers().map(|reader| (reader, Vec::new())).collect();
        ClusterInputs {
            manifests,
            declared,
            held: Vec::new(),
            foreign: ForeignPools::default(),
            clusters: Vec::new(),
        }
    }

    pub fn read(&mut self, id: FileId, is_named: bool, reading: &mut Reading) -> Content {
        let file = &reading.sources[id];
        if !is_mentioned(&file.text) {
            return Content::Nothing;
        }
        let is_data = objects::is_meant_as_data(file, is_named);
        let is_bicep = file.path.extension().is_some_and(|extension| extension == "bicep");
        if (is_data || is_bicep)
            && foreign::is_mentioned(&file.text)
            && self.foreign.add_declarations(file)
        {
            return Content::Checkable;
        }
        let pool = foreign::pool_kind_in(&file.text)
            .filter(|_| kubelet::opens_as_data(&file.text) || is_data);
        let is_meant =
            manifests::declares_one(&file.text) || opens_as_cluster(&file.text) || pool.is_some();
        let is_helm =
            file.text.contains("{{") && HELM_WORDS.iter().any(|word| file.text.contains(word));
        let (objects, error) = objects::parse(file);
        let error = error.filter(|_| is_meant || is_data && has_quoted_key(&file.text));
        // A pool's own objects may carry a chart's values, whose braces are no sign of Helm.
        let is_helm = is_meant && is_helm && (error.is_some() || pool.is_none());
        if is_helm || error.as_ref().is_some_and(|error| is_template(file, error)) {
            let reason = match is_helm {
                true => "it is a Helm template; pipe in `helm template CHART` instead",
                false => "it is a template; render it and pipe the result to poolkeeper",
            };
            let unchecked = match pool {
                Some(kind) => Some(unchecked::in_template(file.span(kind), "this node pool")),
                None => kubelet::in_template(file),
            };
            let content =
                if unchecked.is_some() { Content::PoolTemplate } else { Content::Template(reason) };
            reading.inventory.unchecked.extend(unchecked);
            return content;
        }
        let mut content = Content::Nothing;
        for object in objects {
            match self.read_object(object, id, reading) {
                Content::Nothing => {}
                _ if content == Content::Checkable => {}
                other => content = other,
            }
        }
        error.map_or(content, |error| Content::Broken(error.describe(&reading.sources[id])))
    }

    fn read_object(&mut self, typed: Object, id: FileId, reading: &mut Reading) -> Content {
        let (object, folder) = (&typed.root, folder_of(&reading.sources[id].path));
        self.held.extend(platforms::holds_object(&typed).then(|| typed.clone()));
        let known = reading.inventory.clusters.len();
        if plan::is_plan_or_state(object) {
            let has_pools = platforms::read_plan(object, &folder, reading);
            // Such a document is one line, and holds every secret of the configuration.
            reading.secrets.withhold(id);
            let foreign =
                Vec::from_iter(unchecked::resources::of_plan(object, platforms::reads_type));
            if !has_pools && foreign.is_empty() {
                return Content::Unusable("it contains no cluster or node pool");
            }
            reading.inventory.unchecked.extend(foreign);
        } else if platforms::read_description(object, &mut reading.inventory) {
            let file = &reading.sources[id];
            if file.text.trim_end().lines().nth(1).is_none() {
                reading.secrets.withhold(id);
            }
        } else if object.get(plan::VERSION_KEY).and(object.get("lineage")).is_some() {
            return Content::Unusable("it is a state file; pipe in `terraform show -json` instead");
        } else if let Some((_, own)) =
            self.declared.iter_mut().find(|(reader, _)| (reader.is_own)(&typed))
        {
            own.push(typed);
            return Content::Checkable;
        } else if self.foreign.add_object(&typed) {
            return Content::Checkable;
        } else {
            return self.manifests.add(&typed, folder);
        }
        self.clusters.extend(
            reading.inventory.clusters[known..]
                .iter()
                .map(|cluster| (folder.clone(), cluster.clone())),
        );
        Content::Checkable
    }

    /// Gives each workload the clusters that are nearest to it in the tree of folders.
    pub fn finish(mut self, target: Target, reading: &mut Reading) {
        self.foreign.finish(reading);
        let known = reading.inventory.clusters.len();
        for (reader, objects) in &self.declared {
            (reader.read)(objects, &reading.sources, &mut reading.inventory);
        }
        platforms::read_held(&self.held, target, reading);
        self.clusters.extend(
            reading.inventory.clusters[known..].iter().map(|cluster| {
                (folder_of(&reading.sources[cluster.span.file].path), cluster.clone())
            }),
        );
        let roots = reading.roots.iter().enumerate().flat_map(|(index, root)| {
            let folder = absolute(&root.folder);
            root.inventory
                .clusters
                .iter()
                .map(move |cluster| (folder.clone(), cluster.clone(), Some(index)))
        });
        let described = self.clusters.into_iter().map(|(folder, cluster)| (folder, cluster, None));
        let clusters = Vec::from_iter(roots.chain(described));
        let folders = FolderIndex::new(clusters.iter().map(|(folder, ..)| folder.as_path()));
        // Workloads that are nearest to the same clusters share one list of them.
        let mut groups = HashMap::new();
        for template in &self.manifests.templates {
            let near = folders.nearest(&template.location.folder);
            let (root, candidates) = groups.entry(near.key).or_insert_with(|| {
                let near = near.indexes.iter().map(|&at| &clusters[at]);
                let mut roots = near.clone().map(|&(.., root)| root);
                let root =
                    roots.next().flatten().filter(|&first| roots.all(|other| other == Some(first)));
                (root, Candidates::new(near.map(|(_, cluster, _)| cluster.clone()).collect()))
            });
            reading
                .inventory_mut(*root)
                .workloads
                .push(self.manifests.placement(template, candidates));
        }
        if clusters.is_empty() && !self.manifests.templates.is_empty() {
            let spot = "no cluster is in the input, so poolkeeper did not check where the \
                workloads can be scheduled";
            reading.blind_spots.push(spot.to_owned());
        }
    }
}

/// Whether a file fails to parse because it is a template. A script inside it may have a
/// template's marks too, but then the error is the same without those lines.
fn is_template(file: &SourceFile, error: &SyntaxError) -> bool {
    let has_marks = |line: &str| {
        ["{{", "{%", "%{", "${", "<%"].iter().any(|mark| line.contains(mark))
            && !line.trim_start().starts_with('#')
    };
    if !file.text.lines().any(has_marks)
        || opens_as_cluster(&file.text)
        || has_quoted_key(&file.text)
    {
        return false;
    }
    let blanked = |line: &str| match has_marks(line) {
        true => " ".repeat(line.len()),
        false => line.to_owned(),
    };
    let mut without = file.clone();
    without.text = Vec::from_iter(file.text.split('\n').map(blanked)).join("\n");
    objects::parse(&without).1.as_ref() != Some(error)
}

/// Whether a file, which may not parse, looks like a plan, a state or a cluster's description.
fn opens_as_cluster(text: &str) -> bool {
    let is_top_key = |key| text.contains(&format!("\n{key}:"));
    match text.trim_start().starts_with(['{', '[']) {
        true => has_quoted_key(text),
        false => platforms::description_keys().any(is_top_key),
    }
}

/// The keys by which a description, a plan or a state is known.
fn top_keys() -> impl Iterator<Item = &'static str> {
    platforms::description_keys().chain([plan::VERSION_KEY])
}

fn has_quoted_key(text: &str) -> bool {
    top_keys().any(|key| text.contains(&format!("\"{key}\"")) || text.contains(&format!("“{key}”")))
}

fn folder_of(file: &Path) -> PathBuf {
    absolute(file.parent().unwrap_or(file))
}
