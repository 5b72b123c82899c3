//! Features that a minor on the path no longer has. GKE takes nodes to their control plane's minor sooner or later, so
//! either reaching it counts.

use super::{
    apps::App,
    facts::Facts,
    found::{Bearing, Found},
};
use crate::{api::Check, model::LivePool, settings::path, version::Minor};

const NO_GIT_REPO: Minor = Minor::of(1, 33);
const NO_CGROUP_V1: Minor = Minor::of(1, 35);
const NO_IDENTITY_SERVICE: Minor = Minor::of(1, 37);

const GIT_REPO: &str =
    "From 1.33 on it does not mount, and the pod does not start. Clone with an init container into an emptyDir.";
const CGROUP: &str = "GKE refuses 1.35 for it. Set config.linuxNodeConfig.cgroupMode to CGROUP_MODE_V2, once old JVMs and other runtimes that read memory limits from cgroup v1 are updated.";
const IDENTITY: &str = "It ends with 1.37, and its users are locked out. Move them to Workforce Identity Federation, and set identityServiceConfig.enabled to false.";

pub fn check(facts: &Facts) -> Vec<Found> {
    let upgrade = facts.path;
    let found = |object: &str, fact: &str, advice| {
        Found::blocking(Check::RemovedFeature, object, fact, advice, Bearing::Upgrades)
    };
    let git_repo = |app: &App| {
        let refused = if upgrade.control_plane_enters(NO_GIT_REPO) { &app.pods[..] } else { &[] };
        let everywhere = refused.iter().filter_map(|pod| pod.spec.as_deref());
        let rolled = app.moved_specs().filter(|(_, node)| upgrade.nodes_enter(&node.pool, NO_GIT_REPO));
        let volume = everywhere.chain(rolled.map(|(spec, _)| spec)).find_map(|spec| spec.git_repo_volume.as_ref())?;
        Some(found(app.object, &format!("{} has the gitRepo volume {volume}", app.kind), GIT_REPO))
    };
    let keeps_cgroup_v1 = |pool: &&LivePool| {
        path::text(&pool.settings, "config.effectiveCgroupMode") == "EFFECTIVE_CGROUP_MODE_V1"
            && !upgrade.leaving_cgroup_v1.contains(&pool.name)
            && (upgrade.control_plane_enters(NO_CGROUP_V1) || upgrade.nodes_enter(&pool.name, NO_CGROUP_V1))
    };
    let pools = facts.live.pools.iter().filter(keeps_cgroup_v1);
    let pools = pools.map(|pool| found(&format!("nodePool/{}", pool.name), "The pool runs cgroup v1", CGROUP));
    let keeps_identity_service = path::is_true(&facts.live.settings, "identityServiceConfig.enabled")
        && !upgrade.disables_identity_service
        && upgrade.control_plane_enters(NO_IDENTITY_SERVICE);
    let identity = keeps_identity_service.then(|| found(&facts.cluster_object(), "Identity Service is on", IDENTITY));
    facts.apps.iter().filter_map(git_repo).chain(pools).chain(identity).collect()
}
