//! What the API server makes of our two kinds.

use serde_json::{Value, json};

use crate::harness::{CLUSTER, POOL, Scene, cluster, condition, family, pool};

#[track_caller]
fn assert_refused(scene: &Scene, object: &Value, field: &str, words: &str) {
    let refusal = scene.try_apply(object).expect_err(field);
    assert!(refusal.contains(field) && refusal.contains(words), "{field}: {refusal}");
}

#[test]
fn a_bad_spec_is_refused_at_apply_time_with_the_field_named() {
    let scene = Scene::new();
    for (spec, field, words) in [
        (json!({"version": "1.33.x"}), "spec.version", "must be a version such as"),
        (json!({"version": "1"}), "spec.version", "must be a version such as"),
        (json!({"version": 1.3}), "spec.version", "expected string"),
        (json!({"initialClusterVersion": "newest"}), "spec.initialClusterVersion", "must be a version such as"),
        (json!({"project": "a/b"}), "spec.project", "must be a project id"),
        (json!({"location": "-"}), "spec.location", "must be a region or a zone"),
        (json!({"name": "Prod"}), "spec.name", "lower-case"),
        (json!({"name": "a".repeat(41)}), "spec.name", "at most 40"),
        (json!({"deletionPolicy": "Retain"}), "spec.deletionPolicy", "Orphan"),
        (json!({"nodePools": []}), "spec.nodePools", "not declared"),
        (
            json!({"rollout": {"maxConcurrentPools": 0}}),
            "spec.rollout.maxConcurrentPools",
            "greater than or equal to 1",
        ),
    ] {
        assert_refused(&scene, &cluster("c", spec), field, words);
    }
    for (spec, field, words) in [
        (json!({"nodeCount": -1}), "spec.nodeCount", "greater than or equal to 0"),
        (json!({"nodeCount": 1, "autoscaling": {"maxNodeCount": 3}}), "spec.nodeCount", "use initialNodeCount"),
        (json!({"autoscaling": {"minNodeCount": 4, "maxNodeCount": 3}}), "spec.autoscaling.minNodeCount", "above"),
        (json!({"autoscaling": {"maxNodeCount": 3, "totalMaxNodeCount": 9}}), "spec.autoscaling", "exclude"),
        (json!({"downgradeFrom": "1.33", "version": "1.32"}), "spec.downgradeFrom", "must be a full version"),
        (json!({"downgradeFrom": "1.33.5-gke.1"}), "spec.downgradeFrom", "needs a numbered version"),
        (json!({"name": "gke-operator-bootstrap"}), "spec.name", "reserved"),
        (json!({"config": {"machineTyp": "e2-small"}}), "spec.config.machineTyp", "not declared"),
    ] {
        assert_refused(&scene, &pool("c", "a", spec), field, words);
    }
    assert_refused(&scene, &cluster("prod.eu", json!({})), "spec.name", "metadata.name");

    scene.apply(&[cluster("c", json!({})), pool("c", "a", json!({"name": "b"}))]);
    for (object, field) in [
        (cluster("c", json!({"project": "other"})), "spec.project"),
        (cluster("c", json!({"location": "us-west1"})), "spec.location"),
        (cluster("c", json!({"name": "other"})), "spec.name"),
        (pool("c", "a", json!({})), "spec.name"),
        (pool("other", "a", json!({"name": "b"})), "spec.clusterRef.name"),
    ] {
        assert_refused(&scene, &object, field, "immutable");
    }
}

#[test]
fn kubectl_shows_versions_and_an_object_that_the_operator_has_not_seen_is_not_ready() {
    let scene = Scene::new();
    let objects = family("1.33", &["a"], "Orphan");
    scene.apply(&objects);
    for (kind, name) in [(CLUSTER, "c"), (POOL, "a")] {
        assert_eq!(scene.status(kind, name), json!({"observedGeneration": -1}));
    }
    let operator = scene.operator(&[]);
    scene.all_ready(&objects);

    let table = scene.kubectl_here(&["get", "gke"]);
    let rows: Vec<_> = table.lines().map(|row| row.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    let starts = [
        "NAME CHANNEL CONTROL PLANE OLDEST NODE POOLS READY REASON AGE",
        "gkecluster.gke-operator.dev/c REGULAR 1.33.13-gke.1109000 1.33.13-gke.1109000 1/1 True UpToDate",
        "",
        "NAME CLUSTER VERSION READY REASON AGE",
        "gkenodepool.gke-operator.dev/a c 1.33.13-gke.1109000 True UpToDate",
    ];
    assert!(rows.len() == 5 && rows.iter().zip(starts).all(|(row, start)| row.starts_with(start)), "{table}");

    drop(operator);
    scene.edit(CLUSTER, "c", json!({"version": "1.34"}));
    assert_eq!(condition(&scene.get(CLUSTER, "c"), "Ready")["observedGeneration"], 1);
    let wait = ["wait", "--namespace", &scene.namespace, "--for=condition=Ready", "--timeout=0", "gkecluster/c"];
    let refusal = scene.plane.rig.kubectl(&wait, "").unwrap().stderr;
    assert!(refusal.contains("condition not met"), "{refusal}");
}
