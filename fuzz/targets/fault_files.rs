//! Any text is a user's fault file, or is rejected with a message.

#![no_main]

use libfuzzer_sys::fuzz_target;
use poolkeeper_faults::{FaultFile, extend};

fuzz_target!(|text: &str| {
    if let Ok(file) = FaultFile::parse("own.toml".as_ref(), text.to_owned()) {
        drop(extend(&[file]));
    }
});
