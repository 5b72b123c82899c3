//! An earlier change to the cluster that only new nodes will get.

use super::{apps::App, facts::Facts, found::Found};
use crate::{api::Check, model::workloads::Node, settings::path};

/// GKE's CSI drivers, each with its add-on.
const DRIVERS: [(&str, &str); 5] = [
    ("pd.csi.storage.gke.io", "gcePersistentDiskCsiDriverConfig"),
    ("filestore.csi.storage.gke.io", "gcpFilestoreCsiDriverConfig"),
    ("gcsfuse.csi.storage.gke.io", "gcsFuseCsiDriverConfig"),
    ("parallelstore.csi.storage.gke.io", "parallelstoreCsiDriverConfig"),
    ("lustre.csi.storage.gke.io", "lustreCsiDriverConfig"),
];
/// Calico runs only on nodes with this label, which GKE gives to those that it creates with network policy on.
const ENFORCES_POLICY: &str = "projectcalico.org/ds-ready";

const DRIVER: &str = "A new node will lack the driver, and the pod will not start there. Switch the add-on on again.";
const POLICY: &str = "The new nodes will enforce it, and drop all traffic that the NetworkPolicies do not allow. Review them, and then accept the finding.";
const NO_SOURCE: &str =
    "A volume that is local, or whose driver is off, would go unnoticed. Grant list on persistentvolumes.";

pub fn check(facts: &Facts) -> Vec<Found> {
    let mut found: Vec<_> = facts.apps.iter().filter_map(|app| missing_driver(facts, app)).collect();
    if path::is_true(&facts.live.settings, "networkPolicy.enabled") {
        let is_unenforced = |node: &Node| !node.labels.contains_key(ENFORCES_POLICY);
        let pools = facts.path.rolls.iter().filter(|roll| facts.nodes_of(&roll.pool).any(is_unenforced));
        let fact = "Network policy is on, but the pool's nodes do not enforce it yet";
        found.extend(
            pools.map(|roll| Found::warning(Check::DormantChange, &format!("nodePool/{}", roll.pool), fact, POLICY)),
        );
    }
    let has_claims = facts.apps.iter().flat_map(App::moved_specs).any(|(spec, _)| !spec.claims.is_empty());
    let unread = if has_claims { facts.details.and_then(|details| details.volumes.as_ref().err()) } else { None };
    found.extend(unread.map(|why| {
        Found::warning(
            Check::DormantChange,
            &facts.cluster_object(),
            &format!("Volumes are not checked: {why}"),
            NO_SOURCE,
        )
    }));
    found
}

fn missing_driver(facts: &Facts, app: &App) -> Option<Found> {
    let of_claim = |claim: &String| facts.volume(app, claim)?.driver.as_ref();
    let mut used = app.moved_specs().flat_map(|(spec, _)| spec.claims.iter().filter_map(of_claim).chain(&spec.drivers));
    let is_off = |add_on: &str| path::get(&facts.live.settings, "addonsConfig")[add_on]["enabled"] != true;
    let (driver, add_on) =
        used.find_map(|used| DRIVERS.into_iter().find(|(driver, add_on)| driver == used && is_off(add_on)))?;
    let fact = format!("{} has a volume of {driver}, and addonsConfig.{add_on} is off", app.kind);
    Some(Found::warning(Check::DormantChange, app.object, &fact, DRIVER))
}
