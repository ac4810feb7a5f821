//! The taints that a node registers with.

use std::sync::LazyLock;

use poolkeeper_source::Node;
use regex::Regex;

use super::one_of;
use crate::Problem;
use crate::settings::Settings;

const EFFECTS: &[&str] = &["NoSchedule", "PreferNoSchedule", "NoExecute"];
const NAME: &str = "[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?";
const DNS_LABEL: &str = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";

static KEY: LazyLock<Regex> =
    LazyLock::new(|| whole(&format!(r"({DNS_LABEL}(\.{DNS_LABEL})*/)?{NAME}")));
static VALUE: LazyLock<Regex> = LazyLock::new(|| whole(&format!("({NAME})?")));

fn whole(pattern: &str) -> Regex {
    Regex::new(&format!("^{pattern}$")).expect("a tested constant")
}

pub(super) fn check(settings: &Settings) -> Vec<Problem> {
    settings.items("registerWithTaints").iter().flat_map(taint).flatten().collect()
}

fn taint(taint: &Node) -> [Option<Problem>; 3] {
    let part = |key: &str| {
        let entry = taint.entry(key)?;
        Some((entry.node.as_str()?, entry.span()))
    };
    let named = |key: &str, pattern: &Regex| {
        let (text, span) = part(key).filter(|(text, _)| !pattern.is_match(text))?;
        let problem =
            Problem::refusal(span, format!("\"{text}\" is not a taint's {key}"), "invalid");
        Some(problem.cure("Use up to 63 letters, digits, '-', '_' and '.', as in a label."))
    };
    let effect = part("effect")
        .filter(|(effect, _)| !effect.is_empty())
        .and_then(|(effect, span)| one_of(effect, span, "a taint's effect", EFFECTS));
    [named("key", &KEY), named("value", &VALUE), effect]
}
