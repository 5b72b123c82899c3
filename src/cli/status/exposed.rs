//! `--below`: the control planes and pools that lack a patch.

use serde::Serialize;

use super::view::ClusterView;
use crate::{
    api::UpgradeState,
    cli::style::{PLAIN, YELLOW, count, table},
    version::{Version, VersionRequest},
};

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
            // GKE may show a pool's new version from the start of its roll.
            let mut upgrades = status.undo.iter().flat_map(|undo| &undo.upgrades);
            let target = format!("nodePool/{}", pool.name);
            let is_listed = upgrades.any(|upgrade| {
                let is_half_way = !matches!(upgrade.state, UpgradeState::Planned | UpgradeState::Finished);
                upgrade.target == target && is_half_way && lacks_it(upgrade.back_to.as_deref())
            });
            let is_left_to_gke = !pool.managed && status.operations.iter().any(|operation| operation.target == target);
            let is_behind = lacks_it(Some(&pool.version));
            if is_behind || is_listed || is_left_to_gke {
                found.push(exposed(Some(&pool.name), Some(&pool.version), !is_behind));
            }
        }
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
