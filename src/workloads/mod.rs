//! Looking into a managed cluster: its Kubernetes API, which is only ever read, and Prometheus.
//!
//! `client` streams objects, `records` keeps the few fields that are judged, `store` holds those, and `snapshot` groups
//! them for the checks. Pre-flight fills a store once. For verification, a `watch` keeps one current.

mod api_calls;
mod client;
mod cluster_api;
mod conventions;
mod departures;
mod details;
mod grouping;
mod identity;
mod inspect;
mod kind;
mod memory;
mod objects;
mod pod_spec;
mod pods;
mod probe;
mod prometheus;
mod records;
mod selectors;
mod services;
mod snapshot;
mod split;
mod store;
#[cfg(test)]
mod tests;
mod watch;
mod webhooks;

pub use self::{
    client::{Tokens, address},
    cluster_api::{ClusterApi, RealClusters, View},
    inspect::inspect,
    probe::{ProbeFailure, probe},
    prometheus::Prometheus,
};
