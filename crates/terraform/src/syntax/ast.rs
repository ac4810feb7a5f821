//! The syntax tree.

use std::rc::Rc;

use poolkeeper_source::Span;

use crate::value::Data;

pub(crate) type Name = Rc<str>;

#[derive(Debug, Default, Clone)]
pub(crate) struct File {
    pub body: Body,
    /// The arguments of every call of `sensitive`.
    pub secrets: Vec<Span>,
}

#[derive(Debug, Default, Clone)]
pub(crate) struct Body {
    pub attributes: Vec<Attribute>,
    pub blocks: Vec<Block>,
}

#[derive(Debug, Clone)]
pub(crate) struct Attribute {
    pub name: Name,
    pub key: Span,
    pub expression: Expression,
}

#[derive(Debug, Clone)]
pub(crate) struct Block {
    pub kind: Name,
    pub labels: Vec<Name>,
    pub header: Span,
    /// The span from the opening brace to the closing one.
    pub braces: Span,
    pub is_json: bool,
    pub body: Body,
}

#[derive(Debug, Clone)]
pub(crate) struct Expression {
    pub kind: ExpressionKind,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub(crate) enum ExpressionKind {
    Literal(Data),
    Variable(Name),
    Template(Vec<Part>),
    Tuple(Vec<Expression>),
    Object(Vec<(Expression, Expression)>),
    Traversal(Box<Expression>, Vec<Step>),
    Call(Box<Call>),
    Negate(Box<Expression>),
    Not(Box<Expression>),
    /// Binary operations, applied from left to right. They are a list, so that a long sum is not a
    /// deep tree.
    Operations(Box<Expression>, Vec<(Operator, Expression)>),
    Conditional(Box<[Expression; 3]>),
    For(Box<For>),
}

#[derive(Debug, Clone)]
pub(crate) struct Call {
    pub name: Name,
    pub arguments: Vec<Expression>,
    /// Whether the last argument is followed by `...`.
    pub spreads: bool,
}

#[derive(Debug, Clone)]
pub(crate) enum Step {
    Attribute(Name),
    Index(Expression),
    /// Applies this many of the steps that follow to each element.
    Splat(usize),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operator {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

/// The header of a loop: `for key, value in collection`.
#[derive(Debug, Clone)]
pub(crate) struct Loop {
    pub key: Option<Name>,
    pub value: Name,
    pub collection: Expression,
}

#[derive(Debug, Clone)]
pub(crate) struct For {
    pub over: Loop,
    /// The key's expression, if the result is an object.
    pub key: Option<Expression>,
    pub value: Expression,
    pub groups: bool,
    pub condition: Option<Expression>,
}

#[derive(Debug, Clone)]
pub(crate) enum Part {
    Text(String),
    Insert(Expression),
    If(Box<Expression>, Vec<Part>, Vec<Part>),
    For(Box<Loop>, Vec<Part>),
}

impl Attribute {
    pub fn span(&self) -> Span {
        self.key.to(self.expression.span)
    }
}

impl Block {
    /// What a `dynamic` block makes, or else the block's own kind.
    pub fn name(&self) -> &Name {
        self.labels.first().filter(|_| self.is_dynamic()).unwrap_or(&self.kind)
    }

    pub fn is_dynamic(&self) -> bool {
        &*self.kind == "dynamic"
    }
}

impl Body {
    pub fn get(&self, name: &str) -> Option<&Expression> {
        self.attributes
            .iter()
            .find(|attribute| &*attribute.name == name)
            .map(|attribute| &attribute.expression)
    }

    pub fn block(&self, kind: &str) -> Option<&Block> {
        self.blocks.iter().find(|block| &*block.kind == kind)
    }

    /// The value of an argument that must be written as a constant.
    pub fn switch(&self, name: &str) -> Option<bool> {
        match &self.get(name)?.kind {
            ExpressionKind::Literal(Data::Bool(value)) => Some(*value),
            ExpressionKind::Literal(Data::String(text)) => text.parse().ok(),
            _ => None,
        }
    }
}

impl Expression {
    pub fn as_text(&self) -> Option<&Name> {
        match &self.kind {
            ExpressionKind::Literal(Data::String(text)) => Some(text),
            _ => None,
        }
    }

    /// A bare word, which JSON and old configurations write in quotes.
    pub fn as_word(&self) -> Option<&Name> {
        match &self.kind {
            ExpressionKind::Variable(name) => Some(name),
            _ => self.as_text(),
        }
    }
}
