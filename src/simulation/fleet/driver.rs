//! Plays a history against running operators.

use std::{
    collections::BTreeMap,
    sync::{Arc, LazyLock},
    time::Duration,
};

use futures::{FutureExt, future::pending};
use gke_emulator::{Calls, Durations, Operations, Switches};
use jiff::SignedDuration;
use serde_json::{Value, json};
use tokio::{
    task::JoinSet,
    time::{Instant, sleep, timeout},
};

use super::{
    history::{Event, FLEET, Fault, GRACE_SECONDS, Happening, History, Pause, pool_object, project},
    network::{Clusters, Google, kube_client},
    shared::{Faults, Shared, State},
};
use crate::{
    controller::{self, Context, Options},
    model::Installation,
    simulation::{
        checker,
        facts::Facts,
        objects::{CLUSTERS, Name, OWNER_LABEL, POOLS, STRANGER, annotations, is_deleted, merge, owner},
        world::{LOCATION, Violation, World},
    },
    workloads::Prometheus,
};

/// How long the operator gets to take up the fleet before a history begins.
const WARM_UP: Duration = Duration::from_secs(2);
/// Its reads may be slow, or hang until they time out.
const SLOWEST_RECONCILE: SignedDuration = SignedDuration::from_secs(45);
/// A watch may be 40 seconds late, and a slow reconcile may begin just before it catches up.
const STALEST_CACHE: SignedDuration = SignedDuration::from_secs(85);
const DRIFT_INTERVAL: Duration = Duration::from_secs(40);
/// Longer than the longest backoff and the time after which a slot is given up, together.
const MAX_TIME_TO_REST: Duration = Duration::from_mins(45);

static NO_PROMETHEUS: LazyLock<Arc<Prometheus>> =
    LazyLock::new(|| Arc::new(Prometheus::new("http://127.0.0.1:0".parse().unwrap(), BTreeMap::new()).unwrap()));

struct Driver<'a> {
    history: &'a History,
    shared: Arc<Shared>,
    operators: JoinSet<anyhow::Result<()>>,
}

/// Returns the kinds of request that were sent.
pub fn run(history: &History, trace: bool) -> Result<Vec<&'static str>, Violation> {
    fastrand::seed(history.seed);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
    runtime.block_on(async {
        let mut driver = Driver {
            history,
            shared: Arc::new(Shared::new(new_world(history), history.seed)),
            operators: JoinSet::new(),
        };
        driver.start();
        sleep(WARM_UP).await;
        // Every history begins alike.
        driver.shared.lock().world.trace = trace;
        for (pause, event) in &history.events {
            driver.pause(*pause).await;
            driver.play(event).await;
        }
        driver.come_to_rest().await
    })
}

fn new_world(history: &History) -> World {
    let facts = Facts {
        grace_period: Duration::from_secs(GRACE_SECONDS).try_into().unwrap(),
        check_age: SignedDuration::from_millis(1100),
        slowest_reconcile: SLOWEST_RECONCILE,
        runs_the_controller: true,
        capped: history.capped && !history.sharded,
        ..Facts::default()
    };
    let mut world = World::new(Durations::uniform(Duration::from_secs(6)), Switches::default(), facts, false);
    for name in FLEET {
        let pool = |name, version| json!({"name": name, "version": version, "initialNodeCount": 1});
        let mut pools = vec![pool("a", "1.32"), pool("b", if history.follows { "1.31" } else { "1.32" })];
        pools.extend((name == "dev").then(|| pool(STRANGER, "1.32")));
        let labels = json!({OWNER_LABEL: owner(name)});
        let cluster =
            json!({"name": name, "currentMasterVersion": "1.32", "resourceLabels": labels, "nodePools": pools});
        world.gke.seed_cluster(project(name), LOCATION, cluster).unwrap();
    }
    history.objects().iter().for_each(|(name, object)| world.api.apply(name, object, world.now));
    world.facts.past.push((world.now, world.api.objects.clone()));
    world
}

impl Driver<'_> {
    fn start(&mut self) {
        let selectors: &[_] = if self.history.sharded { &[Some("shard=a"), Some("shard=b")] } else { &[None] };
        for selector in selectors {
            let shared = self.shared.clone();
            let grace_period = Duration::from_secs(GRACE_SECONDS).try_into().unwrap();
            let options = Options {
                installation: Installation { grace_period, ..Installation::default() },
                drift_interval: DRIFT_INTERVAL,
                namespace: None,
                selector: selector.map(str::to_owned),
                lease: None,
                max_concurrent_rollouts: self.history.capped.then_some(1),
                writes_per_minute: 500,
                argocd_namespace: None,
                clusters: Arc::new(Clusters(shared.clone())),
                prometheus: NO_PROMETHEUS.clone(),
                notifier: None,
                clock: Arc::new(move || shared.now()),
            };
            let shared = &self.shared;
            let context =
                Context::new(options, kube_client(shared.clone()), None, |_, _| Arc::new(Google(shared.clone())));
            self.operators.spawn(controller::act(context, pending().boxed()));
        }
    }

    async fn pause(&self, pause: Pause) {
        match pause {
            Pause::Time(Duration::ZERO) => {}
            Pause::Time(time) => sleep(time).await,
            Pause::Calls(count) => {
                let mut calls = self.shared.calls.subscribe();
                let goal = *calls.borrow() + count;
                drop(timeout(Duration::from_secs(20), calls.wait_for(|count| *count >= goal)).await);
            }
        }
    }

    /// Makes a change as a person or as GKE would, and lets the checker and the watches know.
    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let state = &mut *self.shared.lock();
        let (now, writes) = (state.world.now, state.world.api.log.len());
        // The operator's own removals of objects since the last edit belong to the time before this one.
        state.world.facts.past.push((now, state.world.api.objects.clone()));
        let outcome = change(state);
        state.world.facts.past.push((now, state.world.api.objects.clone()));
        if state.world.api.log.len() > writes {
            state.world.facts.cache_is_stale_until = Some(now + STALEST_CACHE);
        }
        state.last_write = Some(now);
        self.shared.written.send_replace(());
        outcome
    }

    async fn play(&mut self, event: &Event) {
        self.shared.lock().world.say(|| format!("{event:?}"));
        match *event {
            Event::Crash(downtime) => {
                self.operators.shutdown().await;
                sleep(downtime).await;
                self.start();
            }
            Event::Blind(lifetime) => {
                // No read that began before the outage may still be out.
                let (name, lead) = ((POOLS, "dev-blind".to_owned()), Duration::from_secs(15));
                self.change(|state| state.faults.outage_until = Some(state.world.now + lead + lifetime + lead * 4));
                sleep(lead).await;
                self.change(|state| state.world.api.apply(&name, &pool_object("dev", STRANGER), state.world.now));
                sleep(lifetime).await;
                self.change(|state| state.world.confirm_and_delete(&name));
                sleep(lead * 4).await;
            }
            Event::Restore(cluster, gap) => {
                let lost = self.change(|state| lose(state, cluster));
                for (resource, pause) in [(CLUSTERS, Duration::from_secs(1)), (POOLS, gap)] {
                    sleep(pause).await;
                    for (name, object) in lost.iter().filter(|(name, _)| name.0 == resource) {
                        self.change(|state| state.world.api.apply(name, object, state.world.now));
                    }
                }
            }
            _ => self.change(|state| happen(state, event)),
        }
    }

    async fn come_to_rest(&mut self) -> Result<Vec<&'static str>, Violation> {
        self.change(|state| {
            state.world.gke.clear_faults();
            state.faults = Faults { breakage: state.faults.breakage, ..Faults::default() };
        });
        // What people have stopped stays stopped at first: no status may then say Ready wrongly.
        self.rest(checker::check_ready_at_rest).await?;
        self.change(|state| {
            state.world.open_gates();
            for name in FLEET {
                state.world.facts.of_mut(name).workloads.webhook_broken_since = None;
            }
        });
        self.rest(checker::check_at_rest).await?;
        Ok(self.shared.lock().sent.iter().copied().collect())
    }

    async fn rest(&mut self, check: fn(&World) -> Result<(), Violation>) -> Result<(), Violation> {
        let began = Instant::now();
        loop {
            sleep(DRIFT_INTERVAL).await;
            if let Some(ended) = self.operators.try_join_next() {
                return Err(("6: the process keeps running", format!("{ended:?}")));
            }
            let verdict = {
                let State { world, last_write, .. } = &mut *self.shared.lock();
                world.violation.take().map_or(Ok(()), Err)?;
                let is_quiet = *last_write < Some(world.now - SignedDuration::from_secs(100)) && world.gke.is_idle();
                if is_quiet { check(world) } else { Err(("4: the operator comes to rest", String::new())) }
            };
            if verdict.is_ok() || began.elapsed() > MAX_TIME_TO_REST {
                return verdict;
            }
            // A new object that would shrink or replace its pool needs approval under any policy.
            let waiting = self.shared.lock().world.awaiting_approval();
            for name in waiting.iter().filter(|name| !(name.1.starts_with("far") && self.history.breaks())) {
                self.change(|state| approve(&mut state.world, name));
            }
        }
    }
}

fn approve(world: &mut World, name: &Name) {
    let object = world.api.objects[name].clone();
    // An id that is there already has been used, and must be removed before it counts again.
    if annotations(&object, "approve").any(|value| object["status"]["plan"]["id"] == value) {
        world.annotate(name, "approve", None);
        world.annotate(name, "live.approve", None);
    } else {
        world.name_plan(&name.1, "approve", false);
    }
}

/// Returns the objects as a backup has them. It leaves out those that were being deleted.
fn lose(state: &mut State, cluster: &str) -> Vec<(Name, Value)> {
    state.world.facts.lose_status(cluster);
    let is_its = |name: &Name, object: &Value| name.1 == cluster || object["spec"]["clusterRef"]["name"] == cluster;
    let lost: Vec<_> =
        state.world.api.objects.clone().into_iter().filter(|(name, object)| is_its(name, object)).collect();
    for (name, _) in &lost {
        state.world.api.lose(name, state.world.now);
    }
    let backup = |(name, object): (Name, Arc<Value>)| {
        let [labels, annotations, finalizers] =
            ["labels", "annotations", "finalizers"].map(|field| &object["metadata"][field]);
        let metadata = json!({"labels": labels, "annotations": annotations, "finalizers": finalizers});
        (name, json!({"metadata": metadata, "spec": object["spec"]}))
    };
    lost.into_iter().filter(|(_, object)| !is_deleted(object)).map(backup).collect()
}

fn happen(state: &mut State, event: &Event) {
    let (now, world) = (state.world.now, &mut state.world);
    match event {
        Event::Create(name, object) if !world.api.objects.contains_key(name) => {
            if let Some(cluster) = name.1.strip_suffix("-twin") {
                world.facts.of_mut(cluster).contested = true;
            }
            world.api.apply(name, object, now);
        }
        Event::Edit(name, patch) => {
            world.facts.take_overs_allowed += annotations(patch, "take-over").count();
            world.edit(name, patch);
        }
        Event::Delete(name) => world.confirm_and_delete(name),
        Event::NamePlan(cluster, annotation) => world.name_plan(cluster, annotation, false),
        Event::Downgrade(name, to) => world.downgrade(name, to),
        Event::BreakWebhook(cluster, is_broken) => {
            world.facts.of_mut(cluster).workloads.webhook_broken_since = is_broken.then_some(now);
        }
        Event::BadBuild(is_bad) => world.facts.bad_minor = is_bad.then_some(33),
        Event::Tamper(name) => drop(world.api.update(&(CLUSTERS, (*name).to_owned()), now, tamper)),
        Event::OldStatus(name) => {
            if let Some(backup) = world.facts.backups.get(name).cloned() {
                world.facts.lose_status(name.1.split('-').next().unwrap());
                world.api.update(name, now, |object| object["status"] = backup);
            }
        }
        Event::Fault(fault) => arm(state, fault),
        Event::Gke(cluster, happening) => {
            let facts = world.facts.of_mut(cluster);
            facts.unseen_until = Some(now + SLOWEST_RECONCILE);
            facts.drifted = true;
            happen_in_gke(&mut world.gke, cluster, *happening);
        }
        Event::Break(breakage) => {
            state.faults.breakage = Some(*breakage);
            world.facts.of_mut("far").broken = true;
        }
        Event::Create(..) | Event::Blind(_) | Event::Restore(..) | Event::Crash(_) => {}
    }
}

fn tamper(object: &mut Value) {
    let (status, far_future) = (&mut object["status"], "9999-12-30T21:59:00Z");
    status["plan"] = json!({"id": "p1", "steps": [{"action": "Teleport", "target": "cluster/c", "impact": "None"}]});
    let problems = json!({"PoolError/": far_future});
    merge(&mut status["memory"], &json!({"absentSince": far_future, "refusedSince": far_future, "problems": problems}));
}

fn arm(state: &mut State, fault: &Fault) {
    let (now, faults) = (state.world.now, &mut state.faults);
    match *fault {
        Fault::LateWatch(resource, time) => drop(state.world.api.watches_late_until.insert(resource, now + time)),
        Fault::SlowReads(time) => faults.slow_reads = Some((now + Duration::from_secs(30), time)),
        Fault::SlowApi(time)
            if faults.slow_api.is_empty() && faults.last_slow_api < Some(now - Duration::from_mins(2)) =>
        {
            (faults.slow_api, faults.last_slow_api) = (vec![time; 2], Some(now));
        }
        Fault::SlowApi(_) => {}
        Fault::ApiErrors(count) => faults.api_errors = count,
        Fault::GkeErrors { writes, status, count } => {
            state.world.gke.inject(
                if writes { Calls::writes() } else { Calls::reads() },
                gke_emulator::Fault::Status(status),
                count,
            );
        }
        Fault::LostAnswer => state.world.gke.inject(Calls::writes(), gke_emulator::Fault::LostAnswer, 1),
        Fault::LateCreate(time) => faults.late_create = Some(time),
    }
}

/// What GKE refuses to do just now, such as upgrading a busy cluster, does not happen.
fn happen_in_gke(gke: &mut gke_emulator::Gke, cluster: &str, happening: Happening) {
    let _ = match happening {
        Happening::AutoUpgrade if gke.cluster(cluster).is_none_or(|live| live.version.minor == 33) => Ok(()),
        Happening::AutoUpgrade => gke.auto_upgrade_master(cluster, "1.33", None).map(drop),
        Happening::Resize => gke.autoscale(cluster, "a", 4),
        Happening::Vanish => gke.vanish_cluster(cluster),
        Happening::FailOperation => {
            let failure = gke_emulator::Failure::Generic("Internal error".to_owned());
            return gke.fail_next(Operations::any().on_cluster(cluster), failure);
        }
    };
}
