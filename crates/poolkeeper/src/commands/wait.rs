use std::ffi::OsString;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, anyhow};
use poolkeeper_cluster::api::parse_duration;
use poolkeeper_node::wait::{self, Target};

use super::cluster::failure;
use crate::output::Outcome;

#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("target").required(true).multiple(true)
)]
pub struct Args {
    /// Wait for an access token from Google's metadata server, or from the server in
    /// GCE_METADATA_HOST
    #[arg(long, group = "target")]
    gcp_token: bool,
    /// Wait until this URL returns a status from 200 to 399. An https certificate is not verified.
    /// Can be repeated
    #[arg(long, value_name = "URL", group = "target")]
    http: Vec<String>,
    /// Wait until this address accepts a TCP connection. Can be repeated
    #[arg(long, value_name = "HOST:PORT", group = "target")]
    tcp: Vec<String>,
    /// Wait until this DNS name resolves. Can be repeated
    #[arg(long, value_name = "NAME", group = "target")]
    dns: Vec<String>,
    /// How long to wait in total, such as 90s or 5m
    #[arg(long, value_name = "DURATION", default_value = "60s", value_parser = parse_duration)]
    timeout: Duration,
    /// On a timeout, also write the reason to this file, if the file exists
    #[arg(long, value_name = "FILE", default_value = "/dev/termination-log")]
    termination_log: PathBuf,
    /// A command that replaces this process once every target has answered. Put it after --
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub fn run(args: &Args) -> Outcome {
    wait_then_exec(args).unwrap_or_else(failure)
}

fn wait_then_exec(args: &Args) -> Result<Outcome> {
    let token = args.gcp_token.then(|| Target::gcp_token(|name| std::env::var(name).ok()));
    let targets = (token.into_iter())
        .chain(args.http.iter().map(|url| Target::http(url)))
        .chain(args.tcp.iter().map(|address| Target::tcp(address)))
        .chain(args.dns.iter().map(|name| Target::dns(name)));
    let missed = wait::run(&targets.collect::<Result<Vec<_>>>()?, args.timeout)?.join("\n");
    if !missed.is_empty() {
        // Standard output belongs to the wrapped command. Neither write may change the exit status.
        writeln!(std::io::stderr(), "{missed}").ok();
        let log = std::fs::File::options().write(true).truncate(true).open(&args.termination_log);
        log.and_then(|mut file| file.write_all(missed.as_bytes())).ok();
    } else if let [program, arguments @ ..] = &args.command[..] {
        let error = Command::new(program).args(arguments).exec();
        return Err(anyhow!("cannot run {}: {error}", program.display()));
    }
    Ok(Outcome { has_findings: !missed.is_empty(), ..Outcome::success(String::new()) })
}
