//! Streams a file line by line in constant memory.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read};

use crate::{ReadError, encoding};

/// What a line holds beyond this is dropped, and counted in [`Lines::cut_lines`].
pub const MAX_LINE_BYTES: usize = 64 << 10;

pub struct Lines<'a> {
    reader: BufReader<Box<dyn Read + 'a>>,
    line_end: u8,
    line: Vec<u8>,
    number: u64,
    cut_lines: u64,
}

impl<'a> Lines<'a> {
    pub fn new(reader: impl Read + 'a) -> Result<Self, ReadError> {
        let mut reader = BufReader::with_capacity(MAX_LINE_BYTES, encoding::decoded(reader)?.0);
        // Some serial consoles end their lines with a carriage return alone.
        let head = reader.fill_buf()?.trim_ascii_end();
        let line_end = if head.contains(&b'\r') && !head.contains(&b'\n') { b'\r' } else { b'\n' };
        Ok(Self { reader, line_end, line: Vec::new(), number: 0, cut_lines: 0 })
    }

    /// The next line's number and its text without the line end.
    pub fn next_line(&mut self) -> io::Result<Option<(u64, Cow<'_, str>)>> {
        self.line.clear();
        let mut bounded = self.reader.by_ref().take(MAX_LINE_BYTES as u64);
        if bounded.read_until(self.line_end, &mut self.line)? == 0 {
            return Ok(None);
        }
        let is_full = self.line.len() == MAX_LINE_BYTES && !self.line.ends_with(&[self.line_end]);
        if is_full && self.reader.skip_until(self.line_end)? > 1 {
            self.cut_lines += 1;
        }
        self.number += 1;
        let line = self.line.trim_ascii_end();
        let text = str::from_utf8(line).map_or_else(|_| String::from_utf8_lossy(line), Cow::from);
        Ok(Some((self.number, text)))
    }

    pub fn cut_lines(&self) -> u64 {
        self.cut_lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_line_is_cut_and_later_lines_keep_their_numbers() {
        let text = format!("one\r\n{}\nthree", "x".repeat(3 * MAX_LINE_BYTES));
        let mut lines = Lines::new(text.as_bytes()).unwrap();
        let mut seen = Vec::new();
        while let Some((number, line)) = lines.next_line().unwrap() {
            seen.push((number, line.len()));
        }
        assert_eq!(seen, [(1, 3), (2, MAX_LINE_BYTES), (3, 5)]);
        assert_eq!(lines.cut_lines(), 1);
    }
}
