//! What the probes share.

use std::cell::RefCell;
use std::fmt::Display;

use anyhow::Result;

const PROGRAM_TIMEOUT_SECONDS: &str = "4";

/// What the probes could not check, and why.
#[derive(Default)]
pub struct Unchecked(RefCell<Vec<String>>);

impl Unchecked {
    pub fn add(&self, what: &str, why: impl Display) {
        self.0.borrow_mut().push(format!("could not check {what}: {why:#}"));
    }

    pub fn into_lines(self) -> Vec<String> {
        self.0.into_inner()
    }
}

/// Runs one of the host's programs with a short time limit, without holding up the other probes.
pub async fn run_program(words: &[&str]) -> Result<String> {
    let words = [PROGRAM_TIMEOUT_SECONDS].iter().chain(words).map(ToString::to_string);
    let words = Vec::from_iter(words);
    let run =
        move || crate::command::run("timeout", &Vec::from_iter(words.iter().map(String::as_str)));
    tokio::task::spawn_blocking(run).await?
}
