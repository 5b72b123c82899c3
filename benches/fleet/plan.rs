//! `gke-operator plan` over a folder with one file a cluster, and the other commands.

mod commands;

use std::{
    fs,
    time::{Duration, Instant},
};

use crate::{
    fleet::{FIRST_MINOR, Fleet, POOLS, start_operator},
    harness::{Plane, Scene},
    measure::{SHORT_OPERATION, Table, empty_folder, method, operations_of, scaled, seconds, tally},
};

const RUNS: usize = 3;

pub fn run() {
    plan();
    commands::run();
}

fn plan() {
    let fleet = Fleet::of(scaled(100));
    let mut table = Table::new(format!("`plan` for {} clusters, {} pools", fleet.clusters, fleet.clusters * POOLS));
    let scene = Scene::on(Plane::shared(), operations_of(SHORT_OPERATION));
    let operator = start_operator(&table, &scene);
    fleet.create(&scene);
    fleet.await_ready(&table, &scene, &operator, FIRST_MINOR);
    drop(operator);
    // The sizes of a cluster that has only just been created are not read, which would flatter the figures.
    std::thread::sleep(Duration::from_secs(30));

    for (case, minor, exit_code) in [("No change", FIRST_MINOR, 0), ("Two minors to go", FIRST_MINOR + 2, 2)] {
        let folder = empty_folder("plan");
        for index in 0..fleet.clusters {
            let documents = fleet.family(index, minor).into_iter().map(|mut object| {
                object["metadata"]["namespace"] = scene.namespace.clone().into();
                serde_saphyr::to_string(&object).unwrap()
            });
            let file = folder.join(format!("{}.yaml", Fleet::name(index)));
            fs::write(file, documents.collect::<Vec<_>>().join("---\n")).unwrap();
        }
        let mut times = [(); RUNS].map(|()| {
            scene.gke().clear_calls();
            let began = Instant::now();
            let output = scene.command().args(["plan", "-f"]).arg(&folder).output().unwrap();
            assert_eq!(output.status.code(), Some(exit_code), "{}", String::from_utf8_lossy(&output.stderr));
            began.elapsed()
        });
        times.sort_unstable();
        table.row(&format!("{case}: median of {RUNS} runs"), seconds(times[RUNS / 2]));
        table.row(&format!("{case}: Google calls"), tally(scene.gke().calls().iter().map(method)));
    }
}
