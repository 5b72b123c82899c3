//! `replacement: CreateBeforeDelete`.

use gke_emulator::{Failure, OperationKind::CreateNodePool, Operations};
use kube::api::{Patch, PatchParams};
use serde_json::json;

use crate::{
    harness::{CLUSTER, Operator, POOL, RUNTIME, Scene, eventually, pool},
    steps::{assert_stops_at, await_writes, establish, freeze, regular},
};

/// Pool `a` has grown to five nodes a zone, and has a label that its spec does not name.
fn grown() -> (Scene, Operator) {
    let scene = Scene::new();
    let operator = scene.operator(&[]);
    let spec = json!({"autoscaling": {"minNodeCount": 1, "maxNodeCount": 9}, "replacement": "CreateBeforeDelete"});
    establish(&scene, &[pool("c", "a", spec), regular("c", json!({}))]);
    scene.gke().autoscale("c", "a", 5).unwrap();
    scene.gke().patch_pool("c", "a", json!({"config": {"labels": {"set-by": "hand"}}})).unwrap();
    (scene, operator)
}

fn ask_for_spot(scene: &Scene) {
    scene.edit(POOL, "a", json!({"config": {"spot": true}}));
}

fn live_pools(scene: &Scene) -> Vec<String> {
    scene.gke().cluster("c").unwrap().pools.iter().map(|pool| pool.name.clone()).collect()
}

#[track_caller]
fn assert_replaced_once(scene: &Scene) {
    scene.ready(POOL, "a");
    scene.full_pass("c");
    let writes = scene.writes();
    assert!(writes[0].starts_with("POST clusters/c/nodePools {"), "{writes:?}");
    let respect_budgets = r#"PUT clusters/c/nodePools/a {"nodeDrainConfig":{"respectPdbDuringNodePoolDeletion":true}}"#;
    assert_eq!(writes[1..], [respect_budgets, "DELETE clusters/c/nodePools/a"]);

    let name = scene.status(POOL, "a")["poolName"].as_str().unwrap().to_owned();
    assert!(name.starts_with("a-"), "{name}");
    assert_eq!(live_pools(scene), [&*name]);
    let gke = scene.gke();
    let successor = &gke.cluster("c").unwrap().pools[0];
    let config = &successor.settings()["config"];
    assert_eq!((&config["spot"], &config["labels"]["set-by"]), (&json!(true), &json!("hand")));
    assert_eq!(successor.zones.iter().map(|(_, size)| *size).collect::<Vec<_>>(), [5, 5, 5]);
    let [.., create, _, delete] = gke.operations() else { panic!("too few operations") };
    assert!(create.end.unwrap() <= delete.start);
}

#[test]
fn a_successor_needs_leave_and_the_window_and_takes_the_old_pools_live_settings_and_size() {
    let (scene, _operator) = grown();
    scene.gke().patch_cluster("c", json!({"maintenancePolicy": freeze("NO_UPGRADES")})).unwrap();
    scene.edit(POOL, "a", json!({"replacement": "Never"}));
    ask_for_spot(&scene);
    assert!(scene.stalled(POOL, "a", "ImmutableField").contains("config.spot"));
    scene.edit(POOL, "a", json!({"replacement": "CreateBeforeDelete"}));
    scene.reconciling(POOL, "a", "WaitingForWindow");
    assert_stops_at(&scene, "c", &[]);

    scene.gke().patch_cluster("c", json!({"maintenancePolicy": null})).unwrap();
    assert_replaced_once(&scene);
}

#[test]
fn a_replacement_resumes_after_a_kill_and_lost_status_during_and_after_each_step() {
    for step_ends_first in [false, true] {
        let (scene, mut operator) = grown();
        scene.gke().hold(Operations::any());
        ask_for_spot(&scene);
        for sent in 1..=3 {
            await_writes(&scene, sent);
            drop(operator);
            for (kind, name) in [(CLUSTER, "c"), (POOL, "a")] {
                let (api, wipe) = (scene.plane.api(kind, &scene.namespace), Patch::Merge(json!({"status": null})));
                RUNTIME.block_on(api.patch_status(name, &PatchParams::default(), &wipe)).unwrap();
            }
            let end_step = || {
                let ended = || {
                    let mut gke = scene.gke();
                    gke.step();
                    gke.operations()[sent].end
                };
                eventually(ended, Option::is_some);
            };
            if step_ends_first {
                end_step();
                operator = scene.operator(&[]);
            } else {
                operator = scene.operator(&[]);
                scene.wait_for(POOL, "a", "Reconciling", "True", None);
                scene.full_pass("c");
                assert_eq!(scene.writes().len(), sent, "{:?}", scene.writes());
                end_step();
            }
        }
        assert_replaced_once(&scene);
    }
}

#[test]
fn the_old_pool_stays_when_its_successor_fails_and_reverting_removes_only_the_successor() {
    let (scene, _operator) = grown();
    scene.gke().fail_next(CreateNodePool, Failure::Generic("no such image".into()));
    ask_for_spot(&scene);
    eventually(|| scene.status(POOL, "a")["conditions"].to_string(), |text| text.contains("no such image"));
    scene.full_pass("c");
    assert_eq!(scene.writes().len(), 1, "{:?}", scene.writes());
    assert_eq!(scene.status(POOL, "a")["poolName"], "a");
    scene.wait_for(POOL, "a", "Available", "True", None);
    scene.wait_for(POOL, "a", "Ready", "False", None);

    let successor = live_pools(&scene).remove(1);
    scene.edit(POOL, "a", json!({"config": {"spot": false}}));
    scene.ready(POOL, "a");
    assert_eq!(scene.writes()[1..], [format!("DELETE clusters/c/nodePools/{successor}")]);
    assert_eq!(live_pools(&scene), ["a"]);
}
