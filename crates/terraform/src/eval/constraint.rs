//! Type constraints, with their optional attributes.

use std::rc::Rc;

use super::{Env, Evaluator};
use crate::Value;
use crate::syntax::{self, Expression, ExpressionKind};
use crate::value::{Data, EvalError, EvalResult, Type};

impl Evaluator<'_> {
    pub(super) fn constrained(
        &mut self,
        value: &Value,
        constraint: &Expression,
        scope: usize,
    ) -> EvalResult {
        // JSON writes a type as a string.
        let parsed =
            constraint.as_text().map(|text| syntax::parse_expression(text, constraint.span));
        let parsed = parsed.transpose().map_err(|_| EvalError::Unknown)?;
        let constraint = parsed.as_ref().unwrap_or(constraint);
        let known = &self.scopes[scope].call.module.constraints;
        let to = known
            .borrow_mut()
            .entry(constraint.span)
            .or_insert_with(|| type_of(constraint))
            .clone();
        let to = to.ok_or(EvalError::Unknown)?;
        self.with_defaults(value, constraint, &Env::of(scope))?.converted(&to)
    }

    /// Fills in the optional attributes that are missing or null.
    fn with_defaults(&mut self, value: &Value, constraint: &Expression, env: &Env) -> EvalResult {
        let Some((constructor, [inner, ..])) = as_call(constraint) else {
            return Ok(value.clone());
        };
        self.spend(1)?;
        let data = match (constructor, &inner.kind, value.as_items(), value.as_map()) {
            ("optional", ..) => return self.with_defaults(value, inner, env),
            ("list" | "set", ExpressionKind::Call(_), Some(items), _) => Data::Tuple(
                items
                    .iter()
                    .map(|item| self.with_defaults(item, inner, env))
                    .collect::<EvalResult<_>>()?,
            ),
            ("tuple", ExpressionKind::Tuple(types), Some(items), _)
                if items.len() == types.len() =>
            {
                let items =
                    items.iter().zip(types).map(|(item, of)| self.with_defaults(item, of, env));
                Data::Tuple(items.collect::<EvalResult<_>>()?)
            }
            ("map", ExpressionKind::Call(_), _, Some(entries)) => {
                let entries = entries
                    .iter()
                    .map(|(key, entry)| Ok((key.clone(), self.with_defaults(entry, inner, env)?)));
                Data::Object(Rc::new(entries.collect::<EvalResult<_>>()?))
            }
            ("object", ExpressionKind::Object(attributes), _, Some(entries)) => {
                let mut filled = Vec::new();
                for (name, of) in attributes {
                    let name = name.as_text().ok_or(EvalError::Unknown)?;
                    let given = self.given_or_default(entries.get(name), of, env)?;
                    filled.push((name.clone(), self.with_defaults(&given, of, env)?));
                }
                Data::object(filled)
            }
            _ => return Ok(value.clone()),
        };
        Ok(value.reshaped(data))
    }

    fn given_or_default(
        &mut self,
        given: Option<&Value>,
        of: &Expression,
        env: &Env,
    ) -> EvalResult {
        match (given, as_call(of)) {
            (Some(given), _) if !given.is_null() => Ok(given.clone()),
            (_, Some(("optional", [_, default]))) => self.eval(default, env),
            (Some(null), _) => Ok(null.clone()),
            (None, Some(("optional", _))) => Ok(Value::null(of.span)),
            (None, _) => Err(EvalError::Invalid),
        }
    }
}

fn as_call(expression: &Expression) -> Option<(&str, &[Expression])> {
    match &expression.kind {
        ExpressionKind::Call(call) => Some((&call.name, &call.arguments)),
        _ => None,
    }
}

fn type_of(constraint: &Expression) -> Option<Type> {
    let Some((constructor, [inner, ..])) = as_call(constraint) else {
        return Some(match &**constraint.as_word()? {
            "any" => Type::Any,
            "bool" => Type::Bool,
            "number" => Type::Number,
            "string" => Type::String,
            "list" => Type::List(Type::Any.into()),
            "map" => Type::Map(Type::Any.into()),
            _ => return None,
        });
    };
    Some(match (constructor, &inner.kind) {
        ("optional", _) => type_of(inner)?,
        ("list", _) => Type::List(type_of(inner)?.into()),
        ("set", _) => Type::Set(type_of(inner)?.into()),
        ("map", _) => Type::Map(type_of(inner)?.into()),
        ("tuple", ExpressionKind::Tuple(items)) => {
            Type::Tuple(Rc::new(items.iter().map(type_of).collect::<Option<_>>()?))
        }
        ("object", ExpressionKind::Object(attributes)) => {
            let attributes =
                attributes.iter().map(|(name, of)| Some((name.as_text()?.clone(), type_of(of)?)));
            Type::Object(Rc::new(attributes.collect::<Option<_>>()?))
        }
        _ => return None,
    })
}
