//! Quoted strings with `${...}` in them.

use hcl_edit::template::{Element, Strip, Template};
use poolkeeper_source::Span;

use super::{Env, Evaluator, Failure, Outcome};
use crate::value::MAX_SIZE;
use crate::{Data, Value};

impl Evaluator<'_> {
    /// Unknown if it has a `%{...}` directive or a `~` that strips spaces.
    pub(super) fn template(&mut self, template: &Template, env: &Env, at: Span) -> Outcome {
        // A lone interpolation keeps its value's type.
        if let Some(Element::Interpolation(only)) = template.as_single_element() {
            return self.eval(&only.expr, env);
        }
        let mut text = String::new();
        for element in template.iter() {
            let part = match element {
                Element::Literal(literal) => Some(literal.as_str().to_owned()),
                Element::Interpolation(it) if it.strip == Strip::None => {
                    Some(self.eval(&it.expr, env)?)
                        .filter(|it| !it.is_null())
                        .ok_or(Failure)?
                        .as_string()
                }
                _ => None,
            };
            match part.filter(|_| text.len() <= MAX_SIZE) {
                Some(part) => text.push_str(&part),
                None => return Ok(Value::unknown(at)),
            }
        }
        let data =
            if self.can_spend(text.len() / 100) { Data::string(text) } else { Data::Unknown };
        Ok(Value::new(data, at))
    }
}
