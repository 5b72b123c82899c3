//! The nodes and pods of one cluster, second by second, with a truth about them that the operator does not see.

mod apps;
mod nodes;
mod view;

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use gke_emulator::{Gke, Version};
use jiff::Timestamp;

pub use self::apps::{App, Controller, Effect, Flaw, SLOW_START};
use crate::model::workloads::Departure;

pub struct Pods {
    pub rng: Rng,
    pub now: i64,
    pub nodes: Vec<Node>,
    pub apps: Vec<App>,
    pub flaw: Option<Flaw>,
    /// GKE rebuilds a machine under its old Node object.
    pub reuses_nodes: bool,
    /// The pool that loses a node in the next second.
    pub to_preempt: Option<&'static str>,
    /// By pool: the machine type that the last request has asked for.
    asked_machines: BTreeMap<String, String>,
    /// By the app's position.
    departures: Vec<(usize, Departure)>,
    /// The operator has had no watch from before this.
    pub listed: Timestamp,
    /// The pools whose new nodes, or whose drains, have done harm.
    pub harmful_pools: BTreeSet<String>,
    /// When a node was last replaced.
    pub last_replacement: i64,
    /// The path of the last request that has started an operation on a pool.
    pub last_request: String,
    next_id: u32,
}

/// What a node is made from.
#[derive(Clone, PartialEq)]
pub struct Image {
    pub version: Version,
    pub machine: String,
}

pub struct Node {
    id: u32,
    boot: u32,
    pub pool: String,
    pub image: Image,
    since: i64,
}

impl Pods {
    /// Gives each of the cluster's pools three nodes.
    pub fn new(gke: &Gke, cluster: &str, now: Timestamp, rng: Rng, apps: Vec<App>) -> Self {
        let mut pods = Self {
            rng,
            // Long enough for every app to have come up, and for those that are broken to show it.
            now: now.as_second() - 200,
            nodes: Vec::new(),
            apps,
            flaw: None,
            reuses_nodes: false,
            to_preempt: None,
            asked_machines: BTreeMap::new(),
            departures: Vec::new(),
            listed: Timestamp::UNIX_EPOCH,
            harmful_pools: BTreeSet::new(),
            last_replacement: 0,
            last_request: String::new(),
            next_id: 0,
        };
        for pool in gke.cluster(cluster).iter().flat_map(|live| &live.pools).flat_map(|pool| [pool; 3]) {
            let node = pods.new_node(&pool.name, nodes::image_of(pool));
            pods.nodes.push(node);
        }
        while pods.now < now.as_second() {
            pods.tick(gke, cluster);
        }
        pods
    }

    /// One second passes.
    pub fn tick(&mut self, gke: &Gke, cluster: &str) {
        self.now += 1;
        self.preempt();
        self.roll(gke, cluster);
        for app in 0..self.apps.len() {
            self.control(app);
        }
        self.departures.retain(|(_, departure)| departure.at > self.now - 180);
    }

    fn id(&mut self) -> u32 {
        self.next_id += 1;
        self.next_id
    }
}
