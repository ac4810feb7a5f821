//! From evidence to causes: every fault makes its case, time ends some cases, more exact
//! faults replace vaguer ones, and what no case accounts for stays unexplained.

mod cause;
mod timing;
mod unexplained;

use std::cmp::Reverse;

use poolkeeper_faults::{Detection, Fault};
use poolkeeper_model::evidence::{Confidence, Dossier, Evidence, Suspicion};

use timing::Standing;

pub use cause::{Cause, Symptom};
pub use unexplained::Unexplained;

#[derive(Debug, Default)]
pub struct Diagnosis {
    /// Faults that are still going on, best first.
    pub causes: Vec<Cause>,
    pub recovered: Vec<Cause>,
    pub unexplained: Vec<Unexplained>,
}

/// One fault's case against one node.
struct Case<'a> {
    fault: &'static Fault,
    detection: &'static Detection,
    suspicion: Suspicion<'a>,
    standing: Standing,
}

pub(crate) fn diagnose(dossiers: &[Dossier]) -> Diagnosis {
    let mut diagnosis = Diagnosis::default();
    for dossier in dossiers {
        let cases = cases(dossier);
        diagnosis.unexplained.extend(unexplained::in_dossier(dossier, &cases));
        let left = cases.iter().filter(|case| !cases.iter().any(|it| it.replaces(case)));
        let (mut over, ongoing): (Vec<_>, Vec<_>) = left.partition(|case| case.is_over());
        // A mere possibility that is over is not worth a line.
        over.retain(|case| case.confidence() > Confidence::Possible);
        diagnosis.causes.extend(cause::sum_up(dossier, &ongoing));
        diagnosis.recovered.extend(cause::sum_up(dossier, &over));
    }
    // Of equally sure causes, the one that accounts for more kinds of trouble comes first.
    diagnosis
        .causes
        .sort_by_key(|cause| (Reverse(cause.confidence), Reverse(cause.explains.len())));
    diagnosis.unexplained.sort_by_key(|it| Reverse(it.evidence.count));
    diagnosis
}

fn cases(dossier: &Dossier) -> Vec<Case<'_>> {
    let mut cases = Vec::new();
    for &fault in poolkeeper_faults::all() {
        let Some(detection) = &fault.detection else { continue };
        cases.extend((detection.judge)(dossier).into_iter().map(|suspicion| {
            let standing = timing::standing(&suspicion, detection.course, dossier);
            Case { fault, detection, suspicion, standing }
        }));
    }
    cases
}

fn is_among(evidence: &Evidence, cited: &[&Evidence]) -> bool {
    cited.iter().any(|&it| std::ptr::eq(it, evidence))
}

impl Case<'_> {
    fn is_over(&self) -> bool {
        self.standing == Standing::Over
    }

    fn confidence(&self) -> Confidence {
        match self.standing {
            Standing::Stale => Confidence::Possible,
            _ => self.suspicion.confidence,
        }
    }

    /// A case that is only possible replaces nothing.
    fn replaces(&self, other: &Case) -> bool {
        let is_same_line = |a: &Evidence, b: &Evidence| {
            (&a.quote.path, a.quote.line) == (&b.quote.path, b.quote.line)
        };
        let rests_on =
            |it: &&Evidence| self.suspicion.failures.iter().any(|own| is_same_line(own, it));
        let refines = || {
            self.detection.refines.contains(&other.fault)
                && other.suspicion.failures.iter().all(rests_on)
        };
        let masks = || {
            self.detection.course.masks.contains(&other.fault)
                && (self.standing == Standing::Ongoing || other.standing != Standing::Ongoing)
        };
        self.fault != other.fault
            && self.suspicion.confidence >= Confidence::Likely
            && (refines() || masks())
    }
}
