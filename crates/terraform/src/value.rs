use std::collections::BTreeMap;
use std::rc::Rc;

use poolkeeper_source::Span;

/// A value beyond either limit becomes unknown. Size counts elements and bytes of text.
pub(crate) const MAX_SIZE: usize = 1_000_000;
const MAX_HEIGHT: usize = 64;

#[derive(Debug, Clone)]
pub struct Value {
    pub data: Data,
    /// Where it was written, through any variables, locals and modules that passed it on.
    pub origin: Span,
    /// What it was read from. Two unknowns with one reference are the same thing.
    pub reference: Option<Rc<Reference>>,
    size: usize,
    height: usize,
}

#[derive(Debug, Clone)]
pub enum Data {
    Unknown,
    Null,
    Bool(bool),
    Number(f64),
    String(Rc<str>),
    List(Rc<[Value]>),
    /// Sorted strings. Sets of anything else are unknown, since their order is Terraform's own.
    Set(Rc<[Value]>),
    Map(Rc<BTreeMap<String, Value>>),
    /// One instance of a resource or module, whose attributes are evaluated on demand.
    Instance(usize),
}

/// An attribute of a resource, or a root variable.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reference {
    /// `module.gke.google_service_account.nodes`, or `var`.
    pub owner: String,
    pub attribute: String,
}

impl Value {
    pub(crate) fn new(data: Data, origin: Span) -> Value {
        let (mut size, mut height) = (1, 0);
        if let Data::String(text) = &data {
            size += text.len();
        }
        for child in data.children() {
            size += child.size;
            height = height.max(child.height + 1);
        }
        if size > MAX_SIZE || height > MAX_HEIGHT {
            return Value::unknown(origin);
        }
        Value { data, origin, reference: None, size, height }
    }

    pub(crate) fn unknown(origin: Span) -> Value {
        Value::new(Data::Unknown, origin)
    }

    /// Notes what the value was read from.
    pub(crate) fn read_from(mut self, owner: &str, attribute: &str) -> Value {
        self.reference =
            Some(Rc::new(Reference { owner: owner.into(), attribute: attribute.into() }));
        self
    }

    pub(crate) fn size(&self) -> usize {
        self.size
    }

    pub fn is_null(&self) -> bool {
        matches!(self.data, Data::Null)
    }

    pub fn is_wholly_known(&self) -> bool {
        !matches!(self.data, Data::Unknown | Data::Instance(_))
            && self.data.children().all(Value::is_wholly_known)
    }

    /// With Terraform's conversion from numbers and booleans.
    pub fn as_string(&self) -> Option<String> {
        match &self.data {
            Data::String(text) => Some(text.to_string()),
            Data::Number(number) => Some(number.to_string()),
            Data::Bool(value) => Some(value.to_string()),
            _ => None,
        }
    }

    pub fn as_bool(&self) -> Option<bool> {
        match &self.data {
            &Data::Bool(value) => Some(value),
            Data::String(text) => text.parse().ok(),
            _ => None,
        }
    }

    pub fn as_number(&self) -> Option<f64> {
        match &self.data {
            &Data::Number(number) => Some(number),
            Data::String(text) => text.parse().ok().filter(|number: &f64| number.is_finite()),
            _ => None,
        }
    }

    pub(crate) fn as_index(&self) -> Option<usize> {
        self.as_number().filter(|it| *it >= 0.0 && it.fract() == 0.0).map(|it| it as usize)
    }

    pub fn as_items(&self) -> Option<&[Value]> {
        match &self.data {
            Data::List(items) | Data::Set(items) => Some(items),
            _ => None,
        }
    }

    pub(crate) fn as_map(&self) -> Option<&BTreeMap<String, Value>> {
        match &self.data {
            Data::Map(entries) => Some(entries),
            _ => None,
        }
    }

    /// The keys and elements that `for` and `for_each` go through.
    pub(crate) fn pairs(&self) -> Option<Vec<(Value, Value)>> {
        let keyed = |key, value: &Value| (Value::new(key, self.origin), value.clone());
        Some(match &self.data {
            Data::List(items) => (0_u32..)
                .zip(items.iter())
                .map(|(i, it)| keyed(Data::Number(i.into()), it))
                .collect(),
            Data::Set(items) => items.iter().map(|item| (item.clone(), item.clone())).collect(),
            Data::Map(map) => map.iter().map(|(key, it)| keyed(Data::string(key), it)).collect(),
            _ => return None,
        })
    }

    /// `None` if it depends on an unknown, or on collection types, which are not tracked.
    pub(crate) fn equals(&self, other: &Value) -> Option<bool> {
        match (&self.data, &other.data) {
            (Data::Unknown, _) | (_, Data::Unknown) => None,
            (Data::Null, _) | (_, Data::Null) => Some(self.is_null() && other.is_null()),
            (Data::Bool(a), Data::Bool(b)) => Some(a == b),
            (Data::Number(a), Data::Number(b)) => Some(a == b),
            (Data::String(a), Data::String(b)) => Some(a == b),
            _ => (self.as_string().is_some() || other.as_string().is_some()).then_some(false),
        }
    }
}

impl Data {
    pub(crate) fn string(text: impl AsRef<str>) -> Data {
        Data::String(text.as_ref().into())
    }

    pub(crate) fn list(items: impl IntoIterator<Item = Value>) -> Data {
        Data::List(items.into_iter().collect())
    }

    pub(crate) fn map(entries: impl IntoIterator<Item = (String, Value)>) -> Data {
        Data::Map(Rc::new(entries.into_iter().collect()))
    }

    pub(crate) fn set(items: &[Value]) -> Data {
        let keyed = items.iter().map(|item| match &item.data {
            Data::String(text) => Some((text.clone(), item.clone())),
            _ => None,
        });
        let sorted: Option<BTreeMap<_, _>> = keyed.collect();
        sorted.map_or(Data::Unknown, |sorted| Data::Set(sorted.into_values().collect()))
    }

    fn children(&self) -> impl Iterator<Item = &Value> {
        let (items, map) = match self {
            Data::List(items) | Data::Set(items) => (&items[..], None),
            Data::Map(map) => (&[][..], Some(map.values())),
            _ => (&[][..], None),
        };
        items.iter().chain(map.into_iter().flatten())
    }
}
