use poolkeeper_model::Platform;
use poolkeeper_model::evidence::{CallFailure, Confidence, Dossier, Suspicion};

use crate::shared::calls;
use crate::{Detection, Fault, course};

pub(crate) static FAULT: Fault = Fault {
    id: "network/api-unreachable",
    summary: "Packets from the node to the API server get no answer.",
    description: "A route, firewall, authorised network or load balancer stands between the pool \
        and its control plane. Calls time out or find no route, and no local bridge covers the \
        address.",
    cure: "Open the routes and firewalls from the pool's subnet to the API endpoint, and check \
        the load balancer in front of it.",
    platform_cures: &[(
        Platform::Gke,
        "Allow egress on TCP 443 from the pool's nodes to the control plane's range, and check \
        that no custom route covers that range.",
    )],
    confirm: "curl -k -m 5 https://API_ENDPOINT/livez",
    rule: None,
    detection: Some(Detection { signs: &[], judge, refines: &[], course: &course::CUT_OFF }),
};

fn judge(dossier: &Dossier) -> Vec<Suspicion<'_>> {
    let kinds =
        [CallFailure::NoRouteToHost, CallFailure::NetworkUnreachable, CallFailure::ConnectTimeout];
    calls::failing(dossier, &kinds).into_iter().map(|it| suspect(dossier, it)).collect()
}

fn suspect<'a>(dossier: &'a Dossier, endpoint: calls::Endpoint<'a>) -> Suspicion<'a> {
    let route = endpoint.address.and_then(|address| calls::route_to(dossier, address));
    let mut message = format!("Packets to the API server at {} get no answer.", endpoint.host);
    if let Some((_, route)) = route {
        message += &format!(" The node sends them out on {}, so look beyond it.", route.device);
    }
    let support = Vec::from_iter(route.map(|(evidence, _)| evidence));
    Suspicion { support, ..endpoint.suspect(Confidence::Likely, message) }
}
