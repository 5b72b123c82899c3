//! What must hold at every step. It is judged from the specs as JSON and from the emulator's own truth, with none of
//! the planner's logic.

use gke_emulator::{Actor, Cluster, Method, Operation, OperationKind, Pool, Request, Version};
use jiff::{SignedDuration, Timestamp};
use kube::api::ObjectMeta;
use serde_json::Value;

use super::{
    history::CLUSTER,
    state::State,
    store::{Object, Store, conditions, is},
    violation::{Violation, require},
};
use crate::api::StepStatus;

/// The lowest version that meets a spec's `version`. `None` for unset and for `latest`.
pub fn floor(spec: &Value) -> Option<Version> {
    let text = spec["version"].as_str()?;
    ["", "-gke.0", ".0-gke.0"].iter().find_map(|padding| Version::parse(&format!("{text}{padding}")))
}

pub fn follows(spec: &Value, pool: &Pool) -> bool {
    let excluded = |settings: &Value| settings["maintenancePolicy"]["exclusionUntilEndOfSupport"]["enabled"].as_bool();
    spec["version"].as_str().is_none_or(|version| version == "-")
        && excluded(spec).or(excluded(pool.settings())) != Some(true)
}

pub fn is_invalid(object: &Object) -> bool {
    let orders_are_garbled = ["cancel", "rollback"].iter().any(|order| object.annotation(order) == Some("soon"));
    !object.spec["noSuchField"].is_null() || orders_are_garbled
}

pub fn check_write(
    state: &mut State,
    request: &Request,
    before: Option<&Cluster>,
    started: Option<&Operation>,
) -> Result<(), Violation> {
    let detail = || format!("{:?} {} {}", request.method, request.path, request.body);
    let cluster = state.store.cluster().ok_or_else(|| ("nothing is written without an object", detail()))?;
    require(cluster.spec["suspend"] != true, "nothing is written while suspended", detail)?;
    let Some(operation) = started else { return Ok(()) };
    let Some(live) = before else {
        return require(
            cluster.spec["adopt"] != true && !state.facts.seen_running,
            "no empty copy of a cluster is made",
            detail,
        );
    };
    let adopts = request.path.ends_with(":setResourceLabels")
        && cluster.spec["adopt"] == true
        && live.label("gke-operator-owner").is_none();
    let owned = live.label("gke-operator-owner") == Some(&state.facts.owner);
    require(owned || adopts || state.facts.gke.changed_unseen, "nothing unowned is touched", detail)?;
    // A pool's spec may have changed a moment before a step starts. Only what destroys is held to the very latest.
    let view = state.stale_view.as_ref().unwrap_or(&state.store);
    let pool = operation.pool.as_ref().and_then(|name| live.pool(name));
    let object = operation.pool.as_ref().and_then(|name| view.manager_of(name));
    let step = Write { state, request, cluster, live, operation, pool, object };
    if request.method == Method::Delete {
        require(step.is_asked_to_delete(), "nothing is deleted unless the spec says so", detail)?;
    }
    if state.facts.gke.changed_unseen {
        return Ok(());
    }
    step.check_versions()?;
    step.check_pool()?;
    step.check_gates()?;
    if step.is_a_repeat() {
        require(state.facts.repeats_allowed > 0, "no step is done twice", detail)?;
        state.facts.repeats_allowed -= 1;
    }
    Ok(())
}

/// A request that started an operation.
struct Write<'a> {
    state: &'a State,
    request: &'a Request,
    cluster: &'a Object,
    /// As it was before the request.
    live: &'a Cluster,
    operation: &'a Operation,
    pool: Option<&'a Pool>,
    object: Option<&'a Object>,
}

impl Write<'_> {
    fn require(&self, holds: bool, rule: &'static str) -> Result<(), Violation> {
        require(holds, rule, || format!("{} {}", self.request.path, self.request.body))
    }

    fn sent_version(&self) -> Option<Version> {
        let body = &self.request.body;
        Version::parse(body["nodeVersion"].as_str().or(body["update"]["desiredMasterVersion"].as_str())?)
    }

    fn is_ordered(&self, order: &str) -> bool {
        self.cluster.annotation(order).or(self.object.and_then(|object| object.annotation(order))).is_some()
    }

    fn is_asked_to_delete(&self) -> bool {
        let says_delete = |object: &Object| {
            object.is_deleted()
                && object.spec["deletionPolicy"] == "Delete"
                && object.annotation("confirm-deletion") == Some("true")
        };
        let Some(name) = &self.operation.pool else {
            return says_delete(self.cluster) && !self.state.facts.uninstalling;
        };
        let Some(object) = self.state.store.manager_of(name) else { return name == "gke-operator-bootstrap" };
        let runs = |other: &Pool| {
            let status = self.state.gke.pool_json(CLUSTER, &other.name).unwrap_or_default();
            let short_of_capacity_once = status["conditions"].to_string().contains("RESOURCE_EXHAUSTED");
            status["status"] == "RUNNING"
                || status["status"] == "RECONCILING"
                || short_of_capacity_once
                || self.state.facts.gke.changed_unseen
        };
        let named_by_another = self
            .state
            .store
            .pools()
            .any(|other| !std::ptr::eq(other, object) && !other.is_deleted() && other.name_in_gke() == name);
        let has_successor = !named_by_another
            && self.live.pools.iter().any(|other| other.name != *name && object.names(&other.name) && runs(other));
        !self.state.facts.uninstalling
            && (says_delete(object) || (object.spec["replacement"] == "CreateBeforeDelete" && has_successor))
    }

    fn check_versions(&self) -> Result<(), Violation> {
        let Some(to) = self.sent_version() else { return Ok(()) };
        let Some(pool) = self.pool else {
            let from = self.live.version;
            if to < from {
                return self.require(
                    self.is_ordered("rollback") && self.live.emulated_minor().is_some(),
                    "nothing is downgraded unasked",
                );
            }
            let asked = self.cluster.spec["version"] == "latest"
                || floor(&self.cluster.spec).is_some_and(|floor| from < floor && to.minor <= floor.minor);
            self.require(
                asked && to > from && to.minor <= from.minor + 1,
                "the control plane moves only as asked, a minor at most",
            )?;
            let in_skew = self.live.pools.iter().all(|pool| pool.oldest_node().minor + 2 >= to.minor);
            return self.require(to.minor == from.minor || in_skew, "no step breaks the skew");
        };
        let asked_down = self.object.is_some_and(|object| object.spec["downgradeFrom"] == pool.version.to_string());
        let undoes_harm = self.cluster.spec["rollout"]["verify"]["onFailure"] == "Rollback";
        self.require(to >= pool.version || asked_down || undoes_harm, "nothing is downgraded unasked")?;
        let ceiling = self.live.emulated_minor().unwrap_or(self.live.version.minor);
        self.require(
            to <= pool.version || (to <= self.live.version && to.minor <= ceiling),
            "no pool goes above its control plane",
        )
    }

    fn check_pool(&self) -> Result<(), Violation> {
        let Some(pool) = self.pool.filter(|pool| pool.name != "gke-operator-bootstrap") else { return Ok(()) };
        let Some(object) = self.object else {
            let only_version = self.sent_version().is_some()
                || (self.request.path.ends_with(":rollback") && self.is_ordered("rollback"));
            return self.require(
                self.cluster.spec["rollout"]["undeclaredPools"] == "Follow" && only_version,
                "a pool with no object is left alone",
            );
        };
        if self.operation.kind == OperationKind::SetNodePoolSize {
            let autoscaled = pool.settings()["autoscaling"]["enabled"] == true;
            self.require(
                !autoscaled && self.request.body["nodeCount"] == object.spec["nodeCount"],
                "only nodeCount resizes a pool",
            )?;
        }
        Ok(())
    }

    /// Whether it rolls a pool to the version that all its nodes have, with no trouble in its past to explain that.
    fn is_a_repeat(&self) -> bool {
        let (Some(pool), Some(to)) = (self.pool, self.sent_version()) else { return false };
        let earlier =
            self.state.gke.operations().iter().rev().skip(1).filter(|operation| {
                operation.pool == self.operation.pool && operation.kind == OperationKind::UpgradeNodes
            });
        let mut since_last_good_roll = earlier.take_while(|operation| {
            operation.error().is_some()
                || operation.cancelled
                || operation.versions.is_none()
                || operation.started_by == Actor::Gke
        });
        pool.node_versions == [to]
            && !since_last_good_roll.any(|operation| operation.error().is_some() || operation.cancelled)
            && !self.is_ordered("cancel")
    }

    /// Whether an annotation names this step: by its version, or through a plan that a person saw it in.
    fn is_named_by(&self, annotation: &str) -> bool {
        let Some(value) = self.cluster.annotation(annotation) else { return false };
        if let Some(limit) = Version::parse(value) {
            return self.sent_version().is_some_and(|version| version <= limit);
        }
        let target =
            self.operation.pool.as_ref().map_or(format!("cluster/{CLUSTER}"), |pool| format!("nodePool/{pool}"));
        let says = |step: &StepStatus| match (self.sent_version(), self.request.body["machineType"].as_str()) {
            (Some(version), _) => step.to == Some(version.to_string()),
            (_, Some(machine)) => step.to.iter().chain(&step.note).any(|text| text.contains(machine)),
            _ => (self.request.method == Method::Delete) == step.to.is_none(),
        };
        self.state
            .facts
            .shown
            .get(value)
            .is_some_and(|steps| steps.iter().any(|step| step.target == target && says(step)))
    }

    fn check_gates(&self) -> Result<(), Violation> {
        let (operation, spec) = (self.operation, &self.cluster.spec);
        let from = self.pool.map_or(self.live.version, |pool| pool.version);
        let undoes = self.sent_version().is_some_and(|to| to < from)
            || [":rollback", ":completeControlPlaneUpgrade"].iter().any(|verb| self.request.path.ends_with(verb));
        let replacing = self.object.is_some_and(|object| !object.is_deleted())
            && match operation.kind {
                OperationKind::CreateNodePool => operation.pool.as_ref().is_some_and(|name| name.contains('-')),
                kind => kind == OperationKind::DeleteNodePool,
            };
        let rolls = operation.replaces_nodes || replacing;
        let disrupts = rolls
            || operation.kind == OperationKind::UpgradeMaster
            || !self.request.body["update"]["desiredVerticalPodAutoscaling"].is_null();
        let destroys =
            self.request.method == Method::Delete && operation.pool.as_deref() != Some("gke-operator-bootstrap");
        if undoes || !(disrupts || destroys) {
            return Ok(());
        }
        self.require(
            spec["rollout"]["approval"] != "Manual" || self.is_named_by("approve"),
            "no step starts unapproved",
        )?;
        let halted = |object: &Object| {
            ["cancel", "rollback"].iter().any(|order| {
                object
                    .annotation(order)
                    .and_then(Version::parse)
                    .is_some_and(|version| Some(version) == self.sent_version())
            })
        };
        self.require(!halted(self.cluster) && !self.object.is_some_and(halted), "no halted upgrade starts")?;
        let rolling = self
            .state
            .gke
            .running_operations(CLUSTER)
            .filter(|operation| operation.replaces_nodes && operation.pool.is_some())
            .count() as u64;
        self.require(
            !operation.replaces_nodes || rolling <= spec["rollout"]["maxConcurrentPools"].as_u64().unwrap_or(1),
            "no more pools roll than allowed",
        )?;
        if !disrupts || self.is_named_by("run-now") {
            return Ok(());
        }
        let (now, minor) = (self.state.now, self.sent_version().is_some_and(|to| to.minor > from.minor));
        let open = [spec, self.live.settings()]
            .iter()
            .all(|settings| is_open(&settings["maintenancePolicy"]["window"], now, minor, rolls));
        self.require(open, "no step starts outside its window")?;
        self.require(!self.state.facts.fleet.busy, "no step passes the fleet cap")?;
        let soaked = |(runs, since): (Version, Timestamp)| {
            self.sent_version().is_some_and(|to| runs.minor >= to.minor) && now >= since + SignedDuration::from_mins(20)
        };
        let in_a_wave = operation.kind == OperationKind::UpgradeMaster && !spec["rollout"]["after"].is_null();
        self.require(!in_a_wave || self.state.facts.fleet.peer.is_some_and(soaked), "no step starts before its wave")
    }
}

fn is_open(window: &Value, now: Timestamp, minor: bool, rolls: bool) -> bool {
    let in_daily = window["dailyMaintenanceWindow"]["startTime"].as_str().is_none_or(|start| {
        let start = start[..2].parse::<i64>().unwrap() * 3600 + start[3..].parse::<i64>().unwrap() * 60;
        (now.as_second() - start).rem_euclid(86400) < 4 * 3600
    });
    let freeze = &window["maintenanceExclusions"]["freeze"];
    let binds = match freeze["maintenanceExclusionOptions"]["scope"].as_str() {
        Some("NO_MINOR_UPGRADES") => minor,
        Some("NO_MINOR_OR_NODE_UPGRADES") => minor || rolls,
        _ => true,
    };
    in_daily && !(binds && freeze["endTime"].as_str().is_some_and(|end| now < end.parse().unwrap()))
}

/// The live cluster, if this status says Ready of the current generation and could have known better.
fn claimed_ready<'a>(state: &'a State, object: &Object) -> Result<Option<&'a Cluster>, Violation> {
    let current =
        conditions(object).first().is_some_and(|condition| condition.observed_generation == object.metadata.generation);
    let memory = state
        .store
        .cluster()
        .and_then(|cluster| cluster.cluster_status.as_ref())
        .map(|status| &status.memory["unreadableSince"]);
    let excused =
        state.facts.gke.changed_unseen || state.stale_view.is_some() || memory.is_some_and(|since| !since.is_null());
    if !(current && is(object, "Ready")) || excused {
        return Ok(None);
    }
    state.gke.cluster(CLUSTER).map(Some).ok_or(("Ready is true", "there is no cluster".to_owned()))
}

pub fn check_cluster_status(state: &mut State) -> Result<(), Violation> {
    let Some(cluster) = state.store.cluster() else { return Ok(()) };
    state.facts.seen_running |= is(cluster, "Available");
    claimed_ready(state, cluster)?.map_or(Ok(()), |live| cluster_is_as_asked(state, cluster, live))
}

pub fn check_pool_status(state: &State, name: &str) -> Result<(), Violation> {
    let Some(object) = state.store.objects.get(name) else { return Ok(()) };
    claimed_ready(state, object)?.map_or(Ok(()), |live| pool_is_as_asked(object, live))
}

/// The live pools that a valid object which is not being deleted manages and stands for.
pub fn declared<'a>(store: &'a Store, live: &'a Cluster) -> impl Iterator<Item = (&'a Object, &'a Pool)> {
    let managed = live.pools.iter().filter_map(|pool| Some((store.manager_of(&pool.name)?, pool)));
    managed.filter(|(object, pool)| {
        !object.is_deleted()
            && !is_invalid(object)
            && live.pools.iter().all(|other| other.name == pool.name || !object.names(&other.name))
    })
}

pub fn cluster_is_as_asked(state: &State, cluster: &Object, live: &Cluster) -> Result<(), Violation> {
    let (spec, floor) = (&cluster.spec, floor(&cluster.spec));
    let holds = |holds, what: &str| require(holds, "Ready is true", || format!("the cluster's {what}"));
    holds(
        !is_invalid(cluster) && !cluster.is_deleted() && live.label("gke-operator-owner") == Some(&state.facts.owner),
        "object",
    )?;
    holds(floor <= Some(live.version), "version")?;
    holds(
        spec["releaseChannel"]["channel"]
            .as_str()
            .is_none_or(|name| live.channel().is_some_and(|channel| channel.name() == name)),
        "channel",
    )?;
    holds(spec["resourceLabels"]["team"].as_str().is_none_or(|team| live.label("team") == Some(team)), "labels")?;
    holds(spec["description"].is_null() || spec["description"] == live.settings()["description"], "description")?;
    for (object, pool) in declared(&state.store, live) {
        holds(pool.node_versions.len() == 1, &format!("pool {} is half upgraded", pool.name))?;
        let being_made = state.gke.running_operations(CLUSTER).any(|operation| {
            operation.kind == OperationKind::CreateNodePool && operation.pool.as_ref() == Some(&pool.name)
        });
        holds(
            !follows(&object.spec, pool) || being_made || floor <= Some(pool.version),
            &format!("pool {} is below the version", pool.name),
        )?;
    }
    Ok(())
}

pub fn pool_is_as_asked(object: &Object, live: &Cluster) -> Result<(), Violation> {
    let name = object.pool_status.as_ref().and_then(|status| status.pool_name.as_deref()).unwrap_or_default();
    let holds = |holds, what: &str| require(holds, "Ready is true", || format!("the {what} of pool {name:?}"));
    let Some(pool) = live.pool(name).filter(|_| object.names(name) && !is_invalid(object)) else {
        return holds(false, "existence");
    };
    let (spec, config) = (&object.spec, &pool.settings()["config"]);
    holds(pool.node_versions.len() == 1 && floor(spec) <= Some(pool.version), "version")?;
    holds(spec["nodeCount"].as_u64().is_none_or(|count| count == u64::from(pool.size())), "size")?;
    holds(
        spec["config"]["preemptible"].as_bool().is_none_or(|wanted| wanted == (config["preemptible"] == true)),
        "provisioning",
    )?;
    holds(
        ["machineType", "labels"]
            .iter()
            .all(|field| spec["config"][field].is_null() || spec["config"][field] == config[field]),
        "config",
    )
}

pub fn check_finalizers(state: &State, name: &str, written: &ObjectMeta) -> Result<(), Violation> {
    let object = &state.store.objects[name];
    let deletes = object.spec["deletionPolicy"] == "Delete";
    if written.finalizers.as_ref().is_some_and(|finalizers| !finalizers.is_empty()) {
        return require(deletes, "only Delete carries a finalizer", || name.to_owned());
    }
    let live = state.gke.cluster(CLUSTER).filter(|live| live.label("gke-operator-owner") == Some(&state.facts.owner));
    let manages = |pool: &Pool| {
        state.store.manager_of(&pool.name).is_some_and(|manager| manager.metadata.uid == object.metadata.uid)
    };
    let remains = live.is_some_and(|live| name == CLUSTER || live.pools.iter().any(manages));
    let excused = state.facts.uninstalling
        || state.facts.gke.changed_unseen
        || state.stale_view.is_some()
        || !is(object, "Available")
        || object.pool_status.as_ref().is_some_and(|status| status.claimed == Some(false));
    require(!(deletes && remains) || excused, "a finalizer stays until the resource is gone", || name.to_owned())
}
