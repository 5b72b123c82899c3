//! Refusals that depend on several settings, on the machine, or on the project.

use gke_emulator::{Catalogue, Channel, Config, Failure, Gke, OperationKind, Request, Switch};
use serde_json::{Value, json};

use crate::support::{A, B, C, Client, L, create, empty, seeded, update};

fn with(cluster: Value) -> Gke {
    let mut gke = seeded("1.34");
    gke.patch_cluster("c", cluster).unwrap();
    gke
}

fn add_pool(mut pool: Value) -> Request {
    pool["name"] = "new".into();
    Request::post(format!("{C}/nodePools"), Value::from_iter([("nodePool", pool)]))
}

#[test]
fn an_update_is_refused_for_what_it_holds_and_for_what_the_cluster_has() {
    let ip = |config: Value| json!({"desiredControlPlaneEndpointsConfig": {"ipEndpointsConfig": config}});
    let private = json!({"enablePublicEndpoint": false, "authorizedNetworksConfig": {"enabled": true}});
    let limits = json!([{"resourceType": "cpu", "maximum": "8"}]);
    let packages =
        json!({"managedPrometheusConfig": {"enabled": false}, "componentConfig": {"enableComponents": ["POD"]}});
    for (cluster, request, refusal) in [
        (
            json!({}),
            ip(
                json!({"enablePublicEndpoint": false, "authorizedNetworksConfig": {"gcpPublicCidrsAccessEnabled": true}}),
            ),
            "cannot be enabled if private endpoint is enabled",
        ),
        (
            json!({"controlPlaneEndpointsConfig": {"ipEndpointsConfig": private}}),
            json!({"desiredMasterAuthorizedNetworksConfig": {"enabled": false}}),
            "must be enabled if private endpoint is enabled",
        ),
        (
            json!({}),
            json!({"desiredClusterAutoscaling": {"resourceLimits": limits}}),
            "only with node autoprovisioning",
        ),
        (
            json!({"autopilot": {"enabled": true}}),
            json!({"desiredClusterAutoscaling": {"autoprovisioningNodePoolDefaults": {"serviceAccount": "a"}}}),
            "Overriding Autopilot autoscaling settings",
        ),
        (json!({}), json!({"desiredMonitoringConfig": packages}), "Managed Service for Prometheus"),
        (
            json!({"enableK8sBetaApis": {"enabledApis": ["a"]}}),
            json!({"desiredK8sBetaApis": {"enabledApis": ["a", "b"]}}),
            "already enabled",
        ),
        (json!({"fleet": {"project": "a"}}), json!({"desiredFleet": {"project": "b"}}), "fleet host project"),
        (
            json!({"networkConfig": {"dnsConfig": {"clusterDns": "CLOUD_DNS"}}}),
            json!({"desiredDnsConfig": {"clusterDns": "CLOUD_DNS", "clusterDnsScope": "CLUSTER_SCOPE"}}),
            "Cluster DNS Scope cannot be toggled",
        ),
    ] {
        with(cluster).refuses(update(request), refusal);
    }
}

#[test]
fn a_pool_must_fit_its_machine() {
    let gpus = json!([{"acceleratorType": "nvidia-l4", "acceleratorCount": "1"}]);
    for (config, refusal) in [
        (json!({"confidentialNodes": {"enabled": true}}), "Confidential nodes feature is not supported"),
        (json!({"machineType": "c3-standard-8", "localNvmeSsdBlockConfig": {"localSsdCount": 2}}), "2 local SSDs"),
        (json!({"machineType": "g2-standard-24", "accelerators": gpus}), "not compatible"),
        (json!({"machineType": "n4-standard-4", "diskType": "pd-balanced"}), "disk type cannot be used"),
        (json!({"machineType": "ct5lp-hightpu-4t"}), "not a valid size of TPU pod slice"),
        (json!({"flexStart": true}), "initial node count to be set to 0"),
        (json!({"labels": {"cloud.google.com/gke-queued": "true"}}), "managed by GKE"),
    ] {
        let pool = json!({"initialNodeCount": 1, "placementPolicy": {"tpuTopology": "4x4"}, "config": config});
        seeded("1.34").refuses(add_pool(pool), refusal);
    }
}

#[test]
fn a_custom_image_needs_its_type_name_and_project() {
    let mut gke = seeded("1.34");
    gke.refuses(Request::put(A, json!({"imageType": "CUSTOM_CONTAINERD"})), "A custom image needs");
    gke.refuses(Request::put(A, json!({"image": "i", "imageProject": "p"})), "A custom image needs");
    gke.run(Request::put(A, json!({"imageType": "CUSTOM_CONTAINERD", "image": "i", "imageProject": "p"})));
    assert_eq!(gke.get(A)["config"]["nodeImageConfig"], json!({"image": "i", "imageProject": "p"}));
}

#[test]
fn windows_pools_need_a_linux_pool_before_and_beside_them() {
    let windows = json!({"name": "w", "config": {"imageType": "WINDOWS_LTSC_CONTAINERD"}});
    empty().refuses(create(json!({"nodePools": [windows, {"name": "a"}]})), "at least one other Linux node pool");
    let mut gke = seeded("1.34");
    gke.run(add_pool(windows));
    gke.run(Request::delete(A));
    gke.refuses(Request::delete(B), "at least one other Linux node pool");
}

#[test]
fn cgroup_v1_ends_before_1_35() {
    let mut gke = seeded("1.34");
    let mode = |mode: &str| Request::put(A, json!({"linuxNodeConfig": {"cgroupMode": mode}}));
    gke.run(mode("CGROUP_MODE_V1"));
    gke.refuses(update(json!({"desiredMasterVersion": "1.35"})), "cgroupv1");
    gke.run(mode("CGROUP_MODE_V2"));
    gke.run(update(json!({"desiredMasterVersion": "1.35"})));
}

#[test]
fn a_hardened_project_refuses_a_bare_pool() {
    let mut gke = seeded("1.34");
    gke.delete_default_service_account();
    gke.require_of_pools("spot", "config.spot", json!(true));
    gke.refuses(add_pool(json!({})), "-compute@developer.gserviceaccount.com\" does not exist");
    let config = |spot| add_pool(json!({"config": {"serviceAccount": "a", "spot": spot}}));
    gke.refuses(config(false), "400 FAILED_PRECONDITION Operation denied by custom org policy");
    gke.run(config(true));
}

#[test]
fn a_failed_create_may_show_only_in_its_operation() {
    let mut gke = empty();
    gke.config.switches.set(Switch::FailedCreateKeepsProvisioning, true);
    gke.fail_next(OperationKind::CreateCluster, Failure::IpSpaceExhausted);
    let operation = gke.run(create(json!({"initialNodeCount": 1})));
    assert!(operation["statusMessage"].as_str().unwrap().contains("[IP_SPACE_EXHAUSTED]"));
    let cluster = gke.get(C);
    assert_eq!((&cluster["status"], &cluster["conditions"]), (&json!("PROVISIONING"), &Value::Null));
}

#[test]
fn the_default_versions_are_those_of_october_2026() {
    let minors = |channel| {
        let mut minors: Vec<_> =
            Catalogue::october_2026().channel(Some(channel)).versions.iter().map(|it| it.minor).collect();
        minors.dedup();
        minors
    };
    assert_eq!(Channel::ALL.map(minors), [&[34, 35, 36, 37][..], &[34, 35, 36], &[34, 35], &[31, 32, 33, 34, 35, 36]]);
    let config = Gke::new(Config::default()).get(&format!("{L}/serverConfig"));
    let (regular, extended) = (&config["channels"][1], &config["channels"][3]);
    assert_eq!(
        [&regular["defaultVersion"], &regular["upgradeTargetVersion"], &extended["upgradeTargetVersion"]],
        ["1.36.4-gke.1391002", "1.35.8-gke.1439001", "1.32.13-gke.2427000"]
    );
}
