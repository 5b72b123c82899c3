//! The nodes, the apps and their pods, as they really are.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use gke_emulator::Version;
use jiff::Timestamp;

use crate::model::workloads::{Departure, Incident};

/// In seconds. An app that takes this long has a startup probe.
pub const SLOW_START: i64 = 55;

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
    pub asked_machines: BTreeMap<String, String>,
    /// By the app's position.
    pub departures: Vec<(usize, Departure)>,
    /// The operator has had no watch from before this.
    pub listed: Timestamp,
    /// The pools whose new nodes, or whose drains, have done harm.
    pub harmful_pools: BTreeSet<String>,
    /// By pool: the `boot` of the node that is replaced in the next second, and with what.
    pub draining: BTreeMap<String, (u32, Image)>,
    /// When a roll of the operator's last left an app with no replica, in more than one round.
    pub last_outage: Option<i64>,
    /// When a node was last replaced.
    pub last_replacement: i64,
    /// The path of the last request that has started an operation on a pool.
    pub last_request: String,
    pub next_id: u32,
}

/// What a node is made from.
#[derive(Clone, PartialEq)]
pub struct Image {
    pub version: Version,
    pub machine: String,
}

pub struct Node {
    pub id: u32,
    pub boot: u32,
    pub pool: String,
    pub image: Image,
    pub since: i64,
    pub is_cordoned: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Controller {
    #[default]
    Deployment,
    /// It has no object that is read.
    Custom,
    DaemonSet,
    CronJob,
}

/// What is wrong with some nodes, for one app.
#[derive(Debug, Clone)]
pub struct Flaw {
    pub app: usize,
    /// Else it is the minor 33.
    pub is_of_the_machine: bool,
    pub effect: Effect,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Crashes,
    NeverStarts,
    /// They lack a label that it needs.
    Unschedulable,
    RunsOutOfMemory,
}

#[derive(Debug, Default)]
pub struct App {
    pub controller: Controller,
    /// With `None` it runs in any.
    pub pool: Option<&'static str>,
    pub replicas: usize,
    /// In seconds.
    pub start_time: i64,
    /// Its first replica crashes wherever it runs.
    pub has_a_sick_replica: bool,
    /// An odd one crashes wherever it runs.
    pub template: u16,
    pub deployed: i64,
    pub outage_until: i64,
    pub pods: Vec<Pod>,
    pub incidents: Vec<Incident>,
    pub last_success: Option<i64>,
    /// By replica: the pool that it was drained from, until it is well again, or until when it finds no room.
    pub drained_from: BTreeMap<usize, String>,
    pub no_room_until: BTreeMap<usize, i64>,
    /// Since when the flaw has kept one of its replicas down without a break.
    pub harmed_since: Option<i64>,
    /// Likewise, has kept it off a node, if it is a DaemonSet.
    pub missed_since: Option<i64>,
    /// When the flaw has killed one of its pods, or failed a run.
    pub blows: Vec<i64>,
    /// It has had trouble of its own, which may rightly keep it from being judged.
    pub has_had_trouble: bool,
}

#[derive(Debug)]
pub struct Pod {
    pub id: u32,
    pub slot: usize,
    pub node: Option<u32>,
    pub template: u16,
    pub created: i64,
    pub scheduled: i64,
    pub state: State,
    pub since: i64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    Pending,
    Starting,
    Ready,
    Crashing,
    Stuck,
    /// It runs, and what it needs is down.
    Unready,
}
