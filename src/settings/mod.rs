//! GKE's several hundred settings, as data: which exist, how each compares, and which call changes it.

mod cluster_rules;
mod compare;
mod descriptions;
mod diff;
mod mirrors;
mod openapi;
mod overlay;
pub mod path;
mod pool_rules;
mod rule;
mod schema;
#[cfg(test)]
mod tests;
mod tree;
mod validate;

use serde_json::{Map, Value};

pub use self::{
    compare::seconds,
    diff::{Change, Difference, compare},
    mirrors::MIRRORS,
    openapi::{ClusterSettings, PoolSettings},
    overlay::{create_only, for_creation, inherit, settable},
    rule::{Impact, Method},
    tree::Kind,
    validate::{Invalid, validate},
};

/// A JSON object in the shape of one of GKE's messages.
pub type Object = Map<String, Value>;

/// The resource label that says which object manages a cluster.
pub const OWNER_LABEL: &str = "gke-operator-owner";
