//! The kubelet's listeners, which can fail after it has logged "Started kubelet".

use super::one_of;
use crate::Problem;
use crate::settings::Settings;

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

pub(super) fn check(settings: &Settings) -> Vec<Problem> {
    let unknown = settings.texts(SUITES_FIELD).filter_map(|(name, span)| {
        let cure = format!("Use Go's names for suites, such as {}.", HTTP2_SUITES[0]);
        Some(one_of(name, span, "a cipher suite that the kubelet knows", SUITES)?.cure(cure))
    });
    let mut problems: Vec<_> = unknown.collect();
    if settings.bool("enableServer", true).is_some_and(|it| it.value) {
        problems.extend(http2_suite(settings).filter(|_| problems.is_empty()));
        problems.extend(address(settings));
        problems.extend(port_clash(settings));
    }
    problems
}

fn http2_suite(settings: &Settings) -> Option<Problem> {
    settings.texts(SUITES_FIELD).next()?;
    settings.text("tlsMinVersion", "").filter(|it| it.value != "VersionTLS13")?;
    if settings.texts(SUITES_FIELD).any(|(name, _)| HTTP2_SUITES.contains(&name)) {
        return None;
    }
    let message = format!("`{SUITES_FIELD}` lacks the suite that HTTP/2 requires");
    let problem = Problem::refusal(settings.key_span(SUITES_FIELD)?, message, "in this list");
    Some(problem.cure(format!("Add {}.", HTTP2_SUITES.join(" or "))))
}

fn address(settings: &Settings) -> Option<Problem> {
    // Kubernetes' parser is more lenient than Rust's, so only a name is refused here.
    let is_name = |text: &str| !text.contains(':') && text.contains(char::is_alphabetic);
    let address = settings.text("address", "").filter(|it| is_name(it.value))?;
    address.refuse("`address` must be an IP address", "a name")
}

fn port_clash(settings: &Settings) -> Option<Problem> {
    let secure = settings.int("port", 10250)?;
    let read_only = settings.int("readOnlyPort", 0).filter(|it| it.value == secure.value)?;
    let message = format!("`readOnlyPort` and `port` are both {}", secure.value);
    Some(read_only.refuse(message, "already taken")?.see(secure.span, "by this"))
}
