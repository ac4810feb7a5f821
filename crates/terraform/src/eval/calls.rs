//! Calls of functions, and the few functions that need the evaluator itself.

use poolkeeper_source::Span;

use super::{Env, Evaluator};
use crate::Value;
use crate::functions::{self, Arguments};
use crate::syntax::{self, Call, Expression, ParseError};
use crate::value::{Data, EvalError, EvalResult, Sensitivity};

impl Evaluator<'_> {
    pub(super) fn call(&mut self, call: &Call, env: &Env, span: Span) -> EvalResult {
        let name = call.name.strip_prefix("core::").unwrap_or(&call.name);
        match (name, &call.arguments[..]) {
            ("try" | "can", _) if call.spreads => Err(EvalError::Unknown),
            ("try", choices) => self.try_call(choices, env),
            ("can", [expression]) => self.can_call(expression, env, span),
            _ => {
                let values = self.arguments(call, env)?;
                let outcome = self.apply(name, &values, env, span);
                let is_unknown = outcome.as_ref().map_or_else(
                    |error| *error == EvalError::Unknown,
                    |result| !result.is_wholly_known(),
                );
                self.possible_errors +=
                    usize::from(is_unknown && functions::may_fail(name, outcome.is_ok()));
                outcome
            }
        }
    }

    fn arguments(&mut self, call: &Call, env: &Env) -> EvalResult<Vec<Value>> {
        let mut values = call
            .arguments
            .iter()
            .map(|argument| self.eval(argument, env))
            .collect::<EvalResult<Vec<_>>>()?;
        if let Some(last) = values.pop_if(|_| call.spreads) {
            values.extend_from_slice(last.sequence().inspect_err(|_| self.possible_errors += 1)?);
        }
        Ok(values)
    }

    fn apply(&mut self, name: &str, values: &[Value], env: &Env, span: Span) -> EvalResult {
        if let Some(dialect) = self.dialect
            && let Some(outcome) =
                dialect.call(name, &Arguments { values, span, tree: &self.tree }, self.depth)
        {
            values.iter().chain(&outcome).try_for_each(|value| self.spend_on(value))?;
            return outcome;
        }
        match (name, values) {
            ("sensitive", [value]) => Ok(self.sensitive_if(true, value.clone())),
            ("nonsensitive", [value]) if value.is_secret() => {
                self.spend_on(value).map(|()| value.clone().with_sensitivity(Sensitivity::Open))
            }
            ("nonsensitive", [value]) => Ok(value.clone()),
            ("lookup", [object, key, ..]) if matches!(object.data, Data::Handle(_)) => {
                let possible_errors = self.possible_errors;
                let found = self.member(object, &key.string()?, span)?;
                if self.possible_errors == possible_errors {
                    Ok(found.secret_if(key.is_sensitive()))
                } else {
                    Err(EvalError::Unknown)
                }
            }
            ("templatefile", [path, variables]) => {
                let text = String::from_utf8(self.tree.read(&path.string()?)?)
                    .map_err(|_| EvalError::Invalid)?;
                Ok(self.rendered(&text, variables, env, span)?.secret_if(path.is_sensitive()))
            }
            ("templatestring", [text, variables]) => Ok(self
                .rendered(&text.string()?, variables, env, span)?
                .secret_if(text.is_sensitive())),
            ("base64encode" | "jsonencode" | "yamlencode", [value]) if !value.is_wholly_known() => {
                self.possible_errors += 1;
                match self.library(name, values, span) {
                    Err(EvalError::Unknown) => Ok(Value::unknown_from(value.clone(), span)),
                    outcome => outcome,
                }
            }
            _ => self.library(name, values, span),
        }
    }

    fn library(&mut self, name: &str, values: &[Value], span: Span) -> EvalResult {
        let Some(function) = functions::find(name) else {
            self.possible_errors += 1;
            return Err(EvalError::Unknown);
        };
        let values: Vec<Value> =
            values.iter().map(|argument| self.with_outputs(argument.clone())).collect();
        let result = function.call(&Arguments { values: &values, span, tree: &self.tree });
        if !function.is_cheap() {
            values.iter().chain(&result).try_for_each(|argument| self.spend_on(argument))?;
            // A new element takes far more memory than a byte of text.
            self.spend(result.as_ref().ok().and_then(Value::as_items).map_or(0, <[_]>::len))?;
        }
        self.spend(function.cost())?;
        result
    }

    fn rendered(&mut self, text: &str, variables: &Value, env: &Env, span: Span) -> EvalResult {
        self.spend(text.len())?;
        let template = syntax::parse_template(text, span).map_err(|error| match error {
            ParseError::Invalid(_) => EvalError::Invalid,
            ParseError::Unsupported(_) => EvalError::Limit(crate::Limit::Depth),
        })?;
        let bind = |env: Env, (name, value): (&syntax::Name, &Value)| {
            env.with(name.clone(), value.clone())
        };
        let entries = variables.entries()?;
        // Each variable is a link in a chain of bindings, which is dropped recursively.
        if entries.len() > crate::limit::MAX_REPEATS {
            return Err(EvalError::Limit(crate::Limit::Repeats));
        }
        self.eval(&template, &entries.iter().fold(Env::of(env.scope), bind))
    }

    /// Evaluates an expression for `try`. The result is `None` if it fails, and unknown if it may
    /// fail.
    fn attempt(&mut self, expression: &Expression, env: &Env) -> EvalResult<Option<Value>> {
        let before = self.possible_errors;
        self.try_depth += 1;
        let outcome = self.eval(expression, env);
        self.try_depth -= 1;
        let may_fail = std::mem::replace(&mut self.possible_errors, before) != before;
        match outcome {
            Ok(_) if may_fail => Err(EvalError::Unknown),
            outcome => Ok(outcome.ok()),
        }
    }

    fn try_call(&mut self, choices: &[Expression], env: &Env) -> EvalResult {
        let (last, others) = choices.split_last().ok_or(EvalError::Invalid)?;
        for choice in others {
            if let Some(value) = self.attempt(choice, env)? {
                return Ok(value);
            }
        }
        self.eval(last, env)
    }

    fn can_call(&mut self, expression: &Expression, env: &Env, span: Span) -> EvalResult {
        match self.attempt(expression, env)? {
            Some(value) if !value.is_known() && value.reference().is_none() => {
                Err(EvalError::Unknown)
            }
            value => Ok(Value::new(Data::Bool(value.is_some()), span)),
        }
    }
}
