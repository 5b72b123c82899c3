//! Each check, beside the near misses that must stay silent.

use serde_json::{Value, json};

use super::site::{Site, budget, node, pod};

const NONE: [&str; 0] = [];
const SPREAD: &[&str] = &["a1", "a2"];

fn site(version: &str, mut cluster: Value) -> Site {
    let site = Site::new();
    cluster["currentMasterVersion"] = version.into();
    cluster
        .as_object_mut()
        .unwrap()
        .entry("nodePools")
        .or_insert(json!([{"name": "a", "initialNodeCount": 2, "config": {"labels": {"tier": "web"}}}]));
    site.seed(cluster);
    let labels = json!({"tier": "web", "disk": "fast", "topology.kubernetes.io/zone": "z"});
    site.plant(&[node("a1", labels.clone()), node("a2", labels), node("x1", json!({}))]);
    site
}

#[test]
fn a_budget_blocks_only_if_it_would_with_every_replica_well_on_nodes_that_roll() {
    let site = site("1.32", json!({}));
    let names = ["zero", "all", "rounded", "twice", "empty", "full-for-now", "roomy", "percent"];
    let mut apps = names.map(|name| (name, SPREAD, json!({}))).to_vec();
    apps.push(("elsewhere", &["x1", "x1"], json!({})));
    site.plant_apps(&apps);
    // No controller runs, so each status says that no eviction is allowed just now.
    site.plant(&[
        budget("zero", "zero", json!({"maxUnavailable": 0})),
        budget("all", "all", json!({"minAvailable": 2})),
        budget("rounded", "rounded", json!({"minAvailable": "51%"})),
        budget("twice-1", "twice", json!({"maxUnavailable": 1})),
        budget("twice-2", "twice", json!({"maxUnavailable": 1})),
        budget("empty", "empty", json!({})),
        budget("full-for-now", "full-for-now", json!({"minAvailable": 1})),
        budget("roomy", "roomy", json!({"maxUnavailable": 1})),
        budget("percent", "percent", json!({"maxUnavailable": "10%"})),
        budget("elsewhere", "elsewhere", json!({"maxUnavailable": 0})),
        budget("no-pods", "nothing", json!({"maxUnavailable": 0})),
    ]);
    site.kubectl_here(&["delete", "pod", "full-for-now-1", "--force"]);
    let blocking =
        ["all", "empty", "rounded", "zero", "twice-1", "twice-2"].map(|it| format!("Blocking BlockingBudget {it}"));
    let mut found = site.findings("1.33");
    found.sort_by_key(|it| it.contains("twice"));
    assert_eq!(found, blocking);
}

#[test]
fn a_webhook_blocks_if_it_fails_closed_with_no_backend_and_warns_if_it_covers_the_system() {
    let site = site("1.32", json!({}));
    let service = |name: &str, spec: Value| json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec});
    let slice = |name: &str, ready: bool| {
        let metadata = json!({"name": name, "labels": {"kubernetes.io/service-name": name}});
        let endpoints = json!([{"addresses": ["192.0.2.1"], "conditions": {"ready": ready}}]);
        json!({"apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice", "metadata": metadata, "addressType": "IPv4", "endpoints": endpoints})
    };
    let webhook = |name: &str, service: &str, (group, resource): (&str, &str), mut fields: Value| {
        // No request of this version and verb is ever made, so the API server calls none of these.
        let rules =
            json!([{"apiGroups": [group], "apiVersions": ["v0"], "operations": ["CONNECT"], "resources": [resource]}]);
        let common = json!({"name": "hook.example.com", "sideEffects": "None", "admissionReviewVersions": ["v1"], "rules": rules});
        fields.as_object_mut().unwrap().extend(common.as_object().unwrap().clone());
        fields["clientConfig"] = json!({"service": {"namespace": site.namespace, "name": service}});
        json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration", "metadata": {"name": name}, "webhooks": [fields]})
    };
    let (own, ports) = (("example.com", "widgets"), json!({"ports": [{"port": 443}]}));
    let not_system = json!({"matchExpressions": [{"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": ["kube-system", "kube-node-lease"]}]});
    site.plant(&[
        service("up", ports.clone()),
        service("down", ports),
        service("outside", json!({"type": "ExternalName", "externalName": "hook.invalid"})),
        slice("up", true),
        slice("down", false),
        webhook("missing", "absent", own, json!({})),
        webhook("unready", "down", own, json!({})),
        webhook("fails-open", "absent", ("", "nodes"), json!({"failurePolicy": "Ignore"})),
        webhook("served", "up", own, json!({})),
        webhook("external", "outside", own, json!({})),
        webhook("nodes", "up", ("", "nodes"), json!({"namespaceSelector": not_system})),
        webhook("leases", "up", ("coordination.k8s.io", "*"), json!({})),
        webhook("rbac", "up", ("rbac.authorization.k8s.io", "roles"), json!({})),
        webhook("system-pods", "up", ("", "pods"), json!({})),
        webhook("user-pods", "up", ("", "pods"), json!({"namespaceSelector": not_system})),
        webhook("opt-in", "up", ("", "pods"), json!({"objectSelector": {"matchLabels": {"inject": "yes"}}})),
        webhook("nodes.common-webhooks.networking.gke.io", "up", ("", "nodes"), json!({})),
    ]);
    let wide = ["leases", "nodes", "rbac", "system-pods"].map(|it| format!("Warning WideWebhook {it}"));
    let broken = ["missing", "unready"].map(|it| format!("Blocking BrokenWebhook {it}"));
    assert_eq!(site.findings("1.33"), [&broken[..], &wide].concat());
}

#[test]
fn what_a_drain_takes_down_or_loses_is_warned_of() {
    let site = site("1.32", json!({"addonsConfig": {"gcePersistentDiskCsiDriverConfig": {"enabled": true}}}));
    let scratch = json!([{"name": "data", "emptyDir": {}}]);
    let claim = |name: &str| json!({"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": name}}]});
    let term = |key: &str| json!({"matchExpressions": [{"key": key, "operator": "Exists"}]});
    let affinity = |terms: Value| json!({"affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}}});
    site.plant_apps(&[
        ("healthy", SPREAD, json!({})),
        ("single", &["a1"], json!({})),
        ("single-elsewhere", &["x1"], json!({})),
        ("together", &["a1", "a1"], json!({})),
        ("together-with-budget", &["a1", "a1"], json!({})),
        ("cache", SPREAD, json!({"volumes": scratch})),
        (
            "cache-is-safe",
            SPREAD,
            json!({"volumes": scratch, "annotations": {"cluster-autoscaler.kubernetes.io/safe-to-evict": "true"}}),
        ),
        ("cache-in-memory", SPREAD, json!({"volumes": [{"name": "data", "emptyDir": {"medium": "Memory"}}]})),
        ("on-local-disk", SPREAD, claim("local")),
        ("driver-on", SPREAD, claim("disk")),
        ("driver-off", SPREAD, claim("files")),
        ("hand-label", SPREAD, json!({"nodeSelector": {"disk": "fast"}})),
        ("hand-affinity", SPREAD, affinity(json!([term("disk")]))),
        ("either-label", SPREAD, affinity(json!([term("disk"), term("tier")]))),
        ("pool-label", SPREAD, json!({"nodeSelector": {"tier": "web", "topology.kubernetes.io/zone": "z"}})),
        (
            "socket",
            SPREAD,
            json!({"volumes": [{"name": "run", "hostPath": {"path": "/run/containerd/containerd.sock"}}]}),
        ),
    ]);
    let volume = |name: &str, mut spec: Value| {
        let common = json!({"capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"], "claimRef": {"namespace": site.namespace, "name": name}});
        spec.as_object_mut().unwrap().extend(common.as_object().unwrap().clone());
        json!({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name}, "spec": spec})
    };
    site.plant(&[
        budget("together", "together-with-budget", json!({"maxUnavailable": 1})),
        pod("bare", "a1", json!({})),
        pod("bare-elsewhere", "x1", json!({})),
        volume("local", json!({"hostPath": {"path": "/data"}})),
        volume("disk", json!({"csi": {"driver": "pd.csi.storage.gke.io", "volumeHandle": "d"}})),
        volume("files", json!({"csi": {"driver": "filestore.csi.storage.gke.io", "volumeHandle": "f"}})),
    ]);
    site.plane
        .rig
        .kubectl(&["create", "-n", "kube-system", "-f", "-"], &pod("gkes", "a1", json!({})).to_string())
        .unwrap()
        .success()
        .unwrap();
    let expected = [
        "DormantChange driver-off",
        "LostNodeLabel hand-affinity",
        "LostNodeLabel hand-label",
        "RuntimeChange socket",
        "LocalData cache",
        "LocalData on-local-disk",
        "BarePod bare",
        "ColocatedReplicas together",
        "SingleReplica single",
    ];
    assert_eq!(site.findings("1.33"), expected.map(|it| format!("Warning {it}")));
    // With no new version, the runtime stays as it is.
    assert!(!site.findings("1.32").concat().contains("RuntimeChange"));
}

#[test]
fn a_removed_feature_blocks_only_a_path_that_reaches_its_end() {
    let pools = json!([{"name": "a", "initialNodeCount": 2, "config": {"linuxNodeConfig": {"cgroupMode": "CGROUP_MODE_V1"}}}, {"name": "b"}]);
    let site = site("1.31", json!({"nodePools": pools, "identityServiceConfig": {"enabled": true}}));
    let probed = json!([{"name": "main", "image": "app", "livenessProbe": {"exec": {"command": ["true"]}}}]);
    site.plant_apps(&[
        ("git", SPREAD, json!({"volumes": [{"name": "code", "gitRepo": {"repository": "repo"}}]})),
        ("probed", SPREAD, json!({"containers": probed})),
    ]);
    let [git, cgroup, identity] = ["git", "nodePool/a", "cluster/c"].map(|it| format!("Blocking RemovedFeature {it}"));
    assert_eq!(site.findings("1.32"), NONE);
    assert_eq!(site.findings("1.34"), [&*git]);
    assert_eq!(site.findings("1.35"), [&*git, &cgroup, "Warning RuntimeChange probed"]);
    assert!(site.findings("1.37").contains(&identity) && !site.findings("1.36").contains(&identity));
}

#[test]
fn a_roll_is_checked_for_room_and_headroom() {
    let surge = |extra: u32, unavailable: u32| json!({"maxSurge": extra, "maxUnavailable": unavailable});
    let pools = json!([
        {"name": "a", "initialNodeCount": 2, "upgradeSettings": surge(1, 0)},
        {"name": "b", "initialNodeCount": 1, "upgradeSettings": surge(0, 1)},
        {"name": "g", "initialNodeCount": 2, "upgradeSettings": surge(0, 1), "config": {"machineType": "g2-standard-4"}},
        {"name": "m", "initialNodeCount": 2, "upgradeSettings": surge(0, 1)},
    ]);
    let site = site(
        "1.32",
        json!({"nodePools": pools, "ipAllocationPolicy": {"useIpAliases": true, "clusterIpv4CidrBlock": "10.0.0.0/21"}}),
    );
    site.plant(&["b1", "g1", "g2", "m1", "m2"].map(|name| node(name, json!({}))));
    let headroom = ["Warning NoHeadroom nodePool/b", "Warning NoHeadroom nodePool/g"];
    let found = || {
        let mut found = site.findings("1.33");
        found.sort();
        found
    };
    site.gke().set_quota("CPUS", 12);
    assert_eq!(found(), headroom);

    site.gke().set_quota("CPUS", 11);
    assert_eq!(found(), [&["Blocking NoRoom nodePool/a"], &headroom[..]].concat());
    assert!(site.check(&[]).stdout.contains("Quota CPUS has 1 of 11 left, and a surge node needs 2"));

    site.gke().set_quota("CPUS", 100);
    site.gke().autoscale("c", "m", 3).unwrap();
    assert_eq!(found(), [&["Blocking NoRoom nodePool/a"], &headroom[..]].concat());
    assert!(site.check(&[]).stdout.contains("The pod range has room for 0 more nodes"));
}

#[test]
fn googles_pause_blocks_an_upgrade_and_dormant_network_policy_warns() {
    let site = site("1.32", json!({}));
    site.plant_apps(&[("healthy", SPREAD, json!({}))]);
    assert_eq!(site.findings("1.33"), NONE);
    site.gke().patch_cluster("c", json!({"maintenancePolicy": crate::steps::freeze("NO_UPGRADES")})).unwrap();
    assert_eq!(site.findings("1.33"), NONE);
    site.gke().pause_upgrades("c", true);
    assert_eq!(site.findings("1.33"), ["Blocking PausedByGoogle cluster/c"]);

    site.gke().patch_cluster("c", json!({"networkPolicy": {"enabled": true, "provider": "CALICO"}})).unwrap();
    assert_eq!(site.findings("1.32"), ["Warning DormantChange nodePool/a"]);
    site.kubectl_here(&["label", "nodes", "--all", "projectcalico.org/ds-ready=true"]);
    assert_eq!(site.findings("1.32"), NONE);
}
