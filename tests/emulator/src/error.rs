//! GKE's refusals and their envelope.

use std::fmt;

use serde_json::{Value, json};

pub(crate) type Result<T> = std::result::Result<T, ApiError>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ApiError {
    pub code: u16,
    pub status: &'static str,
    pub message: String,
    /// The reason of an ErrorInfo detail.
    pub info: Option<&'static str>,
}

impl ApiError {
    /// An error with the status that usually goes with the HTTP code.
    pub fn new(code: u16, message: impl Into<String>) -> Self {
        let status = match code {
            400 => "INVALID_ARGUMENT",
            401 => "UNAUTHENTICATED",
            403 => "PERMISSION_DENIED",
            404 => "NOT_FOUND",
            409 => "ALREADY_EXISTS",
            429 => "RESOURCE_EXHAUSTED",
            500 => "INTERNAL",
            502 | 503 => "UNAVAILABLE",
            504 => "DEADLINE_EXCEEDED",
            _ => "UNKNOWN",
        };
        Self { code, status, message: message.into(), info: None }
    }

    /// The same with a typical message.
    pub fn typical(code: u16) -> Self {
        let message = match code {
            400 => "Request contains an invalid argument.",
            401 => "Request had invalid authentication credentials.",
            403 => "The caller does not have permission",
            404 => "Requested entity was not found.",
            409 => "Requested entity already exists",
            429 => "Quota exceeded for quota metric 'Requests' of service 'container.googleapis.com'.",
            502 | 503 => "The service is currently unavailable.",
            504 => "Deadline expired before operation could complete.",
            _ => "Internal error encountered.",
        };
        Self::new(code, message)
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(400, message)
    }

    pub fn precondition(message: impl Into<String>) -> Self {
        Self { status: "FAILED_PRECONDITION", ..Self::new(400, message) }
    }

    pub fn aborted(message: impl Into<String>) -> Self {
        Self { status: "ABORTED", ..Self::new(409, message) }
    }

    pub(crate) fn not_found(what: impl fmt::Display) -> Self {
        Self::new(404, format!("Not found: {what}."))
    }

    pub(crate) fn envelope(&self, legacy: bool, request: u64) -> Value {
        let mut error = json!({"code": self.code, "message": self.message, "status": self.status});
        if legacy {
            error["errors"] = json!([{"domain": "global", "reason": self.legacy_reason(), "message": self.message}]);
        }
        if self.code != 404 {
            let mut details = vec![
                json!({"@type": "type.googleapis.com/google.rpc.RequestInfo", "requestId": format!("{request:#x}")}),
            ];
            details.extend(self.info.map(|reason| {
                json!({
                    "@type": "type.googleapis.com/google.rpc.ErrorInfo",
                    "reason": reason,
                    "domain": "container.googleapis.com",
                })
            }));
            error["details"] = details.into();
        }
        json!({"error": error})
    }

    fn legacy_reason(&self) -> &'static str {
        match self.status {
            "INVALID_ARGUMENT" => "badRequest",
            "FAILED_PRECONDITION" => "failedPrecondition",
            "UNAUTHENTICATED" => "authError",
            "PERMISSION_DENIED" => "forbidden",
            "NOT_FOUND" => "notFound",
            "ALREADY_EXISTS" => "alreadyExists",
            "ABORTED" => "aborted",
            "RESOURCE_EXHAUSTED" => "rateLimitExceeded",
            _ => "backendError",
        }
    }
}

impl fmt::Display for ApiError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}: {}", self.code, self.status, self.message)
    }
}

impl std::error::Error for ApiError {}

/// Refuses with INVALID_ARGUMENT if the condition holds.
macro_rules! refuse_if {
    ($condition:expr, $($message:tt)+) => {
        if $condition {
            return Err($crate::ApiError::invalid(format!($($message)+)));
        }
    };
}
pub(crate) use refuse_if;
