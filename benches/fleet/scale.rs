//! A fleet is created, left alone, upgraded, and taken up by a new process.

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

use gke_emulator::{Call, Method};
use serde_json::json;

use crate::{
    fleet::{FIRST_MINOR, Fleet, POOLS, metrics, start_operator},
    harness::{CLUSTER, Operator, Plane, Scene},
    measure::{
        SHORT_OPERATION, Table, cpu_time, kubernetes_calls, memory, method, operations_of, scaled, seconds, tally,
    },
};

/// The operator reads each cluster in full every 6 to 12 hours.
const MEAN_FULL_PASS_HOURS: f64 = 9.0;

struct Run {
    table: Table,
    fleet: Fleet,
    operator: Operator,
    scene: Scene,
    /// How many of the operator's calls to Kubernetes belong to earlier phases.
    kubernetes_seen: usize,
}

pub fn run(clusters: usize) {
    let fleet = Fleet::of(scaled(clusters));
    let table = Table::new(format!("{} clusters, {} pools", fleet.clusters, fleet.clusters * POOLS));
    let scene = Scene::on(Plane::start(), operations_of(SHORT_OPERATION));
    let mut run = Run { operator: start_operator(&table, &scene), table, fleet, scene, kubernetes_seen: 0 };

    run.change("Create", FIRST_MINOR, |scene| fleet.create(scene));
    let polls_an_hour = run.rest();
    run.change("Upgrade by two minors", FIRST_MINOR + 2, |scene| fleet.upgrade(scene, FIRST_MINOR + 2));
    let full_passes_an_hour = real(run.restart()) / MEAN_FULL_PASS_HOURS;
    let total = polls_an_hour + full_passes_an_hour;
    run.table.row(
        "At rest: Google calls an hour",
        format!(
            "{total:.0} ({polls_an_hour:.0} from the measured polls, {full_passes_an_hour:.0} computed for full passes)"
        ),
    );
}

/// The daily checks of a fleet at rest. Its clusters are empty, so this is what the checks cost beside reading workloads.
pub fn checks() {
    let fleet = Fleet { is_checked: true, ..Fleet::of(scaled(1000)) };
    let table = Table::new(format!("{} clusters with both checks on", fleet.clusters));
    let scene = Scene::on(Plane::start(), operations_of(SHORT_OPERATION));
    let mut run = Run { operator: start_operator(&table, &scene), table, fleet, scene, kubernetes_seen: 0 };
    run.change("Create, and check", FIRST_MINOR, |scene| fleet.create(scene));
    let next_checks = || {
        let field =
            "--output=jsonpath={.items[?(@.status.memory.preflight.basis!='')].status.memory.preflight.nextRead}";
        let times = run.scene.kubectl_here(&["get", CLUSTER, field]);
        times.split_whitespace().map(|time| time.parse::<jiff::Timestamp>().unwrap().as_second()).collect::<Vec<_>>()
    };
    run.table.wait("clusters checked", fleet.clusters, || next_checks().len());
    let mut minutes: Vec<_> = next_checks().into_iter().map(|second| second / 60).collect();
    minutes.sort_unstable();
    let most = |length: i64| minutes.chunk_by(|a, b| a / length == b / length).map(<[_]>::len).max().unwrap_or(0);
    run.table.row("Most daily checks in one minute, and in one hour", format!("{}, {}", most(1), most(60)));
    run.new_kubernetes_calls();
    run.rest();
    run.change("Upgrade by two minors", FIRST_MINOR + 2, |scene| fleet.upgrade(scene, FIRST_MINOR + 2));
}

fn real(count: usize) -> f64 {
    u32::try_from(count).unwrap().into()
}

fn is_poll(call: &Call) -> bool {
    call.method == Method::Get && call.path.ends_with("/clusters")
}

impl Run {
    fn new_kubernetes_calls(&mut self) -> Vec<(String, bool)> {
        let calls = kubernetes_calls(&self.scene.plane).split_off(self.kubernetes_seen);
        self.kubernetes_seen += calls.len();
        calls
    }

    fn new_kubernetes_writes(&mut self) -> String {
        tally(self.new_kubernetes_calls().into_iter().filter_map(|(name, is_write)| is_write.then_some(name)))
    }

    fn google_calls(&self) -> String {
        tally(self.scene.gke().calls().iter().map(method))
    }

    fn change(&mut self, phase: &str, minor: u32, apply: impl FnOnce(&Scene)) {
        self.scene.gke().clear_calls();
        let (began, cpu_before) = (Instant::now(), cpu_time(&self.operator));
        apply(&self.scene);
        let applied = began.elapsed();
        self.fleet.await_ready(&self.table, &self.scene, &self.operator, minor);
        let (took, cpu) = (began.elapsed(), cpu_time(&self.operator).saturating_sub(cpu_before));
        let google = self.google_calls();
        self.fleet.confirm_ready(&self.scene);
        let kubernetes = tally(self.new_kubernetes_calls().into_iter().map(|(name, _)| name));
        let refused = self.scene.gke().counters().refused;
        for (name, figure) in [
            ("time to Ready", format!("{} (applying took {})", seconds(took), seconds(applied))),
            ("operator's CPU", seconds(cpu)),
            ("peak memory so far", memory(&self.operator, "VmHWM")),
            ("Google calls", format!("{google}; {refused} refused")),
            ("Kubernetes calls", kubernetes),
        ] {
            self.table.row(&format!("{phase}: {name}"), figure);
        }
    }

    /// Measures from one poll of a project to its next, and returns the Google calls an hour. A cluster of that project
    /// drifts just after the first, which is the worst moment.
    fn rest(&mut self) -> f64 {
        let polls = || self.scene.gke().calls().iter().filter(|call| is_poll(call)).count();
        self.scene.gke().clear_calls();
        self.table.wait("drift polls", 1, polls);
        let cpu_before = cpu_time(&self.operator);
        let first = self.scene.gke().calls().iter().find(|call| is_poll(call)).unwrap().clone();
        let project = first.path.split('/').nth(1).unwrap();
        let drifter = self.scene.gke().clusters().find(|it| it.name.project() == project).unwrap().name.clone();
        self.scene.gke().patch_cluster(drifter.path(), json!({"resourceLabels": {"team": "other"}})).unwrap();
        let changed_at = jiff::Timestamp::now();

        let (mut cpu, mut kubernetes_writes) = (Duration::ZERO, None);
        let is_second = |call: &Call| call.path == first.path && call.time > first.time;
        self.table.wait("second rounds of polls", 1, || {
            let now = cpu_time(&self.operator).saturating_sub(cpu_before);
            let over = self.scene.gke().calls().iter().any(is_second);
            if !over {
                cpu = now;
            }
            // The audit log has no times, so it is read shortly before the repair adds to it.
            if kubernetes_writes.is_none() && jiff::Timestamp::now().duration_since(first.time).as_secs() >= 50 {
                let calls = kubernetes_calls(&self.scene.plane).split_off(self.kubernetes_seen);
                kubernetes_writes = Some(tally(calls.into_iter().filter_map(|(name, write)| write.then_some(name))));
            }
            over.into()
        });
        self.table.wait("repairs", 1, || self.scene.gke().writes().len());
        let calls = self.scene.gke().calls().to_vec();
        let second = calls.iter().find(|call| is_second(call)).unwrap().time;
        let period = second.duration_since(first.time).as_secs_f64();
        let seen = calls.iter().find(|call| call.path == drifter.path() && call.time >= second).unwrap().time;
        let round: Vec<_> = calls.iter().filter(|call| call.time < second && !is_poll(call)).map(method).collect();
        let polled: HashSet<_> = calls.iter().filter(|call| is_poll(call)).map(|call| &call.path).collect();
        assert_eq!(polled.len(), self.fleet.projects());
        let round: Vec<_> = round.into_iter().chain(polled.iter().map(|_| "clusters.list".to_owned())).collect();

        let an_hour = real(round.len()) * 3600.0 / period;
        self.table.row(&format!("At rest: Google calls in one period of {period:.1} s"), tally(round));
        let seconds_of_polls: Vec<_> =
            calls.iter().filter(|call| is_poll(call)).map(|call| call.time.as_second()).collect();
        let burst = seconds_of_polls.chunk_by(PartialEq::eq).map(<[_]>::len).max();
        self.table.row("At rest: most polls in one second", burst.unwrap_or(0));
        self.table.row("At rest: Kubernetes writes", kubernetes_writes.expect("the period is about a minute"));
        self.table.row("At rest: CPU", format!("{:.2}% of a core", 100.0 * cpu.as_secs_f64() / period));
        self.table.row("At rest: memory", memory(&self.operator, "VmRSS"));
        self.table.row("At rest: drift seen after", seconds(seen.duration_since(changed_at).unsigned_abs()));
        self.table.wait("repairs ended", 1, || self.scene.gke().is_idle().into());
        self.fleet.await_ready(&self.table, &self.scene, &self.operator, FIRST_MINOR);
        self.new_kubernetes_calls();
        an_hour
    }

    /// Returns the Google calls that a full pass over every cluster takes, when no two share an operation list.
    fn restart(&mut self) -> usize {
        self.operator.process.kill().unwrap();
        self.operator.process.wait().unwrap();
        self.scene.gke().clear_calls();
        self.new_kubernetes_calls();
        let began = Instant::now();
        self.operator = start_operator(&self.table, &self.scene);
        self.table.wait("clusters read", self.fleet.clusters, || {
            let gke = self.scene.gke();
            let reads = gke.calls().iter().filter(|call| gke.cluster(&call.path).is_some());
            reads.map(|call| &call.path).collect::<HashSet<_>>().len()
        });
        self.table.wait("passes ended", self.fleet.clusters, || {
            let page = metrics(&self.operator);
            let count =
                page.lines().find_map(|line| line.strip_prefix(r#"gke_operator_reconciles_total{result="ok"} "#));
            count.map_or(0, |count| count.parse().unwrap())
        });
        let (took, cpu) = (began.elapsed(), cpu_time(&self.operator));
        self.fleet.confirm_ready(&self.scene);
        let google_writes = self.scene.gke().counters().writes;
        let kubernetes_writes = self.new_kubernetes_writes();
        for (name, figure) in [
            ("every cluster read and its status current", seconds(took)),
            ("operator's CPU", seconds(cpu)),
            ("peak memory", memory(&self.operator, "VmHWM")),
            ("Google calls", self.google_calls()),
            ("writes to GKE", google_writes.to_string()),
            ("Kubernetes writes", kubernetes_writes),
        ] {
            self.table.row(&format!("Restart: {name}"), figure);
        }
        let own_reads = self
            .scene
            .gke()
            .calls()
            .iter()
            .filter(|call| !call.path.ends_with("/operations") && !is_poll(call))
            .count();
        own_reads + self.fleet.clusters
    }
}
