//! Create calls for new, bootstrap and replacement pools, as the emulator takes them.

use gke_emulator::{Config, Gke, Request};
use serde_json::{Value, json};

use super::object;
use crate::settings::{Kind, Object, bootstrap_pool, default_node_count, inherit, path, with_defaults};

const CLUSTERS: &str = "projects/acme/locations/us-east4-a/clusters";

/// The pool as GKE has it, once it has accepted these settings.
#[track_caller]
fn created(mut gke: Gke, mut cluster: Value, pool: Object) -> Value {
    cluster["name"] = "c".into();
    cluster["nodePools"] = vec![pool].into();
    cluster["nodePools"][0]["name"] = "p".into();
    let body = json!({"cluster": with_defaults(Kind::Cluster, object(cluster))});
    let answer = gke.handle(gke.now(), Request::post(CLUSTERS, body));
    assert_eq!(answer.status, 200, "{}", answer.body);
    gke.pool_json("c", "p").unwrap()
}

#[track_caller]
fn pool(settings: Object) -> Value {
    created(Gke::new(Config::default()), json!({}), settings)
}

#[track_caller]
fn replaced(old: Value, spec: Value) -> Value {
    pool(inherit(&object(spec), &object(pool(object(old)))))
}

#[test]
fn what_a_partial_message_leaves_out_ends_up_as_gkes_default() {
    let live = pool(object(json!({
        "config": {"shieldedInstanceConfig": {"enableSecureBoot": true}},
        "management": {"autoUpgrade": true},
        "upgradeSettings": {"strategy": "SURGE"},
    })));
    let shielded = json!({"enableSecureBoot": true, "enableIntegrityMonitoring": true});
    assert_eq!(live["config"]["shieldedInstanceConfig"], shielded);
    assert_eq!(live["management"], json!({"autoUpgrade": true, "autoRepair": true}));
    assert_eq!(live["upgradeSettings"], json!({"strategy": "SURGE", "maxSurge": 1}));

    let prometheus = |config: Value| object(json!({"monitoringConfig": {"managedPrometheusConfig": config}}));
    assert_eq!(
        with_defaults(Kind::Cluster, prometheus(json!({"autoMonitoringConfig": {"scope": "ALL"}}))),
        prometheus(json!({"autoMonitoringConfig": {"scope": "ALL"}, "enabled": true}))
    );
}

#[test]
fn a_default_neither_overrides_a_value_nor_makes_up_a_message() {
    let spec = json!({"management": {"autoUpgrade": false, "autoRepair": false}, "upgradeSettings": {"strategy": "BLUE_GREEN"}});
    assert_eq!(with_defaults(Kind::Pool, object(spec.clone())), object(spec));
}

#[test]
fn a_replacement_keeps_off_what_the_old_pool_had_off() {
    let old = json!({
        "config": {"shieldedInstanceConfig": {"enableIntegrityMonitoring": false}},
        "management": {"autoUpgrade": false, "autoRepair": false},
        "upgradeSettings": {"maxSurge": 0, "maxUnavailable": 1},
    });
    let new = replaced(old, json!({"config": {"spot": true}}));
    assert_eq!([&new["management"], &new["config"]["shieldedInstanceConfig"]], [&json!({}); 2]);
    assert_eq!(new["upgradeSettings"], json!({"maxUnavailable": 1, "strategy": "SURGE"}));
}

#[test]
fn a_replacement_on_another_machine_gets_what_comes_with_that_one() {
    let ssds = "ephemeralStorageLocalSsdConfig.localSsdCount";
    let t4 = json!([{"acceleratorType": "nvidia-tesla-t4", "acceleratorCount": "1"}]);
    let l4s = json!([{"acceleratorType": "nvidia-l4", "acceleratorCount": "2"}]);
    let chosen = json!({"machineType": "n2-standard-8", "ephemeralStorageLocalSsdConfig": {"localSsdCount": 4}});
    let raw = json!({"machineType": "c3-standard-8-lssd", "localNvmeSsdBlockConfig": {}});
    for (old, machine, field, expected) in [
        (json!({"machineType": "c3-standard-8-lssd"}), "c3-standard-22-lssd", ssds, json!(4)),
        (json!({"machineType": "c3-standard-8-lssd"}), "c3-standard-8", ssds, Value::Null),
        (raw, "c3-standard-4-lssd", "localNvmeSsdBlockConfig.localSsdCount", json!(1)),
        (chosen, "n2-standard-16", ssds, json!(4)),
        (json!({"machineType": "g2-standard-4"}), "g2-standard-24", "accelerators", l4s),
        (json!({"machineType": "g2-standard-4"}), "n2-standard-4", "accelerators", Value::Null),
        (json!({"machineType": "n1-standard-4", "accelerators": t4}), "n1-standard-8", "accelerators", t4.clone()),
        (json!({"machineType": "e2-medium"}), "n4-standard-4", "diskType", json!("hyperdisk-balanced")),
        (json!({"machineType": "n4-standard-4"}), "e2-medium", "diskType", json!("pd-balanced")),
        (json!({"machineType": "n2-standard-4", "diskType": "pd-ssd"}), "c3-standard-4", "diskType", json!("pd-ssd")),
        (
            json!({"machineType": "n2-standard-4", "minCpuPlatform": "Intel Ice Lake"}),
            "n2d-standard-4",
            "minCpuPlatform",
            Value::Null,
        ),
    ] {
        let mut new = replaced(json!({"config": old}), json!({"config": {"machineType": machine}}));
        assert_eq!(*path::get(&object(new["config"].take()), field), expected, "{old} to {machine}");
    }
}

#[test]
fn a_pool_that_takes_only_some_sizes_starts_at_one_of_them() {
    let slice = |more: Value| {
        let mut slice = object(more);
        path::set(&mut slice, "config.machineType", json!("ct5lp-hightpu-4t"));
        path::set(&mut slice, "placementPolicy.tpuTopology", json!("4x4"));
        slice
    };
    let scaled = |least| json!({"autoscaling": {"enabled": true, "minNodeCount": least, "maxNodeCount": 4}});
    for (mut settings, expected) in [
        (slice(json!({})), 4),
        (slice(json!({"autoscaling": {"enabled": true, "maxNodeCount": 4}})), 0),
        (slice(scaled(0)), 0),
        (slice(scaled(4)), 4),
        (object(json!({"config": {"machineType": "ct5lp-hightpu-4t"}})), 1),
        (object(json!({"config": {"flexStart": true}, "autoscaling": {"enabled": true, "maxNodeCount": 4}})), 0),
    ] {
        let count = default_node_count(&settings, 1);
        assert_eq!(count, expected, "{settings:?}");
        settings.insert("initialNodeCount".to_owned(), count.into());
        pool(settings);
    }
}

#[test]
fn the_bootstrap_pool_passes_where_the_clusters_own_pools_do() {
    let account = "nodes@acme.iam.gserviceaccount.com";
    let hardened = || {
        let mut gke = Gke::new(Config::default());
        gke.delete_default_service_account();
        gke.require_of_pools("secureBoot", "config.shieldedInstanceConfig.enableSecureBoot", json!(true));
        gke.require_of_pools("key", "config.bootDiskKmsKey", json!("key"));
        gke
    };
    let common = json!({"serviceAccount": account, "bootDiskKmsKey": "key", "shieldedInstanceConfig": {"enableSecureBoot": true}});
    let confidential = json!({"confidentialNodes": {"enabled": true}});
    for (cluster, own, machine) in [
        (
            json!({}),
            json!({"spot": true, "machineType": "n4-standard-4", "diskType": "hyperdisk-balanced"}),
            "n4-standard-4",
        ),
        (json!({}), json!({"machineType": "g4-standard-48", "diskType": "hyperdisk-balanced"}), "e2-medium"),
        (json!({}), json!({"machineType": "n2-standard-4", "imageType": "WINDOWS_LTSC_CONTAINERD"}), "n2-standard-4"),
        (json!({}), json!({"machineType": "n2-standard-4", "sandboxConfig": {"type": "GVISOR"}}), "n2-standard-4"),
        (confidential.clone(), json!({"spot": true, "machineType": "c2d-standard-4"}), "c2d-standard-4"),
        (confidential, json!({"machineType": "a3-highgpu-1g"}), "n2d-standard-2"),
    ] {
        let config: Object = object(common.clone()).into_iter().chain(object(own)).collect();
        let bootstrap = bootstrap_pool(&object(cluster.clone()), [&object(json!({"config": config}))].into_iter());
        assert_eq!(created(hardened(), cluster, bootstrap)["config"]["machineType"], machine);
    }
    let cluster = json!({"autoscaling": {"autoprovisioningNodePoolDefaults": common}});
    let bootstrap = bootstrap_pool(&object(cluster.clone()), std::iter::empty());
    assert_eq!(created(hardened(), cluster, bootstrap)["config"]["serviceAccount"], account);
}

#[test]
fn the_bootstrap_pool_copies_the_disk_of_a_pool_on_the_default_machine() {
    let own = object(json!({"config": {"spot": true, "diskType": "pd-ssd"}}));
    assert_eq!(pool(bootstrap_pool(&Object::new(), [&own].into_iter()))["config"]["diskType"], "pd-ssd");
}
