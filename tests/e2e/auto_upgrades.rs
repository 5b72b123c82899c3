//! `version: upgrade-target` and `rollout.autoUpgrades: Gated`.

use gke_emulator::{Channel, OperationKind, Version};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::{
    harness::{CLUSTER, POOL, Scene, condition, eventually, pool},
    steps::{V32, V33, establish, freeze, in_seconds, regular, small},
};

fn exclusions(scene: &Scene, cluster: &str) -> Value {
    scene.gke().cluster_json(cluster).unwrap()["maintenancePolicy"]["window"]["maintenanceExclusions"].take()
}

fn days_left(scene: &Scene) -> i64 {
    let end: Timestamp = exclusions(scene, "c")["gke-operator"]["endTime"].as_str().unwrap().parse().unwrap();
    end.duration_since(Timestamp::now()).as_hours() / 24
}

fn set_target(scene: &Scene, version: &str) {
    scene.gke().catalogue_mut().channel_mut(Some(Channel::Regular)).upgrade_target = Version::parse(version).unwrap();
}

/// The emulator's support ends on fixed dates, so this goes by a minor that is far ahead.
fn gated_for_years(scene: &Scene) -> Value {
    scene.gke().offer_version(Channel::Regular, "1.99.1-gke.1").unwrap();
    regular("c", json!({"version": "1.99", "rollout": {"autoUpgrades": "Gated"}}))
}

#[test]
fn the_exclusion_is_renewed_unseen_lapses_without_the_operator_and_goes_with_allow() {
    let scene = Scene::new();
    let operator = scene.operator(&[]);
    establish(&scene, &[small("a", json!({})), gated_for_years(&scene)]);
    assert_eq!(
        (days_left(&scene), &scene.status(CLUSTER, "c")["outlook"]["gatedUntil"]),
        (29, &exclusions(&scene, "c")["gke-operator"]["endTime"])
    );
    eventually(|| operator.fetch("/metrics").1, |page| page.contains("gke_operator_gated_until_timestamp_seconds{"));
    scene.change(CLUSTER, "c", json!({"maintenancePolicy": freeze("NO_MINOR_UPGRADES")}));

    let ready = condition(&scene.get(CLUSTER, "c"), "Ready").clone();
    scene.gke().hold(OperationKind::UpdateCluster);
    let aged = json!({"gke-operator": {"endTime": in_seconds(22 * 86400)}});
    scene.gke().patch_cluster("c", json!({"maintenancePolicy": {"window": {"maintenanceExclusions": aged}}})).unwrap();
    let status = eventually(|| scene.status(CLUSTER, "c"), |status| status["operations"].is_array());
    assert!(status["plan"].is_null() && *condition(&scene.get(CLUSTER, "c"), "Ready") == ready, "{status}");
    scene.gke().release();
    eventually(|| days_left(&scene), |days| *days == 29);
    assert!(exclusions(&scene, "c")["sale"].is_object());

    scene.change(CLUSTER, "c", json!({"rollout": {"autoUpgrades": "Allow"}}));
    assert!(exclusions(&scene, "c")["gke-operator"].is_null() && exclusions(&scene, "c")["sale"].is_object());
    scene.change(CLUSTER, "c", json!({"rollout": {"autoUpgrades": "Gated"}}));
    drop(operator);
    let pause_after = |days: i64| {
        let path = format!("/v1/{}:fetchClusterUpgradeInfo", scene.gke().cluster("c").unwrap().name.path());
        let request = gke_emulator::Request::get(path);
        scene.gke().clone().handle(Timestamp::now() + SignedDuration::from_hours(24 * days), request).body["autoUpgradeStatus"].take()
    };
    assert_eq!([28, 30].map(pause_after), [json!(["MINOR_UPGRADE_PAUSED"]), json!(["ACTIVE"])]);
}

#[test]
fn a_new_target_goes_through_the_waves_with_no_edit() {
    let scene = Scene::new();
    set_target(&scene, V32);
    let _operator = scene.operator(&[]);
    let mut dev = regular("dev", json!({"version": "upgrade-target", "rollout": {"autoUpgrades": "Gated"}}));
    dev["metadata"]["labels"] = json!({"stage": "dev"});
    let after = json!({"clusterSelector": {"matchLabels": {"stage": "dev"}}, "soak": "5s"});
    let prod = regular("c", json!({"version": "upgrade-target", "rollout": {"autoUpgrades": "Gated", "after": after}}));
    establish(&scene, &[pool("dev", "d", json!({})), small("a", json!({})), dev, prod]);
    assert_eq!(scene.status(POOL, "a")["version"], V32);

    scene.gke().hold(OperationKind::UpgradeNodes);
    set_target(&scene, V33);
    scene.running("dev", OperationKind::UpgradeNodes);
    assert_eq!(scene.says(CLUSTER, "c", &format!("to soak the channel's target, {V33}"))["status"], "True");
    scene.gke().release();
    scene.pool_reaches("a", V33);

    let gke = scene.gke();
    let upgrades: Vec<_> = gke.operations().iter().filter(|it| it.versions.is_some()).collect();
    assert_eq!(upgrades.iter().map(|it| it.cluster.is_named("dev")).collect::<Vec<_>>(), [true, true, false, false]);
    assert!(upgrades[2].start.duration_since(upgrades[1].end.unwrap()).as_secs() >= 5);
}

#[test]
fn the_fleet_example_builds_into_three_stages_whose_pools_refer_to_their_own_clusters() {
    let scene = Scene::on(crate::harness::Plane::shared(), gke_emulator::Config::default());
    let _operator = scene.operator(&[]);
    scene.kubectl_here(&["apply", "-k", concat!(env!("CARGO_MANIFEST_DIR"), "/examples/fleet")]);
    for stage in ["dev", "staging", "prod"] {
        let (cluster, pool) = (format!("{stage}-main"), format!("{stage}-general"));
        scene.ready(POOL, &pool);
        scene.wait_for(CLUSTER, &cluster, "Upgradeable", "True", None);
        scene.ready(CLUSTER, &cluster);
        assert_eq!(scene.get(POOL, &pool)["spec"]["clusterRef"]["name"], cluster);
        assert_eq!(scene.status(POOL, &pool)["poolName"], "general");
    }
}
