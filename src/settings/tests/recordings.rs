//! Traffic recorded from real GKE.

use std::{fs, path::Path};

use serde_json::{Value, json};

use super::{at, differing, object};
use crate::settings::{Kind, Object, compare, path, settable, validate};

fn recordings() -> Vec<(String, Vec<Value>)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/recorded");
    let files = fs::read_dir(&folder).unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let read = |file: fs::DirEntry| {
        let mut text = fs::read_to_string(file.path()).unwrap().replace("${projectId}", "p");
        // The recordings were scrubbed to one pod range, whatever size was asked for.
        if text.contains("\"/20\"") {
            text = text.replace("10.112.0.0/14", "10.112.0.0/20");
        }
        let mut recording: Value = serde_json::from_str(&text).unwrap();
        (file.file_name().display().to_string(), serde_json::from_value(recording["exchanges"].take()).unwrap())
    };
    files.map(|file| read(file.unwrap())).collect()
}

/// The first sight of the cluster, or of this pool, in `exchanges`.
fn seen<'a>(exchanges: impl Iterator<Item = &'a Value>, pool: Option<&str>) -> Object {
    let mut answers = exchanges.filter(|exchange| exchange["method"] == "GET").map(|exchange| &exchange["response"]);
    let found = answers.find_map(|body| match pool {
        None => body.get("masterAuth").map(|_| body),
        Some(name) => {
            body["nodePools"].as_array().into_iter().flatten().chain([body]).find(|object| object["name"] == name)
        }
    });
    object(found.unwrap().clone())
}

/// Whether `ours` says all that `theirs` does, and beyond that only what is live.
fn is_equivalent(ours: &Value, theirs: &Value, live: &Value) -> bool {
    match (ours, theirs) {
        (Value::Object(ours), Value::Object(theirs)) => {
            theirs.keys().all(|name| ours.contains_key(name))
                && ours.iter().all(|(name, ours)| match theirs.get(name) {
                    Some(theirs) => is_equivalent(ours, theirs, &live[name]),
                    None => *ours == live[name],
                })
        }
        _ => ours == theirs,
    }
}

#[test]
#[ignore = "needs the recordings in ../shared"]
fn each_recorded_create_request_shows_no_difference_from_what_gke_made() {
    let mut counts = [0; 2];
    for (file, exchanges) in recordings() {
        for (index, exchange) in exchanges.iter().enumerate().filter(|(_, exchange)| exchange["method"] == "POST") {
            let request = &exchange["request"];
            let mut spec = object(request.get("cluster").unwrap_or(&request["nodePool"]).clone());
            let [name, config, ..] =
                ["name", "nodeConfig", "initialNodeCount", "initialClusterVersion"].map(|own| spec.remove(own));
            let parts = match config {
                Some(config) => {
                    vec![(Kind::Cluster, spec, None), (Kind::Pool, at("config", config), Some("default-pool"))]
                }
                None => vec![(Kind::Pool, spec, name.as_ref().unwrap().as_str())],
            };
            counts[parts.len() - 1] += 1;
            for (kind, spec, pool) in parts {
                let live = seen(exchanges[index..].iter(), pool);
                assert_eq!(differing(kind, &validate(kind, &spec).unwrap(), &live), [""; 0], "{file}");
                let exported = validate(kind, &settable(kind, &live)).unwrap();
                assert_eq!(differing(kind, &exported, &live), [""; 0], "{file}");
            }
        }
    }
    assert_eq!(counts, [7, 15], "pools and clusters");
}

#[test]
#[ignore = "needs the recordings in ../shared"]
fn each_recorded_update_is_one_that_we_would_send_and_leaves_no_difference() {
    let mut count = 0;
    for (file, exchanges) in recordings() {
        for (index, exchange) in exchanges.iter().enumerate().filter(|(_, exchange)| exchange["method"] == "PUT") {
            let mut theirs = object(exchange["request"].clone());
            let pool = theirs.remove("name").or(theirs.remove("nodePoolId"));
            let pool = pool.as_ref().and_then(Value::as_str);
            let (kind, spec, theirs) = match theirs.remove("update") {
                Some(update) => {
                    let value = update["desiredInTransitEncryptionConfig"].clone();
                    (Kind::Cluster, at("networkConfig.inTransitEncryptionConfig", value), update)
                }
                None => (Kind::Pool, at("config", json!(theirs)), json!(theirs)),
            };
            let spec = validate(kind, &spec).unwrap();
            let (before, after) = (seen(exchanges[..index].iter().rev(), pool), seen(exchanges[index..].iter(), pool));
            let comparison = compare(kind, &spec, &before);
            let ([change], []) = (&comparison.changes[..], &comparison.immutable[..]) else {
                panic!("{file}: {comparison:?}")
            };
            let ours = json!(change.fields);
            assert!(is_equivalent(&ours, &theirs, path::get(&before, "config")), "{file}: {ours}, not {theirs}");
            assert_eq!(differing(kind, &spec, &after), [""; 0], "{file}");
            assert!(change.differences.iter().all(|difference| {
                !(crate::settings::display(&difference.live) + &crate::settings::display(&difference.wanted))
                    .contains("Bearer")
            }));
            count += 1;
        }
    }
    assert_eq!(count, 13, "updates");
}
