//! The life of an operation: admission, the passing of time, and its effect.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::error::{ApiError, Result};
use crate::json::{self, Document, Edit};
use crate::model::cluster::Soak;
use crate::model::names::{self, ClusterName};
use crate::model::operation::{Effect, Lock, Phase, PoolChange};
use crate::model::{Trouble, cluster_settings, maintenance, pool_settings};
use crate::{Actor, BusyWording, Cluster, Config, Failure, Gke, Operation, OperationKind as Kind, Pool, Switch};

/// An operation that is yet to be admitted.
pub(crate) struct Work {
    pub kind: Kind,
    pub pool: Option<String>,
    pub effect: Effect,
}

impl Work {
    pub fn on_cluster(kind: Kind, effect: Effect) -> Self {
        Self { kind, pool: None, effect }
    }

    pub fn on_pool(kind: Kind, pool: &str, effect: Effect) -> Self {
        Self { kind, pool: Some(pool.into()), effect }
    }

    pub fn edit_cluster(edits: Vec<Edit>) -> Self {
        Self::on_cluster(Kind::UpdateCluster, Effect::EditCluster(edits))
    }
}

fn after(time: Timestamp, duration: Duration) -> Timestamp {
    time.saturating_add(duration).unwrap_or(Timestamp::MAX)
}

fn pool_of<'a>(cluster: &'a mut Cluster, operation: &Operation) -> Option<&'a mut Pool> {
    cluster.pool_mut(operation.pool.as_deref()?)
}

/// The kind whose duration applies.
fn pace(kind: Kind, replaces_nodes: bool) -> Kind {
    if kind == Kind::UpgradeNodes && !replaces_nodes { Kind::UpdateCluster } else { kind }
}

impl Gke {
    /// When something next changes by itself.
    pub fn next_event_time(&self) -> Option<Timestamp> {
        let operation = self.agenda.first().map(|(due, _)| *due);
        operation.into_iter().chain(self.soak_ends.first().map(|(due, _)| *due)).min()
    }

    /// Lets everything happen that is due by `now`. Time never runs backwards.
    pub fn advance(&mut self, now: Timestamp) {
        while let Some(due) = self.next_event_time().filter(|due| *due <= now) {
            self.now = self.now.max(due);
            if let Some(&(_, index)) = self.agenda.first().filter(|(first, _)| *first == due) {
                self.agenda.pop_first();
                self.progress(index);
            } else if let Some((_, path)) = self.soak_ends.pop_first() {
                self.end_soak_if_due(&path);
            }
        }
        self.now = self.now.max(now);
    }

    /// Changes how long a kind of operation takes, for those that run now too.
    pub fn set_duration(&mut self, kind: Kind, duration: Duration) {
        self.config.durations = self.config.durations.clone().with(kind, duration);
        for (_, index) in self.agenda.clone() {
            let operation = &mut self.operations[index];
            if pace(operation.kind, operation.replaces_nodes) == kind {
                operation.duration = duration;
                let start = operation.start;
                match operation.phase {
                    Phase::Pending => self.schedule(index, after(start, duration / 10)),
                    Phase::Running => self.schedule(index, after(start, duration)),
                    _ => {}
                }
            }
        }
    }

    /// Takes the operation of this name out of PENDING now, whatever its duration.
    pub fn begin_operation(&mut self, name: &str) {
        if let Some(index) = self.operations.iter().position(|it| it.name == name && it.phase == Phase::Pending) {
            self.progress(index);
        }
    }

    /// Ends the operation of this name now, whatever its duration and any hold.
    pub fn end_operation(&mut self, name: &str) {
        self.begin_operation(name);
        while let Some(index) = self.operations.iter().position(|it| it.name == name && !it.is_done()) {
            self.operations[index].is_mid_round = false;
            if self.operations[index].phase == Phase::Aborting { self.progress(index) } else { self.finish(index) }
        }
    }

    fn lock_for(&self, kind: Kind, pool: Option<&str>) -> Lock {
        let switches = &self.config.switches;
        match kind {
            _ if pool.is_none() => Lock::Cluster,
            Kind::UpdateCluster if switches.is_on(Switch::AutoscalingLocksCluster) => Lock::Cluster,
            Kind::SetNodePoolManagement | Kind::AutoRepairNodes if switches.is_on(Switch::LightOperationsOverlap) => {
                Lock::Light
            }
            _ => Lock::Pool,
        }
    }

    pub(crate) fn admit(&self, cluster: &Cluster, kind: Kind, pool: Option<&str>) -> Result<()> {
        let lock = self.lock_for(kind, pool);
        let blocks = |other: &&Operation| {
            let same_pool = other.pool.as_deref() == pool;
            match (lock, other.lock) {
                (Lock::Light, _) => match other.kind {
                    Kind::CreateCluster | Kind::DeleteCluster => true,
                    Kind::CreateNodePool | Kind::DeleteNodePool => same_pool,
                    _ => same_pool && other.kind == kind,
                },
                (_, Lock::Light) => false,
                (Lock::Pool, Lock::Pool) => same_pool,
                _ => true,
            }
        };
        if let Some(blocker) = cluster.running.iter().map(|&index| &self.operations[index]).find(blocks) {
            return Err(busy(blocker, self.config.switches.busy_wording));
        }
        let (name, cap) = (cluster.name.short(), self.config.switches.operation_cap);
        if cluster.running.len() >= cap {
            let quota = format!("hits the concurrent operations quota {cap}, please try again later");
            return Err(ApiError::new(429, format!("Too many operations: cluster \"{name}\" {quota}.")));
        }
        Ok(())
    }

    /// Starts work on an existing cluster, unless something is in the way.
    pub(crate) fn start(&mut self, name: &ClusterName, work: Work, started_by: Actor) -> Result<&Operation> {
        let cluster = &self.clusters[name.path()];
        self.admit(cluster, work.kind, work.pool.as_deref())?;
        let Work { kind, pool, effect } = work;
        let effect = if self.faults.ignoring { Effect::Nothing } else { effect };
        let target = pool.as_deref().and_then(|pool| cluster.pool(pool));
        let (versions, replaces_nodes) = match &effect {
            Effect::UpgradeMaster { target, .. } => (Some((cluster.version, *target)), false),
            Effect::EditPool(change) => (target.map(Pool::oldest_node).zip(change.version), change.replaces_nodes),
            Effect::RollBack => (None, target.is_some_and(|pool| pool.rollback_to.is_some())),
            _ => (None, false),
        };
        let index = self.operations.len();
        let duration = self.config.durations.of(pace(kind, replaces_nodes));
        let (phase, wait) = if pool.is_some() { (Phase::Pending, duration / 10) } else { (Phase::Running, duration) };
        self.operations.push(Operation {
            name: format!("operation-{}-{}", self.now.as_millisecond(), self.ids.uuid(index)),
            kind,
            cluster: name.clone(),
            lock: self.lock_for(kind, pool.as_deref()),
            nodes: target.map_or(0, Pool::size),
            nodes_done: (self.with_nodes.contains(name.short()) && (replaces_nodes || kind == Kind::DeleteNodePool))
                .then_some(0),
            pool,
            started_by,
            start: self.now,
            end: None,
            versions,
            replaces_nodes,
            cancelled: false,
            is_mid_round: false,
            failure: None,
            phase,
            effect,
            duration,
            due: self.now,
        });
        self.schedule(index, after(self.now, wait));
        let location = format!("projects/{}/locations/{}", name.project(), name.location());
        self.operations_by_location.entry(location).or_default().push(index);
        if let Some(cluster) = self.clusters.get_mut(name.path()) {
            cluster.running.push(index);
            cluster.upgrades.extend(versions.map(|_| index));
        }
        Ok(&self.operations[index])
    }

    fn schedule(&mut self, index: usize, due: Timestamp) {
        self.unschedule(index);
        self.operations[index].due = due;
        self.agenda.insert((due, index));
    }

    fn unschedule(&mut self, index: usize) {
        self.agenda.remove(&(self.operations[index].due, index));
        self.held.retain(|&held| held != index);
    }

    fn progress(&mut self, index: usize) {
        let operation = &mut self.operations[index];
        match operation.phase {
            Phase::Pending => {
                operation.phase = Phase::Running;
                let due = after(operation.start, operation.duration);
                self.schedule(index, due);
                self.begin_roll(index);
            }
            // The nodes that it has begun are finished.
            Phase::Aborting if operation.is_mid_round => {
                self.schedule(index, after(self.now, Duration::from_millis(100)));
            }
            Phase::Aborting => {
                if self.config.switches.is_on(Switch::CancellationIsAnError) {
                    let (code, name, message) = if self.config.switches.is_on(Switch::CancellationIsAborted) {
                        (10, "ABORTED", "Operation was aborted.")
                    } else {
                        (1, "CANCELLED", "Operation was cancelled.")
                    };
                    operation.failure = Some((code, json!({"canonicalCode": name, "message": message})));
                }
                let unfinished = operation.pool.clone().filter(|_| operation.versions.is_some());
                let cluster = operation.cluster.clone();
                self.close(index);
                if let (Some(pool), true) = (unfinished, self.config.switches.is_on(Switch::ResumesCancelledRolls)) {
                    drop(self.auto_upgrade_pool(cluster.path(), &pool));
                }
            }
            _ if operation.nodes_done.is_some_and(|done| done < operation.nodes) => {
                self.schedule(index, after(self.now, Duration::from_millis(100)));
            }
            _ if self.faults.holds.iter().any(|hold| hold.matches(operation)) => self.held.push(index),
            _ => self.finish(index),
        }
    }

    /// The first node is replaced, so that from here on the pool is mixed.
    fn begin_roll(&mut self, index: usize) {
        let operation = &mut self.operations[index];
        let Effect::EditPool(change @ PoolChange { replaces_nodes: true, .. }) = &mut operation.effect else { return };
        let Some(cluster) = self.clusters.get_mut(operation.cluster.path()) else { return };
        let Some(pool) = operation.pool.as_deref().and_then(|pool| cluster.pool_mut(pool)) else { return };
        if let Some(target) = change.version {
            let upgraded_past = |newest: &_| target < *newest && pool.rollback_to != Some(*newest);
            if pool.node_versions.len() > 1 && pool.node_versions.last().is_some_and(upgraded_past) {
                // A downgrade of a half-upgraded pool changes no node.
                pool.version = target;
                (change.version, change.replaces_nodes) = (None, false);
                return;
            }
            pool.rollback_to.get_or_insert(pool.version);
            if self.config.switches.is_on(Switch::PoolVersionFlipsAtStart) {
                pool.version = target;
            }
            if pool.size() == 0 {
                // There is no node to leave behind.
                pool.node_versions = vec![pool.version];
            } else if let Err(position) = pool.node_versions.binary_search(&target) {
                pool.node_versions.insert(position, target);
            }
        }
        pool.rolls += 1;
        pool.doc["etag"] = self.ids.etag().into();
        if pool.doc.text("upgradeSettings.strategy") == "BLUE_GREEN" && pool.green_groups.is_none() {
            let green = *pool.green_groups.insert(self.ids.serial());
            self.group_owners.insert(green, operation.cluster.path().into());
        }
    }

    pub(crate) fn cancel(&mut self, index: usize) {
        let operation = &mut self.operations[index];
        operation.is_mid_round = operation.nodes_done.is_some() && operation.phase == Phase::Running;
        (operation.phase, operation.cancelled) = (Phase::Aborting, true);
        let due = after(self.now, operation.duration / 10);
        self.schedule(index, due);
    }

    /// Ends an operation whose time is up, or takes it into its blue-green soak.
    pub(crate) fn finish(&mut self, index: usize) {
        let operation = &self.operations[index];
        let Some(cluster) = self.clusters.get(operation.cluster.path()) else { return };
        let pool = operation.pool.as_deref().and_then(|pool| cluster.pool(pool));
        let zones = pool.map_or(&cluster.doc, |pool| &pool.doc).list("locations");
        let needs_machines = match operation.effect {
            Effect::CreateCluster | Effect::CreatePool => true,
            Effect::Resize(size) => pool.is_some_and(|pool| pool.zones.iter().any(|(_, now)| size > *now)),
            _ => operation.replaces_nodes,
        };
        let short_zone = zones.iter().filter_map(Value::as_str).find(|&zone| {
            needs_machines && self.faults.stockouts.iter().any(|out| out == zone || out == names::region(zone))
        });
        let failure = self.faults.for_operation(operation).or(short_zone.map(|_| Failure::Stockout));
        let is_roll = operation.replaces_nodes && matches!(operation.effect, Effect::EditPool(_));
        let soaks = pool.filter(|pool| pool.green_groups.is_some() && is_roll && operation.phase == Phase::Running);
        if let Some(failure) = failure {
            let zone = short_zone.or(zones.first().and_then(Value::as_str)).unwrap_or_default();
            self.operations[index].failure = Some(failure.condition(zone));
            self.record_failure(index);
        } else if let Some(pool) = soaks {
            let soak = json::duration(pool.doc.text("upgradeSettings.blueGreenSettings.nodePoolSoakDuration"));
            self.operations[index].phase = Phase::Soaking;
            return self.schedule(index, after(self.now, soak.unwrap_or(Duration::from_hours(1))));
        } else {
            self.take_effect(index);
        }
        self.close(index);
    }

    fn record_failure(&mut self, index: usize) {
        let operation = &self.operations[index];
        let Some(cluster) = self.clusters.get_mut(operation.cluster.path()) else { return };
        let Some((_, condition)) = &operation.failure else { return };
        let trouble = |status: &str| Some(Trouble { status: status.into(), condition: condition.clone() });
        match (&operation.effect, pool_of(cluster, operation)) {
            (Effect::CreatePool | Effect::DeletePool, Some(pool)) => pool.trouble = trouble("ERROR"),
            (Effect::Resize(size), Some(pool)) if condition["code"] == "GCE_STOCKOUT" => {
                // The groups keep their target and wait for machines.
                pool.resize(*size);
                pool.doc.put("initialNodeCount", *size);
                pool.trouble = trouble("RUNNING_WITH_ERROR");
            }
            (Effect::CreateCluster, _) if self.config.switches.is_on(Switch::FailedCreateKeepsProvisioning) => {
                cluster.trouble = Some(Trouble { status: "PROVISIONING".into(), condition: Value::Null });
            }
            (Effect::CreateCluster | Effect::DeleteCluster, _) => cluster.trouble = trouble("ERROR"),
            _ => {}
        }
    }

    fn take_effect(&mut self, index: usize) {
        let effect = std::mem::replace(&mut self.operations[index].effect, Effect::Nothing);
        let operation = &self.operations[index];
        let name = operation.cluster.clone();
        let Some(cluster) = self.clusters.get_mut(name.path()) else { return };
        cluster.lingering_nodes = u32::from(operation.replaces_nodes);
        match (effect, pool_of(cluster, operation)) {
            (Effect::DeleteCluster, _) => return self.remove_cluster(name.path(), Some(index)),
            (Effect::DeletePool, Some(pool)) => {
                let (pool, size) = (pool.name.clone(), pool.size());
                cluster.lingering_nodes = size;
                return self.remove_pool(name.path(), &pool, Some(index));
            }
            (Effect::EditCluster(edits), _) => {
                let pools_changed = edit_cluster(cluster, edits, &self.config);
                if pools_changed {
                    cluster.pools.iter_mut().for_each(|pool| pool.doc["etag"] = self.ids.etag().into());
                }
            }
            (Effect::UpgradeMaster { target, soak, edits }, _) => {
                let previous = std::mem::replace(&mut cluster.version, target);
                if let Some(soak) = soak {
                    let until = after(self.now, soak);
                    cluster.soak = Some(Soak { previous, until });
                    self.soak_ends.insert((until, name.path().into()));
                } else if let Some(soak) = cluster.soak.take_if(|soak| soak.previous.minor == target.minor) {
                    self.soak_ends.remove(&(soak.until, name.path().into()));
                }
                edit_cluster(cluster, edits, &self.config);
            }
            (Effect::EndSoak, _) => {
                if let Some(soak) = cluster.soak.take() {
                    self.soak_ends.remove(&(soak.until, name.path().into()));
                }
            }
            (effect @ (Effect::EditPool(_) | Effect::Resize(_) | Effect::RollBack), Some(pool)) => {
                change_pool(pool, effect, &self.config);
                pool.doc["etag"] = self.ids.etag().into();
            }
            _ => {}
        }
        // GKE takes days over this. Here it is at once, unless its upgrades are paused.
        if cluster.is_autopilot() && cluster.soak.is_none() && !self.paused.contains(name.short()) {
            cluster.pools.iter_mut().for_each(|pool| pool.settle_on(cluster.version));
        }
        self.touch(name.path());
    }

    /// Notes that a cluster has changed.
    pub(crate) fn touch(&mut self, path: &str) {
        if let Some(cluster) = self.clusters.get_mut(path) {
            cluster.doc["etag"] = self.ids.etag().into();
            self.greatest_skew = self.greatest_skew.max(cluster.skew());
        }
    }

    fn close(&mut self, index: usize) {
        self.unschedule(index);
        let operation = &mut self.operations[index];
        (operation.phase, operation.end, operation.effect) = (Phase::Done, Some(self.now), Effect::Nothing);
        let name = operation.cluster.clone();
        if let Some(cluster) = self.clusters.get_mut(name.path()) {
            cluster.running.retain(|&running| running != index);
            self.greatest_skew = self.greatest_skew.max(cluster.skew());
            self.end_soak_if_due(name.path());
        }
    }

    /// GKE takes the second step of an upgrade by itself, as soon as the cluster is free.
    fn end_soak_if_due(&mut self, path: &str) {
        let due = |cluster: &&Cluster| cluster.soak.is_some_and(|soak| soak.until <= self.now);
        if let Some(name) = self.clusters.get(path).filter(due).map(|cluster| cluster.name.clone()) {
            drop(self.start(&name, Work::on_cluster(Kind::UpgradeMaster, Effect::EndSoak), Actor::Gke));
        }
    }

    /// Removes a cluster, and ends the operations on it other than `cause`.
    pub(crate) fn remove_cluster(&mut self, path: &str, cause: Option<usize>) {
        let Some(cluster) = self.clusters.remove(path) else { return };
        for groups in cluster.pools.iter().flat_map(Pool::all_groups) {
            self.group_owners.remove(&groups);
        }
        if let Some(soak) = cluster.soak {
            self.soak_ends.remove(&(soak.until, path.into()));
        }
        self.abandon(cluster.running, cause);
    }

    pub(crate) fn remove_pool(&mut self, path: &str, name: &str, cause: Option<usize>) {
        let Some(cluster) = self.clusters.get_mut(path) else { return };
        for groups in cluster.pool(name).into_iter().flat_map(Pool::all_groups) {
            self.group_owners.remove(&groups);
        }
        cluster.pools.retain(|pool| pool.name != name);
        let mut orphans = cluster.running.clone();
        orphans.retain(|&index| self.operations[index].pool.as_deref() == Some(name));
        self.abandon(orphans, cause);
        self.touch(path);
    }

    fn abandon(&mut self, operations: Vec<usize>, cause: Option<usize>) {
        for index in operations.into_iter().filter(|&index| Some(index) != cause) {
            let condition =
                json!({"canonicalCode": "NOT_FOUND", "message": "The target of the operation was deleted."});
            self.operations[index].failure = Some((5, condition));
            self.close(index);
        }
    }
}

/// Returns whether the pools changed too.
fn edit_cluster(cluster: &mut Cluster, edits: Vec<Edit>, config: &Config) -> bool {
    let moves = edits.iter().any(|(path, _)| path == "locations");
    let enforced = cluster.doc.flag("networkPolicy.enabled");
    cluster_settings::apply(&mut cluster.doc, &cluster.name, edits, config.sparse_defaults);
    maintenance::follow_end_of_support(&mut cluster.doc, cluster.version.minor);
    // With no window to wait for, GKE replaces the nodes at once.
    let waits = enforced && !cluster.doc.flag("networkPolicy.enabled") && cluster.doc.has("maintenancePolicy.window");
    for pool in &mut cluster.pools {
        pool.needs_recreation |= waits;
        if moves {
            pool.doc["locations"] = cluster.doc["locations"].clone();
            pool.sync_zones();
        }
    }
    moves
}

fn change_pool(pool: &mut Pool, effect: Effect, config: &Config) {
    match effect {
        Effect::EditPool(PoolChange { edits, version, replaces_nodes }) => {
            pool_settings::apply(&mut pool.doc, edits, config);
            pool.sync_zones();
            if let Some(version) = version {
                pool.settle_on(version);
            }
            if replaces_nodes {
                pool.groups = pool.green_groups.take().unwrap_or(pool.groups);
                pool.needs_recreation = false;
            }
        }
        Effect::Resize(size) => {
            pool.resize(size);
            pool.doc.put("initialNodeCount", (size > 0).then_some(size));
            pool.trouble.take_if(|trouble| trouble.status == "RUNNING_WITH_ERROR");
        }
        _ => {
            pool.green_groups = None;
            if let Some(version) = pool.rollback_to {
                pool.settle_on(version);
            }
        }
    }
}

fn busy(blocker: &Operation, wording: BusyWording) -> ApiError {
    let (operation, cluster) = (&blocker.name, blocker.cluster.short());
    let doing = match blocker.kind {
        Kind::UpgradeMaster | Kind::UpgradeNodes => "upgrading",
        Kind::DeleteNodePool => "deleting a node pool for",
        _ => "operating on",
    };
    let message = match wording {
        BusyWording::Incompatible | BusyWording::IncompatibleBare => {
            format!("Cluster is running incompatible operation {operation}.")
        }
        BusyWording::PleaseWait => format!(
            "Operation {operation} is currently {doing} cluster {cluster}. Please wait and try again once it is done."
        ),
        BusyWording::Anonymous => {
            "Cluster is currently being created, deleted, updated or repaired and cannot be updated".into()
        }
    };
    let info = (wording == BusyWording::Incompatible).then_some("CLUSTER_ALREADY_HAS_OPERATION");
    ApiError { info, ..ApiError::precondition(message) }
}
