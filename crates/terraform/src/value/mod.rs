//! Values, which may be unknown in whole or in part.

mod compare;
mod convert;
mod error;
mod json;
mod number;
mod read;
mod reference;
mod symbol;
mod types;

use std::collections::BTreeMap;
use std::rc::Rc;

use poolkeeper_source::Span;
use unicode_normalization::{UnicodeNormalization, is_nfc};

pub(crate) use error::EvalError;
pub(crate) use json::json_text;
pub(crate) use number::Number;
pub use reference::{Piece, Reference, ResourceId};
pub(crate) use symbol::Text;
pub(crate) use types::Type;

pub(crate) type Entries = BTreeMap<Rc<str>, Value>;
pub(crate) type EvalResult<T = Value> = Result<T, EvalError>;

/// A Terraform value, which is cheap to clone. Every `as_...` method gives `None` for an unknown
/// value.
#[derive(Debug, Clone)]
pub struct Value {
    pub(crate) data: Data,
    /// Where the value was written, through any variables, locals, tfvars and modules that passed
    /// it on. Each element of a collection has its own.
    pub origin: Span,
    pub(crate) read_from: Option<Rc<Reference>>,
    /// See [`Value::made_from`].
    pub(crate) made_from: Option<Rc<Value>>,
    pub(crate) sensitivity: Sensitivity,
    pub(crate) is_wholly_known: bool,
    /// Whether the value, or an element of it, is unknown since Terragrunt would fail to evaluate it.
    pub(crate) is_refused: bool,
    /// The number of elements and bytes of text in the value.
    pub(crate) size: u32,
    pub(crate) height: u16,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Sensitivity {
    Open,
    /// Some element is secret, but the shape and the keys are not.
    Mixed,
    /// The value and every element of it are secret.
    Secret,
}

#[derive(Debug, Clone)]
pub(crate) enum Data {
    /// An unknown value, with its name if it has one.
    Unknown(Option<Rc<Reference>>),
    /// A string with unknown pieces.
    Partial(Rc<[Piece]>),
    /// An instance or a nested block in the evaluator, whose attributes are evaluated on demand.
    Handle(usize),
    Null(Type),
    Bool(bool),
    Number(Number),
    String(Rc<str>),
    Tuple(Rc<[Value]>),
    /// Collections carry the type of their elements.
    List(Type, Rc<[Value]>),
    /// The elements are in Terraform's order, with unknown elements last.
    Set(Type, Rc<[Value]>),
    Object(Rc<Entries>),
    Map(Type, Rc<Entries>),
}

impl Value {
    pub(crate) fn new(data: Data, origin: Span) -> Value {
        let size = match &data {
            Data::String(text) => text.len(),
            Data::Partial(pieces) => pieces.iter().map(Piece::size).sum(),
            Data::Object(entries) | Data::Map(_, entries) => {
                entries.keys().map(|key| key.len()).sum()
            }
            _ => 0,
        };
        let mut size = u32::try_from(size + 1).unwrap_or(u32::MAX);
        let (mut height, mut sensitivity, mut is_wholly_known) =
            (0, Sensitivity::Open, data.is_known());
        let mut is_refused = false;
        for child in data.children() {
            is_refused |= child.is_refused;
            size = size.saturating_add(child.size);
            height = height.max(child.height.saturating_add(1));
            sensitivity = sensitivity.max(child.sensitivity.min(Sensitivity::Mixed));
            is_wholly_known &= child.is_wholly_known;
        }
        Value {
            data,
            origin,
            read_from: None,
            made_from: None,
            sensitivity,
            is_wholly_known,
            is_refused,
            size,
            height,
        }
    }

    pub(crate) fn unknown(origin: Span) -> Value {
        Value::new(Data::Unknown(None), origin)
    }

    pub(crate) fn refused_if(self, is_refused: bool) -> Value {
        Value { is_refused: self.is_refused || is_refused, ..self }
    }

    /// The place of the first element that Terragrunt would fail to evaluate.
    pub(crate) fn refused_at(&self) -> Option<Span> {
        self.is_refused
            .then(|| self.data.children().find_map(Value::refused_at).unwrap_or(self.origin))
    }

    /// An unknown value that keeps what is known of its source.
    pub(crate) fn unknown_from(source: Value, origin: Span) -> Value {
        // The source counts towards the limits, or a chain of them could grow without end.
        let (size, height) = (source.size, source.height.saturating_add(1));
        let is_secret = source.is_sensitive();
        Value { made_from: Some(source.into()), size, height, ..Value::unknown(origin) }
            .secret_if(is_secret)
    }

    /// What an unknown value was made from: the argument of `jsonencode`, `yamlencode` or
    /// `base64encode`, or an object's entries with `${...}` for the unknown parts of their keys.
    pub fn made_from(&self) -> Option<&Value> {
        self.made_from.as_deref()
    }

    pub(crate) fn null(origin: Span) -> Value {
        Value::new(Data::Null(Type::Any), origin)
    }

    /// A value with other data, but the same origin, reference and secrecy.
    pub(crate) fn reshaped(&self, data: Data) -> Value {
        Value {
            read_from: self.read_from.clone(),
            made_from: self.made_from.clone(),
            ..Value::new(data, self.origin)
        }
        .secret_if(self.is_secret())
    }

    pub(crate) fn is_secret(&self) -> bool {
        self.sensitivity == Sensitivity::Secret
    }

    pub(crate) fn secret_if(self, is_secret: bool) -> Value {
        if is_secret { self.with_sensitivity(Sensitivity::Secret) } else { self }
    }

    pub(crate) fn with_sensitivity(mut self, sensitivity: Sensitivity) -> Value {
        if self.sensitivity == sensitivity {
            return self;
        }
        let mark = |child: &Value| child.clone().with_sensitivity(sensitivity);
        match &mut self.data {
            Data::Tuple(items) | Data::List(_, items) | Data::Set(_, items) => {
                *items = items.iter().map(mark).collect();
            }
            Data::Object(entries) | Data::Map(_, entries) => {
                *entries = Rc::new(
                    entries.iter().map(|(key, entry)| (key.clone(), mark(entry))).collect(),
                );
            }
            _ => {}
        }
        Value { sensitivity, ..self }
    }

    /// The keys and elements that `for` and `for_each` go through.
    pub(crate) fn pairs(&self) -> EvalResult<Vec<(Value, Value)>> {
        let keyed = |key, element: &Value| {
            (Value::new(key, element.origin).secret_if(self.is_secret()), element.clone())
        };
        match &self.data {
            Data::Tuple(items) | Data::List(_, items) => (0_i64..)
                .zip(items.iter())
                .map(|(index, item)| Ok(keyed(Data::Number(Number::whole(index)?), item)))
                .collect(),
            Data::Set(..) => {
                Ok(self.sequence()?.iter().map(|item| (item.clone(), item.clone())).collect())
            }
            _ => Ok(self
                .entries()?
                .iter()
                .map(|(key, entry)| keyed(Data::String(key.clone()), entry))
                .collect()),
        }
    }
}

impl Data {
    /// Terraform keeps every string in normal form C.
    pub fn string(text: impl AsRef<str>) -> Data {
        let text = text.as_ref();
        let is_normal = text.is_ascii() || is_nfc(text);
        Data::String(if is_normal { text.into() } else { String::from_iter(text.nfc()).into() })
    }

    pub fn tuple(items: impl IntoIterator<Item = Value>) -> Data {
        Data::Tuple(items.into_iter().collect())
    }

    pub fn object(entries: impl IntoIterator<Item = (Rc<str>, Value)>) -> Data {
        Data::Object(Rc::new(entries.into_iter().collect()))
    }

    pub fn is_known(&self) -> bool {
        !matches!(self, Data::Unknown(_) | Data::Partial(_) | Data::Handle(_))
    }

    pub fn children(&self) -> impl Iterator<Item = &Value> {
        let (items, entries) = match self {
            Data::Tuple(items) | Data::List(_, items) | Data::Set(_, items) => (&items[..], None),
            Data::Object(entries) | Data::Map(_, entries) => (&[][..], Some(entries.values())),
            _ => (&[][..], None),
        };
        items.iter().chain(entries.into_iter().flatten())
    }
}
