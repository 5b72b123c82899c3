//! Where a cluster's Kubernetes API is. The address comes from GKE, never from a spec.

use super::cluster::LiveCluster;
use crate::{api::Endpoint, settings::path};

const DNS: &str = "controlPlaneEndpointsConfig.dnsEndpointConfig";
const IP: &str = "controlPlaneEndpointsConfig.ipEndpointsConfig";

#[derive(Debug, PartialEq, Eq)]
pub struct Address<'a> {
    /// It may have a port.
    pub host: &'a str,
    /// The cluster's own certificate authority, in base64. `None` for the DNS endpoint, which has a public one.
    pub authority: Option<&'a str>,
}

impl LiveCluster {
    /// With `None`, the cluster's `endpoint`.
    pub fn address(&self, endpoint: Option<Endpoint>) -> Result<Address<'_>, String> {
        let field = match endpoint {
            Some(Endpoint::Dns) => format!("{DNS}.endpoint"),
            Some(Endpoint::PublicIp) => format!("{IP}.publicEndpoint"),
            Some(Endpoint::PrivateIp) => format!("{IP}.privateEndpoint"),
            None => "endpoint".to_owned(),
        };
        let host = self.text(&field);
        if host.is_empty() || !host.chars().all(|c| c.is_ascii_alphanumeric() || ".-:[]".contains(c)) {
            return Err(format!("GKE reports no address in {field}"));
        }
        // With its IP endpoints off, a cluster's `endpoint` is its DNS name.
        let is_dns = endpoint == Some(Endpoint::Dns) || (endpoint.is_none() && self.has_no_ip_endpoint());
        Ok(Address { host, authority: (!is_dns).then(|| self.text("masterAuth.clusterCaCertificate")) })
    }

    /// GKE fills in the DNS name even when that endpoint is closed.
    pub fn has_open_dns_endpoint(&self) -> bool {
        path::get(&self.settings, DNS)["allowExternalTraffic"] == true
    }

    pub fn has_no_ip_endpoint(&self) -> bool {
        let config = path::get(&self.settings, IP);
        !config.is_null() && config["enabled"] != true
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_endpoint_has_its_address_and_only_the_dns_one_a_public_authority() {
        let ip = json!({"enabled": true, "publicEndpoint": "192.0.2.1", "privateEndpoint": "a/b@c"});
        let config = json!({"dnsEndpointConfig": {"endpoint": "c.example:8443"}, "ipEndpointsConfig": ip});
        let cluster =
            json!({"name": "c", "masterAuth": {"clusterCaCertificate": "CA"}, "controlPlaneEndpointsConfig": config});
        let live: LiveCluster = serde_json::from_value(cluster).unwrap();
        assert_eq!(live.address(Some(Endpoint::Dns)), Ok(Address { host: "c.example:8443", authority: None }));
        assert_eq!(live.address(Some(Endpoint::PublicIp)), Ok(Address { host: "192.0.2.1", authority: Some("CA") }));
        assert!(live.address(Some(Endpoint::PrivateIp)).unwrap_err().contains("privateEndpoint"));
        assert!(!live.has_open_dns_endpoint());
    }
}
