//! HCL bodies that remember their file, so that blocks from several files can be merged.

use std::collections::BTreeMap;

use hcl_edit::Span as _;
use hcl_edit::expr::Expression;
use hcl_edit::structure::{self, Structure};
use poolkeeper_source::{SourceFile, Span};

use crate::parse::{self, ParseError};

#[derive(Debug, Default)]
pub(crate) struct Body {
    pub attributes: BTreeMap<String, Attribute>,
    pub blocks: Vec<Block>,
}

#[derive(Debug)]
pub(crate) struct Attribute {
    pub span: Span,
    pub expression: Expression,
}

#[derive(Debug)]
pub(crate) struct Block {
    pub kind: String,
    pub labels: Vec<String>,
    /// The header.
    pub span: Span,
    pub body: Body,
}

pub(crate) fn parse(file: &SourceFile) -> Result<Body, ParseError> {
    parse::body(file).map(|body| Body::of(body, file))
}

impl Body {
    fn of(parsed: structure::Body, file: &SourceFile) -> Body {
        let span = |range: Option<_>| file.span(range.unwrap_or(0..0));
        let mut body = Body::default();
        for structure in parsed {
            match structure {
                Structure::Attribute(attribute) => {
                    let span = span(attribute.key.span()).to(span(attribute.value.span()));
                    let key = attribute.key.as_str().to_owned();
                    body.attributes.insert(key, Attribute { span, expression: attribute.value });
                }
                Structure::Block(block) => {
                    let last_label = block.labels.last().and_then(|label| label.span());
                    body.blocks.push(Block {
                        kind: block.ident.as_str().to_owned(),
                        labels: block.labels.iter().map(|it| it.as_str().to_owned()).collect(),
                        span: span(block.ident.span()).to(span(last_label)),
                        body: Body::of(block.body, file),
                    });
                }
            }
        }
        body
    }

    /// An override replaces attributes one by one, and nested blocks a whole type at a time.
    pub fn override_with(&mut self, other: Body) {
        self.attributes.extend(other.attributes);
        self.blocks.retain(|block| other.blocks.iter().all(|new| new.name() != block.name()));
        self.blocks.extend(other.blocks);
    }
}

impl Block {
    /// The type of block that this is or, for `dynamic`, generates.
    pub fn name(&self) -> &str {
        match (self.kind.as_str(), self.labels.first()) {
            ("dynamic", Some(name)) => name,
            (kind, _) => kind,
        }
    }
}
