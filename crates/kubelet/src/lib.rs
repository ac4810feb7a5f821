//! What a kubelet of a given version makes of a configuration. Knows nothing of clusters.

mod assess;
mod decode;
mod document;
mod duration;
mod problem;
mod quantity;
mod rules;
mod settings;
mod table;
mod version;

pub use assess::{Distribution, Target, assess, assess_file};
pub use document::{Document, Form, KIND, documents};
pub use problem::{Impact, Problem, Topic};
pub use rules::KERNEL_DEFAULTS;
pub use version::{InvalidVersion, Version};
