//! `--notify-url`.

use std::{
    net::Ipv4Addr,
    sync::{Arc, Mutex},
};

use axum::{
    Router,
    http::{HeaderMap, StatusCode},
};
use gke_emulator::{Calls, Failure, Fault, OperationKind::CreateNodePool};
use serde_json::{Value, json};

use crate::{
    harness::{CLUSTER, Operator, POOL, RUNTIME, Scene, eventually},
    steps::{V33, V34, establish, regular, small},
};

#[derive(Default)]
struct Inbox {
    /// `None` never answers.
    answer: Option<StatusCode>,
    calls: usize,
    accepted: Vec<(String, Value)>,
}

/// Returns its URL too.
fn receiver(answer: Option<StatusCode>) -> (Arc<Mutex<Inbox>>, String) {
    let inbox = Arc::new(Mutex::new(Inbox { answer, ..Inbox::default() }));
    let shared = inbox.clone();
    let router = Router::new().fallback(async move |headers: HeaderMap, body: String| {
        shared.lock().unwrap().calls += 1;
        let Some(answer) = shared.lock().unwrap().answer else { return std::future::pending().await };
        let notice = (headers["content-type"].to_str().unwrap().to_owned(), serde_json::from_str(&body).unwrap());
        shared.lock().unwrap().accepted.extend(answer.is_success().then_some(notice));
        answer
    });
    let listener = RUNTIME.block_on(tokio::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))).unwrap();
    let url = format!("http://{}/hook/s3cret?key=s3cret", listener.local_addr().unwrap());
    RUNTIME.spawn(axum::serve(listener, router).into_future());
    (inbox, url)
}

fn start(scene: &Scene, url: &str, format: &str) -> Operator {
    Operator::start(scene, |command| {
        command.args(["--namespace", &scene.namespace, "--notify-format", format]);
        command.env("GKE_OPERATOR_NOTIFY_URL", url).env("RUST_LOG", "debug");
    })
}

#[test]
fn a_receiver_that_hangs_or_fails_delays_no_step_and_gets_all_in_order_even_after_a_crash() {
    let (scene, (inbox, url)) = (Scene::new(), receiver(None));
    let operator = start(&scene, &url, "cloudevents");
    establish(
        &scene,
        &[small("a", json!({"version": "1.32"})), regular("c", json!({"rollout": {"approval": "Manual"}}))],
    );
    scene.edit(CLUSTER, "c", json!({"version": "1.33"}));
    scene.reconciling(CLUSTER, "c", "WaitingForApproval");
    scene.annotate(CLUSTER, "c", "approve", Some("1.33"));
    scene.ready(CLUSTER, "c");
    inbox.lock().unwrap().answer = Some(StatusCode::SERVICE_UNAVAILABLE);
    scene.edit(CLUSTER, "c", json!({"version": "1.33.999"}));
    scene.stalled(CLUSTER, "c", "VersionNotOffered");
    scene.change(CLUSTER, "c", json!({"version": "1.33"}));
    scene.gke().auto_upgrade_master("c", V34, None).unwrap();
    eventually(|| scene.status(CLUSTER, "c")["notices"].to_string(), |notices| notices.contains("gke.upgraded"));
    eventually(|| operator.log().concat(), |log| log.contains("cannot deliver a notice"));
    assert!(!operator.log().concat().contains("s3cret"));

    drop(operator);
    inbox.lock().unwrap().answer = Some(StatusCode::ACCEPTED);
    let _operator = start(&scene, &url, "cloudevents");
    eventually(|| scene.status(CLUSTER, "c")["notices"].take(), Value::is_null);
    let accepted = inbox.lock().unwrap().accepted.clone();
    let types: Vec<_> =
        accepted.iter().map(|(_, it)| it["type"].as_str().unwrap().trim_start_matches("dev.gke-operator.")).collect();
    let step = ["step.started", "step.succeeded"];
    assert_eq!(
        types,
        [
            &step[..],
            &["approval.needed"],
            &step,
            &["rollout.finished", "cluster.stalled", "cluster.recovered", "gke.upgraded"]
        ]
        .concat()
    );
    let (content_type, event) = &accepted[3];
    assert_eq!((&**content_type, &event["specversion"]), ("application/cloudevents+json", &json!("1.0")));
    assert_eq!(
        event["data"]["message"],
        format!("Started to upgrade the control plane to {V33} (ordered in the manifest)")
    );
    assert!(event["source"].as_str().unwrap().ends_with("/gkeclusters/c") && event["id"] != accepted[4].1["id"]);
}

#[test]
fn in_slack_other_peoples_text_mentions_nobody() {
    let (scene, (inbox, url)) = (Scene::new(), receiver(Some(StatusCode::OK)));
    let _operator = start(&scene, &url, "slack");
    let mut cluster = regular("c", json!({}));
    cluster["metadata"]["annotations"] = json!({"gke-operator.dev/cancel": "<!channel>"});
    scene.apply(&[cluster]);
    let (_, message) = eventually(|| inbox.lock().unwrap().accepted.first().cloned(), Option::is_some).unwrap();
    let text = message["text"].as_str().unwrap();
    assert!(text.contains("/c: Stalled with InvalidSpec") && text.contains("&lt;!channel&gt;"), "{text}");
    eventually(|| scene.status(CLUSTER, "c")["notices"].take(), Value::is_null);
    assert_eq!(inbox.lock().unwrap().calls, 1);
}

#[test]
fn slack_hears_only_of_an_approval_that_is_needed_and_of_the_end_of_the_rollout() {
    let (scene, (inbox, url)) = (Scene::new(), receiver(Some(StatusCode::OK)));
    let _operator = start(&scene, &url, "slack");
    let cluster = regular("c", json!({"rollout": {"approval": "Manual"}}));
    establish(&scene, &[small("a", json!({})), small("b", json!({})), cluster]);
    scene.edit(CLUSTER, "c", json!({"version": "1.34"}));
    scene.reconciling(CLUSTER, "c", "WaitingForApproval");
    scene.annotate(CLUSTER, "c", "approve", Some("1.34"));
    scene.ready(CLUSTER, "c");
    eventually(|| scene.status(CLUSTER, "c")["notices"].take(), Value::is_null);
    let texts: Vec<_> = inbox.lock().unwrap().accepted.iter().map(|(_, message)| message["text"].to_string()).collect();
    let [asks, done] = &texts[..] else { panic!("{texts:?}") };
    assert!(asks.contains("`gke-operator approve c") && done.contains(&format!("the oldest nodes {V34}")), "{texts:?}");
}

#[test]
fn a_pool_that_fails_to_come_up_or_stalls_is_told_of_and_an_outage_is_no_recovery() {
    let (scene, (inbox, url)) = (Scene::new(), receiver(Some(StatusCode::OK)));
    let _operator = start(&scene, &url, "cloudevents");
    let types = || {
        let type_ = |(_, event): &(_, Value)| event["type"].as_str().unwrap().replace("dev.gke-operator.", "");
        inbox.lock().unwrap().accepted.iter().skip(2).map(type_).collect::<Vec<_>>()
    };
    establish(&scene, &[small("a", json!({})), regular("c", json!({}))]);
    scene.gke().fail_next(CreateNodePool, Failure::Stockout);
    scene.apply(&[small("b", json!({}))]);
    eventually(types, |types| types.len() >= 2);
    scene.edit(POOL, "a", json!({"config": {"preemptible": true}}));
    scene.stalled(POOL, "a", "ImmutableField");

    scene.gke().inject(Calls::reads(), Fault::Status(503), u32::MAX);
    scene.edit(POOL, "a", json!({"rolloutOrder": 1}));
    scene.reconciling(POOL, "a", "GkeUnavailable");
    scene.gke().clear_faults();
    scene.stalled(POOL, "a", "ImmutableField");
    scene.change(POOL, "a", json!({"config": null}));
    let told = eventually(types, |types| types.last().is_some_and(|it| it == "pool.recovered"));
    assert_eq!(told, ["step.started", "step.failed", "pool.stalled", "pool.recovered"]);
}
