//! Arguments and blocks.

use super::{Attribute, Block, Body, Name, Parsed, Parser};

impl<'t> Parser<'t> {
    pub(super) fn file(&mut self) -> Parsed<Body> {
        let body = self.body()?;
        match self.peek() {
            None => Ok(body),
            Some(_) => Err(self.invalid(self.at, "this closing brace has no opening brace")),
        }
    }

    fn body(&mut self) -> Parsed<Body> {
        let (first_attribute, first_block) =
            (self.pending.attributes.len(), self.pending.blocks.len());
        while !matches!(self.peek_past_lines(), None | Some(b'}')) {
            let start = self.at;
            let name = self.word().ok_or_else(|| self.expected("an argument or a block"))?;
            if self.is_at("=") {
                let attribute = self.attribute(name, start)?;
                self.pending.attributes.push(attribute);
            } else {
                let block = self.block(name, start)?;
                self.pending.blocks.push(block);
            }
            if !matches!(self.peek(), None | Some(b'\n')) {
                return Err(self.expected("the end of the line"));
            }
        }
        let attributes = self.pending.attributes.split_off(first_attribute);
        // Equal names share their memory, so their addresses are enough to compare.
        let mut sorted = Vec::from_iter(&attributes);
        sorted.sort_by_key(|attribute| attribute.name.as_ptr());
        let repeats = sorted.windows(2).filter(|pair| Name::ptr_eq(&pair[0].name, &pair[1].name));
        if let Some(again) =
            repeats.map(|pair| pair[1]).min_by_key(|again| (again.key, &again.name))
        {
            return Err(self.invalid(again.key.start, format!("`{}` is set twice", again.name)));
        }
        Ok(Body { attributes, blocks: self.pending.blocks.split_off(first_block) })
    }

    fn attribute(&mut self, name: &'t str, start: usize) -> Parsed<Attribute> {
        let key = self.span_from(start);
        self.expect("=")?;
        Ok(Attribute { name: self.name(name), key, expression: self.expression()? })
    }

    fn block(&mut self, kind: &'t str, start: usize) -> Parsed<Block> {
        let mut labels = Vec::new();
        while !self.is_at("{") {
            labels.push(self.label(labels.is_empty())?);
        }
        let (header, open) = (self.span_from(start), self.at);
        self.advance(1);
        let body = self.nested(false, |parser| match parser.peek() {
            None | Some(b'\n' | b'}') => parser.body(),
            Some(_) => parser.one_line_body(),
        })?;
        if self.peek().is_none() {
            return Err(self.invalid(open, "this block is never closed"));
        }
        self.advance(1);
        let braces = self.span_from(open);
        Ok(Block { kind: self.name(kind), labels, header, braces, is_json: false, body })
    }

    fn label(&mut self, is_first: bool) -> Parsed<Name> {
        let start = self.at;
        if self.is_at("\"") {
            let label = self.quoted()?.as_text().cloned();
            return label.ok_or_else(|| self.invalid(start, "a label cannot be a template"));
        }
        let wanted = if is_first { "`=` or `{`" } else { "`{`" };
        self.word().map(Name::from).ok_or_else(|| self.expected(wanted))
    }

    fn one_line_body(&mut self) -> Parsed<Body> {
        let start = self.at;
        let name = self.word().ok_or_else(|| self.expected("an argument or a new line"))?;
        if self.is_at("=") {
            let attributes = vec![self.attribute(name, start)?];
            if self.is_at("}") {
                return Ok(Body { attributes, blocks: Vec::new() });
            }
        }
        Err(self.invalid(
            self.at,
            "a single-line block can contain only one argument, and must end on the same line",
        ))
    }
}
