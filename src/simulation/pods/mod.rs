//! The nodes and pods of one cluster, second by second, with a truth about them that the operator does not see.

mod apps;
mod nodes;
mod state;
mod view;

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use gke_emulator::Gke;
use jiff::Timestamp;

pub use self::state::{App, Controller, Effect, Flaw, Pods, SLOW_START};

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
            draining: BTreeMap::new(),
            last_outage: None,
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

    /// For a trace: the app that has the flaw, or else every app.
    pub fn describe(&self) -> String {
        let pod = |pod: &state::Pod| {
            let node = self.nodes.iter().find(|node| Some(node.id) == pod.node);
            let place = node.map(|node| format!(" on {}{}/1.{}", node.pool, node.id, node.image.version.minor));
            format!("{} {:?}{}", pod.id, pod.state, place.unwrap_or_default())
        };
        let app = |index: usize| {
            let pods: Vec<_> = self.apps[index].pods.iter().map(pod).collect();
            format!("app-{index}: {}; {} blows. ", pods.join(", "), self.apps[index].blows.len())
        };
        (0..self.apps.len()).filter(|index| self.flaw.as_ref().is_none_or(|flaw| flaw.app == *index)).map(app).collect()
    }

    fn id(&mut self) -> u32 {
        self.next_id += 1;
        self.next_id
    }
}
