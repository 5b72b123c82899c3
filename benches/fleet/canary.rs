//! What the pauses cost a healthy roll of 50 nodes, under the workloads of `../shared/workloads`.

use std::{thread, time::Duration};

use gke_emulator::{Nodes, OperationKind::UpgradeNodes};
use serde_json::json;

use crate::{
    harness::{
        CLUSTER, RUNTIME, cluster, condition,
        corpus::{Corpus, usual_fate},
        pool,
    },
    measure::{Table, seconds},
    verify,
};

/// A minute of the defaults is a second and a half here.
const NODE: Duration = Duration::from_secs(6);
const SETTLE: Duration = Duration::from_millis(7500);
const TIMEOUT: Duration = Duration::from_secs(15);

pub fn run() {
    let mut table = Table::new("A healthy roll of 50 nodes");
    let [(plain, _), (paced, pauses)] =
        [false, true].map(|canary| thread::spawn(move || roll(canary))).map(|it| it.join().unwrap());
    table.row("With `canary: false`", seconds(plain));
    table.row("With the canary", seconds(paced));
    table.row("Pauses", pauses.to_string());
    table.row(
        "Less one `settle`, against no canary",
        format!("{:.2} times", paced.saturating_sub(SETTLE).div_duration_f64(plain)),
    );
}

/// Returns the time from the roll's start to its end, and how often it was paused.
fn roll(canary: bool) -> (Duration, usize) {
    let (scene, _operator, _) = verify::start();
    scene.plane.rig.start_workload_controllers().unwrap();
    let nodes = Nodes::start(&scene.emulator, "c", scene.plane.rig.kubeconfig(), |pod, _| usual_fate(pod));
    let _nodes = RUNTIME.block_on(nodes).unwrap();
    let time = |duration: Duration| format!("{}s", duration.as_secs_f64().ceil());
    let verify = json!({"settle": time(SETTLE), "timeout": time(TIMEOUT), "canary": canary});
    // The projects have budgets that never let go, and work that never ends.
    let rollout = json!({"verify": verify, "preflight": {"enabled": false}});
    scene.converge(&[
        pool("c", "a", json!({"nodeCount": 50})),
        cluster("c", json!({"location": "us-east4-a", "version": "1.32", "rollout": rollout})),
    ]);
    let mut corpus = Corpus::load(&scene);
    scene.gke().config.node_time = NODE;
    scene.gke().config.drain_limit = NODE / 2;
    scene.edit(CLUSTER, "c", json!({"version": "1.33"}));
    let end = corpus.run_until(|cluster| {
        let is_current = cluster["status"]["observedGeneration"] == cluster["metadata"]["generation"];
        (is_current && condition(cluster, "Ready")["status"] == "True")
            || condition(cluster, "Verified")["status"] == "False"
    });
    assert_eq!(condition(&end, "Ready")["status"], "True", "{}", condition(&end, "Ready"));
    let gke = scene.gke();
    let rolls: Vec<_> = gke.operations().iter().filter(|operation| operation.kind == UpgradeNodes).collect();
    (rolls[rolls.len() - 1].end.unwrap().duration_since(rolls[0].start).unsigned_abs(), rolls.len() - 1)
}
