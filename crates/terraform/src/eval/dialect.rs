//! Evaluation for another tool's configuration, which has Terraform's expressions and `locals`.

use poolkeeper_source::Span;

use super::{Env, Evaluator};
use crate::Value;
use crate::functions::Arguments;
use crate::syntax::Expression;
use crate::value::EvalResult;

/// The names and functions that a tool adds to Terraform's, or replaces.
pub(crate) trait Dialect {
    /// The value of the first word of a reference.
    fn name(&self, word: &str, span: Span) -> Option<Value>;

    /// `None` leaves the call to Terraform's library. A function that evaluates another file goes on
    /// from `depth`, so that the limit of nesting holds across files.
    fn call(&self, name: &str, arguments: &Arguments, depth: usize) -> Option<EvalResult>;
}

impl<'w> Evaluator<'w> {
    /// `prefix` keeps the names of this file's unknown values apart from those of other files.
    pub fn with_dialect(mut self, dialect: &'w dyn Dialect, prefix: String, depth: usize) -> Self {
        self.scopes[0].prefix = prefix;
        Evaluator { dialect: Some(dialect), depth, ..self }
    }

    /// Evaluates an expression of the root module that is in no block.
    pub fn top_level(&mut self, expression: &Expression) -> Value {
        self.eval_or_unknown(expression, &Env::of(0))
    }
}
