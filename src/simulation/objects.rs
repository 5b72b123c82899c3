//! Questions about stored objects. They are read as JSON, so that the checker shares not even types with the planner.

use std::{collections::BTreeMap, sync::Arc};

use gke_emulator::{Cluster, Pool, Version};
use serde_json::Value;

use crate::model::Installation;

pub const NAMESPACE: &str = "platform";
pub const CLUSTERS: &str = "gkeclusters";
pub const POOLS: &str = "gkenodepools";
pub const OWNER_LABEL: &str = "gke-operator-owner";
/// The pool that a new cluster has until its own pools are there.
pub const BOOTSTRAP_POOL: &str = "gke-operator-bootstrap";
/// A live pool that no object claims.
pub const STRANGER: &str = "stranger";

/// A resource's plural, and an object's name.
pub type Name = (&'static str, String);
pub type Objects = BTreeMap<Name, Arc<Value>>;

pub fn all<'a>(objects: &'a Objects, resource: &'a str) -> impl Iterator<Item = &'a Value> {
    objects.iter().filter(move |(name, _)| name.0 == resource).map(|(_, object)| Arc::as_ref(object))
}

pub fn name_of(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap()
}

pub fn name_in_gke(object: &Value) -> &str {
    object["spec"]["name"].as_str().unwrap_or(name_of(object))
}

pub fn is_pool(object: &Value) -> bool {
    object["kind"] == "GkeNodePool"
}

pub fn is_deleted(object: &Value) -> bool {
    !object["metadata"]["deletionTimestamp"].is_null()
}

/// The whole key of an annotation that is given as `hold` or as `live.hold`.
pub fn annotation_key(short: &str) -> String {
    match short.strip_prefix("live.") {
        Some(name) => format!("live.gke-operator.dev/{name}"),
        None => format!("gke-operator.dev/{short}"),
    }
}

/// The values of an annotation, under its plain key and under its live key.
pub fn annotations<'a>(object: &'a Value, name: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let keys = [annotation_key(name), annotation_key(&format!("live.{name}"))];
    keys.into_iter().filter_map(|key| object["metadata"]["annotations"][key].as_str())
}

pub fn has_annotation(object: &Value, name: &str) -> bool {
    annotations(object, name).next().is_some()
}

/// The values of `cancel` and `rollback`.
pub fn stops(object: &Value) -> impl Iterator<Item = &str> {
    annotations(object, "cancel").chain(annotations(object, "rollback"))
}

pub fn is_invalid(object: &Value) -> bool {
    !object["spec"]["noSuchField"].is_null() || stops(object).any(|value| value == "soon")
}

pub fn condition<'a>(object: &'a Value, type_: &str) -> &'a Value {
    let mut conditions = object["status"]["conditions"].as_array().into_iter().flatten();
    conditions.find(|condition| condition["type"] == type_).unwrap_or(&Value::Null)
}

pub fn is(object: &Value, type_: &str) -> bool {
    condition(object, type_)["status"] == "True"
}

pub fn reason(object: &Value) -> &str {
    condition(object, "Ready")["reason"].as_str().unwrap_or_default()
}

pub fn message(object: &Value) -> &str {
    condition(object, "Ready")["message"].as_str().unwrap_or_default()
}

pub fn has_current_status(object: &Value) -> bool {
    object["status"]["observedGeneration"] == object["metadata"]["generation"]
}

/// The lowest version that a version, or a prefix of one, stands for. `None` for anything else, such as `latest`.
pub fn lowest(text: &str) -> Option<Version> {
    ["", "-gke.0", ".0-gke.0"].iter().find_map(|padding| Version::parse(&format!("{text}{padding}")))
}

/// The lowest version that meets the object's `spec.version`.
pub fn floor(object: &Value) -> Option<Version> {
    lowest(object["spec"]["version"].as_str()?)
}

/// Whether an annotation's value is this version, or its minor.
pub fn names_version(value: &str, version: Version) -> bool {
    version == value || value == format!("1.{}", version.minor)
}

/// Whether the pool is to move with its control plane. `object` is null for a pool that has none.
pub fn follows(object: &Value, pool: &Pool) -> bool {
    let excluded = |settings: &Value| settings["maintenancePolicy"]["exclusionUntilEndOfSupport"]["enabled"].as_bool();
    object["spec"]["version"].as_str().is_none_or(|version| version == "-")
        && excluded(&object["spec"]).or(excluded(pool.settings())) != Some(true)
}

/// The owner label of the GkeCluster with this name.
pub fn owner(name: &str) -> String {
    Installation::default().owner(NAMESPACE, name)
}

pub fn owns(cluster: &Value, live: &Cluster) -> bool {
    live.label(OWNER_LABEL) == Some(&owner(name_of(cluster)))
}

/// Whether the live pool is this object's, or a replacement of it.
pub fn names(object: &Value, pool: &str) -> bool {
    pool.split('-').next() == Some(name_in_gke(object))
}

/// The object itself if it is a GkeCluster, or else the one that it refers to.
pub fn cluster_of<'a>(objects: &'a Objects, object: &'a Value) -> Option<&'a Value> {
    match object["spec"]["clusterRef"]["name"].as_str() {
        Some(name) => objects.get(&(CLUSTERS, name.to_owned())).map(Arc::as_ref),
        None => Some(object),
    }
}

pub fn pools_of<'a>(objects: &'a Objects, cluster: &'a Value) -> impl Iterator<Item = &'a Value> {
    all(objects, POOLS).filter(|pool| pool["spec"]["clusterRef"]["name"] == name_of(cluster))
}

/// The object that manages a live pool: the oldest that names it, and one that stays before one that goes.
pub fn manager_of<'a>(objects: &'a Objects, cluster: &'a Value, pool: &str) -> Option<&'a Value> {
    let naming = pools_of(objects, cluster).filter(|object| names(object, pool));
    naming.min_by_key(|object| (is_deleted(object), object["metadata"]["creationTimestamp"].as_str(), name_of(object)))
}

/// Each live pool with the object that alone stands for it, if that is valid and is not being deleted.
pub fn declared<'a>(
    objects: &'a Objects,
    cluster: &'a Value,
    live: &'a Cluster,
) -> impl Iterator<Item = (&'a Value, &'a Pool)> {
    let managed = live.pools.iter().filter_map(|pool| Some((manager_of(objects, cluster, &pool.name)?, pool)));
    managed.filter(|(object, pool)| {
        let is_being_replaced = live.pools.iter().any(|other| other.name != pool.name && names(object, &other.name));
        !is_deleted(object) && !is_invalid(object) && !is_being_replaced
    })
}

/// The GkeClusters that this one's `rollout.after` selects.
pub fn earlier_wave<'a>(objects: &'a Objects, cluster: &'a Value) -> impl Iterator<Item = &'a Value> {
    let wanted = cluster["spec"]["rollout"]["after"]["clusterSelector"]["matchLabels"].as_object();
    all(objects, CLUSTERS).filter(move |other| {
        wanted.is_some_and(|labels| labels.iter().all(|(key, value)| other["metadata"]["labels"][key] == *value))
    })
}

/// A JSON merge patch.
pub fn merge(target: &mut Value, patch: &Value) {
    let Some(fields) = patch.as_object() else { return target.clone_from(patch) };
    if !target.is_object() {
        *target = Value::Object(serde_json::Map::new());
    }
    for (key, value) in fields {
        match value {
            Value::Null => drop(target.as_object_mut().map(|target| target.remove(key))),
            _ => merge(&mut target[key], value),
        }
    }
}
