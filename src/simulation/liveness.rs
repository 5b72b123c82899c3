//! What must hold once the faults have stopped: Ready and converged, or else a reason that is true.

use gke_emulator::{Cluster, Pool};
use serde_json::Value;

use super::{
    history::CLUSTER,
    safety::{cluster_is_as_asked, declared, floor, follows, is_invalid, pool_is_as_asked},
    state::State,
    store::{Object, conditions, is, reason},
    violation::{Violation, require},
};

/// Returns how the cluster ended.
pub fn check(state: &mut State) -> Result<&'static str, Violation> {
    let channel = state.gke.cluster(CLUSTER).map(Cluster::channel);
    let newest = channel.and_then(|channel| state.gke.catalogue_mut().channel(channel).versions.iter().max().copied());
    let state = &*state;
    let Some(cluster) = state.store.cluster() else { return Ok("Deleted") };
    let live = state.gke.cluster(CLUSTER);
    for (name, object) in &state.store.objects {
        let said = || format!("{name}: {:?}", conditions(object).first());
        let current = conditions(object)
            .first()
            .is_some_and(|condition| condition.observed_generation == object.metadata.generation);
        require(current, "every generation gets a status", said)?;
        match live.filter(|_| is(object, "Ready")) {
            Some(live) if *name == CLUSTER => cluster_is_as_asked(state, object, live)?,
            Some(live) => pool_is_as_asked(object, live)?,
            None => require(has_a_true_reason(state, cluster, object), "it ends Ready, or says truly why not", said)?,
        }
    }
    let Some(live) = live.filter(|_| is(cluster, "Ready")) else {
        return Ok(if is(cluster, "Stalled") { "Stalled" } else { "Waiting for a pool" });
    };
    require(cluster.spec["version"] != "latest" || Some(live.version) >= newest, "latest is tracked", || {
        format!("{} is not {newest:?}", live.version)
    })?;
    for (_, pool) in
        declared(&state.store, live).filter(|(object, pool)| follows(&object.spec, pool) && !is_broken(state, pool))
    {
        require(pool.oldest_node() >= live.version, "nodes converge with the control plane", || {
            format!("pool {}", pool.name)
        })?;
    }
    Ok("Ready")
}

fn status(resource: Option<Value>) -> String {
    resource.unwrap_or_default()["status"].as_str().unwrap_or_default().to_owned()
}

fn is_broken(state: &State, pool: &Pool) -> bool {
    status(state.gke.pool_json(CLUSTER, &pool.name)).contains("ERROR")
}

fn was_cut_short(state: &State, pool: &Pool) -> bool {
    let mut on_it = state.gke.operations().iter().filter(|operation| operation.pool.as_ref() == Some(&pool.name));
    on_it.any(|operation| operation.cancelled || operation.error().is_some())
}

fn has_a_true_reason(state: &State, cluster: &Object, object: &Object) -> bool {
    let (live, spec) = (state.gke.cluster(CLUSTER), &object.spec);
    let is_pool = !std::ptr::eq(cluster, object);
    let pools: Vec<_> =
        live.into_iter().flat_map(|live| &live.pools).filter(|pool| is_pool && object.names(&pool.name)).collect();
    let mut catalogue = state.gke.clone();
    let catalogue = catalogue.catalogue_mut();
    let named = cluster.spec["releaseChannel"]["channel"].as_str().and_then(gke_emulator::Channel::named);
    // Some minor between here and the goal, or the goal itself, is missing from a channel that matters.
    let lacks = |goal: Option<gke_emulator::Version>, from: Option<u32>| {
        [named, live.map_or(named, Cluster::channel)].into_iter().any(|channel| {
            let offered = &catalogue.channel(channel.or(Some(gke_emulator::Channel::Regular))).versions;
            let goal = goal.or(offered.iter().max().copied()).unwrap();
            (from.unwrap_or(goal.minor)..=goal.minor).any(|minor| {
                !offered.iter().any(|version| version.minor == minor && (minor < goal.minor || *version >= goal))
            })
        })
    };
    let stalled_truly = match reason(object) {
        "InvalidSpec" => is_invalid(object) || is_invalid(cluster),
        "NotOwned" => live.is_some_and(|live| live.label("gke-operator-owner") != Some(&state.facts.owner)),
        "ClusterNotFound" => live.is_none() && cluster.spec["adopt"] == true,
        "ClusterVanished" => live.is_none(),
        "ClusterError" => {
            status(state.gke.cluster_json(CLUSTER)) == "ERROR"
                || status(state.gke.cluster_json(CLUSTER)) == "PROVISIONING"
        }
        "DuplicatePool" => state.store.pools().filter(|other| other.name_in_gke() == object.name_in_gke()).count() > 1,
        "ImmutableField" if is_pool => {
            pools.iter().any(|pool| spec["config"]["preemptible"] != (pool.settings()["config"]["preemptible"] == true))
                && spec["replacement"] != "CreateBeforeDelete"
        }
        "ImmutableField" => live.is_some_and(|live| live.settings()["description"] != spec["description"]),
        "VersionNotOffered" => {
            let minor = live.map(|live| live.version.minor);
            lacks(floor(&cluster.spec), minor)
                || lacks(live.map(|live| live.version), minor)
                || (is_pool && floor(spec).is_some())
        }
        "VersionAboveControlPlane" => live.is_some_and(|live| {
            floor(spec) > Some(live.version) || pools.iter().any(|pool| pool.version > live.version)
        }),
        "VersionOutOfSkew" => {
            floor(spec).is_some()
                && live.is_some_and(|live| pools.iter().any(|pool| pool.oldest_node().minor + 2 < live.version.minor))
        }
        "DowngradeRefused" => pools.iter().any(|pool| spec["downgradeFrom"] == pool.version.to_string()),
        "PoolIsAutoscaled" => {
            !spec["nodeCount"].is_null() && pools.iter().any(|pool| pool.settings()["autoscaling"]["enabled"] == true)
        }
        "PoolError" | "QuotaExceeded" | "Stockout" => pools.iter().any(|pool| is_broken(state, pool)),
        // Drift between an update's end and the next read looks just like an update that was ignored.
        "UpdateIneffective" => state.facts.gke.drifted,
        "WaitingForPool" => live.is_some_and(|live| {
            let stalls_it = |pool: &Pool| match state.store.manager_of(&pool.name) {
                Some(manager) => {
                    let cause = format!("Pool {} has {}", pool.name, reason(manager));
                    is(manager, "Stalled")
                        && conditions(object).iter().any(|condition| condition.message.contains(&cause))
                }
                None => was_cut_short(state, pool),
            };
            live.pools.iter().any(stalls_it)
        }),
        "UpgradeUnfinished" => live.is_some_and(|live| {
            declared(&state.store, live)
                .any(|(object, pool)| !follows(&object.spec, pool) && was_cut_short(state, pool))
        }),
        _ => false,
    };
    // A failure stays on show for as long as a pool keeps its step from being tried again.
    let has_failed =
        state.facts.gke.refused || state.gke.operations().iter().any(|operation| operation.error().is_some());
    let retry_is_held = has_failed
        && conditions(object).iter().any(|condition| condition.message.contains("The next try waits for pool"));
    if is(object, "Stalled") && (stalled_truly || !retry_is_held) {
        return stalled_truly;
    }
    // A pool that may not be moved holds the control plane back, and the other pools with it.
    let immovable = |pool: &Pool| match state.store.manager_of(&pool.name) {
        Some(manager) => {
            let unreplaced = |other: &Pool| {
                other.name != pool.name
                    && manager.names(&other.name)
                    && (manager.spec["replacement"] != "CreateBeforeDelete"
                        || is_broken(state, other)
                        || reason(manager) == "DuplicatePool")
            };
            let left_over = live.is_some_and(|live| live.pools.iter().any(unreplaced));
            !follows(&manager.spec, pool) || is_invalid(manager) || is_broken(state, pool) || left_over
        }
        None => {
            cluster.spec["rollout"]["undeclaredPools"] != "Follow"
                || !follows(&Value::Null, pool)
                || is_broken(state, pool)
        }
    };
    match if retry_is_held { "WaitingForPool" } else { reason(object) } {
        "WaitingForPool" | "UpgradeUnfinished" => live.is_some_and(|live| live.pools.iter().any(immovable)),
        "WaitingForCluster" => is_pool && !is(cluster, "Ready"),
        _ => false,
    }
}
