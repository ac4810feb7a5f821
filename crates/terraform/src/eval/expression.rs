//! Literals, operators, conditionals, `for` expressions and calls.

use std::collections::BTreeMap;

use hcl_edit::expr::{
    BinaryOp, BinaryOperator, Expression, ForExpr, FuncCall, Object, ObjectKey, UnaryOperator,
};
use poolkeeper_source::Span;

use super::{Env, Evaluator, Failure, Outcome};
use crate::{Data, Value, functions};

impl Evaluator<'_> {
    pub(super) fn eval(&mut self, expression: &Expression, env: &Env) -> Outcome {
        let at = env.span_of(expression);
        if !self.can_spend(1) {
            return Ok(Value::unknown(at));
        }
        self.depth += 1;
        let outcome = self.dispatch(expression, env, at);
        self.depth -= 1;
        outcome
    }

    fn dispatch(&mut self, expression: &Expression, env: &Env, at: Span) -> Outcome {
        let data = match expression {
            Expression::Null(_) => Some(Data::Null),
            Expression::Bool(value) => Some(Data::Bool(*value.value())),
            Expression::Number(number) => number.as_f64().map(Data::Number),
            Expression::String(text) => Some(Data::string(text.as_str())),
            Expression::Array(items) => {
                let items = items.iter().map(|item| self.eval(item, env));
                Some(Data::List(items.collect::<Outcome<_>>()?))
            }
            Expression::Object(object) => self.object(object, env)?,
            Expression::StringTemplate(template) => return self.template(template, env, at),
            // Nothing that a rule reads is written as one.
            Expression::HeredocTemplate(_) => None,
            Expression::Parenthesis(inner) => return self.eval(inner.inner(), env),
            Expression::Variable(name) => {
                return Ok(env.get(name.as_str()).cloned().unwrap_or(Value::unknown(at)));
            }
            Expression::Conditional(choice) => match self.eval(&choice.cond_expr, env)?.as_bool() {
                Some(true) => return self.eval(&choice.true_expr, env),
                Some(false) => return self.eval(&choice.false_expr, env),
                None => None,
            },
            Expression::FuncCall(call) => return self.call(call, env, at),
            Expression::Traversal(traversal) => return self.traversal(traversal, env, at),
            Expression::UnaryOp(operation) => {
                let operand = self.eval(&operation.expr, env)?;
                match operation.operator.value() {
                    UnaryOperator::Neg => operand.as_number().map(|it| Data::Number(-it)),
                    UnaryOperator::Not => operand.as_bool().map(|it| Data::Bool(!it)),
                }
            }
            Expression::BinaryOp(operation) => self.binary(operation, env)?,
            Expression::ForExpr(comprehension) => self.comprehension(comprehension, env, at)?,
        };
        Ok(Value::new(data.unwrap_or(Data::Unknown), at))
    }

    fn object(&mut self, object: &Object, env: &Env) -> Outcome<Option<Data>> {
        let mut entries = Vec::new();
        for (key, value) in object.iter() {
            let key = match key {
                ObjectKey::Ident(name) => Some(name.as_str().to_owned()),
                ObjectKey::Expression(key) => self.eval(key, env)?.as_string(),
            };
            let Some(key) = key else { return Ok(None) };
            entries.push((key, self.eval(value.expr(), env)?));
        }
        Ok(Some(Data::map(entries)))
    }

    fn binary(&mut self, operation: &BinaryOp, env: &Env) -> Outcome<Option<Data>> {
        use BinaryOperator as Op;
        let operator = *operation.operator.value();
        let left = self.eval(&operation.lhs_expr, env)?;
        let deciding = operator == Op::Or;
        if matches!(operator, Op::And | Op::Or) && left.as_bool() == Some(deciding) {
            return Ok(Some(Data::Bool(deciding)));
        }
        let right = self.eval(&operation.rhs_expr, env)?;
        let numbers = left.as_number().zip(right.as_number());
        let compare =
            |holds: fn(&f64, &f64) -> bool| numbers.map(|(a, b)| Data::Bool(holds(&a, &b)));
        let compute = |apply: fn(f64, f64) -> f64| {
            numbers.map(|(a, b)| apply(a, b)).filter(|it| it.is_finite()).map(Data::Number)
        };
        Ok(match operator {
            Op::And | Op::Or => {
                let is_settled = |right: &bool| *right == deciding || left.as_bool().is_some();
                right.as_bool().filter(is_settled).map(Data::Bool)
            }
            Op::Eq => left.equals(&right).map(Data::Bool),
            Op::NotEq => left.equals(&right).map(|equal| Data::Bool(!equal)),
            Op::Less => compare(f64::lt),
            Op::LessEq => compare(f64::le),
            Op::Greater => compare(f64::gt),
            Op::GreaterEq => compare(f64::ge),
            Op::Plus => compute(|a, b| a + b),
            Op::Minus => compute(|a, b| a - b),
            Op::Mul => compute(|a, b| a * b),
            Op::Div => compute(|a, b| a / b),
            Op::Mod => compute(|a, b| a % b),
        })
    }

    fn comprehension(&mut self, it: &ForExpr, env: &Env, at: Span) -> Outcome<Option<Data>> {
        let collection = self.eval(&it.intro.collection_expr, env)?;
        if collection.is_null() {
            return Err(Failure);
        }
        let Some(pairs) = collection.pairs() else { return Ok(None) };
        let (mut items, mut groups) = (Vec::new(), BTreeMap::<String, Vec<Value>>::new());
        for (key, element) in pairs {
            let mut env = env.with(it.intro.value_var.as_str(), element);
            if let Some(name) = &it.intro.key_var {
                env = env.with(name.as_str(), key);
            }
            let condition = it.cond.as_ref().map(|it| self.eval(&it.expr, &env)).transpose()?;
            match condition.map_or(Some(true), |condition| condition.as_bool()) {
                Some(true) if self.can_spend(1) => {}
                Some(false) => continue,
                _ => return Ok(None),
            }
            let value = self.eval(&it.value_expr, &env)?;
            match &it.key_expr {
                None => items.push(value),
                Some(key) => match self.eval(key, &env)?.as_string() {
                    Some(key) => groups.entry(key).or_default().push(value),
                    None => return Ok(None),
                },
            }
        }
        if it.key_expr.is_none() {
            return Ok(Some(Data::list(items)));
        }
        let entries = groups.into_iter().map(|(key, values)| match (it.grouping, &values[..]) {
            (true, _) => Ok((key, Value::new(Data::list(values), at))),
            (false, [only]) => Ok((key, only.clone())),
            (false, _) => Err(Failure),
        });
        Ok(Some(Data::map(entries.collect::<Outcome<Vec<_>>>()?)))
    }

    fn call(&mut self, call: &FuncCall, env: &Env, at: Span) -> Outcome {
        let name = if call.name.is_namespaced() { "" } else { call.name.name.as_str() };
        let mut attempts = call.args.iter().map(|argument| self.eval(argument, env));
        match name {
            "try" => attempts.find_map(Result::ok).ok_or(Failure),
            "can" => {
                let succeeds = match attempts.next() {
                    Some(Ok(value)) if !value.is_wholly_known() => Data::Unknown,
                    attempt => Data::Bool(matches!(attempt, Some(Ok(_)))),
                };
                Ok(Value::new(succeeds, at))
            }
            _ => {
                let mut arguments = attempts.collect::<Outcome<Vec<_>>>()?;
                if call.args.expand_final() {
                    let last = arguments.pop().and_then(|it| it.as_items().map(<[_]>::to_vec));
                    let Some(rest) = last else { return Ok(Value::unknown(at)) };
                    arguments.extend(rest);
                }
                let work = arguments.iter().map(Value::size).sum::<usize>() / 100;
                let result = self.can_spend(work).then(|| functions::call(name, &arguments, at));
                result.flatten().unwrap_or(Ok(Value::unknown(at)))
            }
        }
    }
}
