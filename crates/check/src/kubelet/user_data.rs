//! A machine's user data: one document, or MIME parts of which some are for nodeadm.

use std::fmt::Display;

use poolkeeper_model::Unchecked;
use poolkeeper_source::{FileId, Span, data_url};

use crate::Reading;
use crate::mime::{self, Part, is_multipart};

/// The texts in the user data that are meant for nodeadm.
pub(super) fn node_configs(file: FileId, reading: &mut Reading) -> Vec<FileId> {
    let text = reading.sources[file].text.clone();
    if !is_multipart(&text) {
        return Vec::from_iter(
            (text.contains("node.eks.aws/") && !text.starts_with("#!")).then_some(file),
        );
    }
    let mut found = Vec::new();
    for Part { body, is_base64, .. } in
        mime::parts(&text).into_iter().filter(|part| part.is_node_config)
    {
        let host = reading.sources[file].span(body.start..body.start);
        let decoded = match is_base64 {
            true => data_url::decode_base64(&text[body], reading.sources.nested_limit()),
            false => Ok(text[body].to_owned()),
        };
        match decoded {
            Ok(body) => found.push(reading.sources.add_nested(host, &body)),
            Err(why) => leave_unchecked(host, why, reading),
        }
    }
    found
}

pub(super) fn leave_unchecked(span: Span, why: impl Display, reading: &mut Reading) {
    let (span, _) = reading.sources.outermost(span);
    reading.inventory.unchecked.push(Unchecked::of_kubelet(
        span,
        format!("a NodeConfig in this user data was not checked: {why}"),
        "Fix the NodeConfig, or render it first if it is a template.",
    ));
}
