//! Looking into a managed cluster: its Kubernetes API, which is only ever read, and Prometheus.

mod api_calls;
mod client;
mod cluster_api;
mod details;
mod inspect;
mod objects;
mod pod_spec;
mod pods;
mod probe;
mod prometheus;
mod snapshot;

pub use self::{
    cluster_api::{ClusterApi, RealClusters},
    inspect::inspect,
    probe::{ProbeFailure, probe},
    prometheus::Prometheus,
    snapshot::read_snapshot,
};
