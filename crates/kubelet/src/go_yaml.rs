//! Valid YAML that the kubelet's older parser refuses, or that it cannot turn into JSON.

use std::ops::Range;

use poolkeeper_source::{Node, SourceFile, SyntaxError, Value};

/// The first thing in the file that the kubelet's parser refuses. `root` is the file's first
/// document.
pub(crate) fn first_refusal(file: &SourceFile, root: &Node) -> Option<SyntaxError> {
    let mut walker = Walker { file, strings: Vec::new(), has_long_flow: false };
    walker.node(root, false).err().or_else(|| walker.line(root))
}

struct Walker<'a> {
    file: &'a SourceFile,
    strings: Vec<Range<usize>>,
    /// Whether some `[...]` or `{...}` spans several lines. Tabs are allowed there.
    has_long_flow: bool,
}

impl Walker<'_> {
    fn node(&mut self, node: &Node, is_in_flow: bool) -> Result<(), SyntaxError> {
        let text = &self.file.text;
        let written = &text[node.span.start..node.span.end];
        if let Value::String(value) = &node.value {
            self.strings.push(node.span.start..node.span.end);
            let unsigned = written.trim_start_matches(['+', '-']);
            let message = if written.starts_with('"') && written.replace(r"\\", "").contains(r"\/")
            {
                r"a slash cannot be escaped"
            } else if written != value {
                return Ok(());
            } else if matches!(unsigned, ".inf" | ".Inf" | ".INF" | ".nan" | ".NaN" | ".NAN") {
                "this number cannot be represented in JSON"
            } else if is_in_flow && (written.starts_with(':') || written.contains('?')) {
                "this value needs quotes when it is inside brackets"
            } else {
                return Ok(());
            };
            return Err(SyntaxError::new(node.span, message));
        }
        let line = text[node.span.start..].lines().next().unwrap_or_default();
        let is_flow = written.starts_with(['[', '{']);
        self.has_long_flow |=
            is_flow && line.matches(['[', '{']).count() > line.matches([']', '}']).count();
        let mut children =
            node.items().iter().chain(node.entries().iter().map(|entry| &entry.node));
        children.try_for_each(|child| self.node(child, is_flow))
    }

    fn line(&self, root: &Node) -> Option<SyntaxError> {
        let mut start = 0;
        for line in self.file.text.split_inclusive('\n') {
            if start > root.span.start && (line.starts_with("---") || line.starts_with("...")) {
                break;
            }
            let message = match line.as_bytes() {
                [b'\t', ..] if !self.has_long_flow => Some("this line begins with a tab"),
                [b'%', ..] if !line.starts_with("%YAML 1.1") && !line.starts_with("%TAG") => {
                    Some("the kubelet reads only YAML 1.1")
                }
                _ => None,
            };
            if let Some(message) =
                message.filter(|_| !self.strings.iter().any(|string| string.contains(&start)))
            {
                return Some(SyntaxError::new(
                    self.file.span(start..start + 1),
                    message.to_owned(),
                ));
            }
            start += line.len();
        }
        None
    }
}
