//! The reconcile of one cluster, planner included, over hours and days.

mod driver;
mod environment;
mod happenings;
mod history;
mod regressions;
mod released;
mod scripts;
mod verification;

use std::collections::{BTreeMap, BTreeSet};

use parking_lot::Mutex;

use self::history::History;
use super::{runner, world::Violation};
use crate::api::Action;

fn run(history: &History, trace: bool) -> Result<(&'static str, BTreeSet<u8>), Violation> {
    runner::without_panics(|| driver::run(history, trace))
}

#[test]
fn every_history_is_safe_and_comes_to_rest() {
    let (endings, actions) = (Mutex::new(BTreeMap::<_, u64>::new()), Mutex::new(BTreeMap::<_, u64>::new()));
    let (count, failures) = runner::run_seeds((150, 2000), |seed| {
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
        runner::shrink_and_trace(rule, seeds, whole.events.clone(), |events, trace| run(&with(events), trace));
        println!("{}", whole.setup);
    }
    assert!(failures.is_empty(), "broken: {:?}", failures.keys());
    // Histories that all stalled at once, or never took some kind of step, would prove little.
    let actions = actions.into_inner();
    println!("histories with each kind of step, in the order of `Action`: {:?}", actions.values());
    if count >= 2000 {
        assert!(endings["Ready"] > count / 3, "{endings:?}");
        // The kinds after this one are housekeeping.
        assert!((0..=Action::DeletePool as u8).all(|action| actions.contains_key(&action)), "{actions:?}");
    }
}
