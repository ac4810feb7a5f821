//! A KubeletConfig: its settings, whom it selects, and what the operator refuses around them.

use poolkeeper_kubelet::{Document, Impact, Problem, Topic, Tree, Values, Version, openshift};
use poolkeeper_source::{Entry, Node, Span, Value};

use super::selector::Selector;
use crate::objects::{Fields, Object};

const SPEC_KEYS: [&str; 5] = [
    "autoSizingReserved",
    "kubeletConfig",
    "logLevel",
    "machineConfigPoolSelector",
    "tlsSecurityProfile",
];

/// The kubelet's version in OpenShift 4.22.
const FIRST_WITH_LOG_LEVEL_ZERO: Version = Version { minor: 35 };

pub(super) struct KubeletConfig<'a> {
    pub object: &'a Object,
    pub settings: Document,
    pub selector: Selector,
    /// The object in the cluster, which a manifest of the same name is to replace.
    pub stored: &'a Object,
}

impl<'a> KubeletConfig<'a> {
    pub fn of(object: &'a Object) -> Self {
        let settings =
            object.root.at("spec.kubeletConfig").filter(|settings| settings.value != Value::Null);
        KubeletConfig {
            object,
            stored: object,
            settings: settings.map_or_else(no_settings, Document::fragment),
            selector: Selector::of(object.root.at("spec.machineConfigPoolSelector")),
        }
    }

    /// An edit keeps the place that the live object has in the order of merging.
    pub fn inherit(&mut self, all: &'a [Object]) {
        let is_same = |other: &&Object| {
            other.is_live()
                && (&other.kind, other.name()) == (&self.object.kind, self.object.name())
        };
        self.stored = all.iter().find(is_same).unwrap_or(self.object);
    }

    pub fn selector_span(&self) -> Span {
        let selector = self.object.root.entry_at("spec.machineConfigPoolSelector");
        let label =
            selector.and_then(|selector| selector.node.get("matchLabels")?.entries().first());
        label.or(selector).map_or(self.object.span(), Entry::span)
    }

    /// The operator's latest condition, if that is a failure.
    pub fn failure(&self) -> Option<&'a Entry> {
        let last = self.object.root.list("status.conditions").last()?;
        let has_failed = last.text("type") == "Failure" || last.text("status") == "False";
        last.entry("message").or(last.entry("type")).filter(|_| has_failed)
    }

    pub fn has_found_no_pool(&self) -> bool {
        let message = self.failure().and_then(|failure| failure.node.as_str());
        message.is_some_and(|text| text.contains("could not find any MachineConfigPool"))
    }

    /// Whether the operator has the object as it stands here, so that a render of it is due.
    pub fn is_render_due(&self) -> bool {
        let is_served = self.object.is(self.stored) && self.served_pools().next().is_some();
        (self.object.is_live() || is_served) && self.failure().is_none()
    }

    pub fn served_pools(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.finalizers().filter_map(|finalizer| {
            Some(finalizer.strip_prefix("99-")?.split_once("-generated-kubelet")?.0)
        })
    }

    pub fn sets_auto_sizing(&self) -> bool {
        self.object
            .root
            .at("spec.autoSizingReserved")
            .is_some_and(|sizing| sizing.value != Value::Null)
    }

    /// What the object asks of the kubelet: its settings, over the TLS version of its security
    /// profile.
    pub fn requested(&self, version: Option<Version>) -> Values {
        let Some(tls) = self.tls_version() else {
            return openshift::requested(&self.settings, version);
        };
        let own = self.object.root.at("spec.kubeletConfig").map_or(&[][..], Node::entries);
        let span = tls.key_span;
        let all = Node { value: Value::Map([&[tls], own].concat()), span };
        openshift::requested(&Document::fragment(&all), version)
    }

    /// The security profile's TLS version, unless there is no profile or it is the stock one.
    fn tls_version(&self) -> Option<Entry> {
        let profile = self.object.root.at("spec.tlsSecurityProfile")?;
        let version = match profile.text("type") {
            "Old" => "VersionTLS10",
            "Modern" => "VersionTLS13",
            "Custom" => profile.text("custom.minTLSVersion"),
            _ => return None,
        };
        let span = profile.entry("type")?.span();
        let node = Node { value: Value::String(version.to_owned()), span };
        Some(Entry { key: "tlsMinVersion".to_owned(), key_span: span, node })
    }

    /// The MachineConfigs that the operator has made from the object.
    pub fn finalizers(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.stored.root.list("metadata.finalizers").iter().filter_map(Node::as_str)
    }

    pub fn spec(&self) -> serde_json::Value {
        self.object
            .root
            .at("spec")
            .map_or(serde_json::Value::Null, |spec| Document::fragment(spec).root.to_json())
    }

    /// What is wrong with the object, outside its kubelet settings.
    pub fn problems(&self, version: Option<Version>) -> Vec<Problem> {
        let root = &self.object.root;
        let denied = |entry: &Entry, message: &str, cure: &str| {
            Problem::refusal(entry.span(), message, "not allowed")
                .about(Topic::Denied, Impact::Refusal)
                .cure(cure)
        };
        // The status of a live object shows what its own operator makes of a zero.
        let refuses_zero = !self.object.is_live()
            && version.is_some_and(|version| version < FIRST_WITH_LOG_LEVEL_ZERO);
        let levels = i128::from(refuses_zero)..=10;
        let level = root.entry_at("spec.logLevel").filter(
            |entry| matches!(entry.node.value, Value::Int(level) if !levels.contains(&level)),
        );
        let sizing = root
            .entry_at("spec.autoSizingReserved")
            .filter(|entry| entry.node.value == Value::Bool(true));
        let is_reserved = self
            .settings
            .root
            .at("systemReserved")
            .is_some_and(|reserved| !reserved.entries().is_empty());
        let refusals = [
            level.map(|entry| {
                let message = format!("`logLevel` must be from {} to 10", levels.start());
                denied(entry, &message, "Choose a level in that range.")
            }),
            sizing.filter(|_| is_reserved).map(|entry| {
                denied(
                    entry,
                    "`autoSizingReserved` and `systemReserved` cannot be set together",
                    "Remove one of the two.",
                )
            }),
        ];
        refusals.into_iter().flatten().chain(self.misplaced_keys()).collect()
    }

    /// Keys that the kind does not have were meant to go under `spec.kubeletConfig`.
    fn misplaced_keys(&self) -> impl Iterator<Item = Problem> {
        let in_spec = self.object.root.at("spec").into_iter().flat_map(Node::entries);
        let misplaced_keys = in_spec
            .filter(|entry| !SPEC_KEYS.contains(&entry.key.as_str()))
            .chain(self.object.root.entry("kubeletConfig"));
        misplaced_keys.map(|entry| {
            let message = format!("`{}` has no effect on the kubelet in this position", entry.key);
            let cure = match poolkeeper_source::nearest(&entry.key, SPEC_KEYS) {
                Some(meant) if meant != entry.key => format!("Write `{meant}`."),
                _ => "Put the kubelet's settings under `spec.kubeletConfig`.".to_owned(),
            };
            Problem::refusal(entry.key_span, message, "not a valid field here")
                .about(Topic::Ignored, Impact::Risk)
                .cure(cure)
        })
    }
}

pub(super) fn no_settings() -> Document {
    Document::of_tree(Tree::of_json(&serde_json::json!({})))
}
