//! Scenarios that run one after another in the same lab, because starting a lab takes more CPU than
//! most scenarios do.
//!
//! A scenario that asserts that no node was ever given an order comes first. One that leaves its
//! node broken comes last.

use anyhow::Result;
use poolkeeper_lab::Lab;

use crate::harness::Cluster;
use crate::{
    brake, crashes, diagnosis, distributions, drains, gates, helm, installation, joining,
    privilege, repair, rollback, rollout, status, target_version, validation, webhook, workloads,
};

#[test]
fn a_forged_order_and_a_machine_that_joins_again() -> Result<()> {
    let cluster = Cluster::around(Lab::for_test(1)?);
    cluster.install_poolkeeper()?;
    privilege::a_patched_node_state_changes_no_host_without_a_pool_that_manages_it(&cluster)?;
    cluster.reset()?;
    joining::a_machine_that_joins_again_after_a_reset_is_a_new_node(&cluster)
}

#[test]
fn a_good_rollout_and_operators_that_crash() -> Result<()> {
    let cluster = Cluster::start(3)?;
    rollout::a_good_change_reaches_three_nodes_while_a_budgeted_workload_stays_available(&cluster)?;
    cluster.kubectl().run(&["delete", "deployment/web", "pdb/web"])?;
    crashes::killing_both_operators_in_turn_never_exceeds_max_unavailable(&cluster)
}

#[test]
fn a_harmful_threshold_and_nodes_that_come_and_go() -> Result<()> {
    let cluster = Cluster::start(2)?;
    workloads::a_threshold_beyond_the_memory_is_refused_and_one_just_within_it_stops_at_the_canary(
        &cluster,
    )?;
    cluster.reset()?;
    rollout::nodes_come_and_go_midway_and_drift_is_reported_then_repaired(&cluster)
}

#[test]
fn a_kubelets_own_log_and_a_host_that_cannot_be_managed() -> Result<()> {
    let lab = Lab::for_test(1)?;
    diagnosis::with_nothing_installed_a_kubelets_own_log_names_the_cause(&lab)?;
    lab.node("node-1")?.sh("systemctl start containerd")?;
    distributions::a_host_that_cannot_be_managed_says_why_once_and_is_still_observed(lab)
}

#[test]
fn a_pause_an_undo_and_the_revision_of_a_new_node() -> Result<()> {
    let cluster = Cluster::start(1)?;
    rollout::paused_fragments_land_as_one_with_a_reboot_and_can_be_undone(&cluster)?;
    cluster.reset()?;
    gates::a_new_node_gets_the_last_good_revision_before_it_takes_work(&cluster)
}

#[test]
fn an_agents_token_and_other_peoples_cordons() -> Result<()> {
    let cluster = Cluster::start(2)?;
    installation::an_agents_token_writes_its_own_report_and_nothing_else(&cluster)?;
    cluster.reset()?;
    drains::a_cordoned_node_is_skipped_and_a_cordon_during_our_drain_stays(&cluster)
}

#[test]
fn invalid_revisions_and_uninstalling() -> Result<()> {
    let cluster = Cluster::start(2)?;
    validation::invalid_revisions_and_pools_that_may_not_manage_touch_no_node(&cluster)?;
    cluster.kubectl().run(&["delete", "pool/rival"])?;
    let labels = ["cloud.google.com/gke-nodepool-", "node-role.kubernetes.io/control-plane-"];
    cluster.kubectl().run(&[&["label", "node/node-1"], &labels[..]].concat())?;
    cluster.reset()?;
    installation::uninstalling_in_mid_rollout_leaves_nothing_stuck(&cluster)
}

#[test]
fn repair_and_machines_that_never_come() -> Result<()> {
    let cluster = Cluster::start(1)?;
    repair::an_outage_causes_no_repair_and_a_stopped_runtime_does(&cluster)?;
    cluster.reset()?;
    brake::machines_that_never_come_are_explained_and_braked_until_the_user_lets_go(&cluster)
}

#[test]
fn rollback_after_an_api_outage_and_on_a_full_disk() -> Result<()> {
    let cluster = Cluster::start(1)?;
    rollback::an_api_outage_does_not_fail_a_good_revision(&cluster)?;
    cluster.reset()?;
    rollback::a_rollback_needs_no_free_disk_and_keeps_labels(&cluster)
}

#[test]
fn rollback_of_an_unreachable_kubelet_and_after_a_power_cut() -> Result<()> {
    let cluster = Cluster::start(1)?;
    rollback::a_kubelet_that_is_healthy_but_shuts_out_the_api_server_is_rolled_back(&cluster)?;
    cluster.reset()?;
    rollback::a_committed_revision_that_fails_after_a_power_cut_is_rolled_back_by_the_host_alone(
        &cluster,
    )
}

#[test]
fn rollback_without_the_agent_and_without_the_network() -> Result<()> {
    let cluster = Cluster::start(1)?;
    rollback::a_node_rolls_back_with_the_api_server_cut_off_and_the_agent_and_guard_killed(
        &cluster,
    )?;
    cluster.reset()?;
    rollback::a_revision_that_cuts_the_host_off_is_rolled_back_by_the_host_and_halted(&cluster)
}

#[test]
fn status_without_a_probe_and_without_an_operator() -> Result<()> {
    let cluster = Cluster::start(1)?;
    status::with_no_working_probe_a_rollout_says_so_and_waits(&cluster)?;
    status::undo_and_status_say_when_no_operator_is_there_and_name_each_way_out(&cluster)
}

#[test]
fn the_webhook_the_image_archive_and_a_target_version() -> Result<()> {
    let cluster = Cluster::start(1)?;
    webhook::an_invalid_node_config_is_refused_before_and_after_a_rotation(&cluster)?;
    cluster.reset()?;
    helm::the_image_archive_runs_in_containerd_and_kubectl_finds_the_plugin(&cluster)?;
    cluster.kubectl().run(&["delete", "pod/p"])?;
    target_version::a_live_node_and_its_plan_are_judged_at_a_target_version(&cluster)
}

#[test]
fn windows_budgets_and_pods_that_a_drain_spares() -> Result<()> {
    let cluster = Cluster::start(1)?;
    rollout::a_rollout_waits_for_its_window_and_names_a_blocking_budget(&cluster)?;
    cluster.kubectl().run(&["delete", "deployment/web", "--cascade=foreground"])?;
    cluster.reset()?;
    drains::a_drain_spares_local_data_and_marked_pods_until_the_pool_opts_in(&cluster)
}
