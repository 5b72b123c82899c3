//! The whole controller, with its cache, queues, pollers, slots, waves and shards, over a small fleet on a paused clock.
//!
//! The rules that begin with a number are the promises in `docs/simulation.md`.

mod api_server;
mod driver;
mod history;
mod liveness;
mod network;
mod safety;
mod state;

use std::collections::BTreeMap;

use parking_lot::Mutex;

use self::history::History;
use super::{
    runner::{self, counting_panics},
    violation::Violation,
};

fn run(history: &History, trace: bool) -> Result<Vec<&'static str>, Violation> {
    // The controller survives a panic in a reconcile, so only the hook shows it.
    match counting_panics(|| driver::run(history, trace)) {
        (Some(outcome), 0) => outcome,
        _ => Err(("6: nothing panics", "see above".to_owned())),
    }
}

#[test]
fn every_history_of_a_fleet_keeps_the_promises() {
    let sent = Mutex::new(BTreeMap::<_, u64>::new());
    let (count, failures) = runner::run_seeds(300, |seed| {
        run(&History::generate(seed), false)?.into_iter().for_each(|kind| *sent.lock().entry(kind).or_default() += 1);
        Ok(())
    });
    for (rule, seeds) in &failures {
        let whole = History::generate(seeds[0]);
        let with = |events: &[_]| History { events: events.to_vec(), ..whole.clone() };
        let history = with(&runner::shrink(rule, seeds, whole.events.clone(), |events| run(&with(events), false)));
        println!("{:?}\n{:?}", with(&[]), run(&history, true));
    }
    let sent = sent.into_inner();
    println!("{count} histories; those with each kind of request: {sent:?}");
    assert!(
        failures.is_empty(),
        "broken: {:?}",
        failures.iter().map(|(rule, seeds)| (rule, seeds.len())).collect::<Vec<_>>()
    );
    // Histories in which the operator did little would prove little.
    let kinds = ["create", "delete", "update", "setSize", "setResourceLabels", "cancel", "rollback"];
    assert!(count < 300 || kinds.iter().all(|kind| sent.contains_key(kind)), "{sent:?}");
}

/// The first two had an Orphaned event for a pool that GKE was deleting. In the next three, a cluster waited without
/// end or cause for a pool in error. In the last, a retry waits for an earlier wave that has gone.
#[test]
fn the_rare_histories_that_showed_a_fault_keep_the_promises() {
    for seed in [16381, 16861, 26404, 30153, 35346, 47663] {
        run(&History::generate(seed), false).unwrap();
    }
}
