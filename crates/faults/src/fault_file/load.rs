//! Converts the top level of a fault file into a `Fault`.

use poolkeeper_model::evidence::Signal;

use crate::common::Common;
use crate::failure_mode::FailureMode;
use crate::fault::{Advice, Fault};
use crate::format::convert::{FormatError, duration, each, recurrence, sentence};
use crate::format::spec;
use crate::indicator::Indicator;

const DEFAULT_MODE: &str = "misconfigured";

pub(crate) fn fault(spec: &spec::Fault, common: &Common) -> Result<Fault, FormatError> {
    let is_word = |word: &str| {
        !word.is_empty()
            && word.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
    };
    if !spec.id.split_once('/').is_some_and(|(area, name)| is_word(area) && is_word(name)) {
        let why = "an id must be AREA/NAME in lower-case letters, digits and dashes, such as \
            site/ntp-blocked";
        return Err(FormatError::at("id", why));
    }
    let signals = each("signal", &spec.signal, |spec| common.load_signal(spec))?;
    let indicators = each("signal", spec.signal.iter().zip(&signals), |(spec, signal)| {
        indicator(spec, signal, &signals, common)
    })?;
    let own = spec.signal.iter().zip(&signals).filter(|(spec, _)| !spec.shared);
    let own = Vec::from_iter(own.map(|(_, signal)| *signal));
    let description = spec.description.as_ref().map(|text| sentence("description", text));
    let checked =
        spec.checked.iter().map(|(set, text)| sentence("checked", text).map(|text| (*set, text)));
    Ok(Fault {
        id: spec.id.clone().leak(),
        summary: sentence("summary", &spec.summary)?,
        description: description.transpose()?.unwrap_or_default(),
        cure: sentence("cure", &spec.cure)?,
        confirm: sentence("confirm", &spec.confirm)?,
        advice: each("advice", &spec.advice, |spec| advice(spec, &signals, common))?,
        remedy: spec.remedy,
        failure_mode: failure_mode(spec, &signals, common)?,
        needs: common.capabilities("needs", &spec.needs)?,
        specificity: spec.specificity,
        signals: own,
        rules: Vec::new(),
        checked: checked.collect::<Result<_, _>>()?,
        is_user_defined: false,
        indicators: indicators.into_iter().flatten().collect(),
        judge: None,
        borrowed_signals: Vec::new(),
    })
}

fn failure_mode(
    spec: &spec::Fault,
    own: &[&'static Signal],
    common: &Common,
) -> Result<FailureMode, FormatError> {
    let mut mode = common.mode(spec.mode.as_deref().unwrap_or(DEFAULT_MODE))?.clone();
    mode.stage = spec.stage.unwrap_or(mode.stage);
    if let Some(headline) = &spec.headline {
        mode.headline = sentence("headline", headline)?;
    }
    if let Some(names) = &spec.breaks {
        mode.breaks = common.capabilities("breaks", names)?;
    }
    if let Some(names) = &spec.symptoms {
        mode.symptoms = common.signals("symptoms", names, own)?;
    }
    if let Some(names) = &spec.ended_by {
        mode.ended_by = common.signals("ended-by", names, own)?;
    }
    if let Some(time) = &spec.recurs_within {
        mode.recurs_within = recurrence(time)?;
    }
    Ok(mode)
}

fn advice(
    spec: &spec::Advice,
    own: &[&'static Signal],
    common: &Common,
) -> Result<Advice, FormatError> {
    if spec.on.is_empty() && spec.when.is_empty() || spec.cure.is_none() && spec.confirm.is_none() {
        return Err(FormatError::at(
            "",
            "advice must have `on` or `when`, and must also have `cure` or `confirm`",
        ));
    }
    Ok(Advice {
        on: common.environments("on", &spec.on)?,
        when: common.signals("when", &spec.when, own)?,
        cure: spec.cure.as_ref().map(|text| sentence("cure", text)).transpose()?,
        confirm: spec.confirm.as_ref().map(|text| sentence("confirm", text)).transpose()?,
    })
}

/// Returns `None` for a signal that only supports or ends a hypothesis.
fn indicator(
    spec: &spec::Signal,
    signal: &'static Signal,
    own: &[&'static Signal],
    common: &Common,
) -> Result<Option<Indicator>, FormatError> {
    if own.iter().find(|other| other.name == signal.name) != Some(&signal) {
        return Err(FormatError::at("name", "this fault already has a signal with this name"));
    }
    let has_options = spec.glossary.is_some()
        || spec.lasts.is_some()
        || !spec.with.is_empty()
        || !spec.without.is_empty();
    let (confidence, message) = match (spec.confidence, &spec.message) {
        (Some(confidence), Some(message)) => (confidence, sentence("message", message)?),
        (None, None) if !has_options => return Ok(None),
        _ => {
            return Err(FormatError::at(
                "",
                "a signal that identifies the fault needs both `confidence` and `message`",
            ));
        }
    };
    Ok(Some(Indicator {
        signal,
        confidence,
        message: message.trim_end_matches('.'),
        glossary: spec.glossary.as_ref().map(|name| common.glossary(name)).transpose()?,
        with: common.signals("with", &spec.with, own)?,
        without: common.signals("without", &spec.without, own)?,
        lasts: spec.lasts.as_ref().map(|time| duration("lasts", time)).transpose()?,
    }))
}
