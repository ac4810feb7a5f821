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
    /// The files that are not applied, and that may be given first.
    pub skipped: Vec<&'a File>,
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
    /// The group is checked as an environment, though it may be a layer of the others.
    may_be_shared: bool,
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
    let mut groups = Vec::from_iter(joined(plain).into_iter().map(group));
    let alone = take_environments(&mut shared, &groups);
    let alone = Vec::from_iter(joined(alone).into_iter().map(group).map(|mut each| {
        let is_like = |other: &Group| each.variables == other.variables;
        let is_overridden = |other: &Group| each.variables.is_subset(&other.variables);
        each.may_be_shared = !(groups.iter().any(is_like) && groups.iter().all(is_overridden));
        each
    }));
    groups.extend(alone);
    groups.sort_by_key(|each| &each.files[0].path);
    // Beside `dev` and `prod`, an environment that is called `shared` is one more stage.
    if groups.iter().any(|each| !each.stages.is_empty()) {
        let is_named = |label: &Label| label.is_shared() || label.is_shared_services();
        for each in groups.iter_mut().filter(|each| each.stages.is_empty() && is_named(&each.label))
        {
            each.stages.insert("shared");
        }
    }

    let in_use = words_of(&groups);
    let kinds =
        BTreeMap::from_iter(groups.iter().map(|each| ((&each.stages, &each.variables), each)));
    let by_label =
        BTreeMap::from_iter(groups.iter().map(|each| (Vec::from_iter(each.label.words()), each)));
    let is_used = |layer: &Group| groups.iter().any(|own| layer.is_for(own, &in_use));
    let shared = Vec::from_iter(shared.iter().map(|layer| (layer, is_used(layer))));
    let doubtful = Vec::from_iter(groups.iter().filter(|each| each.may_be_shared));
    let layers = |own: &Group<'a>| {
        let words = Vec::from_iter(own.label.words());
        let mut layers = Layers { own: own.files.clone(), ..Layers::default() };
        for &(layer, is_used) in &shared {
            if layer.is_for(own, &in_use) {
                layers.shared.extend(&layer.files);
            } else if layer.may_cover(own) || !is_used && !layer.stages.contains("nonprod") {
                layers.skipped.extend(&layer.files);
            }
        }
        layers.maybe_before.extend(doubtful.iter().flat_map(|other| &other.files));
        if own.may_be_shared {
            layers.skipped.extend(kinds.values().flat_map(|other| &other.files));
        }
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

fn words_of<'g>(groups: &'g [Group]) -> BTreeSet<&'g str> {
    groups.iter().flat_map(|each| each.label.words()).collect()
}

/// Takes out the files that are named as shared, but whose variables are those of an environment. A
/// layer that every environment overrides would be of no use.
fn take_environments<'a>(shared: &mut Vec<Group<'a>>, groups: &[Group]) -> Vec<Group<'a>> {
    let in_use = words_of(groups);
    let is_environment = |layer: &mut Group<'a>| {
        let siblings = Vec::from_iter(groups.iter().filter(|own| layer.is_for(own, &in_use)));
        let Some(first) = siblings.first() else { return false };
        let overridden = |own: &&Group| own.variables.intersection(&layer.variables).count();
        let fewest = siblings.iter().map(overridden).min().unwrap_or_default();
        let is_in_all = |name: &&&str| siblings.iter().all(|own| own.variables.contains(*name));
        let is_complete =
            first.variables.iter().filter(is_in_all).all(|name| layer.variables.contains(name));
        !layer.label.is_part()
            && fewest * 2 > layer.variables.len()
            && (fewest == layer.variables.len() || layer.label.is_ambiguous() && is_complete)
    };
    let mut taken = Vec::from_iter(shared.extract_if(.., is_environment));
    // Terraform loads the files of one folder together.
    let folder =
        |each: &Group<'a>| FileRole::of(&each.files[0].path).and(each.files[0].path.parent());
    let folders = BTreeSet::from_iter(taken.iter().filter_map(folder));
    taken.extend(
        shared.extract_if(.., |each| folder(each).is_some_and(|own| folders.contains(own))),
    );
    taken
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
        Group { stages: label.stages(), label, variables, required, files, may_be_shared: false }
    }

    /// Whether this shared file goes with an environment. `in_use` has the words of all environments.
    fn is_for(&self, own: &Group, in_use: &BTreeSet<&str>) -> bool {
        // Some count the last stage before production with production.
        let is_nonprod = !own.stages.is_empty()
            && own
                .stages
                .iter()
                .all(|stage| !["prod", "preprod", "staging", "shared"].contains(stage))
            && !["nonprod", "nonproduction"].iter().any(|word| in_use.contains(word));
        self.stages.iter().all(|&each| own.stages.contains(each) || each == "nonprod" && is_nonprod)
            && self
                .label
                .audience()
                .all(|word| own.label.words().any(|other| other == word) || !in_use.contains(word))
    }

    /// Whether this is named for all that is not production, and the other may be a part of that.
    fn may_cover(&self, other: &Group) -> bool {
        self.stages.contains("nonprod")
            && !other.stages.contains("prod")
            && !other.stages.contains("nonprod")
    }

    /// Whether the variables show that the two are never given together.
    fn is_alternative_to(&self, other: &Group) -> bool {
        let may_be_layers = (self.may_cover(other) || other.may_cover(self))
            && self.variables.is_disjoint(&other.variables);
        self.variables == other.variables
            || self.variables.is_empty()
            || other.variables.is_empty()
            || !may_be_layers
                && !self.stages.is_subset(&other.stages)
                && !other.stages.is_subset(&self.stages)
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
