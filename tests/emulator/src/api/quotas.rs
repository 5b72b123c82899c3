//! Compute's regional quotas, and the sizes of machines. They are only reported: no call is refused for them.

use serde_json::{Value, json};

use super::route::Route;
use crate::Gke;
use crate::error::{ApiError, Result};
use crate::json::Document;

const DEFAULT_LIMIT: u32 = 3000;
/// Each metric, with the series that draw on it.
const METRICS: [(&str, &[&str]); 4] =
    [("CPUS", &["e2", "n1"]), ("N2_CPUS", &["n2"]), ("N2D_CPUS", &["n2d"]), ("C3_CPUS", &["c3"])];

fn cpus(machine: &str) -> Option<u32> {
    match machine {
        "e2-micro" | "e2-small" | "e2-medium" => Some(2),
        _ => machine.split('-').nth(2)?.parse().ok(),
    }
}

pub(super) fn get_machine_type(name: &str) -> Result<Value> {
    let cpus = cpus(name).ok_or_else(|| ApiError::new(404, format!("The resource '{name}' was not found")))?;
    Ok(json!({"kind": "compute#machineType", "name": name, "guestCpus": cpus}))
}

impl Gke {
    /// In every project and region.
    pub fn set_quota(&mut self, metric: &str, limit: u32) {
        self.quotas.insert(metric.into(), limit);
    }

    pub(super) fn get_region(&self, route: &Route) -> Value {
        let clusters = self
            .clusters
            .values()
            .filter(|it| it.name.project() == route.project && it.name.location().starts_with(route.location));
        let quota = |(metric, series): (&str, &[&str])| {
            let pools = clusters
                .clone()
                .flat_map(|cluster| &cluster.pools)
                .map(|pool| (pool.doc.text("config.machineType"), pool.size()));
            let drawing =
                pools.filter(|(machine, _)| machine.split('-').next().is_some_and(|own| series.contains(&own)));
            let usage: f64 =
                drawing.map(|(machine, nodes)| f64::from(cpus(machine).unwrap_or(0)) * f64::from(nodes)).sum();
            json!({"metric": metric, "limit": f64::from(self.quotas.get(metric).copied().unwrap_or(DEFAULT_LIMIT)), "usage": usage})
        };
        // Every node is taken to have an address, and a balanced disk of the default size.
        let nodes: f64 = clusters.clone().flat_map(|cluster| &cluster.pools).map(|pool| f64::from(pool.size())).sum();
        let of_nodes = |(metric, each): (&str, u32)| {
            let limit = self.quotas.get(metric).copied().unwrap_or(DEFAULT_LIMIT * each);
            json!({"metric": metric, "limit": f64::from(limit), "usage": nodes * f64::from(each)})
        };
        let others = [("INSTANCES", 1), ("IN_USE_ADDRESSES", 1), ("SSD_TOTAL_GB", 100)].map(of_nodes);
        let quotas = [&METRICS.map(quota)[..], &others].concat();
        json!({"kind": "compute#region", "name": route.location, "quotas": quotas})
    }
}
