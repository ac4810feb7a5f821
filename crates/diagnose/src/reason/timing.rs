//! What the order of events says. The order of lines says nothing: logs come sorted either way.

use jiff::SignedDuration;
use poolkeeper_faults::Course;
use poolkeeper_model::evidence::{Dossier, Evidence, Suspicion};

/// Symptoms go on for a moment after what caused them has ended.
pub(super) const AFTERMATH: SignedDuration = SignedDuration::from_secs(30);

pub(super) fn is_over(suspicion: &Suspicion, course: &Course, dossier: &Dossier) -> bool {
    let failures = &suspicion.failures;
    let mut successes = dossier.sightings(course.ended_by);
    successes.extend(&suspicion.successes);
    if successes.iter().any(|success| comes_after(success, failures, SignedDuration::ZERO)) {
        return true;
    }
    let Some(patience) = course.recurs_within else { return false };
    let silences = failures.iter().filter_map(|failure| {
        dossier.last_heard.get(failure.speaker.as_ref()?)?.since(failure.last_seen()?)
    });
    silences.min().is_some_and(|silence| silence.is_positive() && silence.unsigned_abs() > patience)
}

/// Whether `later` was last seen after all of `others` that it can be compared with, and there
/// are some. It may be early by `slack`.
pub(super) fn comes_after(later: &Evidence, others: &[&Evidence], slack: SignedDuration) -> bool {
    let gaps = others.iter().filter_map(|other| later.last_seen()?.since(other.last_seen()?));
    gaps.min().is_some_and(|gap| gap > -slack)
}
