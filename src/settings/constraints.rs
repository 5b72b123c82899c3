//! GKE's rules across fields: what may be sent, changed or compared depends on other settings.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::{Object, compare::items, machine::Machine, path, tree::Kind};

/// A spec, and the live resource that it is compared with.
#[derive(Clone, Copy)]
pub(super) struct Settings<'a> {
    pub spec: &'a Object,
    pub live: &'a Object,
}

enum Effect {
    /// An update does not send the live values of these fields back.
    Omit(&'static [&'static str]),
    /// An update sends this value for the field, unless the spec has one.
    Supply(&'static str, fn() -> Value),
    /// No update can change these fields.
    Fixed(&'static [&'static str]),
    /// An update of this list names only the items that are new.
    OnlyAdditions(&'static str),
    /// GKE picks the value of these fields, so they are not compared.
    Derived(&'static [&'static str]),
}

struct Constraint {
    when: fn(Settings) -> bool,
    then: &'static [Effect],
}

use Effect::{Derived, Fixed, Omit, OnlyAdditions, Supply};

const IP_ENDPOINTS: &str = "controlPlaneEndpointsConfig.ipEndpointsConfig";
pub const PUBLIC_ENDPOINT: &str = "controlPlaneEndpointsConfig.ipEndpointsConfig.enablePublicEndpoint";
pub const PRIVATE_ENDPOINT: &str = "privateClusterConfig.enablePrivateEndpoint";
/// This and the next list a setting's current name, and then its deprecated one.
pub const AUTHORIZED_NETWORKS: [&str; 2] = [
    "controlPlaneEndpointsConfig.ipEndpointsConfig.authorizedNetworksConfig.enabled",
    "masterAuthorizedNetworksConfig.enabled",
];
const GOOGLE_CLOUD_ACCESS: [&str; 2] = [
    "controlPlaneEndpointsConfig.ipEndpointsConfig.authorizedNetworksConfig.gcpPublicCidrsAccessEnabled",
    "masterAuthorizedNetworksConfig.gcpPublicCidrsAccessEnabled",
];
const AUTOPILOTS_OWN: [&str; 3] =
    ["autoscaling.autoprovisioningNodePoolDefaults", "autoscaling.autoscalingProfile", "autoscaling.resourceLimits"];
const BETA_APIS: &str = "enableK8sBetaApis.enabledApis";
const L4_SUBSETTING: &str = "networkConfig.enableL4ilbSubsetting";
const FQDN_POLICY: &str = "networkConfig.enableFqdnNetworkPolicy";
pub const SSD_COUNTS: [&str; 2] =
    ["config.ephemeralStorageLocalSsdConfig.localSsdCount", "config.localNvmeSsdBlockConfig.localSsdCount"];

const CLUSTER: &[Constraint] = &[
    // GKE lets Google Cloud's addresses in by default, which would defeat a list of authorized networks.
    Constraint {
        when: |settings| AUTHORIZED_NETWORKS.iter().any(|switch| settings.switches_on(switch)),
        then: &[Omit(&GOOGLE_CLOUD_ACCESS)],
    },
    // It refuses that default together with a private endpoint.
    Constraint {
        when: |settings| {
            GOOGLE_CLOUD_ACCESS.iter().any(|access| settings.is(access) == true)
                && settings.will_have_private_endpoint()
        },
        then: &[Supply(GOOGLE_CLOUD_ACCESS[0], || json!(false)), Supply(GOOGLE_CLOUD_ACCESS[1], || json!(false))],
    },
    Constraint {
        when: |settings| settings.switches_off("autoscaling.enableNodeAutoprovisioning"),
        then: &[Omit(&["autoscaling.resourceLimits", "autoscaling.autoprovisioningLocations"])],
    },
    // Autopilot refuses these even with the values that it reports.
    Constraint {
        when: |settings| settings.is("autopilot.enabled") == true,
        then: &[
            Fixed(&AUTOPILOTS_OWN),
            Omit(&AUTOPILOTS_OWN),
            Fixed(&["autoscaling.enableNodeAutoprovisioning", "networkConfig.dnsConfig.additiveVpcScopeDnsDomain"]),
        ],
    },
    // Most metric packages are collected by Managed Prometheus.
    Constraint {
        when: |settings| settings.switches_off("monitoringConfig.managedPrometheusConfig.enabled"),
        then: &[Omit(&["monitoringConfig.componentConfig"])],
    },
    Constraint { when: |_| true, then: &[OnlyAdditions(BETA_APIS)] },
    Constraint { when: |settings| settings.shortens(BETA_APIS), then: &[Fixed(&[BETA_APIS])] },
    Constraint { when: |settings| settings.is(L4_SUBSETTING) == true, then: &[Fixed(&[L4_SUBSETTING])] },
    Constraint { when: |settings| settings.is(FQDN_POLICY) == true, then: &[Fixed(&[FQDN_POLICY])] },
    // A cluster can join a fleet and leave it, but not move to another.
    Constraint {
        when: |settings| settings.is("fleet.project").is_string() && settings.will_be("fleet.project") != "",
        then: &[Fixed(&["fleet.project"])],
    },
    Constraint { when: |settings| settings.will_be("fleet.project") == "", then: &[Omit(&["fleet.membershipType"])] },
    Constraint {
        when: |settings| settings.is("networkConfig.dnsConfig.clusterDns") == "CLOUD_DNS",
        then: &[Fixed(&["networkConfig.dnsConfig.clusterDnsScope"])],
    },
];

const POOL: &[Constraint] = &[
    // GKE derives the image from the type and the version, unless the type is a custom one.
    Constraint {
        when: |settings| {
            !is_custom(settings.is("config.imageType")) || !is_custom(settings.will_be("config.imageType"))
        },
        then: &[Omit(&["config.nodeImageConfig"])],
    },
    // A blue-green pool reports no surge, and a surge upgrade needs one.
    Constraint {
        when: |settings| {
            let is_unset = |field| settings.will_be(field).as_i64().unwrap_or(0) == 0;
            settings.will_be("upgradeSettings.strategy") == "SURGE"
                && is_unset("upgradeSettings.maxSurge")
                && is_unset("upgradeSettings.maxUnavailable")
        },
        then: &[Supply("upgradeSettings.maxSurge", || json!(1))],
    },
    // Zero stands for as many SSDs as the machine comes with, or as the data cache needs.
    Constraint {
        when: |settings| {
            let cached = settings.will_be("config.ephemeralStorageLocalSsdConfig.dataCacheCount").as_i64() > Some(0);
            settings.will_be(SSD_COUNTS[0]) == 0 && (cached || settings.kept_machine().has_local_ssds())
        },
        then: &[Derived(&[SSD_COUNTS[0]])],
    },
    Constraint {
        when: |settings| settings.will_be(SSD_COUNTS[1]) == 0 && settings.kept_machine().has_local_ssds(),
        then: &[Derived(&[SSD_COUNTS[1]])],
    },
    // An empty list stands for the GPUs that the machine comes with.
    Constraint {
        when: |settings| {
            items(settings.will_be("config.accelerators")).is_empty() && settings.kept_machine().has_accelerators()
        },
        then: &[Derived(&["config.accelerators"])],
    },
];

pub fn is_custom(image_type: &Value) -> bool {
    image_type.as_str().is_some_and(|name| name.starts_with("CUSTOM"))
}

impl<'a> Settings<'a> {
    pub fn is(self, field: &str) -> &'a Value {
        path::get(self.live, field)
    }

    /// The value once the spec is met.
    pub fn will_be(self, field: &str) -> &'a Value {
        Some(path::get(self.spec, field)).filter(|wanted| !wanted.is_null()).unwrap_or_else(|| self.is(field))
    }

    fn switches_on(self, field: &str) -> bool {
        self.is(field) != true && self.will_be(field) == true
    }

    fn switches_off(self, field: &str) -> bool {
        self.is(field) == true && self.will_be(field) == false
    }

    /// Whether the spec leaves out an item of the live list.
    fn shortens(self, list: &str) -> bool {
        items(self.is(list)).iter().any(|item| !items(self.will_be(list)).contains(item))
    }

    fn will_have_private_endpoint(self) -> bool {
        match (path::get(self.spec, PRIVATE_ENDPOINT).as_bool(), self.is(IP_ENDPOINTS)) {
            _ if path::get(self.spec, IP_ENDPOINTS)["enabled"] == false => false,
            (Some(private), _) => private,
            (None, Value::Null) => self.is(PRIVATE_ENDPOINT) == true,
            (None, _) => self.will_be(PUBLIC_ENDPOINT) != true,
        }
    }

    /// The live machine type, unless the spec changes it: what came with the old machine does not come with the new.
    fn kept_machine(self) -> Machine<'a> {
        let [wanted, live] = [self.spec, self.live].map(|pool| path::text(pool, "config.machineType"));
        Machine(if wanted.is_empty() || wanted == live { live } else { "" })
    }
}

/// The constraints that hold between one spec and one live resource.
pub struct Constraints<'a> {
    settings: Settings<'a>,
    effects: Vec<&'static Effect>,
}

impl<'a> Constraints<'a> {
    pub fn between(kind: Kind, spec: &'a Object, live: &'a Object) -> Self {
        let table = match kind {
            Kind::Cluster => CLUSTER,
            Kind::Pool => POOL,
        };
        let settings = Settings { spec, live };
        let effects = table.iter().filter(|row| (row.when)(settings)).flat_map(|row| row.then).collect();
        Self { settings, effects }
    }

    pub fn derives(&self, field: &str) -> bool {
        self.effects.iter().any(|effect| matches!(effect, Derived(fields) if fields.contains(&field)))
    }

    pub fn fixes(&self, field: &str) -> bool {
        let covers = |fixed: &&str| path::is_within(field, fixed);
        self.effects.iter().any(|effect| matches!(effect, Fixed(fields) if fields.iter().any(covers)))
    }

    /// The spec and the live settings that an update is built from.
    pub fn for_update(&self) -> (Cow<'a, Object>, Cow<'a, Object>) {
        fn remove(settings: &mut Cow<Object>, fields: &[&str]) {
            for field in fields {
                if !path::get(settings, field).is_null() {
                    path::remove(settings.to_mut(), field);
                }
            }
        }
        let (mut spec, mut live) = (Cow::Borrowed(self.settings.spec), Cow::Borrowed(self.settings.live));
        for effect in &self.effects {
            match **effect {
                Omit(fields) => remove(&mut live, fields),
                Fixed(fields) | Derived(fields) => remove(&mut spec, fields),
                Supply(field, value) if path::get(&spec, field).is_null() => path::set(spec.to_mut(), field, value()),
                OnlyAdditions(list) if path::get(&spec, list).is_array() => {
                    let old = items(self.settings.is(list));
                    let new =
                        items(path::get(&spec, list)).iter().filter(|item| !old.contains(item)).cloned().collect();
                    path::set(spec.to_mut(), list, new);
                }
                Supply(..) | OnlyAdditions(_) => {}
            }
        }
        (spec, live)
    }
}
