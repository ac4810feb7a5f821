use poolkeeper_model::{Given, Setting};
use poolkeeper_source::Span;
use poolkeeper_terraform::{Block, Value};

/// A nested block that may be absent, or behind a `dynamic` that cannot be worked out.
#[derive(Clone, Copy)]
pub(super) enum Part<'a> {
    Absent,
    Unknown,
    Present(&'a Block),
}

impl<'a> Part<'a> {
    pub fn block(self, name: &str) -> Part<'a> {
        let Part::Present(parent) = self else { return self };
        match parent.blocks.iter().find(|block| block.name == name) {
            Some(block) if block.is_certain => Part::Present(block),
            Some(_) => Part::Unknown,
            None => Part::Absent,
        }
    }

    pub fn span(self) -> Option<Span> {
        match self {
            Part::Present(block) => Some(block.span),
            _ => None,
        }
    }

    /// Unknown unless `read` can make something of the value.
    pub fn setting<T>(self, name: &str, read: impl Fn(&Value) -> Option<T>) -> Setting<T> {
        let attribute = match self {
            Part::Present(block) => block.attributes.get(name),
            Part::Absent => None,
            Part::Unknown => return Setting::Unknown,
        };
        let Some(attribute) = attribute else { return Setting::Omitted };
        let (span, origin) = (attribute.span, attribute.value.origin);
        let is_inline = origin.file == span.file && (span.start..=span.end).contains(&origin.start);
        let given =
            |value| Setting::Given(Given { value, span, origin: (!is_inline).then_some(origin) });
        read(&attribute.value).map_or(Setting::Unknown, given)
    }

    /// A switch that is off unless it is written. `None` if it is unknown.
    pub fn is_on(self, name: &str) -> Option<bool> {
        match self.setting(name, Value::as_bool) {
            Setting::Omitted => Some(false),
            Setting::Unknown => None,
            Setting::Given(given) => Some(given.value),
        }
    }
}
