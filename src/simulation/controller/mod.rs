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
        let history = with(&runner::shrink(whole.events.clone(), |events| {
            run(&with(events), false).is_err_and(|it| it.0 == *rule)
        }));
        println!(
            "\n{} histories break \"{rule}\". SIMULATION_SEED={} SIMULATION_HISTORIES=1 shrinks to:",
            seeds.len(),
            seeds[0]
        );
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
