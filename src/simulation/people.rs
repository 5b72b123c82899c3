//! What people do to the objects.

use serde_json::{Value, json};

use super::{
    objects::{CLUSTERS, Name, annotation_key, cluster_of, is_deleted, merge, name_in_gke},
    world::World,
};

impl World {
    /// Merges `patch` into the object, if it exists.
    pub fn edit(&mut self, name: &Name, patch: &Value) {
        self.api.update(name, self.now, |object| merge(object, patch));
    }

    /// `key` is short, as in `hold` and `live.hold`. `None` removes the annotation.
    pub fn annotate(&mut self, name: &Name, key: &str, value: Option<&str>) {
        self.edit(name, &json!({"metadata": {"annotations": {annotation_key(key): value}}}));
    }

    pub fn confirm_and_delete(&mut self, name: &Name) {
        self.annotate(name, "confirm-deletion", Some("true"));
        self.api.delete(name, self.now);
    }

    /// Reads the plan in the status, and sets the annotation to its id or to its target version.
    pub fn name_plan(&mut self, cluster: &str, key: &str, by_version: bool) {
        let Some(status) = self.api.get(CLUSTERS, cluster).map(|object| object["status"].clone()) else { return };
        let Some(id) = status["plan"]["id"].as_str() else { return };
        let value = if by_version { status["targetVersion"].as_str().unwrap_or(id) } else { id };
        self.facts.shown.insert(value.to_owned(), status["plan"]["steps"].as_array().cloned().unwrap_or_default());
        self.annotate(&(CLUSTERS, cluster.to_owned()), key, Some(value));
    }

    /// Asks for a pool to go down from what it runs.
    pub fn downgrade(&mut self, name: &Name, to: &str) {
        let Some(object) = self.api.objects.get(name) else { return };
        let cluster = cluster_of(&self.api.objects, object).and_then(|cluster| self.gke.cluster(name_in_gke(cluster)));
        let Some(pool) = cluster.and_then(|live| live.pool(name_in_gke(object))) else { return };
        let spec =
            json!({"version": to, "downgradeFrom": pool.version.to_string(), "management": {"autoUpgrade": false}});
        self.edit(name, &json!({"spec": spec}));
    }

    /// The GkeClusters whose plans wait for approval.
    pub fn awaiting_approval(&self) -> Vec<Name> {
        let waits = |object: &Value| !object["status"]["plan"]["approvalRequestedTime"].is_null();
        self.api.objects.iter().filter(|(_, object)| waits(object)).map(|(name, _)| name.clone()).collect()
    }

    /// Lifts what only a person can lift. Returns whether there was anything.
    pub fn open_gates(&mut self) -> bool {
        let writes = self.api.log.len();
        for (name, object) in self.api.objects.clone() {
            if is_deleted(&object) {
                self.annotate(&name, "confirm-deletion", Some("true"));
            }
            for key in ["cancel", "rollback", "hold", "live.cancel", "live.rollback", "live.hold"] {
                if !object["metadata"]["annotations"][annotation_key(key)].is_null() {
                    self.annotate(&name, key, None);
                }
            }
            if object["spec"]["suspend"] == true {
                self.edit(&name, &json!({"spec": {"suspend": false}}));
            }
            if object["spec"]["rollout"]["approval"] == "Manual" {
                self.edit(&name, &json!({"spec": {"rollout": {"approval": "Automatic"}}}));
            }
        }
        self.api.log.len() > writes
    }
}
