//! Gives each cluster the pools and manifests that belong to it, and adds all to the inventories.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use poolkeeper_model::Setting;
use poolkeeper_model::eks::Manager;
use poolkeeper_model::pools::Cluster;
use poolkeeper_source::{FileId, Span};

use super::account::Account;
use super::context::Context;
use super::helm::Release;
use super::karpenter::{self, Class};
use super::manifests::Manifest;
use super::nearby::Nearby;
use super::pool::Draft;
use super::schema::{AUTOSCALING_GROUP, CLUSTER, HELM_RELEASE, NODE_GROUP};
use super::store::{Found, explain_unjudged, store};
use super::{applied_files, cluster, eksctl, groups};
use crate::nearness::FolderIndex;
use crate::objects::Object;
use crate::policy::absolute;
use crate::reader::FoundKubelets;
use crate::reading::{HeldGraph, Reading};
use crate::resources::{Resource, ResourceGraph};

/// Where a cluster is declared.
#[derive(Clone, Copy)]
enum Site<'a> {
    Terraform(usize, &'a Resource),
    Eksctl(&'a Manifest),
    /// A cluster on another platform, which may be the one that a manifest is meant for.
    Other,
}

struct Input<'a> {
    graphs: &'a [HeldGraph],
    accounts: &'a [Account<'a>],
    /// The account of what is not in Terraform.
    no_account: &'a Account<'a>,
    releases: &'a [Vec<Release>],
    /// The node classes by their kind, and then by their name if it is known.
    classes: HashMap<&'a str, HashMap<Option<&'a str>, Namesakes<'a>>>,
    /// A template that was not read may hold more classes.
    has_templates: bool,
}

/// The node classes that have one kind and name.
struct Namesakes<'a> {
    classes: Vec<&'a Manifest>,
    folders: FolderIndex<'a>,
}

pub(super) fn read(
    graphs: &[HeldGraph],
    objects: &[Object],
    reading: &mut Reading,
) -> FoundKubelets {
    if graphs.is_empty()
        && !objects
            .iter()
            .any(|object| ["ClusterConfig", "NodePool"].contains(&object.kind.as_str()))
    {
        return Vec::new();
    }
    let empty = ResourceGraph { lacks_only_modules: true, ..ResourceGraph::default() };
    let accounts = Vec::from_iter(graphs.iter().map(|held| Account::new(&held.graph)));
    let releases = Vec::from_iter(accounts.iter().map(|account| {
        Vec::from_iter(account.all(HELM_RELEASE).map(|release| Release::of(release, account)))
    }));
    let mut manifests = Vec::from_iter(
        objects.iter().filter_map(|object| Manifest::of_object(object, &reading.sources)),
    );
    for (index, account) in accounts.iter().enumerate() {
        manifests.extend(Manifest::of_account(
            index,
            account,
            &graphs[index].folder,
            &mut reading.sources,
        ));
    }
    let mut judged = HashSet::from_iter(applied_files::rendered_templates(&manifests, reading));
    judged.extend(applied_files::drop_copies(&mut manifests));
    let mut classes = HashMap::<_, HashMap<_, Vec<_>>>::new();
    for class in manifests.iter().filter(|own| {
        own.is("karpenter.k8s.aws", "EC2NodeClass") || own.is("eks.amazonaws.com", "NodeClass")
    }) {
        classes
            .entry(class.kind.as_str())
            .or_default()
            .entry(class.name())
            .or_default()
            .push(class);
    }
    let classes = HashMap::from_iter(classes.into_iter().map(|(kind, by_name)| {
        let indexed = by_name.into_iter().map(|(name, classes): (_, Vec<&Manifest>)| {
            let folders = FolderIndex::new(classes.iter().map(|&class| class.folder.as_path()));
            (name, Namesakes { classes, folders })
        });
        (kind, indexed.collect())
    }));
    let has_templates = manifests.iter().any(|own| own.kind.is_empty())
        || reading.blind_spots.iter().any(|spot| spot.contains("template"))
        || reading.unchecked().any(|own| own.message.ends_with("template"));
    let input = Input {
        graphs,
        accounts: &accounts,
        no_account: &Account::new(&empty),
        releases: &releases,
        classes,
        has_templates,
    };

    let sites = sites(&input, &manifests, reading);
    let (found, between_clusters) = input.read(&manifests, &sites, &mut judged);
    reading.blind_spots.extend(between_clusters.into_iter().map(|file| {
        format!(
            "{}: several clusters or environments are equally near this file, so its NodePools were \
            not checked against a cluster's version, subnets and roles; check it with one cluster's \
            directory, or with one `--var-file`",
            reading.sources[file].path.display()
        )
    }));
    if manifests.iter().any(|own| karpenter::manager_of(own).is_some()) {
        judged.extend(
            input
                .classes
                .values()
                .flat_map(HashMap::values)
                .flat_map(|named| &named.classes)
                .filter(|class| class.account.is_none())
                .map(|class| class.span),
        );
    }
    explain_unjudged(&accounts, &manifests, reading);
    store(found, &judged, reading)
}

fn sites<'a>(
    input: &Input<'a>,
    manifests: &'a [Manifest],
    reading: &Reading,
) -> Vec<(PathBuf, Site<'a>)> {
    let mut sites = Vec::new();
    for (index, account) in input.accounts.iter().enumerate() {
        sites.extend(
            account.all(CLUSTER).map(|cluster| {
                (input.graphs[index].folder.clone(), Site::Terraform(index, cluster))
            }),
        );
    }
    sites.extend(
        manifests
            .iter()
            .filter(|own| eksctl::is_config(own))
            .map(|config| (config.folder.clone(), Site::Eksctl(config))),
    );
    let others = reading.roots.iter().filter(|root| !root.inventory.clusters.is_empty());
    sites.extend(others.map(|root| (absolute(&root.folder), Site::Other)));
    sites
}

impl<'a> Input<'a> {
    /// Also gives the files whose NodePools could belong to any of several clusters.
    fn read(
        &self,
        manifests: &'a [Manifest],
        sites: &[(PathBuf, Site<'a>)],
        judged: &mut HashSet<Span>,
    ) -> (HashMap<Option<usize>, Found>, BTreeSet<FileId>) {
        let mut contexts = Vec::from_iter(sites.iter().map(|(_, site)| self.context(*site)));
        let folders = FolderIndex::new(sites.iter().map(|(folder, _)| folder.as_path()));
        let mut of_account = HashMap::<_, Vec<_>>::new();
        for (at, (_, site)) in sites.iter().enumerate() {
            if let Site::Terraform(account, _) = site {
                of_account.entry(*account).or_default().push(at);
            }
        }
        // An account's own clusters come before those in the nearest folders.
        let near = |account: Option<usize>, folder: &Path| {
            if let Some(own) = account.and_then(|account| of_account.get(&account)) {
                return ((account, None), own.as_slice());
            }
            let nearest = folders.nearest(folder);
            ((None, nearest.key), nearest.indexes)
        };
        let mut groups = BTreeMap::<_, (_, Nearby)>::new();
        for (index, releases) in self.releases.iter().enumerate() {
            let (key, candidates) = near(Some(index), &self.graphs[index].folder);
            groups
                .entry(key)
                .or_insert((candidates, Nearby::default()))
                .1
                .releases
                .extend(releases);
        }
        let (mut lone, mut between_clusters) = (Vec::new(), BTreeSet::new());
        for manifest in manifests {
            let (key, candidates) = near(manifest.account, &manifest.folder);
            let is_pool = karpenter::manager_of(manifest).is_some();
            groups.entry(key).or_insert((candidates, Nearby::default())).1.add(manifest);
            // References mean something only in the account that they were made in.
            let can_own = |site: Site| match site {
                Site::Terraform(own, _) => manifest.account.is_none_or(|account| account == own),
                Site::Eksctl(_) => manifest.account.is_none(),
                Site::Other => false,
            };
            match candidates[..] {
                [only] if can_own(sites[only].1) => contexts[only].own.push(manifest),
                _ if is_pool => {
                    let is_between = candidates.len() > 1 && manifest.account.is_none();
                    between_clusters.extend(is_between.then_some(manifest.span.file));
                    lone.push(manifest);
                }
                _ => {}
            }
        }
        for (candidates, nearby) in groups.into_values() {
            let nearby = Rc::new(nearby);
            candidates.iter().for_each(|&at| contexts[at].near.push(nearby.clone()));
        }

        let mut found = HashMap::<_, Found>::new();
        for ((_, site), context) in sites.iter().zip(&contexts) {
            let (root, (mut cluster, mut drafts)) = match *site {
                Site::Terraform(index, resource) => {
                    (self.graphs[index].root, terraform_cluster(resource, context))
                }
                Site::Eksctl(config) => (None, eksctl::read(config, context)),
                Site::Other => continue,
            };
            let node_pools =
                Vec::from_iter(context.own.iter().filter_map(|own| self.node_pool(own, context)));
            let may_have_karpenter = context.may_install(&["karpenter"])
                || context.account.graph.resources.iter().any(|own| own.name.contains("karpenter"));
            let mut possible_pools =
                context.near_of_kind("NodePool").chain(context.near_of_kind(""));
            cluster.has_unseen_pools |= possible_pools.nth(node_pools.len()).is_some()
                || may_have_karpenter && node_pools.is_empty();
            drafts.extend(node_pools);
            judged.extend(drafts.iter().map(|draft| draft.span).chain([cluster.span]));
            let found = found.entry(root).or_default();
            cluster::add_pools(&mut cluster, drafts, &mut found.kubelets);
            found.clusters.push(cluster);
        }
        self.add_lone_pools(&lone, &mut found, judged);
        (found, between_clusters)
    }

    fn context(&self, site: Site<'a>) -> Context<'a> {
        let Site::Terraform(index, cluster) = site else {
            return Context::without_cluster(self.no_account);
        };
        let account = &self.accounts[index];
        let own_releases =
            if account.all(CLUSTER).nth(1).is_none() { &self.releases[index][..] } else { &[] };
        Context { cluster: Some(cluster), own_releases, ..Context::without_cluster(account) }
    }

    fn add_lone_pools(
        &self,
        manifests: &[&'a Manifest],
        found: &mut HashMap<Option<usize>, Found>,
        judged: &mut HashSet<Span>,
    ) {
        let mut add = |account: Option<usize>, draft: Draft| {
            judged.insert(draft.span);
            let found = found.entry(account.and_then(|index| self.graphs[index].root)).or_default();
            found.lone_pools.push(draft.finish(&Setting::Unknown(None), &mut found.kubelets));
        };
        for (index, account) in self.accounts.iter().enumerate() {
            let context = Context::without_cluster(account);
            let managed = account.all(NODE_GROUP).filter(|group| {
                account.find_from(group, CLUSTER, group.at("cluster_name")).is_none()
            });
            managed.for_each(|group| add(Some(index), groups::managed(group, &context)));
            for group in account
                .all(AUTOSCALING_GROUP)
                .filter(|group| groups::cluster_of(group, account).is_none())
            {
                // Other kinds of cluster use Auto Scaling groups too.
                let is_for_eks = |draft: &Draft| {
                    group.body.is_from_module
                        || draft.details.user_data.has_node_config
                        || draft.details.user_data.bootstrap_script.is_some()
                };
                groups::self_managed(group, &context)
                    .filter(is_for_eks)
                    .into_iter()
                    .for_each(|draft| add(Some(index), draft));
            }
        }
        for manifest in manifests {
            let context = Context::without_cluster(
                manifest.account.map_or(self.no_account, |index| &self.accounts[index]),
            );
            self.node_pool(manifest, &context)
                .into_iter()
                .for_each(|draft| add(manifest.account, draft));
        }
    }

    fn node_pool(&self, manifest: &Manifest, context: &Context<'a>) -> Option<Draft<'a>> {
        let manager = karpenter::manager_of(manifest)?;
        Some(karpenter::read(manifest, manager, self.class_of(manifest, manager, context), context))
    }

    fn class_of(&self, pool: &Manifest, manager: Manager, context: &Context<'a>) -> Class<'a> {
        let reference = pool.at("spec.template.spec.nodeClassRef");
        let kind = if manager == Manager::AutoMode { "NodeClass" } else { "EC2NodeClass" };
        let of_kind = self.classes.get(kind);
        let Some((classes, name)) = of_kind.zip(reference.at("name").known()) else {
            return Class::Unknown;
        };
        let Some(named) = classes.get(&Some(name)) else {
            let may_exist = classes.contains_key(&None)
                || self.has_templates
                || manager == Manager::AutoMode && name == "default";
            return if may_exist { Class::Unknown } else { Class::Missing };
        };
        let closest = Vec::from_iter(
            named.folders.nearest(&pool.folder).indexes.iter().map(|&at| named.classes[at]),
        );
        let in_same_file = Vec::from_iter(
            closest.iter().copied().filter(|class| class.span.file == pool.span.file),
        );
        let is_for_this_cluster = |class: &&Manifest| {
            context.own.is_empty()
                || context.near_of_kind(&class.kind).any(|near| std::ptr::eq(near, *class))
        };
        let candidates = if in_same_file.is_empty() { closest } else { in_same_file };
        let account_of = |class: &Manifest| class.account.map(|index| &self.accounts[index]);
        let is_here = |class: &&Manifest| {
            account_of(class).is_none_or(|account| std::ptr::eq(account, context.account))
        };
        // A module that several root modules call gives one declaration many times.
        let own = candidates.iter().copied().find(is_here).or(candidates.first().copied());
        let Some(class) = own.filter(|own| candidates.iter().all(|other| other.span == own.span))
        else {
            return Class::Unknown;
        };
        let copies = candidates.iter().filter(|other| other.account == class.account).count();
        match account_of(class) {
            _ if copies > 1 || !is_for_this_cluster(&class) => Class::Unknown,
            Some(account) if !is_here(&class) => Class::InAccount(class, account),
            _ => Class::Found(class),
        }
    }
}

fn terraform_cluster<'a>(resource: &Resource, context: &Context<'a>) -> (Cluster, Vec<Draft<'a>>) {
    let (account, cluster) = (context.account, cluster::read(resource, context));
    let mut drafts = Vec::from_iter(
        context.parts(NODE_GROUP).0.into_iter().map(|group| groups::managed(group, context)),
    );
    let own = account.all(AUTOSCALING_GROUP).filter(|group| {
        groups::cluster_of(group, account).is_some_and(|own| own.id == resource.id)
    });
    drafts.extend(own.filter_map(|group| groups::self_managed(group, context)));
    drafts.extend(cluster::built_in_pools(resource, &cluster.name, account));
    (cluster, drafts)
}
