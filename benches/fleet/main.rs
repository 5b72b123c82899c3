//! `cargo bench --workspace --bench fleet [-- SCENARIO…]`: the real binary, a real API server and the GKE emulator.
//!
//! Tables go to standard output and progress to standard error. The method is in `docs/benchmarks.md`.

mod canary;
mod fleet;
#[path = "../../tests/e2e/harness/mod.rs"]
#[allow(dead_code, unused_imports, reason = "the tests use more of it")]
mod harness;
mod latency;
mod limits;
mod measure;
mod page;
mod plan;
mod scale;
mod synthetic;
mod terraform;
mod verify;
mod watch;

use std::{panic::catch_unwind, process::ExitCode, thread};

use Lane::{Background, Foreground};

#[derive(Clone, Copy, PartialEq)]
enum Lane {
    /// It mostly sleeps, and so runs beside the others.
    Background,
    Foreground,
}

const SCENARIOS: [(&str, Lane, fn()); 16] = [
    ("ten", Background, latency::ten_clusters),
    ("upgrade", Background, latency::upgrade),
    ("verify", Background, verify::harm),
    ("verify", Background, verify::hung),
    ("terraform", Background, || terraform::run(terraform::DEFAULT_PARALLELISM)),
    ("terraform", Foreground, || terraform::run(terraform::HIGH_PARALLELISM)),
    ("plan", Foreground, plan::run),
    ("page", Foreground, page::run),
    ("limits", Foreground, limits::run),
    ("watch", Foreground, watch::large),
    ("watch", Foreground, watch::many),
    ("sizes", Foreground, watch::sizes),
    ("canary", Foreground, canary::run),
    ("checks", Foreground, scale::checks),
    ("hundred", Foreground, || scale::run(100)),
    ("thousand", Foreground, || scale::run(1000)),
];

fn main() -> ExitCode {
    let (flags, names): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|word| word.starts_with('-'));
    // `cargo test --all-targets` runs benchmarks too, without this flag.
    if !flags.iter().any(|flag| flag == "--bench") {
        return ExitCode::SUCCESS;
    }
    let mut known = SCENARIOS.map(|(name, ..)| name).to_vec();
    known.dedup();
    if let Some(name) = names.iter().find(|name| !known.contains(&name.as_str())) {
        eprintln!("there is no scenario {name:?}; choose from {}", known.join(", "));
        return ExitCode::FAILURE;
    }
    let chosen = |lane| {
        let in_lane = SCENARIOS.into_iter().filter(move |scenario| scenario.1 == lane);
        in_lane.filter(|(name, ..)| names.is_empty() || names.iter().any(|it| it == name)).map(|(.., run)| run)
    };
    // A scenario that fails does not cost the others' figures.
    let background: Vec<_> = chosen(Background).map(thread::spawn).collect();
    let failures = chosen(Foreground).filter(|run| catch_unwind(run).is_err()).count()
        + background.into_iter().filter_map(|thread| thread.join().err()).count();
    if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
