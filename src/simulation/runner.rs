//! Runs seeded histories on all cores.
//!
//! `SIMULATION_HISTORIES` says how many, and `SIMULATION_SEED` which is the first. By default a short run is made, and
//! with `LONG_SIMULATIONS`, which CI sets, a long one.

use std::{
    cell::Cell,
    collections::BTreeMap,
    fmt::Debug,
    panic::{self, AssertUnwindSafe},
    sync::{
        Once,
        atomic::{AtomicU64, Ordering},
    },
};

use parking_lot::Mutex;

use super::world::Violation;

/// Returns how many ran, and the seeds that break each rule.
pub fn run_seeds(
    (short, long): (u64, u64),
    run: impl Fn(u64) -> Result<(), Violation> + Sync,
) -> (u64, BTreeMap<&'static str, Vec<u64>>) {
    let default_count = if std::env::var_os("LONG_SIMULATIONS").is_some() { long } else { short };
    let number = |name, default| std::env::var(name).map_or(default, |value: String| value.parse::<u64>().expect(name));
    let (first, count) = (number("SIMULATION_SEED", 0), number("SIMULATION_HISTORIES", default_count));
    let (next, failures) = (AtomicU64::new(first), Mutex::new(BTreeMap::<_, Vec<u64>>::new()));
    let work = || {
        for seed in
            std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|seed| *seed < first + count)
        {
            if let Err((rule, _)) = run(seed) {
                println!("seed {seed} breaks: {rule}");
                failures.lock().entry(rule).or_default().push(seed);
            }
            if (seed + 1) % 10_000 == 0 {
                println!("at seed {}", seed + 1);
            }
        }
    };
    std::thread::scope(|threads| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            threads.spawn(work);
        }
    });
    (count, failures.into_inner())
}

/// Drops events for as long as the history of `seeds[0]` still breaks `rule`, and traces what is left.
pub fn shrink_and_trace<E: Clone + Debug, T: Debug>(
    rule: &str,
    seeds: &[u64],
    mut events: Vec<E>,
    run: impl Fn(&[E], bool) -> Result<T, Violation>,
) {
    let mut index = 0;
    while index < events.len() {
        let shorter = [&events[..index], &events[index + 1..]].concat();
        let still_fails = run(&shorter, false).is_err_and(|(broken, _)| broken == rule);
        (events, index) = if still_fails { (shorter, 0) } else { (events, index + 1) };
    }
    println!(
        "\n{} histories break \"{rule}\". SIMULATION_SEED={} SIMULATION_HISTORIES=1 shrinks to:",
        seeds.len(),
        seeds[0]
    );
    println!("{events:?}");
    println!("{:?}", run(&events, true));
}

/// The controller survives a panic in a reconcile, so only a hook shows every one.
pub fn without_panics<T>(work: impl FnOnce() -> Result<T, Violation>) -> Result<T, Violation> {
    thread_local!(static PANICKED: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            PANICKED.set(true);
            usual(info);
        }));
    });
    PANICKED.set(false);
    match panic::catch_unwind(AssertUnwindSafe(work)) {
        Ok(outcome) if !PANICKED.get() => outcome,
        _ => Err(("6: nothing panics", "see above".to_owned())),
    }
}
