//! Our own calls to GKE, about the one cluster of the run.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use reqwest::Method;
use serde_json::{Value, json};

use crate::{
    Options,
    proxy::Proxy,
    recording::{Exchange, concerns, items},
};

/// The longest that one operation may take.
const TIMEOUT: Duration = Duration::from_mins(45);

pub struct Google<'a> {
    pub proxy: Proxy,
    pub options: &'a Options,
    pub name: &'a str,
    /// This and the next are paths in the API.
    pub location: String,
    pub cluster: String,
    interrupted: Arc<AtomicBool>,
}

impl<'a> Google<'a> {
    pub fn new(proxy: Proxy, options: &'a Options, name: &'a str, interrupted: Arc<AtomicBool>) -> Self {
        let location = format!("projects/{}/locations/{}", options.project, options.zone);
        Self { proxy, options, name, cluster: format!("{location}/clusters/{name}"), location, interrupted }
    }

    pub fn pool(&self, name: &str) -> String {
        format!("{}/nodePools/{name}", self.cluster)
    }

    pub fn try_get(&self, path: &str) -> Result<Exchange> {
        self.proxy.call(Method::GET, path, Value::Null)
    }

    pub fn get(&self, path: &str) -> Result<Value> {
        self.try_get(path)?.accepted()
    }

    pub fn post(&self, path: &str, body: Value) -> Result<Exchange> {
        self.check_interrupt()?;
        self.proxy.call(Method::POST, path, body)
    }

    pub fn put(&self, path: &str, body: Value) -> Result<Exchange> {
        self.check_interrupt()?;
        self.proxy.call(Method::PUT, path, body)
    }

    pub fn delete(&self, path: &str) -> Result<Exchange> {
        self.check_interrupt()?;
        self.proxy.call(Method::DELETE, path, Value::Null)
    }

    pub fn update_cluster(&self, update: Value) -> Result<Exchange> {
        self.put(&self.cluster, Value::from_iter([("update", update)]))
    }

    /// A pool with no nodes, which costs nothing.
    pub fn create_pool(&self, name: &str, mut pool: Value) -> Result<Exchange> {
        pool["name"] = name.into();
        self.post(&format!("{}/nodePools", self.cluster), json!({"nodePool": pool}))
    }

    pub fn operations(&self) -> Result<Vec<Value>> {
        let list = self.get(&format!("{}/operations", self.location))?;
        Ok(items(&list["operations"]).iter().filter(|it| concerns(it, self.name)).cloned().collect())
    }

    /// The operation as it is now.
    pub fn refresh(&self, operation: &Value) -> Result<Value> {
        self.get(&format!("{}/operations/{}", self.location, operation["name"].as_str().unwrap_or_default()))
    }

    /// Waits until no operation runs on the cluster, GKE's own included.
    pub fn settle(&self) -> Result<()> {
        self.wait_for("the cluster's operations to end", || {
            Ok(self.operations()?.iter().all(|it| it["status"] == "DONE").then_some(()))
        })
    }

    /// Waits for the operation that a call started, which must succeed.
    pub fn finish(&self, call: Exchange) -> Result<()> {
        let operation = call.accepted()?;
        self.settle()?;
        let failure = &self.refresh(&operation)?["error"];
        ensure!(failure.is_null(), "the operation failed: {}", failure["message"]);
        Ok(())
    }

    pub fn wait_for<T>(&self, what: &str, mut look: impl FnMut() -> Result<Option<T>>) -> Result<T> {
        self.poll(what, || self.check_interrupt().and_then(|()| look()))
    }

    fn poll<T>(&self, what: &str, mut look: impl FnMut() -> Result<Option<T>>) -> Result<T> {
        let began = Instant::now();
        loop {
            if let Some(found) = look()? {
                return Ok(found);
            }
            ensure!(began.elapsed() < TIMEOUT, "gave up waiting for {what}");
            std::thread::sleep(self.options.poll_interval.unsigned_abs());
        }
    }

    pub fn check_interrupt(&self) -> Result<()> {
        ensure!(!self.interrupted.load(Ordering::Relaxed), "interrupted");
        Ok(())
    }

    /// Deletes the cluster if it may exist, whatever state the run left it in. That can outlast a token.
    pub fn clean_up(&self, log_in: &dyn Fn() -> Result<()>) -> Result<()> {
        if !self.proxy.exchanges().iter().any(|it| it.method == "GET" && it.url.ends_with(&self.cluster)) {
            // The operator reads a cluster before it creates one.
            return Ok(());
        }
        self.poll("the cluster's deletion", || {
            let mut cluster = self.try_get(&self.cluster);
            if cluster.as_ref().is_ok_and(|answer| answer.status == 401) {
                log_in()?;
                cluster = self.try_get(&self.cluster);
            }
            let Ok(cluster) = cluster else { return Ok(None) };
            match cluster.status {
                404 => return Ok(Some(())),
                401 | 403 => return cluster.accepted().map(|_| None),
                _ => {}
            }
            let running: Vec<_> = self.operations().into_iter().flatten().filter(|it| it["status"] != "DONE").collect();
            // Whatever fails here is tried again at the next look, unless we may not delete at all.
            for roll in running.iter().filter(|it| it["operationType"] == "UPGRADE_NODES" && it["status"] != "ABORTING")
            {
                let path = format!("{}/operations/{}:cancel", self.location, roll["name"].as_str().unwrap_or_default());
                self.proxy.call(Method::POST, &path, json!({})).ok();
            }
            if running.is_empty() {
                let answer = self.proxy.call(Method::DELETE, &self.cluster, Value::Null);
                answer.ok().filter(|it| it.status == 403).map(Exchange::accepted).transpose()?;
            }
            Ok(None)
        })
    }
}
