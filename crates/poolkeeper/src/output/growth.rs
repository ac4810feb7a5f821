//! A pool's growth, brake and repairs, as lines of `status`.

use poolkeeper_cluster::PoolStatus;
use poolkeeper_cluster::status::some_of;

use super::text::{command, count, field};

pub fn fields(pool: &str, status: &PoolStatus) -> String {
    let (growth, mut text) = (&status.growth, String::new());
    if growth.usable != growth.asked || growth.seconds_to_usable.is_some() {
        let took = growth
            .seconds_to_usable
            .map(|seconds| format!("; new nodes take about {seconds} s to become usable"));
        let (asked, registered, gated) = (growth.asked, growth.registered, growth.gated);
        let counts = format!("{asked} requested, {registered} registered, {gated} gated");
        text += &field(
            "machines",
            &format!("{counts}, {} usable{}", growth.usable, took.unwrap_or_default()),
        );
    }
    if growth.never_joined > 0 {
        let machines = count(growth.never_joined, "machine");
        let names = some_of(&growth.missing);
        let names = if names.is_empty() { names } else { format!(": {names}") };
        text += &field("missing", &format!("{machines} did not register in time{names}"));
    }
    if growth.waiting_pods > 0 {
        text += &field("waiting", &count(growth.waiting_pods, "unschedulable pod"));
    }
    for cause in &growth.obstacles {
        text += &field("why", &format!("{}: {}", cause.id, cause.message));
        text += &field("cure", &cause.cure);
    }
    text.extend(growth.blind_spots.iter().map(|note| field("not read", note)));
    text.extend(
        status
            .repairs
            .held
            .iter()
            .map(|reason| field("repair", &format!("on hold, because {reason}"))),
    );
    if status.brake.cause.is_some() {
        text += &field(
            "next",
            "The brake is released when a new node is healthy. To release it now, run:",
        );
        text += &command("", &format!("poolkeeper rollout release-brake {pool}"));
    }
    text
}
