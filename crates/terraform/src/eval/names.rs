//! What a reference such as `local.x` or `google_compute_network.vpc.name` means.

use std::rc::Rc;

use poolkeeper_source::Span;

use super::{Env, Evaluator, Object};
use crate::load::Kind;
use crate::syntax::{Expression, Step};
use crate::value::{Data, EvalError, EvalResult};
use crate::{Reference, Value};

impl Evaluator<'_> {
    /// The value that the start of a reference names, and how many steps that took. A name that
    /// is not declared is unknown, since its file may have failed to parse.
    pub(super) fn resolve(
        &mut self,
        root: &str,
        steps: &[Step],
        env: &Env,
        span: Span,
    ) -> EvalResult<(Value, usize)> {
        if let Some(value) = self.dialect_name(root, span) {
            return Ok((value?, 0));
        }
        let word = |at: usize| match steps.get(at) {
            Some(Step::Attribute(name)) => Ok(&**name),
            Some(Step::Index(key)) => key.as_text().map(|text| &**text).ok_or(EvalError::Unknown),
            _ => Err(EvalError::Unknown),
        };
        let (scope, name) = (env.scope, word(0)?);
        let value = match root {
            "var" => self.variable(scope, name),
            "local" => match self.local(scope, name) {
                None if self.dialect.is_some() => Some(self.undefined(span)?),
                local => local,
            },
            "module" => self.declared(scope, Kind::Module, "", name),
            "data" => self.declared(scope, Kind::Data, name, word(1)?),
            "resource" => self.declared(scope, Kind::Managed, name, word(1)?),
            "path" => self.path(scope, name).map(|path| Value::new(Data::string(path), span)),
            "terraform" | "tofu" => {
                Some(Value::unknown(span).or_named(|| Reference::named("terraform", name)))
            }
            _ => self.declared(scope, Kind::Managed, root, name),
        };
        let undeclared = || Value::unknown(span).or_named(|| self.name_in(scope, root, name));
        let value = value.unwrap_or_else(undeclared);
        Ok((value, if matches!(root, "data" | "resource") { 2 } else { 1 }))
    }

    pub(super) fn name_in(&self, scope: usize, kind: &str, name: &str) -> Rc<Reference> {
        Reference::named(&[&self.scopes[scope].prefix, kind].concat(), name)
    }

    fn path(&self, scope: usize, name: &str) -> Option<String> {
        let path = match name {
            "module" => self.scopes[scope].call.path.clone(),
            "root" => self.scopes[0].call.path.clone(),
            "cwd" => self.tree.absolute(".").ok()?,
            _ => return None,
        };
        let text = path.to_str()?.replace(std::path::MAIN_SEPARATOR, "/");
        Some(if text.is_empty() { ".".to_owned() } else { text })
    }

    /// Evaluates one of a module's expressions. It is unknown if an unreadable override file may
    /// have replaced it.
    pub(super) fn written(&mut self, expression: &Expression, env: &Env) -> Value {
        match self.scopes[env.scope].call.module.has_unreadable_override {
            true => Value::unknown(expression.span),
            false => self.eval_or_unknown(expression, env),
        }
    }

    pub fn local(&mut self, scope: usize, name: &str) -> Option<Value> {
        let local = self.scopes[scope].call.module.locals.get(name)?;
        Some(self.cached((scope, local.key), name, |evaluator| {
            evaluator
                .written(&local.expression, &Env::of(scope))
                .or_named(|| evaluator.name_in(scope, "local", name))
        }))
    }

    pub fn output(&mut self, scope: usize, name: &str) -> Option<Value> {
        let block = self.scopes[scope].call.module.get(Kind::Output, "", name)?;
        let expression = block.body.get("value")?;
        Some(self.cached((scope, block.header), name, |evaluator| {
            let value = evaluator.written(expression, &Env::of(scope));
            let value = value.or_named(|| evaluator.name_in(scope, "output", name));
            evaluator.sensitive_if(super::secrets::is_sensitive(block), value)
        }))
    }

    /// An output of a module, or an argument or nested block of a resource.
    pub(super) fn attribute_of(
        &mut self,
        id: usize,
        handle: &Value,
        name: &str,
        span: Span,
    ) -> EvalResult {
        let reference = handle.reference().ok_or(EvalError::Unknown)?.then(name);
        let Object { block, module_scope, .. } = self.objects[id];
        if &*block.kind == "module" {
            let output = module_scope.and_then(|scope| self.output(scope, name));
            self.possible_errors += usize::from(output.is_none());
            return Ok(output.unwrap_or(Value::new(Data::Unknown(Some(reference)), span)));
        }
        let written = match self.argument(id, name) {
            Some(value) => Some(value).filter(|argument| !argument.is_null()),
            None => self.nested_objects(id, name, &reference, span),
        };
        // The provider may fill in whatever is not written.
        let value = written.unwrap_or(Value::unknown(span));
        if matches!(value.data, Data::Handle(_)) {
            return Ok(value);
        }
        Ok(Value { read_from: Some(reference.clone()), ..value }.or_named(|| reference))
    }

    pub(super) fn argument(&mut self, id: usize, name: &str) -> Option<Value> {
        let body = super::blocks::content(self.objects[id].block);
        let attribute = body.body.attributes.iter().find(|attribute| &*attribute.name == name)?;
        let env = self.objects[id].env.clone();
        Some(self.cached((id, attribute.key), name, |evaluator| {
            evaluator.written(&attribute.expression, &env)
        }))
    }

    /// Turns a module into an object of all its outputs, for operations that visit every attribute.
    pub(super) fn with_outputs(&mut self, value: Value) -> Value {
        let Data::Handle(id) = value.data else { return value };
        let Object { module_scope: Some(scope), has_unknown_count: false, .. } = self.objects[id]
        else {
            return value;
        };
        let module = &self.scopes[scope].call.module;
        if !module.errors.is_empty() || self.scopes[scope].call.is_stand_in {
            return value;
        }
        let outputs = module.all(Kind::Output, "");
        let entries =
            outputs.filter_map(|(name, _)| Some((name.clone(), self.output(scope, name)?)));
        Value::new(Data::object(entries), value.origin).secret_if(value.is_secret())
    }
}
