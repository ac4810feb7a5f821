//! Small parsers of Go and Kubernetes, where Rust's own differ from them.

use std::net::{IpAddr, Ipv4Addr};

pub(crate) fn parse_bool(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "TRUE" | "True" => Some(true),
        "0" | "f" | "F" | "false" | "FALSE" | "False" => Some(false),
        _ => None,
    }
}

/// Parses an integer whose prefix gives its base, so that `010` is eight.
pub(crate) fn parse_int(text: &str) -> Option<i128> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text).replace('_', "").to_lowercase();
    let prefixes = [("0x", 16), ("0o", 8), ("0b", 2), ("0", 8)];
    let based = prefixes.iter().find_map(|&(prefix, radix)| {
        unsigned
            .strip_prefix(prefix)
            .filter(|digits| !digits.is_empty())
            .map(|digits| (digits, radix))
    });
    let (digits, radix) = based.unwrap_or((&unsigned, 10));
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok()?);
    Some(if text.starts_with('-') { -magnitude } else { magnitude })
}

/// Kubernetes still takes leading zeros in an IPv4 address.
pub(crate) fn parse_ip(text: &str) -> Option<IpAddr> {
    let octet = |part: &str| part.parse::<u8>().ok().filter(|_| !part.starts_with('+'));
    let octets = text.split('.').map(octet).collect::<Option<Vec<_>>>();
    let sloppy = octets.and_then(|octets| <[u8; 4]>::try_from(octets).ok()).map(Ipv4Addr::from);
    sloppy.map(IpAddr::V4).or_else(|| text.parse().ok())
}

/// A URL's scheme, in lower case.
pub(crate) fn url_scheme(text: &str) -> Option<String> {
    let (scheme, _) = text.split_once(':')?;
    let is_scheme = scheme.starts_with(|c: char| c.is_ascii_alphabetic())
        && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c));
    is_scheme.then(|| scheme.to_lowercase())
}

/// Whether `text` is a valid label or taint key: an optional DNS name and a slash, then a name.
pub fn is_qualified_name(text: &str) -> bool {
    let is_dns_label = |label: &str| is_word(label, "-") && !label.contains(char::is_uppercase);
    let (prefix, name) =
        text.split_once('/').map_or((None, text), |(prefix, name)| (Some(prefix), name));
    prefix.is_none_or(|domain| domain.len() <= 253 && domain.split('.').all(is_dns_label))
        && !name.is_empty()
        && is_label_value(name)
}

pub fn is_label_value(text: &str) -> bool {
    text.is_empty() || text.len() <= 63 && is_word(text, "-_.")
}

/// Whether `text` is ASCII letters and digits, with any of `inner` between them.
pub(crate) fn is_word(text: &str, inner: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric();
    text.starts_with(is_plain)
        && text.ends_with(is_plain)
        && text.chars().all(|c| is_plain(c) || inner.contains(c))
}
