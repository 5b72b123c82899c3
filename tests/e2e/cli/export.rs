//! Exported manifests are short, are accepted, and change nothing.

use std::{fs, path::Path, sync::Arc};

use axum::{
    Router,
    http::{StatusCode, Uri},
};
use gke_emulator::{ALWAYS, Calls, Fault};
use serde_json::{Value, json};

use super::{command, emulator, exiting, refusal, run};
use crate::harness::{CLUSTER, POOL, PROJECT, REGION, RUNTIME, Scene};

/// Through kubectl, whose reading of YAML is the one that counts.
fn apply(scene: &Scene, manifests: &str) {
    let args = ["apply", "--server-side", "--validate=strict", "-n", &scene.namespace, "-f", "-"];
    scene.plane.rig.kubectl(&args, manifests).unwrap().success().unwrap();
}

fn fleet() -> [Value; 3] {
    let tuned = json!({
        "name": "b-c",
        "autoscaling": {"enabled": true, "minNodeCount": 0, "maxNodeCount": 5},
        "locations": ["us-east4-a"],
        "management": {"autoRepair": true, "autoUpgrade": false},
        "upgradeSettings": {"maxSurge": 1, "maxUnavailable": 2},
        "config": {
            "machineType": "n2-standard-8",
            "diskSizeGb": 200,
            "labels": {"on": "yes", "number": "010", "version": "1.30"},
            "taints": [{"key": "dedicated", "value": "true", "effect": "NO_SCHEDULE"}],
        },
    });
    let provisioned =
        json!({"name": "nap-1", "autoscaling": {"enabled": true, "autoprovisioned": true, "maxNodeCount": 9}});
    [
        json!({
            "name": "a",
            "currentMasterVersion": "1.33",
            "resourceLabels": {"team": "web", "goog-terraform-provisioned": "true"},
            "workloadIdentityConfig": {"workloadPool": "acme.svc.id.goog"},
            "masterAuthorizedNetworksConfig": {"enabled": true, "cidrBlocks": [{"cidrBlock": "192.0.2.0/24"}]},
            "maintenancePolicy": {"window": {"dailyMaintenanceWindow": {"startTime": "03:00"}}},
            "nodePools": [tuned, provisioned, {"name": "general-bf9a329bf2", "initialNodeCount": 2, "config": {"spot": true}}],
        }),
        json!({"name": "a-b", "currentMasterVersion": "1.35", "nodePools": [{"name": "c", "initialNodeCount": 1}]}),
        json!({"name": "auto", "autopilot": {"enabled": true}, "nodePools": [{"name": "pool-1"}]}),
    ]
}

#[test]
fn an_exported_fleet_plans_to_nothing_and_is_adopted_with_one_label_each() {
    let scene = Scene::new();
    for cluster in fleet() {
        scene.gke().seed_cluster(PROJECT, REGION, cluster).unwrap();
    }
    let namesake = json!({"name": "auto", "nodePools": [{"name": "c", "initialNodeCount": 0}]});
    scene.gke().seed_cluster(PROJECT, "us-west1-a", namesake).unwrap();

    let manifests = exiting(0, run(&scene.emulator, &["export", "--project", PROJECT], ""));

    insta::assert_snapshot!("export", manifests);
    let plan = exiting(0, run(&scene.emulator, &["plan", "-f", "-"], &manifests));
    assert!(plan.ends_with("No changes to 4 clusters, the owner label aside.\n"), "{plan}");

    let _operator = scene.operator(&[]);
    apply(&scene, &manifests);
    let clusters = ["a", "a-b", "auto.us-east4", "auto.us-west1-a"];
    for name in clusters {
        scene.reconciling(CLUSTER, name, "Suspended");
    }
    assert_eq!(scene.writes(), [""; 0]);
    apply(&scene, &manifests.replace("  suspend: true\n", ""));
    for name in clusters {
        scene.ready(CLUSTER, name);
    }
    for name in ["a.b-c", "a.general-bf9a329bf2", "a-b.c", "auto.us-west1-a.c"] {
        scene.ready(POOL, name);
    }
    let writes = scene.writes();
    assert!(writes.len() == 4 && writes.iter().all(|write| write.contains(":setResourceLabels ")), "{writes:?}");

    let again = run(&scene.emulator, &["export", "--project", PROJECT], "");
    assert_eq!(again.stderr.matches("gke-operator.dev/take-over").count(), 4);
    assert_eq!(exiting(0, again), manifests);
}

#[test]
fn export_filters_and_says_what_it_could_not_do() {
    let behind = json!({"name": "p", "version": "1.32", "initialNodeCount": 1});
    let emulator =
        emulator(&[json!({"name": "a", "currentMasterVersion": "1.33", "nodePools": [behind]}), json!({"name": "b"})]);
    emulator.gke().seed_cluster(PROJECT, "us-west1", json!({"name": "a"})).unwrap();
    emulator.gke().inject(Calls::reads().path_contains("instanceGroupManagers"), Fault::Status(403), ALWAYS);
    let export = |flags: &[&str]| run(&emulator, &[&["export", "--project", PROJECT], flags].concat(), "");

    let one = export(&["--location", REGION, "--cluster", "a"]);

    assert!(
        one.stderr.contains("GkeNodePool a.p: nodeCount is left unset: cannot read it from Compute"),
        "{}",
        one.stderr
    );
    assert!(one.stderr.contains("GkeNodePool a.p: it runs 1.32."), "{}", one.stderr);
    let objects: Vec<Value> = serde_saphyr::from_multiple(&exiting(0, one)).unwrap();
    assert_eq!(objects.len(), 2);
    assert_eq!(objects[1]["spec"], json!({"clusterRef": {"name": "a"}, "name": "p"}));
    assert_eq!(refusal(export(&["--cluster", "z"])), "error: acme has no cluster named \"z\"");
    assert!(refusal(export(&["--location", "../x"])).contains("must be a region or a zone"));
    emulator.gke().set_missing_zones(&["us-west1"]);
    assert!(refusal(export(&[])).contains("GKE could not reach us-west1"));
}

#[test]
fn forty_clusters_get_a_file_each_and_no_file_is_overwritten() {
    let live =
        |index| json!({"name": format!("c{index:02}"), "nodePools": [{"name": "general", "initialNodeCount": 1}]});
    let (emulator, scratch) = (emulator(&(0..40).map(live).collect::<Vec<_>>()), tempfile::tempdir().unwrap());
    let folder = scratch.path().join("new/clusters");
    let export = |flags: &[&str]| run(&emulator, &[&["export", "--project", PROJECT], flags].concat(), "");
    let into_folder = ["--output-dir", folder.to_str().unwrap()];

    let files = exiting(0, export(&into_folder));

    insta::assert_snapshot!("forty_files", files.replace(folder.to_str().unwrap(), "[folder]"));
    let contents: String = files.lines().map(|file| fs::read_to_string(file).unwrap()).collect();
    assert_eq!(contents, exiting(0, export(&[])));
    fs::remove_file(folder.join("c00.yaml")).unwrap();
    assert!(refusal(export(&into_folder)).ends_with("c01.yaml exists; remove it, or name another --output-dir"));
    assert!(!folder.join("c00.yaml").exists());
}

#[test]
fn all_fields_keeps_the_defaults_and_still_changes_nothing() {
    let emulator = emulator(&fleet());
    let export = |flags: &[&str]| exiting(0, run(&emulator, &[&["export", "--project", PROJECT], flags].concat(), ""));

    let (short, all) = (export(&[]), export(&["--all-fields"]));

    for default in ["imageType: COS_CONTAINERD", "shieldedNodes:", "machineType: e2-medium"] {
        assert!(all.contains(default) && !short.contains(default), "{default}");
    }
    let plan = exiting(0, run(&emulator, &["plan", "-f", "-"], &all));
    assert!(plan.ends_with("No changes to 3 clusters, the owner label aside.\n"), "{plan}");
    apply(&Scene::new(), &all);
}

#[test]
fn the_operators_own_exclusion_is_not_exported() {
    let exclusion = |scope| json!({"startTime": "2030-01-01T00:00:00Z", "endTime": "2030-01-20T00:00:00Z", "maintenanceExclusionOptions": {"scope": scope}});
    let live = |name, exclusions| json!({"name": name, "maintenancePolicy": {"window": {"maintenanceExclusions": exclusions}}});
    let ours = exclusion("NO_MINOR_OR_NODE_UPGRADES");
    let emulator = emulator(&[
        live("alone", json!({"gke-operator": ours})),
        live("beside", json!({"gke-operator": ours, "sale": ours})),
        live("namesake", json!({"gke-operator": exclusion("NO_UPGRADES")})),
    ]);

    let manifests = exiting(0, run(&emulator, &["export", "--project", PROJECT, "--all-fields"], ""));

    let objects: Vec<Value> = serde_saphyr::from_multiple(&manifests).unwrap();
    let policies = objects.iter().filter(|it| it["kind"] == CLUSTER).map(|it| &it["spec"]["maintenancePolicy"]);
    let names = |policy: &Value| Some(policy["window"]["maintenanceExclusions"].as_object()?.keys().cloned().collect());
    let expected = [None, Some("sale".to_owned()), Some("gke-operator".to_owned())];
    assert_eq!(policies.map(names).collect::<Vec<Option<String>>>(), expected);
}

/// Every distinct state of a cluster that real GKE reported, each under a name of its own.
fn recorded_clusters(folder: &Path) -> Vec<Value> {
    let mut states = std::collections::BTreeSet::new();
    for file in fs::read_dir(folder).unwrap() {
        let recording: Value = serde_json::from_slice(&fs::read(file.unwrap().path()).unwrap()).unwrap();
        let answers = recording["exchanges"].as_array().unwrap().iter().map(|exchange| &exchange["response"]);
        states.extend(answers.filter(|answer| answer["currentMasterVersion"].is_string()).map(Value::to_string));
    }
    let named = |(index, state): (usize, &String)| {
        let state = state.replace("${projectId}", PROJECT).replace("${uniqueId}", &format!("u{index}"));
        serde_json::from_str(&state.replace("${projectNumber}", "1234")).unwrap()
    };
    states.iter().enumerate().map(named).collect()
}

/// Serves the clusters word for word, and returns the URL.
fn serve(clusters: Vec<Value>) -> String {
    let clusters = Arc::new(clusters);
    let answer = move |uri: Uri| {
        let body = match uri.path().rsplit('/').take(2).collect::<Vec<_>>()[..] {
            ["clusters", "-"] => Some(json!({"clusters": clusters})),
            ["operations", _] => Some(json!({})),
            [name, "clusters"] => clusters.iter().find(|cluster| cluster["name"] == name).cloned(),
            [_, "instanceGroupManagers"] => Some(json!({"targetSize": 1, "status": {"isStable": true}})),
            _ => None,
        };
        std::future::ready(body.map(|body| body.to_string()).ok_or(StatusCode::FORBIDDEN))
    };
    let listener = RUNTIME.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    RUNTIME.spawn(async { axum::serve(listener, Router::new().fallback(answer)).await });
    url
}

#[test]
#[ignore = "needs the recordings in ../shared"]
fn every_cluster_recorded_from_real_gke_exports_to_no_change() {
    let folder = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/recorded"));
    let clusters = recorded_clusters(folder);
    let (count, url) = (clusters.len(), serve(clusters));
    let run = |args: &[&str], stdin| exiting(0, gke_rig::run(command(&url, args), stdin).unwrap());

    let manifests = run(&["export", "--project", PROJECT], "");

    let plan = run(&["plan", "-f", "-"], &manifests);
    assert!(plan.ends_with(&format!("No changes to {count} clusters, the owner label aside.\n")), "{plan}");
    apply(&Scene::new(), &manifests);
    assert!(manifests.contains("swapConfig") && manifests.contains("network: projects/acme/global/networks/"));
    for noise in ["etag", "goog-", "Cidr", "podRange", "nodeImageConfig", "devstorage", "addonsConfig", "bootDisk:"] {
        assert!(!manifests.contains(noise), "{noise} in {manifests}");
    }
    eprintln!("exported {count} recorded states in {} lines", manifests.lines().count());
}
