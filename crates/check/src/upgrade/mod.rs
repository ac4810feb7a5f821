//! Judges the input at each version on the way to a target, with the rules that judge it today.
//!
//! `survey` finds where each pool starts, and what cannot be judged. `advance` moves the model to
//! one version. `findings` keeps what is new there, and `table` makes the table of pools.

mod advance;
mod findings;
mod images;
pub(crate) mod karpenter;
mod nodes;
mod notes;
mod scripts;
mod start;
mod survey;
mod table;
mod users;
mod workloads;

use std::mem::take;

use poolkeeper_kubelet::Version;
use poolkeeper_model::upgrade::NodeGroup;

use crate::policy::Config;
use crate::reading::Reading;
use crate::report::Report;
use findings::Findings;
use survey::Survey;
use table::{Marks, table};
pub use table::{PoolRow, Upgrade, Verdict};

/// The report's model is left at the target.
pub(crate) fn judge(
    mut reading: Reading,
    groups: Vec<NodeGroup>,
    target: Version,
    config: &Config,
) -> (Report, Upgrade) {
    let running = nodes::read(groups, &mut reading);
    let survey = Survey::of(&mut reading, running, target);
    reading.blind_spots.splice(0..0, notes::notes(&survey));
    let mut marks = Marks::default();
    marks.record(None, &reading);
    let mut report = Report::of(reading, config);
    let mut findings = Findings::of_today(&mut report, &survey);

    let mut reading = take(&mut report.reading);
    let blind_spots = take(&mut reading.blind_spots);
    for &version in &survey.versions {
        if version == target {
            notes::add_warnings(&survey, &mut reading);
        }
        // A pinned pool is judged as it would be if it moved, and then as it is if it stays.
        for keeps_pins in [false].into_iter().chain(survey.has_pins().then_some(true)) {
            advance::to(version, keeps_pins, &survey, &mut reading);
            marks.record(Some(version), &reading);
            let mut step = Report::of(reading, config);
            findings.add(version, &mut step);
            reading = step.reading;
        }
    }
    report.reading = Reading { blind_spots, ..reading };
    findings.finish(&mut report);
    let upgrade = table(survey, &marks, &report);
    (report, upgrade)
}
