//! The machine types that Compute Engine has, and the GPUs that they hold.
//!
//! The sizes are those that `gcloud compute machine-types list` gave in August 2026. The limits of
//! custom types are from Google's client samples, and the GPUs from its Cluster Toolkit.

use super::machine::Machine;
use crate::is_placeholder;

const GENERAL: &[&str] = &["standard", "highmem", "highcpu"];
const STANDARD: &[&str] = &["standard"];
const NOT_HIGHCPU: &[&str] = &["standard", "highmem"];

/// A family, its classes, what follows the number in their names, and the numbers.
type Series = (&'static str, &'static [&'static str], &'static str, &'static [u32]);

const SERIES: &[Series] = &[
    ("a2", &["highgpu", "ultragpu"], "g", &[1, 2, 4, 8]),
    ("a2", &["megagpu"], "g", &[16]),
    ("a3", &["highgpu"], "g", &[1, 2, 4, 8]),
    ("a3", &["edgegpu", "megagpu", "ultragpu"], "g", &[8]),
    ("a4", &["highgpu"], "g", &[8]),
    ("a4x", &["highgpu"], "g", &[4]),
    ("a4x", &["maxgpu"], "g-metal", &[4]),
    ("c2", STANDARD, "", &[4, 8, 16, 30, 60]),
    ("c2d", GENERAL, "", &[2, 4, 8, 16, 32, 56, 112]),
    ("c3", GENERAL, "", &[4, 8, 22, 44, 88, 176]),
    ("c3", STANDARD, "-lssd", &[4, 8, 22, 44, 88, 176]),
    ("c3", GENERAL, "-metal", &[192]),
    ("c3d", GENERAL, "", &[4, 8, 16, 30, 60, 90, 180, 360]),
    ("c3d", NOT_HIGHCPU, "-lssd", &[8, 16, 30, 60, 90, 180, 360]),
    ("c4", GENERAL, "", &[2, 4, 8, 16, 24, 32, 48, 96, 144, 192, 288]),
    ("c4", NOT_HIGHCPU, "-lssd", &[4, 8, 16, 24, 32, 48, 96, 144, 192, 288]),
    ("c4", NOT_HIGHCPU, "-metal", &[288]),
    ("c4", NOT_HIGHCPU, "-lssd-metal", &[288]),
    ("c4a", GENERAL, "", &[1, 2, 4, 8, 16, 32, 48, 64, 72]),
    ("c4a", NOT_HIGHCPU, "-lssd", &[4, 8, 16, 32, 48, 64, 72]),
    ("c4a", &["highmem"], "-metal", &[96]),
    ("c4d", GENERAL, "", &[2, 4, 8, 16, 32, 48, 64, 96, 192, 384]),
    ("c4d", NOT_HIGHCPU, "-lssd", &[8, 16, 32, 48, 64, 96, 192, 384]),
    ("c4d", GENERAL, "-metal", &[384]),
    ("e2", &["standard", "highcpu"], "", &[2, 4, 8, 16, 32]),
    ("e2", &["highmem"], "", &[2, 4, 8, 16]),
    ("g2", STANDARD, "", &[4, 8, 12, 16, 24, 32, 48, 96]),
    ("g4", STANDARD, "", &[6, 12, 24, 48, 96, 192, 384]),
    ("h3", STANDARD, "", &[88]),
    ("m1", &["megamem"], "", &[96]),
    ("m1", &["ultramem"], "", &[40, 80, 160]),
    ("m3", &["megamem"], "", &[64, 128]),
    ("m3", &["ultramem"], "", &[32, 64, 128]),
    ("n1", STANDARD, "", &[1, 2, 4, 8, 16, 32, 64, 96]),
    ("n1", &["highmem", "highcpu"], "", &[2, 4, 8, 16, 32, 64, 96]),
    ("n1", &["megamem"], "", &[96]),
    ("n1", &["ultramem"], "", &[40, 80, 160]),
    ("n2", NOT_HIGHCPU, "", &[2, 4, 8, 16, 32, 48, 64, 80, 96, 128]),
    ("n2", &["highcpu"], "", &[2, 4, 8, 16, 32, 48, 64, 80, 96]),
    ("n2d", &["standard", "highcpu"], "", &[2, 4, 8, 16, 32, 48, 64, 80, 96, 128, 224]),
    ("n2d", &["highmem"], "", &[2, 4, 8, 16, 32, 48, 64, 80, 96]),
    ("n4", GENERAL, "", &[2, 4, 8, 16, 32, 48, 64, 80]),
    ("n4a", GENERAL, "", &[1, 2, 4, 8, 16, 32, 48, 64]),
    ("n4d", GENERAL, "", &[2, 4, 8, 16, 32, 48, 64, 80, 96]),
    ("t2a", STANDARD, "", &[1, 2, 4, 8, 16, 32, 48]),
    ("t2d", STANDARD, "", &[1, 2, 4, 8, 16, 32, 48, 60]),
];

const SHARED_CORE: [&str; 3] = ["e2-micro", "e2-small", "e2-medium"];
/// These families have successors, and Google adds its new shapes to those.
const SUPERSEDED: [&str; 8] = ["c2", "c2d", "e2", "n1", "n2", "n2d", "t2a", "t2d"];
const MEMORY_STEP_MB: u64 = 256;

/// Each GPU, with the starts of the names of the machines that hold it.
const GPUS: &[(&str, &[&str])] = &[
    ("nvidia-a100-80gb", &["a2-ultragpu"]),
    ("nvidia-b200", &["a4"]),
    ("nvidia-gb200", &["a4x"]),
    ("nvidia-h100-80gb", &["a3-highgpu", "a3-edgegpu"]),
    ("nvidia-h100-mega-80gb", &["a3-megagpu"]),
    ("nvidia-h200-141gb", &["a3-ultragpu"]),
    ("nvidia-l4", &["g2"]),
    ("nvidia-rtx-pro-6000", &["g4"]),
    ("nvidia-tesla-a100", &["a2-highgpu", "a2-megagpu"]),
    ("nvidia-tesla-k80", &["n1"]),
    ("nvidia-tesla-p100", &["n1"]),
    ("nvidia-tesla-p4", &["n1"]),
    ("nvidia-tesla-t4", &["n1"]),
    ("nvidia-tesla-v100", &["n1"]),
];

/// Why a name is no machine type.
#[derive(Debug, PartialEq, Eq)]
pub struct UnknownType {
    /// What the family has instead.
    pub hint: String,
    /// False if Google may have added the type since.
    pub is_certain: bool,
}

impl Machine {
    /// `None` if the type exists, or if that cannot be told.
    pub fn unknown_type(&self) -> Option<UnknownType> {
        if self.is_malformed() {
            let hint = "a machine type has only lower-case letters, digits and hyphens, as in \
                e2-standard-4";
            return Some(UnknownType { hint: hint.to_owned(), is_certain: true });
        }
        let family = self.family();
        let series = Vec::from_iter(SERIES.iter().filter(|series| series.0 == family));
        if series.is_empty() || SHARED_CORE.contains(&self.0.as_str()) {
            return None;
        }
        let shape = self.shape();
        let (class, size) = shape.split_first().unwrap_or((&"", &[]));
        if *class == "custom" {
            return custom_fault(family, size).map(|hint| UnknownType { hint, is_certain: true });
        }
        let size = size.join("-");
        let ending = size.trim_start_matches(|c: char| c.is_ascii_digit());
        let number = size[..size.len() - ending.len()].parse::<u32>().ok();
        let is_superseded = SUPERSEDED.contains(&family);
        let is_new_variant = ending.contains('-') && series.iter().all(|own| own.2 != ending);
        if is_new_variant && !is_superseded {
            return None;
        }
        let of_class = Vec::from_iter(series.iter().filter(|own| own.1.contains(class)));
        let alike = of_class.iter().find(|own| own.2 == ending).or(of_class.first());
        let Some(&&&(_, _, own_ending, sizes)) = alike else {
            let mut classes = Vec::from_iter(series.iter().flat_map(|own| own.1).copied());
            classes.sort_unstable();
            classes.dedup();
            let hint =
                format!("the classes of {} are {}", family.to_uppercase(), classes.join(", "));
            return Some(UnknownType { hint, is_certain: is_superseded });
        };
        if own_ending == ending && number.is_some_and(|number| sizes.contains(&number)) {
            return None;
        }
        let listed = Vec::from_iter(sizes.iter().map(|size| format!("{size}{own_ending}")));
        Some(UnknownType {
            hint: format!("the sizes of {family}-{class} are {}", listed.join(", ")),
            is_certain: is_superseded && number <= sizes.last().copied(),
        })
    }

    /// Whether the name breaks Compute Engine's pattern. A path to a type is not judged.
    fn is_malformed(&self) -> bool {
        let name = &self.0;
        let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
        let is_well_formed = name.starts_with(|c: char| c.is_ascii_lowercase())
            && !name.ends_with('-')
            && name.chars().all(is_allowed);
        !is_well_formed && !is_placeholder(name) && !name.contains('/')
    }

    /// How many of a GPU that suits this machine it can have, if that is known.
    pub fn gpu_counts(&self, gpu: &str) -> Option<Vec<i64>> {
        Some(match (self.family(), &self.shape()[..]) {
            ("n1", _) => match gpu.trim_end_matches("-vws").strip_prefix("nvidia-tesla-")? {
                "p100" | "p4" | "t4" => vec![1, 2, 4],
                "k80" | "v100" => vec![1, 2, 4, 8],
                _ => return None,
            },
            ("g2", ["standard" | "custom", cpus, ..]) => match *cpus {
                "4" | "8" | "12" | "16" | "32" => vec![1],
                "24" => vec![2],
                "48" => vec![4],
                "96" => vec![8],
                _ => return None,
            },
            ("a2" | "a3" | "a4", [_, size, ..]) => vec![size.strip_suffix('g')?.parse().ok()?],
            _ => return None,
        })
    }

    /// The machines that hold a GPU, if both it and this family are known and this is not one.
    pub fn needed_for(&self, gpu: &str) -> Option<&'static [&'static str]> {
        let (_, holders) = GPUS.iter().find(|(name, _)| *name == gpu.trim_end_matches("-vws"))?;
        let holds =
            |holder: &&str| *holder == self.family() || self.0.starts_with(&format!("{holder}-"));
        let is_known = SERIES.iter().any(|series| series.0 == self.family());
        (is_known && !holders.iter().any(holds)).then_some(holders)
    }
}

/// `size` is the words after `custom`.
fn custom_fault(family: &str, size: &[&str]) -> Option<String> {
    let name = family.to_uppercase();
    if !SUPERSEDED.contains(&family) {
        return None;
    }
    let (is_cpu_count, counts, least_mb, most_mb): (fn(u64) -> bool, _, u64, u64) = match family {
        "e2" => (|cpus| cpus.is_multiple_of(2) && cpus <= 32, "an even number up to 32", 512, 8192),
        "n1" => (|cpus| cpus == 1 || cpus.is_multiple_of(2), "1 or an even number", 921, 6656),
        "n2" => (
            |cpus| cpus.is_multiple_of(if cpus > 32 { 4 } else { 2 }),
            "an even number, and above 32 a multiple of 4",
            512,
            8192,
        ),
        "n2d" => (
            |cpus| matches!(cpus, 2 | 4 | 8) || cpus.is_multiple_of(16),
            "2, 4, 8 or a multiple of 16",
            512,
            8192,
        ),
        _ => return Some(format!("{name} has no custom machine types")),
    };
    let number = |text: &str| text.parse::<u32>().ok().map(u64::from);
    let (cpus, memory, is_extended) = match size {
        ["micro" | "small" | "medium", ..] if family == "e2" => return None,
        [cpus, memory] => (number(cpus), number(memory), false),
        [cpus, memory, "ext"] => (number(cpus), number(memory), true),
        _ => (None, None, false),
    };
    let Some((cpus, memory)) = cpus.zip(memory) else {
        return Some("a custom machine type must end in custom-CPUS-MB".to_owned());
    };
    if !is_cpu_count(cpus) {
        Some(format!("the vCPU count of a custom {name} must be {counts}"))
    } else if !memory.is_multiple_of(MEMORY_STEP_MB) {
        Some(format!("the memory is in MB, and must be a multiple of {MEMORY_STEP_MB}"))
    } else if memory < cpus * least_mb {
        Some(format!("a custom {name} needs at least {least_mb} MB per vCPU"))
    } else if memory > cpus * most_mb && (family == "e2" || !is_extended) {
        let exception = if family == "e2" { "" } else { ", unless its name ends in -ext" };
        Some(format!("a custom {name} can have at most {most_mb} MB per vCPU{exception}"))
    } else {
        None
    }
}
