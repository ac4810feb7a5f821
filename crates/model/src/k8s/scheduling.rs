//! Whether a workload can land on a node, by labels, taints, runtime and GPUs, but not by size.

use poolkeeper_source::Span;

use super::node::{LabelValues, NodeTemplate, PodRequest};
use super::selector::{Operator, Requirement};
use super::taint::Taint;
use super::workload::{NodeSelectorTerm, Workload};
use crate::Label;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Fit {
    Yes,
    Maybe,
    /// The label says what keeps the pod off, in words that follow the pool's name.
    No(Label),
}

impl Fit {
    pub(crate) fn and(self, other: Fit) -> Fit {
        match (self, other) {
            (no @ Fit::No(_), _) | (_, no @ Fit::No(_)) => no,
            (Fit::Yes, Fit::Yes) => Fit::Yes,
            _ => Fit::Maybe,
        }
    }

    fn or(self, other: Fit) -> Fit {
        match (self, other) {
            (Fit::Yes, _) | (_, Fit::Yes) => Fit::Yes,
            (no @ Fit::No(_), Fit::No(_)) => no,
            _ => Fit::Maybe,
        }
    }

    fn of(holds: Option<bool>, span: Span, otherwise: impl FnOnce() -> String) -> Fit {
        match holds {
            Some(true) => Fit::Yes,
            Some(false) => Fit::No(Label::new(span, otherwise())),
            None => Fit::Maybe,
        }
    }
}

impl Workload {
    pub(crate) fn fit(&self, node: &NodeTemplate) -> Fit {
        let term_fit = |term: &NodeSelectorTerm| {
            let fits = term.iter().map(|(wanted, span)| self.label_fit(wanted, *span, node));
            fits.fold(Fit::Yes, Fit::and)
        };
        let request_fit = |request: Option<Span>, is_offered, otherwise: &str| {
            request.map_or(Fit::Yes, |span| Fit::of(is_offered, span, || otherwise.to_owned()))
        };
        request_fit(self.sandbox, node.offers_sandbox, "has no sandbox")
            .and(term_fit(&self.selector))
            .and(self.affinity.iter().map(term_fit).reduce(Fit::or).unwrap_or(Fit::Yes))
            .and(request_fit(self.gpus, node.offers_gpus, "has no GPUs"))
            .and(self.taint_fit(node))
    }

    fn label_fit(&self, requirement: &Requirement, span: Span, node: &NodeTemplate) -> Fit {
        let Requirement { key, operator, values } = requirement;
        let holds = match node.labels.get(key) {
            _ if *operator == Operator::Other => None,
            LabelValues::Unknown => None,
            LabelValues::Absent => requirement.holds_for(None),
            LabelValues::OneOf(possible) => {
                Some(possible.iter().any(|value| requirement.holds_for(Some(value)) == Some(true)))
            }
            LabelValues::Any => Some(true),
            LabelValues::AnyIfTolerated => {
                let mut tolerated = self.tolerations.iter().flat_map(|toleration| &toleration.key);
                (operator.is_negative() || tolerated.any(|own| own == key)).then_some(true)
            }
        };
        Fit::of(holds, span, || match operator {
            Operator::In => format!("does not have the label {key}={}", values.join(" or ")),
            Operator::Exists => format!("does not have the label {key}"),
            _ => format!("has the label {key}"),
        })
    }

    fn taint_fit(&self, node: &NodeTemplate) -> Fit {
        let is_added = |key: &str| {
            let mut added = node.added_tolerations.iter();
            added.any(|toleration| toleration.key == key && self.requests(&toleration.request))
        };
        let fit = |taint: &Taint| {
            let is_tolerated = taint.effect == "PreferNoSchedule"
                || is_added(&taint.key)
                || self.tolerations.iter().any(|toleration| toleration.tolerates(taint));
            Fit::of(Some(is_tolerated), self.span, || format!("has the taint {taint}"))
        };
        let is_sure =
            !node.has_unknown_taints && node.possible_taints.iter().copied().all(is_added);
        node.taints.iter().map(fit).fold(if is_sure { Fit::Yes } else { Fit::Maybe }, Fit::and)
    }

    fn requests(&self, request: &PodRequest) -> bool {
        match *request {
            PodRequest::Sandbox => self.sandbox.is_some(),
            PodRequest::Gpus => self.gpus.is_some(),
            PodRequest::Label(key, value) => {
                let mut all = self.selector.iter().chain(self.affinity.iter().flatten());
                all.any(|(own, _)| own.key == key && own.values.iter().any(|own| own == value))
            }
        }
    }
}
