//! The API server's record of who asked for what.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::Result;
use serde::Deserialize;

/// One line a request. A watch is logged when it starts, since it may never end.
pub const POLICY: &str = "\
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - {level: None, users: ['system:apiserver']}
  - {level: Metadata, verbs: [watch], omitStages: [ResponseComplete]}
  - {level: Metadata}
";

/// One answered request. A field that does not apply to it is empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AuditEntry {
    /// `admin`, or `system:serviceaccount:NAMESPACE:NAME`.
    pub user: String,
    pub verb: String,
    /// With its query.
    pub uri: String,
    pub resource: String,
    pub subresource: String,
    pub namespace: String,
    pub name: String,
    /// The HTTP status of the answer.
    pub code: u16,
}

impl AuditEntry {
    pub fn is_write(&self) -> bool {
        !matches!(self.verb.as_str(), "get" | "list" | "watch")
    }
}

pub fn read(log: &Path) -> Result<Vec<AuditEntry>> {
    let mut log = BufReader::new(File::open(log)?);
    let (mut entries, mut line) = (Vec::new(), Vec::new());
    // The last line may be half written.
    while log.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
        let Event { user, verb, uri, object_ref, response_status } = serde_json::from_slice(&line)?;
        let Object { resource, subresource, namespace, name } = object_ref;
        let (user, code) = (user.username, response_status.code);
        entries.push(AuditEntry { user, verb, uri, resource, subresource, namespace, name, code });
        line.clear();
    }
    Ok(entries)
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Event {
    user: User,
    verb: String,
    #[serde(rename = "requestURI")]
    uri: String,
    object_ref: Object,
    response_status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct User {
    username: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Object {
    resource: String,
    subresource: String,
    namespace: String,
    name: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Status {
    code: u16,
}
