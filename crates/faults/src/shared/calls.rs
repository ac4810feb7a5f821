//! Failed calls from a node to its control plane.

use std::collections::BTreeMap;
use std::net::IpAddr;

use poolkeeper_model::evidence::{
    Call, CallFailure, Confidence, Dossier, Evidence, Peer, Route, Suspicion,
};

/// The calls to one endpoint that failed in some way.
pub(crate) struct Endpoint<'a> {
    pub host: &'a str,
    pub address: Option<IpAddr>,
    pub failures: Vec<&'a Evidence>,
    kinds: Vec<CallFailure>,
}

impl<'a> Endpoint<'a> {
    pub fn suspect(self, confidence: Confidence, message: String) -> Suspicion<'a> {
        let placeholder = Some(("API_ENDPOINT", self.host.to_owned()));
        Suspicion { placeholder, ..Suspicion::new(confidence, message, self.failures) }
    }

    pub fn failed_with(&self, kind: CallFailure) -> bool {
        self.kinds.contains(&kind)
    }
}

/// The endpoints with a failure of one of these `kinds`. Slow calls prove nothing, since a busy
/// server causes them too, but they are put down to the same fault.
pub(crate) fn failing<'a>(dossier: &'a Dossier, kinds: &[CallFailure]) -> Vec<Endpoint<'a>> {
    let mut endpoints = BTreeMap::<&str, Endpoint>::new();
    for (evidence, Call { endpoint: host, address, failure, .. }) in
        dossier.calls(Peer::ControlPlane)
    {
        if kinds.contains(failure) || *failure == CallFailure::Slow {
            let empty =
                || Endpoint { host, address: None, failures: Vec::new(), kinds: Vec::new() };
            let endpoint = endpoints.entry(host).or_insert_with(empty);
            endpoint.address = endpoint.address.max(*address);
            endpoint.failures.push(evidence);
            endpoint.kinds.push(*failure);
        }
    }
    endpoints.into_values().filter(|it| kinds.iter().any(|&kind| it.failed_with(kind))).collect()
}

/// For a failure that speaks for itself. `message` is given the endpoint.
pub(crate) fn on_failure(
    dossier: &Dossier,
    kind: CallFailure,
    message: impl Fn(&str) -> String,
) -> Vec<Suspicion<'_>> {
    let suspect = |endpoint| {
        let Endpoint { host, .. } = endpoint;
        endpoint.suspect(Confidence::Likely, message(host))
    };
    failing(dossier, &[kind]).into_iter().map(suspect).collect()
}

/// The route that the kernel would take, going by the route table or, failing that, by the
/// interfaces' addresses.
pub(crate) fn route_to(dossier: &Dossier, address: IpAddr) -> Option<(&Evidence, &Route)> {
    let covering = dossier.routes().filter(|(_, route)| route.destination.contains(&address));
    covering
        .max_by_key(|(_, route)| (!route.is_implied, route.destination.prefix_len(), &route.device))
}
