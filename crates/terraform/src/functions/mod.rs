//! The function library. A function that is not here gives an unknown value: those that read the
//! clock, draw random numbers or belong to a provider, and `base64gzip` and `rsadecrypt`.

mod arguments;
mod conversion;
mod dialect;
mod documents;
mod encoding;
mod files;
mod format;
mod function;
mod lists;
mod maps;
mod network;
mod numeric;
mod patterns;
mod sets;
mod strings;
mod time;
mod yaml;

use std::collections::HashMap;
use std::sync::LazyLock;

pub(crate) use arguments::Arguments;
pub(crate) use dialect::Dialect;
use function::Function;

pub(crate) fn find(name: &str) -> Option<&'static Function> {
    static BY_NAME: LazyLock<HashMap<&str, &Function>> = LazyLock::new(|| {
        let families = [
            conversion::FUNCTIONS,
            documents::FUNCTIONS,
            encoding::FUNCTIONS,
            files::FUNCTIONS,
            format::FUNCTIONS,
            lists::FUNCTIONS,
            maps::FUNCTIONS,
            network::FUNCTIONS,
            numeric::FUNCTIONS,
            patterns::FUNCTIONS,
            sets::FUNCTIONS,
            strings::FUNCTIONS,
            time::FUNCTIONS,
            yaml::FUNCTIONS,
        ];
        families.into_iter().flatten().map(|function| (function.name, function)).collect()
    });
    BY_NAME.get(name).copied()
}

/// Whether a call whose result is not wholly known may turn out to be an error. One that got as
/// far as a value has mostly been through its checks.
pub(crate) fn may_fail(name: &str, gave_value: bool) -> bool {
    !gave_value
        || matches!(
            name,
            "slice" | "tonumber" | "tobool" | "tolist" | "toset" | "tomap" | "coalesce" | "get_env"
        )
}
