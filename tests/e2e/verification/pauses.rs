//! Pausing a roll: the canary, running work and the window, on a GKE that may answer a cancel in any way.

use std::time::Duration;

use gke_emulator::{Fate, Switch};
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::core::v1::{Node, Pod};
use serde_json::{Value, json};

use super::{
    availability::Availability,
    stage::{Stage, image, is_new, nodes, workload},
};
use crate::{
    harness::{CLUSTER, Operator, POOL, eventually},
    steps::{V32, V33},
};

const MASTER: &str = "UpgradeMaster 1.33";
const A: &str = "UpgradeNodes a 1.33";
const B: &str = "UpgradeNodes b 1.33";

/// A second stands for a minute of the defaults.
fn stage(size: u32, fate: impl Fn(&Pod, &Node) -> Fate + Send + Sync + 'static) -> (Stage, Operator) {
    let (stage, operator) = Stage::alone(nodes(size), fate);
    stage.gke().config.node_time = Duration::from_secs(4);
    stage.verify(json!({"settle": "5s", "timeout": "10s"}));
    (stage, operator)
}

fn upgrade(stage: &Stage) {
    stage.edit(CLUSTER, "c", json!({"version": "1.33"}));
}

fn shop_crashes(pod: &Pod, node: &Node) -> Fate {
    if image(pod) == "shop" && is_new(node) { Fate::Waits("CrashLoopBackOff") } else { Fate::Runs }
}

/// Those of pool `a`, in the order in which the emulator takes them.
fn old_nodes(stage: &Stage) -> Vec<String> {
    let format = "--output=jsonpath={range .items[*]}{.metadata.name} {.status.nodeInfo.kubeletVersion}{'\\n'}{end}";
    let all = stage.kubectl_here(&["get", "nodes", "--selector=cloud.google.com/gke-nodepool=a", format]);
    all.lines().filter_map(|line| Some(line.split_once(" v1.32")?.0.to_owned())).collect()
}

/// One replica on each of the nodes from that position on. One that is evicted can only go to a new node.
fn deploy_from(stage: &Stage, name: &str, first: usize) {
    let nodes = old_nodes(stage);
    let mut deployment = workload("Deployment", name, nodes.len() - first);
    let elsewhere = json!([{"matchFields": nodes[..first].iter().map(|node| json!({"key": "metadata.name", "operator": "NotIn", "values": [node]})).collect::<Vec<_>>()}]);
    let apart = json!([{"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"app": name}}}]);
    let affinity = &mut deployment["spec"]["template"]["spec"]["affinity"];
    affinity["podAntiAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"] = apart;
    if first > 0 {
        affinity["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"] = elsewhere;
    }
    stage.deploy(&deployment);
    std::thread::sleep(Duration::from_secs(3));
}

/// The results in `status.history` for pool `a`, latest first.
fn results(stage: &Stage) -> Vec<String> {
    let history = stage.status(CLUSTER, "c")["history"].take();
    let of_a = history.as_array().unwrap().iter().filter(|entry| entry["target"] == "nodePool/a");
    of_a.map(|entry| format!("{} {}", entry["action"].as_str().unwrap(), entry["result"].as_str().unwrap())).collect()
}

fn finishes(stage: &Stage) {
    stage.pool_reaches("b", V33);
    stage.ready(CLUSTER, "c");
    assert_eq!(old_nodes(stage), [""; 0]);
    let warnings: Vec<_> = stage.events().into_iter().filter(|event| event.starts_with("Warning")).collect();
    assert_eq!(warnings, [""; 0]);
}

#[test]
fn a_bad_build_takes_one_replica_of_three_through_kills_of_the_operator_and_one_command_takes_it_back() {
    let (stage, mut operator) = stage(3, shop_crashes);
    stage.gke().config.switches.set(Switch::CancellationIsAnError, false);
    deploy_from(&stage, "shop", 0);
    let availability = Availability::watch(&stage);
    upgrade(&stage);
    eventually(|| stage.writes(), |writes| writes.iter().any(|write| write.contains(":cancel")));
    drop(operator);
    operator = stage.start(&[]);
    let message = stage.reconciling(CLUSTER, "c", "Paused");
    assert!(message.contains("paused after its first nodes, and 0 of its 1 workloads"), "{message}");
    drop(operator);
    let _operator = stage.start(&[]);

    let message = stage.stalled(CLUSTER, "c", "VerificationFailed");
    assert_eq!((old_nodes(&stage).len(), results(&stage)), (2, vec!["UpgradePool Harmful".to_owned()]));
    let named = message.split('`').nth(1).unwrap();
    let mut command = stage.command();
    command.args(named.split(' ').skip(1)).arg("--yes");
    gke_rig::run(command, "").unwrap().success().unwrap();
    stage.verified_says("all is well again");
    assert_eq!((old_nodes(&stage).len(), availability.lowest("shop")), (3, 2));
    assert_eq!(stage.rollout(), [MASTER, A, "UpgradeNodes a"]);
    assert_eq!(stage.status(CLUSTER, "c")["history"][0]["to"], V32);
}

#[test]
fn a_slow_starter_that_the_canary_has_not_met_gets_a_pause_of_its_own() {
    let (stage, _operator) =
        stage(3, |pod, node| if image(pod) == "slow" && is_new(node) { Fate::StartsAfter(7) } else { Fate::Runs });
    stage.gke().config.switches.set(Switch::PoolVersionFlipsAtStart, false);
    deploy_from(&stage, "slow", 1);
    let availability = Availability::watch(&stage);
    stage.edit(CLUSTER, "c", json!({"version": "1.33", "rollout": {"approval": "Manual"}}));
    stage.reconciling(CLUSTER, "c", "WaitingForApproval");
    stage.annotate(CLUSTER, "c", "approve", Some(&crate::steps::plan_id(&stage, "c")));
    stage.says(CLUSTER, "c", "/slow has no budget, and had not run on a new node");
    finishes(&stage);
    assert_eq!(availability.lowest("slow"), 1);
    assert_eq!(stage.rollout(), [MASTER, A, A, A, B]);
    assert_eq!(results(&stage), ["UpgradePool Succeeded"]);
}

#[test]
fn without_a_canary_a_replica_that_fails_still_pauses_the_roll() {
    let (stage, _operator) = stage(4, shop_crashes);
    stage.gke().config.switches.set(Switch::CancellationIsAborted, true);
    stage.edit(CLUSTER, "c", json!({"rollout": {"verify": {"canary": false}}}));
    deploy_from(&stage, "shop", 1);
    let availability = Availability::watch(&stage);
    upgrade(&stage);
    stage.says(CLUSTER, "c", "/shop was failing");
    stage.stalled(CLUSTER, "c", "VerificationFailed");
    assert_eq!((availability.lowest("shop"), stage.rollout()), (2, vec![MASTER.to_owned(), A.to_owned()]));
}

/// A healthy roll ends well, with no more asked of GKE than one cancel.
fn rolls_on_under(switch: Switch) -> Stage {
    let (stage, _operator) = stage(2, |_, _| Fate::Runs);
    stage.gke().config.switches.set(switch, true);
    deploy_from(&stage, "shop", 0);
    upgrade(&stage);
    finishes(&stage);
    assert_eq!(stage.rollout(), [MASTER, A, B]);
    assert_eq!(stage.gke().calls().iter().filter(|call| call.path.ends_with(":cancel")).count(), 1);
    stage
}

#[test]
fn a_roll_that_gke_will_not_pause_goes_on() {
    assert_eq!(results(&rolls_on_under(Switch::RefuseCancel)), ["UpgradePool Succeeded"]);
}

#[test]
fn a_roll_whose_pause_comes_too_late_is_not_sent_again() {
    assert_eq!(results(&rolls_on_under(Switch::CancelComesLate)), ["UpgradePool Succeeded"]);
}

#[test]
fn a_roll_that_gke_resumes_by_itself_is_left_to_it() {
    let results = results(&rolls_on_under(Switch::ResumesCancelledRolls));
    assert!(results.iter().all(|result| result == "UpgradePool Succeeded"), "{results:?}");
}

fn training(node: Option<&str>) -> Value {
    let mut pod = workload("Job", "train", 1)["spec"]["template"].take();
    (pod["spec"]["restartPolicy"], pod["spec"]["nodeName"]) = ("Never".into(), node.into());
    pod["metadata"]["annotations"] = json!({"cluster-autoscaler.kubernetes.io/safe-to-evict": "false"});
    json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "train"}, "spec": {"template": pod}})
}

#[test]
fn protected_work_holds_its_own_pool_and_pauses_a_roll_that_it_joins() {
    let (stage, _operator) = stage(3, |_, _| Fate::Runs);
    let verify = json!({"canary": false, "settle": "2s"});
    stage.edit(CLUSTER, "c", json!({"rollout": {"preflight": {"enabled": true}, "verify": verify}}));
    let end_training = || stage.kubectl_here(&["delete", "jobs,pods", "--all", "--force", "--grace-period=0"]);
    stage.create(&training(None));
    stage.kubectl_here(&["wait", "--for=jsonpath={.status.ready}=1", "job/train"]);
    upgrade(&stage);
    stage.pool_reaches("b", V33);
    let message = stage.reconciling(POOL, "a", "WaitingForWork");
    assert!(message.contains("/train to finish") && message.contains("may not wait"), "{message}");
    assert_eq!(stage.rollout(), [MASTER, B]);

    let last = old_nodes(&stage).pop().unwrap();
    end_training();
    stage.says(POOL, "a", "Running: upgrade pool a");
    stage.create(&training(Some(&last)));
    stage.says(POOL, "a", "paused for the work of Job");
    stage.reconciling(POOL, "a", "WaitingForWork");
    assert_eq!(stage.kubectl_here(&["get", "job/train", "--output=jsonpath={.status.ready}{.status.failed}"]), "1");
    end_training();
    finishes(&stage);
    assert_eq!(stage.rollout(), [MASTER, B, A, A]);
}

#[test]
fn a_roll_is_paused_when_the_window_closes_and_goes_on_when_it_opens() {
    let (stage, _operator) = stage(4, |_, _| Fate::Runs);
    stage.edit(CLUSTER, "c", json!({"rollout": {"verify": {"enabled": false, "settle": null, "timeout": null}}}));
    upgrade(&stage);
    stage.says(POOL, "a", "Running: upgrade pool a");
    // The window of today ends in two seconds.
    let window = |end: Timestamp| {
        let times =
            json!({"startTime": (end - SignedDuration::from_hours(12)).to_string(), "endTime": end.to_string()});
        json!({"maintenancePolicy": {"window": {"recurringWindow": {"window": times, "recurrence": "FREQ=DAILY"}}}})
    };
    let now = Timestamp::from_second(Timestamp::now().as_second()).unwrap();
    stage.gke().patch_cluster("c", window(now + SignedDuration::from_secs(2))).unwrap();
    let message = stage.reconciling(POOL, "a", "WaitingForWindow");
    assert!(message.contains("paused since the maintenance window has closed"), "{message}");
    assert!(!old_nodes(&stage).is_empty() && results(&stage) == ["UpgradePool Paused"]);

    stage.gke().patch_cluster("c", window(now + SignedDuration::from_hours(1))).unwrap();
    finishes(&stage);
    assert_eq!(results(&stage), ["UpgradePool Succeeded"]);
}
