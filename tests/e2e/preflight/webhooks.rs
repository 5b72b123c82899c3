//! The checks of webhooks: each beside its near misses, and cleared by its own advice.

use serde_json::{Value, json};

use super::{
    apps::{SPREAD, app, merge},
    site::{NONE, Site},
};

fn slice(service: &str, ready: bool) -> Value {
    let metadata = json!({"name": service, "labels": {"kubernetes.io/service-name": service}});
    let endpoints = json!([{"addresses": ["192.0.2.1"], "conditions": {"ready": ready}}]);
    json!({"apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice", "metadata": metadata, "addressType": "IPv4", "endpoints": endpoints})
}

fn webhook(site: &Site, name: &str, service: &str, (group, resource): (&str, &str), fields: &Value) -> Value {
    // No request of this version is ever made, so the API server calls none of these.
    let rules =
        json!([{"apiGroups": [group], "apiVersions": ["v0"], "operations": ["CREATE"], "resources": [resource]}]);
    let mut webhook =
        json!({"name": "hook.example.com", "sideEffects": "None", "admissionReviewVersions": ["v1"], "rules": rules});
    webhook["clientConfig"] = json!({"service": {"namespace": site.namespace, "name": service}});
    merge(&mut webhook, fields);
    json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration", "metadata": {"name": name}, "webhooks": [webhook]})
}

fn leaving_out(namespaces: &[&str]) -> Value {
    json!({"namespaceSelector": {"matchExpressions": [{"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": namespaces}]}})
}

fn change(site: &Site, name: &str, field: &str, value: &Value) {
    let patch = json!([{"op": "add", "path": format!("/webhooks/0/{field}"), "value": value}]).to_string();
    site.kubectl_here(&["patch", "validatingwebhookconfiguration", name, "--type=json", "--patch", &patch]);
}

#[test]
fn a_webhook_blocks_if_it_fails_closed_with_no_backend_and_warns_if_it_covers_the_system() {
    let site = Site::with_cluster("1.32", json!({}));
    let service = |name: &str, spec: Value| json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec});
    let webhook = |name, service, resource, fields: &Value| webhook(&site, name, service, resource, fields);
    let (own, pods, ports, plain) =
        (("example.com", "widgets"), ("", "pods"), json!({"ports": [{"port": 443}]}), json!({}));
    let not_system = leaving_out(&["kube-system", "kube-node-lease"]);
    site.plant(&[
        service("up", ports.clone()),
        service("down", ports),
        service("outside", json!({"type": "ExternalName", "externalName": "hook.invalid"})),
        slice("up", true),
        slice("down", false),
        webhook("missing", "absent", pods, &not_system),
        webhook("left-over", "absent", own, &plain),
        webhook("unready", "down", ("apps", "*"), &not_system),
        webhook("fails-open", "absent", ("", "nodes"), &json!({"failurePolicy": "Ignore"})),
        webhook("served", "up", own, &plain),
        webhook("external", "outside", own, &plain),
        webhook("nodes", "up", ("", "nodes"), &not_system),
        webhook("leases", "up", ("coordination.k8s.io", "*"), &leaving_out(&["kube-system"])),
        webhook("rbac", "up", ("rbac.authorization.k8s.io", "roles"), &plain),
        webhook("system-pods", "up", pods, &plain),
        webhook("user-pods", "up", pods, &leaving_out(&["kube-system"])),
        webhook("exec", "up", ("", "pods/exec"), &plain),
        webhook("opt-in", "up", pods, &json!({"objectSelector": {"matchLabels": {"inject": "yes"}}})),
        webhook("nodes.common-webhooks.networking.gke.io", "up", ("", "nodes"), &plain),
    ]);
    let wide = ["leases", "nodes", "rbac", "system-pods"].map(|name| format!("Warning WideWebhook {name}"));
    let broken = ["missing", "unready"].map(|name| format!("Blocking BrokenWebhook {name}"));
    assert_eq!(site.findings("1.33"), [&broken[..], &["Warning BrokenWebhook left-over".to_owned()], &wide].concat());

    site.kubectl_here(&["delete", "validatingwebhookconfiguration", "left-over"]);
    change(&site, "missing", "failurePolicy", &json!("Ignore"));
    site.merge_patch("endpointslice/down", &json!({"endpoints": slice("down", true)["endpoints"]}));
    change(&site, "nodes", "rules/0/resources", &json!(["namespaces"]));
    for name in ["leases", "rbac", "system-pods"] {
        change(&site, name, "namespaceSelector", &not_system["namespaceSelector"]);
    }
    assert_eq!(site.findings("1.33"), NONE);
}

#[test]
fn one_replica_behind_a_webhook_on_pods_is_warned_of_once() {
    let site = Site::with_cluster("1.32", json!({}));
    let (pods, not_system) = (("", "pods"), leaving_out(&["kube-system"]));
    site.deploy(&["lone", "open", "widgets"].map(|name| app(name, &["a1"]).serving()));
    site.deploy(&[app("pair", SPREAD).serving(), app("elsewhere", &["x1"]).serving()]);
    site.plant(&["lone", "open", "widgets", "pair", "elsewhere"].map(|name| slice(name, true)));
    site.plant(&[
        webhook(&site, "first", "lone", pods, &not_system),
        webhook(&site, "second", "lone", pods, &not_system),
        webhook(&site, "open", "open", pods, &json!({"failurePolicy": "Ignore"})),
        webhook(&site, "widgets", "widgets", ("example.com", "widgets"), &not_system),
        webhook(&site, "pair", "pair", pods, &not_system),
        webhook(&site, "elsewhere", "elsewhere", pods, &not_system),
    ]);
    assert_eq!(site.findings("1.33"), ["Warning LoneWebhookBackend lone"]);
    site.redeploy(&[app("lone", SPREAD).serving()]);
    assert_eq!(site.findings("1.33"), NONE);
}
