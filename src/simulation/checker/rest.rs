//! What must hold once the faults have stopped: each object is Ready and converged, or else gives a reason that is true.

use gke_emulator::{Actor, Cluster, OperationKind};
use serde_json::Value;

use super::{
    reasons::{NotReady, earlier_wave_is_behind},
    status::check_ready,
};
use crate::simulation::{
    objects::{
        CLUSTERS, all, cluster_of, condition, declared, follows, has_current_status, is, is_deleted, is_pool,
        manager_of, message, name_in_gke, name_of,
    },
    world::{LOCATION, Violation, World, require},
};

/// Each object with its GkeCluster, but for those of a cluster that is broken for good.
fn judged(world: &World) -> impl Iterator<Item = (&Value, &Value)> {
    let objects = &world.api.objects;
    let with_cluster = objects.values().filter_map(|object| Some((&**object, cluster_of(objects, object)?)));
    with_cluster.filter(|(_, cluster)| !world.facts.of(name_in_gke(cluster)).broken)
}

/// This much holds even while people keep a gate closed.
pub fn check_ready_at_rest(world: &World) -> Result<(), Violation> {
    let mut ready = judged(world).filter(|(object, _)| is(object, "Ready") && has_current_status(object));
    ready.try_for_each(|(object, cluster)| check_ready(world, cluster, object))
}

pub fn check_at_rest(world: &World) -> Result<(), Violation> {
    check_ready_at_rest(world)?;
    for (object, cluster) in judged(world) {
        let said = || format!("{}: {}", name_of(object), condition(object, "Ready"));
        require(has_current_status(object), "4: every generation gets a status", said)?;
        let live = world.gke.cluster(name_in_gke(cluster));
        if world.facts.runs_the_controller {
            require(!is_deleted(object), "4: a deleted object goes", said)?;
            require(!message(object).contains("--max-concurrent-rollouts"), "6: a broken cluster keeps no slot", said)?;
        }
        match live {
            Some(live) if is(object, "Ready") => check_convergence(world, object, cluster, live)?,
            _ => require(NotReady { world, object, cluster, live }.is_true(), "4: no wait is endless", said)?,
        }
    }
    check_pools_without_a_cluster(world)?;
    check_leftovers(world)?;
    check_take_overs(world)
}

fn check_convergence(world: &World, ready: &Value, cluster: &Value, live: &Cluster) -> Result<(), Violation> {
    let newest = world.gke.catalogue(LOCATION).channel(live.channel()).versions.iter().max().copied();
    let is_behind = !is_pool(ready) && cluster["spec"]["version"] == "latest" && Some(live.version) < newest;
    require(!is_behind, "latest is tracked", || format!("{} is not {newest:?}", live.version))?;
    let is_held = NotReady { world, object: cluster, cluster, live: Some(live) }.has_a_pool_in_the_way();
    if earlier_wave_is_behind(world, cluster) || (is_pool(ready) && (is_held || !world.facts.runs_the_controller)) {
        return Ok(());
    }
    let vouched_for = |(object, _): &(&Value, _)| !is_pool(ready) || name_of(object) == name_of(ready);
    for (object, pool) in declared(&world.api.objects, cluster, live).filter(vouched_for) {
        let is_in_error = world.status_in_gke(live.name.short(), Some(&pool.name)).contains("ERROR");
        let has_converged = pool.oldest_node() >= live.version || !follows(object, pool) || is_in_error;
        require(has_converged, "1: nodes converge with the control plane", || name_of(object).to_owned())?;
    }
    Ok(())
}

fn check_pools_without_a_cluster(world: &World) -> Result<(), Violation> {
    let objects = &world.api.objects;
    for pool in
        objects.values().filter(|object| world.facts.runs_the_controller && cluster_of(objects, object).is_none())
    {
        let is_broken = world.facts.of(pool["spec"]["clusterRef"]["name"].as_str().unwrap()).broken;
        let says_so = has_current_status(pool) && condition(pool, "Ready")["reason"] == "ClusterNotFound";
        require(is_broken || (says_so && !is_deleted(pool)), "4: a pool with no cluster says so, or goes", || {
            format!("{}: {}", name_of(pool), condition(pool, "Ready"))
        })?;
    }
    Ok(())
}

/// Only for the cluster and the pools that are called `new`, which histories create and delete under `Delete`.
fn check_leftovers(world: &World) -> Result<(), Violation> {
    for live in world.gke.clusters() {
        let (name, objects) = (live.name.short(), &world.api.objects);
        let facts = world.facts.of(name);
        let is_left = match all(objects, CLUSTERS).find(|object| name_in_gke(object) == name) {
            None => name == "new" && facts.created.contains(""),
            Some(cluster) => {
                facts.created.contains("new")
                    && live.pool("new").is_some()
                    && manager_of(objects, cluster, "new").is_none()
            }
        };
        require(!is_left || !facts.is_tracked(), "what a Delete object created goes with it", || name.to_owned())?;
    }
    Ok(())
}

fn check_take_overs(world: &World) -> Result<(), Violation> {
    let contested =
        world.gke.operations().iter().filter(|operation| world.facts.of(operation.cluster.short()).contested);
    // Nothing else updates a cluster in the histories that have two objects for one.
    let updates = contested.filter(|operation| operation.kind == OperationKind::UpdateCluster);
    let count = updates.filter(|update| update.started_by == Actor::Client && update.error().is_none()).count();
    require(count <= world.facts.take_overs_allowed, "a take-over is used once", || format!("{count} take-overs"))
}
