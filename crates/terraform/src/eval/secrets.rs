//! Keeps account of where sensitive values are written and used.

use poolkeeper_source::Span;

use super::Evaluator;
use crate::load::{Assignment, Kind};
use crate::syntax::Block;
use crate::value::Data;
use crate::{Cause, Limit, Piece, Sensitive, Value};

/// Whether a `variable` or `output` block is marked sensitive or ephemeral.
pub(super) fn is_sensitive(block: &Block) -> bool {
    ["sensitive", "ephemeral"]
        .iter()
        .any(|name| block.body.get(name).is_some() && block.body.switch(name) != Some(false))
}

impl Evaluator<'_> {
    /// Marks a value as sensitive from here on, and notes where it was written.
    pub(super) fn sensitive_if(&mut self, is_sensitive: bool, value: Value) -> Value {
        if is_sensitive && self.try_spend_on(&value, value.origin) {
            self.note_origins(&value);
        }
        value.secret_if(is_sensitive)
    }

    fn try_spend_on(&mut self, value: &Value, span: Span) -> bool {
        self.spend_on(value).inspect_err(|_| self.note(span, Cause::Limit(Limit::Steps))).is_ok()
    }

    fn note_origins(&mut self, value: &Value) {
        if !value.is_secret() && !matches!(value.data, Data::Unknown(_) | Data::Handle(_)) {
            self.sensitive.written.insert(value.origin);
            self.note_text(value);
            value.data.children().for_each(|child| self.note_origins(child));
        }
    }

    pub(super) fn note_use(&mut self, span: Span, value: &Value) {
        self.sensitive.used.extend(value.is_sensitive().then_some(span));
        if value.is_sensitive() && self.try_spend_on(value, span) {
            if value.is_secret() {
                self.note_text(value);
            }
            value.data.children().for_each(|child| self.note_use(span, child));
        }
    }

    fn note_text(&mut self, value: &Value) {
        if let Some([Piece::Text(text)]) = value.pieces().as_deref() {
            self.sensitive.texts.insert(text.clone());
        }
    }

    /// Includes sensitive values that were never evaluated, since one may share a line with quoted
    /// text.
    pub fn sensitive(&mut self) -> Sensitive {
        let root = self.scopes[0].call;
        let given = self.assignments().filter(|assignment| {
            let name = assignment.name.as_deref().unwrap_or_default();
            root.module.get(Kind::Variable, "", name).is_some_and(is_sensitive)
        });
        self.sensitive.written.extend(given.map(Assignment::span));
        self.sensitive.written.extend(&self.inputs.secrets);
        for call in root.all() {
            let variables =
                call.module.all(Kind::Variable, "").filter(|(_, block)| is_sensitive(block));
            let defaults = variables.filter_map(|(_, block)| block.body.get("default"));
            let arguments = call.module.all(Kind::Module, "").flat_map(|(name, block)| {
                let called = call.calls.get(name).and_then(|called| called.as_ref().ok());
                let variable = move |name| called?.module.get(Kind::Variable, "", name);
                block
                    .body
                    .attributes
                    .iter()
                    .filter(move |argument| variable(&argument.name).is_some_and(is_sensitive))
            });
            let written = defaults
                .chain(arguments.map(|argument| &argument.expression))
                .map(|expression| expression.span);
            self.sensitive.written.extend(written.chain(call.module.secrets.iter().copied()));
        }
        self.sensitive.clone()
    }
}
