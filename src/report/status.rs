//! The statuses of a cluster and its pools.

use jiff::Timestamp;
use kube::ResourceExt;

use super::{
    NotReady,
    conditions::{ConditionValue, ConditionValues},
    not_ready::Reporter,
    operations,
    plan::{plan_status, waits},
    preflight, undo, verification,
};
use crate::{
    api::{
        self, Action, Condition, GkeCluster, GkeClusterStatus, GkeNodePool, GkeNodePoolStatus, OperationStatus,
        Outlook, PoolSummary, Reason,
    },
    model::{
        ClusterObjects, Desired, Failure, LiveCluster, LivePool, Managed, Observed, Operation, OperationKind, State,
        whole_second,
    },
    plan::{Plan, PoolOutcome, memory::Memory},
    text,
    version::{Version, VersionRequest},
};

pub struct Report {
    pub cluster: GkeClusterStatus,
    /// In the order of `ClusterObjects::pools`. `None` for one that is deleted and no longer ours to report on.
    pub pools: Vec<Option<GkeNodePoolStatus>>,
}

pub fn report(objects: &ClusterObjects, desired: &Desired, observed: &Observed, plan: &Plan, now: Timestamp) -> Report {
    let reporter = Reporter { desired, observed, plan, pool: None };
    let mut cluster = cluster_status(reporter, &objects.cluster.object, now);
    let pool = |object: &GkeNodePool| {
        Some(pool_status(reporter, object, plan.pool(&object.name_any())?, &cluster.operations, now))
    };
    let pools: Vec<_> = objects.pools.iter().map(|decoded| pool(&decoded.object)).collect();
    sum_up(&mut cluster, &pools);
    Report { cluster, pools }
}

fn sum_up(cluster: &mut GkeClusterStatus, pools: &[Option<GkeNodePoolStatus>]) {
    let ready_since = |conditions: &[Condition]| {
        api::condition(conditions, api::READY)
            .filter(|ready| ready.status == "True")
            .map(|ready| ready.last_transition_time)
    };
    let of_pools: Vec<_> = pools.iter().flatten().map(|pool| ready_since(&pool.conditions)).collect();
    cluster.ready_pools = Some(format!("{}/{}", of_pools.iter().flatten().count(), of_pools.len()));
    cluster.ready_since = ready_since(&cluster.conditions)
        .and_then(|own| of_pools.into_iter().try_fold(own, |latest, time| Some(latest.max(time?))));
}

/// Why these pools have not caught up with the control plane.
fn lag(reporter: Reporter, pools: &[String]) -> ConditionValue {
    let is_on_one = |pool: &Option<String>| pool.as_ref().is_some_and(|pool| pools.contains(pool));
    let running = reporter
        .observed
        .running()
        .find(|operation| is_on_one(&operation.pool))
        .map(|operation| reporter.of_operation(operation, &[]));
    let next = || reporter.plan.steps.iter().find(|step| step.action() == Action::UpgradePool && is_on_one(&step.pool));
    match running.or_else(|| next().map(|step| reporter.of_step(step))) {
        Some(not_ready) => ConditionValue::of(Some(false), &not_ready),
        None => {
            ConditionValue::new(false, Reason::NodesBehind, format!("Behind the control plane: {}", text::list(pools)))
        }
    }
}

fn ready(not_ready: Option<&NotReady>, state: &str, converged: &ConditionValue) -> ConditionValue {
    let lag = if converged.holds == Some(true) { String::new() } else { format!(". {}", converged.message) };
    not_ready.map_or_else(
        || ConditionValue::new(true, Reason::UpToDate, format!("{state}{lag}")),
        |not_ready| ConditionValue::of(Some(false), not_ready),
    )
}

fn available(serving: bool, what: &str) -> ConditionValue {
    if serving {
        ConditionValue::new(true, Reason::Serving, format!("The {what} is serving"))
    } else {
        ConditionValue::new(false, Reason::NotServing, format!("The {what} is not serving"))
    }
}

/// Says so where GKE has moved past what the spec names.
fn at_version(what: &str, version: &str, floor: Option<VersionRequest>) -> String {
    let ahead = floor.filter(|floor| {
        Version::reported(version).is_some_and(|version| floor.is_met_by(version) && !floor.matches(version))
    });
    format!(
        "{what} runs {version}{}",
        ahead.map(|floor| format!(", ahead of spec.version {floor}")).unwrap_or_default()
    )
}

fn cluster_status(reporter: Reporter, object: &GkeCluster, now: Timestamp) -> GkeClusterStatus {
    let Reporter { desired, observed, plan, .. } = reporter;
    // Nothing is shown of a cluster that is someone else's.
    let visible = plan.owned || !plan.steps.is_empty();
    let live = if visible { observed.cluster.as_ref() } else { None };
    let not_ready = reporter.of_cluster();
    let serving =
        plan.owned && live.is_some_and(|live| live.state.is_serving() && State::unknown(&live.settings).is_none());
    let upgrading = observed.is_running(&OperationKind::UpgradeMaster);
    let converged = match &not_ready {
        _ if !plan.behind().is_empty() => lag(reporter, plan.behind()),
        Some(not_ready) if !serving || plan.assessment.is_none() || upgrading => {
            ConditionValue::of(Some(false), not_ready)
        }
        _ => ConditionValue::new(true, Reason::Converged, "Every following pool runs the control plane's version"),
    };
    let version = live.map_or("", |live| live.text("currentMasterVersion"));
    let mut ready = ready(
        not_ready.as_ref(),
        &at_version("The control plane", version, desired.cluster.spec.as_ref().ok().and_then(|spec| spec.version)),
        &converged,
    );
    if not_ready.is_none() {
        let waits = plan
            .pending
            .iter()
            .filter(|wait| wait.is_gate())
            .map(|wait| format!(". The next upgrade waits for {wait}"));
        ready.message.extend(waits.chain(plan.warnings.iter().map(|warning| format!(". Warning: {warning}"))));
    }
    let before = object.status.as_ref();
    let asked = before.and_then(|status| status.plan.as_ref()?.approval_requested_time);
    let values = ConditionValues {
        ready,
        converged,
        available: available(serving, "control plane"),
        verified: object.has_verification().then(|| verification::condition(plan, observed)),
        upgradeable: object.has_preflight().then(|| match &not_ready {
            Some(not_ready) if desired.cluster.preflight().is_none() || !plan.owned => {
                ConditionValue::of(None, not_ready)
            }
            _ => preflight::condition(plan.memory.preflight()),
        }),
        not_ready: not_ready.as_ref(),
    };
    let pools = || live.into_iter().flat_map(|live| &live.pools);
    let summary = |pool: &LivePool| PoolSummary {
        name: pool.name.clone(),
        version: pool.version_text().to_owned(),
        managed: plan.manages(&pool.name),
        unfinished: plan.memory.unfinished(&pool.name).is_some_and(|roll| !roll.settings_only),
    };
    let node_versions =
        pools().filter_map(|pool| pool.version).chain(live.and_then(LiveCluster::autopilot_node_version));
    let outlook =
        |channel| observed.upgrade_info.as_ref().map(|info| info.outlook(channel)).or_else(|| before?.outlook.clone());
    plan.memory.stored_in(GkeClusterStatus {
        observed_generation: object.metadata.generation,
        conditions: values.conditions(before.map_or(&[], |status| &status.conditions), object.metadata.generation, now),
        control_plane_version: text::non_empty(version),
        emulated_version: live.and_then(|live| live.emulated).map(|minor| minor.to_string()),
        oldest_node_version: node_versions.min().map(|version| version.to_string()),
        target_version: plan.target.map(|version| version.to_string()),
        channel: live.map(|live| live.channel().to_owned()),
        endpoint: live.and_then(|live| text::non_empty(live.text("endpoint"))),
        plan: plan_status(plan, observed, &desired.cluster.id, asked.unwrap_or(whole_second(now))),
        waits: waits(plan),
        undo: live.and_then(|live| undo::status(reporter, live, now)),
        failures: undo::failures(reporter),
        undecoded_history: before.map(|status| status.undecoded_history.clone()).unwrap_or_default(),
        node_pools: pools().map(summary).collect(),
        operations: if visible {
            let earlier = before.map_or(&[][..], |status| &status.operations);
            observed.running().map(|operation| operations::status(reporter, operation, earlier, now)).collect()
        } else {
            Vec::new()
        },
        outlook: live.and_then(|live| {
            let gated_until = plan
                .memory
                .exclusion(&desired.cluster, live)
                .map(|exclusion| exclusion.end)
                .filter(|end| *end < Timestamp::MAX);
            Some(Outlook { gated_until, ..outlook(live.channel()).or(gated_until.map(|_| Outlook::default()))? })
        }),
        verification: plan.memory.verification().and_then(verification::status),
        unknown: before.map(|status| status.unknown.clone()).unwrap_or_default(),
        ..GkeClusterStatus::default()
    })
}

/// `running` has the operations of the whole cluster.
fn pool_status(
    reporter: Reporter,
    object: &GkeNodePool,
    outcome: &PoolOutcome,
    running: &[OperationStatus],
    now: Timestamp,
) -> GkeNodePoolStatus {
    let reporter = Reporter { pool: Some(outcome), ..reporter };
    let Reporter { desired, observed, plan, .. } = reporter;
    let live = observed.cluster.as_ref().zip(outcome.serving.as_ref()).and_then(|(live, name)| live.pool(name));
    let not_ready = reporter.of_pool(outcome);
    let serving = plan.owned
        && live.is_some_and(|pool| {
            (pool.state.is_serving() && State::unknown(&pool.settings).is_none()) || outcome.recovered
        });
    let behind = outcome.serving.as_slice().iter().any(|pool| plan.behind().contains(pool));
    let converged = match &not_ready {
        _ if behind => lag(reporter, outcome.serving.as_slice()),
        Some(not_ready) if !serving => ConditionValue::of(Some(false), not_ready),
        _ if outcome.following => {
            ConditionValue::new(true, Reason::Converged, "The pool runs the control plane's version")
        }
        _ => ConditionValue::new(true, Reason::NotFollowing, "The pool does not follow the control plane"),
    };
    let version = live.map_or("", LivePool::version_text);
    let floor = desired.pool(&outcome.object).and_then(|pool| pool.valid_spec()?.version);
    let ready = ready(not_ready.as_ref(), &at_version("The pool", version, floor), &converged);
    let values = ConditionValues {
        ready,
        converged,
        available: available(serving, "pool"),
        verified: None,
        upgradeable: None,
        not_ready: not_ready.as_ref(),
    };
    let before = object.status.as_ref();
    let being_created =
        plan.memory.attempts().iter().filter(|attempt| attempt.is_open()).any(|attempt| match attempt.action {
            Action::CreateCluster => true,
            Action::CreatePool => attempt.pool == Some(object.name_in_gke()),
            _ => false,
        });
    let being_created = being_created || plan.memory.lost_create(Some(&object.name_in_gke())).is_some();
    // A plan that never came to the pools, or that holds this object's claim, leaves it as it was.
    let claimed = if (plan.assessment.is_some() && !outcome.unclaimed) || !plan.owned {
        Some(plan.owned && live.is_some())
    } else {
        before.and_then(|before| before.claimed)
    };
    let on_it = |operation: &&Operation| outcome.members.iter().any(|pool| operation.is_on(pool));
    GkeNodePoolStatus {
        observed_generation: object.metadata.generation,
        conditions: values.conditions(before.map_or(&[], |status| &status.conditions), object.metadata.generation, now),
        version: text::non_empty(version),
        target_version: outcome.target.map(|version| version.to_string()),
        pool_name: outcome.serving.clone(),
        operations: observed
            .running()
            .filter(on_it)
            .map(|operation| operations::status(reporter, operation, running, now))
            .collect(),
        claimed: if being_created { Some(true) } else { claimed },
        unknown: before.map(|status| status.unknown.clone()).unwrap_or_default(),
    }
}

fn unknown(not_ready: &NotReady) -> ConditionValues<'_> {
    let value = |holds| ConditionValue::of(holds, not_ready);
    ConditionValues {
        ready: value(Some(false)),
        converged: value(None),
        available: value(None),
        verified: None,
        upgradeable: None,
        not_ready: Some(not_ready),
    }
}

/// The statuses when GKE cannot be seen. With `briefly`, what was said of the current generations is left standing.
pub fn unreachable_status(
    objects: &ClusterObjects,
    memory: &Memory,
    not_ready: &NotReady,
    briefly: bool,
    now: Timestamp,
) -> Report {
    let generation = objects.cluster.object.metadata.generation;
    let mut cluster = memory.stored_in(objects.cluster.object.status.clone().unwrap_or_default());
    if !briefly || cluster.observed_generation != generation {
        // A failure stands, whatever has become of GKE.
        let failure = |condition: &api::Condition| (condition.status == "False").then(|| condition.message.clone());
        let upgradeable =
            api::condition(&cluster.conditions, api::UPGRADEABLE).map(|_| ConditionValue::of(None, not_ready));
        let verified = api::condition(&cluster.conditions, api::VERIFIED).map(|before| match failure(before) {
            Some(message) => ConditionValue::new(false, Reason::VerificationFailed, message),
            None => ConditionValue::of(None, not_ready),
        });
        cluster.conditions = ConditionValues { verified, upgradeable, ..unknown(not_ready) }.conditions(
            &cluster.conditions,
            generation,
            now,
        );
        cluster.observed_generation = generation;
    }
    let pool = |object: &GkeNodePool| {
        let mut status = object.status.clone().unwrap_or_default();
        if !briefly || status.observed_generation != object.metadata.generation {
            status.conditions = unknown(not_ready).conditions(&status.conditions, object.metadata.generation, now);
            status.observed_generation = object.metadata.generation;
        }
        (!object.is_released()).then_some(status)
    };
    let pools: Vec<_> = objects.pools.iter().map(|decoded| pool(&decoded.object)).collect();
    sum_up(&mut cluster, &pools);
    Report { cluster, pools }
}

/// The status of a pool whose GkeCluster is missing, and when it will stall: the cluster may only be on its way.
pub fn orphan_status(pool: &GkeNodePool, now: Timestamp) -> (GkeNodePoolStatus, Option<Timestamp>) {
    let before = pool.status.as_ref().map_or(&[][..], |status| &status.conditions);
    let already =
        api::condition(before, api::READY).is_some_and(|ready| ready.reason == Reason::ClusterNotFound.to_string());
    let before = if already { before } else { &[] };
    let since = api::condition(before, api::READY).map(|ready| ready.last_transition_time);
    let (before, since) = since.filter(|since| *since <= now).map_or((&[][..], now), |since| (before, since));
    let stalls_at = since + Failure::STALL_AFTER;
    let message = format!("There is no GkeCluster {} in this namespace", pool.spec.cluster_ref.name);
    let not_ready = NotReady { reason: Reason::ClusterNotFound, message, stalled: now >= stalls_at };
    let status = GkeNodePoolStatus {
        observed_generation: pool.metadata.generation,
        conditions: unknown(&not_ready).conditions(before, pool.metadata.generation, now),
        claimed: pool.status.as_ref().and_then(|status| status.claimed),
        unknown: pool.status.as_ref().map(|status| status.unknown.clone()).unwrap_or_default(),
        ..GkeNodePoolStatus::default()
    };
    (status, (!not_ready.stalled).then_some(stalls_at))
}
