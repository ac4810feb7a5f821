//! Writing conditions and messages that stay small and change seldom.

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};

/// An event's note may have 1 KiB, and a status should stay readable.
const MAX_MESSAGE_BYTES: usize = 1000;
const MOST_NAMED: usize = 3;

/// Keeps the time of the last transition, so that an unchanged condition is not written again.
/// `None` is the status Unknown.
pub fn set_condition(
    conditions: &mut Vec<Condition>,
    kind: &str,
    (is_true, reason, message): (impl Into<Option<bool>>, &str, &str),
    now: Timestamp,
) {
    let status = is_true.into().map_or("Unknown", |is_true| if is_true { "True" } else { "False" });
    let mut condition = Condition {
        type_: kind.to_owned(),
        status: status.to_owned(),
        reason: reason.to_owned(),
        message: clipped(message),
        last_transition_time: Time(now),
        observed_generation: None,
    };
    match conditions.iter_mut().find(|old| old.type_ == kind) {
        Some(old) => {
            if old.status == condition.status {
                condition.last_transition_time = old.last_transition_time.clone();
            }
            *old = condition;
        }
        None => conditions.push(condition),
    }
}

pub fn clipped(message: &str) -> String {
    if message.len() <= MAX_MESSAGE_BYTES {
        return message.to_owned();
    }
    format!("{}...", &message[..message.floor_char_boundary(MAX_MESSAGE_BYTES - 3)])
}

pub fn some_of(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    poolkeeper_source::abbreviated_list(names, MOST_NAMED)
}
