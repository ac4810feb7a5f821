//! What the kubelet calls: the runtime, the API server and a trace collector. Also how it
//! registers its node.

use super::common::{apply_all, needs_gate, one_of};
use crate::{Effective, Problem, Tree, go};

const EFFECTS: &[&str] = &["NoSchedule", "PreferNoSchedule", "NoExecute"];
const FIRST_MINOR_DIALLING_LAZILY: u16 = 31;

pub(super) fn check(config: &Effective) -> Vec<Problem> {
    let endpoints = ["containerRuntimeEndpoint", "imageServiceEndpoint"]
        .map(|path| runtime_endpoint(config, path));
    let taints = config.items("registerWithTaints").iter().flat_map(taint);
    endpoints
        .into_iter()
        .chain(taints)
        .flatten()
        .chain(apply_all(&[tracing, request_timeout, no_burst], config))
        .collect()
}

fn runtime_endpoint(config: &Effective, path: &str) -> Option<Problem> {
    let endpoint = config.text(path)?;
    if endpoint.value.is_empty() && path == "containerRuntimeEndpoint" {
        return Some(endpoint.refuse(format!("`{path}` cannot be empty"), "empty"));
    }
    // A named pipe is how a Windows kubelet reaches its runtime.
    go::url_scheme(endpoint.value).filter(|scheme| scheme != "unix" && scheme != "npipe")?;
    let problem = endpoint.refuse(format!("`{path}` must be a Unix socket"), "not a Unix socket");
    Some(problem.cure("Write it like unix:///run/containerd/containerd.sock."))
}

/// Only a flag or an old kubelet's drop-in can leave `kubeAPIBurst` at zero.
fn no_burst(config: &Effective) -> Option<Problem> {
    config.int("kubeAPIQPS").filter(|rate| rate.value > 0)?;
    let zero = config.int("kubeAPIBurst").filter(|burst| burst.value == 0)?;
    Some(zero.refuse("`kubeAPIBurst` cannot be zero while `kubeAPIQPS` is above zero", "zero"))
}

fn request_timeout(config: &Effective) -> Option<Problem> {
    let timeout =
        config.duration("runtimeRequestTimeout").filter(|timeout| timeout.value <= 1_000)?;
    Some(timeout.refuse(
        "`runtimeRequestTimeout` is too short for the container runtime to answer",
        "too short",
    ))
}

fn tracing(config: &Effective) -> Option<Problem> {
    let tracing = config.at("tracing").filter(|tree| !tree.is_unknown())?;
    needs_gate(config, "KubeletTracing", "`tracing`", tracing.span).or_else(|| {
        let endpoint = config.text("tracing.endpoint")?;
        let (scheme, rest) = match endpoint.value.split_once("//") {
            Some((_, rest)) => (go::url_scheme(endpoint.value).unwrap_or_default(), rest),
            None => ("dns".to_owned(), endpoint.value),
        };
        let host = rest.split(['/', '?', '#']).next().unwrap_or(rest);
        let port = host
            .rsplit(']')
            .next()
            .and_then(|tail| tail.rsplit_once(':'))
            .map_or("", |(_, port)| port);
        // In `dns://host`, the host is the DNS server, and what to look up is missing.
        let names_only_a_resolver =
            scheme == "dns" && rest != endpoint.value && rest.trim_end_matches('/') == host;
        let is_valid = matches!(scheme.as_str(), "dns" | "unix" | "unix-abstract")
            && !host.contains(' ')
            && port.chars().all(|c| c.is_ascii_digit())
            && !(names_only_a_resolver && config.minor() < FIRST_MINOR_DIALLING_LAZILY);
        let problem = endpoint.refuse("`tracing.endpoint` is not a gRPC address", "cannot be used");
        (!is_valid).then(|| problem.cure("Write host:port with no http://, or a unix:// address."))
    })
}

fn taint(taint: &Tree) -> [Option<Problem>; 4] {
    let part = |key: &str| match taint.at(key) {
        Some(tree) => Some((tree.as_str()?, tree.span)),
        None => Some(("", taint.span)),
    };
    let named = |key: &str, is_valid: fn(&str) -> bool| {
        let (text, span) = part(key).filter(|(text, _)| !is_valid(text))?;
        let problem =
            Problem::refusal(span, format!("\"{text}\" is not a valid taint {key}"), "invalid");
        Some(problem.cure("Use up to 63 letters, digits, '-', '_' and '.', as in a label."))
    };
    let effect = part("effect")
        .filter(|(effect, _)| !effect.is_empty())
        .and_then(|(effect, span)| one_of(effect, span, "a valid taint effect", EFFECTS));
    let time = taint.at("timeAdded").filter(|time| !time.is_unknown()).map(|time| {
        Problem::refusal(time.span, "a taint cannot be registered with `timeAdded`", "not allowed")
            .cure("Remove `timeAdded`.")
    });
    [named("key", go::is_qualified_name), named("value", go::is_label_value), effect, time]
}
