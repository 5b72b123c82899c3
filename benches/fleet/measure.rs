//! Clocks, counters and tables.

use std::{
    collections::BTreeMap,
    fmt::{Display, Write},
    fs,
    path::{Path, PathBuf},
    sync::LazyLock,
    time::{Duration, Instant},
};

use gke_emulator::{Call, Config, Durations, Method};

use crate::harness::{Operator, Plane};

/// `/proc` counts CPU time in these on every architecture that Rust supports.
const CLOCK_TICK: Duration = Duration::from_millis(10);
pub const SHORT_OPERATION: Duration = Duration::from_millis(500);

pub fn operations_of(duration: Duration) -> Config {
    Config { durations: Durations::uniform(duration), ..Config::synthetic() }
}

/// `BENCH_PERCENT` shrinks the fleets, for work on the benchmark itself.
pub fn scaled(clusters: usize) -> usize {
    (clusters * setting("BENCH_PERCENT", 100)).div_ceil(100).max(1)
}

pub fn setting(variable: &str, default: usize) -> usize {
    let value = std::env::var(variable).map_or(Ok(default), |text| text.parse());
    value.unwrap_or_else(|_| panic!("{variable} must be a whole number"))
}

pub fn empty_folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    if folder.exists() {
        fs::remove_dir_all(&folder).unwrap();
    }
    fs::create_dir_all(&folder).unwrap();
    folder
}

pub fn seconds(duration: Duration) -> String {
    format!("{:.2} s", duration.as_secs_f64())
}

/// One scenario's figures, printed when dropped: a failure keeps those measured so far.
pub struct Table {
    title: String,
    rows: String,
}

impl Table {
    pub fn new(title: impl Into<String>) -> Self {
        let table = Self { title: title.into(), rows: String::new() };
        table.say("starting");
        table
    }

    pub fn row(&mut self, name: &str, figure: impl Display) {
        self.say(format_args!("{name}: {figure}"));
        writeln!(self.rows, "| {name} | {figure} |").unwrap();
    }

    pub fn say(&self, progress: impl Display) {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        eprintln!("[{:4} s] {}: {progress}", START.elapsed().as_secs(), self.title);
    }

    /// Waits until `count` reaches `goal`, and gives up if it stands still for three minutes.
    #[track_caller]
    pub fn wait(&self, what: &str, goal: usize, mut count: impl FnMut() -> usize) {
        let (mut highest, mut moved, mut said) = (0, Instant::now(), Instant::now());
        loop {
            let asked = Instant::now();
            let now = count();
            if now >= goal {
                return;
            }
            // Looking takes at most a tenth of the time.
            let pause = (asked.elapsed() * 9).clamp(Duration::from_millis(25), Duration::from_millis(500));
            if now > highest {
                (highest, moved) = (now, Instant::now());
            }
            assert!(moved.elapsed() < Duration::from_mins(3), "{}: stuck at {now} of {goal} {what}", self.title);
            if said.elapsed() > Duration::from_secs(15) {
                self.say(format_args!("{now} of {goal} {what}"));
                said = Instant::now();
            }
            std::thread::sleep(pause);
        }
    }
}

impl Drop for Table {
    fn drop(&mut self) {
        let state = if std::thread::panicking() { " (FAILED)" } else { "" };
        println!("### {}{state}\n\n| Measure | Result |\n|---|---|\n{}", self.title, self.rows);
    }
}

/// User and system time since the process began.
pub fn cpu_time(operator: &Operator) -> Duration {
    let stat = fs::read_to_string(format!("/proc/{}/stat", operator.process.id())).unwrap();
    let after_name = stat.rsplit_once(')').unwrap().1.split_whitespace();
    CLOCK_TICK * after_name.skip(11).take(2).map(|ticks| ticks.parse::<u32>().unwrap()).sum()
}

/// `VmRSS` is the resident memory, and `VmHWM` its peak.
pub fn memory(operator: &Operator, field: &str) -> String {
    memory_of(operator.process.id(), field)
}

pub fn memory_of(process: u32, field: &str) -> String {
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    let line = status.lines().find(|line| line.starts_with(field)).unwrap();
    format!("{:.1} MiB", line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() / 1024.0)
}

/// Such as `clusters.get`.
pub fn method(call: &Call) -> String {
    let (path, custom) = call.path.split_once(':').map_or((&*call.path, None), |(path, verb)| (path, Some(verb)));
    let segments: Vec<_> = path.split('/').collect();
    let (resource, names_one) = (segments[(segments.len() - 1) / 2 * 2], segments.len() % 2 == 0);
    let verb = custom.unwrap_or(match call.method {
        Method::Get if names_one || !resource.ends_with('s') => "get",
        Method::Get => "list",
        Method::Post => "create",
        Method::Put => "update",
        Method::Delete => "delete",
    });
    format!("{resource}.{verb}")
}

/// The total, and how many of each name.
pub fn tally(names: impl IntoIterator<Item = String>) -> String {
    let mut counts = BTreeMap::<_, usize>::new();
    names.into_iter().for_each(|name| *counts.entry(name).or_default() += 1);
    let parts: Vec<_> = counts.iter().map(|(name, count)| format!("{count} {name}")).collect();
    if parts.is_empty() { "0".to_owned() } else { format!("{} ({})", counts.values().sum::<usize>(), parts.join(", ")) }
}

/// The operator's calls to the API server so far, such as `patch gkeclusters`, and whether each is a write.
pub fn kubernetes_calls(plane: &Plane) -> Vec<(String, bool)> {
    let ours = plane.rig.audit().unwrap().into_iter().filter(|entry| entry.user.ends_with(":gke-operator"));
    ours.map(|entry| (format!("{} {}", entry.verb, entry.resource), entry.is_write())).collect()
}
