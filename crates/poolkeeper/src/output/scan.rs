//! `scan` as text, and its change as YAML with the instructions in comments.

use anstyle::Style;
use poolkeeper_check::Reading;
use poolkeeper_check::hardening::Change;
use poolkeeper_kubelet::hardening::{Edition, Outcome, Profile, SYSCTL_FILE, Status};
use poolkeeper_kubelet::{Impact, Problem};
use poolkeeper_model::KubeletSetup;
use poolkeeper_source::Sources;
use poolkeeper_source::printable::safe;

use super::text::{self, BOLD, DIM, GREEN, RED, YELLOW, paint};

/// The statuses in the order of display, with those that need action first.
pub const STATUSES: [(Status, &str, Style); 4] = [
    (Status::Fail, "fail", RED),
    (Status::Manual, "manual", YELLOW),
    (Status::Pass, "pass", GREEN),
    (Status::NotApplicable, "not-applicable", DIM),
];
const DETAIL_COLUMN: usize = 34;

pub struct Report<'a> {
    pub reading: &'a Reading,
    pub profile: Profile,
    pub scanned: Vec<Scanned<'a>>,
    pub change: Option<Change>,
    /// Each node of a cluster that gave no answer, with the reason.
    pub unscanned: &'a [(String, String)],
}

pub struct Scanned<'a> {
    /// A name that is unique in the input.
    pub name: String,
    pub setup: &'a KubeletSetup,
    pub edition: Edition,
    pub outcomes: Vec<Outcome>,
}

impl Scanned<'_> {
    pub fn count(&self, status: Status) -> usize {
        self.outcomes.iter().filter(|outcome| outcome.status == status).count()
    }

    pub fn refusal(&self) -> Option<&Problem> {
        self.setup.problems.iter().find(|problem| problem.impact == Impact::Refusal)
    }
}

pub fn profile_name(profile: Profile) -> &'static str {
    match profile {
        Profile::Cis => "cis",
        Profile::Strict => "strict",
    }
}

pub fn text(report: &Report) -> String {
    let sections = report.scanned.iter().map(|scanned| section(scanned, report));
    let mut out =
        Vec::from_iter(sections).join("\n") + &text::blind_spots(&report.reading.blind_spots);
    if report.scanned.iter().any(|scanned| scanned.count(Status::Fail) > 0) {
        out += "Run with --remediate to get one validated change that fixes the controls that are \
                safe to fix.\n";
    }
    out
}

fn section(scanned: &Scanned, report: &Report) -> String {
    let (name, profile) = (paint(BOLD, &safe(&scanned.name)), profile_name(report.profile));
    let mut out = format!("{name}  (profile {profile}, edition {})\n", scanned.edition);
    for (status, word, style) in
        STATUSES.into_iter().filter(|(status, ..)| scanned.count(*status) > 0)
    {
        out += &format!("\n{}\n", paint(style, word));
        out.extend(
            scanned
                .outcomes
                .iter()
                .filter(|outcome| outcome.status == status)
                .map(|outcome| row(outcome, &report.reading.sources)),
        );
    }
    if let Some(problem) = scanned.refusal() {
        out += &format!(
            "\n{}: the kubelet does not start with this configuration: {}\n",
            paint(RED, "error"),
            safe(&problem.message)
        );
    }
    let counts = STATUSES
        .map(|(status, word, _)| format!("{} {}", scanned.count(status), word.replace('-', " ")));
    format!("{out}\n{}.\n", counts.join(", "))
}

fn row(outcome: &Outcome, sources: &Sources) -> String {
    let mut detail = outcome.detail.clone();
    if let Some((span, _)) =
        outcome.span.filter(|_| outcome.status == Status::Fail).map(|span| sources.outermost(span))
    {
        let file = &sources[span.file];
        detail += &format!(" ({}:{})", super::path(&file.path), file.position(span.start).line);
    }
    let head = format!("  {:8}{}", outcome.number.unwrap_or("-"), outcome.control.id);
    let lines = text::wrap(&detail, DETAIL_COLUMN).join(&format!("\n{:DETAIL_COLUMN$}", ""));
    format!("{head:DETAIL_COLUMN$}{lines}\n")
}

/// The settings are the first document, which is the only one that a kubelet reads.
pub fn change(report: &Report, change: &Change) -> String {
    let comment = |text: &str, indent: &str| {
        format!("# {}\n", text::wrap(text, 6).join(&format!("\n# {indent}")))
    };
    let name = report.scanned.first().map_or("", |scanned| &scanned.name);
    let fixed = Vec::from_iter(change.remedy.fixed.iter().map(|control| control.id)).join(", ");
    let mut out = match (fixed.is_empty(), change.remedy.left_out.is_empty()) {
        (true, true) => comment(&format!("No control fails for {name}."), ""),
        (true, false) => {
            comment(&format!("No failing control can be fixed safely for {name}."), "")
        }
        (false, _) => comment(&format!("For {name}, this change fixes {fixed}."), ""),
    };
    for omitted in &change.remedy.left_out {
        let hint = if omitted.is_risky {
            format!(" To fix it anyway, pass --accept-risk={}.", omitted.control.id)
        } else {
            String::new()
        };
        out += &comment(
            &format!("Not fixed: {}, because {}.{hint}", omitted.control.id, omitted.reason),
            "  ",
        );
    }
    let Some((settings, prerequisites)) = change.files.split_last() else { return out };
    out += "#\n";
    out.extend(change.instructions.iter().map(|line| {
        if line.starts_with(' ') { format!("# {}\n", safe(line)) } else { comment(line, "") }
    }));
    out += &settings.text;
    for file in prerequisites {
        let content = String::from_iter(file.text.lines().map(|line| format!("  {line}\n")));
        out += &format!("---\npath: {SYSCTL_FILE}\ncontent: |\n{content}");
    }
    out
}
