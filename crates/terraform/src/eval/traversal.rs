//! `a.b`, `a[0]` and `a[*].b`.

use hcl_edit::expr::{Expression, Traversal, TraversalOperator};
use poolkeeper_source::Span;

use super::{Env, Evaluator, Failure, Outcome};
use crate::{Data, Value};

impl Evaluator<'_> {
    pub(super) fn traversal(&mut self, traversal: &Traversal, env: &Env, at: Span) -> Outcome {
        let steps: Vec<&TraversalOperator> =
            traversal.operators.iter().map(|it| it.value()).collect();
        match (&traversal.expr, &steps[..]) {
            (Expression::Variable(root), [TraversalOperator::GetAttr(name), rest @ ..])
                if env.get(root.as_str()).is_none() =>
            {
                let start = self.named(env.scope, root.as_str(), name.as_str(), at);
                self.follow(start, rest, env, at)
            }
            (start, steps) => {
                let start = self.eval(start, env)?;
                self.follow(start, steps, env, at)
            }
        }
    }

    fn follow(
        &mut self,
        mut value: Value,
        mut steps: &[&TraversalOperator],
        env: &Env,
        at: Span,
    ) -> Outcome {
        while let Some((step, rest)) = steps.split_first() {
            steps = rest;
            value = match step {
                TraversalOperator::GetAttr(name) => self.select(&value, name.as_str(), at)?,
                TraversalOperator::LegacyIndex(index) => {
                    self.index(&value, &Value::new(Data::Number(*index.value() as f64), at), at)?
                }
                TraversalOperator::Index(key) => {
                    let key = self.eval(key, env)?;
                    self.index(&value, &key, at)?
                }
                TraversalOperator::FullSplat(_) => return self.splat(value, rest, env, at),
                // The old `.*` reaches only as far as the dots go.
                TraversalOperator::AttrSplat(_) => {
                    let bracket =
                        rest.iter().position(|it| matches!(it, TraversalOperator::Index(_)));
                    let (inner, after) = rest.split_at(bracket.unwrap_or(rest.len()));
                    steps = after;
                    self.splat(value, inner, env, at)?
                }
            };
        }
        Ok(value)
    }

    fn splat(
        &mut self,
        value: Value,
        steps: &[&TraversalOperator],
        env: &Env,
        at: Span,
    ) -> Outcome {
        let items = match &value.data {
            // An instance may stand for an unknown number of them.
            Data::Unknown | Data::Instance(_) => return Ok(Value::unknown(at)),
            Data::Null => Vec::new(),
            Data::List(items) | Data::Set(items) => items.to_vec(),
            _ => vec![value],
        };
        if !self.can_spend(items.len()) {
            return Ok(Value::unknown(at));
        }
        self.depth += 1;
        let results: Outcome<Vec<_>> =
            items.into_iter().map(|item| self.follow(item, steps, env, at)).collect();
        self.depth -= 1;
        Ok(Value::new(Data::list(results?), at))
    }

    fn index(&mut self, value: &Value, key: &Value, at: Span) -> Outcome {
        match (&value.data, key.as_string()) {
            (&Data::Instance(id), _) if self.instances[id].stands_for_many() => Ok(value.clone()),
            (_, None) => Ok(Value::unknown(at)),
            (Data::List(items), _) => {
                key.as_index().and_then(|it| items.get(it)).cloned().ok_or(Failure)
            }
            (_, Some(name)) => self.select(value, &name, at),
        }
    }

    fn select(&mut self, value: &Value, name: &str, at: Span) -> Outcome {
        match (&value.data, &value.reference) {
            (Data::Unknown, Some(from)) => {
                Ok(Value::unknown(at)
                    .read_from(&format!("{}.{}", from.owner, from.attribute), name))
            }
            (Data::Unknown, None) => Ok(Value::unknown(at)),
            (&Data::Instance(instance), _) => Ok(self.member(instance, name, at)),
            (Data::Map(entries), _) => entries.get(name).cloned().ok_or(Failure),
            _ => Err(Failure),
        }
    }
}
