//! Finds kubelet settings where people keep them, and puts each kubelet's layers together.

mod cluster_api;
mod command_line;
mod eks;
mod embedded;
mod kubeadm;
mod node_files;
mod recognise;
mod user_data;

use std::collections::HashMap;
use std::path::Path;

use poolkeeper_kubelet::{Document, Layers, Main, Syntax, Target, Topic, Version};
use poolkeeper_model::Unchecked;
use poolkeeper_source::{FileId, SourceFile, SyntaxError};

use crate::content::Unusable;
use crate::objects::{self, Object};
use crate::reading::Reading;
use crate::setup::{SetupBuilder, has_placeholder};
use crate::{mime, unchecked};
use cluster_api::ClusterApi;
pub(crate) use eks::of_texts;
pub use node_files::GivenLayers;
use node_files::{NodeFiles, Role};
pub(crate) use recognise::{is_mentioned, no_break_indent_line, opens_as_data};

/// A file's objects, up to its first syntax error.
type Parsed = (Vec<Object>, Option<SyntaxError>);

/// Gathers files. What one of them means may depend on any other, so judging waits for the last.
pub(crate) struct Kubelets {
    target: Target,
    /// Files that only an upgrade can break are read too: containerd's, and all of kubeadm's.
    pub is_for_upgrade: bool,
    builders: Vec<SetupBuilder>,
    node_files: NodeFiles,
    cluster_api: ClusterApi,
}

impl Kubelets {
    pub fn new(target: Target, given: &GivenLayers) -> Kubelets {
        Kubelets {
            target,
            is_for_upgrade: false,
            builders: Vec::new(),
            node_files: NodeFiles::new(given),
            cluster_api: ClusterApi::default(),
        }
    }

    /// Takes a file that the kubelet is given exactly as it is.
    pub fn read_whole(&mut self, file: FileId, reading: &Reading) {
        let file = &reading.sources[file];
        let role = if self.node_files.is_given(&file.path) { Role::DropIn } else { Role::Main };
        self.node_files.add(file, role);
    }

    /// Whether a file in a folder is worth opening, whatever its extension.
    pub fn wants(&self, path: &Path) -> bool {
        self.node_files.is_given(path)
            || recognise::is_node_file(path)
            || self.is_for_upgrade && recognise::is_named_like_containerd_file(path)
    }

    /// Whether a text that holds no kubelet settings is worth parsing all the same.
    pub fn wants_text(&self, text: &str) -> bool {
        self.is_for_upgrade && text.contains(kubeadm::GROUP) && recognise::opens_as_data(text)
    }

    /// Whether a file's path or form shows that it is a kubelet's, whatever words it holds.
    pub fn recognises(&self, file: &SourceFile, is_named: bool) -> bool {
        mime::is_multipart(&file.text)
            || self.node_files.role_of(file, is_named).is_some()
            || self.wants_text(&file.text)
            || self.is_for_upgrade && recognise::is_containerd_file(file)
    }

    /// Takes a file that is a node's file or user data as a whole. Gives the objects of any other.
    pub fn read_file(
        &mut self,
        id: FileId,
        is_named: bool,
        reading: &mut Reading,
    ) -> Result<Option<Parsed>, Unusable> {
        let file = &reading.sources[id];
        let (path, whole) = (file.path.clone(), file.span(0..0));
        if self.is_for_upgrade && recognise::is_containerd_file(file) {
            match broken_toml(file) {
                Some(unchecked) => reading.inventory.unchecked.push(unchecked),
                None => {
                    self.builders.push(SetupBuilder::new(path.display(), whole, Layers::default()));
                }
            }
            return Ok(None);
        }
        if mime::is_multipart(&file.text) {
            let unchecked = reading.inventory.unchecked.len();
            let builder = eks::of_user_data(id, reading)
                .map(|layers| SetupBuilder::new(path.display(), whole, layers));
            let is_used =
                self.keep(Vec::from_iter(builder)) || reading.inventory.unchecked.len() > unchecked;
            return if is_used { Ok(None) } else { Err(Unusable::nothing_known()) };
        }
        let role = self.node_files.role_of(file, is_named);
        if let Some(role @ (Role::CommandLine | Role::Sysctls)) = role {
            self.node_files.add(file, role);
            return Ok(None);
        }

        let (objects, error) = objects::parse(file);
        if let Some(limit) = error.as_ref().filter(|error| error.is_limit) {
            return Err(Unusable::Failed(limit.describe(file)));
        }
        if error.is_some() && has_placeholder(&file.text) {
            if let Some(unchecked) = in_template(file) {
                reading.inventory.unchecked.push(unchecked);
                return Ok(None);
            }
            let reason = "it is a template; render it and pipe the result to poolkeeper";
            reading.blind_spots.push(format!("{}: {reason}", path.display()));
            return Err(Unusable::Skipped(reason.to_owned()));
        }
        if let ([only], None) = (&objects[..], &error)
            && recognise::is_kubeadm_patch(&path)
            && recognise::is_configuration(only)
        {
            self.node_files.add(file, Role::Patch);
            return Ok(None);
        }
        let is_bare = match (&objects[..], &error) {
            ([only], None) => recognise::is_configuration(only),
            ([], Some(_)) => recognise::first_kind(&file.text) == Some(poolkeeper_kubelet::KIND),
            _ => false,
        };
        if let Some(role) = role.or(is_bare.then(|| self.node_files.role_of_configuration(&path))) {
            self.node_files.add(file, role);
            return Ok(None);
        }
        Ok(Some((objects, error)))
    }

    /// Gives whether any of a file's objects was of use.
    pub fn read_objects(
        &mut self,
        id: FileId,
        objects: Vec<Object>,
        reading: &mut Reading,
    ) -> bool {
        let (linked, others): (Vec<_>, Vec<_>) = objects.into_iter().partition(cluster_api::is_own);
        let has_linked = !linked.is_empty();
        self.cluster_api.0.extend(linked);
        let unchecked = reading.inventory.unchecked.len();
        let mut builders = embedded::builders(id, &others, reading);
        if self.is_for_upgrade && builders.is_empty() {
            let name = reading.sources[id].path.display().to_string();
            builders.extend(kubeadm::without_settings(&others, &name));
        }
        self.keep(builders) || has_linked || reading.inventory.unchecked.len() > unchecked
    }

    /// A syntax error is a finding where the file's own consumer would stop at it.
    pub fn read_syntax_error(
        &mut self,
        error: SyntaxError,
        file: &SourceFile,
        is_named: bool,
    ) -> Result<(), Unusable> {
        let opens_as_data = recognise::opens_as_data(&file.text);
        if !opens_as_data && !objects::is_meant_as_data(file, is_named) {
            return Err(Unusable::nothing_known());
        }
        let Some(kind) = recognise::kubelet_kind(&file.text).filter(|_| opens_as_data) else {
            return Err(Unusable::Failed(error.describe(file)));
        };
        let document = Document::unparsed(error, Syntax::of(file));
        let builder = SetupBuilder::new(
            file.path.display(),
            file.span(0..0),
            Layers::of(Main::File(document)),
        );
        let topic = (kind != poolkeeper_kubelet::KIND).then_some(Topic::Denied);
        self.builders.push(SetupBuilder { topic, ..builder });
        Ok(())
    }

    /// Takes a whole file that is known to be a kubelet's of this version.
    pub fn read_versioned(
        &mut self,
        id: FileId,
        version: Version,
        reading: &mut Reading,
    ) -> Result<(), Unusable> {
        let (objects, _) = objects::parse(&reading.sources[id]);
        let mut builders = embedded::builders(id, &objects, reading);
        builders.iter_mut().for_each(|builder| builder.version = Some(version));
        if self.keep(builders) { Ok(()) } else { Err(Unusable::nothing_known()) }
    }

    /// Gives whether there were any builders to keep.
    fn keep(&mut self, builders: Vec<SetupBuilder>) -> bool {
        let has_any = !builders.is_empty();
        self.builders.extend(builders);
        has_any
    }

    /// Judges all that was read. Gives the files that turned out to be of no use, and why.
    pub fn finish(mut self, reading: &mut Reading) -> HashMap<FileId, &'static str> {
        let mut unused = HashMap::new();
        let (templates, mut unused_files) = self.cluster_api.finish(self.target, reading);
        self.builders.extend(templates);
        for builder in &self.builders {
            unused_files.remove(&builder.span.file);
        }
        let reason = "its Cluster API objects contain no kubelet settings and no pool";
        unused.extend(unused_files.into_iter().map(|file| (file, reason)));
        self.node_files.assemble(&mut self.builders, &mut unused, reading);
        for builder in self.builders {
            let setup = builder.build(self.target, reading);
            // A patch that has gone into a main file is no kubelet of its own.
            if !setup.is_superseded || !setup.problems.is_empty() {
                reading.inventory.kubelets.push(setup);
            }
        }
        unused
    }
}

/// `None` if the file parses, or is a template, whose lines can be judged all the same.
fn broken_toml(file: &SourceFile) -> Option<Unchecked> {
    let error = file.text.parse::<toml::Table>().err().filter(|_| !has_placeholder(&file.text))?;
    Some(Unchecked::new(
        file.span(error.span().unwrap_or_default()),
        "this containerd configuration was not checked: it is not valid TOML",
        "Fix the syntax, because containerd cannot start with this file. If the file is a \
        template, render it first.",
    ))
}

/// `None` if the template holds no kubelet settings.
pub(crate) fn in_template(file: &SourceFile) -> Option<Unchecked> {
    let span = file.span(recognise::kind_with_settings(&file.text)?);
    Some(Unchecked {
        is_kubelet: true,
        ..unchecked::in_template(span, "this kubelet configuration")
    })
}
