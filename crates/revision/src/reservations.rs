//! What a revision keeps back from a node's pods, and whether the node has that much.

use poolkeeper_cluster::{Base, Capacity, Content};
use poolkeeper_kubelet::{CanonicalValue, Values};
use serde_json::Value;

use crate::kubelet::LayeredConfig;

const GIBIBYTE: f64 = (1 << 30) as f64;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Resource {
    Cpu,
    Memory,
    Storage,
}

impl Resource {
    const ALL: [Resource; 3] = [Resource::Cpu, Resource::Memory, Resource::Storage];

    /// The resource's key in a reservation, and its eviction signal.
    fn keys(self) -> (&'static str, &'static str) {
        match self {
            Resource::Cpu => ("cpu", ""),
            Resource::Memory => ("memory", "memory.available"),
            Resource::Storage => ("ephemeral-storage", "nodefs.available"),
        }
    }

    pub(crate) fn of_signal(signal: &str) -> Option<Resource> {
        Resource::ALL.into_iter().find(|resource| resource.keys().1 == signal)
    }

    pub(crate) fn within(self, capacity: &Capacity) -> Option<f64> {
        match self {
            Resource::Cpu => capacity.cores,
            Resource::Memory => capacity.memory_bytes,
            Resource::Storage => capacity.storage_bytes,
        }
    }

    /// The amount is rounded, so that nodes of one size share a message.
    fn shown(self, amount: f64) -> String {
        match self {
            Resource::Cpu if amount == 1.0 => "1 core".to_owned(),
            Resource::Cpu => format!("{amount} cores"),
            Resource::Memory => format!("{:.1}Gi of memory", amount / GIBIBYTE),
            Resource::Storage => format!("{:.1}Gi of storage", amount / GIBIBYTE),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Amount {
    Absolute(f64),
    Percent(f64),
}

impl Amount {
    pub(crate) fn of(value: &CanonicalValue) -> Option<Amount> {
        match value.shown().strip_suffix('%') {
            // This spelling switches a threshold off.
            Some("100") => Some(Amount::Percent(0.0)),
            Some(percent) => percent.parse().ok().map(Amount::Percent),
            None => value.amount().map(Amount::Absolute),
        }
    }

    pub(crate) fn out_of(self, whole: f64) -> f64 {
        match self {
            Amount::Absolute(amount) => amount,
            Amount::Percent(percent) => whole * percent / 100.0,
        }
    }
}

/// Settings that together must stay below a node's capacity.
#[derive(Debug, Clone, PartialEq)]
struct Reservation {
    resource: Resource,
    amounts: Vec<Amount>,
    settings: String,
    outcome: &'static str,
}

/// The demands that a revision adds or changes.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Reservations(Vec<Reservation>);

impl Reservations {
    /// The demands of some fields of a KubeletConfiguration, on a kubelet that has the defaults
    /// otherwise.
    pub fn of_settings(settings: &Value) -> Reservations {
        let plain = Base { config: Some("{}".to_owned()), ..Base::default() };
        let kubelet = settings.as_object().cloned().unwrap_or_default();
        let [bare, after] = [Content::default(), Content { kubelet, ..Content::default() }]
            .map(|content| LayeredConfig::new(&plain, &content).values());
        Reservations::between(&bare, &after)
    }

    pub(crate) fn between(bare: &Values, after: &Values) -> Reservations {
        let own = reservations(bare);
        Reservations(
            reservations(after).into_iter().filter(|demand| !own.contains(demand)).collect(),
        )
    }

    /// Why a node of this size cannot run the revision.
    pub fn exceeding(&self, capacity: &Capacity) -> Vec<String> {
        let error = |Reservation { resource, amounts, settings, outcome }: &Reservation| {
            let whole = resource.within(capacity)?;
            let sum: f64 = amounts.iter().map(|amount| amount.out_of(whole)).sum();
            (sum >= whole).then(|| {
                format!("the node has only {}, so with {settings} {outcome}", resource.shown(whole))
            })
        };
        self.0.iter().filter_map(error).collect()
    }
}

fn reservations(values: &Values) -> Vec<Reservation> {
    // A list of reserved CPUs replaces both reservations of CPU.
    let lists_cpus = values.get("reservedSystemCPUs").is_some_and(|list| !list.shown().is_empty());
    let resources = Resource::ALL.into_iter().filter(|kind| *kind != Resource::Cpu || !lists_cpus);
    let of_resource = |resource: Resource| {
        let (key, signal) = resource.keys();
        let demand = |entries: &[(&str, &str)], outcome| {
            let set = entries.iter().filter_map(|(field, key)| {
                let name = format!("{field}[{key}]");
                let value = values.get(&name)?;
                Some((Amount::of(value)?, format!("{name} at {}", value.shown())))
            });
            let (amounts, settings): (Vec<_>, Vec<_>) = set.unzip();
            Reservation { resource, amounts, settings: settings.join(" and "), outcome }
        };
        [
            demand(
                &[("kubeReserved", key), ("systemReserved", key), ("evictionHard", signal)],
                "nothing would be left for pods",
            ),
            demand(&[("evictionSoft", signal)], "the kubelet would evict pods all the time"),
            demand(&[("evictionMinimumReclaim", signal)], "an eviction would never end"),
        ]
    };
    resources.flat_map(of_resource).collect()
}
