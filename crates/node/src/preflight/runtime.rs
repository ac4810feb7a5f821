//! The container runtime: its socket, its handlers' programs and its sandbox image.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures::future::join_all;
use poolkeeper_model::host::{HandlerFacts, RuntimeFacts, SandboxImage};
use tokio::net::{TcpStream, UnixStream};
use tokio::time::timeout;
use toml::{Table, Value};

use super::probe::{Unchecked, run_program};
use super::proxy::{self, Variables};
use crate::containerd::{Config, Containerd, PLUGINS};
use crate::detect::running_containerd;
use crate::http::{self, Url};
use crate::installation::{CONTAINERD_UNIT, RuntimeInstallation};
use crate::linux::{Unit, read_or_empty};

const REGISTRY_TIMEOUT: Duration = Duration::from_secs(4);
const SYSTEM_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
const MANIFESTS: &str = "application/vnd.oci.image.index.v1+json, \
    application/vnd.oci.image.manifest.v1+json, \
    application/vnd.docker.distribution.manifest.list.v2+json, \
    application/vnd.docker.distribution.manifest.v2+json";

pub async fn probe(endpoint: &str, facts: &mut RuntimeFacts, unchecked: &Unchecked) {
    let socket = endpoint.trim_start_matches("unix://");
    let is_containerd = socket.contains("containerd");
    facts.socket = socket.to_owned();
    let connected = UnixStream::connect(socket).await.map(drop);
    let surveyed = tokio::task::spawn_blocking(move || survey(is_containerd)).await;
    let (runtime, dump) = surveyed.unwrap_or_else(|error| (Default::default(), Err(error.into())));
    if let Err(error) = &connected {
        if error.kind() == std::io::ErrorKind::PermissionDenied {
            return unchecked.add("the container runtime", "connecting to its socket needs root");
        }
        facts.connect_error = Some(error.to_string());
        let syntax_error =
            read_or_empty(&runtime.config).parse::<Table>().err().filter(|_| is_containerd);
        facts.config_error = syntax_error.map(|error| error.message().to_owned());
        return;
    }
    let (containerd, config) = match dump {
        Ok(found) => found,
        Err(error) => return unchecked.add("the runtime's handlers and sandbox image", error),
    };
    let disabled = config.0.get("disabled_plugins").and_then(Value::as_array).into_iter().flatten();
    let is_cri = |name: &&str| *name == "cri" || PLUGINS.contains(name);
    facts.disabled_cri_plugin = disabled.filter_map(Value::as_str).find(is_cri).map(String::from);
    if facts.disabled_cri_plugin.is_some() {
        return;
    }
    let default = config.text(&["containerd", "default_runtime_name"]).unwrap_or("runc");
    let is_runc = config.text(&["containerd", "runtimes", default, "runtime_type"])
        == Some("io.containerd.runc.v2");
    facts.is_containerd_1 = containerd.is_version_1();
    let systemd = config.cri(&["containerd", "runtimes", default, "options", "SystemdCgroup"]);
    facts.has_systemd_cgroups =
        (facts.is_containerd_1 && is_runc).then(|| systemd.and_then(Value::as_bool) == Some(true));

    let variables = proxy::of_unit(CONTAINERD_UNIT).await;
    facts.handlers = handlers(&runtime, &config, default, &variables);
    let folders = containerd.registry_folders(&config).unwrap_or_default();
    match absent_sandbox_image(&config, socket, &folders, &variables).await {
        Ok(image) => facts.absent_sandbox_image = image,
        Err(error) => unchecked.add("the sandbox image", error),
    }
}

/// Goes by the containerd that runs, and otherwise by the one on PATH.
fn survey(is_containerd: bool) -> (RuntimeInstallation, Result<(Containerd, Config)>) {
    let running =
        Unit::show(CONTAINERD_UNIT).and_then(|unit| running_containerd(unit.get("MainPID")));
    let runtime = running.unwrap_or_default();
    let dump = || {
        ensure!(is_containerd, "the runtime is not containerd");
        let containerd = Containerd::of(&runtime)?;
        let settings = containerd.settings()?;
        Ok((containerd, settings))
    };
    let dump = dump();
    (runtime, dump)
}

fn handlers(
    runtime: &RuntimeInstallation,
    config: &Config,
    default: &str,
    variables: &Variables,
) -> Vec<HandlerFacts> {
    // containerd also looks in the folder of its own program.
    let mut folders =
        Vec::from_iter(runtime.program.iter().map(|program| program.with_file_name("")));
    folders.extend(
        variables.get("PATH").map_or(SYSTEM_PATH, String::as_str).split(':').map(Into::into),
    );
    let is_program = |path: &Path| {
        path.metadata().is_ok_and(|metadata| metadata.permissions().mode() & 0o111 != 0)
    };
    let is_missing = |name: &String| !folders.iter().any(|folder| is_program(&folder.join(name)));
    let facts = |(name, handler): (&String, &Value)| HandlerFacts {
        name: name.clone(),
        is_default: name == default,
        missing_program: programs_of(handler).into_iter().find(is_missing),
    };
    config.handlers().map(facts).collect()
}

/// A handler's shim and, for runc's shim, the program that the shim runs.
fn programs_of(handler: &Value) -> Vec<String> {
    let text =
        |value: Option<&Value>| value?.as_str().filter(|text| !text.is_empty()).map(String::from);
    let kind = text(handler.get("runtime_type")).unwrap_or_default();
    let named = match Vec::from_iter(kind.rsplit('.'))[..] {
        _ if kind.starts_with('/') => Some(kind.clone()),
        [version, name, ..] => Some(format!("containerd-shim-{name}-{version}")),
        _ => None,
    };
    let binary = text(handler.get("options").and_then(|options| options.get("BinaryName")));
    let runc = (kind == "io.containerd.runc.v2").then(|| binary.unwrap_or("runc".to_owned()));
    text(handler.get("runtime_path")).or(named).into_iter().chain(runc).collect()
}

/// A pull would change the machine, so the registry is only asked for the manifest.
async fn absent_sandbox_image(
    config: &Config,
    socket: &str,
    folders: &str,
    variables: &Variables,
) -> Result<Option<SandboxImage>> {
    let image = config.text(&["sandbox_image"]).or(config.text(&["pinned_images", "sandbox"]));
    let image = image.context("containerd's configuration names no sandbox image")?;
    let present =
        run_program(&["ctr", "--address", socket, "--namespace=k8s.io", "images", "list", "-q"])
            .await?;
    let (name, digest) =
        image.split_once('@').map_or((image, None), |(name, digest)| (name, Some(digest)));
    if present.lines().any(|line| line.ends_with(digest.unwrap_or(image))) {
        return Ok(None);
    }
    let (registry, rest) = name.split_once('/').context("the image name has no registry")?;
    ensure!(registry.contains(['.', ':']) && registry != "docker.io", "the image is on Docker Hub");
    let mirrors = config.cri(&["registry", "mirrors"]).and_then(Value::as_table);
    ensure!(mirrors.is_none_or(Table::is_empty), "the image is pulled through registry.mirrors");
    let (repository, tag) = rest.split_once(':').unwrap_or((rest, "latest"));
    let path = format!("/v2/{repository}/manifests/{}?ns={registry}", digest.unwrap_or(tag));

    let hosts = hosts_of(registry, folders)?;
    ensure!(
        hosts.iter().all(|host| proxy::for_url(variables, host).is_none()),
        "the image is pulled through a proxy"
    );
    let ask = async |host: &Url| {
        let stream = TcpStream::connect((host.host.as_str(), host.port)).await?;
        let stream = http::secure(Box::new(stream), host, None).await?;
        let status = http::get(stream, &host.at(&path), &[("Accept", MANIFESTS)]).await?.status;
        // A demand for credentials proves nothing: containerd may have them.
        ensure!(status != 404, "404 Not Found");
        Ok(())
    };
    let lookups = hosts.iter().map(async |host| {
        let answer = timeout(REGISTRY_TIMEOUT, ask(host)).await.context("no answer").flatten();
        answer.map_err(|error| format!("{}: {error:#}", host.endpoint()))
    });
    Ok(Some(SandboxImage { name: image.to_owned(), lookups: join_all(lookups).await }))
}

/// The hosts that containerd would pull from, going by the hosts.toml in one of `folders`.
fn hosts_of(registry: &str, folders: &str) -> Result<Vec<Url>> {
    let escaped = registry.rsplit_once(':').map(|(host, port)| format!("{host}_{port}_"));
    let names = [escaped.as_deref().unwrap_or(registry), registry, "_default"];
    let folders = folders.split(':').filter(|folder| !folder.is_empty());
    let mut texts = folders
        .flat_map(|folder| names.map(|name| read_or_empty(format!("{folder}/{name}/hosts.toml"))));
    let file = texts.find(|text| !text.is_empty()).unwrap_or_default();
    let file: Table = file.parse().ok().context("the registry's hosts.toml cannot be parsed")?;
    let mirrors = file.get("host").and_then(Value::as_table).into_iter().flat_map(Table::keys);
    let server = file.get("server").and_then(Value::as_str).unwrap_or(registry);
    let hosts = mirrors.map(String::as_str).chain([server]).map(|host| Url::parse(host, "https"));
    let mut hosts = hosts.collect::<Result<Vec<_>>>()?;
    hosts.dedup();
    ensure!(
        hosts.iter().all(|host| host.path == "/"),
        "the URL of the registry's mirror has a path"
    );
    let is_local =
        |host: &Url| host.is_tls && (host.host == "localhost" || host.host.starts_with("127."));
    ensure!(!hosts.iter().any(is_local), "the registry is on this machine");
    Ok(hosts)
}
