//! Settings that GKE has two names for.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::{Object, path, tree::Kind};

pub struct Mirror {
    pub kind: Kind,
    pub alias: &'static str,
    /// Where GKE always reports the value.
    pub source: &'static str,
    /// The two are booleans of opposite meaning.
    pub inverted: bool,
    /// GKE refuses a request with both, even if they agree.
    pub exclusive: bool,
}

const fn same(kind: Kind, alias: &'static str, source: &'static str) -> Mirror {
    Mirror { kind, alias, source, inverted: false, exclusive: false }
}

const fn either(alias: &'static str, source: &'static str) -> Mirror {
    Mirror { exclusive: true, ..same(Kind::Cluster, alias, source) }
}

#[rustfmt::skip]
pub const MIRRORS: &[Mirror] = &[
    either("masterAuthorizedNetworksConfig", "controlPlaneEndpointsConfig.ipEndpointsConfig.authorizedNetworksConfig"),
    either("privateClusterConfig.masterGlobalAccessConfig.enabled", "controlPlaneEndpointsConfig.ipEndpointsConfig.globalAccess"),
    either("privateClusterConfig.privateEndpointSubnetwork", "controlPlaneEndpointsConfig.ipEndpointsConfig.privateEndpointSubnetwork"),
    Mirror {
        inverted: true,
        ..either("privateClusterConfig.enablePrivateEndpoint", "controlPlaneEndpointsConfig.ipEndpointsConfig.enablePublicEndpoint")
    },
    same(Kind::Cluster, "privateClusterConfig.enablePrivateNodes", "networkConfig.defaultEnablePrivateNodes"),
    same(Kind::Cluster, "clusterIpv4Cidr", "ipAllocationPolicy.clusterIpv4CidrBlock"),
    same(Kind::Cluster, "ipAllocationPolicy.clusterIpv4Cidr", "ipAllocationPolicy.clusterIpv4CidrBlock"),
    same(Kind::Cluster, "ipAllocationPolicy.servicesIpv4Cidr", "ipAllocationPolicy.servicesIpv4CidrBlock"),
    // Only the source has the project, which matters on a Shared VPC.
    same(Kind::Cluster, "network", "networkConfig.network"),
    same(Kind::Cluster, "subnetwork", "networkConfig.subnetwork"),
    same(Kind::Pool, "config.bootDisk.diskType", "config.diskType"),
    same(Kind::Pool, "config.bootDisk.sizeGb", "config.diskSizeGb"),
];

/// Each of a pair rewrites the other.
pub const LEGACY_SERVICES: [(&str, &str); 2] =
    [("loggingService", "loggingConfig.componentConfig"), ("monitoringService", "monitoringConfig.componentConfig")];

/// Add-ons that are off unless GKE mentions them, although their switch is named `disabled`.
const OFF_IF_ABSENT: [&str; 3] =
    ["addonsConfig.cloudRunConfig", "addonsConfig.kubernetesDashboard", "addonsConfig.networkPolicyConfig"];

pub fn of(kind: Kind) -> impl Iterator<Item = &'static Mirror> {
    MIRRORS.iter().filter(move |mirror| mirror.kind == kind)
}

/// `live`, with each alias that `spec` uses read from its source, and each add-on that it names spelled out.
pub fn read_through<'a>(kind: Kind, spec: &Object, live: &'a Object) -> Cow<'a, Object> {
    let mut view = Cow::Borrowed(live);
    for mirror in of(kind).filter(|mirror| !path::get(spec, mirror.alias).is_null()) {
        let value = match path::get(live, mirror.source) {
            Value::Null => continue,
            Value::Bool(set) => Value::Bool(*set != mirror.inverted),
            other => other.clone(),
        };
        if *path::get(live, mirror.alias) != value {
            path::set(view.to_mut(), mirror.alias, value);
        }
    }
    for addon in OFF_IF_ABSENT {
        if !path::get(spec, addon).is_null() && path::get(live, addon).is_null() {
            path::set(view.to_mut(), addon, json!({"disabled": true}));
        }
    }
    view
}
