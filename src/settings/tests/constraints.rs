//! Rules across fields. Each update here goes to the emulator, which must refuse none.

use serde_json::{Value, json};

use super::{at, bench::Bench, differing, object, requests::sent};
use crate::{
    api::Reason,
    settings::{Kind, compare},
};

fn ip_endpoints(config: Value) -> Value {
    at("controlPlaneEndpointsConfig.ipEndpointsConfig", config).into()
}

/// The first field of each call, in order.
fn calls(kind: Kind, live: Value, spec: Value) -> Vec<String> {
    let first = |body: &Value| body.as_object().unwrap().keys().next().unwrap().clone();
    sent(kind, live, spec).as_array().unwrap().iter().map(first).collect()
}

#[track_caller]
fn assert_immutable(live: Value, field: &str, wanted: Value) {
    let mut bench = Bench::new(Kind::Cluster, object(live));
    let plan = bench.apply(&at(field, wanted));
    assert_eq!(bench.gke.writes().len(), 0);
    let [problem] = &plan.problems[..] else { panic!("{:?}", plan.problems) };
    assert!(problem.reason == Reason::ImmutableField && problem.message.contains(field), "{problem:?}");
}

#[test]
fn a_private_endpoint_goes_without_gkes_access_for_google_cloud() {
    let bodies = sent(Kind::Cluster, json!({}), ip_endpoints(json!({"enablePublicEndpoint": false})));
    let networks = json!({"gcpPublicCidrsAccessEnabled": false});
    assert_eq!(
        bodies[0]["desiredControlPlaneEndpointsConfig"]["ipEndpointsConfig"],
        json!({"enabled": true, "enablePublicEndpoint": false, "authorizedNetworksConfig": networks})
    );
}

#[test]
fn authorized_networks_do_not_let_google_cloud_in_unless_the_spec_does() {
    let networks = json!({"enabled": true, "cidrBlocks": [{"cidrBlock": "192.0.2.0/24"}]});
    let new = sent(Kind::Cluster, json!({}), ip_endpoints(json!({"authorizedNetworksConfig": networks})));
    assert_eq!(new[0]["desiredControlPlaneEndpointsConfig"]["ipEndpointsConfig"]["authorizedNetworksConfig"], networks);
    for networks in [networks, json!({"enabled": true, "gcpPublicCidrsAccessEnabled": true})] {
        let old = sent(Kind::Cluster, json!({}), json!({"masterAuthorizedNetworksConfig": networks}));
        assert_eq!(old, json!([{"desiredMasterAuthorizedNetworksConfig": networks}]));
    }
}

#[test]
fn authorized_networks_go_on_before_the_private_endpoint_and_off_after_it() {
    let both = |on| json!({"masterAuthorizedNetworksConfig": {"enabled": on}, "privateClusterConfig": {"enablePrivateEndpoint": on}});
    let (networks, endpoint) = ("desiredMasterAuthorizedNetworksConfig", "desiredEnablePrivateEndpoint");
    assert_eq!(calls(Kind::Cluster, both(false), both(true)), [networks, endpoint]);
    assert_eq!(calls(Kind::Cluster, both(true), both(false)), [endpoint, networks]);

    let mut mixed = ip_endpoints(json!({"enablePublicEndpoint": false}));
    mixed["masterAuthorizedNetworksConfig"] = json!({"enabled": true});
    assert_eq!(calls(Kind::Cluster, both(false), mixed), [networks, "desiredControlPlaneEndpointsConfig"]);
}

#[test]
fn a_feature_goes_off_before_what_it_needs() {
    let identity = |pool: &str| {
        let secrets = json!({"enabled": !pool.is_empty()});
        json!({"workloadIdentityConfig": {"workloadPool": pool}, "secretManagerConfig": secrets})
    };
    let gateway = |channel: &str| {
        let addons = json!({"httpLoadBalancing": {"disabled": channel == "CHANNEL_DISABLED"}});
        json!({"addonsConfig": addons, "networkConfig": {"gatewayApiConfig": {"channel": channel}}})
    };
    let sockets = |on| json!({"config": {"gvnic": {"enabled": on}, "fastSocket": {"enabled": on}}});
    for (kind, on, off, [needed, feature]) in [
        (Kind::Cluster, identity("p"), identity(""), ["desiredWorkloadIdentityConfig", "desiredSecretManagerConfig"]),
        (
            Kind::Cluster,
            gateway("CHANNEL_STANDARD"),
            gateway("CHANNEL_DISABLED"),
            ["desiredAddonsConfig", "desiredGatewayApiConfig"],
        ),
        (Kind::Pool, sockets(true), sockets(false), ["gvnic", "fastSocket"]),
    ] {
        assert_eq!(calls(kind, off.clone(), on.clone()), [needed, feature]);
        assert_eq!(calls(kind, on, off), [feature, needed]);
    }
}

#[test]
fn auto_provisioning_goes_off_without_its_limits() {
    let limits = json!([{"resourceType": "cpu", "maximum": "8"}]);
    let live = json!({"autoscaling": {"enableNodeAutoprovisioning": true, "resourceLimits": limits}});
    let bodies = sent(Kind::Cluster, live, json!({"autoscaling": {"enableNodeAutoprovisioning": false}}));
    let autoscaling = &bodies[0]["desiredClusterAutoscaling"];
    assert_eq!(
        (&autoscaling["resourceLimits"], &autoscaling["autoscalingProfile"]),
        (&Value::Null, &json!("BALANCED"))
    );
}

#[test]
fn autopilot_gets_only_its_compute_class_and_keeps_its_node_account() {
    let defaults = json!({"serviceAccount": "nodes@acme.iam.gserviceaccount.com"});
    let live = json!({"autopilot": {"enabled": true}, "autoscaling": {"autoprovisioningNodePoolDefaults": defaults}});
    let class = json!({"enabled": true});
    let spec =
        json!({"autoscaling": {"autoprovisioningNodePoolDefaults": defaults, "defaultComputeClassConfig": class}});
    assert_eq!(
        sent(Kind::Cluster, live.clone(), spec),
        json!([{"desiredClusterAutoscaling": {"enableNodeAutoprovisioning": true, "defaultComputeClassConfig": class}}])
    );
    assert_immutable(live, "autoscaling.autoprovisioningNodePoolDefaults.serviceAccount", json!("other"));
}

#[test]
fn managed_prometheus_goes_off_without_the_packages_that_need_it() {
    let spec = json!({"monitoringConfig": {"managedPrometheusConfig": {"enabled": false}}});
    assert_eq!(sent(Kind::Cluster, json!({}), spec)[0]["desiredMonitoringConfig"]["componentConfig"], Value::Null);
}

#[test]
fn labels_that_gke_derives_are_not_sent_back_and_those_that_a_user_may_set_are() {
    let labels = json!({"cloud.google.com/gke-accelerator": "nvidia-l4", "cloud.google.com/gke-smt-disabled": "true"});
    assert_eq!(
        sent(Kind::Pool, json!({"config": {"labels": labels}}), json!({"config": {"labels": {"a": "1"}}})),
        json!([{"labels": {"labels": {"a": "1", "cloud.google.com/gke-smt-disabled": "true"}}}])
    );
}

#[test]
fn beta_apis_are_only_added() {
    let apis = |list: Value| json!({"enableK8sBetaApis": {"enabledApis": list}});
    assert_eq!(
        sent(Kind::Cluster, apis(json!(["a"])), apis(json!(["a", "b"]))),
        json!([{"desiredK8sBetaApis": {"enabledApis": ["b"]}}])
    );
    assert_immutable(apis(json!(["a", "b"])), "enableK8sBetaApis.enabledApis", json!(["a"]));
}

#[test]
fn one_way_settings_are_immutable_the_other_way() {
    for switch in ["networkConfig.enableL4ilbSubsetting", "networkConfig.enableFqdnNetworkPolicy"] {
        assert_immutable(at(switch, json!(true)).into(), switch, json!(false));
    }
    let fleet = json!({"fleet": {"project": "one", "membershipType": "LIGHTWEIGHT"}});
    assert_immutable(fleet.clone(), "fleet.project", json!("two"));
    assert_eq!(
        sent(Kind::Cluster, fleet, json!({"fleet": {"project": ""}})),
        json!([{"desiredFleet": {"project": ""}}])
    );
}

#[test]
fn a_custom_image_goes_in_one_call_and_is_not_sent_with_another_type() {
    let image = |name: &str| json!({"config": {"imageType": "CUSTOM_CONTAINERD", "nodeImageConfig": {"image": name, "imageProject": "p"}}});
    let call = |name: &str| json!([{"imageType": "CUSTOM_CONTAINERD", "image": name, "imageProject": "p"}]);
    assert_eq!(sent(Kind::Pool, json!({}), image("a")), call("a"));
    assert_eq!(sent(Kind::Pool, image("a"), json!({"config": {"nodeImageConfig": {"image": "b"}}})), call("b"));
    let back = json!({"imageType": "COS_CONTAINERD"});
    assert_eq!(sent(Kind::Pool, image("a"), json!({"config": back})), json!([back]));
}

#[test]
fn a_pool_that_leaves_blue_green_gets_a_surge() {
    let strategy = |name: &str| json!({"upgradeSettings": {"strategy": name}});
    assert_eq!(
        sent(Kind::Pool, strategy("BLUE_GREEN"), strategy("SURGE")),
        json!([{"upgradeSettings": {"strategy": "SURGE", "maxSurge": 1}}])
    );
}

#[test]
fn the_default_dns_scope_is_neither_a_difference_nor_sent() {
    let dns = |config: Value| json!({"networkConfig": {"dnsConfig": config}});
    let live = dns(json!({"clusterDns": "CLOUD_DNS"}));
    assert_eq!(sent(Kind::Cluster, live.clone(), dns(json!({"clusterDnsScope": "CLUSTER_SCOPE"}))), json!([]));
    let spec = dns(json!({"clusterDnsScope": "CLUSTER_SCOPE", "additiveVpcScopeDnsDomain": "a"}));
    assert_eq!(
        sent(Kind::Cluster, live.clone(), spec),
        json!([{"desiredDnsConfig": {"clusterDns": "CLOUD_DNS", "additiveVpcScopeDnsDomain": "a"}}])
    );
    assert_immutable(live, "networkConfig.dnsConfig.clusterDnsScope", json!("VPC_SCOPE"));
}

#[test]
fn automatic_clears_the_cpu_platform() {
    let field = "autoscaling.autoprovisioningNodePoolDefaults.minCpuPlatform";
    for wanted in ["automatic", ""] {
        let bodies = sent(Kind::Cluster, at(field, json!("Intel Skylake")).into(), at(field, json!(wanted)).into());
        let [body] = &bodies.as_array().unwrap()[..] else { panic!("{bodies}") };
        assert_eq!(
            body["desiredClusterAutoscaling"]["autoprovisioningNodePoolDefaults"]["minCpuPlatform"],
            "automatic"
        );
    }
}

#[test]
fn every_value_that_absence_stands_for_equals_absence_and_no_other_value() {
    let mut count = 0;
    for (kind, leaf) in
        super::KINDS.into_iter().flat_map(|kind| kind.leaves().into_iter().map(move |leaf| (kind, leaf)))
    {
        let Some(default) = leaf.traits.absent else { continue };
        let value = if leaf.field.kind == crate::settings::schema::Type::Int32 {
            json!(default.parse::<i32>().unwrap())
        } else {
            json!(default)
        };
        let spec = crate::settings::validate(kind, &at(&leaf.path, value.clone())).unwrap();
        assert_eq!(differing(kind, &spec, &object(json!({}))), [""; 0]);
        let other =
            [0, 1].map(|side| super::samples::sample(leaf, side)).into_iter().find(|sample| *sample != value).unwrap();
        assert_eq!(differing(kind, &spec, &at(&leaf.path, other)), [&*leaf.path]);
        count += 1;
    }
    assert!(count > 30, "{count}");
}

#[test]
fn absence_is_not_the_default_where_an_older_field_says_otherwise() {
    let spec = json!({"binaryAuthorization": {"evaluationMode": "DISABLED"}});
    assert_eq!(
        sent(Kind::Cluster, json!({"binaryAuthorization": {"enabled": true}}), spec),
        json!([{"desiredBinaryAuthorization": {"evaluationMode": "DISABLED"}}])
    );
}

#[test]
fn what_comes_with_a_machine_is_no_difference() {
    for config in [
        json!({"machineType": "c3-standard-8-lssd", "ephemeralStorageLocalSsdConfig": {"localSsdCount": 0}}),
        json!({"machineType": "c3-standard-8-lssd", "localNvmeSsdBlockConfig": {"localSsdCount": 0}}),
        json!({"machineType": "n2-standard-2", "ephemeralStorageLocalSsdConfig": {"localSsdCount": 0, "dataCacheCount": 2}}),
        json!({"machineType": "g2-standard-4", "accelerators": []}),
    ] {
        let pool = json!({"config": config});
        assert_eq!(sent(Kind::Pool, pool.clone(), pool), json!([]));
    }
    // This one follows the type of disk.
    let pulls = |count| object(json!({"config": {"kubeletConfig": {"maxParallelImagePulls": count}}}));
    assert_eq!(differing(Kind::Pool, &pulls(0), &pulls(2)), [""; 0]);
    // On a machine that leaves the number open, zero means none.
    let ssds = |count| json!({"config": {"machineType": "n2-standard-8", "localNvmeSsdBlockConfig": {"localSsdCount": count}}});
    assert_eq!(compare(Kind::Pool, &object(ssds(0)), &object(ssds(2))).immutable.len(), 1);
}

#[test]
fn what_the_old_machine_had_does_not_come_with_the_new_one() {
    let t4 = json!([{"acceleratorType": "nvidia-tesla-t4", "acceleratorCount": "1"}]);
    let live = object(json!({"config": {"machineType": "n1-standard-4", "accelerators": t4}}));
    let spec = object(json!({"config": {"machineType": "g2-standard-4", "accelerators": []}}));
    assert!(differing(Kind::Pool, &spec, &live).contains(&"config.accelerators"));

    let ssds = |machine, count| {
        object(json!({"config": {"machineType": machine, "localNvmeSsdBlockConfig": {"localSsdCount": count}}}))
    };
    assert_eq!(compare(Kind::Pool, &ssds("c3-standard-8-lssd", 0), &ssds("n2-standard-8", 4)).immutable.len(), 1);
}
