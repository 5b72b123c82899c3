//! The CustomResourceDefinitions: the derived schemas, and the rules that the API server enforces for us.

use kube::CustomResourceExt;
use serde_json::{Value, json};

use super::{BOOTSTRAP_POOL, GkeCluster, GkeNodePool};
use crate::{
    settings::MIRRORS,
    version::{FULL_PATTERN, REQUEST_PATTERN, UPGRADE_TARGET},
};

const GKE_NAME: &str = "(has(self.spec.name) ? self.spec.name : self.metadata.name)";

/// The definitions of GkeCluster and GkeNodePool.
pub fn definitions() -> [Value; 2] {
    let target = ("Target", ".status.targetVersion");
    [
        definition::<GkeCluster>(
            cluster_rules,
            &[("Project", ".spec.project"), ("Location", ".spec.location"), target],
        ),
        definition::<GkeNodePool>(pool_rules, &[("Pool", ".status.poolName"), target]),
    ]
}

/// `wide` has the columns, besides the message, that only `-o wide` shows.
fn definition<K: CustomResourceExt>(add_rules: fn(&mut Value), wide: &[(&str, &str)]) -> Value {
    let mut crd = serde_json::to_value(K::crd()).expect("a CRD is JSON");
    // Deleting a CRD deletes its objects, so no GitOps tool may prune it.
    crd["metadata"]["annotations"] = json!({
        "argocd.argoproj.io/sync-options": "Prune=false,Delete=false,ServerSideApply=true",
        "kustomize.toolkit.fluxcd.io/prune": "disabled",
    });
    let version = &mut crd["spec"]["versions"][0];
    let ready = |field: &str| format!(".status.conditions[?(@.type==\"Ready\")].{field}");
    for column in [
        json!({"name": "Ready", "type": "string", "jsonPath": ready("status")}),
        json!({"name": "Reason", "type": "string", "jsonPath": ready("reason")}),
        json!({"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"}),
    ] {
        push(&mut version["additionalPrinterColumns"], column);
    }
    for (name, path) in wide.iter().copied().chain([("Message", &*ready("message"))]) {
        push(
            &mut version["additionalPrinterColumns"],
            json!({"name": name, "type": "string", "jsonPath": path, "priority": 1}),
        );
    }
    let root = &mut version["schema"]["openAPIV3Schema"];
    strip_nulls_and_defaults(root);
    // Without this, Helm and Flux take an object that the operator has not seen yet for a finished one.
    root["properties"]["status"]["default"] = json!({"observedGeneration": -1});
    name_rules(root);

    add_rules(root);
    crd
}

/// The API server then drops a null, such as an empty `version:`, and adds nothing that serde would assume.
fn strip_nulls_and_defaults(schema: &mut Value) {
    let Some(object) = schema.as_object_mut() else { return };
    object.remove("nullable");
    // Only in a schema: in a map of properties, `default` would be the name of a field.
    if object.get("type").is_some_and(Value::is_string) {
        object.remove("default");
    }
    if let Some(values) = object.get_mut("enum").and_then(Value::as_array_mut) {
        values.retain(|value| !value.is_null());
    }
    object.values_mut().for_each(strip_nulls_and_defaults);
}

fn push(list: &mut Value, item: Value) {
    match list {
        Value::Array(items) => items.push(item),
        _ => *list = json!([item]),
    }
}

fn require(schema: &mut Value, rule: &str, message: &str) {
    push(&mut schema["x-kubernetes-validations"], json!({"rule": rule, "message": message}));
}

/// A rule on a parent, reported against one of its fields.
fn require_of(schema: &mut Value, field: &str, rule: &str, message: &str) {
    push(&mut schema["x-kubernetes-validations"], json!({"rule": rule, "message": message, "fieldPath": field}));
}

fn require_match(schema: &mut Value, max_length: u32, pattern: &str, message: &str) {
    schema["maxLength"] = max_length.into();
    require(schema, &format!("self.matches(r'{pattern}')"), message);
}

fn name_rules(root: &mut Value) {
    root["properties"]["spec"]["properties"]["name"]["maxLength"] = 253.into();
    require_of(
        root,
        ".spec.name",
        &format!("{GKE_NAME}.matches('^[a-z]([-a-z0-9]{{0,38}}[a-z0-9])?$')"),
        "the name in GKE (spec.name, or else metadata.name) must be at most 40 lower-case letters, digits and hyphens, \
         begin with a letter and not end in a hyphen",
    );
    // Comparing the names in effect also catches removing the field and adding it back.
    let unchanged = format!("{GKE_NAME} == {}", GKE_NAME.replace("self", "oldSelf"));
    require_of(root, ".spec.name", &unchanged, "the name in GKE is immutable");
}

fn version_rule(schema: &mut Value) {
    let message = r#"must be a version such as "1.33", "1.33.5", "1.33.5-gke.1201000" or "latest", in quotes"#;
    require_match(schema, 64, REQUEST_PATTERN, message);
}

fn cluster_rules(root: &mut Value) {
    let spec = &mut root["properties"]["spec"];
    let fields = &mut spec["properties"];
    version_rule(&mut fields["initialClusterVersion"]);
    let message =
        r#"must be a version such as "1.33", "1.33.5", "1.33.5-gke.1201000", "latest" or "upgrade-target", in quotes"#;
    require_match(&mut fields["version"], 64, &format!("{REQUEST_PATTERN}|^{UPGRADE_TARGET}$"), message);
    let project = "^([a-z][-.a-z0-9]*:)?[a-z0-9][-a-z0-9]*$";
    require_match(&mut fields["project"], 128, project, "must be a project id, such as acme-prod");
    let location = "^[a-z][a-z0-9]*(-[a-z0-9]+)+$";
    require_match(&mut fields["location"], 63, location, "must be a region or a zone, such as us-east4 or us-east4-a");
    for field in ["project", "location"] {
        require(&mut fields[field], "self == oldSelf", &format!("{field} is immutable"));
    }
    let rollout = &mut fields["rollout"]["properties"];
    for (parent, field) in [("after", "soak"), ("verify", "settle"), ("verify", "timeout")] {
        let pattern = "^([0-9]{1,6}h)?([0-9]{1,6}m)?([0-9]{1,6}s)?$";
        require_match(&mut rollout[parent]["properties"][field], 32, pattern, "must be a duration such as 30m or 48h");
    }
    // Server-side apply refuses to empty an object that is owned field by field, and `{}` is how a window is removed.
    for form in ["dailyMaintenanceWindow", "recurringWindow", "recurringMaintenanceWindow"] {
        fields["maintenancePolicy"]["properties"]["window"]["properties"][form]["x-kubernetes-map-type"] =
            "atomic".into();
    }
    for field in ["kubeconfigSecret", "fluxConfigMap"] {
        let name = &mut fields["connection"]["properties"][field];
        require_match(name, 253, "^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$", "must be the name of a Kubernetes object");
    }
    for mirror in MIRRORS.iter().filter(|mirror| mirror.exclusive) {
        let rule = format!("!({} && {})", present(mirror.alias), present(mirror.source));
        let message = format!("is another name for {}: set only one of them", mirror.source);
        require_of(spec, &format!(".{}", mirror.alias), &rule, &message);
    }
}

/// CEL for "this dotted path is set".
fn present(path: &str) -> String {
    let ends = path.match_indices('.').map(|(index, _)| index).chain([path.len()]);
    ends.map(|end| format!("has(self.{})", &path[..end])).collect::<Vec<_>>().join(" && ")
}

fn pool_rules(root: &mut Value) {
    require_of(root, ".spec.name", &format!("{GKE_NAME} != '{BOOTSTRAP_POOL}'"), "this name is reserved");
    let spec = &mut root["properties"]["spec"];
    version_rule(&mut spec["properties"]["version"]);
    let cluster = &mut spec["properties"]["clusterRef"]["properties"]["name"];
    require_match(cluster, 253, "^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$", "must be the name of a GkeCluster");
    require(cluster, "self == oldSelf", "clusterRef.name is immutable");
    let message = r#"must be a full version, such as "1.33.5-gke.1201000""#;
    require_match(&mut spec["properties"]["downgradeFrom"], 64, FULL_PATTERN, message);
    require_of(
        spec,
        ".downgradeFrom",
        "!has(self.downgradeFrom) || (has(self.version) && !(self.version in ['', '-', 'latest']))",
        "downgradeFrom needs a numbered version to move down to",
    );
    let bounds = ["minNodeCount", "maxNodeCount", "totalMinNodeCount", "totalMaxNodeCount"];
    let bounded = bounds.map(|bound| format!("has(self.autoscaling.{bound})")).join(" || ");
    let autoscaled =
        format!("has(self.autoscaling) && (has(self.autoscaling.enabled) ? self.autoscaling.enabled : {bounded})");
    require_of(
        spec,
        ".nodeCount",
        &format!("!(has(self.nodeCount) && {autoscaled})"),
        "nodeCount cannot be enforced on an autoscaled pool: use initialNodeCount, or set autoscaling.enabled to false",
    );

    let autoscaling = &mut spec["properties"]["autoscaling"];
    for bound in bounds {
        autoscaling["properties"][bound]["minimum"] = 0.into();
    }
    for [min, max] in [[bounds[0], bounds[1]], [bounds[2], bounds[3]]] {
        let rule = format!("!has(self.{min}) || !has(self.{max}) || self.{min} <= self.{max}");
        require_of(autoscaling, &format!(".{min}"), &rule, &format!("{min} must not be above {max}"));
    }
    let [min, max, total_min, total_max] = bounds.map(|bound| format!("has(self.{bound}) && self.{bound} > 0"));
    require(
        autoscaling,
        &format!("!(({min} || {max}) && ({total_min} || {total_max}))"),
        "minNodeCount and maxNodeCount exclude totalMinNodeCount and totalMaxNodeCount",
    );
}
