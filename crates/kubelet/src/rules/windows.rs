//! What only a Windows kubelet takes, and what only a Windows kubelet refuses.

use poolkeeper_source::Span;

use super::common::one_of;
use crate::{Effective, Impact, Problem, Topic, flags, go};

const PRIORITY_CLASSES: &[&str] = &[
    "IDLE_PRIORITY_CLASS",
    "BELOW_NORMAL_PRIORITY_CLASS",
    "NORMAL_PRIORITY_CLASS",
    "ABOVE_NORMAL_PRIORITY_CLASS",
    "HIGH_PRIORITY_CLASS",
    "REALTIME_PRIORITY_CLASS",
];
const LINUX_FIELDS: [&str; 2] = ["singleProcessOOMKill", "userNamespaces"];

enum System {
    Windows,
    /// Holds the setting that shows that the node runs Linux.
    Linux(Option<Span>),
    Unknown,
}

pub(super) fn check(config: &Effective) -> Vec<Problem> {
    let system = system_of(config);
    if let System::Windows = system {
        let fields = LINUX_FIELDS.into_iter().filter_map(|path| linux_field(config, path));
        return fields.chain(priority_class(config)).collect();
    }
    let used = flags::WINDOWS.into_iter().filter_map(|(name, _)| config.flag(name));
    let refused = used.map(|flag| {
        let message = format!("only a Windows kubelet has the flag --{}", flag.name);
        let mut problem = Problem::refusal(flag.value.span, message, "unknown on Linux")
            .about(Topic::UnknownFlag, Impact::Refusal);
        if let System::Linux(socket) = system {
            return problem.with_related(socket, "this node runs Linux").cure("Remove the flag.");
        }
        problem.downgrade(Impact::Risk, "Nothing in the input shows that this node runs Windows.");
        problem.cure(
            "Remove the flag. If the node runs Windows, set the container runtime endpoint to its \
            named pipe (npipe://) instead.",
        )
    });
    refused.collect()
}

/// Infers the operating system from the runtime's endpoint, or from a path with a drive letter.
fn system_of(config: &Effective) -> System {
    let field = config.text("containerRuntimeEndpoint").map(|field| (field.value, field.span));
    let flag = config.flag("container-runtime-endpoint").map(|flag| &flag.value);
    let endpoint = flag.and_then(|tree| Some((tree.as_str()?, tree.span))).or(field);
    let written = endpoint.filter(|(_, span)| span.is_some());
    let has_drive = |text: &str| matches!(text.as_bytes(), [drive, b':', b'\\' | b'/', ..] if drive.is_ascii_alphabetic());
    match written.and_then(|(text, span)| Some((go::url_scheme(text)?, span))) {
        Some((scheme, _)) if scheme == "npipe" => System::Windows,
        Some((scheme, span)) if scheme == "unix" => System::Linux(span),
        _ if config.flags.iter().filter_map(|flag| flag.value.as_str()).any(has_drive) => {
            System::Windows
        }
        _ => System::Unknown,
    }
}

fn linux_field(config: &Effective, path: &str) -> Option<Problem> {
    let field = config.at(path).filter(|tree| !tree.is_unknown())?;
    let message = format!("a Windows kubelet does not support `{path}`");
    Some(Problem::refusal(field.span, message, "for Linux only").cure("Remove the setting."))
}

fn priority_class(config: &Effective) -> Option<Problem> {
    let class = &config.flag("windows-priorityclass")?.value;
    one_of(class.as_str()?, class.span, "a Windows priority class", PRIORITY_CLASSES)
}
