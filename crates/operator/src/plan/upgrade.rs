//! What later kubelets would make of a pool's nodes, once they have the planned revision.

use std::collections::{BTreeMap, BTreeSet};

use poolkeeper_cluster::status::some_of;
use poolkeeper_cluster::{Base, Content};
use poolkeeper_kubelet::{Impact, Problem, Target, Version, assess, upgrade};

use crate::membership::{Member, Membership};

pub struct Upgrade {
    pub target: Version,
    /// What is new at each version, in order of version.
    pub problems: Vec<UpgradeProblem>,
    /// Why some nodes could not be judged at the target.
    pub not_judged: Vec<String>,
    pub notes: Vec<String>,
}

pub struct UpgradeProblem {
    pub since: Version,
    /// The kubelet would not start.
    pub is_error: bool,
    pub message: String,
    pub nodes: Vec<String>,
}

impl Upgrade {
    /// Whether every node was judged, and would start.
    pub fn is_clear(&self) -> bool {
        self.not_judged.is_empty() && !self.problems.iter().any(|problem| problem.is_error)
    }
}

/// `planned` is the revision that the nodes would get, or `None` if they would get none.
pub(super) fn judge(members: &[Member], planned: Option<&Content>, target: Version) -> Upgrade {
    let (mut problems, mut unjudged) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
    let (mut versions, nothing) = (BTreeSet::new(), Content::default());
    for member in members {
        let name = &member.node.name;
        let (base, own) = match starting_point(member, target) {
            Ok(start) => start,
            Err(why) => {
                unjudged.entry(why).or_default().push(name);
                continue;
            }
        };
        versions.extend(upgrade::steps(own, target));
        let content = planned.filter(|_| member.is_manageable()).unwrap_or(&nothing);
        for (since, problem) in new_problems(base, content, own, target) {
            let words = [Some(problem.message + "."), problem.caveat, problem.cure];
            let message = Vec::from_iter(words.into_iter().flatten()).join(" ");
            let key = (since, problem.impact == Impact::Refusal, message);
            problems.entry(key).or_default().push(name.clone());
        }
    }
    let not_judged =
        unjudged.into_iter().map(|(why, nodes)| format!("{why} (on {})", some_of(nodes)));
    let untabled = (!upgrade::has_table(target))
        .then(|| format!("poolkeeper has no data for kubelet {target}"));
    let empty = members.is_empty().then(|| "the pool has no nodes".to_owned());
    let mut notes = upgrade::caveats(&Vec::from_iter(versions));
    notes.push(format!(
        "only the kubelet's settings were checked; run `poolkeeper check --cluster \
         --target-version {target}` to also check the cgroup version and the container runtime"
    ));
    let problem =
        |((since, is_error, message), nodes)| UpgradeProblem { since, is_error, message, nodes };
    Upgrade {
        target,
        problems: problems.into_iter().map(problem).collect(),
        not_judged: not_judged.chain(untabled).chain(empty).collect(),
        notes,
    }
}

fn starting_point<'a>(member: &Member<'a>, target: Version) -> Result<(&'a Base, Version), String> {
    if matches!(member.membership, Membership::PlatformOwned(_)) {
        return Err("the platform manages the kubelet's settings".to_owned());
    }
    let base = member.report.base.as_ref().ok_or("no agent has reported the kubelet's settings")?;
    let own: Version =
        base.kubelet_version.parse().map_err(|_| "the kubelet's version is not known")?;
    if own > target {
        return Err(format!(
            "the kubelet is already at {own}, which is later than the target {target}"
        ));
    }
    Ok((base, own))
}

fn new_problems(
    base: &Base,
    content: &Content,
    from: Version,
    target: Version,
) -> Vec<(Version, Problem)> {
    let (layers, today) = poolkeeper_revision::layers(base, content);
    let key = |problem: &Problem| (upgrade::without_versions(&problem.message), problem.impact);
    let mut seen = BTreeSet::from_iter(assess(&layers, today).iter().map(key));
    let mut found = Vec::new();
    for version in upgrade::steps(from, target) {
        for mut problem in assess(&layers, Target { version: Some(version), ..today }) {
            if layers.is_started_by_kubeadm() {
                upgrade::allow_for_kubeadm(&mut problem);
            }
            if problem.impact > Impact::Remark && seen.insert(key(&problem)) {
                found.push((version, problem));
            }
        }
    }
    found
}
