//! Evaluation for another tool's configuration, which has Terraform's expressions and `locals`.

use super::{Env, Evaluator};
use crate::Value;
use crate::functions::Dialect;
use crate::syntax::Expression;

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
