//! The bodies of resources, with their `dynamic` blocks expanded.

use std::collections::BTreeMap;
use std::rc::Rc;

use poolkeeper_source::Span;

use super::instances::iterator;
use super::{Env, Evaluator, Object};
use crate::syntax::{self, Expression, ExpressionKind, Step};
use crate::value::{Data, EvalError};
use crate::{Attribute, Block, Cause, Mode, Reference, Resource, ResourceId, Value};

/// Terraform's meta-arguments, which no provider sees.
const META: [&str; 7] =
    ["count", "for_each", "provider", "depends_on", "lifecycle", "provisioner", "connection"];

impl<'w> Evaluator<'w> {
    pub fn resource(&mut self, id: ResourceId) -> Rc<Resource> {
        if let Some(known) = self.resources.get(&id.0) {
            return known.clone();
        }
        let Object { address, block, env, has_unknown_count, .. } = self.objects[id.0].clone();
        let scope = &self.scopes[env.scope];
        let callers = std::iter::successors(scope.caller, |&caller| {
            self.scopes[self.objects[caller].env.scope].caller
        });
        let mut calls: Vec<Span> =
            callers.map(|caller| self.objects[caller].block.header).collect();
        // A stand-in that a unit applies has no other place that the user can see.
        calls.extend(self.source.filter(|_| self.scopes[0].call.is_stand_in));
        calls.reverse();
        let resource = Rc::new(Resource {
            id,
            address: address.to_string(),
            mode: if &*block.kind == "data" { Mode::Data } else { Mode::Managed },
            is_certain: scope.is_certain
                && !has_unknown_count
                && !scope.call.module.has_unreadable_override,
            is_downloaded: scope.call.is_downloaded,
            calls,
            ignored_changes: ignored_changes(block),
            dependencies: dependencies(block),
            has_provisioner: block.body.block("provisioner").is_some(),
            body: Block {
                name: block.labels[0].to_string(),
                ..self.block(block, &env, Some(id.0))
            },
        });
        self.resources.insert(id.0, resource.clone());
        resource
    }

    /// `instance` is given for the body of a resource itself.
    pub(super) fn block(
        &mut self,
        written: &'w syntax::Block,
        env: &Env,
        instance: Option<usize>,
    ) -> Block {
        self.blocks += 1;
        let is_shown = |name: &str| instance.is_none() || !META.contains(&name);
        let content = content(written);
        let mut block = Block {
            name: written.name().to_string(),
            span: written.header,
            whole: written.header.to(written.braces),
            braces: content.braces,
            is_dynamic: written.is_dynamic(),
            is_certain: true,
            is_json: written.is_json,
            attributes: BTreeMap::new(),
            null_attributes: BTreeMap::new(),
            blocks: Vec::new(),
            empty_dynamics: Vec::new(),
        };
        for attribute in
            content.body.attributes.iter().filter(|attribute| is_shown(&attribute.name))
        {
            // The cache is used so that the value is identical to the one that a reference to it
            // gives.
            let value = instance.and_then(|id| self.attribute_value(id, &attribute.name));
            let value = value.unwrap_or_else(|| self.written(&attribute.expression, env));
            let (span, expression) = (attribute.span(), attribute.expression.span);
            self.note_use(span, &value);
            let list =
                if value.is_null() { &mut block.null_attributes } else { &mut block.attributes };
            list.insert(attribute.name.to_string(), Attribute { span, expression, value });
        }
        for nested in content.body.blocks.iter().filter(|nested| is_shown(nested.name())) {
            let (envs, is_certain) = self.expansions(nested, env);
            if envs.is_empty() {
                block.empty_dynamics.push((nested.name().to_string(), nested.header));
            }
            block.blocks.extend(
                envs.iter().map(|env| Block { is_certain, ..self.block(nested, env, None) }),
            );
        }
        block
    }

    fn attribute_value(&mut self, id: usize, name: &str) -> Option<Value> {
        let (resource, owner) = (Some(ResourceId(id)), self.objects[id].address.clone());
        let own =
            || Reference { resource, owner, attribute: name.to_owned(), is_exact: true }.into();
        let value = self.argument(id, name)?;
        // An unknown value gets this name, but no `read_from`, since no reference read it.
        Some(value.or_named(own))
    }

    /// The environment of each copy of a nested block, and whether the number of copies is known.
    fn expansions(&mut self, block: &syntax::Block, env: &Env) -> (Vec<Env>, bool) {
        if !block.is_dynamic() {
            return (vec![env.clone()], true);
        }
        let name = block.body.get("iterator").and_then(Expression::as_word).unwrap_or(block.name());
        let iteration =
            |(key, element)| env.with(name.clone(), iterator(key, element, block.header));
        match block
            .body
            .get("for_each")
            .ok_or(EvalError::Invalid)
            .and_then(|each| self.repeats(each, env))
        {
            Ok(pairs) => (pairs.into_iter().map(iteration).collect(), true),
            Err(error) => {
                if let EvalError::Limit(limit) = error {
                    self.note(block.header, Cause::Limit(limit));
                }
                let unknown = Value::unknown(block.header);
                (vec![iteration((unknown.clone(), unknown))], false)
            }
        }
    }

    /// The nested blocks of one name, as a reference to them sees them. `None` if the provider
    /// may decide what they are.
    pub(super) fn nested_objects(
        &mut self,
        id: usize,
        name: &str,
        reference: &Reference,
        span: Span,
    ) -> Option<Value> {
        let Object { address, block, env, .. } = self.objects[id].clone();
        let named = || content(block).body.blocks.iter().filter(|nested| &**nested.name() == name);
        let list = self.cached((id, named().next()?.header), name, |evaluator| {
            let mut items = Vec::new();
            for block in named() {
                let (envs, true) = evaluator.expansions(block, &env) else {
                    return Value::unknown(span);
                };
                for env in envs {
                    let read_from = Some(reference.then(&format!("[{}]", items.len())));
                    items.push(Value {
                        read_from,
                        ..Value::new(Data::Handle(evaluator.objects.len()), block.header)
                    });
                    evaluator.objects.push(Object {
                        address: address.clone(),
                        block,
                        env,
                        has_unknown_count: false,
                        module_scope: None,
                    });
                }
            }
            Value::new(Data::tuple(items), span)
        });
        Some(list).filter(|list| list.as_items().is_some_and(|items| !items.is_empty()))
    }
}

/// The block that holds the arguments: itself, or a `dynamic` block's `content`.
pub(super) fn content(block: &syntax::Block) -> &syntax::Block {
    block.body.block("content").filter(|_| block.is_dynamic()).unwrap_or(block)
}

fn dependencies(resource: &syntax::Block) -> Vec<String> {
    let list = resource.body.get("depends_on").map(|list| &list.kind);
    let Some(ExpressionKind::Tuple(entries)) = list else { return Vec::new() };
    let address = |entry: &Expression| {
        let ExpressionKind::Traversal(base, steps) = &entry.kind else { return None };
        let Step::Attribute(name) = steps.first()? else { return None };
        Some(format!("{}.{name}", base.as_word()?))
    };
    entries.iter().filter_map(address).collect()
}

fn ignored_changes(resource: &syntax::Block) -> Vec<String> {
    let Some(list) =
        resource.body.block("lifecycle").and_then(|lifecycle| lifecycle.body.get("ignore_changes"))
    else {
        return Vec::new();
    };
    let entries = if let ExpressionKind::Tuple(items) = &list.kind {
        items
    } else {
        std::slice::from_ref(list)
    };
    let first_name = |entry: &Expression| {
        let start = if let ExpressionKind::Traversal(base, _) = &entry.kind { base } else { entry };
        Some(start.as_word()?.split(['.', '[']).next()?.to_owned())
    };
    entries.iter().filter_map(first_name).collect()
}
