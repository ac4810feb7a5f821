//! Any files are checked, at every version up to the newest, and fixed in memory.
//!
//! This reaches the readers of every platform, Terragrunt, tfvars, user data with its MIME and TOML,
//! and a ClusterClass's templates. A form feed starts a file, and the digit after it names the file.

#![no_main]

use std::fs;

use libfuzzer_sys::fuzz_target;
use poolkeeper_check::{CONFIG_NAME, Config, Options, fix_all, run_upgrade};

const NAMES: [&str; 7] =
    ["main.tf", "a.yaml", "terragrunt.hcl", "prod.tfvars", "plan.json", "user-data", CONFIG_NAME];

fuzz_target!(|text: &str| {
    let folder = tempfile::tempdir().expect("a folder");
    for file in text.split('\x0c') {
        let mut rest = file.chars();
        if let Some(name) = rest.next().and_then(|digit| NAMES.get(digit.to_digit(10)? as usize)) {
            fs::write(folder.path().join(name), rest.as_str()).expect("a file");
        }
    }
    let config = Config::read(&folder.path().join(CONFIG_NAME)).unwrap_or_default();
    let options = Options { config, is_for_upgrade: true, ..Options::default() };
    let paths = [folder.path().to_owned()];
    run_upgrade(&paths, "1.37".parse().expect("a version"), &options);
    fix_all(&paths, &options, true);
});
