//! GKE's several hundred settings, as data: which exist, how each compares, and which call changes it.

mod cluster_rules;
mod compare;
mod descriptions;
mod diff;
mod mirrors;
mod object;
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

pub use self::{
    compare::seconds,
    diff::{Change, Difference, compare},
    mirrors::MIRRORS,
    object::{OWNER_LABEL, Object},
    openapi::{ClusterSettings, PoolSettings},
    overlay::{create_only, for_creation, inherit, settable},
    rule::{Impact, Method},
    tree::Kind,
    validate::{Invalid, validate},
};
