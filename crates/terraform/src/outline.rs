//! Where a file's blocks, arguments and lists are, for whoever wants to edit it. Nothing is evaluated.

use std::collections::BTreeSet;

use poolkeeper_source::{SourceFile, Span};

use crate::load::is_json;
use crate::syntax::{self, Expression, ExpressionKind, Part, Step};

#[derive(Debug, Default)]
pub struct Outline {
    pub blocks: Vec<Section>,
    /// Every list that is written out in brackets, with its last element.
    pub lists: Vec<(Span, Option<Span>)>,
}

/// A block. A `dynamic` one has the name of what it makes, and the body of its `content`.
#[derive(Debug)]
pub struct Section {
    pub name: String,
    pub labels: Vec<String>,
    pub header: Span,
    /// The span from the header to the last closing brace.
    pub whole: Span,
    /// The span from the `{` to the `}` around its arguments, both included.
    pub braces: Span,
    pub arguments: Vec<Argument>,
    pub blocks: Vec<Section>,
    /// Everything that the block and its nested blocks refer to.
    pub references: BTreeSet<String>,
}

#[derive(Debug)]
pub struct Argument {
    pub name: String,
    /// The key and its expression.
    pub span: Span,
    pub expression: Span,
    /// What the expression refers to, such as `var.a`, `google_compute_network.b`, `data.c.d` and
    /// `each.key`.
    pub references: BTreeSet<String>,
}

impl Outline {
    /// `None` if the file does not parse.
    pub fn of(file: &SourceFile) -> Option<Outline> {
        let parse = if is_json(&file.path) { syntax::json::configuration } else { syntax::parse };
        let (body, mut outline) = (parse(file).ok()?.body, Outline::default());
        body.attributes.iter().for_each(|attribute| drop(outline.argument(attribute)));
        outline.blocks = body.blocks.iter().map(|block| outline.section(block)).collect();
        Some(outline)
    }

    fn section(&mut self, block: &syntax::Block) -> Section {
        let arguments =
            Vec::from_iter(block.body.attributes.iter().map(|attribute| self.argument(attribute)));
        let mut blocks =
            Vec::from_iter(block.body.blocks.iter().map(|nested| self.section(nested)));
        let inner = arguments
            .iter()
            .map(|argument| &argument.references)
            .chain(blocks.iter().map(|nested| &nested.references));
        let references = inner.flatten().cloned().collect();
        let (braces, arguments, blocks) =
            match blocks.pop_if(|nested| block.is_dynamic() && nested.name == "content") {
                Some(content) => (content.braces, content.arguments, content.blocks),
                None => (block.braces, arguments, blocks),
            };
        Section {
            name: block.name().to_string(),
            labels: block.labels.iter().map(|label| label.to_string()).collect(),
            header: block.header,
            whole: block.header.to(block.braces),
            braces,
            arguments,
            blocks,
            references,
        }
    }

    fn argument(&mut self, attribute: &syntax::Attribute) -> Argument {
        let (mut pending, mut references) = (vec![&attribute.expression], BTreeSet::new());
        while let Some(expression) = pending.pop() {
            if let ExpressionKind::Tuple(items) = &expression.kind {
                self.lists.push((expression.span, items.last().map(|item| item.span)));
            }
            references.extend(reference(expression));
            push_operands(expression, &mut pending);
        }
        let (name, expression) = (attribute.name.to_string(), attribute.expression.span);
        Argument { name, span: attribute.span(), expression, references }
    }
}

fn reference(expression: &Expression) -> Option<String> {
    let ExpressionKind::Traversal(base, steps) = &expression.kind else { return None };
    let ExpressionKind::Variable(root) = &base.kind else { return None };
    let names = steps.iter().map_while(|step| match step {
        Step::Attribute(name) => Some(&**name),
        Step::Index(key) => key.as_text().map(|text| &**text),
        Step::Splat(_) => None,
    });
    let length = if &**root == "data" { 3 } else { 2 };
    Some(Vec::from_iter([&**root].into_iter().chain(names).take(length)).join("."))
}

pub(crate) fn push_operands<'a>(expression: &'a Expression, all: &mut Vec<&'a Expression>) {
    match &expression.kind {
        ExpressionKind::Literal(_) | ExpressionKind::Variable(_) => {}
        ExpressionKind::Template(parts) => push_inserts(parts, all),
        ExpressionKind::Tuple(items) => all.extend(items),
        ExpressionKind::Object(entries) => {
            all.extend(entries.iter().flat_map(|(key, value)| [key, value]))
        }
        ExpressionKind::Traversal(base, steps) => {
            all.push(base);
            all.extend(
                steps
                    .iter()
                    .filter_map(|step| if let Step::Index(key) = step { Some(key) } else { None }),
            );
        }
        ExpressionKind::Call(call) => all.extend(&call.arguments),
        ExpressionKind::Negate(operand) | ExpressionKind::Not(operand) => all.push(operand),
        ExpressionKind::Operations(first, rest) => {
            all.extend(rest.iter().map(|(_, operand)| operand).chain([&**first]))
        }
        ExpressionKind::Conditional(parts) => all.extend(parts.iter()),
        ExpressionKind::For(each) => all.extend(
            [&each.over.collection, &each.value]
                .into_iter()
                .chain(&each.key)
                .chain(&each.condition),
        ),
    }
}

fn push_inserts<'a>(parts: &'a [Part], all: &mut Vec<&'a Expression>) {
    for part in parts {
        match part {
            Part::Text(_) => {}
            Part::Insert(expression) => all.push(expression),
            Part::If(condition, then, otherwise) => {
                all.push(condition);
                push_inserts(then, all);
                push_inserts(otherwise, all);
            }
            Part::For(over, body) => {
                all.push(&over.collection);
                push_inserts(body, all);
            }
        }
    }
}
