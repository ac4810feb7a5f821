//! Stand-ins for the modules of terraform-google-modules, so that their calls need no download.
//!
//! Each `.tf` file here declares what its module makes that matters to nodes. Clusters and pools
//! have the module's own addresses. The words in capitals are filled in for each module and
//! release, and a local that is not declared stands for a value that is unknown until apply.

use std::ops::RangeInclusive;

use poolkeeper_terraform::{StandIn, newest_minor, only_major};

const ENGINE: &str = "kubernetes-engine";
const ENGINE_MAJORS: RangeInclusive<u64> = 20..=44;
const NETWORK_MAJORS: RangeInclusive<u64> = 4..=18;
/// The first major version with the modules whose names start with `gke-`.
const FIRST_WITH_PLAIN_MODULES: u64 = 38;
const NEWEST_MINOR: u64 = 99;

pub(super) fn stand_in(source: &str, version: Option<&str>, _: &[&str]) -> Option<StandIn> {
    let (package, folder, version) = parse(source, version)?;
    let major = only_major(version)?;
    let module = if folder.is_empty() { folder } else { folder.strip_prefix("modules/")? };
    let text = match package {
        ENGINE if ENGINE_MAJORS.contains(&major) => engine_text(module, major)?,
        "network" if module.is_empty() && NETWORK_MAJORS.contains(&major) => {
            include_str!("network.tf").to_owned()
        }
        _ => return None,
    };
    let minor = newest_minor(version, major)?.min(NEWEST_MINOR);
    let own_version = format!("{major}.{minor}.0");
    let words = [
        ("IS_AUTOPILOT", module.contains("autopilot").to_string()),
        ("IS_BETA", module.starts_with("beta-").to_string()),
        ("IS_PRIVATE", module.contains("private").to_string()),
        ("IS_UPDATE_VARIANT", module.ends_with("update-variant").to_string()),
        ("CALLED_MODULE", module.replace("safer", "beta-private")),
        // Release 36.2 is 3602.
        ("RELEASE", format!("{major}{minor:02}")),
        ("OWN_VERSION", own_version.clone()),
    ];
    Some(StandIn {
        name: format!("<terraform-google-modules/{package}/{folder} {own_version}>"),
        text: words.iter().fold(text, |text, (word, value)| text.replace(word, value)),
    })
}

/// The package, the folder in it and the version, of a registry's address or of one on GitHub.
fn parse<'a>(source: &'a str, version: Option<&'a str>) -> Option<(&'a str, &'a str, &'a str)> {
    let (address, query) = source.split_once('?').unwrap_or((source, ""));
    let (host, path) = address.split_once("terraform-google-modules/")?;
    let is_registry = ["", "registry.terraform.io/", "registry.opentofu.org/"].contains(&host);
    let (package, folder) = path.split_once("//").unwrap_or((path, ""));
    let package = match is_registry {
        true => package.strip_suffix("/google")?,
        false if host.trim_end_matches([':', '/']).ends_with("github.com") => {
            package.strip_prefix("terraform-google-")?.trim_end_matches(".git")
        }
        false => return None,
    };
    let tag = query.split('&').find_map(|parameter| parameter.strip_prefix("ref=v"));
    Some((package, folder.trim_end_matches('/'), tag.or(version)?))
}

fn engine_text(module: &str, major: u64) -> Option<String> {
    const CLUSTER: &str = include_str!("cluster.tf");
    let pools = |resource, list, is_windows: bool| {
        let text = include_str!("pools.tf").replace("POOL_RESOURCE", resource);
        text.replace("POOL_LIST", list).replace("IS_WINDOWS", &is_windows.to_string())
    };
    Some(match module {
        ""
        | "private-cluster"
        | "private-cluster-update-variant"
        | "beta-private-cluster"
        | "beta-private-cluster-update-variant"
        | "beta-public-cluster"
        | "beta-public-cluster-update-variant" => [
            CLUSTER,
            include_str!("standard.tf"),
            &pools("pools", "node_pools", false),
            &pools("windows_pools", "windows_node_pools", true),
        ]
        .concat(),
        "beta-autopilot-private-cluster" | "beta-autopilot-public-cluster" => {
            [CLUSTER, include_str!("autopilot.tf")].concat()
        }
        "safer-cluster" | "safer-cluster-update-variant" => include_str!("safer.tf").to_owned(),
        "workload-identity" => include_str!("workload_identity.tf").to_owned(),
        // These make nothing that matters to nodes.
        "auth" | "binary-authorization" | "fleet-membership" => String::new(),
        _ if major < FIRST_WITH_PLAIN_MODULES => return None,
        "gke-standard-cluster" | "gke-autopilot-cluster" => {
            include_str!("plain_cluster.tf").to_owned()
        }
        "gke-node-pool" => include_str!("plain_pool.tf").to_owned(),
        _ => return None,
    })
}
