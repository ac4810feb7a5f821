//! OCI images made of the machine's programs, without Docker.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use ring::digest::{SHA256, digest};
use serde_json::{Value, json};
use tempfile::{NamedTempFile, TempDir};

use crate::Run;

const MEDIA_TYPE: &str = "application/vnd.oci.image";
const MANIFEST: &str = "manifest.v1+json";

/// An image of one layer.
pub struct Image {
    pub(crate) manifest: Blob,
    /// The configuration and the layer.
    pub(crate) parts: [Blob; 2],
}

pub(crate) struct Blob {
    pub media_type: String,
    pub digest: String,
    pub bytes: Vec<u8>,
}

impl Blob {
    fn new(kind: &str, bytes: impl Into<Vec<u8>>) -> Blob {
        let bytes = bytes.into();
        let sum = digest(&SHA256, &bytes);
        let hex: String = sum.as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
        Blob { media_type: format!("{MEDIA_TYPE}.{kind}"), digest: format!("sha256:{hex}"), bytes }
    }

    fn descriptor(&self) -> Value {
        json!({"mediaType": self.media_type, "digest": self.digest, "size": self.bytes.len()})
    }

    fn path_in_archive(&self) -> String {
        format!("blobs/{}", self.digest.replace(':', "/"))
    }
}

impl Image {
    /// A program in `/usr/local/bin`, as the entry point, with the libraries that it loads.
    pub fn of_program(program: &Path) -> Result<Image> {
        let root = Root::new()?;
        let entry_point = root.install(program)?;
        Image::new(&root, json!({"Entrypoint": [entry_point], "User": "65532"}))
    }

    /// An image of busybox, whose default command idles until SIGTERM.
    pub(crate) fn busybox() -> Result<Image> {
        let root = Root::new()?;
        let busybox = root.install(Path::new("/bin/busybox"))?;
        fs::create_dir(root.path("bin"))?;
        Command::new("mkdir").arg("--mode=1777").arg(root.path("tmp")).run()?;
        for applet in Command::new("/bin/busybox").arg("--list").run()?.lines() {
            symlink(&busybox, root.path("bin").join(applet))?;
        }
        Image::new(&root, json!({"Cmd": ["sh", "-c", "trap exit TERM; sleep 2147483647 & wait"]}))
    }

    /// The layer is not compressed, since that would take longer than all the rest.
    fn new(root: &Root, mut run: Value) -> Result<Image> {
        let archive = NamedTempFile::new()?;
        pack(root.0.path(), archive.path())?;
        let layer = Blob::new("layer.v1.tar", fs::read(&archive)?);

        run["Env"] = json!(["PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"]);
        let architecture = if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" };
        let config = json!({"architecture": architecture, "os": "linux", "config": run,
                            "rootfs": {"type": "layers", "diff_ids": [layer.digest]}});
        let config = Blob::new("config.v1+json", config.to_string());

        let manifest = json!({"schemaVersion": 2, "mediaType": format!("{MEDIA_TYPE}.{MANIFEST}"),
                              "config": config.descriptor(), "layers": [layer.descriptor()]});
        Ok(Image { manifest: Blob::new(MANIFEST, manifest.to_string()), parts: [config, layer] })
    }

    /// Writes an OCI archive, with the list that older Dockers read. The name is REPOSITORY:TAG.
    pub fn save(&self, name: &str, archive: &Path) -> Result<()> {
        let (_, tag) = name.rsplit_once(':').context("the image's name has no tag")?;
        let layout = tempfile::tempdir()?;
        fs::create_dir_all(layout.path().join("blobs/sha256"))?;
        for blob in self.parts.iter().chain([&self.manifest]) {
            fs::write(layout.path().join(blob.path_in_archive()), &blob.bytes)?;
        }
        let mut manifest = self.manifest.descriptor();
        manifest["annotations"] =
            json!({"io.containerd.image.name": name, "org.opencontainers.image.ref.name": tag});
        let [config, layer] = self.parts.each_ref().map(Blob::path_in_archive);
        for (file, content) in [
            ("oci-layout", json!({"imageLayoutVersion": "1.0.0"})),
            ("index.json", json!({"schemaVersion": 2, "manifests": [manifest]})),
            ("manifest.json", json!([{"Config": config, "RepoTags": [name], "Layers": [layer]}])),
        ] {
            fs::write(layout.path().join(file), content.to_string())?;
        }
        pack(layout.path(), archive)
    }
}

/// A tar of all that is in the folder, compressed if its name says so. The same files give the
/// same bytes.
pub fn pack(folder: &Path, archive: &Path) -> Result<()> {
    let entries = fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name()));
    let mut names = entries.collect::<Result<Vec<_>>>()?;
    names.sort();
    Command::new("tar")
        .args(["--sort=name", "--mtime=@0", "--owner=0", "--group=0", "--numeric-owner"])
        .args(["--mode=go+rX", "--auto-compress", "-cf"])
        .args([archive, "-C".as_ref(), folder])
        .args(names)
        .run()
        .map(drop)
}

/// An image's files, gathered in a scratch folder.
struct Root(TempDir);

impl Root {
    fn new() -> Result<Self> {
        Ok(Self(tempfile::tempdir()?))
    }

    fn path(&self, inside: impl AsRef<Path>) -> PathBuf {
        let inside = inside.as_ref();
        self.0.path().join(inside.strip_prefix("/").unwrap_or(inside))
    }

    /// Gives the program's path in the image.
    fn install(&self, program: &Path) -> Result<PathBuf> {
        let inside = Path::new("/usr/local/bin").join(program.file_name().unwrap_or_default());
        self.copy(program, &inside)?;
        // ldd fails on a static program, which needs nothing. Cargo sets LD_LIBRARY_PATH for tests.
        let mut ldd = Command::new("ldd");
        let libraries = ldd.env_remove("LD_LIBRARY_PATH").arg(program).run().unwrap_or_default();
        ensure!(!libraries.contains("not found"), "{} lacks:\n{libraries}", program.display());
        for library in libraries.split_whitespace().filter(|word| word.starts_with('/')) {
            self.copy(Path::new(library), Path::new(library))?;
        }
        Ok(inside)
    }

    fn copy(&self, from: &Path, inside: &Path) -> Result<()> {
        let to = self.path(inside);
        fs::create_dir_all(to.parent().unwrap_or(&to))?;
        fs::copy(from, to).with_context(|| format!("copying {}", from.display()))?;
        Ok(())
    }
}
