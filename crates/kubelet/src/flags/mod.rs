//! The kubelet's command line, read as Go's pflag reads it.

mod values;
mod words;

use poolkeeper_source::{Span, nearest};

use crate::table::Table;
use crate::{Impact, Problem, Topic, Tree, Value};

pub use words::Word;

#[derive(Debug, Clone)]
pub(crate) struct Flag {
    /// The flag's name, without its dashes.
    pub name: &'static str,
    /// The configuration field that the flag sets, if it has one.
    pub field: Option<&'static str>,
    /// The parsed value, combined with the values of earlier flags of the same name.
    pub value: Tree,
}

/// The flags whose field is not simply their name in camel case.
const RENAMED: &[(&str, &str)] = &[
    ("anonymous-auth", "authentication.anonymous.enabled"),
    ("authentication-token-webhook", "authentication.webhook.enabled"),
    ("authentication-token-webhook-cache-ttl", "authentication.webhook.cacheTTL"),
    ("client-ca-file", "authentication.x509.clientCAFile"),
    ("contention-profiling", "enableContentionProfiling"),
    ("event-qps", "eventRecordQPS"),
    ("image-gc-high-threshold", "imageGCHighThresholdPercent"),
    ("image-gc-low-threshold", "imageGCLowThresholdPercent"),
    ("kube-api-content-type", "contentType"),
    ("log-flush-frequency", "logging.flushFrequency"),
    ("log-json-info-buffer-size", "logging.options.json.infoBufferSize"),
    ("log-json-split-stream", "logging.options.json.splitStream"),
    ("log-text-info-buffer-size", "logging.options.text.infoBufferSize"),
    ("log-text-split-stream", "logging.options.text.splitStream"),
    ("manifest-url", "staticPodURL"),
    ("manifest-url-header", "staticPodURLHeader"),
    ("minimum-image-ttl-duration", "imageMinimumGCAge"),
    ("pod-manifest-path", "staticPodPath"),
    ("pod-max-pids", "podPidsLimit"),
    ("registry-qps", "registryPullQPS"),
    ("reserved-cpus", "reservedSystemCPUs"),
    ("rotate-server-certificates", "serverTLSBootstrap"),
    ("v", "logging.verbosity"),
    ("vmodule", "logging.vmodule"),
];

/// The flags that only a Windows kubelet has, in every release, with their types.
pub(crate) const WINDOWS: [(&str, &str); 2] =
    [("windows-priorityclass", "string"), ("windows-service", "bool")];

/// Lays the flags over `config`. Each replaces its field whole, except that feature gates merge.
pub(crate) fn apply(
    words: &[Word],
    table: &Table,
    config: &mut Tree,
    problems: &mut Vec<Problem>,
) -> Vec<Flag> {
    let flags = parse(words, table, problems);
    for (at, flag) in flags.iter().enumerate() {
        let is_last = flags[at + 1..].iter().all(|later| later.name != flag.name);
        let Some(field) = flag.field.filter(|_| is_last && !config.is_unknown()) else { continue };
        let slot = config.slot(field);
        if field == "featureGates" {
            slot.overlay(&flag.value);
            continue;
        }
        if slot.span.is_some() && !flag.value.is_unknown() && slot.to_json() != flag.value.to_json()
        {
            let message = format!("the flag --{} overrides `{field}`", flag.name);
            let problem = Problem::refusal(slot.span, message, "has no effect")
                .with_related(flag.value.span, "this flag takes precedence")
                .cure("Remove either the flag or the field.");
            problems.push(problem.about(Topic::Ignored, Impact::Remark));
        }
        *slot = flag.value.clone();
    }
    flags
}

fn parse(words: &[Word], table: &Table, problems: &mut Vec<Problem>) -> Vec<Flag> {
    let mut flags: Vec<Flag> = Vec::new();
    let mut words = words.iter().peekable();
    while let Some(word) = words.next() {
        if word.is_variable() {
            continue;
        }
        let Some((written, attached)) = split(&word.text) else {
            let problem = Problem::refusal(
                word.span,
                "the kubelet accepts only flags as arguments",
                "not a flag",
            );
            problems.push(problem.cure("Write a flag as `--name=value`, with two dashes."));
            continue;
        };
        let dashed = written.replace('_', "-");
        let listed = table.flags.get_key_value(dashed.as_str()).map(|(&name, &kind)| (name, kind));
        let Some((name, go_type)) =
            listed.or(WINDOWS.into_iter().find(|(name, _)| *name == dashed))
        else {
            problems.push(unknown(written, word.span, table));
            words.next_if(|next| attached.is_none() && !next.text.starts_with('-'));
            continue;
        };
        let (text, span) = match attached {
            Some(text) => (text, word.span),
            None if go_type == "bool" => ("true", word.span),
            None => match words.next() {
                Some(next) if next.span.file == word.span.file => {
                    (next.text.as_str(), word.span.to(next.span))
                }
                Some(next) => (next.text.as_str(), word.span),
                None => {
                    problems.push(Problem::refusal(
                        word.span,
                        format!("--{name} needs a value"),
                        "no value",
                    ));
                    continue;
                }
            },
        };
        // `--help` gives these flags the type of any map, though they are written differently.
        let go_type = match name {
            "eviction-hard" | "eviction-soft" => "thresholds",
            "node-labels" => "labels",
            _ => go_type,
        };
        let mut value = values::parse(text, go_type, span).unwrap_or_else(|wanted| {
            let message = format!("--{name} has a value that the kubelet cannot parse");
            let problem = Problem::refusal(span, message, format!("expected {wanted}"));
            problems.push(problem.cure(format!("Write it as {wanted}.")));
            Tree::new(Value::Unknown, Some(span))
        });
        if let Some(earlier) = flags.iter().rfind(|flag| flag.name == name) {
            value = values::accumulate(&earlier.value, value, go_type);
        }
        flags.push(Flag { name, field: field_of(name, table), value });
    }
    flags
}

/// A flag's name, and its value if the same word holds it. The only short flag is `-v`.
fn split(word: &str) -> Option<(&str, Option<&str>)> {
    if let Some(long) = word.strip_prefix("--") {
        return Some(
            long.split_once('=').map_or((long, None), |(name, value)| (name, Some(value))),
        );
    }
    let level = word.strip_prefix("-v")?;
    Some(("v", Some(level.strip_prefix('=').unwrap_or(level)).filter(|_| !level.is_empty())))
}

fn field_of(name: &str, table: &Table) -> Option<&'static str> {
    let letters = |text: &str| text.replace(['-', '.'], "").to_lowercase();
    // This flag does not override its field: either of the two turns the feature on.
    if name == "seccomp-default" {
        return None;
    }
    let renamed = RENAMED.iter().find(|(flag, _)| *flag == name);
    let wanted = letters(renamed.map_or(name, |(_, field)| field));
    table.fields.keys().copied().find(|field| letters(field) == wanted)
}

fn unknown(name: &str, span: Span, table: &Table) -> Problem {
    let last_seen = Table::all().rfind(|other| other.flags.contains_key(name));
    let cure = match (last_seen, field_of(name, table), nearest(name, table.flags.keys().copied()))
    {
        (Some(other), ..) if other.version < table.version => {
            format!("Remove the flag. The last version known to have it is {}.", other.version)
        }
        (Some(_), ..) => "Remove the flag, or upgrade the kubelet first.".to_owned(),
        (None, _, Some(suggestion)) => format!("Write `--{suggestion}`."),
        (None, Some(field), _) => format!("Set `{field}` in the configuration file."),
        (None, None, None) => "Remove the flag.".to_owned(),
    };
    Problem::refusal(
        span,
        format!("kubelet {} has no flag --{name}", table.version),
        "unknown flag",
    )
    .about(Topic::UnknownFlag, Impact::Refusal)
    .cure(cure)
    .version_bound()
    .may_be_accepted_if(last_seen.is_none())
}
