//! The endpoints.

mod cluster_update;
mod constraints;
mod create;
mod fields;
mod pool_update;
mod quotas;
mod reads;
pub(crate) mod route;
mod versions;

use serde_json::{Value, json};

use self::fields::Selection;
use self::route::{Resource, Route};
use crate::Method::{Delete, Get, Post, Put};
use crate::error::{ApiError, Result, refuse_if};
use crate::json::Document;
use crate::lifecycle::Work;
use crate::model::names::{self, ClusterName};
use crate::model::operation::{Effect, Phase};
use crate::{Actor, Cluster, Gke, Method, OperationKind, Pool, Request, Switch, schema};

fn no_such_method() -> ApiError {
    ApiError::new(404, "Method not found.")
}

impl Gke {
    pub(crate) fn serve(&mut self, request: &Request) -> Result<Value> {
        let route = Route::parse(&request.path).ok_or_else(no_such_method)?;
        let project = self.project_numbered(route.project);
        let route = Route { project: project.as_deref().unwrap_or(route.project), ..route };
        self.authorize(request, route.project, permission(request.method, route.resource))?;
        let lists = request.method == Get && matches!(route.resource, Resource::Clusters | Resource::Operations);
        if !(lists && route.location == "-") {
            names::check_location(route.location)?;
        }
        let selection = Selection::from_query(route.query)?;
        let mut answer = match request.method {
            Get => self.read(&route, &selection)?,
            method => self.write(method, &route, &request.body)?,
        };
        selection.apply(&mut answer);
        Ok(answer)
    }

    /// The id of the project with this number. A project is known only while it has a cluster.
    fn project_numbered(&self, number: &str) -> Option<String> {
        let number: u64 = number.parse().ok()?;
        let mut projects = self.clusters.values().map(|cluster| cluster.name.project());
        projects.find(|project| names::project_number(project) == number).map(str::to_owned)
    }

    fn read(&self, route: &Route, selection: &Selection) -> Result<Value> {
        Ok(match (route.resource, route.verb) {
            (Resource::ServerConfig, "") => self.catalogue(route.location).server_config(),
            (Resource::Operations, "") => self.list_operations(route),
            (Resource::Operation(name), "") => self.operations[self.find_operation(route, name)?].render(self.now),
            (Resource::Clusters, "") => self.list_clusters(route, selection),
            (Resource::Cluster(name), "") => self.render_cluster(self.find_cluster(route, name)?),
            (Resource::Cluster(name), "fetchClusterUpgradeInfo") => {
                self.upgrade_info(self.find_cluster(route, name)?, None)
            }
            (Resource::Pools(name), "") => {
                let cluster = self.find_standard_cluster(route, name)?;
                reads::listing("nodePools", cluster.pools.iter().map(|pool| self.render_pool(cluster, pool)).collect())
            }
            (Resource::Pool(name, pool), verb @ ("" | "fetchNodePoolUpgradeInfo")) => {
                let cluster = self.find_standard_cluster(route, name)?;
                let pool = cluster.existing_pool(pool)?;
                if verb.is_empty() { self.render_pool(cluster, pool) } else { self.upgrade_info(cluster, Some(pool)) }
            }
            (Resource::Region, "") => self.get_region(route),
            (Resource::MachineType(name), "") => quotas::get_machine_type(name)?,
            (Resource::Groups, "") => self.list_groups(route),
            (Resource::Group(name), "") => self.get_group(route, name)?,
            _ => return Err(no_such_method()),
        })
    }

    fn write(&mut self, method: Method, route: &Route, body: &Value) -> Result<Value> {
        let body = match request_message(method, route)? {
            Some(message) => schema::accept(message, body, &self.config.future_names)?,
            None => Value::Null,
        };
        let (cluster, work) = match route.resource {
            Resource::Operation(name) => return self.cancel_operation(route, name),
            Resource::Clusters => (
                self.create_cluster(route, body)?,
                Work::on_cluster(OperationKind::CreateCluster, Effect::CreateCluster),
            ),
            Resource::Pools(name) => {
                let name = self.find_standard_cluster(route, name)?.name.clone();
                let pool = self.create_pool(&name, body)?;
                (name, Work::on_pool(OperationKind::CreateNodePool, &pool, Effect::CreatePool))
            }
            Resource::Cluster(name) => {
                let cluster = self.find_cluster(route, name)?;
                let work = match method {
                    Delete => Work::on_cluster(OperationKind::DeleteCluster, Effect::DeleteCluster),
                    _ => self.change_cluster(cluster, route.verb, body)?,
                };
                (cluster.name.clone(), work)
            }
            Resource::Pool(name, pool) => {
                let cluster = self.find_standard_cluster(route, name)?;
                let pool = cluster.existing_pool(pool)?;
                let work = match (method, route.verb) {
                    (Delete, _) => {
                        let others = cluster.pools.iter().filter(|other| other.name != pool.name);
                        constraints::check_pool_mix(others.map(Pool::settings))?;
                        Work::on_pool(OperationKind::DeleteNodePool, &pool.name, Effect::DeletePool)
                    }
                    (_, "completeUpgrade") => {
                        let index = self.soaking_upgrade(cluster, &pool.name)?;
                        self.finish(index);
                        return Ok(json!({}));
                    }
                    (_, verb) => self.change_pool(cluster, pool, verb, &body)?,
                };
                (cluster.name.clone(), work)
            }
            _ => return Err(no_such_method()),
        };
        let now = self.now;
        Ok(self.start(&cluster, work, Actor::Client)?.render(now))
    }

    fn find_cluster(&self, route: &Route, name: &str) -> Result<&Cluster> {
        let (project, location) = (route.project, route.location);
        let cluster = self.clusters.get(&format!("projects/{project}/locations/{location}/clusters/{name}"));
        cluster.ok_or_else(|| ApiError::not_found(ClusterName::new(project, location, name).canonical()))
    }

    fn find_standard_cluster(&self, route: &Route, name: &str) -> Result<&Cluster> {
        let cluster = self.find_cluster(route, name)?;
        check_standard(cluster)?;
        Ok(cluster)
    }

    fn cancel_operation(&mut self, route: &Route, name: &str) -> Result<Value> {
        let index = self.find_operation(route, name)?;
        let operation = &self.operations[index];
        refuse_if!(operation.kind != OperationKind::UpgradeNodes, "Only node upgrade operations can be cancelled.");
        match operation.phase {
            Phase::Done => return Err(ApiError::precondition(format!("Operation {name} is already done."))),
            Phase::Aborting => {}
            _ if self.config.switches.is_on(Switch::RefuseCancel) => {
                return Err(ApiError::precondition(format!("Operation {name} cannot be cancelled.")));
            }
            _ if self.config.switches.is_on(Switch::CancelComesLate) => {}
            _ => self.cancel(index),
        }
        Ok(json!({}))
    }

    fn soaking_upgrade(&self, cluster: &Cluster, pool: &str) -> Result<usize> {
        let soaks = |&index: &usize| {
            let operation = &self.operations[index];
            operation.phase == Phase::Soaking && operation.pool.as_deref() == Some(pool)
        };
        let index = cluster.running.iter().copied().find(soaks);
        index.ok_or_else(|| {
            ApiError::precondition(format!("Node pool \"{pool}\" is not in the soak phase of an upgrade."))
        })
    }
}

fn check_standard(cluster: &Cluster) -> Result<()> {
    refuse_if!(cluster.is_autopilot(), "Autopilot node pools cannot be accessed or modified.");
    Ok(())
}

fn check_etag(sent: &str, stored: &Value) -> Result<()> {
    if sent.is_empty() || sent == stored.text("etag") {
        return Ok(());
    }
    Err(ApiError::aborted(format!("The provided etag \"{sent}\" does not match the current etag.")))
}

/// The schema of a write's body; none for a deletion.
fn request_message(method: Method, route: &Route) -> Result<Option<&'static str>> {
    Ok(Some(match (method, route.resource, route.verb) {
        (Delete, Resource::Cluster(_) | Resource::Pool(..), "") => return Ok(None),
        (Post, Resource::Operation(_), "cancel") => "CancelOperationRequest",
        (Post, Resource::Clusters, "") => "CreateClusterRequest",
        (Put, Resource::Cluster(_), "") => "UpdateClusterRequest",
        (Post, Resource::Cluster(_), "setResourceLabels") => "SetLabelsRequest",
        (Post, Resource::Cluster(_), "setMaintenancePolicy") => "SetMaintenancePolicyRequest",
        (Post, Resource::Cluster(_), "setNetworkPolicy") => "SetNetworkPolicyRequest",
        (Post, Resource::Cluster(_), "setAddons") => "SetAddonsConfigRequest",
        (Post, Resource::Cluster(_), "setLegacyAbac") => "SetLegacyAbacRequest",
        (Post, Resource::Cluster(_), "setLogging") => "SetLoggingServiceRequest",
        (Post, Resource::Cluster(_), "setMonitoring") => "SetMonitoringServiceRequest",
        (Post, Resource::Cluster(_), "updateMaster") => "UpdateMasterRequest",
        (Post, Resource::Cluster(_), "completeControlPlaneUpgrade") => "CompleteControlPlaneUpgradeRequest",
        (Post, Resource::Pools(_), "") => "CreateNodePoolRequest",
        (Put, Resource::Pool(..), "") => "UpdateNodePoolRequest",
        (Post, Resource::Pool(..), "setSize") => "SetNodePoolSizeRequest",
        (Post, Resource::Pool(..), "setAutoscaling") => "SetNodePoolAutoscalingRequest",
        (Post, Resource::Pool(..), "setManagement") => "SetNodePoolManagementRequest",
        (Post, Resource::Pool(..), "rollback") => "RollbackNodePoolUpgradeRequest",
        (Post, Resource::Pool(..), "completeUpgrade") => "CompleteNodePoolUpgradeRequest",
        _ => return Err(no_such_method()),
    }))
}

fn permission(method: Method, resource: Resource) -> &'static str {
    match (method, resource) {
        (_, Resource::Region) => "compute.regions.get",
        (_, Resource::MachineType(_)) => "compute.machineTypes.get",
        (_, Resource::Groups) => "compute.instanceGroupManagers.list",
        (_, Resource::Group(_)) => "compute.instanceGroupManagers.get",
        (Get, Resource::Operations) => "container.operations.list",
        (Get, Resource::Operation(_)) => "container.operations.get",
        (Get, Resource::Clusters | Resource::ServerConfig) => "container.clusters.list",
        (Get, _) => "container.clusters.get",
        (Post, Resource::Clusters) => "container.clusters.create",
        (Delete, Resource::Cluster(_)) => "container.clusters.delete",
        _ => "container.clusters.update",
    }
}
