use std::time::Duration;

use gke_emulator::{Actor, Channel, Request, Switch};
use serde_json::json;

use crate::support::{A, C, Client, L, create, empty, seeded, update, verb};

fn master(version: &str) -> Request {
    update(json!({"desiredMasterVersion": version}))
}

fn nodes(version: &str) -> Request {
    Request::put(A, json!({"nodeVersion": version}))
}

#[test]
fn creation_picks_the_most_conservative_channel_that_has_the_version() {
    for (asked, channel, version) in [
        ("", "REGULAR", "1.34.9-gke.1131000"),
        ("-", "REGULAR", "1.34.9-gke.1131000"),
        ("1.34", "STABLE", "1.34.9-gke.1131000"),
        ("1.34.10", "REGULAR", "1.34.10-gke.1328000"),
        ("1.36", "RAPID", "1.36.4-gke.2377000"),
    ] {
        let mut gke = empty();
        gke.run(create(json!({"initialClusterVersion": asked, "initialNodeCount": 1})));
        let cluster = gke.get(C);
        assert_eq!(cluster["releaseChannel"]["channel"], channel);
        assert_eq!(cluster["initialClusterVersion"], version);
        assert_eq!(cluster["nodePools"][0]["version"], version);
    }
}

#[test]
fn creation_refuses_versions_that_are_not_offered() {
    let stable = |version| {
        create(
            json!({"initialClusterVersion": version, "initialNodeCount": 1, "releaseChannel": {"channel": "STABLE"}}),
        )
    };
    let mut gke = empty();
    gke.refuses(stable("1.28"), "No valid versions with the prefix \"1.28\" found.");
    gke.refuses(stable("1.33.1-gke.1"), "Master version \"1.33.1-gke.1\" is unsupported.");
    gke.refuses(stable("1.35.8-gke.1225000"), "\"STABLE\" channel supported versions [1.31.11-gke.1036000, 1.32");
}

#[test]
fn only_recent_versions_can_start_without_a_pool() {
    let mut gke = empty();
    gke.refuses(create(json!({"initialClusterVersion": "1.36.2"})), "initial_node_count must be greater than zero");
    gke.run(create(json!({"initialClusterVersion": "1.36.4"})));
    assert_eq!(gke.get(&format!("{C}/nodePools")), json!({}));
}

#[test]
fn the_control_plane_moves_one_minor_and_stays_within_two_of_its_nodes() {
    let mut gke = seeded("1.30");
    gke.refuses(master("1.32"), "more than a minor version at a time");
    gke.refuses(nodes("1.31"), "must not have a greater minor version");
    gke.run(master("1.31"));
    gke.refuses(master("1.30"), "not newer than the current version");
    gke.run(master("1.32"));
    gke.refuses(master("1.33"), "more than two minor versions behind");
    assert_eq!(gke.greatest_skew(), 2);

    gke.config.switches.set(Switch::RefuseBreakingSkew, false);
    gke.run(master("1.33"));
    assert_eq!(gke.greatest_skew(), 3);
    gke.refuses(nodes("1.30"), "within two minor versions");
    gke.run(nodes("-"));
    assert_eq!(gke.get(A)["version"], "1.33.13-gke.1109000");
}

#[test]
fn a_faster_channels_patch_needs_the_control_plane_on_that_minor() {
    let mut gke = seeded("1.32");
    gke.refuses(master("1.33.13-gke.1269000"), "\"REGULAR\" channel supported versions");
    gke.run(master("1.33"));
    gke.run(master("1.33.13-gke.1269000"));
    assert_eq!(gke.cluster("c").unwrap().version, "1.33.13-gke.1269000");
}

#[test]
fn a_withdrawn_patch_is_unlisted_and_usable_for_ninety_days() {
    let mut gke = seeded("1.32");
    gke.withdraw_version("1.33.11");
    // A second time changes nothing.
    gke.withdraw_version("1.33.11");
    assert!(!gke.get(&format!("{L}/serverConfig")).to_string().contains("1.33.11"));
    gke.clone().run(master("1.33.11-gke.1013000"));
    gke.wait(90 * 86_400);
    gke.refuses(master("1.33.11-gke.1013000"), "unsupported");
}

#[test]
fn locations_can_offer_different_versions() {
    let mut gke = seeded("1.32");
    gke.offer_version(Channel::Regular, "1.33.20-gke.1").unwrap();
    gke.local_catalogue_mut("us-central1").retire("1.33.20");
    assert!(gke.get("projects/p/locations/us-east1/serverConfig").to_string().contains("1.33.20"));
    gke.refuses(master("1.33.20-gke.1"), "unsupported");
}

#[test]
fn a_channel_must_offer_the_control_planes_minor() {
    let mut gke = seeded("1.30");
    gke.refuses(update(json!({"desiredReleaseChannel": {"channel": "STABLE"}})), "not supported in channel");
    gke.run(update(json!({"desiredReleaseChannel": {"channel": "UNSPECIFIED"}})));
    assert_eq!(gke.get(C)["releaseChannel"], json!({}));
}

#[test]
fn a_soak_holds_pools_back_until_it_is_completed_or_rolled_back() {
    let two_step = |soak| {
        update(
            json!({"desiredMasterVersion": "1.34", "desiredRollbackSafeUpgrade": {"controlPlaneSoakDuration": soak}}),
        )
    };
    let mut gke = seeded("1.33");
    gke.refuses(two_step("60s"), "between 6 hours and 7 days");
    gke.run(two_step("21600s"));
    assert_eq!(gke.get(C)["currentEmulatedVersion"], "1.33");
    gke.refuses(nodes("1.34"), "emulated version");
    gke.refuses(master("1.35"), "must be completed first");

    let mut undone = gke.clone();
    let info = undone.get(&format!("{C}:fetchClusterUpgradeInfo"));
    undone.run(master(info["rollbackSafeUpgradeStatus"]["previousVersion"].as_str().unwrap()));
    let cluster = undone.cluster("c").unwrap();
    assert_eq!((cluster.version.minor, cluster.emulated_minor()), (33, None));

    gke.run(verb(C, "completeControlPlaneUpgrade", json!({})));
    gke.run(nodes("1.34"));
    assert_eq!(gke.next_event_time(), None);
}

#[test]
fn gke_ends_its_own_soak() {
    let mut gke = seeded("1.33");
    gke.auto_upgrade_master("c", "1.34", Some(Duration::from_hours(24))).unwrap();
    gke.wait(86_400);
    assert_eq!(gke.cluster("c").unwrap().emulated_minor(), Some(33));
    gke.wait(200);
    assert_eq!(gke.cluster("c").unwrap().emulated_minor(), None);
    assert!(gke.operations().iter().all(|operation| operation.started_by == Actor::Gke));
    assert_eq!(gke.get(&format!("{C}:fetchClusterUpgradeInfo"))["upgradeDetails"][0]["startType"], "AUTOMATIC");
}

#[test]
fn autopilot_hides_its_pools_and_moves_them_with_the_control_plane() {
    let mut gke = empty();
    gke.run(create(json!({"autopilot": {"enabled": true}})));
    gke.refuses(Request::get(format!("{C}/nodePools")), "Autopilot node pools cannot be accessed");
    gke.run(master("1.35"));
    assert_eq!(gke.get(C)["nodePools"][0]["version"], "1.35.8-gke.1225000");
}
