//! Controls on the kubelet's certificates and TLS.

use serde_json::json;

use crate::Main;
use crate::hardening::control::{Control, Numbers, Status, Subject, Verdict};

const SUITES: &str = "tlsCipherSuites";
const ROTATION_GATE: &str = "RotateKubeletServerCertificate";
/// Where a kubelet that is given no certificate puts the one that it signs itself.
const SELF_SIGNED: &str = "/pki/kubelet.crt";

/// Suites for both kinds of key, including the two that HTTP/2 needs.
const STRONG_SUITES: [&str; 6] = [
    "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256",
    "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256",
    "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384",
    "TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384",
    "TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305",
    "TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305",
];

pub(super) static CONTROLS: &[Control] = &[
    Control {
        id: "serving-certificate",
        title: "The kubelet serves a certificate that callers can verify",
        numbers: Numbers::of("4.2.10", "4.2.9", "4.2.9"),
        judge: serving_certificate,
        ..Control::DEFAULT
    },
    Control {
        id: "client-rotation",
        title: "The kubelet renews its client certificate",
        numbers: Numbers::of("4.2.11", "4.2.10", "4.2.10"),
        judge: |subject| match subject.layers.main {
            Main::Nodeadm => {
                Some(Verdict::of(Status::NotApplicable, "an EKS node has no client certificate"))
            }
            _ => subject.must_be("rotateCertificates", true),
        },
        fix: |_| Ok(json!({"rotateCertificates": true})),
        risk: |_| {
            Some(
                "something must approve the certificate renewals, and if nothing does, the failure \
                appears only months later",
            )
        },
        ..Control::DEFAULT
    },
    Control {
        id: "serving-rotation",
        title: "The kubelet is able to renew its serving certificate",
        numbers: Numbers::of("4.2.12", "4.2.11", "4.2.11"),
        judge: |subject| {
            let in_use =
                || subject.config.bool("serverTLSBootstrap").filter(|bootstrap| bootstrap.value);
            Some(Verdict::on(
                ROTATION_GATE,
                subject.config.gate(ROTATION_GATE).or_else(in_use)?,
                |&on| on,
            ))
        },
        fix: |_| Ok(json!({"featureGates": {ROTATION_GATE: true}})),
        ..Control::DEFAULT
    },
    Control {
        id: "strong-ciphers",
        title: "The kubelet offers only forward-secret, authenticated ciphers",
        numbers: Numbers::of("4.2.13", "4.2.12", "4.2.13"),
        tailorable_fields: &[SUITES],
        judge: ciphers,
        fix: |_| Ok(json!({SUITES: STRONG_SUITES})),
        ..Control::DEFAULT
    },
];

fn serving_certificate(subject: &Subject) -> Option<Verdict> {
    let config = &subject.config;
    if config.bool("serverTLSBootstrap")?.value {
        return Some(Verdict::of(
            Status::NotApplicable,
            "the cluster issues the certificate, because `serverTLSBootstrap` is on",
        ));
    }
    let is_own =
        |path: &str| matches!(subject.layers.main, Main::Running(_)) && path.ends_with(SELF_SIGNED);
    let given = config
        .nonempty_text("tlsCertFile")
        .filter(|path| !is_own(path.value) && config.nonempty_text("tlsPrivateKeyFile").is_some());
    Some(match given {
        Some(path) => Verdict::on("tlsCertFile", path, |_| true),
        None => Verdict::of(
            Status::Manual,
            "the kubelet uses a self-signed certificate, unless a certificate was placed in its \
            pki directory",
        ),
    })
}

fn ciphers(subject: &Subject) -> Option<Verdict> {
    let config = &subject.config;
    if let Some(minimum) =
        config.text("tlsMinVersion").filter(|version| version.value == "VersionTLS13")
    {
        return Some(Verdict::on("tlsMinVersion", minimum, |_| true));
    }
    if config.is_unknown(SUITES) {
        return None;
    }
    // TLS 1.3's suites name no key exchange, and are all strong.
    let is_strong = |name: &str| {
        !name.contains("_WITH_") || STRONG_SUITES.iter().any(|suite| name.starts_with(suite))
    };
    Some(match config.texts(SUITES).find(|suite| !is_strong(suite.value)) {
        Some(weak) => Verdict::at(
            weak.span,
            false,
            format!("`{SUITES}` includes the weak suite {}", weak.value),
        ),
        None if config.items(SUITES).is_empty() => Verdict::at(
            None,
            false,
            format!("`{SUITES}` is not set, so Go's CBC suites are offered too"),
        ),
        None => Verdict::at(
            config.key_span(SUITES),
            true,
            format!("all the suites in `{SUITES}` are strong"),
        ),
    })
}
