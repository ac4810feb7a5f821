//! Expressions, by recursive descent.

use super::{Call, Expression, ExpressionKind, For, Loop, Name, Operator, Parsed, Parser, Step};
use crate::value::{Data, Number, Type};

/// Each operator with its level of precedence. Longer spellings come before their prefixes.
const OPERATORS: [(&str, Operator, u8); 13] = [
    ("||", Operator::Or, 0),
    ("&&", Operator::And, 1),
    ("==", Operator::Equal, 2),
    ("!=", Operator::NotEqual, 2),
    ("<=", Operator::LessOrEqual, 3),
    (">=", Operator::GreaterOrEqual, 3),
    ("<", Operator::Less, 3),
    (">", Operator::Greater, 3),
    ("+", Operator::Add, 4),
    ("-", Operator::Subtract, 4),
    ("*", Operator::Multiply, 5),
    ("/", Operator::Divide, 5),
    ("%", Operator::Remainder, 5),
];

impl Parser<'_> {
    pub(super) fn lone_expression(&mut self) -> Parsed<Expression> {
        self.joins_lines = true;
        let expression = self.expression()?;
        if self.peek().is_some() { Err(self.expected("nothing more")) } else { Ok(expression) }
    }

    pub(super) fn expression(&mut self) -> Parsed<Expression> {
        self.peek();
        let start = self.at;
        let condition = self.operations(0)?;
        if !self.eat("?") {
            return Ok(condition);
        }
        let parts = self.nested(self.joins_lines, |parser| {
            let then = parser.expression()?;
            parser.expect(":")?;
            Ok(Box::new([condition, then, parser.expression()?]))
        })?;
        Ok(self.expression_from(ExpressionKind::Conditional(parts), start))
    }

    pub(super) fn expression_from(&self, kind: ExpressionKind, start: usize) -> Expression {
        Expression { kind, span: self.span_from(start) }
    }

    fn operations(&mut self, least_level: u8) -> Parsed<Expression> {
        self.peek();
        let start = self.at;
        let first = self.traversal()?;
        let mut rest = Vec::new();
        while let Some(
            next @ (b'|' | b'&' | b'=' | b'!' | b'<' | b'>' | b'+' | b'-' | b'*' | b'/' | b'%'),
        ) = self.peek()
            && let Some(&(spelling, operator, level)) = OPERATORS.iter().find(|(spelling, ..)| {
                spelling.as_bytes()[0] == next && self.rest().starts_with(spelling)
            })
            && level >= least_level
        {
            self.advance(spelling.len());
            rest.push((operator, self.operations(level + 1)?));
        }
        Ok(if rest.is_empty() {
            first
        } else {
            self.expression_from(ExpressionKind::Operations(first.into(), rest), start)
        })
    }

    fn traversal(&mut self) -> Parsed<Expression> {
        self.peek();
        let start = self.at;
        let base = self.term()?;
        if !matches!(self.peek(), Some(b'[' | b'.')) {
            return Ok(base);
        }
        let first = self.pending.steps.len();
        // `.*` reaches only over the steps that are written with a dot.
        let mut dotted_splat = None;
        while matches!(self.peek(), Some(b'[' | b'.')) {
            if self.eat("[") {
                dotted_splat = None;
                let step = self.nested(true, Self::bracketed_step)?;
                self.pending.steps.push(step);
            } else if self.is_at("...") || !self.eat(".") {
                break;
            } else if self.eat("*") {
                if dotted_splat.replace(self.pending.steps.len()).is_some() {
                    return Err(self.invalid(self.at - 1, "`.*` cannot follow another `.*`"));
                }
                self.pending.steps.push(Step::Splat(0));
            } else {
                let step = self.dotted_step()?;
                self.pending.steps.push(step);
                if let Some(Step::Splat(reach)) = dotted_splat.map(|at| &mut self.pending.steps[at])
                {
                    *reach += 1;
                }
            }
        }
        let steps = self.pending.steps.split_off(first);
        Ok(if steps.is_empty() {
            base
        } else {
            self.expression_from(ExpressionKind::Traversal(base.into(), steps), start)
        })
    }

    fn bracketed_step(&mut self) -> Parsed<Step> {
        let step =
            if self.eat("*") { Step::Splat(usize::MAX) } else { Step::Index(self.expression()?) };
        self.expect("]").map(|()| step)
    }

    fn dotted_step(&mut self) -> Parsed<Step> {
        if !self.peek().is_some_and(|byte| byte.is_ascii_digit()) {
            let name = self.word().ok_or_else(|| self.expected("an attribute's name"))?;
            return Ok(Step::Attribute(self.name(name)));
        }
        let start = self.at;
        let index = self.number()?;
        if self.text[start..self.at].contains('.') {
            return Err(self.invalid(start, "two indexes in a row need brackets"));
        }
        Ok(Step::Index(self.expression_from(index, start)))
    }

    fn term(&mut self) -> Parsed<Expression> {
        self.count_term()?;
        let start = self.at;
        let kind = match self.peek() {
            Some(b'"') => return self.quoted(),
            Some(b'<') if self.is_at("<<") => return self.heredoc(),
            Some(b'0'..=b'9') => self.number()?,
            Some(opener @ (b'(' | b'[' | b'{' | b'-' | b'!')) => {
                self.advance(1);
                match opener {
                    b'(' => self.nested(true, Self::parenthesised)?,
                    b'[' => self.nested(true, Self::tuple)?,
                    b'{' => self.nested(false, Self::object)?,
                    b'-' => ExpressionKind::Negate(
                        self.nested(self.joins_lines, Self::traversal)?.into(),
                    ),
                    _ => {
                        ExpressionKind::Not(self.nested(self.joins_lines, Self::traversal)?.into())
                    }
                }
            }
            _ => self.named()?,
        };
        Ok(self.expression_from(kind, start))
    }

    fn parenthesised(&mut self) -> Parsed<ExpressionKind> {
        let inner = self.expression()?;
        self.expect(")").map(|()| inner.kind)
    }

    fn number(&mut self) -> Parsed<ExpressionKind> {
        let (start, mut length) = (self.at, 0);
        loop {
            length += match &self.rest().as_bytes()[length..] {
                [b'0'..=b'9' | b'.', ..] => 1,
                [b'e' | b'E', b'0'..=b'9', ..] => 2,
                [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => 3,
                _ => break,
            };
        }
        let text = self.rest()[..length].trim_end_matches('.');
        self.advance(text.len());
        match Number::parse(text) {
            Ok(number) => Ok(ExpressionKind::Literal(Data::Number(number))),
            Err(crate::value::EvalError::Invalid) => {
                Err(self.invalid(start, "this is not a number"))
            }
            Err(_) => Ok(ExpressionKind::Literal(Data::Unknown(None))),
        }
    }

    fn named(&mut self) -> Parsed<ExpressionKind> {
        let word = self.word().ok_or_else(|| self.expected("an expression"))?;
        if !self.is_at("(") && !self.is_at("::") {
            return Ok(match word {
                "null" => ExpressionKind::Literal(Data::Null(Type::Any)),
                "true" | "false" => ExpressionKind::Literal(Data::Bool(word == "true")),
                _ => ExpressionKind::Variable(self.name(word)),
            });
        }
        let mut name = self.name(word);
        while self.eat("::") {
            let part = self.word().ok_or_else(|| self.expected("a function's name"))?;
            name = format!("{name}::{part}").into();
        }
        self.expect("(")?;
        let call = self.nested(true, |parser| parser.call(name))?;
        if &*call.name == "sensitive" {
            self.secrets.extend(call.arguments.iter().map(|argument| argument.span));
        }
        Ok(ExpressionKind::Call(call.into()))
    }

    fn call(&mut self, name: Name) -> Parsed<Call> {
        let (first, mut spreads) = (self.pending.expressions.len(), false);
        while !self.eat(")") {
            let argument = self.expression()?;
            self.pending.expressions.push(argument);
            spreads = self.eat("...");
            if !self.is_at(")") && (spreads || !self.eat(",")) {
                return Err(self.expected(if spreads { "`)`" } else { "`,` or `)`" }));
            }
        }
        Ok(Call { name, arguments: self.pending.expressions.split_off(first), spreads })
    }

    fn tuple(&mut self) -> Parsed<ExpressionKind> {
        if self.eat_keyword("for") {
            return self.comprehension("]");
        }
        let first = self.pending.expressions.len();
        while !self.eat("]") {
            let item = self.expression()?;
            self.pending.expressions.push(item);
            if !self.is_at("]") && !self.eat(",") {
                return Err(self.expected("`,` or `]`"));
            }
        }
        Ok(ExpressionKind::Tuple(self.pending.expressions.split_off(first)))
    }

    fn object(&mut self) -> Parsed<ExpressionKind> {
        self.peek_past_lines();
        if self.eat_keyword("for") {
            self.joins_lines = true;
            return self.comprehension("}");
        }
        let first = self.pending.entries.len();
        while self.peek_past_lines() != Some(b'}') {
            let start = self.at;
            let mut key = self.expression()?;
            let written = &self.text[start..self.end];
            if let ExpressionKind::Variable(name) = &key.kind
                && **name == *written
                && name.is_ascii()
            {
                key.kind = ExpressionKind::Literal(Data::String(name.clone()));
            } else if super::cursor::leading_word(written) == Some(written) {
                key.kind = ExpressionKind::Literal(Data::string(written));
            }
            if !self.eat("=") && !self.eat(":") {
                return Err(self.expected("`=`"));
            }
            let value = self.expression()?;
            self.pending.entries.push((key, value));
            if !matches!(self.peek(), Some(b'}' | b'\n')) && !self.eat(",") {
                return Err(self.expected("`,`, `}` or a new line"));
            }
        }
        self.advance(1);
        Ok(ExpressionKind::Object(self.pending.entries.split_off(first)))
    }

    /// What follows the word `for`, up to the end of the collection.
    pub(super) fn loop_header(&mut self) -> Parsed<Loop> {
        let name = |parser: &mut Self| {
            parser.word().map(Name::from).ok_or_else(|| parser.expected("a name"))
        };
        let first = name(self)?;
        let (key, value) = if self.eat(",") { (Some(first), name(self)?) } else { (None, first) };
        if !self.eat_keyword("in") {
            return Err(self.expected("`in`"));
        }
        Ok(Loop { key, value, collection: self.expression()? })
    }

    fn comprehension(&mut self, closer: &str) -> Parsed<ExpressionKind> {
        let over = self.loop_header()?;
        self.expect(":")?;
        let key = (closer == "}").then(|| self.expression()).transpose()?;
        if key.is_some() {
            self.expect("=>")?;
        }
        let value = self.expression()?;
        let groups = key.is_some() && self.eat("...");
        let condition = self.eat_keyword("if").then(|| self.expression()).transpose()?;
        self.expect(closer)?;
        Ok(ExpressionKind::For(For { over, key, value, groups, condition }.into()))
    }
}
