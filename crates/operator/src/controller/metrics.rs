//! The operator's metrics. Only the leader reports on pools.

use kube::ResourceExt;
use poolkeeper_cluster::Pool;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

type Labels = Vec<(&'static str, String)>;

#[derive(Default)]
pub struct Metrics {
    leader: Gauge,
    nodes: Family<Labels, Gauge>,
    conditions: Family<Labels, Gauge>,
    events: Family<Labels, Counter>,
    pub errors: Counter,
    faults: Family<Labels, Gauge>,
    machines: Family<Labels, Gauge>,
    waiting_pods: Family<Labels, Gauge>,
    seconds_to_usable: Family<Labels, Gauge>,
}

impl Metrics {
    pub fn new() -> (Metrics, Registry) {
        let (metrics, mut registry) = (Metrics::default(), Registry::with_prefix("poolkeeper"));
        registry.register(
            "leader",
            "1 if this operator replica is the leader",
            metrics.leader.clone(),
        );
        registry.register(
            "pool_nodes",
            "The number of nodes in a Pool, by state",
            metrics.nodes.clone(),
        );
        registry.register(
            "pool_condition",
            "1 if this condition of a Pool is true",
            metrics.conditions.clone(),
        );
        registry.register(
            "pool_events",
            "The number of events that the operator recorded for a Pool, by reason",
            metrics.events.clone(),
        );
        registry.register(
            "errors",
            "The number of failed API requests, not counting conflicts",
            metrics.errors.clone(),
        );
        for (name, help, gauges) in [
            ("node_fault", "1 for each node whose agent reports a fault", &metrics.faults),
            (
                "pool_machines",
                "The number of machines in a Pool, by state, from requested to usable",
                &metrics.machines,
            ),
            (
                "pool_waiting_pods",
                "The number of unschedulable pods whose node selector and affinity match a Pool",
                &metrics.waiting_pods,
            ),
            (
                "pool_time_to_usable_seconds",
                "The median time from request to usable for a Pool's recent nodes",
                &metrics.seconds_to_usable,
            ),
        ] {
            registry.register(name, help, gauges.clone());
        }
        (metrics, registry)
    }

    pub fn lead(&self, leads: bool) {
        self.leader.set(leads.into());
        if !leads {
            self.show([]);
            self.show_health([], Vec::new());
        }
    }

    pub fn count_event(&self, pool: &str, reason: &str) {
        self.events
            .get_or_create(&vec![("pool", pool.to_owned()), ("reason", reason.to_owned())])
            .inc();
    }

    pub fn show<'a>(&self, pools: impl IntoIterator<Item = &'a Pool>) {
        self.nodes.clear();
        self.conditions.clear();
        for pool in pools {
            let Some(status) = &pool.status else { continue };
            let labels =
                |key, value: &str| vec![("pool", pool.name_any()), (key, value.to_owned())];
            let counts = [
                ("selected", status.nodes),
                ("updated", status.updated_nodes),
                ("unavailable", status.unavailable_nodes),
            ];
            for (state, count) in counts {
                self.nodes.get_or_create(&labels("state", state)).set(count.into());
            }
            for condition in &status.conditions {
                self.conditions
                    .get_or_create(&labels("condition", &condition.type_))
                    .set((condition.status == "True").into());
            }
        }
    }

    /// Each fault is a pool, a node and an id.
    pub fn show_health<'a>(
        &self,
        pools: impl IntoIterator<Item = &'a Pool>,
        faults: Vec<[&String; 3]>,
    ) {
        for gauges in [&self.faults, &self.machines, &self.waiting_pods, &self.seconds_to_usable] {
            gauges.clear();
        }
        for values in faults {
            // The id comes from a node's agent and is not escaped, so only known ids are shown.
            let known = poolkeeper_faults::find(values[2]).map_or("unknown", |fault| fault.id);
            let values = [values[0].as_str(), values[1], known].map(str::to_owned);
            self.faults
                .get_or_create(&["pool", "node", "fault"].into_iter().zip(values).collect())
                .set(1);
        }
        for pool in pools {
            let Some(growth) = pool.status.as_ref().map(|status| &status.growth) else { continue };
            let own = vec![("pool", pool.name_any())];
            for (state, count) in [
                ("asked", growth.asked),
                ("registered", growth.registered),
                ("gated", growth.gated),
                ("usable", growth.usable),
                ("never_joined", growth.never_joined),
            ] {
                let labels = [&own[..], &[("state", state.to_owned())]].concat();
                self.machines.get_or_create(&labels).set(count.into());
            }
            self.waiting_pods.get_or_create(&own).set(growth.waiting_pods.into());
            if let Some(seconds) = growth.seconds_to_usable {
                self.seconds_to_usable.get_or_create(&own).set(seconds.into());
            }
        }
    }
}
