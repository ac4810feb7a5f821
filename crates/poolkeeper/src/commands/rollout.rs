use anyhow::{Context, Result, ensure};
use kube::api::{Patch, PatchParams};
use kube::{Api, Client};
use poolkeeper_cluster::api::{call, list};
use poolkeeper_cluster::{Leader, NO_REVISION, Pool, PoolRevision, Rollout};
use poolkeeper_operator::problems::no_operator;
use poolkeeper_source::printable::safe;
use serde_json::{Value, json};

use super::cluster::{self, Connection};
use super::options::{Format, Output};
use super::{help, plan};
use crate::output::{self, Outcome};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Preview what applying NodeConfigs and Pools would change, and on which nodes
    #[command(after_long_help = help::ROLLOUT_PLAN)]
    Plan(plan::Args),
    /// Pause a Pool, so that it adopts no new revision and starts updating no more nodes
    #[command(after_long_help = help::ROLLOUT_PAUSE)]
    Pause(PoolArg),
    /// Resume a paused Pool. All changes made during the pause roll out as one revision
    #[command(after_long_help = help::ROLLOUT_RESUME)]
    Resume(PoolArg),
    /// Roll a Pool back to the previous revision that all its nodes ran, and pin it there
    #[command(after_long_help = help::ROLLOUT_UNDO)]
    Undo {
        #[command(flatten)]
        arg: PoolArg,
        /// Go back to this revision instead. `poolkeeper rollout history` lists the revisions
        #[arg(long, value_name = "REVISION")]
        to_revision: Option<String>,
    },
    /// Keep a Pool on one revision, even if its NodeConfigs change
    #[command(after_long_help = help::ROLLOUT_PIN)]
    Pin {
        #[command(flatten)]
        arg: PoolArg,
        /// The revision to pin the Pool to [default: the Pool's current target revision]
        revision: Option<String>,
    },
    /// Remove a Pool's pin, so that it follows its NodeConfigs again
    #[command(after_long_help = help::ROLLOUT_UNPIN)]
    Unpin(PoolArg),
    /// Try a failed revision again, after you have fixed the cause of the failure
    #[command(after_long_help = help::ROLLOUT_RETRY)]
    Retry(PoolArg),
    /// Release a Pool's brake, after you have fixed what made its new machines fail
    #[command(after_long_help = help::ROLLOUT_RELEASE_BRAKE)]
    ReleaseBrake(PoolArg),
    /// List a Pool's recent revisions and their outcomes
    #[command(after_long_help = help::ROLLOUT_HISTORY)]
    History {
        #[command(flatten)]
        arg: PoolArg,
        #[command(flatten)]
        output: Output,
    },
}

#[derive(clap::Args)]
struct PoolArg {
    /// The name of the Pool
    #[arg(value_parser = cluster::pool_name)]
    pool: String,
}

pub fn run(args: &Args) -> Outcome {
    let (name, action) = match &args.action {
        Action::Plan(plan) => return plan::run(plan, &args.connection),
        action @ (Action::Pause(arg)
        | Action::Resume(arg)
        | Action::Undo { arg, .. }
        | Action::Pin { arg, .. }
        | Action::Unpin(arg)
        | Action::Retry(arg)
        | Action::ReleaseBrake(arg)
        | Action::History { arg, .. }) => (arg.pool.as_str(), action),
    };
    args.connection.with_client(async |client| {
        let pool = cluster::pool(&client, name).await?;
        let rollout = pool.status.clone().unwrap_or_default().rollout;
        if let Action::History { output, .. } = action {
            if Leader::find(&client).await.is_ok_and(|leader| !leader.is_alive) {
                anstream::eprintln!("warning: no operator is running, so this may be out of date");
            }
            let revisions = list::<PoolRevision, PoolRevision>(&client).await?;
            return Ok(Outcome::success(match output.format {
                Format::Text => output::rollout::history(&rollout, &revisions),
                Format::Json => output::json::rollout::history(&rollout, &revisions),
            }));
        }
        let (spec, message) = spec_patch(&client, name, &pool, &rollout, action).await?;
        let patch = Patch::Merge(json!({"spec": spec}));
        call(Api::<Pool>::all(client.clone()).patch(name, &PatchParams::default(), &patch)).await?;
        let message = safe(&format!("{name} {message}")) + "\n";
        Ok(match Leader::find(&client).await.map(|leader| no_operator(&leader, &[pool])) {
            Ok(None) => Outcome::success(message),
            Ok(Some(problem)) => {
                let caveat = "The change is saved in the Pool, but no operator is running to act \
                    on it.\n\n";
                let result = message + caveat + &output::rollout::problems(&[problem]);
                Outcome { has_findings: true, ..Outcome::success(result) }
            }
            // The account may steer a Pool without the right to read Leases.
            Err(error) => {
                anstream::eprintln!("warning: {}", safe(&format!("{error:#}")));
                Outcome::success(message)
            }
        })
    })
}

/// The change to the Pool's spec, and what to tell the user.
async fn spec_patch(
    client: &Client,
    name: &str,
    pool: &Pool,
    rollout: &Rollout,
    action: &Action,
) -> Result<(Value, String)> {
    let pin = async |revision: &str| {
        let found = call(Api::<PoolRevision>::all(client.clone()).get_opt(revision)).await?;
        ensure!(
            found.is_some() || revision == NO_REVISION,
            "there is no PoolRevision {revision}; run `poolkeeper rollout history {name}` to list \
             the revisions"
        );
        let message = format!(
            "is pinned to {}; run `poolkeeper rollout unpin {name}` to follow the \
             NodeConfigs again",
            output::rollout::described(revision)
        );
        Ok((json!({"pinnedRevision": revision}), message))
    };
    match action {
        Action::Pause(_) => Ok((json!({"paused": true}), "is paused".to_owned())),
        Action::Resume(_) => {
            let caveat = match (&pool.spec.pinned_revision, rollout.halt()) {
                (Some(pinned), _) => format!(", but is still pinned to {pinned}"),
                (None, Some(halt)) => {
                    format!(
                        ", but revision {} has failed; fix the NodeConfig, or run `poolkeeper \
                         rollout retry {name}`",
                        halt.revision
                    )
                }
                (None, None) => String::new(),
            };
            Ok((json!({"paused": null}), format!("is resumed{caveat}")))
        }
        Action::Undo { to_revision, .. } => {
            let revision = to_revision.as_deref().or(rollout.previous_good());
            pin(revision
                .with_context(|| format!("{name} has no earlier revision to go back to"))?)
            .await
        }
        Action::Pin { revision, .. } => pin(revision.as_deref().unwrap_or(rollout.target())).await,
        Action::Unpin(_) => Ok((
            json!({"pinnedRevision": null}),
            "is unpinned, and follows its NodeConfigs again".to_owned(),
        )),
        Action::Retry(_) => {
            ensure!(!rollout.failures.is_empty(), "no revision of {name} has failed");
            Ok((
                json!({"retry": pool.spec.retry.wrapping_add(1)}),
                "will try its failed revisions again".to_owned(),
            ))
        }
        Action::ReleaseBrake(_) => {
            let is_set = pool.status.as_ref().is_some_and(|status| status.brake.cause.is_some());
            ensure!(is_set, "the brake of {name} is not set");
            let release = pool.spec.brake.release.wrapping_add(1);
            Ok((json!({"brake": {"release": release}}), "will have its brake released".to_owned()))
        }
        Action::Plan(_) | Action::History { .. } => Ok((json!({}), "is unchanged".to_owned())),
    }
}
