//! What people wrote, KubeletConfigs and MachineConfigs, each judged as its pools would get it.

use poolkeeper_kubelet::{Impact, Layers, Main, Problem, Topic, assess};
use poolkeeper_model::KubeletSetup;

use super::cluster::Cluster;
use super::kubelet_config::{KubeletConfig, no_settings};
use super::machine_config::MachineConfig;
use super::merge::{self, OtherFiles};
use crate::objects::Object;
use crate::reading::Reading;
use crate::setup::SetupBuilder;

pub(super) struct JudgedSource<'a> {
    pub object: &'a Object,
    pub setup: KubeletSetup,
}

pub(super) fn judge<'a>(cluster: &'a Cluster<'a>, reading: &mut Reading) -> Vec<JudgedSource<'a>> {
    let mut judged = Vec::new();
    for config in &cluster.kubelet_configs {
        let setup = of_kubelet_config(cluster, config, reading);
        judged.push(JudgedSource { object: config.object, setup });
    }
    for config in cluster.machine_configs.iter().filter(|config| !config.is_render()) {
        if let Some(builder) = of_machine_config(cluster, config) {
            judged.push(JudgedSource {
                object: config.object,
                setup: cluster.setup(builder, reading),
            });
        }
    }
    judged
}

fn of_kubelet_config(
    cluster: &Cluster,
    config: &KubeletConfig,
    reading: &mut Reading,
) -> KubeletSetup {
    let pools = cluster.pools.iter().filter(|pool| config.selector.matches(&pool.labels));
    let layers = OtherFiles::of(cluster, pools).with_main(Main::OpenShift(config.settings.clone()));
    let builder = SetupBuilder {
        problems: config.problems(cluster.version),
        ..SetupBuilder::new(config.object.name(), config.object.span(), layers)
    };
    let mut setup = cluster.setup(builder, reading);
    if cluster.is_patch(config) {
        downgrade_for_patch(config, &mut setup);
    }
    let is_explained = setup.problems.iter().any(|problem| problem.impact == Impact::Refusal)
        || cluster.unmatched(config).is_some();
    if let Some(entry) = config.failure().filter(|_| !is_explained) {
        let message = format!(
            "the Machine Config Operator has rejected KubeletConfig {}",
            config.object.name()
        );
        let problem = Problem::refusal(entry.span(), message, "its latest status condition");
        setup.problems.push(
            problem
                .about(Topic::Denied, Impact::Risk)
                .cure("Fix the problem that the KubeletConfig's status describes."),
        );
    }
    setup
}

/// A patch is a fragment: only what it gets wrong all by itself is certain.
fn downgrade_for_patch(patch: &KubeletConfig, setup: &mut KubeletSetup) {
    let fragment = Layers { drop_ins: vec![patch.settings.clone()], ..Layers::default() };
    let alone = assess(&fragment, setup.target);
    for problem in setup.problems.iter_mut().filter(|problem| problem.impact == Impact::Refusal) {
        if alone.iter().any(|own| own.message == problem.message && own.impact < Impact::Refusal) {
            problem.impact = Impact::Risk;
            problem.caveat = Some(
                "This KubeletConfig has no selector, so it may be a patch for another one that has \
                the missing settings."
                    .to_owned(),
            );
        }
    }
}

/// `None` if the MachineConfig has no bearing on a kubelet, or is judged with another object.
fn of_machine_config(cluster: &Cluster, config: &MachineConfig) -> Option<SetupBuilder> {
    let builder = |layers| SetupBuilder::new(config.object.name(), config.span(), layers);
    let own = config.layers(cluster.version);
    if config.is_generated() {
        let is_alone = cluster.kubelet_configs.is_empty()
            && !cluster.machine_configs.iter().any(MachineConfig::is_render);
        if !is_alone || !config.has_settings() {
            return None;
        }
    } else if !config.has_settings() && own.sysctls.values().next().is_none() {
        return None;
    }
    let pools =
        Vec::from_iter(cluster.pools.iter().filter(|pool| pool.selects(&config.object.labels())));
    if pools.is_empty() {
        let main = if config.has_settings() { own.main } else { Main::OpenShift(no_settings()) };
        return Some(builder(Layers { main, ..own }));
    }
    let other_files = OtherFiles::of(cluster, pools.iter().copied());
    let problems = Vec::from_iter(config.unread_drop_ins().filter(|_| !cluster.reads_drop_ins));
    let has_written_file =
        |pool| merge::writers(cluster, pool).iter().any(|writer| writer.is_written());
    let layers = if config.main.is_some() {
        Layers { flags: own.flags, ..other_files.with_main(own.main) }
    } else if !problems.is_empty() {
        Layers::default()
    } else if pools.iter().copied().all(has_written_file) {
        return None;
    } else if config.has_settings() {
        other_files.with_main(Main::Unseen)
    } else {
        other_files.with_main(Main::OpenShift(no_settings()))
    };
    Some(SetupBuilder { problems, ..builder(layers) })
}
