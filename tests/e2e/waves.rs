//! Clusters that wait for each other: waves, the cap on rollouts, and shards.

use gke_emulator::{
    ALWAYS, Call, Calls, Config, Fault,
    OperationKind::{UpgradeMaster, UpgradeNodes},
};
use gke_rig::AuditEntry;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::{
    harness::{CLUSTER, Operator, POOL, Plane, Scene, eventually, pool},
    steps::{V33, assert_stops_at, await_writes, control_plane_to, establish, pool_to, regular, small},
};

/// Nothing but a watch or a deadline can wake a cluster.
const NO_POLLING: [&str; 2] = ["--drift-interval", "1h"];

/// A cluster labelled with its own name.
fn stage(name: &str, spec: Value) -> Value {
    let mut cluster = regular(name, spec);
    cluster["metadata"]["labels"] = json!({"stage": name});
    cluster
}

fn after(stage: &str, soak: &str) -> Value {
    json!({"rollout": {"after": {"clusterSelector": {"matchLabels": {"stage": stage}}, "soak": soak}}})
}

/// A wave goes by nodes.
fn nodes_of(cluster: &str) -> Value {
    pool(cluster, &format!("{cluster}-nodes"), json!({"nodeCount": 1}))
}

fn roll_of(cluster: &str) -> String {
    pool_to(&format!("{cluster}-nodes"), V33).replace("clusters/c/", &format!("clusters/{cluster}/"))
}

fn raise(scene: &Scene, cluster: &str, version: &str) {
    scene.edit(CLUSTER, cluster, json!({"version": version}));
}

#[track_caller]
fn waits_for(scene: &Scene, cluster: &str, words: &str) -> String {
    eventually(|| scene.reconciling(CLUSTER, cluster, "WaitingForWave"), |message| message.contains(words))
}

#[test]
fn a_later_wave_waits_for_the_earlier_to_converge_and_soak_and_takes_no_higher_build() {
    const OLDER_BUILD: &str = "1.33.11-gke.1013000";
    let scene = Scene::new();
    let _operator = scene.operator(&NO_POLLING);
    establish(&scene, &[small("a", json!({})), stage("c", json!({})), stage("prod", after("c", "3s"))]);
    raise(&scene, "prod", "1.33");
    waits_for(&scene, "prod", "/c of the earlier wave, which has not run 1.33");

    scene.gke().hold(UpgradeNodes);
    raise(&scene, "c", OLDER_BUILD);
    waits_for(&scene, "prod", &format!("has not run {OLDER_BUILD} on its nodes"));
    let first_wave = [control_plane_to("c", OLDER_BUILD), pool_to("a", OLDER_BUILD)];
    assert_stops_at(&scene, "prod", &first_wave);

    scene.gke().release();
    scene.ready(CLUSTER, "prod");
    assert_eq!(scene.writes()[2..], [control_plane_to("prod", OLDER_BUILD)]);
    let gke = scene.gke();
    let [.., roll, upgrade] = gke.operations() else { panic!("too few operations") };
    assert!(upgrade.start >= roll.end.unwrap() + SignedDuration::from_secs(3));
}

#[test]
fn a_soak_ends_at_the_same_time_after_a_restart_and_run_now_passes_it() {
    let scene = Scene::new();
    let operator = scene.operator(&[]);
    establish(&scene, &[nodes_of("dev"), stage("dev", json!({"version": "1.33"})), stage("prod", after("dev", "48h"))]);
    raise(&scene, "prod", "1.33");
    let before = waits_for(&scene, "prod", "to soak until");
    let until: Timestamp = before.rsplit(' ').next().unwrap().parse().unwrap();
    assert_eq!(until.duration_since(Timestamp::now()).as_hours(), 47);

    drop(operator);
    // The message gives whole seconds, so a soak that began again must begin in a later one.
    eventually(Timestamp::now, |now| *now + SignedDuration::from_hours(48) > until + SignedDuration::from_secs(2));
    let _operator = scene.operator(&[]);
    scene.full_pass("dev");
    assert_stops_at(&scene, "prod", &[]);
    assert_eq!(scene.reconciling(CLUSTER, "prod", "WaitingForWave"), before);

    scene.annotate(CLUSTER, "prod", "run-now", Some(V33));
    scene.ready(CLUSTER, "prod");
    assert_eq!(scene.writes(), [control_plane_to("prod", V33)]);
}

#[test]
fn a_failure_in_the_first_wave_halts_all_later_ones_until_it_is_mended() {
    let scene = Scene::new();
    let _operator = scene.operator(&NO_POLLING);
    let later = [nodes_of("staging"), stage("staging", after("c", "0s")), stage("prod", after("staging", "0s"))];
    establish(&scene, &[&[small("a", json!({})), stage("c", json!({}))][..], &later].concat());
    scene.gke().inject(Calls::writes().path_contains("nodePools"), Fault::Status(400), ALWAYS);
    for cluster in ["prod", "staging", "c"] {
        raise(&scene, cluster, "1.33");
    }
    scene.stalled(CLUSTER, "c", "InvalidRequest");
    waits_for(&scene, "staging", "/c of the earlier wave, which is stalled");
    waits_for(&scene, "prod", "/staging of the earlier wave, which has not run 1.33");
    scene.full_pass("staging");
    assert!(scene.writes().iter().all(|write| !write.contains("staging") && !write.contains("prod")));

    scene.gke().clear_faults();
    scene.annotate(CLUSTER, "c", "retry", Some("1"));
    scene.ready(CLUSTER, "prod");
    let end = [pool_to("a", V33), control_plane_to("staging", V33), roll_of("staging"), control_plane_to("prod", V33)];
    assert!(scene.writes().ends_with(&end), "{:?}", scene.writes());
}

#[test]
fn a_selector_that_matches_nothing_waits_and_a_cycle_stalls_until_it_is_broken() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    establish(&scene, &[nodes_of("dev"), stage("dev", json!({})), stage("prod", after("typo", "0s"))]);
    raise(&scene, "prod", "1.33");
    waits_for(&scene, "prod", "matches no cluster");

    scene.edit(CLUSTER, "dev", after("prod", "0s"));
    raise(&scene, "dev", "1.33");
    scene.reconciling(CLUSTER, "dev", "WaitingForWave");
    scene.edit(CLUSTER, "prod", after("dev", "0s"));
    let circle = format!("{0}/prod waits for {0}/dev waits for {0}/prod", scene.namespace);
    assert!(scene.stalled(CLUSTER, "prod", "WaveCycle").ends_with(&circle));
    scene.stalled(CLUSTER, "dev", "WaveCycle");
    assert_stops_at(&scene, "dev", &[]);

    scene.edit(CLUSTER, "dev", json!({"rollout": {"after": null}}));
    scene.ready(CLUSTER, "prod");
    assert_eq!(scene.writes(), [control_plane_to("dev", V33), roll_of("dev"), control_plane_to("prod", V33)]);
}

#[test]
fn a_cycle_that_was_found_with_nothing_to_upgrade_clears_when_the_other_cluster_breaks_it() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    establish(&scene, &[stage("dev", json!({})), stage("prod", after("dev", "0s"))]);
    scene.edit(CLUSTER, "dev", after("prod", "0s"));
    scene.stalled(CLUSTER, "dev", "WaveCycle");
    scene.edit(CLUSTER, "prod", json!({"rollout": {"after": null}}));
    scene.ready(CLUSTER, "dev");
}

#[test]
fn the_cap_on_rollouts_holds_across_a_restart_and_does_not_hold_a_resize() {
    let scene = Scene::new();
    let flags = ["--max-concurrent-rollouts", "1", NO_POLLING[0], NO_POLLING[1]];
    let operator = scene.operator(&flags);
    let names = ["z", "c", "d"];
    establish(&scene, &[&[small("a", json!({}))][..], &names.map(|name| regular(name, json!({})))].concat());
    scene.gke().hold(UpgradeMaster);
    raise(&scene, "z", "1.33");
    await_writes(&scene, 1);
    for cluster in ["c", "d"] {
        raise(&scene, cluster, "1.33");
        waits_for(&scene, cluster, "--max-concurrent-rollouts");
    }

    drop(operator);
    scene.edit(POOL, "a", json!({"nodeCount": 2}));
    let _operator = scene.operator(&flags);
    let so_far = [control_plane_to("z", V33), r#"POST clusters/c/nodePools/a:setSize {"nodeCount":2}"#.into()];
    assert_stops_at(&scene, "c", &so_far);
    assert_stops_at(&scene, "d", &so_far);

    scene.gke().release();
    for cluster in names {
        scene.ready(CLUSTER, cluster);
    }
    let gke = scene.gke();
    let upgrades: Vec<_> = gke.operations().iter().filter(|it| it.versions.is_some()).collect();
    assert_eq!(upgrades.len(), 4);
    assert!(upgrades.windows(2).all(|pair| pair[0].end.unwrap() <= pair[1].start), "{upgrades:?}");
}

#[test]
fn two_shards_hold_a_lease_each_serve_only_their_own_and_wait_for_each_others_waves() {
    let scene = Scene::new();
    let lease = |stage| format!("{}-{stage}", scene.namespace);
    let shard = |stage| {
        let selector = format!("stage={stage}");
        scene.operator(&["--selector", &selector, "--leader-elect", "--leader-election-id", &lease(stage)])
    };
    let (dev_shard, _prod_shard) = (shard("c"), shard("prod"));
    let workers = pool("prod", "workers", json!({"nodeCount": 1}));
    establish(&scene, &[small("a", json!({})), stage("c", json!({})), workers, stage("prod", after("c", "0s"))]);
    let holders = ["c", "prod"].map(|stage| {
        let get = ["get", "lease", &lease(stage), "-n", "gke-operator", "-o", "jsonpath={.spec.holderIdentity}"];
        scene.plane.rig.kubectl(&get, "").unwrap().success().unwrap()
    });
    assert!(holders[0] != holders[1] && !holders.contains(&String::new()), "{holders:?}");

    raise(&scene, "prod", "1.33");
    waits_for(&scene, "prod", "has not run 1.33");
    raise(&scene, "c", "1.33");
    scene.ready(CLUSTER, "prod");
    let workers_roll = pool_to("workers", V33).replace("clusters/c/", "clusters/prod/");
    let in_order = [control_plane_to("c", V33), pool_to("a", V33), control_plane_to("prod", V33), workers_roll];
    assert_eq!(scene.writes(), in_order);

    // With its shard gone, nobody serves a cluster, until a label moves it and its pools to the other.
    drop(dev_shard);
    scene.edit(POOL, "a", json!({"nodeCount": 2}));
    assert_stops_at(&scene, "prod", &in_order);
    scene.patch(CLUSTER, "c", json!({"metadata": {"labels": {"stage": "prod"}}}));
    scene.ready(POOL, "a");
    assert_eq!(scene.writes()[4..], [r#"POST clusters/c/nodePools/a:setSize {"nodeCount":2}"#]);
}

#[test]
fn a_cluster_that_is_deleted_during_its_pass_keeps_no_place_under_the_cap() {
    let scene = Scene::new();
    let operator = scene.operator(&[]);
    establish(&scene, &["gone", "c"].map(|name| regular(name, json!({}))));
    drop(operator);
    raise(&scene, "gone", "1.33");
    // The reconcile waits out this read, and then goes on without it.
    let outlook = "/gone:fetchClusterUpgradeInfo";
    scene.gke().inject(Calls::reads().path_ends_with(outlook), Fault::Hang, 1);
    let _operator = scene.operator(&["--max-concurrent-rollouts", "1", "--request-timeout", "5s"]);
    eventually(|| scene.gke().calls().iter().any(|call| call.path.ends_with(outlook)), |hangs| *hangs);
    scene.delete(CLUSTER, "gone");
    scene.drift_polls(6);

    scene.change(CLUSTER, "c", json!({"version": "1.33"}));
    assert!(scene.writes().contains(&control_plane_to("c", V33)));
}

#[test]
fn a_wave_reaches_into_any_namespace_that_kubernetes_allows() {
    let plane = Plane::start();
    let scene = Scene::on(plane.clone(), Config::synthetic());
    plane.create_namespace("eu--staging");
    let mut staging = stage("earlier", json!({"name": "staging"}));
    staging["metadata"]["namespace"] = "eu--staging".into();
    plane.rig.kubectl(&["apply", "-f", "-"], &staging.to_string()).unwrap().success().unwrap();
    let _operator = Operator::start(&scene, |_| ());
    let mut later = after("earlier", "0s");
    later["rollout"]["after"]["namespaces"] = json!([scene.namespace, "eu--staging"]);
    establish(&scene, &[stage("earlier", json!({"version": "1.33"})), stage("prod", later)]);

    raise(&scene, "prod", "1.33");
    waits_for(&scene, "prod", "eu--staging/earlier");
}

#[test]
fn a_shards_waiting_clusters_share_their_list_of_the_earlier_wave() {
    let scene = Scene::new();
    let waiter = |index| {
        let mut cluster = regular(&format!("w{index}"), after("earlier", "0s"));
        cluster["metadata"]["labels"] = json!({"shard": "later"});
        cluster
    };
    let waiters: Vec<_> = (0..20).map(waiter).collect();
    scene.apply(&waiters);
    let _operator = scene.operator(&["--selector", "shard=later", NO_POLLING[0], NO_POLLING[1]]);
    scene.all_ready(&waiters);

    let audit = scene.plane.rig.audit().unwrap();
    let is_ours = |it: &&AuditEntry| it.namespace == scene.namespace && it.user.ends_with(":gke-operator");
    let lists = audit.iter().filter(is_ours).filter(|it| it.verb == "list" && it.resource == "gkeclusters").count();
    let reads_a_cluster = |call: &&Call| {
        call.path.rsplit_once('/').is_some_and(|(parent, name)| parent.ends_with("/clusters") && !name.contains(':'))
    };
    let passes = scene.gke().calls().iter().filter(reads_a_cluster).count();
    assert!(lists < passes / 2, "{lists} lists for {passes} passes");
}
