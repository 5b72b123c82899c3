//! A registry's headers are in nothing that we print.

use gke_emulator::{ALWAYS, ApiError, Calls, Failure, Fault, Operations};
use serde_json::{Value, json};

use super::{documents, emulator, run};
use crate::harness::{POOL, PROJECT, Scene, cluster, eventually, pool};

fn containerd(header: &Value) -> Value {
    let hosts = json!([{"host": "https://mirror.example", "header": header}]);
    json!({"containerdConfig": {"registryHosts": [{"server": "registry.example", "hosts": hosts}]}})
}

fn bearer(token: &str) -> Value {
    containerd(&json!([{"key": "Authorization", "value": [format!("Bearer {token}")]}]))
}

#[test]
fn export_leaves_the_list_out_and_plan_hides_it() {
    let pools = json!([{"name": "a", "initialNodeCount": 1, "config": bearer("s3cret-one")}]);
    let defaults = json!({"nodeConfigDefaults": bearer("s3cret-two")});
    let emulator = emulator(&[json!({"name": "c", "nodePools": pools, "nodePoolDefaults": defaults})]);
    let said = |args: &[&str], stdin: &str| {
        let output = run(&emulator, args, stdin);
        assert!(!format!("{output:?}").contains("s3cret") && !output.stderr.contains("31337"), "{output:?}");
        output
    };
    for flags in [&[][..], &["--all-fields"]] {
        let output = said(&[&["export", "--project", PROJECT], flags].concat(), "");
        assert!(!output.stdout.contains("registryHosts"), "{}", output.stdout);
        assert_eq!(output.stderr.matches("registryHosts is left out").count(), 2, "{}", output.stderr);
        said(&["plan", "-f", "-"], &output.stdout).success().unwrap();
    }
    let plan = |config: Value, format| {
        let objects = [cluster("c", json!({"adopt": true})), pool("c", "a", json!({"config": config}))];
        said(&["plan", "-f", "-", "-o", format], &documents(&objects))
    };
    for format in ["text", "markdown", "json"] {
        assert!(plan(bearer("s3cret-new"), format).stdout.contains("(hidden)"));
    }
    for mistake in [
        json!([{"value": [31337]}]),
        json!([{"key": {"Authorization": "s3cret"}}]),
        json!([{"Bearer s3cret": 1}]),
        json!("s3cret"),
    ] {
        assert!(plan(containerd(&mistake), "text").stderr.contains("must be"));
    }
}

#[test]
fn status_events_and_the_log_hide_a_header_that_gke_quotes() {
    let scene = Scene::new();
    let operator = scene.operator(&[]);
    scene.converge(&[cluster("c", json!({})), pool("c", "a", json!({}))]);
    let quote = "Invalid value \"Bearer s3cret-token\"";
    scene.gke().fail_next(Operations::any(), Failure::Generic(format!("At the end: {quote}")));
    scene.edit(POOL, "a", json!({"config": bearer("s3cret-token")}));
    scene.says(POOL, "a", "At the end: Invalid value \"Bearer (hidden)\"");
    let said = format!("{} {}", scene.status(POOL, "a"), scene.status(crate::harness::CLUSTER, "c"));

    scene.gke().inject(Calls::writes(), Fault::Error(ApiError::new(400, format!("At once: {quote}"))), ALWAYS);
    scene.edit(POOL, "a", json!({"config": bearer("s3cret-token-2")}));
    eventually(|| scene.events().concat(), |events| events.contains("At once"));
    let said = format!("{said} {} {:?} {:?}", scene.status(POOL, "a"), scene.events(), operator.log());
    assert!(!said.contains("s3cret"), "{said}");
}
