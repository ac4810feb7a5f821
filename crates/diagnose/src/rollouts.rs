//! Finds the dead nodes in OpenShift's objects. A dead worker leaves no log in a must-gather, but
//! the objects show which render it was sent to, and `check` knows what a kubelet makes of that.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use poolkeeper_faults::{Stage, bad_rollouts};
use poolkeeper_model::evidence::{DownInUpdate, Evidence, Fact, Quote};
use poolkeeper_source::printable::{safe, without_escapes};
use poolkeeper_source::{MAX_FILE_BYTES, Sources, Span, paste, read_text};

/// The objects are held in memory. Past this, further files of them are left out and reported.
const MAX_BYTES: usize = 256 << 20;

/// A file is held only if it shows such objects within this much.
const HEAD_BYTES: u64 = 1 << 20;
/// This much is enough to tell YAML and JSON from a log, even behind a transcript's header.
const OPENING_BYTES: u64 = 4 << 10;

#[derive(Clone, Default)]
pub(crate) struct RolloutObjects {
    texts: Vec<(PathBuf, String)>,
    bytes: usize,
    too_large: Vec<PathBuf>,
}

/// What the objects show.
#[derive(Default)]
pub(crate) struct RolloutEvidence {
    /// The name of each dead node, with its [`Fact::DownInUpdate`].
    pub dead_nodes: Vec<(String, Evidence)>,
    /// A sentence for each file that could not be read.
    pub unread: Vec<String>,
    /// A sentence for each part of a render that could not be checked.
    pub unchecked: Vec<String>,
}

impl RolloutObjects {
    /// Keeps the stream's text if it holds such objects, and says whether it did. All that it
    /// takes from the stream is added to `taken`, since the objects' messages are evidence too.
    pub fn keep_if_relevant(
        &mut self,
        path: &Path,
        stream: &mut dyn Read,
        taken: &mut Vec<u8>,
    ) -> io::Result<bool> {
        let mut text_up_to = |bytes: u64| {
            (&mut *stream).take(bytes - taken.len() as u64).read_to_end(taken)?;
            io::Result::Ok(read_text(&taken[..]).ok().map(|(text, _)| text))
        };
        if !text_up_to(OPENING_BYTES)?
            .is_some_and(|text| without_escapes(&text).lines().any(opens_objects))
            || !text_up_to(HEAD_BYTES)?
                .is_some_and(|text| poolkeeper_check::mentions_rollout(&without_escapes(&text)))
        {
            return Ok(false);
        }
        match text_up_to(MAX_FILE_BYTES + 1)?
            .and_then(|text| paste::extract_data(&text, opens_objects))
        {
            Some(text) if self.bytes + text.len() <= MAX_BYTES => {
                self.bytes += text.len();
                self.texts.push((path.to_owned(), text));
            }
            _ => self.too_large.push(path.to_owned()),
        }
        Ok(true)
    }

    pub fn into_evidence(self) -> RolloutEvidence {
        let (one, all) = (MAX_FILE_BYTES >> 20, MAX_BYTES >> 20);
        let mut unread = Vec::from_iter(self.too_large.iter().map(|path| {
            let path = path.display();
            format!(
                "{path}: not checked for rendered MachineConfigs, because the limit is {one} MiB \
                 for one file and {all} MiB in total"
            )
        }));
        if self.texts.is_empty() {
            return RolloutEvidence { unread, ..Default::default() };
        }
        let objects = poolkeeper_check::read_objects(self.texts, Default::default());
        unread.extend(
            objects.failed.iter().map(|file| format!("{}: {}", file.path.display(), file.reason)),
        );
        let cite = |span| quote(span, &objects.sources);
        let mut dead_nodes = Vec::new();
        for rollout in bad_rollouts(&objects.inventory) {
            for (node, confidence) in rollout.dead_nodes() {
                let spans = [node.not_ready, Some(node.desired_config), Some(rollout.render.span)];
                // The nodes of a kubelet's fault are listed in the input's order, and those of a
                // partial render after them, in reverse.
                let position = dead_nodes.len();
                let is_kubelet_fault = rollout.fault.failure_mode.stage <= Stage::Kubelet;
                let update = DownInUpdate {
                    fault: rollout.fault.id,
                    confidence,
                    message: rollout.message.clone(),
                    pool: rollout.pool.name.clone(),
                    fields: spans.into_iter().flatten().map(cite).collect(),
                    recovery_steps: rollout.recovery_steps.clone(),
                    tie_break: if is_kubelet_fault { position } else { usize::MAX - position },
                };
                let fact = Fact::DownInUpdate(Box::new(update));
                dead_nodes
                    .push((node.name.clone(), Evidence::new(fact, cite(node.desired_config))));
            }
        }
        RolloutEvidence { dead_nodes, unread, unchecked: objects.blind_spots }
    }
}

fn opens_objects(line: &str) -> bool {
    matches!(line.trim(), "{" | "---")
        || ["apiVersion:", "kind:", "items:", "{\"apiVersion\"", "{\"kind\""]
            .iter()
            .any(|start| line.trim_start().starts_with(start))
}

/// Only the span is quoted, as the rest of its line may hold a secret.
fn quote(span: Span, sources: &Sources) -> Quote {
    let file = &sources[span.file];
    let text = safe(file.text[span.start..span.end].lines().next().unwrap_or_default());
    Quote { path: file.path.clone(), line: file.position(span.start).line as u64, text }
}
