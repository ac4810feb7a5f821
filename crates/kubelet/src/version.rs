use std::fmt;
use std::str::FromStr;

/// A Kubernetes minor release. Patch releases accept the same configuration.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    pub minor: u16,
}

#[derive(Debug, thiserror::Error)]
#[error("expected a Kubernetes version such as 1.34 or v1.34.3, as `kubectl get nodes` shows it")]
pub struct InvalidVersion;

/// How a kubelet's release differs from its API server's by more than is supported.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Skew {
    Newer,
    TooOld,
}

impl Version {
    /// Each platform has its own limit on how many minor releases a kubelet may be behind.
    pub fn skew(self, api_server: Version, max_minors_behind: u16) -> Option<Skew> {
        match api_server.minor.checked_sub(self.minor) {
            None => Some(Skew::Newer),
            Some(behind) => (behind > max_minors_behind).then_some(Skew::TooOld),
        }
    }
}

impl FromStr for Version {
    type Err = InvalidVersion;

    fn from_str(text: &str) -> Result<Self, InvalidVersion> {
        let rest = text.trim().trim_start_matches('v').strip_prefix("1.").ok_or(InvalidVersion)?;
        let minor = rest.split(['.', '-', '+']).next().unwrap_or(rest);
        minor.parse().map(|minor| Version { minor }).map_err(|_| InvalidVersion)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}", self.minor)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kubelet_may_be_behind_its_api_server_but_not_ahead() {
        let skew = |minor| Version { minor }.skew(Version { minor: 33 }, 3);
        assert_eq!([34, 33, 30, 29].map(skew), [Some(Skew::Newer), None, None, Some(Skew::TooOld)]);
    }

    #[test]
    fn versions_read_as_platforms_print_them() {
        for text in ["1.31", "v1.31.4", "1.31.4-gke.1200", "v1.31.2+k3s1"] {
            assert_eq!(text.parse::<Version>().unwrap().minor, 31);
        }
        for text in ["4.13", "1", "latest", "1.x"] {
            assert!(text.parse::<Version>().is_err(), "{text}");
        }
    }
}
