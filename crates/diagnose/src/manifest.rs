//! The one file of a `poolkeeper collect` bundle that is not a log.

use std::io::Read;
use std::path::Path;

use poolkeeper_model::evidence::{Confidence, Fact};
use poolkeeper_source::printable::safe;
use poolkeeper_source::{MAX_FILE_BYTES, Unread};
use serde::{Deserialize, Serialize};

use crate::file::FileEvidence;
use crate::item::State;
use crate::observation::{Observation, observed};
use crate::record::time;
use crate::report::InputSummary;

const SCHEMA: u32 = 1;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Manifest {
    schema: u32,
    /// When the objects were read, as RFC 3339.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub collected: Option<String>,
    /// What the collector could not read.
    #[serde(default)]
    pub blind_spots: Vec<String>,
    #[serde(default)]
    pub reports: Vec<Reported>,
}

/// A cause that a node's agent found in a journal that the collector could not read.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Reported {
    pub node: String,
    pub id: String,
    pub confidence: String,
    pub message: String,
}

impl Manifest {
    pub const NAME: &str = "poolkeeper-bundle.json";
}

impl Default for Manifest {
    fn default() -> Self {
        Manifest { schema: SCHEMA, collected: None, blind_spots: Vec::new(), reports: Vec::new() }
    }
}

/// Reads the agents' reports as evidence, and adds the collector's blind spots to `reading`.
pub(crate) fn read(
    path: &Path,
    stream: &mut dyn Read,
    reading: &mut InputSummary,
) -> Result<FileEvidence, Unread> {
    let stream = std::io::BufReader::new(stream.take(MAX_FILE_BYTES));
    let manifest: Manifest =
        serde_json::from_reader(stream).map_err(|error| Unread::new(path, error))?;
    if manifest.schema != SCHEMA {
        return Err(Unread::new(path, "a newer version of poolkeeper wrote this bundle"));
    }
    reading.blind_spots.extend(manifest.blind_spots.iter().map(|note| safe(note)));
    let mut observations = Vec::new();
    for Reported { node, id, confidence, message } in manifest.reports {
        let text = format!("its agent reports {id}");
        let Some(fault) = poolkeeper_faults::find(&id) else {
            reading
                .blind_spots
                .push(safe(&format!("{node}: {text}, a fault that this poolkeeper does not know")));
            continue;
        };
        let confidence = Confidence::named(&confidence).unwrap_or(Confidence::Possible);
        let fact = Fact::Established { fault: fault.id, confidence, message: safe(&message) };
        observations.push(Observation { node: Some(node), source: path.to_owned(), text, fact });
    }
    let states =
        Vec::from_iter(manifest.collected.as_deref().and_then(time::value).map(State::Time));
    Ok(FileEvidence { states, ..observed(path, &observations) })
}
