//! Controls on who may call the kubelet.

use poolkeeper_source::duration;
use serde_json::json;

use crate::hardening::control::{Control, Numbers, Status, Subject, Verdict};
use crate::{Distribution, Version};

const CLIENT_CA: &str = "authentication.x509.clientCAFile";
const IDLE_TIMEOUT: &str = "streamingConnectionIdleTimeout";
const FIRST_IGNORING_IDLE_TIMEOUT: Version = Version { minor: 34 };

pub(super) static CONTROLS: &[Control] = &[
    Control {
        id: "anonymous-auth",
        title: "The kubelet rejects anonymous requests",
        numbers: Numbers::of("4.2.1", "4.2.1", "4.2.2"),
        judge: |subject| subject.must_be("authentication.anonymous.enabled", false),
        fix: |_| Ok(json!({"authentication": {"anonymous": {"enabled": false}}})),
        risk: |subject| {
            let risk = "without a client CA, the API server also counts as anonymous, so logs and \
                exec would fail while the node stays Ready";
            subject.config.nonempty_text(CLIENT_CA).is_none().then_some(risk)
        },
        ..Control::DEFAULT
    },
    Control {
        id: "authorization",
        title: "The kubelet asks the API server to authorise each request",
        numbers: Numbers::of("4.2.2", "4.2.2", "4.2.3"),
        judge: |subject| {
            Some(Verdict::on(
                "authorization.mode",
                subject.config.text("authorization.mode")?,
                |&mode| mode != "AlwaysAllow",
            ))
        },
        fix: |_| {
            Ok(
                json!({"authentication": {"webhook": {"enabled": true}}, "authorization": {"mode": "Webhook"}}),
            )
        },
        risk: |_| {
            Some(
                "the API server and every metrics scraper first need RBAC permissions for the \
                kubelet's API",
            )
        },
        ..Control::DEFAULT
    },
    Control {
        id: "client-ca",
        title: "The kubelet can verify client certificates",
        numbers: Numbers::of("4.2.3", "4.2.3", "4.2.4"),
        tailorable_fields: &[CLIENT_CA],
        judge: |subject| {
            let path = subject.config.text(CLIENT_CA)?;
            let detail = format!(
                "`{CLIENT_CA}` is {}",
                if path.value.is_empty() { "not set" } else { path.value }
            );
            Some(Verdict::at(path.span, !path.value.is_empty(), detail))
        },
        fix: |_| {
            Err(
                "a missing CA file stops the kubelet and a wrong one breaks exec, so you must give \
                the file's path in a tailoring file",
            )
        },
        ..Control::DEFAULT
    },
    Control {
        id: "read-only-port",
        title: "The unauthenticated read-only port is closed",
        numbers: Numbers::of("4.2.4", "4.2.4", "4.2.5"),
        judge: |subject| {
            Some(Verdict::on("readOnlyPort", subject.config.int("readOnlyPort")?, |&port| {
                port == 0
            }))
        },
        fix: |_| Ok(json!({"readOnlyPort": 0})),
        risk: |_| {
            Some(
                "monitoring tools that read this port would stop working, with no sign of that on \
                the node",
            )
        },
        ..Control::DEFAULT
    },
    Control {
        id: "stream-timeout",
        title: "Idle exec and port-forward streams are closed",
        numbers: Numbers::of("4.2.5", "4.2.5", "4.2.6"),
        tailorable_fields: &[IDLE_TIMEOUT],
        judge: stream_timeout,
        fix: |_| Ok(json!({IDLE_TIMEOUT: "4h"})),
        ..Control::DEFAULT
    },
    Control {
        id: "iptables-chains",
        title: "The kubelet manages its own iptables chains",
        numbers: Numbers::of("4.2.7", "4.2.6", "4.2.7"),
        judge: |subject| subject.must_be("makeIPTablesUtilChains", true),
        fix: |_| Ok(json!({"makeIPTablesUtilChains": true})),
        ..Control::DEFAULT
    },
    Control {
        id: "hostname-override",
        title: "The node's name is its hostname",
        numbers: Numbers::of("4.2.8", "4.2.7", ""),
        judge: hostname,
        fix: |_| Err("it is a command-line flag, and removing it changes the node's identity"),
        ..Control::DEFAULT
    },
];

fn stream_timeout(subject: &Subject) -> Option<Verdict> {
    let timeout = subject.config.duration(IDLE_TIMEOUT)?;
    let passes = timeout.value > 0;
    // With no version, a zero is still wrong for some kubelets, and no value is right for all.
    if subject.target.version.map_or(passes, |version| version >= FIRST_IGNORING_IDLE_TIMEOUT) {
        let detail = format!(
            "`{IDLE_TIMEOUT}` has no effect on kubelet {FIRST_IGNORING_IDLE_TIMEOUT} and later; \
            check the container runtime's own timeout"
        );
        return Some(Verdict::of(Status::Manual, detail));
    }
    Some(Verdict::on(IDLE_TIMEOUT, timeout.map(duration::format), |_| passes))
}

fn hostname(subject: &Subject) -> Option<Verdict> {
    let config = &subject.config;
    Some(match config.flag("hostname-override").filter(|flag| flag.value.as_str() != Some("")) {
        _ if config.distribution == Distribution::OpenShift => {
            Verdict::of(Status::NotApplicable, "OpenShift sets the node names itself")
        }
        Some(flag) => Verdict::at(flag.value.span, false, "--hostname-override is set"),
        None if config.are_flags_complete => {
            Verdict::at(None, true, "--hostname-override is not set")
        }
        None => Verdict::of(
            Status::Manual,
            "the kubelet's command line should not include --hostname-override",
        ),
    })
}
