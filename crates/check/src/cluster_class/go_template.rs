//! The part of Go's templates that patches mostly use: values, `if`, and a few functions.

use std::sync::LazyLock;

use poolkeeper_source::Value;
use regex::Regex;

use super::unknown::UNKNOWN;

/// This bounds how deep parentheses nest.
const MAX_TOKENS: usize = 200;

static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""[^"]*"|[()|]|[^ \t\r\n()|]+"#).expect("a tested constant"));

/// Gives the value at a dotted path, or `None` if it is unknown.
type Variables<'a> = &'a dyn Fn(&str) -> Option<Value>;

/// An `if` that has not ended.
struct Choice {
    is_writing: bool,
    /// A branch was taken, or the whole `if` is in one that was not.
    is_decided: bool,
}

/// A value that is unknown is written as [`UNKNOWN`]. `None` if even the text's shape is unknown.
pub(super) fn render(template: &str, variables: Variables) -> Option<String> {
    let (mut output, mut open, mut rest) = (String::new(), Vec::<Choice>::new(), template);
    while let Some((text, after)) = rest.split_once("{{") {
        let (action, after) = after.split_once("}}")?;
        let is_writing = open.last().is_none_or(|choice| choice.is_writing);
        if is_writing {
            output += if action.starts_with("- ") { text.trim_end() } else { text };
        }
        rest = if action.ends_with(" -") { after.trim_start() } else { after };
        let action = action.trim_start_matches("- ").trim_end_matches(" -");
        let tokens = Vec::from_iter(TOKEN.find_iter(action).map(|token| token.as_str()));
        let branch = |condition: &[&str], is_decided: bool| {
            let is_writing =
                !is_decided && (condition.is_empty() || is_true(&evaluate(condition, variables)?));
            Some(Choice { is_writing, is_decided: is_decided || is_writing })
        };
        match tokens[..] {
            _ if tokens.len() > MAX_TOKENS => return None,
            ["if", ref condition @ ..] => open.push(branch(condition, !is_writing)?),
            ["else", "if", ref condition @ ..] | ["else", ref condition @ ..] => {
                let earlier = open.pop()?;
                open.push(branch(condition, earlier.is_decided)?);
            }
            ["end"] => open.truncate(open.len().checked_sub(1)?),
            ["range" | "with" | "define" | "block" | "template", ..] | [_, ":=" | "=", ..] => {
                return None;
            }
            _ if !is_writing || action.trim_start().starts_with("/*") => {}
            _ => {
                output += &evaluate(&tokens, variables).and_then(text_of).unwrap_or(UNKNOWN.into())
            }
        }
    }
    open.is_empty().then(|| output + rest)
}

fn evaluate(tokens: &[&str], variables: Variables) -> Option<Value> {
    let mut tokens = tokens.iter().copied();
    pipeline(&mut tokens, variables).filter(|_| tokens.next().is_none())
}

/// Reads up to a closing parenthesis or the end. Each command's value is the next one's last argument.
fn pipeline(tokens: &mut dyn Iterator<Item = &str>, variables: Variables) -> Option<Value> {
    let (mut function, mut arguments, mut piped) = (None, Vec::new(), None);
    loop {
        match tokens.next() {
            end @ (None | Some(")" | "|")) => {
                arguments.extend(piped.take());
                let value = call(function.take(), &std::mem::take(&mut arguments))?;
                if end != Some("|") {
                    return Some(value);
                }
                piped = Some(value);
            }
            Some("(") => arguments.push(pipeline(tokens, variables)?),
            Some(token) => match operand(token, variables) {
                Some(value) => arguments.push(value),
                None if function.is_none() && arguments.is_empty() => function = Some(token),
                None => return None,
            },
        }
    }
}

fn operand(token: &str, variables: Variables) -> Option<Value> {
    if let Some(path) = token.strip_prefix('.').or(token.strip_prefix("$.")) {
        return variables(path);
    }
    let quoted = token.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    let text = quoted.filter(|text| !text.contains('\\')).map(|text| Value::String(text.into()));
    text.or(token.parse().ok().map(Value::Bool)).or(token.parse().ok().map(Value::Int))
}

fn call(function: Option<&str>, arguments: &[Value]) -> Option<Value> {
    use Value::{Bool, String as Text};
    Some(match (function, arguments) {
        (None, [value]) => value.clone(),
        (Some("not" | "empty"), [value]) => Bool(!is_true(value)),
        (Some("and"), [.., last]) => {
            arguments.iter().find(|own| !is_true(own)).unwrap_or(last).clone()
        }
        (Some("or"), [.., last]) => {
            arguments.iter().find(|own| is_true(own)).unwrap_or(last).clone()
        }
        (Some("default"), [other, value]) => if is_true(value) { value } else { other }.clone(),
        (Some(name @ ("eq" | "ne")), [a @ Text(_), b @ Text(_)] | [a @ Bool(_), b @ Bool(_)]) => {
            Bool((a == b) == (name == "eq"))
        }
        (Some("quote"), [value]) => Text(format!("{:?}", text_of(value.clone())?)),
        (Some("semverCompare"), [Text(constraint), Text(version)]) => {
            Bool(meets(constraint, version)?)
        }
        _ => return None,
    })
}

fn is_true(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(is_on) => *is_on,
        Value::Int(number) => *number != 0,
        Value::Float(number) => *number != 0.0,
        Value::String(text) => !text.is_empty(),
        Value::List(items) => !items.is_empty(),
        Value::Map(entries) => !entries.is_empty(),
    }
}

fn text_of(value: Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text),
        Value::Bool(is_on) => Some(is_on.to_string()),
        // A variable's number is a float to Go, which writes a large one with an exponent.
        Value::Int(number @ 0..1_000_000) => Some(number.to_string()),
        _ => None,
    }
}

/// Understands one comparison, such as `>= v1.30`. Only as many numbers count as it names.
fn meets(constraint: &str, version: &str) -> Option<bool> {
    let numbers = |text: &str| {
        let parts = text.trim().trim_start_matches('v').split('+').next()?.split('.');
        parts.map(|part| part.parse().ok()).collect::<Option<Vec<u32>>>()
    };
    let bound = constraint.trim_start_matches(['<', '>', '=', '!', ' ']);
    let operator = constraint[..constraint.len() - bound.len()].trim();
    let bound = numbers(bound.trim_end_matches("-0"))?;
    let order = numbers(version)?.get(..bound.len())?.cmp(&bound);
    match operator {
        "<" => Some(order.is_lt()),
        "<=" => Some(order.is_le()),
        ">" => Some(order.is_gt()),
        ">=" => Some(order.is_ge()),
        "" | "=" => Some(order.is_eq()),
        "!=" => Some(order.is_ne()),
        _ => None,
    }
}

#[cfg(test)]
#[test]
fn a_template_is_rendered_as_far_as_it_is_known() {
    let variables = |path: &str| match path {
        "on" => Some(Value::Bool(true)),
        "unset" => Some(Value::Null),
        "version" => Some(Value::String("v1.34.2".into())),
        _ => None,
    };
    for (template, text) in [
        ("{{ .on }}", Some("true")),
        ("{{if .unset}}a{{else if not .on}}b{{else}}c{{end}}", Some("c")),
        ("{{ if .unset }}{{ if .other }}a{{ else }}b{{ end }}{{ end }}", Some("")),
        ("a \n{{- .version | quote -}} \n b", Some("a\"v1.34.2\"b")),
        (r#"{{ and .on (semverCompare ">= v1.34.0-0" .version) }}"#, Some("true")),
        (r#"{{ semverCompare "> 1.34" .version }} {{ ne .version "" }}"#, Some("false true")),
        (r#"{{ semverCompare ">1.2, <2" .version }}"#, Some(UNKNOWN)),
        ("{{ .other }}", Some(UNKNOWN)),
        ("{{ .version | b64enc }}", Some(UNKNOWN)),
        ("{{ if .other }}a{{ end }}", None),
        ("{{ range .on }}a{{ end }}", None),
        ("{{ if .on }}", None),
        ("{{ end", None),
    ] {
        assert_eq!(render(template, &variables).as_deref(), text, "{template}");
    }
}
