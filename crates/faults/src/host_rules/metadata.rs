//! Why a pod gets no token from its metadata server.

use poolkeeper_model::evidence::Confidence::{self, Likely, Possible};
use poolkeeper_model::host::ProbeFailure;

/// A fault's id and a few words about it. `wait` runs in many pods, so it never loads the catalog.
#[derive(Debug, Clone, Copy)]
pub struct TokenFault {
    pub id: &'static str,
    pub summary: &'static str,
}

const LATE: TokenFault = TokenFault {
    id: "identity/metadata-not-ready",
    summary: "The metadata server is not ready yet",
};
const BLOCKED: TokenFault =
    TokenFault { id: "identity/metadata-blocked", summary: "The metadata server is blocked" };
const UNBOUND: TokenFault = TokenFault {
    id: "identity/binding-missing",
    summary: "The pod's service account is missing its IAM binding",
};

/// The fault behind the failure with which a wait for a token timed out.
pub fn token_fault(failure: &ProbeFailure) -> Option<(TokenFault, Confidence)> {
    use ProbeFailure::{Dropped, Malformed, Refused, Silent, Status, Unreachable, Unresolved};
    let names_iam = |body: &str| body.contains("IAM") || body.contains("iam.");
    Some(match failure {
        Status(403 | 404, body) if names_iam(body) => (UNBOUND, Likely),
        Status(403, _) => (UNBOUND, Possible),
        // A mesh's sidecar says this for a server that it may not reach.
        Status(_, body) if body.contains("upstream connect error") => (BLOCKED, Likely),
        Refused | Silent | Status(429 | 500.., _) => (LATE, Likely),
        Dropped => (BLOCKED, Likely),
        Unreachable => (BLOCKED, Possible),
        Unresolved | Status(..) | Malformed(_) => return None,
    })
}
