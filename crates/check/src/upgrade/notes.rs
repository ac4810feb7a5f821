//! Says what could not be judged: as a warning where it concerns a pool, and else as a note.

use poolkeeper_kubelet::upgrade;
use poolkeeper_model::Unchecked;
use poolkeeper_model::upgrade::ProgramRelease;

use super::start::{FIRST_WITHOUT_CGROUP_V1, Row};
use super::survey::Survey;
use crate::reading::Reading;

pub(super) fn add_warnings(survey: &Survey, reading: &mut Reading) {
    let target = survey.target;
    let of_rows = survey.rows.iter().filter_map(|row| {
        let gap = row
            .gap
            .as_ref()
            .filter(|gap| gap.from.is_some_and(|first| row.reaches(first, target)))?;
        let message = format!("{} was not fully checked for {target}: {}", row.name, gap.reason);
        Some((row, message, gap.cure))
    });
    for (row, message, cure) in of_rows.chain(of_target(survey)) {
        let span = reading.sources.outermost(row.span).0;
        reading.inventory_mut(row.root).unchecked.push(Unchecked::new(span, message, cure));
    }
}

/// What is wrong with the target itself, at the first pool that it concerns.
fn of_target(survey: &Survey) -> Option<(&Row, String, &'static str)> {
    let (target, newest) = (survey.target, upgrade::newest_known());
    let mut judged =
        survey.rows.iter().filter(|row| row.gap.as_ref().is_none_or(|gap| gap.from.is_some()));
    let oldest = judged.clone().filter(|row| row.version.is_some()).min_by_key(|row| row.version);
    if let Some(oldest) = oldest.filter(|row| row.version > Some(target)) {
        let message = format!(
            "the target version {target} is older than {}, which the oldest pool already runs, so \
            there is no upgrade to check",
            oldest.version?
        );
        return Some((
            oldest,
            message,
            "Pass a later `--target-version`. Nodes cannot be downgraded.",
        ));
    }
    if target > newest {
        let message = format!(
            "this poolkeeper knows Kubernetes up to {newest}, so later changes, up to {target}, \
            were not checked"
        );
        let cure = "Upgrade poolkeeper, or pass a `--target-version` that this poolkeeper knows.";
        return Some((judged.next()?, message, cure));
    }
    let row = judged.find(|row| row.has_kubelet && row.reaches(target, target))?;
    let message = format!(
        "kubelet settings were not fully checked: poolkeeper has no data for kubelet {target}"
    );
    (!upgrade::has_table(target)).then_some((row, message, "Pass a later `--target-version`."))
}

pub(super) fn notes(survey: &Survey) -> Vec<String> {
    let (target, mut notes) = (survey.target, Vec::new());
    let mut moving = survey.rows.iter().filter(|row| row.reaches(target, target));
    if moving.clone().any(|row| row.has_kubelet) {
        notes.extend(upgrade::caveats(&survey.versions));
    }
    let pools = match moving.clone().filter(|row| row.needs_new_image).count() {
        0 => None,
        1 => Some("1 pool has".to_owned()),
        count => Some(format!("{count} pools have")),
    };
    notes.extend(pools.map(|pools| {
        format!(
            "{pools} an image whose name includes the current Kubernetes version; change the image \
            whenever you upgrade the version"
        )
    }));
    if target >= FIRST_WITHOUT_CGROUP_V1 && moving.any(|row| row.has_unseen_system) {
        notes.push(format!(
            "the input does not show the machines' cgroup version or containerd version, and \
            Kubernetes {target} needs recent versions of both; `check --cluster --target-version \
            {target}` checks them"
        ));
    }
    if let Some(oldest) = ProgramRelease::oldest_karpenter_for(target)
        && survey.lacks_karpenter_release
    {
        notes.push(format!(
            "the Karpenter version is not in the input; Kubernetes {target} needs Karpenter \
            {oldest} or later"
        ));
    }
    match survey.rows.iter().filter(|row| row.version > Some(target)).count() {
        0 => {}
        1 => notes.push(format!(
            "1 pool is already newer than {target}, so it was checked only at its current version"
        )),
        count => notes.push(format!(
            "{count} pools are already newer than {target}, so they were checked only at their \
            current versions"
        )),
    }
    notes
}
