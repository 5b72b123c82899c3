//! Whether the reason that an object gives for not being Ready, once all is at rest, is true.

use gke_emulator::{Channel, Cluster, Pool, Version};
use serde_json::Value;

use crate::simulation::{
    objects::{
        declared, earlier_wave, floor, follows, is, is_invalid, is_pool, manager_of, message, name_in_gke, names, owns,
        pools_of, reason,
    },
    world::{LOCATION, World},
};

pub struct NotReady<'a> {
    pub world: &'a World,
    pub object: &'a Value,
    /// The object itself, if it is a GkeCluster.
    pub cluster: &'a Value,
    pub live: Option<&'a Cluster>,
}

impl NotReady<'_> {
    pub fn is_true(&self) -> bool {
        // A failure stays on show for as long as something keeps its step from being tried again.
        let has_failed = self.world.facts.of(self.name()).refused
            || self.world.gke.operations().iter().any(|operation| operation.error().is_some());
        let retry_waits_for =
            |what| has_failed && message(self.object).contains(&format!("The next try waits for {what}"));
        if retry_waits_for("pool") && self.has_a_pool_in_the_way() {
            return true;
        }
        if has_failed
            && message(self.object).contains("earlier wave")
            && earlier_wave_is_behind(self.world, self.cluster)
        {
            return true;
        }
        if is(self.object, "Stalled") {
            return self.stall_is_true();
        }
        match reason(self.object) {
            "WaitingForPool" | "UpgradeUnfinished" => {
                let is_stopped = |pool: &Pool| {
                    self.was_cut_short(pool)
                        && self.manager_of(pool).is_some_and(|pool| reason(pool) == "UpgradeHalted")
                };
                self.has_a_pool_in_the_way() || self.pools().any(is_stopped)
            }
            "UpgradeHalted" => {
                message(self.object).contains("in GKE") && self.pools().any(|pool| self.was_cut_short(pool))
            }
            "WaitingForCluster" => is_pool(self.object) && !is(self.cluster, "Ready"),
            "WaitingForWave" => earlier_wave_is_behind(self.world, self.cluster),
            _ => false,
        }
    }

    fn stall_is_true(&self) -> bool {
        let (spec, live) = (&self.object["spec"], self.live);
        let any_own_pool = |fits: &dyn Fn(&Pool) -> bool| {
            is_pool(self.object) && self.pools().any(|pool| names(self.object, &pool.name) && fits(pool))
        };
        match reason(self.object) {
            "InvalidSpec" => is_invalid(self.object) || is_invalid(self.cluster),
            "NotOwned" => live.is_some_and(|live| !owns(self.cluster, live)),
            "ClusterNotFound" => live.is_none() && self.cluster["spec"]["adopt"] == true,
            "ClusterVanished" => live.is_none(),
            "ClusterError" => ["ERROR", "PROVISIONING"].contains(&&*self.world.status_in_gke(self.name(), None)),
            "DuplicatePool" => {
                let all = pools_of(&self.world.api.objects, self.cluster);
                all.filter(|other| name_in_gke(other) == name_in_gke(self.object)).count() > 1
            }
            "ImmutableField" if is_pool(self.object) => {
                spec["replacement"] != "CreateBeforeDelete"
                    && any_own_pool(&|pool| {
                        spec["config"]["preemptible"] != (pool.settings()["config"]["preemptible"] == true)
                    })
            }
            "ImmutableField" => live.is_some_and(|live| live.settings()["description"] != spec["description"]),
            "VersionNotOffered" => {
                self.has_no_route_to(floor(self.cluster))
                    || self.has_no_route_to(live.map(|live| live.version))
                    || (is_pool(self.object) && floor(self.object).is_some())
            }
            "VersionAboveControlPlane" => live.is_some_and(|live| {
                floor(self.object) > Some(live.version) || any_own_pool(&|pool| pool.version > live.version)
            }),
            "VersionOutOfSkew" => live.is_some_and(|live| {
                floor(self.object).is_some() && any_own_pool(&|pool| pool.oldest_node().minor + 2 < live.version.minor)
            }),
            "DowngradeRefused" => any_own_pool(&|pool| spec["downgradeFrom"] == pool.version.to_string()),
            "PoolIsAutoscaled" => {
                !spec["nodeCount"].is_null() && any_own_pool(&|pool| pool.settings()["autoscaling"]["enabled"] == true)
            }
            "PoolError" | "QuotaExceeded" | "Stockout" => any_own_pool(&|pool| self.is_in_error(pool)),
            // Drift between an update's end and the next read looks just like an update that was ignored.
            "UpdateIneffective" => self.world.facts.of(self.name()).drifted,
            "WaitingForPool" => self.pools().any(|pool| match self.manager_of(pool) {
                Some(manager) => {
                    let cause = format!("Pool {} has {}", pool.name, reason(manager));
                    is(manager, "Stalled") && message(self.object).contains(&cause)
                }
                None => self.was_cut_short(pool),
            }),
            "UpgradeUnfinished" => live.is_some_and(|live| {
                let mut declared = declared(&self.world.api.objects, self.cluster, live);
                declared.any(|(object, pool)| !follows(object, pool) && self.was_cut_short(pool))
            }),
            _ => false,
        }
    }

    fn name(&self) -> &str {
        name_in_gke(self.cluster)
    }

    fn pools(&self) -> impl Iterator<Item = &Pool> {
        self.live.into_iter().flat_map(|live| &live.pools)
    }

    fn manager_of(&self, pool: &Pool) -> Option<&Value> {
        manager_of(&self.world.api.objects, self.cluster, &pool.name)
    }

    fn is_in_error(&self, pool: &Pool) -> bool {
        self.world.status_in_gke(self.name(), Some(&pool.name)).contains("ERROR")
    }

    fn was_cut_short(&self, pool: &Pool) -> bool {
        let mut operations = self.world.operations_on(self.name(), Some(&pool.name));
        operations.any(|operation| operation.cancelled || operation.error().is_some())
    }

    /// Whether the goal, or some minor on the way to it, is missing from the spec's channel or from the cluster's.
    fn has_no_route_to(&self, goal: Option<Version>) -> bool {
        let wanted = self.cluster["spec"]["releaseChannel"]["channel"].as_str().and_then(Channel::named);
        [wanted, self.live.map_or(wanted, Cluster::channel)].into_iter().any(|channel| {
            let offered = &self.world.gke.catalogue(LOCATION).channel(channel.or(Some(Channel::Regular))).versions;
            let goal = goal.or(offered.iter().max().copied()).unwrap();
            let is_offered = |minor| {
                offered.iter().any(|version| version.minor == minor && (minor < goal.minor || *version >= goal))
            };
            !(self.live.map_or(goal.minor, |live| live.version.minor)..=goal.minor).all(is_offered)
        })
    }

    /// Such a pool holds the control plane back, and the other pools with it.
    pub fn has_a_pool_in_the_way(&self) -> bool {
        let is_an_obstacle = |pool: &&Pool| {
            let is_at_the_limit_of_skew =
                self.live.is_some_and(|live| pool.oldest_node().minor + 2 <= live.version.minor);
            let is_refused =
                self.manager_of(pool).is_some_and(is_invalid) && Some(pool.oldest_node()) < floor(self.cluster);
            let is_a_successor = pool.name.contains('-');
            is_at_the_limit_of_skew
                || is_refused
                || is_a_successor
                || self.was_cut_short(pool)
                || self.is_in_error(pool)
        };
        self.pools().filter(is_an_obstacle).any(|pool| {
            let Some(manager) = self.manager_of(pool) else {
                let is_followed = self.cluster["spec"]["rollout"]["undeclaredPools"] == "Follow";
                return !is_followed || !follows(&Value::Null, pool) || self.is_in_error(pool);
            };
            let is_left_over = |other: &Pool| {
                let cannot_be_replaced = manager["spec"]["replacement"] != "CreateBeforeDelete"
                    || self.is_in_error(other)
                    || reason(manager) == "DuplicatePool";
                other.name != pool.name && names(manager, &other.name) && cannot_be_replaced
            };
            !follows(manager, pool) || is_invalid(manager) || self.is_in_error(pool) || self.pools().any(is_left_over)
        })
    }
}

/// Whether the earlier wave has gone, or has not converged with a node on the minor that this cluster is to take.
pub fn earlier_wave_is_behind(world: &World, cluster: &Value) -> bool {
    let live = world.gke.cluster(name_in_gke(cluster));
    let goal = floor(cluster).max(live.map(|live| live.version)).map_or(0, |version| version.minor);
    let has_led_the_way = |earlier: &Value| {
        let mut pools = world.gke.cluster(name_in_gke(earlier)).into_iter().flat_map(|live| &live.pools);
        let has_gone_back = pools_of(&world.api.objects, earlier).any(|pool| !pool["spec"]["downgradeFrom"].is_null());
        !has_gone_back
            && is(earlier, "Converged")
            && !is(earlier, "Stalled")
            && pools.any(|pool| pool.oldest_node().minor >= goal)
    };
    !cluster["spec"]["rollout"]["after"].is_null()
        && world.facts.peer.is_none()
        && !earlier_wave(&world.api.objects, cluster).any(has_led_the_way)
}
