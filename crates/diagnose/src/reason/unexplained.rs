//! Errors that no case accounts for. They are never dropped and never guessed at.

use jiff::SignedDuration;
use poolkeeper_faults::signs::health::NODE_IS_UP;
use poolkeeper_model::evidence::{Dossier, Evidence, Fact, Role, Subject};

use super::Case;
use super::timing::patience;

/// A boot's errors go on for a moment after the node is up.
const AFTERMATH: SignedDuration = SignedDuration::from_secs(30);

#[derive(Debug)]
pub struct Unexplained {
    pub subject: Subject,
    pub evidence: Evidence,
}

pub(super) fn in_dossier(dossier: &Dossier, cases: &[Case]) -> Vec<Unexplained> {
    let is_up = dossier.sightings(NODE_IS_UP);
    let is_boot_noise = |evidence: &Evidence| {
        matches!(evidence.fact, Fact::Said { sign, .. } if sign.role == Role::BootSymptom)
            && is_up.iter().any(|up| up.comes_after(&[evidence], -AFTERMATH))
    };
    let errors = dossier.evidence.iter().filter(|it| it.is_error && !is_boot_noise(it));
    errors
        .filter(|evidence| !cases.iter().any(|case| case.accounts_for(evidence)))
        .map(|evidence| Unexplained {
            subject: dossier.subject.clone(),
            evidence: evidence.clone(),
        })
        .collect()
}

impl Case<'_> {
    fn accounts_for(&self, evidence: &Evidence) -> bool {
        let mut cited = self.suspicion.failures.iter().chain(&self.suspicion.support);
        cited.any(|&it| std::ptr::eq(it, evidence)) || self.explains(evidence)
    }

    /// A fault that is over does not explain a symptom that outlasts it.
    pub(super) fn explains(&self, evidence: &Evidence) -> bool {
        let Fact::Said { sign, .. } = evidence.fact else { return false };
        let course = self.detection.course;
        let outlasts = evidence.comes_after(&self.suspicion.failures, patience(course));
        course.symptoms.contains(&sign) && !(self.is_over() && outlasts)
    }
}
