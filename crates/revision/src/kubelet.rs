//! A revision laid over one node's base, as the kubelet model sees it.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use poolkeeper_cluster::{Base, Content};
use poolkeeper_kubelet::{
    API_VERSION, Document, KIND, Layers, Main, Problem, Target, Tree, Values, Word, assess, resolve,
};
use poolkeeper_source::{Encoding, FileId, Sources};
use serde_json::{Value, json};

/// Our file in the kubelet's --config-dir.
pub const DROP_IN: &str = "zz-poolkeeper.conf";
/// The name sorts after 99-sysctl.conf, which stands for /etc/sysctl.conf.
pub const SYSCTL_FILE: &str = "/etc/sysctl.d/zz-poolkeeper.conf";

pub fn drop_in_text(content: &Content) -> Option<String> {
    let mut document = Value::Object(content.kubelet.clone());
    document["apiVersion"] = json!(API_VERSION);
    document["kind"] = json!(KIND);
    document.sort_all_objects();
    (!content.kubelet.is_empty()).then(|| format!("{document:#}\n"))
}

pub fn sysctl_text(content: &Content) -> Option<String> {
    let lines = content.sysctls.iter().map(|(name, value)| format!("{name} = {}\n", value.0));
    (!content.sysctls.is_empty()).then(|| lines.collect())
}

fn target(base: &Base) -> Target {
    Target { version: base.kubelet_version.parse().ok(), ..Target::default() }
}

/// What cannot be checked for this node's kubelet.
pub fn blind_spot(base: &Base) -> Option<String> {
    target(base).blind_spot()
}

/// The values and problems of the node's kubelet when it has no revision.
pub fn without_revision(base: &Base) -> (Values, Vec<Problem>) {
    let layered = LayeredConfig::new(base, &Content::default());
    (layered.values(), assess(&layered.layers, layered.target))
}

/// How the node's kubelet starts with this content in place.
pub fn layers(base: &Base, content: &Content) -> (Layers, Target) {
    let LayeredConfig { layers, target, .. } = LayeredConfig::new(base, content);
    (layers, target)
}

pub(crate) struct LayeredConfig {
    pub layers: Layers,
    pub target: Target,
    drop_in: Option<FileId>,
}

impl LayeredConfig {
    pub fn new(base: &Base, content: &Content) -> LayeredConfig {
        let mut sources = Sources::default();
        let mut add = |text: String| sources.add("", text, Encoding::Utf8);
        let drop_in = drop_in_text(content).map(&mut add);
        let arguments = add(base.arguments.join(" "));
        let lines = base.boot_sysctls.iter().map(|(name, value)| format!("{name}={value}\n"));
        let host_sysctls = add(lines.collect());
        let own_sysctls = add(sysctl_text(content).unwrap_or_default());

        let document = |json: &String| {
            Document::of_tree(Tree::of_json(&serde_json::from_str(json).unwrap_or_default()))
        };
        let mut drop_ins: Vec<_> =
            base.drop_ins.iter().map(|(name, json)| (name.as_str(), document(json))).collect();
        drop_ins.extend(drop_in.map(|id| (DROP_IN, Document::of_file(&sources[id]))));
        drop_ins.sort_by_key(|(name, _)| std::path::Path::new(*name));

        let mut start = 0;
        let words = base.arguments.iter().map(|text| {
            start += text.len() + 1;
            Word {
                text: text.clone(),
                span: sources[arguments].span(start - text.len() - 1..start - 1),
            }
        });
        let mut layers = Layers {
            main: base.config.as_ref().map_or(Main::Absent, |json| Main::File(document(json))),
            drop_ins: drop_ins.into_iter().map(|(_, document)| document).collect(),
            flags: Some(words.collect()),
            ..Layers::default()
        };
        layers.sysctls.read(&sources[host_sysctls], "host.conf");
        layers.sysctls.read(&sources[own_sysctls], SYSCTL_FILE);
        layers.sysctls.is_complete = true;
        LayeredConfig { layers, target: target(base), drop_in }
    }

    pub fn values(&self) -> Values {
        resolve(&self.layers, self.target).values()
    }

    /// The values that the revision asks for and would not get, because a later layer wins.
    pub fn overridden(&self) -> Vec<String> {
        let mut alone = Layers { flags: Some(Vec::new()), ..self.layers.clone() };
        let is_ours =
            |document: &Document| document.root.span.map(|span| span.file) == self.drop_in;
        let ours = alone.drop_ins.iter().position(is_ours).filter(|_| self.drop_in.is_some());
        alone.drop_ins.truncate(ours.map_or(0, |at| at + 1));
        let wanted = resolve(&alone, self.target).values();
        let lost = wanted.differences(&self.values()).into_iter();
        lost.map(|difference| difference.name).filter(|name| self.sets(name, &wanted)).collect()
    }

    /// Whether the revision sets the value of this name, even to a zero that `values` leaves out.
    fn sets(&self, name: &str, values: &Values) -> bool {
        let is_ours =
            |tree: &Tree| self.drop_in.is_some() && tree.span.map(|span| span.file) == self.drop_in;
        match values.get(name) {
            Some(value) => {
                self.drop_in.is_some() && value.span.map(|span| span.file) == self.drop_in
            }
            None => self
                .layers
                .drop_ins
                .iter()
                .any(|document| document.root.at(name).is_some_and(is_ours)),
        }
    }
}

/// The settings in an answer of /configz, as JSON and without credentials.
pub fn running_settings(mut configz: Value) -> Result<String, String> {
    const MAX_BYTES: usize = 64 << 10;
    let settings = configz.get_mut("kubeletconfig").and_then(Value::as_object_mut);
    let settings = settings
        .filter(|all| !all.is_empty())
        .ok_or("the response contains no kubelet configuration")?;
    settings.remove(poolkeeper_kubelet::SECRET_FIELD);
    let text = Some(json!(settings).to_string()).filter(|text| text.len() <= MAX_BYTES);
    text.ok_or(format!("the configuration is larger than {} KiB", MAX_BYTES >> 10))
}

/// The first of the revision's settings that a running kubelet's /configz does not show.
pub fn configz_mismatch(base: &Base, content: &Content, configz: &Value) -> Option<String> {
    let layered = LayeredConfig::new(base, content);
    let running = Document::of_tree(Tree::of_json(&configz["kubeletconfig"]));
    let running = resolve(&Layers::of(Main::Running(running)), layered.target).values();
    let wanted = layered.values();
    let difference = wanted
        .differences(&running)
        .into_iter()
        .find(|difference| layered.sets(&difference.name, &wanted))?;
    let [wanted, shown] = [&difference.before, &difference.after]
        .map(|setting| setting.as_ref().map_or("unset", |setting| setting.shown()));
    Some(format!("/configz shows {} as {shown}, not {wanted}", difference.name))
}

/// Where the kubelet would serve /healthz, unless that is turned off.
pub fn health_address(base: &Base, content: &Content) -> Option<SocketAddr> {
    let values = LayeredConfig::new(base, content).values();
    let port = values.get("healthzPort")?.shown().parse().ok().filter(|port| *port != 0)?;
    let address =
        values.get("healthzBindAddress").and_then(|setting| setting.shown().parse::<IpAddr>().ok());
    let address = address.filter(|address| !address.is_unspecified());
    Some(SocketAddr::new(address.unwrap_or(Ipv4Addr::LOCALHOST.into()), port))
}
