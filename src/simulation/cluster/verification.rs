//! Promise 7: asked to, the operator stops at the first harm to workloads, and never takes what it cannot see for healthy.

use std::time::Duration;

use fastrand::Rng;
use gke_emulator::{Actor, Durations, Fault, Operation, OperationKind};
use jiff::SignedDuration;
use serde_json::json;

use super::{
    driver::Driver,
    history::{CLUSTER, Event, History, POOLS, Setup},
};
use crate::simulation::{
    objects::{CLUSTERS, is, reason},
    runner,
    world::{Violation, World, require},
};

const SETTLE: SignedDuration = SignedDuration::from_mins(4);
const TIMEOUT: SignedDuration = SignedDuration::from_mins(5);

/// Upgrades three pools by a minor, which may be bad, through crashes, lost answers and times when nothing can be seen.
fn run(seed: u64, trace: bool) -> Result<&'static str, Violation> {
    let mut rng = Rng::with_seed(seed);
    let (is_bad, rolls_back) = (rng.bool(), rng.bool());
    let mut driver = Driver::new(&Setup { existing: None, ..History::generate(seed).setup }, trace);
    // The short rolls end before the timeout, and are undone by a downgrade. The long ones are cancelled.
    let roll = Duration::from_secs(rng.choice([100, 600]).unwrap());
    driver.world().gke.config.durations =
        Durations::uniform(Duration::from_secs(100)).with(OperationKind::UpgradeNodes, roll);
    driver.world().facts.of_mut(CLUSTER).workloads.bad_minor = is_bad.then_some(33);
    let verify = json!({"settle": "4m", "timeout": "5m", "onFailure": if rolls_back { "Rollback" } else { "Halt" }});
    for pool in POOLS {
        driver.apply(&Event::Edit(pool, json!({})));
    }
    driver.apply(&Event::Edit(CLUSTER, json!({"version": "1.32", "rollout": {"verify": verify}})));
    driver.wait(3600)?;
    require(driver.world().facts.of(CLUSTER).workloads.reads == 0, "7: no cluster is read at rest", String::new)?;

    driver.apply(&Event::Edit(CLUSTER, json!({"version": "1.33"})));
    for _ in 0..rng.u8(..8) {
        match rng.u8(..4) {
            0 => driver.apply(&Event::Unreadable(rng.i64(1..400))),
            1 => driver.apply(&Event::FailCalls { writes: true, fault: Fault::LostAnswer, count: 1 }),
            _ => driver.apply(&Event::Crash(rng.u32(..40))),
        }
        driver.wait(rng.i64(1..400))?;
    }
    driver.wait(3 * 3600)?;
    let reads = driver.world().facts.of(CLUSTER).workloads.reads;
    driver.wait(24 * 3600)?;
    require(driver.world().facts.of(CLUSTER).workloads.reads == reads, "7: no cluster is read at rest", String::new)?;
    check(driver.world(), is_bad, rolls_back)
}

fn check(world: &World, is_bad: bool, rolls_back: bool) -> Result<&'static str, Violation> {
    let is_upgrade =
        |operation: &&Operation| matches!(operation.kind, OperationKind::UpgradeMaster | OperationKind::UpgradeNodes);
    let ours: Vec<_> = world
        .gke
        .operations()
        .iter()
        .filter(|operation| operation.started_by == Actor::Client)
        .filter(is_upgrade)
        .collect();
    let (upgrades, undos): (Vec<&Operation>, Vec<_>) =
        ours.iter().partition(|operation| operation.versions.is_some_and(|(_, to)| to.minor == 33));
    let said = || {
        format!(
            "{:?}",
            ours.iter()
                .map(|operation| (&operation.pool, operation.versions, operation.start, operation.end))
                .collect::<Vec<_>>()
        )
    };
    let outages = &world.facts.of(CLUSTER).workloads.outages;
    let observed = |from: jiff::Timestamp, until: jiff::Timestamp| {
        let seconds =
            (from.as_second()..=until.as_second()).map(|second| jiff::Timestamp::from_second(second).unwrap());
        // An outage that falls between two reads cannot be noticed.
        let is_out =
            |time| outages.iter().any(|(from, until)| (*from + SignedDuration::from_secs(9)..*until).contains(&time));
        SignedDuration::from_secs(seconds.filter(|time| !is_out(*time)).count().try_into().unwrap())
    };
    for pair in upgrades.windows(2) {
        require(
            observed(pair[0].end.unwrap(), pair[1].start) >= SETTLE,
            "7: a step waits until the last has been seen to settle",
            said,
        )?;
    }
    let is_blind = |operation: &&Operation| {
        outages.iter().any(|(from, until)| *from < operation.start && operation.start < *until)
    };
    require(!upgrades.iter().any(is_blind), "7: no step starts unseen", said)?;

    let (cluster, live) = (world.api.get(CLUSTERS, CLUSTER).unwrap(), world.gke.cluster(CLUSTER).unwrap());
    if !is_bad {
        require(is(cluster, "Ready") && upgrades.len() == 4 && undos.is_empty(), "7: there is no false alarm", said)?;
        return Ok("Ready");
    }
    require(is(cluster, "Stalled") && reason(cluster) == "VerificationFailed", "7: harm stalls the cluster", said)?;
    require(upgrades.len() == 2, "7: harm stops the rollout in the first pool", said)?;
    require(undos.len() == usize::from(rolls_back), "7: it is undone once, and only if the spec says so", said)?;
    let Some(undo) = undos.first() else { return Ok("Halted") };
    require(observed(upgrades[1].start, undo.start) >= TIMEOUT, "7: nothing is undone before the timeout", said)?;
    require(
        live.pools.iter().all(|pool| pool.node_versions.iter().all(|version| version.minor == 32)),
        "7: the nodes are back",
        said,
    )?;
    Ok(if undo.versions.is_some() { "Downgraded" } else { "Rolled back" })
}

#[test]
fn every_history_stops_at_the_first_harm_and_at_nothing_else() {
    let endings = parking_lot::Mutex::new(std::collections::BTreeMap::<_, u64>::new());
    let (count, failures) = runner::run_seeds((10, 40), |seed| {
        run(seed, false).map(|ending| *endings.lock().entry(ending).or_default() += 1)
    });
    for seeds in failures.values() {
        println!("\nSIMULATION_SEED={} SIMULATION_HISTORIES=1:\n{:?}", seeds[0], run(seeds[0], true));
    }
    let endings = endings.into_inner();
    println!("{count} histories ended: {endings:?}");
    assert!(failures.is_empty(), "broken: {:?}", failures.keys());
    assert!(count < 40 || endings.len() == 4, "{endings:?}");
}
