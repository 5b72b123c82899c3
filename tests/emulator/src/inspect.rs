//! What a test can learn about calls, operations and the true state.

use jiff::Timestamp;
use serde_json::Value;

use crate::{Cluster, Gke, Method, Operation};

#[derive(Clone, Debug)]
pub struct Call {
    pub time: Timestamp,
    pub method: Method,
    /// Without the API's prefix and the query: `projects/...`.
    pub path: String,
    pub body: Value,
    pub status: u16,
    pub error: Option<String>,
    /// Whether the status is the work of a fault.
    pub injected: bool,
    pub principal: Option<String>,
    pub user_project: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counters {
    pub reads: u64,
    pub writes: u64,
    /// As in [`Gke::refused`].
    pub refused: u64,
}

pub(crate) fn is_refusal(method: Method, status: u16) -> bool {
    status >= 400 && !(method == Method::Get && status == 404)
}

impl Gke {
    pub fn calls(&self) -> &[Call] {
        &self.calls
    }

    /// Every call but GETs, accepted or not.
    pub fn writes(&self) -> Vec<Call> {
        self.calls.iter().filter(|call| call.method != Method::Get).cloned().collect()
    }

    /// Calls that GKE's own rules turned down. Injected faults and a GET's 404 do not count.
    pub fn refused(&self) -> Vec<Call> {
        self.calls.iter().filter(|call| !call.injected && is_refusal(call.method, call.status)).cloned().collect()
    }

    pub fn counters(&self) -> Counters {
        self.counters
    }

    /// Empties the call log and zeroes the counters.
    pub fn clear_calls(&mut self) {
        self.calls.clear();
        self.counters = Counters::default();
    }

    /// Every operation ever started, oldest first.
    pub fn operations(&self) -> &[Operation] {
        &self.operations
    }

    pub fn running_operations(&self, cluster: &str) -> impl Iterator<Item = &Operation> {
        self.cluster(cluster).into_iter().flat_map(|cluster| &cluster.running).map(|&index| &self.operations[index])
    }

    /// Whether no operation runs anywhere.
    pub fn is_idle(&self) -> bool {
        self.agenda.is_empty() && self.held.is_empty()
    }

    /// Finds a cluster by its path, or by its bare name.
    pub fn cluster(&self, name: &str) -> Option<&Cluster> {
        if name.contains('/') { self.clusters.get(name) } else { self.clusters().find(|c| c.name.is_named(name)) }
    }

    pub fn clusters(&self) -> impl Iterator<Item = &Cluster> {
        self.clusters.values()
    }

    /// What a GET would answer, without a trace in the log.
    pub fn cluster_json(&self, name: &str) -> Option<Value> {
        self.cluster(name).map(|cluster| self.render_cluster(cluster))
    }

    pub fn pool_json(&self, cluster: &str, pool: &str) -> Option<Value> {
        let cluster = self.cluster(cluster)?;
        Some(self.render_pool(cluster, cluster.pool(pool)?))
    }

    /// The most minors by which any node has trailed its control plane, seeded clusters included.
    pub fn greatest_skew(&self) -> u32 {
        self.greatest_skew
    }
}
