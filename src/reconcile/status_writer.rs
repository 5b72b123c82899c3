//! A reconcile's writes of statuses and Events.

use super::environment::{Environment, Error};
use crate::{
    api::{self, GkeClusterStatus, GkeNodePoolStatus},
    model::{ClusterObjects, Managed},
    plan::Finished,
    report::{self, Event, Report},
    settings::Kind,
};

/// After this many, it is the API server that is at fault, and each further write may take its whole timeout.
const MAX_FAILED_WRITES: u32 = 3;

pub struct StatusWriter<'a, E> {
    env: &'a E,
    /// As last written.
    pub objects: ClusterObjects,
    /// After a request has gone out, an edit of the spec must not cost us the record of it.
    pub has_sent: bool,
    /// The stored memory has moved on, so no later reconcile will raise the queued Events again.
    pub has_stored_intent: bool,
    /// Our operations that this reconcile saw to end.
    pub finished: Vec<Finished>,
    /// The Events that wait for a write of the status, so that a failed write does not repeat them. Each has its
    /// GkeNodePool, if it is not the cluster's.
    events: Vec<(Option<String>, Event)>,
}

impl<'a, E: Environment> StatusWriter<'a, E> {
    pub fn new(env: &'a E, objects: ClusterObjects) -> Self {
        Self { env, objects, has_sent: false, has_stored_intent: false, finished: Vec::new(), events: Vec::new() }
    }

    /// Writes the statuses that differ, and publishes the Events.
    pub async fn write(&mut self, mut report: Report) -> Result<(), Error> {
        self.queue_notices(&mut report);
        let status = report.cluster;
        if self.objects.cluster.object.status.as_ref() != Some(&status) {
            self.write_cluster(status, !self.has_sent).await?;
        }
        self.publish().await;
        // One pool whose status is refused must not leave the others' stale.
        let (mut outcome, mut failures) = (Ok(()), 0);
        for (index, status) in report.pools.into_iter().enumerate() {
            if let Err(error) = self.write_pool(index, status).await {
                (outcome, failures) = (Err(error), failures + 1);
            }
            if failures == MAX_FAILED_WRITES {
                break;
            }
            self.publish().await;
        }
        outcome
    }

    /// Writes what must be on record before a request goes out: each pool's new claim, and the cluster's status.
    ///
    /// It fails if the GkeCluster has changed since it was read.
    pub async fn write_intent(&mut self, mut report: Report) -> Result<(), Error> {
        self.queue_notices(&mut report);
        for (index, status) in report.pools.into_iter().enumerate() {
            let claimed = self.objects.pools[index].object.status.as_ref().and_then(|status| status.claimed);
            self.write_pool(index, status.filter(|status| claimed == Some(false) && status.claimed == Some(true)))
                .await?;
        }
        self.write_cluster(report.cluster, true).await?;
        self.has_stored_intent = true;
        Ok(())
    }

    fn queue_notices(&self, report: &mut Report) {
        if let Some(delivered) = self.env.last_delivered_notice() {
            report::queue_notices(&self.objects, report, &self.finished, delivered, self.env.now());
        } else {
            (report.cluster.notices, report.cluster.announced_stalls) = Default::default();
        }
    }

    async fn write_cluster(&mut self, status: GkeClusterStatus, conditional: bool) -> Result<(), Error> {
        let cluster = &mut self.objects.cluster.object;
        let before = cluster.status.as_ref().map_or(&[][..], |status| &status.conditions);
        let events = [
            report::approval_requested(cluster.status.as_ref(), &status),
            report::transition_event(before, &status.conditions),
        ];
        cluster.status = Some(status);
        let version = self.env.write_cluster_status(cluster, conditional).await?;
        // After any other write, the version may also stand for an edit that we have not seen.
        if conditional {
            cluster.metadata.resource_version = version;
        }
        self.events.extend(events.into_iter().flatten().map(|event| (None, event)));
        Ok(())
    }

    async fn write_pool(&mut self, index: usize, status: Option<GkeNodePoolStatus>) -> Result<(), Error> {
        let pool = &mut self.objects.pools[index].object;
        let Some(status) = status.filter(|status| pool.status.as_ref() != Some(status) && !pool.is_released()) else {
            return Ok(());
        };
        let before = pool.status.as_ref().map_or(&[][..], |status| &status.conditions);
        // The Event of its last step says as much as one for turning Ready would.
        let is_news = api::is_true(before, api::STALLED) || !api::is_true(&status.conditions, api::READY);
        let event = report::transition_event(before, &status.conditions).filter(|_| is_news);
        pool.status = Some(status);
        self.env.write_pool_status(pool, false).await?;
        self.events.extend(event.map(|event| (pool.metadata.name.clone(), event)));
        Ok(())
    }

    /// For the GkeNodePool of this name, or with `None` the cluster.
    pub fn queue(&mut self, pool: Option<&str>, event: Event) {
        self.events.push((pool.map(str::to_owned), event));
    }

    /// Publishes the queued Events, in order.
    pub async fn publish(&mut self) {
        for (name, event) in std::mem::take(&mut self.events) {
            let mut pools = self.objects.pools.iter().map(|pool| &pool.object.metadata);
            match pools.find(|pool| name.is_some() && pool.name == name) {
                Some(pool) => self.env.publish(Kind::Pool, pool, event).await,
                None => self.env.publish(Kind::Cluster, &self.objects.cluster.object.metadata, event).await,
            }
        }
    }
}
