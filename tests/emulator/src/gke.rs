//! The emulated service: its state, and the entry point for requests.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;

use crate::api::route::Route;
use crate::error::Result;
use crate::faults::Faults;
use crate::inspect::is_refusal;
use crate::model::names::Ids;
use crate::policy::Policy;
use crate::{
    ApiError, Call, Catalogue, Cluster, Config, Counters, Delivery, Fault, Grant, Method, Operation, Request, Response,
    Switch,
};

/// GKE as a deterministic state machine. Commands act at the time last given to `handle` or `advance`.
#[derive(Clone, Debug)]
pub struct Gke {
    /// May be changed at any time.
    pub config: Config,
    pub(crate) now: Timestamp,
    pub(crate) ids: Ids,
    /// By path.
    pub(crate) clusters: BTreeMap<String, Cluster>,
    /// The path of the cluster behind each family of instance groups.
    pub(crate) group_owners: BTreeMap<u32, String>,
    pub(crate) operations: Vec<Operation>,
    /// Indices into `operations`, by `projects/<p>/locations/<l>`.
    pub(crate) operations_by_location: BTreeMap<String, Vec<usize>>,
    /// When each unfinished operation next changes.
    pub(crate) agenda: BTreeSet<(Timestamp, usize)>,
    /// Overdue operations that a hold keeps from ending.
    pub(crate) held: Vec<usize>,
    pub(crate) soak_ends: BTreeSet<(Timestamp, String)>,
    pub(crate) local_catalogues: BTreeMap<String, Arc<Catalogue>>,
    pub(crate) tokens: BTreeMap<String, Grant>,
    /// The host and the certificate authority of each cluster that has a real API server, by its short name.
    pub(crate) addresses: BTreeMap<String, (String, String)>,
    /// Likewise for all other clusters, once the model is served.
    pub(crate) default_address: Option<(String, String)>,
    /// In place of each minor's own.
    pub(crate) end_of_support: Option<String>,
    /// The clusters whose rolls last until [`crate::Nodes`] has replaced their nodes.
    pub(crate) with_nodes: BTreeSet<String>,
    /// The limits that differ from the default, by metric.
    pub(crate) quotas: BTreeMap<String, u32>,
    /// The clusters whose upgrades Google has paused, by their short names.
    pub(crate) paused: BTreeSet<String>,
    /// The versions that GKE gives to control planes, and not to nodes.
    pub(crate) withheld: BTreeSet<String>,
    pub(crate) faults: Faults,
    pub(crate) policy: Policy,
    pub(crate) calls: Vec<Call>,
    pub(crate) counters: Counters,
    pub(crate) greatest_skew: u32,
}

impl Gke {
    pub fn new(config: Config) -> Self {
        Self {
            tokens: BTreeMap::from([(config.token.clone(), Grant::to("tester"))]),
            config,
            now: Timestamp::UNIX_EPOCH,
            ids: Ids::default(),
            clusters: BTreeMap::new(),
            group_owners: BTreeMap::new(),
            operations: Vec::new(),
            operations_by_location: BTreeMap::new(),
            agenda: BTreeSet::new(),
            held: Vec::new(),
            soak_ends: BTreeSet::new(),
            local_catalogues: BTreeMap::new(),
            addresses: BTreeMap::new(),
            default_address: None,
            end_of_support: None,
            with_nodes: BTreeSet::new(),
            quotas: BTreeMap::new(),
            paused: BTreeSet::new(),
            withheld: BTreeSet::new(),
            faults: Faults::default(),
            policy: Policy::default(),
            calls: Vec::new(),
            counters: Counters::default(),
            greatest_skew: 0,
        }
    }

    pub fn now(&self) -> Timestamp {
        self.now
    }

    pub fn catalogue(&self, location: &str) -> &Catalogue {
        self.local_catalogues.get(location).unwrap_or(&self.config.catalogue)
    }

    /// Advances to `now`, then answers.
    pub fn handle(&mut self, now: Timestamp, request: Request) -> Response {
        self.advance(now);
        let fault = self.faults.for_call(&request);
        let (retry_after, delivery) = match fault {
            Some(Fault::RetryAfter(_, wait)) => (Some(wait), Delivery::Whole),
            Some(Fault::Dropped) => (None, Delivery::Dropped),
            Some(Fault::CutOff) => (None, Delivery::CutOff),
            Some(Fault::Oversized(bytes)) => (None, Delivery::Oversized(bytes)),
            Some(Fault::Hang) => (None, Delivery::Hung),
            Some(Fault::Html) => (None, Delivery::Html),
            _ => (None, Delivery::Whole),
        };
        let injected = !matches!(fault, None | Some(Fault::Ignored));
        let outcome = self.serve_under(fault, &request);
        let status = outcome.as_ref().map_or_else(|error| error.code, |_| 200);
        self.record(request, status, outcome.as_ref().err(), injected);
        let body = outcome
            .unwrap_or_else(|error| error.envelope(self.config.switches.is_on(Switch::LegacyErrors), self.ids.next()));
        Response { status, retry_after, body, delivery }
    }

    fn serve_under(&mut self, fault: Option<Fault>, request: &Request) -> Result<Value> {
        match fault {
            None => self.serve(request),
            Some(Fault::Status(code) | Fault::RetryAfter(code, _)) => Err(ApiError::typical(code)),
            Some(Fault::Error(error)) => Err(error),
            Some(Fault::Hang) => Err(ApiError::typical(504)),
            Some(Fault::Html) => Err(ApiError::typical(502)),
            Some(Fault::Ignored) => {
                self.faults.ignoring = true;
                let outcome = self.serve(request);
                self.faults.ignoring = false;
                outcome
            }
            Some(Fault::LostAnswer | Fault::Dropped | Fault::CutOff | Fault::Oversized(_)) => {
                drop(self.serve(request));
                Err(ApiError::typical(503))
            }
        }
    }

    fn record(&mut self, request: Request, status: u16, error: Option<&ApiError>, injected: bool) {
        *(if request.method == Method::Get { &mut self.counters.reads } else { &mut self.counters.writes }) += 1;
        self.counters.refused += u64::from(!injected && is_refusal(request.method, status));
        if self.config.log_calls {
            self.calls.push(Call {
                time: self.now,
                method: request.method,
                path: Route::bare_path(&request.path).into(),
                body: request.body,
                status,
                error: error.map(|error| error.message.clone()),
                injected,
                principal: request.token.and_then(|token| Some(self.tokens.get(&token)?.principal.clone())),
                user_project: request.user_project,
            });
        }
    }
}
