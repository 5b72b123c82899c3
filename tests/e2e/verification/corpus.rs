//! Upgrades under the workloads of 24 public projects, from `../shared/workloads`.

use std::{collections::BTreeSet, time::Duration};

use gke_emulator::Fate;
use k8s_openapi::api::core::v1::{Node, Pod};
use kube::ResourceExt;
use serde_json::{Value, json};

use super::stage::{Stage, is_new, nodes};
use crate::{
    harness::{CLUSTER, Operator, POOL, condition, eventually},
    steps::V33,
};

/// The objects that an operator would make. No operator runs, so [`Corpus::replace_what_has_gone`] stands in for all.
struct Corpus<'a> {
    stage: &'a Stage,
    /// Each with the name that it has now.
    operated: Vec<(Value, String)>,
    serial: u32,
}

fn objects() -> Vec<Value> {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/workloads")).unwrap();
    let files =
        folder.map(|entry| entry.unwrap().path()).filter(|path| path.extension().is_some_and(|end| end == "json"));
    let items = |path| serde_json::from_slice::<Value>(&std::fs::read(path).unwrap()).unwrap()["items"].take();
    files.flat_map(|path| serde_json::from_value::<Vec<Value>>(items(path)).unwrap()).collect()
}

/// Makes sure that the API server dials nothing, and does without the claims, which nothing here provisions.
fn adapt(mut object: Value) -> Option<Value> {
    const KEPT: &str = "Namespace PriorityClass Service Deployment StatefulSet DaemonSet ReplicaSet CronJob Job Pod \
        PodDisruptionBudget HorizontalPodAutoscaler ValidatingWebhookConfiguration MutatingWebhookConfiguration";
    KEPT.split(' ').find(|kind| object["kind"] == *kind)?;
    let disk = |name: &Value| json!({"name": name, "csi": {"driver": "disk.example.com"}});
    let mut each = |pointer, change: &dyn Fn(&mut Value)| {
        object.pointer_mut(pointer).and_then(Value::as_array_mut).into_iter().flatten().for_each(change);
    };
    each("/webhooks", &|webhook| {
        let rules = webhook.get_mut("rules").and_then(Value::as_array_mut);
        rules.into_iter().flatten().for_each(|rule| rule["apiVersions"] = json!(["v0"]));
    });
    each("/metadata/ownerReferences", &|owner| owner["uid"] = owner["name"].clone());
    each("/spec/volumes", &|volume| {
        if volume["persistentVolumeClaim"].is_object() {
            *volume = disk(&volume["name"]);
        }
    });
    if let Some(claims) = object["spec"].as_object_mut().and_then(|spec| spec.remove("volumeClaimTemplates")) {
        let volumes = &mut object["spec"]["template"]["spec"]["volumes"];
        let claimed = claims.as_array()?.iter().map(|claim| disk(&claim["metadata"]["name"]));
        *volumes = volumes.as_array().into_iter().flatten().cloned().chain(claimed).collect();
    }
    object.as_object_mut()?.retain(|_, value| !value.is_null());
    Some(object)
}

impl<'a> Corpus<'a> {
    fn load(stage: &'a Stage) -> Self {
        let mut objects: Vec<_> = objects().into_iter().filter_map(adapt).collect();
        objects.sort_by_key(|object| object["metadata"]["namespace"].is_string());
        let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
        let apply = ["apply", "--server-side", "--force-conflicts", "--validate=false", "-f", "-"];
        stage.plane.rig.kubectl(&apply, &list.to_string()).unwrap().success().unwrap();
        let is_operated = |object: &Value| {
            ["Pod", "Job"].iter().any(|kind| object["kind"] == *kind)
                && object["metadata"]["ownerReferences"].is_array()
        };
        let named = |object: Value| (object.clone(), object["metadata"]["name"].as_str().unwrap().to_owned());
        let corpus = Self { stage, operated: objects.into_iter().filter(is_operated).map(named).collect(), serial: 0 };
        eventually(
            || corpus.list("pods", ".status.phase").iter().filter(|pod| pod.ends_with(" Running")).count(),
            |count| *count >= 125,
        );
        std::thread::sleep(Duration::from_secs(3));
        corpus
    }

    /// Each as its name and that field.
    fn list(&self, kind: &str, field: &str) -> Vec<String> {
        let format = format!("--output=jsonpath={{range .items[*]}}{{.metadata.name}} {{{field}}}{{'\\n'}}{{end}}");
        self.stage.kubectl_here(&["get", kind, "--all-namespaces", &format]).lines().map(str::to_owned).collect()
    }

    fn replace_what_has_gone(&mut self) {
        let (pods, jobs) = (self.list("pods", ".kind"), self.list("jobs", ".status.failed"));
        let mut made = Vec::new();
        for (original, name) in &mut self.operated {
            let mut object = original.clone();
            let is_there = if object["kind"] == "Pod" {
                pods.contains(&format!("{name} Pod"))
            } else {
                jobs.contains(&format!("{name} "))
            };
            if is_there {
                continue;
            }
            let (metadata, way) = (&mut object["metadata"], &original["metadata"]["annotations"]["corpus/replace"]);
            if way != "same-name" {
                self.serial += 1;
                *name = format!("{}-{}", metadata["name"].as_str().unwrap(), self.serial);
                metadata["name"] = name.clone().into();
            }
            if way == "new-owner" {
                let owner = &mut metadata["ownerReferences"][0];
                (owner["name"], owner["uid"]) = (name.clone().into(), name.clone().into());
            }
            made.push(object);
        }
        if !made.is_empty() {
            let list = json!({"apiVersion": "v1", "kind": "List", "items": made}).to_string();
            self.stage.plane.rig.kubectl(&["create", "--validate=false", "-f", "-"], &list).unwrap().success().unwrap();
        }
    }

    /// Runs the operators until `is_over` says so of the GkeCluster.
    fn run_until(&mut self, mut is_over: impl FnMut(&Value) -> bool) -> Value {
        for _ in 0..600 {
            self.replace_what_has_gone();
            let cluster = self.stage.get(CLUSTER, "c");
            if is_over(&cluster) {
                return cluster;
            }
            std::thread::sleep(Duration::from_millis(500));
        }
        panic!("it never ended: {}", self.stage.status(CLUSTER, "c"));
    }
}

fn usual_fate(pod: &Pod) -> Fate {
    if pod.name_any().starts_with("ingress-nginx-admission") { Fate::Completes } else { Fate::Runs }
}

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
    assert_eq!(stage.rollout(), ["UpgradeMaster 1.33", "UpgradeNodes a 1.33", "UpgradeNodes b 1.33"]);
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
    stage.upgrade(json!({"settle": "4s", "timeout": "20s"}));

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
        let has_halted_for_long = verification["down"][0]["seconds"].as_u64() > Some(45);
        condition(cluster, "Verified")["status"] == "False" && (named.len() >= VICTIMS.len() || has_halted_for_long)
    });
    assert_eq!(named, VICTIMS.map(|(_, name)| name.to_owned()).into());
    assert_eq!(stage.rollout(), ["UpgradeMaster 1.33", "UpgradeNodes a 1.33"]);
}
