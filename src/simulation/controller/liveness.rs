//! What must hold of a fleet at rest: each status is true, and each wait has a cause that people chose.

use gke_emulator::{Actor, Cluster, OperationKind, Pool};
use serde_json::Value;

use super::{
    api_server::{CLUSTERS, POOLS, is_deleted},
    state::{State, all, condition, minor, name_of, naming, owner_of},
};
use crate::simulation::violation::{Violation, require};

/// With `faults_are_over` false, this checks only that no status says Ready wrongly.
pub fn check(state: &State, faults_are_over: bool) -> Result<(), Violation> {
    let objects = &state.api.objects;
    for object in all(objects, CLUSTERS).chain(all(objects, POOLS)).filter(|object| !state.is_broken(name_of(object))) {
        let (ready, home) = (condition(object, "Ready"), object["spec"]["clusterRef"]["name"].as_str());
        let said = || format!("{}: {ready}", name_of(object));
        let cluster = home.map_or(Some(object), |home| state.api.get(CLUSTERS, home).map(AsRef::as_ref));
        let live = cluster.and_then(|cluster| state.gke.cluster(cluster["spec"]["name"].as_str().unwrap()));
        let owned = live.filter(|live| owner_of(objects, live).map(name_of) == cluster.map(name_of));
        let is_current = object["status"]["observedGeneration"] == object["metadata"]["generation"];
        if ready["status"] == "True" && is_current {
            let is_true = owned.zip(cluster).is_some_and(|(live, cluster)| is_as_asked(object, cluster, live));
            require(is_true, "4: Ready is true", said)?;
        }
        if !faults_are_over {
            continue;
        }
        require(is_current, "4: every generation gets a status", said)?;
        require(!is_deleted(object), "4: a deleted object goes", said)?;
        let message = ready["message"].as_str().unwrap_or_default();
        require(!message.contains("--max-concurrent-rollouts"), "6: a broken cluster keeps no slot", said)?;
        let has_cause = match ready["reason"].as_str().unwrap_or_default() {
            "UpToDate" => true,
            "NotOwned" => live.is_some() && owned.is_none(),
            "ClusterNotFound" | "ClusterVanished" => live.is_none(),
            "PoolError" | "ClusterError" => live.is_some_and(|live| {
                let pool = state.gke.pool_json(live.name.short(), object["spec"]["name"].as_str().unwrap());
                let mut resources = pool.into_iter().chain(state.gke.cluster_json(live.name.short()));
                resources.any(|resource| resource["status"].as_str().unwrap().contains("ERROR"))
            }),
            // Drift between an update's end and the next read looks just like an update that was ignored.
            "UpdateIneffective" => live.is_some_and(|live| state.facts.changed_in_gke.contains_key(live.name.short())),
            "DuplicatePool" => naming(objects, cluster.unwrap(), object["spec"]["name"].as_str().unwrap()).len() > 1,
            // A failure stays in status while its retry waits for the earlier wave.
            "OperationFailed" => message.contains("earlier wave") && !has_led_the_way(state),
            "WaitingForWave" | "WaitingForCluster" => name_of(cluster.unwrap()) == "prod" && !has_led_the_way(state),
            "WaitingForPool" if message.contains("has PoolError") => {
                let is_in_error = |pool: &Pool| {
                    let pool = state.gke.pool_json(live.unwrap().name.short(), &pool.name).unwrap();
                    pool["status"].as_str().unwrap().contains("ERROR")
                };
                condition(object, "Stalled")["status"] == "True"
                    && owned.is_some_and(|cluster| cluster.pools.iter().any(is_in_error))
            }
            "WaitingForPool" | "UpgradeUnfinished" => owned.is_some_and(|live| has_a_pool_in_the_way(state, live)),
            _ => false,
        };
        require(has_cause, "4: no wait is endless", said)?;
        if let Some(live) =
            owned.filter(|_| home.is_some() && object["spec"]["version"].is_null() && ready["status"] == "True")
        {
            let has_converged =
                live.pool(object["spec"]["name"].as_str().unwrap()).unwrap().oldest_node() == live.version;
            let is_held = live.name.short() == "prod" && !has_led_the_way(state);
            require(
                has_converged || is_held || has_a_pool_in_the_way(state, live),
                "1: nodes converge with the control plane",
                said,
            )?;
        }
    }
    if faults_are_over { check_gke(state) } else { Ok(()) }
}

fn is_as_asked(object: &Value, cluster: &Value, live: &Cluster) -> bool {
    if std::ptr::eq(object, cluster) {
        return minor(&cluster["spec"]["version"]) <= Some(live.version.minor);
    }
    live.pool(object["spec"]["name"].as_str().unwrap()).is_some_and(|pool| {
        let floor = minor(&object["spec"]["version"]).or(minor(&cluster["spec"]["version"]));
        let has_its_size = object["spec"]["nodeCount"].as_u64().is_none_or(|count| count == u64::from(pool.size()));
        has_its_size && floor <= Some(pool.oldest_node().minor)
    })
}

/// Whether `dev` is converged on the newest minor of the histories, with a pool that runs it.
fn has_led_the_way(state: &State) -> bool {
    let is_converged =
        |dev: &Value| condition(dev, "Converged")["status"] == "True" && condition(dev, "Stalled")["status"] != "True";
    state.api.get(CLUSTERS, "dev").is_some_and(|dev| is_converged(dev))
        && state.gke.cluster("dev").is_some_and(|dev| dev.pools.iter().any(|pool| pool.oldest_node().minor == 33))
}

/// A pool that is pinned or has no object, and whose roll was cut short.
fn has_a_pool_in_the_way(state: &State, live: &Cluster) -> bool {
    let (objects, operations) = (&state.api.objects, state.gke.operations());
    let owner = owner_of(objects, live).unwrap();
    live.pools.iter().any(|pool| {
        let mut on_it = operations
            .iter()
            .filter(|operation| operation.cluster == live.name && operation.pool.as_ref() == Some(&pool.name));
        let may_not_move =
            naming(objects, owner, &pool.name).first().is_none_or(|object| !object["spec"]["version"].is_null());
        may_not_move && on_it.any(|operation| operation.cancelled || operation.error().is_some())
    })
}

fn check_gke(state: &State) -> Result<(), Violation> {
    for created in &state.facts.created {
        let (cluster, pool) = created.split_once('/').unwrap();
        let has_object = |resource, name: &str| state.api.get(resource, name).is_some();
        let is_left = state.gke.cluster(cluster).is_some_and(|live| match pool {
            "" => !has_object(CLUSTERS, cluster),
            pool => {
                live.pool(pool).is_some()
                    && has_object(CLUSTERS, cluster)
                    && !has_object(POOLS, &format!("{cluster}-{pool}"))
            }
        });
        let is_excused =
            state.facts.disturbed.contains(cluster) || state.is_broken(cluster) || (cluster != "new" && pool != "new");
        require(!is_left || is_excused, "what a Delete object created goes with it", || created.clone())?;
    }
    let is_take_over = |operation: &&gke_emulator::Operation| {
        operation.kind == OperationKind::UpdateCluster
            && operation.started_by == Actor::Client
            && operation.error().is_none()
    };
    let count = state.gke.operations().iter().filter(is_take_over).count();
    require(i32::try_from(count).unwrap() <= state.facts.take_overs_allowed, "a take-over is used once", || {
        format!("{count} take-overs")
    })
}
