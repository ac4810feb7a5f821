use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A fault that poolkeeper has diagnosed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Cause {
    /// The id of the fault, such as runtime/down. `poolkeeper explain ID` describes it.
    pub id: String,
    /// How sure the diagnosis is: certain, likely or possible.
    pub confidence: String,
    /// What is wrong, in one or more sentences.
    pub message: String,
    /// How to fix the fault.
    pub cure: String,
}

impl std::fmt::Display for Cause {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "cause ({}) {}: {}", self.confidence, self.id, self.message)
    }
}

impl Cause {
    /// Parses a cause that was displayed at the end of a message. The result has no cure.
    pub fn stated_in(text: &str) -> Option<Cause> {
        let (confidence, rest) = text.split_once("cause (")?.1.split_once(") ")?;
        let (id, message) = rest.split_once(": ")?;
        Some(Cause {
            id: id.to_owned(),
            confidence: confidence.to_owned(),
            message: crate::status::clipped(message.trim()),
            cure: String::new(),
        })
    }
}

/// The fault that the agent currently finds in its node's systemd journal.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NodeDiagnosis {
    /// The fault, with its cure.
    pub cause: Cause,
    /// When the agent first found the fault, by the node's clock.
    pub since: Time,
}
