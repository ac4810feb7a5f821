use poolkeeper_source::Span;

/// A value in a configuration. Rules raise nothing on an unknown one.
#[derive(Debug, Clone)]
pub enum Setting<T> {
    /// Not written, so the platform's default applies.
    Omitted,
    Unknown,
    Given(Given<T>),
}

#[derive(Debug, Clone)]
pub struct Given<T> {
    pub value: T,
    /// Where the setting is made.
    pub span: Span,
    /// Where its value is written, if that is somewhere else.
    pub origin: Option<Span>,
}

impl<T> Setting<T> {
    pub fn given(&self) -> Option<&Given<T>> {
        match self {
            Setting::Given(given) => Some(given),
            _ => None,
        }
    }
}
