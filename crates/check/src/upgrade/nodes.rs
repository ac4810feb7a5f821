//! What the nodes of a live cluster report of their kubelet, runtime and system.

use std::collections::HashMap;

use poolkeeper_kubelet::{
    Distribution, Document, Layers, Main, Syntax, Target, Version, Word, upgrade,
};
use poolkeeper_model::eks::Family;
use poolkeeper_model::upgrade::{Component, NodeGroup, ProgramRelease};
use poolkeeper_model::{KubeletSetup, Platform};
use poolkeeper_source::{Encoding, Node, Span, Value};

use super::images::{boots_with_cgroup_v1, ending_os_sku};
use super::start::{FIRST_WITHOUT_CGROUP_V1, Gap};
use crate::objects::{self, Fields};
use crate::reading::Reading;
use crate::setup::SetupBuilder;

/// Kubernetes needs this kernel for cgroup v2.
const OLDEST_KERNEL_FOR_CGROUP_V2: ProgramRelease = ProgramRelease([5, 8, 0]);
/// GKE moves nodes to cgroup v2 on the way to this version, unless their pool opts out.
const GKE_MIGRATES_CGROUPS: Version = Version { minor: 33 };

/// What is known of a group of nodes besides their kubelet's settings.
#[derive(Default)]
pub(super) struct Running {
    pub components: Vec<(Span, Component)>,
    /// The control plane's version and the nodes' kubelet, if that is older.
    pub behind: Option<(Version, (Span, Component))>,
    /// The platform writes the kubelet's flags and gates anew for each version.
    pub is_renewed_by_platform: bool,
    pub gap: Option<Gap>,
}

/// Adds a kubelet to the inventory for each group, and gives the rest by that kubelet's index.
pub(super) fn read(groups: Vec<NodeGroup>, reading: &mut Reading) -> HashMap<usize, Running> {
    let mut all = HashMap::new();
    for NodeGroup { name, platform, path, text } in groups {
        let file = reading.sources.add(&path, text, Encoding::Utf8);
        let (objects, _) = objects::parse(&reading.sources[file]);
        let Some(report) = objects.first() else { continue };
        let builder = SetupBuilder {
            version: report.root.text("kubeletVersion").parse().ok(),
            ..SetupBuilder::new(name, report.span(), layers(&report.root))
        };
        let distribution = match platform {
            Some(Platform::OpenShift) => Distribution::OpenShift,
            _ => Distribution::Upstream,
        };
        let target = Target { version: None, distribution };
        let setup = KubeletSetup { platform, ..builder.build(target, reading) };
        let at = reading.inventory.kubelets.len();
        all.insert(at, running(&report.root, &setup, at));
        reading.inventory.kubelets.push(setup);
        reading.read.insert(path);
    }
    all
}

/// An agent reports the kubelet's real files and flags. Without one there is only /configz.
fn layers(report: &Node) -> Layers {
    let Some(arguments) = report.get("arguments") else {
        let running = report.get("configz").map(Document::fragment);
        return Layers::of(running.map_or(Main::Unseen, Main::Running));
    };
    let word = |item: &Node| Some(Word { text: item.as_str()?.to_owned(), span: item.span });
    let file = report.get("config").map(|config| Document::whole(config, Syntax::Json));
    let mut layers = Layers {
        drop_ins: report.list("dropIns").iter().map(Document::fragment).collect(),
        flags: Some(arguments.items().iter().filter_map(word).collect()),
        ..Layers::of(file.map_or(Main::Absent, Main::File))
    };
    for sysctl in report.get("sysctls").into_iter().flat_map(Node::entries) {
        let argument =
            format!("sysctl.{}={}", sysctl.key, sysctl.node.as_str().unwrap_or_default());
        layers.sysctls.read_kernel_argument(&argument, sysctl.span());
    }
    layers
}

fn running(report: &Node, setup: &KubeletSetup, at: usize) -> Running {
    let (platform, version) = (setup.platform, setup.target.version);
    if platform == Some(Platform::OpenShift) {
        return Running {
            is_renewed_by_platform: true,
            gap: Some(Gap::on_openshift()),
            ..Running::default()
        };
    }
    let field = |key| report.entry(key).and_then(|own| Some((own.span(), own.node.as_str()?)));
    let system = report.text("osImage");
    let is_renewed_by_platform =
        matches!(platform, Some(Platform::Gke | Platform::Aks)) || system.contains("EKS Auto");
    let is_managed = is_renewed_by_platform || platform == Some(Platform::Eks);

    let image =
        field("osImage").and_then(|(span, system)| Some((span, ending_image(system, platform?)?)));
    let sku = field("osSku").and_then(|(span, sku)| Some((span, ending_os_sku(sku)?)));
    let image = image.or(sku);
    let containerd =
        field("containerRuntimeVersion").filter(|_| !is_managed).and_then(|(span, name)| {
            Some((
                span,
                Component::Containerd(ProgramRelease::parse(name.strip_prefix("containerd://")?)?),
            ))
        });
    let karpenter = field("karpenterVersion").and_then(|(span, release)| {
        Some((
            span,
            Component::Karpenter { release: ProgramRelease::parse(release)?, target: None },
        ))
    });
    let has_cgroup_choice = !system.contains("Windows")
        && !system.contains("Bottlerocket")
        && image.is_none()
        && (platform != Some(Platform::Gke) || version >= Some(GKE_MIGRATES_CGROUPS));
    let kubelet = (platform != Some(Platform::Gke)).then_some(at);
    let cgroups = cgroup_v1(report, kubelet).filter(|_| has_cgroup_choice);
    let has_unknown_cgroups =
        has_cgroup_choice && cgroups.is_none() && report.get("cgroupVersion").is_none();

    let control_plane = report.text("controlPlaneVersion").parse::<Version>().ok();
    let behind = control_plane.zip(version).zip(field("kubeletVersion")).and_then(
        |((newer, own), (span, _))| {
            (own < newer).then_some((newer, (span, Component::Kubelet(own))))
        },
    );
    let gap =
        kubelet_gap(setup).filter(|_| !is_renewed_by_platform).or(has_unknown_cgroups.then(|| {
            let cure = "Grant your user access to `nodes/proxy`. Kubelet 1.31 and later report the \
                cgroup version in their metrics.";
            Gap::since(FIRST_WITHOUT_CGROUP_V1, "its cgroup version is not known", cure)
        }));
    let components = [image, containerd, karpenter, cgroups].into_iter().flatten().collect();
    Running { components, behind, is_renewed_by_platform, gap }
}

fn ending_image(system: &str, platform: Platform) -> Option<Component> {
    match platform {
        Platform::Eks if system == "Amazon Linux 2" => Some(Component::Image {
            name: system.to_owned(),
            removed_in: Family::Al2.removed_in()?,
            cure: None,
        }),
        Platform::Aks => {
            let year = system.strip_prefix("Windows Server ")?.split(' ').next()?;
            ending_os_sku(&format!("Windows{year}"))
        }
        _ => None,
    }
}

/// The kubelet's own word comes first, and then what the system and the kernel suggest.
fn cgroup_v1(report: &Node, kubelet: Option<usize>) -> Option<(Span, Component)> {
    let kernel = ProgramRelease::parse(report.text("kernelVersion"));
    let (key, sign) = match report.get("cgroupVersion").map(|version| &version.value) {
        Some(Value::Int(1)) => ("cgroupVersion", "the kubelet reports cgroup v1"),
        None if boots_with_cgroup_v1(report.text("osImage")) => {
            ("osImage", "this operating system boots with cgroup v1 by default")
        }
        None if kernel? < OLDEST_KERNEL_FOR_CGROUP_V2 => {
            ("kernelVersion", "cgroup v2 needs kernel 5.8 or later")
        }
        _ => return None,
    };
    let is_certain = key == "cgroupVersion";
    Some((report.entry(key)?.span(), Component::CgroupV1 { sign, is_certain, kubelet }))
}

fn kubelet_gap(setup: &KubeletSetup) -> Option<Gap> {
    if matches!(setup.layers.main, Main::Unseen) {
        let cure = "Grant your user access to `nodes/proxy`, and make sure that at least one of \
            these nodes is Ready.";
        return Some(Gap::new(
            "the kubelet settings could not be read from any of its nodes",
            cure,
        ));
    }
    let first = upgrade::first_removing_flags(setup.target.version?)?;
    setup.layers.flags.is_none().then(|| {
        let cure = "Check the files or the user data that set the flags. On nodes that you own, \
            poolkeeper's agent reports them.";
        Gap::since(
            first,
            format!(
                "Kubernetes {first} removes kubelet flags, and a Node object does not list its \
                kubelet's flags"
            ),
            cure,
        )
    })
}
