use std::collections::BTreeMap;

use poolkeeper_source::Span;

use crate::Label;

/// A map whose keys are known, though their values may not be.
pub type Entries = BTreeMap<String, Given<Option<String>>>;

/// Who fills in a default that a well-known module sends as if the user had written it.
pub const BY_MODULE: &str = "the module";

/// A value in a configuration. Rules raise nothing on an unknown one.
#[derive(Debug, Clone, Default)]
pub enum Setting<T> {
    /// The setting is not written, and nothing is known to take its place.
    #[default]
    Omitted,
    /// The setting is not written, so this value is filled in. The phrase says by whom: "GKE".
    Default(T, &'static str),
    /// The value cannot be worked out. The span is where it is set, if it is set.
    Unknown(Option<Span>),
    Given(Given<T>),
}

#[derive(Debug, Clone)]
pub struct Given<T> {
    pub value: T,
    /// Where the setting is made.
    pub span: Span,
    /// Where the value is written, if that is somewhere else.
    pub origin: Option<Span>,
}

impl<T> Setting<T> {
    pub fn given(&self) -> Option<&Given<T>> {
        match self {
            Setting::Given(given) => Some(given),
            _ => None,
        }
    }

    /// The value that is written or filled in.
    pub fn value(&self) -> Option<&T> {
        match self {
            Setting::Given(Given { value, .. }) | Setting::Default(value, _) => Some(value),
            _ => None,
        }
    }

    /// The value that the platform is asked for: the written one, or a module's default at `call`.
    pub fn requested(&self, call: Span) -> Option<Given<T>>
    where
        T: Clone,
    {
        match self {
            Setting::Default(value, BY_MODULE) => {
                Some(Given { value: value.clone(), span: call, origin: None })
            }
            _ => self.given().cloned(),
        }
    }

    pub fn span(&self) -> Option<Span> {
        match self {
            Setting::Given(given) => Some(given.span),
            Setting::Unknown(span) => *span,
            _ => None,
        }
    }

    pub fn is_omitted(&self) -> bool {
        matches!(self, Setting::Omitted)
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self, Setting::Unknown(_))
    }

    /// `other`, if this one is omitted.
    pub fn or(self, other: Setting<T>) -> Setting<T> {
        if self.is_omitted() { other } else { self }
    }

    pub fn or_default(self, value: T, by: &'static str) -> Setting<T> {
        self.or(Setting::Default(value, by))
    }

    /// Makes the setting omitted if its value is one that means "not set".
    pub fn unless(self, is_unset: impl FnOnce(&T) -> bool) -> Setting<T> {
        if self.value().is_some_and(is_unset) { Setting::Omitted } else { self }
    }

    /// Converts the value. The result is unknown if `convert` gives `None`.
    pub fn and_then<U>(self, convert: impl FnOnce(T) -> Option<U>) -> Setting<U> {
        match self {
            Setting::Omitted => Setting::Omitted,
            Setting::Unknown(span) => Setting::Unknown(span),
            Setting::Default(value, by) => {
                convert(value).map_or(Setting::Unknown(None), |value| Setting::Default(value, by))
            }
            Setting::Given(Given { value, span, origin }) => convert(value)
                .map_or(Setting::Unknown(Some(span)), |value| {
                    Setting::Given(Given { value, span, origin })
                }),
        }
    }
}

impl Setting<bool> {
    /// The state of a switch that is off unless it is written, or `None` if that is unknown.
    pub fn is_on(&self) -> Option<bool> {
        (!self.is_unknown()).then(|| self.value() == Some(&true))
    }

    /// Where the switch is turned on.
    pub fn switched_on(&self) -> Option<Span> {
        self.given().filter(|switch| switch.value).map(|switch| switch.span)
    }
}

impl<T> Given<T> {
    /// Points at the setting, and then at where its value is written if that is somewhere else.
    pub fn labels(&self, text: impl Into<String>) -> impl Iterator<Item = Label> {
        std::iter::once(Label::new(self.span, text)).chain(self.origin_label())
    }

    pub(crate) fn origin_label(&self) -> Option<Label> {
        self.origin.map(|span| Label::new(span, "the value comes from here"))
    }

    /// Where the value itself stands.
    pub fn written_at(&self) -> Span {
        self.origin.unwrap_or(self.span)
    }

    /// Another value at the same places.
    pub fn with<U>(&self, value: U) -> Given<U> {
        Given { value, span: self.span, origin: self.origin }
    }
}

/// Whether a person or a tool is meant to fill a text in first, as with `<name>` or `$NAME`.
pub fn is_placeholder(text: &str) -> bool {
    text.contains(['$', '<']) || text.contains("{{")
}
