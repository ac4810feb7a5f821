//! A `[[signal]]` table and its patterns.

use poolkeeper_model::evidence::{ErrorSeverity, Key, Pattern, Role};
use regex::bytes::{Regex, RegexBuilder};

use super::convert::{FormatError, each};
use super::spec;

/// Compiles a pattern's regex. Case is ignored, and classes such as `\w` are ASCII.
pub fn compile_regex(regex: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(regex).unicode(false).case_insensitive(true).build()
}

pub(crate) fn role(role: spec::Role) -> Role {
    match role {
        spec::Role::Telling => Role::Telling,
        spec::Role::Symptom => Role::Symptom,
        spec::Role::BootSymptom => Role::BootSymptom,
        spec::Role::Warning => Role::Error(ErrorSeverity::Warning),
        spec::Role::Error => Role::Error(ErrorSeverity::Error),
        spec::Role::Fatal => Role::Error(ErrorSeverity::Fatal),
        spec::Role::Noise => Role::Noise,
        spec::Role::Health => Role::Health,
        spec::Role::Hint => Role::Hint,
        spec::Role::Cue => Role::Cue,
        spec::Role::Trait => Role::Trait,
    }
}

pub(crate) fn pattern(spec: &spec::Pattern) -> Result<Pattern, FormatError> {
    let kept = |text: &String| -> &'static str { text.clone().leak() };
    let keys = [
        spec.text.as_ref().map(|text| Key::Text(kept(text))),
        spec.failure.map(|(target, reason)| Key::Failure(target, reason)),
        spec.condition.as_ref().map(|(kind, status)| Key::Condition(kept(kind), kept(status))),
        spec.taint.as_ref().map(|taint| Key::Taint(kept(taint))),
        spec.field.as_ref().map(|field| Key::Field(kept(field))),
    ];
    let mut keys = keys.into_iter().flatten();
    let (Some(key), None) = (keys.next(), keys.next()) else {
        let why =
            "a pattern needs exactly one of `text`, `condition`, `taint`, `field` and `failure`";
        return Err(FormatError::at("", why));
    };
    // A line is searched as it is, and there a quote may be escaped.
    if key.text().is_some_and(|text| text.contains(['"', '\n'])) {
        let why =
            "`text` cannot contain a double quote or a line break; use `regex` to match quotes";
        return Err(FormatError::at("text", why));
    }
    Ok(Pattern {
        key,
        regex: spec.regex.as_ref().map(kept),
        exception: spec.unless.as_ref().map(kept),
        components: spec.printed_by.clone(),
        errors_only: spec.errors_only,
    })
}

/// Checks a user's signal. Tests check the built-in ones, since doing so here would slow every
/// start.
pub(crate) fn check_users(spec: &spec::Signal) -> Result<(), FormatError> {
    if spec.pattern.is_empty() && !spec.shared {
        return Err(FormatError::at("", "a signal needs a [[signal.pattern]]"));
    }
    each("pattern", &spec.pattern, |pattern| {
        if pattern.text.as_ref().is_some_and(|text| text.len() < Pattern::LONG_ANCHOR) {
            let least = Pattern::LONG_ANCHOR;
            return Err(FormatError::at(
                "text",
                format!("`text` needs at least {least} characters"),
            ));
        }
        for (key, regex) in [("regex", &pattern.regex), ("unless", &pattern.unless)] {
            if let Some(Err(error)) = regex.as_deref().map(compile_regex) {
                let error = error.to_string();
                let reason = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
                return Err(FormatError::at(
                    key,
                    format!("`{key}` is not a valid regular expression: {reason}"),
                ));
            }
        }
        Ok(())
    })
    .map(drop)
}
