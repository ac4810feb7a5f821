//! kubeadm's own configuration.

use poolkeeper_kubelet::{Document, Layers, Main, Syntax, Version, Word};
use poolkeeper_source::{Node, Span, Value};

use super::recognise::is_configuration;
use crate::objects::{Fields, Object};
use crate::setup::SetupBuilder;

const EXTRA_ARGS: &str = "nodeRegistration.kubeletExtraArgs";

pub(super) const GROUP: &str = "kubeadm.k8s.io";

pub(super) fn is_own(object: &Object) -> bool {
    object.group() == GROUP
}

/// Gives a builder for each way in which a node registers, with the file's KubeletConfiguration
/// under it.
pub(super) fn builders(objects: &[Object], name: &str) -> Vec<SetupBuilder> {
    let own = Vec::from_iter(objects.iter().filter(|object| is_own(object)));
    let version = version_in(objects);
    let configuration =
        objects.iter().rfind(|object| is_configuration(object)).filter(|_| !own.is_empty());
    let main = || {
        configuration.map_or(Main::Unseen, |object| {
            Main::Kubeadm(Document::whole(&object.root, Syntax::Yaml))
        })
    };

    let registrations = own.iter().filter_map(|object| {
        let span = object.root.entry_at(EXTRA_ARGS)?.key_span;
        let layers = Layers { flags: Some(flags(&object.root, span)), ..Layers::of(main()) };
        Some(SetupBuilder::new(name, span, layers))
    });
    let mut own = Vec::from_iter(registrations);
    if let Some(configuration) = configuration.filter(|_| own.is_empty()) {
        own.push(SetupBuilder::new(name, configuration.span(), Layers::of(main())));
    }
    own.into_iter().map(|builder| SetupBuilder { version, ..builder }).collect()
}

/// A builder for a file that sets nothing of the kubelet. An upgrade may still break its format.
pub(super) fn without_settings(objects: &[Object], name: &str) -> Option<SetupBuilder> {
    let span = objects.iter().find(|object| is_own(object))?.span();
    Some(SetupBuilder {
        version: version_in(objects),
        ..SetupBuilder::new(name, span, Layers::default())
    })
}

fn version_in(objects: &[Object]) -> Option<Version> {
    objects.iter().filter(|object| is_own(object)).find_map(|object| {
        let text = object.root.text("kubernetesVersion");
        text.trim_start_matches("stable-").trim_start_matches("latest-").parse().ok()
    })
}

/// The flags that an InitConfiguration or a JoinConfiguration gives. The node may add others, which
/// are put at `span`.
///
/// The flags are a map until kubeadm's v1beta3, and a list of names and values from v1beta4.
pub(super) fn flags(phase: &Node, span: Span) -> Vec<Word> {
    // The socket's scheme is what tells a Windows node from a Linux one.
    let socket = phase.entry_at("nodeRegistration.criSocket").filter(|socket| {
        let text = socket.node.as_str().unwrap_or_default();
        text.starts_with("npipe:") || text.starts_with("unix:")
    });
    let socket =
        socket.map(|socket| ("container-runtime-endpoint", Some(&socket.node), socket.span()));
    let mapped = phase.at(EXTRA_ARGS).into_iter().flat_map(Node::entries);
    let mapped = mapped.map(|arg| (arg.key.as_str(), Some(&arg.node), arg.span()));
    let listed = phase.list(EXTRA_ARGS).iter();
    let listed = listed
        .filter_map(|arg| Some((arg.text("name"), arg.get("value"), arg.entry("name")?.span())));
    let word = |(name, value, span): (&str, Option<&Node>, _)| Word {
        text: format!("--{name}={}", value.map_or(String::new(), scalar)),
        span,
    };
    socket.into_iter().chain(mapped).chain(listed).map(word).chain([Word::unseen(span)]).collect()
}

fn scalar(node: &Node) -> String {
    match &node.value {
        Value::String(text) => text.clone(),
        Value::Bool(value) => value.to_string(),
        Value::Int(value) => value.to_string(),
        Value::Float(value) => value.to_string(),
        Value::Null | Value::List(_) | Value::Map(_) => String::new(),
    }
}
