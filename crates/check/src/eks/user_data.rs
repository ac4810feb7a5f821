//! A launch template's or a node class's user data: MIME, nodeadm, scripts and Bottlerocket's TOML.

use poolkeeper_model::Given;
use poolkeeper_model::eks::UserData;
use poolkeeper_source::{Span, data_url};

use super::account::Account;
use super::documents::{self, has_placeholder, marked};
use crate::mime;
use crate::pattern::Pattern;
use crate::reader::KubeletTexts;
use crate::resources::{Data, Item, Text};

const MAX_BYTES: usize = 1 << 20;
const CLUSTER_FIELDS: [&str; 4] = ["name", "apiServerEndpoint", "certificateAuthority", "cidr"];
/// A script that joins a cluster, or fetches something that may, has one of these.
const JOIN_WORDS: [&str; 9] = [
    "nodeadm",
    "bootstrap",
    "Bootstrap",
    "kubelet",
    "api-server",
    "curl",
    "wget",
    "s3 cp",
    "#include",
];

static MAX_PODS: Pattern = Pattern::new(
    &["maxPods", "max-pods"],
    r#"(?m)^[^#\n]*?(?:maxPods"?:|max-pods"?[ =]+)\s*"?(\d+)"#,
);
static SCRIPT_CALL: Pattern =
    Pattern::new(&["bootstrap.sh"], r"(?m)^\s*(?:sudo |exec |bash |sh )*/etc/eks/bootstrap\.sh\b");
static NODEADM_CALL: Pattern = Pattern::new(&["nodeadm"], r"(?m)^[^#\n]*nodeadm");
static SCRIPT_FLAGS: Pattern = Pattern::new(
    &["--kubelet-extra-args"],
    r#"(?m)^[^#\n]*--kubelet-extra-args[ =]+(?:'([^']*)'|"([^"]*)")"#,
);
/// An unknown piece that stands for whole lines, or for all of the kubelet's flags.
static UNKNOWN_FLAGS: Pattern = Pattern::new(
    &[documents::MARK],
    r#"(?m)^\s*\$UNKNOWN\d+_\s*$|(?:kubelet-extra-args|flags"?:)[ =\["']*\$UNKNOWN"#,
);

/// User data, split into its parts.
#[derive(Default)]
pub(super) struct Content {
    span: Option<Span>,
    is_mime: Option<bool>,
    parts: Vec<Part>,
    /// Some parts could not be read at all.
    is_partial: bool,
}

struct Part {
    value: Item,
    /// The value with marks for what is unknown.
    text: String,
    is_node_config: bool,
}

impl Content {
    /// Reads a launch template's `user_data`, which is in base64.
    pub fn of_template(encoded: &Item, account: &Account) -> Content {
        let unread = Content { span: Some(encoded.span), is_partial: true, ..Content::default() };
        let plain = encoded.made_from.as_deref();
        let config = account
            .linked(plain.unwrap_or(encoded))
            .find(|source| source.kind.ends_with("cloudinit_config"));
        if let Some(config) = config.filter(|_| encoded.known().is_none()) {
            let Some(parts) = config.at("part").all() else { return unread };
            let part = |part: &Item| {
                let is_node_config = part
                    .at("content_type")
                    .known()
                    .is_some_and(|kind| kind.starts_with(mime::NODE_CONFIG_TYPE));
                Some(Part::new(part.at("content").item()?.clone(), is_node_config))
            };
            return Content {
                is_mime: Some(true),
                parts: parts.iter().filter_map(part).collect(),
                is_partial: false,
                ..unread
            };
        }
        let decoded =
            encoded.known().and_then(|text| data_url::decode_base64(text, MAX_BYTES).ok());
        match (decoded, plain) {
            _ if encoded.is_sensitive => unread,
            (Some(text), _) => {
                Content::of_text(&Item { data: Data::Text(Text::of(text)), ..encoded.clone() })
            }
            (_, Some(plain)) => Content::of_text(&Item { span: encoded.span, ..plain.clone() }),
            _ => unread,
        }
    }

    pub fn of_text(value: &Item) -> Content {
        let (span, text) = (Some(value.span), value.text().map(marked).unwrap_or_default());
        if !mime::is_multipart(&text) {
            let has_known_start =
                value.text().is_some_and(|text| !text.known_start().trim().is_empty());
            // Headers may come in any order, so a text that names a boundary may still be MIME.
            let is_mime = (has_known_start && !text.contains("multipart/")).then_some(false);
            let is_node_config = value.made_from.is_some()
                || text.contains("node.eks.aws/") && !text.trim_start().starts_with('#');
            let parts = Vec::from_iter(
                (!text.trim().is_empty()).then(|| Part::new(value.clone(), is_node_config)),
            );
            return Content { span, is_mime, parts, is_partial: value.text().is_none() };
        }
        let all = mime::parts(&text);
        let part = |part: &mime::Part| {
            let body = &text[part.body.clone()];
            let body = if part.is_base64 {
                data_url::decode_base64(body, MAX_BYTES).ok()?
            } else {
                body.to_owned()
            };
            Some(Part::new(Item::new(Data::Text(Text::of(body)), value.span), part.is_node_config))
        };
        let parts = Vec::from_iter(all.iter().filter_map(part));
        Content {
            span,
            is_mime: Some(true),
            is_partial: parts.len() < all.len() || parts.is_empty(),
            parts,
        }
    }

    pub fn facts(&self, account: &Account) -> UserData {
        let has = |words: &[&str]| {
            self.parts.iter().any(|part| words.iter().any(|word| part.text.contains(word)))
        };
        let (configs, scripts): (Vec<_>, Vec<_>) =
            self.parts.iter().partition(|part| part.is_node_config);
        let may_join = |part: &&Part| {
            has_placeholder(&part.text) || JOIN_WORDS.iter().any(|word| part.text.contains(word))
        };
        let is_closed = !self.is_partial && !scripts.iter().any(may_join);
        let parsed = configs
            .iter()
            .map(|part| documents::parse(&part.value, account.graph))
            .collect::<Option<Vec<_>>>();
        let is_missing = |field: &&str| {
            parsed.as_ref().is_some_and(|all| {
                all.iter().flatten().all(|config| config.at("spec.cluster").at(field).is_absent())
            })
        };
        UserData {
            span: self.span,
            texts: self.parts.iter().map(|part| part.value.given(part.text.clone())).collect(),
            is_plain: self.is_mime == Some(false),
            is_empty: !self.is_partial && self.parts.is_empty(),
            lacks_join_command: is_closed && configs.is_empty(),
            has_node_config: !configs.is_empty(),
            missing_fields: CLUSTER_FIELDS
                .into_iter()
                .filter(|_| is_closed)
                .filter(is_missing)
                .collect(),
            bootstrap_script: scripts
                .iter()
                // A script that names both may choose by the image.
                .find(|part| SCRIPT_CALL.is_match(&part.text) && !NODEADM_CALL.is_match(&part.text))
                .map(|part| part.value.span),
            toml_error: self.toml_error(),
            may_set_proxy: self.is_partial || has(&["proxy", "PROXY"]),
            may_hide_flags: self.is_partial
                || self.parts.iter().any(|part| UNKNOWN_FLAGS.is_match(&part.text)),
            ignored_inputs: Vec::new(),
        }
    }

    /// The error's words never quote the text, which may hold secrets.
    fn toml_error(&self) -> Option<String> {
        if self.is_mime == Some(true) {
            return Some("this is a MIME document".to_owned());
        }
        let text = &self.parts.first()?.text;
        let error = text.parse::<toml::Table>().err()?;
        let is_repeated = error.message().contains("duplicate");
        let is_script = text.trim_start().starts_with("#!");
        let words = if is_repeated {
            "a key or a table is defined twice"
        } else if is_script {
            "this is a shell script"
        } else {
            "cannot be parsed"
        };
        (is_repeated || is_script || !has_placeholder(text)).then(|| words.to_owned())
    }

    /// Whether it may give the nodes labels or taints.
    pub fn may_set_labels(&self) -> bool {
        let may_set = |part: &Part| {
            has_placeholder(&part.text)
                || ["label", "aint"].iter().any(|word| part.text.contains(word))
        };
        self.is_partial || self.parts.iter().any(may_set)
    }

    pub fn max_pods(&self) -> Option<Given<i64>> {
        self.parts.iter().rev().find_map(|part| {
            let written = part
                .value
                .made_from
                .as_deref()
                .and_then(|config| config.at("spec.kubelet.config.maxPods").placed());
            written.or_else(|| {
                Some(
                    part.value.given(
                        MAX_PODS.for_text(&part.text)?.captures_iter(&part.text).last()?[1]
                            .parse()
                            .ok()?,
                    ),
                )
            })
        })
    }

    /// The kubelet settings in it, if there are any.
    pub fn kubelet_texts(&self, name: &str) -> Option<KubeletTexts> {
        let configs =
            self.parts.iter().filter(|part| part.is_node_config && part.text.contains("kubelet"));
        let node_configs = Vec::from_iter(configs.map(|part| (part.value.span, part.text.clone())));
        let flags = self.parts.iter().find_map(|part| {
            let found = SCRIPT_FLAGS.for_text(&part.text)?.captures(&part.text)?;
            let words = found.get(1).or(found.get(2))?.as_str().split_whitespace();
            // The shell fills in variables, and may take quotes and backslashes away.
            let plain = Vec::from_iter(
                words.clone().take_while(|word| !word.contains(['$', '`', '\\', '"', '\''])),
            );
            let is_cut = plain.len() < words.count();
            let kept = plain.iter().filter(|word| !is_cut || word.contains('='));
            Some((part.value.span, Vec::from_iter(kept.copied()).join(" ")))
        });
        let flags = flags.or_else(|| self.bottlerocket_labels());
        (!node_configs.is_empty() || flags.is_some()).then_some(KubeletTexts {
            name: name.to_owned(),
            span: self.span?,
            runs_nodeadm: !node_configs.is_empty(),
            node_configs,
            flags,
            settings: None,
            version: None,
            pool: None,
        })
    }

    /// Bottlerocket gives the kubelet its labels as a flag.
    fn bottlerocket_labels(&self) -> Option<(Span, String)> {
        let part = self.parts.first().filter(|part| part.text.contains("node-labels"))?;
        let table = part.text.parse::<toml::Table>().ok()?;
        let labels = table.get("settings")?.get("kubernetes")?.get("node-labels")?.as_table()?;
        let is_plain = |text: &str| !text.contains(['$', ',', '=', ' ', '"', '\'', '\\']);
        let pairs = labels.iter().filter_map(|(key, value)| {
            let value = value.as_str().filter(|value| is_plain(key) && is_plain(value))?;
            Some(format!("{key}={value}"))
        });
        let list = Some(Vec::from_iter(pairs).join(",")).filter(|list| !list.is_empty())?;
        Some((part.value.span, format!("--node-labels={list}")))
    }

    /// Moves the place of the whole to the input that a module made it from.
    pub fn placed_at(mut self, span: Span) -> Content {
        self.span = Some(span);
        self.parts.iter_mut().for_each(|part| part.value.span = span);
        self
    }
}

impl Part {
    fn new(mut value: Item, is_node_config: bool) -> Part {
        if value.is_sensitive {
            value.data = Data::Text(Text::unknown());
        }
        Part { text: value.text().map(marked).unwrap_or_default(), value, is_node_config }
    }
}
