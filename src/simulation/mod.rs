//! Two simulations against the emulator's core, on a virtual clock: here the reconcile of one cluster, over hours and
//! days, and in `controller` the whole operator, over a fleet.

mod controller;
mod driver;
mod history;
mod liveness;
mod regressions;
mod released;
mod runner;
mod safety;
mod scripts;
mod state;
mod store;
mod verification;
mod violation;
mod workloads;
mod world;

use std::collections::{BTreeMap, BTreeSet};

use parking_lot::Mutex;

use self::{history::History, violation::Violation};
use crate::api::Action;

fn run(history: &History, trace: bool) -> Result<(&'static str, BTreeSet<u8>), Violation> {
    let attempt = std::panic::catch_unwind(|| driver::run(history, trace));
    attempt.unwrap_or_else(|_| Err(("no panic", "see above".to_owned())))
}

#[test]
fn every_history_is_safe_and_comes_to_rest() {
    let (endings, actions) = (Mutex::new(BTreeMap::<_, u64>::new()), Mutex::new(BTreeMap::<_, u64>::new()));
    let (count, failures) = runner::run_seeds(2000, |seed| {
        let (ending, taken) = run(&History::generate(seed), false)?;
        *endings.lock().entry(ending).or_default() += 1;
        for action in taken {
            *actions.lock().entry(action).or_default() += 1;
        }
        Ok(())
    });
    let endings = endings.into_inner();
    println!("{count} histories ended: {endings:?}");
    for (rule, seeds) in &failures {
        let whole = History::generate(seeds[0]);
        let with = |events: &[_]| History { events: events.to_vec(), ..whole.clone() };
        let history = with(&runner::shrink(rule, seeds, whole.events.clone(), |events| run(&with(events), false)));
        println!("{}\n{:?}", history.setup, run(&history, true));
    }
    assert!(failures.is_empty(), "broken: {:?}", failures.keys());
    // Histories that all stalled at once, or never took some kind of step, would prove little.
    let actions = actions.into_inner();
    println!("histories with each kind of step, in the order of `Action`: {:?}", actions.values());
    if count >= 2000 {
        assert!(endings["Ready"] > count / 3, "{endings:?}");
        assert_eq!(actions.len(), Action::DeletePool as usize + 1, "{actions:?}");
    }
}
