//! The files of one node belong together: a main file, drop-ins, a command line and sysctls.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf, absolute};

use poolkeeper_kubelet::{Document, Impact, Layers, Main, Problem, Sysctls, Topic, Word};
use poolkeeper_source::{Encoding, FileId, SourceFile, Sources};

use super::command_line::CommandLine;
use super::recognise::{config_dir_of, is_command_line, is_drop_in, name_of};
use crate::objects;
use crate::reading::Reading;
use crate::setup::SetupBuilder;

/// Where a node keeps such files, below its root.
const SYSTEM_FOLDERS: [&str; 5] = ["etc", "var/lib", "usr/lib", "lib/systemd", "home/kubernetes"];

/// Layers that the user gives on the command line, for every kubelet that is found.
#[derive(Debug, Clone, Default)]
pub struct GivenLayers {
    pub config_dir: Option<PathBuf>,
    pub flags: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Main,
    DropIn,
    /// kubeadm has merged the file into the main file.
    Patch,
    /// The file is among the drop-ins, but has a name that the kubelet passes over.
    Misnamed,
    CommandLine,
    Sysctls,
}

#[derive(Default)]
struct Group(BTreeMap<PathBuf, (FileId, Role)>);

pub(super) struct NodeFiles {
    given: GivenLayers,
    /// The drop-ins in the folder that the user gave.
    given_files: Group,
    groups: BTreeMap<PathBuf, Group>,
}

pub(super) fn is_named_like_drop_in(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_digit()) && name.ends_with(".conf")
}

impl NodeFiles {
    pub fn new(given: &GivenLayers) -> NodeFiles {
        let config_dir = given.config_dir.as_deref().map(full);
        NodeFiles {
            given: GivenLayers { config_dir, ..given.clone() },
            given_files: Group::default(),
            groups: BTreeMap::new(),
        }
    }

    fn is_in_given_folder(&self, path: &Path) -> bool {
        self.given.config_dir.as_ref().is_some_and(|folder| full(path).starts_with(folder))
    }

    pub fn is_given(&self, path: &Path) -> bool {
        self.is_in_given_folder(path) && name_of(path).ends_with(".conf")
    }

    /// The role that shows without parsing the file.
    pub fn role_of(&self, file: &SourceFile, is_named: bool) -> Option<Role> {
        let path = &file.path;
        if self.is_given(path) || is_drop_in(path) {
            Some(Role::DropIn)
        } else if Sysctls::is_file(&path.to_string_lossy()) {
            Some(Role::Sysctls)
        } else {
            let may_be_one =
                is_command_line(path) || is_named && !super::recognise::opens_as_data(&file.text);
            (may_be_one && CommandLine::is_in(file)).then_some(Role::CommandLine)
        }
    }

    /// The role of a file that holds one KubeletConfiguration and nothing else.
    pub fn role_of_configuration(&self, path: &Path) -> Role {
        match config_dir_of(path) {
            _ if is_named_like_drop_in(name_of(path)) => Role::DropIn,
            None if !self.is_in_given_folder(path) => Role::Main,
            _ => Role::Misnamed,
        }
    }

    pub fn add(&mut self, file: &SourceFile, role: Role) {
        let group = match role {
            Role::DropIn | Role::Misnamed if self.is_in_given_folder(&file.path) => {
                &mut self.given_files
            }
            _ => self.groups.entry(root_of(&file.path)).or_default(),
        };
        group.0.insert(full(&file.path), (file.id, role));
    }

    /// Adds a builder for each node, and lays what the user gave over every builder.
    pub fn assemble(
        &self,
        builders: &mut Vec<SetupBuilder>,
        unused: &mut HashMap<FileId, &'static str>,
        reading: &mut Reading,
    ) {
        for group in self.groups.values() {
            let mut found = group.builders(reading);
            let is_superseded = !found.is_empty();
            let patches = group.files(Role::Patch, &reading.sources);
            found.extend(patches.map(|file| SetupBuilder { is_superseded, ..patch(file) }));
            if found.is_empty() {
                unused.extend(group.0.values().map(|&(id, _)| {
                    (id, "it contains sysctls, but there is no kubelet configuration next to it")
                }));
            }
            builders.extend(found);
        }
        let flags = self.given.flags.as_ref().map(|text| {
            let id = reading.sources.add("--kubelet-flags", text.clone(), Encoding::Utf8);
            let (file, mut words) =
                (&reading.sources[id], Word::split(&reading.sources[id], 0..text.len()));
            words.extend(
                (!words.iter().any(|word| word.is_flag("--config")))
                    .then(|| Word::unseen(file.span(0..0))),
            );
            words
        });
        let sources = &reading.sources;
        if let Some(&(first, _)) =
            self.given_files.0.values().next().filter(|_| builders.is_empty())
        {
            builders.push(SetupBuilder::new(
                sources[first].path.display(),
                sources[first].span(0..0),
                Layers::default(),
            ));
        }
        for builder in builders {
            builder
                .layers
                .drop_ins
                .extend(self.given_files.files(Role::DropIn, sources).map(Document::of_file));
            builder.problems.extend(self.given_files.misnamed(sources));
            if let Some(words) = &flags {
                builder.layers.flags.get_or_insert_default().extend(words.iter().cloned());
            }
        }
    }
}

impl Group {
    /// The files with a role, sorted by path, as the kubelet walks its drop-ins.
    fn files<'a>(
        &'a self,
        role: Role,
        sources: &'a Sources,
    ) -> impl Iterator<Item = &'a SourceFile> {
        self.0.values().filter(move |file| file.1 == role).map(|&(id, _)| &sources[id])
    }

    fn builders(&self, reading: &mut Reading) -> Vec<SetupBuilder> {
        let sources = &reading.sources;
        let builder = |file: &SourceFile, layers| {
            SetupBuilder::new(file.path.display(), file.span(0..0), layers)
        };
        let (mains, rest) = (Vec::from_iter(self.files(Role::Main, sources)), self.layers(sources));
        let first_other = [Role::DropIn, Role::CommandLine, Role::Misnamed]
            .iter()
            .find_map(|&role| self.files(role, sources).next());
        let of_main = |file: &SourceFile, rest| {
            builder(file, Layers { main: Main::File(Document::of_file(file)), ..rest })
        };
        let alone = |file: &&SourceFile| {
            of_main(file, Layers { sysctls: rest.sysctls.clone(), ..Layers::default() })
        };
        let (mut builders, layered) = match (&mains[..], first_other) {
            (_, None) => return mains.iter().map(alone).collect(),
            ([main], Some(_)) => (Vec::new(), of_main(main, rest)),
            (_, Some(first)) => {
                if !mains.is_empty() {
                    let path = first.path.display();
                    reading.blind_spots.push(format!(
                        "{path}: there are several main configuration files next to it, so it was \
                        checked separately from them"
                    ));
                }
                (mains.iter().map(alone).collect(), builder(first, rest))
            }
        };
        builders.push(self.without_unread_files(layered, sources));
        builders
    }

    /// Every layer but the main file.
    fn layers(&self, sources: &Sources) -> Layers {
        let mut layers = Layers {
            drop_ins: self.files(Role::DropIn, sources).map(Document::of_file).collect(),
            ..Layers::default()
        };
        for file in self.files(Role::Sysctls, sources) {
            layers.sysctls.read(file, &file.path.to_string_lossy());
        }
        // systemd reads the unit, then its parts by name, and then the files of variables.
        let mut files = Vec::from_iter(self.files(Role::CommandLine, sources));
        files.sort_by_key(|file| {
            let name = name_of(&file.path);
            (!name.ends_with(".service"), !name.ends_with(".conf"), name)
        });
        let mut command_line = CommandLine::default();
        files.iter().for_each(|file| command_line.read(file));
        layers.flags = files.first().map(|file| command_line.words(file.span(0..0)));
        layers
    }

    /// Drops the files that the kubelet does not read, if its whole command line is known.
    fn without_unread_files(&self, mut builder: SetupBuilder, sources: &Sources) -> SetupBuilder {
        builder.problems.extend(self.misnamed(sources));
        let Some(words) =
            builder.layers.flags.as_ref().filter(|words| !words.iter().any(Word::is_variable))
        else {
            return builder;
        };
        let has = |flag| words.iter().any(|word| word.is_flag(flag));
        if !has("--config") && matches!(builder.layers.main, Main::Unseen) {
            builder.layers.main = Main::Absent;
        }
        if !has("--config-dir") {
            let unread = self.files(Role::DropIn, sources).map(|file| {
                ignored(
                    file,
                    "the kubelet is started without --config-dir",
                    "Add --config-dir to the kubelet's command line.",
                )
            });
            builder.problems.extend(unread);
            builder.layers.drop_ins.clear();
        }
        builder
    }

    fn misnamed(&self, sources: &Sources) -> Vec<Problem> {
        let problem = |file| {
            ignored(
                file,
                "the kubelet reads only the drop-in files whose names end in .conf",
                "Rename the file.",
            )
        };
        self.files(Role::Misnamed, sources).map(problem).collect()
    }
}

fn patch(file: &SourceFile) -> SetupBuilder {
    let (objects, _) = objects::parse(file);
    let drop_ins = objects.iter().map(|object| Document::fragment(&object.root)).collect();
    SetupBuilder::new(
        file.path.display(),
        file.span(0..0),
        Layers { drop_ins, ..Layers::default() },
    )
}

fn ignored(file: &SourceFile, message: &str, cure: &str) -> Problem {
    let problem =
        Problem::refusal(file.span(0..file.line(1).len()), message, "this file is not read");
    problem.about(Topic::Ignored, Impact::Risk).cure(cure)
}

fn full(path: &Path) -> PathBuf {
    absolute(path).unwrap_or_else(|_| path.to_owned())
}

/// The root of the node that a file was copied from, or else the folder that it is kept in.
fn root_of(path: &Path) -> PathBuf {
    let is_root =
        |folder: &&Path| SYSTEM_FOLDERS.iter().any(|system| path.starts_with(folder.join(system)));
    let folder = path.parent().unwrap_or(path);
    let own = config_dir_of(path).or(name_of(folder).ends_with(".d").then_some(folder));
    // A path in `usr/lib/systemd` also matches `lib/systemd`, but the root is above `usr`.
    let root = folder
        .ancestors()
        .find(is_root)
        .map(|root| if root.ends_with("usr") { root.parent().unwrap_or(root) } else { root });
    full(&Path::new(".").join(root.or(own.and_then(Path::parent)).unwrap_or(folder)))
}
