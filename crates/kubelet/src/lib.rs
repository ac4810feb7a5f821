//! What a kubelet of a given version makes of a configuration. Knows nothing of clusters.

mod assess;
mod decode;
mod defaults;
mod document;
mod effective;
mod flags;
mod go;
mod go_yaml;
pub mod hardening;
mod kernel_defaults;
mod layers;
mod platform;
mod problem;
mod quantity;
mod rules;
mod sysctls;
mod table;
mod target;
mod tree;
pub mod upgrade;
mod values;
mod version;

pub use assess::{assess, resolve};
pub use document::{API_VERSION, Document, KIND, Syntax, documents};
pub use effective::Effective;
pub use flags::Word;
pub use go::{is_label_value, is_qualified_name};
pub use layers::{Layers, Main};
pub use platform::{gke, openshift};
pub use problem::{Impact, Problem, Topic};
pub use rules::is_reserved_label;
pub use sysctls::{KERNEL_DEFAULTS, Sysctls};
pub use target::{Distribution, Target};
pub use tree::{Tree, Value};
pub use values::{CanonicalValue, Difference, SECRET_FIELD, Values};
pub use version::{InvalidVersion, Skew, Version};
