use std::collections::BTreeSet;

use unicode_segmentation::UnicodeSegmentation;

use super::arguments::{Arguments, allow_size, list_of, wholly_known};
use super::function::{ANY, Function, computed, structural};
use crate::Value;
use crate::value::{Data, EvalError, EvalResult, Type};

pub(super) const FUNCTIONS: &[Function] = &[
    computed("alltrue", 1..=1, |args| all_or_any(args, false)),
    computed("anytrue", 1..=1, |args| all_or_any(args, true)),
    structural("chunklist", 2..=2, chunks),
    structural("coalesce", 1..=ANY, coalesce),
    structural("coalescelist", 1..=ANY, coalesce_list),
    structural("compact", 1..=1, compact),
    structural("concat", 1..=ANY, concat),
    computed("contains", 2..=2, contains),
    structural("distinct", 1..=1, distinct),
    structural("element", 2..=2, element),
    structural("flatten", 1..=1, flatten),
    computed("index", 2..=2, index),
    structural("length", 1..=1, length),
    computed("matchkeys", 3..=3, match_keys),
    structural("one", 1..=1, one),
    structural("reverse", 1..=1, |args| {
        same_kind_as_first(args, args[0].sequence()?.iter().rev().cloned())
    }),
    structural("slice", 3..=3, slice),
    computed("sort", 1..=1, sort),
];

/// A tuple if the first argument is one, and else a list of its type.
fn same_kind_as_first(args: &Arguments, items: impl Iterator<Item = Value>) -> EvalResult {
    match &args[0].data {
        Data::List(element, _) | Data::Set(element, _) => {
            args.result(Data::List(element.clone(), items.collect()))
        }
        _ => args.result(Data::tuple(items)),
    }
}

/// True if any verdict is, and else unknown if any is.
#[allow(clippy::manual_try_fold, reason = "an unknown must not end the search for a true")]
fn any_of(verdicts: impl Iterator<Item = Option<bool>>) -> EvalResult<bool> {
    verdicts.fold(Ok(false), |so_far, verdict| match (so_far, verdict) {
        (Ok(true), _) | (_, Some(true)) => Ok(true),
        (_, None) => Err(EvalError::Unknown),
        (so_far, Some(false)) => so_far,
    })
}

fn all_or_any(args: &Arguments, decisive: bool) -> EvalResult {
    let (_, items) = list_of(&args[0], Type::Bool)?;
    let truths = items.iter().map(|item| if item.is_null() { Some(false) } else { item.as_bool() });
    args.truth(any_of(truths.map(|truth| Some(truth? == decisive)))? == decisive)
}

fn chunks(args: &Arguments) -> EvalResult {
    let ((element, items), size) = (list_of(&args[0], Type::Any)?, args[1].index()?);
    let chunks = items.chunks(if size == 0 { usize::MAX } else { size });
    let chunks =
        chunks.map(|chunk| args.value(Data::List(element.clone(), chunk.into()))).collect();
    args.result(Data::List(Type::List(element.into()), chunks))
}

/// Whether the value is neither null nor the empty string.
fn is_nonempty(value: &Value) -> EvalResult<bool> {
    match &value.data {
        Data::String(text) => Ok(!text.is_empty()),
        Data::Unknown(_) | Data::Partial(_) if !value.is_known_not_empty() => {
            Err(EvalError::Unknown)
        }
        _ => Ok(!value.is_null()),
    }
}

fn coalesce(args: &Arguments) -> EvalResult {
    // Beside a bare null, Terraform lets some mixtures of types pass.
    let has_bare_null =
        args.values.iter().any(|argument| matches!(argument.data, Data::Null(Type::Any)));
    let common = Type::common(args.values).ok_or(if has_bare_null {
        EvalError::Unknown
    } else {
        EvalError::Invalid
    })?;
    for (at, value) in args.values.iter().enumerate() {
        // The last argument is taken to be non-empty, since Terraform would fail otherwise.
        let is_last = at + 1 == args.values.len();
        if is_nonempty(value).or_else(|error| if is_last { Ok(true) } else { Err(error) })? {
            return value.converted(&common);
        }
    }
    Err(EvalError::Invalid)
}

fn coalesce_list(args: &Arguments) -> EvalResult {
    let is_list = |argument: &Value| {
        !argument.is_known() || matches!(Type::of(argument), Type::List(_) | Type::Tuple(_))
    };
    if !args.values.iter().all(is_list) {
        return Err(EvalError::Invalid);
    }
    for list in args.values.iter().filter(|list| !list.is_null()) {
        if !list.indexed()?.is_empty() {
            return Ok(list.clone());
        }
    }
    Err(EvalError::Invalid)
}

fn compact(args: &Arguments) -> EvalResult {
    let (element, items) = list_of(&args[0], Type::String)?;
    let kept = items.iter().filter_map(|item| {
        is_nonempty(item).map(|is_kept| is_kept.then(|| item.clone())).transpose()
    });
    args.result(Data::List(element, kept.collect::<EvalResult<_>>()?))
}

fn concat(args: &Arguments) -> EvalResult {
    allow_size(args.values.iter().map(|list| list.size as usize).sum())?;
    let lists = args.values.iter().map(Value::indexed).collect::<EvalResult<Vec<_>>>()?;
    let items = lists.into_iter().flatten();
    let are_lists = args.values.iter().all(|list| matches!(list.data, Data::List(..)));
    match are_lists.then(|| Type::common(args.values)).flatten() {
        Some(Type::List(element)) => args.result(Data::list(&element, items)?),
        _ => args.result(Data::tuple(items.cloned())),
    }
}

fn contains(args: &Arguments) -> EvalResult {
    if matches!(args[1].data, Data::Null(Type::Any)) {
        return Err(EvalError::Unknown);
    }
    let items = args[0].as_items().ok_or(args[0].mismatch())?;
    args.truth(any_of(items.iter().map(|item| item.equals(&args[1])))?)
}

fn distinct(args: &Arguments) -> EvalResult {
    let (element, items) = list_of(&args[0], Type::Any)?;
    let (mut ranks, mut kept) = (BTreeSet::new(), Vec::<Value>::new());
    let is_wholly_known = args[0].is_wholly_known();
    allow_size(if is_wholly_known {
        0
    } else {
        items.len().saturating_mul(args[0].size as usize)
    })?;
    for item in items.iter() {
        let is_new = match is_wholly_known {
            true => ranks.insert(item.rank()),
            false => !any_of(kept.iter().map(|earlier| earlier.equals(item)))?,
        };
        kept.extend(is_new.then(|| item.clone()));
    }
    args.result(Data::List(element, kept.into()))
}

fn element(args: &Arguments) -> EvalResult {
    let items = args[0].indexed()?;
    let at = args[1].integer()?.checked_rem_euclid(items.len() as i64).ok_or(EvalError::Invalid)?;
    Ok(items[at as usize].clone())
}

fn flatten(args: &Arguments) -> EvalResult {
    fn gather(list: &Value, into: &mut Vec<Value>) -> EvalResult<()> {
        list.sequence()?.iter().try_for_each(|item| match &item.data {
            Data::Tuple(_) | Data::List(..) | Data::Set(..) => gather(item, into),
            Data::Null(Type::List(_) | Type::Set(_) | Type::Tuple(_)) => Err(EvalError::Invalid),
            // The unknown item may be a list.
            Data::Unknown(_) if !item.is_known_not_empty() => Err(EvalError::Unknown),
            _ => {
                into.push(item.clone());
                Ok(())
            }
        })
    }
    let mut items = Vec::new();
    gather(&args[0], &mut items)?;
    args.result(Data::tuple(items))
}

fn index(args: &Arguments) -> EvalResult {
    for (at, item) in args[0].indexed()?.iter().enumerate().filter(|_| !args[1].is_null()) {
        if item.equals(&args[1]).ok_or(EvalError::Unknown)? {
            return args.whole(at);
        }
    }
    Err(EvalError::Invalid)
}

fn length(args: &Arguments) -> EvalResult {
    match &args[0].data {
        Data::String(text) if text.is_ascii() && !text.contains('\r') => args.whole(text.len()),
        Data::String(text) => args.whole(text.graphemes(true).count()),
        Data::Object(entries) | Data::Map(_, entries) => args.whole(entries.len()),
        _ => args.whole(args[0].sequence()?.len()),
    }
}

fn match_keys(args: &Arguments) -> EvalResult {
    let (element, values) = list_of(&args[0], Type::Any)?;
    let (keys, wanted) = (
        list_of(wholly_known(&args[1])?, Type::Any)?,
        list_of(wholly_known(&args[2])?, Type::Any)?,
    );
    let common = Type::unify([&keys.0, &wanted.0])
        .filter(|_| keys.1.len() == values.len())
        .ok_or(EvalError::Invalid)?;
    let wanted: BTreeSet<_> =
        list_of(&args[2], common.clone())?.1.iter().map(Value::rank).collect();
    let (_, keys) = list_of(&args[1], common)?;
    let kept = values.iter().zip(keys.iter()).filter(|(_, key)| wanted.contains(&key.rank()));
    args.result(Data::List(element, kept.map(|(value, _)| value.clone()).collect()))
}

fn one(args: &Arguments) -> EvalResult {
    match (args[0].sequence()?, &args[0].data) {
        ([], Data::List(element, _) | Data::Set(element, _)) => {
            args.result(Data::Null(element.clone()))
        }
        ([], _) => Ok(Value::null(args.span)),
        ([only], _) => Ok(only.clone()),
        _ => Err(EvalError::Invalid),
    }
}

fn slice(args: &Arguments) -> EvalResult {
    let range = args[1].index()?..args[2].index()?;
    // Where the call does not fail, the length is known. Most lists of zones are made this way.
    if !args[0].is_known() && range.start < range.end {
        allow_size(range.len())?;
        return args.result(Data::tuple(range.map(|_| Value::unknown(args.span))));
    }
    let items = args[0].indexed()?.get(range).ok_or(EvalError::Invalid)?;
    same_kind_as_first(args, items.iter().cloned())
}

fn sort(args: &Arguments) -> EvalResult {
    let (element, items) = list_of(&args[0], Type::String)?;
    let mut keyed =
        items.iter().map(|item| Ok((item.string()?, item))).collect::<EvalResult<Vec<_>>>()?;
    keyed.sort_by(|a, b| a.0.cmp(&b.0));
    args.result(Data::List(element, keyed.into_iter().map(|(_, item)| item.clone()).collect()))
}
