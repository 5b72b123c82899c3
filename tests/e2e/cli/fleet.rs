//! Forty clusters in three stages, as `status`, `history` and the verbs show them.

use kube::api::{Patch, PatchParams};
use serde_json::{Value, json};

use super::{exiting, refusal};
use crate::harness::{CLUSTER, POOL, RUNTIME, Scene, cluster, pool};

const OLD: &str = "1.33.9-gke.100";
const NEW: &str = "1.34.10-gke.200";

fn conditions(reason: &str, message: &str, is_stalled: bool) -> Value {
    let condition = |type_, holds| {
        let status = if holds { "True" } else { "False" };
        json!({"type": type_, "status": status, "reason": reason, "message": message, "lastTransitionTime": "2030-01-01T00:00:00Z"})
    };
    json!([condition("Ready", reason == "UpToDate"), condition("Stalled", is_stalled)])
}

fn store(scene: &Scene, object: &Value, mut status: Value) {
    scene.apply(std::slice::from_ref(object));
    status["observedGeneration"] = 1.into();
    let (api, name) =
        (scene.plane.api(object["kind"].as_str().unwrap(), &scene.namespace), &object["metadata"]["name"]);
    let patch = Patch::Merge(json!({"status": status}));
    RUNTIME.block_on(api.patch_status(name.as_str().unwrap(), &PatchParams::default(), &patch)).unwrap();
}

fn upgrade(action: &str, target: &str, impact: &str, waiting_for: &str) -> Value {
    json!({
        "action": action, "target": target, "impact": impact, "from": OLD, "to": NEW,
        "waitingFor": waiting_for, "needsApproval": waiting_for == "approval",
        "waitingReason": if waiting_for == "approval" { "WaitingForApproval" } else { "WaitingForWave" },
    })
}

fn past(action: &str, target: &str, minute: usize, result: &str, by: &str) -> Value {
    let (start, end) = (format!("2020-03-01T08:{minute:02}:00Z"), format!("2020-03-01T09:{:02}:00Z", 2 * minute));
    json!({"action": action, "target": target, "from": OLD, "to": NEW, "startTime": start, "endTime": end, "result": result, "startedBy": by})
}

/// Dev has been upgraded, but for one pool that rolls and one that failed. Staging waits for approval, and prod for it.
fn add(scene: &Scene, stage: &str, index: usize) {
    let name = format!("{stage}-{index:02}");
    let (own, general) = (format!("cluster/{name}"), "nodePool/general");
    let mut object =
        cluster(&name, json!({"rollout": {"approval": if stage == "staging" { "Manual" } else { "Automatic" }}}));
    object["metadata"]["labels"] = json!({"stage": stage});
    let ready = conditions("UpToDate", "", false);
    let (version, support) = if stage == "dev" { (NEW, "2031-01-25T00:00:00Z") } else { (OLD, "2030-08-03T00:00:00Z") };
    let mut status = json!({
        "conditions": ready, "controlPlaneVersion": version, "oldestNodeVersion": version, "targetVersion": NEW,
        "outlook": {"endOfSupport": support, "patchTargetVersion": if stage == "dev" { NEW } else { "1.33.12-gke.50" }},
    });
    let mut of_pool = json!({"conditions": ready, "version": version, "targetVersion": NEW});
    if stage == "dev" {
        let by = if index == 3 { "GKE" } else { "Operator" };
        status["history"] = json!([past("UpgradeControlPlane", &own, index, "Succeeded", by)]);
    } else {
        let (reason, what) =
            if stage == "prod" { ("WaitingForWave", "the earlier wave") } else { ("WaitingForApproval", "approval") };
        let steps = [
            upgrade("UpgradeControlPlane", &own, "ControlPlane", what),
            upgrade("UpgradePool", general, "Nodes", what),
        ];
        status["conditions"] = conditions(reason, &format!("Waiting for {what}"), false);
        status["plan"] = json!({"id": format!("p{index:011}"), "steps": steps, "estimatedDuration": "45m"});
        let planned =
            [&own, general].map(|target| json!({"target": target, "to": NEW, "state": "Planned", "namedAs": "1.34"}));
        status["undo"] = json!({"cancel": "1.34", "rollback": "1.34", "upgrades": planned});
    }
    match &*name {
        "dev-01" => {
            status["conditions"] = conditions("Upgrading", "Upgrading pool general", false);
            status["operations"] =
                json!([{"name": "op", "type": "UPGRADE_NODES", "target": general, "progress": "3/9 nodes"}]);
            let roll = json!({"target": general, "to": NEW, "state": "Running", "namedAs": "1.34"});
            status["undo"] = json!({"cancel": "1.34", "rollback": "1.34", "upgrades": [roll]});
            let mut running = past("UpgradePool", general, 20, "Running", "Operator");
            running["approval"] = "1.34".into();
            running.as_object_mut().unwrap().remove("endTime");
            status["history"].as_array_mut().unwrap().insert(0, running);
            of_pool = json!({"conditions": status["conditions"], "operations": status["operations"], "version": OLD, "targetVersion": NEW});
            status["oldestNodeVersion"] = OLD.into();
        }
        "dev-02" => {
            let mut failed = past("UpgradePool", general, 21, "Failed", "Operator");
            failed["message"] = "Quota 'CPUS'\n\u{1b}[2Jexceeded".into();
            status["history"].as_array_mut().unwrap().insert(0, failed);
            of_pool["conditions"] = conditions("QuotaExceeded", "Quota 'CPUS' exceeded", true);
        }
        "prod-01" => {
            let finding = |severity, check| json!({"check": check, "severity": severity, "object": "db/postgres", "message": "It allows no eviction"});
            status["findings"] = json!([finding("Blocking", "BlockingBudget"), finding("Warning", "SingleReplica")]);
        }
        "prod-02" => object["metadata"]["annotations"] = json!({"live.gke-operator.dev/hold": "the spring sale"}),
        _ => {}
    }
    store(scene, &object, status);
    store(scene, &pool(&name, &format!("{name}.general"), json!({"name": "general"})), of_pool);
}

#[test]
fn every_output_at_forty_clusters() {
    let scene = Scene { namespace: "forty".to_owned(), ..Scene::new() };
    scene.plane.create_namespace(&scene.namespace);
    for (stage, size) in [("dev", 10), ("staging", 18), ("prod", 12)] {
        (1..=size).for_each(|index| add(&scene, stage, index));
    }
    let run = |line: &str| {
        let mut command = scene.command();
        command.args(line.split(' ')).args(["-n", "forty"]);
        gke_rig::run(command, "").unwrap()
    };
    let transcript = |lines: &[&str]| {
        lines
            .iter()
            .map(|line| format!("$ gke-operator {line}\n{}", exiting(0, run(line))))
            .collect::<Vec<_>>()
            .join("\n")
    };

    insta::assert_snapshot!("tree", transcript(&["status"]));
    let summaries =
        ["status --summary stage", "status --summary", "status --summary team", "status --summary stage -o json"];
    insta::assert_snapshot!("summary", transcript(&summaries));
    let problems = [
        "status --problems",
        "status --problems -l stage=staging",
        "status -l stage=none",
        "status --problems -o json",
    ];
    insta::assert_snapshot!("problems", transcript(&problems));
    insta::assert_snapshot!(
        "history",
        transcript(&["history", "history --since 1h", "history -l stage=prod", "history dev-02 -o json"])
    );
    let verbs = [
        "approve --all --dry-run",
        "hold -l stage=dev --reason incident --dry-run",
        "release -l stage=prod --dry-run",
        "cancel -l stage=prod --dry-run",
        "rollback dev-01 --dry-run",
        "retry -l stage=dev --dry-run",
    ];
    insta::assert_snapshot!("verbs", transcript(&verbs));

    assert_eq!(scene.get(CLUSTER, "staging-01")["metadata"]["annotations"], Value::Null);
    assert!(exiting(0, run("approve -l stage=staging --yes")).ends_with("Approved 18 clusters.\n"));
    assert_eq!(
        scene.get(CLUSTER, "staging-18")["metadata"]["annotations"],
        json!({
            "live.gke-operator.dev/approve": "p00000000018",
            "live.gke-operator.dev/approve-by": "system:serviceaccount:gke-operator:gke-operator for p00000000018",
        })
    );
    assert!(exiting(0, run("hold -l stage=prod --pool general --yes")).ends_with("Held 12 pools.\n"));
    assert!(scene.get(POOL, "prod-12.general")["metadata"]["annotations"]["live.gke-operator.dev/hold"].is_string());

    assert!(refusal(run("status -l a=b=c")).starts_with("error: cannot list gkeclusters: "));
    assert_eq!(refusal(run("history none")), "error: there is no GkeCluster \"none\" in namespace forty");
    assert_eq!(
        refusal(run("hold -l stage=none")),
        "error: there is no GkeCluster with the labels stage=none in namespace forty"
    );
    assert_eq!(refusal(run("hold dev-01 --pool none")), "error: there is no GkeNodePool for a pool \"none\" there");
    for line in ["rollback", "rollback --selector="] {
        assert_eq!(refusal(run(line)), "error: name a cluster, select some with -l, or pass --all");
    }
}
