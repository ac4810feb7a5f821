//! The lab's registries.

use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::json;

use crate::image::Blob;
use crate::{Host, Image, Lab, Run};

pub(crate) const REGISTRY: &str = "registry.lab.example:5000";
/// An image of busybox, with `sh`, `httpd`, `wget`, `nsenter` and the rest. By default it idles
/// until SIGTERM.
pub const WORKLOAD_IMAGE: &str = "registry.lab.example:5000/busybox:stock";
const PRIVATE_REGISTRY: &str = "registry.lab.example:5001";
/// The same image behind a password, after [`Lab::start_private_registry`].
pub const PRIVATE_IMAGE: &str = "registry.lab.example:5001/busybox:stock";

const API: &str = "http://127.0.0.1:5000/v2";
/// The user lab, with the password lab.
const HTPASSWD: &str = "lab:$2b$04$abcdefghijklmnopqrstuuBma4em9AU5Wse0h3BzRWqUYtwFfWqNy\n";

impl Lab {
    /// Gives the image's name, which changes whenever the content does.
    pub fn push_image(&self, repository: &str, image: &Image) -> Result<String> {
        let digest = image.manifest.digest.get(7..19);
        self.push(repository, digest.context("the image has no digest")?, image)
    }

    pub(crate) fn push_stock_images(&self) -> Result<()> {
        let busybox = Image::busybox()?;
        self.wait_for("the registry", Duration::from_secs(60), || {
            self.curl()?.arg(format!("{API}/")).run().map(|_| true)
        })?;
        self.push("pause", "stock", &busybox)?;
        self.push("busybox", "stock", &busybox).map(drop)
    }

    pub fn start_private_registry(&self) -> Result<()> {
        let host = self.control_plane();
        let public = host.read("/etc/registry.yaml")?;
        let auth = "auth: {htpasswd: {realm: lab, path: /etc/htpasswd}}\n";
        host.write("/etc/htpasswd", HTPASSWD)?;
        host.write("/etc/private.yaml", public.replace("5000", "5001") + auth)?;
        host.sh("systemd-run docker-registry serve /etc/private.yaml").map(drop)
    }

    fn push(&self, repository: &str, tag: &str, image: &Image) -> Result<String> {
        image.parts.iter().try_for_each(|part| self.push_blob(repository, part))?;
        self.curl()?
            .args(["-H", &format!("Content-Type: {}", image.manifest.media_type), "-T-"])
            .arg(format!("{API}/{repository}/manifests/{tag}"))
            .run_with_input(&image.manifest.bytes)?;
        Ok(format!("{REGISTRY}/{repository}:{tag}"))
    }

    fn push_blob(&self, repository: &str, blob: &Blob) -> Result<()> {
        let start = format!("{API}/{repository}/blobs/uploads/");
        let headers = self.curl()?.args(["-iXPOST", &start]).run()?;
        let upload = headers.lines().find_map(|line| line.strip_prefix("Location: "));
        let upload = upload.context("the registry gave no place to upload to")?;
        let url = format!("{upload}&digest={}", blob.digest);
        self.curl()?.args([&url, "-T-"]).run_with_input(&blob.bytes).map(drop)
    }

    fn curl(&self) -> Result<Command> {
        let mut curl = self.client("curl")?;
        curl.arg("-fsS");
        Ok(curl)
    }
}

impl Host {
    /// Lets containerd use the lab's registries, which speak plain HTTP.
    pub(crate) fn trust_registries(&self) -> Result<()> {
        [REGISTRY, PRIVATE_REGISTRY].into_iter().try_for_each(|name| {
            let hosts = format!("server = \"http://{name}\"\n[host.\"http://{name}\"]\n");
            self.write(&format!("/etc/containerd/certs.d/{name}/hosts.toml"), hosts)
        })
    }

    /// Lets the kubelet pull [`PRIVATE_IMAGE`].
    pub fn log_in_to_registry(&self) -> Result<()> {
        let login = json!({"auths": {PRIVATE_REGISTRY: {"username": "lab", "password": "lab"}}});
        self.write("/var/lib/kubelet/config.json", login.to_string())
    }
}
