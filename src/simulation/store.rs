//! As much of an API server as a reconcile can tell apart: versions, generations and finalizers.

use std::collections::BTreeMap;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::api::ObjectMeta;
use serde_json::{Value, json};

use super::history::CLUSTER;
use crate::{
    api::{Condition, GkeCluster, GkeClusterStatus, GkeNodePool, GkeNodePoolStatus},
    model::{ClusterObjects, Installation},
};

pub const NAMESPACE: &str = "platform";

/// The checker reads specs as JSON, so that it shares not even their types with the planner.
#[derive(Clone, Default)]
pub struct Object {
    pub metadata: ObjectMeta,
    pub spec: Value,
    pub cluster_status: Option<GkeClusterStatus>,
    pub pool_status: Option<GkeNodePoolStatus>,
}

impl Object {
    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.metadata.annotations.as_ref()?.get(&format!("gke-operator.dev/{key}")).map(String::as_str)
    }

    pub fn is_deleted(&self) -> bool {
        self.metadata.deletion_timestamp.is_some()
    }

    pub fn name_in_gke(&self) -> &str {
        self.spec["name"].as_str().or(self.metadata.name.as_deref()).unwrap()
    }

    /// Whether the live pool is this object's, or a replacement of it.
    pub fn names(&self, pool: &str) -> bool {
        pool.split('-').next() == Some(self.name_in_gke())
    }
}

pub fn conditions(object: &Object) -> &[Condition] {
    let of_pool = || object.pool_status.as_ref().map(|status| &*status.conditions);
    object.cluster_status.as_ref().map(|status| &*status.conditions).or_else(of_pool).unwrap_or_default()
}

pub fn is(object: &Object, type_: &str) -> bool {
    conditions(object).iter().any(|condition| condition.type_ == type_ && condition.status == "True")
}

pub fn reason(object: &Object) -> &str {
    conditions(object).iter().find(|condition| condition.type_ == "Ready").map_or("", |ready| &ready.reason)
}

#[derive(Clone, Default)]
pub struct Store {
    pub objects: BTreeMap<&'static str, Object>,
    version: u64,
}

impl Store {
    pub fn cluster(&self) -> Option<&Object> {
        self.objects.get(CLUSTER)
    }

    pub fn pools(&self) -> impl Iterator<Item = &Object> {
        self.objects.iter().filter(|(name, _)| **name != CLUSTER).map(|(_, pool)| pool)
    }

    /// The object that manages a live pool: the oldest that names it, and one that stays before one that goes.
    pub fn manager_of(&self, pool: &str) -> Option<&Object> {
        let naming = self.pools().filter(|object| object.names(pool));
        naming.min_by_key(|object| {
            (object.is_deleted(), object.metadata.creation_timestamp.clone(), object.metadata.name.clone())
        })
    }

    /// Changes an object, if it exists, and returns its new version.
    pub fn change(&mut self, name: &str, change: impl FnOnce(&mut Object)) -> Option<String> {
        self.version += 1;
        let object = self.objects.get_mut(name)?;
        change(object);
        object.metadata.resource_version = Some(self.version.to_string());
        if object.is_deleted() && object.metadata.finalizers.as_ref().is_none_or(Vec::is_empty) {
            self.objects.remove(name);
        }
        Some(self.version.to_string())
    }

    pub fn edit(&mut self, name: &'static str, patch: &Value, now: Timestamp) {
        let uid = Some(format!("uid-{}", self.version));
        self.objects.entry(name).or_insert_with(|| Object {
            metadata: ObjectMeta {
                name: Some(name.to_owned()),
                namespace: Some(NAMESPACE.to_owned()),
                uid,
                creation_timestamp: Some(Time(now)),
                ..ObjectMeta::default()
            },
            spec: if name == CLUSTER {
                json!({"project": "p", "location": "us-east4-a"})
            } else {
                json!({"clusterRef": {"name": CLUSTER}})
            },
            ..Object::default()
        });
        self.change(name, |object| {
            merge(&mut object.spec, patch);
            *object.metadata.generation.get_or_insert(0) += 1;
        });
    }

    pub fn annotate(&mut self, name: &str, key: &str, value: Option<&str>) {
        self.change(name, |object| {
            let (annotations, key) =
                (object.metadata.annotations.get_or_insert_default(), format!("gke-operator.dev/{key}"));
            match value {
                Some(value) => annotations.insert(key, value.to_owned()),
                None => annotations.remove(&key),
            };
        });
    }

    pub fn delete(&mut self, name: &str, now: Timestamp) {
        self.change(name, |object| {
            object.metadata.deletion_timestamp.get_or_insert(Time(now));
            *object.metadata.generation.get_or_insert(0) += 1;
        });
    }

    pub fn restore(&mut self) {
        for name in self.objects.keys().copied().collect::<Vec<_>>() {
            let uid = Some(format!("uid-{}", self.version));
            self.change(name, |object| {
                (object.metadata.uid, object.cluster_status, object.pool_status) = (uid, None, None);
            });
        }
    }

    pub fn cluster_objects(&self) -> Option<ClusterObjects> {
        use serde::Deserialize;
        let cluster = self.cluster()?;
        let spec = Deserialize::deserialize(&cluster.spec).unwrap();
        let pool = |pool: &Object| {
            GkeNodePool {
                metadata: pool.metadata.clone(),
                spec: Deserialize::deserialize(&pool.spec).unwrap(),
                status: pool.pool_status.clone(),
            }
            .into()
        };
        let cluster =
            GkeCluster { metadata: cluster.metadata.clone(), spec, status: cluster.cluster_status.clone() }.into();
        Some(ClusterObjects { cluster, pools: self.pools().map(pool).collect() })
    }
}

pub fn merge(target: &mut Value, patch: &Value) {
    let Some(fields) = patch.as_object() else { return target.clone_from(patch) };
    for (key, value) in fields {
        match value {
            Value::Null => drop(target.as_object_mut().map(|target| target.remove(key))),
            _ => merge(&mut target[key], value),
        }
    }
}

/// The owner label of the GkeCluster with this name.
pub fn owner(name: &str) -> String {
    Installation::default().owner(NAMESPACE, name)
}
