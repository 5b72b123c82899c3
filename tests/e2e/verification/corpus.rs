//! Upgrades under the workloads of 24 public projects, from `../shared/workloads`.

use std::{
    collections::BTreeSet,
    sync::{Arc, OnceLock},
    time::Duration,
};

use gke_emulator::Fate;
use k8s_openapi::api::core::v1::{Node, Pod};
use kube::ResourceExt;
use serde_json::json;

use super::{
    availability::Availability,
    stage::{Stage, is_new, nodes},
};
use crate::{
    harness::{
        CLUSTER, Operator, POOL, condition,
        corpus::{Corpus, usual_fate},
    },
    steps::V33,
};

/// All projects, well, on three nodes.
pub fn running() -> (Stage, Operator) {
    let (stage, operator) = Stage::alone(nodes(2), |pod, _| usual_fate(pod));
    Corpus::load(&stage);
    (stage, operator)
}

#[test]
#[ignore = "needs ../shared/workloads"]
fn a_healthy_upgrade_of_all_projects_never_halts() {
    let (stage, _operator) = Stage::alone(nodes(2), |pod, _| usual_fate(pod));
    let mut corpus = Corpus::load(&stage);
    // Longer than the timeout, so that each budget which never lets go would be harm if it did not get GKE's hour.
    stage.gke().config.drain_limit = Duration::from_secs(25);
    let accept = ["dev/dev-primary", "knative-serving/activator-pdb", "knative-serving/webhook-pdb"]
        .map(|object| json!({"check": "BlockingBudget", "object": object}));
    stage.edit(CLUSTER, "c", json!({"rollout": {"preflight": {"enabled": true, "mode": "Warn", "accept": accept}}}));
    stage.upgrade(json!({"settle": "4s", "timeout": "20s", "onFailure": "Rollback"}));

    let cluster = corpus.run_until(|cluster| {
        let verified = &condition(cluster, "Verified")["status"];
        verified == "False"
            || (verified == "True" && stage.status(POOL, "b")["version"] == V33 && stage.gke().is_idle())
    });
    assert_ne!(condition(&cluster, "Verified")["status"], "False", "{}", condition(&cluster, "Verified"));
    let message = stage.verified_says("No step has harmed");
    println!("{message}");
    assert!(stage.status(CLUSTER, "c")["verification"]["judged"].as_u64() > Some(85), "{message}");
    assert_eq!(stage.steps(), ["UpgradeMaster 1.33", "UpgradeNodes a 1.33", "UpgradeNodes b 1.33"]);
}

#[test]
#[ignore = "needs ../shared/workloads"]
fn a_harm_in_each_kind_of_owner_is_named_within_the_first_pool() {
    const VICTIMS: [(&str, &str); 13] = [
        ("redis-cart-", "Deployment boutique/redis-cart"),
        ("ledger-db-", "StatefulSet bank/ledger-db"),
        ("node-exporter-", "DaemonSet monitoring/node-exporter"),
        ("rollout-canary-", "Rollout canary/rollout-canary"),
        ("prometheus-k8s-", "Prometheus monitoring/k8s"),
        ("orders-", "Cluster db/orders"),
        ("my-cluster-broker-", "StrimziPodSet kafka/my-cluster-broker"),
        ("raycluster-", "RayCluster ray/raycluster"),
        ("simple-game-server-", "GameServer default/*"),
        ("arc-runner-set-rmrgw-", "EphemeralRunner arc-runners/*"),
        ("arc-runner-set-754b", "AutoscalingListener arc-systems/*"),
        ("pytorch-", "JobSet training/pytorch"),
        ("backup-", "CronJob zalando/logical-backup-acid-minimal-cluster"),
    ];
    let fate = |pod: &Pod, node: &Node| match VICTIMS.iter().find(|(start, _)| pod.name_any().starts_with(start)) {
        Some(("backup-", _)) => Fate::Fails,
        Some(_) if is_new(node) => Fate::Waits("CrashLoopBackOff"),
        _ => usual_fate(pod),
    };
    let (stage, _operator) = Stage::alone(nodes(1), fate);
    stage.kubectl_here(&["taint", "nodes", "--selector=cloud.google.com/gke-nodepool=b", "full:NoSchedule"]);
    let mut corpus = Corpus::load(&stage);
    let backup = "cronjob/logical-backup-acid-minimal-cluster";
    let zalando = |args: &[&str]| {
        stage.plane.rig.kubectl(&[args, &["--namespace=zalando"]].concat(), "").unwrap().success().unwrap()
    };
    zalando(&["patch", backup, "--patch", r#"{"spec": {"jobTemplate": {"spec": {"backoffLimit": 0}}}}"#]);
    stage.gke().config.drain_limit = Duration::from_secs(3);
    // On a busy machine, the last of 140 pods may take most of a minute to come back and crash.
    stage.upgrade(json!({"settle": "4s", "timeout": "60s"}));

    let (mut named, mut runs) = (BTreeSet::new(), 0);
    corpus.run_until(|cluster| {
        let verification = &cluster["status"]["verification"];
        // The CronJob goes last, since its second failed run halts at once.
        if named.len() >= VICTIMS.len() - 1 && runs < 20 {
            runs += 1;
            zalando(&["create", "job", &format!("backup-{runs}"), "--from", backup]);
        }
        let down = verification["down"].as_array().into_iter().flatten();
        let failing = down.filter(|down| {
            ["CrashLoopBackOff", "failures on new nodes"].iter().any(|words| down["reason"].to_string().contains(words))
        });
        named.extend(failing.map(|down| down["object"].as_str().unwrap().to_owned()));
        let has_halted_for_long = verification["down"][0]["seconds"].as_u64() > Some(120);
        condition(cluster, "Verified")["status"] == "False" && (named.len() >= VICTIMS.len() || has_halted_for_long)
    });
    assert_eq!(named, VICTIMS.map(|(_, name)| name.to_owned()).into());
    assert_eq!(stage.rollout(), ["UpgradeMaster 1.33", "UpgradeNodes a 1.33"]);
}

/// The hardest case for a canary: the build is bad only for workloads that have no replica on the first node.
#[test]
#[ignore = "needs ../shared/workloads"]
fn a_bad_build_leaves_a_replica_of_each_workload_that_is_on_several_nodes() {
    let victims = Arc::new(OnceLock::<BTreeSet<String>>::new());
    let known = victims.clone();
    let (stage, _operator) = Stage::alone(nodes(5), move |pod, node| {
        let is_victim = known.get().is_some_and(|victims| victims.contains(&Availability::workload_of(pod)));
        if is_victim && is_new(node) { Fate::Waits("CrashLoopBackOff") } else { usual_fate(pod) }
    });
    stage.kubectl_here(&["taint", "nodes", "--selector=cloud.google.com/gke-nodepool=b", "full:NoSchedule"]);
    let mut corpus = Corpus::load(&stage);
    let availability = Availability::watch(&stage);
    let places = availability.places();
    let nodes: BTreeSet<_> = places.values().flatten().filter(|node| node.starts_with("gke-a-")).collect();
    let first = *nodes.first().unwrap();
    victims
        .set(places.iter().filter(|(_, nodes)| !nodes.contains(first)).map(|(name, _)| name.clone()).collect())
        .unwrap();
    stage.gke().config.node_time = Duration::from_secs(8);
    stage.gke().config.drain_limit = Duration::from_secs(5);
    stage.upgrade(json!({"settle": "10s", "timeout": "20s"}));

    corpus.run_until(|cluster| condition(cluster, "Verified")["status"] == "False" && stage.gke().is_idle());
    let (spread, alone): (Vec<_>, Vec<_>) = places.iter().partition(|(_, nodes)| nodes.len() > 1);
    let went_down = |group: &[(&String, _)]| -> Vec<String> {
        group.iter().map(|(name, _)| (*name).clone()).filter(|name| availability.lowest(name) == 0).collect()
    };
    let spread_victims = spread.iter().filter(|(name, _)| victims.get().unwrap().contains(*name)).count();
    println!("{} are on several nodes, of which {spread_victims} crash", spread.len());
    println!("{} are on one node, of which these had none Ready: {:?}", alone.len(), went_down(&alone));
    println!("{:?}", stage.history());
    assert!(spread_victims >= 3);
    // One eviction fails this Job whole. Pre-flight, which is off here, would have had its pool wait for it.
    let mut others = went_down(&spread);
    others.retain(|name| !name.starts_with("training/pytorch") && !availability.was_gathered(name));
    assert!(
        others.is_empty(),
        "{:?}, of {nodes:?}",
        others.iter().map(|name| (name, &places[name])).collect::<Vec<_>>()
    );
}
