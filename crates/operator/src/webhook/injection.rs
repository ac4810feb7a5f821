//! Gives a pod that asks for it a first init container, which waits for a Google token.

use std::time::{Duration, Instant};

use anyhow::Result;
use k8s_openapi::api::core::v1::Pod;
use kube::api::ListParams;
use kube::{Api, Client};
use poolkeeper_cluster::METADATA_VARIABLES;
use poolkeeper_cluster::api::call;
use poolkeeper_cluster::install::AGENTS;
use serde_json::{Value, json};
use tokio::sync::Mutex;

use super::review::{Request, Verdict};
use crate::pod_spec::{own_image, restricted_container};
use crate::pod_status::{containers, fails_to_pull};

const NAME: &str = "poolkeeper-wait";
const TIMEOUT_ANNOTATION: &str = "poolkeeper.dev/wait-timeout";
/// One list of the agents serves a whole scale-up.
const FRESH_FOR: Duration = Duration::from_secs(10);

static LAST_OBJECTION: Mutex<Option<(Instant, Option<String>)>> = Mutex::const_new(None);

pub async fn review(client: Client, request: Request) -> Result<Verdict> {
    let image = own_image("webhook")?;
    let mut last = LAST_OBJECTION.lock().await;
    if last.as_ref().is_none_or(|(at, _)| at.elapsed() > FRESH_FOR) {
        let params = ListParams::default().match_any().labels(AGENTS);
        let agents = call(Api::<Pod>::default_namespaced(client).list(&params)).await?;
        *last = Some((Instant::now(), objection(&image, &agents.items)));
    }
    Ok(inject(
        &request.object,
        &image,
        last.as_ref().and_then(|(_, objection)| objection.as_deref()),
    ))
}

/// Why a pod might fail to pull our image. The agents show that, since every node pulls it for
/// them.
fn objection(image: &str, agents: &[Pod]) -> Option<String> {
    let specs = agents.iter().filter_map(|pod| Some((pod, pod.spec.as_ref()?)));
    // A registry's mirror may have been put in front of the name.
    let path = image.split_once('/').map_or(image, |(_, path)| path);
    let is_our_image =
        |name: &Option<String>| name.as_ref().is_some_and(|name| name.ends_with(path));
    let agents = Vec::from_iter(specs.filter(|(_, spec)| {
        spec.containers.iter().any(|container| is_our_image(&container.image))
    }));
    if let Some((_, spec)) = agents.iter().find(|(pod, _)| containers(pod).any(fails_to_pull)) {
        Some(format!("{} cannot pull {image}", spec.node_name.as_deref().unwrap_or("a node")))
    } else if agents
        .iter()
        .any(|(_, spec)| spec.image_pull_secrets.iter().flatten().next().is_some())
    {
        Some(format!("{image} needs an image pull secret from poolkeeper's namespace"))
    } else if !agents
        .iter()
        .flat_map(|(pod, _)| containers(pod))
        .any(|container| !container.image_id.is_empty())
    {
        Some(format!("no node has pulled {image} for its agent yet"))
    } else {
        None
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn inject(pod: &Value, image: &str, objection: Option<&str>) -> Verdict {
    let spec = &pod["spec"];
    let patch = |operation| Verdict { patch: vec![operation], ..Verdict::default() };
    let is_windows =
        spec["os"]["name"] == "windows" || spec["nodeSelector"]["kubernetes.io/os"] == "windows";
    let skipped = match list(&spec["initContainers"])
        .iter()
        .position(|container| container["name"] == NAME)
    {
        Some(0) => return Verdict::default(),
        Some(at) => {
            let from = format!("/spec/initContainers/{at}");
            return patch(json!({"op": "move", "from": from, "path": "/spec/initContainers/0"}));
        }
        None if spec["hostNetwork"] == true => {
            Some("it uses the host network, so it has the node's identity")
        }
        None if is_windows => Some("it is a Windows pod"),
        None if list(&spec["containers"]).iter().any(|container| container["name"] == NAME) => {
            Some("it already has a container named poolkeeper-wait")
        }
        None => objection,
    };
    if let Some(why) = skipped {
        return Verdict::warn([format!("this pod will not wait for a token: {why}")]);
    }
    let given = pod["metadata"]["annotations"][TIMEOUT_ANNOTATION].as_str();
    let is_length = |text: &&str| poolkeeper_cluster::api::parse_duration(text).is_ok();
    let container = wait_container(spec, image, given.filter(is_length).unwrap_or("60s"));
    let mut verdict = patch(match spec["initContainers"].is_array() {
        true => json!({"op": "add", "path": "/spec/initContainers/0", "value": container}),
        false => json!({"op": "add", "path": "/spec/initContainers", "value": [container]}),
    });
    let unread = given.filter(|text| !is_length(text));
    verdict.warnings.extend(unread.map(|_| {
        format!(
            "the annotation {TIMEOUT_ANNOTATION} is not a duration such as 90s, so the default of \
             60s is used"
        )
    }));
    verdict
}

fn wait_container(spec: &Value, image: &str, timeout: &str) -> Value {
    let mut container = restricted_container(NAME);
    container["image"] = json!(image);
    container["args"] = json!(["wait", "--gcp-token", format!("--timeout={timeout}")]);
    // The container must ask the metadata server that the application will ask. It gets the
    // variables that name that server, and those that they refer to.
    let all = || list(&spec["containers"]).iter().chain(list(&spec["initContainers"]));
    let is_ours =
        |variable: &&Value| METADATA_VARIABLES.iter().any(|name| variable["name"] == *name);
    if let Some(env) = all()
        .map(|container| list(&container["env"]))
        .find(|env| env.iter().any(|variable| is_ours(&variable)))
    {
        let is_referred_to = |variable: &Value| {
            let reference = format!("$({})", variable["name"].as_str().unwrap_or_default());
            env.iter()
                .filter(is_ours)
                .any(|ours| ours["value"].as_str().is_some_and(|value| value.contains(&reference)))
        };
        container["env"] = env
            .iter()
            .filter(|variable| is_ours(variable) || is_referred_to(variable))
            .cloned()
            .collect();
    }
    // An init container that asks for what one container does changes neither the pod's size nor
    // its class, and passes the same quotas and limit ranges.
    let first = &spec["containers"][0];
    for kind in ["requests", "limits"] {
        for resource in ["cpu", "memory"] {
            if let Some(amount) = first["resources"][kind].get(resource) {
                container["resources"][kind][resource] = amount.clone();
            }
        }
    }
    // A policy may admit only the pod's own users.
    let users = [first, spec].map(|owner| owner["securityContext"]["runAsUser"].as_u64());
    if let Some(user) = users.into_iter().flatten().find(|user| *user != 0) {
        container["securityContext"]["runAsUser"] = json!(user);
    }
    container
}

#[cfg(test)]
mod tests {
    use super::*;

    fn patch(spec: Value) -> Vec<Value> {
        inject(&json!({"spec": spec}), "r/pk", None).patch
    }

    #[test]
    fn the_container_goes_first_once_and_not_on_the_hosts_network() {
        let (ours, other) = (json!({"name": NAME}), json!({"name": "other"}));
        assert_eq!(patch(json!({"initContainers": [other]}))[0]["path"], "/spec/initContainers/0");
        assert_eq!(patch(json!({"initContainers": [other, ours]}))[0]["op"], "move");
        assert!(patch(json!({"initContainers": [ours, other]})).is_empty());
        assert!(patch(json!({"hostNetwork": true})).is_empty());
    }

    #[test]
    fn the_container_gets_only_the_applications_metadata_variables() {
        let [secret, address] =
            ["PASSWORD", "IP"].map(|name| json!({"name": name, "valueFrom": {}}));
        let host = json!({"name": "GCE_METADATA_HOST", "value": "$(IP):988"});
        let limits = json!({"limits": {"memory": "1Gi", "nvidia.com/gpu": "1"}});
        let added =
            patch(json!({"containers": [{"env": [secret, address, host], "resources": limits}]}));
        assert_eq!(added[0]["value"][0]["env"], json!([address, host]));
        assert_eq!(added[0]["value"][0]["resources"], json!({"limits": {"memory": "1Gi"}}));
    }

    #[test]
    fn an_image_that_a_node_cannot_pull_is_not_injected() {
        let agent = |id: &str, state: Value| -> Pod {
            let status = json!({"name": "a", "image": "", "imageID": id, "ready": false, "restartCount": 0, "state": state});
            let spec = json!({"nodeName": "n", "containers": [{"name": "a", "image": "r/pk"}]});
            serde_json::from_value(json!({"spec": spec, "status": {"containerStatuses": [status]}}))
                .unwrap()
        };
        let failing = agent("", json!({"waiting": {"reason": "ImagePullBackOff"}}));
        let agents = [agent("sha256:1", json!({})), failing];
        assert_eq!(objection("r/pk", &agents[..1]), None);
        assert!(objection("r/newer", &agents[..1]).is_some());
        let why = objection("r/pk", &agents).unwrap();
        let verdict = inject(&json!({"spec": {}}), "r/pk", Some(&why));
        assert!(verdict.patch.is_empty() && verdict.warnings[0].ends_with("n cannot pull r/pk"));
    }
}
