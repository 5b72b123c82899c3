mod bench;
mod comparison;
mod constraints;
mod creation;
mod every_leaf;
mod fuzz;
mod properties;
mod recorded_traffic;
mod recordings;
mod requests;
mod samples;
mod tables;

use serde_json::Value;

use super::{
    Kind, Object,
    path::{self, is_within},
};

const KINDS: [Kind; 2] = [Kind::Cluster, Kind::Pool];

fn object(value: Value) -> Object {
    serde_json::from_value(value).unwrap()
}

/// An object with only this path set.
fn at(place: &str, value: Value) -> Object {
    let mut object = Object::new();
    path::set(&mut object, place, value);
    object
}

/// The paths that differ, whether or not GKE can change them.
fn differing(kind: Kind, spec: &Object, live: &Object) -> Vec<&'static str> {
    let comparison = super::compare(kind, spec, live);
    let updatable = comparison.changes.into_iter().flat_map(|change| change.differences);
    updatable.chain(comparison.immutable).map(|difference| difference.path).collect()
}
