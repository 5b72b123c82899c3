//! An object's conditions, summed up in one word.

use kube::api::DynamicObject;
use serde::Serialize;

use super::stored::{Cluster, Family, Pool};
use crate::api::{self, Condition, Reason};

/// The reasons under which something is being done, as against waited for.
const WORKING: [Reason; 9] = [
    Reason::Paused,
    Reason::Creating,
    Reason::Updating,
    Reason::Upgrading,
    Reason::Resizing,
    Reason::Replacing,
    Reason::RollingBack,
    Reason::Deleting,
    Reason::Verifying,
];

/// The reason of an object whose spec the operator has not seen.
pub const PENDING: &str = "Pending";

/// From the best to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
pub enum Phase {
    /// A live pool with no object.
    Unmanaged,
    Ready,
    Waiting,
    Working,
    /// A person must act.
    Broken,
}

#[derive(Clone, Serialize)]
pub struct State {
    pub phase: Phase,
    /// `Ready`, a condition's reason, or a word for why there is none.
    pub reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    #[serde(skip)]
    pub is_stalled: bool,
}

impl State {
    pub fn new(phase: Phase, reason: &str, message: Option<&str>) -> Self {
        Self { phase, reason: reason.to_owned(), message: message.map(str::to_owned), is_stalled: false }
    }

    fn of(object: &DynamicObject, undecodable: Option<&String>, conditions: &[Condition], seen: Option<i64>) -> Self {
        if let Some(error) = undecodable {
            return Self::new(Phase::Broken, "Unreadable", Some(&format!("Cannot decode the status: {error}")));
        }
        let (Some(ready), true) = (api::condition(conditions, api::READY), seen == object.metadata.generation) else {
            return Self::new(Phase::Waiting, PENDING, Some("The operator has not seen this spec yet"));
        };
        let having = |type_, status| api::condition(conditions, type_).filter(|condition| condition.status == status);
        if let Some(stalled) = having(api::STALLED, "True") {
            Self { is_stalled: true, ..Self::new(Phase::Broken, &stalled.reason, Some(&stalled.message)) }
        } else if ready.status == "True" {
            Self::new(Phase::Ready, "Ready", having(api::CONVERGED, "False").map(|lag| &*lag.message))
        } else {
            let is_working = WORKING.iter().any(|reason| reason.to_string() == ready.reason);
            Self::new(if is_working { Phase::Working } else { Phase::Waiting }, &ready.reason, Some(&ready.message))
        }
    }
}

impl Cluster {
    pub fn state(&self) -> State {
        State::of(&self.object, self.undecodable.as_ref(), &self.status.conditions, self.status.observed_generation)
    }
}

impl Pool {
    pub fn state(&self) -> State {
        State::of(&self.object, self.undecodable.as_ref(), &self.status.conditions, self.status.observed_generation)
    }
}

impl Family {
    pub fn cluster_state(&self) -> State {
        let missing = || State::new(Phase::Broken, "Missing", Some("There is no such GkeCluster"));
        self.cluster.as_ref().map_or_else(missing, Cluster::state)
    }

    /// The worst of the cluster's and its pools'. Of equals, the cluster's.
    pub fn state(&self) -> State {
        let worse = |worst: State, pool: State| if pool.phase > worst.phase { pool } else { worst };
        self.pools.iter().map(Pool::state).fold(self.cluster_state(), worse)
    }
}
