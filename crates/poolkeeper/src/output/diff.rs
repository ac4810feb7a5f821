//! `diff` as text.

use poolkeeper_check::{Comparison, Side};
use poolkeeper_source::printable::safe;

use super::text::{self, BOLD, DIM, GREEN, RED, count, paint};

pub fn text(comparison: &Comparison) -> String {
    let Comparison { before, after, settings, other_parts, notes } = comparison;
    let mut out = format!(
        "{}\n{}\n\n",
        paint(RED, &format!("- {}", safe(&before.name))),
        paint(GREEN, &format!("+ {}", safe(&after.name)))
    );
    for change in settings {
        out += &format!("{}\n", paint(BOLD, &safe(&change.name)));
        out += &format!("  {} {}\n", paint(RED, "-"), value(change.before.as_ref()));
        out += &format!("  {} {}\n", paint(GREEN, "+"), value(change.after.as_ref()));
    }
    for (name, how) in other_parts {
        out += &format!("{} is {how}\n", paint(BOLD, &safe(name)));
    }
    let summary = match (settings.len(), other_parts.len()) {
        (0, 0) => {
            return out
                + &text::blind_spots(notes)
                + "The two configurations have the same effect.\n";
        }
        (settings, 0) => count(settings, "setting"),
        (settings, parts) => {
            format!("{} and {}", count(settings, "setting"), count(parts, "other part"))
        }
    };
    format!("{out}\n{}The two configurations differ in {summary}.\n", text::blind_spots(notes))
}

fn value(side: Option<&Side>) -> String {
    match side {
        None => paint(DIM, "not set"),
        Some(Side { value, span: None }) => format!("{} {}", safe(value), paint(DIM, "(default)")),
        Some(Side { value, .. }) => safe(value),
    }
}
