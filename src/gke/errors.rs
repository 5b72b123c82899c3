//! Sorts Google's refusals by what to do about them: by status and reason first, by wording last.

use serde_json::Value;

use crate::{
    model::{Failure, FailureKind},
    text,
};

/// How GKE says that another operation is in the way. The bare word "operation" is in other refusals too.
const BUSY: &[&str] = &[
    "incompatible operation",
    "operation operation-",
    "operation in progress",
    "is currently",
    "is being ",
    "try again",
    "precondition check failed",
];
/// Organization policies and VPC Service Controls.
const POLICY: &[&str] = &[
    "org policy",
    "org policies",
    "organization policy",
    "organization's policy",
    "constraints/",
    "constraints were violated",
];
const POLICY_REASONS: [&str; 3] = ["CUSTOM_ORG_POLICY_VIOLATION", "ORG_POLICY_VIOLATION", "SECURITY_POLICY_VIOLATED"];

/// `body` is null if it was not JSON.
pub fn classify(code: u16, body: &Value) -> Failure {
    let error = &body["error"];
    let Some(message) = error["message"].as_str() else {
        // This is from a proxy or a load balancer, whose 404 says nothing about the cluster.
        let kind = match code {
            401 => FailureKind::Unauthenticated,
            403 => FailureKind::Denied,
            429 => FailureKind::RateLimited,
            _ => FailureKind::Transient,
        };
        return Failure::new(kind, &format!("HTTP {code}, with no error of Google's in the body"));
    };
    let reasons = ["details", "errors"].into_iter().filter_map(|list| error[list].as_array()).flatten();
    let has_reason = |wanted: &str| reasons.clone().any(|detail| detail["reason"] == wanted);
    let words = text::clip(message, 4000).to_ascii_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(phrase));
    let shortage = FailureKind::shortage(&words);
    let precondition = error["status"] == "FAILED_PRECONDITION" || has_reason("failedPrecondition");
    let is_policy = says(POLICY) || POLICY_REASONS.into_iter().any(has_reason);
    let kind = match code {
        _ if has_reason("CLUSTER_ALREADY_HAS_OPERATION") => FailureKind::Busy,
        // A policy's text is its author's, and may hold any of the words below. It comes under several statuses.
        400 | 409 | 412 if is_policy => FailureKind::Invalid,
        403 if is_policy => FailureKind::Denied,
        400 | 412 if says(&["fingerprint mismatch", "resource version", "resourceversion"]) => FailureKind::Outdated,
        400 if precondition && shortage.is_none() && says(BUSY) => FailureKind::Busy,
        400 if precondition => shortage.unwrap_or(FailureKind::Failed),
        // A missing right to the nodes' service account comes as a 400, and may be on its way through IAM.
        400 if says(&["does not have access to service account"]) => FailureKind::Denied,
        401 => FailureKind::Unauthenticated,
        403 if has_reason("rateLimitExceeded") || has_reason("RATE_LIMIT_EXCEEDED") => FailureKind::RateLimited,
        403 => shortage.unwrap_or(FailureKind::Denied),
        404 => FailureKind::Absent,
        409 => FailureKind::Outdated,
        429 if says(&["too many operations"]) => FailureKind::Busy,
        // Compute's quotas limit resources, not calls, so waiting does not free them.
        429 if says(&["insufficient", "quota '"]) => shortage.unwrap_or(FailureKind::RateLimited),
        429 => FailureKind::RateLimited,
        412 if says(&["etag"]) => FailureKind::Outdated,
        400..500 if code != 408 && code != 499 => shortage.unwrap_or(FailureKind::Invalid),
        _ => FailureKind::Transient,
    };
    Failure::new(kind, message)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{FailureKind::*, *};

    #[test]
    fn every_known_refusal_has_its_kind_and_keeps_its_words() {
        for (code, status, message, kind) in [
            (400, "FAILED_PRECONDITION", "Cluster is running incompatible operation operation-1.", Busy),
            (
                400,
                "FAILED_PRECONDITION",
                "Operation operation-1 is currently upgrading cluster c. Please wait and try again once it is done.",
                Busy,
            ),
            (
                400,
                "FAILED_PRECONDITION",
                "Cluster is currently being created, deleted, updated or repaired and cannot be updated",
                Busy,
            ),
            (400, "FAILED_PRECONDITION", "Labels could not be set due to fingerprint mismatch", Outdated),
            (400, "FAILED_PRECONDITION", "Node pool \"a\" requires recreation", Failed),
            (400, "INVALID_ARGUMENT", "Master version \"1.2.3-gke.4\" is unsupported.", Invalid),
            (400, "INVALID_ARGUMENT", "The user does not have access to service account \"a\"", Denied),
            (400, "FAILED_PRECONDITION", "Precondition check failed.", Busy),
            (400, "FAILED_PRECONDITION", "Cluster is being updated", Busy),
            (
                400,
                "FAILED_PRECONDITION",
                "Operation denied by custom org policy: [\"customConstraints/custom.a\": \"Fix it and try again\"]",
                Invalid,
            ),
            (
                412,
                "FAILED_PRECONDITION",
                "Constraint constraints/compute.vmExternalIpAccess violated for project 1.",
                Invalid,
            ),
            (412, "FAILED_PRECONDITION", "Multiple constraints were violated.", Invalid),
            (403, "PERMISSION_DENIED", "Request is prohibited by organization's policy.", Denied),
            (400, "FAILED_PRECONDITION", "This operation needs the cluster's KMS key, which is disabled.", Failed),
            (429, "RESOURCE_EXHAUSTED", "Quota 'CPUS' exceeded.  Limit: 8.0 in region us-east4.", Quota),
            (401, "UNAUTHENTICATED", "bad token", Unauthenticated),
            (403, "PERMISSION_DENIED", "Permission denied on 'locations/x' (or it may not exist)", Denied),
            (403, "PERMISSION_DENIED", "Insufficient regional quota to satisfy request: resource \"CPUS\"", Quota),
            (404, "NOT_FOUND", "Not found: node pool \"n\" not found.", Absent),
            (409, "ALREADY_EXISTS", "Already exists: projects/p/zones/z/clusters/c.", Outdated),
            (409, "ABORTED", "stale etag", Outdated),
            (
                429,
                "RESOURCE_EXHAUSTED",
                "Too many operations: cluster \"c\" hits the concurrent operations quota 5, please try again later.",
                Busy,
            ),
            (
                429,
                "RESOURCE_EXHAUSTED",
                "Quota exceeded for quota metric 'Writes' and limit 'Writes a minute'",
                RateLimited,
            ),
            (500, "INTERNAL", "Internal error", Transient),
            (503, "UNAVAILABLE", "Later", Transient),
            (504, "DEADLINE_EXCEEDED", "Slow", Transient),
        ] {
            let failure = classify(code, &json!({"error": {"code": code, "status": status, "message": message}}));
            assert_eq!((failure.kind, &*failure.message), (kind, message));
        }
    }

    #[test]
    #[ignore = "needs the recordings in ../shared"]
    fn every_recorded_refusal_stalls() {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/recorded-answers/config-connector-traffic");
        let mut kinds = Vec::new();
        for file in std::fs::read_dir(folder).unwrap() {
            let recording: Value = serde_json::from_slice(&std::fs::read(file.unwrap().path()).unwrap()).unwrap();
            for exchange in recording["exchanges"].as_array().unwrap() {
                let code = serde_json::from_value(exchange["status"].clone()).unwrap();
                kinds.extend(matches!(code, 400 | 403).then(|| classify(code, &exchange["response"]).kind));
            }
        }
        let count = |kind| kinds.iter().filter(|sent| **sent == kind).count();
        assert_eq!((count(Invalid), count(Denied), kinds.len()), (5, 4, 9));
    }

    #[test]
    fn a_404_that_is_not_googles_does_not_mean_absent() {
        assert_eq!(classify(404, &Value::Null).kind, Transient);
        assert_eq!(classify(404, &json!({"error": "no route"})).kind, Transient);
    }
}
