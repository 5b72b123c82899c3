//! The state of a pool's roll. The planner, status and, through status, the verbs all go by this one reading.

use super::stored::{Memory, Unfinished};
use crate::{
    api::Action,
    model::{LivePool, Observed, Operation},
    version::Version,
};

/// `upgrade` is the version that the roll leads to. It is `None` for a roll that changes settings or goes back.
#[derive(Clone, Copy)]
pub enum PoolRoll<'a> {
    Idle,
    Running {
        operation: &'a Operation,
        upgrade: Option<Version>,
    },
    /// A blue-green roll that has drained its old nodes, and keeps them for a while.
    Soaking {
        operation: &'a Operation,
        upgrade: Option<Version>,
    },
    /// It failed or was cancelled, and left the nodes mixed.
    Stopped {
        upgrade: Option<Version>,
    },
}

impl PoolRoll<'_> {
    pub fn upgrade(self) -> Option<Version> {
        match self {
            Self::Idle => None,
            Self::Running { upgrade, .. } | Self::Soaking { upgrade, .. } | Self::Stopped { upgrade } => upgrade,
        }
    }
}

impl Memory {
    pub fn roll_of<'a>(&self, pool: &LivePool, observed: &'a Observed) -> PoolRoll<'a> {
        let Some(operation) = observed.roll_of(&pool.name) else {
            return match self.unfinished(&pool.name) {
                None => PoolRoll::Idle,
                Some(Unfinished { settings_only: true, .. }) => PoolRoll::Stopped { upgrade: None },
                Some(roll) => PoolRoll::Stopped { upgrade: roll.version.or_else(|| by_gke(pool, observed, None)) },
            };
        };
        let upgrade = match self.attempt_behind(operation) {
            Some(attempt) if attempt.action == Action::UpgradePool => attempt.version,
            Some(_) => None,
            None => by_gke(pool, observed, self.upgrade_on_record(operation)),
        };
        if pool.blue_green_phase() == Some("NODE_POOL_SOAKING") {
            PoolRoll::Soaking { operation, upgrade }
        } else {
            PoolRoll::Running { operation, upgrade }
        }
    }

    fn upgrade_on_record(&self, operation: &Operation) -> Option<Version> {
        let entry = self.history.iter().find(|entry| entry.operation.as_ref() == Some(&operation.name))?;
        if entry.action == Action::UpgradePool { Version::reported(entry.to.as_ref()?) } else { None }
    }
}

/// Where a roll that is not ours leads. With no record of it, GKE is following the control plane.
fn by_gke(pool: &LivePool, observed: &Observed, on_record: Option<Version>) -> Option<Version> {
    match observed.last_upgrades.get(&pool.name) {
        Some(last) if last.succeeded() => None,
        Some(last) => last.target(),
        None => on_record.or(observed.cluster.as_ref()?.version),
    }
}
