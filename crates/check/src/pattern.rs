//! Regular expressions that are compiled only for a text that may match them.

use std::sync::OnceLock;

use regex::Regex;

/// Compiling one expression costs as much as reading several files, and most runs need none.
pub(crate) struct Pattern {
    /// Every match contains one of these.
    words: &'static [&'static str],
    expression: &'static str,
    compiled: OnceLock<Regex>,
}

impl Pattern {
    pub const fn new(words: &'static [&'static str], expression: &'static str) -> Pattern {
        Pattern { words, expression, compiled: OnceLock::new() }
    }

    /// Gives `None` if the expression cannot match the text.
    pub fn for_text(&self, text: &str) -> Option<&Regex> {
        let compile = || Regex::new(self.expression).expect("a tested constant");
        self.words
            .iter()
            .any(|word| text.contains(word))
            .then(|| self.compiled.get_or_init(compile))
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.for_text(text).is_some_and(|regex| regex.is_match(text))
    }
}
