//! From objects as the API server has them to a snapshot.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    kind::Kind,
    memory::{Charge, OverBudget, Pool},
    snapshot,
    store::Store,
};
use crate::model::workloads::{Cause, IncidentKind, Phase, Shape, Workload};

const NOW: Timestamp = Timestamp::constant(1000, 0);

struct Cluster(Store);

impl Cluster {
    fn new() -> Self {
        static POOL: Pool = Pool::new(usize::MAX);
        Self(Store::new(BTreeSet::new(), false, Charge::new(&POOL.share())))
    }

    fn put(&mut self, kind: Kind, object: &Value) -> bool {
        self.0.apply(kind, object.to_string().as_bytes(), false, NOW).unwrap().is_urgent
    }

    fn delete(&mut self, kind: Kind, object: &Value) {
        self.0.apply(kind, object.to_string().as_bytes(), true, NOW).unwrap();
    }

    fn workloads(&self) -> Vec<Workload> {
        snapshot::take(&self.0, NOW).workloads
    }
}

/// `owner` is `Kind/name`, and each object's uid is its name.
fn object(name: &str, owner: &str) -> Value {
    let owners = Vec::from_iter(
        owner.split_once('/').map(|(kind, name)| json!({"kind": kind, "name": name, "uid": name, "controller": true})),
    );
    json!({"metadata": {"name": name, "namespace": "shop", "uid": name, "ownerReferences": owners}})
}

fn pod(name: &str, owner: &str) -> Value {
    let mut pod = object(name, owner);
    (pod["spec"], pod["status"]) =
        (json!({"nodeName": "n1"}), json!({"conditions": [{"type": "Ready", "status": "True"}]}));
    pod
}

fn node(spec: Value) -> Value {
    let status = json!({"conditions": [{"type": "Ready", "status": "True"}]});
    Value::from_iter([("metadata", json!({"name": "n1"})), ("spec", spec), ("status", status)])
}

#[test]
fn a_workload_is_a_pods_topmost_controller_and_pods_with_an_owner_each_are_one_group() {
    let mut cluster = Cluster::new();
    for (kind, name, owner) in [
        (Kind::Deployment, "web", ""),
        (Kind::ReplicaSet, "web-1", "Deployment/web"),
        (Kind::ReplicaSet, "web-2", "Deployment/web"),
        (Kind::Deployment, "hello", "Revision/hello-7"),
        (Kind::ReplicaSet, "hello-1", "Deployment/hello"),
        (Kind::CronJob, "backup", ""),
        (Kind::Job, "backup-1", "CronJob/backup"),
    ] {
        cluster.put(kind, &object(name, owner));
    }
    let owners =
        ["ReplicaSet/web-1", "ReplicaSet/web-2", "ReplicaSet/hello-1", "Job/backup-1", "Cluster/db", "Cluster/db", ""];
    for (index, owner) in owners.iter().enumerate() {
        cluster.put(Kind::Pod, &pod(&format!("p{index}"), owner));
    }
    for name in ["game-1", "game-2"] {
        let mut game = pod(name, &format!("GameServer/{name}"));
        game["spec"]["restartPolicy"] = "Never".into();
        cluster.put(Kind::Pod, &game);
    }
    cluster.put(Kind::Pod, &pod("kube-proxy-n1", "Node/n1"));

    let mut found: Vec<_> =
        cluster.workloads().into_iter().map(|found| (found.name, found.shape, found.pods.len())).collect();
    found.sort();
    let expected = [
        ("Cluster shop/db", Shape::Replicas, 2),
        ("CronJob shop/backup", Shape::Runs, 1),
        ("Deployment shop/web", Shape::Replicas, 2),
        ("GameServer shop/*", Shape::Runs, 2),
        ("Pod shop/p6", Shape::Runs, 1),
        ("Revision shop/hello-7", Shape::Replicas, 1),
        ("StaticPod shop/kube-proxy", Shape::Daemons, 1),
    ];
    assert_eq!(found, expected.map(|(name, shape, pods)| (name.to_owned(), shape, pods)));
}

#[test]
fn how_a_pod_went_is_known_after_it_and_its_node_have_gone() {
    let taint = |key| json!({"unschedulable": true, "taints": [{"key": key}]});
    for (spec, disruption, cause) in [
        (json!({}), "EvictionByEvictionAPI", Cause::Evicted),
        (json!({"unschedulable": true}), "", Cause::Cordoned),
        (json!({}), "", Cause::Other),
        (json!({}), "PreemptionByScheduler", Cause::Lost),
        (taint("ToBeDeletedByClusterAutoscaler"), "EvictionByEvictionAPI", Cause::Lost),
        (taint("cloud.google.com/impending-node-termination"), "", Cause::Lost),
    ] {
        let (mut cluster, mut pod, node) = (Cluster::new(), pod("db-1", "Cluster/db"), node(spec));
        cluster.put(Kind::Node, &node);
        cluster.put(Kind::Pod, &pod);
        pod["metadata"]["deletionTimestamp"] = "1970-01-01T00:10:30Z".into();
        pod["metadata"]["deletionGracePeriodSeconds"] = 30.into();
        if !disruption.is_empty() {
            pod["status"]["conditions"][0] =
                json!({"type": "DisruptionTarget", "status": "True", "reason": disruption});
        }
        cluster.put(Kind::Pod, &pod);
        cluster.delete(Kind::Pod, &pod);
        cluster.delete(Kind::Node, &node);
        let departures: Vec<_> = cluster.workloads()[0].departures.iter().map(|gone| (gone.cause, gone.at)).collect();
        assert_eq!(departures, [(cause, 600)]);
    }
}

#[test]
fn a_cron_jobs_run_counts_once_and_keeps_its_node_after_its_pods_are_deleted() {
    let (mut cluster, mut job) = (Cluster::new(), object("backup-1", "CronJob/backup"));
    job["status"] = json!({"conditions": [{"type": "Failed", "status": "True", "reason": "BackoffLimitExceeded"}]});
    cluster.put(Kind::Job, &job);
    for name in ["try-1", "try-2"] {
        let mut attempt = pod(name, "Job/backup-1");
        attempt["status"] = json!({"phase": "Failed"});
        assert!(cluster.put(Kind::Pod, &attempt), "a failure raises the alarm");
        assert!(!cluster.put(Kind::Pod, &attempt), "and only once");
        cluster.delete(Kind::Pod, &attempt);
    }
    let incidents: Vec<_> = cluster.workloads()[0].incidents.iter().map(|run| (run.kind, run.node.is_some())).collect();
    assert_eq!(incidents, [(IncidentKind::FailedRun, true)]);
}

#[test]
fn a_first_start_is_allowed_its_probes_time_and_a_second_is_not() {
    for (restarts, started, allowed) in [(0, false, Some(60 + 900)), (1, false, None), (0, true, None)] {
        let (mut cluster, mut pod) = (Cluster::new(), pod("prometheus", ""));
        pod["spec"]["containers"] =
            json!([{"name": "main", "startupProbe": {"periodSeconds": 15, "failureThreshold": 60}}]);
        let state = json!({"running": {"startedAt": "1970-01-01T00:01:00Z"}});
        pod["status"] = json!({"containerStatuses": [{"name": "main", "restartCount": restarts, "started": started, "state": state}]});
        cluster.put(Kind::Pod, &pod);
        assert_eq!(cluster.workloads()[0].pods[0].allowed_until, allowed);
    }
}

#[test]
fn a_pod_that_a_kubelet_turned_away_and_a_build_between_its_steps_have_not_failed() {
    let (mut cluster, mut refused, mut build) =
        (Cluster::new(), pod("refused", "Cluster/a"), pod("build", "TaskRun/b"));
    refused["status"] = json!({"phase": "Failed", "reason": "OutOfcpu"});
    build["spec"]["restartPolicy"] = "Never".into();
    build["status"] =
        json!({"containerStatuses": [{"state": {"terminated": {"exitCode": 0}}}, {"state": {"running": {}}}]});
    cluster.put(Kind::Pod, &refused);
    cluster.put(Kind::Pod, &build);
    let workloads = cluster.workloads();
    assert!(workloads.iter().all(|workload| workload.incidents.is_empty()));
    assert_eq!((&*workloads[0].pods[0].name, workloads[0].pods[0].phase), ("build", Phase::Ready));
}

#[test]
fn a_cron_job_with_other_arguments_has_another_template() {
    let [first, second] = ["--old", "--new"].map(|argument| {
        let (mut cluster, mut job) = (Cluster::new(), object("backup-1", "CronJob/backup"));
        job["spec"] = json!({"template": {"spec": {"containers": [{"image": "backup", "args": [argument]}]}}});
        cluster.put(Kind::Job, &job);
        cluster.workloads()[0].revisions[0].template
    });
    assert_ne!(first, second);
}

#[test]
fn only_a_webhook_that_fails_closed_is_a_backend() {
    let mut cluster = Cluster::new();
    let webhook =
        |policy| json!({"failurePolicy": policy, "clientConfig": {"service": {"namespace": "shop", "name": policy}}});
    cluster.put(
        Kind::MutatingWebhooks,
        &json!({"metadata": {"name": "w"}, "webhooks": [webhook("Fail"), webhook("Ignore")]}),
    );
    let names: Vec<_> = snapshot::take(&cluster.0, NOW).backends.into_iter().map(|backend| backend.name).collect();
    assert_eq!(names, ["webhook Service shop/Fail"]);
}

#[test]
fn a_large_pod_costs_what_a_small_one_does_and_too_many_are_refused() {
    static POOL: Pool = Pool::new(20_000);
    let mut store = Store::new(BTreeSet::new(), false, Charge::new(&POOL.share()));
    let mut put = |index: usize| {
        let mut pod = pod(&format!("p{index}"), "ReplicaSet/web");
        pod["metadata"]["annotations"] = json!({"large": "x".repeat(100_000)});
        pod["status"]["message"] = "y".repeat(100_000).into();
        store.apply(Kind::Pod, pod.to_string().as_bytes(), false, NOW).err().map(|error| (index, error))
    };
    let (count, error) = (0..100).find_map(&mut put).unwrap();
    assert!(count > 30 && error.is::<OverBudget>(), "{count}: {error}");
}
