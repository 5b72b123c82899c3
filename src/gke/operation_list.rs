//! All operations in a location. Most are finished, or another cluster's, so each is decoded only when it is asked for.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::response::decode;
use crate::model::{Failure, Operation};

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct OperationList {
    operations: Vec<Entry>,
    pub missing_zones: Vec<String>,
}

#[derive(Deserialize)]
#[serde(try_from = "Box<RawValue>")]
struct Entry {
    cluster: String,
    is_done: bool,
    json: Box<RawValue>,
}

impl TryFrom<Box<RawValue>> for Entry {
    type Error = serde_json::Error;

    fn try_from(json: Box<RawValue>) -> Result<Self, Self::Error> {
        #[derive(Default, Deserialize)]
        #[serde(rename_all = "camelCase", default)]
        struct Head<'a> {
            #[serde(borrow)]
            status: Cow<'a, str>,
            #[serde(borrow)]
            target_link: Cow<'a, str>,
        }
        let head: Head = serde_json::from_str(json.get())?;
        Ok(Self { cluster: Operation::target(&head.target_link).0.to_owned(), is_done: head.status == "DONE", json })
    }
}

impl OperationList {
    pub fn of(&self, cluster: &str) -> Result<Vec<Operation>, Failure> {
        self.select(|entry| entry.cluster == cluster)
    }

    pub fn running_in(&self, cluster: &str) -> Result<Vec<Operation>, Failure> {
        self.select(|entry| !entry.is_done && entry.cluster == cluster)
    }

    fn select(&self, is_wanted: impl Fn(&Entry) -> bool) -> Result<Vec<Operation>, Failure> {
        self.operations
            .iter()
            .filter(|operation| is_wanted(operation))
            .map(|operation| decode(operation.json.get().as_bytes()))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::FailureKind;

    #[test]
    fn a_cluster_gets_its_own_operations_and_is_not_failed_by_another_clusters() {
        let operation = |name: &str, status: &str, target: &str| {
            let link = format!("https://gke.example/v1/projects/1/zones/z/clusters/{target}");
            json!({"name": name, "status": status, "targetLink": link})
        };
        let mut malformed = operation("malformed", "RUNNING", "other");
        malformed["progress"] = 7.into();
        let body = json!({"operations": [
            operation("done", "DONE", "prod"),
            operation("roll", "RUNNING", "prod/nodePools/web"),
            operation("unknown", "PAUSED", "prod"),
            operation("longer", "RUNNING", "prod-2"),
            malformed,
        ]});
        // JSON may escape a slash.
        let list: OperationList = decode(body.to_string().replace('/', "\\/").as_bytes()).unwrap();
        let names =
            |operations: Vec<Operation>| operations.into_iter().map(|operation| operation.name).collect::<Vec<_>>();
        assert_eq!(names(list.of("prod").unwrap()), ["done", "roll", "unknown"]);
        assert_eq!(names(list.running_in("prod").unwrap()), ["roll", "unknown"]);
        assert_eq!(list.of("other").unwrap_err().kind, FailureKind::Transient);
    }
}
