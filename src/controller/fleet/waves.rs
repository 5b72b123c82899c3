//! Finds the clusters that bear on one cluster's upgrades: those of earlier waves, those beside it, and those that have failed.

use std::{
    collections::{BTreeMap, HashMap, VecDeque},
    sync::Arc,
    time::Duration,
};

use jiff::Timestamp;
use kube::{
    api::ListParams,
    core::{Expression, Selector, SelectorExt},
};
use parking_lot::Mutex;
use tokio::{sync::OnceCell, time::Instant};

use super::tenants::Tenant;
use crate::{
    api::After,
    controller::kube::{
        cache::CachedCluster,
        cached_object::{CachedObject, Key},
        client::KubeClient,
    },
    model::{Peer, Wave},
    reconcile::environment::Error,
    settings::Kind,
    text,
};

pub struct Waves<'a> {
    pub kube: &'a KubeClient,
    pub tenant: &'a Tenant,
    pub other_shards: Option<&'a OtherShards>,
}

/// Other shards' clusters are not in the cache. A wave's clusters all ask for the same ones, and so share each list.
pub struct OtherShards {
    lifetime: Duration,
    /// By namespace and selector.
    listings: Mutex<HashMap<(String, String), Arc<Listing>>>,
}

type Listing = OnceCell<(Instant, Vec<CachedCluster>)>;

impl OtherShards {
    pub fn new(drift_interval: Duration) -> Self {
        Self { lifetime: (drift_interval / 2).min(Duration::from_secs(5)), listings: Mutex::default() }
    }

    async fn list(&self, kube: &KubeClient, namespace: &str, selector: &Selector) -> Result<Vec<CachedCluster>, Error> {
        let listing = {
            let mut listings = self.listings.lock();
            listings.retain(|_, listing| listing.get().is_none_or(|(at, _)| at.elapsed() < self.lifetime));
            listings.entry((namespace.to_owned(), selector.to_string())).or_default().clone()
        };
        let facts = |object| {
            let mut entry = CachedObject::cluster(object);
            entry.body = None;
            Some(Arc::new(entry))
        };
        let read = async || {
            let clusters =
                kube.list(Kind::Cluster, Some(namespace), ListParams::default().labels_from(selector), facts).await?;
            Ok::<_, Error>((Instant::now(), clusters))
        };
        Ok(listing.get_or_try_init(read).await?.1.clone())
    }
}

impl Waves<'_> {
    pub async fn before(&self, cluster: &Key, after: &After) -> Result<Wave, Error> {
        let first = self.select(&cluster.namespace, after).await?;
        let peers = first.iter().map(|entry| entry.facts.peer.clone()).collect();
        let mut upstream = Vec::new();
        // The clusters of a wave share a selector, so each selector is followed once.
        let mut followed = vec![(cluster.namespace.clone(), after.clone())];
        let mut pending = VecDeque::from([(vec![cluster.to_string()], first)]);
        while let Some((path, selected)) = pending.pop_front() {
            for entry in selected {
                let key = Key::of(&entry.metadata);
                let path = || path.iter().cloned().chain([key.to_string()]).collect();
                if key == *cluster {
                    return Ok(Wave { peers, upstream, cycle: Some(path()), queue: None });
                }
                let is_new = |after: &&After| {
                    !followed.iter().any(|(namespace, seen)| *namespace == key.namespace && seen == *after)
                };
                if let Some(after) = entry.facts.after.as_ref().filter(is_new) {
                    followed.push((key.namespace.clone(), after.clone()));
                    let earlier = self.select(&key.namespace, after).await?;
                    upstream.extend(earlier.iter().map(|entry| entry.facts.peer.clone()));
                    pending.push_back((path(), earlier));
                }
            }
        }
        Ok(Wave { peers, upstream, cycle: None, queue: None })
    }

    /// The other clusters that come after `earlier`, which is one of the wave before `cluster`.
    pub async fn beside(&self, cluster: &Key, earlier: &str) -> Result<Vec<Peer>, Error> {
        let Some(key) = Key::parse(earlier) else { return Ok(Vec::new()) };
        let mut all = self.kube.cache.clusters();
        all.extend(self.of_other_shards(&cluster.namespace).await?);
        if key.namespace != cluster.namespace {
            all.extend(self.of_other_shards(&key.namespace).await?);
        }
        let earlier = all.iter().find(|entry| entry.facts.peer.name == earlier);
        let labels = earlier.and_then(|entry| entry.metadata.labels.clone()).unwrap_or_default();
        let comes_after = |entry: &&CachedCluster| {
            let (own, Some(after)) = (Key::of(&entry.metadata), &entry.facts.after) else { return false };
            let looks_there = if after.namespaces.is_empty() {
                own.namespace == key.namespace
            } else {
                after.namespaces.contains(&key.namespace)
            };
            own != *cluster
                && looks_there
                && self.tenant.has_namespace(&own.namespace)
                && after.cluster_selector.to_selector().matches(&labels)
        };
        Ok(all.iter().filter(comes_after).map(|entry| entry.facts.peer.clone()).collect())
    }

    /// The namespace's other clusters where an upgrade has failed, unless `cluster` is in a wave before theirs, and one of
    /// those where that is not known yet, if the end of the wait for it `is_ahead`.
    pub async fn failed_around(&self, cluster: &Key, is_ahead: impl Fn(Timestamp) -> bool) -> Result<Vec<Peer>, Error> {
        let mut failed = self.kube.cache.failed_clusters(&cluster.namespace);
        let elsewhere = self.of_other_shards(&cluster.namespace).await?;
        let is_awaited = |entry: &&CachedCluster| entry.facts.peer.awaited_until.is_some_and(&is_ahead);
        let unread = self.kube.cache.find_unread_beside(cluster, is_awaited);
        let unread = unread.or_else(|| elsewhere.iter().find(is_awaited).cloned());
        let mut found: Vec<_> = unread.iter().map(|entry| entry.facts.peer.clone()).collect();
        failed.extend(elsewhere.into_iter().filter(|entry| !entry.facts.peer.failed_from.is_empty()));
        let name = cluster.to_string();
        for entry in failed.iter().filter(|entry| entry.facts.peer.name != name) {
            let before = match &entry.facts.after {
                Some(after) => self.before(&Key::of(&entry.metadata), after).await?,
                None => Wave::default(),
            };
            if before.peers.iter().chain(&before.upstream).all(|earlier| earlier.name != name) {
                found.push(entry.facts.peer.clone());
            }
        }
        Ok(found)
    }

    /// A namespace's clusters that are not in the cache.
    async fn of_other_shards(&self, namespace: &str) -> Result<Vec<CachedCluster>, Error> {
        let Some(shards) = self.other_shards else { return Ok(Vec::new()) };
        let mut listed = shards.list(self.kube, namespace, &Selector::default()).await?;
        listed.retain(|entry| self.kube.cache.cluster(&Key::of(&entry.metadata)).is_none());
        Ok(listed)
    }

    async fn select(&self, home: &str, after: &After) -> Result<Vec<CachedCluster>, Error> {
        let named = after.namespaces.iter().map(String::as_str).chain(after.namespaces.is_empty().then_some(home));
        let in_scope = |namespace: &&str| self.kube.scope.as_deref().is_none_or(|scope| scope == *namespace);
        let namespaces: Vec<_> = named
            .filter(in_scope)
            .filter(|namespace| self.tenant.has_namespace(namespace) && text::is_object_name(namespace))
            .collect();
        let mut found = Vec::new();
        match self.other_shards {
            None => found = self.kube.cache.clusters(),
            Some(shards) => {
                for namespace in &namespaces {
                    found.extend(shards.list(self.kube, namespace, &narrowing(after)).await?);
                }
            }
        }
        let (selector, no_labels) = (after.cluster_selector.to_selector(), BTreeMap::new());
        found.retain(|entry| {
            namespaces.contains(&entry.metadata.namespace.as_deref().unwrap_or_default())
                && selector.matches(entry.metadata.labels.as_ref().unwrap_or(&no_labels))
        });
        Ok(found)
    }
}

fn is_label_value(text: &str) -> bool {
    text.len() <= 63
        && text.split(['-', '_', '.']).all(|part| !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric()))
}

fn is_label_key(key: &str) -> bool {
    key.split_once('/')
        .map_or(is_label_value(key), |(domain, name)| text::is_object_name(domain) && is_label_value(name))
}

/// As much of the selector as the API server is sure to take. The whole of it is applied afterwards.
fn narrowing(after: &After) -> Selector {
    let is_safe = |expression: &Expression| matches!(expression, Expression::In(key, values) if is_label_key(key) && !values.is_empty() && values.iter().all(|value| is_label_value(value)));
    after.cluster_selector.to_selector().into_iter().filter(is_safe).collect()
}
