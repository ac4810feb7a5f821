//! Goes through the paths that the user named, and hands each file to its reader.

use std::path::{Path, PathBuf};

use poolkeeper_kubelet::{Target, Version};
use poolkeeper_source::{Drafts, Encoding, FileId, Input, ReadError, Unread};
use poolkeeper_terraform::FileRole;

use crate::cluster_inputs::{self, ClusterInputs};
use crate::content::{Content, NOTHING_KNOWN, Unusable};
use crate::fixtures::Fixtures;
use crate::kubelet::{self, GivenLayers};
use crate::node_settings::{self, NodeSettings};
use crate::policy::{CONFIG_NAME, Config, absolute};
use crate::reading::Reading;
use crate::terraform::{self, Variable, Workspace};
use crate::{objects, unchecked};

/// In a folder, only files with these extensions or with none are opened. Documents and
/// scripts quote configuration without being any.
const DATA_EXTENSIONS: &[&str] = &["yaml", "yml", "json", "conf", "config", "cfg", "bicep"];
/// Files with these extensions are opened too, but only to see whether they hold a pool.
const TEMPLATE_EXTENSIONS: &[&str] = &["gotmpl", "j2", "tftpl", "tmpl", "tpl"];

const OWN_NODE_CONFIG: &str = "poolkeeper's own NodeConfigs depend on each node's settings, so \
    `check` skips them; use `poolkeeper rollout plan -f FILE`";

/// A kind of input that can be forced on a file whose content does not show it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Terraform,
    KubeletConfig,
}

#[derive(Debug, Clone, Default)]
pub struct Options {
    pub kind: Option<Kind>,
    pub kubelet: Target,
    pub layers: GivenLayers,
    pub variables: Vec<Variable>,
    pub config: Config,
    /// Files that only an upgrade can break are read too.
    pub is_for_upgrade: bool,
}

/// What became of a file.
enum Outcome {
    Checked,
    /// Whether the file is of use shows only once every file is read.
    Gathered(FileId),
    /// The file was read, but is nothing to check by itself.
    Supporting,
    /// Whether the file's module holds anything shows only once every module is loaded.
    InModule(PathBuf),
    /// Whether a file of values is part of an environment shows only once every module is loaded.
    Values,
    Skipped(String),
    Failed(String),
}

/// Reads Kubernetes objects that are already in memory, each text with a path to call it by.
pub fn read_objects(texts: impl IntoIterator<Item = (PathBuf, String)>, target: Target) -> Reading {
    read_versioned(texts.into_iter().map(|(path, text)| (path, text, None)), target)
        .with_unchecked_as_notes()
}

pub(crate) fn read_versioned(
    texts: impl IntoIterator<Item = (PathBuf, String, Option<Version>)>,
    target: Target,
) -> Reading {
    let (mut reading, mut settings) =
        (Reading::default(), NodeSettings::new(target, &GivenLayers::default()));
    for (path, text, version) in texts {
        let file = reading.sources.add(&path, text, Encoding::Utf8);
        let read = match version {
            Some(version) => settings.kubelets.read_versioned(file, version, &mut reading),
            None => settings.read(file, false, &mut reading),
        };
        match read {
            Ok(()) => drop(reading.read.insert(path)),
            Err(Unusable::Skipped(why)) => reading.skipped.push(Unread::new(path, why)),
            Err(Unusable::Failed(why)) => reading.failed.push(Unread::new(path, why)),
        }
    }
    settings.finish(&mut reading);
    reading
}

pub(crate) fn read(paths: &[PathBuf], options: &Options, drafts: &Drafts) -> Reading {
    let paths = &Vec::from_iter(paths.iter().chain(&options.layers.config_dir).cloned());
    let mut loader = Loader::new(options, drafts);
    let outcomes = paths.iter().map(|path| loader.read_path(path)).collect();
    finish(loader, paths, outcomes)
}

/// Evaluates what was gathered, and accounts for each file of each path.
fn finish(loader: Loader, paths: &[PathBuf], outcomes: Vec<Vec<(PathBuf, Outcome)>>) -> Reading {
    let Loader { options, drafts, mut reading, workspace, settings, cluster_inputs } = loader;
    let verdicts = workspace.evaluate(&options.variables, &options.config, drafts, &mut reading);
    reading.named = paths.iter().map(|path| absolute(path)).collect();
    let unused = settings.finish(&mut reading);
    cluster_inputs.finish(options.kubelet, &mut reading);
    let has_workloads = reading.inventories().any(|inventory| !inventory.workloads.is_empty());

    for (path, outcomes) in paths.iter().zip(outcomes) {
        let mut reason = None;
        let mut is_accounted_for = false;
        for (file, outcome) in outcomes {
            let outcome = match outcome {
                Outcome::Gathered(id) if unused.contains_key(&id) => {
                    Outcome::Skipped(unused[&id].to_owned())
                }
                Outcome::Values => verdicts
                    .why_unused(&file)
                    .map_or(Outcome::InModule(file.clone()), Outcome::Skipped),
                other => other,
            };
            match outcome {
                Outcome::Checked | Outcome::Gathered(_) => {
                    reading.read.insert(file);
                    is_accounted_for = true;
                }
                Outcome::Values => {}
                Outcome::Supporting => {
                    reading.read.insert(file);
                    is_accounted_for |= has_workloads;
                }
                Outcome::InModule(folder) => match verdicts.why_empty(&folder) {
                    None => is_accounted_for = true,
                    Some(why) => reason = Some(why),
                },
                Outcome::Skipped(why) if file == *path => reason = Some(why),
                Outcome::Skipped(why) => reading.skipped.push(Unread::new(file, why)),
                Outcome::Failed(why) => {
                    reading.failed.push(Unread::new(file, why));
                    is_accounted_for = true;
                }
            }
        }
        if !is_accounted_for {
            let reason = reason.unwrap_or_else(|| why_empty(path, &reading.skipped));
            reading.failed.push(Unread::new(path, reason));
        }
    }
    reading.read.extend(options.config.path.clone());
    reading
}

fn why_empty(folder: &Path, skipped: &[Unread]) -> String {
    let is_inside = |unread: &&Unread| {
        Path::new(".").join(&unread.path).starts_with(Path::new(".").join(folder))
    };
    match skipped.iter().filter(is_inside).find(|unread| unread.reason != NOTHING_KNOWN) {
        Some(Unread { path, reason }) => {
            format!("nothing here can be checked ({}: {reason})", path.display())
        }
        None => NOTHING_KNOWN.to_owned(),
    }
}

struct Loader<'a> {
    options: &'a Options,
    reading: Reading,
    drafts: &'a Drafts,
    workspace: Workspace,
    settings: NodeSettings,
    cluster_inputs: ClusterInputs,
}

impl<'a> Loader<'a> {
    fn new(options: &'a Options, drafts: &'a Drafts) -> Loader<'a> {
        let mut settings = NodeSettings::new(options.kubelet, &options.layers);
        settings.kubelets.is_for_upgrade = options.is_for_upgrade;
        Loader {
            options,
            reading: Reading::default(),
            drafts,
            workspace: Workspace::new(drafts),
            settings,
            cluster_inputs: ClusterInputs::new(),
        }
    }

    fn read_path(&mut self, path: &Path) -> Vec<(PathBuf, Outcome)> {
        self.workspace.allow_reading(path);
        let mut fixtures = Fixtures::below(path);
        let read = |input: Result<Input, Unread>| match input {
            Ok(input) => {
                if let Some(folder) = fixtures.around(&input.path) {
                    let outcome = self.skip_fixture(&input.path, folder);
                    return (input.path, outcome);
                }
                let outcome = self.read_file(&input).unwrap_or_else(|error| match error {
                    ReadError::Io(_) | ReadError::TooLarge => Outcome::Failed(error.to_string()),
                    ReadError::Empty => Outcome::Skipped(error.to_string()),
                    // People encrypt their secrets, and a pipeline often has no key for them.
                    ReadError::Encrypted if !terraform::is_unit(&input.path) => {
                        let is_config = self.is_named_as_config(&input.path);
                        let spot = format!("{} was not checked: {error}", input.path.display());
                        self.reading.blind_spots.extend(is_config.then_some(spot));
                        Outcome::Skipped(error.to_string())
                    }
                    _ if self.is_named_as_config(&input.path) => Outcome::Failed(error.to_string()),
                    _ => Outcome::Skipped(error.to_string()),
                });
                (input.path, outcome)
            }
            Err(Unread { path, reason }) => (path, Outcome::Failed(reason)),
        };
        Input::expand(path).into_iter().map(read).collect()
    }

    /// Terraform gets a note, in case its folder is an environment after all.
    fn skip_fixture(&mut self, file: &Path, folder: &Path) -> Outcome {
        let note = format!(
            "{}: it contains test fixtures, which were skipped; pass its path to check them",
            folder.display()
        );
        if FileRole::of(file).is_some() && !self.reading.blind_spots.contains(&note) {
            self.reading.blind_spots.push(note);
        }
        Outcome::Skipped("it is a test fixture; pass its directory to check it".to_owned())
    }

    /// Whether a file's name alone says that it is configuration, so that failing to read it
    /// matters.
    fn is_named_as_config(&self, path: &Path) -> bool {
        // macOS leaves a binary `._NAME` beside each file that it copies.
        let is_apple_double =
            path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"._"));
        let is_node_file = self.settings.kubelets.wants(path) && path.extension().is_some();
        !is_apple_double
            && (objects::has_data_extension(path) || is_node_file || terraform::is_unit(path))
    }

    fn read_file(&mut self, input: &Input) -> Result<Outcome, ReadError> {
        if !input.is_named && self.options.config.excludes(&input.path) {
            return Ok(Outcome::Skipped(format!("{CONFIG_NAME} excludes it")));
        }
        let kind = self.options.kind;
        if kind == Some(Kind::KubeletConfig) {
            return self.read_forced_kubelet_config(input);
        }
        if FileRole::of(&input.path).is_some() {
            if input.is_named {
                input.probe()?;
                self.add_inputs_beside(&input.path);
            }
            // Terraform reads a folder at a time, so one file's meaning depends on the others.
            return Ok(Outcome::InModule(
                self.workspace.add_folder_of(&input.path, &mut self.reading),
            ));
        }
        if self.workspace.add_var_file(&input.path) {
            return Ok(Outcome::Values);
        }
        if terraform::is_unit(&input.path) {
            input.probe()?;
            self.workspace.add_unit(&input.path);
            return Ok(Outcome::InModule(input.path.clone()));
        }
        let is_among = |extensions: &[&str]| {
            let own = input.path.extension()?;
            Some(extensions.iter().any(|known| own.eq_ignore_ascii_case(known)))
        };
        let is_data = is_among(DATA_EXTENSIONS).unwrap_or(true);
        let is_wanted = self.settings.kubelets.wants(&input.path);
        if !input.is_named && kind.is_none() && is_among(TEMPLATE_EXTENSIONS) == Some(true) {
            return self.read_template(input);
        }
        if !input.is_named && (kind.is_some() || !is_data && !is_wanted) {
            return Ok(Outcome::Skipped(NOTHING_KNOWN.to_owned()));
        }

        let (text, encoding) = self.drafts.text(input)?;
        if text.trim().is_empty() {
            return Err(ReadError::Empty);
        }
        let has_own_config = is_data && unchecked::has_own_node_config(&text);
        if has_own_config {
            self.reading.blind_spots.push(format!("{}: {OWN_NODE_CONFIG}", input.path.display()));
        }
        if !input.is_named
            && !is_wanted
            && !node_settings::is_mentioned(&text)
            && !self.settings.kubelets.wants_text(&text)
            && !cluster_inputs::is_mentioned(&text)
        {
            return Ok(Outcome::Skipped(NOTHING_KNOWN.to_owned()));
        }
        let file = self.reading.sources.add(&input.path, text, encoding);
        if input.is_named && self.workspace.add_lone_file(file, kind.is_some(), &mut self.reading) {
            return Ok(Outcome::InModule(input.path.clone()));
        }
        Ok(match self.read_data(file, input.is_named) {
            Outcome::Skipped(_) if has_own_config => Outcome::Skipped(OWN_NODE_CONFIG.to_owned()),
            outcome => outcome,
        })
    }

    fn read_template(&mut self, input: &Input) -> Result<Outcome, ReadError> {
        let (text, encoding) = input.text()?;
        let Some(kind) = unchecked::objects::pool_kind_in(&text) else {
            return Ok(Outcome::Skipped(NOTHING_KNOWN.to_owned()));
        };
        let file = self.reading.sources.add(&input.path, text, encoding);
        let span = self.reading.sources[file].span(kind);
        self.reading.inventory.unchecked.push(unchecked::in_template(span, "this node pool"));
        Ok(Outcome::Checked)
    }

    /// A file of a module stands for its whole folder, with the values that are kept there.
    fn add_inputs_beside(&mut self, file: &Path) {
        let siblings = Input::children(file.parent().unwrap_or(file)).unwrap_or_default();
        for sibling in
            siblings.iter().filter(|sibling| !self.options.config.excludes(&sibling.path))
        {
            if FileRole::of(&sibling.path).is_none() {
                self.workspace.add_var_file(&sibling.path);
            }
            if terraform::is_unit(&sibling.path) {
                self.workspace.add_unit(&sibling.path);
            }
        }
    }

    /// One file may hold objects for both readers.
    fn read_data(&mut self, file: FileId, is_named: bool) -> Outcome {
        if let Some(line) = kubelet::no_break_indent_line(&self.reading.sources[file].text) {
            return Outcome::Failed(format!(
                "line {line} is indented with no-break spaces; replace them with spaces"
            ));
        }
        let content = self.cluster_inputs.read(file, is_named, &mut self.reading);
        if content == Content::PoolTemplate {
            return Outcome::Checked;
        }
        if let Content::Template(reason) = content {
            let path = self.reading.sources[file].path.display();
            self.reading.blind_spots.push(format!("{path}: {reason}"));
            return Outcome::Skipped(reason.to_owned());
        }
        match (self.settings.read(file, is_named, &mut self.reading), content) {
            (Err(Unusable::Failed(reason)), _) | (Err(_), Content::Broken(reason)) => {
                Outcome::Failed(reason)
            }
            (_, Content::Checkable) => Outcome::Checked,
            (Ok(()), _) => Outcome::Gathered(file),
            (_, Content::Supporting) => Outcome::Supporting,
            (_, Content::Unusable(reason)) => Outcome::Skipped(reason.to_owned()),
            (Err(Unusable::Skipped(reason)), _) => Outcome::Skipped(reason),
        }
    }

    fn read_forced_kubelet_config(&mut self, input: &Input) -> Result<Outcome, ReadError> {
        let (text, encoding) = match self.drafts.text(input) {
            // The kubelet refuses an empty file, which makes it a finding.
            Err(ReadError::Empty) => (String::new(), Encoding::Utf8),
            other => other?,
        };
        let file = self.reading.sources.add(&input.path, text, encoding);
        self.settings.kubelets.read_whole(file, &self.reading);
        Ok(Outcome::Gathered(file))
    }
}
