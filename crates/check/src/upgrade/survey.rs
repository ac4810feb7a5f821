//! Finds where everything in the input starts, and which row of the table it counts for.

use std::collections::{HashMap, HashSet};
use std::mem::{Discriminant, discriminant};

use poolkeeper_kubelet::{Main, Version, upgrade};
use poolkeeper_model::pools::{Cluster, InputKind, Pool, PoolKind};
use poolkeeper_model::upgrade::{Component, Dependency};
use poolkeeper_model::{Inventory, KubeletSetup, Platform, Setting, Subject};
use poolkeeper_source::{Sources, Span};

use super::images::Images;
use super::nodes::Running;
use super::start::{Gap, Pin, Root, Row, Start, inventories, inventories_mut};
use super::users::{User, Users};
use super::{karpenter, scripts};
use crate::reading::Reading;
use crate::setup;

pub(super) struct Survey {
    pub target: Version,
    /// The versions on the way, of which the last is the target.
    pub versions: Vec<Version>,
    pub rows: Vec<Row>,
    pub starts: HashMap<(Root, Subject), Start>,
    /// Karpenter makes some of the pools, and the input does not show its release.
    pub lacks_karpenter_release: bool,
}

/// The survey of one inventory.
struct Part<'a> {
    root: Root,
    inventory: &'a Inventory,
    sources: &'a Sources,
    survey: &'a mut Survey,
    /// The dependencies that are found, which go after those that the inventory has.
    found: Vec<Dependency>,
    places: HashMap<(Span, Discriminant<Component>), usize>,
}

impl Survey {
    /// Adds the pools' dependencies to the model, and judges each kubelet at its pool's version.
    pub fn of(reading: &mut Reading, running: HashMap<usize, Running>, target: Version) -> Survey {
        let (versions, rows, starts) = Default::default();
        let mut survey = Survey { target, versions, rows, starts, lacks_karpenter_release: false };
        let (mut images, mut found) = (Images::new(reading), Vec::new());
        let users = Users::of(reading);
        let in_files = reading.inventory.kubelets.iter();
        let served = HashSet::from_iter(in_files.flat_map(|setup| users.of_setup(None, setup)));
        for (root, inventory) in inventories(reading) {
            let (sources, survey) = (&reading.sources, &mut survey);
            let mut part =
                Part { root, inventory, sources, survey, found: vec![], places: HashMap::new() };
            part.add_pools(&mut images);
            part.add_kubelets(&users, root.is_none().then_some(&running));
            part.add_scripts(reading, &served);
            part.add_unjudged();
            found.push(part.found);
        }
        inventories_mut(reading)
            .zip(found)
            .for_each(|((_, own), all)| own.dependencies.extend(all));
        let (installations, is_unseen) = karpenter::starts(reading, &survey.starts, target);
        survey.starts.extend(installations);
        survey.lacks_karpenter_release = is_unseen;
        survey.set_todays_versions(reading);

        let oldest = survey.starts.values().filter_map(|start| start.version).min();
        let oldest =
            oldest.map(|own| own.max(Version { minor: upgrade::oldest_known().minor - 1 }));
        survey.versions.extend(oldest.into_iter().flat_map(|from| upgrade::steps(from, target)));
        survey.versions.extend(survey.versions.is_empty().then_some(target));
        survey
    }

    pub fn has_pins(&self) -> bool {
        self.rows.iter().any(|row| row.is_pinned)
    }

    pub fn start(&self, root: Root, subject: Option<Subject>) -> Option<&Start> {
        self.starts.get(&(root, subject?))
    }

    fn set_todays_versions(&self, reading: &mut Reading) {
        let sources = std::mem::take(&mut reading.sources);
        for (root, inventory) in inventories_mut(reading) {
            let version = |subject| self.start(root, Some(subject))?.version;
            for (at, own) in inventory.dependencies.iter_mut().enumerate() {
                own.version = version(Subject::Dependency(at));
                if let Component::Karpenter { target, .. } = &mut own.component {
                    *target = Some(self.target);
                }
            }
            for (at, own) in inventory.kubelets.iter_mut().enumerate() {
                let Some(version) = version(Subject::Kubelet(at)) else { continue };
                own.layers.forget_changing_defaults(version);
                if own.target.version.is_none() {
                    setup::judge_at(own, version, &sources);
                }
            }
        }
        reading.sources = sources;
    }
}

impl Part<'_> {
    fn add_row(&mut self, row: Row) -> usize {
        self.survey.rows.push(row);
        self.survey.rows.len() - 1
    }

    fn start(&self, subject: Subject) -> Option<&Start> {
        self.survey.start(self.root, Some(subject))
    }

    /// Pools that share a line, as in a node class, share its dependency.
    fn add_dependency(&mut self, owner: &str, (span, component): (Span, Component), start: &Start) {
        let Some(&row) = start.rows.first() else { return };
        let next = self.inventory.dependencies.len() + self.found.len();
        let is_shared = !matches!(component, Component::Kubelet(_));
        let at = if is_shared {
            *self.places.entry((span, discriminant(&component))).or_insert(next)
        } else {
            next
        };
        let key = (self.root, Subject::Dependency(at));
        if let Some(earlier) = self.survey.starts.get_mut(&key) {
            earlier.rows.extend(&start.rows);
            earlier.version = earlier.version.min(start.version);
            return;
        }
        self.survey.starts.insert(key, Start { stays: false, doubt: None, ..start.clone() });
        let owner = match component {
            Component::Karpenter { release, .. } => format!("Karpenter {release}"),
            _ => owner.to_owned(),
        };
        let platform = self.survey.rows[row].platform;
        self.found.push(Dependency { owner, span, platform, component, version: None });
    }

    fn add_pools(&mut self, images: &mut Images) {
        let (root, mut rows_of) = (self.root, HashMap::<*const Cluster, Vec<usize>>::new());
        for (at, (pool, cluster)) in self.inventory.pools_with_clusters().enumerate() {
            if pool.kind == PoolKind::Temporary {
                let gone = Start { stays: true, ..Start::default() };
                self.survey.starts.insert((root, Subject::Pool(at)), gone);
                continue;
            }
            let image = images.read(pool, cluster);
            let version = version_of(pool, cluster, self.survey.target);
            let pin = image.pin.or_else(|| pin_of(pool, cluster?));
            let row = self.add_row(Row {
                platform: Some(pool.profile.platform),
                is_pinned: pin.is_some(),
                has_unseen_system: pool.cluster_api().is_some(),
                needs_new_image: image.needs_replacing,
                gap: image.gap,
                ..Row::new(&pool.name, pool.span, root, version)
            });
            rows_of
                .entry(cluster.map_or(std::ptr::null(), std::ptr::from_ref))
                .or_default()
                .push(row);
            let start = Start { pin, doubt: image.doubt, ..Start::at(version, vec![row]) };
            for found in image.components {
                self.add_dependency(&pool.name, found, &start);
            }
            if let Some(kubelet) = image.kubelet {
                let control_plane = cluster.and_then(minor_of);
                self.add_dependency(&pool.name, kubelet, &Start::at(control_plane, vec![row]));
            }
            self.survey.starts.insert((root, Subject::Pool(at)), start);
        }
        for (at, cluster) in self.inventory.clusters.iter().enumerate() {
            let version = minor_of(cluster);
            let rows = rows_of.remove(&std::rc::Rc::as_ptr(cluster)).unwrap_or_else(|| {
                let cure = "Also pass the files that define the cluster's pools. If the cluster \
                    has no pools, ignore this finding.";
                // AWS writes all of a Fargate node's settings, so the cluster is all there is to judge.
                let is_fargate = cluster.eks().is_some_and(|own| own.has_only_fargate_unseen);
                vec![self.add_row(Row {
                    platform: Some(cluster.profile.platform),
                    gap: (!is_fargate).then(|| Gap::new("none of its pools is in the input", cure)),
                    ..Row::new(&cluster.name, cluster.span, root, version)
                })]
            });
            self.survey.starts.insert((root, Subject::Cluster(at)), Start::at(version, rows));
        }
    }

    fn add_kubelets(&mut self, users: &Users, running: Option<&HashMap<usize, Running>>) {
        let is_live = running.is_some_and(|all| !all.is_empty());
        for (at, setup) in self.inventory.kubelets.iter().enumerate() {
            let running = running.and_then(|all| all.get(&at));
            let pools = users.of_setup(self.root, setup).into_iter();
            let pools =
                pools.filter_map(|(root, at)| self.survey.start(root, Some(Subject::Pool(at))));
            let pools = Vec::from_iter(pools.cloned());
            let of_pools = pools.iter().map(|pool| pool.version).min().flatten();
            let rows = Vec::from_iter(pools.iter().flat_map(|pool| pool.rows.clone()));
            let mut start = Start::at(setup.target.version.or(of_pools), rows);
            start.pin = pools
                .iter()
                .all(|pool| pool.pin.is_some())
                .then(|| pools.first()?.pin.clone())
                .flatten();
            let gap = running.map_or_else(|| gap_of(setup), |own| own.gap.clone());
            start.stays = running.map_or(gap.is_some(), |own| own.is_renewed_by_platform);
            // An OpenShift pool has a row of its own, and so has a patch's main file.
            let has_other_row = setup.is_superseded
                || setup.delivery.is_some() && !self.inventory.machine_pools.is_empty();
            if start.rows.is_empty() && !has_other_row {
                let is_amazons = matches!(setup.layers.main, Main::Nodeadm);
                start.rows.push(self.add_row(Row {
                    platform: setup.platform.or(is_amazons.then_some(Platform::Eks)),
                    has_unseen_system: !is_live && !is_amazons,
                    ..Row::new(&setup.name, setup.span, self.root, start.version)
                }));
            }
            for &row in &start.rows {
                let row = &mut self.survey.rows[row];
                row.has_kubelet |= !start.stays;
                row.gap = row.gap.take().or(gap.clone());
            }
            for found in running.into_iter().flat_map(|own| &own.components) {
                self.add_dependency(&setup.name, found.clone(), &start);
            }
            if let Some((control_plane, found)) = running.and_then(|own| own.behind.clone()) {
                let start = Start::at(Some(control_plane), start.rows.clone());
                self.add_dependency(&setup.name, found, &start);
            }
            self.survey.starts.insert((self.root, Subject::Kubelet(at)), start);
        }
    }

    /// The user data of the `served` pools is in a file, and is read with the kubelet settings there.
    fn add_scripts(&mut self, reading: &Reading, served: &HashSet<User>) {
        let kubelet_of: HashMap<usize, usize> =
            HashMap::from_iter((0..self.inventory.kubelets.len()).flat_map(|at| {
                let rows = self.start(Subject::Kubelet(at)).map_or(&[][..], |start| &start.rows);
                rows.iter().map(move |&row| (row, at))
            }));
        for mut found in scripts::read(self.inventory, self.sources, &reading.terraform_files) {
            let is_served = |at| self.root.is_some() && served.contains(&(self.root, at));
            if matches!(found.subject, Subject::Pool(at) if is_served(at)) {
                continue;
            }
            let Some(start) = self.start(found.subject).cloned() else { continue };
            if let Component::CgroupV1 { kubelet, .. } = &mut found.component {
                *kubelet =
                    kubelet.or(start.rows.first().and_then(|row| kubelet_of.get(row)).copied());
            }
            self.add_dependency(&found.owner, (found.span, found.component), &start);
        }
    }

    /// Gives a row to what is not judged at all, so that the table does not look complete.
    fn add_unjudged(&mut self) {
        let own =
            self.survey.rows.iter().enumerate().rev().take_while(|(_, row)| row.root == self.root);
        let rows = HashMap::<Span, usize>::from_iter(own.map(|(at, row)| (row.span, at)));
        for unchecked in &self.inventory.unchecked {
            let gap = Some(Gap { from: None, reason: unchecked.message.clone(), cure: "" });
            match rows.get(&unchecked.span) {
                Some(&row) => self.survey.rows[row].gap = gap,
                None => {
                    let row = Row::new("(not checked)", unchecked.span, self.root, None);
                    self.add_row(Row { gap, ..row });
                }
            }
        }
        let delivered = self.inventory.kubelets.iter().find(|setup| setup.delivery.is_some());
        for pool in &self.inventory.machine_pools {
            let places = [
                pool.source.as_ref().map(|source| source.span),
                pool.renders.first().map(|render| render.span),
                delivered.map(|setup| setup.span),
                self.sources.iter().next().map(|file| file.span(0..0)),
            ];
            let Some(span) = places.into_iter().flatten().next() else { continue };
            let name = format!("MachineConfigPool {}", pool.name);
            let row = Row::new(&name, self.sources.outermost(span).0, self.root, None);
            self.add_row(Row {
                platform: Some(Platform::OpenShift),
                gap: Some(Gap::on_openshift()),
                ..row
            });
        }
    }
}

fn minor_of(cluster: &Cluster) -> Option<Version> {
    Some(cluster.version.value()?.version())
}

fn version_of(pool: &Pool, cluster: Option<&Cluster>, target: Version) -> Option<Version> {
    let control_plane = cluster.and_then(minor_of);
    match &pool.version {
        Setting::Omitted => control_plane,
        // The pool is not taken back to a target that its cluster has passed.
        Setting::Unknown(_) => control_plane.filter(|&own| own > target),
        known => Some(known.value()?.version()),
    }
}

/// A version that is written and is the control plane's own is taken to be raised along with it.
fn pin_of(pool: &Pool, cluster: &Cluster) -> Option<Pin> {
    let (own, control_plane) = (pool.version.given()?, cluster.version.value()?);
    let may_auto_upgrade = pool.gke().is_some_and(|own| own.may_auto_upgrade)
        || cluster.aks().is_some_and(|own| own.may_auto_upgrade);
    (pool.input_kind == InputKind::Written
        && !may_auto_upgrade
        && own.value.minor < control_plane.minor)
        .then(|| Pin { version: own.clone(), max_minors_behind: cluster.max_minors_behind })
}

fn gap_of(setup: &KubeletSetup) -> Option<Gap> {
    if setup.platform == Some(Platform::OpenShift) {
        return Some(Gap::on_openshift());
    }
    setup.origin.may_lose_flags.then(|| {
        let cure = "Check the objects that `clusterctl` or the controller generates from the \
            ClusterClass.";
        Gap::new(
            "the patches of its ClusterClass may set different kubelet flags for each Kubernetes \
            version",
            cure,
        )
    })
}
