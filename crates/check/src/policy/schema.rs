//! `poolkeeper.toml` as it is written.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer, StrDeserializer};
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use toml::Spanned;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct File {
    #[serde(deserialize_with = "one_or_many")]
    pub check: Vec<Check>,
    pub faults: Strings,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case", expecting = "a table")]
pub(super) struct Check {
    #[serde(deserialize_with = "one_or_many")]
    pub environment: Vec<Environment>,
    pub exclude: Option<Spanned<Strings>>,
    pub fail_on: Option<Spanned<String>>,
    #[serde(deserialize_with = "one_or_many")]
    pub ignore: Vec<Ignore>,
    pub kubelet_version: Option<Spanned<String>>,
    pub var_files: Strings,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", expecting = "a table")]
pub(super) struct Environment {
    pub name: Spanned<String>,
    pub root: Option<Spanned<String>>,
    #[serde(default)]
    pub var_files: Strings,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub(super) struct Ignore {
    pub id: Spanned<String>,
    pub paths: Option<Spanned<Strings>>,
    pub reason: Spanned<String>,
}

#[derive(Default, Deserialize)]
#[serde(transparent)]
pub(super) struct Strings(#[serde(deserialize_with = "one_or_many")] pub Vec<String>);

/// Reads a list, or a single string or table as a list of one. An untagged enum would lose the
/// spans and the cause of an error.
fn one_or_many<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    struct OneOrMany<T>(PhantomData<T>);

    impl<'de, T: Deserialize<'de>> Visitor<'de> for OneOrMany<T> {
        type Value = Vec<T>;

        fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
            formatter.write_str("a string in quotes, a table or a list")
        }

        fn visit_str<E: Error>(self, text: &str) -> Result<Vec<T>, E> {
            Ok(vec![T::deserialize(StrDeserializer::new(text))?])
        }

        fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Vec<T>, A::Error> {
            Ok(vec![T::deserialize(MapAccessDeserializer::new(table))?])
        }

        fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Vec<T>, A::Error> {
            Vec::deserialize(SeqAccessDeserializer::new(list))
        }
    }

    deserializer.deserialize_any(OneOrMany(PhantomData))
}
