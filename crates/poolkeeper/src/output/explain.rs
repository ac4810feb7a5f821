//! `explain` and `test-faults` as text.

use poolkeeper_faults::{Fault, Remedy};
use poolkeeper_source::printable::safe;

use super::text::{self, BOLD, GREEN, RED, count, paint};

pub fn list(faults: &[&Fault]) -> String {
    table(&Vec::from_iter(faults.iter().map(|fault| (fault.id, safe(fault.summary)))))
}

pub fn areas() -> String {
    let row = |(name, faults, summary)| (name, format!("{faults:3}  {summary}"));
    table(&Vec::from_iter(counted_areas().map(row)))
}

/// Each area's name, its number of faults and its summary.
pub(super) fn counted_areas() -> impl Iterator<Item = (&'static str, usize, &'static str)> {
    poolkeeper_faults::all().chunk_by(|a, b| a.area() == b.area()).map(|faults| {
        let known = poolkeeper_faults::areas().iter().find(|area| area.name == faults[0].area());
        (faults[0].area(), faults.len(), known.map_or("Your own faults.", |area| &area.summary))
    })
}

fn table(rows: &[(&str, String)]) -> String {
    let width = rows.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    let row = |(name, text): &(&str, String)| {
        format!("{}  {text}\n", paint(BOLD, &format!("{name:width$}")))
    };
    rows.iter().map(row).collect()
}

pub fn tested(faults: usize, examples: usize, failures: &[String]) -> String {
    let lines =
        failures.iter().map(|failure| format!("{} {}\n", paint(RED, "failed"), safe(failure)));
    let verdict = match failures.len() {
        0 => paint(GREEN, "all passed"),
        failed => paint(RED, &format!("{failed} failed")),
    };
    let (examples, faults) = (count(examples, "example"), count(faults, "fault"));
    String::from_iter(lines) + &format!("{examples} of {faults}: {verdict}.\n")
}

pub fn details(fault: &Fault) -> String {
    let mut out = format!("{}\n", paint(BOLD, fault.id));
    for text in [fault.summary, fault.description].into_iter().filter(|text| !text.is_empty()) {
        out += &(text::paragraph(text) + "\n");
    }
    out += &text::field("cure", fault.cure);
    for advice in &fault.advice {
        out.extend(advice.cure.map(|cure| text::field("", &format!("{}: {cure}", advice.scope()))));
    }
    out += &text::command("confirm", fault.confirm);
    for advice in &fault.advice {
        out.extend(
            advice.confirm.map(|own| text::command("", &format!("{}: {own}", advice.scope()))),
        );
    }
    for (at, (set, when)) in fault.checked.iter().enumerate() {
        out +=
            &text::field(if at == 0 { "checked" } else { "" }, &format!("{}: {when}", set.title()));
    }
    if fault.is_recognised() {
        let names = Vec::from_iter(fault.failure_mode.symptoms.iter().map(|signal| signal.name));
        out.extend((!names.is_empty()).then(|| text::field("explains", &names.join(", "))));
        out += &text::field("repair", remedy(fault.remedy));
    }
    out + &text::field("found by", &found_by(fault).join(", "))
}

fn remedy(remedy: Remedy) -> &'static str {
    match remedy {
        Remedy::RestartRuntime => "Restarting the container runtime may repair an affected node.",
        Remedy::RestartKubelet => "Restarting the kubelet may repair an affected node.",
        Remedy::ReplaceMachine => "Replacing the machine may repair an affected node.",
        Remedy::ReplacingCannotCure => "Replacing the machine does not help.",
    }
}

pub(super) fn found_by(fault: &Fault) -> Vec<&'static str> {
    let commands = [(!fault.rules.is_empty(), "check"), (fault.is_recognised(), "diagnose")];
    commands.into_iter().filter_map(|(finds, command)| finds.then_some(command)).collect()
}
