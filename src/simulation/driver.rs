//! Plays a history. A reconcile runs only when the real controller would be woken, so that a lost wake-up shows.

use std::{cell::RefCell, collections::BTreeSet};

use futures::FutureExt;
use gke_emulator::{Calls, Config, Durations, Version};
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::{
    history::{CLUSTER, Event, Happening, History, START, Setup},
    liveness,
    state::{Facts, Faults, State},
    store::{NAMESPACE, Store, conditions},
    violation::Violation,
    world::Simulated,
};
use crate::{
    api,
    model::Installation,
    reconcile::{self, Requeue, SlotNeed},
};

/// Stands for `--drift-interval`, but longer, to keep histories short.
const POLL: SignedDuration = SignedDuration::from_mins(11);
const MAX_RECONCILES: u32 = 600;
/// A cluster that is being verified is read every few seconds, each time in a reconcile of its own.
const MAX_READS: u32 = 2000;

pub struct Driver {
    world: Simulated,
    pub next: Requeue,
    /// When the next reconcile is due.
    due: Option<Timestamp>,
    /// GKE's operations, begun and ended, when the last reconcile began to read.
    seen: (usize, usize),
    cache_lags: bool,
    reconciles: u32,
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
    // A new object that would shrink or replace its pool needs approval under any policy.
    for _ in 0..3 {
        if driver.awaits_approval() {
            driver.apply(&Event::Annotate(CLUSTER, "approve", None));
            driver.come_to_rest()?;
            driver.apply(&Event::NamePlan { annotation: "approve", by_version: false });
            driver.come_to_rest()?;
        }
    }
    let ending = liveness::check(driver.state())?;
    if driver.next.deadline.is_none() {
        if ending == "Ready" {
            driver.state().now += SignedDuration::from_hours(7);
        } else if driver.state().store.cluster().is_some_and(|object| !object.spec["maintenancePolicy"].is_null()) {
            // A step that is still held may have come to wait for a window as well, and the plan would say so.
            driver.reconcile()?;
        }
        let writes = driver.state().writes;
        driver.reconcile()?;
        if driver.state().writes != writes {
            return Err(("nothing is written at rest", format!("after {ending}")));
        }
    }
    Ok((ending, std::mem::take(&mut driver.state().actions)))
}

impl Driver {
    pub fn new(setup: &Setup, trace: bool) -> Self {
        let (now, installation) = (START.parse().unwrap(), Installation::default());
        let switches = setup.switches.clone();
        let mut gke = gke_emulator::Gke::new(Config {
            durations: Durations::realistic(),
            switches,
            sparse_defaults: true,
            log_calls: false,
            ..Config::synthetic()
        });
        gke.advance(now);
        if let Some(existing) = &setup.existing {
            gke.seed_cluster("p", "us-east4-a", existing.clone()).unwrap();
        }
        let facts = Facts { owner: installation.owner(NAMESPACE, CLUSTER), ..Facts::default() };
        let state = State {
            now,
            gke,
            store: Store::default(),
            stale_view: None,
            facts,
            faults: Faults::default(),
            violation: None,
            writes: 0,
            actions: BTreeSet::new(),
            trace,
        };
        Self {
            world: Simulated { state: RefCell::new(state), installation },
            next: Requeue::default(),
            due: None,
            seen: (0, 0),
            cache_lags: false,
            reconciles: 0,
        }
    }

    pub fn state(&mut self) -> &mut State {
        self.world.state.get_mut()
    }

    fn operations(&mut self) -> (usize, usize) {
        let operations = self.state().gke.operations();
        (operations.len(), operations.iter().filter(|operation| operation.is_done()).count())
    }

    /// A refused request is retried for ever, so rest is a run of reconciles in which GKE does nothing.
    fn come_to_rest(&mut self) -> Result<(), Violation> {
        let mut idle_reconciles = 0;
        loop {
            let enough = if self.next.deadline.is_some() { 16 } else { 3 };
            let at_rest = idle_reconciles >= enough && self.state().gke.next_event_time().is_none();
            if at_rest || !self.step(Timestamp::MAX)? {
                return Ok(());
            }
            idle_reconciles = if self.state().gke.is_idle() { idle_reconciles + 1 } else { 0 };
            if idle_reconciles >= 3 {
                // More polls would show the same.
                self.due = self.next.deadline;
            }
        }
    }

    fn awaits_approval(&mut self) -> bool {
        let status = self.state().store.cluster().and_then(|cluster| cluster.cluster_status.as_ref());
        status
            .and_then(|status| status.plan.as_ref())
            .is_some_and(|plan| plan.steps.iter().any(api::StepStatus::awaits_approval))
    }

    /// Lets time go by, with the reconciles that fall due in it.
    pub fn wait(&mut self, seconds: i64) -> Result<(), Violation> {
        let until = self.state().now + SignedDuration::from_secs(seconds);
        while seconds > 0 && self.step(until)? {}
        self.state().advance(until);
        Ok(())
    }

    /// Runs the next reconcile that is due by `limit`, if there is one.
    fn step(&mut self, limit: Timestamp) -> Result<bool, Violation> {
        while self.operations() == self.seen {
            let due = self.due.filter(|due| *due <= limit);
            let state = self.state();
            match (state.gke.next_event_time().filter(|event| *event <= due.unwrap_or(limit)), due) {
                (Some(event), _) => state.advance(event),
                (None, Some(due)) => {
                    state.advance(due);
                    break;
                }
                (None, None) => return Ok(false),
            }
        }
        self.reconcile().map(|()| true)
    }

    fn reconcile(&mut self) -> Result<(), Violation> {
        self.reconciles += 1;
        if self.reconciles > MAX_RECONCILES + self.state().facts.workloads.reads.min(MAX_READS) {
            return Err(("the operator comes to rest", format!("still busy after {MAX_RECONCILES} reconciles")));
        }
        let (_, ended) = self.operations();
        let state = self.state();
        // Two things never happen at the very same instant.
        state.advance(state.now + SignedDuration::from_millis(10));
        state.facts.gke.changed_unseen = false;
        let objects = state.store.objects.len();
        let cluster_objects = state.stale_view.as_ref().unwrap_or(&state.store).cluster_objects();
        let outcome =
            cluster_objects.map(|cluster_objects| reconcile::reconcile(&self.world, cluster_objects).now_or_never());
        self.seen = (self.operations().0, ended);

        let state = self.world.state.get_mut();
        state.say(|| match &outcome {
            Some(Some(Ok(_))) => format!("reconcile: {}", summary(&state.store)),
            Some(Some(Err(error))) => format!("reconcile failed: {error}"),
            Some(None) => "the process died".to_owned(),
            None => "there is no GkeCluster".to_owned(),
        });
        // The real cache catches up and tells of objects that went, and the drift poller sees what a reconcile could not.
        let mut again =
            state.stale_view.take().is_some() || state.store.objects.len() != objects || state.facts.gke.changed_unseen;
        self.next = match outcome {
            Some(Some(Ok(next))) => next,
            failed => {
                again |= failed.is_some();
                Requeue::default()
            }
        };
        if state.store.cluster().is_none() {
            release_orphans(&mut state.store);
        }
        let poll = self.next.polls.then(|| state.now + POLL);
        self.due = [self.next.deadline, poll, again.then_some(state.now)].into_iter().flatten().min();
        state.violation.take().map_or(Ok(()), Err)
    }

    pub fn apply(&mut self, event: &Event) {
        let state = self.world.state.get_mut();
        state.say(|| format!("{event:?}"));
        let (now, before) = (state.now, self.cache_lags.then(|| state.store.clone()));
        let mut wakes = true;
        match *event {
            Event::Edit(..) if state.facts.uninstalling => {}
            Event::Edit(name, ref patch) => {
                if name == CLUSTER && state.store.cluster().is_none() {
                    state.facts.forget();
                }
                state.store.edit(name, patch, now);
            }
            Event::Delete(name) => {
                state.store.annotate(name, "confirm-deletion", Some("true"));
                state.store.delete(name, now);
            }
            Event::DeleteUnconfirmed(name) => state.store.delete(name, now),
            Event::Annotate(name, key, value) => state.store.annotate(name, key, value),
            Event::NamePlan { annotation, by_version } => name_plan(state, annotation, by_version),
            Event::Order(name, annotation) => {
                let Some(live) = state.gke.cluster(CLUSTER) else { return };
                state.store.annotate(name, annotation, Some(&live.version.to_string()));
            }
            Event::Downgrade(name, to) => {
                if !state.store.objects.contains_key(name) {
                    return;
                }
                let Some(pool) = state.gke.cluster(CLUSTER).and_then(|live| live.pool(name)) else {
                    return;
                };
                state.store.edit(name, &json!({"version": to, "downgradeFrom": pool.version.to_string(), "management": {"autoUpgrade": false}}), now);
            }
            Event::Retry => {
                state.facts.seen_running = false;
                state.facts.repeats_allowed += 1;
                state.store.annotate(CLUSTER, "retry", Some(&format!("{now}{}", self.reconciles)));
            }
            Event::Restore => {
                state.facts.forget();
                state.store.restore();
            }
            Event::Uninstall => {
                state.facts.uninstalling = true;
                state
                    .store
                    .objects
                    .keys()
                    .copied()
                    .collect::<Vec<_>>()
                    .into_iter()
                    .for_each(|name| state.store.delete(name, now));
            }
            Event::Peer(version) => state.facts.fleet.peer = Some((Version::parse(version).unwrap(), now)),
            Event::FleetBusy(busy) => {
                (state.facts.fleet.busy, wakes) = (busy, self.next.rollout_slot == SlotNeed::Awaits);
            }
            Event::Gke(ref happening) => {
                state.happen(happening);
                wakes = match happening {
                    Happening::Withdraw(_) | Happening::Offer(_) => self.next.follows_versions,
                    Happening::FailNext(..) | Happening::Stockout(true) => false,
                    _ => true,
                };
            }
            _ => {
                self.cache_lags |= matches!(event, Event::StaleCache);
                return arm(state, event);
            }
        }
        if matches!(event, Event::Edit(..) | Event::Delete(_) | Event::DeleteUnconfirmed(_) | Event::Annotate(..))
            && before.is_some()
        {
            (state.stale_view, self.cache_lags) = (state.stale_view.take().or(before), false);
        }
        if wakes {
            self.due = Some(now);
        }
    }

    /// Faults stop, and people open the gates that only they can open.
    fn calm_down(&mut self) {
        let state = self.state();
        state.gke.clear_faults();
        state.faults = Faults::default();
        for name in state.store.objects.keys().copied().collect::<Vec<_>>() {
            if self.state().store.objects[name].is_deleted() {
                self.apply(&Event::Annotate(name, "confirm-deletion", Some("true")));
            }
            for order in ["cancel", "rollback"] {
                if self.state().store.objects[name].annotation(order).is_some() {
                    self.apply(&Event::Annotate(name, order, None));
                }
            }
        }
        let spec = self.state().store.cluster().map(|cluster| cluster.spec.clone()).unwrap_or_default();
        if spec["suspend"] == true || spec["rollout"]["approval"] == "Manual" {
            self.apply(&Event::Edit(CLUSTER, json!({"suspend": false, "rollout": {"approval": "Automatic"}})));
        }
        if !spec["rollout"]["after"].is_null() {
            self.apply(&Event::Peer("1.36.9-gke.1"));
        }
        self.apply(&Event::FleetBusy(false));
        // The end of a stockout can change a pool's status, which the drift poller would see.
        if self.state().gke.operations().iter().any(|operation| operation.error().is_some()) {
            self.due = Some(self.state().now);
        }
    }
}

/// Sets up a fault that strikes later.
fn arm(state: &mut State, event: &Event) {
    match *event {
        Event::MidReconcile(ref happening) => state.faults.mid_reconcile = Some(happening.clone()),
        Event::FailCalls { writes, ref fault, count } => {
            state.gke.inject(if writes { Calls::writes() } else { Calls::reads() }, fault.clone(), count);
        }
        Event::Crash(half_steps) => state.faults.crash_in = Some(half_steps),
        Event::StaleList => state.faults.stale_list = true,
        Event::SlowReads(count) => state.faults.slow_reads = count,
        _ => {}
    }
}

/// A person reads the plan in the status, and names it in an annotation.
fn name_plan(state: &mut State, annotation: &'static str, by_version: bool) {
    let Some(status) = state.store.cluster().and_then(|cluster| cluster.cluster_status.clone()) else { return };
    let Some(plan) = status.plan else { return };
    let value = status.target_version.filter(|_| by_version).unwrap_or(plan.id);
    state.facts.shown.insert(value.clone(), plan.steps);
    state.store.annotate(CLUSTER, annotation, Some(&value));
}

/// What the controller for orphaned pools does.
fn release_orphans(store: &mut Store) {
    store.objects.retain(|_, pool| !pool.is_deleted());
}

fn summary(store: &Store) -> String {
    let line = |(name, object): (&&str, &super::store::Object)| {
        let ready = api::condition(conditions(object), api::READY);
        ready
            .map(|condition| format!("{name}={} ({})", condition.reason, crate::text::clip(&condition.message, 130)))
            .unwrap_or_default()
    };
    crate::text::list(store.objects.iter().map(line))
}
