//! Updates of the release channel, autoscaling and node counts.

use gke_emulator::Config;
use gke_emulator::Switch;
use serde_json::{Value, json};

use crate::harness::{CLUSTER, POOL, Plane, Scene, cluster, eventually, example, family, pool};

fn nodes(scene: &Scene, cluster: &str) -> u32 {
    scene.gke().cluster(cluster).unwrap().pools[0].size()
}

#[test]
fn dropping_the_version_to_join_a_channel_is_one_update_and_no_upgrade() {
    for unset in [None, Some(""), Some("-")] {
        let scene = Scene::new();
        let _operator = scene.operator(&[]);
        let (mut before, mut after) = (example("join-a-channel"), example("join-a-channel"));
        before[0]["spec"]["version"] = "1.33".into();
        before[0]["spec"]["releaseChannel"]["channel"] = "UNSPECIFIED".into();
        scene.converge(&before);

        after[0]["spec"].as_object_mut().unwrap().extend(unset.map(|unset| ("version".to_owned(), unset.into())));
        scene.converge(&after);
        let update = r#"PUT clusters/enrolled {"update":{"desiredReleaseChannel":{"channel":"REGULAR"}}}"#;
        assert_eq!(scene.writes()[1..], [update]);
        assert_eq!(scene.status(CLUSTER, "enrolled")["channel"], "REGULAR");
        scene.assert_history(&["CreateCluster", "UpdateCluster"]);
    }
}

#[test]
fn an_autoscaled_pool_starts_at_its_minimum_and_is_never_resized() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    let objects = example("autoscaled-pool");
    scene.converge(&objects);
    assert_eq!(nodes(&scene, "elastic"), 1);

    scene.gke().autoscale("elastic", "elastic", 7).unwrap();
    scene.full_pass("elastic");
    assert_eq!(scene.get(POOL, "elastic")["spec"], objects[1]["spec"]);
    scene.change(POOL, "elastic", json!({"autoscaling": {"maxNodeCount": 20}}));
    let live = || scene.gke().pool_json("elastic", "elastic").unwrap()["autoscaling"].take();
    assert_eq!(
        [&live()["enabled"], &live()["minNodeCount"], &live()["maxNodeCount"]],
        [&json!(true), &json!(1), &json!(20)]
    );

    scene.change(
        POOL,
        "elastic",
        json!({"autoscaling": {"enabled": false, "minNodeCount": null, "maxNodeCount": null}}),
    );
    scene.full_pass("elastic");
    assert_eq!((&live()["enabled"], nodes(&scene, "elastic")), (&Value::Null, 7));
    assert_eq!(scene.writes().len(), 3, "{:?}", scene.writes());
    assert!(scene.gke().refused().is_empty());
}

#[test]
fn a_node_count_is_enforced_in_each_zone_down_to_zero() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    scene.converge(&family("1.33", &["a"], "Orphan"));
    scene.change(POOL, "a", json!({"nodeCount": 2}));
    assert_eq!(nodes(&scene, "c"), 6);

    // Someone resizes it by hand.
    scene.gke().autoscale("c", "a", 5).unwrap();
    eventually(|| nodes(&scene, "c"), |nodes| *nodes == 6);
    scene.change(POOL, "a", json!({"nodeCount": 0}));
    assert_eq!(nodes(&scene, "c"), 0);
    let resize = |count| format!(r#"POST clusters/c/nodePools/a:setSize {{"nodeCount":{count}}}"#);
    assert_eq!(scene.writes()[1..], [2, 2, 0].map(resize));
}

#[test]
fn a_pool_that_gke_refuses_shows_its_words_and_is_sent_again_only_on_a_retry() {
    let mut config = Config::synthetic();
    config.switches.set(Switch::ChannelsForceManagement, true);
    let scene = Scene::on(Plane::shared(), config);
    let _operator = scene.operator(&[]);
    scene.converge(&[pool("c", "a", json!({})), cluster("c", json!({}))]);

    scene.apply(&[pool("c", "b", json!({"management": {"autoUpgrade": false}}))]);
    let message = scene.stalled(POOL, "b", "InvalidRequest");
    let refusals = || scene.gke().refused();
    assert!(message.contains(refusals()[0].error.as_ref().unwrap()), "{message}");
    scene.event("Warning InvalidRequest", "pool b");
    scene.full_pass("c");
    assert_eq!(refusals().len(), 1);

    scene.annotate(POOL, "b", "retry", Some("1"));
    eventually(refusals, |refusals| refusals.len() == 2);
    scene.change(POOL, "b", json!({"management": null}));
    assert_eq!(scene.history(), ["CreateCluster", "CreateNodePool b"]);
}
