//! `--tenants`: which namespaces may reach which projects, and as whom.

use std::{path::Path, sync::Arc, time::Duration};

use anyhow::{Context, ensure};
use serde::{Deserialize, Deserializer};

use crate::{
    gke::{SharedReads, Transport},
    text,
};

/// Far above what a list of namespaces and projects needs, and what a ConfigMap can hold.
const MAX_FILE_BYTES: u64 = 4 << 20;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Grant {
    namespaces: Vec<String>,
    projects: Vec<String>,
    /// A service account's email. Without one, the operator's own credentials are used.
    #[serde(default, deserialize_with = "present")]
    impersonate: Option<String>,
    /// The sources of `--prometheus` that its queries may use.
    #[serde(default)]
    prometheus: Vec<String>,
}

/// A template that leaves `impersonate:` blank must not hand the tenant the operator's own credentials.
fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    Ok(Some(Option::deserialize(deserializer)?.unwrap_or_default()))
}

pub fn read_grants(path: &Path) -> anyhow::Result<Vec<Grant>> {
    let read = || {
        ensure!(
            std::fs::metadata(path)?.len() <= MAX_FILE_BYTES,
            "it is over the limit of {} MiB",
            MAX_FILE_BYTES >> 20
        );
        let documents: Vec<Vec<Grant>> = serde_saphyr::from_multiple(&std::fs::read_to_string(path)?)?;
        let grants: Vec<_> = documents.into_iter().flatten().collect();
        for account in grants.iter().filter_map(|grant| grant.impersonate.as_ref()) {
            let plain = account.chars().all(|c| c.is_ascii_alphanumeric() || "@.-_".contains(c));
            ensure!(plain && account.contains('@'), "impersonate: {account:?} is not a service account's email");
        }
        // A pattern would match nothing, and its author would learn that only from stalled clusters.
        for name in grants.iter().flat_map(|grant| grant.namespaces.iter().chain(&grant.projects)) {
            let exact = !name.is_empty() && text::is_plain(name, "-.:");
            ensure!(exact, "{name:?} is not the exact name of a namespace or a project");
        }
        Ok(grants)
    };
    read().with_context(|| format!("cannot use the tenants file {}", path.display()))
}

/// Each has a client and shared answers of its own, so that neither tokens nor what they read cross over.
pub struct Tenant {
    /// `None` without `--tenants`: everything is allowed.
    grant: Option<Grant>,
    pub reads: SharedReads,
}

impl Tenant {
    pub fn may_query(&self, source: &String) -> bool {
        self.grant.as_ref().is_none_or(|grant| grant.prometheus.contains(source))
    }

    pub fn has_namespace(&self, namespace: &str) -> bool {
        self.grant.as_ref().is_none_or(|grant| grant.namespaces.iter().any(|granted| granted == namespace))
    }
}

pub struct Tenants(Vec<Tenant>);

impl Tenants {
    /// `connect` is given the service account to act as, if there is one.
    pub fn new(
        grants: Option<Vec<Grant>>,
        connect: impl Fn(Option<&str>) -> Arc<dyn Transport>,
        versions_lifetime: Duration,
    ) -> Self {
        let tenant = |grant: Option<Grant>| {
            let transport = connect(grant.as_ref().and_then(|grant| grant.impersonate.as_deref()));
            Tenant { grant, reads: SharedReads::new(transport, versions_lifetime) }
        };
        Self(grants.map_or_else(|| vec![tenant(None)], |grants| grants.into_iter().map(Some).map(tenant).collect()))
    }

    /// The position of the first tenant that has both.
    pub fn find(&self, namespace: &str, project: &str) -> Option<usize> {
        let has_project = |tenant: &Tenant| {
            tenant.grant.as_ref().is_none_or(|grant| grant.projects.iter().any(|granted| granted == project))
        };
        self.0.iter().position(|tenant| tenant.has_namespace(namespace) && has_project(tenant))
    }

    pub fn get(&self, index: usize) -> &Tenant {
        &self.0[index]
    }
}
