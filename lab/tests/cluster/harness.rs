//! A lab with poolkeeper in it, and one pool.

use std::ops::Deref;

use anyhow::Result;
use poolkeeper_lab::{Host, Lab, Run, WORKLOAD_IMAGE};
pub use poolkeeper_lab::{TIMEOUT, message, object};
use serde_json::{Value, json};

pub const API: &str = "/apis/poolkeeper.dev/v1alpha1";
pub const POOL: &str = "workers";
pub const DROP_IN: &str = "/etc/poolkeeper/kubelet.conf.d/zz-poolkeeper.conf";

pub struct Cluster(Lab);

impl Deref for Cluster {
    type Target = Lab;

    fn deref(&self) -> &Lab {
        &self.0
    }
}

pub fn fragment(name: &str, mut content: Value) -> Value {
    content["pools"] = json!([POOL]);
    let mut fragment = object("NodeConfig", name, content);
    // The operator's own checks are under test, so the webhook must let a bad one through.
    fragment["metadata"]["annotations"] = json!({"poolkeeper.dev/override": "a test"});
    fragment
}

/// A managed pool of all nodes, with short rollout times.
fn pool_spec() -> Value {
    json!({"nodeSelector": {}, "mode": "Manage", "rollout": {"soak": "3s", "steadyFor": "4s"}})
}

/// An id that changes with each start of the kubelet.
pub fn kubelet_invocation(host: &Host) -> String {
    host.sh("systemctl show --property=InvocationID kubelet").unwrap()
}

impl Cluster {
    /// Starts a lab with one managed pool of all nodes, and short rollout times.
    pub fn start(nodes: u8) -> Result<Cluster> {
        let lab = Lab::for_test(nodes)?;
        lab.install_poolkeeper()?;
        Cluster::in_lab(lab)
    }

    /// Wraps a lab that already has its pool.
    pub fn around(lab: Lab) -> Cluster {
        Cluster(lab)
    }

    /// As [`Cluster::start`], where poolkeeper is installed already.
    pub fn in_lab(lab: Lab) -> Result<Cluster> {
        let cluster = Cluster(lab);
        cluster.kubectl().apply(object("Pool", POOL, pool_spec()))?;
        cluster.wait_for_state("Updated")?;
        Ok(cluster)
    }

    /// Deletes every NodeConfig and undoes every edit of the Pool, for the next scenario. Returns
    /// when no node runs a revision.
    pub fn reset(&self) -> Result<()> {
        self.kubectl().run(&["delete", "nodeconfigs", "--all"])?;
        // A Pool that was paused must not start on a NodeConfig whose deletion it has not seen.
        self.wait_for_pool("no revision", |status| status["renderedRevision"] == "none")?;
        let patch = json!([{"op": "replace", "path": "/spec", "value": pool_spec()}]).to_string();
        self.kubectl().run(&["patch", "pool", POOL, "--type=json", "--patch", &patch])?;
        let is_reset = |status: &Value| {
            status["state"] == "Updated"
                && status["rollout"]["target"] == "none"
                && status["updatedNodes"] == self.nodes().len()
        };
        self.wait_for_pool("the reset", is_reset).map(drop)
    }

    pub fn edit_pool(&self, spec: Value) -> Result<()> {
        self.patch(&format!("{API}/pools/{POOL}"), &json!({"spec": spec}))
    }

    pub fn configure(&self, name: &str, content: Value) -> Result<()> {
        self.kubectl().apply(fragment(name, content)).map(drop)
    }

    pub fn cli(&self, args: &[&str]) -> Result<String> {
        self.poolkeeper(args)?.run()
    }

    /// The exit status and the output of a command that may fail.
    pub fn cli_status(&self, args: &[&str]) -> Result<(i32, String)> {
        let output = self.poolkeeper(args)?.output()?;
        Ok((
            output.status.code().unwrap(),
            String::from_utf8([output.stdout, output.stderr].concat())?,
        ))
    }

    pub fn pool(&self) -> Result<Value> {
        let mut pool = self.fetch(&format!("{API}/pools/{POOL}"))?;
        anyhow::ensure!(
            pool["status"]["observedGeneration"] == pool["metadata"]["generation"],
            "not yet observed"
        );
        Ok(pool["status"].take())
    }

    pub fn node_state(&self, node: &str) -> Result<Value> {
        self.fetch(&format!("{API}/nodestates/{node}"))
    }

    pub fn compliance_scan(&self, name: &str) -> Result<Value> {
        self.fetch(&format!("{API}/compliancescans/{name}"))
    }

    pub fn node_objects(&self) -> Result<Vec<Value>> {
        self.fetch_items("/api/v1/nodes")
    }

    /// Nodes take their turns by age, and they join in no fixed order.
    pub fn node_in_turn(&self, turn: usize) -> Result<Host> {
        let mut nodes = self.node_objects()?;
        nodes.sort_by_key(|node| node["metadata"]["creationTimestamp"].to_string());
        self.node(nodes[turn]["metadata"]["name"].as_str().unwrap())
    }

    /// Gives the Pool's status once it passes the test.
    pub fn wait_for_pool(&self, what: &str, mut test: impl FnMut(&Value) -> bool) -> Result<Value> {
        let mut status = Value::Null;
        let waited = self.wait_for(what, TIMEOUT, || {
            status = self.pool()?;
            Ok(test(&status))
        });
        waited.map_err(|error| error.context(format!("the Pool's status is {status:#}")))?;
        Ok(status)
    }

    pub fn wait_for_state(&self, state: &str) -> Result<Value> {
        self.wait_for_pool(&format!("the pool to be {state}"), |status| status["state"] == state)
    }

    /// Waits until a revision other than `old` is everywhere, and gives its name.
    pub fn wait_for_rollout(&self, old: &str, mut meanwhile: impl FnMut(&Value)) -> Result<String> {
        let status = self.wait_for_pool("the rollout", |status| {
            meanwhile(status);
            assert_ne!(status["state"], "Halted", "{status:#}");
            status["state"] == "Updated" && status["rollout"]["target"] != old
        })?;
        Ok(status["rollout"]["target"].as_str().unwrap().to_owned())
    }

    /// Waits until the rollout has stopped and let go, and gives the latest failure.
    pub fn wait_for_halt(&self) -> Result<Value> {
        let halted =
            |status: &Value| status["state"] == "Halted" && status["rollout"]["slots"].is_null();
        let status = self.wait_for_pool("the rollout to halt", halted)?;
        let failures = status["rollout"]["failures"].as_array();
        Ok(failures.and_then(|failures| failures.last()).unwrap().clone())
    }

    /// The nodes that were ever given an order.
    pub fn ordered_nodes(&self) -> Result<Vec<String>> {
        let states = self.fetch_items(&format!("{API}/nodestates"))?;
        let ordered = states.iter().filter(|state| state["spec"]["order"].is_object());
        Ok(ordered.map(|state| state["metadata"]["name"].as_str().unwrap().to_owned()).collect())
    }

    pub fn pods(&self, component: &str) -> Result<Vec<Value>> {
        self.poolkeeper_pods(&format!("app.kubernetes.io/component={component}"))
    }

    /// Signals the processes of one of our commands. The host's own pid namespace bounds the search.
    pub fn signal(&self, host: &Host, command: &str, signal: &str) -> Result<()> {
        host.sh(&format!(
            "for pid in $(pgrep -f '^/[a-z/]*/poolkeeper {command}'); do
               kill -{signal} $pid || test ! -e /proc/$pid
             done"
        ))
        .map(drop)
    }

    /// Gives the reasons and messages of an object's Events once they have all the words. They are
    /// written after its status.
    pub fn wait_for_events(&self, kind: &str, name: &str, words: &[&str]) -> Result<String> {
        let selector = format!("involvedObject.kind={kind},involvedObject.name={name}");
        let line = |event: &Value| format!("{} {}\n", event["reason"], event["message"]);
        let mut events = String::new();
        self.wait_for(&format!("Events with {words:?}"), TIMEOUT, || {
            let items = self.fetch_items(&format!("/api/v1/events?fieldSelector={selector}"))?;
            events = items.iter().map(line).collect();
            Ok(words.iter().all(|word| events.contains(word)))
        })?;
        Ok(events)
    }

    /// A Deployment named web, and a budget that keeps `min_available` of its pods.
    pub fn deploy_workload(&self, replicas: u64, min_available: u64) -> Result<()> {
        let selector = json!({"matchLabels": {"app": "web"}});
        let spread = json!({"maxSkew": 1, "topologyKey": "kubernetes.io/hostname",
                            "whenUnsatisfiable": "ScheduleAnyway", "labelSelector": selector});
        let pod = json!({"containers": [{"name": "web", "image": WORKLOAD_IMAGE}], "topologySpreadConstraints": [spread]});
        self.kubectl().apply(
            json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"},
            "spec": {"replicas": replicas, "selector": selector,
                     "template": {"metadata": {"labels": {"app": "web"}}, "spec": pod}}}),
        )?;
        self.kubectl().apply(json!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": "web"},
            "spec": {"minAvailable": min_available, "selector": selector}}))?;
        self.wait_for("the workload", TIMEOUT, || Ok(self.available_replicas()? == replicas))
    }

    pub fn available_replicas(&self) -> Result<u64> {
        let web = self.fetch("/apis/apps/v1/namespaces/default/deployments/web")?;
        Ok(web["status"]["availableReplicas"].as_u64().unwrap_or(0))
    }

    pub fn cordoned_nodes(&self) -> Result<Vec<String>> {
        let nodes = self.node_objects()?;
        let cordoned = nodes.iter().filter(|node| node["spec"]["unschedulable"] == true);
        Ok(cordoned.map(|node| node["metadata"]["name"].as_str().unwrap().to_owned()).collect())
    }
}
