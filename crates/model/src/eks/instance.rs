//! What an EC2 instance type's name says about it.

use std::fmt;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Architecture {
    X86,
    Arm,
}

/// A type such as `m7gd.large`, or a family such as `m7gd`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct InstanceType(pub String);

const CATEGORIES: [&str; 20] = [
    "a", "c", "d", "dl", "f", "g", "gr", "hpc", "i", "im", "inf", "is", "m", "p", "r", "t", "trn",
    "vt", "x", "z",
];

impl Architecture {
    /// The value of the label `kubernetes.io/arch`.
    pub fn label(self) -> &'static str {
        match self {
            Architecture::X86 => "amd64",
            Architecture::Arm => "arm64",
        }
    }
}

impl InstanceType {
    pub fn family(&self) -> &str {
        self.0.split_once('.').map_or(&self.0, |(family, _)| family)
    }

    pub fn size(&self) -> Option<&str> {
        Some(self.0.split_once('.')?.1)
    }

    /// The category, the generation and the letters after it: `m`, 7 and `gd`.
    pub fn parts(&self) -> Option<(&str, u32, &str)> {
        let family = self.family();
        let (category, rest) = family.split_at(family.find(|c: char| c.is_ascii_digit())?);
        let options = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let generation = rest[..rest.len() - options.len()].parse().ok()?;
        CATEGORIES.contains(&category).then_some((category, generation, options))
    }

    pub fn architecture(&self) -> Option<Architecture> {
        match self.parts()? {
            (.., options) if options.contains("-gb") => None,
            ("a", ..) => Some(Architecture::Arm),
            (.., options) if options.starts_with('g') => Some(Architecture::Arm),
            _ => Some(Architecture::X86),
        }
    }

    pub fn has_nvidia_gpus(&self) -> Option<bool> {
        let (category, ..) = self.parts()?;
        Some(matches!(category, "g" | "gr" | "p") && self.family() != "g4ad")
    }

    pub fn cpus(&self) -> Option<u32> {
        match self.parts()? {
            ("c" | "m" | "r", 5.., _) | ("g", 4.., _) | ("t", ..) => cpus_of_size(self.size()?),
            _ => None,
        }
    }

    /// The value of the label `instance-cpu-manufacturer`.
    pub fn cpu_manufacturer(&self) -> Option<&'static str> {
        let ("c" | "m" | "r" | "t", _, options) = self.parts()? else { return None };
        Some(match options.chars().next() {
            Some('g') => "aws",
            Some('a') => "amd",
            _ => "intel",
        })
    }

    /// How many pods the type's network interfaces have addresses for, with the two on the host's
    /// network. Only the common families are known.
    pub fn max_pods(&self) -> Option<i64> {
        let (interfaces, addresses) = match (self.parts()?, self.size()?) {
            (("t", ..), "nano" | "micro") => (2, 2),
            (("t", 3, "a"), "small") => (2, 4),
            (("t", 2..=4, _), "small") => (3, 4),
            (("t", 2..=4, _), "medium") => (3, 6),
            (("t", 2..=4, _), "large") => (3, 12),
            (("t", 2, _), "xlarge" | "2xlarge") => (3, 15),
            (("t", 3..=4, _) | ("g", 5..=6, "" | "e" | "g"), "xlarge" | "2xlarge") => (4, 15),
            (("g", 4, "dn"), "xlarge" | "2xlarge" | "4xlarge") => (3, 10),
            (("m", 4, _), "large") => (2, 10),
            (("c" | "r", 4, _) | ("i", 3..=4, _), "large") => (3, 10),
            (("c" | "m" | "r", 4, _) | ("i", 3..=4, _), "xlarge" | "2xlarge") => (4, 15),
            (("g", 5..=6, "" | "e" | "g"), "4xlarge" | "8xlarge") => (8, 30),
            (("c" | "m" | "r", 5..=7, _) | ("c" | "m" | "r", 8, "g"), size) => match size {
                "medium" => (2, 4),
                "large" => (3, 10),
                "xlarge" | "2xlarge" => (4, 15),
                "4xlarge" | "8xlarge" | "9xlarge" => (8, 30),
                "16xlarge" | "18xlarge" | "24xlarge" => (15, 50),
                _ => return None,
            },
            _ => return None,
        };
        Some(interfaces * (addresses - 1) + 2)
    }
}

/// The number of vCPUs that a size stands for in the current families.
pub(super) fn cpus_of_size(size: &str) -> Option<u32> {
    match size {
        "large" => Some(2),
        "xlarge" => Some(4),
        size => size.strip_suffix("xlarge")?.parse::<u32>().ok()?.checked_mul(4),
    }
}

impl fmt::Display for InstanceType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
#[test]
fn a_name_gives_the_architecture_and_the_limit_on_pods() {
    use Architecture::{Arm, X86};
    for (name, architecture, pods) in [
        ("t3.medium", Some(X86), Some(17)),
        ("t4g.micro", Some(Arm), Some(4)),
        ("m7i-flex.large", Some(X86), Some(29)),
        ("c7gn.4xlarge", Some(Arm), Some(234)),
        ("g4dn.xlarge", Some(X86), Some(29)),
        ("g5g.xlarge", Some(Arm), Some(58)),
        ("m4.large", Some(X86), Some(20)),
        ("p5.48xlarge", Some(X86), None),
        ("mac2.metal", None, None),
        ("", None, None),
    ] {
        let machine = InstanceType(name.to_owned());
        assert_eq!((machine.architecture(), machine.max_pods()), (architecture, pods), "{name}");
    }
}
