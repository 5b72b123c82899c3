//! The time that one plan, and one whole reconcile, of a cluster with 100 pools takes, with the worst specs that are still valid.

use gke_emulator::Config;
use serde_json::{Value, json};

use crate::{
    harness::{CLUSTER, Operator, POOL, PROJECT, Plane, REGION, Scene, cluster, eventually, pool},
    measure::{Table, cpu_time},
};

const POOLS: usize = 100;
const ROUNDS: u32 = 20;
const REORDERED: &str = "And three pools near the limits, whose taints GKE has in reverse and with one more";

fn window(start: &str, end: &str, recurrence: &str) -> Value {
    json!({"window": {"recurringWindow": {"window": {"startTime": start, "endTime": end}, "recurrence": recurrence}}})
}

fn numbers(range: impl Iterator<Item = i32>) -> String {
    range.map(|number| number.to_string()).collect::<Vec<_>>().join(",")
}

/// Each case's edit of the cluster, its edit of a pool, and how many pools get that.
fn cases() -> Vec<(&'static str, Value, Value, usize)> {
    let from_1970 =
        |rule: &str| json!({"maintenancePolicy": window("1970-01-01T08:00:00Z", "1970-01-01T08:00:01Z", rule)});
    let times = format!("BYHOUR={};BYMINUTE={1};BYSECOND={1}", numbers(0..24), numbers(0..60));
    let map = |count: usize, value: &str| (0..count).map(|index| (format!("key-{index}"), value)).collect::<Value>();
    let list = |item: fn(usize) -> Value| (0..1000).map(item).collect::<Value>();
    let networks =
        list(|index| json!({"cidrBlock": format!("10.{}.{}.0/24", index / 256, index % 256), "displayName": "office"}));
    let exclusion = json!({"startTime": "2020-01-01T00:00:00Z", "endTime": "2020-01-02T00:00:00Z"});
    let exclusions: Value = (0..1000).map(|index| (format!("freeze-{index}"), exclusion.clone())).collect();
    let large_cluster = json!({
        "resourceLabels": map(1000, "v"),
        "masterAuthorizedNetworksConfig": {"enabled": true, "cidrBlocks": networks},
        "maintenancePolicy": {"window": {"maintenanceExclusions": exclusions}},
    });
    let large_pool = json!({"config": {
        "labels": map(1000, "v"),
        "resourceLabels": map(1000, "v"),
        "tags": list(|index| format!("tag-{index}").into()),
        "taints": list(|index| json!({"key": format!("key-{index}"), "value": "v", "effect": "NO_SCHEDULE"})),
        "metadata": map(900, &"x".repeat(1000)),
    }});
    let shared_pool = json!({"config": {"labels": map(215, "v"), "metadata": map(75, &"x".repeat(1000))}});
    let counted = format!("FREQ=DAILY;COUNT=4000000000;{times};BYSETPOS={}", numbers(1..140));
    let mut both_forms = from_1970(&counted)["maintenancePolicy"].take();
    both_forms["window"]["recurringMaintenanceWindow"] =
        json!({"delayUntil": {"year": 1970}, "windowDuration": "1s", "recurrence": counted});
    let moved = window("2000-01-01T08:00:00Z", "2000-01-01T12:00:00Z", "FREQ=DAILY");
    vec![
        ("An upgrade of two minors", json!({}), json!({}), 1),
        ("And a daily window from 2000, moved by eight hours", json!({"maintenancePolicy": moved}), json!({}), 1),
        (
            "And a window at every second of the year",
            from_1970(&format!("FREQ=YEARLY;BYDAY=MO,TU,WE,TH,FR,SA,SU;{times}")),
            json!({}),
            1,
        ),
        ("And a window that never comes", from_1970("FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30;COUNT=9"), json!({}), 1),
        ("And a window with a count, and positions up to the limit", from_1970(&counted), json!({}), 1),
        ("And two such windows", json!({"maintenancePolicy": both_forms}), json!({}), 1),
        ("And a cluster's settings near the limits", large_cluster, json!({}), 1),
        ("And a pool's settings near the limits", json!({}), large_pool.clone(), 1),
        (REORDERED, json!({}), large_pool.clone(), 3),
        ("And every pool's settings near its share", json!({}), shared_pool, POOLS),
        ("And every pool's settings near the limits, so that most are refused", json!({}), large_pool, POOLS),
    ]
}

pub fn run() {
    let mut table = Table::new(format!("One reconcile of a cluster with {POOLS} pools"));
    let scene = Scene::on(Plane::shared(), Config::synthetic());
    let names: Vec<_> = (0..POOLS).map(|index| format!("pool-{index}")).collect();
    let live_pools: Vec<_> = names.iter().map(|name| json!({"name": name, "initialNodeCount": 1})).collect();
    let policy = window("2000-01-01T00:00:00Z", "2000-01-01T04:00:00Z", "FREQ=DAILY");
    let live =
        json!({"name": "c", "initialClusterVersion": "1.32", "nodePools": live_pools, "maintenancePolicy": policy});
    scene.gke().seed_cluster(PROJECT, REGION, live).unwrap();
    let version = format!("1.{}", scene.gke().cluster("c").unwrap().version.minor + 2);
    let operator = Operator::start(&scene, |it| {
        it.arg("--drift-interval=1h").env("RUST_LOG", "gke_operator::reconcile=debug");
    });
    scene.apply(&names.iter().map(|name| pool("c", name, json!({}))).collect::<Vec<_>>());
    scene.converge(&[cluster("c", json!({"adopt": true}))]);

    let reconciles = || {
        let metrics = operator.fetch("/metrics").1;
        let count =
            metrics.lines().find_map(|line| line.strip_prefix("gke_operator_reconcile_duration_seconds_count "));
        count.unwrap().parse::<u32>().unwrap()
    };
    for (case, mut spec, pool_spec, edited) in cases() {
        (spec["adopt"], spec["suspend"], spec["version"]) = (true.into(), true.into(), version.clone().into());
        if case == REORDERED {
            let mut taints = pool_spec["config"]["taints"].as_array().unwrap().clone();
            taints.push(json!({"key": "zzz", "value": "v", "effect": "NO_SCHEDULE"}));
            taints.reverse();
            for name in &names[..edited] {
                scene.gke().patch_pool("c", name, json!({"config": {"taints": taints}})).unwrap();
            }
        }
        let pools = names[..edited].iter().map(|name| pool("c", name, pool_spec.clone()));
        scene.apply(&pools.chain([cluster("c", spec)]).collect::<Vec<_>>());
        scene.reconciling(CLUSTER, "c", "Suspended");
        let last = scene.wait_for(POOL, &names[0], "Ready", "False", None);
        assert_ne!(last["reason"], "InvalidSpec", "{last}");
        scene.full_pass("c");
        let (cpu, count, lines) = (cpu_time(&operator), reconciles(), operator.log().len());
        for round in 0..ROUNDS {
            // Any edit of a small pool brings on a reconcile of all, and changes no status but its own.
            scene.edit(POOL, &names[1], json!({"deletionPolicy": (round % 2 == 0).then_some("Orphan")}));
            eventually(reconciles, |now| *now > count + round);
        }
        let micros = |line: &String| serde_json::from_str::<Value>(line).ok()?["micros"].as_str()?.parse::<f64>().ok();
        let mut plans: Vec<_> = operator.log()[lines..].iter().filter_map(micros).collect();
        plans.sort_by(f64::total_cmp);
        let whole = cpu_time(&operator).saturating_sub(cpu) / (reconciles() - count);
        table.row(
            case,
            format!("{:.1} ms to plan, {} ms of CPU in all", plans[plans.len() / 2] / 1e3, whole.as_millis()),
        );
    }
}
