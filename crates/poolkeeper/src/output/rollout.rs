//! Pools, their history and their plans, for people.

use kube::ResourceExt;
use poolkeeper_cluster::status::some_of;
use poolkeeper_cluster::webhook::{Probe, Reachability};
use poolkeeper_cluster::{
    Disruption, GATE_STUCK, HistoryEntry, Milestone, NO_REVISION, NodeState, Pool, PoolRevision,
    Rollout,
};
use poolkeeper_operator::plan::{Eviction, Group, Plan};
use poolkeeper_operator::problems::Problem;
use poolkeeper_source::printable::safe;

use super::text::{BOLD, GREEN, RED, YELLOW, command, count, field, left_out, paint, wrap};

/// The first row is the heading.
fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>, indent: &str) -> String {
    let rows: Vec<_> = rows.into_iter().map(|row| row.map(|cell| safe(&cell))).collect();
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; N] = std::array::from_fn(width);
    let line = |row: &[String; N]| {
        let cells: String =
            row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}   ")).collect();
        format!("{indent}{}\n", cells.trim_end())
    };
    rows.iter().map(line).collect()
}

pub fn status(pools: &[Pool], nodes: &[NodeState]) -> String {
    if pools.is_empty() {
        return "the cluster has no Pool\n".to_owned();
    }
    let mut text = pools.iter().map(pool).collect::<Vec<_>>().join("\n");
    if !nodes.is_empty() {
        let heading = ["NODE", "REVISION", "LAST ATTEMPT", "NOTE"].map(String::from);
        text += &format!("\n{}", table([heading].into_iter().chain(nodes.iter().map(node)), "  "));
    }
    text
}

/// Each problem is followed by an empty line.
pub fn problems(problems: &[Problem]) -> String {
    let mut text = String::new();
    for problem in problems {
        text.extend(wrap(&problem.message, 0).iter().map(|line| paint(RED, line) + "\n"));
        for (at, advice) in problem.next.iter().enumerate() {
            text += &field(if at == 0 { "next" } else { "" }, &advice.text);
            text += &command("", &format!("  {}", advice.command));
        }
        text.push('\n');
    }
    text
}

pub fn webhook(probe: &Probe) -> String {
    let colour = match probe.state {
        Reachability::Reached => GREEN,
        Reachability::NotReached => RED,
        Reachability::NotInstalled | Reachability::Unknown => YELLOW,
    };
    format!("\n{}  {}\n", paint(BOLD, "webhook"), paint(colour, &safe(&probe.message)))
}

fn pool(pool: &Pool) -> String {
    let name = safe(&pool.name_any());
    let Some(status) = &pool.status else {
        return format!("{}  the operator has not processed this Pool yet\n", paint(BOLD, &name));
    };
    let rollout = &status.rollout;
    let colour = match (status.needs_attention(), status.state.as_str()) {
        (true, _) => RED,
        (_, "Updated" | "Observing") => GREEN,
        _ => YELLOW,
    };
    let mut text = format!(
        "{}  {}  {} of {} updated, {} unavailable\n",
        paint(BOLD, &name),
        paint(colour, &safe(&status.state)),
        status.updated_nodes,
        count(status.nodes, "node"),
        status.unavailable_nodes,
    );
    text += &field("now", &status.message);
    for gate in status.gates.iter().flat_map(|gates| &gates.closed).take(3) {
        text += &field(
            "gate",
            &format!("{} is waiting for gate {}: {}", gate.node, gate.gate, gate.why()),
        );
        text.extend(gate.cause.iter().map(|cause| field("cure", &cause.cure)));
    }
    if let Some(target) = &rollout.target {
        let pinned = if pool.spec.pinned_revision.is_some() { ", pinned" } else { "" };
        let paused = if pool.spec.paused { ", paused" } else { "" };
        text += &field("target", &format!("{}{pinned}{paused}", described(target)));
    }
    if let Some(last_good) =
        rollout.last_good.as_ref().filter(|_| rollout.last_good != rollout.target)
    {
        text += &field("last good", described(last_good));
    }
    let notes = status.conditions.iter().filter(|condition| condition.type_ != GATE_STUCK).filter(
        |condition| condition.type_ != "Updated" && !status.message.contains(&condition.message),
    );
    text.extend(notes.map(|condition| field("note", &condition.message)));
    if Some(status.observed_generation) != pool.metadata.generation {
        text += &field("note", "the operator has not processed the latest change to this Pool yet");
    }
    text += &super::growth::fields(&name, status);
    if let Some(halt) = rollout.halt() {
        text.extend(halt.cause.iter().map(|cause| field("cure", &cause.cure)));
        text += &field(
            "next",
            "Fix the NodeConfig. You can also roll back (undo), or fix the node and try again \
             (retry):",
        );
        text += &command("", &format!("poolkeeper rollout undo {name}"));
        text += &command("", &format!("poolkeeper rollout retry {name}"));
    } else if !rollout.failed_probes.is_empty() {
        let next = "Fix what stops pods from working on that node, and the rollout tries the node \
                    again. To continue without probe pods, run:";
        let patch = r#"'{"spec":{"rollout":{"skipProbes":true}}}'"#;
        text += &field("next", next);
        text += &command("", &format!("kubectl patch pool {name} --type merge -p {patch}"));
    }
    text
}

/// The bare name `none` would read as "there is no revision".
pub fn described(revision: &str) -> &str {
    if revision == NO_REVISION { "none (the nodes' own settings)" } else { revision }
}

fn node(state: &NodeState) -> [String; 4] {
    let report = state.status.clone().unwrap_or_default();
    let attempt = report.attempt.as_ref();
    let note = (report.unmanageable.as_deref())
        .or(state.status.is_none().then_some("no agent has reported"))
        .or(report.diagnosis.as_ref().map(|diagnosis| diagnosis.cause.id.as_str()))
        .or(report.is_kubelet_down().then_some("the kubelet is down"))
        .or(report.drift())
        .or(attempt.and_then(|attempt| attempt.message.as_deref()));
    let phase = attempt.map_or("-".to_owned(), |attempt| format!("{:?}", attempt.phase));
    [state.name_any(), report.revision().to_owned(), phase, note.unwrap_or_default().to_owned()]
}

pub(super) fn outcome(rollout: &Rollout, adoption: &HistoryEntry) -> &'static str {
    match adoption.reached {
        _ if rollout.failure_of(&adoption.revision).is_some() => "failed",
        Milestone::Canary => "unproven",
        Milestone::Proven => "proven",
        Milestone::Complete if rollout.awaits_nodes && adoption.revision == rollout.target() => {
            "proven"
        }
        Milestone::Complete => "complete",
    }
}

/// The NodeConfigs that first made a revision, each with its generation.
pub(super) fn sources<'a>(
    revision: &str,
    all: &'a [PoolRevision],
) -> impl Iterator<Item = &'a poolkeeper_cluster::Source> {
    let found = all.iter().find(|stored| stored.metadata.name.as_deref() == Some(revision));
    found.into_iter().flat_map(|stored| &stored.spec.sources)
}

pub fn history(rollout: &Rollout, revisions: &[PoolRevision]) -> String {
    let row = |adoption: &HistoryEntry| {
        let mark =
            if Some(&adoption.revision) == rollout.target.as_ref() { " (target)" } else { "" };
        let sources = some_of(
            sources(&adoption.revision, revisions)
                .map(|source| format!("{}@{}", source.name, source.generation)),
        );
        [
            adoption.revision.clone(),
            adoption.at.0.to_string(),
            format!("{}{mark}", outcome(rollout, adoption)),
            sources,
        ]
    };
    let heading = ["REVISION", "ADOPTED", "OUTCOME", "NODECONFIGS"].map(String::from);
    table([heading].into_iter().chain(rollout.history.iter().map(row)), "")
}

pub fn plans(plans: &[Plan]) -> String {
    plans.iter().map(plan).collect::<Vec<_>>().join("\n")
}

fn plan(plan: &Plan) -> String {
    let headline = match &plan.to {
        Some(_) if plan.errors.is_empty() && plan.awaits_agents => {
            paint(YELLOW, "cannot tell what would change")
        }
        Some(to) if plan.errors.is_empty() && plan.groups.is_empty() => {
            format!("no node would change ({to})")
        }
        Some(to) if plan.errors.is_empty() => safe(&format!("{} -> {to}", plan.from)),
        _ => paint(RED, "the revision is invalid, so no node would change"),
    };
    let mut text = format!("{}  {headline}\n", paint(BOLD, &safe(&plan.pool)));
    text.extend(plan.errors.iter().map(|error| field("error", error)));
    text.extend(plan.groups.iter().map(group));
    text += &evictions(&plan.evictions);
    text.extend(plan.notes.iter().map(|note| field("note", note)));
    text.extend(plan.upgrade.as_ref().map(super::upgrade::plan));
    text
}

fn evictions(evictions: &[Eviction]) -> String {
    const SHOWN: usize = 50;
    let (blocking, evicted): (Vec<_>, Vec<_>) =
        evictions.iter().partition(|eviction| eviction.obstacle.is_some());
    let mut text = String::new();
    for (pods, verb) in [(evicted, "would be evicted"), (blocking, "would block a drain")] {
        if pods.is_empty() {
            continue;
        }
        text += &format!("  {} {verb}\n", count(pods.len(), "pod"));
        let rows = pods.iter().take(SHOWN).map(|Eviction { node, pod, obstacle }| {
            [pod.clone(), node.clone(), obstacle.clone().unwrap_or_default()]
        });
        text += &table(rows, "    ");
        text.extend(left_out(pods.len(), SHOWN).map(|line| format!("    {line}\n")));
    }
    text
}

fn group(group: &Group) -> String {
    let work = match group.disruption {
        Disruption::Restart => "a kubelet restart",
        Disruption::Drain => "a drain and a restart",
        Disruption::Reboot => "a drain and a reboot",
    };
    let rows = group.edits.iter().map(|edit| {
        let [before, after] =
            [&edit.before, &edit.after].map(|value| value.as_deref().unwrap_or("unset"));
        [
            edit.name.clone(),
            format!("{before} -> {after}"),
            format!("{:?}", edit.needs).to_lowercase(),
        ]
    });
    let heading =
        format!("{work} on {}: {}", count(group.nodes.len(), "node"), some_of(&group.nodes));
    format!("  {}\n{}", safe(&heading), table(rows, "    "))
}
