//! Whether a value in a spec is the value that GKE reports, given all that GKE rewrites.

use std::collections::{BTreeSet, HashMap};

use jiff::Timestamp;
use serde_json::Value;

use super::{
    rule::Compare,
    schema::{Collection, Field, Type},
    tree::Node,
};

/// Whether `live` satisfies `wanted` for a leaf. An absent live value is null.
pub fn satisfies(node: &Node, wanted: &Value, live: &Value) -> bool {
    let (field, compare) = (node.field, node.traits.compare);
    if leaves_the_choice(node, wanted) {
        return true;
    }
    match field.collection {
        Some(Collection::List) => same_list(field, compare, items(wanted), items(live)),
        Some(Collection::Map) => same_map(field, compare, wanted, live),
        None => {
            let default = node.traits.absent.map(Value::from);
            let [wanted, live] = [wanted, live].map(|value| match &default {
                Some(default) if is_empty(field, value) => default,
                _ => value,
            });
            same_scalar(field, compare, wanted, live)
        }
    }
}

/// Whether a value is a way to say "whatever GKE picks".
pub fn leaves_the_choice(node: &Node, wanted: &Value) -> bool {
    match node.traits.compare {
        Compare::Literal => false,
        Compare::EmptyChooses | Compare::AnyCase | Compare::Resource | Compare::Cidr => is_empty(node.field, wanted),
        // With no scopes named, GKE gives its default ones.
        Compare::Injected(_) if node.path.ends_with("oauthScopes") => is_empty(node.field, wanted),
        _ => is_unspecified(node.field, wanted),
    }
}

fn is_unspecified(field: &Field, value: &Value) -> bool {
    field.kind == Type::Enum && value.as_str().is_some_and(|name| name.contains("UNSPECIFIED") || name == "UNKNOWN")
}

/// Whether GKE would leave this value out of an answer.
pub fn is_empty(field: &Field, value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(set) => !set,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => {
            text.is_empty() || field.values.first() == Some(&&**text) || (field.kind == Type::Int64 && text == "0")
        }
        Value::Array(items) => items.is_empty(),
        Value::Object(entries) => entries.is_empty(),
    }
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// Whether GKE itself adds the entry with this key.
pub fn is_injected(compare: Compare, key: &str) -> bool {
    let marks = |mark: &&str| if mark.ends_with(['-', '/']) { key.starts_with(mark) } else { key == *mark };
    matches!(compare, Compare::Injected(keys) if keys.iter().any(marks))
}

/// Whether a live item is an enum value that our schema lacks. No spec can name it, so only `[]` removes it.
pub fn is_newer(field: &Field, wanted: &[Value], item: &Value) -> bool {
    field.kind == Type::Enum && !wanted.is_empty() && !field.values.contains(&item_key(item))
}

/// A list item's key: the string itself, or a taint's key.
pub fn item_key(item: &Value) -> &str {
    item.as_str().or_else(|| item["key"].as_str()).unwrap_or_default()
}

fn same_list(field: &Field, compare: Compare, wanted: &[Value], live: &[Value]) -> bool {
    let same = |wanted, live| same_item(field, compare, wanted, live);
    let in_order = wanted.len() == live.len() && wanted.iter().zip(live).all(|(wanted, live)| same(wanted, live));
    if in_order || compare == Compare::Ordered {
        return in_order;
    }
    let is_gkes = |live| is_injected(compare, item_key(live)) || is_newer(field, wanted, live);
    let [in_wanted, in_live] = [wanted, live].map(|items| ItemIndex::new(field, compare, items));
    wanted.iter().all(|wanted| in_live.candidates(wanted).any(|live| same(wanted, live)))
        && live.iter().all(|live| is_gkes(live) || in_wanted.candidates(live).any(|wanted| same(wanted, live)))
}

/// A list's items by the texts that `same_item` compares exactly, so that matching two lists takes linear time.
pub struct ItemIndex<'a> {
    field: &'a Field,
    compare: Compare,
    groups: HashMap<Vec<&'a str>, Vec<&'a Value>>,
}

impl<'a> ItemIndex<'a> {
    pub fn new(field: &'a Field, compare: Compare, items: &'a [Value]) -> Self {
        let mut index = Self { field, compare, groups: HashMap::new() };
        for item in items {
            index.groups.entry(index.texts(item)).or_default().push(item);
        }
        index
    }

    /// In the list's order. No other item can be the same as this one.
    pub fn candidates(&self, item: &'a Value) -> impl Iterator<Item = &'a Value> {
        self.groups.get(&self.texts(item)).into_iter().flatten().copied()
    }

    fn texts(&self, item: &'a Value) -> Vec<&'a str> {
        let is_exact = |name: &str, inner: &Field| {
            inner.kind == Type::String && inner.collection.is_none() && !inner.output_only && !names_a_resource(name)
        };
        match self.field.kind {
            Type::String => vec![item.as_str().unwrap_or_default()],
            Type::Message if self.compare != Compare::FilledIn => {
                let exact = self.field.fields().iter().filter(|(name, inner)| is_exact(name, inner));
                exact.map(|(name, _)| item[*name].as_str().unwrap_or_default()).collect()
            }
            _ => Vec::new(),
        }
    }
}

fn names_a_resource(field: &str) -> bool {
    matches!(field, "network" | "subnetwork")
}

fn same_map(field: &Field, compare: Compare, wanted: &Value, live: &Value) -> bool {
    entries(wanted).all(|(key, wanted)| live.get(key).is_some_and(|live| same_item(field, compare, wanted, live)))
        && entries(live).all(|(key, _)| is_injected(compare, key) || wanted.get(key).is_some())
}

/// Compares the items of a collection. Fields that our schema lacks are ignored.
pub fn same_item(field: &Field, compare: Compare, wanted: &Value, live: &Value) -> bool {
    if field.kind != Type::Message {
        return same_scalar(field, Compare::Typed, wanted, live);
    }
    let gke_moves_the_end = compare == Compare::Exclusions
        && wanted["maintenanceExclusionOptions"]["endTimeBehavior"] == "UNTIL_END_OF_SUPPORT";
    field.fields().iter().filter(|(_, inner)| !inner.output_only).all(|(name, inner)| {
        let (wanted, live) = (&wanted[*name], &live[*name]);
        let filled_in = compare == Compare::FilledIn && (wanted.is_null() || is_unspecified(inner, wanted));
        match inner.collection {
            _ if filled_in || (gke_moves_the_end && *name == "endTime") => true,
            // An exclusion with no start begins when GKE gets it.
            _ if compare == Compare::Exclusions && *name == "startTime" && wanted.is_null() => true,
            // A registry's hosts are tried in order.
            Some(Collection::List) if *name == "hosts" => {
                same_list(inner, Compare::Ordered, items(wanted), items(live))
            }
            Some(Collection::List) => same_list(inner, Compare::Typed, items(wanted), items(live)),
            Some(Collection::Map) => same_map(inner, Compare::Typed, wanted, live),
            None if names_a_resource(name) => same_scalar(inner, Compare::Resource, wanted, live),
            None => same_item(inner, compare, wanted, live),
        }
    })
}

fn same_scalar(field: &Field, compare: Compare, wanted: &Value, live: &Value) -> bool {
    if compare == Compare::TrueIfAbsent {
        return wanted.as_bool() == live.as_bool().or(Some(true));
    }
    if wanted == live || (is_empty(field, wanted) && is_empty(field, live)) {
        return true;
    }
    let (a, b) = (wanted.as_str().unwrap_or_default(), live.as_str().unwrap_or_default());
    match (compare, field.kind) {
        (Compare::AnyCase | Compare::Literal, _) => {
            a.eq_ignore_ascii_case(b)
                || (b.is_empty() && field.values.first().is_some_and(|v| a.eq_ignore_ascii_case(v)))
        }
        (Compare::Resource, _) => same_resource(a, b),
        (Compare::Project, _) => same_project(a, b),
        (Compare::Cidr, _) => a.starts_with('/') && (b.is_empty() || b.ends_with(a)),
        (Compare::TimeOfDay, _) => agree(time_of_day(a), time_of_day(b)),
        (Compare::Recurrence, _) => recurrence(a) == recurrence(b),
        (Compare::ReadsAs(sent, read), _) => a == sent && b == read,
        (_, Type::Int32 | Type::Int64) => agree(integer(wanted), integer(live)),
        // GKE keeps these as 32-bit floats.
        (_, Type::Float) => wanted.as_f64().zip(live.as_f64()).is_some_and(|(a, b)| (a - b).abs() < 1e-6),
        (_, Type::Duration) => {
            agree(seconds(a), if live.is_null() { Some(jiff::SignedDuration::ZERO) } else { seconds(b) })
        }
        (_, Type::Datetime) => agree(a.parse::<Timestamp>().ok(), b.parse().ok()),
        _ => false,
    }
}

#[expect(clippy::needless_pass_by_value, reason = "callers pass results that they have no other use for")]
fn agree<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
    a.is_some() && a == b
}

/// A whole number, which GKE writes as a string when it has 64 bits.
pub fn integer(value: &Value) -> Option<i64> {
    value.as_i64().or_else(|| value.as_str()?.parse().ok())
}

/// A duration in GKE's form, such as `1800s` or `0.5s`.
pub fn seconds(text: &str) -> Option<jiff::SignedDuration> {
    let number = text.strip_suffix('s')?;
    number.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.').then(|| text.parse().ok())?
}

fn time_of_day(text: &str) -> Option<jiff::civil::Time> {
    jiff::civil::Time::strptime("%H:%M", text).ok()
}

fn same_resource(a: &str, b: &str) -> bool {
    fn project(path: &str) -> Option<&str> {
        path.split('/').skip_while(|part| *part != "projects").nth(1)
    }
    a.rsplit('/').next() == b.rsplit('/').next() && project(a).zip(project(b)).is_none_or(|(a, b)| same_project(a, b))
}

/// Matching a project's id with its number would take another API, so any id equals any number.
fn same_project(a: &str, b: &str) -> bool {
    let is_number = |project: &str| project.bytes().all(|byte| byte.is_ascii_digit());
    a == b || (!a.is_empty() && !b.is_empty() && is_number(a) != is_number(b))
}

fn recurrence(rule: &str) -> BTreeSet<(&str, BTreeSet<&str>)> {
    let parts = rule.split(';').filter_map(|part| part.split_once('='));
    let parts: BTreeSet<(&str, BTreeSet<&str>)> = parts.map(|(key, list)| (key, list.split(',').collect())).collect();
    let every_day = [("BYDAY", ["MO", "TU", "WE", "TH", "FR", "SA", "SU"].into()), ("FREQ", ["WEEKLY"].into())];
    if parts == every_day.into() { [("FREQ", ["DAILY"].into())].into() } else { parts }
}
