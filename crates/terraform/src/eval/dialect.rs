//! Evaluation for another tool's configuration, which has Terraform's expressions and `locals`.

use poolkeeper_source::Span;

use super::{Env, Evaluator};
use crate::Value;
use crate::functions::Dialect;
use crate::syntax::Expression;
use crate::value::{EvalError, EvalResult};

impl<'w> Evaluator<'w> {
    /// `prefix` keeps the names of this file's unknown values apart from those of other files.
    pub fn with_dialect(mut self, dialect: &'w dyn Dialect, prefix: String, depth: usize) -> Self {
        self.scopes[0].prefix = prefix;
        Evaluator { dialect: Some(dialect), depth, ..self }
    }

    /// What the first word of a reference means in the dialect. Only `local` is as in Terraform.
    pub(super) fn dialect_name(&self, word: &str, span: Span) -> Option<EvalResult> {
        let dialect = self.dialect.filter(|_| word != "local")?;
        Some(dialect.name(word, span).map_or_else(|| self.undefined(span), Ok))
    }

    /// `try` catches a name that does not exist. Elsewhere the values around it stay known.
    pub(super) fn undefined(&self, span: Span) -> EvalResult {
        match self.try_depth {
            0 => Ok(Value::unknown(span).refused_if(true)),
            _ => Err(EvalError::Invalid),
        }
    }

    /// Evaluates an expression of the root module that is in no block.
    pub fn top_level(&mut self, expression: &Expression) -> Value {
        self.eval_or_unknown(expression, &Env::of(0))
    }
}
