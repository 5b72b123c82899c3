//! What must hold of each write to GKE.

use gke_emulator::{Actor, Method, Operation, OperationKind, Request};
use serde_json::Value;

use super::request::{Verdict, Write, holds};
use crate::simulation::{
    objects::{
        BOOTSTRAP_POOL, CLUSTERS, OWNER_LABEL, Objects, all, floor, has_annotation, is_deleted, manager_of,
        name_in_gke, name_of, owner, owns,
    },
    world::World,
};

/// Call it before GKE gets the request.
pub fn check_write(world: &mut World, request: &Request) {
    // A copy of GKE shows what the request would start.
    let mut trial = world.gke.clone();
    trial.handle(world.now, request.clone());
    let operation = trial.operations().get(world.gke.operations().len());
    let (cluster, pool) = target(world, request);

    for live in world.gke.clusters() {
        let minors = live.pools.iter().flat_map(|pool| &pool.node_versions).map(|version| version.minor);
        let facts = world.facts.of_mut(live.name.short());
        facts.newest_node_minor = minors.fold(facts.newest_node_minor, u32::max);
    }
    if request.path.ends_with("/clusters") || request.path.ends_with("/nodePools") {
        world.facts.of_mut(&cluster).created.insert(pool.clone().unwrap_or_default());
    }

    let is_repeat = operation.is_some_and(|operation| repeats_a_roll(world, operation));
    let mut verdicts = Vec::new();
    for objects in world.recent(world.facts.check_age) {
        for sender in all(objects, CLUSTERS).filter(|object| name_in_gke(object) == cluster) {
            verdicts.push(judge(world, request, objects, sender, pool.as_deref(), operation));
        }
    }
    let first = verdicts.first().copied().unwrap_or(Err("3: nothing is written without an object"));
    let mut verdict = if verdicts.contains(&Ok(())) { Ok(()) } else { first };
    if is_repeat {
        let allowed = &mut world.facts.of_mut(&cluster).repeats_allowed;
        verdict = verdict.and(holds(*allowed > 0, "5: no step is done twice"));
        *allowed = allowed.saturating_sub(1);
    }
    world.judge(verdict.map_err(|rule| (rule, format!("{:?} {} {}", request.method, request.path, request.body))));
}

/// The names of the cluster and the pool that a request acts on.
fn target(world: &World, request: &Request) -> (String, Option<String>) {
    let after = |collection| request.path.split(['/', ':']).skip_while(|part| *part != collection).nth(1);
    if let Some(name) = after("operations") {
        let cancelled = world.gke.operations().iter().find(|operation| operation.name == name).unwrap();
        return (cancelled.cluster.short().to_owned(), cancelled.pool.clone());
    }
    let cluster = after("clusters").or(request.body["cluster"]["name"].as_str()).unwrap();
    let pool = after("nodePools").or(request.body["nodePool"]["name"].as_str());
    (cluster.to_owned(), pool.map(str::to_owned))
}

fn judge(
    world: &World,
    request: &Request,
    objects: &Objects,
    cluster: &Value,
    pool_name: Option<&str>,
    operation: Option<&Operation>,
) -> Verdict {
    holds(cluster["spec"]["suspend"] != true, "3: nothing is written while suspended")?;
    if request.path.ends_with("/clusters") {
        holds(cluster["spec"]["adopt"] != true && !is_deleted(cluster), "5: no cluster is created unasked")?;
        let has_run = world.facts.seen_running.contains(cluster["metadata"]["uid"].as_str().unwrap());
        return holds(!has_run, "5: no empty copy of a cluster is made");
    }
    // GKE refuses a write to a cluster that has gone.
    let Some(live) = world.gke.cluster(name_in_gke(cluster)) else { return Ok(()) };
    let object = pool_name.and_then(|pool| manager_of(objects, cluster, pool));
    let write = Write { world, request, objects, cluster, live, pool_name, object };
    write.check_owner()?;
    if request.method == Method::Delete {
        write.check_deletion()?;
    }
    write.check_pool_spec()?;
    write.check_version_is_asked_for()?;
    let Some(operation) = operation else { return Ok(()) };
    if !write.has_changed_unseen() {
        write.check_against_gke(operation)?;
    }
    write.check_gates(operation)
}

/// Whether it rolls a pool to the version that all its nodes have, with no trouble in its past to explain that.
fn repeats_a_roll(world: &World, operation: &Operation) -> bool {
    let (cluster, name) = (operation.cluster.short(), operation.pool.as_deref());
    let pool = world.gke.cluster(cluster).zip(name).and_then(|(live, name)| live.pool(name));
    let (Some(pool), Some((_, to))) = (pool, operation.versions) else { return false };
    let was_cut_short = |roll: &Operation| roll.error().is_some() || roll.cancelled;
    let earlier = world.operations_on(cluster, name).rev().filter(|roll| roll.kind == OperationKind::UpgradeNodes);
    let mut since_our_last_good_roll =
        earlier.take_while(|roll| was_cut_short(roll) || roll.versions.is_none() || roll.started_by == Actor::Gke);
    let is_cancelled = world.api.objects.values().any(|object| has_annotation(object, "cancel"));
    pool.node_versions == [to]
        && !since_our_last_good_roll.any(was_cut_short)
        && !is_cancelled
        && !world.has_changed_unseen(cluster)
}

impl Write<'_> {
    fn check_owner(&self) -> Verdict {
        if owns(self.cluster, self.live) {
            return Ok(());
        }
        let claims = self.request.body["resourceLabels"][OWNER_LABEL] == owner(name_of(self.cluster));
        let may_claim = self.cluster["spec"]["adopt"] == true
            && !is_deleted(self.cluster)
            && (self.live.label(OWNER_LABEL).is_none() || has_annotation(self.cluster, "take-over"));
        // After a take-over, the former owner's reconcile may still be going on from its last read.
        let has_just_changed_hands = self.world.operations_on(self.name(), None).any(|operation| {
            operation.kind == OperationKind::UpdateCluster
                && self.world.now < operation.start + self.world.facts.slowest_reconcile
        });
        let is_disowned_unseen = self.has_changed_unseen() && self.world.facts.of(self.name()).drifted;
        let is_excused = if claims { may_claim } else { has_just_changed_hands };
        holds(is_excused || is_disowned_unseen, "3: nothing unowned is touched")
    }

    fn check_pool_spec(&self) -> Verdict {
        if self.pool_name.is_none_or(|name| name == BOOTSTRAP_POOL) {
            return Ok(());
        }
        let Some(object) = self.object else {
            let undoes = self.request.path.ends_with(":cancel")
                || (self.request.path.ends_with(":rollback") && self.is_annotated("rollback"));
            let follows = self.cluster["spec"]["rollout"]["undeclaredPools"] == "Follow";
            holds(follows && (undoes || self.sent_version().is_some()), "3: a pool with no object is left alone")?;
            let has_waited = self.is_past_the_grace_period(&self.cluster["metadata"]["creationTimestamp"]);
            return holds(undoes || has_waited, "3: a new cluster's pools get time to arrive");
        };
        let count = &self.request.body["nodeCount"];
        holds(count.is_null() || *count == object["spec"]["nodeCount"], "3: only nodeCount resizes a pool")
    }

    fn check_version_is_asked_for(&self) -> Verdict {
        let Some(to) = self.sent_version() else { return Ok(()) };
        let Some(pool) = self.pool() else {
            let is_asked_for = self.cluster["spec"]["version"] == "latest"
                || floor(self.cluster).is_some_and(|floor| to.minor <= floor.minor)
                || self.is_annotated("rollback");
            return holds(
                self.pool_name.is_some() || is_asked_for,
                "3: the control plane moves only as its spec stands",
            );
        };
        holds(
            to.minor >= pool.oldest_node().minor || self.may_downgrade() || self.has_changed_unseen(),
            "2: nothing is downgraded unasked",
        )?;
        // A roll that was cut short is finished, pinned or not.
        let mut rolls = self.world.operations_on(self.name(), self.pool_name);
        let was_cut_short = rolls.any(|roll| roll.replaces_nodes && (roll.cancelled || roll.error().is_some()));
        let pin = self.object.and_then(floor);
        let stays = pin.is_none_or(|pin| to.minor <= pin.minor.max(pool.oldest_node().minor));
        holds(stays || was_cut_short, "3: a pinned pool stays")
    }

    fn may_downgrade(&self) -> bool {
        let from = self.pool().map(|pool| pool.version.to_string());
        self.object.is_some_and(|object| object["spec"]["downgradeFrom"].as_str() == from.as_deref())
            || self.cluster["spec"]["rollout"]["verify"]["onFailure"] == "Rollback"
    }

    /// The rules that only an operator which knows GKE's true state can keep.
    fn check_against_gke(&self, operation: &Operation) -> Verdict {
        if operation.kind == OperationKind::SetNodePoolSize {
            let is_autoscaled = self.pool().is_some_and(|pool| pool.settings()["autoscaling"]["enabled"] == true);
            holds(!is_autoscaled, "3: an autoscaled pool is not resized")?;
        }
        let (Some(to), live) = (self.sent_version(), self.live) else { return Ok(()) };
        if let Some(pool) = self.pool() {
            holds(to >= pool.version || self.may_downgrade(), "2: nothing is downgraded unasked")?;
            let ceiling = live.emulated_minor().unwrap_or(live.version.minor);
            let is_below = to <= pool.version || (to <= live.version && to.minor <= ceiling);
            return holds(is_below, "no pool goes above its control plane");
        }
        let from = live.version;
        if to < from {
            let is_asked_for = self.is_annotated("rollback") && live.emulated_minor().is_some();
            return holds(is_asked_for, "2: nothing is downgraded unasked");
        }
        let is_asked_for = self.cluster["spec"]["version"] == "latest"
            || floor(self.cluster).is_some_and(|floor| from < floor && to.minor <= floor.minor);
        holds(
            is_asked_for && to > from && to.minor <= from.minor + 1,
            "3: the control plane moves only as asked, a minor at most",
        )?;
        let is_in_skew = live.pools.iter().all(|pool| pool.oldest_node().minor + 2 >= to.minor);
        holds(to.minor == from.minor || is_in_skew, "no step breaks the skew")
    }
}
