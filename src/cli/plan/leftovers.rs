//! Warnings of what a change does with no step: what it leaves unmanaged, and what it makes deletable.

use std::collections::BTreeMap;

use kube::ResourceExt;
use serde_json::Value;

use super::{
    changes::Change,
    edit::Edit,
    resource::{Resource, leaves},
};
use crate::{
    api::{DeletionPolicy, GkeNodePool, annotation::CONFIRM_DELETION},
    cli::export::is_users,
    model::{ClusterObjects, ClusterSpec, Desired, LiveCluster, Managed, PoolSpec},
    plan::{Plan, pool_name},
    settings::{Kind, MIRRORS, Object, display, path},
    text,
};

/// The pools that people made, and that no object in the input names.
pub fn unmanaged_pools(live: &LiveCluster, plan: &Plan) -> Vec<String> {
    let pools = live.pools.iter().filter(|pool| plan.assessment.is_some() && is_users(live, pool));
    let mut names: Vec<_> = pools.filter(|pool| !plan.manages(&pool.name)).map(|pool| pool.name.clone()).collect();
    names.sort();
    names
}

/// For a GkeCluster that goes and deletes nothing.
pub fn of_released(edit: &Edit, live: &LiveCluster) -> String {
    match &edit.successor {
        Some(successor) => format!("this GkeCluster is removed, and the cluster stays, since {successor} names it"),
        None => format!(
            "this GkeCluster is removed, but the cluster stays in GKE, unmanaged and billed{}",
            text::non_empty(&text::list(live.pools.iter().filter(|pool| is_users(live, pool)).map(|pool| &pool.name)))
                .map(|pools| format!(", with its pools ({pools})"))
                .unwrap_or_default()
        ),
    }
}

/// `changes` gives what the steps do to one live pool, or with `None` to the cluster.
pub fn of_edit<'a>(
    (before, after): (&ClusterObjects, &ClusterObjects),
    (desired, live, plan): (&Desired, &LiveCluster, &Plan),
    changes: impl Fn(Option<&str>) -> Vec<&'a Change>,
) -> Vec<String> {
    let mut warnings = Vec::new();
    warnings.extend(becomes_deletable(
        &before.cluster.object,
        &after.cluster.object,
        "this GkeCluster",
        "the cluster and all its pools",
    ));
    if let (Ok(old), Ok(new)) = (ClusterSpec::new(&before.cluster.object), &desired.cluster.spec) {
        let resource = Resource { kind: Kind::Cluster, spec: &new.settings, live: &live.settings };
        warnings.extend(stays("the cluster", &dropped(&old.settings, resource, &changes(None))));
    }
    for old in before.pools.iter().map(|pool| &pool.object) {
        let Some(new) = after.pools.iter().map(|pool| &pool.object).find(|new| new.name_any() == old.name_any()) else {
            continue;
        };
        let name = old.name_in_gke();
        if new.is_released() {
            let left = live
                .pools
                .iter()
                .filter(|live_pool| pool_name::belongs(&live_pool.name, &name) && !plan.manages(&live_pool.name));
            warnings.extend(left.map(|pool| {
                format!(
                    "GkeNodePool {} is removed, but pool {} stays in GKE, unmanaged and billed",
                    old.name_any(),
                    pool.name
                )
            }));
        }
        warnings.extend(becomes_deletable(
            old,
            new,
            &format!("GkeNodePool {}", old.name_any()),
            &format!("pool {name}"),
        ));
        warnings.extend(dropped_from_pool(old, (desired, live, plan), &changes));
    }
    warnings
}

/// Warns of the edit after which removing `object` deletes `resource`, and of one that only seems to.
fn becomes_deletable<K: Managed>(old: &K, new: &K, object: &str, resource: &str) -> Option<String> {
    let state = |object: &K| (object.deletion_policy(), object.annotations().get(CONFIRM_DELETION).cloned());
    let (policy, confirmation) = state(new);
    if policy != DeletionPolicy::Delete || state(old) == state(new) {
        return None;
    }
    Some(if confirmation.as_deref() == Some("true") {
        format!("from now on, removing {object} deletes {resource}")
    } else {
        format!("{object} has deletionPolicy: Delete, and cannot be removed until it has {CONFIRM_DELETION}: \"true\"")
    })
}

fn dropped_from_pool<'a>(
    old: &GkeNodePool,
    (desired, live, plan): (&Desired, &LiveCluster, &Plan),
    changes: &impl Fn(Option<&str>) -> Vec<&'a Change>,
) -> Option<String> {
    let old = PoolSpec::new(old).ok()?;
    let (new, pool) =
        (desired.pool(&old.object)?.active_spec()?, live.pool(plan.pool(&old.object)?.serving.as_ref()?)?);
    let resource = Resource { kind: Kind::Pool, spec: &new.settings, live: &pool.settings };
    let mut fields = dropped(&old.settings, resource, &changes(Some(&pool.name)));
    let is_sized = new.node_count.is_some() || path::is_true(&new.settings, "autoscaling.enabled");
    if !is_sized {
        fields.extend(old.node_count.map(|count| format!("nodeCount: {count}")));
    }
    stays(&format!("pool {}", pool.name), &fields)
}

fn stays(subject: &str, fields: &[String]) -> Option<String> {
    let fields = text::non_empty(&text::clip(&text::list(fields), 1500))?;
    Some(format!("what is removed from the spec of {subject} stays in GKE, unmanaged: {fields}"))
}

/// The fields of the `old` spec that the new one lacks and no step clears, as `path: value`.
fn dropped(old: &Object, Resource { kind, spec, live }: Resource, changes: &[&Change]) -> Vec<String> {
    let is_changed = |field: &str| changes.iter().any(|change| path::is_within(field, &change.path));
    let is_renamed = |field: &str| {
        let names = MIRRORS
            .iter()
            .filter(|mirror| mirror.kind == kind)
            .flat_map(|mirror| [(mirror.alias, mirror.source), (mirror.source, mirror.alias)]);
        names.into_iter().any(|(one, other)| path::is_within(field, one) && !path::get(spec, other).is_null())
    };
    let [old, new, live] = [old, spec, live].map(|object| Value::from(object.clone()));
    let [old, new, live] = [&old, &new, &live].map(|settings| BTreeMap::from_iter(leaves(String::new(), settings)));
    let gone = old.keys().filter(|field| !new.contains_key(*field));
    // GKE does not report what is off, and nothing is left behind of that.
    let left = gone.filter_map(|field| Some((field.strip_prefix('.')?, live.get(field)?)));
    let left = left.filter(|(field, _)| !is_changed(field) && !is_renamed(field));
    left.map(|(field, value)| format!("{field}: {}", display(value))).collect()
}
