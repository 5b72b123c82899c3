//! `status`, `history` and the verbs over a thousand clusters that wait for approval.
//!
//! The operator writes one cluster's statuses, and the others get copies. It does not run while the commands are timed.

use std::time::{Duration, Instant};

use futures::{StreamExt, stream};
use kube::api::{Patch, PatchParams};
use serde_json::{Value, json};

use crate::{
    fleet::{FIRST_MINOR, Fleet, POOLS, start_operator},
    harness::{CLUSTER, Plane, RUNTIME, Scene},
    measure::{SHORT_OPERATION, Table, operations_of, scaled, seconds},
};

const RUNS: usize = 3;
/// Clusters with one value of the label `stage`.
const STAGE: usize = 20;

pub fn run() {
    let fleet = Fleet::of(scaled(1000));
    let mut table = Table::new(format!("Commands over {} clusters, {} pools", fleet.clusters, fleet.clusters * POOLS));
    let scene = Scene::on(Plane::start(), operations_of(SHORT_OPERATION));
    let statuses = waiting_statuses(&table, &scene, fleet);
    table.say("storing the fleet");
    RUNTIME.block_on(stream::iter(0..fleet.clusters).for_each_concurrent(8, async |index| {
        for (object, status) in family(fleet, index, FIRST_MINOR + 1).iter().zip(&statuses) {
            store(&scene, object, status).await;
        }
    }));

    let time = |line: &str, expected: &str| {
        let began = Instant::now();
        let output = scene.command().args(line.split(' ')).args(["-n", &scene.namespace]).output().unwrap();
        let (took, printed) = (began.elapsed(), String::from_utf8_lossy(&output.stdout));
        assert!(
            output.status.success() && printed.contains(expected),
            "{printed}{}",
            String::from_utf8_lossy(&output.stderr)
        );
        took
    };
    // Each run of a verb has a stage of its own, or it would find nothing to do.
    let (last, all) = (Fleet::name(fleet.clusters - 1), format!(" {} clusters.", fleet.clusters));
    for (line, expected) in [
        ("status", &*last),
        ("status --summary stage", "Approval"),
        ("status -o json", &last),
        ("history", "STARTED"),
        ("approve --all --dry-run", "UpgradePool"),
        ("approve -l stage=sRUN --yes", "Approved"),
        ("hold -l stage=sRUN --yes", "Held"),
        ("release -l stage=sRUN --yes", "Released"),
        ("rollback -l stage=sRUN --yes", "Ordered"),
        ("hold --all --reason rRUN --yes", &all),
    ] {
        let mut times: [Duration; RUNS] =
            std::array::from_fn(|run| time(&line.replace("RUN", &run.to_string()), expected));
        times.sort_unstable();
        let name = line.replace("stage=sRUN", &format!("[{STAGE} clusters]")).replace(" --reason rRUN", "");
        table.row(&format!("`{name}`: median of {RUNS} runs"), seconds(times[RUNS / 2]));
    }
}

fn family(fleet: Fleet, index: usize, minor: u32) -> Vec<Value> {
    let mut objects = fleet.family(index, minor);
    objects[0]["metadata"]["labels"] = json!({"stage": format!("s{}", index / STAGE)});
    objects[0]["spec"]["rollout"] = json!({"approval": "Manual"});
    objects
}

/// Those of the first cluster and its pools, with a full history and an upgrade planned.
fn waiting_statuses(table: &Table, scene: &Scene, fleet: Fleet) -> Vec<Value> {
    let (_operator, name) = (start_operator(table, scene), Fleet::name(0));
    let objects = family(fleet, 0, FIRST_MINOR);
    scene.converge(&objects);
    scene.apply(&family(fleet, 0, FIRST_MINOR + 1));
    scene.reconciling(CLUSTER, &name, "WaitingForApproval");
    scene.full_pass(&name);
    let status = |it: &Value| scene.status(it["kind"].as_str().unwrap(), it["metadata"]["name"].as_str().unwrap());
    let mut statuses: Vec<_> = objects.iter().map(status).collect();
    // As long as it gets.
    let step = json!({
        "action": "UpgradePool", "target": "nodePool/general", "from": "1.31.14-gke.1000000", "to": "1.32.11-gke.1211000",
        "startTime": "2030-01-01T00:00:00Z", "endTime": "2030-01-01T00:40:00Z", "result": "Succeeded", "startedBy": "Operator",
        "operation": "operation-1893456000000-0123abcd-0123-abcd-0123-0123456789ab",
    });
    statuses[0]["history"] = vec![step; 20].into();
    statuses
}

async fn store(scene: &Scene, object: &Value, status: &Value) {
    let api = scene.plane.api(object["kind"].as_str().unwrap(), &scene.namespace);
    let name = object["metadata"]["name"].as_str().unwrap();
    let stored = api.patch(name, &PatchParams::apply("test"), &Patch::Apply(object)).await.unwrap();
    let mut status = status.clone();
    status["observedGeneration"] = stored.metadata.generation.into();
    api.patch_status(name, &PatchParams::default(), &Patch::Merge(json!({"status": status}))).await.unwrap();
}
