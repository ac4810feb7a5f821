//! A stand-in for the registry's module Azure/aks/azurerm, so that its calls need no download.
//!
//! The `.tf` files here declare what the module makes that matters to nodes, under the module's own
//! addresses. Their words in capitals are filled in for each version.

use poolkeeper_terraform::{StandIn, only_major};

/// The module's addresses in small letters, without a scheme or a registry's host.
const ADDRESSES: [&str; 3] = [
    "azure/aks/azurerm",
    "github.com/azure/terraform-azurerm-aks",
    "git@github.com:azure/terraform-azurerm-aks",
];
const PREFIXES: [&str; 4] =
    ["git::", "https://", "registry.terraform.io/", "registry.opentofu.org/"];
const RENAMED: &str = "try(pool.create_before_destroy, true) != false";

pub(crate) fn stand_in(source: &str, version: Option<&str>, _: &[&str]) -> Option<StandIn> {
    let source = source.to_lowercase();
    let (address, tag) = source.split_once("?ref=").unzip();
    let address = address.unwrap_or(&source);
    let address = PREFIXES.iter().fold(address, |rest, prefix| rest.trim_start_matches(prefix));
    // The folder `v4` is the same module for azurerm 4.
    let package = address.trim_end_matches('/').trim_end_matches("//v4").trim_end_matches(".git");
    let version = tag.filter(|tag| tag.contains('.')).or(version);
    let major = version.and_then(only_major).filter(|major| (7..=11).contains(major))?;
    if !ADDRESSES.contains(&package) {
        return None;
    }
    // A pool that is replaced before it is destroyed gets a random ending to its name.
    let kinds = match major {
        7 => vec![("node_pool", "true".to_owned(), true)],
        _ => vec![
            ("node_pool_create_before_destroy", RENAMED.to_owned(), true),
            ("node_pool_create_after_destroy", format!("!({RENAMED})"), false),
        ],
    };
    let pools = kinds.into_iter().map(|(name, condition, has_ending)| {
        include_str!("node_pool.tf")
            .replace("RESOURCE_NAME", name)
            .replace("IS_OF_THIS_KIND", &condition)
            .replace("NAME_ENDING", if has_ending { "${local.not_known}" } else { "" })
    });
    let text = include_str!("cluster.tf").replace("MAJOR", &major.to_string());
    Some(StandIn {
        name: format!("<Azure/aks/azurerm {major}>"),
        text: text + &String::from_iter(pools),
    })
}
