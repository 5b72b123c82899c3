use std::time::Duration;

use gke_emulator::{Config, Durations, Gke, Request, Response};
use serde_json::{Value, json};

pub const L: &str = "projects/p/locations/us-central1";
pub const C: &str = "projects/p/locations/us-central1/clusters/c";
pub const A: &str = "projects/p/locations/us-central1/clusters/c/nodePools/a";
pub const B: &str = "projects/p/locations/us-central1/clusters/c/nodePools/b";

/// Operations take 100 s.
pub fn empty() -> Gke {
    let mut gke = Gke::new(Config { durations: Durations::uniform(Duration::from_secs(100)), ..Config::synthetic() });
    gke.advance("2026-12-01T00:00:00Z".parse().unwrap());
    gke
}

/// Holds regional cluster `c`, with pools `a` and `b` of two nodes a zone.
pub fn seeded(version: &str) -> Gke {
    let mut gke = empty();
    let pools = ["a", "b"].map(|name| json!({"name": name, "initialNodeCount": 2}));
    gke.seed_cluster("p", "us-central1", json!({"name": "c", "initialClusterVersion": version, "nodePools": pools}))
        .unwrap();
    gke
}

pub fn update(update: Value) -> Request {
    Request::put(C, Value::from_iter([("update", update)]))
}

pub fn create(mut cluster: Value) -> Request {
    cluster["name"] = "c".into();
    Request::post(format!("{L}/clusters"), json!({"cluster": cluster}))
}

pub fn verb(path: &str, verb: &str, body: Value) -> Request {
    Request::post(format!("{path}:{verb}"), body)
}

pub trait Client {
    fn send(&mut self, request: Request) -> Response;
    fn wait(&mut self, seconds: u64);
    /// Waits until no operation runs.
    fn settle(&mut self);

    #[track_caller]
    fn ok(&mut self, request: Request) -> Value {
        let response = self.send(request);
        assert_eq!(response.status, 200, "{}", response.body);
        response.body
    }

    #[track_caller]
    fn get(&mut self, path: &str) -> Value {
        self.ok(Request::get(path))
    }

    #[track_caller]
    fn poll(&mut self, operation: &Value) -> Value {
        self.get(operation["selfLink"].as_str().unwrap().split_once("/v1/").unwrap().1)
    }

    /// Returns the finished operation.
    #[track_caller]
    fn run(&mut self, request: Request) -> Value {
        let operation = self.ok(request);
        self.settle();
        self.poll(&operation)
    }

    /// Expects a refusal whose `<code> <status> <message>` contains the text.
    #[track_caller]
    fn refuses(&mut self, request: Request, text: &str) {
        let error = &self.send(request).body["error"];
        let [status, message] = ["status", "message"].map(|field| error[field].as_str().unwrap_or("none"));
        let line = format!("{} {status} {message}", error["code"]);
        assert!(line.contains(text), "expected {text:?} in {line:?}");
    }
}

impl Client for Gke {
    fn send(&mut self, request: Request) -> Response {
        self.handle(self.now(), request)
    }

    fn wait(&mut self, seconds: u64) {
        self.advance(self.now() + Duration::from_secs(seconds));
    }

    fn settle(&mut self) {
        while !self.is_idle() {
            self.advance(self.next_event_time().expect("no operation is held"));
        }
    }
}
