//! What `var.x`, `local.x`, `module.x` and `TYPE.x` stand for, and the attributes of instances.

use poolkeeper_source::{self as source, Node, Span};

use super::{Env, Evaluator};
use crate::module::Assignment;
use crate::{Data, Value, syntax};

impl Evaluator<'_> {
    /// The value of `root.name` in a scope.
    pub(super) fn named(&mut self, scope: usize, root: &str, name: &str, at: Span) -> Value {
        let key = (scope, format!("{root}.{name}"));
        if let Some(value) = self.names.get(&key) {
            return value.clone();
        }
        let owner = format!("{}{root}", self.scopes[scope].prefix);
        let unknown = Value::unknown(at).read_from(&owner, name);
        self.names.insert(key.clone(), unknown.clone());

        let module = self.scopes[scope].module;
        let env = Env::new(scope, at);
        let value = match (root, module.blocks.get(&key.1)) {
            ("local", _) => module.locals.get(name).map(|local| self.attribute(local, &env)),
            ("var", Some(block)) => self.variable(scope, name, block),
            ("output", Some(block)) => {
                block.body.attributes.get("value").map(|value| self.attribute(value, &env))
            }
            (_, Some(block)) => Some(self.instantiate(scope, &key.1, block)),
            (_, None) => None,
        };
        let is_told = |it: &Value| !matches!(it.data, Data::Unknown) || it.reference.is_some();
        let value = value.filter(is_told).unwrap_or(unknown);
        self.names.insert(key, value.clone());
        value
    }

    fn variable(&mut self, scope: usize, name: &str, block: &syntax::Block) -> Option<Value> {
        let env = Env::new(scope, block.span);
        let setting = |key: &str| block.body.attributes.get(key);
        let flag = |key: &str| setting(key).and_then(|it| it.expression.as_bool());
        // What is never known can never be printed.
        if flag("sensitive") == Some(true) || self.scopes[scope].module.has_lost_values {
            return None;
        }
        let given = self.given_value(scope, name, &env);
        let given = given.filter(|it| !(it.is_null() && flag("nullable") == Some(false)));
        let value = given.or_else(|| Some(self.attribute(setting("default")?, &env)))?;
        Some(match setting("type") {
            Some(wanted) => self.convert(value, &wanted.expression, &Env::new(scope, wanted.span)),
            None => value,
        })
    }

    fn given_value(&mut self, scope: usize, name: &str, env: &Env) -> Option<Value> {
        let Some(call) = self.scopes[scope].call else {
            return Some(match self.scopes[scope].module.assignments.get(name)? {
                Assignment::Hcl(attribute) => self.attribute(attribute, env),
                Assignment::Json(node) => from_json(node),
            });
        };
        let call = self.instances[call].clone();
        Some(self.attribute(call.block.body.attributes.get(name)?, &call.env))
    }

    /// A module's output, or a resource's attribute: as written, and unknown if it is not.
    pub(super) fn member(&mut self, instance: usize, name: &str, at: Span) -> Value {
        let instance = self.instances[instance].clone();
        if let Some(scope) = instance.opens {
            return self.named(scope, "output", name, at);
        }
        let key = (instance.env.scope, format!("{}.{name}", instance.address));
        if let Some(value) = self.names.get(&key) {
            return value.clone();
        }
        self.names.insert(key.clone(), Value::unknown(at));
        let is_resource = instance.block.kind == "resource";
        let written = instance.block.body.attributes.get(name).filter(|_| is_resource);
        // The provider may fill in what is left null.
        let value = written.map(|it| self.attribute(it, &instance.env)).filter(|it| !it.is_null());
        let value = value.unwrap_or(Value::unknown(at)).read_from(&instance.address, name);
        self.names.insert(key, value.clone());
        value
    }
}

fn from_json(node: &Node) -> Value {
    let data = match &node.value {
        source::Value::Null => Data::Null,
        &source::Value::Bool(value) => Data::Bool(value),
        &source::Value::Int(int) => Data::Number(int as f64),
        &source::Value::Float(float) => Data::Number(float),
        source::Value::String(text) => Data::string(text),
        source::Value::List(items) => Data::list(items.iter().map(from_json)),
        source::Value::Map(entries) => {
            Data::map(entries.iter().map(|entry| (entry.key.clone(), from_json(&entry.node))))
        }
    };
    Value::new(data, node.span)
}
