//! What a reviewer must not miss: removals, risky edits, and the one plan in forty that differs.

use std::fmt::Write;

use gke_emulator::Emulator;
use gke_rig::Output;
use serde_json::{Value, json};

use super::{json_plan, live, live_pool};
use crate::{
    cli::{documents, emulator, exiting, refusal, run},
    harness::{CLUSTER, POOL, Scene, cluster, eventually, pool},
    steps::{V33, in_seconds, regular},
};

/// GitHub's limit on a comment.
const COMMENT_CHARACTERS: usize = 65_536;

fn text_plan(emulator: &Emulator, objects: &[Value], code: i32) -> String {
    exiting(code, run(emulator, &["plan", "-f", "-"], &documents(objects)))
}

fn against(emulator: &Emulator, base: &str, input: &[Value], flags: &[&str]) -> Output {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, base).unwrap();
    run(emulator, &[&["plan", "-f", "-", "--base", file.path().to_str().unwrap()], flags].concat(), &documents(input))
}

#[test]
fn the_base_shows_what_a_change_removes() {
    let tuned =
        json!({"name": "tuned", "initialNodeCount": 1, "config": {"diskSizeGb": 200, "labels": {"a": "1", "b": "2"}}});
    let pools = [live_pool("doomed"), live_pool("kept"), live_pool("stranger"), tuned];
    let emulator = emulator(&[live("1.33", json!({"verticalPodAutoscaling": {"enabled": true}, "nodePools": pools}))]);
    let delete = json!({"deletionPolicy": "Delete"});
    let base = [
        cluster("prod", json!({"verticalPodAutoscaling": {"enabled": true}})),
        pool("prod", "doomed", delete.clone()),
        pool("prod", "kept", json!({})),
        pool("prod", "tuned", json!({"nodeCount": 1, "config": {"diskSizeGb": 200, "labels": {"a": "1", "b": "2"}}})),
    ];
    let with = |position: usize, object: Value| {
        let mut objects = base.to_vec();
        objects[position] = object;
        objects
    };
    let without = |position: usize| [&base[..position], &base[position + 1..]].concat();
    let stripped = [cluster("prod", json!({})), pool("prod", "tuned", json!({"config": {"labels": {"a": "1"}}}))];
    let mut confirmed = base[1].clone();
    confirmed["metadata"]["annotations"] = json!({"gke-operator.dev/confirm-deletion": "true"});
    let cases = [
        ("a Delete pool is dropped", base.to_vec(), without(1), 2),
        ("an Orphan pool is dropped", base.to_vec(), without(2), 0),
        (
            "a Delete pool's object is renamed",
            base.to_vec(),
            with(1, pool("prod", "renamed", json!({"name": "doomed"}))),
            0,
        ),
        ("an Orphan cluster is dropped", base.to_vec(), vec![], 0),
        ("a Delete cluster is dropped", with(0, cluster("prod", delete.clone())), vec![], 2),
        (
            "a Delete cluster's object is renamed",
            vec![cluster("prod", delete.clone())],
            vec![cluster("new", json!({"name": "prod"}))],
            1,
        ),
        (
            "both turn to Delete",
            vec![cluster("prod", json!({})), base[2].clone()],
            vec![cluster("prod", delete.clone()), pool("prod", "kept", delete)],
            0,
        ),
        ("a deletion is confirmed", base.to_vec(), with(1, confirmed), 0),
        ("a pool's name is edited", base.to_vec(), with(2, pool("prod", "kept", json!({"name": "other"}))), 1),
        (
            "a cluster's location is edited",
            vec![stripped[0].clone()],
            vec![cluster("prod", json!({"location": "us-west1"}))],
            1,
        ),
        ("settings are removed", vec![base[0].clone(), base[3].clone()], stripped.to_vec(), 2),
        ("nothing changes", without(1), without(1), 0),
    ];

    let mut all = String::new();
    for (title, before, after, code) in cases {
        writeln!(all, "===== {title} =====\n{}", exiting(code, against(&emulator, &documents(&before), &after, &[])))
            .unwrap();
    }
    writeln!(all, "===== with no base =====\n{}", text_plan(&emulator, &without(1), 0)).unwrap();

    insta::assert_snapshot!("base", all);
    assert_eq!(
        json_plan(&emulator, &[], &without(1), 0)["clusters"][0]["unmanagedPools"],
        json!(["doomed", "stranger"])
    );
    assert!(emulator.gke().writes().is_empty());
}

#[test]
fn a_mistake_in_the_base_hides_no_deletion() {
    let emulator = emulator(&[live("1.33", json!({"nodePools": [live_pool("a")]}))]);
    let (mistaken, kept) = (json!({"deletionPolicy": "Delete", "verison": "1.33"}), [cluster("prod", json!({}))]);
    for (base, input, text) in [
        (vec![cluster("prod", mistaken.clone())], &[][..], "delete the cluster"),
        (vec![kept[0].clone(), pool("prod", "a", mistaken)], &kept, "delete pool a"),
        (vec![kept[0].clone(), pool("prod", "a", json!({"deletionPolcy": "Delete"}))], &kept, "Cannot tell"),
        (vec![kept[0].clone(), pool("prod", "a", json!({"deletionPolicy": "delete"}))], &kept, "Cannot tell"),
    ] {
        let plan = exiting(2, against(&emulator, &documents(&base), input, &[]));
        assert!(plan.contains(text) && !plan.contains("No changes"), "{plan}");
    }
}

#[test]
fn a_broken_base_warns_and_does_not_block_its_repair() {
    let emulator = emulator(&[live("1.33", json!({}))]);
    let input = [cluster("prod", json!({}))];
    for (base, code) in [("a: [".to_owned(), 2), (documents(&[cluster("prod", json!({"verison": "1.33"}))]), 0)] {
        for format in ["text", "markdown", "json"] {
            let plan = exiting(code, against(&emulator, &base, &input, &["-o", format]));
            assert!(plan.contains("part of --base cannot be read"), "{plan}");
        }
    }
    assert!(refusal(run(&emulator, &["plan", "-f", "-", "--base", "-"], "")).contains("only one of"));
    assert!(refusal(run(&emulator, &["plan", "-f", "-", "--base", "absent"], "")).contains("cannot read absent"));
    assert_eq!(refusal(against(&emulator, "", &[], &[])), "error: the input holds no GkeCluster");
}

#[test]
fn a_deletion_has_the_id_that_the_controller_will_ask_for() {
    let scene = Scene::new();
    let _operator = scene.operator(&[]);
    let base = [
        regular("c", json!({"rollout": {"approval": "Manual"}})),
        pool("c", "a", json!({})),
        pool("c", "b", json!({"deletionPolicy": "Delete"})),
    ];
    scene.converge(&base);

    let plan =
        exiting(2, against(&scene.emulator, &documents(&base), &base[..2], &["-n", &scene.namespace, "-o", "json"]));

    let plan = serde_json::from_str::<Value>(&plan).unwrap()["clusters"][0].take();
    assert_eq!(plan["steps"][0]["action"], "DeletePool");
    scene.delete(POOL, "b");
    eventually(|| scene.status(CLUSTER, "c")["plan"]["id"].take(), |id| *id == plan["id"]);
}

#[test]
fn lists_go_item_by_item_and_a_swap_shows_both_halves_and_outages_are_foretold() {
    let blocks = |ranges: &[&str]| json!({"enabled": true, "cidrBlocks": ranges.iter().map(|it| json!({"cidrBlock": it})).collect::<Vec<_>>()});
    let weekly = json!({"recurrence": "FREQ=WEEKLY;BYDAY=SA,SU", "window": {"startTime": "2020-01-04T00:00:00Z", "endTime": "2020-01-04T08:00:00Z"}});
    let sale = json!({"sale": {"startTime": "2020-06-01T00:00:00Z", "endTime": "2020-06-08T00:00:00Z"}});
    let taint = |key, effect| json!({"key": key, "value": "yes", "effect": effect});
    let config = json!({"tags": ["web", "ssh"], "labels": {"tier": "web"}, "taints": [taint("old", "NO_SCHEDULE")]});
    let scaled = json!({"name": "scaled", "autoscaling": {"enabled": true, "minNodeCount": 1, "maxNodeCount": 3}});
    let emulator = emulator(&[live(
        "1.33",
        json!({
            "masterAuthorizedNetworksConfig": blocks(&["192.0.2.0/24", "198.51.100.0/25", "203.0.113.0/24"]),
            "maintenancePolicy": {"window": {"recurringWindow": weekly, "maintenanceExclusions": sale}},
            "nodePools": [{"name": "general", "initialNodeCount": 1, "config": config}, scaled],
        }),
    )]);
    let config = json!({"tags": ["web", "db"], "labels": {}, "taints": [taint("old", "NO_SCHEDULE"), taint("drain", "NO_EXECUTE")]});
    let objects = [
        cluster(
            "prod",
            json!({
                "masterAuthorizedNetworksConfig": blocks(&["192.0.2.0/24", "198.51.100.0/24"]),
                "maintenancePolicy": {"window": {"dailyMaintenanceWindow": {"startTime": "03:00"}}},
            }),
        ),
        pool("prod", "general", json!({"nodeCount": 0, "config": config})),
        pool("prod", "scaled", json!({"autoscaling": {"totalMinNodeCount": 3, "totalMaxNodeCount": 9}})),
    ];

    insta::assert_snapshot!("risks", text_plan(&emulator, &objects, 2));

    let plan = json_plan(&emulator, &[], &objects, 2);
    let mut changes = plan["clusters"][0]["steps"].as_array().unwrap().iter().map(|step| &step["changes"][0]);
    let tags = changes.find(|change| change["path"] == "config.tags").unwrap();
    assert_eq!(
        (&tags["removed"], &tags["added"], &tags["to"]),
        (&json!(["ssh"]), &json!(["db"]), &json!(r#"["web","db"]"#))
    );
}

#[test]
fn the_operators_own_exclusion_is_no_step_and_no_part_of_a_change() {
    let exclusion = |scope| json!({"startTime": in_seconds(-3600), "endTime": in_seconds(86400), "maintenanceExclusionOptions": {"scope": scope}});
    let ours = json!({"window": {"maintenanceExclusions": {"gke-operator": exclusion("NO_MINOR_OR_NODE_UPGRADES")}}});
    let emulator = emulator(&[live("1.33", json!({"maintenancePolicy": ours}))]);
    let mut gated = regular("prod", json!({"version": "1.33", "rollout": {"autoUpgrades": "Gated"}}));
    assert_eq!(text_plan(&emulator, std::slice::from_ref(&gated), 0), "No changes to 1 cluster.\n");

    gated["spec"]["maintenancePolicy"] =
        json!({"window": {"maintenanceExclusions": {"sale": exclusion("NO_UPGRADES")}}});

    let plan = text_plan(&emulator, &[gated], 2);
    assert!(plan.contains("maintenanceExclusions.sale: (unset) -> ") && !plan.contains("gke-operator"), "{plan}");
}

#[test]
fn what_gke_will_refuse_is_a_warning() {
    let emulator = emulator(&[live("1.33", json!({"nodePools": [live_pool("general")]}))]);
    let span = |start, end| json!({"startTime": start, "endTime": end});
    let exclusions = json!({
        "long": span("2040-01-01T00:00:00Z", "2040-06-01T00:00:00Z"),
        "backwards": span("2041-02-01T00:00:00Z", "2041-01-01T00:00:00Z"),
        "fine": span("2042-01-01T00:00:00Z", "2042-02-01T00:00:00Z"),
    });
    let objects = [
        cluster("new", json!({"ipAllocationPolicy": {"clusterIpv4CidrBlock": "/40", "servicesIpv4CidrBlock": "/20"}})),
        pool("new", "tiny", json!({"config": {"diskSizeGb": 5, "metadata": {"startup-script": "true"}}})),
        cluster(
            "prod",
            json!({
                "resourceLabels": {"app.kubernetes.io/name": "web", "team": "Web", "équipe": "ok"},
                "masterAuthorizedNetworksConfig": {"cidrBlocks": [{"cidrBlock": "192.0.2.0/33"}]},
                "maintenancePolicy": {"window": {"maintenanceExclusions": exclusions}},
            }),
        ),
        pool("prod", "general", json!({"nodeCount": 1001})),
    ];

    let plan = text_plan(&emulator, &objects, 2);

    insta::assert_snapshot!(
        "refusals",
        plan.lines().filter(|line| line.contains("Warning")).collect::<Vec<_>>().join("\n")
    );
}

#[test]
fn a_rushed_patch_names_the_pinned_pool_that_it_passes_over() {
    let old = "1.33.1-gke.100";
    let emulator = emulator(&[live(old, json!({"nodePools": [live_pool("follows"), live_pool("pinned")]}))]);
    let mut objects = [
        cluster("prod", json!({"version": V33})),
        pool("prod", "follows", json!({})),
        pool("prod", "pinned", json!({"version": "1.33"})),
    ];
    objects[0]["metadata"]["annotations"] = json!({"gke-operator.dev/run-now": V33});

    let warnings = json_plan(&emulator, &[], &objects, 2)["clusters"][0]["warnings"].take();

    assert_eq!(
        warnings,
        json!([format!("pool pinned does not get {V33}: its own spec.version, 1.33, holds it at {old}")])
    );
    objects[2]["spec"]["version"] = V33.into();
    assert_eq!(json_plan(&emulator, &[], &objects, 2)["clusters"][0]["warnings"], Value::Null);
}

/// Clusters at 1.33 with two pools each, and manifests that adopt them as `spec` has it.
fn fleet(size: usize, spec: impl Fn(usize) -> Value) -> (Emulator, Vec<Value>) {
    let name = |index| format!("c{index:03}");
    let live = |index| {
        let general = json!({"name": "general", "initialNodeCount": 1 + index % 3});
        json!({"name": name(index), "currentMasterVersion": "1.33", "nodePools": [general, live_pool("system")]})
    };
    let family = |index| {
        let mut spec = spec(index);
        spec["adopt"] = true.into();
        let pools =
            ["general", "system"].map(|it| pool(&name(index), &format!("{}.{it}", name(index)), json!({"name": it})));
        [cluster(&name(index), spec)].into_iter().chain(pools)
    };
    let (emulator, objects) =
        (emulator(&(0..size).map(live).collect::<Vec<_>>()), (0..size).flat_map(family).collect::<Vec<_>>());
    let plan = run(&emulator, &["plan", "-f", "-", "-o", "json"], &documents(&objects)).stdout;
    for preview in serde_json::from_str::<Value>(&plan).unwrap()["clusters"].as_array().unwrap() {
        let labels = json!({"resourceLabels": {"gke-operator-owner": preview["steps"][0]["to"]}});
        emulator.gke().patch_cluster(preview["name"].as_str().unwrap(), labels).unwrap();
    }
    (emulator, objects)
}

#[test]
fn one_minor_over_forty_clusters_is_a_short_table_with_the_odd_ones_first() {
    let (emulator, mut objects) = fleet(40, |index| match index {
        0..18 => json!({"version": "1.34"}),
        18..37 => json!({"version": "1.34", "rollout": {"approval": "Manual"}}),
        37 => json!({"version": "1.40"}),
        _ => json!({}),
    });
    objects.last_mut().unwrap()["spec"]["deletionPolicy"] = "Delete".into();
    let plan =
        |format| exiting(1, against(&emulator, &documents(&objects), &objects[..objects.len() - 1], &["-o", format]));

    insta::assert_snapshot!("forty_markdown", plan("markdown"));
    insta::assert_snapshot!("forty_text", plan("text"));
    assert!(serde_json::from_str::<Value>(&plan("json")).unwrap()["clusters"][0]["estimatedDuration"].is_string());
}

#[test]
fn a_comment_fits_however_many_and_however_long_the_plans() {
    let labels = |index: usize, count: usize| {
        (0..count).map(|at| (format!("label-{at:04}"), format!("{index:060}"))).collect::<Value>()
    };
    for (size, count, left_out) in [(450, 2, "of them from the table too"), (3, 900, " lines. `-o text`")] {
        let (emulator, objects) = fleet(size, |index| json!({"resourceLabels": labels(index, count)}));

        let comment = exiting(2, run(&emulator, &["plan", "-f", "-", "-o", "markdown"], &documents(&objects)));

        assert!(
            comment.len() < COMMENT_CHARACTERS && comment.contains(left_out),
            "{} bytes of {size} clusters",
            comment.len()
        );
        let folds = comment.matches("<details").count();
        assert!(
            folds >= 3 && comment.matches("</details>").count() == folds && comment.matches("```").count() == 2 * folds
        );
    }
}

#[test]
fn a_window_that_is_removed_shows_what_goes_and_nothing_as_staying() {
    let policy = |window: Value| json!({"maintenancePolicy": {"window": window}});
    let daily = policy(json!({"dailyMaintenanceWindow": {"startTime": "03:00"}}));
    let (emulator, base) = (emulator(&[live("1.33", daily.clone())]), documents(&[cluster("prod", daily)]));

    for form in ["dailyMaintenanceWindow", "recurringWindow"] {
        let plan = exiting(2, against(&emulator, &base, &[cluster("prod", policy(json!({form: {}})))], &[]));
        assert!(plan.contains("03:00") && plan.contains("-> (unset)") && !plan.contains("Warning"), "{plan}");
    }
}
