//! A variable's type constraint: conversions, and the defaults of optional attributes.

use hcl_edit::expr::{Expression, FuncCall, Object, ObjectKey};

use super::{Env, Evaluator};
use crate::{Data, Value};

impl Evaluator<'_> {
    /// A value that does not fit its type is unknown.
    pub(super) fn convert(&mut self, value: Value, wanted: &Expression, env: &Env) -> Value {
        if matches!(value.data, Data::Unknown | Data::Null) {
            return value;
        }
        let data = match wanted {
            Expression::Variable(name) => match name.as_str() {
                "string" => value.as_string().map(Data::string),
                "number" => value.as_number().map(Data::Number),
                "bool" => value.as_bool().map(Data::Bool),
                _ => return value,
            },
            Expression::FuncCall(constructor) => self.convert_collection(&value, constructor, env),
            _ => return value,
        };
        let mut converted = Value::new(data.unwrap_or(Data::Unknown), value.origin);
        converted.reference = value.reference;
        converted
    }

    fn convert_collection(&mut self, value: &Value, wanted: &FuncCall, env: &Env) -> Option<Data> {
        let inner = wanted.args.get(0)?;
        self.can_spend(value.size() / 100).then_some(())?;
        let mut convert = |item: &Value| self.convert(item.clone(), inner, env);
        Some(match wanted.name.name.as_str() {
            "list" => Data::list(value.as_items()?.iter().map(convert)),
            "set" => Data::set(&value.as_items()?.iter().map(convert).collect::<Vec<_>>()),
            "map" => Data::map(value.as_map()?.iter().map(|(key, it)| (key.clone(), convert(it)))),
            "object" => self.convert_object(value, inner.as_object()?, env)?,
            _ => value.data.clone(),
        })
    }

    fn convert_object(&mut self, value: &Value, wanted: &Object, env: &Env) -> Option<Data> {
        let given = value.as_map()?;
        let mut entries = Vec::new();
        for (key, wanted) in wanted.iter() {
            let name = match key {
                ObjectKey::Ident(name) => name.as_str(),
                ObjectKey::Expression(name) => name.as_str()?,
            };
            let optional =
                wanted.expr().as_func_call().filter(|it| it.name.name.as_str() == "optional");
            let attribute = match (given.get(name), optional.map(|it| it.args.get(1))) {
                (Some(given), _) if !given.is_null() => given.clone(),
                (_, Some(Some(default))) => self.eval(default, env).ok()?,
                (None, None) => return None,
                _ => Value::new(Data::Null, value.origin),
            };
            let inner = optional.map_or(Some(wanted.expr()), |it| it.args.get(0))?;
            entries.push((name.to_owned(), self.convert(attribute, inner, env)));
        }
        Some(Data::map(entries))
    }
}
