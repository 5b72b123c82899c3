//! Looking into a managed cluster: its Kubernetes API, which is only ever read, and Prometheus.

mod api_calls;
mod client;
mod details;
mod inspect;
mod objects;
mod pod_spec;
mod pods;
mod prometheus;
mod snapshot;

pub use self::{inspect::inspect, prometheus::Prometheus, snapshot::read_snapshot};
