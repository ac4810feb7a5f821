//! What an unquoted scalar means to Go's YAML 1.1 library, which Kubernetes reads files with.

use crate::Value;

pub(super) fn resolve(text: &str) -> Value {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
            Value::Bool(true)
        }
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
            Value::Bool(false)
        }
        _ => number(text).unwrap_or_else(|| Value::String(text.to_owned())),
    }
}

fn number(text: &str) -> Option<Value> {
    if !text.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '+' | '-' | '.')) {
        return None;
    }
    let plain = text.replace('_', "");
    let unsigned = plain.strip_prefix(['+', '-']).unwrap_or(&plain);
    let sign = if plain.starts_with('-') { -1 } else { 1 };
    let (digits, radix) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&unsigned[2..], 16),
        [b'0', b'o' | b'O', ..] => (&unsigned[2..], 8),
        [b'0', b'b' | b'B', ..] => (&unsigned[2..], 2),
        [b'0', ..] => (unsigned, 8),
        _ => (unsigned, 10),
    };
    if let (Ok(magnitude), false) = (u64::from_str_radix(digits, radix), digits.starts_with('+')) {
        return Some(Value::Int(sign * i128::from(magnitude)));
    }
    // Rust also parses "inf" and "nan", which are strings here.
    plain.parse().ok().filter(|float: &f64| float.is_finite()).map(Value::Float)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scalars_follow_yaml_1_1() {
        for (text, value) in [
            ("off", Value::Bool(false)),
            ("0100", Value::Int(64)),
            ("0xFA", Value::Int(250)),
            ("-1_000", Value::Int(-1000)),
            ("09", Value::Float(9.0)),
            ("1e4", Value::Float(10000.0)),
        ] {
            assert_eq!(resolve(text), value, "{text}");
        }
        for text in ["yEs", "1.2.3", "100m", "-inf", "10%", "-", "1:30"] {
            assert_eq!(resolve(text), Value::String(text.into()));
        }
    }
}
