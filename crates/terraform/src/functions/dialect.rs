use poolkeeper_source::Span;

use super::Arguments;
use crate::Value;
use crate::value::EvalResult;

/// The names and functions that a tool adds to Terraform's, or replaces.
pub(crate) trait Dialect {
    /// The value of the first word of a reference, or `None` if the tool has no such name.
    fn name(&self, word: &str, span: Span) -> Option<Value>;

    /// `None` leaves the call to Terraform's library. A function that evaluates another file goes on
    /// from `depth`, so that the limit of nesting holds across files.
    fn call(&self, name: &str, arguments: &Arguments, depth: usize) -> Option<EvalResult>;
}
