//! Whether an instance takes its arguments from an element that is unknown.

use super::Evaluator;
use crate::ResourceId;
use crate::outline::push_operands;
use crate::syntax::{Body, ExpressionKind};

impl Evaluator<'_> {
    pub fn reads_unknown_element(&self, id: ResourceId) -> bool {
        let caller = |&object: &usize| self.scopes[self.objects[object].env.scope].caller;
        let mut objects = std::iter::successors(Some(id.0), caller).map(|id| &self.objects[id]);
        objects.any(|object| object.has_unknown_count && reads_element(&object.block.body))
    }
}

/// A name does not count, since even copies that are alike need names of their own.
fn reads_element(body: &Body) -> bool {
    let arguments = body.attributes.iter().filter(|argument| &*argument.name != "name");
    let mut pending = Vec::from_iter(arguments.map(|argument| &argument.expression));
    while let Some(expression) = pending.pop() {
        match &expression.kind {
            ExpressionKind::Variable(name) if matches!(&**name, "each" | "count") => return true,
            _ => push_operands(expression, &mut pending),
        }
    }
    body.blocks.iter().any(|nested| reads_element(&nested.body))
}
