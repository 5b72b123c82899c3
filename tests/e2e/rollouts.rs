//! Which pools roll, in what order, and how many at a time.

use gke_emulator::{OperationKind::UpgradeNodes, Operations};
use serde_json::json;

use crate::{
    harness::{CLUSTER, Scene},
    steps::{V32, V33, assert_stops_at, await_writes, control_plane_to, establish, pool_to, regular, small},
};

#[test]
fn a_lower_order_rolls_first_and_no_more_pools_at_a_time_than_allowed() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    let mut objects = ["a", "b", "d"].map(|name| small(name, json!({}))).to_vec();
    objects.push(small("z", json!({"rolloutOrder": -1})));
    objects.push(regular("c", json!({"rollout": {"maxConcurrentPools": 2}})));
    establish(&scene, &objects);
    let expected: Vec<_> =
        [control_plane_to("c", V33)].into_iter().chain(["z", "a", "b", "d"].map(|name| pool_to(name, V33))).collect();
    let hold_only = |pools: &[&str]| {
        let mut gke = scene.gke();
        gke.release();
        for pool in pools {
            gke.hold(Operations::of(UpgradeNodes).on_pool(pool));
        }
    };

    hold_only(&["z"]);
    scene.edit(CLUSTER, "c", json!({"version": "1.33"}));
    assert_stops_at(&scene, "c", &expected[..2]);
    hold_only(&["a", "b"]);
    assert_stops_at(&scene, "c", &expected[..4]);
    hold_only(&[]);
    scene.ready(CLUSTER, "c");
    assert_eq!(scene.writes(), expected);
}

#[test]
fn a_pool_with_no_object_is_listed_and_left_alone_until_follow_raises_its_version() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    establish(&scene, &[small("a", json!({})), regular("c", json!({}))]);
    scene.gke().seed_pool("c", json!({"name": "stranger", "initialNodeCount": 2})).unwrap();
    scene.edit(CLUSTER, "c", json!({"version": "1.33"}));
    scene.ready(CLUSTER, "c");
    assert_stops_at(&scene, "c", &[control_plane_to("c", V33), pool_to("a", V33)]);
    let listed =
        json!([{"name": "a", "version": V33, "managed": true}, {"name": "stranger", "version": V32, "managed": false}]);
    assert_eq!(scene.status(CLUSTER, "c")["nodePools"], listed);

    scene.edit(CLUSTER, "c", json!({"rollout": {"undeclaredPools": "Follow"}}));
    await_writes(&scene, 3);
    scene.wait_for(CLUSTER, "c", "Converged", "True", None);
    assert_eq!(scene.writes()[2..], [pool_to("stranger", V33)]);
    assert_eq!(scene.status(CLUSTER, "c")["oldestNodeVersion"], V33);
}
