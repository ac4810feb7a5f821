//! The definitions in `common/`, which fault files refer to by name.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use poolkeeper_model::evidence::Signal;
use poolkeeper_model::node_labels::{self, Use};

use crate::environment::Environment;
use crate::failure_mode::FailureMode;
use crate::format::convert::{FormatError, each, look_up, recurrence, sentence};
use crate::format::signal;
use crate::format::spec::{self, Glossary};
use crate::next_step::MissingInput;
use crate::taxonomy::Area;

/// An error in the files that `build.rs` packed fails every test.
static COMMON: LazyLock<Common> = LazyLock::new(|| {
    let spec = serde_json::from_str(include_str!(concat!(env!("OUT_DIR"), "/common.json")));
    Common::load(spec.expect("valid tables in common/")).expect("valid files in common/")
});

pub(crate) fn common() -> &'static Common {
    &COMMON
}

/// The areas of the built-in faults.
pub fn areas() -> &'static [Area] {
    &common().areas
}

/// The inputs that may be missing. The first that fits is the one to show.
pub fn missing_inputs() -> &'static [MissingInput] {
    &common().missing_inputs
}

pub(crate) struct Common {
    pub areas: Vec<Area>,
    pub signals: Vec<&'static Signal>,
    pub missing_inputs: Vec<MissingInput>,
    capabilities: Vec<&'static str>,
    glossaries: &'static BTreeMap<String, Glossary>,
    modes: BTreeMap<String, FailureMode>,
}

impl Common {
    fn load(mut spec: spec::Common) -> Result<Common, FormatError> {
        spec.signal.iter_mut().for_each(add_node_labels);
        let mut common = Common {
            areas: spec.area,
            signals: Vec::new(),
            missing_inputs: Vec::new(),
            capabilities: spec.capability.into_keys().map(|name| &*name.leak()).collect(),
            glossaries: Box::leak(Box::new(spec.glossary)),
            modes: BTreeMap::new(),
        };
        common.signals = each("signal", &spec.signal, |spec| common.load_signal(spec))?;
        common.missing_inputs =
            each("next-step", spec.next_step, |spec| common.missing_input(spec))?;
        let modes = each("mode", spec.mode, |(name, spec)| Ok((name, common.new_mode(&spec)?)))?;
        Ok(Common { modes: modes.into_iter().collect(), ..common })
    }

    /// Makes the signal of a `[[signal]]` table, or looks it up if it is a shared one.
    pub fn load_signal(&self, spec: &spec::Signal) -> Result<&'static Signal, FormatError> {
        if spec.shared {
            let why = "a shared signal already has its patterns; put your patterns in a signal \
                with another name";
            let shared = self.signals("name", std::slice::from_ref(&spec.name), &[])?;
            return spec
                .pattern
                .is_empty()
                .then_some(shared[0])
                .ok_or_else(|| FormatError::at("shared", why));
        }
        let environments = self.environments("shows", &spec.shows)?;
        Ok(Box::leak(Box::new(Signal {
            name: sentence("name", &spec.name)?,
            role: signal::role(spec.role),
            patterns: each("pattern", &spec.pattern, signal::pattern)?,
            shows: environments.into_iter().map(|environment| environment.name.as_str()).collect(),
        })))
    }

    fn new_mode(&self, spec: &spec::Mode) -> Result<FailureMode, FormatError> {
        Ok(FailureMode {
            stage: spec.stage,
            headline: sentence("headline", &spec.headline)?,
            symptoms: self.signals("symptoms", &spec.symptoms, &[])?,
            breaks: self.capabilities("breaks", &spec.breaks)?,
            ended_by: self.signals("ended-by", &spec.ended_by, &[])?,
            recurs_within: recurrence(&spec.recurs_within)?,
            is_fatal: spec.fatal,
        })
    }

    fn missing_input(&self, spec: spec::NextStep) -> Result<MissingInput, FormatError> {
        let own = |own: spec::Commands| Ok((self.environments("on", &own.on)?, own.commands));
        Ok(MissingInput {
            signals: self.signals("signals", &spec.signals, &[])?,
            unless: self.signals("unless", &spec.unless, &[])?,
            worth_up_to: spec.worth_up_to,
            why: sentence("why", &spec.why)?,
            commands: spec.commands,
            own_commands: each("advice", spec.advice, own)?,
        })
    }

    /// Looks up signals by name. A fault's `own` signals come before the shared ones.
    pub fn signals(
        &self,
        key: &str,
        names: &[String],
        own: &[&'static Signal],
    ) -> Result<Vec<&'static Signal>, FormatError> {
        let known = own.iter().chain(&self.signals).map(|&signal| (signal.name, signal));
        names.iter().map(|name| look_up(key, name, "signal", known.clone())).collect()
    }

    pub fn environments(
        &self,
        key: &str,
        names: &[String],
    ) -> Result<Vec<&'static Environment>, FormatError> {
        let known =
            Environment::all().iter().map(|environment| (environment.name.as_str(), environment));
        names.iter().map(|name| look_up(key, name, "environment", known.clone())).collect()
    }

    pub fn capabilities(
        &self,
        key: &str,
        names: &[String],
    ) -> Result<Vec<&'static str>, FormatError> {
        let known = self.capabilities.iter().map(|&name| (name, name));
        names.iter().map(|name| look_up(key, name, "capability", known.clone())).collect()
    }

    pub fn glossary(&self, name: &str) -> Result<&'static Glossary, FormatError> {
        let known = self.glossaries.iter().map(|(name, glossary)| (name.as_str(), glossary));
        look_up("glossary", name, "glossary", known)
    }

    pub fn mode(&self, name: &str) -> Result<&FailureMode, FormatError> {
        look_up("mode", name, "mode", self.modes.iter().map(|(name, mode)| (name.as_str(), mode)))
    }
}

/// Gives a platform's hint a pattern for each label and annotation that shows the platform.
fn add_node_labels(signal: &mut spec::Signal) {
    for (key, platform) in node_labels::used_for(Use::Diagnosis) {
        let is_shown = platform.is_some_and(|own| signal.shows == [own.name().to_lowercase()]);
        if signal.role == spec::Role::Hint && is_shown {
            let mut pattern = spec::Pattern::default();
            pattern.field = Some(key.to_owned());
            signal.pattern.push(pattern);
        }
    }
}
