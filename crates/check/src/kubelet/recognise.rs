//! Cheap looks at a path or a text, to tell whether parsing it is worth while.

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use poolkeeper_kubelet::Sysctls;
use poolkeeper_source::SourceFile;
use regex::Regex;

use crate::objects::Object;

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a tested constant")
}

const MARKS: &[&str] = &[
    "KubeletConfig",
    "kubelet.config.k8s.io/",
    "\"kubeletconfig\"",
    "kubeletconfig:",
    "kubeletExtraArgs",
    "cluster.x-k8s.io/",
    "node.eks.aws",
    "karpenter.k8s.aws/",
    "karpenter.sh/v1",
];

static OPENING: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"\A(?:\s|#[^\n]*\n|---)*(?:\{|"?[A-Za-z]+"?:\s)"#));

static NO_BREAK_INDENT: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"(?m)^\u{a0}[ \u{a0}-]*"?[A-Za-z]+"?:"#));

/// Matches `kind` at the top of a YAML document, or the first one in a JSON text.
static KIND: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"(?m-u)^kind: *["']?(\w+)|"kind" *: *"(\w+)"#));

pub(crate) fn is_mentioned(text: &str) -> bool {
    MARKS.iter().any(|mark| text.contains(mark))
}

/// Whether a file is meant to be YAML or JSON, and is not prose that quotes some.
pub(crate) fn opens_as_data(text: &str) -> bool {
    OPENING.is_match(text)
}

/// The line of a key that is indented with no-break spaces, as in a paste from a web page.
pub(crate) fn no_break_indent_line(text: &str) -> Option<usize> {
    let found = text.contains('\u{a0}').then(|| NO_BREAK_INDENT.find(text))??;
    Some(text[..found.start()].lines().count() + 1)
}

fn kinds(text: &str) -> impl Iterator<Item = &str> {
    let is_json = text.trim_start().starts_with('{');
    let kinds =
        KIND.captures_iter(text).filter_map(move |found| found.get(if is_json { 2 } else { 1 }));
    // The kind inside /configz's answer is not the kind of the whole document.
    let is_configz =
        text.trim_start_matches([' ', '\t', '\r', '\n', '{']).starts_with("\"kubeletconfig\"");
    kinds.map(|kind| kind.as_str()).take(if is_json {
        usize::from(!is_configz)
    } else {
        usize::MAX
    })
}

pub(super) fn first_kind(text: &str) -> Option<&str> {
    kinds(text).next().filter(|_| opens_as_data(text))
}

/// KubeletConfiguration or KubeletConfig, if a whole document is one.
pub(super) fn kubelet_kind(text: &str) -> Option<&str> {
    kinds(text).find(|&kind| matches!(kind, poolkeeper_kubelet::KIND | "KubeletConfig"))
}

/// Where a template, which does not parse, names a kind that holds a kubelet's settings.
pub(super) fn kind_with_settings(text: &str) -> Option<Range<usize>> {
    let holds_settings = |kind: &str| {
        kind.starts_with("KubeletConfig")
            || kind.starts_with("Kubeadm")
            || matches!(kind, "InitConfiguration" | "JoinConfiguration" | "EC2NodeClass")
            || kind == "NodeConfig" && text.contains("node.eks.aws/")
    };
    let mut kinds = KIND.captures_iter(text).filter_map(|found| found.get(1).or(found.get(2)));
    kinds.find(|kind| holds_settings(kind.as_str())).map(|kind| kind.range())
}

pub(super) fn is_configuration(object: &Object) -> bool {
    // The group has other kinds, such as CredentialProviderConfig.
    let has_mistaken_kind =
        object.kind.is_empty() || object.kind.to_lowercase().starts_with("kubelet");
    object.kind == poolkeeper_kubelet::KIND
        || object.group() == "kubelet.config.k8s.io" && has_mistaken_kind
}

/// Whether a file may be containerd's configuration.
pub(super) fn is_named_like_containerd_file(path: &Path) -> bool {
    let name = name_of(path);
    name.ends_with(".toml")
        && (name == "config.toml" || path.to_string_lossy().contains("containerd"))
}

pub(super) fn is_containerd_file(file: &SourceFile) -> bool {
    is_named_like_containerd_file(&file.path)
        && ["io.containerd.", "[plugins.cri"].iter().any(|mark| file.text.contains(mark))
}

pub(super) fn is_node_file(path: &Path) -> bool {
    is_command_line(path) || is_drop_in(path) || Sysctls::is_file(&path.to_string_lossy())
}

/// Whether a file is the kubelet's unit, a drop-in of that unit, or a file of its variables.
pub(super) fn is_command_line(path: &Path) -> bool {
    let (name, folder) = (name_of(path), path.parent().map_or("", name_of));
    matches!(name, "kubelet" | "kubelet.service" | "kubeadm-flags.env")
        || name.contains("kubelet") && name.ends_with(".env")
        || folder == "kubelet.service.d" && name.ends_with(".conf")
        || (folder, name) == ("kubelet", "environment")
}

/// kubeadm lays such a file over the configuration before it writes it. The kubelet never reads it.
pub(super) fn is_kubeadm_patch(path: &Path) -> bool {
    let (name, folder) = (name_of(path), path.parent().map_or("", name_of));
    name == "instance-config.yaml"
        || name.starts_with("kubeletconfiguration")
            && (name.contains('+') || folder.contains("patches"))
}

pub(super) fn is_drop_in(path: &Path) -> bool {
    config_dir_of(path).is_some() && name_of(path).ends_with(".conf")
}

/// The folder above a path that is named like a kubelet's `--config-dir`.
pub(super) fn config_dir_of(path: &Path) -> Option<&Path> {
    path.ancestors().skip(1).find(|folder| {
        let (name, parent) = (name_of(folder), folder.parent().map_or("", name_of));
        let is_own = name.contains("kubelet") || parent == "kubelet" || name == "config.json.d";
        is_own && name.ends_with(".d") && !name.ends_with(".service.d")
    })
}

pub(super) fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}
