//! Names that are stored in Kubernetes or in GKE.

pub const GROUP: &str = "gke-operator.dev";
pub const FINALIZER: &str = "gke-operator.dev/delete";
/// The empty pool that a cluster is created with where GKE demands one.
pub const BOOTSTRAP_POOL: &str = "gke-operator-bootstrap";
