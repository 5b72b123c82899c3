//! Updates that real GKE accepted from another client: we would send the same, and then leave the result alone.

use std::{fs, path::Path};

use serde_json::{Value, json};

use super::{differing, object};
use crate::settings::{Kind, Method, Object, compare, path, rule::Class, validate};

/// The spec that asks for what a request did, found by reading the rules table backwards.
fn spec_of(kind: Kind, request: &Object, verb: Option<&str>, after: &Object) -> Object {
    let mut spec = Object::new();
    for leaf in kind.leaves().into_iter().filter(|leaf| leaf.traits.class != Some(Class::WriteOnly)) {
        let Some(unit) = &leaf.traits.unit else { continue };
        if verb != (if let Method::Verb(verb) = unit.method { Some(verb) } else { None }) {
            continue;
        }
        let sent = path::get(request, &format!("{}{}", unit.request, &leaf.path[unit.path.len()..]));
        let message =
            leaf.path[unit.path.len()..].rsplit_once('.').map(|(inner, _)| format!("{}{inner}", unit.request));
        let in_sent_message = message.is_some_and(|message| path::get(request, &message) == &json!({}));
        match sent {
            // Their client leaves false out, and so switches a feature off with an empty message.
            Value::Null if in_sent_message && leaf.path.ends_with("ClassConfig.enabled") => {
                path::set(&mut spec, &leaf.path, json!(false));
            }
            Value::Null => {}
            // The request holds a difference, and the spec the whole list.
            _ if leaf.path.ends_with("podRangeNames") => {
                path::set(&mut spec, &leaf.path, path::get(after, &leaf.path).clone());
            }
            _ => path::set(&mut spec, &leaf.path, sent.clone()),
        }
    }
    validate(kind, &spec).unwrap()
}

/// The leaves of `ours` that neither `theirs` has nor the live resource had.
fn made_up(place: &str, ours: &Value, theirs: &Value, live: &Value, found: &mut Vec<String>) {
    match ours {
        Value::Object(fields) => {
            for (name, ours) in fields {
                made_up(&format!("{place}.{name}"), ours, &theirs[name], &live[name], found);
            }
        }
        Value::Array(items) if items.iter().all(|item| [theirs, live].iter().any(|list| has(list, item))) => {}
        _ if ours == theirs || ours == live || (*ours == false && theirs.is_null()) => {}
        _ => found.push(format!("{place}: {ours}, not {theirs}")),
    }
}

fn has(list: &Value, item: &Value) -> bool {
    list.as_array().is_some_and(|items| items.contains(item))
}

/// The first sight of the cluster, or of this pool.
fn seen<'a>(exchanges: impl Iterator<Item = &'a Value>, pool: Option<&str>) -> Option<Object> {
    let mut answers = exchanges.filter(|exchange| exchange["method"] == "GET").map(|exchange| &exchange["response"]);
    let found = answers.find_map(|body| match pool {
        None => body.get("masterAuth").map(|_| body),
        Some(name) => {
            body["nodePools"].as_array().into_iter().flatten().chain([body]).find(|object| object["name"] == name)
        }
    });
    found.cloned().map(object)
}

/// Checks one accepted update, and returns whether it changed anything.
fn check(exchanges: &[Value], index: usize, failures: &mut Vec<String>) -> bool {
    let exchange = &exchanges[index];
    let url = exchange["url"].as_str().unwrap().split('?').next().unwrap();
    let (name, verb) =
        url.rsplit('/').next().map(|last| last.split_once(':').map_or((last, None), |(a, b)| (a, Some(b)))).unwrap();
    let theirs = object(exchange["request"].get("update").unwrap_or(&exchange["request"]).clone());
    let pool = url.contains("/nodePools/").then_some(name).or(path::get(&theirs, "desiredNodePoolId").as_str());
    let kind = if pool.is_some() { Kind::Pool } else { Kind::Cluster };
    let before = seen(exchanges[..index].iter().rev(), pool).unwrap_or_default();
    let after = seen(exchanges[index..].iter(), pool).unwrap();
    let spec = spec_of(kind, &theirs, verb, &after);
    assert!(!spec.is_empty(), "no setting stands for {theirs:?}");

    let comparison = compare(kind, &spec, &before);
    failures.extend(comparison.immutable.iter().map(|field| format!("we take {field} for impossible")));
    for change in &comparison.changes {
        let unit = kind.node(change.setting).unwrap().traits.unit.as_ref().unwrap();
        let mut live = Object::new();
        path::set(&mut live, &unit.request, path::get(&before, &unit.path).clone());
        // The planner turns the whole list into additions and removals.
        if !change.setting.ends_with("additionalPodRangesConfig") {
            made_up("", &json!(change.fields), &json!(theirs), &json!(live), failures);
        }
        let request = change.fields.keys().find(|field| !theirs.contains_key(*field));
        failures.extend(request.map(|field| format!("we would send {field}")));
    }
    failures.extend(differing(kind, &spec, &after).iter().map(|field| format!("{field} still differs")));
    !comparison.changes.is_empty()
}

#[test]
#[ignore = "needs the recordings in ../shared"]
fn each_update_of_the_recorded_answers_is_one_that_we_would_send_and_then_leave_alone() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/recorded-answers/config-connector-traffic");
    let (mut failures, mut updates, mut changing) = (Vec::new(), 0, 0);
    for file in fs::read_dir(&folder).unwrap_or_else(|error| panic!("{}: {error}", folder.display())) {
        let file = file.unwrap();
        let text = fs::read_to_string(file.path()).unwrap().replace("${projectId}", "p");
        let recording: Value = serde_json::from_str(&text).unwrap();
        let exchanges = recording["exchanges"].as_array().unwrap();
        for (index, exchange) in exchanges.iter().enumerate().filter(|(_, exchange)| exchange["status"] == 200) {
            let url = exchange["url"].as_str().unwrap();
            // A size is no setting.
            if exchange["method"] == "PUT" || (url.contains(":set") && !url.contains(":setSize")) {
                let mut found = Vec::new();
                changing += usize::from(check(exchanges, index, &mut found));
                updates += 1;
                failures.extend(found.iter().map(|fault| format!("{} #{index}: {fault}", file.file_name().display())));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert_eq!((updates, changing), (32, 29), "updates, and those that changed something");
}
