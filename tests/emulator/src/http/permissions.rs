//! Resource Manager's `projects.testIamPermissions`.

use serde_json::{Value, json};

use super::{Emulator, Shared};
use crate::error::{Result, refuse_if};
use crate::json::Document;
use crate::{Method, Request};

impl Emulator {
    /// Leaves a permission out of every answer to `testIamPermissions`. Other calls go by the token's grant alone.
    pub fn withhold_permission(&self, permission: &str) {
        self.shared.withheld().insert(permission.into());
    }
}

/// The project, if the request is for this method.
pub(super) fn project_of(request: &Request) -> Option<&str> {
    let path = request.path.split('?').next().filter(|_| request.method == Method::Post)?;
    path.strip_prefix("/v1/projects/")?.strip_suffix(":testIamPermissions").filter(|project| !project.contains('/'))
}

/// The method itself needs no permission. It answers with those of the caller's that were asked about.
pub(super) fn test(shared: &Shared, project: &str, request: &Request) -> Result<Value> {
    let (gke, asked) = (shared.gke(), request.body.strings("permissions"));
    gke.authenticate(request.token.as_deref())?;
    refuse_if!(asked.iter().any(|permission| permission.contains('*')), "Permissions with wildcards are not allowed.");
    let is_held = |permission: &str| {
        let only_reads = matches!(permission.rsplit('.').next(), Some("get" | "list" | "connect"));
        let call = Request { method: if only_reads { Method::Get } else { Method::Post }, ..request.clone() };
        gke.authorize(&call, project, permission).is_ok() && !shared.withheld().contains(permission)
    };
    let held: Vec<_> = asked.iter().filter(|permission| is_held(permission)).collect();
    Ok(if held.is_empty() { json!({}) } else { json!({"permissions": held}) })
}
