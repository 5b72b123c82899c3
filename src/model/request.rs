//! One call to Google, finished and ready to send.

use serde_json::{Value, json};

use super::{ClusterId, id::segment};
use crate::settings::{Change, Method, Object, path};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Service {
    Container,
    Compute,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verb {
    Get,
    Post,
    Put,
    Delete,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Request {
    pub service: Service,
    pub verb: Verb,
    /// The API's name for the call, such as `clusters` and `get`.
    pub method: (&'static str, &'static str),
    /// Below the API's version, already escaped.
    pub path: String,
    pub body: Option<Value>,
}

impl Request {
    fn new(verb: Verb, method: (&'static str, &'static str), path: String, body: Option<Value>) -> Self {
        Self { service: Service::Container, verb, method, path, body }
    }

    fn get(method: (&'static str, &'static str), path: String) -> Self {
        Self::new(Verb::Get, method, path, None)
    }

    pub fn get_cluster(id: &ClusterId) -> Self {
        Self::get(("clusters", "get"), id.path())
    }

    /// `location` may be `-`, for all of them.
    pub fn list_clusters(project: &str, location: &str) -> Self {
        Self::get(
            ("clusters", "list"),
            format!("projects/{}/locations/{}/clusters", segment(project), segment(location)),
        )
    }

    pub fn get_operation(id: &ClusterId, name: &str) -> Self {
        Self::get(("operations", "get"), id.operation_path(name))
    }

    pub fn list_operations(id: &ClusterId) -> Self {
        Self::get(("operations", "list"), format!("{}/operations", id.location_path()))
    }

    pub fn server_config(id: &ClusterId) -> Self {
        Self::get(("locations", "getServerConfig"), format!("{}/serverConfig", id.location_path()))
    }

    pub fn cluster_upgrade_info(id: &ClusterId) -> Self {
        Self::get(("clusters", "fetchClusterUpgradeInfo"), format!("{}:fetchClusterUpgradeInfo", id.path()))
    }

    pub fn pool_upgrade_info(id: &ClusterId, pool: &str) -> Self {
        Self::get(("nodePools", "fetchNodePoolUpgradeInfo"), format!("{}:fetchNodePoolUpgradeInfo", id.pool_path(pool)))
    }

    /// Only the URL's path is used: the token goes to the configured endpoint and nowhere else.
    pub fn instance_group(url: &str) -> Self {
        let parts = url.split('/').skip_while(|part| *part != "projects").map(|part| segment(part).to_string());
        let path = parts.collect::<Vec<_>>().join("/");
        Self { service: Service::Compute, ..Self::get(("instanceGroupManagers", "get"), path) }
    }

    /// Compute's record of the cluster's region, which has the quotas.
    pub fn region(id: &ClusterId) -> Self {
        let region = match id.location.rsplit_once('-') {
            Some((region, _)) if id.is_zonal() => region,
            _ => &id.location,
        };
        let path = format!("projects/{}/regions/{}", segment(&id.project), segment(region));
        Self { service: Service::Compute, ..Self::get(("regions", "get"), path) }
    }

    pub fn machine_type(id: &ClusterId, zone: &str, name: &str) -> Self {
        let path = format!("projects/{}/zones/{}/machineTypes/{}", segment(&id.project), segment(zone), segment(name));
        Self { service: Service::Compute, ..Self::get(("machineTypes", "get"), path) }
    }

    pub fn create_cluster(id: &ClusterId, cluster: Object) -> Self {
        let body = Object::from_iter([("cluster".to_owned(), cluster.into())]);
        Self::new(Verb::Post, ("clusters", "create"), format!("{}/clusters", id.location_path()), Some(body.into()))
    }

    pub fn create_pool(id: &ClusterId, pool: Object) -> Self {
        let body = Object::from_iter([("nodePool".to_owned(), pool.into())]);
        Self::new(Verb::Post, ("nodePools", "create"), format!("{}/nodePools", id.path()), Some(body.into()))
    }

    pub fn delete_cluster(id: &ClusterId) -> Self {
        Self::new(Verb::Delete, ("clusters", "delete"), id.path(), None)
    }

    pub fn delete_pool(id: &ClusterId, pool: &str) -> Self {
        Self::new(Verb::Delete, ("nodePools", "delete"), id.pool_path(pool), None)
    }

    pub fn cancel_operation(id: &ClusterId, name: &str) -> Self {
        Self::new(Verb::Post, ("operations", "cancel"), format!("{}:cancel", id.operation_path(name)), Some(json!({})))
    }

    pub fn call_cluster(id: &ClusterId, verb: &'static str, body: Value) -> Self {
        Self::new(Verb::Post, ("clusters", verb), format!("{}:{verb}", id.path()), Some(body))
    }

    pub fn call_pool(id: &ClusterId, pool: &str, verb: &'static str, body: Value) -> Self {
        Self::new(Verb::Post, ("nodePools", verb), format!("{}:{verb}", id.pool_path(pool)), Some(body))
    }

    /// `live` lends its etag, so that GKE refuses the update if the cluster has changed since it was read.
    pub fn update_cluster(id: &ClusterId, live: &Object, update: Value) -> Self {
        let body = json!({"update": with_token(update, live, "etag")});
        Self::new(Verb::Put, ("clusters", "update"), id.path(), Some(body))
    }

    pub fn update_pool(id: &ClusterId, pool: &str, live: &Object, update: Value) -> Self {
        Self::new(Verb::Put, ("nodePools", "update"), id.pool_path(pool), Some(with_token(update, live, "etag")))
    }

    /// The call that makes a change to the cluster, or to the named pool with those live settings.
    pub fn change(id: &ClusterId, cluster: &Object, pool: Option<(&str, &Object)>, change: &Change) -> Self {
        let mut fields = Value::from(change.fields.clone());
        match (change.method, pool) {
            (Method::Verb(verb @ "setResourceLabels"), _) => {
                Self::call_cluster(id, verb, with_token(fields, cluster, "labelFingerprint"))
            }
            (Method::Verb(verb), None) => Self::call_cluster(id, verb, fields),
            (Method::Verb(verb), Some((pool, _))) => Self::call_pool(id, pool, verb, fields),
            (Method::UpdatePool, Some((pool, live))) => Self::update_pool(id, pool, live, fields),
            (_, pool) => {
                if let Some((pool, _)) = pool {
                    fields["desiredNodePoolId"] = pool.into();
                }
                Self::update_cluster(id, cluster, fields)
            }
        }
    }
}

fn with_token(mut body: Value, live: &Object, field: &str) -> Value {
    if let token @ Value::String(_) = path::get(live, field) {
        body[field] = token.clone();
    }
    body
}
