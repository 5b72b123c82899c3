//! The differences between a spec and a live resource, sorted into the calls that remove them.

use serde_json::Value;

use super::{
    Object,
    change::{Change, Difference},
    compare::{leaves_the_choice, satisfies},
    constraints::Constraints,
    mirrors, overlay, path, prerequisites,
    rule::{Class, Group, Impact},
    schema,
    tree::{Children, Kind, Node, Unit},
};

#[derive(Debug, Default)]
pub struct Comparison {
    /// In the order in which to make them.
    pub changes: Vec<Change>,
    /// Differences that no call can remove.
    pub immutable: Vec<Difference>,
}

/// Compares the fields that `spec` sets, and only those.
pub fn compare(kind: Kind, spec: &Object, live: &Object) -> Comparison {
    let live = mirrors::read_through(kind, spec, live);
    let mut differing = Vec::new();
    collect(kind.fields(), "", spec, Some(&live), &mut differing);
    if differing.is_empty() {
        return Comparison::default();
    }
    let constraints = Constraints::between(kind, spec, &live);
    let (spec, live) = constraints.for_update();
    differing.retain(|(_, difference)| !constraints.derives(difference.path));
    differing.sort_by_key(|(node, _)| node.traits.unit.as_ref().map(|unit| (unit.rank, &unit.path)));

    let mut comparison = Comparison::default();
    let mut open: Option<&Unit> = None;
    for (node, difference) in differing {
        let can_change = |unit: &&Unit| !clears_bare_list(unit, &difference) && !constraints.fixes(difference.path);
        let Some(unit) = node.traits.unit.as_ref().filter(can_change) else {
            comparison.immutable.push(difference);
            continue;
        };
        if !open.is_some_and(|open| open == unit || (open.group.is_some() && open.group == unit.group)) {
            comparison.changes.push(Change {
                setting: &unit.path,
                method: unit.method,
                impact: Impact::None,
                differences: Vec::new(),
                fields: Object::new(),
                after: Vec::new(),
            });
        }
        let change = comparison.changes.last_mut().expect("a change was just opened");
        change.impact = change.impact.max(node.traits.impact);
        change.differences.push(difference);
        if open.replace(unit) != Some(unit) {
            for unit in with_companions(kind, unit) {
                add_to_request(kind, unit, &spec, &live, &mut change.fields);
            }
            overlay::align_boot_disk(&mut change.fields, &spec, &live);
        }
    }
    prerequisites::sort(kind, &mut comparison.changes);
    comparison
}

fn collect(
    fields: &'static Children,
    message: &str,
    spec: &Object,
    live: Option<&Object>,
    found: &mut Vec<(&'static Node, Difference)>,
) {
    for (name, wanted) in spec {
        let Some(node) = fields.get(name.as_str()) else { continue };
        // An empty message or a default value equals an absent one, unless GKE has an alternative in its place.
        let may_equal_absent = wanted.as_object().is_some_and(Object::is_empty)
            || (node.traits.absent.is_some() && !leaves_the_choice(node, wanted));
        let picks = may_equal_absent && live.is_some_and(|live| overlay::displaces(message, name, wanted, live));
        let live = live.and_then(|live| live.get(name)).unwrap_or(&Value::Null);
        match wanted {
            _ if picks => {
                found.push((node, Difference { path: &node.path, live: Value::Null, wanted: wanted.clone() }));
            }
            Value::Object(wanted) if !node.is_leaf() => {
                collect(&node.children, node.field.message, wanted, live.as_object(), found);
            }
            _ if node.traits.class == Some(Class::WriteOnly) || satisfies(node, wanted, live) => {}
            _ => found.push((node, Difference { path: &node.path, live: live.clone(), wanted: wanted.clone() })),
        }
    }
}

/// GKE cannot tell an empty list from an absent one, unless a message wraps it.
fn clears_bare_list(unit: &Unit, difference: &Difference) -> bool {
    unit.path == difference.path
        && !unit.request.contains('.')
        && difference.wanted.as_array().is_some_and(Vec::is_empty)
}

fn with_companions(kind: Kind, unit: &'static Unit) -> Vec<&'static Unit> {
    if !matches!(unit.group, Some(Group::All(_))) {
        return vec![unit];
    }
    let members = kind.rules().iter().filter(|rule| rule.group == unit.group);
    members.filter_map(|rule| kind.node(rule.path)?.traits.unit.as_ref()).collect()
}

fn add_to_request(kind: Kind, unit: &Unit, spec: &Object, live: &Object, fields: &mut Object) {
    let node = kind.node(&unit.path).expect("a unit is a node of its tree");
    let mut value = overlay::for_update(node, path::get(spec, &unit.path), path::get(live, &unit.path));
    // A pool's disk size has 32 bits, and 64 in the request that changes it.
    let request_field = schema::message("UpdateNodePoolRequest").get(unit.request.as_str());
    if value.is_number() && request_field.is_some_and(|field| field.kind == schema::Type::Int64) {
        value = value.to_string().into();
    }
    if !value.is_null() {
        path::set(fields, &unit.request, value);
    }
}
