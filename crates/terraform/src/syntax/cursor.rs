//! The parser's place in the text: spaces, comments, words and errors.

use foldhash::HashMap;
use poolkeeper_source::{Span, SyntaxError};

use super::{Attribute, Block, Expression, Name, ParseError, Parsed, Step};
use crate::limit::{MAX_NESTING, MAX_TERMS};

pub(super) struct Parser<'t> {
    pub text: &'t str,
    pub at: usize,
    /// Where the last thing that was read ends.
    pub end: usize,
    /// Whether a line break is only a space, as it is between brackets.
    pub joins_lines: bool,
    pub secrets: Vec<Span>,
    pub pending: Pending,
    names: HashMap<&'t str, Name>,
    place: Span,
    is_pinned: bool,
    depth: usize,
    terms: usize,
}

/// The items of the lists that are being read, innermost last. A finished list is split off, so
/// it is allocated once and at its exact size.
#[derive(Default)]
pub(super) struct Pending {
    pub attributes: Vec<Attribute>,
    pub blocks: Vec<Block>,
    pub entries: Vec<(Expression, Expression)>,
    pub expressions: Vec<Expression>,
    pub steps: Vec<Step>,
}

impl<'t> Parser<'t> {
    pub fn new(text: &'t str, place: Span) -> Self {
        let (joins_lines, is_pinned, secrets) = (false, false, Vec::new());
        Parser {
            text,
            at: 0,
            end: 0,
            joins_lines,
            secrets,
            pending: Pending::default(),
            names: HashMap::default(),
            place,
            is_pinned,
            depth: 0,
            terms: 0,
        }
    }

    pub fn pinned(text: &'t str, place: Span) -> Self {
        Parser { is_pinned: true, ..Parser::new(text, place) }
    }

    pub fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    pub fn advance(&mut self, bytes: usize) {
        self.at += bytes;
        self.end = self.at;
    }

    pub fn span_from(&self, start: usize) -> Span {
        if self.is_pinned { self.place } else { Span { start, end: self.end, ..self.place } }
    }

    /// Moves past spaces and comments, and gives the next byte.
    #[inline(always)]
    pub fn peek(&mut self) -> Option<u8> {
        // The parser looks at each token many times, and only the first look has anything to skip.
        match self.text.as_bytes().get(self.at) {
            Some(b'\n') if !self.joins_lines => Some(b'\n'),
            Some(&byte) if byte > b' ' && byte != b'#' && byte != b'/' => Some(byte),
            _ => self.skip_blanks(),
        }
    }

    #[inline(never)]
    fn skip_blanks(&mut self) -> Option<u8> {
        loop {
            self.at += match &self.text.as_bytes()[self.at..] {
                rest @ [b' ', ..] => rest.iter().take_while(|&&byte| byte == b' ').count(),
                [b'\t', ..] | [b'\r', b'\n', ..] => 1,
                [b'\n', ..] if self.joins_lines => 1,
                [b'#', ..] | [b'/', b'/', ..] => {
                    self.rest().find('\n').unwrap_or(self.rest().len())
                }
                [b'/', b'*', ..] => match self.rest()[2..].find("*/") {
                    Some(length) => length + 4,
                    None => return Some(b'/'),
                },
                rest => return rest.first().copied(),
            };
        }
    }

    pub fn peek_past_lines(&mut self) -> Option<u8> {
        while self.peek() == Some(b'\n') {
            self.at += 1;
        }
        self.peek()
    }

    #[inline]
    pub fn is_at(&mut self, token: &str) -> bool {
        self.peek() == token.bytes().next()
            && (token.len() == 1 || self.text.as_bytes()[self.at..].starts_with(token.as_bytes()))
    }

    #[inline]
    pub fn eat(&mut self, token: &str) -> bool {
        let is_there = self.is_at(token);
        if is_there {
            self.advance(token.len());
        }
        is_there
    }

    pub fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    pub fn word(&mut self) -> Option<&'t str> {
        self.peek();
        let word = leading_word(self.rest())?;
        self.advance(word.len());
        Some(word)
    }

    /// A file repeats few words many times, so equal ones share their memory.
    pub fn name(&mut self, word: &'t str) -> Name {
        self.names.entry(word).or_insert_with(|| word.into()).clone()
    }

    pub fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.is_at(keyword) && leading_word(self.rest()) == Some(keyword) && self.eat(keyword)
    }

    /// Reads one level deeper, with line breaks as spaces or not.
    pub fn nested<T>(
        &mut self,
        joins_lines: bool,
        read: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        if self.depth == MAX_NESTING {
            let message = format!("its nesting depth exceeds the limit of {MAX_NESTING}");
            return Err(ParseError::Unsupported(self.located(self.at, message)));
        }
        let outer = std::mem::replace(&mut self.joins_lines, joins_lines);
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        self.joins_lines = outer;
        result
    }

    pub fn expected(&self, what: &str) -> ParseError {
        let hint = match self.rest().chars().next() {
            None => ", but the file ends",
            Some('\'' | '`' | '“' | '”' | '‘' | '’') => {
                "; a string must be in plain double quotes"
            }
            Some('\u{a0}' | '\u{200b}' | '\u{feff}' | '\r') => {
                ", but there is an invisible character here"
            }
            _ if self.rest().starts_with("<<<<<<<") => ", but a merge conflict starts here",
            _ => "",
        };
        self.invalid(self.at, format!("expected {what}{hint}"))
    }

    pub fn count_term(&mut self) -> Parsed<()> {
        self.terms += 1;
        if self.terms > MAX_TERMS {
            let message = format!("it exceeds the limit of {MAX_TERMS} expressions");
            return Err(ParseError::Unsupported(self.located(self.at, message)));
        }
        Ok(())
    }

    pub fn invalid(&self, at: usize, message: impl Into<String>) -> ParseError {
        ParseError::Invalid(self.located(at, message.into()))
    }

    fn located(&self, at: usize, message: String) -> SyntaxError {
        // The end of a line or file is shown on the last character that is there.
        let is_at_end = at == self.text.len() || self.text[at..].starts_with('\n');
        let at = if is_at_end { self.text[..at].trim_end().len().saturating_sub(1) } else { at };
        let (start, end) =
            (self.text.floor_char_boundary(at), self.text.ceil_char_boundary(at + 1));
        let span = if self.is_pinned { self.place } else { Span { start, end, ..self.place } };
        SyntaxError::new(span, message)
    }
}

pub(super) fn leading_word(text: &str) -> Option<&str> {
    const IS_PLAIN: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0u8);
        while byte < 128 {
            table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
            byte += 1;
        }
        table
    };
    text.chars().next().filter(|&c| c == '_' || unicode_ident::is_xid_start(c))?;
    let plain = text.bytes().position(|byte| !IS_PLAIN[usize::from(byte)]).unwrap_or(text.len());
    if text.as_bytes().get(plain).is_none_or(u8::is_ascii) {
        return Some(&text[..plain]);
    }
    let rest = text[plain..].trim_start_matches(|c| c == '-' || unicode_ident::is_xid_continue(c));
    Some(&text[..text.len() - rest.len()])
}
