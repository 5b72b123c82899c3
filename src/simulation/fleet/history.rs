//! Seeded histories of a small fleet.
//!
//! `prod` comes after `dev` in a wave, in one project. `far` is in another. Each has the pools `a` and `b`, and `dev` also
//! one that no object declares.

use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::simulation::{
    objects::{CLUSTERS, Name, POOLS, annotation_key, owner},
    world::LOCATION,
};

pub const FLEET: [&str; 3] = ["dev", "prod", "far"];
pub const GRACE_SECONDS: u64 = 15;

#[derive(Debug, Clone)]
pub struct History {
    pub seed: u64,
    /// Two operators, each with a selector.
    pub sharded: bool,
    /// `--max-concurrent-rollouts 1`.
    pub capped: bool,
    /// `undeclaredPools: Follow`, with each pool `b` pinned a minor behind its control plane.
    pub follows: bool,
    pub events: Vec<(Pause, Event)>,
}

#[derive(Debug, Clone, Copy)]
pub enum Pause {
    Time(Duration),
    /// Until this many of the operator's calls have begun or ended, so that the event falls between two of its awaits.
    Calls(u64),
}

#[derive(Debug, Clone)]
pub enum Event {
    /// Creates the object, unless it exists.
    Create(Name, Value),
    /// Merges this into the object, if it exists.
    Edit(Name, Value),
    Delete(Name),
    /// Sets this annotation to the id of the plan that the cluster's status shows.
    NamePlan(&'static str, &'static str),
    /// Asks for a pool to go down from what it runs.
    Downgrade(Name, &'static str),
    /// A webhook in the cluster loses its backend, or gets it back.
    BreakWebhook(&'static str, bool),
    /// From now on pods crash on nodes of 1.33, or no longer do.
    BadBuild(bool),
    /// Applies a `Delete` pool for the stranger while its project is down, and withdraws it before the outage ends.
    Blind(Duration),
    /// A cluster's objects are lost, and come back without status: the cluster at once, its pools after this long.
    Restore(&'static str, Duration),
    /// Puts something into the cluster's status that a later release, or a broken clock, might.
    Tamper(&'static str),
    /// Writes the first status that was Ready over the present one.
    OldStatus(Name),
    /// Every process dies, and starts again after this long.
    Crash(Duration),
    Fault(Fault),
    Gke(&'static str, Happening),
    /// From now on, for ever.
    Break(Breakage),
}

#[derive(Debug, Clone)]
pub enum Fault {
    LateWatch(&'static str, Duration),
    /// For the next 30 seconds, each read of a cluster takes this long.
    SlowReads(Duration),
    /// The next calls to the API server take this long, before and after they take effect.
    SlowApi(Duration),
    ApiErrors(u32),
    GkeErrors {
        writes: bool,
        status: u16,
        count: u32,
    },
    LostAnswer,
    /// The next create call times out, and takes effect this long afterwards.
    LateCreate(Duration),
}

#[derive(Debug, Clone, Copy)]
pub enum Happening {
    AutoUpgrade,
    Resize,
    Vanish,
    FailOperation,
}

/// What can be wrong with `far`, which must then hurt no other cluster.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Breakage {
    Denied,
    Hangs,
    StatusRefused,
}

pub fn project(cluster: &str) -> &'static str {
    if cluster == "far" { "q" } else { "p" }
}

pub fn cluster(name: &str) -> Name {
    (CLUSTERS, name.to_owned())
}

pub fn pool(cluster: &str, name: &str) -> Name {
    (POOLS, format!("{cluster}-{name}"))
}

pub fn pool_object(cluster: &str, name: &str) -> Value {
    json!({"spec": {"clusterRef": {"name": cluster}, "name": name, "deletionPolicy": "Delete"}})
}

pub fn cluster_object(name: &str) -> Value {
    json!({
        "metadata": {"labels": {"shard": if name == "dev" { "a" } else { "b" }}},
        "spec": {
            "project": project(name), "location": LOCATION, "name": name, "deletionPolicy": "Delete",
            "rollout": {"preflight": {"enabled": false}, "verify": {"enabled": false}},
        },
    })
}

pub fn spec(name: Name, spec: Value) -> Event {
    Event::Edit(name, Value::from_iter([("spec", spec)]))
}

pub fn annotate(name: Name, key: &str, value: &str) -> Event {
    Event::Edit(name, json!({"metadata": {"annotations": {annotation_key(key): value}}}))
}

impl History {
    pub fn generate(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let (sharded, capped, follows) = (rng.u8(..5) == 0, rng.bool(), rng.u8(..4) == 0);
        let mut events = Vec::new();
        for _ in 0..rng.usize(1..=3) {
            let mut episode = episode(&mut rng);
            for _ in 0..rng.usize(0..=2) {
                episode.insert(rng.usize(..=episode.len()), (pause(&mut rng), noise(&mut rng)));
            }
            events.extend(episode);
        }
        if rng.u8(..8) == 0 {
            events = bad_build(&mut rng);
        }
        Self { seed, sharded, capped, follows, events }
    }

    pub fn breaks(&self) -> bool {
        self.events.iter().any(|(_, event)| matches!(event, Event::Break(_)))
    }

    /// The objects at the start, when they match GKE.
    pub fn objects(&self) -> Vec<(Name, Value)> {
        let mut objects = Vec::new();
        for name in FLEET {
            let (mut object, mut a, mut b) = (cluster_object(name), pool_object(name, "a"), pool_object(name, "b"));
            object["metadata"]["labels"]["stage"] = name.into();
            a["spec"]["nodeCount"] = 1.into();
            if name == "prod" {
                object["spec"]["rollout"]["after"] = json!({"clusterSelector": {"matchLabels": {"stage": "dev"}}});
            }
            if self.follows {
                object["spec"]["rollout"]["undeclaredPools"] = "Follow".into();
                b["spec"]["version"] = "1.31".into();
            }
            objects.extend([(cluster(name), object), (pool(name, "a"), a), (pool(name, "b"), b)]);
        }
        objects
    }
}

fn seconds(rng: &mut Rng, most: u64) -> Duration {
    Duration::from_millis(rng.u64(..=most * 1000))
}

fn pause(rng: &mut Rng) -> Pause {
    if rng.bool() { Pause::Calls(rng.u64(1..40)) } else { Pause::Time(seconds(rng, 20)) }
}

#[expect(clippy::too_many_lines, reason = "it is a table, with one short arm for each kind of episode")]
fn episode(rng: &mut Rng) -> Vec<(Pause, Event)> {
    const AT_ONCE: Pause = Pause::Time(Duration::ZERO);
    let (name, first) = (rng.choice(FLEET).unwrap(), pause(rng));
    let upgrade = |name| spec(cluster(name), json!({"version": "1.33"}));
    let around_the_grace = Pause::Time(seconds(rng, 2 * GRACE_SECONDS));
    // Either lets a reconcile go on from objects that have since changed.
    let mut lag = |resource| {
        let faults = [Fault::LateWatch(resource, seconds(rng, 40)), Fault::SlowReads(seconds(rng, 12))];
        Event::Fault(rng.choice(faults).unwrap())
    };
    let (cluster_lag, pool_lag) = (lag(CLUSTERS), lag(POOLS));
    let twin = format!("{name}-twin");
    let mut twin_object = cluster_object(name);
    twin_object["spec"]["adopt"] = true.into();
    twin_object["metadata"]["labels"]["shard"] = rng.choice(["a", "b"]).into();
    if rng.u8(..3) == 0 {
        twin_object["spec"]["project"] = gke_emulator::project_number(project(name)).to_string().into();
    }
    let create_twin = Event::Create(cluster(&twin), twin_object);
    let take_over = |by: &str, from: &str| annotate(cluster(by), "take-over", &owner(from));

    match rng.u8(..20) {
        0 => vec![(first, upgrade("prod")), (AT_ONCE, upgrade("dev")), (AT_ONCE, upgrade("far"))],
        1 => vec![
            (first, Event::Delete(cluster(name))),
            (Pause::Time(seconds(rng, 10)), cluster_lag),
            (around_the_grace, create_twin),
            (pause(rng), take_over(&twin, name)),
        ],
        2 => {
            let home = if rng.bool() { name } else { &twin };
            let heir = Event::Create(pool(home, "heir"), pool_object(home, "a"));
            vec![
                (first, Event::Delete(pool(name, "a"))),
                (pause(rng), pool_lag),
                (AT_ONCE, create_twin),
                (around_the_grace, heir),
            ]
        }
        3 => vec![
            (first, spec(cluster(name), json!({"suspend": true}))),
            (pause(rng), spec(pool(name, "a"), json!({"nodeCount": 3}))),
            (AT_ONCE, Event::Gke(name, Happening::AutoUpgrade)),
            (Pause::Time(seconds(rng, 40)), pool_lag),
            (AT_ONCE, spec(pool(name, "a"), json!({"nodeCount": 5}))),
            (AT_ONCE, spec(pool(name, "b"), json!({"version": "1.31"}))),
            (AT_ONCE, spec(cluster(name), json!({"suspend": false}))),
        ],
        4 => vec![(first, Event::Restore(name, seconds(rng, GRACE_SECONDS - 3)))],
        5 => vec![(first, Event::Blind(seconds(rng, 30)))],
        6 => {
            let new = if rng.bool() {
                (cluster("new"), cluster_object("new"))
            } else {
                (pool(name, "new"), pool_object(name, "new"))
            };
            vec![
                (first, Event::Fault(Fault::LateCreate(seconds(rng, 60)))),
                (AT_ONCE, Event::Create(new.0.clone(), new.1)),
                (Pause::Time(seconds(rng, 40)), Event::Delete(new.0)),
            ]
        }
        7 => {
            let stopped = rng.choice([cluster("dev"), pool("dev", "a")]).unwrap();
            vec![
                (first, upgrade("dev")),
                (
                    Pause::Time(Duration::from_secs(5) + seconds(rng, 15)),
                    annotate(
                        stopped,
                        rng.choice(["cancel", "rollback", "live.cancel", "live.rollback"]).unwrap(),
                        "1.33",
                    ),
                ),
                (pause(rng), spec(pool("dev", "a"), json!({"version": "1.32"}))),
                (pause(rng), spec(pool("dev", "b"), json!({"version": "1.31"}))),
                (Pause::Time(seconds(rng, 200)), upgrade("prod")),
                (Pause::Time(Duration::from_mins(1)), Event::Gke("prod", Happening::Resize)),
            ]
        }
        8 => {
            let breakage = rng.choice([Breakage::Denied, Breakage::Hangs, Breakage::StatusRefused]).unwrap();
            vec![
                (first, upgrade("far")),
                (pause(rng), Event::Break(breakage)),
                (pause(rng), upgrade("dev")),
                (AT_ONCE, upgrade("prod")),
            ]
        }
        9 => vec![
            (first, Event::Gke(name, Happening::Vanish)),
            (pause(rng), Event::Tamper(name)),
            (pause(rng), upgrade(name)),
        ],
        10 => vec![(first, create_twin), (pause(rng), take_over(name, &twin)), (pause(rng), take_over(&twin, name))],
        11 => {
            let overwritten = rng.choice([cluster(name), pool(name, "a")]).unwrap();
            vec![
                (first, spec(cluster(name), json!({"suspend": true}))),
                (AT_ONCE, Event::Gke(name, Happening::Resize)),
                (Pause::Time(seconds(rng, 60)), Event::OldStatus(overwritten)),
                (Pause::Time(Duration::from_mins(2)), upgrade(name)),
            ]
        }
        12 => {
            let moved = Event::Edit(cluster(name), json!({"metadata": {"labels": {"shard": rng.choice(["a", "b"])}}}));
            vec![
                (first, upgrade(name)),
                (pause(rng), moved),
                (pause(rng), spec(pool(name, "a"), json!({"nodeCount": 2}))),
            ]
        }
        13 => {
            let deleted = rng.choice([cluster(name), pool(name, "b")]).unwrap();
            let orphan = spec(deleted.clone(), json!({"deletionPolicy": "Orphan"}));
            let lag = if deleted.0 == CLUSTERS { cluster_lag } else { pool_lag };
            vec![(first, Event::Delete(deleted)), (pause(rng), lag), (around_the_grace, orphan)]
        }
        _ => steered(rng, name, first),
    }
}

/// The clusters are asked for a minor that harms their workloads, one after another. In the end it is mended.
fn bad_build(rng: &mut Rng) -> Vec<(Pause, Event)> {
    let (mut order, at_once) = (FLEET, Pause::Time(Duration::ZERO));
    rng.shuffle(&mut order);
    let verify = json!({"rollout": {"verify": {"enabled": true, "settle": "10s", "timeout": "20s"}}});
    let mut events = vec![(at_once, Event::BadBuild(true))];
    events.extend(FLEET.map(|name| (at_once, spec(cluster(name), verify.clone()))));
    for name in order {
        events.push((Pause::Time(seconds(rng, 900)), spec(cluster(name), json!({"version": "1.33"}))));
        events.extend(rng.bool().then(|| (pause(rng), Event::Crash(seconds(rng, 30)))));
    }
    events.push((Pause::Time(Duration::from_mins(10)), Event::BadBuild(false)));
    events.extend(FLEET.map(|name| (Pause::Time(Duration::from_mins(1)), annotate(cluster(name), "retry", "mended"))));
    events
}

/// A disruptive change, and what people do to let it through or keep it back.
fn steered(rng: &mut Rng, name: &'static str, first: Pause) -> Vec<(Pause, Event)> {
    let upgrade = spec(cluster(name), json!({"version": "1.33"}));
    let replace = spec(pool(name, "a"), json!({"replacement": "CreateBeforeDelete", "config": {"preemptible": true}}));
    let resize_machines = spec(pool(name, "b"), json!({"config": {"machineType": "n2-standard-4"}}));
    let change = rng.choice([upgrade.clone(), upgrade.clone(), replace.clone()]).unwrap();
    let (object, a_while) = (rng.choice([cluster(name), pool(name, "a")]).unwrap(), Pause::Time(seconds(rng, 120)));
    match rng.u8(..6) {
        0 | 1 => vec![
            (first, spec(cluster(name), json!({"rollout": {"approval": "Manual"}}))),
            (pause(rng), change),
            (pause(rng), Event::NamePlan(name, rng.choice(["approve", "live.approve"]).unwrap())),
            (pause(rng), resize_machines),
        ],
        2 => {
            let key = rng.choice(["hold", "live.hold"]).unwrap();
            let release =
                Event::Edit(object.clone(), json!({"metadata": {"annotations": {annotation_key(key): null}}}));
            vec![(first, change), (pause(rng), annotate(object, key, "a sale")), (a_while, release)]
        }
        3 => vec![(first, replace), (pause(rng), rng.choice([upgrade, Event::Delete(object)]).unwrap())],
        4 => {
            vec![(first, upgrade), (a_while, Event::Downgrade(pool(name, "a"), rng.choice(["1.31", "1.32"]).unwrap()))]
        }
        _ => vec![
            (first, spec(cluster(name), json!({"rollout": {"preflight": {"enabled": true}}}))),
            (pause(rng), Event::BreakWebhook(name, true)),
            (a_while, change),
            (a_while, Event::BreakWebhook(name, false)),
        ],
    }
}

fn noise(rng: &mut Rng) -> Event {
    let name = rng.choice(FLEET).unwrap();
    match rng.u8(..10) {
        0 | 1 => Event::Crash(seconds(rng, 30)),
        2 => Event::Fault(Fault::LateWatch(rng.choice([CLUSTERS, POOLS]).unwrap(), seconds(rng, 40))),
        3 => Event::Fault(Fault::SlowReads(seconds(rng, 12))),
        4 => Event::Fault(Fault::SlowApi(seconds(rng, 5))),
        5 => Event::Fault(Fault::ApiErrors(rng.u32(1..6))),
        6 => Event::Fault(Fault::GkeErrors {
            writes: rng.bool(),
            status: rng.choice([429, 503]).unwrap(),
            count: rng.u32(1..8),
        }),
        7 => Event::Fault(Fault::LostAnswer),
        8 => Event::Tamper(name),
        _ => {
            Event::Gke(name, rng.choice([Happening::AutoUpgrade, Happening::Resize, Happening::FailOperation]).unwrap())
        }
    }
}
