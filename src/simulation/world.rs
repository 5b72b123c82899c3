//! All that there is outside the operator.

use gke_emulator::{Config, Durations, Gke, Method, Operation, Switches};
use jiff::{SignedDuration, Timestamp};

use super::{api_server::ApiServer, facts::Facts, objects::Objects, pods::Pods};
use crate::{
    gke,
    model::{Failure, FailureKind, Request, Service, Verb},
};

pub const START: &str = "2027-01-04T12:00:00Z";
pub const LOCATION: &str = "us-east4-a";

/// A broken rule: its name, and what was seen.
pub type Violation = (&'static str, String);

pub fn require(holds: bool, rule: &'static str, detail: impl FnOnce() -> String) -> Result<(), Violation> {
    if holds { Ok(()) } else { Err((rule, detail())) }
}

pub struct World {
    pub now: Timestamp,
    pub api: ApiServer,
    pub gke: Gke,
    pub facts: Facts,
    /// Those of the first cluster, where a history needs more than `workloads` has.
    pub pods: Option<Pods>,
    /// The first rule that was broken.
    pub violation: Option<Violation>,
    pub trace: bool,
}

impl World {
    pub fn new(durations: Durations, switches: Switches, facts: Facts, trace: bool) -> Self {
        let mut gke =
            Gke::new(Config { durations, switches, sparse_defaults: true, log_calls: false, ..Config::synthetic() });
        // The fleet's controller has a real client for watching clusters, which must have nothing to dial.
        gke.set_default_address("", "");
        let mut world =
            Self { now: Timestamp::MIN, api: ApiServer::default(), gke, facts, pods: None, violation: None, trace };
        world.advance(START.parse().unwrap());
        world
    }

    pub fn say(&self, line: impl FnOnce() -> String) {
        if self.trace {
            println!("{:.3}  {}", self.now, line());
        }
    }

    pub fn advance(&mut self, to: Timestamp) {
        self.now = self.now.max(to);
        while let Some(pods) = self.pods.as_mut().filter(|pods| pods.now < self.now.as_second()) {
            self.gke.advance(Timestamp::from_second(pods.now + 1).unwrap());
            let cluster = self.gke.clusters().next().map(|live| live.name.short().to_owned());
            let before = self.trace.then(|| pods.describe());
            pods.tick(&self.gke, &cluster.unwrap_or_default());
            if let Some(after) = before.and_then(|before| Some(pods.describe()).filter(|after| *after != before)) {
                println!("{:.3}    {after}", Timestamp::from_second(pods.now).unwrap());
            }
        }
        self.gke.advance(self.now);
    }

    pub fn judge(&mut self, verdict: Result<(), Violation>) {
        self.violation = self.violation.take().or(verdict.err());
    }

    /// The objects as they are, and as they were at any time in the last `span`.
    pub fn recent(&self, span: SignedDuration) -> impl Iterator<Item = &Objects> {
        let (past, since) = (&self.facts.past, self.now - span);
        let first = past.iter().rposition(|(time, _)| *time <= since).unwrap_or(0);
        [&self.api.objects].into_iter().chain(past[first..].iter().map(|(_, objects)| objects))
    }

    /// Whether the operator may not know the true state of this cluster in GKE.
    pub fn has_changed_unseen(&self, cluster: &str) -> bool {
        Some(self.now) < self.facts.of(cluster).unseen_until
    }

    pub fn cache_may_be_stale(&self) -> bool {
        Some(self.now) < self.facts.cache_is_stale_until
    }

    /// All operations so far on the pool, or on the cluster itself, oldest first.
    pub fn operations_on(&self, cluster: &str, pool: Option<&str>) -> impl DoubleEndedIterator<Item = &Operation> {
        let all = self.gke.operations().iter();
        all.filter(move |operation| operation.cluster.short() == cluster && operation.pool.as_deref() == pool)
    }

    /// The status that GKE reports for the pool, or for the cluster.
    pub fn status_in_gke(&self, cluster: &str, pool: Option<&str>) -> String {
        let resource = pool.map_or_else(|| self.gke.cluster_json(cluster), |pool| self.gke.pool_json(cluster, pool));
        resource.unwrap_or_default()["status"].as_str().unwrap_or_default().to_owned()
    }
}

impl From<&Request> for gke_emulator::Request {
    fn from(request: &Request) -> Self {
        let prefix = if request.service == Service::Compute { "/compute/v1" } else { "/v1" };
        let method = match request.verb {
            Verb::Get => Method::Get,
            Verb::Post => Method::Post,
            Verb::Put => Method::Put,
            Verb::Delete => Method::Delete,
        };
        Self::new(method, format!("{prefix}/{}", request.path), request.body.clone().unwrap_or_default())
    }
}

pub fn no_answer() -> Failure {
    Failure::new(FailureKind::Transient, "no answer")
}

/// The emulator's answer as the operator's client would take it.
pub fn body_of(response: gke_emulator::Response) -> Result<serde_json::Value, Failure> {
    match (response.delivery, response.status) {
        (gke_emulator::Delivery::Whole, 200) => Ok(response.body),
        (gke_emulator::Delivery::Whole, code) => Err(gke::classify(code, &response.body)),
        _ => Err(no_answer()),
    }
}
