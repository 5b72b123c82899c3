//! `nodePools.update` and the pool's `set*` calls.

use serde_json::{Value, json};

use super::check_etag;
use super::cluster_update::each_member;
use crate::error::{Result, refuse_if};
use crate::json::{Document, Edit, is_unset};
use crate::lifecycle::Work;
use crate::model::operation::{Effect, PoolChange};
use crate::model::pool_settings;
use crate::{Cluster, Gke, OperationKind, Pool, Switch};

/// Fields that address the pool or qualify the change.
const NOT_CHANGES: [&str; 7] = ["clusterId", "etag", "name", "nodeConfigUpdateMode", "nodePoolId", "projectId", "zone"];

const IN_PLACE: [&str; 11] = [
    "consolidationDelay",
    "labels",
    "locations",
    "maintenancePolicy",
    "nodeDrainConfig",
    "nodeVersion",
    "resourceManagerTags",
    "tags",
    "taintConfig",
    "taints",
    "upgradeSettings",
];

const MACHINE: [&str; 6] = ["accelerators", "bootDisk", "diskSizeGb", "diskType", "machineType", "storagePools"];

impl Gke {
    pub(super) fn change_pool(&self, cluster: &Cluster, pool: &Pool, verb: &str, body: &Value) -> Result<Work> {
        let replace = |field: &str| {
            refuse_if!(!body.has(field), "Must specify {field}.");
            pool_settings::check(body, cluster, pool.version, &self.config.switches)?;
            Ok(Effect::EditPool(PoolChange {
                edits: vec![(field.into(), body[field].clone())],
                ..PoolChange::default()
            }))
        };
        let (kind, effect) = match verb {
            "setSize" => {
                (OperationKind::SetNodePoolSize, Effect::Resize(pool_settings::check_count(body.number("nodeCount"))?))
            }
            "setAutoscaling" => (OperationKind::UpdateCluster, replace("autoscaling")?),
            "setManagement" => (OperationKind::SetNodePoolManagement, replace("management")?),
            "rollback" => (OperationKind::UpgradeNodes, Effect::RollBack),
            _ => (OperationKind::UpgradeNodes, Effect::EditPool(self.update_pool(cluster, pool, body)?)),
        };
        Ok(Work::on_pool(kind, &pool.name, effect))
    }

    fn update_pool(&self, cluster: &Cluster, pool: &Pool, body: &Value) -> Result<PoolChange> {
        let sent: Vec<_> = body
            .entries("")
            .map(|(field, value)| (field.as_str(), value))
            .filter(|&(field, value)| !NOT_CHANGES.contains(&field) && !is_unset(value))
            .filter(|&(field, value)| field != "diskSizeGb" || value != "0")
            .collect();
        refuse_if!(
            sent.is_empty(),
            "At least one of ['node_version', 'image_type', 'updated_node_pool', 'locations', 'workload_metadata_config', \
             'upgrade_settings', 'kubelet_config', 'linux_node_config', 'tags', 'taints', 'labels'] must be specified."
        );
        check_etag(body.text("etag"), &pool.doc)?;
        let has = |wanted: &str| sent.iter().any(|(field, _)| *field == wanted);
        refuse_if!(
            self.config.switches.is_on(Switch::RefuseVersionWithMachine)
                && has("nodeVersion")
                && MACHINE.iter().any(|it| has(it)),
            "Node version cannot be updated together with the machine configuration."
        );
        let is_custom = body.text("imageType").to_uppercase().starts_with("CUSTOM");
        refuse_if!(
            (is_custom || has("image") || has("imageProject")) && !(is_custom && has("image") && has("imageProject")),
            "A custom image needs a custom image_type, an image and an image_project."
        );
        let mut change = PoolChange::default();
        for (field, value) in sent {
            refuse_if!(
                self.config.switches.is_on(Switch::RefuseAutoscaledMetadataUpdates)
                    && matches!(field, "labels" | "taints" | "tags")
                    && pool.doc.flag("autoscaling.enabled"),
                "Updates for '{field}' are not supported in node pools with autoscaling enabled."
            );
            if field == "nodeVersion" {
                change.version = Some(self.node_version(cluster, Some(pool), value.text(""))?);
            } else {
                change.edits.extend(self.pool_edits(pool, field, value));
            }
            change.replaces_nodes |= !IN_PLACE.contains(&field);
        }
        let mut named = json!({});
        change.edits.iter().for_each(|(path, value)| named.put(path, value.clone()));
        pool_settings::check(&named, cluster, change.version.unwrap_or(pool.version), &self.config.switches)?;
        // Settings sent along with zones reach only new nodes.
        let live = body.text("nodeConfigUpdateMode") == "LIVE_UPDATE_WITHOUT_DRAIN" || named.has("locations");
        change.replaces_nodes = change.version.is_some() || (change.replaces_nodes && !live);
        Ok(change)
    }

    fn pool_edits(&self, pool: &Pool, field: &str, value: &Value) -> Vec<Edit> {
        let in_config = format!("config.{field}");
        vec![match field {
            "nodeNetworkConfig" => {
                let mut edits = each_member("networkConfig", value);
                let fixed = ["createPodRange", "podIpv4CidrBlock", "podRange", "subnetwork"];
                edits.retain(|(path, _)| !fixed.contains(&path.trim_start_matches("networkConfig.")));
                return edits;
            }
            "labels" | "resourceLabels" => (in_config, value["labels"].clone()),
            "tags" | "taints" => (in_config, value[field].clone()),
            "diskSizeGb" => (in_config, value.number("").into()),
            "image" | "imageProject" => (format!("config.nodeImageConfig.{field}"), value.clone()),
            "locations" | "upgradeSettings" => (field.into(), value.clone()),
            "linuxNodeConfig" | "resourceManagerTags" => (in_config, value.clone()),
            "maintenancePolicy" | "nodeDrainConfig" | "queuedProvisioning" => {
                self.replace_or_merge(&pool.doc, field.into(), value)
            }
            _ => self.replace_or_merge(&pool.doc, in_config, value),
        }]
    }
}
