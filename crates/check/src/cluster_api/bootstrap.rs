//! How a kubeadm template has its nodes register.

use poolkeeper_model::k8s::Taint;
use poolkeeper_model::{Entries, Given, Setting};
use poolkeeper_source::{Entry, Node, Span};

use super::fields::{first_of, is_hidden, scalar, text};
use crate::objects::{Fields, Object};

pub(super) struct Registration {
    pub labels: Setting<Entries>,
    pub taints: Setting<Vec<Taint>>,
    pub external_cloud_provider: Option<Span>,
}

/// `template` is `None` if it is not in the input, or an extension patches it.
pub(super) fn registration(template: Option<&Object>) -> Registration {
    let Some(template) = template.filter(|own| own.kind.starts_with("KubeadmConfig")) else {
        let (labels, taints) = (Setting::Unknown(None), Setting::Unknown(None));
        return Registration { labels, taints, external_cloud_provider: None };
    };
    let spec = first_of(&template.root, &["spec.template.spec", "spec"]);
    let section = spec.and_then(|spec| spec.node.at("joinConfiguration.nodeRegistration"));
    let hides = |key| {
        let path = format!("spec.template.spec.joinConfiguration.nodeRegistration.{key}");
        is_hidden(&template.root, &path)
    };
    let flag = |name| match text(section.and_then(|section| flag(section, name))) {
        Setting::Omitted if hides("kubeletExtraArgs") => Setting::Unknown(None),
        setting => setting,
    };
    let provider = flag("cloud-provider");
    Registration {
        labels: labels(flag("node-labels")),
        taints: match flag("register-with-taints") {
            Setting::Omitted if !hides("taints") => {
                section.and_then(|own| first_of(own, &["taints"])).map_or(Setting::Omitted, taints)
            }
            other => Setting::Unknown(other.span()),
        },
        external_cloud_provider: provider
            .span()
            .filter(|_| provider.value().is_some_and(|own| own == "external")),
    }
}

/// The flags are a map in v1beta1, and a list of names and values in v1beta2.
fn flag<'a>(section: &'a Node, name: &str) -> Option<&'a Entry> {
    let flags = section.get("kubeletExtraArgs")?;
    let listed = || flags.items().iter().rfind(|flag| flag.text("name") == name)?.entry("value");
    flags.entry(name).or_else(listed)
}

fn labels(flag: Setting<String>) -> Setting<Entries> {
    let span = flag.span();
    flag.and_then(|list| {
        let entry = |pair: &str| {
            let (key, value) = pair.trim().split_once('=')?;
            Some((
                key.to_owned(),
                Given { value: Some(value.to_owned()), span: span?, origin: None },
            ))
        };
        list.split(',').filter(|pair| !pair.is_empty()).map(entry).collect()
    })
}

fn taints(list: &Entry) -> Setting<Vec<Taint>> {
    let taint = |taint: &Node| {
        let effects = ["NoSchedule", "PreferNoSchedule", "NoExecute"];
        Some(Taint {
            key: scalar(taint.get("key")?)?,
            value: taint.get("value").map_or(Some(String::new()), scalar)?,
            effect: effects.into_iter().find(|&effect| effect == taint.text("effect"))?,
        })
    };
    let span = list.span();
    let all = list.node.items().iter().map(taint).collect::<Option<_>>();
    all.map_or(Setting::Unknown(Some(span)), |value| {
        Setting::Given(Given { value, span, origin: None })
    })
}
