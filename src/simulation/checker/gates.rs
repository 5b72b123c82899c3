//! No step that disrupts or destroys starts while a gate is closed.

use gke_emulator::{Actor, Cluster, Method, Operation, OperationKind, Version};
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::request::{Verdict, Write, holds};
use crate::simulation::objects::{
    BOOTSTRAP_POOL, CLUSTERS, Objects, all, annotations, condition, earlier_wave, has_annotation, is_deleted,
    name_in_gke, names_version, pools_of, stops,
};

/// A stop reaches the later wave through a status and a watch, which may both be late.
const STOP_DELAY: SignedDuration = SignedDuration::from_mins(3);
/// Another shard's failure is seen in a list that may be 5 s old, and a reconcile takes a moment.
const FAILURE_DELAY: SignedDuration = SignedDuration::from_secs(10);
/// The `rollout.after.soak` of a cluster whose earlier wave is outside the simulation.
const SOAK: SignedDuration = SignedDuration::from_mins(20);

impl Write<'_> {
    pub fn check_gates(&self, operation: &Operation) -> Verdict {
        let undoes = self.sent_version().is_some_and(|to| to < self.present_version())
            || [":rollback", ":completeControlPlaneUpgrade"].iter().any(|verb| self.request.path.ends_with(verb));
        let is_part_of_a_replacement = self.object.is_some_and(|object| !is_deleted(object))
            && match operation.kind {
                OperationKind::CreateNodePool => self.pool_name.is_some_and(|name| name.contains('-')),
                kind => kind == OperationKind::DeleteNodePool,
            };
        let rolls = operation.replaces_nodes || is_part_of_a_replacement;
        let disrupts = rolls
            || operation.kind == OperationKind::UpgradeMaster
            || !self.request.body["update"]["desiredVerticalPodAutoscaling"].is_null();
        let destroys = self.request.method == Method::Delete && self.pool_name != Some(BOOTSTRAP_POOL);
        let zones = self.pool().and_then(|pool| pool.settings()["locations"].as_array()).map_or(1, Vec::len) as u64;
        let sizes = self.request.body["nodeCount"].as_u64().zip(self.pool().map(|pool| u64::from(pool.size())));
        let evicts = sizes.is_some_and(|(to, from)| to * zones < from) || (destroys && self.pool_name.is_some());
        if undoes || !(disrupts || destroys || evicts) {
            return Ok(());
        }
        self.check_real_wave()?;
        self.check_real_cap()?;
        self.check_failures_elsewhere()?;
        // What kind of step a request is depends on what GKE had when it was planned.
        if self.has_changed_unseen() {
            return Ok(());
        }
        let rollout = &self.cluster["spec"]["rollout"];
        holds(rollout["approval"] != "Manual" || self.is_named_by("approve"), "no step starts unapproved")?;
        holds(!self.own_objects().any(|object| self.is_stopped_by(object)), "no halted upgrade starts")?;
        let running = self.world.gke.running_operations(self.name());
        let rolling = running.filter(|other| other.replaces_nodes && other.pool.is_some()).count() as u64;
        holds(
            !operation.replaces_nodes || rolling < rollout["maxConcurrentPools"].as_u64().unwrap_or(1),
            "no more pools roll than allowed",
        )?;
        if !disrupts && !evicts {
            return Ok(());
        }
        holds(!self.own_objects().any(|object| has_annotation(object, "hold")), "no step starts under a hold")?;
        self.check_preflight()?;
        if !disrupts || self.is_named_by("run-now") {
            return Ok(());
        }
        self.check_schedule(operation, rolls)
    }

    fn present_version(&self) -> Version {
        self.pool().map_or(self.live.version, |pool| pool.version)
    }

    fn is_stopped_by(&self, object: &Value) -> bool {
        self.sent_version().is_some_and(|to| stops(object).any(|value| names_version(value, to)))
    }

    /// Whether an annotation names this step: by its version, or through a plan that a person saw it in.
    fn is_named_by(&self, annotation: &str) -> bool {
        let target = self.pool_name.map_or(format!("cluster/{}", self.name()), |pool| format!("nodePool/{pool}"));
        let shows_it = |step: &Value| match (self.sent_version(), self.request.body["machineType"].as_str()) {
            (Some(version), _) => step["to"] == version.to_string(),
            (_, Some(machine)) => ["to", "note"].iter().any(|field| step[field].to_string().contains(machine)),
            _ => (self.request.method == Method::Delete) == step["to"].is_null(),
        };
        annotations(self.cluster, annotation).any(|value| {
            if let Some(limit) = Version::parse(value) {
                self.sent_version().is_some_and(|version| version <= limit)
            } else {
                let mut shown = self.world.facts.shown.get(value).into_iter().flatten();
                shown.any(|step| step["target"] == target && shows_it(step))
            }
        })
    }

    fn check_preflight(&self) -> Verdict {
        let policy = &self.cluster["spec"]["rollout"]["preflight"];
        if policy["enabled"] == false || policy["mode"] == "Warn" {
            return Ok(());
        }
        let (facts, now) = (&self.world.facts.of(self.name()).workloads, self.world.now);
        // A change of settings that waited for the cluster's creation finds no workloads.
        let follows_the_creation = self.world.operations_on(self.name(), None).any(|operation| {
            operation.kind == OperationKind::CreateCluster && operation.end > Some(now - SignedDuration::from_mins(1))
        });
        if follows_the_creation && self.sent_version().is_none() && self.request.method == Method::Put {
            return Ok(());
        }
        let earliest_read = now - self.world.facts.slowest_reconcile;
        let is_blocked = facts.webhook_broken_since.is_some_and(|since| since <= earliest_read);
        // `run-now` passes a cluster that cannot be read, and with it what could not be seen there.
        let was_unreadable = facts.outages.iter().any(|(from, until)| *from <= now && earliest_read < *until);
        if was_unreadable && self.is_named_by("run-now") {
            return Ok(());
        }
        holds(!is_blocked, "7: no step starts that pre-flight would block")?;
        holds(!(facts.is_unreadable(earliest_read) && facts.is_unreadable(now)), "7: no step starts unchecked")
    }

    /// The gates that `run-now` passes.
    fn check_schedule(&self, operation: &Operation, rolls: bool) -> Verdict {
        let (facts, spec, now) = (&self.world.facts, &self.cluster["spec"], self.world.now);
        let raises_minor = self.sent_version().is_some_and(|to| to.minor > self.present_version().minor);
        let windows = [spec, self.live.settings()].map(|settings| &settings["maintenancePolicy"]["window"]);
        holds(
            windows.iter().all(|window| is_open(window, now, raises_minor, rolls)),
            "no step starts outside its window",
        )?;
        holds(!facts.slots_are_taken, "the cap on rollouts holds")?;
        let has_soaked = |(runs, since): (Version, Timestamp)| {
            self.sent_version().is_some_and(|to| runs.minor >= to.minor) && now >= since + SOAK
        };
        let soaks = operation.kind == OperationKind::UpgradeMaster && !spec["rollout"]["after"]["soak"].is_null();
        holds(!soaks || facts.peer.is_some_and(has_soaked), "no step starts before its wave")
    }

    fn is_tracked(&self, cluster: &str) -> bool {
        self.world.facts.of(cluster).is_tracked()
    }

    /// Against the other clusters of the simulation.
    fn check_real_cap(&self) -> Verdict {
        if !self.world.facts.capped || !self.is_tracked(self.name()) || self.sent_version().is_none() {
            return Ok(());
        }
        let is_upgrading = |other: &Cluster| {
            self.world.gke.running_operations(other.name.short()).any(|operation| {
                operation.started_by == Actor::Client
                    && operation.versions.is_some_and(|(from, to)| from <= to)
                    && !operation.cancelled
            })
        };
        let mut others = self.world.gke.clusters().filter(|other| other.name != self.live.name);
        holds(
            !others.any(|other| self.is_tracked(other.name.short()) && is_upgrading(other)),
            "the cap on rollouts holds",
        )
    }

    /// Likewise. Only the bad build fails a verification here.
    fn check_failures_elsewhere(&self) -> Verdict {
        let Some(bad) = self.world.facts.bad_minor else { return Ok(()) };
        let has_long_failed = |other: &&Value| {
            let verified = condition(other, "Verified");
            let since = verified["lastTransitionTime"].as_str().and_then(|time| time.parse::<Timestamp>().ok());
            verified["status"] == "False" && since.is_some_and(|since| since + FAILURE_DELAY <= self.world.now)
        };
        let objects = &self.world.api.objects;
        let comes_later =
            |other: &Value| earlier_wave(objects, other).any(|earlier| name_in_gke(earlier) == self.name());
        holds(
            self.sent_version().is_none_or(|to| to.minor < bad)
                || all(objects, CLUSTERS).filter(has_long_failed).all(comes_later),
            "9: a version that did harm on one cluster is not tried on another",
        )
    }

    /// Likewise.
    fn check_real_wave(&self) -> Verdict {
        let Some(to) = self.sent_version() else { return Ok(()) };
        if !self.is_tracked(self.name()) {
            return Ok(());
        }
        for earlier in earlier_wave(self.objects, self.cluster).map(name_in_gke).filter(|name| self.is_tracked(name)) {
            let raises_nodes =
                self.pool().is_some_and(|pool| pool.version.minor < to.minor && pool.node_versions.len() == 1);
            holds(
                !raises_nodes || self.world.facts.of(earlier).newest_node_minor >= to.minor,
                "nodes take no minor that no node of the earlier wave ran",
            )?;
        }
        let is_stopped = |objects: &Objects| {
            let tracked = earlier_wave(objects, self.cluster).filter(|earlier| self.is_tracked(name_in_gke(earlier)));
            let mut with_pools = tracked.flat_map(|earlier| pools_of(objects, earlier).chain([earlier]));
            with_pools.any(|object| self.is_stopped_by(object))
        };
        holds(!self.world.recent(STOP_DELAY).all(is_stopped), "a stop holds the later wave")
    }
}

fn is_open(window: &Value, now: Timestamp, raises_minor: bool, rolls: bool) -> bool {
    let is_in_daily_window = window["dailyMaintenanceWindow"]["startTime"].as_str().is_none_or(|start| {
        let start = start[..2].parse::<i64>().unwrap() * 3600 + start[3..].parse::<i64>().unwrap() * 60;
        (now.as_second() - start).rem_euclid(86400) < 4 * 3600
    });
    let freeze = &window["maintenanceExclusions"]["freeze"];
    let binds = match freeze["maintenanceExclusionOptions"]["scope"].as_str() {
        Some("NO_MINOR_UPGRADES") => raises_minor,
        Some("NO_MINOR_OR_NODE_UPGRADES") => raises_minor || rolls,
        _ => true,
    };
    is_in_daily_window && !(binds && freeze["endTime"].as_str().is_some_and(|end| now < end.parse().unwrap()))
}
