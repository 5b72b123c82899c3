//! The time that the operator adds between operations.

use std::time::{Duration, Instant};

use gke_emulator::OperationKind::{UpgradeMaster, UpgradeNodes};

use crate::{
    fleet::{FIRST_MINOR, Fleet, start_operator},
    harness::{Operator, Plane, Scene},
    measure::{SHORT_OPERATION, Table, memory, operations_of, seconds},
};

fn created(table: &Table, fleet: Fleet) -> (Scene, Operator) {
    let scene = Scene::on(Plane::shared(), operations_of(SHORT_OPERATION));
    let operator = start_operator(table, &scene);
    fleet.create(&scene);
    fleet.await_ready(table, &scene, &operator, FIRST_MINOR);
    (scene, operator)
}

pub fn ten_clusters() {
    // A project each, so that no cluster learns of its operation's end from another's poll.
    let (mut table, fleet) = (Table::new("Ten clusters"), Fleet { clusters: 10, per_project: 1, is_checked: false });
    let (scene, operator) = created(&table, fleet);
    table.row("Memory once Ready", memory(&operator, "VmRSS"));

    // The operator polls more slowly once an operation is 120 s old.
    for (minor, length) in [(FIRST_MINOR + 1, 6), (FIRST_MINOR + 2, 125)] {
        scene.gke().hold(UpgradeMaster);
        // They start apart and end together, and so at ten different points between two polls.
        for index in 0..fleet.clusters {
            scene.apply(&[fleet.cluster(index, minor)]);
            std::thread::sleep(Duration::from_millis(370));
        }
        let running = || scene.gke().operations().iter().filter(|it| it.end.is_none()).count();
        table.wait("upgrades started", fleet.clusters, running);
        table.say(format_args!("holding the upgrades for {length} s"));
        std::thread::sleep(Duration::from_secs(length));
        scene.gke().release();
        fleet.await_ready(&table, &scene, &operator, minor);

        let gke = scene.gke();
        let steps = || gke.operations().iter().filter(|it| it.versions.is_some_and(|(_, to)| to.minor == minor));
        let mut gaps: Vec<_> = (steps().filter(|step| step.kind == UpgradeMaster))
            .map(|step| {
                let next = steps().find(|next| next.kind == UpgradeNodes && next.cluster.path() == step.cluster.path());
                next.unwrap().start.duration_since(step.end.unwrap()).unsigned_abs()
            })
            .collect();
        gaps.sort_unstable();
        table.row(
            &format!("From the end of an operation of over {length} s to the next step"),
            format!("median {}, longest {}", seconds(gaps[gaps.len() / 2]), seconds(gaps[gaps.len() - 1])),
        );
    }
    table.row("Peak memory", memory(&operator, "VmHWM"));
}

pub fn upgrade() {
    let (mut table, fleet) = (Table::new("A two-minor upgrade of 30 s operations"), Fleet::of(1));
    let (scene, operator) = created(&table, fleet);
    for kind in [UpgradeMaster, UpgradeNodes] {
        scene.gke().set_duration(kind, Duration::from_secs(30));
    }
    let began = Instant::now();
    fleet.upgrade(&scene, FIRST_MINOR + 2);
    fleet.await_ready(&table, &scene, &operator, FIRST_MINOR + 2);
    let took = began.elapsed();
    fleet.confirm_ready(&scene);

    let gke = scene.gke();
    let upgrades = gke.operations().iter().filter(|it| it.versions.is_some());
    let lengths: Vec<_> = upgrades.map(|it| it.end.unwrap().duration_since(it.start).unsigned_abs()).collect();
    let sum: Duration = lengths.iter().sum();
    table.row(&format!("Sum of its {} operations", lengths.len()), seconds(sum));
    table.row("From the edit to Ready", seconds(took));
    table.row("Ratio", format!("{:.3}", took.div_duration_f64(sum)));
}
