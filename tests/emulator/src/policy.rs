//! A hardened project: no default service account, and organization policies on node pools.

use serde_json::Value;

use crate::error::{ApiError, Result, refuse_if};
use crate::json::Document;
use crate::model::names::project_number;
use crate::{Cluster, Gke};

#[derive(Clone, Debug, Default)]
pub(crate) struct Policy {
    lacks_default_account: bool,
    /// A constraint's name, a dotted path in a NodePool, and the value that it must have.
    constraints: Vec<(String, String, Value)>,
}

impl Policy {
    /// Checks a pool as it was sent for creation.
    pub fn check(&self, cluster: &Cluster, pool: &Value) -> Result<()> {
        let account = match pool.text("config.serviceAccount") {
            _ if cluster.is_autopilot() => {
                cluster.doc.text("autoscaling.autoprovisioningNodePoolDefaults.serviceAccount")
            }
            account => account,
        };
        refuse_if!(
            self.lacks_default_account && matches!(account, "" | "default"),
            "Service account \"{}-compute@developer.gserviceaccount.com\" does not exist.",
            project_number(cluster.name.project())
        );
        match self.constraints.iter().find(|(_, path, value)| !cluster.is_autopilot() && pool.at(path) != value) {
            Some((name, path, value)) => Err(ApiError::precondition(format!(
                "Operation denied by custom org policy: [\"customConstraints/custom.{name}\": \"{path} must be {value}\"]"
            ))),
            None => Ok(()),
        }
    }
}

impl Gke {
    /// From now on, a new pool needs a service account of its own.
    pub fn delete_default_service_account(&mut self) {
        self.policy.lacks_default_account = true;
    }

    /// From now on, an organization policy of this name refuses a new pool without this value at this dotted path.
    pub fn require_of_pools(&mut self, name: &str, path: &str, value: Value) {
        self.policy.constraints.push((name.into(), path.into(), value));
    }
}
