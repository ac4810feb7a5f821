//! Attributes, indexes and splats.

use std::rc::Rc;

use poolkeeper_source::Span;

use super::{Env, Evaluator};
use crate::syntax::{Expression, ExpressionKind, Step};
use crate::value::{Data, EvalError, EvalResult, Type};
use crate::{Reference, Value};

impl Evaluator<'_> {
    pub(super) fn traversal(
        &mut self,
        base: &Expression,
        steps: &[Step],
        env: &Env,
        span: Span,
    ) -> EvalResult {
        let (value, used) = match &base.kind {
            ExpressionKind::Variable(root) if env.get(root).is_none() => {
                self.resolve(root, steps, env, span)?
            }
            _ => (self.eval(base, env)?, 0),
        };
        self.follow(value, &steps[used..], env, span)
    }

    fn follow(
        &mut self,
        mut value: Value,
        mut steps: &[Step],
        env: &Env,
        span: Span,
    ) -> EvalResult {
        while let [step, rest @ ..] = steps {
            steps = rest;
            value = match step {
                Step::Attribute(name) => self.member(&value, name, span)?,
                Step::Index(key) => {
                    let key = self.eval(key, env)?;
                    self.element(&value, &key, span)?.secret_if(key.is_sensitive())
                }
                Step::Splat(reach) => {
                    let each;
                    (each, steps) = steps.split_at(steps.len().min(*reach));
                    self.nested(|evaluator| evaluator.splat(&value, each, env, span))?
                }
            };
        }
        Ok(value)
    }

    pub(super) fn member(&mut self, value: &Value, name: &str, span: Span) -> EvalResult {
        match &value.data {
            &Data::Handle(id) => {
                Ok(self.attribute_of(id, value, name, span)?.secret_if(value.is_secret()))
            }
            Data::Unknown(_) => Ok(self.inside_unknown(value, Some(name), span)),
            _ => Ok(inherit(value, value.entries()?.get(name).ok_or(EvalError::Invalid)?, || {
                name.to_owned()
            })),
        }
    }

    fn element(&mut self, value: &Value, key: &Value, span: Span) -> EvalResult {
        if value.is_null() || key.is_null() {
            return Err(EvalError::Invalid);
        }
        if let Data::Handle(id) = value.data
            && self.is_collection(id, value)
        {
            return Ok(self.one_of_many(value, key));
        }
        let public_key = Some(key).filter(|key| !key.is_sensitive());
        match &value.data {
            Data::Unknown(_) => {
                let step = public_key.and_then(|key| match &key.data {
                    Data::String(name) => Some(name.to_string()),
                    _ => Some(format!("[{}]", key.string().ok()?)),
                });
                Ok(self.inside_unknown(value, step.as_deref(), span))
            }
            _ if !key.is_known() => {
                self.possible_errors += 1;
                Ok(Value::unknown(span))
            }
            Data::Tuple(items) | Data::List(_, items) => {
                let index = key.index()?;
                Ok(inherit(value, items.get(index).ok_or(EvalError::Invalid)?, || {
                    format!("[{index}]")
                }))
            }
            _ => self.member(value, &key.string()?, span),
        }
    }

    fn inside_unknown(&mut self, value: &Value, step: Option<&str>, span: Span) -> Value {
        self.possible_errors += 1;
        let further = |base: &Option<Rc<Reference>>| Some(base.as_ref()?.then(step?));
        let symbol = if let Data::Unknown(symbol) = &value.data { further(symbol) } else { None };
        let read_from = further(&value.read_from);
        Value { read_from, ..Value::new(Data::Unknown(symbol), span) }
            .secret_if(value.is_sensitive())
            .refused_if(value.is_refused)
    }

    /// Any index gives the instance that stands for all, but different indexes give different
    /// references.
    fn one_of_many(&mut self, many: &Value, key: &Value) -> Value {
        self.possible_errors += 1;
        let index = super::instances::index_text(key).filter(|_| !key.is_sensitive());
        let pick = |all: &Rc<Reference>| {
            let owner = all.owner.strip_suffix("[*]").unwrap_or(&all.owner);
            let is_exact = all.is_exact && index.is_some();
            let owner = format!("{owner}[{}]", index.as_deref().unwrap_or("?")).into();
            Rc::new(Reference { owner, is_exact, ..(**all).clone() })
        };
        Value { read_from: many.read_from.as_ref().map(pick), ..many.clone() }
    }

    /// Whether a handle means all the instances of a block, and not yet one of them.
    fn is_collection(&self, id: usize, handle: &Value) -> bool {
        self.objects[id].has_unknown_count
            && handle.reference().is_some_and(|reference| reference.owner.ends_with("[*]"))
    }

    fn splat(&mut self, value: &Value, each: &[Step], env: &Env, span: Span) -> EvalResult {
        let items = match &value.data {
            Data::Null(Type::List(_) | Type::Set(_) | Type::Tuple(_)) => {
                return Err(EvalError::Invalid);
            }
            Data::Null(_) => &[],
            Data::Tuple(_) | Data::List(..) | Data::Set(..) => value.sequence()?,
            Data::Unknown(_) if !value.is_known_not_null() => return Err(EvalError::Unknown),
            &Data::Handle(id) if self.is_collection(id, value) => {
                // The list is unknown, but it still says which block it was read from.
                let read_from = value
                    .read_from
                    .as_ref()
                    .map(|all| Rc::new(Reference { is_exact: false, ..(**all).clone() }));
                return Ok(Value { read_from, ..Value::unknown(span) });
            }
            _ => std::slice::from_ref(value),
        };
        self.spend(items.len())?;
        let items = items.iter().map(|item| self.follow(item.clone(), each, env, span));
        let items = items.collect::<EvalResult<Rc<[Value]>>>()?;
        let data = match &value.data {
            Data::List(element, _) | Data::Set(element, _) => {
                let of_empty = || each.iter().fold(element.clone(), step_type);
                Data::List(items.first().map_or_else(of_empty, Type::of), items)
            }
            _ => Data::Tuple(items),
        };
        Ok(Value::new(data, span).secret_if(value.is_secret()))
    }
}

/// A part of a resource's attribute was read from that resource too.
fn inherit(whole: &Value, part: &Value, step: impl FnOnce() -> String) -> Value {
    match &whole.read_from {
        Some(reference) if !matches!(part.data, Data::Handle(_)) && !whole.is_secret() => {
            let reference = reference.then(&step());
            Value { read_from: Some(reference.clone()), ..part.clone() }.or_named(|| reference)
        }
        _ => part.clone(),
    }
}

fn step_type(of: Type, step: &Step) -> Type {
    match (of, step) {
        (Type::Object(attributes), Step::Attribute(name)) => {
            attributes.get(name).cloned().unwrap_or(Type::Any)
        }
        (Type::Map(element) | Type::List(element), Step::Attribute(_) | Step::Index(_)) => {
            (*element).clone()
        }
        _ => Type::Any,
    }
}
