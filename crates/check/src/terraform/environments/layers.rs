//! Which of a root module's files of values are given together.
//!
//! Nothing in Terraform says so. Files are put together only where their names do, and taken for
//! alternatives only where their names or variables do. Between those, what the other file sets is
//! unknown.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use poolkeeper_terraform::{Configuration, FileRole};

use super::file::File;
use super::names::Label;

/// The files of one environment, each list from the weakest to the strongest.
#[derive(Default)]
pub(super) struct Layers<'a> {
    pub shared: Vec<&'a File>,
    /// The files that may be given before the environment's own.
    pub maybe_before: Vec<&'a File>,
    pub own: Vec<&'a File>,
    pub maybe_after: Vec<&'a File>,
}

/// Files that are always given together.
struct Group<'a> {
    files: Vec<&'a File>,
    label: Label,
    stages: BTreeSet<&'static str>,
    variables: BTreeSet<&'a str>,
    /// Those of the variables that the module has no value for.
    required: BTreeSet<&'a str>,
}

/// `folder` is the module's absolute folder. There is no environment if all the files are shared ones.
pub(super) fn of<'a>(files: &[&'a File], folder: &Path, root: &Configuration) -> Vec<Layers<'a>> {
    let group = |files: Vec<&'a File>| Group::new(files, folder, root);
    let (mut shared, mut plain): (Vec<_>, Vec<_>) =
        files.iter().map(|&file| group(vec![file])).partition(|each| each.label.is_shared());
    // An environment may be called "shared" or "global". It then sets all that the others must.
    let required = BTreeSet::from_iter(plain.iter().map(|each| each.required.clone()));
    plain.extend(
        shared
            .extract_if(.., |each| !each.required.is_empty() && required.contains(&each.required)),
    );
    shared.sort_by_key(|each| (each.stages.len(), each.label.audience().count()));
    let groups = Vec::from_iter(joined(plain).into_iter().map(group));

    let in_use = BTreeSet::from_iter(groups.iter().flat_map(|each| each.label.words()));
    let kinds =
        BTreeMap::from_iter(groups.iter().map(|each| ((&each.stages, &each.variables), each)));
    let by_label =
        BTreeMap::from_iter(groups.iter().map(|each| (Vec::from_iter(each.label.words()), each)));
    let layers = |own: &Group<'a>| {
        let words = Vec::from_iter(own.label.words());
        let is_for_it = |layer: &&Group| {
            layer.stages.is_subset(&own.stages)
                && layer
                    .label
                    .audience()
                    .all(|word| words.contains(&word) || !in_use.contains(word))
        };
        let mut layers = Layers {
            shared: shared
                .iter()
                .filter(is_for_it)
                .flat_map(|layer| &layer.files)
                .copied()
                .collect(),
            own: own.files.clone(),
            ..Layers::default()
        };
        // `prod` and `prod-eu` may be a base and a refinement of it.
        let shorter = (0..words.len()).filter_map(|length| by_label.get(&words[..length]));
        let longer =
            by_label.range(words.clone()..).take_while(|(other, _)| other.starts_with(&words));
        let is_unsettled = |other: &&&Group| !own.is_alternative_to(other);
        layers.maybe_before.extend(shorter.filter(is_unsettled).flat_map(|other| &other.files));
        layers.maybe_after.extend(
            longer.map(|(_, other)| other).filter(is_unsettled).flat_map(|other| &other.files),
        );
        for other in kinds.values().filter(|other| own.may_complete(other)) {
            let is_base = other.stages.len() < own.stages.len();
            let list = if is_base { &mut layers.maybe_before } else { &mut layers.maybe_after };
            list.extend(&other.files);
        }
        layers
    };
    groups.iter().map(layers).collect()
}

/// Puts together the files that Terraform would load from one folder, and those that are named for
/// the same stage and set different variables.
fn joined<'a>(singles: Vec<Group<'a>>) -> Vec<Vec<&'a File>> {
    let (mut by_folder, mut by_stage) =
        (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<Vec<&File>>>::new());
    for single in singles {
        let file = single.files[0];
        let folder = FileRole::of(&file.path).and(file.path.parent());
        let key = (single.label.stage_name, folder.unwrap_or(&file.path));
        by_folder.entry(key).or_default().push(file);
    }
    for ((stage_name, _), mut files) in by_folder {
        files.sort_by_key(|file| (FileRole::of(&file.path), &file.path));
        by_stage.entry(stage_name).or_default().push(files);
    }
    let join = |(stage_name, parts): (Option<String>, Vec<Vec<&'a File>>)| {
        let mut seen = BTreeSet::new();
        let is_split =
            parts.iter().flatten().flat_map(|file| &file.variables).all(|name| seen.insert(name));
        if stage_name.is_some() && is_split { vec![parts.concat()] } else { parts }
    };
    let mut groups = Vec::from_iter(by_stage.into_iter().flat_map(join));
    groups.sort_by_key(|files| &files[0].path);
    groups
}

impl<'a> Group<'a> {
    fn new(files: Vec<&'a File>, folder: &Path, root: &Configuration) -> Group<'a> {
        let names = files.iter().flat_map(|file| &file.variables).map(String::as_str);
        let variables = BTreeSet::from_iter(names.filter(|name| root.declares_variable(name)));
        let label = Label::of(&files[0].absolute, folder);
        let required =
            variables.iter().copied().filter(|name| root.requires_variable(name)).collect();
        Group { stages: label.stages(), label, variables, required, files }
    }

    /// Whether the variables show that the two are never given together.
    fn is_alternative_to(&self, other: &Group) -> bool {
        self.variables == other.variables
            || self.variables.is_empty()
            || other.variables.is_empty()
            || !self.stages.is_subset(&other.stages) && !other.stages.is_subset(&self.stages)
            || mostly_shared(&self.required, &other.required)
    }

    /// Whether one may be a part of the other's environment, though their names do not say so.
    fn may_complete(&self, other: &Group) -> bool {
        let is_peer = self.stages == other.stages
            && self.required.is_empty() == other.required.is_empty()
            && mostly_shared(&self.variables, &other.variables);
        !self.is_alternative_to(other) && !is_peer
    }
}

/// Whether at least half of the smaller set is in the other, and that is not nothing.
fn mostly_shared(a: &BTreeSet<&str>, b: &BTreeSet<&str>) -> bool {
    let shared = a.intersection(b).count();
    shared > 0 && shared * 2 >= a.len().min(b.len())
}
