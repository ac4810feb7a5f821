//! Each form of expression.

use std::collections::BTreeMap;

use poolkeeper_source::Span;

use super::{Env, Evaluator};
use crate::syntax::{Expression, ExpressionKind, For, Loop};
use crate::value::{Data, Entries, EvalError, EvalResult, Type};
use crate::{Limit, Value};

impl Evaluator<'_> {
    pub(super) fn eval_kind(&mut self, expression: &Expression, env: &Env) -> EvalResult {
        let span = expression.span;
        match &expression.kind {
            // Only a number that is too large is parsed as this.
            ExpressionKind::Literal(Data::Unknown(_)) => Err(EvalError::Limit(Limit::Number)),
            ExpressionKind::Literal(data) => Ok(Value::new(data.clone(), span)),
            ExpressionKind::Variable(name) => match env.get(name) {
                Some(bound) => Ok(bound.clone()),
                None => self.dialect_name(name, span).unwrap_or(Err(EvalError::Unknown)),
            },
            ExpressionKind::Template(parts) => self.template(parts, env, span),
            ExpressionKind::Tuple(items) => self.tuple(items, env, span),
            ExpressionKind::Object(entries) => self.object(entries, env, span),
            ExpressionKind::Traversal(base, steps) => self.traversal(base, steps, env, span),
            ExpressionKind::Call(call) => self.call(call, env, span),
            ExpressionKind::Negate(operand) => self.unary(operand, env, span, |operand| {
                Ok(Data::Number(operand.number()?.negated()?))
            }),
            ExpressionKind::Not(operand) => {
                self.unary(operand, env, span, |operand| Ok(Data::Bool(!operand.bool()?)))
            }
            ExpressionKind::Operations(first, rest) => self.operations(first, rest, env, span),
            ExpressionKind::Conditional(parts) => self.conditional(parts, env, span),
            ExpressionKind::For(comprehension) => self.comprehension(comprehension, env, span),
        }
    }

    fn tuple(&mut self, items: &[Expression], env: &Env, span: Span) -> EvalResult {
        let items = items.iter().map(|item| self.eval(item, env)).collect::<EvalResult<_>>()?;
        Ok(Value::new(Data::Tuple(items), span))
    }

    fn object(
        &mut self,
        written: &[(Expression, Expression)],
        env: &Env,
        span: Span,
    ) -> EvalResult {
        let (mut entries, mut is_secret) = (Entries::new(), false);
        let mut has_known_keys = true;
        for (key, value) in written {
            let key = self.eval(key, env)?;
            is_secret |= key.is_sensitive();
            has_known_keys &= key.is_known();
            let name = match key.string() {
                Err(EvalError::Unknown) => {
                    key.with_placeholders().ok_or(EvalError::Unknown)?.into()
                }
                name => name?,
            };
            entries.insert(name, self.eval(value, env)?);
        }
        let object = Value::new(Data::Object(entries.into()), span).secret_if(is_secret);
        Ok(if has_known_keys { object } else { Value::unknown_from(object, span) })
    }

    fn conditional(&mut self, parts: &[Expression; 3], env: &Env, span: Span) -> EvalResult {
        let [condition, then, otherwise] = parts;
        let condition = self.eval(condition, env)?;
        let (taken, other) = match condition.bool() {
            Ok(true) => (then, otherwise),
            Ok(false) => (otherwise, then),
            Err(EvalError::Unknown) => return self.unknown_conditional(then, otherwise, env, span),
            Err(error) => return Err(error),
        };
        let taken = self.eval(taken, env)?;
        self.spend_on(&taken)?;
        Ok(self.unified(taken, other, env)?.secret_if(condition.is_sensitive()))
    }

    /// Converts `taken` to the type of both branches, since the other branch affects the result's
    /// type.
    fn unified(&mut self, taken: Value, other: &Expression, env: &Env) -> EvalResult {
        // A string stays a string, so the other branch can only make a `try` fail.
        if !taken.is_known() || matches!(taken.data, Data::String(_)) && self.try_depth == 0 {
            return Ok(taken);
        }
        let possible_errors = self.possible_errors;
        let other = self.eval_or_unknown(other, env);
        self.possible_errors = possible_errors;
        self.spend_on(&other)?;
        let converted =
            Type::common([&taken, &other]).and_then(|common| taken.converted(&common).ok());
        // The provider's types are not known here, so Terraform may see no mismatch.
        self.possible_errors += usize::from(converted.is_none());
        Ok(converted.unwrap_or(taken))
    }

    /// Whichever way an unknown condition goes, equal branches give one value.
    fn unknown_conditional(
        &mut self,
        then: &Expression,
        otherwise: &Expression,
        env: &Env,
        span: Span,
    ) -> EvalResult {
        match (self.eval(then, env), self.eval(otherwise, env)) {
            (Ok(a), Ok(b)) => {
                self.spend_on(&a)?;
                let is_secret = a.is_sensitive() || b.is_sensitive();
                let value = if a.equals(&b) == Some(true) { a } else { Value::unknown(span) };
                Ok(value.secret_if(is_secret))
            }
            _ => {
                self.possible_errors += 1;
                Err(EvalError::Unknown)
            }
        }
    }

    /// The environment of each iteration of a loop, and whether the collection is secret.
    pub(super) fn iterations(&mut self, over: &Loop, env: &Env) -> EvalResult<(Vec<Env>, bool)> {
        let collection = self.eval(&over.collection, env)?;
        let collection = self.with_outputs(collection);
        let pairs = collection.pairs().inspect_err(|_| self.possible_errors += 1)?;
        self.spend(pairs.len())?;
        let iteration = |(key, value)| {
            let env = over.key.as_ref().map_or(env.clone(), |name| env.with(name.clone(), key));
            env.with(over.value.clone(), value)
        };
        Ok((pairs.into_iter().map(iteration).collect(), collection.is_secret()))
    }

    fn comprehension(&mut self, written: &For, env: &Env, span: Span) -> EvalResult {
        let (iterations, mut is_secret) = self.iterations(&written.over, env)?;
        let (mut items, mut groups) = (Vec::new(), BTreeMap::<_, Vec<Value>>::new());
        for env in &iterations {
            if let Some(condition) = &written.condition {
                let condition = self.eval(condition, env)?;
                is_secret |= condition.is_sensitive();
                if !condition.bool()? {
                    continue;
                }
            }
            let Some(key) = &written.key else {
                items.push(self.eval(&written.value, env)?);
                continue;
            };
            let key = self.eval(key, env)?;
            is_secret |= key.is_sensitive();
            let group = groups.entry(key.string()?).or_default();
            if !written.groups && !group.is_empty() {
                return Err(EvalError::Invalid);
            }
            group.push(self.eval(&written.value, env)?);
        }
        let entry = |(key, mut group): (_, Vec<Value>)| match written.groups {
            true => Some((key, Value::new(Data::tuple(group), span))),
            false => Some((key, group.pop()?)),
        };
        let data = match written.key {
            Some(_) => Data::object(groups.into_iter().filter_map(entry)),
            None => Data::tuple(items),
        };
        Ok(Value::new(data, span).secret_if(is_secret))
    }
}
