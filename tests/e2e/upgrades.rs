//! Nodes converge with the control plane.

use gke_emulator::OperationKind::{UpgradeMaster, UpgradeNodes};
use serde_json::json;

use crate::harness::{CLUSTER, POOL, Scene, cluster, pool};

#[test]
fn four_minors_in_one_edit_take_four_control_plane_steps_and_two_rolls_a_pool() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    scene.apply(&[
        pool("c", "a", json!({"nodeCount": 1})),
        pool("c", "b", json!({"autoscaling": {"minNodeCount": 1, "maxNodeCount": 3}})),
        cluster("c", json!({"version": "1.30", "releaseChannel": {"channel": "regular"}})),
    ]);
    scene.ready(CLUSTER, "c");
    assert_eq!(scene.writes().len(), 1, "{:?}", scene.writes());

    scene.edit(CLUSTER, "c", json!({"version": "1.34"}));
    scene.ready(CLUSTER, "c");

    // The first Ready for this generation is the end.
    let gke = scene.gke();
    assert!(gke.is_idle());
    let upgrades = gke.operations().iter().filter(|it| matches!(it.kind, UpgradeMaster | UpgradeNodes));
    let path =
        upgrades.map(|it| format!("{} {}", it.pool.as_deref().unwrap_or("cluster"), it.versions.unwrap().1.minor));
    let expected = ["cluster 31", "cluster 32", "a 32", "b 32", "cluster 33", "cluster 34", "a 34", "b 34"];
    assert_eq!(path.collect::<Vec<_>>(), expected);
    assert_eq!((gke.greatest_skew(), gke.refused().len()), (2, 0));
    drop(gke);
    scene.ready(POOL, "b");
}
