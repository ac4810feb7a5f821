//! One NodeConfig that fixes what can be fixed on every node of some pools.

use std::collections::{BTreeMap, BTreeSet};

use kube::ResourceExt;
use poolkeeper_cluster::status::some_of;
use poolkeeper_cluster::{Base, Capacity, Content, NodeConfig, NodeConfigSpec, Proposal, Sysctl};
use poolkeeper_kubelet::hardening::{self, Channel, FileFix, Policy, Status};
use poolkeeper_kubelet::{KERNEL_DEFAULTS, Sysctls};
use poolkeeper_revision::{change, layers, loosened, revision_name};
use serde_json::{Map, Value};

use crate::render::render;

/// This priority is lower than any that a user is likely to write.
const PRIORITY: i64 = -1_000_000;
/// Only this many kinds of node shape a proposal. The rollout validates it on every node.
const KINDS_OF_NODE: usize = 16;
const NODES_OWN_FLAGS: [&str; 4] =
    ["--node-ip=", "--hostname-override=", "--provider-id=", "--node-labels="];

/// Why each control is left out, by the control's id.
pub type LeftOut = BTreeMap<String, String>;

pub struct Inputs<'a> {
    pub policy: &'a Policy,
    /// Each managed pool, with the base and the size of each of its nodes.
    pub pools: Vec<(String, Vec<(&'a Base, Capacity)>)>,
    /// Every NodeConfig but the scan's own.
    pub fragments: Vec<&'a NodeConfig>,
    /// The content of the scan's own NodeConfig. The files that it has fixed no longer fail.
    pub earlier: Option<&'a Content>,
    /// The controls that fail on some node.
    pub failing: BTreeSet<&'a str>,
}

pub fn id_of(spec: &NodeConfigSpec) -> String {
    let mut content = spec.content.clone();
    content.kubelet.insert(String::new(), serde_json::json!([spec.pools, spec.priority]));
    revision_name("fix", &content)
}

pub fn propose(mut inputs: Inputs) -> Result<(Option<Proposal>, LeftOut), String> {
    inputs.pools.iter_mut().for_each(|(_, nodes)| *nodes = distinct_kinds(nodes));
    let (mut policy, mut left_out) = (inputs.policy.clone(), LeftOut::new());
    // Each round that does not succeed turns at least one control off.
    let (spec, fixed) = loop {
        let mut draft = Draft::default();
        draft.fix_settings(&inputs, &policy)?;
        draft.fix_files(&inputs, &policy);
        let pools = inputs.pools.iter().map(|(pool, _)| pool.clone()).collect();
        let spec = NodeConfigSpec { pools, priority: PRIORITY, content: draft.content.clone() };
        if draft.left_out.is_empty() {
            draft.verify(&spec, &inputs, &policy)?;
        }
        if draft.left_out.is_empty() {
            break (spec, draft.fixed);
        }
        for (id, reason) in draft.left_out {
            policy.turn_off(id);
            left_out.insert(id.to_owned(), reason);
        }
    };
    for id in inputs.failing.iter().filter(|id| !fixed.contains(**id)) {
        let reason = "the configuration files that the proposal is based on pass this control; a \
            kubelet may need a restart to load them";
        left_out.entry((*id).to_owned()).or_insert(reason.to_owned());
    }
    if fixed.is_empty() {
        return Ok((None, left_out));
    }
    let mut proposal = Proposal {
        id: id_of(&spec),
        mends: fixed.into_iter().map(String::from).collect(),
        disruption: None,
        loosens: Vec::new(),
        node_config: spec,
    };
    record_effects(&mut proposal, &inputs)?;
    Ok((Some(proposal), left_out))
}

/// Records the disruption that the proposal would cause, and the settings that it would loosen.
fn record_effects(proposal: &mut Proposal, inputs: &Inputs) -> Result<(), String> {
    let fragment = |content: &Content| {
        let spec = NodeConfigSpec { content: content.clone(), ..proposal.node_config.clone() };
        NodeConfig::new("(this remediation)", spec)
    };
    let (old, new) = (inputs.earlier.map(fragment), fragment(&proposal.node_config.content));
    let mut loosens = BTreeSet::new();
    for (pool, bases) in &inputs.pools {
        let theirs = || inputs.fragments.iter().copied();
        let (from, to) =
            (merged(pool, theirs().chain(&old))?, merged(pool, theirs().chain([&new]))?);
        for (base, capacity) in bases {
            let disruption = change(base, &from, &to).ok().map(|change| change.disruption);
            proposal.disruption = proposal.disruption.max(disruption);
            loosens.extend(loosened(base, &from, &to, capacity));
        }
    }
    proposal.loosens = loosens.into_iter().collect();
    Ok(())
}

/// One of each kind of node, with the least capacity of its kind.
fn distinct_kinds<'a>(nodes: &[(&'a Base, Capacity)]) -> Vec<(&'a Base, Capacity)> {
    let (mut places, mut kinds) = (BTreeMap::new(), Vec::new());
    for &(base, capacity) in nodes {
        let is_shared = |word: &&String| !NODES_OWN_FLAGS.iter().any(|flag| word.starts_with(flag));
        let flags = Vec::from_iter(base.arguments.iter().filter(is_shared));
        let kind = (&base.kubelet_version, flags, &base.config, &base.drop_ins, &base.boot_sysctls);
        let place = *places.entry(kind).or_insert_with(|| {
            kinds.push((base, capacity));
            kinds.len() - 1
        });
        kinds[place].1 = kinds[place].1.least(capacity);
    }
    kinds.truncate(KINDS_OF_NODE);
    kinds
}

fn merged<'a>(pool: &str, all: impl Iterator<Item = &'a NodeConfig>) -> Result<Content, String> {
    let revision =
        render(pool, all).map_err(|errors| format!("in Pool {pool}, {}", some_of(errors)))?;
    Ok(revision.spec.content)
}

#[derive(Default)]
struct Draft {
    content: Content,
    fixed: BTreeSet<&'static str>,
    left_out: BTreeMap<&'static str, String>,
}

impl Draft {
    fn fix_settings(&mut self, inputs: &Inputs, policy: &Policy) -> Result<(), String> {
        for (pool, bases) in &inputs.pools {
            let theirs = merged(pool, inputs.fragments.iter().copied())?;
            for (base, _) in bases {
                let (mut layers, target) = layers(base, &theirs);
                // The sysctls are added even if this node has them, since the next node may not.
                if fails(&hardening::scan(&layers, target, policy), "kernel-defaults") {
                    layers.sysctls = Sysctls::default();
                    layers.sysctls.is_complete = true;
                }
                let remedy = hardening::remedy(&layers, target, policy, &Channel::DropIn).map_err(
                    |problem| {
                        format!(
                            "the configuration of Pool {pool} must be valid first: {}",
                            problem.message
                        )
                    },
                )?;
                fill(&mut self.content.kubelet, &remedy.settings.to_json());
                let sysctls = KERNEL_DEFAULTS.iter().filter(|_| remedy.sysctls.is_some());
                let sysctls =
                    sysctls.map(|&(name, value)| (name.to_owned(), Sysctl(value.to_string())));
                self.content.sysctls.extend(sysctls);
                self.fixed.extend(remedy.fixed.iter().map(|control| control.id));
                self.left_out.extend(remedy.left_out.into_iter().map(|omitted| {
                    let consent = if omitted.is_risky {
                        ". To fix it anyway, list it in spec.tailoring.acceptRisk"
                    } else {
                        ""
                    };
                    (omitted.control.id, omitted.reason + consent)
                }));
            }
        }
        Ok(())
    }

    fn fix_files(&mut self, inputs: &Inputs, policy: &Policy) {
        let bases = inputs.pools.iter().flat_map(|(_, nodes)| nodes);
        for target in bases.map(|(base, _)| layers(base, &Content::default()).1) {
            for (id, role, fix) in hardening::file_fixes(policy, target) {
                let earlier =
                    inputs.earlier.and_then(|content| content.permissions.get(role.name()));
                let is_kept = earlier.is_some_and(|permission| match fix {
                    FileFix::Mode(_) => permission.mode.is_some(),
                    FileFix::Owner => permission.root_owned,
                });
                if !is_kept && !inputs.failing.contains(id) {
                    continue;
                }
                let permission = self.content.permissions.entry(role.name().into()).or_default();
                match fix {
                    FileFix::Mode(mode) => {
                        let modes =
                            permission.mode.take().into_iter().chain([format!("{mode:04o}")]);
                        permission.mode = modes.min();
                    }
                    FileFix::Owner => permission.root_owned = true,
                }
                self.fixed.insert(id);
            }
        }
    }

    /// Merges the draft with the user's fragments, and leaves out each fix that they override.
    fn verify(
        &mut self,
        spec: &NodeConfigSpec,
        inputs: &Inputs,
        policy: &Policy,
    ) -> Result<(), String> {
        let own = NodeConfig::new("(this remediation)", spec.clone());
        let mut invalid = None;
        for (pool, bases) in &inputs.pools {
            let whole = merged(pool, inputs.fragments.iter().copied().chain([&own]))?;
            let theirs =
                inputs.fragments.iter().filter(|fragment| fragment.spec.pools.contains(pool));
            let overlapping =
                theirs.filter(|fragment| overlaps(&fragment.spec.content, &spec.content));
            let reason = match some_of(overlapping.map(|fragment| fragment.name_any())) {
                names if names.is_empty() => {
                    format!("no single fix works for all nodes of Pool {pool}")
                }
                names => format!(
                    "NodeConfig {names} sets a different value, and the remediation does not \
                     override it"
                ),
            };
            for (base, capacity) in bases {
                let (layers, target) = layers(base, &whole);
                let outcomes = hardening::scan(&layers, target, policy);
                let undone = self.fixed.iter().copied().filter(|id| fails(&outcomes, id));
                let loosened = hardening::file_fixes(policy, target).filter(|(id, role, fix)| {
                    let mode = whole.permissions.get(role.name()).and_then(|permission| permission.mask());
                    self.fixed.contains(id)
                        && matches!(fix, FileFix::Mode(most) if mode.is_some_and(|mode| mode & !most != 0))
                });
                let lost = undone.chain(loosened.map(|(id, _, _)| id));
                self.left_out.extend(lost.map(|id| (id, reason.clone())));
                let errors = change(base, &Content::default(), &whole)
                    .map_or_else(|errors| errors, |change| change.reservations.exceeding(capacity));
                if !errors.is_empty() {
                    invalid = Some(format!(
                        "the remediation would be invalid in Pool {pool}: {}",
                        some_of(errors)
                    ));
                }
            }
        }
        invalid.filter(|_| self.left_out.is_empty()).map_or(Ok(()), Err)
    }
}

fn fails(outcomes: &[hardening::Outcome], id: &str) -> bool {
    outcomes.iter().any(|outcome| outcome.control.id == id && outcome.status == Status::Fail)
}

fn overlaps(a: &Content, b: &Content) -> bool {
    a.kubelet.keys().any(|key| b.kubelet.contains_key(key))
        || a.sysctls.keys().any(|key| b.sysctls.contains_key(key))
        || a.permissions.keys().any(|key| b.permissions.contains_key(key))
}

/// Adds what `map` lacks.
fn fill(map: &mut Map<String, Value>, more: &Value) {
    for (key, value) in more.as_object().into_iter().flatten() {
        if let Value::Object(inner) = map.entry(key).or_insert_with(|| value.clone()) {
            fill(inner, value);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn proposed(flags: &[&str], theirs: Value, failing: &[&str]) -> (Content, LeftOut) {
        let base = |flag: &&str| Base {
            kubelet_version: "1.34".into(),
            config: Some("{}".into()),
            arguments: vec![(*flag).to_owned()],
            ..Base::default()
        };
        let bases = Vec::from_iter(flags.iter().map(base));
        let content = serde_json::from_value(theirs).unwrap();
        let spec = NodeConfigSpec { pools: vec!["p".into()], priority: -5, content };
        let (proposal, left_out) = propose(Inputs {
            policy: &Policy::of_json(r#"{"profile": "strict"}"#).unwrap(),
            pools: vec![(
                "p".into(),
                bases.iter().map(|base| (base, Capacity::default())).collect(),
            )],
            fragments: vec![&NodeConfig::new("mine", spec)],
            earlier: None,
            failing: failing.iter().copied().collect(),
        })
        .unwrap();
        (proposal.unwrap().node_config.content, left_out)
    }

    #[test]
    fn each_fix_comes_with_its_prerequisites_and_a_risky_one_waits() {
        let (content, left_out) = proposed(&["--v=1"], json!({}), &["config-file-mode"]);
        assert_eq!(content.kubelet["protectKernelDefaults"], true);
        assert_eq!(content.sysctls.len(), KERNEL_DEFAULTS.len());
        assert!(content.kubelet.contains_key("evictionSoftGracePeriod"));
        assert_eq!(json!(content.permissions), json!({"config": {"mode": "0600"}}));
        assert!(left_out["seccomp-default"].contains("acceptRisk"));
    }

    #[test]
    fn a_proposal_states_its_disruption_and_what_it_loosens_and_must_fit_the_smallest_node() {
        let config = Some(json!({"podPidsLimit": 100}).to_string());
        let base = Base { kubelet_version: "1.34".into(), config, ..Base::default() };
        let bare = Base { config: Some("{}".into()), ..base.clone() };
        let sized = |bytes| Capacity { memory_bytes: Some(bytes), ..Capacity::default() };
        let proposed = |smallest| {
            let nodes = vec![(&base, sized(8e9)), (&bare, sized(8e9)), (&base, sized(smallest))];
            propose(Inputs {
                policy: &Policy::of_json(r#"{"profile": "strict"}"#).unwrap(),
                pools: vec![("p".into(), nodes)],
                fragments: Vec::new(),
                earlier: None,
                failing: BTreeSet::new(),
            })
        };
        let proposal = proposed(4e9).unwrap().0.unwrap();
        assert_eq!(proposal.disruption, Some(poolkeeper_cluster::Disruption::Reboot));
        assert_eq!(proposal.loosens, ["podPidsLimit: 100 -> 16384"]);
        assert!(proposed(4e8).unwrap_err().contains("evictionSoft[memory.available] at 500Mi"));
    }

    #[test]
    fn the_users_fragment_stands_and_is_named() {
        let theirs = json!({"kubelet": {"podPidsLimit": -1}, "sysctls": {"kernel.panic": 0}});
        let (content, left_out) = proposed(&["--v=1"], theirs, &[]);
        assert!(content.sysctls.is_empty() && !content.kubelet.contains_key("podPidsLimit"));
        for id in ["pod-pid-limit", "kernel-defaults"] {
            assert!(left_out[id].contains("NodeConfig mine"), "{left_out:?}");
        }
    }

    #[test]
    fn a_fix_that_one_nodes_flag_defeats_is_left_out_for_all() {
        let (content, left_out) = proposed(&["--v=1", "--pod-max-pids=-1"], json!({}), &[]);
        assert!(!content.kubelet.contains_key("podPidsLimit"));
        assert!(left_out["pod-pid-limit"].contains("--pod-max-pids"), "{left_out:?}");
    }
}
