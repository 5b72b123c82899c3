//! Holds what the operator says and does against what has really happened to the pods.

use std::collections::BTreeSet;

use gke_emulator::{Actor, Operation, OperationKind};
use serde_json::Value;

use super::history::{SETTLE, TIMEOUT};
use crate::simulation::{
    cluster::history::CLUSTER,
    objects::{CLUSTERS, has_current_status, is, message, reason},
    pods::{App, Pods},
    world::{Violation, World, require},
};

/// In seconds: a pod may be starting for `settle`, and between steps the cluster is looked at every `settle`.
const TIME_TO_NOTICE: i64 = 2 * SETTLE + 5;
const WATCH: i64 = 12 * SETTLE;

#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub struct Truth {
    /// When the operator last could not see: the cluster was unreadable, or verification off.
    pub blind_until: i64,
    /// When it was last set to die. That costs it what it had seen of pods that have gone.
    pub killed_at: i64,
    /// It has lost its baseline, or taken one late, so that it cannot tell what was broken before.
    pub has_lost_track: bool,
    /// It can no longer know of a roll, and so cannot answer for it.
    pub has_given_up: bool,
    /// Pods have gone that would look drained to anyone who did not see them go.
    pub has_had_other_losses: bool,
    /// The failures that came and went until then have been undone, or retried.
    pub forgiven_until: i64,
    /// Status has said that an upgrade failed its verification, and nobody has retried since.
    pub is_stopped: bool,
    pub has_halted: bool,
    /// The pools that someone has downgraded in GKE, with no retry since, and the last such operation.
    pub taken_back: BTreeSet<&'static str>,
    pub by_hand: Option<String>,
    operations_seen: usize,
}

impl Truth {
    /// Call it every second.
    pub fn check(&mut self, world: &World) -> Result<(), Violation> {
        let (Some(pods), Some(cluster)) = (&world.pods, world.api.get(CLUSTERS, CLUSTER)) else { return Ok(()) };
        if world.facts.of(CLUSTER).workloads.is_unreadable(world.now)
            || cluster["spec"]["rollout"]["verify"]["enabled"] == false
        {
            self.blind_until = pods.now;
        }
        for operation in &world.gke.operations()[self.operations_seen..] {
            self.check_operation(world, pods, operation)?;
        }
        self.operations_seen = world.gke.operations().len();
        // Whoever retries, or takes away what the operator knows, sends the roll on with a replica down.
        let could_not_know =
            self.blind_until > 0 || self.has_lost_track || self.has_halted || self.has_had_other_losses;
        let is_excused = could_not_know || pods.flaw.as_ref().is_some_and(|flaw| pods.apps[flaw.app].has_had_trouble);
        require(
            pods.last_outage != Some(pods.now) || is_excused,
            "8: a bad version leaves a replica standing",
            || said(cluster),
        )?;
        if !has_current_status(cluster) {
            return Ok(());
        }
        if is(cluster, "Stalled") && reason(cluster) == "VerificationFailed" {
            let may_be_misled =
                self.has_lost_track && (self.has_had_other_losses || pods.apps.iter().any(|app| app.has_had_trouble));
            // A custom resource that is scaled down by the very replica that is drained looks like one that has lost it.
            let may_be_scaled =
                self.has_had_other_losses && said(cluster).contains("Custom shop/app-2 (its controller has not");
            let is_true = may_be_scaled
                || !pods.harmful_pools.is_empty()
                || may_be_misled
                || (self.has_had_other_losses && self.last_gap() > 0);
            require(is_true, "7: there is no false alarm", || said(cluster))?;
            self.is_stopped |= message(cluster).contains("Verification of \"upgrade");
            (self.has_halted, self.forgiven_until) = (true, pods.now);
        }
        if is(cluster, "Verified") && !self.has_given_up {
            self.check_verified(pods, cluster)?;
        }
        Ok(())
    }

    fn last_gap(&self) -> i64 {
        self.blind_until.max(self.killed_at)
    }

    fn check_verified(&self, pods: &Pods, cluster: &Value) -> Result<(), Violation> {
        let Some((index, app)) = pods.flaw.as_ref().map(|flaw| (flaw.app, &pods.apps[flaw.app])) else { return Ok(()) };
        let Some(since) = self.harmed_since(app) else { return Ok(()) };
        // A pod that first meets a node when its step is long past is no longer that step's.
        let is_the_steps = since < pods.last_replacement + WATCH;
        let is_named = said(cluster).contains(&format!("{} (", pods.name_of(index)));
        let has_had_time = pods.now > since.max(self.last_gap()) + TIME_TO_NOTICE;
        // Nothing shows that a DaemonSet once ran where it does not.
        let leaves_no_trace = self.has_lost_track && (app.missed_since.is_some() || app.harmed_since.is_none());
        let is_excused =
            (is_named && (app.has_had_trouble || self.has_lost_track || self.has_had_other_losses)) || leaves_no_trace;
        let detail = || format!("{} has been harmed for {}s: {}", pods.name_of(index), pods.now - since, said(cluster));
        require(
            !is_the_steps || !has_had_time || is_excused,
            "4: Verified is never true while a step's harm stands",
            detail,
        )
    }

    /// A failure that comes and goes stands from its second time, for as long as it keeps coming.
    fn harmed_since(&self, app: &App) -> Option<i64> {
        // Replicas that fail together are one failure, so what is forgiven includes those just after.
        let blows = || app.blows.iter().filter(|blow| **blow > self.last_gap().max(self.forgiven_until + SETTLE));
        let second = blows().next().and_then(|first| blows().find(|blow| **blow >= first + SETTLE));
        app.harmed_since.or(app.missed_since).or(second.copied())
    }

    fn check_operation(&self, world: &World, pods: &Pods, operation: &Operation) -> Result<(), Violation> {
        let (Actor::Client, OperationKind::UpgradeNodes, Some(pool)) =
            (operation.started_by, operation.kind, &operation.pool)
        else {
            return Ok(());
        };
        if self.by_hand.as_ref() == Some(&operation.name) {
            return Ok(());
        }
        let detail = || format!("{pool} {:?}, with harm from {:?}", operation.versions, pods.harmful_pools);
        let is_upgrade = operation.versions.is_some_and(|(from, to)| from < to);
        let is_undo = operation.versions.map_or(pods.last_request.ends_with(":rollback"), |(from, to)| to < from);
        if is_undo {
            require(pods.harmful_pools.contains(pool), "2: nothing harmless is undone", detail)?;
            let first_roll = world
                .operations_on(CLUSTER, Some(pool))
                .find(|roll| roll.replaces_nodes)
                .map(|roll| roll.start.as_second());
            let has_lasted = first_roll <= Some(pods.now - TIMEOUT) || pods.apps.iter().any(|app| app.blows.len() > 1);
            require(has_lasted, "7: nothing is undone before the timeout", detail)?;
        }
        require(!(is_upgrade && self.is_stopped), "9: a stop stands", detail)?;
        require(!(is_upgrade && self.taken_back.contains(&**pool)), "9: what a person took back stays back", detail)?;
        let is_blind = world.facts.of(CLUSTER).workloads.is_unreadable(operation.start);
        let verifies = world
            .api
            .get(CLUSTERS, CLUSTER)
            .is_some_and(|cluster| cluster["spec"]["rollout"]["verify"]["enabled"] != false);
        require(!(is_upgrade && is_blind && verifies), "7: no step starts unseen", detail)
    }
}

fn said(cluster: &Value) -> String {
    let mut conditions = cluster["status"]["conditions"].as_array().into_iter().flatten();
    conditions
        .find(|condition| condition["type"] == "Verified")
        .map(|condition| condition["message"].to_string())
        .unwrap_or_default()
}
