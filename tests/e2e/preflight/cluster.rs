//! The checks of versions, pools and dates: each beside its near misses, and cleared by its own advice.

use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::{
    apps::{SPREAD, app},
    site::{NONE, Site, node},
};

#[test]
fn a_removed_feature_blocks_only_a_path_that_reaches_its_end() {
    let pools = json!([{"name": "a", "initialNodeCount": 2, "config": {"linuxNodeConfig": {"cgroupMode": "CGROUP_MODE_V1"}}}, {"name": "b"}]);
    let site = Site::with_cluster("1.31", json!({"nodePools": pools, "identityServiceConfig": {"enabled": true}}));
    let probed = |timeout: u32| {
        let probe = json!({"exec": {"command": ["true"]}, "timeoutSeconds": timeout});
        app("probed", SPREAD).pod(&json!({"containers": [{"name": "main", "image": "app", "livenessProbe": probe}]}))
    };
    site.deploy(&[
        app("git", SPREAD).mounting("code", "/code", &json!({"gitRepo": {"repository": "repo"}})),
        probed(1),
    ]);
    let [git, cgroup, identity] = ["git", "nodePool/a", "cluster/c"].map(|it| format!("Blocking RemovedFeature {it}"));
    assert_eq!(site.findings("1.32"), NONE);
    assert_eq!(site.findings("1.34"), [&*git]);
    assert_eq!(site.findings("1.35"), [&*git, &cgroup, "Warning RuntimeChange probed"]);
    assert!(site.findings("1.37").contains(&identity) && !site.findings("1.36").contains(&identity));

    site.redeploy(&[app("git", SPREAD).mounting("code", "/code", &json!({"emptyDir": {}})), probed(5)]);
    site.gke().patch_pool("c", "a", json!({"config": {"linuxNodeConfig": {"cgroupMode": "CGROUP_MODE_V2"}}})).unwrap();
    site.gke().patch_cluster("c", json!({"identityServiceConfig": {"enabled": false}})).unwrap();
    assert_eq!(site.findings("1.37"), NONE);
}

#[test]
fn a_client_of_the_runtime_is_warned_of_only_for_a_new_version() {
    let site = Site::with_cluster("1.32", json!({}));
    let socket = json!({"hostPath": {"path": "/run/containerd/containerd.sock"}});
    site.deploy(&[app("socket", SPREAD).mounting("run", "/run/socket", &socket)]);
    assert_eq!(site.findings("1.33"), ["Warning RuntimeChange socket"]);
    assert_eq!(site.findings("1.32"), NONE);
    assert_eq!(site.findings_with(&["--to=1.33", "--accept=RuntimeChange"]), ["Accepted RuntimeChange socket"]);
}

#[test]
fn a_deadline_is_warned_of_with_its_date_once_it_is_near() {
    let site = Site::with_cluster("1.32", json!({}));
    let in_days = |days: i64| Timestamp::now() + SignedDuration::from_hours(24 * days);
    let date = |days| in_days(days).strftime("%F").to_string();
    let text = || site.check(&[]).stdout;
    site.gke().set_end_of_support(&date(70));
    assert_eq!(site.findings("1.33"), NONE);
    site.gke().set_end_of_support(&date(26));
    assert!(text().contains(&format!("Support for 1.32 ends on {}", date(26))), "{}", text());
    site.gke().set_end_of_support(&date(400));

    site.gke().patch_cluster("c", json!({"releaseChannel": {"channel": "UNSPECIFIED"}})).unwrap();
    assert!(text().contains("no release channel, which GKE ends on 2027-06-14"), "{}", text());
    site.gke().patch_cluster("c", json!({"releaseChannel": {"channel": "REGULAR"}})).unwrap();
    assert_eq!(site.findings("1.33"), NONE);

    // No server here has such an authority, so the cluster cannot be read. GKE's own API is enough for this check.
    let authority = |days| {
        let (day, mut params) =
            (in_days(days).to_zoned(jiff::tz::TimeZone::UTC).date(), rcgen::CertificateParams::default());
        params.not_after =
            rcgen::date_time_ymd(day.year().into(), day.month().unsigned_abs(), day.day().unsigned_abs());
        params.self_signed(&rcgen::KeyPair::generate().unwrap()).unwrap().pem()
    };
    let host = site.plane.rig.url().trim_start_matches("https://").to_owned();
    for (bundle, is_warned_of) in
        [(authority(20), true), (authority(70), false), (authority(20) + &authority(9000), false)]
    {
        site.gke().set_address("c", &host, &BASE64_STANDARD.encode(bundle));
        assert_eq!(text().contains(&format!("authority expires on {}", date(20))), is_warned_of, "{}", text());
    }
}

#[test]
fn a_roll_is_checked_for_room_and_headroom() {
    let surge = |extra: u32, unavailable: u32| json!({"maxSurge": extra, "maxUnavailable": unavailable});
    let pools = json!([
        {"name": "a", "initialNodeCount": 2, "upgradeSettings": surge(1, 0)},
        {"name": "b", "initialNodeCount": 1, "upgradeSettings": surge(0, 1)},
        {"name": "g", "initialNodeCount": 2, "upgradeSettings": surge(0, 1), "config": {"machineType": "g2-standard-4"}},
        {"name": "m", "initialNodeCount": 2, "upgradeSettings": surge(0, 1)},
    ]);
    let site = Site::with_cluster(
        "1.32",
        json!({"nodePools": pools, "ipAllocationPolicy": {"useIpAliases": true, "clusterIpv4CidrBlock": "10.0.0.0/21"}}),
    );
    site.plant(&["b1", "g1", "g2", "m1", "m2"].map(|name| node(name, json!({}))));
    let headroom = ["Warning NoHeadroom nodePool/b", "Warning NoHeadroom nodePool/g"];
    let found = || site.sorted_findings("1.33");
    site.gke().set_quota("CPUS", 12);
    assert_eq!(found(), headroom);

    site.gke().set_quota("CPUS", 11);
    assert_eq!(found(), [&["Blocking NoRoom nodePool/a"], &headroom[..]].concat());
    assert!(site.check(&[]).stdout.contains("Quota CPUS has 1 of 11 left, and a surge node needs 2"));

    site.gke().set_quota("CPUS", 100);
    site.gke().set_quota("IN_USE_ADDRESSES", 7);
    assert!(site.check(&[]).stdout.contains("Quota IN_USE_ADDRESSES has 0 of 7 left, and a surge node needs 1"));
    site.gke().set_quota("IN_USE_ADDRESSES", 100);
    assert_eq!(found(), headroom);

    site.gke().autoscale("c", "m", 3).unwrap();
    assert_eq!(found(), [&["Blocking NoRoom nodePool/a"], &headroom[..]].concat());
    assert!(site.check(&[]).stdout.contains("The pod range has room for 0 more nodes"));

    site.gke().autoscale("c", "m", 2).unwrap();
    for pool in ["b", "g"] {
        site.gke().patch_pool("c", pool, json!({"upgradeSettings": surge(1, 0)})).unwrap();
    }
    assert_eq!(found(), NONE);
}

#[test]
fn googles_pause_blocks_an_upgrade_and_dormant_network_policy_warns() {
    let site = Site::with_cluster("1.32", json!({}));
    site.deploy(&[app("healthy", SPREAD)]);
    assert_eq!(site.findings("1.33"), NONE);
    site.gke().patch_cluster("c", json!({"maintenancePolicy": crate::steps::freeze("NO_UPGRADES")})).unwrap();
    assert_eq!(site.findings("1.33"), NONE);
    site.gke().pause_upgrades("c", true);
    assert_eq!(site.findings("1.33"), ["Blocking PausedByGoogle cluster/c"]);
    assert_eq!(site.findings("1.32"), NONE);

    site.gke().patch_cluster("c", json!({"networkPolicy": {"enabled": true, "provider": "CALICO"}})).unwrap();
    assert_eq!(site.findings("1.32"), ["Warning DormantChange nodePool/a"]);
    site.kubectl_here(&["label", "nodes", "--all", "projectcalico.org/ds-ready=true"]);
    assert_eq!(site.findings("1.32"), NONE);
}
