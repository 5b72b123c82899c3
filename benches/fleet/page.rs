//! `status -o html` for a fleet in the middle of its second wave. The pages are kept, to be looked at.

use std::{path::Path, time::Instant};

use gke_emulator::{Config, OperationKind::UpgradeNodes};
use serde_json::{Value, json};

use crate::{
    fleet::start_operator,
    harness::{CLUSTER, Plane, Scene, cluster, pool},
    measure::{Table, seconds},
};

const STAGES: [&str; 3] = ["dev", "staging", "prod"];

pub fn run() {
    let mut table = Table::new("The fleet's page");
    for size in [3, 300] {
        let mut scene = Scene::on(Plane::start(), Config::default());
        "platform".clone_into(&mut scene.namespace);
        scene.plane.create_namespace(&scene.namespace);
        let _operator = start_operator(&table, &scene);
        let names = STAGES.map(|stage| (1..=size / 3).map(|index| format!("{stage}-{index}")).collect::<Vec<_>>());
        let all =
            STAGES.iter().zip(&names).flat_map(|(stage, names)| names.iter().flat_map(|name| family(stage, name)));
        scene.converge(&all.collect::<Vec<_>>());
        let raise = |name: &String| scene.edit(CLUSTER, name, json!({"version": "1.35"}));
        names[0].iter().for_each(raise);
        names[0].iter().for_each(|name| scene.ready(CLUSTER, name));
        scene.gke().hold(UpgradeNodes);
        names[1..].iter().flatten().for_each(raise);
        names[1].iter().for_each(|name| drop(scene.reconciling(CLUSTER, name, "WaitingForApproval")));
        let command = |line: &str| {
            let mut command = scene.command();
            command
                .env("KUBECONFIG", scene.plane.rig.kubeconfig())
                .args(line.split(' '))
                .args(["-n", &scene.namespace]);
            gke_rig::run(command, "").unwrap().success().unwrap()
        };
        command("approve -l stage=staging --yes");
        table.wait("pools rolling", (size / 3).min(10), || {
            scene
                .gke()
                .operations()
                .iter()
                .filter(|operation| operation.kind == UpgradeNodes && !operation.is_done())
                .count()
        });

        let began = Instant::now();
        let page = command("status -o html");
        table.row(&format!("{size} clusters"), format!("{}, {} KiB", seconds(began.elapsed()), page.len() / 1024));
        std::fs::write(Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("fleet-{size}.html")), page).unwrap();
    }
}

fn family(stage: &str, name: &str) -> [Value; 3] {
    let after = |stage: &str, soak: &str| json!({"clusterSelector": {"matchLabels": {"stage": stage}}, "soak": soak, "maxConcurrent": 10});
    let rollout = match stage {
        "dev" => json!({}),
        "staging" => json!({"after": after("dev", "0s"), "approval": "Manual"}),
        _ => json!({"after": after("staging", "2h")}),
    };
    let spec = json!({"project": format!("acme-{stage}"), "version": "1.34", "releaseChannel": {"channel": "REGULAR"}, "rollout": rollout});
    let mut object = cluster(name, spec);
    object["metadata"]["labels"] = json!({"stage": stage});
    let [system, web] =
        ["system", "web"].map(|own| pool(name, &format!("{name}-{own}"), json!({"name": own, "nodeCount": 2})));
    [system, web, object]
}
