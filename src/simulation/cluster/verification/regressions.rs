//! Histories that once showed a fault. They are written out, so that a change to the generator cannot alter them.

use fastrand::Rng;
use gke_emulator::{Request, Switch, Switches};
use serde_json::json;

use super::{
    Run,
    history::{Change::*, SETTLE, Setup},
};
use crate::settings::HALT_LABEL;
use crate::simulation::{
    cluster::history::{CLUSTER, Event},
    objects::{message, reason},
    pods::{App, Controller, Effect, Flaw},
};

/// A Deployment with two replicas that may run in any pool, and a DaemonSet.
fn setup(effect: Option<Effect>) -> Setup {
    Setup {
        apps: vec![
            App { replicas: 2, start_time: 4, ..App::default() },
            App { controller: Controller::DaemonSet, start_time: 1, ..App::default() },
        ],
        flaw: effect.map(|effect| Flaw { app: 0, is_of_the_machine: false, effect }),
        rolls_back: false,
        reuses_nodes: false,
        roll_time: 16,
        pools_at_once: 1,
        changes_machine: false,
    }
}

fn start(setup: Setup, scheduler: u64) -> Run {
    Run::new(setup, Switches::default(), Rng::with_seed(scheduler), true).unwrap()
}

#[test]
fn a_paused_roll_waits_for_a_replica_that_has_fled_to_a_finished_pool() {
    for scheduler in 0..12 {
        let mut run = start(setup(Some(Effect::Crashes)), scheduler);
        let pods = run.pods();
        let last_nodes: Vec<_> = pods.nodes.iter().filter(|node| node.pool == "d").map(|node| node.id).collect();
        (pods.apps[0].pods[0].node, pods.apps[0].pods[1].node) = (Some(last_nodes[1]), Some(last_nodes[2]));
        assert_eq!(run.play(&[]), Ok("The rollout is halted"));
    }
}

#[test]
fn what_fails_on_the_first_nodes_late_in_a_long_pause_is_harm() {
    let mut run = start(setup(None), 0);
    run.pods().apps[0].pool = Some("a");
    run.wait(35).unwrap();
    run.driver.apply(&Event::Annotate(CLUSTER, "hold", Some("true")));
    run.wait(600).unwrap();
    let pods = run.pods();
    let new: Vec<_> = pods.nodes.iter().filter(|node| node.image.version.minor == 33).map(|node| node.id).collect();
    assert_eq!(new.len(), 1);
    pods.apps[0].pods[0].node = Some(new[0]);
    pods.flaw = Some(Flaw { app: 0, is_of_the_machine: false, effect: Effect::Crashes });
    assert_eq!(run.play(&[]), Ok("The rollout is halted"));
}

#[test]
fn kills_for_memory_count_from_before_a_pause() {
    let mut run = start(setup(Some(Effect::RunsOutOfMemory)), 0);
    let pods = run.pods();
    pods.apps[0].pool = Some("a");
    (pods.apps[0].replicas, pods.apps[0].pods[0].node) = (1, Some(pods.nodes[0].id));
    run.wait(33).unwrap();
    let pods = run.pods();
    pods.apps[0].pods[0].node = pods.nodes.iter().find(|node| node.image.version.minor == 33).map(|node| node.id);
    while run.pods().apps[0].blows.len() < 2 {
        run.wait(1).unwrap();
    }
    run.wait(SETTLE + 2).unwrap();
    assert_eq!(reason(run.driver.object(CLUSTER).unwrap()), "VerificationFailed");
}

#[test]
fn someone_elses_change_of_machine_type_condemns_no_version() {
    let mut run = start(setup(None), 0);
    run.pods().apps[0].pool = Some("a");
    assert_eq!(run.play(&[]), Ok("Ready"));
    run.driver.apply(&Event::Edit("a", json!({"config": {"machineType": null}})));
    run.pods().flaw = Some(Flaw { app: 0, is_of_the_machine: true, effect: Effect::Crashes });
    let world = run.driver.world();
    let path = format!("{}/nodePools/a", world.gke.cluster(CLUSTER).unwrap().name.path());
    let request = Request::put(path, json!({"machineType": "n2-standard-4"}));
    world.pods.as_mut().unwrap().note_request("a", &request);
    assert_eq!(world.gke.handle(world.now, request).status, 200);
    assert_eq!(run.play(&[]), Ok("The rollout is halted"));
    assert_eq!(run.driver.world().gke.cluster(CLUSTER).unwrap().label(HALT_LABEL), Some("other"));
}

#[test]
fn a_roll_with_no_answer_and_a_paused_one_do_not_wait_for_each_other() {
    let mut switches = Switches::default();
    switches.set(Switch::RefuseVersionWithMachine, true);
    let setup = Setup { pools_at_once: 2, changes_machine: true, roll_time: 96, ..setup(None) };
    let mut run = Run::new(setup, switches, Rng::with_seed(0), true).unwrap();
    assert_eq!(run.play(&[(8, LoseAnswer)]), Ok("Ready"));
}

#[test]
fn a_downgrade_in_gke_outlives_a_later_roll_and_a_lost_status() {
    let mut run = start(setup(None), 0);
    let changes = [(300, TakeBack("a")), (60, SetMachine("n2-standard-8")), (120, Recreate)];
    assert_eq!(run.play(&changes), Ok("taken back"));
    let cluster = run.driver.object(CLUSTER).unwrap();
    assert_eq!(reason(cluster), "UpgradeHalted");
    assert!(message(cluster).contains("exclusion suggests"), "{}", message(cluster));
    assert_eq!(run.play(&[(1, Retry)]), Ok("Ready"));
}
