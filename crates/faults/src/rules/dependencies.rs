//! What nodes rest on, against the version of Kubernetes that it has to work with.

use poolkeeper_kubelet::{Layers, Main, Skew, Target, Version, resolve};
use poolkeeper_model::upgrade::{Component, Dependency, ProgramRelease};
use poolkeeper_model::{Finding, Inventory, Label, Severity, Subject};

use crate::rules::table::Table;

pub(super) const RULES: Table = &[
    ("join/config-invalid", kubeadm_format),
    ("kubelet/cgroup-v1-unsupported", cgroup_v1),
    ("rollout/version-skew", kubelet_left_behind),
    ("runtime/removed-in-version", containerd_release),
    ("runtime/removed-in-version", containerd_setting),
    ("runtime/removed-in-version", image),
    ("scale/autoscaler-outdated", karpenter),
];

/// The oldest containerd that its RELEASES.md lists, from each of these minor versions on.
const OLDEST_CONTAINERD: [(u16, [u16; 3]); 3] = [(26, [1, 6, 0]), (35, [1, 7, 0]), (36, [2, 2, 0])];
const FIRST_NEEDING_CONTAINERD_2: u16 = 36;
/// Every one of Amazon's images for this version has containerd 2. Only later builds for older
/// versions do.
const FIRST_AMAZON_WITH_CONTAINERD_2: u16 = 33;
/// Each of kubeadm's formats, with the first minor version that does not read it.
const KUBEADM_FORMATS: [(&str, u16); 2] = [("v1beta2", 27), ("v1beta3", 37)];
const MAX_MINORS_BEHIND: u16 = 3;

fn each(
    inventory: &Inventory,
    rule: impl Fn(&Dependency, Version) -> Option<Finding>,
) -> Vec<Finding> {
    let findings = inventory.dependencies.iter().enumerate().filter_map(|(at, own)| {
        let finding = rule(own, own.version?)?.about(Subject::Dependency(at));
        Some(Finding { platform: own.platform, ..finding })
    });
    findings.collect()
}

fn cgroup_v1(inventory: &Inventory) -> Vec<Finding> {
    each(inventory, |own, version| {
        let Component::CgroupV1 { sign, is_certain, kubelet } = own.component else { return None };
        let plain = Layers::of(Main::Absent);
        let layers = kubelet.map_or(&plain, |at| &inventory.kubelets[at].layers);
        let target = Target { version: Some(version), ..Target::default() };
        let switch = resolve(layers, target).bool("failCgroupV1").filter(|switch| switch.value)?;
        let may_be_off =
            switch.span.is_none() && matches!(layers.main, Main::Unseen | Main::Running(_));
        let why = match (is_certain, may_be_off) {
            (true, false) => "The kubelet exits at start-up.",
            (true, true) => {
                "The kubelet exits at start-up, unless its configuration files turn `failCgroupV1` \
                off."
            }
            (false, _) => {
                "The kubelet exits at start-up if the machines really boot with cgroup v1."
            }
        };
        let message = format!("{} uses cgroup v1, which kubelet {version} rejects", own.owner);
        let severity = Severity::error_if(is_certain && !may_be_off);
        Some(Finding::new(severity, message, Label::new(own.span, sign), why))
    })
}

fn containerd_release(inventory: &Inventory) -> Vec<Finding> {
    each(inventory, |own, version| {
        let Component::Containerd(release) = own.component else { return None };
        let (_, oldest) = OLDEST_CONTAINERD.into_iter().rfind(|row| row.0 <= version.minor)?;
        let message =
            format!("the containerd version of {} is too old for Kubernetes {version}", own.owner);
        let label = format!(
            "containerd lists {}.{} or later for this Kubernetes version",
            oldest[0], oldest[1]
        );
        let why = "This combination is not tested upstream, and a future kubelet is planned to \
            reject containerd 1.";
        (release < ProgramRelease(oldest)).then(|| {
            Finding::new(Severity::Warning, message, Label::new(own.span, label), why)
                .cure("Upgrade containerd in the pool's node image before you upgrade the kubelet.")
        })
    })
}

fn containerd_setting(inventory: &Inventory) -> Vec<Finding> {
    each(inventory, |own, version| {
        let Component::ContainerdSetting { ref name, stops_pods, has_amazon_image, cure } =
            own.component
        else {
            return None;
        };
        let (first, reason) = match has_amazon_image {
            true => (FIRST_AMAZON_WITH_CONTAINERD_2, "Amazon's images include containerd 2"),
            false => (FIRST_NEEDING_CONTAINERD_2, "Only containerd 2 is supported"),
        };
        let effect = if stops_pods { "no pod starts" } else { "the setting no longer works" };
        let message = format!("{} uses {name}, which containerd 2 does not support", own.owner);
        let why =
            format!("{reason} on Kubernetes 1.{first} and later. With containerd 2, {effect}.");
        let severity = Severity::error_if(stops_pods && has_amazon_image);
        (version.minor >= first).then(|| {
            Finding::new(severity, message, Label::new(own.span, "removed"), &why).cure(cure)
        })
    })
}

fn image(inventory: &Inventory) -> Vec<Finding> {
    each(inventory, |own, version| {
        let Component::Image { ref name, removed_in, cure } = own.component else { return None };
        let message = format!(
            "{} uses {name}, which {} does not support on 1.{removed_in} and later",
            own.owner,
            own.platform?.name()
        );
        let why = "The image does not exist for that Kubernetes version, so no node is created.";
        let finding = Finding::new(Severity::Error, message, Label::new(own.span, "too old"), why);
        (version.minor >= removed_in).then(|| Finding { cure: cure.map(String::from), ..finding })
    })
}

fn karpenter(inventory: &Inventory) -> Vec<Finding> {
    each(inventory, |own, version| {
        let Component::Karpenter { release, target } = own.component else { return None };
        let needed = ProgramRelease::oldest_karpenter_for(version).filter(|&own| release < own)?;
        let message = format!("{} does not support Kubernetes {version}", own.owner);
        let why = "Karpenter logs that it is not compatible, and the nodes that it creates may \
            fail to start.";
        let mut cure =
            format!("Upgrade Karpenter to {needed} or later before you upgrade the control plane.");
        let later = target.and_then(|target| {
            let last = ProgramRelease::oldest_karpenter_for(target).filter(|&own| own > needed)?;
            Some(format!(" Kubernetes {target} needs {last} or later."))
        });
        cure.extend(later);
        let place = Label::new(own.span, format!("older than {needed}"));
        Some(Finding::new(Severity::Warning, message, place, why).cure(cure))
    })
}

fn kubeadm_format(inventory: &Inventory) -> Vec<Finding> {
    each(inventory, |own, version| {
        let Component::KubeadmFormat(format) = &own.component else { return None };
        KUBEADM_FORMATS.iter().find(|(name, first)| name == format && version.minor >= *first)?;
        let message = format!("kubeadm {version} does not read the format {format}");
        let why = "kubeadm rejects the file, so a machine that is set up from it cannot join.";
        let finding = Finding::new(Severity::Error, message, Label::new(own.span, "removed"), why);
        Some(finding.cure("Before the upgrade, convert the file with `kubeadm config migrate`."))
    })
}

fn kubelet_left_behind(inventory: &Inventory) -> Vec<Finding> {
    each(inventory, |own, version| {
        let Component::Kubelet(kubelet) = own.component else { return None };
        let message = format!(
            "{} is more than {MAX_MINORS_BEHIND} minor versions behind its control plane",
            own.owner
        );
        let place = Label::new(own.span, format!("the kubelet is no newer than {kubelet}"));
        let why = "Kubernetes does not support nodes this old, so you must upgrade them first.";
        (kubelet.skew(version, MAX_MINORS_BEHIND) == Some(Skew::TooOld))
            .then(|| Finding::new(Severity::Warning, message, place, why))
    })
}
