//! One pool, from the objects that write its kubelet.conf to its renders and their nodes.

use poolkeeper_kubelet::hardening::KubeletConfig;
use poolkeeper_kubelet::{Impact, Problem, Topic, Values, openshift};
use poolkeeper_model::KubeletSetup;
use poolkeeper_model::openshift::{
    MachinePool, Render, SettingsSource, Shadowed, Source, pool_of_render,
};

use super::cluster::Cluster;
use super::machine_config::MachineConfig;
use super::merge::{self, Author, Writer};
use super::pool::{Origin, Pool, ROLE};
use super::shadows;
use super::sources::JudgedSource;
use crate::objects::{Fields, Object};

pub(super) struct RenderHistory<'a> {
    cluster: &'a Cluster<'a>,
    pool: &'a Pool,
    /// The writers of the pool's kubelet.conf. The last one wins.
    writers: Vec<Writer<'a>>,
}

impl<'a> RenderHistory<'a> {
    pub fn of(cluster: &'a Cluster<'a>, pool: &'a Pool) -> Self {
        RenderHistory { cluster, pool, writers: merge::writers(cluster, pool) }
    }

    /// The pool, as yet without its renders.
    pub fn model(&self, sources: &[JudgedSource]) -> MachinePool {
        let winner = self.writers.last().filter(|writer| writer.is_written());
        MachinePool {
            name: self.pool.name.clone(),
            paused: self.pool.paused,
            waiting: self.pool.target.clone().filter(|target| self.has_nodes_to_send(target)),
            source: winner.map(|writer| source(writer, sources)),
            shadowed: self.shadowed(sources),
            renders: Vec::new(),
        }
    }

    fn has_nodes_to_send(&self, target: &str) -> bool {
        let pool = self.pool;
        let mut orders = self.cluster.nodes.iter().map(|node| node.desired.as_str());
        pool.has_nodes
            && pool.current_render.as_ref().is_some_and(|current_render| current_render != target)
            || orders.any(|order| order != target && pool_of_render(order) == Some(&pool.name))
    }

    fn shadowed(&self, sources: &[JudgedSource]) -> Vec<Shadowed> {
        let Some((winner, losers)) = self.writers.split_last() else { return Vec::new() };
        let is_other_source =
            |writer: &&Writer| writer.is_written() && !writer.object().is(winner.object());
        let shadowed = losers.iter().filter(is_other_source).map(|loser| Shadowed {
            source: source(loser, sources),
            winner: source(winner, sources),
            lost: shadows::lost(self.cluster, self.pool, loser, winner),
        });
        shadowed.filter(|shadowed| !shadowed.lost.is_empty()).collect()
    }

    fn renders(&self) -> impl Iterator<Item = &'a MachineConfig<'a>> + use<'a> {
        let pool = self.pool;
        self.cluster.machine_configs.iter().filter(move |config| {
            let name = config.object.name();
            pool_of_render(name) == Some(&pool.name) || pool.target.as_deref() == Some(name)
        })
    }

    /// The render that the pool names, or if it names none its newest.
    pub fn target(&self) -> Option<&'a MachineConfig<'a>> {
        match &self.pool.target {
            Some(name) => self.renders().find(|render| render.object.name() == name),
            None => self
                .renders()
                .max_by_key(|render| render.object.root.text("metadata.creationTimestamp")),
        }
    }

    pub fn blind_spot(&self) -> Option<String> {
        let pool = &self.pool.name;
        match &self.pool.target {
            Some(name) => self.target().is_none().then(|| {
                format!(
                    "{name}, the target of pool {pool}, is not in the input; add the output of `oc \
                    get mc -o yaml`"
                )
            }),
            None => (self.renders().count() > 1).then(|| {
                format!(
                    "pool {pool} is not in the input, so its newest rendered MachineConfig was \
                    assumed to be its target"
                )
            }),
        }
    }

    /// The target, then others that nodes were sent to. Old renders are never collected, so the
    /// rest do not count.
    pub fn used_renders(&self) -> Vec<&'a MachineConfig<'a>> {
        let target = self.target();
        let is_sent = |render: &&MachineConfig| {
            let name = render.object.name();
            let mut nodes = self.cluster.sent_to(name);
            match &self.pool.current_render {
                Some(current_render) => current_render != name && nodes.next().is_some(),
                None => nodes.any(|node| node.sent.previous.is_some()),
            }
        };
        let is_other =
            |render: &&MachineConfig| target.is_none_or(|own| !own.object.is(render.object));
        target.into_iter().chain(self.renders().filter(is_other).filter(is_sent)).collect()
    }

    /// Whether a node is Ready with `protectKernelDefaults` on, and with this render's sysctls.
    pub fn has_proven_sysctls(&self, render: &MachineConfig) -> bool {
        let has_ready_node =
            |other: &&MachineConfig| self.cluster.ready_node(other.object.name()).is_some();
        self.renders().filter(has_ready_node).any(|other| {
            other.protects_kernel_defaults(self.cluster.version) && other.boots_like(render)
        })
    }

    /// A node that is Ready on a render shows that our verdict on the render is too harsh.
    pub fn trust_ready_nodes(&self, render: &MachineConfig, setup: &mut KubeletSetup) {
        let ready_node = self.cluster.ready_node(&setup.name);
        if ready_node.is_some() || self.has_proven_sysctls(render) {
            setup.problems.retain(|problem| problem.topic != Topic::KernelDefaults);
        }
        let Some(ready_node) = ready_node else { return };
        for problem in setup.problems.iter_mut().filter(|problem| problem.impact == Impact::Refusal)
        {
            problem.impact = Impact::Risk;
            problem.caveat = Some(format!(
                "However, {} is Ready with this rendered MachineConfig.",
                ready_node.sent.name
            ));
        }
    }

    pub fn render(&self, config: &MachineConfig, setup: &KubeletSetup) -> Render {
        let is_target = self.target().is_some_and(|target| target.object.is(config.object));
        let may_stop_kubelet = |problem: &&Problem| {
            problem.impact > Impact::Remark && problem.topic != Topic::EvictionDefaults
        };
        let worst_problem = setup
            .problems
            .iter()
            .filter(may_stop_kubelet)
            .rev()
            .max_by_key(|problem| problem.impact)
            .cloned();
        Render {
            name: setup.name.clone(),
            span: config.span(),
            is_target,
            lacks: self.lacks(config, setup, worst_problem.as_ref().filter(|_| !is_target)),
            worst_problem,
            nodes: self.cluster.sent_to(&setup.name).map(|node| node.sent.clone()).collect(),
        }
    }

    /// The source's settings that a render lacks. A render whose `worst_problem` has since been corrected
    /// in the source was wrong, not partial.
    fn lacks(
        &self,
        render: &MachineConfig,
        setup: &KubeletSetup,
        worst_problem: Option<&Problem>,
    ) -> Values {
        let (asked, file) = match (self.writers.last().map(|writer| writer.author), &render.main) {
            (Some(Author::KubeletConfig(config)), Some((_, file))) if config.is_render_due() => {
                (config, file)
            }
            _ => return Values::default(),
        };
        let version = setup.target.version;
        let sizing = render.sizing.as_ref().map_or("", |(_, text)| text);
        let lacks = openshift::undelivered(&asked.requested(version), file, sizing, version);
        let written = render.written(version);
        let culprit = worst_problem.and_then(|problem| problem.span);
        let is_culprit =
            |name| culprit.is_some() && culprit == written.get(name).and_then(|value| value.span);
        if lacks.iter().any(|(name, _)| is_culprit(name)) { Values::default() } else { lacks }
    }

    /// Whether the object has a part in the pool's next render.
    pub fn is_made_from(&self, object: &Object) -> bool {
        self.writers.last().is_some_and(|writer| writer.object().is(object))
            || object.kind == "MachineConfig" && self.pool.selects(&object.labels())
    }

    /// A KubeletConfig that the pool inherits is left to its own pool, and copied.
    pub fn settings_source(&self) -> SettingsSource {
        match self.writers.last() {
            Some(writer @ Writer { author: Author::KubeletConfig(config), .. }) => {
                SettingsSource::KubeletConfig(match writer.is_inherited_by(self.pool) {
                    true => KubeletConfig::copy_for(&self.pool.name, config.spec()),
                    false => {
                        KubeletConfig { name: config.object.name().to_owned(), spec: config.spec() }
                    }
                })
            }
            Some(Writer { author: Author::MachineConfig(config), .. }) => {
                SettingsSource::MachineConfig(config.object.name().to_owned())
            }
            _ if self.may_have_unseen_kubelet_config() => SettingsSource::Unseen,
            _ => SettingsSource::Nothing,
        }
    }

    fn may_have_unseen_kubelet_config(&self) -> bool {
        let mut names =
            self.writers.iter().map(|writer| &writer.name).chain(&self.pool.target_sources);
        // A render alone does not say what it was made from.
        let has_only_renders = self.pool.origin != Origin::Live
            && self.writers.is_empty()
            && self.cluster.machine_configs.iter().any(MachineConfig::is_render);
        has_only_renders
            || names.any(|name| name.starts_with("99-") && name.contains("-generated-kubelet"))
    }

    /// Records this pool on a source that is meant for it, and whether the nodes run something
    /// else.
    pub fn assign_to_pool(&self, JudgedSource { object, setup }: &mut JudgedSource) {
        let pool = self.pool;
        let is_own = match self.writers.iter().find(|writer| writer.object().is(object)) {
            Some(writer) => !writer.is_inherited_by(pool),
            None => object.labels().get(ROLE) == Some(&pool.name),
        };
        let Some(delivery) =
            setup.delivery.as_mut().filter(|delivery| is_own && delivery.pool.is_none())
        else {
            return;
        };
        let loses = self
            .writers
            .last()
            .is_some_and(|writer| writer.is_written() && !writer.object().is(object));
        setup.is_superseded = loses || self.target().is_some() && object.is_live();
        delivery.pool = (pool.origin != Origin::Unnamed).then(|| pool.name.clone());
        delivery.settings_source = self.settings_source();
    }
}

fn source(writer: &Writer, sources: &[JudgedSource]) -> Source {
    let object = writer.object();
    let own = sources.iter().filter(|source| source.object.is(object));
    let (kind, is_applied) = match writer.author {
        Author::KubeletConfig(config) => {
            ("KubeletConfig", config.stored.is_live() || config.is_render_due())
        }
        Author::MachineConfig(_) | Author::Operator(_) => ("MachineConfig", true),
    };
    Source {
        kind,
        name: object.name().to_owned(),
        span: object.span(),
        is_valid: own
            .flat_map(|source| &source.setup.problems)
            .all(|problem| problem.impact < Impact::Refusal),
        is_applied,
        is_generated: !writer.is_written(),
    }
}
