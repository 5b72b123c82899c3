//! The IAM roles in `deploy/`, which is not part of the crate.

pub const DELETE: &str = "container.clusters.delete";
/// It is granted on the nodes' service account, so neither role has it.
pub const ACT_AS: &str = "iam.serviceAccounts.actAs";

pub struct Role {
    pub id: &'static str,
    pub purpose: &'static str,
    pub is_optional: bool,
    pub permissions: &'static [&'static str],
}

pub const ALL: [Role; 2] = [OPERATOR, VERIFY];

pub const OPERATOR: Role = Role {
    id: "gkeOperator",
    purpose: "manage clusters",
    is_optional: false,
    permissions: &[
        "container.clusters.create",
        DELETE,
        "container.clusters.get",
        "container.clusters.list",
        "container.clusters.update",
        "container.operations.get",
        "container.operations.list",
        "compute.instanceGroupManagers.get",
    ],
};

pub const VERIFY: Role = Role {
    id: "gkeOperatorVerify",
    purpose: "look into clusters, for pre-flight and verification",
    is_optional: true,
    permissions: &[
        "container.clusters.connect",
        "monitoring.timeSeries.list",
        "compute.machineTypes.get",
        "compute.regions.get",
        "container.apiServices.list",
        "container.cronJobs.list",
        "container.daemonSets.list",
        "container.deployments.list",
        "container.endpointSlices.list",
        "container.horizontalPodAutoscalers.list",
        "container.ingresses.list",
        "container.jobs.list",
        "container.mutatingWebhookConfigurations.list",
        "container.namespaces.list",
        "container.nodes.list",
        "container.persistentVolumes.list",
        "container.podDisruptionBudgets.list",
        "container.pods.list",
        "container.replicaSets.list",
        "container.services.list",
        "container.statefulSets.list",
        "container.validatingWebhookConfigurations.list",
    ],
};

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use serde_json::Value;

    use super::*;

    #[test]
    fn the_permissions_are_those_of_the_shipped_roles() {
        for (role, file) in [(OPERATOR, "iam-role.yaml"), (VERIFY, "verify/iam-role.yaml")] {
            let text = std::fs::read_to_string(format!("{}/deploy/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap();
            let shipped: Value = serde_saphyr::from_str(&text).unwrap();
            let shipped = shipped["includedPermissions"].as_array().unwrap().iter().filter_map(Value::as_str);
            assert_eq!(role.permissions.iter().copied().collect::<BTreeSet<_>>(), shipped.collect(), "{file}");
        }
    }
}
