//! Talking to the cluster through the real `kubectl`.

use std::io::Write;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::{Lab, Run};

pub struct Kubectl<'lab> {
    lab: &'lab Lab,
    /// A kubeconfig to use in place of the administrator's.
    kubeconfig: Option<NamedTempFile>,
}

impl Lab {
    /// kubectl as the cluster's administrator.
    pub fn kubectl(&self) -> Kubectl<'_> {
        Kubectl { lab: self, kubeconfig: None }
    }

    /// kubectl with a bearer token and no other credential.
    pub fn kubectl_with_token(&self, token: &str) -> Result<Kubectl<'_>> {
        let cluster = json!({"server": "https://10.77.0.1:6443", "certificate-authority": self.file("ca.crt")});
        let config = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "lab",
            "clusters": [{"name": "lab", "cluster": cluster}],
            "users": [{"name": "token", "user": {"token": token.trim()}}],
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "token"}}],
        });
        let mut kubeconfig = NamedTempFile::new_in(self.file(""))?;
        kubeconfig.write_all(config.to_string().as_bytes())?;
        Ok(Kubectl { lab: self, kubeconfig: Some(kubeconfig) })
    }
}

impl Kubectl<'_> {
    /// The bare command, for what the other methods do not cover, such as a watch.
    pub fn command(&self) -> Result<Command> {
        let mut command = self.lab.client(self.lab.file("bin/kubectl"))?;
        if let Some(kubeconfig) = &self.kubeconfig {
            command.env("KUBECONFIG", kubeconfig.path());
        }
        Ok(command)
    }

    /// A refusal is an error that holds the API server's words.
    pub fn run(&self, args: &[&str]) -> Result<String> {
        self.command()?.args(args).run()
    }

    /// `kubectl get ARGS`, as JSON.
    pub fn get(&self, args: &[&str]) -> Result<Value> {
        let text =
            self.run(&[&["get", "--output=json", "--request-timeout=30s"], args].concat())?;
        serde_json::from_str(&text).with_context(|| format!("reading `kubectl get {args:?}`"))
    }

    /// The items of `kubectl get ARGS`.
    pub fn list(&self, args: &[&str]) -> Result<Vec<Value>> {
        serde_json::from_value(self.get(args)?["items"].take())
            .with_context(|| format!("`kubectl get {args:?}` gave no list"))
    }

    /// Applies YAML text or a JSON value.
    pub fn apply(&self, manifests: impl ToString) -> Result<String> {
        self.command()?.args(["apply", "-f-"]).run_with_input(manifests.to_string().as_bytes())
    }

    /// Deletes what [`Kubectl::apply`] made of the same manifests, and waits until it is gone.
    pub fn delete(&self, manifests: impl ToString) -> Result<String> {
        let args = ["delete", "-f-", "--ignore-not-found", "--timeout=180s"];
        self.command()?.args(args).run_with_input(manifests.to_string().as_bytes())
    }

    /// A token such as the pod's own: for its service account, and bound to it and to its node.
    pub fn pod_token(&self, namespace: &str, pod: &str) -> Result<String> {
        let object = self.get(&["pod", pod, "-n", namespace])?;
        let account = object["spec"]["serviceAccountName"].as_str().unwrap_or("default");
        let bound = ["--bound-object-kind=Pod", "--bound-object-name", pod];
        self.run(&[&["create", "token", account, "-n", namespace], &bound[..]].concat())
    }
}
