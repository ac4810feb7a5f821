//! One change that fixes as many failing controls as can be fixed safely.
//!
//! Each control's fix is added on trial. It stays only if the whole change, printed and read back,
//! brings no new problem, and every control that it is meant to fix then passes.

use poolkeeper_source::{Encoding, Sources, yaml};

use super::control::Subject;
use super::node_file::{ROLES, Role, widest_mode};
use super::scan::{scan, subject_of, verdict};
use super::{Control, Policy, Status};
use crate::platform::gke;
use crate::{
    Document, Impact, KERNEL_DEFAULTS, Layers, Main, Problem, Target, Tree, assess, documents,
    kernel_defaults,
};

pub const SYSCTL_FILE: &str = "/etc/sysctl.d/90-kubelet-kernel-defaults.conf";

/// How a change reaches the nodes.
#[derive(Debug, Clone)]
pub enum Channel {
    /// The change is the last drop-in, or is merged into the main file of a kubelet that reads
    /// none.
    DropIn,
    /// The change is merged into these settings of the pool's KubeletConfig, which may be empty.
    OpenShift(Tree),
    /// The change is a pool's node system configuration.
    Gke,
}

#[derive(Debug, Default)]
pub struct Remedy {
    /// Kubelet settings, under the kubelet's own names. For OpenShift they include the earlier
    /// settings.
    pub settings: Tree,
    /// The content of [`SYSCTL_FILE`], if the settings need it on the node.
    pub sysctls: Option<String>,
    pub fixed: Vec<&'static Control>,
    pub left_out: Vec<LeftOut>,
}

#[derive(Debug)]
pub struct LeftOut {
    pub control: &'static Control,
    pub reason: String,
    /// Whether the remedy would include the control if its risk were accepted.
    pub is_risky: bool,
}

/// Builds the remedy. Fails with the first refusal if the kubelet already cannot start.
pub fn remedy(
    layers: &Layers,
    target: Target,
    policy: &Policy,
    channel: &Channel,
) -> Result<Remedy, Box<Problem>> {
    let start = Candidate::of(layers, target, channel, Tree::default());
    let known = assess(&start.layers, target);
    if let Some(refusal) = known.iter().find(|problem| problem.impact == Impact::Refusal) {
        return Err(Box::new(refusal.clone()));
    }
    let failing =
        scan(layers, target, policy).into_iter().filter(|outcome| outcome.status == Status::Fail);
    let mut pending = Vec::from_iter(failing.map(|outcome| outcome.control));
    // Anonymous callers can be turned away safely only once there is a client CA.
    pending.sort_by_key(|control| control.id != "client-ca");

    let (mut best, mut remedy) = (start, Remedy::default());
    for control in pending {
        let subject = subject_of(&best.layers, target, policy);
        let risk = (control.risk)(&subject).filter(|_| !policy.accepted_risks.contains(control.id));
        let tried = fix(control, &subject, policy).and_then(|fix| {
            let mut patch = best.patch.clone();
            patch.overlay(&fix);
            let candidate = Candidate::of(layers, target, channel, patch);
            let to_fix = remedy.fixed.iter().copied().chain([control]);
            candidate
                .rejection(target, channel, &known)
                .or_else(|| candidate.still_failing(to_fix, target, policy))
                .map_or(Ok(candidate), Err)
        });
        match (tried, risk) {
            (Ok(candidate), None) => {
                best = candidate;
                remedy.fixed.push(control);
            }
            (Ok(_), Some(risk)) => {
                remedy.left_out.push(LeftOut { control, reason: risk.to_owned(), is_risky: true })
            }
            (Err(reason), _) => remedy.left_out.push(LeftOut { control, reason, is_risky: false }),
        }
    }
    Ok(Remedy { settings: best.settings, sysctls: best.sysctls, ..remedy })
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileFix {
    /// Clears every permission bit but these.
    Mode(u32),
    /// Makes root the owner.
    Owner,
}

/// The fix for each file control that the policy leaves on, with the control's id.
pub fn file_fixes(
    policy: &Policy,
    target: Target,
) -> impl Iterator<Item = (&'static str, Role, FileFix)> {
    let edition = policy.edition_for(target);
    let fixes = ROLES.into_iter().flat_map(move |(role, _, [mode, owner], _)| {
        [
            (mode, role, FileFix::Mode(widest_mode(Some(role), edition))),
            (owner, role, FileFix::Owner),
        ]
    });
    fixes.filter(|fix| !policy.disabled.contains_key(fix.0))
}

fn fix(control: &Control, subject: &Subject, policy: &Policy) -> Result<Tree, String> {
    let own = (control.fix)(subject).map(|json| Tree::of_json(&json));
    let Some(tailored) = policy.values_for(control) else { return Ok(own?) };
    let mut fix = own.unwrap_or_default();
    fix.overlay(&tailored);
    Ok(fix)
}

/// A kubelet with a change applied.
struct Candidate {
    patch: Tree,
    settings: Tree,
    sysctls: Option<String>,
    layers: Layers,
}

impl Candidate {
    fn of(before: &Layers, target: Target, channel: &Channel, patch: Tree) -> Candidate {
        let mut settings = Tree::of_json(&serde_json::json!({}));
        if let Channel::OpenShift(earlier) = channel {
            settings.entries_mut().clone_from(earlier.entries());
            // The operator takes a key in any case, so the earlier spelling would stand beside ours.
            let is_respelled = |key: &String| {
                patch
                    .entries()
                    .keys()
                    .any(|patched| patched != key && patched.eq_ignore_ascii_case(key))
            };
            settings.entries_mut().retain(|key, _| !is_respelled(key));
        }
        if !patch.entries().is_empty() {
            settings.overlay(&patch);
        }
        let mut sources = Sources::default();
        let printed = sources.add("", yaml::to_string(&settings.to_json()), Encoding::Utf8);
        let read_back =
            documents(&sources[printed]).flatten().next().map(|root| Document::fragment(&root));
        let document = read_back.unwrap_or_else(|| Document::of_file(&sources[printed]));

        let mut layers = before.clone();
        match (channel, &mut layers.main) {
            (Channel::OpenShift(_), main) => *main = Main::OpenShift(document),
            _ if patch.entries().is_empty() => {}
            (_, Main::File(main) | Main::Running(main) | Main::Kubeadm(main))
                if !target.reads_drop_ins() =>
            {
                main.root.overlay(&document.root)
            }
            _ => layers.drop_ins.push(document),
        }
        let protects =
            settings.at("protectKernelDefaults").is_some_and(|tree| tree.to_json() == true);
        let sysctls = (protects && !kernel_defaults::unset_sysctls(&layers, target).is_empty())
            .then(|| {
                KERNEL_DEFAULTS
                    .iter()
                    .map(|(name, value)| format!("{name} = {value}\n"))
                    .collect::<String>()
            });
        if let Some(text) = &sysctls {
            let file = sources.add("", text.clone(), Encoding::Utf8);
            layers.sysctls.read(&sources[file], SYSCTL_FILE);
        }
        Candidate { patch, settings, sysctls, layers }
    }

    fn rejection(&self, target: Target, channel: &Channel, known: &[Problem]) -> Option<String> {
        let mut problems = assess(&self.layers, target);
        if matches!(channel, Channel::Gke) {
            if gke::system_config(&self.settings).is_none() {
                return Some("GKE does not allow a pool to change this setting".to_owned());
            }
            problems.extend(gke::problems(&self.settings));
        }
        let is_new = |problem: &Problem| {
            known.iter().all(|earlier| {
                earlier.message != problem.message || earlier.impact < problem.impact
            })
        };
        let matters =
            |problem: &Problem| problem.impact > Impact::Remark || problem.caveat.is_some();
        problems
            .into_iter()
            .find(|problem| matters(problem) && is_new(problem))
            .map(|problem| format!("the change would cause a new problem: {}", problem.message))
    }

    fn still_failing(
        &self,
        mut to_fix: impl Iterator<Item = &'static Control>,
        target: Target,
        policy: &Policy,
    ) -> Option<String> {
        let subject = subject_of(&self.layers, target, policy);
        let flags = || subject.config.flags.iter();
        to_fix.find_map(|control| {
            let verdict = verdict(control, &subject, policy);
            let flag =
                flags().find(|flag| flag.field.is_some_and(|field| self.patch.at(field).is_some()));
            (verdict.status != Status::Pass).then(|| match flag {
                Some(flag) => format!("the flag --{} overrides any configuration file", flag.name),
                None => {
                    format!("the control would still fail after the change: {}", verdict.detail)
                }
            })
        })
    }
}
