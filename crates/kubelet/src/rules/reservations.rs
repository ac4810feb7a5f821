//! The amounts that are kept back from pods.

use super::common::{not_a_quantity, one_of};
use crate::effective::Pair;
use crate::{Effective, Problem, quantity};

const FIELDS: [&str; 2] = ["systemReserved", "kubeReserved"];
const RESOURCES: &[&str] = &["cpu", "memory", "ephemeral-storage", "pid"];

pub(super) fn check(config: &Effective) -> Vec<Problem> {
    // Reserving whole CPUs overwrites the amount of CPU before it is parsed.
    let overwrites_cpu =
        config.text("reservedSystemCPUs").is_none_or(|cpus| !cpus.value.is_empty());
    let amounts = FIELDS.into_iter().flat_map(|field| {
        let judged = config.pairs(field).filter(move |pair| !(overwrites_cpu && pair.key == "cpu"));
        judged.filter_map(move |pair| amount(field, pair))
    });
    amounts.chain(config.pairs("qosReserved").filter_map(qos_share)).collect()
}

/// What the system and the kubelet reserve of a resource together, if that can be told.
pub(super) fn total(config: &Effective, resource: &str) -> Option<f64> {
    let amount = |field| match config.at(&format!("{field}.{resource}")) {
        Some(tree) => quantity::parse(tree.as_str()?),
        None => Some(0.0),
    };
    FIELDS.into_iter().map(amount).sum()
}

fn amount(field: &str, pair: Pair) -> Option<Problem> {
    one_of(pair.key, pair.key_span, "a resource that can be reserved", RESOURCES).or_else(|| {
        match quantity::parse(pair.value) {
            None => Some(not_a_quantity(pair.span, field, pair.value)),
            Some(..0.0) => Some(pair.refuse("a reservation is negative", "below zero")),
            Some(_) => None,
        }
    })
}

fn qos_share(pair: Pair) -> Option<Problem> {
    let percent =
        pair.value.strip_suffix('%').and_then(|number| number.trim_end_matches('%').parse().ok());
    one_of(pair.key, pair.key_span, "a resource that `qosReserved` supports", &["memory"]).or_else(
        || {
            let message = "a value in `qosReserved` must be a whole percentage from 0% to 100%";
            (!matches!(percent, Some(0..=100_i64))).then(|| pair.refuse(message, "invalid value"))
        },
    )
}
