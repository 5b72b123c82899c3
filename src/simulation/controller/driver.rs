//! Plays a history against running operators.

use std::{
    collections::BTreeMap,
    sync::{Arc, LazyLock},
    time::Duration,
};

use futures::{FutureExt, future::pending};
use gke_emulator::{Calls, Config, Durations, Operations};
use jiff::SignedDuration;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::{
    sync::watch,
    task::JoinSet,
    time::{Instant, sleep, timeout},
};

use super::{
    api_server::{ApiServer, CLUSTERS, Name, POOLS, is_deleted},
    history::{
        Event, FLEET, Fault, GRACE_SECONDS, Happening, History, LOCATION, Pause, STRANGER, pool_object, project,
    },
    liveness,
    network::{Google, kube_client},
    state::{Facts, Faults, State, WARM_UP, World},
};
use crate::{
    controller::{self, Context, Options},
    model::Installation,
    simulation::{
        history::START,
        store::{merge, owner},
        violation::Violation,
    },
    workloads::Prometheus,
};

const DRIFT_INTERVAL: Duration = Duration::from_secs(40);
/// Longer than the longest backoff and the time after which a slot is given up, together.
const MAX_TIME_TO_REST: Duration = Duration::from_mins(45);

static NO_PROMETHEUS: LazyLock<Arc<Prometheus>> =
    LazyLock::new(|| Arc::new(Prometheus::new("http://127.0.0.1:0".parse().unwrap(), BTreeMap::new()).unwrap()));

struct Driver<'a> {
    history: &'a History,
    world: Arc<World>,
    operators: JoinSet<anyhow::Result<()>>,
}

/// Returns the kinds of request that were sent.
pub fn run(history: &History, trace: bool) -> Result<Vec<&'static str>, Violation> {
    fastrand::seed(history.seed);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
    runtime.block_on(async {
        let mut driver = Driver { history, world: Arc::new(new_world(history, trace)), operators: JoinSet::new() };
        driver.start();
        sleep(WARM_UP).await;
        for (pause, event) in &history.events {
            driver.pause(*pause).await;
            driver.play(event).await;
        }
        driver.come_to_rest().await
    })
}

fn new_world(history: &History, trace: bool) -> World {
    let (now, durations) = (START.parse().unwrap(), Durations::uniform(Duration::from_secs(6)));
    let mut gke =
        gke_emulator::Gke::new(Config { durations, sparse_defaults: true, log_calls: false, ..Config::synthetic() });
    gke.advance(now);
    for name in FLEET {
        let pool = |name, version| json!({"name": name, "version": version, "initialNodeCount": 1});
        let mut pools = vec![pool("a", "1.32"), pool("b", if history.follows { "1.31" } else { "1.32" })];
        pools.extend((name == "dev").then(|| pool(STRANGER, "1.32")));
        let labels = json!({"gke-operator-owner": owner(name)});
        let cluster =
            json!({"name": name, "currentMasterVersion": "1.32", "resourceLabels": labels, "nodePools": pools});
        gke.seed_cluster(project(name), LOCATION, cluster).unwrap();
    }
    let mut api = ApiServer::default();
    history.objects().iter().for_each(|(name, object)| api.apply(name, object, now));
    let facts = Facts {
        capped: history.capped && !history.sharded,
        past: vec![(now, api.objects.clone())],
        ..Facts::default()
    };
    let (origin, rng) = ((now, Instant::now()), fastrand::Rng::with_seed(history.seed));
    let state = State { origin, api, gke, rng, faults: Faults::default(), facts, violation: None, trace };
    World { state: Mutex::new(state), calls: watch::Sender::new(0), written: watch::Sender::new(()) }
}

impl Driver<'_> {
    fn start(&mut self) {
        let (start, began) = self.world.state.lock().origin;
        let selectors: &[_] = if self.history.sharded { &[Some("shard=a"), Some("shard=b")] } else { &[None] };
        for selector in selectors {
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
                prometheus: NO_PROMETHEUS.clone(),
                notifier: None,
                clock: Arc::new(move || start + began.elapsed()),
            };
            let world = &self.world;
            let context =
                Context::new(options, kube_client(world.clone()), None, |_, _| Arc::new(Google(world.clone())));
            self.operators.spawn(controller::act(context, pending().boxed()));
        }
    }

    async fn pause(&self, pause: Pause) {
        match pause {
            Pause::Time(Duration::ZERO) => {}
            Pause::Time(time) => sleep(time).await,
            Pause::Calls(count) => {
                let mut calls = self.world.calls.subscribe();
                let goal = *calls.borrow() + count;
                drop(timeout(Duration::from_secs(20), calls.wait_for(|count| *count >= goal)).await);
            }
        }
    }

    /// Makes a change as a person or as GKE would, and lets the checker and the watches know.
    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let state = &mut *self.world.state.lock();
        let now = state.now();
        state.gke.advance(now);
        // The operator's own removals of objects since the last edit belong to the time before this one.
        state.facts.past.push((now, state.api.objects.clone()));
        let outcome = change(state);
        state.facts.past.push((now, state.api.objects.clone()));
        state.facts.last_write = Some(now);
        self.world.written.send_replace(());
        outcome
    }

    async fn play(&mut self, event: &Event) {
        self.world.state.lock().say(|| format!("{event:?}"));
        match *event {
            Event::Crash(downtime) => {
                self.operators.shutdown().await;
                sleep(downtime).await;
                self.start();
            }
            Event::Blind(lifetime) => {
                // No read that began before the outage may still be out.
                let (name, lead) = ((POOLS, "dev-blind".to_owned()), Duration::from_secs(15));
                self.change(|state| state.faults.outage_until = Some(state.now() + lead + lifetime + lead * 4));
                sleep(lead).await;
                self.change(|state| state.api.apply(&name, &pool_object("dev", STRANGER), state.now()));
                sleep(lifetime).await;
                self.change(|state| delete(state, &name));
                sleep(lead * 4).await;
            }
            Event::Restore(cluster, gap) => {
                let lost = self.change(|state| lose(state, cluster));
                for (resource, pause) in [(CLUSTERS, Duration::from_secs(1)), (POOLS, gap)] {
                    sleep(pause).await;
                    for (name, object) in lost.iter().filter(|(name, _)| name.0 == resource) {
                        self.change(|state| state.api.apply(name, object, state.now()));
                    }
                }
            }
            _ => self.change(|state| happen(state, event)),
        }
    }

    async fn come_to_rest(&mut self) -> Result<Vec<&'static str>, Violation> {
        // What people have stopped stays stopped at first: no status may then say Ready wrongly.
        self.change(|state| {
            state.gke.clear_faults();
            state.faults = Faults { breakage: state.faults.breakage, ..Faults::default() };
        });
        if self.change(open_gates_would_change_something) {
            self.rest(false).await?;
            self.change(open_gates);
        }
        self.rest(true).await?;
        Ok(self.world.state.lock().facts.sent.iter().copied().collect())
    }

    async fn rest(&mut self, gates_are_open: bool) -> Result<(), Violation> {
        let began = Instant::now();
        loop {
            sleep(DRIFT_INTERVAL).await;
            if let Some(ended) = self.operators.try_join_next() {
                return Err(("6: the process keeps running", format!("{ended:?}")));
            }
            let state = &mut *self.world.state.lock();
            state.violation.take().map_or(Ok(()), Err)?;
            state.gke.advance(state.now());
            if approve_what_waits(state) {
                self.world.written.send_replace(());
            }
            let is_quiet =
                state.facts.last_write < Some(state.now() - SignedDuration::from_secs(100)) && state.gke.is_idle();
            let verdict = if is_quiet {
                liveness::check(state, gates_are_open)
            } else {
                Err(("4: the operator comes to rest", String::new()))
            };
            if verdict.is_ok() || began.elapsed() > MAX_TIME_TO_REST {
                return verdict;
            }
        }
    }
}

/// Returns whether there was any such plan.
fn approve_what_waits(state: &mut State) -> bool {
    let waits = |object: &Value| !object["status"]["plan"]["approvalRequestedTime"].is_null();
    let waiting: Vec<_> =
        state.api.objects.iter().filter(|(_, object)| waits(object)).map(|(name, _)| name.clone()).collect();
    for name in &waiting {
        state.api.update(name, state.now(), |object| {
            let id = object["status"]["plan"]["id"].clone();
            let approval = &mut object["metadata"]["annotations"]["gke-operator.dev/approve"];
            // An id that is there already has been used, and must be removed before it counts again.
            *approval = if *approval == id { json!("") } else { id };
        });
    }
    !waiting.is_empty()
}

fn opened(object: &Value) -> Value {
    let mut opened = object.clone();
    merge(&mut opened["spec"], &json!({"suspend": null}));
    if let Some(annotations) = opened["metadata"].get_mut("annotations") {
        merge(annotations, &json!({"gke-operator.dev/cancel": null, "gke-operator.dev/rollback": null}));
    }
    opened
}

fn open_gates_would_change_something(state: &mut State) -> bool {
    state.api.objects.values().any(|object| opened(object) != **object)
}

fn open_gates(state: &mut State) {
    for name in state.api.objects.keys().cloned().collect::<Vec<_>>() {
        state.api.update(&name, state.now(), |object| *object = opened(object));
    }
}

/// Returns the objects as a backup has them. It leaves out those that were being deleted.
fn lose(state: &mut State, cluster: &str) -> Vec<(Name, Value)> {
    disturb(state, cluster);
    let is_its = |name: &Name, object: &Value| name.1 == cluster || object["spec"]["clusterRef"]["name"] == cluster;
    let lost: Vec<_> = state.api.objects.clone().into_iter().filter(|(name, object)| is_its(name, object)).collect();
    for (name, _) in &lost {
        state.api.lose(name, state.now());
    }
    let backup = |(name, object): (Name, Arc<Value>)| {
        let [labels, annotations, finalizers] =
            ["labels", "annotations", "finalizers"].map(|field| &object["metadata"][field]);
        let metadata = json!({"labels": labels, "annotations": annotations, "finalizers": finalizers});
        (name, json!({"metadata": metadata, "spec": object["spec"]}))
    };
    lost.into_iter().filter(|(_, object)| !is_deleted(object)).map(backup).collect()
}

/// With its memory gone, a `take-over` that still stands is good once more.
fn disturb(state: &mut State, cluster: &str) {
    state.facts.disturbed.insert(cluster.to_owned());
    state.facts.forgetful.insert(cluster.to_owned());
    state.facts.take_overs_allowed += i32::from(state.facts.take_overs_allowed > 0);
}

fn happen(state: &mut State, event: &Event) {
    let now = state.now();
    match event {
        Event::Create(name, object) if !state.api.objects.contains_key(name) => {
            state.facts.disturbed.extend(name.1.strip_suffix("-twin").map(str::to_owned));
            state.api.apply(name, object, now);
        }
        Event::Edit(name, patch) => {
            let metadata = &patch["metadata"];
            state.facts.take_overs_allowed +=
                i32::from(!metadata["annotations"]["gke-operator.dev/take-over"].is_null());
            state.api.update(name, now, |object| merge(object, patch));
        }
        Event::Delete(name) => delete(state, name),
        Event::Tamper(name) => drop(state.api.update(&(CLUSTERS, (*name).to_owned()), now, tamper)),
        Event::OldStatus(name) => {
            if let Some(backup) = state.facts.backups.get(name).cloned() {
                disturb(state, name.1.split('-').next().unwrap());
                state.api.update(name, now, |object| object["status"] = backup);
            }
        }
        Event::Fault(fault) => arm(state, fault),
        Event::Gke(cluster, happening) => {
            state.facts.changed_in_gke.insert(cluster, now);
            happen_in_gke(&mut state.gke, cluster, *happening);
        }
        Event::Break(breakage) => state.faults.breakage = Some(*breakage),
        Event::Create(..) | Event::Blind(_) | Event::Restore(..) | Event::Crash(_) => {}
    }
}

fn delete(state: &mut State, name: &Name) {
    let confirmation = json!({"metadata": {"annotations": {"gke-operator.dev/confirm-deletion": "true"}}});
    state.api.update(name, state.now(), |object| merge(object, &confirmation));
    state.api.delete(name, state.now());
}

fn tamper(object: &mut Value) {
    let (status, far_future) = (&mut object["status"], "9999-12-30T21:59:00Z");
    status["plan"] = json!({"id": "p1", "steps": [{"action": "Teleport", "target": "cluster/c", "impact": "None"}]});
    let problems = json!({"PoolError/": far_future});
    merge(&mut status["memory"], &json!({"absentSince": far_future, "refusedSince": far_future, "problems": problems}));
}

fn arm(state: &mut State, fault: &Fault) {
    let (now, faults) = (state.now(), &mut state.faults);
    match *fault {
        Fault::LateWatch(resource, time) => drop(state.api.watches_late_until.insert(resource, now + time)),
        Fault::SlowReads(time) => faults.slow_reads = Some((now + Duration::from_secs(30), time)),
        Fault::SlowApi(time)
            if faults.slow_api.is_empty() && faults.last_slow_api < Some(now - Duration::from_mins(2)) =>
        {
            (faults.slow_api, faults.last_slow_api) = (vec![time; 2], Some(now));
        }
        Fault::SlowApi(_) => {}
        Fault::ApiErrors(count) => faults.api_errors = count,
        Fault::GkeErrors { writes, status, count } => {
            state.gke.inject(
                if writes { Calls::writes() } else { Calls::reads() },
                gke_emulator::Fault::Status(status),
                count,
            );
        }
        Fault::LostAnswer => state.gke.inject(Calls::writes(), gke_emulator::Fault::LostAnswer, 1),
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
