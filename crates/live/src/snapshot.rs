//! A snapshot of a whole cluster, as a bundle.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result};
use futures::StreamExt;
use jiff::Timestamp;
use poolkeeper_cluster::Cause;
use poolkeeper_cluster::status::some_of;
use poolkeeper_diagnose::{Options, Reported};
use poolkeeper_source::printable::safe;
use serde_json::{Value, json};

use crate::autoscalers::Autoscalers;
use crate::bundle::Log;
use crate::json::LenientJson;
use crate::nodes::{self, LiveNode};
use crate::pods::{Event, Pending};
use crate::reader::{BlindSpots, REQUESTS_AT_ONCE};
use crate::{Bundle, Reader, Unreadable, cause, settings};

const LEASES: &str = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases";
const REQUESTS: &str = "/apis/certificates.k8s.io/v1/certificatesigningrequests";
const REPORTS: &str = "/apis/poolkeeper.dev/v1alpha1/nodestates";
/// The node log query, and OpenShift's older form of it.
const LOG_QUERIES: [&str; 2] = [
    "?query=kubelet&query=containerd&query=crio&tailLines=2000",
    "journal?unit=kubelet&unit=crio&tail=2000",
];
const MAX_LOGS: usize = 16;
const LOG_TIMEOUT: Duration = Duration::from_secs(3);
/// A kubelet asks again every 15 minutes, so an older request is from a machine that is gone.
const REQUEST_LIFE_SECONDS: i64 = 20 * 60;
/// A kubelet renews its Lease every 10 s.
const LEASE_LIFE_SECONDS: i64 = 40;
/// A machine may take this long to register its Node.
const JOINING_SECONDS: i64 = 480;

/// `options` picks the nodes whose logs are read. A cluster whose nodes cannot be listed is an
/// error; all else that cannot be read is a blind spot.
pub async fn cluster(reader: &Reader, options: &Options, with_settings: bool) -> Result<Bundle> {
    let renewal = |lease: Value| {
        Some((lease["metadata"]["name"].non_empty()?, lease["spec"]["renewTime"].time()?))
    };
    let (nodes, leases, reports, requests, pods, events, autoscalers) = tokio::join!(
        nodes::read(reader),
        reader.list(LEASES, renewal),
        reader.list(REPORTS, |state| Some(report(&state))),
        reader.list(REQUESTS, |request| Request::of(&request)),
        Pending::list(reader),
        Event::list(reader),
        Autoscalers::read(reader),
    );
    let (nodes, now) = (nodes.context("cannot list the nodes")?, Timestamp::now());
    let (mut bundle, mut blind_spots) = (Bundle::default(), BlindSpots::default());
    let by_name = BTreeMap::from_iter(nodes.iter().map(|node| (node.name.as_str(), node)));

    let leases = BTreeMap::from_iter(blind_spots.or_record("Leases", leases));
    bundle.manifest.collected = Some(now.to_string());
    bundle.add_objects("nodes", nodes.iter().map(|node| node.object(now)).collect());
    let known = leases.iter().filter(|(node, _)| by_name.contains_key(node.as_str()));
    bundle.add_objects("leases", known.map(|(node, renewed)| lease(node, *renewed)).collect());
    let (pods, events) =
        (blind_spots.or_record("pods", pods), blind_spots.or_record("events", events));
    bundle.add_objects("events", current_events(&events, &pods, &by_name, now));
    let requests = blind_spots.or_record("certificate requests", requests);
    bundle.add_objects("certificatesigningrequests", pending_requests(&requests, &by_name, now));
    write_autoscalers(&autoscalers, now, &mut bundle);
    blind_spots.0.extend(autoscalers.blind_spots.0);

    for (node, cause) in blind_spots.or_record("poolkeeper's agents", reports).into_iter().flatten()
    {
        if by_name.get(node.as_str()).is_some_and(|node| cause::is_current(&cause, node.is_ready)) {
            let Cause { id, confidence, message, .. } = cause;
            bundle.manifest.reports.push(Reported {
                node,
                id,
                confidence,
                message: safe(&message),
            });
        }
    }
    crate::revisions::add(reader, &nodes, &mut bundle.manifest, &mut blind_spots).await;
    let is_silent = |node: &LiveNode| {
        let silence = leases.get(&node.name).map(|at| now.duration_since(*at).as_secs());
        silence.is_some_and(|seconds| seconds > LEASE_LIFE_SECONDS)
    };
    let wanted = nodes.iter().filter(|node| match options.nodes.is_empty() {
        true => !node.is_ready || is_silent(node),
        false => options.names(&node.name),
    });
    read_logs(reader, wanted.collect(), &mut bundle, &mut blind_spots).await;
    let mut texts = settings::openshift(reader, &nodes, &mut blind_spots).await;
    if with_settings {
        texts.extend(settings::kubelets(reader, &nodes, &mut blind_spots).await);
    }
    bundle.files.extend(texts.into_iter().map(|text| (text.path, text.text)));

    let starting = nodes.iter().filter(|node| !node.is_ready && node.is_starting(now));
    let starting = Some(some_of(starting.map(|node| &node.name))).filter(|names| !names.is_empty());
    let messages = &mut bundle.manifest.blind_spots;
    messages.extend(starting.map(|names| format!("{names}: not Ready, but may still be starting")));
    messages.extend(nodes.is_empty().then(|| "the cluster has no nodes".to_owned()));
    messages.extend(blind_spots.sentences().iter().map(|sentence| safe(sentence)));
    Ok(bundle)
}

fn lease(node: &str, renewed: Timestamp) -> Value {
    let metadata = json!({"name": node, "namespace": "kube-node-lease"});
    json!({"metadata": metadata, "kind": "Lease", "spec": {"renewTime": renewed.to_string()}})
}

fn report(state: &Value) -> Option<(String, Cause)> {
    let cause = serde_json::from_value(state["status"]["diagnosis"]["cause"].clone()).ok()?;
    Some((state["metadata"]["name"].non_empty()?, cause))
}

/// The events that still apply. An event outlives its subject by an hour, so those of running pods
/// and of deleted nodes would report a fault that is over.
fn current_events(
    events: &[Event],
    pods: &[Pending],
    nodes: &BTreeMap<&str, &LiveNode>,
    now: Timestamp,
) -> Vec<Value> {
    let pods = BTreeMap::from_iter(pods.iter().map(|pod| (pod.uid.as_str(), pod)));
    let is_any_waiting = pods.values().any(|pod| pod.is_unschedulable);
    let mut objects = Vec::new();
    for event in events {
        let node = match event.kind.as_str() {
            "Node" => match nodes.get(event.name.as_str()) {
                Some(node) if event.last >= node.created && !node.is_starting(now) => {
                    Some(node.name.as_str())
                }
                _ => continue,
            },
            "Pod" => match pods.get(event.uid.as_str()).map(|pod| pod.node.as_deref()) {
                Some(None) if event.is_warning || event.is_from_autoscaler() => None,
                Some(Some(node)) if event.component == "kubelet" => Some(node),
                _ => continue,
            },
            _ if event.is_from_autoscaler() && event.is_warning && is_any_waiting => None,
            _ => continue,
        };
        // A scale-up for one pod would be mistaken for the end of another pod's wait.
        if event.text.starts_with("TriggeredScaleUp") {
            continue;
        }
        objects.push(event.object(node));
    }
    objects
}

struct Request {
    name: String,
    signer: String,
    requester: String,
    created: Timestamp,
    is_pending: bool,
}

impl Request {
    fn of(object: &Value) -> Option<Request> {
        Some(Request {
            name: object["metadata"]["name"].non_empty()?,
            signer: object["spec"]["signerName"]
                .non_empty()
                .filter(|signer| signer.contains("kubelet"))?,
            requester: object["spec"]["username"].non_empty()?,
            created: object["metadata"]["creationTimestamp"].time()?,
            is_pending: object["status"]["conditions"].items().is_empty(),
        })
    }
}

/// The pending requests, unless a later one of their kind was answered.
fn pending_requests(
    requests: &[Request],
    nodes: &BTreeMap<&str, &LiveNode>,
    now: Timestamp,
) -> Vec<Value> {
    let mut answered = BTreeMap::new();
    for request in requests.iter().filter(|request| !request.is_pending) {
        let latest =
            answered.entry((&request.signer, &request.requester)).or_insert(request.created);
        *latest = request.created.max(*latest);
    }
    let mut objects = Vec::new();
    for Request { name, signer, requester, created, .. } in
        requests.iter().filter(|request| request.is_pending)
    {
        let (age, node) =
            (now.duration_since(*created).as_secs(), requester.strip_prefix("system:node:"));
        if age <= REQUEST_LIFE_SECONDS
            && answered.get(&(signer, requester)).is_none_or(|latest| latest < created)
            && node.is_none_or(|name| nodes.contains_key(name))
        {
            objects.push(json!({
                "metadata": {"name": name, "creationTimestamp": created.to_string()},
                "kind": "CertificateSigningRequest",
                "spec": {"signerName": signer, "username": requester},
            }));
        }
    }
    objects
}

/// Each group gets its own folder, so that `diagnose` treats it as a separate subject.
fn write_autoscalers(autoscalers: &Autoscalers, now: Timestamp, bundle: &mut Bundle) {
    let mut logs = BTreeMap::<&str, Log>::new();
    for claim in autoscalers.claims.iter().filter(|claim| claim.node.is_none()) {
        let log = logs.entry(claim.group.as_deref().unwrap_or("others")).or_default();
        let is_overdue = now.duration_since(claim.asked).as_secs() > JOINING_SECONDS;
        for message in &claim.errors {
            log.note("engine", now, &format!("{}: {message}", claim.name));
        }
        if is_overdue {
            let message = format!("{}, asked for at {}, has no Node", claim.name, claim.asked);
            log.error("engine", now, &message);
        }
    }
    for group in &autoscalers.groups {
        let log = logs.entry(group.short_name()).or_default();
        let missing = format!("{} machines are overdue and have no Node", group.never_joined);
        for message in
            group.backoff_error.iter().chain((group.never_joined > 0).then_some(&missing))
        {
            log.error("cluster-autoscaler", now, message);
        }
    }
    for (group, log) in logs {
        let folder = group.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        bundle.add_log(format!("cluster-resources/groups/{folder}/machines.log"), log);
    }
}

async fn read_logs(
    reader: &Reader,
    nodes: Vec<&LiveNode>,
    bundle: &mut Bundle,
    blind_spots: &mut BlindSpots,
) {
    if nodes.len() > MAX_LOGS {
        let why = Unreadable::Failed(format!(
            "only {MAX_LOGS} logs are read; use --node to choose other nodes"
        ));
        blind_spots.0.push((format!("the logs of {} more nodes", nodes.len() - MAX_LOGS), why));
    }
    let logs = nodes.into_iter().take(MAX_LOGS).map(|node| async move {
        let log = tokio::time::timeout(LOG_TIMEOUT, log_of(reader, &node.name)).await;
        (&node.name, log.unwrap_or_else(|_| Err(Unreadable::Failed("no answer".to_owned()))))
    });
    let logs: Vec<_> = futures::stream::iter(logs).buffered(2 * REQUESTS_AT_ONCE).collect().await;
    for (node, log) in logs {
        let log = blind_spots.or_record(&format!("the log of {node}"), log);
        bundle.add_text(format!("cluster-resources/logs/{node}/journal.log"), &log);
    }
}

async fn log_of(reader: &Reader, node: &str) -> Result<String, Unreadable> {
    for query in LOG_QUERIES {
        match reader.bytes(&format!("/api/v1/nodes/{node}/proxy/logs/{query}")).await {
            // Without the feature, the answer is a page that lists /var/log.
            Ok(log) if !log.starts_with(b"<") => return Ok(String::from_utf8_lossy(&log).into()),
            Ok(_) | Err(Unreadable::Absent) => {}
            Err(why) => return Err(why),
        }
    }
    Err(Unreadable::Failed(
        "the kubelet does not serve its log; that needs the kubelet setting enableSystemLogQuery"
            .to_owned(),
    ))
}

#[cfg(test)]
mod tests {
    use jiff::SignedDuration;

    use super::*;

    fn causes(now: Timestamp, objects: Vec<Value>) -> Vec<&'static str> {
        let mut bundle = Bundle::default();
        bundle.manifest.collected = Some(now.to_string());
        bundle.add_objects("some", objects);
        bundle
            .diagnose(Options::default())
            .diagnosis
            .causes
            .iter()
            .map(|cause| cause.fault.id)
            .collect()
    }

    #[test]
    fn a_request_counts_until_a_later_one_is_answered() {
        let now = Timestamp::now();
        let request = |age, is_pending| Request {
            name: "csr-a".into(),
            signer: "kubernetes.io/kube-apiserver-client-kubelet".into(),
            requester: "system:bootstrap:abcdef".into(),
            created: now - SignedDuration::from_secs(age),
            is_pending,
        };
        let judge =
            |requests: &[Request]| causes(now, pending_requests(requests, &BTreeMap::new(), now));
        assert_eq!(judge(&[request(300, true), request(400, false)]), ["join/csr-unapproved"]);
        assert_eq!(judge(&[request(300, true), request(100, false)]), [""; 0]);
        assert_eq!(judge(&[request(2, true), request(7200, true)]), [""; 0]);
    }

    #[test]
    fn an_event_counts_only_while_its_pod_is_pending() {
        let now = Timestamp::now();
        let events = [Event {
            kind: "Pod".into(),
            uid: "u".into(),
            component: "cluster-autoscaler".into(),
            text: "NotTriggerScaleUp: pod didn't trigger scale-up: 1 max node group size reached"
                .into(),
            first: now,
            last: now,
            ..Event::default()
        }];
        let mut pod = Pending::default();
        pod.uid = "u".into();
        let judge =
            |pods: &[Pending]| causes(now, current_events(&events, pods, &BTreeMap::new(), now));
        assert_eq!(judge(&[pod]), ["scale/max-size-reached"]);
        assert_eq!(judge(&[]), [""; 0]);
    }
}
