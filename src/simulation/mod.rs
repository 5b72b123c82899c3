//! A deterministic simulation: the controller's real reconcile against the emulator's core, on a virtual clock.
//!
//! `SIMULATION_HISTORIES` says how many seeded histories to run, and `SIMULATION_SEED` which is the first.

mod driver;
mod history;
mod liveness;
mod regressions;
mod released;
mod safety;
mod scripts;
mod state;
mod store;
mod violation;
mod world;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering},
    },
};

use self::{history::History, violation::Violation};
use crate::api::Action;

fn run(history: &History, trace: bool) -> Result<(&'static str, BTreeSet<u8>), Violation> {
    let attempt = std::panic::catch_unwind(|| driver::run(history, trace));
    attempt.unwrap_or_else(|_| Err(("no panic", "see above".to_owned())))
}

/// Drops events for as long as the same rule is still broken.
fn shrink(mut history: History, rule: &str) -> History {
    let mut index = 0;
    while index < history.events.len() {
        let mut shorter = history.clone();
        shorter.events.remove(index);
        if run(&shorter, false).is_err_and(|(broken, _)| broken == rule) {
            (history, index) = (shorter, 0);
        } else {
            index += 1;
        }
    }
    history
}

#[test]
fn every_history_is_safe_and_comes_to_rest() {
    let number = |name, default| std::env::var(name).map_or(default, |value: String| value.parse::<u64>().expect(name));
    let (first, count) = (number("SIMULATION_SEED", 0), number("SIMULATION_HISTORIES", 2000));
    let next = AtomicU64::new(first);
    let endings = Mutex::new(BTreeMap::<_, u64>::new());
    let actions = Mutex::new(BTreeMap::<_, u64>::new());
    let failures = Mutex::new(BTreeMap::<_, Vec<u64>>::new());
    std::thread::scope(|threads| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            threads.spawn(|| {
                for seed in std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
                    .take_while(|seed| *seed < first + count)
                {
                    match run(&History::generate(seed), false) {
                        Ok((ending, taken)) => {
                            *endings.lock().unwrap().entry(ending).or_default() += 1;
                            for action in taken {
                                *actions.lock().unwrap().entry(action).or_default() += 1;
                            }
                        }
                        Err((rule, _)) => {
                            println!("seed {seed} breaks: {rule}");
                            failures.lock().unwrap().entry(rule).or_default().push(seed);
                        }
                    }
                    if (seed + 1) % 50_000 == 0 {
                        println!("at seed {}", seed + 1);
                    }
                }
            });
        }
    });
    let (endings, failures) = (endings.into_inner().unwrap(), failures.into_inner().unwrap());
    println!("{count} histories from seed {first} ended: {endings:?}");
    for (rule, seeds) in &failures {
        let history = shrink(History::generate(seeds[0]), rule);
        println!(
            "\n{} histories break \"{rule}\". SIMULATION_SEED={} SIMULATION_HISTORIES=1 shrinks to:",
            seeds.len(),
            seeds[0]
        );
        println!("{}\n{:?}", history.setup, run(&history, true));
    }
    assert!(failures.is_empty(), "broken: {:?}", failures.keys());
    // Histories that all stalled at once, or never took some kind of step, would prove little.
    let actions = actions.into_inner().unwrap();
    println!("histories with each kind of step, in the order of `Action`: {:?}", actions.values());
    if count >= 2000 {
        assert!(endings["Ready"] > count / 3, "{endings:?}");
        assert_eq!(actions.len(), Action::DeletePool as usize + 1, "{actions:?}");
    }
}
