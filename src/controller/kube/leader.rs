//! Leader election on a Lease.
//!
//! Every write names the version that it read, and expiry is timed on this process's own monotonic clock, so neither a
//! race nor clock skew can make two leaders.

use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::{api::coordination::v1::Lease, apimachinery::pkg::apis::meta::v1::MicroTime};
use kube::{
    Api, Client,
    api::{ObjectMeta, PostParams},
};
use parking_lot::Mutex;
use tokio::time::Instant;

/// How long a standby must see the Lease unchanged before it takes it.
const LEASE_SECONDS: u16 = 15;
/// How long a leader acts on one renewal. The rest of the Lease is its margin.
const TERM: Duration = Duration::from_secs(10);
const RENEWAL: Duration = Duration::from_secs(2);
const STANDBY_POLL: Duration = Duration::from_millis(500);
const CALL_TIMEOUT: Duration = Duration::from_secs(3);

pub struct Election {
    api: Api<Lease>,
    name: String,
    identity: String,
    term_ends: Mutex<Option<Instant>>,
}

impl Election {
    pub fn new(client: Client, namespace: &str, name: String, identity: String) -> Self {
        Self { api: Api::namespaced(client, namespace), name, identity, term_ends: Mutex::default() }
    }

    fn term_ends(&self) -> Option<Instant> {
        *self.term_ends.lock()
    }

    pub fn is_leading(&self) -> bool {
        self.term_ends().is_some_and(|end| Instant::now() < end)
    }

    /// Returns once this process leads. `reachable` is told whether each look at the Lease worked.
    pub async fn win(&self, reachable: impl Fn(bool)) {
        let (mut last_change, mut seen) = ((None, Instant::now()), false);
        loop {
            let attempt = self.claim(|lease| {
                let version = lease.and_then(|lease| lease.metadata.resource_version.clone());
                if last_change.0 != version {
                    (last_change, seen) = ((version, Instant::now()), true);
                }
                // The holder of a Lease that someone deleted is still acting on it.
                let free = lease.map_or(!seen, |lease| holder(lease).is_empty());
                free || last_change.1.elapsed().as_secs() >= LEASE_SECONDS.into()
            });
            let attempt = attempt.await;
            reachable(attempt.is_ok());
            match attempt {
                Ok(true) => return,
                Ok(false) => tokio::time::sleep(STANDBY_POLL).await,
                Err(error) => {
                    tracing::warn!("cannot read or take the Lease: {error:#}");
                    tokio::time::sleep(RENEWAL).await;
                }
            }
        }
    }

    /// Returns once this process no longer leads.
    pub async fn hold(&self) {
        while let Some(end) = self.term_ends() {
            let renewal = async {
                tokio::time::sleep(RENEWAL).await;
                self.claim(|lease| lease.is_none()).await
            };
            match tokio::time::timeout_at(end, renewal).await {
                Ok(Ok(true)) => {}
                Ok(Err(error)) => tracing::warn!("cannot renew the Lease: {error:#}"),
                Ok(Ok(false)) | Err(_) => *self.term_ends.lock() = None,
            }
        }
    }

    /// Hands over at once, instead of leaving the standby to wait out the Lease.
    pub async fn resign(&self) {
        *self.term_ends.lock() = None;
        let release = async {
            let mut lease = self.api.get(&self.name).await?;
            if holder(&lease) == self.identity {
                lease.spec.get_or_insert_default().holder_identity = None;
                self.api.replace(&self.name, &PostParams::default(), &lease).await?;
            }
            Ok::<_, kube::Error>(())
        };
        if !matches!(tokio::time::timeout(CALL_TIMEOUT, release).await, Ok(Ok(()))) {
            tracing::warn!("cannot release the Lease; it will expire");
        }
    }

    /// Renews the Lease if it is ours, and else takes or creates it if `may_take` says so.
    async fn claim(&self, may_take: impl FnOnce(Option<&Lease>) -> bool) -> anyhow::Result<bool> {
        let began = Instant::now();
        let attempt = async {
            let existing = self.api.get_opt(&self.name).await?;
            if existing.as_ref().map(holder) != Some(&self.identity) && !may_take(existing.as_ref()) {
                return Ok(false);
            }
            let metadata = ObjectMeta { name: Some(self.name.clone()), ..ObjectMeta::default() };
            let mut lease = existing.unwrap_or(Lease { metadata, spec: None });
            let (spec, now) = (lease.spec.get_or_insert_default(), Some(MicroTime(Timestamp::now())));
            if spec.holder_identity.replace(self.identity.clone()).as_ref() != Some(&self.identity) {
                spec.acquire_time.clone_from(&now);
                spec.lease_transitions = Some(spec.lease_transitions.map_or(0, |count| count + 1));
            }
            (spec.renew_time, spec.lease_duration_seconds) = (now, Some(LEASE_SECONDS.into()));
            match lease.metadata.resource_version {
                Some(_) => self.api.replace(&self.name, &PostParams::default(), &lease).await?,
                None => self.api.create(&PostParams::default(), &lease).await?,
            };
            Ok::<_, kube::Error>(true)
        };
        let won = tokio::time::timeout(CALL_TIMEOUT, attempt).await??;
        if won {
            *self.term_ends.lock() = Some(began + TERM);
        }
        Ok(won)
    }
}

fn holder(lease: &Lease) -> &str {
    lease.spec.as_ref().and_then(|spec| spec.holder_identity.as_deref()).unwrap_or_default()
}
