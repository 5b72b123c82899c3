use gke_emulator::Request;
use serde_json::{Value, json};

use crate::support::{A, C, Client, create, empty, seeded, update, verb};

fn messages() -> Value {
    serde_json::from_str::<Value>(include_str!("../../../../src/settings/schema.json")).unwrap()["messages"].take()
}

/// A value that is not the default, with every settable member filled.
fn sample(messages: &Value, field: &Value) -> Value {
    let one = match field["type"].as_str().unwrap() {
        "message" => {
            let members = messages[field["message"].as_str().unwrap()].as_object().unwrap();
            let settable = members.iter().filter(|(_, member)| member["outputOnly"] != true);
            settable.map(|(name, member)| (name, sample(messages, member))).collect()
        }
        "boolean" => true.into(),
        "enum" => field["values"].as_array().unwrap().last().unwrap().clone(),
        "string" => "x".into(),
        "duration" => "30000s".into(),
        "datetime" => "2027-01-01T00:00:00Z".into(),
        _ => 20.into(),
    };
    match field["collection"].as_str() {
        Some("list") => json!([one]),
        Some(_) => json!({"key": one}),
        None => one,
    }
}

/// Sends a sample of each field, and expects a changed cluster that still fits the schema.
fn every_field_reads_back(message: &str, skipped: &[&str], request: impl Fn(Value) -> Request) {
    let messages = messages();
    for (name, field) in
        messages[message].as_object().unwrap().iter().filter(|(name, _)| !skipped.contains(&name.as_str()))
    {
        let mut gke = seeded("1.33");
        let before = json!({
            "workloadIdentityConfig": {"workloadPool": "w"},
            "shieldedNodes": null, "rbacBindingConfig": null, "podAutoscaling": null, "controlPlaneEgress": null,
            "anonymousAuthenticationConfig": null,
        });
        gke.patch_cluster("c", before).unwrap();
        let settings = |gke: &gke_emulator::Gke| {
            let cluster = gke.cluster("c").unwrap();
            let mut settings = cluster.settings().clone();
            settings["nodePools"] = json!([cluster.pools[0].settings()]);
            settings["etag"].take();
            settings["nodePools"][0]["etag"].take();
            settings
        };
        let before = settings(&gke);
        let response = gke.send(request(json!({name: sample(&messages, field)})));
        assert_eq!(response.status, 200, "{name}: {}", response.body);
        gke.settle();
        let after = settings(&gke);
        assert_ne!(before, after, "{name} changed nothing");
        // A field stored in the wrong place would be refused as unknown, before the name is found taken.
        gke.refuses(create(after), "409 ALREADY_EXISTS");
    }
}

#[test]
fn every_field_of_a_cluster_update_reads_back() {
    let with_rules_of_their_own = [
        "desiredEmulatedVersion",
        "desiredImage",
        "desiredImageProject",
        "desiredImageType",
        "desiredLocations",
        "desiredLoggingService",
        "desiredMasterVersion",
        "desiredMonitoringService",
        "desiredNodePoolAutoscaling",
        "desiredNodePoolId",
        "desiredNodeVersion",
        "etag",
        "removedAdditionalPodRangesConfig",
    ];
    every_field_reads_back("ClusterUpdate", &with_rules_of_their_own, update);
}

#[test]
fn every_field_of_a_pool_update_reads_back() {
    let with_rules_of_their_own = [
        "clusterId",
        "etag",
        "image",
        "imageProject",
        "imageType",
        "locations",
        "name",
        "nodeConfigUpdateMode",
        "nodePoolId",
        "nodeVersion",
        "projectId",
        "zone",
    ];
    every_field_reads_back("UpdateNodePoolRequest", &with_rules_of_their_own, |body| Request::put(A, body));
}

#[test]
fn bodies_must_fit_the_schema() {
    let mut gke = seeded("1.33");
    gke.refuses(update(json!({"desiredNothing": 1})), "Unknown name \"desiredNothing\" at 'update'");
    gke.refuses(update(json!({"desiredShieldedNodes": {"enabled": 1}})), "'update.desired_shielded_nodes.enabled'");
    gke.refuses(update(json!({"desiredStackType": "IPV9"})), "TYPE_ENUM");
    gke.config.future_names.push("IPV9".into());
    gke.run(update(json!({"desiredStackType": "IPV9"})));
    assert_eq!(gke.get(C)["ipAllocationPolicy"]["stackType"], "IPV9");
}

#[test]
fn an_update_takes_exactly_one_change() {
    let mut gke = seeded("1.33");
    gke.refuses(update(json!({})), "Must provide an update.");
    gke.refuses(update(json!({"desiredShieldedNodes": {}, "desiredFleet": {}})), "Only one update");
    gke.refuses(update(json!({"desiredNodeVersion": "-"})), "Node pool id must be specified");
    gke.refuses(Request::put(A, json!({"name": A})), "At least one of");
    gke.run(update(
        json!({"desiredNodePoolId": "a", "desiredNodeVersion": "-", "desiredImageType": "ubuntu_containerd"}),
    ));
    assert_eq!(gke.get(A)["config"]["imageType"], "UBUNTU_CONTAINERD");
}

#[test]
fn stale_etags_and_fingerprints_are_refused() {
    let mut gke = seeded("1.33");
    let old = gke.get(C);
    let policy = json!({
        "resourceVersion": old["maintenancePolicy"]["resourceVersion"],
        "window": {"dailyMaintenanceWindow": {"startTime": "3:00"}},
    });
    for (request, refusal) in [
        (update(json!({"desiredShieldedNodes": {}, "etag": old["etag"]})), "409 ABORTED"),
        (Request::put(A, json!({"tags": {"tags": ["t"]}, "etag": old["nodePools"][0]["etag"]})), "409 ABORTED"),
        (
            verb(
                C,
                "setResourceLabels",
                json!({"resourceLabels": {"k": "v"}, "labelFingerprint": old["labelFingerprint"]}),
            ),
            "fingerprint",
        ),
        (verb(C, "setMaintenancePolicy", json!({"maintenancePolicy": policy})), "resource version"),
    ] {
        gke.run(request.clone());
        gke.refuses(request, refusal);
    }
    assert_eq!(gke.get(C)["maintenancePolicy"]["window"]["dailyMaintenanceWindow"]["startTime"], "03:00");
}

#[test]
fn management_is_replaced_and_addons_are_merged() {
    let mut gke = seeded("1.33");
    gke.run(verb(A, "setManagement", json!({"management": {"autoRepair": true}})));
    assert_eq!(gke.get(A)["management"], json!({"autoRepair": true}));
    gke.run(update(json!({"desiredAddonsConfig": {"dnsCacheConfig": {"enabled": false}}})));
    let addons = &gke.get(C)["addonsConfig"];
    assert_eq!(addons["dnsCacheConfig"], json!({}));
    assert_eq!(addons["kubernetesDashboard"], json!({"disabled": true}));
}

#[test]
fn gkes_own_labels_survive_and_only_some_updates_replace_nodes() {
    let mut gke = seeded("1.33");
    gke.patch_pool("c", "a", json!({"config": {"resourceLabels": {"goog-gke-new": "1", "mine": "1"}}})).unwrap();
    gke.run(Request::put(A, json!({"resourceLabels": {"labels": {}}})));
    gke.run(Request::put(A, json!({"labels": {"labels": {"k": ""}}})));
    let config = &gke.get(A)["config"];
    assert_eq!(
        config["resourceLabels"],
        json!({"goog-gke-new": "1", "goog-gke-node-pool-provisioning-model": "on-demand"})
    );
    assert_eq!(config["labels"], json!({"k": ""}));
    assert_eq!(gke.cluster("c").unwrap().pools[0].rolls, 1);
}

#[test]
fn old_private_cluster_fields_mirror_the_new_ones() {
    let mut gke = empty();
    let private = json!({"enablePrivateNodes": true, "enablePrivateEndpoint": true});
    let public = json!({"ipEndpointsConfig": {"enablePublicEndpoint": true}});
    gke.refuses(
        create(json!({"initialNodeCount": 1, "privateClusterConfig": private, "controlPlaneEndpointsConfig": public})),
        "both",
    );
    gke.run(create(json!({"initialNodeCount": 1, "privateClusterConfig": private})));
    let cluster = gke.get(C);
    assert_eq!(cluster["networkConfig"]["defaultEnablePrivateNodes"], true);
    assert_eq!(cluster["endpoint"], cluster["privateClusterConfig"]["privateEndpoint"]);
    gke.run(update(json!({"desiredControlPlaneEndpointsConfig": public})));
    assert_eq!(gke.get(C)["privateClusterConfig"]["enablePrivateEndpoint"], Value::Null);
}

#[test]
fn some_changes_need_others_first() {
    let mut gke = seeded("1.33");
    let policy = verb(C, "setNetworkPolicy", json!({"networkPolicy": {"enabled": true}}));
    let addon =
        |disabled| verb(C, "setAddons", json!({"addonsConfig": {"networkPolicyConfig": {"disabled": disabled}}}));
    gke.refuses(policy.clone(), "addon must be enabled");
    gke.run(addon(false));
    gke.run(policy);
    gke.refuses(addon(true), "cannot be disabled");
    gke.refuses(Request::put(A, json!({"workloadMetadataConfig": {"mode": "GKE_METADATA"}})), "Workload Identity");
    gke.refuses(verb(C, "setLogging", json!({"loggingService": "none"})), "can only be set together");
    gke.run(update(json!({"desiredLoggingService": "none", "desiredMonitoringService": "none"})));
    assert_eq!(gke.get(C)["loggingConfig"], json!({"componentConfig": {}}));
}

#[test]
fn the_clusters_zones_rewrite_every_pool() {
    let mut gke = seeded("1.33");
    gke.refuses(update(json!({"desiredLocations": ["us-central1-f"]})), "add and remove");
    gke.run(update(json!({"desiredLocations": ["us-central1-a"]})));
    assert_eq!(gke.get(A)["locations"], json!(["us-central1-a"]));
    assert_eq!(gke.cluster("c").unwrap().pools[1].size(), 2);
}

#[test]
fn a_window_must_leave_enough_time() {
    let weekly = |days| {
        let first = json!({"startTime": "2027-01-02T00:00:00Z", "endTime": "2027-01-02T06:00:00Z"});
        let window = json!({"recurringWindow": {"window": first, "recurrence": format!("FREQ=WEEKLY;BYDAY={days}")}});
        verb(C, "setMaintenancePolicy", json!({"maintenancePolicy": {"window": window}}))
    };
    let mut gke = seeded("1.33");
    gke.refuses(weekly("SA"), "48h maintenance availability");
    gke.run(weekly("SA,SU"));
}

#[test]
fn sparse_defaults_keep_the_basics_in_a_fraction_of_the_size() {
    let [full, sparse] = [false, true].map(|sparse| {
        let mut gke = empty();
        gke.config.sparse_defaults = sparse;
        gke.run(create(json!({"initialNodeCount": 1})));
        gke.get(C)
    });
    for path in ["/releaseChannel", "/maintenancePolicy", "/labelFingerprint", "/locations", "/nodePools/0/management"]
    {
        assert_eq!(sparse.pointer(path).unwrap(), full.pointer(path).unwrap());
    }
    assert!(sparse.to_string().len() * 4 < full.to_string().len());
}
