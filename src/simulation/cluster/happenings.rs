//! What GKE, and other people in GKE, do to the cluster.

use std::time::Duration;

use gke_emulator::{Channel, Request, Version};
use serde_json::json;

use super::history::{CLUSTER, Happening};
use crate::simulation::{
    objects::{OWNER_LABEL, STRANGER},
    world::{LOCATION, World},
};

/// What GKE refuses to do just now, such as upgrading a busy cluster, does not happen.
pub fn happen(world: &mut World, happening: &Happening) {
    let is_drift = matches!(happening, Happening::Autoscale(..) | Happening::Relabel(_) | Happening::Disown);
    world.facts.of_mut(CLUSTER).drifted |= is_drift;
    let gke = &mut world.gke;
    let _ = match *happening {
        Happening::UpgradeControlPlane { minor, soak } => {
            let Some(live) = gke.cluster(CLUSTER) else { return };
            let offered = gke.catalogue(LOCATION).channel(live.channel()).versions.iter();
            let of_the_minor = offered.filter(|offered| offered.minor == live.version.minor + u32::from(minor));
            let Some(target) = of_the_minor.max().map(Version::to_string) else { return };
            gke.auto_upgrade_master(CLUSTER, &target, soak.then_some(Duration::from_hours(24))).map(drop)
        }
        Happening::UpgradePool(pool) => gke.auto_upgrade_pool(CLUSTER, pool).map(drop),
        Happening::CancelRoll => {
            let Some(roll) = gke.running_operations(CLUSTER).find(|operation| operation.replaces_nodes) else { return };
            let path = format!("projects/p/locations/{LOCATION}/operations/{}:cancel", roll.name);
            gke.handle(world.now, Request::post(path, json!({})));
            Ok(())
        }
        Happening::Repair(pool) => gke.auto_repair_pool(CLUSTER, pool).map(drop),
        Happening::Update => gke.auto_update_cluster(CLUSTER).map(drop),
        Happening::Autoscale(pool, size) => gke.autoscale(CLUSTER, pool, size),
        Happening::Relabel(CLUSTER) => gke.patch_cluster(CLUSTER, json!({"resourceLabels": {"team": "drift"}})),
        Happening::Relabel(pool) => gke.patch_pool(CLUSTER, pool, json!({"config": {"labels": {"team": "drift"}}})),
        Happening::Disown => gke.patch_cluster(CLUSTER, json!({"resourceLabels": {OWNER_LABEL: "another"}})),
        Happening::Vanish(CLUSTER) => gke.vanish_cluster(CLUSTER),
        Happening::Vanish(pool) => gke.vanish_pool(CLUSTER, pool),
        Happening::AddStranger if gke.cluster(CLUSTER).is_some_and(|live| live.emulated_minor().is_some()) => Ok(()),
        Happening::AddStranger => gke.seed_pool(CLUSTER, json!({"name": STRANGER, "initialNodeCount": 1})),
        Happening::Offer(version) => gke.offer_version(Channel::Regular, version),
        Happening::Withdraw(alias) => return gke.withdraw_version(alias),
        Happening::Stockout(true) => return gke.stock_out("us-east4"),
        Happening::Stockout(false) => return gke.end_stockout(),
        Happening::FailNext(kind, ref failure) => return gke.fail_next(kind, failure.clone()),
    };
}
