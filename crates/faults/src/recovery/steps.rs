//! The steps that recover from a bad render, with the cluster's own names.

use std::collections::BTreeMap;

use poolkeeper_kubelet::Topic;
use poolkeeper_model::evidence::RecoveryStep;
use poolkeeper_model::openshift::{AssignedNode, MachinePool, Render};

use crate::Fault;
use crate::catalog::{built_in, of_topic};
use crate::shared::kubelet::kernel_defaults;

pub(super) const PARTIAL_RENDER: &str = "rollout/partial-render";

/// The nodes that are down in the middle of their update. A node that finished its update had a
/// working kubelet afterwards.
pub(super) fn dead_nodes(render: &Render) -> impl Iterator<Item = &AssignedNode> {
    render.nodes.iter().filter(|node| {
        render.worst_problem.is_some() && node.not_ready.is_some() && node.previous.is_some()
    })
}

fn step(text: impl Into<String>, commands: impl IntoIterator<Item = String>) -> RecoveryStep {
    RecoveryStep { text: text.into(), commands: commands.into_iter().collect() }
}

pub(super) fn of(pool: &MachinePool, render: &Render, fault: &Fault) -> Vec<RecoveryStep> {
    let patch = |is_paused: bool| {
        let pool = plain(&pool.name, "POOL");
        format!(r#"oc patch mcp/{pool} --type merge -p '{{"spec":{{"paused":{is_paused}}}}}'"#)
    };
    let pause = pool
        .paused
        .is_none()
        .then(|| step("Pause the pool, so that it updates no more nodes.", [patch(true)]));
    let check = step(
        "Continue only when this command finds nothing wrong with the rendered MachineConfig that \
        the pool targets.",
        [built_in(PARTIAL_RENDER).confirm.to_owned()],
    );
    let steps = [
        pause,
        restore_desired_config(render),
        render.is_target.then(|| correct_source(pool, fault)),
        Some(check),
    ];
    let unpause = step("Unpause the pool.", [patch(false)]);
    steps.into_iter().flatten().chain(repair_dead_nodes(render, fault)).chain([unpause]).collect()
}

/// A pool does not change the desired render of a node that is down, so the user must.
fn restore_desired_config(render: &Render) -> Option<RecoveryStep> {
    let sent = render.nodes.iter().filter(|_| render.worst_problem.is_some());
    let commands = Vec::from_iter(by_previous(sent).into_iter().map(|(previous, nodes)| {
        format!("oc annotate node {nodes} --overwrite machineconfiguration.openshift.io/desiredConfig={previous}")
    }));
    (!commands.is_empty()).then(|| {
        step(
            "Point each affected node back at the rendered MachineConfig that it ran before.",
            commands,
        )
    })
}

fn correct_source(pool: &MachinePool, fault: &Fault) -> RecoveryStep {
    const KEEP: &str = "Never delete a rendered MachineConfig.";
    let watch = format!(
        "oc get mcp/{} -o jsonpath='{{.spec.configuration.name}}'",
        plain(&pool.name, "POOL")
    );
    match &pool.source {
        _ if fault == of_topic(Topic::KernelDefaults) => step(
            format!(
                "Give the pool a MachineConfig that sets {} in /etc/sysctl.d, or remove \
                `protectKernelDefaults`. {KEEP}",
                kernel_defaults()
            ),
            [],
        ),
        Some(source) if fault.id == PARTIAL_RENDER => step(
            format!(
                "Wait until the pool targets a rendered MachineConfig that has all the settings of \
                {source}. {KEEP}"
            ),
            [watch],
        ),
        Some(source) => step(
            format!(
                "Correct {source} in a single edit, and wait until the pool targets a new rendered \
                MachineConfig. {KEEP}"
            ),
            [
                format!("oc edit {}/{}", source.kind.to_lowercase(), plain(&source.name, "NAME")),
                watch,
            ],
        ),
        None => step(
            format!(
                "Correct the KubeletConfig or MachineConfig that the rendered MachineConfig was \
                generated from. {KEEP}"
            ),
            [watch],
        ),
    }
}

fn repair_dead_nodes(render: &Render, fault: &Fault) -> Vec<RecoveryStep> {
    let dead = by_previous(dead_nodes(render));
    let Some(previous) = dead.keys().next() else { return Vec::new() };
    let nodes = Vec::from_iter(dead.values().map(String::as_str)).join(" ");
    let on_each =
        |command: &str| format!("for node in {nodes}; do ssh core@$node '{command}'; done");
    let repair = if fault == of_topic(Topic::KernelDefaults) {
        let settings = kernel_defaults().replace(',', "");
        step(
            "Set the sysctls on each node that is down, over SSH or from its console.",
            [on_each(&format!("sudo sysctl -w {settings}"))],
        )
    } else {
        step(
            "This command shows what changed. On each node that is down, undo those changes in \
            /etc/kubernetes/kubelet.conf, over SSH or from its console.",
            [format!(
                "oc get mc -o yaml | poolkeeper diff {previous} {} --in -",
                plain(&render.name, "RENDER")
            )],
        )
    };
    let restart = step(
        "Start the kubelet on each of those nodes, and let the machine config daemon overwrite \
        your edit with the earlier rendered MachineConfig. The node reboots.",
        [on_each("sudo touch /run/machine-config-daemon-force && sudo systemctl restart kubelet")],
    );
    let replaceable = dead_nodes(render)
        .filter(|node| !node.is_control_plane)
        .filter_map(|node| node.machine.as_deref());
    let machines = Vec::from_iter(replaceable.map(|machine| plain(machine, "MACHINE"))).join(" ");
    let replace = (!machines.is_empty()).then(|| {
        step(
            "Only if you cannot reach a worker node: delete its Machine, so that its MachineSet \
            replaces it. The data on its disks is lost.",
            [format!("oc -n openshift-machine-api delete machine.machine.openshift.io {machines}")],
        )
    });
    [repair, restart].into_iter().chain(replace).collect()
}

/// Maps each render that nodes ran before to those nodes' names, separated by spaces.
fn by_previous<'a>(nodes: impl Iterator<Item = &'a AssignedNode>) -> BTreeMap<&'a str, String> {
    let mut groups = BTreeMap::<&str, Vec<&str>>::new();
    for (node, previous) in nodes.filter_map(|node| Some((node, node.previous.as_deref()?))) {
        groups.entry(plain(previous, "RENDER")).or_default().push(plain(&node.name, "NODE"));
    }
    groups.into_iter().map(|(previous, names)| (previous, names.join(" "))).collect()
}

/// Returns the name, or the placeholder if a shell would interpret the name.
fn plain<'a>(name: &'a str, placeholder: &'a str) -> &'a str {
    let is_plain = name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-.".contains(&byte));
    if is_plain { name } else { placeholder }
}
