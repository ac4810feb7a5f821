//! Text to paste, for the faults whose cure is a few lines of a manifest.

use crate::Fault;

impl Fault {
    /// A sentence on where to paste the snippet, and the snippet.
    pub fn snippet(&self) -> Option<(&'static str, &'static str)> {
        (self.id == "identity/metadata-not-ready").then_some((
            "To wait for the metadata server without installing anything, paste this into the \
            pod's spec:",
            include_str!("../catalog/identity/metadata-not-ready.yaml"),
        ))
    }
}
