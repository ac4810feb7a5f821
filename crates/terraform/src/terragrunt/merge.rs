//! Merging objects of which some are unknown. What is merged in after an unknown one stays known.

use poolkeeper_source::Span;

use crate::Value;
use crate::value::{Data, Entries};

/// The key that stands for all the entries that are not known. See [`Value::made_from`].
const UNKNOWN_KEY: &str = "${?}";

/// The known entries of an object, and the place from which it may have others.
pub(super) fn known_entries(object: &Value) -> (Entries, Option<Span>) {
    if let Some(entries) = object.as_map() {
        return (entries.clone(), None);
    }
    let mut entries = object.made_from().and_then(Value::as_map).cloned().unwrap_or_default();
    let others = entries.get(UNKNOWN_KEY).map_or(object.origin, |others| others.origin);
    entries.retain(|key, _| !key.contains("${"));
    (entries, (!object.is_null()).then_some(others))
}

/// The later object's entries replace the earlier one's.
pub(super) fn shallow(earlier: &Value, later: &Value) -> Value {
    merged(earlier, later, |_, later| later.clone())
}

/// Objects are merged at every depth, and lists are joined.
pub(super) fn deep(earlier: &Value, later: &Value) -> Value {
    merged(earlier, later, |earlier, later| match (earlier.as_items(), later.as_items()) {
        (Some(first), Some(rest)) => {
            Value::new(Data::tuple(first.iter().chain(rest).cloned()), later.origin)
        }
        _ if later.as_map().is_some() && earlier.as_map().is_some() => deep(earlier, later),
        (_, items) if !earlier.is_known() && (items.is_some() || later.as_map().is_some()) => {
            Value::unknown(later.origin).refused_if(earlier.is_refused)
        }
        _ => later.clone(),
    })
}

fn merged(earlier: &Value, later: &Value, combine: fn(&Value, &Value) -> Value) -> Value {
    let (added, later_others) = known_entries(later);
    let (mut entries, others) = if later_others.is_some() {
        (Entries::new(), later_others)
    } else {
        known_entries(earlier)
    };
    for (key, entry) in added {
        let before = entries.get(&key).cloned().or(others.map(Value::unknown));
        entries.insert(key, before.map_or(entry.clone(), |before| combine(&before, &entry)));
    }
    entries.extend(others.map(|span| (UNKNOWN_KEY.into(), Value::unknown(span))));
    let object = Value::new(Data::Object(entries.into()), later.origin);
    if others.is_some() { Value::unknown_from(object, later.origin) } else { object }
}
