//! `rush`: names a patch that clusters take past approval, windows and soaks.

use super::target::{Decision, Order, Target};
use crate::{
    api::annotation::{self, HOLD, RUSH},
    cli::fleet::stored::{Pool, earlier_versions},
    version::{Version, VersionRequest},
};

#[derive(clap::Args)]
#[group(skip)]
pub struct Flags {
    /// The build that has the fix, such as 1.35.8-gke.1626001. Only what runs its minor is patched
    #[arg(value_parser = whole_version)]
    version: Version,
}

fn whole_version(text: &str) -> Result<Version, &'static str> {
    match VersionRequest::parse(text) {
        Ok(Some(VersionRequest::Full(version))) => Ok(version),
        _ => Err("it must be a whole version, such as 1.35.8-gke.1626001"),
    }
}

pub fn decide(target: Target, flags: &Flags) -> Decision {
    if target.pool.is_some() {
        return Decision::Refuse("a rush is for a whole cluster, so leave out --pool".to_owned());
    }
    let (status, patch) = (&target.cluster.status, flags.version);
    let lacks_it =
        |version: &str| Version::reported(version).is_some_and(|own| own.minor == patch.minor && own < patch);
    let Some(control_plane) = status.control_plane_version.as_deref() else {
        return Decision::Refuse("its version is not known yet".to_owned());
    };
    let mut lines =
        vec![format!("Goes to at least {patch}, in the order of the waves, past approval, windows and soaks:")];
    lines.extend(lacks_it(control_plane).then(|| format!("  The control plane, from {control_plane}.")));
    let mut left = Vec::new();
    for pool in &status.node_pools {
        let earlier = earlier_versions(status, pool).flatten();
        let Some(from) = [&*pool.version].into_iter().chain(earlier).find(|version| lacks_it(version)) else {
            continue;
        };
        let object = target.pools.iter().find(|object| object.status.pool_name.as_ref() == Some(&pool.name));
        match obstacle(target, object, patch) {
            Some(why) => left.push(format!("Pool {} stays on {from}: {why}.", pool.name)),
            None => lines.push(format!("  Pool {}, from {from}.", pool.name)),
        }
    }
    let has_patched_nodes = status.node_pools.len() > left.len();
    if !has_patched_nodes && status.oldest_node_version.as_deref().is_some_and(lacks_it) {
        left.push(
            "A later wave waits until nodes here run that build; `approve --now` there passes the wait.".to_owned(),
        );
    }
    if lines.len() == 1 && left.is_empty() {
        return Decision::Skip(format!("nothing there runs {} below that build", patch.minor));
    }
    if lines.len() == 1 {
        return Decision::Refuse(left.join(" "));
    }
    lines.extend(left);
    let earlier = target.annotation(&annotation::live(RUSH)).filter(|earlier| *earlier != patch.to_string());
    lines.extend(earlier.map(|earlier| format!("This replaces the rush of {earlier}.")));
    lines.extend(target.cluster.order(HOLD).map(|_| "The cluster stays on hold.".to_owned()));
    lines.extend(target.suspension());
    Decision::Act(Order {
        lines,
        writes: vec![target.write().with(RUSH, Some(&patch.to_string()))],
        ..Order::default()
    })
}

/// Why the operator would not give that pool the patch.
fn obstacle(target: Target, object: Option<&Pool>, patch: Version) -> Option<&'static str> {
    let spec = target.cluster.spec();
    if spec["autopilot"]["enabled"] == true {
        return Some("only GKE upgrades Autopilot's nodes");
    }
    let Some(pool) = object.map(Pool::spec) else {
        return (spec["rollout"]["undeclaredPools"] != "Follow").then_some("it has no GkeNodePool");
    };
    match pool["version"].as_str().and_then(|version| VersionRequest::parse(version).ok()?) {
        Some(pinned) => (!pinned.matches(patch)).then_some("its spec.version names another build"),
        None => (pool["maintenancePolicy"]["exclusionUntilEndOfSupport"]["enabled"] == true)
            .then_some("it has a maintenance exclusion of its own"),
    }
}
