//! Reaching the API server, trusting it, and being trusted by it.

use jiff::SignedDuration;
use poolkeeper_model::evidence::Confidence::{Certain, Likely, Possible};
use poolkeeper_model::host::{
    CertificateProblem, ClockReading, ConnectFailure, HostFacts, TokenRejection,
};

use super::finding::HostFinding;

/// A new client certificate is dated back this far.
const CLOCK_TOLERANCE: SignedDuration = SignedDuration::from_mins(5);

pub(super) fn proxy_failure(facts: &HostFacts) -> Option<HostFinding> {
    let Some(ConnectFailure::Proxy { caller, host, endpoint, proxy, error }) =
        &facts.api_server.connect_failure
    else {
        return None;
    };
    let message = format!(
        "NO_PROXY does not cover {host}, so {caller} connects to it through the proxy {proxy}, and \
        that connection fails."
    );
    let quote = format!("CONNECT {endpoint} through {proxy}: {error}");
    Some(HostFinding::new(Likely, message, "proxy", quote))
}

pub(super) fn dns_failure(facts: &HostFacts) -> Option<HostFinding> {
    let Some(ConnectFailure::Dns { host, error }) = &facts.api_server.connect_failure else {
        return None;
    };
    let message = format!("This machine cannot resolve {host}.");
    Some(HostFinding::new(Certain, message, "dns", format!("lookup {host}: {error}")))
}

/// The fault's judge knows a bridge only by its name. This rule goes by what the kernel says.
pub(super) fn shadowed_by_bridge(host: &HostFacts) -> Option<HostFinding> {
    let Some(ConnectFailure::Tcp { address, route, .. }) = &host.api_server.connect_failure else {
        return None;
    };
    let found = route.as_ref().filter(|route| route.ends_at_local_bridge)?;
    let message = format!(
        "The control plane is at {}, but this node routes {} to the local bridge {}.",
        address.ip(),
        found.route.destination,
        found.route.device
    );
    Some(HostFinding {
        placeholder: Some(("CONTROL_PLANE_ADDRESS", address.ip().to_string())),
        ..HostFinding::new(Certain, message, "route", &found.text)
    })
}

pub(super) fn clock_skew(host: &HostFacts) -> Option<HostFinding> {
    let clock = host.api_server.clock.filter(|clock| clock.skew().abs() > CLOCK_TOLERANCE)?;
    // A clock that runs ahead does no harm until a certificate seems to have ended.
    let (side, confidence) =
        if clock.skew().is_negative() { ("behind", Likely) } else { ("ahead of", Possible) };
    let minutes = clock.skew().abs().as_mins();
    let message =
        format!("This machine's clock is {minutes} minutes {side} the API server's clock.");
    let quote = format!("{:.0} on this machine, {} on the API server", clock.local, clock.server);
    Some(HostFinding::new(confidence, message, "clock", quote))
}

pub(super) fn ca_hash_mismatch(host: &HostFacts) -> Option<HostFinding> {
    let hashes = &host.api_server.ca_hashes;
    let message = match host.membership.is_joined {
        true => {
            "This machine has already joined a cluster whose CA matches none of the given hashes."
        }
        false => "The cluster's CA matches none of the given hashes.",
    };
    let quote =
        format!("the CA's hash is {}", hashes.found.first().map_or("missing", String::as_str));
    (!hashes.is_match()).then(|| HostFinding::new(Certain, message, "ca", quote))
}

pub(super) fn token_invalid(host: &HostFacts) -> Option<HostFinding> {
    let unsigned = |message: &str| {
        HostFinding::new(Certain, message, "cluster-info", "it is not signed with this token")
    };
    Some(match host.api_server.token_rejection? {
        TokenRejection::UnknownId => unsigned(
            "The cluster has no bootstrap token with this id. The token has expired or never \
            existed.",
        ),
        TokenRejection::WrongSecret => {
            unsigned("The cluster has a bootstrap token with this id, but its secret is different.")
        }
        TokenRejection::Unauthorized => {
            let message = "The API server rejects the bootstrap token.";
            HostFinding::new(Certain, message, "api", "GET /version: 401 Unauthorized")
        }
    })
}

pub(super) fn unknown_issuer(host: &HostFacts) -> Option<HostFinding> {
    rejected_certificate(host, |problem| matches!(problem, CertificateProblem::UnknownIssuer))
}

pub(super) fn certificate_name_missing(host: &HostFacts) -> Option<HostFinding> {
    rejected_certificate(host, |problem| matches!(problem, CertificateProblem::NameMissing { .. }))
}

pub(super) fn certificate_expired(host: &HostFacts) -> Option<HostFinding> {
    rejected_certificate(host, |problem| has_expired_on_server(host, problem) == Some(true))
}

pub(super) fn certificate_invalid_by_local_clock(host: &HostFacts) -> Option<HostFinding> {
    rejected_certificate(host, |problem| {
        matches!(problem, CertificateProblem::NotYetValid { .. })
            || has_expired_on_server(host, problem) == Some(false)
    })
}

/// Whether a certificate that has expired by this machine's clock has also by the API server's.
fn has_expired_on_server(host: &HostFacts, problem: &CertificateProblem) -> Option<bool> {
    let CertificateProblem::Expired { now, not_after } = problem else { return None };
    let skew = host.api_server.clock.map(ClockReading::skew).unwrap_or_default();
    Some(now.checked_sub(skew).ok()? > *not_after)
}

fn rejected_certificate(
    host: &HostFacts,
    is_relevant: impl Fn(&CertificateProblem) -> bool,
) -> Option<HostFinding> {
    let rejected = host.api_server.rejected_certificate.as_ref()?;
    let why = match &rejected.problem {
        problem if !is_relevant(problem) => return None,
        CertificateProblem::UnknownIssuer => {
            "is not signed by the CA that this machine would trust".to_owned()
        }
        CertificateProblem::NameMissing { host } => format!("is not valid for {host}"),
        CertificateProblem::NotYetValid { not_before } => {
            format!(
                "is not valid until {not_before}, which is in the future by this machine's clock"
            )
        }
        CertificateProblem::Expired { now, not_after } => {
            format!("expired at {not_after}, and this machine's clock says {now}")
        }
    };
    let message = format!("The API server's certificate {why}.");
    Some(HostFinding::new(Certain, message, "tls", &rejected.error))
}
