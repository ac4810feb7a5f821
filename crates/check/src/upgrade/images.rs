//! What a pool's node image means for an upgrade: it may end, hold the pool back, or be unknown.

use std::collections::HashMap;
use std::sync::LazyLock;

use poolkeeper_kubelet::{Version, upgrade};
use poolkeeper_model::eks::{self, Family, Manager};
use poolkeeper_model::k8s::Release;
use poolkeeper_model::pools::{Cluster, InputKind, Pool, PoolDetails};
use poolkeeper_model::upgrade::Component;
use poolkeeper_model::{Given, Setting, aks, cluster_api, gke};
use poolkeeper_source::{SourceFile, Span};
use regex::Regex;

use super::start::{FIRST_WITHOUT_CGROUP_V1, Gap, Pin};
use crate::reading::Reading;

/// The month in which each minor version came out. No image from before it has that version.
const RELEASED: [(u16, u32); 9] = [
    (29, 202312),
    (30, 202404),
    (31, 202408),
    (32, 202412),
    (33, 202504),
    (34, 202508),
    (35, 202512),
    (36, 202604),
    (37, 202608),
];
const FIRST_ENDING_AN_OS_SKU: Version = Version { minor: 33 };
const NEW_RELEASE: &str =
    "In the same change, pin an image release that is available for the new Kubernetes version.";
const GIVE_VALUE: &str = "Pass the value with `--var` or `--var-file`, or check a Terraform plan.";
const OWN_IMAGE: &str = "Move the pool to an image that is built for the new Kubernetes version, \
    then ignore this finding and give that as the reason.";

/// The systems that boot with cgroup v1, as images and Nodes name them.
static CGROUP_V1_SYSTEM: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?i-u)ubuntu[-_ ]?(?:16|18|20)\.?04|debian(?: GNU/Linux)?[-_ ]?(?:9|10)\b|amazon[-_ ]?(?:linux)?[-_ ]?2\b|(?:centos|rhel|rocky|alma|red hat enterprise|oracle)(?:[-_ ]?(?:linux|stream|server))*[-_ ]?[78]\b";
    Regex::new(pattern).expect("a tested constant")
});

pub(super) fn boots_with_cgroup_v1(system: &str) -> bool {
    CGROUP_V1_SYSTEM.is_match(system)
}

#[derive(Default)]
pub(super) struct Image {
    pub pin: Option<Pin>,
    pub gap: Option<Gap>,
    pub doubt: Option<&'static str>,
    /// Its name holds the pool's version, and is taken to be changed along with that.
    pub needs_replacing: bool,
    pub components: Vec<(Span, Component)>,
    /// The kubelet that the image holds, where the rule on pools and clusters cannot see it.
    pub kubelet: Option<(Span, Component)>,
}

pub(super) struct Images<'a> {
    reading: &'a Reading,
    written: HashMap<String, bool>,
}

impl<'a> Images<'a> {
    pub fn new(reading: &'a Reading) -> Images<'a> {
        Images { reading, written: HashMap::new() }
    }

    pub fn read(&mut self, pool: &Pool, cluster: Option<&Cluster>) -> Image {
        match &pool.details {
            PoolDetails::Eks(details) if details.manager != Manager::AutoMode => {
                let mut image = self.on_eks(pool, details, cluster);
                self.add_release(&mut image, pool, details, cluster);
                image.gap = image.gap.or_else(|| hidden_flags(pool, details, cluster));
                image
            }
            PoolDetails::Aks(details) => on_aks(pool, details),
            PoolDetails::ClusterApi(details) => on_cluster_api(details),
            PoolDetails::Gke(details) => on_gke(details),
            PoolDetails::Eks(_) => Image::default(),
        }
    }

    /// A name that is not written out whole is built from a variable, and follows it.
    fn is_written_out(&mut self, name: &str) -> bool {
        let Reading { sources, secrets, .. } = self.reading;
        // A plan and a nested text hold values that are worked out already.
        let is_typed = |file: &&SourceFile| {
            secrets.may_quote(file.id) && sources.outermost(file.span(0..0)).0.file == file.id
        };
        let is_found = || sources.iter().filter(is_typed).any(|file| file.text.contains(name));
        *self.written.entry(name.to_owned()).or_insert_with(is_found)
    }

    fn on_eks(&mut self, pool: &Pool, details: &eks::Pool, cluster: Option<&Cluster>) -> Image {
        let (mut found, span) = (Image::default(), details.images.span().unwrap_or(pool.span));
        let Some(image) = details.images.value().and_then(|images| images.first()) else {
            let cure = "Add the launch template, node class or variable that sets the pool's image \
                to the input.";
            return Image { gap: Some(Gap::new("its image is not known", cure)), ..found };
        };
        let removed_in = details.image().and_then(|only| only.family?.removed_in());
        if let Some(removed_in) = removed_in.filter(|_| pool.deprecations.is_empty()) {
            let name = "Amazon Linux 2".to_owned();
            found.components.push((span, Component::Image { name, removed_in, cure: None }));
        }
        if matches!(details.images, Setting::Default(_, "EKS" | "eksctl")) {
            found.doubt = removed_in.map(|_| {
                "A node group keeps the image type that it was created with. Only a new node group \
                gets AL2023."
            });
            return found;
        }
        let is_alias = image.name.contains('@');
        match image.minor {
            Some(minor) if self.is_written_out(&image.name) => {
                let version = Given { value: Release { minor, patch: None }, span, origin: None };
                pin(&mut found, version, cluster);
            }
            None if image.name.ends_with("@latest") => {}
            // A node class gives any image a family, so the name alone must show it.
            None if eks::Image::named(&image.name).family.is_none() => {
                let reason = format!(
                    "the name of its image ({}) does not include a Kubernetes version",
                    image.name
                );
                found.gap = Some(Gap::new(reason, OWN_IMAGE));
                let newest = cluster.and_then(|cluster| cluster.version.value());
                found.kubelet = newest
                    .filter(|_| image.name.starts_with("ami-"))
                    .map(|newest| (span, Component::Kubelet(newest.version())));
            }
            None if is_alias && removed_in.is_none() => add_alias(&mut found, &image.name, span),
            _ => {}
        }
        found
    }

    /// A managed group's `release_version`, such as 1.33.0-20250519, is of one minor version.
    fn add_release(
        &mut self,
        found: &mut Image,
        pool: &Pool,
        details: &eks::Pool,
        cluster: Option<&Cluster>,
    ) {
        let is_dated = |text: &str| text.split_once("-20").is_some_and(|(_, date)| date.len() == 6);
        let Some(written) = details.release.as_ref().filter(|own| !own.value.is_empty()) else {
            return;
        };
        if pool.input_kind != InputKind::Written || !self.is_written_out(&written.value) {
            return;
        }
        // Bottlerocket's releases have numbers of their own.
        let release = Release::parse(&written.value)
            .filter(|_| is_dated(&written.value) && !is_bottlerocket(details));
        let Some(release) = release else {
            found.gap.get_or_insert_with(|| unknown_release(&written.value));
            return;
        };
        if pool.version.is_omitted() {
            return pin(found, written.with(Release { patch: None, ..release }), cluster);
        }
        let (name, removed_in) =
            (format!("the image release {}", written.value), release.minor.saturating_add(1));
        let component = Component::Image { name, removed_in, cure: Some(NEW_RELEASE) };
        found.components.push((written.span, component));
    }
}

fn pin(found: &mut Image, version: Given<Release>, cluster: Option<&Cluster>) {
    let kubelet = (version.span, Component::Kubelet(version.value.version()));
    found.kubelet = cluster.is_none().then_some(kubelet);
    found.pin =
        Some(Pin { version, max_minors_behind: cluster.map_or(3, |own| own.max_minors_behind) });
}

/// Karpenter looks a pinned alias up for the cluster's version, and may find no image.
fn add_alias(found: &mut Image, alias: &str, span: Span) {
    let Some((_, release)) = alias.split_once("@v") else { return };
    let Ok(date) = release.parse::<u32>() else {
        found.gap = Some(unknown_release(alias));
        return;
    };
    let first = RELEASED.iter().find(|(_, month)| *month > date / 100);
    found.components.extend(first.map(|&(removed_in, _)| {
        let name = format!("the image release {alias}");
        (span, Component::Image { name, removed_in, cure: Some(NEW_RELEASE) })
    }));
}

fn unknown_release(name: &str) -> Gap {
    let cure = "Confirm that the image release is available for the new Kubernetes version, then \
        ignore this finding and give that as the reason.";
    Gap::new(
        format!(
            "poolkeeper does not know which Kubernetes versions the image release {name} supports"
        ),
        cure,
    )
}

fn is_bottlerocket(details: &eks::Pool) -> bool {
    details.image().is_some_and(|image| image.family == Some(Family::Bottlerocket))
}

/// Bottlerocket's user data cannot give the kubelet any flags.
fn hidden_flags(pool: &Pool, details: &eks::Pool, cluster: Option<&Cluster>) -> Option<Gap> {
    if !details.user_data.may_hide_flags || is_bottlerocket(details) {
        return None;
    }
    let today = pool.version.value().or(cluster.and_then(|own| own.version.value()));
    let today = today.map_or(upgrade::oldest_known(), |own| own.version());
    let first = upgrade::first_removing_flags(today)?;
    let reason =
        format!("Kubernetes {first} removes kubelet flags, and the pool's user data is not known");
    let cure = "Add the launch template, file or variable that contains the user data to the \
        input, or check a Terraform plan.";
    Some(Gap::since(first, reason, cure))
}

fn on_gke(details: &gke::Pool) -> Image {
    let gap = Gap::since(FIRST_WITHOUT_CGROUP_V1, "its `cgroup_mode` is not known", GIVE_VALUE);
    Image { gap: details.cgroup_mode.is_unknown().then_some(gap), ..Image::default() }
}

fn on_aks(pool: &Pool, details: &aks::Pool) -> Image {
    let gap = matches!(details.os_sku, Setting::Unknown(Some(_)))
        .then(|| Gap::since(FIRST_ENDING_AN_OS_SKU, "its `os_sku` is not known", GIVE_VALUE));
    let sku = details.os_sku.given().filter(|_| pool.deprecations.is_empty());
    let ended = sku.and_then(|sku| Some((sku.span, ending_os_sku(&sku.value)?)));
    Image { gap, components: Vec::from_iter(ended), ..Image::default() }
}

pub(super) fn ending_os_sku(sku: &str) -> Option<Component> {
    let (name, removed_in) = (format!("the OS SKU {sku}"), aks::os_sku_removed_in(sku)?);
    Some(Component::Image { name, removed_in, cure: None })
}

/// The kubelet is part of the image, so an image that names its version holds back a pool that is
/// behind its control plane already.
fn on_cluster_api(details: &cluster_api::Pool) -> Image {
    let mut found = Image::default();
    let Some(image) = details.machine.image.given() else { return found };
    if boots_with_cgroup_v1(&image.value) {
        let sign = "this operating system boots with cgroup v1 by default";
        found
            .components
            .push((image.span, Component::CgroupV1 { sign, is_certain: false, kubelet: None }));
    }
    let is_named = |own: &&Release| image.value.contains(&format!("{}.", own.version()));
    if let Some(&own) = details.version.value().filter(is_named) {
        let is_behind =
            details.control_plane_version.value().is_some_and(|newer| own.minor < newer.minor);
        found.pin = is_behind.then(|| Pin { version: image.with(own), max_minors_behind: 0 });
        found.needs_replacing = !is_behind;
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_old_systems_boot_with_cgroup_v1() {
        let old = [
            "Ubuntu 20.04.6 LTS",
            "ubuntu-2004-kube-v1.30.1",
            "CentOS Linux 7 (Core)",
            "Amazon Linux 2",
            "Red Hat Enterprise Linux 8.10 (Ootpa)",
            "Debian GNU/Linux 10 (buster)",
        ];
        let new = [
            "Ubuntu 22.04.4 LTS",
            "Amazon Linux 2023.7",
            "rockylinux-9-kube-v1.28.7",
            "Debian GNU/Linux 12 (bookworm)",
        ];
        assert!(old.into_iter().all(boots_with_cgroup_v1));
        assert!(!new.into_iter().any(boots_with_cgroup_v1));
    }
}
