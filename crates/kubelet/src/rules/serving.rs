//! The kubelet's listeners, which can fail after it has logged "Started kubelet".

use super::common::{apply_all, choice, needs_gate, one_of};
use crate::{Effective, Impact, Problem, Value, go};

const SUITES_FIELD: &str = "tlsCipherSuites";
const HTTP2_SUITES: [&str; 2] =
    ["TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256", "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256"];

/// Every name that Go's TLS library has, the insecure ones included.
const SUITES: &[&str] = &[
    "TLS_AES_128_GCM_SHA256",
    "TLS_AES_256_GCM_SHA384",
    "TLS_CHACHA20_POLY1305_SHA256",
    "TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA",
    "TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA256",
    "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256",
    "TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA",
    "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384",
    "TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305",
    "TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256",
    "TLS_ECDHE_ECDSA_WITH_RC4_128_SHA",
    "TLS_ECDHE_RSA_WITH_3DES_EDE_CBC_SHA",
    "TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA",
    "TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA256",
    "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256",
    "TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA",
    "TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384",
    "TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305",
    "TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256",
    "TLS_ECDHE_RSA_WITH_RC4_128_SHA",
    "TLS_RSA_WITH_3DES_EDE_CBC_SHA",
    "TLS_RSA_WITH_AES_128_CBC_SHA",
    "TLS_RSA_WITH_AES_128_CBC_SHA256",
    "TLS_RSA_WITH_AES_128_GCM_SHA256",
    "TLS_RSA_WITH_AES_256_CBC_SHA",
    "TLS_RSA_WITH_AES_256_GCM_SHA384",
    "TLS_RSA_WITH_RC4_128_SHA",
];

const TLS_VERSIONS: &[&str] = &["VersionTLS10", "VersionTLS11", "VersionTLS12", "VersionTLS13"];

/// The key exchanges that Go 1.26 has, by their numbers in TLS.
const CURVES: [i128; 7] = [23, 24, 25, 29, 4587, 4588, 4589];

pub(super) fn check(config: &Effective) -> Vec<Problem> {
    let unknown = config.texts(SUITES_FIELD).filter_map(|suite| {
        let cure = format!("Use Go's names for cipher suites, such as {}.", HTTP2_SUITES[0]);
        Some(
            one_of(suite.value, suite.span, "a cipher suite that the kubelet knows", SUITES)?
                .cure(cure),
        )
    });
    let mut problems: Vec<_> = unknown.collect();
    if config.bool("enableServer").is_some_and(|server| server.value) {
        problems.extend(http2_suite(config).filter(|_| problems.is_empty()));
        problems.extend(port_clash(config));
    }
    problems.extend(curves(config));
    problems.extend(apply_all(
        &[health_port_clash, address, tls_version, authorization, certificate_rotation, log_query],
        config,
    ));
    problems
}

fn http2_suite(config: &Effective) -> Option<Problem> {
    config.texts(SUITES_FIELD).next().filter(|_| !config.is_unknown(SUITES_FIELD))?;
    let minimum = config.text("tlsMinVersion");
    if minimum.is_some_and(|version| version.value == "VersionTLS13")
        || config.texts(SUITES_FIELD).any(|suite| HTTP2_SUITES.contains(&suite.value))
    {
        return None;
    }
    let message = format!("`{SUITES_FIELD}` does not include a cipher suite that HTTP/2 requires");
    let mut problem =
        Problem::refusal(config.key_span(SUITES_FIELD), message, "missing from this list")
            .with_related(minimum.and_then(|version| version.span), "below TLS 1.3")
            .cure(format!("Add {}.", HTTP2_SUITES.join(" or ")));
    if minimum.is_none() {
        problem.downgrade(Impact::Risk, "This does not apply if the platform requires TLS 1.3.");
    }
    Some(problem)
}

fn curves(config: &Effective) -> Vec<Problem> {
    let mut seen = Vec::new();
    let judged = config.items("tlsCurvePreferences").iter().filter_map(|item| {
        let Value::Int(id) = item.value else { return None };
        if !CURVES.contains(&id) {
            let message =
                format!("{id} in `tlsCurvePreferences` is not a curve that the kubelet supports");
            let known = CURVES.map(|known| known.to_string()).join(", ");
            let problem = Problem::refusal(item.span, message, "unknown curve");
            let is_possible = (1..=u16::MAX.into()).contains(&id);
            return Some(
                problem.cure(format!("Use one of: {known}.")).may_be_accepted_if(is_possible),
            );
        }
        if !seen.contains(&id) {
            seen.push(id);
            return None;
        }
        let message = format!("`tlsCurvePreferences` lists {id} twice");
        Some(Problem::refusal(item.span, message, "repeated here").cure("Remove this item."))
    });
    judged.collect()
}

fn address(config: &Effective) -> Option<Problem> {
    let listens = config.bool("enableServer")?.value || config.int("readOnlyPort")?.value > 0;
    let address = config
        .nonempty_text("address")
        .filter(|address| listens && go::parse_ip(address.value).is_none())?;
    Some(address.refuse("`address` must be an IP address", "not an IP address"))
}

fn port_clash(config: &Effective) -> Option<Problem> {
    let secure = config.int("port")?;
    let read_only =
        config.int("readOnlyPort").filter(|port| port.value > 0 && port.value == secure.value)?;
    let message = format!("`readOnlyPort` and `port` are both {}", secure.value);
    Some(
        read_only
            .refuse(message, "this port is already in use")
            .with_related(secure.span, "also used here"),
    )
}

/// The listeners race for the port, and the kubelet starts only if the health listener loses.
fn health_port_clash(config: &Effective) -> Option<Problem> {
    let health = config.int("healthzPort").filter(|port| port.value > 0)?;
    let [main, own] =
        ["address", "healthzBindAddress"].map(|path| go::parse_ip(config.text(path)?.value));
    let (main, own) = (main?, own?);
    let overlap = main == own || main.is_unspecified() || own.is_unspecified();
    let serves = config.bool("enableServer")?.value;
    let paths =
        ["port", "readOnlyPort"].into_iter().filter(|&path| overlap && (serves || path != "port"));
    let (path, port) = paths
        .filter_map(|path| Some((path, config.int(path)?)))
        .find(|(_, port)| port.value == health.value)?;
    let mut problem = port
        .refuse(
            format!("`{path}` and `healthzPort` are both {}", health.value),
            "this port is already in use",
        )
        .with_related(health.span, "also used here");
    problem.downgrade(
        Impact::Risk,
        "The kubelet starts only if the health check server is not the first to bind the port.",
    );
    Some(problem)
}

fn tls_version(config: &Effective) -> Option<Problem> {
    config
        .nonempty_text("tlsMinVersion")
        .and_then(|_| choice(config, "tlsMinVersion", TLS_VERSIONS))
}

fn authorization(config: &Effective) -> Option<Problem> {
    choice(config, "authorization.mode", &["AlwaysAllow", "Webhook"])
}

fn certificate_rotation(config: &Effective) -> Option<Problem> {
    let bootstrap = config.bool("serverTLSBootstrap").filter(|bootstrap| bootstrap.value)?;
    needs_gate(config, "RotateKubeletServerCertificate", "`serverTLSBootstrap`", bootstrap.span)
}

fn log_query(config: &Effective) -> Option<Problem> {
    let query = config.bool("enableSystemLogQuery").filter(|query| query.value)?;
    needs_gate(config, "NodeLogQuery", "`enableSystemLogQuery`", query.span).or_else(|| {
        let handler = config.bool("enableSystemLogHandler").filter(|handler| !handler.value)?;
        let problem =
            query.refuse("`enableSystemLogQuery` needs `enableSystemLogHandler`", "turned on here");
        Some(problem.with_related(handler.span, "turned off here"))
    })
}
