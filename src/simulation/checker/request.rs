//! A write to GKE, at the moment when it is sent.

use gke_emulator::{Cluster, Pool, Request, Version};
use jiff::Timestamp;
use serde_json::Value;

use crate::simulation::{
    objects::{Objects, has_annotation},
    world::World,
};

/// `Err` has the name of the rule that is broken.
pub type Verdict = Result<(), &'static str>;

pub fn holds(condition: bool, rule: &'static str) -> Verdict {
    condition.then_some(()).ok_or(rule)
}

/// One way to account for a request: these objects, and this GkeCluster among them as its sender.
pub struct Write<'a> {
    pub world: &'a World,
    pub request: &'a Request,
    pub objects: &'a Objects,
    pub cluster: &'a Value,
    pub live: &'a Cluster,
    /// The name of the pool that it acts on, which may not exist yet.
    pub pool_name: Option<&'a str>,
    /// The object that manages that pool.
    pub object: Option<&'a Value>,
}

impl Write<'_> {
    pub fn name(&self) -> &str {
        self.live.name.short()
    }

    pub fn pool(&self) -> Option<&Pool> {
        self.live.pool(self.pool_name?)
    }

    pub fn sent_version(&self) -> Option<Version> {
        let body = &self.request.body;
        Version::parse(body["nodeVersion"].as_str().or(body["update"]["desiredMasterVersion"].as_str())?)
    }

    /// The GkeCluster, and the GkeNodePool if there is one.
    pub fn own_objects(&self) -> impl Iterator<Item = &Value> {
        [self.cluster].into_iter().chain(self.object)
    }

    pub fn is_annotated(&self, name: &str) -> bool {
        self.own_objects().any(|object| has_annotation(object, name))
    }

    pub fn has_changed_unseen(&self) -> bool {
        self.world.has_changed_unseen(self.name())
    }

    pub fn is_past_the_grace_period(&self, time: &Value) -> bool {
        let time = time.as_str().and_then(|time| time.parse::<Timestamp>().ok());
        time.is_some_and(|time| self.world.now >= time + self.world.facts.grace_period)
    }
}
