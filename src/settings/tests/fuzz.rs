//! A seeded mutation fuzzer for all that we parse. A failure prints its seed and its input.
//!
//! `FUZZ_SECONDS=30 cargo test --workspace --lib fuzz -- --nocapture` runs each target that long, from `FUZZ_SEED`.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    time::{Duration, Instant},
};

use fastrand::Rng;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    KINDS, at, differing,
    properties::{compatible_leaves, some_settings},
};
use crate::{
    gke::classify,
    model::{AvailableVersions, Disruption, LiveCluster, Maintenance, Operation, UpgradeInfo},
    settings::{Kind, compare, create_only, for_creation, inherit, seconds, settable, validate},
    version::{Version, VersionRequest},
};

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "0", "1", "9", "00", "31", "60", "366", "999999999", "4294967296", "9223372036854775808", "-", "-1", "+", ".", ",", ":", ";",
    "=", "/", " ", "\n", "\0", "é", "٣", "💥", "v", "s", "h", "e9", "Z", "T", "-gke.", "latest", "projects/", "zones/", "nodePools/",
    "UNSPECIFIED", "9999", "0000", ";COUNT=", ";INTERVAL=", ";UNTIL=20300101T000000Z", ";BYSETPOS=", ";BYMONTH=2", ";BYMONTHDAY=",
    ";BYYEARDAY=", ";BYWEEKNO=", ";BYHOUR=", ";BYDAY=", ";WKST=SU", "MO", "YEARLY", "MONTHLY",
];

fn mutate_text(text: &str, rng: &mut Rng) -> String {
    let start = text.floor_char_boundary(if rng.u8(..4) == 0 { text.len() } else { rng.usize(..=text.len()) });
    let end = text.floor_char_boundary(start + rng.usize(..4));
    let middle = match rng.u8(..8) {
        0 => String::new(),
        1 => text[start..end].repeat(rng.usize(..400)),
        2 => rng.char(..).to_string(),
        3 => format!("{}{}", rng.choice(PIECES).unwrap(), rng.i16(-400..400)),
        _ => (*rng.choice(PIECES).unwrap()).to_owned(),
    };
    format!("{}{middle}{}", &text[..start], &text[end..])
}

fn mutate(value: &mut Value, rng: &mut Rng) {
    let deeper = rng.u8(..10) > 0;
    match value {
        Value::Object(fields) if deeper && !fields.is_empty() => {
            let index = rng.usize(..fields.len());
            mutate(fields.values_mut().nth(index).unwrap(), rng);
        }
        Value::Array(items) if deeper && !items.is_empty() => {
            let index = rng.usize(..items.len());
            if rng.u8(..4) == 0 { items.push(items[index].clone()) } else { mutate(&mut items[index], rng) }
        }
        Value::String(text) if deeper => *text = mutate_text(text, rng),
        Value::Number(_) if deeper => *value = (rng.i64(..) >> rng.u8(..64)).into(),
        _ => {
            let others = json!([null, true, false, 0, -1, 0.5, 1e300, u64::MAX, "", [], {}, [value], {"key": value}]);
            *value = rng.choice(others.as_array().unwrap()).unwrap().clone();
        }
    }
}

fn fuzz(name: &str, rounds: u64, corpus: &Value, target: impl Fn(&Value)) {
    let number = |variable| std::env::var(variable).map_or(0, |text| text.parse::<u64>().expect(variable));
    let (first, length, began) = (number("FUZZ_SEED"), Duration::from_secs(number("FUZZ_SECONDS")), Instant::now());
    let (mut seed, mut slowest) = (first, (Duration::ZERO, Value::Null));
    while seed < first + rounds || began.elapsed() < length {
        let rng = &mut Rng::with_seed(seed);
        let mut input = rng.choice(corpus.as_array().unwrap()).unwrap().clone();
        for _ in 0..rng.u8(1..4) {
            mutate(&mut input, rng);
        }
        let start = Instant::now();
        assert!(catch_unwind(AssertUnwindSafe(|| target(&input))).is_ok(), "{name}, seed {seed}: {input}");
        if start.elapsed() > slowest.0 {
            slowest = (start.elapsed(), input);
        }
        seed += 1;
    }
    println!("{name}: {} inputs; the slowest took {:.0?}: {:.400}", seed - first, slowest.0, slowest.1.to_string());
}

/// The text with each run of one to nine digits as `N`.
fn shape(text: &str) -> String {
    let runs = text.as_bytes().chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
    runs.map(|run| match run[0] {
        b'0'..=b'9' if run.len() <= 9 => 'N',
        b'N' => '?',
        byte => char::from(byte),
    })
    .collect()
}

#[test]
fn a_version_is_accepted_exactly_when_it_has_one_of_the_shapes() {
    fuzz("versions", 5000, &json!(["1.33", "v1.33.5", "1.33.5-gke.1201000", "latest", "-"]), |input| {
        let text = input.as_str().unwrap_or_default();
        let shape = shape(text.strip_prefix('v').unwrap_or(text));
        let valid = ["", "-", "latest"].contains(&text) || ["N.N", "N.N.N", "N.N.N-gke.N"].contains(&&*shape);
        let parsed = VersionRequest::parse(text);
        assert_eq!(parsed.is_ok(), valid);
        assert_eq!(text.parse::<Version>().is_ok(), shape == "N.N.N-gke.N");
        if let Ok(Some(request)) = parsed {
            assert_eq!(VersionRequest::parse(&request.to_string()), parsed);
        }
    });
}

#[test]
fn a_duration_that_is_accepted_has_the_value_of_its_digits() {
    fuzz("durations", 5000, &json!(["1800s", "0.5s", "0s", "315576000000.000000001s"]), |input| {
        let text = input.as_str().unwrap_or_default();
        if let Some(duration) = seconds(text) {
            let number: f64 = text.strip_suffix('s').unwrap().parse().unwrap();
            assert!(number >= 0.0 && (duration.as_secs_f64() - number).abs() <= number * 1e-9);
        }
    });
}

#[test]
fn any_spec_is_refused_or_equals_itself_and_any_answer_can_be_compared() {
    let rng = &mut Rng::with_seed(0);
    let mut corpus = Vec::new();
    for kind in KINDS.into_iter().cycle().take(8) {
        let leaves = compatible_leaves(kind, rng);
        for few in leaves.chunks(6) {
            corpus.push(json!({"spec": some_settings(few, rng), "live": some_settings(few, rng)}));
        }
    }
    fuzz("settings", 3000, &corpus.into(), |input| {
        let side = |name| input[name].as_object().cloned().unwrap_or_default();
        let (spec, live) = (side("spec"), side("live"));
        for kind in KINDS {
            settable(kind, &live);
            let Ok(spec) = validate(kind, &spec) else { continue };
            assert_eq!(validate(kind, &spec).as_ref(), Ok(&spec));
            assert_eq!(differing(kind, &spec, &spec), [""; 0]);
            assert_eq!(differing(kind, &for_creation(kind, &spec), &spec), [""; 0]);
            assert!(compare(kind, &create_only(kind, &spec), &live).changes.is_empty());
            for change in compare(kind, &spec, &live).changes {
                assert!(!change.fields.is_empty() && !change.fields.contains_key("nodeVersion"));
                assert!(
                    change
                        .differences
                        .iter()
                        .all(|difference| difference.live != difference.wanted
                            && !difference.wanted_excerpt().is_empty())
                );
            }
            if kind == Kind::Pool {
                inherit(&spec, &live);
            }
        }
    });
}

#[test]
fn any_maintenance_policy_is_refused_or_opens_when_it_says() {
    let first = json!({"startTime": "2029-12-01T01:00:00-05:00", "endTime": "2029-12-01T12:00:00Z"});
    let freeze = json!({"startTime": "2030-01-01T00:00:00Z", "endTime": "2030-01-09T00:00:00Z", "maintenanceExclusionOptions": {"scope": "NO_MINOR_UPGRADES"}});
    let timed = json!({
        "delayUntil": {"year": 2029, "month": 12, "day": 1}, "windowStartTime": {"hours": 6, "minutes": 30},
        "windowDuration": "21600s", "recurrence": "FREQ=MONTHLY;BYDAY=1SA",
    });
    let corpus = json!([
        {"dailyMaintenanceWindow": {"startTime": "22:30", "duration": "PT4H0M0S"}, "maintenanceExclusions": {"a": freeze}},
        {"recurringWindow": {"window": first, "recurrence": "FREQ=WEEKLY;BYDAY=SA,SU"}, "maintenanceExclusions": {"a": freeze}},
        {"recurringWindow": {"window": first, "recurrence": "FREQ=DAILY"}},
        {"recurringWindow": {"window": first, "recurrence": "FREQ=YEARLY;BYMONTH=3;BYDAY=SA;BYSETPOS=1"}},
        {"recurringMaintenanceWindow": timed},
    ]);
    let now: Timestamp = "2030-01-02T04:00:00Z".parse().unwrap();
    fuzz("maintenance", 1000, &corpus, |input| {
        let Ok(policy) = Maintenance::of(&at("maintenancePolicy.window", input.clone())) else { return };
        let step = Disruption { raises_minor: true, rolls_nodes: true };
        if let Some(until) = policy.hold(now, step).and_then(|hold| hold.until) {
            assert!(until > now && policy.hold(until, step).is_none());
        }
    });
}

#[test]
fn a_window_too_long_to_end_is_open() {
    let window = json!({"recurringMaintenanceWindow": {"windowDuration": "315576000000s", "recurrence": "FREQ=DAILY"}});
    let policy = Maintenance::of(&at("maintenancePolicy.window", window)).unwrap();
    let step = Disruption { raises_minor: true, rolls_nodes: true };
    assert!(policy.hold("2030-01-02T04:00:00Z".parse().unwrap(), step).is_none());
}

#[test]
fn any_answer_is_refused_or_read_with_a_short_one_line_message() {
    let link = "https://container.googleapis.com/v1/projects/1/zones/z/clusters/c/nodePools/p";
    let metrics = json!([{"name": "NODES_TOTAL", "intValue": "3"}, {"name": "CLUSTER_DEPLOYING_TOTAL", "intValue": "4294967295"}]);
    let pool = json!({"name": "p", "version": "1.33.5-gke.1", "status": "ERROR", "conditions": [{"code": "GCE_STOCKOUT", "message": "é"}]});
    let corpus = json!([
        {"name": "o", "status": "DONE", "targetLink": link, "startTime": "2030-01-01T00:00:00.1Z", "progress": {"metrics": metrics},
         "statusMessage": "Quota 'CPUS' exceeded", "error": {"code": 8, "message": "ZONE_RESOURCE_POOL_EXHAUSTED é"}},
        {"error": {"status": "FAILED_PRECONDITION", "message": "Operation é is currently running", "details": [{"reason": "RATE_LIMIT_EXCEEDED"}]}},
        {"name": "c", "currentMasterVersion": "1.34.1-gke.1", "currentEmulatedVersion": "1.33", "statusMessage": "é", "nodePools": [pool]},
        {"validMasterVersions": ["1.34.1-gke.1"], "channels": [{"channel": "RAPID", "defaultVersion": "1.34.1-gke.1", "validVersions": ["1.34.1-gke.1", "1.33.1-gke.1"]}]},
        {"endOfStandardSupportTimestamp": "2030-01-01T00:00:00Z", "upgradeDetails": [{"startTime": "2030-01-01T00:00:00Z"}]},
    ]);
    let check = |message: &str| assert!(message.len() <= 2000 && !message.contains(char::is_control));
    fuzz("answers", 3000, &corpus, |input| {
        for code in [400, 403, 404, 429, 503] {
            let failure = classify(code, input);
            check(&failure.message);
            assert!(!failure.is_absent() || (code == 404 && input["error"]["message"].is_string()));
        }
        if let Ok(operation) = serde_json::from_value::<Operation>(input.clone()) {
            assert!(operation.is_done() || operation.failure.is_none());
            operation.failure.iter().for_each(|failure| check(&failure.message));
        }
        if let Ok(live) = serde_json::from_value::<LiveCluster>(input.clone()) {
            check(&live.trouble().unwrap_or_default());
            live.pools.iter().for_each(|pool| check(&pool.trouble().unwrap_or_default()));
        }
        if let Ok(offers) = serde_json::from_value::<AvailableVersions>(input.clone()) {
            assert!(offers.channels().all(|channel| offers.versions(channel).is_sorted()));
        }
        if let Ok(info) = serde_json::from_value::<UpgradeInfo>(input.clone()) {
            info.outlook("REGULAR");
            info.last_upgrade();
        }
    });
}
