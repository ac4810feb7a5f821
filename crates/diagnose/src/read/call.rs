//! Failed requests: whom they were for, and how they failed.

use std::sync::LazyLock;

use poolkeeper_model::evidence::{Call, CallFailure, Fact, Peer};
use regex::Regex;

use super::facts::Sighting;
use super::record::Record;
use super::regex;

/// The first row that matches wins: a look-up that times out is still a failure of DNS.
static FAILURES: LazyLock<Vec<(CallFailure, Regex)>> = LazyLock::new(|| {
    let rows = [
        (CallFailure::Proxy, "proxyconnect|socks connect"),
        (CallFailure::Dns, r"dial tcp: lookup |lookup \S+ on |no such host|ENOTFOUND|EAI_AGAIN"),
        // Pagers and pastes cut this one short.
        (
            CallFailure::NoRouteToHost,
            r"dial tcp \S+ (?:connect|getsockopt): no route|no route to host",
        ),
        (CallFailure::NetworkUnreachable, r"(?:dial tcp \S+ connect: )?network is unreachable"),
        (CallFailure::Refused, r"(?:dial tcp \S+ \S+ )?connection refused|ECONNREFUSED"),
        (
            CallFailure::ConnectTimeout,
            r"dial tcp \S+ (?:i/o timeout|connect: connection timed out)|request canceled while waiting for connection|ETIMEDOUT",
        ),
        (CallFailure::UnknownAuthority, "x509: certificate signed by unknown authority"),
        (
            CallFailure::Slow,
            "context deadline exceeded|Client.Timeout exceeded|timeout awaiting response|TLS handshake timeout",
        ),
    ];
    rows.into_iter().map(|(failure, pattern)| (failure, regex(pattern))).collect()
});

static URL: LazyLock<Regex> = LazyLock::new(|| {
    regex(r#"(https?)://((\[[0-9a-fA-F:]+\]|[^\s/:"'?]{1,253})(?::[0-9]{1,5})?)([^\s"']*)"#)
});
static DIALLED: LazyLock<Regex> =
    LazyLock::new(|| regex(r"dial tcp \[?([0-9a-fA-F.:]+?)\]?:[0-9]+: "));
static API_PATH: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^/(?:api/v1/|apis/[a-z0-9.-]+/v[0-9])"));
/// Requests that only a node makes.
static NODE_REQUEST: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"/certificatesigningrequests(?:\?timeout|:|$)|/kube-node-lease/|/nodes/[^/]+/status|/nodes:?$|/nodes\?fieldSelector=metadata.name|/csinodes/|spec.nodeName|/configmaps/cluster-info",
    )
});
const NODE_PROGRAMS: &[&str] = &["kubelet", "kubeadm", "node-problem-detector"];

/// How a request failed, and where the message says so.
pub(super) fn failure(message: &str) -> Option<(CallFailure, usize)> {
    FAILURES.iter().find_map(|(failure, pattern)| Some((*failure, pattern.find(message)?.start())))
}

pub(super) fn read(record: &Record) -> Option<Sighting> {
    let message = &*record.message;
    if !message.contains("://") {
        return None;
    }
    let (failure, start) = failure(message)?;
    // Errors wrap each other, so the request that failed is the last one named before the cause.
    let url = URL.captures_iter(&message[..start]).last()?;
    let (_, [scheme, endpoint, host, path]) = url.extract();
    let host = host.trim_matches(['[', ']']);

    // A kubelet also reports on the calls of others: its probes, and the API server's webhooks.
    let is_relayed =
        ["robe failed", "robe errored", "webhook"].iter().any(|it| message[..start].contains(it));
    let is_from_node =
        record.speaker.is_some_and(|it| NODE_PROGRAMS.contains(&it)) || NODE_REQUEST.is_match(path);
    let peer = if path.starts_with("/computeMetadata/") {
        Peer::MetadataServer
    } else if scheme == "https" && API_PATH.is_match(path) && is_from_node && !is_relayed {
        Peer::ControlPlane
    } else {
        Peer::Other
    };
    let dialled = DIALLED.captures(message).and_then(|it| it[1].parse().ok());
    let address = dialled.or_else(|| host.parse().ok());
    // What is not placed is shown whole, and the rest from its cause on.
    let start = if peer == Peer::Other { 0 } else { start };
    Some(Sighting {
        fact: Fact::Call(Call { peer, endpoint: endpoint.to_owned(), address, failure }),
        start,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn call(line: &str) -> (Peer, Option<String>, CallFailure) {
        match read(&Record::parse(line)).unwrap().fact {
            Fact::Call(call) => (call.peer, call.address.map(|it| it.to_string()), call.failure),
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn the_address_is_the_one_that_was_dialled() {
        let line =
            r#"Post "https://api.example:6443/api/v1/nodes": dial tcp [fd00::2]:6443: i/o timeout"#;
        assert_eq!(
            call(line),
            (Peer::ControlPlane, Some("fd00::2".into()), CallFailure::ConnectTimeout)
        );
    }

    #[test]
    fn a_resolver_that_refuses_is_a_dns_failure() {
        let line = r#"Post "https://api.example/api/v1/nodes": dial tcp: lookup api.example on 127.0.0.53:53: read: connection refused"#;
        assert_eq!(call(line), (Peer::ControlPlane, None, CallFailure::Dns));
    }

    #[test]
    fn probes_pods_and_laptops_are_not_the_node_calling_its_control_plane() {
        for line in [
            r#"n1 kubelet[1]: "Probe failed" output="Get "https://10.244.0.5/api/v1/health": dial tcp 10.244.0.5:443: connect: connection refused""#,
            r#"Get "https://10.96.0.1/api/v1/namespaces/shop/pods": dial tcp 10.96.0.1:443: i/o timeout"#,
            r#"Get "https://172.17.0.2/api/v1/nodes?limit=500": dial tcp 172.17.0.2:443: connect: no route to host"#,
        ] {
            assert_eq!(call(line).0, Peer::Other, "{line}");
        }
    }
}
