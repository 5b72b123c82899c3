//! Changes each leaf, in both directions, through the planner and the emulator.

use gke_emulator::Call;
use serde_json::{Value, json};

use super::{
    KINDS, at,
    bench::{Bench, FUTURE},
    is_within, object,
    samples::{goes_with, may_remove, sample},
};
use crate::{
    api::Reason,
    settings::{
        Kind, MIRRORS, Method, Object,
        compare::leaves_the_choice,
        for_creation, path,
        rule::{Class, Group},
        schema::{self, Collection, Type},
        tree::{Node, Unit},
    },
};

/// GKE refuses to switch these off, or to take from them.
const ONE_WAY: [&str; 3] =
    ["enableK8sBetaApis.enabledApis", "networkConfig.enableFqdnNetworkPolicy", "networkConfig.enableL4ilbSubsetting"];
/// GKE will not add to these and take from them in one call.
const STAGED: [&str; 2] = ["locations", "ipAllocationPolicy.additionalPodRangesConfig.podRangeNames"];
/// An empty list in these requests would be an empty request.
const NOT_CLEARED: [&str; 2] = ["config.accelerators", "config.storagePools"];

macro_rules! check {
    ($holds:expr, $($message:tt)*) => {
        let holds: bool = $holds;
        if !holds {
            return Err(format!($($message)*));
        }
    };
}

/// Every change to try, as old and new value.
fn changes(leaf: &Node) -> Vec<(Value, Value)> {
    let (a, b) = (sample(leaf, 0), sample(leaf, 1));
    let mut changes = vec![(a.clone(), b.clone()), (b.clone(), a.clone())];
    if leaf.path == "fleet.project" {
        changes = vec![(json!(""), a.clone()), (a, json!(""))];
    } else if ONE_WAY.contains(&&*leaf.path) {
        changes = vec![if a.is_array() { (a.clone(), json!([a[0], b[0]])) } else { (b, a) }];
    } else if let Some(collection) = leaf.field.collection.filter(|_| !NOT_CLEARED.contains(&&*leaf.path)) {
        changes.push((a, if collection == Collection::List { json!([]) } else { json!({}) }));
    }
    changes.retain(|(_, new)| !leaves_the_choice(leaf, new));
    changes
}

/// Whether `found` has `new` and nothing of `old`. GKE may add to a collection, and leaves out what is empty.
fn moved(found: &Value, old: &Value, new: &Value) -> bool {
    let has = |item| found.as_array().is_some_and(|items| items.contains(item));
    match (old, new) {
        (Value::Array(old), Value::Array(new)) => {
            new.iter().all(has) && old.iter().all(|item| new.contains(item) || !has(item))
        }
        (Value::Object(old), Value::Object(new)) => {
            new.iter().all(|(key, value)| found[key] == *value) && old.keys().all(|key| found[key].is_null())
        }
        _ => {
            found == new
                || (found.is_null() && (*new == false || *new == "" || new.to_string().contains("UNSPECIFIED")))
        }
    }
}

/// The leaf at `old`, each sibling set, and a field that we do not know in every message on the way.
fn state(kind: Kind, leaf: &Node, unit: &Unit, old: &Value) -> Object {
    let mut state = Object::new();
    for other in kind.node(&unit.path).unwrap().leaves() {
        if other.traits.class != Some(Class::WriteOnly) && goes_with(&leaf.path, &other.path) {
            path::set(&mut state, &other.path, sample(other, 0));
        }
    }
    path::set(&mut state, &leaf.path, old.clone());
    for message in messages(leaf, unit) {
        path::set(&mut state, &format!("{message}.{FUTURE}"), 7.into());
    }
    if let Some((settings, _)) = leaf.path.split_once(".blueGreenSettings") {
        path::set(&mut state, &format!("{settings}.strategy"), "BLUE_GREEN".into());
    }
    if leaf.path.starts_with("config.nodeImageConfig") {
        path::set(&mut state, "config.imageType", "CUSTOM_CONTAINERD".into());
    }
    if unit.path == "networkPolicy" {
        path::set(&mut state, "addonsConfig.networkPolicyConfig", json!({}));
    }
    let prerequisites = [
        ("addonsConfig.configConnectorConfig", "workloadIdentityConfig.workloadPool", json!("p.svc.id.goog")),
        ("addonsConfig.gcsFuseCsiDriverConfig", "workloadIdentityConfig.workloadPool", json!("p.svc.id.goog")),
        ("monitoringConfig", "networkConfig.datapathProvider", json!("ADVANCED_DATAPATH")),
        ("networkConfig", "networkConfig.datapathProvider", json!("ADVANCED_DATAPATH")),
        ("networkConfig.dnsConfig.clusterDns", "networkConfig.dnsConfig.additiveVpcScopeDnsDomain", json!("")),
        ("nodePoolAutoConfig.networkTags", "autoscaling.enableNodeAutoprovisioning", json!(true)),
        ("config.confidentialNodes", "config.machineType", json!("n2d-standard-4")),
        ("config.fastSocket", "config.gvnic.enabled", json!(true)),
    ];
    for (feature, field, value) in prerequisites {
        if is_within(&leaf.path, feature) && leaf.path != field && kind.node(field).is_some() {
            path::set(&mut state, field, value);
        }
    }
    state
}

/// The messages that hold the leaf, from its unit down.
fn messages<'a>(leaf: &'a Node, unit: &Unit) -> Vec<&'a str> {
    // The emulator rebuilds these from a single field.
    let rebuilt = STAGED.contains(&&*leaf.path) || leaf.path.starts_with("privateClusterConfig");
    let outer = leaf.path.match_indices('.').map(|(end, _)| &leaf.path[..end]);
    outer.filter(|message| !rebuilt && is_within(message, &unit.path)).collect()
}

fn spec(leaf: &Node, new: &Value, state: &Object) -> Object {
    let mut spec = Object::new();
    // A recurring window is valid only as a whole.
    let windows =
        ["recurringWindow", "recurringMaintenanceWindow"].map(|field| format!("maintenancePolicy.window.{field}"));
    for window in windows.iter().filter(|window| is_within(&leaf.path, window)) {
        for other in Kind::Cluster.node(window).unwrap().leaves() {
            path::set(&mut spec, &other.path, path::get(state, &other.path).clone());
        }
    }
    path::set(&mut spec, &leaf.path, new.clone());
    spec
}

fn check_schema(message: &str, body: &Value) -> Result<(), String> {
    for (name, value) in body.as_object().into_iter().flatten().filter(|(name, _)| *name != FUTURE) {
        let field = schema::message(message).get(name.as_str()).ok_or_else(|| format!("{message} has no {name}"))?;
        check!(!field.output_only, "{message}.{name} is output only");
        let items = match (field.collection, value) {
            (None, _) => vec![value],
            (Some(Collection::List), Value::Array(items)) => items.iter().collect(),
            (Some(Collection::Map), Value::Object(entries)) => entries.values().collect(),
            _ => return Err(format!("{message}.{name} is no collection")),
        };
        for item in items {
            let fits = match field.kind {
                Type::Message => check_schema(field.message, item).map(|()| item.is_object())?,
                Type::Boolean => item.is_boolean(),
                Type::Int32 | Type::Float => item.is_number(),
                Type::Enum => field.values.iter().any(|known| item == known),
                _ => item.is_string(),
            };
            check!(fits, "{message}.{name} cannot be {item}");
        }
    }
    Ok(())
}

/// Returns the request's fields, less those that address or guard it.
fn check_call(kind: Kind, unit: &Unit, call: &Call) -> Result<Object, String> {
    let (target, message, guards): (String, _, &[&str]) = match unit.method {
        Method::UpdateCluster => ("Put c".into(), "UpdateClusterRequest", &["etag"]),
        Method::UpdatePoolThroughCluster => ("Put c".into(), "UpdateClusterRequest", &["etag", "desiredNodePoolId"]),
        Method::UpdatePool => ("Put p".into(), "UpdateNodePoolRequest", &["etag"]),
        Method::Verb(verb) => {
            let target = format!("Post {}:{verb}", if kind == Kind::Pool { "p" } else { "c" });
            match verb {
                "setResourceLabels" => (target, "SetLabelsRequest", &["labelFingerprint"]),
                "setLegacyAbac" => (target, "SetLegacyAbacRequest", &[]),
                "setMaintenancePolicy" => (target, "SetMaintenancePolicyRequest", &[]),
                "setManagement" => (target, "SetNodePoolManagementRequest", &[]),
                _ => (target, "SetNetworkPolicyRequest", &[]),
            }
        }
    };
    check!(call.status == 200, "{} was refused: {:?}", call.body, call.error);
    check!(format!("{:?} {}", call.method, call.path.rsplit('/').next().unwrap()) == target, "called {}", call.path);
    check_schema(message, &call.body)?;
    let mut fields = object(call.body.get("update").unwrap_or(&call.body).clone());
    for guard in guards {
        check!(fields.remove(*guard).is_some(), "no {guard} in {}", call.body);
    }
    Ok(fields)
}

fn check_request(kind: Kind, leaf: &Node, fields: &Object, before: &Object, new: &Value) -> Result<(), String> {
    let unit = leaf.traits.unit.as_ref().unwrap();
    let sent = |place: &str| path::get(fields, &format!("{}{}", unit.request, &place[unit.path.len()..])).clone();
    // Which rules out `nodeVersion`, and `imageType` unless that is the change.
    let companions =
        kind.rules().iter().filter(|rule| matches!(rule.group, Some(Group::All(_))) && rule.group == unit.group);
    let allowed: Vec<_> =
        companions.map(|rule| &*kind.node(rule.path).unwrap().traits.unit.as_ref().unwrap().request).collect();
    let expected = |name: &String| is_within(&unit.request, name) || allowed.contains(&name.as_str());
    check!(fields.keys().all(expected), "sent more than the change: {fields:?}");
    check!(!sent(&leaf.path).is_null(), "the new value is not spelled out in {fields:?}");
    let siblings = kind.node(&unit.path).unwrap().leaves().into_iter().map(|other| other.path.clone());
    let unknown = messages(leaf, unit).into_iter().map(|message| format!("{message}.{FUTURE}"));
    for other in siblings.filter(|other| *other != leaf.path && !may_remove(&leaf.path, new, other)).chain(unknown) {
        let (was, sent) = (path::get(before, &other), sent(&other));
        check!(sent == *was, "{other} was {was}, and is sent as {sent}");
    }
    let version = "maintenancePolicy.resourceVersion";
    if kind == Kind::Cluster && unit.path == "maintenancePolicy" {
        check!(sent(version).is_string() && sent(version) == *path::get(before, version), "no {version}");
    }
    Ok(())
}

/// Whether GKE changes `other` along with `leaf`.
fn follows(leaf: &str, other: &str) -> bool {
    let coupled = [
        ("loggingService", "loggingConfig.componentConfig"),
        ("monitoringService", "monitoringConfig.componentConfig"),
        ("config.accelerators", "config.resourceLabels"),
        ("config.flexStart", "config.resourceLabels"),
        ("controlPlaneEndpointsConfig.ipEndpointsConfig.enabled", "masterAuthorizedNetworksConfig"),
        ("controlPlaneEndpointsConfig.ipEndpointsConfig.enabled", "privateClusterConfig"),
    ];
    let mut pairs = MIRRORS.iter().map(|mirror| (mirror.alias, mirror.source)).chain(coupled);
    pairs.any(|(a, b)| (is_within(leaf, a) && is_within(other, b)) || (is_within(leaf, b) && is_within(other, a)))
}

fn check_update(kind: Kind, leaf: &Node, old: &Value, new: &Value) -> Result<(), String> {
    let unit = leaf.traits.unit.as_ref().unwrap();
    let state = state(kind, leaf, unit, old);
    let spec = spec(leaf, new, &state);
    let mut bench = Bench::new(kind, state);
    let before = bench.live();
    let plan = bench.apply(&spec);
    let (writes, after) = (bench.gke.writes(), bench.live());

    let staged = kind == Kind::Cluster && STAGED.contains(&&*leaf.path);
    for call in &writes {
        let fields = check_call(kind, unit, call)?;
        if !staged {
            check_request(kind, leaf, &fields, &before, new)?;
        }
    }
    check!(plan.problems.is_empty(), "{:?}", plan.problems);
    check!(writes.len() == if staged && *new != json!([]) { 2 } else { 1 }, "{} writes", writes.len());
    check!(moved(path::get(&after, &leaf.path), old, new), "reads back as {}", path::get(&after, &leaf.path));
    check!(plan.steps.is_empty(), "still to do: {}", plan.steps[0].summary());
    for other in kind.leaves().into_iter().map(|other| &other.path).filter(|other| **other != leaf.path) {
        let (was, is) = (path::get(&before, other), path::get(&after, other));
        let excused = || may_remove(&leaf.path, new, other) || follows(&leaf.path, other);
        check!(was == is || excused(), "{other} went from {was} to {is}");
    }
    Ok(())
}

fn check_refusal(kind: Kind, leaf: &Node, old: &Value, new: &Value) -> Result<(), String> {
    let mut state = at(&leaf.path, old.clone());
    if leaf.path == "ipAllocationPolicy.useIpAliases" {
        path::set(&mut state, "ipAllocationPolicy.useRoutes", true.into());
    }
    let mut bench = Bench::new(kind, state);
    let same = bench.apply(&at(&leaf.path, old.clone()));
    check!(same.problems.is_empty() && same.steps.is_empty(), "differs from itself: {:?}", same.problems);
    let plan = bench.apply(&at(&leaf.path, new.clone()));
    check!(plan.steps.is_empty() && bench.gke.writes().is_empty(), "has a step");
    let [problem] = &plan.problems[..] else { return Err(format!("{:?}", plan.problems)) };
    let named = problem.message.contains(&format!(" {} from ", leaf.path));
    check!(problem.reason == Reason::ImmutableField && problem.stalled && named, "{problem:?}");
    Ok(())
}

fn check_all(kind: Kind, updatable: bool, check: fn(Kind, &Node, &Value, &Value) -> Result<(), String>) {
    let mut failures = Vec::new();
    let mut leaves = kind.leaves();
    leaves.retain(|leaf| leaf.traits.class != Some(Class::WriteOnly) && leaf.traits.unit.is_some() == updatable);
    let mut count = 0;
    for leaf in &leaves {
        assert!(!changes(leaf).is_empty(), "{} is never tried", leaf.path);
        for (old, new) in changes(leaf) {
            count += 1;
            failures.extend(check(kind, leaf, &old, &new).err().map(|why| format!("{} to {new}: {why}", leaf.path)));
        }
    }
    println!("{kind:?}: {count} changes to {} leaves", leaves.len());
    assert!(count > 0 && failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn every_updatable_leaf_of_a_cluster_changes_by_its_call_and_nothing_else_does() {
    check_all(Kind::Cluster, true, check_update);
}

#[test]
fn every_updatable_leaf_of_a_pool_changes_by_its_call_and_nothing_else_does() {
    check_all(Kind::Pool, true, check_update);
}

#[test]
fn every_create_only_leaf_stalls_by_name_with_no_write() {
    for kind in KINDS {
        check_all(kind, false, check_refusal);
    }
}

#[test]
fn a_write_only_leaf_is_sent_at_creation_and_never_compared() {
    for kind in KINDS {
        for leaf in kind.leaves().into_iter().filter(|leaf| leaf.traits.class == Some(Class::WriteOnly)) {
            let spec = at(&leaf.path, sample(leaf, 0));
            let plan = Bench::new(kind, Object::new()).apply(&spec);
            assert!(plan.steps.is_empty() && plan.problems.is_empty(), "{}", leaf.path);
            assert_eq!(
                for_creation(kind, &spec) == spec,
                !leaf.path.starts_with("rollbackSafeUpgrade"),
                "{}",
                leaf.path
            );
        }
    }
}
