//! One object, checked as the API server and then the controller would.

use std::sync::LazyLock;

use kube::{Resource, api::ObjectMeta};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{
    api::{self, GROUP, GkeCluster, GkeNodePool},
    model::{ClusterSpec, PoolSpec},
    settings::Invalid,
    text,
};

/// The schemas of a cluster and of a pool, with `apiVersion`, `kind` and `metadata` added and `status` left out.
static SCHEMAS: LazyLock<[Value; 2]> = LazyLock::new(|| {
    let metadata: Value = METADATA.into_iter().map(|field| (field, json!({}))).collect();
    api::definitions().map(|mut crd| {
        let spec = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"].take();
        json!({"properties": {"apiVersion": {}, "kind": {}, "metadata": {"properties": metadata}, "spec": spec}})
    })
});

const METADATA: [&str; 15] = [
    "annotations",
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "finalizers",
    "generateName",
    "generation",
    "labels",
    "managedFields",
    "name",
    "namespace",
    "ownerReferences",
    "resourceVersion",
    "selfLink",
    "uid",
];

pub enum Manifest {
    Cluster(Box<GkeCluster>),
    Pool(Box<GkeNodePool>),
    /// An object of another API group.
    Other,
}

pub struct Mistake {
    /// Dotted, from the object's top, with list positions in brackets.
    pub path: String,
    pub problem: String,
}

impl Mistake {
    pub fn new(path: impl Into<String>, problem: impl Into<String>) -> Self {
        Self { path: path.into(), problem: problem.into() }
    }
}

pub fn decode(value: Value, namespace: &str) -> Result<Manifest, Mistake> {
    let [cluster, pool] = &*SCHEMAS;
    let group = value["apiVersion"].as_str().and_then(|version| version.split('/').next());
    match value["kind"].as_str() {
        Some("GkeCluster") => {
            typed(value, namespace, cluster, |spec| ClusterSpec::new(spec).map(drop)).map(Manifest::Cluster)
        }
        Some("GkeNodePool") => typed(value, namespace, pool, |spec| PoolSpec::new(spec).map(drop)).map(Manifest::Pool),
        _ if group == Some(GROUP) => Err(Mistake::new("kind", "must be GkeCluster or GkeNodePool")),
        _ => Ok(Manifest::Other),
    }
}

/// The object with no more than says what it manages and whether deleting it deletes that, if this much is right.
pub fn identity(value: &Value, namespace: &str) -> Option<Manifest> {
    let fields = ["project", "location", "name", "clusterRef", "deletionPolicy"];
    let spec: Value = fields.into_iter().filter_map(|field| Some((field, value["spec"].get(field)?.clone()))).collect();
    let metadata: Value = ["name", "namespace", "annotations"]
        .into_iter()
        .map(|field| (field, value["metadata"][field].clone()))
        .collect();
    let bare = json!({"apiVersion": value["apiVersion"], "kind": value["kind"], "metadata": metadata, "spec": spec});
    decode(bare, namespace).ok()
}

fn typed<K: Resource<DynamicType = ()> + DeserializeOwned>(
    mut value: Value,
    namespace: &str,
    schema: &Value,
    check: fn(&K) -> Result<(), Invalid>,
) -> Result<Box<K>, Mistake> {
    if value["apiVersion"] != *K::api_version(&()) {
        return Err(Mistake::new("apiVersion", format!("must be {}", K::api_version(&()))));
    }
    value.as_object_mut().map(|fields| fields.remove("status"));
    prune(&mut value, schema, "")?;
    if let Some(missing) = ["metadata", "spec"].into_iter().find(|field| value[field].is_null()) {
        return Err(Mistake::new(missing, "is required"));
    }
    let mut object: K = serde_path_to_error::deserialize(&value).map_err(|error| {
        let problem = error.inner().to_string().replace("expected i32", "expected a whole number");
        // Quoting the value would mislead: YAML has already turned 1.30 into 1.3.
        let unquoted =
            problem.ends_with("expected a string") && !problem.contains("map") && !problem.contains("sequence");
        Mistake::new(error.path().to_string(), if unquoted { "must be a string (put it in quotes)" } else { &problem })
    })?;

    // The rest is the API server's, and would make a saved object plan differently from its manifest.
    let ObjectMeta { name, namespace: own, labels, annotations, .. } = std::mem::take(object.meta_mut());
    let namespace = own.filter(|own| !own.is_empty()).unwrap_or_else(|| namespace.to_owned());
    for (path, text) in [("metadata.name", name.as_deref().unwrap_or_default()), ("metadata.namespace", &namespace)] {
        if !text::is_object_name(text) {
            return Err(Mistake::new(path, "must be a name of lower-case letters, digits, hyphens and dots"));
        }
    }
    *object.meta_mut() = ObjectMeta { name, namespace: Some(namespace), labels, annotations, ..ObjectMeta::default() };

    check(&object).map_err(|Invalid { path, problem }| match &*path {
        "name" if value["spec"]["name"].is_null() => Mistake::new("metadata.name", problem),
        _ => Mistake::new(format!("spec.{path}"), problem),
    })?;
    Ok(Box::new(object))
}

/// Drops nulls, and refuses the fields that `schema` does not have.
fn prune(value: &mut Value, schema: &Value, path: &str) -> Result<(), Mistake> {
    match value {
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                prune(item, &schema["items"], &format!("{path}[{index}]"))?;
            }
        }
        Value::Object(fields) => {
            for (name, value) in fields.iter_mut() {
                let path = if path.is_empty() { name.clone() } else { format!("{path}.{name}") };
                let schema = match schema["properties"].as_object() {
                    // What stands in place of a field's name may be a header's value.
                    Some(known) if path.contains(".header[") && !known.contains_key(name) => {
                        return Err(Mistake::new(
                            path.trim_end_matches(&format!(".{name}")),
                            "must be a key and a list of values",
                        ));
                    }
                    Some(known) => known.get(name).ok_or_else(|| Mistake::new(&path, unknown(name, known.keys())))?,
                    None => &schema["additionalProperties"],
                };
                prune(value, schema, &path)?;
            }
            fields.retain(|_, value| !value.is_null());
        }
        _ => {}
    }
    Ok(())
}

fn unknown<'a>(name: &str, known: impl Iterator<Item = &'a String>) -> String {
    let comparable = known.filter(|known| known.len().abs_diff(name.len()) <= 3);
    let distances = comparable.map(|known| (strsim::osa_distance(&name.to_lowercase(), &known.to_lowercase()), known));
    match distances.min().filter(|(distance, _)| *distance <= name.len().div_ceil(4).min(3)) {
        Some((_, nearest)) => format!("unknown field; did you mean {nearest}?"),
        None => "unknown field".to_owned(),
    }
}
