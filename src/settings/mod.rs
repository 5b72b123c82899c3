//! GKE's several hundred settings, as data: which exist, how each compares, and which call changes it.

mod change;
mod cluster_rules;
mod compare;
mod conflicts;
mod constraints;
mod creation;
mod descriptions;
mod diff;
mod display;
mod machine;
mod mirrors;
mod object;
mod openapi;
mod overlay;
pub mod path;
mod pool_rules;
mod prerequisites;
mod replacement;
mod rule;
mod schema;
mod secrets;
#[cfg(test)]
mod tests;
mod tree;
mod validate;

pub use self::{
    change::{Change, Difference},
    compare::seconds,
    conflicts::remove_conflicts,
    creation::{
        bootstrap_pool, can_run_system_pods, create_only, default_node_count, for_creation, needs_scarce_capacity,
        required_node_count, with_defaults,
    },
    diff::compare,
    display::display,
    machine::Machine,
    mirrors::MIRRORS,
    object::{HALT_LABEL, OWN_EXCLUSION, OWNER_LABEL, Object},
    openapi::{ClusterSettings, PoolSettings},
    overlay::settable,
    prerequisites::{
        POD_RANGES, cluster_settings_needed_by, given_up_with, goes_with_version, precedes_cluster_change,
        precedes_minor,
    },
    replacement::inherit,
    rule::{Impact, Method},
    secrets::{hide_secrets, remove_secrets},
    tree::Kind,
    validate::{Invalid, validate},
};
