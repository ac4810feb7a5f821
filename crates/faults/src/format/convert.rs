//! Converts the values of a file, with errors that name their key.

use std::time::Duration;

use poolkeeper_model::evidence::age;
use poolkeeper_source::nearest;

/// What is wrong, and with which key: `signal.0.pattern.2.regex`.
#[derive(Debug)]
pub(crate) struct FormatError {
    pub key: String,
    pub why: String,
}

impl FormatError {
    pub fn at(key: &str, why: impl Into<String>) -> FormatError {
        FormatError { key: key.to_owned(), why: why.into() }
    }
}

/// Converts each table of a list, and puts the table's position before the key of any error.
pub(crate) fn each<Spec, T>(
    key: &str,
    specs: impl IntoIterator<Item = Spec>,
    mut convert: impl FnMut(Spec) -> Result<T, FormatError>,
) -> Result<Vec<T>, FormatError> {
    let place = |at: usize, error: FormatError| FormatError {
        key: format!("{key}.{at}.{}", error.key),
        ..error
    };
    let specs = specs.into_iter().enumerate();
    specs.map(|(at, spec)| convert(spec).map_err(|error| place(at, error))).collect()
}

/// The first of `known` that has this name. `what` says what kind of thing it is.
pub(crate) fn look_up<'a, T>(
    key: &str,
    name: &str,
    what: &str,
    known: impl Iterator<Item = (&'a str, T)> + Clone,
) -> Result<T, FormatError> {
    const MOST_LISTED: usize = 30;
    known.clone().find(|(own, _)| *own == name).map(|(_, found)| found).ok_or_else(|| {
        let names = Vec::from_iter(known.map(|(own, _)| own));
        let hint = match nearest(name, names.iter().copied()) {
            Some(near) => format!("; did you mean `{near}`?"),
            None if names.len() <= MOST_LISTED => {
                format!("; the choices are `{}`", names.join("`, `"))
            }
            None => String::new(),
        };
        FormatError::at(key, format!("there is no {what} `{name}`{hint}"))
    })
}

/// A text that is shown to people. Its line breaks only keep the file narrow.
pub(crate) fn sentence(key: &str, text: &str) -> Result<&'static str, FormatError> {
    let text = Vec::from_iter(text.split_whitespace()).join(" ");
    match text.is_empty() {
        true => Err(FormatError::at(key, format!("`{key}` is empty"))),
        false if text.contains(char::is_control) => {
            Err(FormatError::at(key, format!("`{key}` contains a control character")))
        }
        false => Ok(text.leak()),
    }
}

pub(crate) fn duration(key: &str, text: &str) -> Result<Duration, FormatError> {
    let time =
        age(text).ok_or_else(|| FormatError::at(key, "write a duration such as 90s, 2m or 1h"))?;
    Ok(time.unsigned_abs())
}

pub(crate) fn recurrence(text: &str) -> Result<Option<Duration>, FormatError> {
    (text != "never").then(|| duration("recurs-within", text)).transpose()
}
