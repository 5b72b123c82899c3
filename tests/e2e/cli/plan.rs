//! What `plan` shows, and that the controller then does just that.

mod preflight;
mod review;

use gke_emulator::{ALWAYS, Calls, Emulator, Fault};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{command, documents, emulator, exiting, run};
use crate::harness::{CLUSTER, POOL, PROJECT, REGION, Scene, cluster, eventually, pool};

/// What `default/prod` labels its cluster with.
const OWNER: &str = "default_prod_2a65952a4b88";

fn live(version: &str, mut fields: Value) -> Value {
    fields["name"] = "prod".into();
    fields["currentMasterVersion"] = version.into();
    fields["resourceLabels"]["gke-operator-owner"] = OWNER.into();
    fields
}

fn live_pool(name: &str) -> Value {
    json!({"name": name, "initialNodeCount": 1})
}

/// The plan in every format, one after another.
#[track_caller]
fn all_formats(emulator: &Emulator, objects: &[Value], code: i32) -> String {
    let formats = ["text", "markdown", "json"].map(|format| {
        let output = exiting(code, run(emulator, &["plan", "-f", "-", "-o", format], &documents(objects)));
        format!("===== {format} =====\n{output}")
    });
    assert!(emulator.gke().writes().is_empty());
    formats.join("\n")
}

#[track_caller]
fn json_plan(emulator: &Emulator, flags: &[&str], objects: &[Value], code: i32) -> Value {
    let args = [&["plan", "-f", "-", "-o", "json"], flags].concat();
    serde_json::from_str(&exiting(code, run(emulator, &args, &documents(objects)))).unwrap()
}

#[test]
fn a_creation_lists_what_is_sent() {
    let objects = [
        cluster("prod", json!({"version": "1.33", "releaseChannel": {"channel": "regular"}})),
        pool("prod", "general", json!({"autoscaling": {"minNodeCount": 1, "maxNodeCount": 16}})),
        pool("prod", "batch", json!({"nodeCount": 2, "config": {"spot": true}})),
    ];
    insta::assert_snapshot!("create", all_formats(&emulator(&[]), &objects, 2));
}

#[test]
fn an_upgrade_shows_every_hop_and_the_window_behind_the_approval() {
    let opening = (Timestamp::now() + SignedDuration::from_hours(12)).strftime("%Y-%m-%dT%H:00:00Z").to_string();
    let window = json!({"window": {"dailyMaintenanceWindow": {"startTime": opening[11..16]}}});
    let emulator = emulator(&[live("1.31", json!({"maintenancePolicy": window, "nodePools": [live_pool("general")]}))]);
    let objects = [
        cluster("prod", json!({"version": "1.34", "rollout": {"approval": "Manual"}})),
        pool("prod", "general", json!({})),
    ];
    insta::assert_snapshot!("upgrade", all_formats(&emulator, &objects, 2).replace(&opening, "[opening]"));
}

#[test]
fn a_change_of_settings_shows_both_sides_even_while_suspended() {
    let labels = json!({"team": "a", "old": "x", "same": "y", "goog-terraform-provisioned": "true"});
    let emulator = emulator(&[live("1.33", json!({"resourceLabels": labels, "nodePools": [live_pool("general")]}))]);
    let spec = json!({
        "suspend": true,
        "resourceLabels": {"team": "b", "new": "z", "same": "y"},
        "verticalPodAutoscaling": {"enabled": true},
    });
    let config = json!({"machineType": "n2-standard-8", "tags": ["web"]});
    let objects = [cluster("prod", spec), pool("prod", "general", json!({"nodeCount": 3, "config": config}))];
    insta::assert_snapshot!("settings", all_formats(&emulator, &objects, 2));
}

#[test]
fn a_replacement_names_the_field_that_forces_it() {
    let emulator = emulator(&[live("1.33", json!({"nodePools": [live_pool("general")]}))]);
    let spec = json!({"replacement": "CreateBeforeDelete", "config": {"spot": true}});
    let objects = [cluster("prod", json!({})), pool("prod", "general", spec)];
    insta::assert_snapshot!("replacement", all_formats(&emulator, &objects, 2));
}

#[test]
fn a_stall_fails_the_plan_and_the_other_steps_still_show() {
    let emulator = emulator(&[live("1.33", json!({"nodePools": [live_pool("general")]})), json!({"name": "theirs"})]);
    let objects = [
        cluster("prod", json!({"version": "1.40"})),
        pool("prod", "general", json!({"nodeCount": 2, "config": {"spot": true}})),
        cluster("theirs", json!({})),
    ];
    insta::assert_snapshot!("stall", all_formats(&emulator, &objects, 1));
}

#[test]
fn the_owner_label_alone_is_no_change_and_depends_on_namespace_and_instance() {
    let emulator = emulator(&[live("1.33", json!({})), json!({"name": "stray"})]);
    let plan = |objects: &[Value]| exiting(0, run(&emulator, &["plan", "-f", "-"], &documents(objects)));
    let prod = [cluster("prod", json!({"version": "1.32"}))];
    assert_eq!(plan(&prod), "No changes to 1 cluster.\n");
    assert!(
        plan(&[cluster("stray", json!({"adopt": true}))])
            .ends_with("No changes to 1 cluster, the owner label aside.\n")
    );
    for (flags, advice) in [(["-n", "other"], "-n default"), (["--instance", "other"], "the operator's --instance")] {
        let problem = json_plan(&emulator, &flags, &prod, 1)["clusters"][0]["problems"][0].take();
        assert_eq!(problem["reason"], "NotOwned");
        let first = format!("its owner is default/prod: if that is this object, plan with {advice}. Otherwise, ");
        assert!(problem["message"].as_str().unwrap().starts_with(&first), "{problem}");
    }
    let renamed = json_plan(&emulator, &[], &[cluster("new-name", json!({"name": "prod"}))], 1);
    assert!(
        renamed["clusters"][0]["problems"][0]["message"].as_str().unwrap().starts_with("acme/us-east4/prod belongs")
    );
    exiting(1, run(&emulator, &["plan", "--no-such-flag"], ""));
}

#[test]
fn a_hiccup_is_retried_and_an_unreadable_cluster_does_not_hide_the_others() {
    let emulator = emulator(&[live("1.33", json!({}))]);
    emulator.gke().inject(Calls::reads().path_ends_with("/clusters/prod"), Fault::Status(503), 1);
    emulator.gke().inject(Calls::reads().path_ends_with("/clusters/closed"), Fault::Status(403), ALWAYS);
    let wave = json!({"after": {"clusterSelector": {"matchLabels": {"wave": "1"}}}});
    let objects = [cluster("prod", json!({"version": "1.34", "rollout": wave})), cluster("closed", json!({}))];

    let plan = json_plan(&emulator, &[], &objects, 1);

    assert_eq!(plan["outcome"], "Error");
    assert_eq!(plan["clusters"][0]["problems"][0]["reason"], "PermissionDenied");
    assert_eq!(plan["clusters"][1]["steps"][0]["waitingFor"], "the earlier wave of rollout.after");
}

#[test]
fn users_text_stays_text_and_registry_credentials_stay_hidden() {
    let emulator = emulator(&[live("1.33", json!({"nodePools": [live_pool("old")]}))]);
    let host = json!({"host": "https://mirror.example", "header": [{"key": "Authorization", "value": ["hunter2"]}]});
    let registry = json!({"containerdConfig": {"registryHosts": [{"server": "registry.example", "hosts": [host]}]}});
    let objects = documents(&[
        cluster("new", json!({"description": "a\n````\n# <b>@all</b> \u{1b}[2J"})),
        pool("new", "inline", json!({"config": registry})),
        cluster("prod", json!({})),
        pool("prod", "old", json!({"config": registry})),
    ]);
    let plan = |format| exiting(2, run(&emulator, &["plan", "-f", "-", "-o", format], &objects));

    for output in ["text", "markdown", "json"].map(plan) {
        assert!(
            output.matches("(hidden)").count() >= 2 && !output.contains("hunter2") && !output.contains('\u{1b}'),
            "{output}"
        );
    }
    let markdown = plan("markdown");
    let fenced = markdown.split("\n`````").nth(1).unwrap();
    assert!(fenced.starts_with("diff\n") && fenced.contains("description: a ```` # <b>@all</b>  [2J\n"), "{markdown}");
}

#[test]
fn colour_can_be_forced_and_no_color_wins() {
    let emulator = emulator(&[]);
    let plan = |variables: &[&str]| {
        let mut command = command(emulator.url(), &["plan", "-f", "-"]);
        command.envs(variables.iter().map(|name| (name, "1")));
        exiting(2, gke_rig::run(command, &documents(&[cluster("c", json!({}))])).unwrap())
    };
    assert!(plan(&["CLICOLOR_FORCE"]).contains("\u{1b}[32m+ 1. create the cluster"));
    assert!(!plan(&["CLICOLOR_FORCE", "NO_COLOR"]).contains('\u{1b}'));
}

/// What a step does, whatever it waits for.
fn essence(steps: &Value) -> Vec<[Value; 5]> {
    let fields = |step: &Value| ["action", "target", "from", "to", "impact"].map(|field| step[field].clone());
    steps.as_array().unwrap().iter().map(fields).collect()
}

#[test]
fn the_controller_shows_the_same_plan_under_the_same_id() {
    let scene = Scene::new();
    let _operator = scene.operator(&["--instance", "blue", "--read-only"]);
    let seed = json!({"name": "old", "currentMasterVersion": "1.32", "nodePools": [live_pool("a"), live_pool("b")]});
    scene.gke().seed_cluster(PROJECT, REGION, seed).unwrap();
    let objects = [
        pool("new", "z", json!({"nodeCount": 1})),
        pool("new", "y", json!({"nodeCount": 1})),
        cluster("new", json!({"version": "1.33"})),
        pool("old", "a", json!({"nodeCount": 2, "config": {"machineType": "n2-standard-4"}})),
        pool("old", "b", json!({"replacement": "CreateBeforeDelete", "config": {"spot": true}})),
        cluster("old", json!({"adopt": true, "version": "1.34"})),
    ];
    let plan = json_plan(&scene.emulator, &["-n", &scene.namespace, "--instance", "blue"], &objects, 2);

    // Manifests have no age, so the order of arrival must not bear on the id.
    scene.apply(&objects[..1]);
    let arrival = Timestamp::now().as_second();
    eventually(Timestamp::now, |now| now.as_second() > arrival);
    scene.apply(&objects[1..]);

    for (name, shown) in ["new", "old"].into_iter().zip(plan["clusters"].as_array().unwrap()) {
        let status = eventually(|| scene.status(CLUSTER, name), |it| it["plan"]["id"] == shown["id"]);
        assert_eq!(essence(&status["plan"]["steps"]), essence(&shown["steps"]));
    }
}

#[test]
fn an_approval_committed_with_the_change_carries_out_the_plan_shown() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    let manifests = |version, machine| {
        [
            pool("c", "a", json!({"nodeCount": 1, "config": {"machineType": machine}})),
            cluster("c", json!({"version": version, "rollout": {"approval": "Manual"}})),
        ]
    };
    scene.apply(&manifests("1.31", "e2-medium"));
    scene.ready(CLUSTER, "c");
    let mut objects = manifests("1.34", "n2-standard-4");
    let plan = json_plan(&scene.emulator, &["-n", &scene.namespace], &objects, 2)["clusters"][0].take();
    assert!(plan["steps"].as_array().unwrap().iter().all(|step| step["waitingFor"].to_string().contains("approval")));

    objects[1]["metadata"]["annotations"] = json!({"gke-operator.dev/approve": plan["id"]});
    let approved = json_plan(&scene.emulator, &["-n", &scene.namespace], &objects, 2)["clusters"][0].take();
    assert_eq!((&approved["id"], &approved["steps"][0]["waitingFor"]), (&plan["id"], &Value::Null));
    scene.gke().clear_calls();
    // The cluster first, as kustomize orders them: its approval names a plan that is not yet whole.
    objects.reverse();
    scene.apply(&objects);
    scene.ready(POOL, "a");

    let call = |step: &Value| match (step["action"].as_str().unwrap(), &step["changes"][0]["to"]) {
        ("UpgradeControlPlane", to) => format!("PUT clusters/c {}", json!({"update": {"desiredMasterVersion": to}})),
        ("UpgradePool", to) => match &step["changes"][1]["to"] {
            Value::Null => format!("PUT clusters/c/nodePools/a {}", json!({"nodeVersion": to})),
            machine => format!("PUT clusters/c/nodePools/a {}", json!({"machineType": machine, "nodeVersion": to})),
        },
        other => panic!("{other:?}"),
    };
    let shown: Vec<_> = plan["steps"].as_array().unwrap().iter().map(call).collect();
    assert_eq!((shown.len(), shown.iter().filter(|call| call.contains("n2-standard-4")).count()), (5, 1));
    assert_eq!(scene.writes(), shown);
    assert_eq!(json_plan(&scene.emulator, &["-n", &scene.namespace], &objects, 0)["outcome"], "Unchanged");
}
