//! What a delete call needs.

use gke_emulator::Pool;
use serde_json::Value;

use super::request::{Verdict, Write, holds};
use crate::simulation::objects::{
    BOOTSTRAP_POOL, CLUSTERS, STRANGER, all, annotations, is_deleted, name_in_gke, name_of, names, pools_of,
};

impl Write<'_> {
    pub fn check_deletion(&self) -> Verdict {
        if self.pool_name == Some(BOOTSTRAP_POOL) {
            return Ok(());
        }
        holds(!self.world.facts.uninstalling, "2: an uninstall deletes nothing")?;
        let mut staying =
            all(self.objects, CLUSTERS).filter(|other| name_in_gke(other) == self.name() && !is_deleted(other));
        let Some(pool) = self.pool_name else {
            self.says_delete(self.cluster)?;
            return holds(staying.next().is_none(), "2: no cluster that another object names is deleted");
        };
        holds(pool != STRANGER, "2: an object that never saw GKE deletes nothing")?;
        let object = self.object.ok_or("2: only a deleted Delete object deletes")?;
        let mut others = staying.flat_map(|cluster| pools_of(self.objects, cluster));
        let is_named =
            others.any(|other| name_of(other) != name_of(object) && !is_deleted(other) && name_in_gke(other) == pool);
        holds(!is_named, "2: no pool that another object names is deleted")?;
        if object["spec"]["replacement"] == "CreateBeforeDelete" && self.has_a_successor(object, pool) {
            return Ok(());
        }
        self.says_delete(object)
    }

    fn says_delete(&self, object: &Value) -> Verdict {
        let is_confirmed = annotations(object, "confirm-deletion").any(|value| value == "true");
        holds(
            is_deleted(object) && object["spec"]["deletionPolicy"] == "Delete" && is_confirmed,
            "2: only a deleted Delete object deletes",
        )?;
        holds(
            self.is_past_the_grace_period(&object["metadata"]["deletionTimestamp"]),
            "2: a deletion waits out the grace period",
        )
    }

    fn has_a_successor(&self, object: &Value, pool: &str) -> bool {
        let runs = |other: &Pool| {
            let reported = self.world.gke.pool_json(self.name(), &other.name).unwrap_or_default();
            let was_short_of_capacity = reported["conditions"].to_string().contains("RESOURCE_EXHAUSTED");
            reported["status"] == "RUNNING"
                || reported["status"] == "RECONCILING"
                || was_short_of_capacity
                || self.has_changed_unseen()
        };
        self.live.pools.iter().any(|other| other.name != pool && names(object, &other.name) && runs(other))
    }
}
