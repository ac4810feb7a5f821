//! The kubelet's files inside a MachineConfig. No other file of it is ever shown.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use poolkeeper_kubelet::{
    Document, Impact, Layers, Main, Problem, Sysctls, Topic, Tree, Value, Values, Version, Word,
    openshift,
};
use poolkeeper_model::Unchecked;
use poolkeeper_source::data_url::{self, Undecodable};
use poolkeeper_source::{FileId, Node, Span, Unread};

use crate::objects::{Fields, Object};
use crate::reading::Reading;

const KUBELET_CONF: &str = "/etc/kubernetes/kubelet.conf";
const DROP_INS: &str = "/etc/openshift/kubelet.conf.d/";
const SIZING: &str = "/etc/node-sizing-enabled.env";
/// The kubelet's version in OpenShift 4.21.
const FIRST_READING_DROP_INS: Version = Version { minor: 34 };
/// Anything that sets the kernel's defaults for the kubelet must name this sysctl.
const MARKER_SYSCTL: &str = "overcommit_memory";

pub(super) struct MachineConfig<'a> {
    pub object: &'a Object,
    /// The kubelet.conf, with the place of its path.
    pub main: Option<(Span, Document)>,
    pub drop_ins: BTreeMap<&'a str, Document>,
    pub sysctl_files: BTreeMap<&'a str, Sysctls>,
    pub kernel_arguments: Sysctls,
    pub sizing: Option<(Span, String)>,
    /// A unit or a script in the MachineConfig may set sysctls too.
    has_hidden_sysctls: bool,
}

impl<'a> MachineConfig<'a> {
    pub fn of(object: &'a Object, reading: &mut Reading) -> Self {
        let mut config = MachineConfig {
            object,
            main: None,
            drop_ins: BTreeMap::new(),
            sysctl_files: BTreeMap::new(),
            kernel_arguments: Sysctls::default(),
            sizing: None,
            has_hidden_sysctls: unit_texts(object).any(|text| text.contains(MARKER_SYSCTL)),
        };
        for argument in object.root.list("spec.kernelArguments") {
            for word in argument.as_str().unwrap_or_default().split_whitespace() {
                config.kernel_arguments.read_kernel_argument(word, argument.span);
            }
        }
        for file in object.root.list("spec.config.storage.files") {
            config.read_file(file, reading);
        }
        config
    }

    fn read_file(&mut self, file: &'a Node, reading: &mut Reading) {
        let Some(at) = file.entry("path").map(|entry| entry.span()) else { return };
        let path = file.text("path");
        if !is_kubelets(path) {
            let is_script =
                path.ends_with(".sh") || path.contains("bin/") || path.contains("/tuned/");
            let names_sysctl =
                || decoded(file, reading).map_or(true, |text| text.contains(MARKER_SYSCTL));
            self.has_hidden_sysctls |= is_script && names_sysctl();
            return;
        }
        let content = self.content(file, at, reading).map(|id| &reading.sources[id]);
        let document = || {
            content.map_or_else(
                || Document::of_tree(Tree::new(Value::Unknown, Some(at))),
                Document::of_file,
            )
        };
        match (path, content) {
            (KUBELET_CONF, _) => self.main = Some((at, document())),
            (SIZING, _) => self.sizing = content.map(|content| (at, content.text.clone())),
            _ if path.starts_with(DROP_INS) => drop(self.drop_ins.insert(path, document())),
            (_, Some(content)) => self.sysctl_files.entry(path).or_default().read(content, path),
            (_, None) => self.has_hidden_sysctls = true,
        }
    }

    fn content(&self, file: &Node, at: Span, reading: &mut Reading) -> Option<FileId> {
        let why = match decoded(file, reading) {
            Ok(text) => return Some(reading.sources.add_nested(at, &text)),
            Err(why) => why,
        };
        let host = reading.sources[at.file].path.clone();
        let reason = format!(
            "{} in MachineConfig {} was not checked: {why}",
            file.text("path"),
            self.object.name()
        );
        match why {
            Undecodable::Remote => {
                let cure = "Download the file, and check it separately.";
                reading.inventory.unchecked.push(Unchecked::of_kubelet(at, reason, cure));
            }
            _ => reading.failed.push(Unread::new(host, reason)),
        }
        None
    }

    pub fn is_render(&self) -> bool {
        self.object.name().starts_with("rendered-")
    }

    /// Whether the operator wrote the object, from a template or from another object.
    pub fn is_generated(&self) -> bool {
        let annotation = "machineconfiguration.openshift.io/generated-by-controller-version";
        let name = self.object.name();
        let stem =
            name.trim_end_matches(|character: char| character.is_ascii_digit() || character == '-');
        self.object.annotation(annotation).is_some()
            || stem.ends_with("-generated-kubelet")
            || name.starts_with("01-") && name.ends_with("-kubelet")
    }

    pub fn owner(&self, kind: &str) -> Option<&'a str> {
        let owners = self.object.root.list("metadata.ownerReferences");
        owners.iter().find(|owner| owner.text("kind") == kind).map(|owner| owner.text("name"))
    }

    pub fn release(&self) -> Option<&'a str> {
        self.object.annotation_text("machineconfiguration.openshift.io/release-image-version")
    }

    pub fn has_settings(&self) -> bool {
        self.main.is_some() || !self.drop_ins.is_empty()
    }

    pub fn span(&self) -> Span {
        self.main.as_ref().map_or(self.object.span(), |&(span, _)| span)
    }

    /// The values that the MachineConfig's kubelet.conf sets.
    pub fn written(&self, version: Option<Version>) -> Values {
        self.main.as_ref().map(|(_, main)| openshift::written(main, version)).unwrap_or_default()
    }

    pub fn protects_kernel_defaults(&self, version: Option<Version>) -> bool {
        self.written(version).get("protectKernelDefaults").is_some()
    }

    fn sysctls(&self) -> Sysctls {
        let mut sysctls = self.kernel_arguments.clone();
        self.sysctl_files.values().for_each(|file| sysctls.join(file));
        sysctls.is_complete = self.is_render() && !self.has_hidden_sysctls;
        sysctls
    }

    /// Whether two renders have the same node image, and set the same sysctls.
    pub fn boots_like(&self, other: &Self) -> bool {
        let facts = |config: &Self| {
            let sysctls = config.sysctls();
            let values =
                Vec::from_iter(sysctls.values().map(|(name, value, _)| (name, value.to_owned())));
            (
                config.release(),
                config.object.root.text("spec.osImageURL"),
                sysctls.is_complete,
                values,
            )
        };
        facts(self) == facts(other)
    }

    /// Whether the MachineConfig starts the kubelet with a folder of drop-ins.
    pub fn has_config_dir(&self) -> bool {
        unit_texts(self.object).any(|text| text.contains("--config-dir"))
    }

    /// A problem for each drop-in, for a release whose kubelet reads none.
    pub fn unread_drop_ins(&self) -> impl Iterator<Item = Problem> {
        let files = self.object.root.list("spec.config.storage.files").iter();
        files.filter(|file| self.drop_ins.contains_key(file.text("path"))).map(|file| {
            let message = "the kubelet does not read drop-in files before OpenShift 4.21";
            Problem::refusal(
                file.entry("path").map(|path| path.span()),
                message,
                "this file is not read",
            )
            .about(Topic::Ignored, Impact::Risk)
            .cure("Put the settings into the pool's KubeletConfig.")
        })
    }

    pub fn layers(&self, version: Option<Version>) -> Layers {
        let main =
            self.main.as_ref().map_or(Main::Unseen, |(_, document)| Main::File(document.clone()));
        let reads_drop_ins = !self.is_render() || reads_drop_ins(version) || self.has_config_dir();
        let sizing = self.sizing.as_ref().and_then(|(span, text)| {
            Some(Word { text: openshift::sizing_flag(text)?, span: *span })
        });
        Layers {
            main,
            drop_ins: self.drop_ins.values().filter(|_| reads_drop_ins).cloned().collect(),
            flags: sizing.map(|word| vec![Word::unseen(word.span), word]),
            sysctls: self.sysctls(),
        }
    }

    /// A digest of everything but the kubelet's own settings, by a name that can be shown.
    pub fn other_parts(&self) -> BTreeMap<String, u64> {
        let root = &self.object.root;
        let is_compared = |path: &str| is_kubelets(path) && !Sysctls::is_file(path);
        let files = root
            .list("spec.config.storage.files")
            .iter()
            .filter(|file| !is_compared(file.text("path")));
        let files = files.map(|file| (format!("file {}", file.text("path")), file));
        let units = root
            .list("spec.config.systemd.units")
            .iter()
            .map(|unit| (format!("unit {}", unit.text("name")), unit));
        let spec = root
            .at("spec")
            .into_iter()
            .flat_map(Node::entries)
            .filter(|entry| entry.key != "config");
        let rest = spec
            .chain(root.entry_at("spec.config.passwd"))
            .map(|entry| (entry.key.clone(), &entry.node));
        files.chain(units).chain(rest).map(|(name, node)| (name, digest(node))).collect()
    }
}

/// Whether the release's own unit gives the kubelet a folder of drop-ins.
pub(super) fn reads_drop_ins(version: Option<Version>) -> bool {
    version.is_none_or(|version| version >= FIRST_READING_DROP_INS)
}

fn is_kubelets(path: &str) -> bool {
    matches!(path, KUBELET_CONF | SIZING)
        || path.starts_with(DROP_INS) && path.ends_with(".conf")
        || Sysctls::is_file(path)
}

/// A file without a source is empty.
fn decoded(file: &Node, reading: &Reading) -> Result<String, Undecodable> {
    match file.text("contents.source") {
        "" => Ok(String::new()),
        url => data_url::decode(
            url,
            file.text("contents.compression") == "gzip",
            reading.sources.nested_limit(),
        ),
    }
}

fn unit_texts(object: &Object) -> impl Iterator<Item = &str> {
    let units = object.root.list("spec.config.systemd.units").iter();
    units
        .flat_map(|unit| [unit].into_iter().chain(unit.list("dropins")))
        .map(|unit| unit.text("contents"))
}

fn digest(node: &Node) -> u64 {
    let mut hasher = DefaultHasher::new();
    Document::fragment(node).root.to_json().to_string().hash(&mut hasher);
    hasher.finish()
}
