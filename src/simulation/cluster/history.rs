//! Seeded histories: what people, GKE and the machines in between do to the operator.

use std::fmt;

use fastrand::Rng;
use gke_emulator::{BusyWording, Failure, Fault, OperationKind, Switch, Switches};
use serde_json::{Value, json};

use crate::simulation::{objects::STRANGER, world::START};

/// The GkeCluster's name. Any other name is a GkeNodePool's.
pub const CLUSTER: &str = "c";
pub const POOLS: [&str; 3] = ["a", "b", "d"];
const STOPS: [&str; 4] = ["cancel", "rollback", "live.cancel", "live.rollback"];
/// The emulator's switches that a history sets at random.
pub const VARIED_SWITCHES: [Switch; 13] = [
    Switch::CancellationIsAborted,
    Switch::FailedCreateKeepsProvisioning,
    Switch::RefuseVersionWithMachine,
    Switch::StatusShowsOperations,
    Switch::LightOperationsOverlap,
    Switch::AutoscalingLocksCluster,
    Switch::PoolVersionFlipsAtStart,
    Switch::RefuseBreakingSkew,
    Switch::RefuseNewerNodePatch,
    Switch::MergeMessages,
    Switch::AutoscalerRewritesInitialCount,
    Switch::CancellationIsAnError,
    Switch::LegacyErrors,
];

#[derive(Clone)]
pub struct History {
    pub setup: Setup,
    /// Each with the seconds that pass before it.
    pub events: Vec<(i64, Event)>,
}

#[derive(Clone)]
pub struct Setup {
    pub switches: Switches,
    /// A cluster that is in GKE from the start, with no owner.
    pub existing: Option<Value>,
}

#[derive(Debug, Clone)]
pub enum Event {
    /// Creates the object if need be, and merges this into its spec.
    Edit(&'static str, Value),
    /// Confirms the deletion first.
    Delete(&'static str),
    /// As a forced apply does, where there is no guard.
    DeleteUnconfirmed(&'static str),
    Annotate(&'static str, &'static str, Option<&'static str>),
    /// Sets this annotation to the plan id that the status shows, or to its target version.
    NamePlan {
        annotation: &'static str,
        by_version: bool,
    },
    /// Sets this annotation to the version that the object's upgrade is going to.
    NameVersion(&'static str, &'static str),
    /// Asks for a pool to go down from what it runs.
    Downgrade(&'static str, &'static str),
    /// Gives this annotation a new value.
    Retry(&'static str),
    /// New UIDs, and no status.
    Restore,
    Uninstall,
    /// The earlier wave converges on this version.
    Peer(&'static str),
    FleetBusy(bool),
    Gke(Happening),
    /// It happens between two reads of the next reconcile.
    MidReconcile(Happening),
    FailCalls {
        writes: bool,
        fault: Fault,
        count: u32,
    },
    /// The process dies at this half-step: just before, or just after, one of its side effects.
    Crash(u32),
    /// The next edit reaches the cache late.
    StaleCache,
    /// The next operation list is the one before.
    StaleList,
    /// For this many reads, whatever is running in GKE ends before the next read.
    SlowReads(u32),
    /// A webhook in the cluster loses its backend, or gets it back.
    BreakWebhook(bool),
    /// The cluster's own API gives no answer for this many seconds.
    Unreadable(i64),
}

#[derive(Debug, Clone)]
pub enum Happening {
    UpgradeControlPlane { minor: bool, soak: bool },
    UpgradePool(&'static str),
    Repair(&'static str),
    Update,
    Autoscale(&'static str, u32),
    Relabel(&'static str),
    Disown,
    Vanish(&'static str),
    AddStranger,
    CancelRoll,
    Withdraw(&'static str),
    Offer(&'static str),
    Stockout(bool),
    FailNext(OperationKind, Failure),
}

fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

impl History {
    pub fn generate(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let setup = Setup::generate(rng);
        let mut spec = json!({"releaseChannel": {"channel": "REGULAR"}, "deletionPolicy": policy(rng)});
        match &setup.existing {
            Some(_) => spec["adopt"] = (rng.u8(..10) > 0).into(),
            None => spec["version"] = pick(rng, &["1.30", "1.31", "1.32", "1.33.11", "1.34"]).into(),
        }
        let mut events = vec![(0, Event::Edit(CLUSTER, spec))];
        for pool in &POOLS[..rng.usize(0..=2).max(rng.usize(0..=2))] {
            let mut spec = size(rng);
            spec["deletionPolicy"] = policy(rng);
            events.push((0, Event::Edit(pool, spec)));
        }
        // A history with a theme has related events close together, where most faults are.
        let theme = rng.u8(..8);
        for _ in 0..rng.usize(2..=9) {
            let pause = pick(rng, &[0, 0, 1, 30, 200, 400, 700, 700, 1500, 4000]);
            let kind = if rng.bool() { theme } else { rng.u8(..8) };
            events.extend(
                episode(rng, kind)
                    .into_iter()
                    .enumerate()
                    .map(|(index, (gap, event))| (if index == 0 { pause } else { gap }, event)),
            );
        }
        Self { setup, events }
    }
}

impl Setup {
    fn generate(rng: &mut Rng) -> Self {
        let mut switches = Switches::default();
        switches.busy_wording = pick(
            rng,
            &[
                BusyWording::Incompatible,
                BusyWording::IncompatibleBare,
                BusyWording::PleaseWait,
                BusyWording::Anonymous,
            ],
        );
        for switch in VARIED_SWITCHES {
            switches.set(switch, rng.bool());
        }
        let existing = (rng.u8(..3) == 0).then(|| {
            let minor = rng.u32(31..=34);
            let mut pool =
                |name| json!({"name": name, "initialNodeCount": 1, "version": format!("1.{}", minor - rng.u32(..=3))});
            json!({"name": CLUSTER, "currentMasterVersion": format!("1.{minor}"), "nodePools": [pool("a"), pool("b")]})
        });
        Self { switches, existing }
    }
}

impl fmt::Display for Setup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}\nin GKE at the start: {}", self.switches, json!(self.existing))
    }
}

fn policy(rng: &mut Rng) -> Value {
    pick(rng, &["Orphan", "Delete"]).into()
}

fn size(rng: &mut Rng) -> Value {
    match rng.u8(..4) {
        0 => {
            json!({"nodeCount": null, "autoscaling": {"enabled": true, "minNodeCount": 1, "maxNodeCount": rng.u8(3..6)}})
        }
        1 => json!({"nodeCount": rng.u8(..4), "autoscaling": {"enabled": false}}),
        2 => json!({"nodeCount": rng.u8(1..4), "autoscaling": null}),
        _ => json!({"nodeCount": null, "autoscaling": null}),
    }
}

fn version(rng: &mut Rng) -> Value {
    let versions = [
        "1.30",
        "1.31",
        "1.32",
        "1.32.9",
        "1.33",
        "1.33.12",
        "1.34",
        "1.34",
        "1.34.11-gke.1044000",
        "1.35",
        "1.37",
        "latest",
        "-",
    ];
    pick(rng, &versions).into()
}

/// One event, or a few that belong together.
fn episode(rng: &mut Rng, kind: u8) -> Vec<(i64, Event)> {
    let pool = pick(rng, &["a", "a", "a", "b", "b", "d"]);
    let either = pick(rng, &[CLUSTER, pool]);
    let upgrade = Event::Edit(CLUSTER, json!({"version": version(rng)}));
    let midway = pick(rng, &[1, 100, 700, 800, 1400, 1700]);
    let event = match kind {
        0 | 1 | 2 | 3 | 6 if rng.u8(..3) == 0 => {
            let machine =
                Event::Edit(pool, json!({"config": {"machineType": pick(rng, &["n2-standard-4", "n2-standard-8"])}}));
            let then = [
                fault(rng, pool),
                fault(rng, pool),
                opening(rng),
                Event::Gke(Happening::CancelRoll),
                Event::NameVersion(either, pick(rng, &STOPS)),
            ];
            return vec![(0, upgrade), (0, machine), (midway, pick(rng, &then))];
        }
        0 if rng.bool() => upgrade,
        0 => Event::Edit(CLUSTER, cluster_edit(rng)),
        1 => Event::Edit(pool, pool_edit(rng)),
        2 if rng.u8(..3) == 0 => return held(rng, either, upgrade, midway),
        2 if rng.bool() => return vec![(0, Event::Edit(CLUSTER, gate(rng))), (0, upgrade), (midway, opening(rng))],
        2 if rng.bool() => Event::Edit(CLUSTER, gate(rng)),
        2 => opening(rng),
        3 if rng.u8(..3) == 0 => {
            let two_step = Event::Edit(CLUSTER, json!({"rollbackSafeUpgrade": {"controlPlaneSoakDuration": "21600s"}}));
            let blue_green = Event::Edit(pool, json!({"upgradeSettings": {"strategy": "BLUE_GREEN"}}));
            let (slowly, ordered) = pick(rng, &[(two_step, CLUSTER), (blue_green, pool)]);
            let order = Event::NameVersion(ordered, pick(rng, &["rollback", "live.rollback", "complete"]));
            return vec![(0, slowly), (0, upgrade), (pick(rng, &[800, 1700, 2500, 3300]), order)];
        }
        3 if rng.bool() => {
            return vec![
                (0, upgrade),
                (
                    midway,
                    Event::NameVersion(
                        either,
                        pick(rng, &["cancel", "rollback", "complete", "live.cancel", "live.rollback"]),
                    ),
                ),
            ];
        }
        3 => match rng.u8(..4) {
            0 => Event::Annotate(either, pick(rng, &STOPS), pick(rng, &[None, None, Some("soon")])),
            1 => Event::Downgrade(pool, pick(rng, &["1.30", "1.31", "1.32", "1.33"])),
            2 => Event::Retry(pick(rng, &["retry", "live.retry"])),
            _ => replace(rng, pool),
        },
        4 => Event::Gke(happening(rng, pool)),
        5 => match rng.u8(..12) {
            0..=2 => Event::Delete(CLUSTER),
            3 => Event::DeleteUnconfirmed(either),
            4..=6 => Event::Delete(pick(rng, &[pool, pool, "twin"])),
            7 => Event::Edit("twin", json!({"name": "a", "deletionPolicy": policy(rng)})),
            8..=10 => Event::Edit(either, json!({"deletionPolicy": policy(rng)})),
            _ => Event::Uninstall,
        },
        _ => {
            let causes = [
                upgrade.clone(),
                upgrade,
                Event::Edit(pool, pool_edit(rng)),
                replace(rng, pool),
                Event::Delete(either),
            ];
            let cause = pick(rng, &causes);
            let fault = fault(rng, pool);
            return if rng.bool() { vec![(0, fault), (0, cause)] } else { vec![(0, cause), (midway, fault)] };
        }
    };
    vec![(0, event)]
}

/// A change meets a hold, or something that pre-flight finds, which may go away again.
fn held(rng: &mut Rng, object: &'static str, upgrade: Event, midway: i64) -> Vec<(i64, Event)> {
    let changes = [upgrade.clone(), upgrade, replace(rng, "a"), Event::Edit("a", pool_edit(rng))];
    let (change, hold) = (pick(rng, &changes), pick(rng, &["hold", "live.hold"]));
    let checked = Event::Edit(CLUSTER, json!({"rollout": {"preflight": {"enabled": true}}}));
    let (mut events, release) = match rng.u8(..4) {
        0 | 1 => (vec![(0, Event::Annotate(object, hold, Some("a sale")))], Event::Annotate(object, hold, None)),
        2 => (vec![(0, checked), (0, Event::BreakWebhook(true))], Event::BreakWebhook(false)),
        _ => (vec![(0, checked), (0, Event::Unreadable(rng.i64(1..3000)))], opening(rng)),
    };
    // The gate closes before the change, or in the middle of it.
    if rng.bool() {
        events.push((0, change));
    } else {
        events[0].0 = midway;
        events.insert(0, (0, change));
    }
    events.push((pick(rng, &[100, 1500, 3000]), release));
    events
}

fn replace(rng: &mut Rng, pool: &'static str) -> Event {
    Event::Edit(pool, json!({"replacement": "CreateBeforeDelete", "config": {"preemptible": rng.u8(..4) > 0}}))
}

fn cluster_edit(rng: &mut Rng) -> Value {
    match rng.u8(..11) {
        0 => json!({"releaseChannel": {"channel": pick(rng, &["STABLE", "REGULAR", "RAPID", "EXTENDED"])}}),
        1 | 2 => json!({"resourceLabels": {"team": pick(rng, &["x", "y"])}}),
        3 => json!({"description": pick(rng, &[Some("cannot change"), None])}),
        4 => json!({"noSuchField": pick(rng, &[Some(1), None])}),
        5 | 6 => json!({"rollbackSafeUpgrade": {"controlPlaneSoakDuration": "21600s"}}),
        7 => json!({"rollout": {"undeclaredPools": pick(rng, &["Follow", "Ignore"])}}),
        8 => json!({"rollout": {"maxConcurrentPools": rng.u8(1..4)}}),
        9 => json!({"verticalPodAutoscaling": {"enabled": rng.bool()}}),
        _ => json!({"adopt": rng.bool()}),
    }
}

fn pool_edit(rng: &mut Rng) -> Value {
    match rng.u8(..12) {
        0..=2 => size(rng),
        3 | 4 => json!({"version": version(rng), "downgradeFrom": null}),
        5 | 6 => json!({"config": {"machineType": pick(rng, &["e2-medium", "n2-standard-4"])}}),
        7 => json!({"config": {"labels": {"team": pick(rng, &["x", "y"])}}}),
        8 => json!({"replacement": pick(rng, &["Never", "CreateBeforeDelete"]), "config": {"preemptible": rng.bool()}}),
        9 => json!({"rolloutOrder": rng.i8(-1..2)}),
        10 => json!({"maintenancePolicy": {"exclusionUntilEndOfSupport": {"enabled": rng.bool()}}}),
        _ => json!({"noSuchField": pick(rng, &[Some(1), None])}),
    }
}

fn gate(rng: &mut Rng) -> Value {
    match rng.u8(..6) {
        0 => json!({"suspend": rng.bool()}),
        1 | 2 => json!({"rollout": {"approval": "Manual"}}),
        3 => {
            json!({"maintenancePolicy": {"window": {"dailyMaintenanceWindow": {"startTime": pick(rng, &["08:20", "13:00", "22:00"])}}}})
        }
        4 => {
            let options =
                json!({"scope": pick(rng, &["NO_UPGRADES", "NO_MINOR_UPGRADES", "NO_MINOR_OR_NODE_UPGRADES"])});
            let freeze =
                json!({"startTime": START, "endTime": "2027-01-06T00:00:00Z", "maintenanceExclusionOptions": options});
            json!({"maintenancePolicy": {"window": {"maintenanceExclusions": {"freeze": freeze}}}})
        }
        _ => json!({"rollout": {"after": {"clusterSelector": {"matchLabels": {"wave": "earlier"}}, "soak": "20m"}}}),
    }
}

fn opening(rng: &mut Rng) -> Event {
    match rng.u8(..7) {
        0..=2 => Event::NamePlan { annotation: pick(rng, &["approve", "live.approve"]), by_version: rng.u8(..3) == 0 },
        3 => Event::NamePlan { annotation: pick(rng, &["run-now", "live.run-now"]), by_version: rng.bool() },
        4 | 5 => Event::Peer(pick(rng, &["1.31.13-gke.1040000", "1.33.11-gke.1013000", "1.34.9-gke.1131000"])),
        _ => Event::FleetBusy(rng.bool()),
    }
}

fn happening(rng: &mut Rng, pool: &'static str) -> Happening {
    match rng.u8(..16) {
        0..=3 => Happening::UpgradeControlPlane { minor: rng.bool(), soak: rng.bool() },
        4 | 5 => Happening::UpgradePool(pick(rng, &[pool, pool, STRANGER])),
        6 => Happening::Repair(pool),
        7 => Happening::Update,
        8 => Happening::Autoscale(pool, rng.u32(1..6)),
        9 => Happening::Relabel(pick(rng, &[CLUSTER, pool])),
        10 => pick(rng, &[Happening::Disown, Happening::Vanish(CLUSTER)]),
        11 => Happening::Vanish(pool),
        12 => Happening::AddStranger,
        13 => Happening::Withdraw(pick(rng, &["1.30", "1.32.11", "1.33", "1.34.10"])),
        14 => Happening::Offer(pick(rng, &["1.33.14-gke.1000", "1.35.9-gke.1000", "1.36.2-gke.2064000"])),
        _ => Happening::Stockout(rng.bool()),
    }
}

fn fault(rng: &mut Rng, pool: &'static str) -> Event {
    use OperationKind::{
        CreateCluster, CreateNodePool, DeleteCluster, DeleteNodePool, SetNodePoolSize, UpgradeMaster, UpgradeNodes,
    };
    match rng.u8(..16) {
        0..=3 => Event::Crash(rng.u32(..14)),
        4 | 5 => {
            let kinds = [
                UpgradeNodes,
                UpgradeNodes,
                UpgradeNodes,
                UpgradeMaster,
                CreateCluster,
                CreateNodePool,
                DeleteCluster,
                DeleteNodePool,
                SetNodePoolSize,
            ];
            let failure =
                pick(rng, &[Failure::Quota, Failure::Stockout, Failure::Generic("Internal error".to_owned())]);
            Event::Gke(Happening::FailNext(pick(rng, &kinds), failure))
        }
        6 => Event::Gke(Happening::FailNext(UpgradeNodes, Failure::Generic("A drain timed out".to_owned()))),
        7 | 8 => Event::FailCalls {
            writes: true,
            fault: pick(rng, &[Fault::LostAnswer, Fault::Dropped, Fault::Hang]),
            count: rng.u32(1..3),
        },
        9 => Event::FailCalls {
            writes: rng.bool(),
            fault: Fault::Status(pick(rng, &[400, 401, 403, 429, 500, 503])),
            count: rng.u32(1..5),
        },
        10 | 11 => Event::Restore,
        12 => pick(rng, &[Event::StaleCache, Event::StaleList]),
        13 => Event::MidReconcile(happening(rng, pool)),
        _ => Event::SlowReads(rng.u32(1..8)),
    }
}
