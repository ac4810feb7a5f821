//! Repetition: `count`, `for_each`, `dynamic` blocks and module calls.

use hcl_edit::expr::Expression;

use super::{Env, Evaluator, Instance, MAX_INSTANCES, MAX_MODULE_NESTING, MAX_REPEATS, Scope};
use crate::module::called_folder;
use crate::{Attribute, Block, Data, Resource, Value, syntax};

impl<'m> Evaluator<'m> {
    pub(super) fn collect_resources(&mut self, scope: usize, wanted: &[&str]) {
        for (key, block) in &self.scopes[scope].module.blocks {
            if let Some((root, name)) = key.split_once('.')
                && (root == "module" || wanted.contains(&root))
            {
                self.named(scope, root, name, block.span);
            }
        }
        let is_wanted = |it: &&Instance| {
            it.env.scope == scope
                && it.block.kind == "resource"
                && wanted.contains(&&*it.block.labels[0])
        };
        let instances: Vec<_> = self.instances.iter().filter(is_wanted).cloned().collect();
        for Instance { address, block, env, .. } in instances {
            let body = self.block(&block.labels[0], block, &block.body, &env);
            self.result.resources.push(Resource { address, body });
        }
    }

    /// Makes the instances of a `resource` or `module` block, and gives the value that names them.
    pub(super) fn instantiate(
        &mut self,
        scope: usize,
        key: &str,
        block: &'m syntax::Block,
    ) -> Value {
        let env = Env::new(scope, block.span);
        let address = format!("{}{key}", self.scopes[scope].prefix);
        let value = |data| Value::new(data, block.span);
        let attributes = &block.body.attributes;

        let data = if let Some(count) = attributes.get("count") {
            let count = self.attribute(count, &env).as_index();
            count.filter(|&count| self.within_limit(count <= MAX_REPEATS)).map(|count| {
                Data::list((0..count).map(|index| {
                    let counter = Data::map([("index".into(), value(Data::Number(index as f64)))]);
                    self.add(
                        format!("{address}[{index}]"),
                        block,
                        env.with("count", value(counter)),
                    )
                }))
            })
        } else if let Some(each) = attributes.get("for_each") {
            self.repeats(each, &env).map(|pairs| {
                Data::map(pairs.into_iter().map(|(key, element)| {
                    let name = key.as_string().unwrap_or_default();
                    let env = env.with("each", iterator(key, element));
                    (name.clone(), self.add(format!("{address}[{name:?}]"), block, env))
                }))
            })
        } else {
            return self.add(address, block, env);
        };
        data.map(value).unwrap_or_else(|| {
            // One instance stands for however many there are, so any index leads to it.
            let unknown = Value::unknown(block.span);
            self.add(address, block, env.with("count", unknown.clone()).with("each", unknown))
        })
    }

    fn repeats(&mut self, for_each: &syntax::Attribute, env: &Env) -> Option<Vec<(Value, Value)>> {
        let pairs = self.attribute(for_each, env).pairs()?;
        (self.within_limit(pairs.len() <= MAX_REPEATS) && self.can_spend(pairs.len()))
            .then_some(pairs)
    }

    fn add(&mut self, address: String, block: &'m syntax::Block, env: Env) -> Value {
        let id = self.instances.len();
        if !self.within_limit(id < MAX_INSTANCES) {
            return Value::unknown(block.span);
        }
        let opens = (block.kind == "module").then(|| self.open(id, &address, block, env.scope));
        self.instances.push(Instance { address, block, env, opens: opens.flatten() });
        Value::new(Data::Instance(id), block.span)
    }

    fn open(
        &mut self,
        call: usize,
        address: &str,
        block: &syntax::Block,
        from: usize,
    ) -> Option<usize> {
        let nesting = self.scopes[from].nesting + 1;
        let folder = called_folder(block, &self.scopes[from].folder);
        let Some((folder, module)) = folder.and_then(|it| self.modules.get_key_value(&it)) else {
            let missing = (block.span, block.labels[0].clone());
            if !self.result.missing_modules.contains(&missing) {
                self.result.missing_modules.push(missing);
            }
            return None;
        };
        self.within_limit(nesting <= MAX_MODULE_NESTING).then(|| {
            let (folder, prefix) = (folder.clone(), format!("{address}."));
            self.scopes.push(Scope { module, folder, prefix, call: Some(call), nesting });
            self.scopes.len() - 1
        })
    }

    fn block(
        &mut self,
        name: &str,
        header: &syntax::Block,
        body: &syntax::Body,
        env: &Env,
    ) -> Block {
        let attributes = body.attributes.iter().filter_map(|(key, attribute)| {
            let value = Some(self.attribute(attribute, env)).filter(|value| !value.is_null())?;
            Some((key.clone(), Attribute { span: attribute.span, value }))
        });
        let attributes = attributes.collect();
        let blocks = body.blocks.iter().flat_map(|nested| self.expand(nested, env)).collect();
        Block { name: name.to_owned(), span: header.span, is_certain: true, attributes, blocks }
    }

    fn expand(&mut self, block: &syntax::Block, env: &Env) -> Vec<Block> {
        if block.kind != "dynamic" {
            return vec![self.block(&block.kind, block, &block.body, env)];
        }
        let attributes = &block.body.attributes;
        let content = block.body.blocks.iter().find(|nested| nested.kind == "content");
        let content = content.map_or(&block.body, |content| &content.body);
        let variable = match attributes.get("iterator").map(|it| &it.expression) {
            Some(Expression::Variable(name)) => name.as_str(),
            _ => block.name(),
        };
        let pairs = attributes.get("for_each").and_then(|each| self.repeats(each, env));
        let mut generate =
            |iterator| self.block(block.name(), block, content, &env.with(variable, iterator));
        match pairs {
            Some(pairs) => pairs.into_iter().map(|(key, it)| generate(iterator(key, it))).collect(),
            None => vec![Block { is_certain: false, ..generate(Value::unknown(block.span)) }],
        }
    }
}

fn iterator(key: Value, element: Value) -> Value {
    let origin = element.origin;
    Value::new(Data::map([("key".into(), key), ("value".into(), element)]), origin)
}
