//! The secrets in any text are at places that can be sliced, and can be masked.

#![no_main]

use libfuzzer_sys::fuzz_target;
use poolkeeper_source::secrets;

fuzz_target!(|text: &str| {
    assert!(secrets::find(text).into_iter().all(|place| text.get(place).is_some()));
    secrets::masked(text);
});
