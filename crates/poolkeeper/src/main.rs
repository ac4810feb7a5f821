//! The command line and the output formats. Knows no rule.

mod args;
mod commands;
mod output;

use std::process::ExitCode;

use clap::Parser;

use args::Command;

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Check(args) => commands::check(&args),
        Command::Diagnose(args) => commands::diagnose(&args),
        Command::Explain(args) => commands::explain(&args),
    };
    outcome.deliver()
}
