//! Faults on command, for calls and for operations.

use std::time::Duration;

use serde_json::{Value, json};

use crate::model::operation::Phase;
use crate::{ApiError, Gke, Method, Operation, OperationKind, Request};

/// A count that never runs out.
pub const ALWAYS: u32 = u32::MAX;

/// Selects calls.
#[derive(Clone, Debug, Default)]
pub struct Calls {
    methods: Option<Vec<Method>>,
    path: Option<String>,
    path_end: Option<String>,
    body: Option<String>,
}

impl Calls {
    pub fn any() -> Self {
        Self::default()
    }

    pub fn method(method: Method) -> Self {
        Self { methods: Some(vec![method]), ..Self::default() }
    }

    pub fn reads() -> Self {
        Self::method(Method::Get)
    }

    pub fn writes() -> Self {
        Self { methods: Some(vec![Method::Post, Method::Put, Method::Delete]), ..Self::default() }
    }

    pub fn path_contains(self, text: &str) -> Self {
        Self { path: Some(text.into()), ..self }
    }

    /// The query does not count.
    pub fn path_ends_with(self, text: &str) -> Self {
        Self { path_end: Some(text.into()), ..self }
    }

    /// Looks in the body as compact JSON.
    pub fn body_contains(self, text: &str) -> Self {
        Self { body: Some(text.into()), ..self }
    }

    fn matches(&self, request: &Request) -> bool {
        let path = request.path.split('?').next().unwrap_or_default();
        self.methods.as_ref().is_none_or(|methods| methods.contains(&request.method))
            && self.path.as_ref().is_none_or(|text| path.contains(text))
            && self.path_end.as_ref().is_none_or(|text| path.ends_with(text))
            && self.body.as_ref().is_none_or(|text| request.body.to_string().contains(text))
    }
}

/// Selects operations.
#[derive(Clone, Debug, Default)]
pub struct Operations {
    kind: Option<OperationKind>,
    cluster: Option<String>,
    pool: Option<String>,
}

impl Operations {
    pub fn any() -> Self {
        Self::default()
    }

    pub fn on_cluster(self, name: &str) -> Self {
        Self { cluster: Some(name.into()), ..self }
    }

    pub fn on_pool(self, name: &str) -> Self {
        Self { pool: Some(name.into()), ..self }
    }

    pub fn of(kind: OperationKind) -> Self {
        Self { kind: Some(kind), ..Self::default() }
    }

    pub fn matches(&self, operation: &Operation) -> bool {
        self.kind.is_none_or(|kind| kind == operation.kind)
            && self.cluster.as_ref().is_none_or(|name| operation.cluster.is_named(name))
            && (self.pool.is_none() || self.pool == operation.pool)
    }
}

impl From<OperationKind> for Operations {
    fn from(kind: OperationKind) -> Self {
        Self::of(kind)
    }
}

/// What happens to a call instead of the usual.
#[derive(Clone, Debug)]
pub enum Fault {
    /// Refused with this HTTP status and a typical message.
    Status(u16),
    /// Refused with this error.
    Error(ApiError),
    /// Refused with this HTTP status and a `Retry-After` header.
    RetryAfter(u16, Duration),
    /// Accepted, and the operation succeeds, but nothing changes.
    Ignored,
    /// Carried out, but answered with 503.
    LostAnswer,
    /// Carried out, but the connection breaks.
    Dropped,
    /// Carried out, but the body ends half way.
    CutOff,
    /// Carried out, but the body is padded to this many bytes.
    Oversized(usize),
    /// Neither carried out nor ever answered.
    Hang,
    /// Not carried out; a proxy's 502 page comes back.
    Html,
}

/// Why an operation fails.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    Quota,
    Stockout,
    /// The pods' range has no room for another node.
    IpSpaceExhausted,
    /// An internal error with this message.
    Generic(String),
}

impl Failure {
    /// The status condition, and the gRPC code that goes with it.
    pub(crate) fn condition(&self, zone: &str) -> (u8, Value) {
        let region = crate::model::names::region(zone);
        let (number, canonical, code, message) = match self {
            Self::Quota => (
                8,
                "RESOURCE_EXHAUSTED",
                "GCE_QUOTA_EXCEEDED",
                format!(
                    "Instance 'gke-node' creation failed: Quota 'IN_USE_ADDRESSES' exceeded.  Limit: 8.0 in region \
                     {region}."
                ),
            ),
            Self::Stockout => (
                14,
                "UNAVAILABLE",
                "GCE_STOCKOUT",
                format!(
                    "Google Compute Engine: Not all instances running in IGM after 35m4s. Expected 5, running 2, \
                     transitioning 3. Current errors: [GCE_STOCKOUT]: Instance 'gke-node' creation failed: The zone \
                     '{zone}' does not have enough resources available to fulfill the request."
                ),
            ),
            Self::IpSpaceExhausted => {
                let message =
                    "[IP_SPACE_EXHAUSTED]: Instance 'gke-node' creation failed: IP space of 'pods' is exhausted.";
                return (8, json!({"canonicalCode": "RESOURCE_EXHAUSTED", "message": message}));
            }
            Self::Generic(message) => return (13, json!({"canonicalCode": "INTERNAL", "message": message})),
        };
        (number, json!({"canonicalCode": canonical, "code": code, "message": message}))
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Faults {
    calls: Vec<(Calls, Fault, u32)>,
    failures: Vec<(Operations, Failure)>,
    pub holds: Vec<Operations>,
    pub stockouts: Vec<String>,
    pub missing_zones: Vec<String>,
    /// Set while a call under [`Fault::Ignored`] is being served.
    pub ignoring: bool,
}

impl Faults {
    pub fn for_call(&mut self, request: &Request) -> Option<Fault> {
        let index = self.calls.iter().position(|(calls, _, left)| *left > 0 && calls.matches(request))?;
        let (_, fault, left) = &mut self.calls[index];
        match *left {
            1 => return Some(self.calls.remove(index).1),
            ALWAYS => {}
            _ => *left -= 1,
        }
        Some(fault.clone())
    }

    pub fn for_operation(&mut self, operation: &Operation) -> Option<Failure> {
        let index = self.failures.iter().position(|(operations, _)| operations.matches(operation))?;
        Some(self.failures.remove(index).1)
    }
}

impl Gke {
    /// Applies a fault to the next `count` matching calls.
    pub fn inject(&mut self, calls: Calls, fault: Fault, count: u32) {
        self.faults.calls.push((calls, fault, count));
    }

    /// Fails the next matching operation to reach its end, even one that runs already.
    pub fn fail_next(&mut self, operations: impl Into<Operations>, failure: Failure) {
        self.faults.failures.push((operations.into(), failure));
    }

    /// Keeps matching operations, present and future, from ending.
    pub fn hold(&mut self, operations: impl Into<Operations>) {
        self.faults.holds.push(operations.into());
    }

    /// Lifts every hold.
    pub fn release(&mut self) {
        self.faults.holds.clear();
        self.step();
    }

    /// Ends the held operations that are overdue, and keeps the holds for later ones.
    pub fn step(&mut self) {
        for index in std::mem::take(&mut self.held) {
            if matches!(self.operations[index].phase, Phase::Running | Phase::Soaking) {
                self.finish(index);
            }
        }
    }

    /// Fails operations that need new machines in a zone, or in a whole region.
    pub fn stock_out(&mut self, location: &str) {
        self.faults.stockouts.push(location.into());
    }

    /// Capacity is back, and the pools that waited for it recover.
    pub fn end_stockout(&mut self) {
        self.faults.stockouts.clear();
        for pool in self.clusters.values_mut().flat_map(|cluster| &mut cluster.pools) {
            pool.trouble.take_if(|trouble| trouble.condition["code"] == "GCE_STOCKOUT");
        }
    }

    /// Makes lists leave out these locations, and name them in `missingZones`.
    pub fn set_missing_zones(&mut self, zones: &[&str]) {
        self.faults.missing_zones = zones.iter().map(|&zone| zone.into()).collect();
    }

    /// Ends every fault, hold and stockout.
    pub fn clear_faults(&mut self) {
        self.faults = Faults::default();
        self.end_stockout();
        self.step();
    }
}
