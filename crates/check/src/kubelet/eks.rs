//! EKS: nodeadm's NodeConfig, and the Karpenter objects from which one is made.

use poolkeeper_kubelet::{Document, Layers, Main, Target, Word};
use poolkeeper_model::KubeletSetup;
use poolkeeper_source::{FileId, Node, Span};

use super::user_data;
use crate::objects::{self, Fields, Object};
use crate::reader::KubeletTexts;
use crate::reading::Reading;
use crate::setup::SetupBuilder;

pub(super) fn builder(object: &Object, path: &str, reading: &mut Reading) -> Option<SetupBuilder> {
    let layers = match (object.group(), object.kind.as_str()) {
        ("node.eks.aws", "NodeConfig") => {
            Some(with_node_config(Layers::of(Main::Nodeadm), object, reading))
        }
        ("karpenter.k8s.aws", "EC2NodeClass") => node_class(object, reading),
        ("karpenter.sh", "NodePool") => {
            with_karpenter(None, object.root.at("spec.template.spec.kubelet"))
        }
        ("karpenter.sh", "Provisioner") => {
            let mut layers = with_karpenter(None, object.root.at("spec.kubeletConfiguration"))?;
            // This key is Karpenter's own, and not a setting of the kubelet.
            layers.drop_ins.iter_mut().for_each(|drop_in| drop_in.remove("containerRuntime"));
            Some(layers)
        }
        _ => None,
    };
    let name = Some(object.name()).filter(|name| !name.is_empty()).unwrap_or(path);
    Some(SetupBuilder::new(name, object.span(), layers?))
}

/// nodeadm merges all the NodeConfigs in a machine's user data.
pub(super) fn of_user_data(file: FileId, reading: &mut Reading) -> Option<Layers> {
    let mut layers = None;
    for part in user_data::node_configs(file, reading) {
        let (objects, error) = objects::parse(&reading.sources[part]);
        for object in objects.iter().filter(|object| object.kind == "NodeConfig") {
            layers = Some(with_node_config(
                layers.unwrap_or(Layers::of(Main::Nodeadm)),
                object,
                reading,
            ));
        }
        if let Some(error) = error {
            user_data::leave_unchecked(error.span, error, reading);
        }
    }
    layers
}

/// Judges the settings that another reader has found in a pool's user data.
pub(crate) fn of_texts(texts: KubeletTexts, target: Target, reading: &mut Reading) -> KubeletSetup {
    let mut layers = if texts.runs_nodeadm { Layers::of(Main::Nodeadm) } else { Layers::default() };
    let start = |span: Span| Span { end: span.end.min(span.start + 1), ..span };
    for (span, text) in &texts.node_configs {
        let file = reading.sources.add_nested(start(*span), text);
        let (objects, _) = objects::parse(&reading.sources[file]);
        for object in objects.iter().filter(|object| object.kind == "NodeConfig") {
            layers = with_node_config(layers, object, reading);
        }
    }
    if let Some((span, text)) = &texts.flags {
        let file = reading.sources.add_nested(start(*span), text);
        let words = Word::split(&reading.sources[file], 0..reading.sources[file].text.len());
        layers.flags.get_or_insert_with(|| vec![Word::unseen(*span)]).extend(words);
    }
    if let Some(mut settings) = texts.settings {
        settings.mark_unknown(&is_expression);
        layers.drop_ins.push(settings);
    }
    let builder = SetupBuilder {
        version: texts.version,
        users: Vec::from_iter(texts.pool),
        ..SetupBuilder::new(texts.name, texts.span, layers)
    };
    builder.build(target, reading)
}

fn with_node_config(mut layers: Layers, object: &Object, reading: &mut Reading) -> Layers {
    let config =
        object.root.at("spec.kubelet.config").filter(|config| !config.entries().is_empty());
    layers.drop_ins.extend(config.map(Document::fragment));
    for item in object.root.list("spec.kubelet.flags") {
        // nodeadm joins the flags with spaces, and systemd splits them again.
        let text = reading.sources.add_nested(item.span, item.as_str().unwrap_or_default());
        let words = Word::split(&reading.sources[text], 0..reading.sources[text].text.len());
        let flags = layers.flags.get_or_insert_with(|| vec![Word::unseen(item.span)]);
        flags.extend(words.into_iter().map(|word| Word { span: item.span, ..word }));
    }
    layers
}

fn node_class(object: &Object, reading: &mut Reading) -> Option<Layers> {
    let user_data = object.root.entry_at("spec.userData").and_then(|entry| {
        let file = reading.sources.add_nested(entry.key_span, entry.node.as_str()?);
        of_user_data(file, reading)
    });
    let has_alias = object
        .root
        .list("spec.amiSelectorTerms")
        .iter()
        .any(|term| term.text("alias").starts_with("al2023@"));
    let runs_nodeadm = has_alias || object.root.text("spec.amiFamily") == "AL2023";
    with_karpenter(
        user_data.or(runs_nodeadm.then(|| Layers::of(Main::Nodeadm))),
        object.root.at("spec.kubelet"),
    )
}

/// Karpenter's own settings go last, and win.
fn with_karpenter(below: Option<Layers>, settings: Option<&Node>) -> Option<Layers> {
    let Some(settings) = settings.filter(|settings| !settings.entries().is_empty()) else {
        return below.filter(|layers| !layers.drop_ins.is_empty() || layers.flags.is_some());
    };
    let mut document = Document::fragment(settings);
    document.mark_unknown(&is_expression);
    let mut layers = below.unwrap_or_default();
    layers.drop_ins.push(document);
    Some(layers)
}

/// Karpenter works some values out for each type of instance.
fn is_expression(text: &str) -> bool {
    text.contains(['(', '*', '?'])
        || [" + ", " - ", " / "].iter().any(|operator| text.contains(operator))
        || ["vcpus", "memory_mib", "_enis", "ips_per_eni", "max_pods"]
            .iter()
            .any(|variable| text.contains(variable))
}
