//! A resource's settings as JSON, and the one label in them that is ours.

use serde_json::{Map, Value};

/// A JSON object in the shape of one of GKE's messages.
pub type Object = Map<String, Value>;

/// The resource label that says which object manages a cluster.
pub const OWNER_LABEL: &str = "gke-operator-owner";
/// The resource label that records what has failed its verification, so that the halt outlives the object.
pub const HALT_LABEL: &str = "gke-operator-halted";

/// Where the exclusion of `autoUpgrades: Gated` is in a cluster's settings.
pub const OWN_EXCLUSION: &str = "maintenancePolicy.window.maintenanceExclusions.gke-operator";
