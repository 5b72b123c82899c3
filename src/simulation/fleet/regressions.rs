//! Histories that once showed a fault. They are written out, so that a change to the generator cannot alter them.

use std::time::Duration;

use serde_json::json;

use super::{
    driver,
    history::{
        Breakage, Event, Event::*, Fault::*, Happening::*, History, Pause, Pause::Calls, annotate, cluster,
        cluster_object, pool, pool_object, project, spec,
    },
};
use crate::simulation::{
    objects::{CLUSTERS, POOLS, owner},
    runner,
};

/// `seed` only gives each call its delay of a few milliseconds, on which these races depend.
#[track_caller]
fn play(seed: u64, capped: bool, follows: bool, events: Vec<(Pause, Event)>) {
    let history = History { seed, sharded: false, capped, follows, events };
    runner::without_panics(|| driver::run(&history, true)).unwrap();
}

fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

fn after(millis: u64) -> Pause {
    Pause::Time(ms(millis))
}

/// A second GkeCluster for the same cluster, which names its project by id or by number.
fn twin(name: &str, by_number: bool) -> Event {
    let mut object = cluster_object(name);
    object["metadata"]["labels"]["shard"] = "a".into();
    object["spec"]["adopt"] = true.into();
    if by_number {
        object["spec"]["project"] = gke_emulator::project_number(project(name)).to_string().into();
    }
    Create(cluster(&format!("{name}-twin")), object)
}

/// A second object for pool `a`.
fn heir(home: &str) -> Event {
    Create(pool(home, "heir"), pool_object(home, "a"))
}

fn upgrade(name: &str) -> Event {
    spec(cluster(name), json!({"version": "1.33"}))
}

#[test]
fn no_event_calls_a_pool_orphaned_that_gke_is_deleting_when_a_twin_takes_over() {
    let events = vec![
        (after(2934), Gke("dev", AutoUpgrade)),
        (Calls(22), Delete(pool("dev", "a"))),
        (after(309), Fault(SlowReads(ms(3118)))),
        (after(0), twin("dev", false)),
        (after(17_739), heir("dev-twin")),
        (Calls(24), Delete(cluster("dev"))),
        (after(9272), Fault(SlowReads(ms(4)))),
        (after(1080), twin("dev", false)),
        (Calls(30), Fault(GkeErrors { writes: true, status: 429, count: 4 })),
        (after(13_782), Fault(LostAnswer)),
        (after(4435), annotate(cluster("dev-twin"), "take-over", &owner("dev"))),
    ];
    play(16381, false, true, events);
}

#[test]
fn no_event_calls_a_pool_orphaned_that_gke_is_deleting_when_its_cluster_is_let_go() {
    let events = vec![
        (after(19_217), Delete(pool("dev", "a"))),
        (Calls(4), Fault(LateWatch(POOLS, ms(26_989)))),
        (after(0), twin("dev", false)),
        (after(16_692), heir("dev-twin")),
        (Calls(28), Delete(cluster("dev"))),
        (after(19_972), Fault(SlowReads(ms(1422)))),
        (after(13_639), spec(cluster("dev"), json!({"deletionPolicy": "Orphan"}))),
    ];
    play(16861, false, false, events);
}

#[test]
fn an_upgrade_does_not_wait_for_ever_for_a_pool_whose_deletion_failed() {
    let events = vec![
        (after(5686), twin("far", false)),
        (Calls(15), annotate(cluster("far"), "take-over", &owner("far-twin"))),
        (after(6612), Fault(LateWatch(CLUSTERS, ms(35_895)))),
        (after(3336), annotate(cluster("far-twin"), "take-over", &owner("far"))),
        (after(8843), Gke("dev", FailOperation)),
        (after(11_312), Delete(pool("dev", "a"))),
        (after(11_626), Fault(LateWatch(POOLS, ms(37_760)))),
        (after(0), twin("dev", true)),
        (after(17_358), heir("dev")),
        (after(12_519), upgrade("prod")),
        (after(0), upgrade("dev")),
        (after(16_057), Fault(GkeErrors { writes: false, status: 503, count: 6 })),
        (after(0), upgrade("far")),
    ];
    play(26404, false, false, events);
}

#[test]
fn a_rolled_back_upgrade_does_not_wait_for_ever_for_a_pool_in_error() {
    let events = vec![
        (Calls(37), Fault(SlowReads(ms(3910)))),
        (after(8458), Delete(pool("dev", "a"))),
        (Calls(19), Fault(LateWatch(POOLS, ms(32_805)))),
        (after(0), twin("dev", true)),
        (after(10_527), heir("dev")),
        (after(1538), spec(cluster("far"), json!({"suspend": true}))),
        (Calls(9), spec(pool("far", "a"), json!({"nodeCount": 3}))),
        (after(13_815), Gke("dev", FailOperation)),
        (after(0), Gke("far", AutoUpgrade)),
        (after(24_623), Fault(SlowReads(ms(3731)))),
        (after(0), spec(pool("far", "a"), json!({"nodeCount": 5}))),
        (after(0), spec(pool("far", "b"), json!({"version": "1.31"}))),
        (after(0), spec(cluster("far"), json!({"suspend": false}))),
        (Calls(21), upgrade("dev")),
        (after(8387), annotate(cluster("dev"), "rollback", "1.33")),
        (after(7391), spec(pool("dev", "a"), json!({"version": "1.32"}))),
        (Calls(24), Fault(LostAnswer)),
        (after(17_263), spec(pool("dev", "b"), json!({"version": "1.31"}))),
        (after(156_438), upgrade("prod")),
        (after(60_000), Gke("prod", Resize)),
    ];
    play(30153, false, true, events);
}

#[test]
fn a_cluster_does_not_wait_for_ever_for_a_pool_in_error_after_crashes() {
    let events = vec![
        (Calls(23), upgrade("dev")),
        (Calls(33), Edit(cluster("dev"), json!({"metadata": {"labels": {"shard": "a"}}}))),
        (after(13_100), Gke("prod", AutoUpgrade)),
        (after(12_806), spec(pool("dev", "a"), json!({"nodeCount": 2}))),
        (after(13_503), Delete(pool("far", "a"))),
        (after(10_869), Gke("far", FailOperation)),
        (Calls(27), Crash(ms(7540))),
        (after(4985), Fault(LateWatch(POOLS, ms(34_619)))),
        (after(0), twin("far", true)),
        (after(14_621), heir("far")),
        (Calls(24), spec(cluster("far"), json!({"suspend": true}))),
        (after(0), Gke("far", Resize)),
        (Calls(12), Crash(ms(23_079))),
        (after(45_663), OldStatus(pool("far", "a"))),
        (after(120_000), upgrade("far")),
    ];
    play(35346, true, false, events);
}

#[test]
fn a_retry_says_that_it_waits_for_an_earlier_wave_that_has_gone() {
    let events = vec![
        (after(7911), Fault(SlowApi(ms(2525)))),
        (Calls(17), upgrade("dev")),
        (after(17_151), Edit(cluster("dev"), json!({"metadata": {"labels": {"shard": "a"}}}))),
        (Calls(32), Fault(ApiErrors(5))),
        (after(18_016), spec(pool("dev", "a"), json!({"nodeCount": 2}))),
        (after(14_018), upgrade("far")),
        (after(17_695), Break(Breakage::StatusRefused)),
        (after(14_709), upgrade("dev")),
        (after(0), upgrade("prod")),
        (Calls(12), Gke("prod", FailOperation)),
        (Calls(5), Delete(cluster("dev"))),
        (after(4153), Fault(LateWatch(CLUSTERS, ms(22_563)))),
        (after(10_362), spec(cluster("dev"), json!({"deletionPolicy": "Orphan"}))),
    ];
    play(47663, true, false, events);
}
