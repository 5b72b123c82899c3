//! Delivers `status.notices` to `--notify-url`. It works from the cache, so no reconcile ever waits for the receiver.

use std::{collections::HashMap, sync::Arc, time::Duration};

use backon::{ExponentialBuilder, Retryable};
use futures::{StreamExt, stream};
use parking_lot::Mutex;
use reqwest::{StatusCode, Url, header::CONTENT_TYPE};
use serde_json::{Value, json};

use super::kube::{
    cache::{Cache, CachedCluster},
    cached_object::Key,
};
use crate::api::{GROUP, notice::Notice};

const TIMEOUT: Duration = Duration::from_secs(10);
const RETRIES: ExponentialBuilder =
    ExponentialBuilder::new().with_max_delay(Duration::from_mins(1)).without_max_times();

/// What a chat channel gets: what needs a person, and the end of a rollout.
const FOR_PEOPLE: [&str; 5] = ["approval.needed", "cluster.stalled", "pool.stalled", "step.failed", "rollout.finished"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum NotifyFormat {
    Cloudevents,
    Slack,
}

pub struct Notifier {
    http: reqwest::Client,
    /// A secret, which no log may show.
    url: Url,
    format: NotifyFormat,
    /// The id of each cluster's last notice that has arrived. The next write of its status drops those up to it.
    delivered: Mutex<HashMap<Key, i64>>,
}

impl Notifier {
    pub fn new(url: Url, format: NotifyFormat) -> reqwest::Result<Self> {
        let http = reqwest::Client::builder().timeout(TIMEOUT).redirect(reqwest::redirect::Policy::none()).build()?;
        Ok(Self { http, url, format, delivered: Mutex::default() })
    }

    pub fn last_delivered(&self, cluster: &Key) -> i64 {
        self.delivered.lock().get(cluster).copied().unwrap_or(0)
    }

    pub fn forget(&self, cluster: &Key) {
        self.delivered.lock().remove(cluster);
    }

    pub async fn run(self: Arc<Self>, cache: Arc<Cache>) {
        loop {
            let deliver = || self.deliver_all(&cache);
            // It is tried until it succeeds, so there is no error.
            let _ = deliver.retry(RETRIES).notify(|why, _| tracing::warn!(why, "cannot deliver a notice")).await;
            cache.has_notices.notified().await;
        }
    }

    async fn deliver_all(&self, cache: &Cache) -> Result<(), String> {
        let mut deliveries = Vec::new();
        for cluster in cache.clusters().into_iter().filter(|cluster| !cluster.facts.notices.is_empty()) {
            deliveries.push(self.deliver(cache, cluster));
        }
        let at_once = if self.format == NotifyFormat::Slack { 1 } else { 8 };
        stream::iter(deliveries).buffer_unordered(at_once).collect::<Vec<_>>().await.into_iter().collect()
    }

    /// In order, up to the first that fails.
    async fn deliver(&self, cache: &Cache, cluster: CachedCluster) -> Result<(), String> {
        let key = Key::of(&cluster.metadata);
        let delivered = self.last_delivered(&key);
        let mut is_news = false;
        for notice in cluster.facts.notices.iter().filter(|notice| notice.id > delivered) {
            if self.format != NotifyFormat::Slack || FOR_PEOPLE.contains(&&*notice.type_) {
                self.send(&cluster, notice).await?;
            }
            self.delivered.lock().insert(key.clone(), notice.id);
            is_news = true;
        }
        // Left in status, they would be sent again after a restart. A busy cluster's is soon written anyway.
        if is_news && cache.cluster(&key).is_some_and(|cluster| !cluster.facts.is_busy) {
            cache.cluster_queue.wake(&key);
        }
        Ok(())
    }

    async fn send(&self, cluster: &CachedCluster, notice: &Notice) -> Result<(), String> {
        let (content_type, body) = match self.format {
            NotifyFormat::Cloudevents => ("application/cloudevents+json", cloud_event(cluster, notice)),
            NotifyFormat::Slack => ("application/json", slack_message(cluster, notice)),
        };
        let answer =
            self.http.post(self.url.clone()).header(CONTENT_TYPE, content_type).body(body.to_string()).send().await;
        if self.format == NotifyFormat::Slack {
            // Slack takes one a second.
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        match answer.map_err(|error| format!("{:#}", anyhow::Error::from(error.without_url())))?.status() {
            status if status.is_success() => Ok(()),
            // The fault is this notice's, and it must not hold up the later ones for ever.
            status @ (StatusCode::BAD_REQUEST | StatusCode::PAYLOAD_TOO_LARGE | StatusCode::UNPROCESSABLE_ENTITY) => {
                tracing::warn!(%status, notice = notice.text, "the receiver refuses a notice, which is dropped");
                Ok(())
            }
            status => Err(status.to_string()),
        }
    }
}

fn cloud_event(cluster: &CachedCluster, notice: &Notice) -> Value {
    let (Key { namespace, name }, id) = (Key::of(&cluster.metadata), &cluster.facts.id);
    json!({
        "specversion": "1.0",
        "id": notice.id.to_string(),
        "source": format!("/apis/{GROUP}/v1alpha1/namespaces/{namespace}/gkeclusters/{name}"),
        "type": format!("dev.gke-operator.{}", notice.type_),
        "time": notice.time,
        "datacontenttype": "application/json",
        "data": {
            "namespace": namespace, "name": name, "labels": cluster.metadata.labels.clone().unwrap_or_default(),
            "project": id.project, "location": id.location, "cluster": id.name, "message": notice.text,
        },
    })
}

/// Without `mrkdwn`, and with these three escaped, no text can format, link or mention.
fn slack_message(cluster: &CachedCluster, notice: &Notice) -> Value {
    let text = format!("{}: {}", Key::of(&cluster.metadata), notice.text);
    json!({"text": text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"), "mrkdwn": false})
}
