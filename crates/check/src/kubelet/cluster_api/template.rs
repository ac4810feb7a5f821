//! The kubelets that kubeadm sets up from one of Cluster API's templates.

use std::path::Path;

use poolkeeper_kubelet::{Document, Layers, Main, Tree};
use poolkeeper_source::{Entry, Node, Span, Value};

use crate::cluster_class::{UNKNOWN, has_unknown, is_unknown};
use crate::kubelet::{kubeadm, recognise};
use crate::objects::{self, Fields, Object};
use crate::reading::Reading;

/// Each kind, with the path to kubeadm's configuration in it.
const KINDS: [(&str, &str); 4] = [
    ("KubeadmConfig", "spec"),
    ("KubeadmConfigTemplate", "spec.template.spec"),
    ("KubeadmControlPlane", "spec.kubeadmConfigSpec"),
    ("KubeadmControlPlaneTemplate", "spec.template.spec.kubeadmConfigSpec"),
];
const MAIN_FILE: &str = "/var/lib/kubelet/config.yaml";
const PATCH_NAME: &str = "kubeletconfiguration";

pub(super) fn is_one(object: &Object) -> bool {
    object.group().ends_with(".cluster.x-k8s.io")
        && KINDS.iter().any(|(kind, _)| object.kind == *kind)
}

fn spec(object: &Object) -> Option<&Node> {
    let (_, path) = KINDS.iter().find(|(kind, _)| object.kind == *kind)?;
    object.root.at(path)
}

/// How the first machine registers, and how those that join do.
pub(super) fn phases(object: &Object) -> impl Iterator<Item = &Entry> {
    let names = ["initConfiguration", "joinConfiguration"].into_iter();
    names.filter_map(|name| spec(object)?.entry(name))
}

/// Whether the template's patches leave some of its flags unknown.
pub(super) fn has_unknown_flags(object: &Object) -> bool {
    phases(object).any(|phase| {
        let registration = phase.node.get("nodeRegistration").unwrap_or(&phase.node);
        is_unknown(registration) || registration.get("kubeletExtraArgs").is_some_and(has_unknown)
    })
}

/// Two forms of one template give the same kubelets if this text is the same.
pub(super) fn fingerprint(object: &Object) -> String {
    let files = spec(object).map_or(&[][..], |spec| spec.list("files")).iter();
    let files = files.filter(|file| is_unknown(file) || file.text("path").contains("kubelet"));
    let parts = phases(object).map(|phase| &phase.node).chain(files);
    format!("{:?}", Vec::from_iter(parts))
}

/// The layers for the first machine and for those that join. A template that mentions neither gives
/// one set.
pub(super) fn kubelets(object: &Object, reading: &mut Reading) -> Vec<(Span, Layers)> {
    let nothing = Node { value: Value::Null, span: object.span() };
    let spec = spec(object).unwrap_or(&nothing);
    let mut phases = Vec::from_iter(phases(object).map(|phase| (phase.key_span, &phase.node)));
    if phases.is_empty() {
        phases.push((object.span(), &nothing));
    }
    phases.into_iter().map(|(span, phase)| (span, layers(spec, phase, span, reading))).collect()
}

/// Cluster API cannot hand kubeadm a KubeletConfiguration, so the main file is kubeadm's own with
/// the template's patches, unless the template changes it in a way that we cannot follow.
fn layers(spec: &Node, phase: &Node, span: Span, reading: &mut Reading) -> Layers {
    let mut flags = kubeadm::flags(phase, span);
    flags.retain(|flag| !flag.text.contains(UNKNOWN));
    let folder = Some(phase.text("patches.directory")).filter(|folder| !folder.is_empty());
    let is_patch = |file: &&Node| {
        let path = Path::new(file.text("path"));
        path.parent() == folder.map(Path::new) && recognise::name_of(path).starts_with(PATCH_NAME)
    };
    let mut files = Vec::from_iter(spec.list("files").iter().filter(is_patch));
    files.sort_by_key(|file| file.text("path"));
    let patches = Vec::from_iter(files.into_iter().map(|file| merge_patch(file, reading)));

    let commands = ["preKubeadmCommands", "postKubeadmCommands"].map(|key| spec.list(key));
    let scripts =
        spec.list("files").iter().flat_map(|file| [file.text("path"), file.text("content")]);
    let mut texts = commands.into_iter().flatten().filter_map(Node::as_str).chain(scripts);
    let may_patch = folder.is_some() && patches.is_empty();
    let is_hidden = |file: &Node| is_unknown(file.get("path").unwrap_or(file));
    let is_changed = patches.iter().any(Option::is_none)
        || [Some(spec), Some(phase), spec.get("files")].into_iter().flatten().any(is_unknown)
        || phase.get("patches").is_some_and(has_unknown)
        || spec.list("files").iter().any(is_hidden)
        || flags.iter().any(|flag| flag.is_flag("--config") || flag.is_flag("--config-dir"))
        || texts.any(|text| text.contains(MAIN_FILE) || may_patch && text.contains(PATCH_NAME));

    let mut settings = Document::of_tree(Tree::default());
    patches.iter().flatten().flatten().for_each(|patch| settings.patch(patch));
    let layers = match is_changed {
        false => Layers::of(Main::Kubeadm(settings)),
        true => Layers {
            drop_ins: patches.into_iter().flatten().flatten().collect(),
            ..Layers::default()
        },
    };
    Layers { flags: Some(flags), ..layers }
}

/// `None` if the patch is kept elsewhere, is encoded, does not parse, or is a JSON patch.
fn merge_patch(file: &Node, reading: &mut Reading) -> Option<Vec<Document>> {
    let is_plain = file.text("encoding").is_empty() && !file.text("path").contains("+json.");
    let content =
        file.entry("content").filter(|own| is_plain && own.node.as_str() != Some(UNKNOWN))?;
    let id = reading.sources.add_nested(content.key_span, content.node.as_str()?);
    let (objects, None) = objects::parse(&reading.sources[id]) else { return None };
    let maps = objects.iter().filter(|object| !object.root.entries().is_empty());
    Some(maps.map(|object| Document::fragment(&object.root)).collect())
}
