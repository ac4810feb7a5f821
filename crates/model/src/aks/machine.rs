//! What the name of an Azure VM size says about the machine.

use std::fmt;

/// A VM size, such as `Standard_D4ds_v5`.
#[derive(Debug, Clone)]
pub struct Machine {
    name: String,
    /// The letters before the number, in small letters: `d`, `ds`, `nc`.
    family: String,
    /// The number of vCPUs, except in the oldest families, where it is a position in the series.
    number: i64,
    /// The letters after the number. `d` means a local disk, `p` Arm, `a` AMD, `s` premium storage.
    features: String,
    generation: u8,
}

impl Machine {
    /// A name of an unfamiliar form gives a machine of which nothing is known.
    pub fn new(name: &str) -> Machine {
        let small = name.to_lowercase();
        let mut parts = small.strip_prefix("standard_").unwrap_or_default().split('_');
        let size = parts.next().unwrap_or_default();
        let (family, rest) = size.split_at(size.find(|c: char| c.is_ascii_digit()).unwrap_or(0));
        let number = rest.split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default();
        Machine {
            name: name.to_owned(),
            family: family.to_owned(),
            number: number.parse::<u16>().map_or(0, i64::from),
            // A size with fewer active vCPUs, such as `E8-4ds`, has the storage of the full one.
            features: rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == '-').to_owned(),
            generation: parts.find_map(|part| part.strip_prefix('v')?.parse().ok()).unwrap_or(1),
        }
    }

    fn is_known(&self) -> bool {
        !self.family.is_empty() && self.number > 0
    }

    pub fn architecture(&self) -> Option<&'static str> {
        let is_arm = self.features.contains('p');
        match self.family.as_str() {
            _ if !self.is_known() => None,
            // The names of Grace machines do not show that they are Arm.
            "nd" if self.generation >= 6 => None,
            _ => Some(if is_arm { "arm64" } else { "amd64" }),
        }
    }

    /// Whether the machine has NVIDIA GPUs. Some N sizes have other accelerators.
    pub fn has_gpus(&self) -> Option<bool> {
        match self.family.as_str() {
            _ if !self.is_known() => None,
            "nc" | "ncc" => Some(true),
            "nd" if !self.name.to_lowercase().contains("_mi") => Some(true),
            family if family.starts_with('n') => None,
            _ => Some(false),
        }
    }

    /// Whether the machine is known to have under 2 vCPUs or under 4 GB of memory.
    pub fn is_too_small_for_system_pods(&self) -> bool {
        match (self.family.as_str(), self.number) {
            ("a" | "b" | "d" | "dc" | "ds" | "f", 1) => true,
            ("a", 2) => self.generation == 1,
            // A size such as `DS11-1_v2` has one active vCPU.
            _ if self.name.contains("-1_") => true,
            ("b", 2) => self.features.contains('t'),
            _ => false,
        }
    }

    /// The most GiB that the cache or a local disk offers to an ephemeral OS disk.
    pub fn ephemeral_gib(&self) -> Option<i64> {
        let (cpus, features) = (self.number, self.features.as_str());
        match (self.family.as_str(), self.generation) {
            _ if !self.is_known() => None,
            ("d" | "e", 4 | 5) if features.contains('d') => Some(cpus * 75 / 2),
            ("d" | "e", 3) if features == "s" => Some(cpus * 25),
            ("d" | "e", 4) if features == "as" => Some(cpus * 25),
            ("d" | "e", 4) if features == "s" || features.is_empty() => Some(0),
            ("d" | "e", 5..=7) | ("f", 6 | 7) if !features.contains('d') => Some(0),
            // Larger sizes have several NVMe disks.
            ("d" | "e", 6) if cpus <= 8 => Some(cpus * 55),
            ("b", 2) => Some(0),
            ("f", 2) if cpus <= 64 => Some(cpus * 16),
            ("ds", 2) if (1..=5).contains(&cpus) => Some(43 << (cpus - 1)),
            _ => None,
        }
    }
}

impl fmt::Display for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::Machine;

    #[test]
    fn a_name_gives_the_room_for_an_ephemeral_disk() {
        for (name, gib) in [
            ("Standard_D8s_v5", Some(0)),
            ("standard_e4as_v5", Some(0)),
            ("Standard_D4ds_v5", Some(150)),
            ("Standard_E8-4ds_v5", Some(300)),
            ("Standard_D8s_v3", Some(200)),
            ("Standard_D4as_v4", Some(100)),
            ("Standard_DS3_v2", Some(172)),
            ("Standard_D4ds_v6", Some(220)),
            ("Standard_D32ds_v6", None),
            ("Standard_D4as_v7", Some(0)),
            ("Standard_F4as_v6", Some(0)),
            ("Standard_DC4as_v5", None),
            ("Standard_NC24ads_A100_v4", None),
            ("Standard_D99999999999999999999s_v5", None),
            ("é", None),
        ] {
            assert_eq!(Machine::new(name).ephemeral_gib(), gib, "{name}");
        }
    }

    #[test]
    fn a_name_gives_the_architecture_and_the_gpus() {
        let facts = |name| (Machine::new(name).architecture(), Machine::new(name).has_gpus());
        assert_eq!(facts("Standard_D4pds_v5"), (Some("arm64"), Some(false)));
        assert_eq!(facts("Standard_NC4as_T4_v3"), (Some("amd64"), Some(true)));
        assert_eq!(facts("Standard_NV8as_v4"), (Some("amd64"), None));
        assert_eq!(facts("large"), (None, None));
    }
}
