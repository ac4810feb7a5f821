//! Finds what an upgrade breaks in the texts that set a machine up: containerd's configuration, the
//! kernel's command line and kubeadm's format.
//!
//! These are inside shell scripts, YAML and templates, so they are read line by line and not parsed.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use poolkeeper_kubelet::Main;
use poolkeeper_model::eks::Family;
use poolkeeper_model::upgrade::Component;
use poolkeeper_model::{Inventory, Subject};
use poolkeeper_source::{FileId, Sources, Span};

const MARKS: [&str; 7] = [
    "runtime_type",
    "aufs",
    "systemd_cgroup",
    "runtime_root",
    "runtime_engine",
    CGROUP_SWITCH,
    KUBEADM_GROUP,
];
const CGROUP_SWITCH: &str = "systemd.unified_cgroup_hierarchy";
const KUBEADM_GROUP: &str = "kubeadm.k8s.io/";
const REMOVED_RUNTIMES: [&str; 2] = ["io.containerd.runtime.v1.linux", "io.containerd.runc.v1"];

pub(super) struct Found {
    pub subject: Subject,
    pub owner: String,
    pub span: Span,
    pub component: Component,
}

/// Something in a file that the lines around it belong to.
struct Owner<'a> {
    subject: Subject,
    name: &'a str,
    span: Span,
    has_amazon_image: bool,
}

pub(super) fn read(
    inventory: &Inventory,
    sources: &Sources,
    terraform: &BTreeSet<FileId>,
) -> Vec<Found> {
    let (mut found, mut owners) = (Vec::new(), BTreeMap::<FileId, Vec<Owner>>::new());
    for (at, (pool, _)) in inventory.pools_with_clusters().enumerate() {
        let Some(eks) = pool.eks() else { continue };
        let family = eks.image().and_then(|image| image.family);
        // Bottlerocket has no containerd file to write, and lets its kubelet run on cgroup v1.
        if family == Some(Family::Bottlerocket) {
            continue;
        }
        let has_amazon_image = matches!(family, Some(Family::Al2 | Family::Al2023));
        let owner = Owner {
            subject: Subject::Pool(at),
            name: &pool.name,
            span: pool.span,
            has_amazon_image,
        };
        for text in &eks.user_data.texts {
            found.extend(scan(&text.value).into_iter().map(|(line, component)| {
                let span = locate(&text.value[line], text.origin.unwrap_or(text.span), sources);
                owner.has(span.unwrap_or(text.span), component)
            }));
        }
        // eksctl keeps a group's commands in the group itself.
        if eks.node_pool.is_none() && !terraform.contains(&pool.span.file) {
            owners.entry(pool.span.file).or_default().push(owner);
        }
    }
    for (at, setup) in inventory.kubelets.iter().enumerate() {
        let has_amazon_image = matches!(setup.layers.main, Main::Nodeadm);
        let owner = Owner {
            subject: Subject::Kubelet(at),
            name: &setup.name,
            span: setup.span,
            has_amazon_image,
        };
        if !terraform.contains(&setup.span.file) && setup.delivery.is_none() {
            owners.entry(setup.span.file).or_default().push(owner);
        }
    }
    for (file, owners) in owners {
        let file = &sources[file];
        for (line, component) in scan(&file.text) {
            let meant = owners_of(line.start, &component, &owners, &file.text);
            found.extend(
                meant.iter().map(|owner| owner.has(file.span(line.clone()), component.clone())),
            );
        }
    }
    found
}

impl Owner<'_> {
    fn has(&self, span: Span, mut component: Component) -> Found {
        match (&mut component, self.subject) {
            (Component::ContainerdSetting { has_amazon_image, .. }, _) => {
                *has_amazon_image = self.has_amazon_image;
            }
            (Component::CgroupV1 { kubelet, .. }, Subject::Kubelet(at)) => *kubelet = Some(at),
            _ => {}
        }
        Found { subject: self.subject, owner: self.name.to_owned(), span, component }
    }
}

/// The pool that a line stands under, or else the kubelets of its YAML document.
fn owners_of<'a>(
    at: usize,
    component: &Component,
    owners: &'a [Owner<'a>],
    text: &str,
) -> Vec<&'a Owner<'a>> {
    let start = text[..at].rfind("\n---").unwrap_or(0);
    let document = start..text[at..].find("\n---").map_or(text.len(), |end| at + end);
    let is_meant = |owner: &&Owner| {
        let is_whole_file = owner.span.end == 0 || matches!(component, Component::KubeadmFormat(_));
        is_whole_file || document.contains(&owner.span.start)
    };
    let (pools, kubelets): (Vec<_>, Vec<_>) =
        owners.iter().filter(is_meant).partition(|owner| matches!(owner.subject, Subject::Pool(_)));
    let above = pools.iter().filter(|pool| pool.span.start < at).max_by_key(|pool| pool.span.start);
    above.or(pools.first()).map_or(kubelets, |&pool| vec![pool])
}

/// Where a line of user data is written: after `from`, or in a template in or below its folder.
fn locate(line: &str, from: Span, sources: &Sources) -> Option<Span> {
    let own = &sources[from.file];
    let folder = own.path.parent()?;
    let others = sources.iter().filter(|file| file.path.starts_with(folder)).map(|file| (file, 0));
    [(own, from.start)].into_iter().chain(others).find_map(|(file, start)| {
        let at = start + file.text.get(start..)?.find(line)?;
        Some(sources.outermost(file.span(at..at + line.len())).0)
    })
}

/// Each line that matters, without its indentation.
fn scan(text: &str) -> Vec<(Range<usize>, Component)> {
    if !MARKS.iter().any(|mark| text.contains(mark)) {
        return Vec::new();
    }
    let default_runtime =
        text.lines().filter_map(assignment).find(|own| own.0 == "default_runtime_name");
    let default_runtime = default_runtime.map_or("runc", |(_, name)| name);
    let (mut found, mut table, mut offset, mut has_format) = (Vec::new(), "", 0, false);
    let reboots = text.contains("reboot");
    for whole in text.split_inclusive('\n') {
        let (line, start) = (whole.trim(), offset + whole.len() - whole.trim_start().len());
        offset += whole.len();
        if let Some((_, header)) = line.split_once("[plugins.").filter(|_| !line.starts_with('#')) {
            let path = header.split(']').next().unwrap_or(header);
            table = path.rsplit('.').next().unwrap_or(path).trim_matches(['"', '\'']);
        }
        let format = kubeadm_format(whole).filter(|_| !has_format);
        has_format |= format.is_some();
        let component = assignment(line)
            .and_then(|(key, value)| containerd_setting(key, value, table, default_runtime))
            .or(format)
            .or_else(|| cgroup_v1(line, reboots));
        found.extend(component.map(|component| (start..start + line.len(), component)));
    }
    found
}

/// The key and the value of a line of TOML.
fn assignment(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once('=')?;
    Some((key.trim(), value.split('#').next()?.trim().trim_matches(['"', '\'', '\\'])))
}

/// `containerd config default` of release 1 writes all these keys, with values that do nothing.
fn containerd_setting(
    key: &str,
    value: &str,
    table: &str,
    default_runtime: &str,
) -> Option<Component> {
    let (name, stops_pods, cure) = match (key, table) {
        _ if matches!(value, "" | "false") => return None,
        ("runtime_type", "default_runtime") => (
            "the table default_runtime".to_owned(),
            false,
            "Move the table under `runtimes`, and set `default_runtime_name` to its name.",
        ),
        ("runtime_type", "untrusted_workload_runtime") => (
            "the table untrusted_workload_runtime".to_owned(),
            false,
            "Move the table under `runtimes`, with the name `untrusted`.",
        ),
        ("runtime_type", _) if REMOVED_RUNTIMES.contains(&value) => (
            format!("the runtime {value}"),
            table == default_runtime,
            "Write `io.containerd.runc.v2`.",
        ),
        ("snapshotter", _) if value == "aufs" => {
            ("the aufs snapshotter".to_owned(), true, "Write `overlayfs`.")
        }
        ("systemd_cgroup", _) if value == "true" => (
            "the key systemd_cgroup".to_owned(),
            false,
            "Set `SystemdCgroup = true` in the options of the runc runtime.",
        ),
        ("runtime_root" | "runtime_engine", _) if !matches!(table, "linux" | "") => (
            format!("the key {key}"),
            false,
            "Set `Root` and `BinaryName` in the runtime's options.",
        ),
        _ => return None,
    };
    Some(Component::ContainerdSetting { name, stops_pods, has_amazon_image: false, cure })
}

/// The switch counts only from the next boot. A line that takes it off or looks for it names it too.
fn cgroup_v1(line: &str, reboots: bool) -> Option<Component> {
    let (before, after) = line.rsplit_once(CGROUP_SWITCH)?;
    let is_off = ["=0", "=false", "=no"].iter().any(|value| after.starts_with(value));
    let is_only_named = before.contains('#')
        || before.contains("--remove-args") && !before.contains("--args")
        || before.contains("grep ")
        || before.contains("sed ") && ["s/", "s|"].iter().any(|start| before.ends_with(start));
    let sign = "this boots the machines with cgroup v1";
    (is_off && !is_only_named).then_some(Component::CgroupV1 {
        sign,
        is_certain: reboots,
        kubelet: None,
    })
}

fn kubeadm_format(line: &str) -> Option<Component> {
    let version =
        line.strip_prefix("apiVersion:")?.split('#').next()?.trim().trim_matches(['"', '\'']);
    Some(Component::KubeadmFormat(version.strip_prefix(KUBEADM_GROUP)?.to_owned()))
}
