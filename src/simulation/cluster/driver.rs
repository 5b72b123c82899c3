//! Plays a history. A reconcile runs only when the real controller would be woken, so that a lost wake-up shows.

use std::{cell::RefCell, collections::BTreeSet};

use futures::FutureExt;
use gke_emulator::{Calls, Durations, Version};
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    environment::{Faults, Simulated, State},
    happenings::happen,
    history::{CLUSTER, Event, Happening, History, Setup},
};
use crate::{
    api::{GkeCluster, GkeNodePool},
    model::{ClusterObjects, Installation},
    reconcile::{self, Requeue, SlotNeed},
    simulation::{
        checker,
        facts::Facts,
        objects::{CLUSTERS, Name, Objects, POOLS, all, is, is_deleted, merge, message, name_of, reason},
        world::{LOCATION, Violation, World, require},
    },
    text,
};

/// Stands for `--drift-interval`, but longer, to keep histories short.
const POLL: SignedDuration = SignedDuration::from_mins(11);
const MAX_RECONCILES: u32 = 600;
/// A cluster that is being verified is read every few seconds, each time in a reconcile of its own.
const MAX_READS: u32 = 2000;

pub struct Driver {
    environment: Simulated,
    pub next: Requeue,
    /// When the next reconcile is due.
    due: Option<Timestamp>,
    /// GKE's operations, begun and ended, when the last reconcile began to read.
    seen: (usize, usize),
    cache_lags: bool,
    /// The objects as a lagging cache shows them to the next reconcile.
    stale_view: Option<Objects>,
    reconciles: u32,
}

pub fn key(name: &str) -> Name {
    (if name == CLUSTER { CLUSTERS } else { POOLS }, name.to_owned())
}

/// Returns how the history ended, and the kinds of step that it took.
pub fn run(history: &History, trace: bool) -> Result<(&'static str, BTreeSet<u8>), Violation> {
    let mut driver = Driver::new(&history.setup, trace);
    for (pause, event) in &history.events {
        driver.wait(*pause)?;
        driver.apply(event);
    }
    driver.calm_down();

    driver.come_to_rest()?;
    // Like any gate, a stop made in GKE leaves an object Ready if no spec demands the roll. Lifted, the nodes must converge.
    // So must they after a cancel in GKE, and after a stop that follows from the exclusion once the status is lost.
    let has_lost_status = driver.world().facts.of(CLUSTER).forgetful;
    let has_a_cancel = history.events.iter().any(|(_, event)| matches!(event, Event::Gke(Happening::CancelRoll)));
    let awaits_a_decision = |object: &Value| {
        let conditions = object["status"]["conditions"].to_string();
        (is(object, "Ready") && conditions.contains("UpgradeHalted"))
            || (has_lost_status && conditions.contains("exclusion suggests"))
            || (has_a_cancel && object["status"]["failures"].to_string().contains("UpgradeHalted"))
    };
    if driver.world().api.objects.values().any(|object| awaits_a_decision(object)) && driver.object(CLUSTER).is_some() {
        driver.apply(&Event::Retry("live.retry"));
        driver.come_to_rest()?;
    }
    // A new object that would shrink or replace its pool needs approval under any policy.
    for _ in 0..3 {
        if !driver.world().awaiting_approval().is_empty() {
            driver.apply(&Event::Annotate(CLUSTER, "approve", None));
            driver.apply(&Event::Annotate(CLUSTER, "live.approve", None));
            driver.come_to_rest()?;
            driver.apply(&Event::NamePlan { annotation: "approve", by_version: false });
            driver.come_to_rest()?;
        }
    }
    checker::check_at_rest(driver.world())?;
    let (ending, is_held) = match driver.object(CLUSTER) {
        None => ("Deleted", false),
        Some(cluster) if is(cluster, "Ready") => ("Ready", false),
        Some(cluster) => (
            if is(cluster, "Stalled") { "Stalled" } else { "Waiting for a pool" },
            !cluster["spec"]["maintenancePolicy"].is_null()
                || cluster["status"]["failures"].to_string().contains("UpgradeHalted"),
        ),
    };
    if driver.next.deadline.is_none() {
        if ending == "Ready" {
            driver.world().now += SignedDuration::from_hours(7);
        } else if is_held {
            // A step that is still held may have come to wait for a window as well, or have ceased to be a new object's
            // claim, and the plan would say so.
            driver.reconcile()?;
        }
        let writes = driver.state().writes;
        driver.reconcile()?;
        require(driver.state().writes == writes, "nothing is written at rest", || format!("after {ending}"))?;
    }
    Ok((ending, std::mem::take(&mut driver.state().actions)))
}

impl Driver {
    pub fn new(setup: &Setup, trace: bool) -> Self {
        let installation = Installation::default();
        let facts = Facts { grace_period: installation.grace_period, ..Facts::default() };
        let mut world = World::new(Durations::realistic(), setup.switches.clone(), facts, trace);
        if let Some(existing) = &setup.existing {
            world.gke.seed_cluster("p", LOCATION, existing.clone()).unwrap();
        }
        let state = State { world, faults: Faults::default(), writes: 0, actions: BTreeSet::new() };
        Self {
            environment: Simulated { state: RefCell::new(state), installation },
            next: Requeue::default(),
            due: None,
            seen: (0, 0),
            cache_lags: false,
            stale_view: None,
            reconciles: 0,
        }
    }

    fn state(&mut self) -> &mut State {
        self.environment.state.get_mut()
    }

    pub fn world(&mut self) -> &mut World {
        &mut self.state().world
    }

    pub fn object(&mut self, name: &str) -> Option<&Value> {
        self.world().api.objects.get(&key(name)).map(AsRef::as_ref)
    }

    fn operations(&mut self) -> (usize, usize) {
        let operations = self.world().gke.operations();
        (operations.len(), operations.iter().filter(|operation| operation.is_done()).count())
    }

    /// A refused request is retried for ever, so rest is a run of reconciles in which GKE does nothing.
    fn come_to_rest(&mut self) -> Result<(), Violation> {
        let mut idle_reconciles = 0;
        loop {
            let reads = self.world().facts.of(CLUSTER).workloads.reads;
            let enough = if self.next.deadline.is_some() { 16 } else { 3 };
            let at_rest = idle_reconciles >= enough && self.world().gke.next_event_time().is_none();
            if at_rest || !self.step(Timestamp::MAX)? {
                return Ok(());
            }
            let steps = self.object(CLUSTER).and_then(|cluster| cluster["status"]["plan"]["steps"].as_array());
            // Pre-flight looks again and again while a step waits for its time to come.
            let waits_for_a_time = steps
                .into_iter()
                .flatten()
                .any(|step| matches!(step["waitingReason"].as_str(), Some("WaitingForWindow" | "WaitingForSoak")));
            let is_checking = waits_for_a_time && self.world().facts.of(CLUSTER).workloads.reads > reads;
            idle_reconciles = if self.world().gke.is_idle() { idle_reconciles + u32::from(!is_checking) } else { 0 };
            if idle_reconciles >= 3 {
                // More polls would show the same.
                self.due = self.next.deadline;
            }
        }
    }

    /// Lets time go by, with the reconciles that fall due in it.
    pub fn wait(&mut self, seconds: i64) -> Result<(), Violation> {
        let until = self.world().now + SignedDuration::from_secs(seconds);
        while seconds > 0 && self.step(until)? {}
        self.world().advance(until);
        Ok(())
    }

    /// Runs the next reconcile that is due by `limit`, if there is one.
    fn step(&mut self, limit: Timestamp) -> Result<bool, Violation> {
        while self.operations() == self.seen {
            let due = self.due.filter(|due| *due <= limit);
            let world = self.world();
            match (world.gke.next_event_time().filter(|event| *event <= due.unwrap_or(limit)), due) {
                (Some(event), _) => world.advance(event),
                (None, Some(due)) => {
                    world.advance(due);
                    break;
                }
                (None, None) => return Ok(false),
            }
        }
        self.reconcile().map(|()| true)
    }

    fn reconcile(&mut self) -> Result<(), Violation> {
        self.reconciles += 1;
        if self.reconciles > MAX_RECONCILES + self.world().facts.of(CLUSTER).workloads.reads.min(MAX_READS) {
            return Err(("4: the operator comes to rest", format!("still busy after {MAX_RECONCILES} reconciles")));
        }
        let ((_, ended), stale_view) = (self.operations(), self.stale_view.take());
        let world = self.world();
        // Two things never happen at the very same instant.
        world.advance(world.now + SignedDuration::from_millis(10));
        world.facts.cache_is_stale_until = stale_view.is_some().then_some(Timestamp::MAX);
        let count = world.api.objects.len();
        let objects = decode(stale_view.as_ref().unwrap_or(&world.api.objects));
        let outcome = objects.map(|objects| reconcile::reconcile(&self.environment, objects).now_or_never());
        self.seen = (self.operations().0, ended);

        let world = &mut self.environment.state.get_mut().world;
        world.say(|| match &outcome {
            Some(Some(Ok(_))) => format!("reconcile: {}", summary(&world.api.objects)),
            Some(Some(Err(error))) => format!("reconcile failed: {error}"),
            Some(None) => "the process died".to_owned(),
            None => "there is no GkeCluster".to_owned(),
        });
        if let (Some(None), Some(pods)) = (&outcome, &mut world.pods) {
            pods.listed = world.now;
        }
        // The real cache catches up and tells of objects that went, and the drift poller sees what a reconcile could not.
        let mut again = stale_view.is_some() || world.api.objects.len() != count || world.has_changed_unseen(CLUSTER);
        let facts = world.facts.of_mut(CLUSTER);
        (facts.unseen_until, facts.read_failed_until, world.facts.cache_is_stale_until) = (None, None, None);
        self.next = match outcome {
            Some(Some(Ok(next))) => next,
            failed => {
                again |= failed.is_some();
                Requeue::default()
            }
        };
        if world.api.get(CLUSTERS, CLUSTER).is_none() {
            // As the controller for orphaned pools does.
            world.api.objects.retain(|_, pool| !is_deleted(pool));
        }
        let poll = self.next.polls.then(|| world.now + POLL);
        self.due = [self.next.deadline, poll, again.then_some(world.now)].into_iter().flatten().min();
        world.violation.take().map_or(Ok(()), Err)
    }

    pub fn apply(&mut self, event: &Event) {
        let State { world, faults, .. } = self.environment.state.get_mut();
        world.say(|| format!("{event:?}"));
        let (now, before) = (world.now, self.cache_lags.then(|| world.api.objects.clone()));
        let mut wakes = true;
        match *event {
            Event::Edit(..) if world.facts.uninstalling => {}
            Event::Edit(name, ref spec) => apply_spec(world, name, spec),
            Event::Delete(name) => world.confirm_and_delete(&key(name)),
            Event::DeleteUnconfirmed(name) => world.api.delete(&key(name), now),
            Event::Annotate(name, annotation, value) => world.annotate(&key(name), annotation, value),
            Event::NamePlan { annotation, by_version } => world.name_plan(CLUSTER, annotation, by_version),
            Event::NameVersion(name, annotation) => {
                let Some(live) = world.gke.cluster(CLUSTER) else { return };
                world.annotate(&key(name), annotation, Some(&live.version.to_string()));
            }
            Event::Downgrade(name, to) => world.downgrade(&key(name), to),
            Event::Retry(annotation) => {
                world.facts.seen_running.clear();
                world.facts.of_mut(CLUSTER).repeats_allowed += 1;
                world.annotate(&key(CLUSTER), annotation, Some(&format!("{now}{}", self.reconciles)));
            }
            Event::Restore => restore(world),
            Event::Uninstall => {
                world.facts.uninstalling = true;
                world.api.objects.clone().keys().for_each(|name| world.api.delete(name, now));
            }
            Event::Peer(version) => world.facts.peer = Some((Version::parse(version).unwrap(), now)),
            Event::FleetBusy(busy) => {
                (world.facts.slots_are_taken, wakes) = (busy, self.next.rollout_slot == SlotNeed::Awaits);
            }
            Event::Gke(ref happening) => {
                happen(world, happening);
                wakes = match happening {
                    Happening::Withdraw(_) | Happening::Offer(_) => self.next.follows_versions,
                    Happening::FailNext(..) | Happening::Stockout(true) => false,
                    _ => true,
                };
            }
            _ => {
                self.cache_lags |= matches!(event, Event::StaleCache);
                return arm(world, faults, event);
            }
        }
        if matches!(event, Event::Edit(..) | Event::Delete(_) | Event::DeleteUnconfirmed(_) | Event::Annotate(..))
            && before.is_some()
        {
            (self.stale_view, self.cache_lags) = (self.stale_view.take().or(before), false);
        }
        if wakes {
            self.due = Some(now);
        }
    }

    /// Faults stop, and people open the gates that only they can open.
    fn calm_down(&mut self) {
        self.state().faults = Faults::default();
        self.world().gke.clear_faults();
        self.apply(&Event::BreakWebhook(false));
        let spec = self.object(CLUSTER).map(|cluster| cluster["spec"].clone()).unwrap_or_default();
        if !spec["rollout"]["after"].is_null() {
            self.apply(&Event::Peer("1.36.9-gke.1"));
        }
        self.apply(&Event::FleetBusy(false));
        // The end of a stockout can change a pool's status, which the drift poller would see.
        let has_failed = self.world().gke.operations().iter().any(|operation| operation.error().is_some());
        if self.world().open_gates() || has_failed {
            self.due = Some(self.world().now);
        }
    }
}

/// Creates the object if need be.
fn apply_spec(world: &mut World, name: &str, spec: &Value) {
    let mut patch = json!({"spec": spec});
    if !world.api.objects.contains_key(&key(name)) {
        let required = if name == CLUSTER {
            world.facts.lose_status(CLUSTER);
            // A history switches on the checks that it is about.
            json!({"project": "p", "location": LOCATION, "rollout": {"preflight": {"enabled": false}, "verify": {"enabled": false}}})
        } else {
            json!({"clusterRef": {"name": CLUSTER}})
        };
        patch["spec"] = required;
        merge(&mut patch["spec"], spec);
    }
    world.api.apply(&key(name), &patch, world.now);
}

fn restore(world: &mut World) {
    world.facts.lose_status(CLUSTER);
    for name in world.api.objects.clone().keys() {
        let uid = format!("uid-{}", world.api.log.len());
        world.api.update(name, world.now, |object| {
            (object["metadata"]["uid"], object["status"]) = (uid.into(), json!({"observedGeneration": -1}));
        });
    }
}

/// Sets up a fault that wakes no reconcile.
fn arm(world: &mut World, faults: &mut Faults, event: &Event) {
    let (now, workloads) = (world.now, &mut world.facts.of_mut(CLUSTER).workloads);
    match *event {
        Event::MidReconcile(ref happening) => faults.mid_reconcile = Some(happening.clone()),
        Event::FailCalls { writes, ref fault, count } => {
            world.gke.inject(if writes { Calls::writes() } else { Calls::reads() }, fault.clone(), count);
        }
        Event::Crash(half_steps) => faults.crash_in = Some(half_steps),
        Event::StaleList => faults.stale_list = true,
        Event::SlowReads(count) => faults.slow_reads = count,
        Event::BreakWebhook(is_broken) => workloads.webhook_broken_since = is_broken.then_some(now),
        Event::Unreadable(seconds) => workloads.outages.push((now, now + SignedDuration::from_secs(seconds))),
        _ => {}
    }
}

fn decode(objects: &Objects) -> Option<ClusterObjects> {
    let cluster = GkeCluster::deserialize(&**objects.get(&key(CLUSTER))?).unwrap().into();
    let pools = all(objects, POOLS).map(|pool| GkeNodePool::deserialize(pool).unwrap().into()).collect();
    Some(ClusterObjects { cluster, pools })
}

fn summary(objects: &Objects) -> String {
    let line =
        |object: &Value| format!("{}={} ({})", name_of(object), reason(object), text::clip(message(object), 330));
    text::list(objects.values().map(|object| line(object)))
}
