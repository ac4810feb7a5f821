//! `pools` as text: a table for each cluster, or all the settings of the pools that are named.

mod aks;
mod cluster_api;
mod eks;
mod gke;
pub mod rows;
pub(super) mod table;
pub mod view;

use poolkeeper_check::Reading;
use poolkeeper_source::printable::safe;

use super::{path, text};
use rows::{Row, Source};
use view::{ClusterView, PoolView};

pub fn overview(clusters: &[ClusterView], reading: &Reading) -> String {
    let mut out = String::new();
    for cluster in clusters {
        out += &format!("{}\n", text::paint(text::BOLD, &heading(cluster, clusters)));
        let columns = cluster.pools.first().map_or(&[][..], |pool| pool.columns).iter().copied();
        let cells = |pool: &PoolView| {
            let cell = |name: &str| {
                pool.rows
                    .iter()
                    .find(|row| row.name == name)
                    .map_or("-".into(), |row| row.brief.clone())
            };
            [pool.label.clone()].into_iter().chain(columns.clone().map(cell)).collect()
        };
        let header = Vec::from_iter(["pool"].into_iter().chain(columns.clone()));
        out += &match cluster.pools.is_empty() {
            true => "  The input contains no pool of this cluster.\n".to_owned(),
            false => table::of(&header, cluster.pools.iter().map(cells).collect()),
        };
        let candidates = cluster.workloads.iter().flat_map(|workload| {
            let nowhere = workload
                .candidates
                .is_empty()
                .then(|| vec![workload.name.clone(), "no matching pool".into()]);
            let rows = workload.candidates.iter().map(|candidate| {
                let pool = format!(
                    "{}{}",
                    candidate.pool,
                    if candidate.is_certain { "" } else { " (possibly)" }
                );
                vec![
                    workload.name.clone(),
                    pool,
                    candidate.pull.into(),
                    candidate.credentials.into(),
                ]
            });
            rows.chain(nowhere)
        });
        if !cluster.workloads.is_empty() {
            out += "\n";
            out += &table::of(
                &["workload", "can run on", "pull", "credentials"],
                candidates.collect(),
            );
        }
        out += "\n";
    }
    out + &text::blind_spots(&reading.blind_spots)
        + "ROOM is how many more nodes fit in the IP ranges. A ? marks an unknown value.\nRun \
           `poolkeeper pools NAME` to see where a pool's values come from.\n"
}

fn heading(cluster: &ClusterView, all: &[ClusterView]) -> String {
    let mut heading =
        cluster.name.clone().unwrap_or("Pools whose cluster is not in the input".into());
    heading.extend(cluster.location.as_ref().map(|location| format!(" in {location}")));
    // A Terragrunt unit's environment is named after its folder.
    let is_unit =
        cluster.root.and_then(|root| root.environment.as_ref()).is_some_and(|own| own.is_unit());
    let is_divided = !is_unit && all.iter().any(|other| folder(other) != folder(cluster));
    heading.extend(
        folder(cluster).filter(|_| is_divided).map(|root| format!(" (root module {})", path(root))),
    );
    heading += &in_environment(cluster);
    safe(&heading)
}

fn folder<'a>(cluster: &ClusterView<'a>) -> Option<&'a std::path::Path> {
    cluster.root.map(|root| root.folder.as_path())
}

fn in_environment(cluster: &ClusterView) -> String {
    let environment = cluster.root.and_then(|root| root.environment.as_ref());
    environment.map(|own| format!(", environment {}", safe(&own.name))).unwrap_or_default()
}

pub fn details(clusters: &[ClusterView], reading: &Reading) -> String {
    let place = |span: poolkeeper_source::Span| {
        let (span, _) = reading.sources.outermost(span);
        let file = &reading.sources[span.file];
        format!("{}:{}", path(&file.path), file.position(span.start).line)
    };
    let source = |row: &Row| match &row.source {
        Source::Written { at, from: None } => format!("written at {}", place(*at)),
        Source::Written { at, from: Some(from) } => {
            format!("written at {}, used at {}", place(*from), place(*at))
        }
        Source::Default(by) => format!("defaulted by {by}"),
        Source::Derived(how) => how.clone(),
        Source::Unset => "not set".to_owned(),
        Source::Unknown(Some(at)) => {
            format!("unknown: set at {} from a value that is not known here", place(*at))
        }
        Source::Unknown(None) => {
            "unknown: it depends on something that is not in the input".to_owned()
        }
    };
    let tables = clusters.iter().flat_map(|cluster| {
        cluster.pools.iter().map(move |pool| {
            let title =
                format!("{} ({}){}", safe(&pool.name), place(pool.span), in_environment(cluster));
            let rows = pool.rows.iter().flat_map(|row| {
                let mut values = row.values.iter().cloned();
                let first = values.next().unwrap_or(row.brief.clone());
                let rest = values.map(|value| vec![String::new(), value]);
                [vec![row.name.replace('_', " "), first, source(row)]].into_iter().chain(rest)
            });
            let table = table::of(&["setting", "value", "source"], rows.collect());
            format!("{}\n{table}", text::paint(text::BOLD, &title))
        })
    });
    Vec::from_iter(tables).join("\n") + &text::blind_spots(&reading.blind_spots)
}
