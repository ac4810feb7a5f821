//! The kubelet's own log, and the logs of containers.

use poolkeeper_source::duration::SECOND;

use super::common::{apply_all, choice, needs_gate, not_a_quantity};
use crate::{Effective, Problem, Tree, Value, quantity};

const FORMAT: &str = "logging.format";
const FIRST_MINOR_WITH_FLUSH_TICKER: u16 = 24;
const MODULES: &str = "logging.vmodule";

pub(super) fn check(config: &Effective) -> Vec<Problem> {
    let mut problems = apply_all(
        &[format, modules_need_text, flush_frequency, size, monitor_interval, folder],
        config,
    );
    problems.extend(config.items(MODULES).iter().filter_map(module));
    problems.extend(["json", "text"].into_iter().filter_map(|format| buffer(config, format)));
    problems
}

fn format(config: &Effective) -> Option<Problem> {
    let format = config.text(FORMAT).filter(|format| format.value != "text")?;
    choice(config, FORMAT, &["text", "json"])
        .or_else(|| needs_gate(config, "LoggingBetaOptions", "the JSON log format", format.span))
}

fn modules_need_text(config: &Effective) -> Option<Problem> {
    config.items(MODULES).first()?;
    let format = config.text(FORMAT).filter(|format| format.value == "json")?;
    let problem = Problem::refusal(
        config.key_span(MODULES),
        format!("`{MODULES}` needs the text format"),
        "set here",
    );
    Some(problem.with_related(format.span, "a different format is set here"))
}

fn module(item: &Tree) -> Option<Problem> {
    let pattern = item.at("filePattern").map_or(Some(""), Tree::as_str)?;
    let is_too_high =
        |verbosity: &Tree| matches!(verbosity.value, Value::Int(level) if level > i32::MAX.into());
    let message = format!(
        "an item of `{MODULES}` needs a pattern with no `=` or `,`, and a level below 2^31"
    );
    (pattern.is_empty()
        || pattern.contains(['=', ','])
        || item.at("verbosity").is_some_and(is_too_high))
    .then(|| Problem::refusal(item.span, message, "not allowed"))
}

fn buffer(config: &Effective, format: &str) -> Option<Problem> {
    let path = format!("logging.options.{format}.infoBufferSize");
    let size = config.at(&path).filter(|size| match &size.value {
        Value::Text(text) => quantity::parse(text.trim()) != Some(0.0),
        Value::Int(bytes) => *bytes != 0,
        other => matches!(other, Value::Float(_)),
    })?;
    needs_gate(config, "LoggingAlphaOptions", &format!("`{path}`"), size.span)
}

fn flush_frequency(config: &Effective) -> Option<Problem> {
    let period = config
        .duration("logging.flushFrequency")
        .filter(|period| period.value <= 0 && config.minor() >= FIRST_MINOR_WITH_FLUSH_TICKER)?;
    Some(period.refuse("`logging.flushFrequency` must be above zero", "too short"))
}

fn size(config: &Effective) -> Option<Problem> {
    const PATH: &str = "containerLogMaxSize";
    let size = config.text(PATH)?;
    match quantity::parse(size.value) {
        None => Some(not_a_quantity(size.span, PATH, size.value)),
        Some(_) if !quantity::is_plain_integer(size.value) => {
            let problem = size.refuse(
                format!("`{PATH}` must be a small whole number in the unit that you use"),
                "invalid size",
            );
            Some(problem.cure("Choose another unit, such as 1536Mi for 1.5Gi."))
        }
        Some(_) => None,
    }
}

fn monitor_interval(config: &Effective) -> Option<Problem> {
    let interval = config
        .duration("containerLogMonitorInterval")
        .filter(|interval| interval.value < 3 * SECOND)?;
    Some(interval.refuse("`containerLogMonitorInterval` must be at least 3s", "too short"))
}

fn folder(config: &Effective) -> Option<Problem> {
    let is_clean = |path: &str| {
        path == "/"
            || path.strip_prefix('/').is_some_and(|relative| {
                relative.split('/').all(|part| !matches!(part, "" | "." | ".."))
            })
    };
    let path =
        config.text("podLogsDir").filter(|path| !path.value.is_ascii() || !is_clean(path.value))?;
    let problem =
        path.refuse("`podLogsDir` must be a clean, absolute path in ASCII", "invalid path");
    Some(problem.cure("Write it like /var/log/pods, with no `..` and no slash at the end."))
}
