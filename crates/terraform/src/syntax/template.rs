//! Quoted strings, heredocs and template files.

use super::cursor::leading_word;
use super::{Expression, ExpressionKind, Loop, ParseError, Parsed, Parser, Part};
use crate::value::Data;

#[derive(Clone, Copy, PartialEq)]
enum Until<'t> {
    Quote,
    Marker(&'t str),
    End,
}

/// Text is one token for each line, which is as far as `~` reaches.
enum Token {
    Text(String),
    Insert(Expression),
    If(Expression),
    For(Loop),
    Closer(&'static str),
}

impl<'t> Parser<'t> {
    pub(super) fn quoted(&mut self) -> Parsed<Expression> {
        let start = self.at;
        self.advance(1);
        let rest = self.rest();
        if let Some(end) = memchr::memchr3(b'"', b'\\', b'\n', rest.as_bytes())
            && rest.as_bytes()[end] == b'"'
            && memchr::memchr3(b'$', b'%', b'\r', &rest.as_bytes()[..end]).is_none()
        {
            self.advance(end + 1);
            return Ok(
                self.expression_from(ExpressionKind::Literal(Data::string(&rest[..end])), start)
            );
        }
        let tokens = self.tokens(Until::Quote, start)?;
        self.template(tokens, start)
    }

    pub(super) fn heredoc(&mut self) -> Parsed<Expression> {
        let start = self.at;
        let is_indented = self.rest().starts_with("<<-");
        let after = &self.rest()[2 + usize::from(is_indented)..];
        let line = after.split_inclusive('\n').next().unwrap_or_default();
        let marker = leading_word(line).filter(|word| matches!(&line[word.len()..], "\n" | "\r\n"));
        let marker = marker.ok_or_else(|| {
            self.invalid(start, "a heredoc's marker must be a word that ends its line")
        })?;
        self.advance(2 + usize::from(is_indented) + line.len());
        let mut tokens = self.tokens(Until::Marker(marker), start)?;
        if is_indented {
            unindent(&mut tokens);
        }
        self.template(tokens, start)
    }

    pub(super) fn bare_template(&mut self) -> Parsed<Expression> {
        let tokens = self.tokens(Until::End, 0)?;
        self.template(tokens, 0)
    }

    fn tokens(&mut self, until: Until<'t>, start: usize) -> Parsed<Vec<Token>> {
        let (mut tokens, mut trims_next) = (Vec::new(), false);
        while !self.reaches(until, start)? {
            if !matches!(self.rest().as_bytes(), [b'$' | b'%', b'{', ..]) {
                let text = self.line_of_text(until)?;
                let trims = std::mem::take(&mut trims_next);
                tokens.push(Token::Text(if trims { text.trim_start().to_owned() } else { text }));
                continue;
            }
            let is_directive = self.rest().starts_with('%');
            self.advance(2);
            if self.rest().starts_with('~') {
                self.advance(1);
                if let Some(Token::Text(before)) = tokens.last_mut() {
                    before.truncate(before.trim_end().len());
                }
            }
            tokens.push(self.nested(true, |parser| {
                let token = if is_directive {
                    parser.directive()?
                } else {
                    Token::Insert(parser.expression()?)
                };
                trims_next = parser.eat("~}");
                if trims_next { Ok(token) } else { parser.expect("}").map(|()| token) }
            })?);
        }
        Ok(tokens)
    }

    /// Whether the template ends here. If so, its end is consumed.
    fn reaches(&mut self, until: Until, start: usize) -> Parsed<bool> {
        let rest = self.rest();
        let length = match until {
            Until::End => rest.is_empty().then_some(0),
            Until::Quote if rest.is_empty() || rest.starts_with(['\r', '\n']) => {
                return Err(self.invalid(start, "this string is not closed on its line"));
            }
            Until::Quote => rest.starts_with('"').then_some(1),
            Until::Marker(marker) if rest.is_empty() => {
                let message =
                    format!("this heredoc needs `{marker}` alone on a line, then a line break");
                return Err(self.invalid(start, message));
            }
            Until::Marker(_) if !self.text[..self.at].ends_with('\n') => None,
            Until::Marker(marker) => rest
                .split_once('\n')
                .filter(|(line, _)| line.trim() == marker)
                .map(|(line, _)| line.trim_end_matches('\r').len()),
        };
        Ok(length.map(|length| self.advance(length)).is_some())
    }

    fn line_of_text(&mut self, until: Until) -> Parsed<String> {
        let mut text = String::new();
        while let Some(next) = self.rest().chars().next() {
            match self.rest().as_bytes() {
                [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..] => {
                    text.extend([next, '{']);
                    self.advance(3);
                }
                [b'$' | b'%', b'{', ..] => break,
                [b'"' | b'\r' | b'\n', ..] if until == Until::Quote => break,
                [b'\\', ..] if until == Until::Quote => text.push(self.escape()?),
                _ => {
                    text.push(next);
                    self.advance(next.len_utf8());
                    if next == '\n' {
                        break;
                    }
                }
            }
        }
        Ok(text)
    }

    fn escape(&mut self) -> Parsed<char> {
        let rest = self.rest();
        let coded = |length: usize| {
            let digits = rest.get(2..length).filter(|digits| !digits.starts_with('+'))?;
            Some((char::from_u32(u32::from_str_radix(digits, 16).ok()?)?, length))
        };
        let escaped = match rest.as_bytes().get(1) {
            Some(b'n') => Some(('\n', 2)),
            Some(b'r') => Some(('\r', 2)),
            Some(b't') => Some(('\t', 2)),
            Some(&plain @ (b'"' | b'\\')) => Some((plain.into(), 2)),
            Some(b'u') => coded(6),
            Some(b'U') => coded(10),
            _ => None,
        };
        let (character, length) = escaped.ok_or_else(|| {
            self.invalid(
                self.at,
                "this is not a valid escape sequence; write a backslash as `\\\\`",
            )
        })?;
        self.advance(length);
        Ok(character)
    }

    fn directive(&mut self) -> Parsed<Token> {
        if self.eat_keyword("if") {
            return self.expression().map(Token::If);
        }
        if self.eat_keyword("for") {
            return self.loop_header().map(Token::For);
        }
        let closer =
            ["else", "endif", "endfor"].into_iter().find(|keyword| self.eat_keyword(keyword));
        closer
            .map(Token::Closer)
            .ok_or_else(|| self.expected("`if`, `else`, `endif`, `for` or `endfor`"))
    }

    fn template(&mut self, tokens: Vec<Token>, start: usize) -> Parsed<Expression> {
        let (mut parts, closer) = self.parts(&mut tokens.into_iter(), start)?;
        if let Some(closer) = closer {
            return Err(self.invalid(start, format!("this template has a stray `{closer}`")));
        }
        let kind = match &mut parts[..] {
            [] => ExpressionKind::Literal(Data::string("")),
            [Part::Text(text)] => ExpressionKind::Literal(Data::string(text)),
            // Alone, an interpolation keeps its type.
            [Part::Insert(only)] => {
                std::mem::replace(&mut only.kind, ExpressionKind::Tuple(Vec::new()))
            }
            _ => ExpressionKind::Template(parts),
        };
        Ok(self.expression_from(kind, start))
    }

    /// Parses up to the next closing directive, and returns that directive too.
    fn parts(
        &mut self,
        tokens: &mut std::vec::IntoIter<Token>,
        start: usize,
    ) -> Parsed<(Vec<Part>, Option<&'static str>)> {
        let mut parts = Vec::new();
        while let Some(token) = tokens.next() {
            let mut inner = || self.nested(true, |parser| parser.parts(tokens, start));
            match token {
                Token::Closer(closer) => return Ok((parts, Some(closer))),
                Token::Insert(expression) => parts.push(Part::Insert(expression)),
                Token::Text(text) => match parts.last_mut() {
                    Some(Part::Text(before)) => *before += &text,
                    _ => parts.push(Part::Text(text)),
                },
                Token::For(over) => match inner()? {
                    (body, Some("endfor")) => parts.push(Part::For(over.into(), body)),
                    _ => return Err(self.unclosed(start, "endfor")),
                },
                Token::If(condition) => {
                    let (then, closer) = inner()?;
                    match if closer == Some("else") { inner()? } else { (Vec::new(), closer) } {
                        (other, Some("endif")) => {
                            parts.push(Part::If(condition.into(), then, other))
                        }
                        _ => return Err(self.unclosed(start, "endif")),
                    }
                }
            }
        }
        Ok((parts, None))
    }

    fn unclosed(&self, start: usize, closer: &str) -> ParseError {
        self.invalid(start, format!("this template is missing an `{closer}`"))
    }
}

/// Takes from each line the spaces that all lines but the blank ones start with.
fn unindent(tokens: &mut [Token]) {
    let (mut least, mut starts_line, mut lines) = (usize::MAX, true, Vec::new());
    for token in tokens {
        let Token::Text(text) = token else {
            least = if std::mem::take(&mut starts_line) { 0 } else { least };
            continue;
        };
        let ends_line = text.ends_with('\n');
        if starts_line && !(ends_line && text.trim().is_empty()) {
            least = least.min(text.chars().take_while(|c| c.is_whitespace()).count());
            lines.push(text);
        }
        starts_line = ends_line;
    }
    for line in lines {
        line.drain(..line.chars().take(least).map(char::len_utf8).sum::<usize>());
    }
}
