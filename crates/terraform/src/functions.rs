//! The functions that decide which blocks exist and what ranges, accounts and scopes they hold.

use std::net::Ipv4Addr;

use ipnet::Ipv4Net;
use poolkeeper_source::Span;

use crate::eval::{Failure, Outcome};
use crate::value::MAX_SIZE;
use crate::{Data, Value};

/// `None` is an unknown result: the function is not implemented, or an argument is unknown.
pub(crate) fn call(name: &str, arguments: &[Value], at: Span) -> Option<Outcome> {
    // These hand back an argument, which keeps its origin.
    match (name, arguments) {
        ("lookup", [map, key, default @ ..]) => {
            let found = map.as_map()?.get(&key.as_string()?).or(default.first());
            Some(found.cloned().ok_or(Failure))
        }
        ("coalesce", _) => {
            let is_blank =
                |it: &&Value| it.is_null() || it.as_string().is_some_and(|it| it.is_empty());
            match arguments.iter().find(|it| !is_blank(it)) {
                Some(first) => (!matches!(first.data, Data::Unknown)).then(|| Ok(first.clone())),
                None => Some(Err(Failure)),
            }
        }
        ("element", [list, index]) => {
            let items = list.as_items()?;
            let found =
                index.as_index()?.checked_rem(items.len()).map(|index| items[index].clone());
            Some(found.ok_or(Failure))
        }
        ("length" | "keys" | "values", [only]) if only.is_null() => Some(Err(Failure)),
        _ => {
            let data = collections(name, arguments, at).or_else(|| scalars(name, arguments, at));
            data.map(|data| Ok(Value::new(data, at)))
        }
    }
}

fn collections(name: &str, arguments: &[Value], at: Span) -> Option<Data> {
    let text = |text: &String| Value::new(Data::string(text), at);
    Some(match (name, arguments) {
        ("tolist" | "toset" | "tomap", [only]) if only.is_null() => Data::Null,
        ("tolist", [list]) => Data::list(list.as_items()?.to_vec()),
        ("toset", [list]) => Data::set(list.as_items()?),
        ("tomap", [map]) => Data::map(map.as_map()?.clone()),
        ("keys", [map]) => Data::list(map.as_map()?.keys().map(text)),
        ("values", [map]) => Data::list(map.as_map()?.values().cloned()),
        ("length", [only]) => Data::Number(match &only.data {
            // Terraform counts grapheme clusters, which only in ASCII are bytes.
            Data::String(text) => text.is_ascii().then_some(text.len())?,
            Data::Map(entries) => entries.len(),
            _ => only.as_items()?.len(),
        } as f64),
        ("concat", lists) => {
            Data::list(lists.iter().map(Value::as_items).collect::<Option<Vec<_>>>()?.concat())
        }
        ("merge", maps) => {
            let maps = maps.iter().filter(|map| !map.is_null()).map(|map| map.as_map().cloned());
            Data::map(maps.collect::<Option<Vec<_>>>()?.into_iter().flatten())
        }
        ("flatten", [list]) => Data::list(flatten(list.as_items()?)?),
        ("compact", [list]) => {
            let items = list.as_items().filter(|_| list.is_wholly_known())?;
            Data::list(
                items.iter().filter(|it| it.as_string().is_some_and(|it| !it.is_empty())).cloned(),
            )
        }
        ("distinct", [list]) => {
            let mut seen = std::collections::HashSet::new();
            let keyed = strings(list)?.into_iter().zip(list.as_items()?);
            Data::list(keyed.filter_map(|(key, item)| seen.insert(key).then(|| item.clone())))
        }
        ("contains", [list, wanted]) => {
            let matches: Vec<_> = list.as_items()?.iter().map(|item| item.equals(wanted)).collect();
            let is_found = matches.contains(&Some(true));
            (is_found || !matches.contains(&None)).then_some(Data::Bool(is_found))?
        }
        _ => return None,
    })
}

fn scalars(name: &str, arguments: &[Value], at: Span) -> Option<Data> {
    let numbers = || arguments.iter().map(Value::as_number).collect::<Option<Vec<_>>>();
    Some(match (name, arguments) {
        ("tostring", [only]) => Data::string(only.as_string()?),
        ("tonumber", [only]) => Data::Number(only.as_number()?),
        ("tobool", [only]) => Data::Bool(only.as_bool()?),
        ("lower", [only]) => Data::string(only.as_string()?.to_lowercase()),
        ("upper", [only]) => Data::string(only.as_string()?.to_uppercase()),
        ("min", _) => Data::Number(numbers()?.into_iter().reduce(f64::min)?),
        ("max", _) => Data::Number(numbers()?.into_iter().reduce(f64::max)?),
        ("join", [separator, list]) => {
            let (separator, parts) = (separator.as_string()?, strings(list)?);
            (separator.len() * parts.len() <= MAX_SIZE)
                .then(|| Data::string(parts.join(&separator)))?
        }
        ("split", [separator, text]) => {
            let (separator, text) =
                (separator.as_string().filter(|it| !it.is_empty())?, text.as_string()?);
            Data::list(text.split(&separator).map(|part| Value::new(Data::string(part), at)))
        }
        ("format", [pattern, values @ ..]) => Data::string(format(&pattern.as_string()?, values)?),
        ("cidrsubnet", [range, bits, index]) => Data::string(
            subnet(&range.as_string()?, bits.as_index()?, index.as_index()?)?.to_string(),
        ),
        _ => return None,
    })
}

fn strings(list: &Value) -> Option<Vec<String>> {
    list.as_items()?.iter().map(Value::as_string).collect()
}

/// An unknown item might be a list, so it makes the whole unknown.
fn flatten(items: &[Value]) -> Option<Vec<Value>> {
    let parts = items.iter().map(|item| match (&item.data, item.as_items()) {
        (Data::Unknown, _) => None,
        (_, Some(nested)) => flatten(nested),
        (_, None) => Some(vec![item.clone()]),
    });
    Some(parts.collect::<Option<Vec<_>>>()?.concat())
}

/// Only the plain verbs `%s`, `%d` and `%v`.
fn format(pattern: &str, values: &[Value]) -> Option<String> {
    let mut parts = pattern.split('%');
    let mut values = values.iter();
    let mut text = parts.next()?.to_owned();
    for part in parts {
        text += &values.next()?.as_string()?;
        text += part.strip_prefix(['s', 'd', 'v'])?;
    }
    Some(text)
}

fn subnet(range: &str, new_bits: usize, index: usize) -> Option<Ipv4Net> {
    let range: Ipv4Net = range.parse().ok()?;
    let length =
        range.prefix_len().checked_add(new_bits.try_into().ok()?).filter(|&it| it <= 32)?;
    let index = u64::try_from(index).ok().filter(|index| index >> new_bits == 0)?;
    let offset = u32::try_from(index << (32 - length)).ok()?;
    Ipv4Net::new(Ipv4Addr::from(u32::from(range.network()) | offset), length).ok()
}
