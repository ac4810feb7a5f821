//! Values in the shape of a provider's schema, whichever kind of input they came from.

use std::collections::BTreeMap;

use poolkeeper_model::k8s::Release;
use poolkeeper_model::{BY_MODULE, Entries, Given, Setting};
use poolkeeper_source::Span;

use super::text::Text;

#[derive(Debug, Clone)]
pub(crate) struct Item {
    pub data: Data,
    /// Where the item is set: an attribute, or a block's header.
    pub span: Span,
    /// Where the value is written, if that is somewhere else.
    pub origin: Option<Span>,
    /// The resources that the value was read from, by their index in the graph.
    pub links: Vec<usize>,
    /// What a plan lists as the references of an unknown value, through variables and outputs.
    pub references: Vec<String>,
    /// False for a block that stands for an unknown number of blocks.
    pub is_certain: bool,
    pub is_sensitive: bool,
    /// A well-known module supplies the value or the resource, and `span` is in the module's call.
    pub is_from_module: bool,
    /// What an unknown value was made from, such as the argument of `jsonencode`.
    pub made_from: Option<Box<Item>>,
}

#[derive(Debug, Clone)]
pub(crate) enum Data {
    /// A string, a number, a boolean, or an unknown value of any type.
    Text(Text),
    /// A list, or all the blocks of one name.
    List(Vec<Item>),
    Map(BTreeMap<String, Item>),
}

/// What is found under a name. As for a provider, `""` and `[]` are absent.
#[derive(Clone, Copy)]
pub(crate) enum Field<'a> {
    Absent,
    Unknown(Span),
    Present(&'a Item),
}

impl Item {
    pub fn new(data: Data, span: Span) -> Item {
        Item {
            data,
            span,
            origin: None,
            links: Vec::new(),
            references: Vec::new(),
            is_certain: true,
            is_sensitive: false,
            is_from_module: false,
            made_from: None,
        }
    }

    /// Looks a field up by a path of names with dots between them.
    pub fn at(&self, path: &str) -> Field<'_> {
        Field::Present(self).at(path)
    }

    pub fn text(&self) -> Option<&Text> {
        if let Data::Text(text) = &self.data { Some(text) } else { None }
    }

    pub fn known(&self) -> Option<&str> {
        self.text()?.known()
    }

    pub fn given<T>(&self, value: T) -> Given<T> {
        Given { value, span: self.span, origin: self.origin }
    }

    /// Adds `depends_on` and `provisioner` to a resource's body, where it has them.
    pub(super) fn add_meta_arguments<'a>(
        &mut self,
        dependencies: impl Iterator<Item = &'a str>,
        has_provisioner: bool,
    ) {
        let span = self.span;
        let Data::Map(fields) = &mut self.data else { return };
        let item = |text| Item::new(Data::Text(Text::of(text)), span);
        let list = Some(Vec::from_iter(dependencies.map(item))).filter(|list| !list.is_empty());
        fields.extend(list.map(|list| ("depends_on".into(), Item::new(Data::List(list), span))));
        fields.extend(has_provisioner.then(|| ("provisioner".into(), item("true"))));
    }

    pub fn fields(&self) -> Option<&BTreeMap<String, Item>> {
        if let Data::Map(fields) = &self.data { Some(fields) } else { None }
    }
}

impl<'a> Field<'a> {
    pub fn at(self, path: &str) -> Field<'a> {
        path.split('.').fold(self, Field::field)
    }

    fn field(self, name: &str) -> Field<'a> {
        let Field::Present(block) = self.block() else { return self.block() };
        match block.fields().and_then(|fields| fields.get(name)) {
            Some(Item { data: Data::List(items), .. }) if items.is_empty() => Field::Absent,
            Some(item) if item.known() != Some("") => Field::Present(item),
            _ => Field::Absent,
        }
    }

    /// The block of a name that is given at most once, or a map.
    pub fn block(self) -> Field<'a> {
        let Field::Present(item) = self else { return self };
        match &item.data {
            Data::List(items) => {
                items.first().map_or(Field::Absent, |first| Field::Present(first).block())
            }
            Data::Map(_) if item.is_certain => self,
            _ => Field::Unknown(item.span),
        }
    }

    /// `other`, if this field is absent.
    pub fn or(self, other: Field<'a>) -> Field<'a> {
        if self.is_absent() { other } else { self }
    }

    pub fn item(self) -> Option<&'a Item> {
        if let Field::Present(item) = self { Some(item) } else { None }
    }

    pub fn is_absent(self) -> bool {
        matches!(self, Field::Absent)
    }

    /// The elements or blocks that are shown, which may not be all.
    pub fn each(self) -> &'a [Item] {
        match self.item() {
            Some(Item { data: Data::List(items), .. }) => items,
            Some(map @ Item { data: Data::Map(_), .. }) => std::slice::from_ref(map),
            _ => &[],
        }
    }

    /// All the elements or blocks, or `None` unless their number is known.
    pub fn all(self) -> Option<&'a [Item]> {
        let items = self.each();
        (self.is_absent() || !items.is_empty() && items.iter().all(|item| item.is_certain))
            .then_some(items)
    }

    /// The field as a setting, which is unknown if `read` gives `None`.
    pub fn read<T>(self, read: impl FnOnce(&'a Item) -> Option<T>) -> Setting<T> {
        match self {
            Field::Absent => Setting::Omitted,
            Field::Unknown(span) => Setting::Unknown(Some(span)),
            Field::Present(item) => read(item).map_or(Setting::Unknown(Some(item.span)), |value| {
                match item.is_from_module {
                    true => Setting::Default(value, BY_MODULE),
                    false => Setting::Given(item.given(value)),
                }
            }),
        }
    }

    pub fn text(self) -> Option<&'a Text> {
        self.item()?.text()
    }

    pub fn known(self) -> Option<&'a str> {
        self.item()?.known()
    }

    pub fn string(self) -> Setting<String> {
        self.read(|item| item.known().map(str::to_owned))
    }

    pub fn parsed<T: std::str::FromStr>(self) -> Setting<T> {
        self.read(|item| item.known()?.parse().ok())
    }

    pub fn release(self) -> Setting<Release> {
        self.read(|item| Release::parse(item.known()?))
    }

    /// A number for which the provider takes zero as absent.
    pub fn nonzero(self) -> Setting<i64> {
        self.parsed().unless(|&number| number == 0)
    }

    /// The value with its place, even if a module supplies it.
    pub fn placed<T: std::str::FromStr>(self) -> Option<Given<T>> {
        Some(self.item()?.given(self.known()?.parse().ok()?))
    }

    pub fn is_on(self) -> Option<bool> {
        self.parsed::<bool>().is_on()
    }

    /// Whether the field has this value in any case of letters, or `None` if it is unknown.
    pub fn is(self, wanted: &str) -> Option<bool> {
        if self.is_absent() {
            Some(false)
        } else {
            Some(self.known()?.eq_ignore_ascii_case(wanted))
        }
    }

    pub fn list<T>(self, read: impl Fn(&'a Item) -> Option<T>) -> Setting<Vec<T>> {
        self.read(|_| self.all()?.iter().map(read).collect())
    }

    pub fn entries(self) -> Setting<Entries> {
        let entry = |(key, item): (&String, &Item)| {
            (key.clone(), item.given(item.known().map(String::from)))
        };
        self.block().read(|map| Some(map.fields()?.iter().map(entry).collect()))
    }
}
