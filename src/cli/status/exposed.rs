//! `--below`: the control planes and pools that lack a patch.

use serde::Serialize;

use super::view::ClusterView;
use crate::{
    cli::{
        fleet::stored::earlier_versions,
        style::{PLAIN, YELLOW, count, table},
    },
    version::{Version, VersionRequest},
};

/// In place of a name, for the nodes of pools that GKE does not list.
const AUTOPILOT_NODES: &str = "(Autopilot)";

#[derive(Serialize)]
pub struct Exposed<'a> {
    cluster: String,
    /// `None` for the control plane.
    pool: Option<&'a str>,
    /// `None` if it is not known.
    version: Option<&'a str>,
    /// It shows a version that has the patch, but not all its nodes have got there.
    partly: bool,
    /// What the cluster is doing, or waits for.
    state: &'a str,
}

/// The lowest version that `text` names.
pub fn parse(text: &str) -> Result<Version, String> {
    let request = VersionRequest::parse(text).map_err(|invalid| invalid.to_string())?;
    request.and_then(VersionRequest::floor).ok_or_else(|| "it must be a version, such as 1.35.8-gke.1626001".to_owned())
}

/// A bulletin names one build for each minor. A minor that it does not name goes by the next that it does.
fn is_below(version: Version, patches: &[Version]) -> bool {
    let next = patches.iter().filter(|patch| patch.minor >= version.minor).min();
    next.is_some_and(|patch| version < *patch)
}

pub fn find<'a>(clusters: &'a [ClusterView], patches: &[Version]) -> Vec<Exposed<'a>> {
    let lacks_it = |version: Option<&str>| version.and_then(Version::reported).is_none_or(|own| is_below(own, patches));
    let mut found = Vec::new();
    for cluster in clusters {
        let exposed =
            |pool, version, partly| Exposed { cluster: cluster.key(), pool, version, partly, state: cluster.doing() };
        found.extend(lacks_it(cluster.row.version).then(|| exposed(None, cluster.row.version, false)));
        let Some(status) = cluster.status else { continue };
        for pool in &status.node_pools {
            let is_behind = lacks_it(Some(&pool.version));
            if is_behind || earlier_versions(status, pool).any(lacks_it) {
                found.push(exposed(Some(&pool.name), Some(&pool.version), !is_behind));
            }
        }
        let of_no_pool = |oldest: &&str| status.node_pools.iter().all(|pool| pool.version != *oldest);
        let oldest = cluster.oldest_node_version.filter(of_no_pool).filter(|oldest| lacks_it(Some(oldest)));
        found.extend(oldest.map(|oldest| exposed(Some(AUTOPILOT_NODES), Some(oldest), false)));
    }
    found
}

pub fn draw(exposed: &[Exposed], clusters: usize) -> String {
    if exposed.is_empty() {
        return format!("Nothing is exposed in {}.\n", count(clusters, "cluster"));
    }
    let row = |exposed: &Exposed| {
        let version = exposed.version.unwrap_or("unknown");
        [
            (PLAIN, exposed.cluster.clone()),
            (PLAIN, exposed.pool.map_or("control plane".to_owned(), |pool| format!("pool {pool}"))),
            (YELLOW, if exposed.partly { format!("{version}, on some nodes only") } else { version.to_owned() }),
            (PLAIN, exposed.state.to_owned()),
        ]
    };
    table(["CLUSTER", "WHAT", "RUNS", "STATE"], exposed.iter().map(row))
}
