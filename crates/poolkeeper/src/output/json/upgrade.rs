use poolkeeper_check::{PoolRow, Report, Upgrade, Verdict};
use poolkeeper_operator::plan;
use poolkeeper_source::printable::safe;
use serde_json::{Value, json};

use super::{location, path, safe_strings};

pub(super) fn of_check(upgrade: &Upgrade, report: &Report) -> Value {
    let pool = |pool: &PoolRow| {
        let verdicts = upgrade.versions.iter().zip(&pool.verdicts);
        json!({
            "name": safe(&pool.name),
            "platform": pool.platform.map(|platform| platform.name()),
            "location": location(pool.span, &report.reading.sources),
            "root": pool.root.map(|root| path(&report.reading.roots[root].folder)),
            "environment": pool.root.and_then(|root| Some(safe(&report.reading.roots[root].environment.as_ref()?.name))),
            "version": pool.version.map(|version| version.to_string()),
            "pinned": pool.is_pinned,
            "today": name(pool.today),
            "versions": Value::from_iter(verdicts.map(|(version, &verdict)| (version.to_string(), name(verdict)))),
            "not_judged": pool.gap.as_deref().map(safe),
        })
    };
    json!({
        "target": upgrade.target.to_string(),
        "versions": Value::from_iter(upgrade.versions.iter().map(ToString::to_string)),
        "pools": Value::from_iter(upgrade.pools.iter().map(pool)),
    })
}

fn name(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Reached => "reached",
        Verdict::Fine => "ok",
        Verdict::NotJudged => "not-judged",
        Verdict::Warning => "warning",
        Verdict::Error => "error",
    }
}

pub(super) fn of_plan(upgrade: &plan::Upgrade) -> Value {
    let problem = |problem: &plan::UpgradeProblem| {
        json!({
            "since": problem.since.to_string(),
            "severity": if problem.is_error { "error" } else { "warning" },
            "message": safe(&problem.message),
            "nodes": problem.nodes,
        })
    };
    json!({
        "target": upgrade.target.to_string(),
        "problems": Value::from_iter(upgrade.problems.iter().map(problem)),
        "not_judged": safe_strings(&upgrade.not_judged),
        "notes": safe_strings(&upgrade.notes),
    })
}
