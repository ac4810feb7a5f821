//! Parsing, with allowance for valid HCL that `hcl-edit` refuses.

use std::borrow::Cow;
use std::ops::Range;

use hcl_edit::parser::parse_body;
use hcl_edit::structure::Body;
use poolkeeper_source::{SourceFile, SyntaxError};

/// Each mended line break costs one more parse.
const MAX_MENDED_BREAKS: usize = 200;
const OPERATORS: [char; 14] =
    ['?', ':', '&', '|', '=', '!', '<', '>', '+', '-', '*', '/', '%', '.'];

#[derive(Debug, Clone)]
pub enum ParseError {
    /// Terraform refuses the file too.
    Invalid(SyntaxError),
    /// Terraform may accept the file, but it cannot be read here.
    Unsupported(SyntaxError),
}

pub(crate) fn body(file: &SourceFile) -> Result<Body, ParseError> {
    let mut text = Cow::from(&file.text);

    for _ in 0..MAX_MENDED_BREAKS {
        let error = match parse_body(&text) {
            Ok(body) => return Ok(body),
            Err(error) => error,
        };
        let at = text.floor_char_boundary(error.location().offset());
        let located =
            SyntaxError { span: file.span(at..at + 1), message: error.message().to_owned() };
        // A later key simply wins in Terraform, and it has no limit on nesting.
        if ["redefined object key", "nesting", "depth"]
            .iter()
            .any(|it| located.message.contains(it))
        {
            return Err(ParseError::Unsupported(located));
        }
        match break_in_expression(&text, at) {
            // Spaces in its place leave every offset as it was.
            Some(gap) => text.to_mut().replace_range(gap.clone(), &" ".repeat(gap.len())),
            None => return Err(ParseError::Invalid(located)),
        }
    }
    let span = file.span(0..0);
    Err(ParseError::Unsupported(SyntaxError {
        span,
        message: "too many expressions run over several lines".into(),
    }))
}

/// The line break, with any comments, that stands beside an operator at `at`. Inside a `for`
/// in braces Terraform allows one, and `hcl-edit` does not.
fn break_in_expression(text: &str, at: usize) -> Option<Range<usize>> {
    let is_comment = |line: &str| line.starts_with('#') || line.starts_with("//");
    let mut start = text[..at].trim_end().len();
    // Back over whole lines of comment, then over one at the end of the line.
    loop {
        let line_start = text[..start].rfind('\n').map_or(0, |it| it + 1);
        let line = &text[line_start..start];
        let comment = line.match_indices(['#', '/']).map(|(it, _)| it).find(|&it| {
            is_comment(&line[it..]) && line[..it].matches('"').count().is_multiple_of(2)
        });
        match comment {
            Some(comment) => start = text[..line_start + comment].trim_end().len(),
            None => break,
        }
    }
    let mut rest = text[at..].trim_start();
    while is_comment(rest) {
        rest = rest.split_once('\n').map_or("", |(_, after)| after.trim_start());
    }
    let (before, gap) = (&text[..start], start..text.len() - rest.len());
    let is_assignment = before.ends_with(" =");
    let is_beside_operator =
        rest.starts_with(OPERATORS) || before.ends_with(OPERATORS) && !is_assignment;
    (is_beside_operator && text[gap.clone()].contains('\n')).then_some(gap)
}
