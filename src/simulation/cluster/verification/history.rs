//! A seed's workloads, the flaw of the new nodes, and all that happens while three pools are upgraded.

use fastrand::Rng;

use crate::simulation::{
    cluster::history::POOLS,
    pods::{App, Controller, Effect, Flaw, SLOW_START},
};

/// In seconds. The proportions are the defaults'.
pub const SETTLE: i64 = 20;
pub const TIMEOUT: i64 = 40;

pub const MACHINES: [&str; 3] = ["e2-medium", "n2-standard-4", "n2-standard-8"];

#[derive(Debug)]
pub struct Setup {
    pub apps: Vec<App>,
    pub flaw: Option<Flaw>,
    pub rolls_back: bool,
    pub reuses_nodes: bool,
    /// In seconds. A short roll ends before the timeout, and a long one is cancelled.
    pub roll_time: u64,
    pub pools_at_once: u8,
    /// The first edit also changes pool a's machine type.
    pub changes_machine: bool,
}

#[derive(Debug, Clone)]
pub enum Change {
    Scale {
        app: usize,
        replicas: usize,
    },
    Deploy {
        app: usize,
        is_broken: bool,
    },
    Preempt,
    /// The process dies after this many half steps.
    Crash(u32),
    /// For this many seconds.
    Unreadable(i64),
    LoseAnswer,
    Retry,
    /// As `kubectl replace --force` does: the same specs and annotations, with no status.
    Recreate,
    /// Someone replaces the cluster's labels in GKE.
    RemoveLabel,
    SetMachine(&'static str),
    Pin(&'static str),
    Unpin(&'static str),
    GkeUpgrades(&'static str),
    Verify(bool),
    /// Someone downgrades the pool in GKE, if it has finished and nothing runs.
    TakeBack(&'static str),
}

pub fn setup(rng: &mut Rng) -> Setup {
    let controllers = [
        Controller::Deployment,
        Controller::Deployment,
        Controller::Custom,
        Controller::DaemonSet,
        Controller::CronJob,
    ];
    let app = |controller| {
        let (replicas, has_replicas) =
            (rng.usize(1..=4), matches!(controller, Controller::Deployment | Controller::Custom));
        let has_a_sick_replica = has_replicas && replicas > 2 && rng.u8(..3) == 0;
        App {
            controller,
            pool: rng.choice([None, Some("a"), Some("a"), Some("b")]).unwrap(),
            replicas,
            start_time: if has_replicas && rng.u8(..8) == 0 { SLOW_START } else { rng.i64(1..8) },
            has_a_sick_replica,
            ..App::default()
        }
    };
    let apps = Vec::from(controllers.map(app));
    let effect = rng.choice([
        Effect::Crashes,
        Effect::Crashes,
        Effect::NeverStarts,
        Effect::Unschedulable,
        Effect::RunsOutOfMemory,
    ]);
    let changes_machine = rng.u8(..3) == 0;
    let flaw = Flaw {
        app: rng.usize(..apps.len()),
        is_of_the_machine: changes_machine && rng.bool(),
        effect: effect.unwrap(),
    };
    Setup {
        apps,
        flaw: (rng.u8(..4) > 0).then_some(flaw),
        rolls_back: rng.bool(),
        reuses_nodes: rng.bool(),
        roll_time: rng.choice([16, 16, 32, 96]).unwrap(),
        pools_at_once: rng.choice([1, 1, 1, 2]).unwrap(),
        changes_machine,
    }
}

/// Each with the seconds that pass before it.
pub fn changes(rng: &mut Rng) -> Vec<(i64, Change)> {
    let count = rng.u8(..7);
    let change = |_| {
        let (app, pool) = (rng.usize(..3), rng.choice(POOLS).unwrap());
        let change = match rng.u8(..18) {
            0 | 1 => Change::Scale { app, replicas: rng.usize(1..=5) },
            2 | 3 => Change::Deploy { app: rng.choice([0, 1, 2, 4]).unwrap(), is_broken: rng.bool() },
            4 => Change::Preempt,
            5 => Change::Crash(rng.u32(..20)),
            6 => Change::Unreadable(rng.i64(1..60)),
            7 => Change::LoseAnswer,
            8 | 9 => Change::Retry,
            10 | 11 => Change::Recreate,
            12 => Change::RemoveLabel,
            13 => Change::SetMachine(rng.choice(MACHINES).unwrap()),
            14 => Change::Pin(pool),
            15 => Change::Unpin(pool),
            16 => Change::GkeUpgrades(pool),
            _ => Change::Verify(rng.bool()),
        };
        (rng.i64(1..70), change)
    };
    let mut changes: Vec<_> = (0..count).map(change).collect();
    if rng.u8(..4) == 0 {
        changes.insert(rng.usize(..=changes.len()), (rng.i64(60..200), Change::TakeBack(rng.choice(POOLS).unwrap())));
    }
    changes
}
