//! The values of input variables.

use poolkeeper_source::Span;

use super::secrets::is_sensitive;
use super::{Env, Evaluator};
use crate::load::{Assignment, Given, Kind};
use crate::syntax::{self, Block};
use crate::value::{Data, EvalError};
use crate::{Cause, Value};

impl<'w> Evaluator<'w> {
    pub(super) fn variable(&mut self, scope: usize, name: &str) -> Option<Value> {
        if self.scopes[scope].call.is_stand_in {
            return self.stand_in_variable(scope, name);
        }
        let block = self.scopes[scope].call.module.get(Kind::Variable, "", name)?;
        Some(self.cached((scope, block.header), name, |evaluator| {
            let given = match evaluator.scopes[scope].caller {
                Some(caller) => evaluator.argument(caller, name),
                None => evaluator.assigned(name, Some(block), block.header),
            };
            let refuses_null = block.body.switch("nullable") == Some(false);
            let default = block.body.get("default");
            let value = given
                .filter(|value| !(refuses_null && value.is_null()))
                .or_else(|| Some(evaluator.written(default?, &Env::of(scope))))
                .unwrap_or(Value::unknown(block.header));
            let value = evaluator.sensitive_if(is_sensitive(block), value);
            let value = evaluator.typed(value, block, scope, name);
            value.or_named(|| evaluator.name_in(scope, "var", name))
        }))
    }

    /// See [`crate::StandIn`] for the order in which the value is looked for.
    fn stand_in_variable(&mut self, scope: usize, name: &str) -> Option<Value> {
        let (given, place) = match (self.scopes[scope].caller, self.source) {
            (Some(caller), _) => (self.passed(caller, name), self.objects[caller].block.header),
            (None, source) if name.ends_with("inputs") => (None, source?),
            (None, source) => (self.assigned(name, None, source?), source?),
        };
        let declared = self.scopes[scope].call.module.get(Kind::Variable, "", name);
        let default = declared.and_then(|block| block.body.get("default"));
        let keeps_null = declared.and_then(|block| block.body.switch("nullable")) == Some(true);
        let given = given.filter(|value| keeps_null || !value.is_null());
        let value = given.or_else(|| Some(self.written(default?, &Env::of(scope))));
        Some(value.unwrap_or(Value::null(place)))
    }

    /// What a call passes to a stand-in.
    fn passed(&mut self, caller: usize, name: &str) -> Option<Value> {
        let mut given = None;
        for object in ["inputs", "default_inputs"].into_iter().filter(|_| name != "inputs") {
            match self.argument(caller, object).filter(|object| !object.is_null()) {
                Some(object) if given.is_none() => {
                    let Some(entries) = object.as_map() else {
                        return Some(Value::unknown(self.objects[caller].block.header));
                    };
                    given = entries.get(name).cloned();
                }
                _ => {}
            }
        }
        given
            .clone()
            .filter(|value| !value.is_null())
            .or_else(|| self.argument(caller, name))
            .or(given)
    }

    /// Every value that is given for a root variable, in rising order of precedence.
    pub(super) fn assignments(&self) -> impl DoubleEndedIterator<Item = &'w Assignment> + use<'w> {
        let own = &self.scopes[0].call.module.assignments;
        self.inputs.environment.iter().chain(own).chain(&self.inputs.arguments)
    }

    /// A stand-in's variable has no `block`, and takes any value as it is.
    fn assigned(&mut self, name: &str, block: Option<&Block>, place: Span) -> Option<Value> {
        if self.inputs.has_unreadable_values || self.scopes[0].call.module.has_unreadable_values {
            return Some(Value::unknown(place));
        }
        let sets_it = |set: &&Assignment| set.name.as_deref().is_none_or(|own| own == name);
        let given = &self.assignments().rfind(sets_it)?.given;
        if let Given::Text(value) = given {
            self.refused.extend(value.refused_at().map(|span| (span, name.to_owned())));
        }
        Some(match (given, block) {
            (Given::Expression(expression), _) => self.top_level(expression),
            (Given::Text(value), Some(block)) => self.read_as_text(value, name, block),
            (Given::Text(value), None) => value.clone(),
            (&Given::Unapplied(span), _) => {
                self.unapplied.insert((span, name.to_owned()));
                Value::unknown(place)
            }
        })
    }

    /// A variable with a simple type or none takes the text itself, and any other parses it.
    fn read_as_text(&mut self, value: &Value, name: &str, block: &Block) -> Value {
        let (Ok(text), span) = (value.string(), value.origin) else { return value.clone() };
        let is_primitive = |word: &str| matches!(word, "string" | "number" | "bool");
        let constraint = block.body.get("type");
        if constraint.is_none_or(|written| written.as_word().is_some_and(|word| is_primitive(word)))
        {
            return value.reshaped(Data::String(text));
        }
        let parsed = syntax::parse_expression(&text, span).map(|parsed| self.top_level(&parsed));
        if !parsed.as_ref().is_ok_and(Value::is_wholly_known) {
            self.note(span, Cause::Unsuitable(name.to_owned()));
        }
        parsed.unwrap_or(Value::unknown(span)).secret_if(value.is_sensitive())
    }

    fn typed(&mut self, value: Value, block: &Block, scope: usize, name: &str) -> Value {
        let Some(constraint) = block.body.get("type") else { return value };
        let origin = value.origin;
        let outcome =
            self.spend_on(&value).and_then(|()| self.constrained(&value, constraint, scope));
        if matches!(outcome, Err(EvalError::Invalid)) && scope == 0 {
            self.note(origin, Cause::Unsuitable(name.to_owned()));
        }
        self.or_unknown(outcome, origin)
            .unwrap_or(Value::unknown(origin))
            .secret_if(value.is_secret())
    }
}
