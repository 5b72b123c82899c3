//! Lists, upgrade information and Compute's instance groups.

use std::collections::BTreeMap;

use jiff::SignedDuration;
use serde_json::{Value, json};

use super::fields::Selection;
use super::route::Route;
use crate::error::{ApiError, Result};
use crate::json::Document;
use crate::model::{maintenance, names};
use crate::{Actor, Cluster, Gke, Operation, Pool, Switch, Version};

const RETENTION: SignedDuration = SignedDuration::from_hours(12 * 24);
const MOST_OPERATIONS: usize = 5000;

/// An empty list is `{}`.
pub(super) fn listing(key: &str, items: Vec<Value>) -> Value {
    let mut answer = json!({});
    answer.put(key, (!items.is_empty()).then_some(items));
    answer
}

fn with_prefix<T>(map: &BTreeMap<String, T>, prefix: String) -> impl Iterator<Item = &T> {
    map.range(prefix.clone()..).take_while(move |(key, _)| key.starts_with(&prefix)).map(|(_, value)| value)
}

impl Gke {
    fn is_reachable(&self, location: &str) -> bool {
        self.faults.missing_zones.iter().all(|zone| zone != location)
    }

    fn located_listing(&self, key: &str, items: Vec<Value>) -> Value {
        let mut answer = listing(key, items);
        answer.put("missingZones", Some(self.faults.missing_zones.clone()).filter(|zones| !zones.is_empty()));
        answer
    }

    pub(super) fn list_clusters(&self, route: &Route, selection: &Selection) -> Value {
        let location = if route.location == "-" { String::new() } else { format!("{}/", route.location) };
        let clusters = with_prefix(&self.clusters, format!("projects/{}/locations/{location}", route.project));
        let clusters = clusters.filter(|cluster| self.is_reachable(cluster.name.location())).map(|cluster| {
            // Cut down one by one, so that a long list is never held in full.
            let mut one = Value::from_iter([("clusters", self.render_cluster(cluster))]);
            if !self.config.switches.is_on(Switch::ListsEmbedPools) {
                one.pull("clusters.nodePools");
            }
            selection.apply(&mut one);
            one.pull("clusters")
        });
        self.located_listing("clusters", clusters.collect())
    }

    fn is_retained(&self, operation: &Operation) -> bool {
        operation.end.is_none_or(|end| self.now.duration_since(end) < RETENTION)
    }

    pub(super) fn list_operations(&self, route: &Route) -> Value {
        let prefix = format!("projects/{}/locations/", route.project);
        let locations: Vec<_> = match route.location {
            "-" => with_prefix(&self.operations_by_location, prefix).collect(),
            location => self.operations_by_location.get(&(prefix + location)).into_iter().collect(),
        };
        let operations = locations
            .into_iter()
            .flat_map(|indices| &indices[indices.len().saturating_sub(MOST_OPERATIONS)..])
            .map(|&index| &self.operations[index])
            .filter(|operation| self.is_retained(operation) && self.is_reachable(operation.cluster.location()));
        self.located_listing("operations", operations.map(|operation| operation.render(self.now)).collect())
    }

    /// An operation's name ends in its index.
    pub(super) fn find_operation(&self, route: &Route, name: &str) -> Result<usize> {
        let is_it = |operation: &Operation| {
            let project = operation.cluster.project();
            operation.name == name
                && operation.cluster.location() == route.location
                && (project == route.project || route.project.parse() == Ok(names::project_number(project)))
                && self.is_retained(operation)
        };
        let index = name.rsplit('-').next().and_then(|tail| usize::from_str_radix(tail, 16).ok());
        index.filter(|&index| self.operations.get(index).is_some_and(is_it)).ok_or_else(|| {
            ApiError::not_found(format!("{}/operations/{name}", names::canonical_parent(route.project, route.location)))
        })
    }

    pub(super) fn upgrade_info(&self, cluster: &Cluster, pool: Option<&Pool>) -> Value {
        let current = pool.map_or(cluster.version, |pool| pool.version);
        let offer = self.catalogue(cluster.name.location()).channel(cluster.channel());
        let ceiling = pool.map_or(offer.upgrade_target, |_| cluster.version);
        let target = |minor: u32| {
            let candidates = offer.versions.iter().filter(|v| v.minor == minor && **v > current && **v <= ceiling);
            candidates
                .filter(|v| pool.is_none() || !self.withheld.contains(&v.to_string()))
                .max()
                .map(Version::to_string)
        };
        let scopes: Vec<_> = maintenance::active_scopes(&cluster.doc, self.now).collect();
        let frozen =
            |scope: &&str| *scope == "NO_UPGRADES" || (pool.is_some() && *scope == "NO_MINOR_OR_NODE_UPGRADES");
        let (status, reason) = match () {
            () if self.paused.contains(cluster.name.short()) => ("UPGRADE_PAUSED", Some("SYSTEM_CONFIG")),
            () if scopes.iter().any(frozen) => ("UPGRADE_PAUSED", Some("MAINTENANCE_EXCLUSION_NO_UPGRADES")),
            () if cluster.soak.is_some() => ("UPGRADE_PAUSED", Some("SYSTEM_CONFIG")),
            () if !scopes.is_empty() => ("MINOR_UPGRADE_PAUSED", Some("MAINTENANCE_EXCLUSION_NO_MINOR_UPGRADES")),
            () => ("ACTIVE", None),
        };
        let upgrades = cluster.upgrades.iter().map(|&index| &self.operations[index]);
        let upgrades = upgrades.filter(|upgrade| upgrade.pool.as_ref() == pool.map(|pool| &pool.name));
        let mut info = listing("upgradeDetails", upgrades.filter_map(upgrade_details).collect());
        info.put("autoUpgradeStatus", vec![status]);
        info.put("pausedReason", reason.map(|reason| vec![reason]));
        info.put("patchTargetVersion", target(current.minor));
        info.put("minorTargetVersion", target(current.minor + 1));
        let end_of_support =
            self.end_of_support.clone().unwrap_or_else(|| maintenance::end_of_support(current.minor, 0));
        info.put("endOfStandardSupportTimestamp", end_of_support);
        info.put("endOfExtendedSupportTimestamp", maintenance::end_of_support(current.minor, 10));
        if let (Some(soak), None) = (cluster.soak, pool) {
            info["rollbackSafeUpgradeStatus"] = json!({
                "mode": "KCP_MINOR_UPGRADE_ROLLBACK_SAFE_MODE",
                "previousVersion": soak.previous.to_string(),
                "controlPlaneUpgradeRollbackEndTime": soak.until.to_string(),
            });
        }
        info
    }

    pub(super) fn list_groups(&self, route: &Route) -> Value {
        let clusters = with_prefix(&self.clusters, format!("projects/{}/", route.project));
        let mut answer = listing("items", clusters.flat_map(|cluster| groups(cluster, route.location, None)).collect());
        answer["kind"] = "compute#instanceGroupManagerList".into();
        answer
    }

    pub(super) fn get_group(&self, route: &Route, name: &str) -> Result<Value> {
        let find = || {
            let digits = name.rsplit('-').nth(1)?;
            let serial = u32::from_str_radix(digits.get(..digits.len().checked_sub(2)?)?, 16).ok()?;
            let cluster = self.clusters.get(self.group_owners.get(&serial)?)?;
            let group = groups(cluster, route.location, Some(serial)).next()?;
            (cluster.name.project() == route.project && group["name"] == name).then_some(group)
        };
        find().ok_or_else(|| {
            let path = format!("projects/{}/zones/{}/instanceGroupManagers/{name}", route.project, route.location);
            ApiError::new(404, format!("The resource '{path}' was not found"))
        })
    }
}

fn upgrade_details(operation: &Operation) -> Option<Value> {
    let (from, to) = operation.versions?;
    let mut details = json!({
        "initialVersion": from.to_string(),
        "targetVersion": to.to_string(),
        "startTime": operation.start.to_string(),
        "startType": if operation.started_by == Actor::Gke { "AUTOMATIC" } else { "MANUAL" },
        "state": match (operation.is_done(), operation.cancelled, operation.error()) {
            (false, ..) => "RUNNING",
            (_, true, _) => "CANCELED",
            (.., Some(_)) => "FAILED",
            _ => "SUCCEEDED",
        },
    });
    details.put("endTime", operation.end.map(|end| end.to_string()));
    Some(details)
}

/// A cluster's instance group managers in a zone: all, or the one with a serial.
fn groups(cluster: &Cluster, zone: &str, only: Option<u32>) -> impl Iterator<Item = Value> {
    cluster.pools.iter().flat_map(move |pool| {
        pool.all_groups().filter(move |&serial| only.is_none_or(|only| only == serial)).filter_map(move |serial| {
            let (_, size) = pool.zones.iter().find(|(own, _)| own == zone)?;
            let url = pool.group_url(&cluster.name, serial, zone);
            let (running, creating) = if pool.trouble.is_none() { (*size, 0) } else { (0, *size) };
            Some(json!({
                "kind": "compute#instanceGroupManager",
                "name": pool.group_name(&cluster.name, serial, zone),
                "instanceGroup": url.replace("instanceGroupManagers", "instanceGroups"),
                "selfLink": url,
                "targetSize": size,
                "currentActions": {"none": running, "creating": creating},
                "status": {"isStable": creating == 0},
            }))
        })
    })
}
