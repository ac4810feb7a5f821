//! Cluster API. A template has no version, so it is judged at the version of each of its users.

mod fixes;
mod template;
mod users;

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};

use poolkeeper_kubelet::Target;
use poolkeeper_model::Unchecked;
use poolkeeper_source::{FileId, Node, Span};

use crate::cluster_class;
use crate::object_index::Index;
use crate::objects::{Fields, Object};
use crate::reading::Reading;
use crate::setup::SetupBuilder;
use users::User;

const GROUP: &str = "cluster.x-k8s.io";

pub(super) fn is_own(object: &Object) -> bool {
    object.group() == GROUP || template::is_one(object) || is_providers_pool(object)
}

/// Whether the object is a pool such as an AWSManagedMachinePool. A MachinePool that refers to one
/// stands for it.
fn is_providers_pool(object: &Object) -> bool {
    object.group() == "infrastructure.cluster.x-k8s.io" && object.kind.ends_with("MachinePool")
}

/// The objects of all files, since a template is often kept apart from its users.
#[derive(Default)]
pub(super) struct ClusterApi(pub Vec<Object>);

impl ClusterApi {
    /// Gives a builder for each template and version, and the files that played no part.
    pub fn finish(
        self,
        target: Target,
        reading: &mut Reading,
    ) -> (Vec<SetupBuilder>, HashSet<FileId>) {
        let index = Index::of(&self.0, &reading.sources);
        let mut unused_files =
            HashSet::from_iter(self.0.iter().map(|object| object.root.span.file));
        let mut users_of = HashMap::<usize, Vec<User>>::new();
        for user in self.0.iter().flat_map(|object| users::of(object, &index)) {
            unused_files.remove(&user.span.file);
            unused_files.remove(&user.holder.root.span.file);
            let mut templates = index.find(user.kind, user.template, user.holder);
            templates.retain(|&at| template::is_one(&self.0[at]));
            if templates.is_empty() && user.is_pool {
                reading.inventory.unchecked.push(unchecked(&user));
            }
            for at in templates {
                users_of.entry(at).or_default().push(user.clone());
            }
        }

        if !self.0.iter().any(|object| matches!(&*object.kind, "MachinePool" | "ClusterClass")) {
            for pool in self.0.iter().filter(|object| is_providers_pool(object)) {
                unused_files.remove(&pool.root.span.file);
                let what = format!("{} {}", pool.kind, pool.name());
                reading
                    .inventory
                    .unchecked
                    .push(crate::unchecked::without_rules(pool.span(), &what));
            }
        }

        let used =
            HashSet::<_>::from_iter(users_of.values().flatten().map(|user| user.holder.span()));
        let unused = self.0.iter().filter(|class| !used.contains(&class.span()));
        unused.filter(|class| patches_flags(class)).for_each(|class| note_patches(class, reading));

        let mut builders = Vec::new();
        for (at, object) in self.0.iter().enumerate().filter(|(_, object)| template::is_one(object))
        {
            unused_files.remove(&object.root.span.file);
            let users = users_of.remove(&at).unwrap_or_default();
            builders.extend(of_template(object, &users, target, reading));
        }
        (builders, unused_files)
    }
}

/// Gives builders for each version at which a template is used, and each form that patches give it.
fn of_template(
    object: &Object,
    users: &[User],
    target: Target,
    reading: &mut Reading,
) -> Vec<SetupBuilder> {
    let mut forms = BTreeMap::new();
    for user in users {
        let patched = user.instance.map(|instance| cluster_class::patched(object, instance));
        // An extension may take a flag off for just the versions that lack it.
        let is_extended = matches!(patched, Some(None));
        let form = patched.flatten().map_or(Cow::Borrowed(object), Cow::Owned);
        if is_extended || template::has_unknown_flags(&form) {
            note_patches(user.holder, reading);
        }
        let version = user.version.filter(|_| !is_extended);
        let of_version: &mut BTreeMap<_, _> = forms.entry(target.version.or(version)).or_default();
        let may_lose_flags = is_extended || patches_flags_by_version(user.holder);
        let key = (template::fingerprint(&form), may_lose_flags);
        let (.., pools) =
            of_version.entry(key).or_insert((form, version, user, Vec::<Span>::new()));
        pools.extend(user.is_pool.then_some(user.span));
    }
    let mut builders = Vec::new();
    let mut add = |form: &Object, name: &str, complete: &dyn Fn(SetupBuilder) -> SetupBuilder| {
        builders.extend(
            template::kubelets(form, reading)
                .into_iter()
                .map(|(span, layers)| complete(SetupBuilder::new(name, span, layers))),
        );
    };
    if users.is_empty() {
        let own = object.root.text("spec.version");
        let (version, may_be_partial) = (own.parse().ok(), own.is_empty());
        add(object, object.name(), &|builder| SetupBuilder { version, may_be_partial, ..builder });
    }
    for of_version in forms.values() {
        for (&(_, may_lose_flags), &(ref form, version, user, ref pools)) in of_version {
            let name = match of_version.len() {
                1 => object.name().to_owned(),
                _ => format!("{} for {}", object.name(), user.name),
            };
            let source = || version.and(user.version_source());
            add(form, &name, &|builder| SetupBuilder {
                version,
                version_source: source(),
                may_lose_flags,
                users: pools.clone(),
                fixes: fixes::of(object, users),
                ..builder
            });
        }
    }
    builders
}

/// Whether the object is a ClusterClass whose patches touch how a node registers.
fn patches_flags(class: &Object) -> bool {
    class.root.list("spec.patches").iter().any(|patch| flag_operations(patch).next().is_some())
}

/// Patches are applied for today's version, so such a class may give other flags after an upgrade.
fn patches_flags_by_version(class: &Object) -> bool {
    class.root.list("spec.patches").iter().any(|patch| {
        flag_operations(patch).any(|operation| {
            let texts = [patch.text("enabledIf"), operation.text("valueFrom.template")];
            texts.iter().any(|text| text.contains(".version"))
        })
    })
}

fn flag_operations(patch: &Node) -> impl Iterator<Item = &Node> {
    let definitions = patch.list("definitions").iter();
    let operations = definitions.flat_map(|definition| definition.list("jsonPatches"));
    operations.filter(|operation| operation.text("path").contains("/nodeRegistration"))
}

fn note_patches(class: &Object, reading: &mut Reading) {
    let (place, name) = (reading.place(class.span()), class.name());
    let spot =
        format!("{place}: some flags that the patches of ClusterClass {name} set were not checked");
    if !reading.blind_spots.contains(&spot) {
        reading.blind_spots.push(spot);
    }
}

fn unchecked(user: &User) -> Unchecked {
    let User { span, name, kind, template, why_unknown, .. } = user;
    let missing =
        kind.starts_with("Kubeadm").then(|| format!("{kind} {template} is not in the input"));
    match why_unknown.clone().or(missing) {
        Some(why) => Unchecked::of_kubelet(
            *span,
            format!("{name} was not checked: {why}"),
            "Pass all the files of this cluster, and make sure that no other object in the input \
            has the same name.",
        ),
        None => Unchecked::new(
            *span,
            format!("the kubelets of {name} were not checked: kubeadm does not set them up"),
            "Check them with the bootstrap provider's own tools, then ignore this finding and give \
            that as the reason. For an existing pool, `poolkeeper check --cluster` checks the \
            kubelets.",
        ),
    }
}
