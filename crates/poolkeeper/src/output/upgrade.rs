//! `--target-version` as text: the headings and the table of `check`, and the verdict of `rollout plan`.

use poolkeeper_check::{PoolRow, Report, Upgrade, Verdict};
use poolkeeper_cluster::status::some_of;
use poolkeeper_kubelet::Version;
use poolkeeper_operator::plan;

use super::pools::table;
use super::{summary, text};

/// Past this many versions, neighbours with the same answers share a column.
const MAX_COLUMNS: usize = 6;

/// The heading of the findings that begin at a version, or of today's.
pub fn heading(since: Option<Version>) -> String {
    let words = since.map_or("Today".to_owned(), |version| format!("New at {version}"));
    format!("{}\n\n", text::paint(text::BOLD, &words))
}

pub fn pools(upgrade: &Upgrade, report: &Report) -> String {
    let columns = columns(upgrade);
    let titles = Vec::from_iter(columns.iter().map(|&(first, last)| match first == last {
        true => upgrade.versions[first].to_string(),
        false => format!("{}-{}", upgrade.versions[first], upgrade.versions[last]),
    }));
    let titles = titles.iter().map(String::as_str);
    let header =
        Vec::from_iter(["pool", "version", "today"].into_iter().chain(titles).chain(["where"]));
    let has_several_roots = summary::has_several_roots(report);
    let row = |pool: &PoolRow| {
        let version = pool.version.map_or("?".to_owned(), |version| version.to_string());
        let version = if pool.is_pinned { version + " pinned" } else { version };
        let verdicts =
            [pool.today].into_iter().chain(columns.iter().map(|own| pool.verdicts[own.0]));
        let root = pool.root.map(|root| &report.reading.roots[root]);
        let place = match root.filter(|root| has_several_roots || root.environment.is_some()) {
            Some(root) => match root.distinct_environment() {
                Some(name) => format!("{} with {name}", super::path(&root.folder)),
                None => super::path(&root.folder),
            },
            None => report.reading.place(pool.span),
        };
        let cells = verdicts.map(|verdict| cell(verdict).to_owned());
        [pool.name.clone(), version].into_iter().chain(cells).chain([place]).collect()
    };
    let count = |wanted| upgrade.pools.iter().filter(|pool| last(pool, upgrade) == wanted).count();
    let counts = [
        (Verdict::Error, "failing"),
        (Verdict::Warning, "with a warning"),
        (Verdict::NotJudged, "not checked"),
        (Verdict::Fine, "with no known fault"),
        (Verdict::Reached, "already on a later version"),
    ];
    let counts = counts
        .iter()
        .filter(|own| count(own.0) > 0)
        .map(|own| format!("{} {}", count(own.0), own.1));
    format!(
        "\n{}\n{}At {}: {}.\n",
        text::paint(text::BOLD, "Pools by version"),
        table::of(&header, upgrade.pools.iter().map(row).collect()),
        upgrade.target,
        Vec::from_iter(counts).join(", ")
    )
}

/// A pool that is at the target is what it is today.
fn last(pool: &PoolRow, upgrade: &Upgrade) -> Verdict {
    let last = pool.verdicts.last().filter(|_| pool.version != Some(upgrade.target));
    last.copied().unwrap_or(pool.today)
}

/// The first and the last index of each column's versions.
fn columns(upgrade: &Upgrade) -> Vec<(usize, usize)> {
    let all = Vec::from_iter(0..upgrade.versions.len());
    let is_alike = |&a: &usize, &b: &usize| {
        all.len() > MAX_COLUMNS
            && upgrade.pools.iter().all(|pool| pool.verdicts[a] == pool.verdicts[b])
    };
    all.chunk_by(is_alike).map(|run| (run[0], run[run.len() - 1])).collect()
}

fn cell(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Reached => "-",
        Verdict::Fine => "ok",
        Verdict::NotJudged => "?",
        Verdict::Warning => "warning",
        Verdict::Error => "FAILS",
    }
}

/// The part of `rollout plan` on the upgrade.
pub fn plan(upgrade: &plan::Upgrade) -> String {
    let verdict = match upgrade.problems.iter().any(|problem| problem.is_error) {
        true => "some kubelets would not start",
        false if upgrade.is_clear() => "no known fault would stop a kubelet",
        false => "some nodes could not be checked",
    };
    let mut out = format!("  at {}: {verdict}\n", upgrade.target);
    for problem in &upgrade.problems {
        let label = if problem.is_error { "error" } else { "warning" };
        let (since, nodes) = (problem.since, some_of(&problem.nodes));
        out += &text::field(
            label,
            &format!("From Kubernetes {since}, on {nodes}: {}", problem.message),
        );
    }
    out.extend(upgrade.not_judged.iter().map(|why| text::field("unknown", why)));
    out.extend(upgrade.notes.iter().map(|note| text::field("note", note)));
    out
}
