//! Sets our labels and annotations on an object, and keeps those that others, such as Argo CD, have added.

use std::collections::BTreeMap;

use kube::api::ObjectMeta;
use serde::{Deserialize, Serialize};

type Pairs = BTreeMap<String, String>;

/// Lists the keys that we wrote, so that one which leaves the spec can be told from someone else's. Managed fields
/// would not do: Argo CD writes its Secrets back whole.
const WRITTEN: &str = "gke-operator.dev/written-keys";

#[derive(Default, Serialize, Deserialize)]
struct Written {
    labels: Vec<String>,
    annotations: Vec<String>,
}

impl Written {
    fn of(object: &ObjectMeta) -> Self {
        let record = object.annotations.as_ref().and_then(|all| serde_json::from_str(all.get(WRITTEN)?).ok());
        // On an object with no record, every label is ours and no annotation is.
        record.unwrap_or_else(|| {
            let labels =
                object.labels.iter().flat_map(Pairs::keys).filter(|key| !key.starts_with("argocd.argoproj.io/"));
            Self { labels: labels.cloned().collect(), annotations: Vec::new() }
        })
    }
}

/// All the labels and annotations that the object should have.
pub fn merge(existing: Option<&ObjectMeta>, labels: Pairs, mut annotations: Pairs) -> (Pairs, Pairs) {
    let record =
        Written { labels: labels.keys().cloned().collect(), annotations: annotations.keys().cloned().collect() };
    annotations.insert(WRITTEN.to_owned(), serde_json::to_string(&record).expect("lists of strings are JSON"));
    let Some(existing) = existing else { return (labels, annotations) };
    let before = Written::of(existing);
    let replace = |current: &Option<Pairs>, old: &[String], new: Pairs| {
        current.clone().into_iter().flatten().filter(|(key, _)| !old.contains(key)).chain(new).collect()
    };
    (
        replace(&existing.labels, &before.labels, labels),
        replace(&existing.annotations, &before.annotations, annotations),
    )
}
