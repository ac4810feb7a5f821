use poolkeeper_model::evidence::{Hypothesis, NodeEvidence, Signal};
use poolkeeper_model::{Finding, Inventory};

use crate::environment::{Environment, Environments};
use crate::failure_mode::FailureMode;
use crate::hypotheses::strongest;
use crate::indicator::Indicator;
use crate::taxonomy::{Remedy, RuleSet, Specificity};

/// Predicts a fault from configuration.
pub(crate) type Rule = fn(&Inventory) -> Vec<Finding>;
/// Recognises a fault where patterns alone cannot.
pub(crate) type Judge = for<'a> fn(&Fault, &'a NodeEvidence) -> Vec<Hypothesis<'a>>;

/// The one definition of a fault, which every command draws on.
pub struct Fault {
    /// `area/name`. A released id never changes.
    pub id: &'static str,
    pub summary: &'static str,
    /// How the fault comes about, and what tells it from similar faults.
    pub description: &'static str,
    /// The cure that holds wherever the fault is seen. It changes the pool, so that it survives
    /// autoscaling.
    pub cure: &'static str,
    /// A command that shows whether a node has this fault.
    pub confirm: &'static str,
    /// The first advice that fits overrides `cure` and `confirm`.
    pub advice: Vec<Advice>,
    pub remedy: Remedy,
    pub failure_mode: FailureMode,
    /// A node on which one of these is broken seems to have this fault as well.
    pub needs: Vec<&'static str>,
    pub specificity: Specificity,
    /// The patterns that only this fault looks for.
    pub signals: Vec<&'static Signal>,
    pub rules: Vec<Rule>,
    /// When `check` reports the fault, in words, for each set of rules that covers it.
    pub checked: Vec<(RuleSet, &'static str)>,
    /// The user added the fault, and it is not built in.
    pub is_user_defined: bool,
    pub(crate) indicators: Vec<Indicator>,
    pub(crate) judge: Option<Judge>,
    /// The signals of another fault that this one's judge uses too.
    pub(crate) borrowed_signals: Vec<&'static Signal>,
}

/// A cure or a command for only some of a fault's cases.
pub struct Advice {
    /// The advice holds in any of these environments, or everywhere if the list is empty.
    pub on: Vec<&'static Environment>,
    /// The advice holds with any of these signals, or always if the list is empty.
    pub when: Vec<&'static Signal>,
    pub cure: Option<&'static str>,
    pub confirm: Option<&'static str>,
}

impl Fault {
    pub fn area(&self) -> &'static str {
        self.id.split('/').next().unwrap_or(self.id)
    }

    /// Whether `diagnose` can name the fault.
    pub fn is_recognised(&self) -> bool {
        self.judge.is_some() || !self.indicators.is_empty()
    }

    /// The fault's hypotheses about a node, before they are weighed against time and other faults.
    pub fn hypotheses<'a>(&self, node: &'a NodeEvidence) -> Vec<Hypothesis<'a>> {
        self.judge
            .map_or_else(|| Vec::from_iter(self.match_indicators(node)), |judge| judge(self, node))
    }

    /// Merges the hypotheses of all the fault's indicators into one, which has the message of the
    /// most confident.
    pub(crate) fn match_indicators<'a>(&self, node: &'a NodeEvidence) -> Option<Hypothesis<'a>> {
        strongest(self.indicators.iter().filter_map(|indicator| indicator.hypothesis(node)))
    }

    /// Whether a node that shows only the seen signals could have the fault.
    pub fn may_follow_from(&self, is_seen: impl Fn(&Signal) -> bool) -> bool {
        self.judge.is_some() || self.indicators.iter().any(|indicator| is_seen(indicator.signal))
    }

    /// Whether a node with this fault seems to have `other` as well.
    pub fn masks(&self, other: &Fault) -> bool {
        let breaks_need_of = |cause: &Fault, effect: &Fault| {
            effect.needs.iter().any(|need| cause.failure_mode.breaks.contains(need))
        };
        breaks_need_of(self, other) && !breaks_need_of(other, self)
    }

    pub fn cure_for<'a>(&self, finding: &'a Finding) -> &'a str {
        let node_environments = Environments::of_platform(finding.platform);
        finding.cure.as_deref().unwrap_or(self.advise(&node_environments, |_| false).0)
    }

    /// The cure and the command that confirms it.
    pub fn advise(
        &self,
        node_environments: &Environments,
        is_seen: impl Fn(&Signal) -> bool,
    ) -> (&'static str, &'static str) {
        let mut fitting = self.advice.iter().filter(|advice| {
            (advice.on.is_empty() || node_environments.has_any(&advice.on))
                && (advice.when.is_empty() || advice.when.iter().any(|signal| is_seen(signal)))
        });
        let cure = fitting.clone().find_map(|advice| advice.cure).unwrap_or(self.cure);
        (cure, fitting.find_map(|advice| advice.confirm).unwrap_or(self.confirm))
    }

    /// The cure on each platform where it is not the general one.
    pub fn platform_cures(&self) -> impl Iterator<Item = (&'static Environment, &'static str)> {
        let cures = Environment::platforms()
            .map(|platform| (platform, self.advise(&Environments::among([platform]), |_| false).0));
        cures.filter(|(_, cure)| *cure != self.cure)
    }

    /// Looks up one of the fault's own or borrowed signals, for a judge. Every test of the catalog
    /// runs every judge, so a wrong name fails there.
    pub(crate) fn signal(&self, name: &str) -> &'static Signal {
        let mut signals = self.signals.iter().chain(&self.borrowed_signals);
        signals.find(|signal| signal.name == name).expect("a signal of this fault")
    }
}

impl Advice {
    /// Where the advice holds, as the start of a sentence: "On EKS or with Karpenter".
    pub fn scope(&self) -> String {
        let environments = self
            .on
            .iter()
            .map(|environment| format!("{} {}", environment.preposition(), environment.title));
        let signals = self.when.iter().map(|signal| format!("for \"{}\"", signal.name));
        let parts =
            [Vec::from_iter(environments), Vec::from_iter(signals)].map(|all| all.join(" or "));
        let mut scope =
            Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(", ");
        scope[..1].make_ascii_uppercase();
        scope
    }
}

impl PartialEq for Fault {
    fn eq(&self, other: &Fault) -> bool {
        self.id == other.id
    }
}

impl std::fmt::Debug for Fault {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.id)
    }
}
