//! The whole controller, with its cache, queues, pollers, slots, waves and shards, over a small fleet on a paused clock.

mod driver;
mod history;
mod network;
mod regressions;
mod shared;

use std::collections::BTreeMap;

use parking_lot::Mutex;

use self::history::History;
use super::{runner, world::Violation};

fn run(history: &History, trace: bool) -> Result<Vec<&'static str>, Violation> {
    runner::without_panics(|| driver::run(history, trace))
}

#[test]
fn every_history_of_a_fleet_keeps_the_promises() {
    let sent = Mutex::new(BTreeMap::<_, u64>::new());
    let (count, failures) = runner::run_seeds((30, 300), |seed| {
        run(&History::generate(seed), false)?.into_iter().for_each(|kind| *sent.lock().entry(kind).or_default() += 1);
        Ok(())
    });
    for (rule, seeds) in &failures {
        let whole = History::generate(seeds[0]);
        let with = |events: &[_]| History { events: events.to_vec(), ..whole.clone() };
        runner::shrink_and_trace(rule, seeds, whole.events.clone(), |events, trace| run(&with(events), trace));
        println!("{:?}", with(&[]));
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
