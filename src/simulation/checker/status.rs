//! What must hold of each write to Kubernetes.

use gke_emulator::{Cluster, OperationKind, Pool};
use serde_json::Value;

use crate::simulation::{
    objects::{
        CLUSTERS, Name, POOLS, cluster_of, declared, floor, follows, has_current_status, is, is_deleted, is_invalid,
        is_pool, manager_of, name_in_gke, name_of, names, owns,
    },
    world::{Violation, World, require},
};

/// Call it after the operator's patch of an object.
pub fn check_patch(world: &mut World, name: &Name, before: &Value, after: &Value) {
    if !is_pool(after) && is(after, "Available") {
        world.facts.seen_running.insert(after["metadata"]["uid"].as_str().unwrap().to_owned());
    }
    if is(after, "Ready") {
        world.facts.backups.entry(name.clone()).or_insert_with(|| after["status"].clone());
    }
    world.judge(require(before["spec"] == after["spec"], "3: no spec is written", || name.1.clone()));
    let verdict = if before["metadata"]["finalizers"] == after["metadata"]["finalizers"] {
        check_status(world, before, after)
    } else {
        check_finalizers(world, before, after)
    };
    world.judge(verdict);
}

fn check_status(world: &World, before: &Value, after: &Value) -> Result<(), Violation> {
    let says_ready = |object: &Value| is(object, "Ready") && has_current_status(object);
    let Some(cluster) = cluster_of(&world.api.objects, after) else { return Ok(()) };
    let name = name_in_gke(cluster);
    // Ready outlasts a short outage of GKE, but does not begin in one.
    let is_carried_over = says_ready(before) && Some(world.now) < world.facts.of(name).read_failed_until;
    if !says_ready(after) || is_carried_over || world.has_changed_unseen(name) {
        return Ok(());
    }
    check_ready(world, cluster, after)
}

/// Whether GKE has what an object that says Ready asks for.
pub(super) fn check_ready(world: &World, cluster: &Value, object: &Value) -> Result<(), Violation> {
    let live = world.gke.cluster(name_in_gke(cluster));
    let live = live.ok_or_else(|| ("4: Ready is true", format!("{} has no cluster", name_of(object))))?;
    // An annotation, an owner or another object can change without a new generation.
    let knows_all_objects = !world.cache_may_be_stale();
    let holds = |holds, what: &str| require(holds, "4: Ready is true", || format!("{}: {what}", name_of(object)));
    holds(!knows_all_objects || (!is_invalid(object) && owns(cluster, live)), "its object")?;
    if is_pool(object) {
        let name = object["status"]["poolName"].as_str().unwrap_or_default();
        let Some(pool) = live.pool(name) else { return holds(false, "its pool is missing") };
        holds(names(object, name), "its pool's name")?;
        return pool_difference(object, pool).map_or(Ok(()), |what| holds(false, what));
    }
    cluster_difference(object, live).map_or(Ok(()), |what| holds(false, what))?;
    if !knows_all_objects {
        return Ok(());
    }
    for (manager, pool) in declared(&world.api.objects, cluster, live) {
        holds(pool.node_versions.len() == 1, &format!("pool {} is half upgraded", pool.name))?;
        let mut operations = world.operations_on(live.name.short(), Some(&pool.name));
        let is_being_made =
            operations.any(|operation| operation.kind == OperationKind::CreateNodePool && !operation.is_done());
        let is_high_enough = !follows(manager, pool) || is_being_made || floor(cluster) <= Some(pool.version);
        holds(is_high_enough, &format!("pool {} is below the version", pool.name))?;
    }
    Ok(())
}

fn cluster_difference(object: &Value, live: &Cluster) -> Option<&'static str> {
    let spec = &object["spec"];
    let differs = |wanted: &Value, found: Option<&str>| !wanted.is_null() && wanted.as_str() != found;
    first_of([
        (is_deleted(object), "it is deleted"),
        (floor(object) > Some(live.version), "its version"),
        (differs(&spec["releaseChannel"]["channel"], live.channel().map(gke_emulator::Channel::name)), "its channel"),
        (differs(&spec["resourceLabels"]["team"], live.label("team")), "its labels"),
        (differs(&spec["description"], live.settings()["description"].as_str()), "its description"),
    ])
}

fn pool_difference(object: &Value, pool: &Pool) -> Option<&'static str> {
    let (spec, config) = (&object["spec"], &pool.settings()["config"]);
    let differs = |field: &str| !spec["config"][field].is_null() && spec["config"][field] != config[field];
    let is_preemptible = config["preemptible"] == true;
    first_of([
        (pool.node_versions.len() != 1 || floor(object) > Some(pool.version), "its version"),
        (spec["nodeCount"].as_u64().is_some_and(|count| count != u64::from(pool.size())), "its size"),
        (spec["config"]["preemptible"].as_bool().is_some_and(|wanted| wanted != is_preemptible), "its provisioning"),
        (differs("machineType") || differs("labels"), "its config"),
    ])
}

fn first_of<const N: usize>(differences: [(bool, &'static str); N]) -> Option<&'static str> {
    differences.into_iter().find(|(differs, _)| *differs).map(|(_, what)| what)
}

fn check_finalizers(world: &World, before: &Value, after: &Value) -> Result<(), Violation> {
    let (deletes, said) = (before["spec"]["deletionPolicy"] == "Delete", || name_of(before).to_owned());
    if after["metadata"]["finalizers"].as_array().is_some_and(|finalizers| !finalizers.is_empty()) {
        return require(deletes, "only Delete carries a finalizer", said);
    }
    // The patch may have removed the object.
    let mut objects = world.api.objects.clone();
    let resource = if is_pool(before) { POOLS } else { CLUSTERS };
    objects.insert((resource, said()), before.clone().into());
    let Some(cluster) = cluster_of(&objects, before) else { return Ok(()) };
    let name = name_in_gke(cluster);
    let Some(live) = world.gke.cluster(name).filter(|live| owns(cluster, live)) else { return Ok(()) };
    let manages = |pool: &Pool| manager_of(&objects, cluster, &pool.name).map(name_of) == Some(name_of(before));
    let remains = !is_pool(before) || live.pools.iter().any(manages);
    let is_excused = world.facts.uninstalling
        || world.has_changed_unseen(name)
        || world.cache_may_be_stale()
        || world.facts.of(name).contested
        || !is(before, "Available")
        || before["status"]["claimed"] == false;
    require(!(deletes && remains) || is_excused, "a finalizer stays until the resource is gone", said)
}

/// An Event that says that nothing is deleted must be true.
pub fn check_event(world: &mut World, subject: &str, reason: &str) {
    // The Event comes after the finalizer has gone, and with it the object.
    let (Some(object), "Orphaned") = (world.api.last_known(subject), reason) else { return };
    let home = object["spec"]["clusterRef"]["name"].as_str().unwrap_or(subject);
    let Some(cluster) = world.api.last_known(home).map(name_in_gke) else { return };
    let is_deleting = world.operations_on(cluster, is_pool(object).then(|| name_in_gke(object))).any(|operation| {
        matches!(operation.kind, OperationKind::DeleteCluster | OperationKind::DeleteNodePool) && !operation.is_done()
    });
    // With its memory gone, the operator cannot know of a request that it has sent.
    let is_true = !is_deleting || world.facts.of(cluster).forgetful;
    world.judge(require(is_true, "4: no Event denies a deletion", || subject.to_owned()));
}
