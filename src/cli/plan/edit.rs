//! The objects that will be stored once the input is applied over `--base`, and the removed ones are pruned.

use std::collections::{BTreeMap, HashMap, HashSet};

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::ResourceExt;

use crate::{
    api::{DeletionPolicy, FINALIZER, GkeNodePool},
    cli::manifests::key,
    model::{ClusterObjects, Decoded, Managed},
};

/// One cluster's part of a change.
pub struct Edit {
    /// What the controller will plan from. A removed object is here as a deleted one.
    pub after: ClusterObjects,
    pub before: Option<ClusterObjects>,
    /// The edits that the API server refuses, each with its GkeNodePool if it is not the cluster's.
    pub refused: Vec<(Option<String>, String)>,
    /// The GkeCluster of the input that names this removed one's cluster, and so keeps it from being deleted.
    pub successor: Option<String>,
}

impl Edit {
    fn new(after: ClusterObjects) -> Self {
        Self { after, before: None, refused: Vec::new(), successor: None }
    }

    pub fn removes_something(&self) -> bool {
        self.after.cluster.object.is_being_deleted()
            || self.after.pools.iter().any(|pool| pool.object.is_being_deleted())
    }

    /// Whether `--base` has this GkeNodePool.
    pub fn had_pool(&self, object: &str) -> bool {
        self.before.iter().flat_map(|before| &before.pools).any(|pool| pool.object.name_any() == object)
    }
}

/// By namespace and name.
pub fn between(base: Vec<ClusterObjects>, input: Vec<ClusterObjects>) -> Vec<Edit> {
    let mut edits: BTreeMap<_, _> =
        input.into_iter().map(|declared| (key(&declared.cluster.object), Edit::new(declared))).collect();
    let declared: HashMap<_, _> =
        edits.iter().map(|(key, edit)| (edit.after.cluster.object.id(), key.clone())).collect();
    let stored: HashMap<_, _> =
        base.iter().flat_map(|declared| &declared.pools).map(|pool| (key(&pool.object), pool.clone())).collect();

    let mut kept = HashSet::new();
    for edit in edits.values_mut() {
        edit.after.pools.retain(|Decoded { object, .. }| {
            kept.insert(key(object));
            let refusal = stored.get(&key(object)).and_then(|old| immutable_edit(&old.object, object));
            let is_taken = refusal.is_none();
            edit.refused.extend(refusal.map(|message| (Some(object.name_any()), message)));
            is_taken
        });
    }
    for before in base {
        let old = &before.cluster.object;
        let edit = edits.entry(key(old)).or_insert_with(|| {
            let successor = declared.get(&old.id()).cloned();
            let cluster = removed(old, successor.is_none()).into();
            Edit { successor, ..Edit::new(ClusterObjects { cluster, pools: Vec::new() }) }
        });
        let (from, to) = (old.id(), edit.after.cluster.object.id());
        if from != to {
            edit.refused.push((None, refusal("a cluster's project, location and name", &from, &to)));
            edit.after.cluster = before.cluster.clone();
        }
        for pool in &before.pools {
            if !kept.contains(&key(&pool.object)) {
                edit.after.pools.push(removed(&pool.object, true).into());
            } else if edit.after.pools.iter().all(|new| new.object.name_any() != pool.object.name_any()) {
                // Its edit is refused, so it stays as it was.
                edit.after.pools.push(pool.clone());
            }
        }
        edit.before = Some(before);
    }
    edits.into_values().collect()
}

fn immutable_edit(old: &GkeNodePool, new: &GkeNodePool) -> Option<String> {
    let fields = [
        ("a pool's clusterRef", old.spec.cluster_ref.name.clone(), new.spec.cluster_ref.name.clone()),
        ("a pool's name in GKE", old.name_in_gke(), new.name_in_gke()),
    ];
    fields.into_iter().find(|(_, from, to)| from != to).map(|(what, from, to)| refusal(what, &from, &to))
}

fn refusal(what: &str, from: &impl ToString, to: &impl ToString) -> String {
    let (from, to) = (from.to_string(), to.to_string());
    format!("{what} cannot change, so Kubernetes will refuse the edit from {from} to {to}; add a new object instead")
}

/// The object as the controller sees it once it is deleted and its grace period is over.
fn removed<K: Managed + Clone>(object: &K, may_delete: bool) -> K {
    let mut object = object.clone();
    object.meta_mut().deletion_timestamp = Some(Time(Timestamp::UNIX_EPOCH));
    if may_delete && object.deletion_policy() == DeletionPolicy::Delete {
        object.finalizers_mut().push(FINALIZER.to_owned());
    }
    object
}
