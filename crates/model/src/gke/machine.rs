//! What the name of a Compute Engine machine type tells.

/// A machine type as it is written: `n2-standard-4`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Machine(pub String);

impl Machine {
    pub fn family(&self) -> &str {
        match self.0.split('-').next().unwrap_or_default() {
            "custom" => "n1",
            family => family,
        }
    }

    pub fn is_arm(&self) -> bool {
        matches!(self.family(), "t2a" | "c4a" | "n4a" | "a4x")
    }

    pub fn comes_with_gpus(&self) -> bool {
        matches!(self.family(), "a2" | "a3" | "a4" | "a4x" | "g2" | "g4")
    }

    pub fn cpus(&self) -> Option<f64> {
        match self.shape()[..] {
            ["micro" | "small" | "medium"] if self.family() == "e2" => Some(2.0),
            ["standard" | "highmem" | "highcpu" | "custom", cpus, ..] => {
                cpus.parse::<u16>().ok().map(f64::from)
            }
            _ => None,
        }
    }

    pub fn memory_gib(&self) -> Option<f64> {
        let for_each_cpu = match (self.family(), &self.shape()[..]) {
            (_, ["custom", _, mib, ..]) => {
                return Some(f64::from(mib.parse::<u32>().ok()?) / 1024.0);
            }
            ("e2", ["micro"]) => 0.5,
            ("e2", ["small"]) | ("e2" | "n2" | "n2d", ["highcpu", _]) => 1.0,
            ("e2", ["medium"]) | ("c2d" | "c3" | "c3d" | "n4", ["highcpu", ..]) => 2.0,
            ("n1", ["highcpu", _]) => 0.9,
            ("n1" | "c4", ["standard", ..]) => 3.75,
            ("n1", ["highmem", _]) => 6.5,
            (
                "e2" | "n2" | "n2d" | "n4" | "c2" | "c2d" | "c3" | "c3d" | "t2a" | "t2d",
                ["standard", ..],
            ) => 4.0,
            ("e2" | "n2" | "n2d" | "n4" | "c2d" | "c3" | "c3d", ["highmem", ..]) => 8.0,
            _ => return None,
        };
        Some(for_each_cpu * self.cpus()?)
    }

    /// The words after the family.
    pub(super) fn shape(&self) -> Vec<&str> {
        self.0.split('-').skip(usize::from(!self.0.starts_with("custom-"))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shape_is_read_only_from_a_name_that_states_it() {
        for (name, cpus, memory) in [
            ("e2-medium", Some(2.0), Some(4.0)),
            ("n1-standard-4", Some(4.0), Some(15.0)),
            ("n2-custom-6-12288", Some(6.0), Some(12.0)),
            ("custom-2-4096-ext", Some(2.0), Some(4.0)),
            ("z9-standard-8", Some(8.0), None),
            ("a2-highgpu-1g", None, None),
        ] {
            let machine = Machine(name.to_owned());
            assert_eq!((machine.cpus(), machine.memory_gib()), (cpus, memory), "{name}");
        }
    }
}
