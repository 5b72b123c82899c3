//! Settings that GKE does not allow together. An update that would bring them together is not sent.

use serde_json::Value;

use super::{
    Object,
    change::Change,
    compare::items,
    constraints::{SSD_COUNTS, Settings},
    machine::Machine,
    path,
    tree::Kind,
};

pub struct Conflict {
    /// An update of any of these can bring it about.
    fields: &'static [&'static str],
    holds: fn(Settings) -> bool,
    /// The rule, and the way to meet it.
    pub message: &'static str,
}

const HTTP_LOAD_BALANCING: &str = "addonsConfig.httpLoadBalancing.disabled";
const CLOUD_RUN: &str = "addonsConfig.cloudRunConfig";
const L4_SUBSETTING: &str = "networkConfig.enableL4ilbSubsetting";
const AUTO_PROVISIONING: &str = "autoscaling.enableNodeAutoprovisioning";
const NETWORK_TAGS: &str = "nodePoolAutoConfig.networkTags.tags";
const NETWORK_POLICY: &str = "networkPolicy.enabled";
const NETWORK_POLICY_ADDON: &str = "addonsConfig.networkPolicyConfig.disabled";
const DATAPLANE_V2_SWITCHES: [&str; 3] = [
    "networkConfig.enableFqdnNetworkPolicy",
    "networkConfig.enableCiliumClusterwideNetworkPolicy",
    "monitoringConfig.advancedDatapathObservabilityConfig.enableRelay",
];
const IN_TRANSIT_ENCRYPTION: &str = "networkConfig.inTransitEncryptionConfig";
const WORKLOAD_POOL: &str = "workloadIdentityConfig.workloadPool";
const WORKLOAD_IDENTITY_SWITCHES: [&str; 2] =
    ["addonsConfig.configConnectorConfig.enabled", "addonsConfig.gcsFuseCsiDriverConfig.enabled"];
const MACHINE_TYPE: &str = "config.machineType";
const DISK_TYPES: [&str; 2] = ["config.diskType", "config.bootDisk.diskType"];

const CLUSTER: &[Conflict] = &[
    Conflict {
        fields: &[CLOUD_RUN, HTTP_LOAD_BALANCING],
        holds: |pair| {
            let cloud_run = pair.will_be(CLOUD_RUN);
            let is_disabled = pair.will_be("addonsConfig.cloudRunConfig.disabled") == true;
            cloud_run.is_object() && !is_disabled && pair.will_be(HTTP_LOAD_BALANCING) == true
        },
        message: "Cloud Run needs HTTP load balancing: set addonsConfig.httpLoadBalancing.disabled to false",
    },
    Conflict {
        fields: &[L4_SUBSETTING, HTTP_LOAD_BALANCING],
        holds: |pair| pair.will_be(L4_SUBSETTING) == true && pair.will_be(HTTP_LOAD_BALANCING) == true,
        message: "L4 subsetting needs HTTP load balancing: set addonsConfig.httpLoadBalancing.disabled to false",
    },
    Conflict {
        fields: &[NETWORK_TAGS],
        holds: |pair| {
            let makes_pools = pair.will_be(AUTO_PROVISIONING) == true || pair.is("autopilot.enabled") == true;
            !items(pair.will_be(NETWORK_TAGS)).is_empty() && !makes_pools
        },
        message: "nodePoolAutoConfig.networkTags is for pools that GKE makes: set autoscaling.enableNodeAutoprovisioning",
    },
    Conflict {
        fields: &["networkPolicy"],
        holds: |pair| pair.will_be(NETWORK_POLICY) == true && has_dataplane_v2(pair),
        message: "Dataplane V2 enforces network policies itself: remove networkPolicy",
    },
    Conflict {
        fields: &["networkPolicy", NETWORK_POLICY_ADDON],
        holds: |pair| {
            pair.will_be(NETWORK_POLICY) == true
                && pair.will_be(NETWORK_POLICY_ADDON) == true
                && !has_dataplane_v2(pair)
        },
        message: "networkPolicy needs its add-on: set addonsConfig.networkPolicyConfig.disabled to false",
    },
    Conflict {
        fields: &DATAPLANE_V2_SWITCHES,
        holds: |pair| {
            DATAPLANE_V2_SWITCHES.iter().any(|switch| pair.will_be(switch) == true) && !has_dataplane_v2(pair)
        },
        message: "FQDN and Cilium policies and the observability relay need Dataplane V2, which this cluster lacks",
    },
    Conflict {
        fields: &[IN_TRANSIT_ENCRYPTION],
        holds: |pair| {
            pair.will_be(IN_TRANSIT_ENCRYPTION) == "IN_TRANSIT_ENCRYPTION_INTER_NODE_TRANSPARENT"
                && !has_dataplane_v2(pair)
        },
        message: "Encryption between nodes needs Dataplane V2, which this cluster lacks",
    },
    Conflict {
        fields: &["networkConfig.dnsConfig"],
        holds: |pair| {
            let is_in_cluster_scope = pair.will_be("networkConfig.dnsConfig.clusterDns") == "CLOUD_DNS"
                && pair.will_be("networkConfig.dnsConfig.clusterDnsScope") != "VPC_SCOPE";
            is_named(pair.will_be("networkConfig.dnsConfig.additiveVpcScopeDnsDomain")) && !is_in_cluster_scope
        },
        message: "additiveVpcScopeDnsDomain needs clusterDns: CLOUD_DNS, with clusterDnsScope: CLUSTER_SCOPE",
    },
    Conflict {
        fields: &[WORKLOAD_IDENTITY_SWITCHES[0], WORKLOAD_IDENTITY_SWITCHES[1], WORKLOAD_POOL],
        holds: |pair| {
            let has_it = is_named(pair.will_be(WORKLOAD_POOL)) || pair.is("autopilot.enabled") == true;
            WORKLOAD_IDENTITY_SWITCHES.iter().any(|switch| pair.will_be(switch) == true) && !has_it
        },
        message: "Config Connector and the Cloud Storage FUSE driver need workloadIdentityConfig.workloadPool",
    },
];

const POOL: &[Conflict] = &[
    // We know a machine's disks only from its name, so a disk type that the spec names is left to GKE to judge.
    Conflict {
        fields: &[MACHINE_TYPE],
        holds: |pair| {
            let is_chosen = DISK_TYPES.iter().any(|field| is_named(path::get(pair.spec, field)));
            let kept = DISK_TYPES.iter().find_map(|field| pair.is(field).as_str());
            !is_chosen && kept.is_some_and(|disk_type| !machine(pair).boots_from(disk_type))
        },
        message: "The new machine type cannot boot from the pool's type of disk: set config.diskType as well",
    },
    Conflict {
        fields: &[MACHINE_TYPE],
        holds: |pair| {
            let counts = [SSD_COUNTS[0], SSD_COUNTS[1], "config.localSsdCount"];
            machine(pair).series() == "e2" && counts.iter().any(|count| pair.will_be(count).as_i64() > Some(0))
        },
        message: "E2 machines take no local SSDs, and this pool has some: choose another series",
    },
    Conflict {
        fields: &[MACHINE_TYPE, "config.confidentialNodes"],
        holds: |pair| {
            let lacks_it = ["e2", "n1", "n2", "t2a", "t2d"].contains(&machine(pair).series());
            pair.will_be("config.confidentialNodes.enabled") == true && lacks_it
        },
        message: "Confidential nodes need a series that offers them, such as N2D or C3D",
    },
    Conflict {
        fields: &["config.imageType"],
        holds: |pair| {
            let image = pair.will_be("config.imageType").as_str();
            pair.is("config.sandboxConfig.type") == "GVISOR" && image.is_some_and(|image| image != "COS_CONTAINERD")
        },
        message: "GKE Sandbox runs only on the image type COS_CONTAINERD",
    },
    Conflict {
        fields: &["config.fastSocket", "config.gvnic"],
        holds: |pair| pair.will_be("config.fastSocket.enabled") == true && pair.will_be("config.gvnic.enabled") != true,
        message: "Fast Socket needs gVNIC: set config.gvnic.enabled",
    },
];

fn has_dataplane_v2(pair: Settings) -> bool {
    pair.will_be("networkConfig.datapathProvider") == "ADVANCED_DATAPATH"
}

fn is_named(value: &Value) -> bool {
    value.as_str().is_some_and(|text| !text.is_empty())
}

fn machine(pair: Settings<'_>) -> Machine<'_> {
    Machine(pair.will_be(MACHINE_TYPE).as_str().unwrap_or_default())
}

/// Removes the changes that would bring about a conflict, and returns those conflicts.
pub fn remove_conflicts(kind: Kind, spec: &Object, live: &Object, changes: &mut Vec<Change>) -> Vec<&'static Conflict> {
    let table = match kind {
        Kind::Cluster => CLUSTER,
        Kind::Pool => POOL,
    };
    // If the live resource breaks a rule, GKE does not hold it to that rule.
    let no_spec = Object::new();
    let is_new = |conflict: &&Conflict| {
        (conflict.holds)(Settings { spec, live }) && !(conflict.holds)(Settings { spec: &no_spec, live })
    };
    let is_caused = |conflict: &&Conflict| changes.iter().any(|change| conflict.is_caused_by(change));
    let found: Vec<_> = table.iter().filter(is_caused).filter(is_new).collect();
    changes.retain(|change| !found.iter().any(|conflict| conflict.is_caused_by(change)));
    found
}

impl Conflict {
    fn is_caused_by(&self, change: &Change) -> bool {
        let overlaps =
            |field: &str| self.fields.iter().any(|own| path::is_within(field, own) || path::is_within(own, field));
        change.differences.iter().any(|difference| overlaps(difference.path))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::compare;

    /// The spec, a live resource that it conflicts with, one that it fits, and a word of the message.
    const CASES: &str = "
        cluster | addonsConfig: {cloudRunConfig: {disabled: false}} | addonsConfig: {cloudRunConfig: {disabled: true}, httpLoadBalancing: {disabled: true}} | addonsConfig: {cloudRunConfig: {disabled: true}} | Cloud Run
        cluster | addonsConfig: {httpLoadBalancing: {disabled: true}} | networkConfig: {enableL4ilbSubsetting: true} | | L4
        cluster | nodePoolAutoConfig: {networkTags: {tags: [a]}} | | autopilot: {enabled: true} | networkTags
        cluster | networkPolicy: {enabled: true} | networkConfig: {datapathProvider: ADVANCED_DATAPATH} | | itself
        cluster | networkPolicy: {enabled: true} | addonsConfig: {networkPolicyConfig: {disabled: true}} | | add-on
        cluster | networkConfig: {enableFqdnNetworkPolicy: true} | | networkConfig: {datapathProvider: ADVANCED_DATAPATH} | FQDN
        cluster | networkConfig: {inTransitEncryptionConfig: IN_TRANSIT_ENCRYPTION_INTER_NODE_TRANSPARENT} | | networkConfig: {datapathProvider: ADVANCED_DATAPATH} | Encryption
        cluster | networkConfig: {dnsConfig: {additiveVpcScopeDnsDomain: a}} | | networkConfig: {dnsConfig: {clusterDns: CLOUD_DNS}} | CLOUD_DNS
        cluster | addonsConfig: {configConnectorConfig: {enabled: true}} | | workloadIdentityConfig: {workloadPool: p} | workloadPool
        pool | config: {machineType: c3-standard-4} | config: {machineType: e2-medium, diskType: pd-standard} | config: {diskType: pd-ssd} | boot
        pool | config: {machineType: e2-standard-4} | config: {machineType: n2-standard-4, localSsdCount: 1} | | SSDs
        pool | config: {machineType: n2-standard-4} | config: {machineType: n2d-standard-4, confidentialNodes: {enabled: true}} | | Confidential
        pool | config: {imageType: UBUNTU_CONTAINERD} | config: {imageType: COS_CONTAINERD, sandboxConfig: {type: GVISOR}} | | Sandbox
        pool | config: {fastSocket: {enabled: true}} | | config: {gvnic: {enabled: true}} | gVNIC";

    #[test]
    fn each_conflict_holds_its_update_back_and_a_near_miss_does_not() {
        let cases: Vec<_> = CASES.trim().lines().collect();
        assert_eq!(cases.len(), CLUSTER.len() + POOL.len());
        for case in cases {
            let [kind, spec, conflicting, fitting, word] = case.split('|').map(str::trim).collect::<Vec<_>>()[..]
            else {
                panic!("{case}");
            };
            let kind = if kind == "pool" { Kind::Pool } else { Kind::Cluster };
            let parse = |yaml| serde_saphyr::from_str::<Object>(&format!("{{{yaml}}}")).unwrap();
            let outcome = |live| {
                let mut changes = compare(kind, &parse(spec), &parse(live)).changes;
                let conflicts = remove_conflicts(kind, &parse(spec), &parse(live), &mut changes);
                (changes.len(), conflicts.iter().map(|conflict| conflict.message.contains(word)).collect::<Vec<_>>())
            };
            assert_eq!([outcome(conflicting), outcome(fitting)], [(0, vec![true]), (1, vec![])], "{case}");
        }
    }
}
