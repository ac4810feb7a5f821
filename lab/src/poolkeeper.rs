//! poolkeeper in the lab, installed from its own manifests and an image of its binary.

use std::env;
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow};
use serde_json::{Value, json};

use crate::{Host, Image, Lab, Run, TIMEOUT, tools};

pub const NAMESPACE: &str = "poolkeeper-system";
pub const OPT_IN: &str = "node-restriction.kubernetes.io/poolkeeper";

/// The binary that `LAB_BINARY` names, or else the one that was built beside the running test or
/// task.
pub fn binary() -> Result<PathBuf> {
    if let Some(named) = env::var_os("LAB_BINARY") {
        return Ok(path::absolute(named)?);
    }
    let own = env::current_exe()?;
    let mut beside = own.ancestors().skip(1).take(2).map(|folder| folder.join("poolkeeper"));
    beside.find(|path| path.is_file()).context("poolkeeper is not built; run `cargo build`")
}

/// Works on a stripped copy of the binary, because every node keeps several copies in memory.
fn with_stripped<T>(binary: &Path, work: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
    let folder = tempfile::tempdir()?;
    let stripped = folder.path().join("poolkeeper");
    Command::new("strip").arg(binary).arg("-o").arg(&stripped).run()?;
    work(&stripped)
}

impl Image {
    /// The image is made once, however many labs this process starts.
    pub fn of_poolkeeper() -> Result<&'static Image> {
        static IMAGE: LazyLock<Result<Image>> =
            LazyLock::new(|| with_stripped(&binary()?, Image::of_program));
        IMAGE.as_ref().map_err(|error| anyhow!("{error:#}"))
    }
}

impl Lab {
    /// The command line, as the cluster's administrator.
    pub fn poolkeeper(&self, args: &[&str]) -> Result<Command> {
        let mut command = self.client(binary()?)?;
        command.args(args);
        Ok(command)
    }

    /// Helm, as the cluster's administrator.
    pub fn helm(&self, args: &[&str]) -> Result<Command> {
        let mut command = self.client(tools::helm()?)?;
        command.envs(
            ["CACHE", "CONFIG", "DATA"]
                .map(|kind| (format!("HELM_{kind}_HOME"), self.file("helm"))),
        );
        command.args(args);
        Ok(command)
    }

    /// Gives the image's name.
    pub fn push_poolkeeper(&self) -> Result<String> {
        self.push_image("poolkeeper", Image::of_poolkeeper()?)
    }

    /// Puts the command on a host's PATH, as a node image would have it.
    pub fn copy_poolkeeper_to(&self, host: &Host) -> Result<()> {
        let copy = |path: &Path| host.write("/usr/local/bin/poolkeeper", std::fs::read(path)?);
        with_stripped(&binary()?, copy)?;
        host.sh("chmod +x /usr/local/bin/poolkeeper").map(drop)
    }

    /// Installs poolkeeper with the agent that changes hosts. Returns when every node's agent has
    /// reported.
    pub fn install_poolkeeper(&self) -> Result<()> {
        let image = self.push_poolkeeper()?;
        self.apply_manifests(&mut self.poolkeeper(&["install", "--manage", "--image", &image])?)?;
        self.wait_for_agents()
    }

    /// The default install, which only observes. Returns when every node's agent has said so.
    pub fn install_observer(&self) -> Result<()> {
        let image = self.push_poolkeeper()?;
        self.kubectl().apply(self.poolkeeper(&["install", "--image", &image])?.run()?)?;
        self.wait_for_reports(|status| status["observesOnly"] == true)
    }

    /// As [`Lab::install_poolkeeper`], for the binary of 0.1.0, which always manages.
    pub fn install_first_release(&self, binary: &Path) -> Result<()> {
        let image = self.push_image("poolkeeper", &with_stripped(binary, Image::of_program)?)?;
        self.apply_manifests(Command::new(binary).args(["install", "--image", &image]))?;
        self.wait_for_agents()
    }

    /// Validation would have kubectl read the schemas of most of the API in every test. The test of
    /// the quick start applies the manifests of `--manage` with validation.
    fn apply_manifests(&self, install: &mut Command) -> Result<()> {
        let mut apply = self.kubectl().command()?;
        apply.args(["apply", "--validate=false", "-f-"]);
        apply.run_with_input(install.run()?.as_bytes()).map(drop)
    }

    /// Lets the agent that changes hosts run on a node. [`Lab::join`] does this by itself.
    pub fn opt_in(&self, node: &str) -> Result<()> {
        let patch = json!({"metadata": {"labels": {OPT_IN: "manage"}}});
        self.patch(&format!("/api/v1/nodes/{node}"), &patch)
    }

    /// Waits until every node's managing agent has reported.
    pub fn wait_for_agents(&self) -> Result<()> {
        self.wait_for_reports(|status| status["base"].is_object() && status["observesOnly"] != true)
    }

    fn wait_for_reports(&self, test: impl Fn(&Value) -> bool) -> Result<()> {
        self.wait_for("every agent's report", TIMEOUT, || {
            let states = self.fetch_items("/apis/poolkeeper.dev/v1alpha1/nodestates")?;
            Ok(states.iter().filter(|state| test(&state["status"])).count() >= self.nodes().len())
        })
    }

    /// Waits until `status` says this of the webhook.
    pub fn wait_for_webhook(&self, state: &str) -> Result<()> {
        self.wait_slowly_for(&format!("the webhook to be {state}"), TIMEOUT, || {
            let status = self.poolkeeper(&["status", "-ojson"])?.output()?.stdout;
            Ok(serde_json::from_slice::<Value>(&status)?["webhook"]["state"] == state)
        })
    }
}
