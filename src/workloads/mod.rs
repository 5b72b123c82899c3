//! Looking into a managed cluster: its Kubernetes API, which is only ever listed, and Prometheus.

mod client;
mod objects;
mod pods;
mod prometheus;
mod snapshot;

pub use self::{prometheus::Prometheus, snapshot::read_snapshot};
