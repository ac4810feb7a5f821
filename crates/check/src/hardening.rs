//! Hardening for the kubelets that were read: a tailoring from its file, and a change in the form
//! that a kubelet's platform takes.

use std::path::Path;

use poolkeeper_kubelet::hardening::{
    Channel, File, KubeletConfig, Policy, Remedy, SYSCTL_FILE, remedy,
};
use poolkeeper_kubelet::{Distribution, Main, Target};
use poolkeeper_model::KubeletSetup;
use poolkeeper_model::openshift::SettingsSource;
use poolkeeper_source::{Input, Sources, SyntaxError, Unread, manifest};

const DROP_IN: &str = "99-hardening.conf";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    DropIn,
    OpenShift,
    Gke,
}

/// A validated remedy, ready to print.
#[derive(Debug)]
pub struct Change {
    pub form: Form,
    pub remedy: Remedy,
    /// The file that holds the kubelet's settings is last. The list is empty if nothing can be
    /// fixed.
    pub files: Vec<File>,
    /// How to apply the files, line by line.
    pub instructions: Vec<String>,
}

pub fn read_tailoring(path: &Path) -> Result<Policy, Unread> {
    let input = Input { path: path.to_owned(), is_named: true };
    let (text, encoding) = input.text().map_err(|error| Unread::new(path, error))?;
    let mut sources = Sources::default();
    let id = sources.add(path, text, encoding);
    let file = &sources[id];
    let located = |error: SyntaxError| {
        Unread::new(path, format!("line {}: {error}", file.position(error.span.start).line))
    };
    match &manifest::documents(file).collect::<Result<Vec<_>, _>>().map_err(located)?[..] {
        [] => Ok(Policy::default()),
        [root] => Policy::tailored(root).map_err(located),
        _ => Err(Unread::new(
            path,
            "a tailoring file must contain one document, but this file has several",
        )),
    }
}

/// Without a `form`, the kubelet's platform decides. `pool` names an OpenShift pool that the
/// input does not.
pub fn change(
    setup: &KubeletSetup,
    policy: &Policy,
    form: Option<Form>,
    pool: Option<&str>,
    sources: &Sources,
) -> Result<Change, String> {
    let is_openshift = setup.target.distribution == Distribution::OpenShift;
    let form = form.unwrap_or(if is_openshift { Form::OpenShift } else { Form::DropIn });
    let remedy_for = |target, channel| {
        remedy(&setup.layers, target, policy, &channel).map_err(|problem| {
            format!("{} must be valid before it can be hardened: {}", setup.name, problem.message)
        })
    };
    let (remedy, files, instructions) = match form {
        Form::DropIn => {
            let remedy = remedy_for(setup.target, Channel::DropIn)?;
            let name = drop_in_name(setup, sources);
            let files = remedy.sysctl_file().into_iter().chain([remedy.drop_in(&name)]).collect();
            let instructions = for_drop_in(setup, &remedy, &name);
            (remedy, files, instructions)
        }
        Form::OpenShift => {
            let pool =
                pool.or(setup.delivery.as_ref().and_then(|delivery| delivery.pool.as_deref()));
            let settings_source = settings_source(setup, pool)?;
            let target = Target { distribution: Distribution::OpenShift, ..setup.target };
            let remedy = remedy_for(target, Channel::OpenShift(settings_source.settings()))?;
            if pool.is_none() && remedy.sysctls.is_some() {
                return Err(
                    "the change needs a MachineConfig, so name its pool with --pool".to_owned()
                );
            }
            let pool = pool
                .filter(|name| {
                    name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-.".contains(&byte))
                })
                .unwrap_or("POOL");
            let files = vec![remedy.openshift_objects(pool, &settings_source)];
            (remedy, files, for_openshift(pool))
        }
        Form::Gke => {
            let remedy = remedy_for(setup.target, Channel::Gke)?;
            let files = vec![remedy.gke_system_config()];
            (remedy, files, for_gke())
        }
    };
    Ok(match remedy.fixed.is_empty() {
        true => Change { form, remedy, files: Vec::new(), instructions: Vec::new() },
        false => Change { form, remedy, files, instructions },
    })
}

fn settings_source(setup: &KubeletSetup, pool: Option<&str>) -> Result<KubeletConfig, String> {
    match (setup.delivery.as_ref().map(|delivery| &delivery.settings_source), pool) {
        (Some(SettingsSource::KubeletConfig(settings_source)), _) => Ok(settings_source.clone()),
        (Some(SettingsSource::MachineConfig(name)), _) => Err(format!(
            "MachineConfig {name} writes the pool's whole kubelet.conf, so a KubeletConfig would \
            have no effect; use --form drop-in, and merge the settings into that kubelet.conf"
        )),
        (Some(SettingsSource::Unseen), _) => Err(format!(
            "{} may come from a KubeletConfig that is not in the input, and a new KubeletConfig \
            would replace it; pass the whole output of `oc get mcp,mc,kubeletconfig -o yaml`",
            setup.name
        )),
        (_, Some(pool)) => Ok(KubeletConfig::copy_for(pool, serde_json::Value::Null)),
        (_, None) => Err("name the MachineConfigPool with --pool".to_owned()),
    }
}

/// The change must sort after every drop-in that there is.
fn drop_in_name(setup: &KubeletSetup, sources: &Sources) -> String {
    let spans = setup.layers.drop_ins.iter().filter_map(|drop_in| drop_in.root.span);
    let names = spans.filter_map(|span| sources[span.file].path.file_name()?.to_str());
    match names.filter(|name| name.ends_with(".conf")).max().filter(|&last| last >= DROP_IN) {
        Some(last) => format!("{}_hardening.conf", last.trim_end_matches(".conf")),
        None => DROP_IN.to_owned(),
    }
}

fn for_drop_in(setup: &KubeletSetup, remedy: &Remedy, name: &str) -> Vec<String> {
    let sysctls = remedy.sysctls.as_ref().map(|_| {
        format!(
            "FIRST install {SYSCTL_FILE} and run `sysctl --system`. Without that file, the kubelet \
            fails to start after the next reboot."
        )
    });
    let place = match setup.layers.main {
        Main::Nodeadm => {
            "Merge the settings into `spec.kubelet.config` of the pool's NodeConfig.".to_owned()
        }
        _ if setup.target.reads_drop_ins() => format!(
            "Save the settings as {name} in the kubelet's --config-dir, and restart the kubelet."
        ),
        _ => "This kubelet version does not read drop-in files. Merge the settings into its main \
            configuration file, and restart the kubelet."
            .to_owned(),
    };
    sysctls.into_iter().chain([place]).collect()
}

fn for_openshift(pool: &str) -> Vec<String> {
    let patch = |is_paused: bool| {
        format!(r#"  oc patch mcp/{pool} --type merge -p '{{"spec":{{"paused":{is_paused}}}}}'"#)
    };
    vec![
        "Apply this file while the pool is paused, so that no node gets only part of the change:"
            .to_owned(),
        patch(true),
        "  oc apply -f THIS_FILE".to_owned(),
        "Unpause the pool only when this command reports nothing but the pause:".to_owned(),
        "  oc get clusterversion,mcp,mc,kubeletconfig,nodes -o yaml | poolkeeper check -"
            .to_owned(),
        patch(false),
    ]
}

fn for_gke() -> Vec<String> {
    vec![
        "Add the pool's current node system configuration to this file, then run this command. GKE \
        recreates the nodes:".to_owned(),
        "  gcloud container node-pools update POOL --cluster CLUSTER --system-config-from-file THIS_FILE".to_owned(),
    ]
}
