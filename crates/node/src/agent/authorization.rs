//! Whether the managing agent may act on what its NodeState says. Whoever can write that object
//! must not become root by it, so the Pool, which the operator cannot edit, has to agree.

use poolkeeper_cluster::{Mode, NodeSummary, Order, Pool, Slot, Step};

pub struct Authorization {
    /// The Pool that the NodeState names, as the API server has it now.
    pub pool: Option<Pool>,
    pub node: NodeSummary,
}

impl Authorization {
    pub fn is_managed(&self) -> bool {
        self.pool.as_ref().is_some_and(|pool| {
            let selects = pool.spec.selector().is_ok_and(|selects| selects(&self.node));
            pool.spec.mode == Mode::Manage && selects
        })
    }

    /// Why the order may not be carried out. A pool that has just stopped managing may still take
    /// the node back to `previous`.
    pub fn refusal_reason(&self, order: &Order, previous: Option<&str>) -> Option<&'static str> {
        let has_slot = self.slot(order.attempt).is_some_and(|slot| slot.to == order.revision);
        let is_going_back = has_slot && previous == Some(&order.revision);
        if !self.is_managed() && !is_going_back {
            Some("no Pool with `mode: Manage` selects this node")
        } else if !has_slot {
            Some("the node's Pool did not request this change")
        } else {
            None
        }
    }

    /// Whether the operator has yet to see the end of an attempt that it must verify. A running
    /// operator sees it at once.
    pub fn is_unacknowledged(&self, attempt: i64) -> bool {
        self.slot(attempt)
            .is_some_and(|slot| slot.step == Step::Applying && slot.baseline.is_some())
    }

    fn slot(&self, attempt: i64) -> Option<&Slot> {
        let mut slots = self.pool.as_ref()?.status.as_ref()?.rollout.slots.iter();
        slots.find(|slot| slot.uid == self.node.uid && slot.attempt == attempt)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_order_needs_a_slot_in_a_pool_that_manages_the_node() {
        let order = Order { attempt: 3, revision: "new".into(), ..Order::default() };
        let allows = |mode: &str, selected: &str, attempt: i64, previous| {
            let slot = json!({"node": "n", "uid": "u", "attempt": attempt, "from": "old", "to": "new",
                "purpose": "Canary", "disruption": "Restart", "step": "Applying", "since": "2026-01-01T00:00:00Z"});
            let spec = json!({"mode": mode, "nodeSelector": {"matchLabels": {"pool": selected}}});
            let mut pool = Pool::new("p", serde_json::from_value(spec).unwrap());
            let slots = &mut pool.status.insert(Default::default()).rollout.slots;
            slots.push(serde_json::from_value(slot).unwrap());
            let labels = [("pool".into(), "a".into())].into();
            let node = NodeSummary { uid: "u".into(), labels, ..NodeSummary::default() };
            Authorization { pool: Some(pool), node }.refusal_reason(&order, previous).is_none()
        };
        assert!(allows("Manage", "a", 3, None) && allows("Observe", "a", 3, Some("new")));
        assert!(!allows("Observe", "a", 3, Some("old")) && !allows("Observe", "a", 2, Some("new")));
        assert!(!allows("Manage", "b", 3, None) && !allows("Manage", "a", 2, None));
        assert!(
            Authorization { pool: None, node: NodeSummary::default() }
                .refusal_reason(&order, None)
                .is_some()
        );
    }
}
