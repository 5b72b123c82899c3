//! The order of changes that depend on each other: a feature goes on after what it needs, and off before that does.

use serde_json::Value;

use super::{
    change::Change,
    constraints::{AUTHORIZED_NETWORKS, PRIVATE_ENDPOINT, PUBLIC_ENDPOINT},
    path,
    tree::Kind,
};

struct Prerequisite {
    /// The fields that switch it, if it has several names.
    switches: &'static [&'static str],
    is_off: fn(&Value) -> bool,
    needed_by: &'static [&'static str],
}

const CLUSTER: &[Prerequisite] = &[
    Prerequisite {
        switches: &AUTHORIZED_NETWORKS,
        is_off: |enabled| enabled == false,
        needed_by: &[PUBLIC_ENDPOINT, PRIVATE_ENDPOINT],
    },
    Prerequisite {
        switches: &["addonsConfig.networkPolicyConfig.disabled"],
        is_off: |disabled| disabled == true,
        needed_by: &["networkPolicy"],
    },
    Prerequisite {
        switches: &["addonsConfig.httpLoadBalancing.disabled"],
        is_off: |disabled| disabled == true,
        needed_by: &["networkConfig.gatewayApiConfig", "networkConfig.enableL4ilbSubsetting"],
    },
    Prerequisite {
        switches: &["workloadIdentityConfig.workloadPool"],
        is_off: |pool| pool == "",
        needed_by: &[
            "addonsConfig.configConnectorConfig",
            "addonsConfig.gcsFuseCsiDriverConfig",
            "addonsConfig.gkeBackupAgentConfig",
            "meshCertificates",
            "secretManagerConfig",
            "secretSyncConfig",
        ],
    },
];

const POOL: &[Prerequisite] = &[Prerequisite {
    switches: &["config.gvnic.enabled"],
    is_off: |enabled| enabled == false,
    needed_by: &["config.fastSocket", "networkConfig.networkPerformanceConfig"],
}];

/// Fills in each change's `after`, and moves it behind those. The rest keep the order of the rules table.
pub fn sort(kind: Kind, changes: &mut Vec<Change>) {
    let table = match kind {
        Kind::Cluster => CLUSTER,
        Kind::Pool => POOL,
    };
    for prerequisite in table {
        let switched = |(index, change): (usize, &Change)| {
            let switch = change.differences.iter().find(|it| prerequisite.switches.contains(&it.path))?;
            Some((index, (prerequisite.is_off)(&switch.wanted)))
        };
        let Some((switch, off)) = changes.iter().enumerate().find_map(switched) else { continue };
        for other in (0..changes.len()).filter(|other| *other != switch) {
            let needs_it = |field: &str| prerequisite.needed_by.iter().any(|feature| path::is_within(field, feature));
            if changes[other].differences.iter().any(|it| needs_it(it.path)) {
                let (first, second) = if off { (other, switch) } else { (switch, other) };
                let first = changes[first].setting;
                changes[second].after.push(first);
            }
        }
    }
    let mut left = std::mem::take(changes);
    while !left.is_empty() {
        let is_free = |change: &Change| left.iter().all(|other| !change.after.contains(&other.setting));
        changes.push(left.remove(left.iter().position(is_free).unwrap_or(0)));
    }
}
