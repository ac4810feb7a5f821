//! The same manifests as a Helm chart.

use anyhow::Result;

use super::options::{Options, Switch, check_image};
use super::parts::{self, Part};

const SWITCHES: [(Switch, &str); 4] = [
    (
        Switch::Manage,
        "Add the privileged agent that changes hosts. It runs only on nodes with the label\n# \
         node-restriction.kubernetes.io/poolkeeper=manage",
    ),
    (Switch::WebhookOnly, "Install only the admission webhook, which needs no privileges"),
    (Switch::CertManager, "Use cert-manager to issue the webhook's certificate"),
    (
        Switch::PauseBadRenders,
        "Allow the webhook to pause an OpenShift MachineConfigPool that is rolling out a bad\n# \
         rendered MachineConfig",
    ),
];

/// Each file's path and text. The options are the chart's default values, and the image may be
/// empty. The chart has no Namespace, since Helm cannot own the release's namespace.
pub fn chart(options: &Options) -> Result<Vec<(String, String)>> {
    if !options.image.is_empty() {
        check_image(options.image)?;
    }
    let mut values = format!(
        "# The container image to run. Its entry point must be poolkeeper\nimage: \"{}\"\n",
        options.image
    );
    for (switch, meaning) in SWITCHES {
        let is_on = options.switches.contains(&switch);
        values += &format!("# {meaning}\n{}: {is_on}\n", value_name(switch));
    }
    let about =
        include_str!("../../chart/Chart.yaml").replace("$VERSION", env!("CARGO_PKG_VERSION"));
    let mut files = vec![
        ("Chart.yaml".to_owned(), about),
        ("values.yaml".to_owned(), values),
        (
            "values.schema.json".to_owned(),
            include_str!("../../chart/values.schema.json").to_owned(),
        ),
    ];
    let all = parts::contents()?.into_iter().chain([parts::helm_hook()]);
    files.extend(all.map(|part| (format!("templates/{}.yaml", part.name), template(&part))));
    Ok(files)
}

fn value_name(switch: Switch) -> &'static str {
    match switch {
        Switch::Manage => "manage",
        Switch::WebhookOnly => "webhookOnly",
        Switch::CertManager => "certManager",
        Switch::PauseBadRenders => "pauseBadRenders",
    }
}

fn choice(switch: Switch, on: &str, off: &str) -> String {
    format!("{{{{ if .Values.{} }}}}{on}{{{{ else }}}}{off}{{{{ end }}}}", value_name(switch))
}

fn template(part: &Part) -> String {
    let image = "{{ required `set image to an image of poolkeeper` .Values.image }}";
    let text = part.fill(image, "{{ .Release.Namespace }}", choice);
    let Some((switch, is_on)) = part.only else { return text };
    let not = if is_on { "" } else { "not " };
    format!("{{{{- if {not}.Values.{} }}}}\n{text}{{{{- end }}}}\n", value_name(switch))
}
