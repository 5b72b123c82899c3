//! The nodes that each pool is to have, by the model.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::json::Document;
use crate::model::operation::{Effect, Phase};
use crate::model::{names, pool_settings};
use crate::{Gke, Pool, Version};

pub const POOL_LABEL: &str = "cloud.google.com/gke-nodepool";
/// Nodes with the same value need no replacing.
pub const TEMPLATE_LABEL: &str = "gke-emulator/template";

#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub struct Wanted {
    pub name: String,
    pub size: usize,
    pub version: Version,
    pub labels: BTreeMap<String, String>,
    /// The index of the operation that is replacing or removing its nodes, and how many that has to do.
    pub operation: Option<(usize, u32)>,
    /// Its drained nodes stay until the roll is over.
    pub is_blue_green: bool,
    /// A pool's deletion evicts only if it is told to.
    pub respects_budgets: bool,
    pub drain_limit: Duration,
    pub node_time: Duration,
    /// Its operation begins no more nodes.
    pub is_cancelled: bool,
    /// With no surge, each machine is rebuilt under its old Node object, as GKE may do.
    pub reuses_nodes: bool,
}

pub fn wanted(gke: &Gke, cluster: &str) -> Vec<Wanted> {
    let Some(cluster) = gke.cluster(cluster) else { return Vec::new() };
    let of_pool = |pool: &Pool| {
        let moves_nodes = |index: &usize| {
            let operation = &gke.operations[*index];
            operation.pool.as_ref() == Some(&pool.name)
                && matches!(operation.phase, Phase::Running | Phase::Aborting)
                && operation.nodes_done.is_some()
        };
        let index = cluster.running.iter().copied().find(moves_nodes);
        let (mut doc, mut version, mut size) = (pool.doc.clone(), pool.version, pool.size() as usize);
        let (mut is_blue_green, mut respects_budgets) = (pool.green_groups.is_some(), true);
        match index.map(|index| &gke.operations[index].effect) {
            Some(Effect::EditPool(change)) => {
                pool_settings::apply(&mut doc, change.edits.clone(), &gke.config);
                version = change.version.unwrap_or(version);
            }
            Some(Effect::RollBack) => (version, is_blue_green) = (pool.rollback_to.unwrap_or(version), false),
            Some(Effect::DeletePool) => {
                (size, respects_budgets) = (0, doc.flag("nodeDrainConfig.respectPdbDuringNodePoolDeletion"));
            }
            _ => {}
        }
        let (machine, image) = (doc.text("config.machineType"), doc.text("config.imageType").to_lowercase());
        let template = names::hash(&format!("{version} {machine} {image} {}", doc["config"]["linuxNodeConfig"]));
        let own = doc["config"]["labels"].as_object().into_iter().flatten();
        let own = own.filter_map(|(key, value)| Some((key.clone(), value.as_str()?.to_owned())));
        let given = [
            (POOL_LABEL, pool.name.clone()),
            ("kubernetes.io/os", "linux".to_owned()),
            ("kubernetes.io/arch", "amd64".to_owned()),
            (TEMPLATE_LABEL, format!("{template:x}")),
            ("node.kubernetes.io/instance-type", machine.to_owned()),
            ("cloud.google.com/gke-os-distribution", image.trim_end_matches("_containerd").to_owned()),
        ];
        let spot = doc.flag("config.spot").then(|| ("cloud.google.com/gke-spot", "true".to_owned()));
        let labels = own.chain(given.into_iter().chain(spot).map(|(key, value)| (key.to_owned(), value))).collect();
        let operation = index.map(|index| (index, gke.operations[index].nodes));
        let has_no_surge =
            doc.number("upgradeSettings.maxSurge") == 0 && doc.number("upgradeSettings.maxUnavailable") > 0;
        let (drain_limit, reuses_nodes) = (gke.config.drain_limit, has_no_surge && !is_blue_green && size > 0);
        Wanted {
            name: pool.name.clone(),
            size,
            version,
            labels,
            operation,
            is_blue_green,
            respects_budgets,
            drain_limit,
            node_time: gke.config.node_time,
            is_cancelled: index.is_some_and(|index| gke.operations[index].cancelled),
            reuses_nodes,
        }
    };
    cluster.pools.iter().map(of_pool).collect()
}
