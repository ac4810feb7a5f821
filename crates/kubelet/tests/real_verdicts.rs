//! Our verdicts beside those of real kubelets.
//!
//! Each row of `verdicts.jsonl` is a configuration with the versions that started on it and the
//! versions that refused it.

use poolkeeper_kubelet::{Impact, Target, assess_file};
use poolkeeper_source::{Encoding, Sources};
use serde_json::Value;

fn refusals(config: &str, version: Option<&str>) -> Vec<String> {
    let (text, encoding) = match config.strip_prefix('\u{feff}') {
        Some(text) => (text, Encoding::Utf8WithBom),
        None => (config, Encoding::Utf8),
    };
    let mut sources = Sources::default();
    let file = sources.add("kubelet.conf", text.to_owned(), encoding);
    let target = Target { version: version.and_then(|it| it.parse().ok()), ..Target::default() };
    let problems = assess_file(&sources[file], target).into_iter();
    problems.filter(|it| it.impact == Impact::Refusal).map(|it| it.message).collect()
}

/// (name, configuration, version) for each version in `column`.
fn verdicts(column: &str) -> Vec<(String, String, String)> {
    let text = |value: &Value| value.as_str().expect("a string").to_owned();
    let rows =
        include_str!("verdicts.jsonl").lines().map(|line| line.parse::<Value>().expect("JSON"));
    rows.flat_map(|row| {
        let versions = text(&row[column]);
        let verdict =
            |version: &str| (text(&row["name"]), text(&row["config"]), version.to_owned());
        versions.split_whitespace().map(verdict).collect::<Vec<_>>()
    })
    .collect()
}

#[test]
fn nothing_that_starts_is_refused() {
    let mut false_alarms = Vec::new();
    let mut started = verdicts("starts");
    for (name, config, version) in &started {
        false_alarms.extend(
            refusals(config, Some(version)).pop().map(|it| format!("{name}@{version}: {it}")),
        );
    }
    started.dedup_by(|a, b| a.0 == b.0);
    for (name, config, _) in &started {
        false_alarms
            .extend(refusals(config, None).pop().map(|it| format!("{name}, no version: {it}")));
    }
    assert_eq!(false_alarms, [""; 0]);
}

#[test]
fn what_is_refused_is_found_unless_it_is_listed_as_unmodelled() {
    let mut missed: Vec<_> = verdicts("refuses")
        .into_iter()
        .filter(|(_, _, version)| !["1.23", "1.24", "1.25"].contains(&version.as_str()))
        .filter(|(_, config, version)| refusals(config, Some(version)).is_empty())
        .map(|(name, ..)| name)
        .collect();
    missed.dedup();
    assert_eq!(missed, include_str!("unmodelled.txt").lines().collect::<Vec<_>>());
}
