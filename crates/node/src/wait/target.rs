//! What a pod waits for.

use anyhow::{Context, Result, ensure};
use poolkeeper_cluster::METADATA_VARIABLES;

use crate::http::Url;

const METADATA_SERVER: &str = "metadata.google.internal";
const TOKEN_PATH: &str = "/computeMetadata/v1/instance/service-accounts/default/token";

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Kind {
    Token,
    Http,
    Tcp,
    Dns,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Target {
    pub(super) kind: Kind,
    pub(super) url: Url,
}

impl Target {
    /// `variable` reads the environment.
    pub fn gcp_token(variable: impl Fn(&str) -> Option<String>) -> Result<Target> {
        let given = |name| Some((name, variable(name).filter(|host| !host.is_empty())?));
        let (name, host) =
            METADATA_VARIABLES.into_iter().find_map(given).unwrap_or(("", METADATA_SERVER.into()));
        Ok(Target {
            kind: Kind::Token,
            url: Url::parse(&host, "http").context(name)?.at(TOKEN_PATH),
        })
    }

    pub fn http(url: &str) -> Result<Target> {
        Ok(Target { kind: Kind::Http, url: Url::parse(url, "http").context("--http")? })
    }

    pub fn tcp(address: &str) -> Result<Target> {
        let url = Url::parse(address, "http").context("--tcp")?;
        ensure!(address.ends_with(&format!(":{}", url.port)), "--tcp expects HOST:PORT");
        Ok(Target { kind: Kind::Tcp, url })
    }

    pub fn dns(name: &str) -> Result<Target> {
        Ok(Target { kind: Kind::Dns, url: Url::parse(name, "http").context("--dns")? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_variables_come_before_googles_name() {
        let endpoint = |set: &[(&str, &str)]| {
            let variable = |name: &str| {
                set.iter().find(|(key, _)| *key == name).map(|(_, host)| host.to_string())
            };
            Target::gcp_token(variable).unwrap().url.endpoint()
        };
        assert_eq!(endpoint(&[("GCE_METADATA_HOST", "")]), format!("{METADATA_SERVER}:80"));
        assert_eq!(endpoint(&[("GCE_METADATA_IP", "b"), ("GCE_METADATA_HOST", "a:1")]), "a:1");
        assert_eq!(endpoint(&[("GCE_METADATA_IP", "b")]), "b:80");
    }
}
