//! Commands under `/emulator/`, for those who run the emulator as a program.

use serde_json::{Value, json};

use crate::error::{ApiError, Result};
use crate::json::{self, Document};
use crate::{Calls, Failure, Fault, Gke, Method, OperationKind, Operations};

pub(super) fn run(gke: &mut Gke, method: Method, command: &str, token: Option<&str>, body: &Value) -> Result<Value> {
    if token != Some(&gke.config.token) {
        return Err(ApiError::typical(401));
    }
    let (cluster, pool) = (body.text("cluster"), body.text("pool"));
    let started = |name: String| json!({"operation": name});
    match (method, command) {
        (Method::Get, "calls") => {
            let entry = |call: &crate::Call| {
                let method = format!("{:?}", call.method).to_uppercase();
                json!({"method": method, "path": call.path, "body": call.body, "status": call.status, "error": call.error})
            };
            return Ok(gke.calls().iter().map(entry).collect());
        }
        (Method::Post, "upgrade-master") => {
            return gke
                .auto_upgrade_master(cluster, body.text("version"), json::duration(body.text("soak")))
                .map(started);
        }
        (Method::Post, "upgrade-pool") => return gke.auto_upgrade_pool(cluster, pool).map(started),
        (Method::Post, "autoscale") => gke.autoscale(cluster, pool, number(body, "nodesPerZone", None)?)?,
        (Method::Post, "fail-operation") => gke.fail_next(operations(body)?, failure(body.text("failure"))),
        (Method::Post, "fail-calls") => {
            let fault = Fault::Status(number(body, "status", Some(503))?);
            gke.inject(Calls::any().path_contains(body.text("path")), fault, number(body, "count", Some(1))?);
        }
        (Method::Post, "clear-faults") => gke.clear_faults(),
        _ => return Err(ApiError::not_found(format_args!("command \"{command}\""))),
    }
    Ok(json!({}))
}

fn number<T: TryFrom<i64>>(body: &Value, field: &str, default: Option<i64>) -> Result<T> {
    let number = if body.has(field) { body[field].as_i64() } else { default };
    let number = number.and_then(|number| number.try_into().ok());
    number.ok_or_else(|| ApiError::invalid(format!("\"{field}\" must be a whole number in range.")))
}

fn operations(body: &Value) -> Result<Operations> {
    let Some(name) = body["type"].as_str() else { return Ok(Operations::any()) };
    let kind = OperationKind::ALL.into_iter().find(|kind| kind.name() == name);
    kind.map(Operations::of).ok_or_else(|| ApiError::invalid(format!("Unknown operation type \"{name}\".")))
}

fn failure(name: &str) -> Failure {
    match name {
        "quota" => Failure::Quota,
        "stockout" => Failure::Stockout,
        "ip-space" => Failure::IpSpaceExhausted,
        "" => Failure::Generic("Internal error.".into()),
        message => Failure::Generic(message.into()),
    }
}
