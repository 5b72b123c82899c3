use gke_emulator::{ALWAYS, Calls, Counters, Fault, Grant, Request, TOKEN};
use serde_json::json;

use crate::support::{A, C, Client, seeded};

#[test]
fn a_fault_hits_as_many_matching_calls_as_asked() {
    let mut gke = seeded("1.33");
    gke.inject(Calls::reads().path_ends_with("/a"), Fault::Status(500), 2);
    assert_eq!([C, A, A, A].map(|path| gke.send(Request::get(path)).status), [200, 500, 500, 200]);
    assert_eq!(gke.counters(), Counters { reads: 4, writes: 0, refused: 0 });
}

#[test]
fn a_write_whose_answer_is_lost_still_happens() {
    let mut gke = seeded("1.33");
    gke.inject(Calls::writes(), Fault::LostAnswer, 1);
    gke.refuses(Request::delete(A), "503 UNAVAILABLE");
    gke.refuses(Request::delete(A), "incompatible operation");
    assert_eq!((gke.writes().len(), gke.refused().len()), (2, 1));
}

#[test]
fn an_ignored_update_succeeds_and_changes_nothing() {
    let mut gke = seeded("1.33");
    gke.inject(Calls::writes().body_contains("machineType"), Fault::Ignored, ALWAYS);
    assert!(gke.run(Request::put(A, json!({"machineType": "n2-standard-4"})))["error"].is_null());
    assert_eq!(gke.get(A)["config"]["machineType"], "e2-medium");
}

#[test]
fn tokens_are_limited_by_their_grants() {
    let mut gke = seeded("1.33");
    gke.add_token("reader", Grant::to("reader").read_only());
    gke.add_token("stranger", Grant::to("stranger").in_projects(&["other"]));
    gke.ok(Request::get(C).with_token("reader"));
    gke.refuses(
        Request::delete(C).with_token("reader"),
        "403 PERMISSION_DENIED Required \"container.clusters.delete\"",
    );
    gke.refuses(Request::get(C).with_token("stranger"), "403");
    gke.expire_tokens_of("reader");
    gke.refuses(Request::get(C).with_token("reader"), "401");
    gke.revoke_token(TOKEN);
    gke.refuses(Request::get(C), "401");
}

#[test]
fn the_same_history_gives_the_same_answers() {
    let history = || {
        let mut gke = seeded("1.33");
        [gke.run(Request::delete(A)), gke.get(C)]
    };
    assert_eq!(history(), history());
}
