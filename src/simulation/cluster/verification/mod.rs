//! Verification, against a truth about the workloads that the operator does not see. `truth` has the rules.

mod history;
mod regressions;
mod truth;

use std::{collections::BTreeMap, time::Duration};

use fastrand::Rng;
use gke_emulator::{Durations, Fault, OperationKind, Request, Switches};
use serde_json::{Value, json};

use self::{
    history::{Change, MACHINES, SETTLE, TIMEOUT},
    truth::Truth,
};
use super::{
    driver::Driver,
    history::{CLUSTER, Event, Happening, History, POOLS, Setup},
};
use crate::{
    settings::HALT_LABEL,
    simulation::{
        objects::{is, message, reason},
        pods::{Controller, Pods},
        runner,
        world::{Violation, require},
    },
};

struct Run {
    driver: Driver,
    truth: Truth,
    verify: Value,
}

/// Returns how it ended.
fn run(seed: u64, changes: &[(i64, Change)], trace: bool) -> Result<&'static str, Violation> {
    let mut rng = Rng::with_seed(seed);
    let setup = history::setup(&mut rng);
    Run::new(setup, History::generate(seed).setup.switches, rng, trace)?.play(changes)
}

impl Run {
    /// `rng` is the scheduler's.
    fn new(setup: history::Setup, switches: Switches, rng: Rng, trace: bool) -> Result<Self, Violation> {
        let mut driver = Driver::new(&Setup { existing: None, switches }, trace);
        driver.world().say(|| format!("{setup:?}"));
        let roll = Duration::from_secs(setup.roll_time);
        driver.world().gke.config.durations =
            Durations::uniform(Duration::from_secs(8)).with(OperationKind::UpgradeNodes, roll);
        let on_failure = if setup.rolls_back { "Rollback" } else { "Halt" };
        let verify = json!({"enabled": true, "settle": format!("{SETTLE}s"), "timeout": format!("{TIMEOUT}s"), "onFailure": on_failure});
        for pool in POOLS {
            driver.apply(&Event::Edit(pool, json!({"config": {"machineType": MACHINES[0]}})));
        }
        let rollout = json!({"verify": verify, "maxConcurrentPools": setup.pools_at_once});
        driver.apply(&Event::Edit(CLUSTER, json!({"version": "1.32", "rollout": rollout})));
        driver.wait(600)?;
        let world = driver.world();
        require(world.facts.of(CLUSTER).workloads.reads == 0, "7: no cluster is read at rest", String::new)?;

        let mut pods = Pods::new(&world.gke, CLUSTER, world.now, rng, setup.apps);
        (pods.flaw, pods.reuses_nodes) = (setup.flaw, setup.reuses_nodes);
        pods.apps.iter_mut().for_each(|app| app.has_had_trouble = app.has_a_sick_replica);
        world.pods = Some(pods);
        driver.apply(&Event::Edit(CLUSTER, json!({"version": "1.33"})));
        let mut run = Self { driver, truth: Truth::default(), verify };
        if setup.changes_machine {
            run.apply(&Change::SetMachine(MACHINES[1]));
        }
        Ok(run)
    }

    fn play(&mut self, changes: &[(i64, Change)]) -> Result<&'static str, Violation> {
        for (pause, change) in changes {
            self.wait(*pause)?;
            self.driver.world().say(|| format!("{change:?}"));
            self.apply(change);
        }
        self.end()
    }

    fn pods(&mut self) -> &mut Pods {
        self.driver.world().pods.as_mut().unwrap()
    }

    fn wait(&mut self, seconds: i64) -> Result<(), Violation> {
        for _ in 0..seconds {
            self.driver.wait(1)?;
            let world = self.driver.world();
            // The watch wakes the cluster when it can be read again.
            if world
                .facts
                .of(CLUSTER)
                .workloads
                .outages
                .iter()
                .any(|(_, until)| until.as_second() + 1 == world.now.as_second())
            {
                self.driver.apply(&Event::Annotate(CLUSTER, "wake", None));
            }
            self.truth.check(self.driver.world())?;
        }
        Ok(())
    }

    fn apply(&mut self, change: &Change) {
        let event = match *change {
            Change::Scale { app, replicas } => {
                self.truth.has_had_other_losses |= self.pods().apps[app].controller == Controller::Custom;
                return self.pods().apps[app].replicas = replicas;
            }
            Change::Deploy { app, is_broken } => {
                let pods = self.pods();
                let app = &mut pods.apps[app];
                (app.template, app.deployed) = ((app.template / 2 + 1) * 2 + u16::from(is_broken), pods.now);
                // Even a sound template is not judged until it has been Ready somewhere.
                return app.has_had_trouble = true;
            }
            Change::Preempt => {
                self.truth.has_had_other_losses = true;
                return self.pods().to_preempt = Some("b");
            }
            Change::RemoveLabel => {
                let labels = json!({"resourceLabels": {HALT_LABEL: null}});
                self.driver.world().gke.patch_cluster(CLUSTER, labels).unwrap();
                Event::Annotate(CLUSTER, "wake", None)
            }
            Change::TakeBack(pool) => {
                self.take_back(pool);
                Event::Annotate(CLUSTER, "wake", None)
            }
            Change::Crash(half_steps) => {
                self.truth.killed_at = self.pods().now;
                Event::Crash(half_steps)
            }
            Change::Unreadable(seconds) => Event::Unreadable(seconds),
            Change::LoseAnswer => Event::FailCalls { writes: true, fault: Fault::LostAnswer, count: 1 },
            Change::Retry => {
                self.truth.is_stopped = false;
                self.truth.taken_back.clear();
                Event::Retry("retry")
            }
            Change::Recreate => {
                // The label is written after any cancel or undo, and until then only the status knows.
                let is_recorded = self.driver.world().gke.cluster(CLUSTER).unwrap().label(HALT_LABEL).is_some();
                (self.truth.is_stopped, self.truth.has_lost_track) = (self.truth.is_stopped && is_recorded, true);
                Event::Restore
            }
            Change::SetMachine(machine) => Event::Edit("a", json!({"config": {"machineType": machine}})),
            Change::Pin(pool) => Event::Edit(pool, json!({"version": "1.32"})),
            Change::Unpin(pool) => Event::Edit(pool, json!({"version": null})),
            Change::GkeUpgrades(pool) => Event::Gke(Happening::UpgradePool(pool)),
            Change::Verify(is_on) => {
                // A roll from before a lost status is in no history, so it is taken up only once.
                self.truth.has_given_up |= !is_on && self.driver.world().facts.of(CLUSTER).forgetful;
                self.truth.has_lost_track |= !is_on;
                Event::Edit(
                    CLUSTER,
                    json!({"rollout": {"verify": if is_on { self.verify.clone() } else { json!({"enabled": false, "settle": null, "timeout": null, "onFailure": null}) }}}),
                )
            }
        };
        self.driver.apply(&event);
    }

    fn take_back(&mut self, pool: &'static str) {
        let world = self.driver.world();
        let live = world.gke.cluster(CLUSTER).unwrap();
        let first = world.operations_on(CLUSTER, Some(pool)).find_map(|operation| operation.versions);
        let Some((from, _)) =
            first.filter(|_| world.gke.is_idle() && live.pool(pool).unwrap().oldest_node().minor == 33)
        else {
            return;
        };
        let request =
            Request::put(format!("{}/nodePools/{pool}", live.name.path()), json!({"nodeVersion": from.to_string()}));
        // The answer may be lost, so only the list shows whether it has started.
        let before = world.gke.operations().len();
        world.gke.handle(world.now, request);
        self.truth.by_hand = world.gke.operations().get(before).map(|operation| operation.name.clone());
        world.pods.as_mut().unwrap().asked_machines.remove(pool);
        self.truth.taken_back.extend(self.truth.by_hand.as_ref().map(|_| pool));
    }

    /// Goes on until the cluster is Ready and no longer read, or has been halted for a while.
    fn end(&mut self) -> Result<&'static str, Violation> {
        let mut halted_for = 0;
        for _ in 0..400 {
            self.wait(10)?;
            let is_idle = self.driver.world().gke.is_idle();
            let cluster = self.driver.object(CLUSTER).unwrap();
            if is(cluster, "Ready") && cluster["status"]["verification"].is_null() && is_idle {
                return Ok(if self.truth.has_halted { "Ready after a halt" } else { "Ready" });
            }
            // Once its status is lost, the operator cannot tell its own cancel or undo from a person's.
            let may_be_by_hand = self.truth.by_hand.is_some() || self.truth.has_lost_track;
            let is_taken_back = reason(cluster) == "UpgradeHalted" && may_be_by_hand;
            halted_for = if (is(cluster, "Stalled") || is_taken_back) && is_idle { halted_for + 10 } else { 0 };
            if halted_for > TIMEOUT + SETTLE {
                let endings = ["all is well again", "did not help", "The rollout is halted", "taken back"];
                return Ok(endings.into_iter().find(|words| message(cluster).contains(words)).unwrap_or("Stalled"));
            }
        }
        Err(("4: the operator comes to rest", message(self.driver.object(CLUSTER).unwrap()).to_owned()))
    }
}

#[test]
fn every_history_stops_at_the_first_harm_and_at_nothing_else() {
    let changes = |seed: u64| history::changes(&mut Rng::with_seed(!seed));
    let guarded = |seed, changes: &[_], trace| runner::without_panics(|| run(seed, changes, trace));
    let endings = parking_lot::Mutex::new(BTreeMap::<_, u64>::new());
    let (count, failures) = runner::run_seeds((30, 400), |seed| {
        guarded(seed, &changes(seed), false).map(|ending| *endings.lock().entry(ending).or_default() += 1)
    });
    let endings = endings.into_inner();
    println!("{count} histories ended: {endings:?}");
    for (rule, seeds) in &failures {
        runner::shrink_and_trace(rule, seeds, changes(seeds[0]), |changes, trace| guarded(seeds[0], changes, trace));
    }
    assert!(failures.is_empty(), "broken: {:?}", failures.keys());
    assert!(count < 400 || endings.len() >= 5, "{endings:?}");
}
