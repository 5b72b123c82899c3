//! Sends a recording's requests to the emulator, and compares the answers.
//!
//! The emulator's clock stands still. Each operation moves on when the recording shows that it did.

use std::collections::HashMap;

use anyhow::{Context, Result};
use gke_emulator::{Channel, Config, Gke, Method, Request, Version};
use serde_json::{Value, json};

use crate::{
    findings,
    recording::{Exchange, Recording, items},
    versions,
};

pub struct Replay {
    pub compared: usize,
    pub differences: Vec<String>,
}

pub fn replay(recording: &Recording) -> Result<Replay> {
    let mut gke = Gke::new(Config { switches: findings::switches(&recording.switches), ..Config::default() });
    // The emulator's name for each recorded operation.
    let mut operations = HashMap::new();
    let mut replay = Replay { compared: 0, differences: Vec::new() };
    for (index, exchange) in recording.exchanges.iter().enumerate().filter(|(_, it)| !it.url.contains("/compute/")) {
        let real = &exchange.response;
        if real["validMasterVersions"].is_array() {
            offer(&mut gke, real).with_context(|| format!("exchange {index} has no usable server config"))?;
            continue;
        }
        for operation in items(&real["operations"]).iter().chain([real]) {
            catch_up(&mut gke, &operations, operation);
        }
        let request =
            request(exchange, &operations).with_context(|| format!("exchange {index} is not a call to GKE"))?;
        // What a read shows in the middle of an operation is chance, and GKE's own operations are not replayed.
        let is_ours = real["operationType"].is_null() || operations.values().any(|name| request.path.ends_with(name));
        if request.method == Method::Get && !(gke.is_idle() && is_ours) {
            continue;
        }
        let ours = gke.handle(gke.now(), request);
        if let (Some(real), Some(ours), true) =
            (real["name"].as_str(), ours.body["name"].as_str(), exchange.method != "GET")
        {
            operations.insert(real.to_owned(), ours.to_owned());
        }
        let (real, ours) = (essentials(exchange.status, real), essentials(ours.status, &ours.body));
        replay.compared += 1;
        if real != ours {
            replay
                .differences
                .push(format!("#{index} {} {}\n  GKE      {real}\n  emulator {ours}", exchange.method, exchange.url));
        }
    }
    Ok(replay)
}

fn offer(gke: &mut Gke, server_config: &Value) -> Option<()> {
    let catalogue = gke.catalogue_mut();
    catalogue.channel_mut(None).versions = versions::parse(&server_config["validMasterVersions"]);
    catalogue.node_only = versions::parse(&server_config["validNodeVersions"]);
    for channel in items(&server_config["channels"]) {
        let offer = catalogue.channel_mut(Channel::named(channel["channel"].as_str()?));
        offer.default = Version::parse(channel["defaultVersion"].as_str()?)?;
        offer.versions = versions::parse(&channel["validVersions"]);
    }
    Some(())
}

fn catch_up(gke: &mut Gke, operations: &HashMap<String, String>, recorded: &Value) {
    let Some(name) = recorded["name"].as_str().and_then(|name| operations.get(name)) else { return };
    match recorded["status"].as_str() {
        Some("RUNNING") => gke.begin_operation(name),
        Some("DONE") => gke.end_operation(name),
        _ => {}
    }
}

fn request(exchange: &Exchange, operations: &HashMap<String, String>) -> Option<Request> {
    let path = exchange.url.split_once("/v1/")?.1.replace("${projectId}", "project");
    let path = operations.iter().fold(path, |path, (recorded, ours)| path.replace(recorded, ours));
    let mut body = exchange.request.clone();
    // The etags are GKE's.
    for message in ["", "/update"] {
        body.pointer_mut(message).and_then(Value::as_object_mut).and_then(|fields| fields.remove("etag"));
    }
    Some(Request::new(Method::named(&exchange.method)?, path, body))
}

/// The parts of an answer that the operator's decisions rest on.
fn essentials(status: u16, body: &Value) -> Value {
    const FIELDS: [&str; 12] = [
        "/autoscaling/enabled",
        "/config/kubeletConfig/podPidsLimit",
        "/config/machineType",
        "/config/taints",
        "/currentEmulatedVersion",
        "/currentMasterVersion",
        "/error/code",
        "/error/status",
        "/management",
        "/operationType",
        "/releaseChannel",
        "/version",
    ];
    let pick = |body: &Value| -> Value {
        FIELDS.iter().filter_map(|field| Some((*field, body.pointer(field)?.clone()))).collect()
    };
    let pools: Value =
        items(&body["nodePools"]).iter().map(|pool| (pool["name"].as_str().unwrap_or_default(), pick(pool))).collect();
    json!({"status": status, "fields": pick(body), "pools": pools})
}
