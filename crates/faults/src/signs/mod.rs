//! Signs that belong to no one fault.

pub mod health;
mod noise;
mod platform;
pub(crate) mod symptoms;

use poolkeeper_model::evidence::Sign;

pub use platform::platform_of;

/// Every sign that a reader should look for, the faults' own included.
pub fn all() -> impl Iterator<Item = &'static Sign> {
    let own = crate::all().iter().flat_map(|fault| &fault.detection).flat_map(|it| it.signs);
    own.chain(symptoms::ALL).chain(health::ALL).chain(platform::ALL).copied().chain([&noise::NOISE])
}
