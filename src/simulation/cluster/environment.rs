//! What a simulated reconcile runs in. Nothing in it ever waits, so a reconcile that is pending has crashed.

use std::{cell::RefCell, collections::BTreeSet, future::pending};

use gke_emulator::Method;
use jiff::Timestamp;
use kube::api::ObjectMeta;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::{
    happenings::happen,
    history::{CLUSTER, Happening},
};
use crate::{
    api::{GkeCluster, GkeNodePool},
    gke::{self, Gke},
    model::{
        ClusterId, Failure, Installation, LiveCluster, Peer, Preflight, Request, UpgradePath, Verify, Wave,
        inspection::Inspection,
        workloads::{Reading, Unread},
    },
    plan::memory::Memory,
    reconcile::{
        SlotNeed,
        environment::{Certainty, ConflictingOwner, Connections, Environment, Error, Fleet, Kubernetes, Workloads},
    },
    report::Event,
    settings::Kind,
    simulation::{
        checker,
        objects::{CLUSTERS, POOLS, all},
        workloads,
        world::{LOCATION, World, body_of, require},
    },
};

pub struct Simulated {
    pub state: RefCell<State>,
    pub installation: Installation,
}

pub struct State {
    pub world: World,
    pub faults: Faults,
    /// Writes that GKE or Kubernetes accepted.
    pub writes: u64,
    /// The kinds of step that were started.
    pub actions: BTreeSet<u8>,
}

#[derive(Default)]
pub struct Faults {
    pub crash_in: Option<u32>,
    pub stale_list: bool,
    pub slow_reads: u32,
    pub mid_reconcile: Option<Happening>,
    pub last_list: Option<Value>,
}

impl State {
    fn read(&mut self, request: gke_emulator::Request, is_list: bool) -> gke_emulator::Response {
        let (world, faults) = (&mut self.world, &mut self.faults);
        let mut response = world.gke.handle(world.now, request);
        if ![200, 404].contains(&response.status) {
            world.facts.of_mut(CLUSTER).read_failed_until = Some(Timestamp::MAX);
        }
        if is_list && response.status == 200 {
            let earlier = faults.last_list.replace(response.body.clone());
            if std::mem::take(&mut faults.stale_list)
                && let Some(earlier) = earlier
            {
                world.say(|| "  the operation list is stale".to_owned());
                response.body = earlier;
                world.facts.of_mut(CLUSTER).unseen_until = Some(Timestamp::MAX);
            }
        }
        if let Some(happening) = faults.mid_reconcile.take() {
            world.say(|| format!("  between two reads: {happening:?}"));
            happen(world, &happening);
            world.facts.of_mut(CLUSTER).unseen_until = Some(Timestamp::MAX);
        }
        if faults.slow_reads > 0 && !world.gke.is_idle() {
            faults.slow_reads -= 1;
            while !world.gke.is_idle()
                && let Some(next) = world.gke.next_event_time()
            {
                world.advance(next);
            }
            world.say(|| "  a slow read outlasts the running operations".to_owned());
        }
        response
    }

    fn write(&mut self, request: &gke_emulator::Request) -> gke_emulator::Response {
        let world = &mut self.world;
        checker::check_write(world, request);
        let operations = world.gke.operations().len();
        let response = world.gke.handle(world.now, request.clone());
        world.say(|| {
            let path = request.path.splitn(7, '/').last().unwrap_or_default();
            let error = &response.body["error"]["message"];
            format!("  {:?} {path} {} -> {} {error}", request.method, request.body, response.status)
        });
        let pool = world.gke.operations().get(operations).and_then(|operation| operation.pool.as_ref());
        if let Some((pods, pool)) = world.pods.as_mut().zip(pool) {
            pods.note_request(pool, request);
        }
        self.writes += u64::from(world.gke.operations().len() > operations || response.status == 200);
        world.facts.of_mut(CLUSTER).refused |= response.status != 200;
        // GKE's etags would hide such a fault from the other rules, though not every call has one.
        let is_current = response.status != 409 || world.has_changed_unseen(CLUSTER);
        world.judge(require(is_current, "no step is planned from a state that is over", || request.path.clone()));
        response
    }

    /// Returns the new resource version.
    fn patch(&mut self, kind: Kind, metadata: &ObjectMeta, patch: &Value) -> Result<Option<String>, Error> {
        let world = &mut self.world;
        let name = (if kind == Kind::Cluster { CLUSTERS } else { POOLS }, metadata.name.clone().unwrap());
        let before = world.api.objects.get(&name).ok_or(Error::Outdated)?.clone();
        let after = world.api.patch(&name, patch, world.now).map_err(|_| Error::Outdated)?;
        self.writes += 1;
        checker::check_patch(world, &name, &before, &after);
        Ok(after["metadata"]["resourceVersion"].as_str().map(str::to_owned))
    }
}

fn status_patch(metadata: &ObjectMeta, status: &impl serde::Serialize, conditional: bool) -> Value {
    let guard = if conditional {
        json!({"op": "test", "path": "/metadata/resourceVersion", "value": metadata.resource_version})
    } else {
        json!({"op": "test", "path": "/metadata/uid", "value": metadata.uid})
    };
    json!([guard, {"op": "replace", "path": "/status", "value": status}])
}

impl Simulated {
    /// The process may die here.
    async fn half_step(&self) {
        let dies = {
            let crash_in = &mut self.state.borrow_mut().faults.crash_in;
            let dies = *crash_in == Some(0);
            *crash_in = crash_in.and_then(|left| left.checked_sub(1));
            dies
        };
        if dies {
            pending::<()>().await;
        }
    }

    async fn side_effect<T>(&self, effect: impl FnOnce(&mut State) -> T) -> T {
        self.half_step().await;
        let outcome = effect(&mut self.state.borrow_mut());
        self.half_step().await;
        outcome
    }
}

impl Gke for Simulated {
    async fn call<T: DeserializeOwned>(&self, request: &Request) -> Result<T, Failure> {
        let sent = gke_emulator::Request::from(request);
        let response = match sent.method {
            Method::Get => self.state.borrow_mut().read(sent, request.method == ("operations", "list")),
            _ => self.side_effect(|state| state.write(&sent)).await,
        };
        Ok(serde_json::from_value(body_of(response)?).expect("the emulator's answers decode"))
    }
}

impl Environment for Simulated {
    type Gke = Self;

    fn now(&self) -> Timestamp {
        self.state.borrow().world.now
    }

    fn last_delivered_notice(&self) -> Option<i64> {
        None
    }

    fn installation(&self) -> &Installation {
        &self.installation
    }

    fn gke(&self) -> Result<&Self, &str> {
        Ok(self)
    }
}

impl Kubernetes for Simulated {
    async fn write_cluster_status(&self, cluster: &GkeCluster, conditional: bool) -> Result<Option<String>, Error> {
        let patch = status_patch(&cluster.metadata, &cluster.status, conditional);
        self.side_effect(|state| {
            let version = state.patch(Kind::Cluster, &cluster.metadata, &patch)?;
            let memory = cluster.status.as_ref().map(Memory::of).unwrap_or_default();
            let running = memory.attempts().iter().filter(|attempt| attempt.is_running());
            state.actions.extend(running.map(|attempt| attempt.action as u8));
            Ok(version)
        })
        .await
    }

    async fn write_pool_status(&self, pool: &GkeNodePool, conditional: bool) -> Result<Option<String>, Error> {
        let patch = status_patch(&pool.metadata, &pool.status, conditional);
        self.side_effect(|state| state.patch(Kind::Pool, &pool.metadata, &patch)).await
    }

    async fn write_finalizers(&self, kind: Kind, metadata: &ObjectMeta) -> Result<Option<String>, Error> {
        let patch =
            json!({"metadata": {"resourceVersion": metadata.resource_version, "finalizers": metadata.finalizers}});
        self.side_effect(|state| {
            state.world.say(|| format!("  finalizers of {:?}: {:?}", metadata.name, metadata.finalizers));
            state.patch(kind, metadata, &patch)
        })
        .await
    }

    async fn publish(&self, _: Kind, metadata: &ObjectMeta, event: Event) {
        checker::check_event(&mut self.state.borrow_mut().world, metadata.name.as_ref().unwrap(), &event.reason);
    }

    async fn is_uninstalling(&self) -> Result<bool, Error> {
        Ok(self.state.borrow().world.facts.uninstalling)
    }

    async fn conflicting_owners(&self, _: Certainty) -> Result<Vec<ConflictingOwner>, Error> {
        Ok(Vec::new())
    }

    async fn current_pools(&self, _: Certainty) -> Result<Vec<ObjectMeta>, Error> {
        let objects = &self.state.borrow().world.api.objects;
        Ok(all(objects, POOLS).map(|pool| ObjectMeta::deserialize(&pool["metadata"]).unwrap()).collect())
    }
}

impl Fleet for Simulated {
    async fn wave(&self, cluster: &GkeCluster) -> Result<Wave, Error> {
        if cluster.spec.rollout.as_ref().is_none_or(|rollout| rollout.after.is_none()) {
            return Ok(Wave::default());
        }
        let peer = self.state.borrow().world.facts.peer.map(|(version, since)| {
            let version: crate::version::Version = version.to_string().parse().unwrap();
            Peer {
                name: "earlier/wave".to_owned(),
                version: Some(version),
                nodes_ran: vec![(version, since)],
                ..Peer::default()
            }
        });
        Ok(Wave { peers: peer.into_iter().collect(), ..Wave::default() })
    }

    async fn failed_elsewhere(&self) -> Result<Vec<Peer>, Error> {
        Ok(Vec::new())
    }

    fn take_wave_turn(&self) -> bool {
        true
    }

    fn slot_holders(&self) -> Option<Vec<String>> {
        self.state.borrow().world.facts.slots_are_taken.then(|| vec!["other/cluster".to_owned()])
    }

    fn take_rollout_slot(&self) -> bool {
        self.slot_holders().is_none()
    }

    fn need_rollout_slot(&self, _: SlotNeed) {}

    fn take_write(&self) -> Result<(), Timestamp> {
        Ok(())
    }

    fn is_leading(&self) -> bool {
        true
    }
}

impl Connections for Simulated {
    async fn sync_connections(
        &self,
        _: &GkeCluster,
        _: Option<&LiveCluster>,
        _: &mut Vec<String>,
    ) -> Result<(), String> {
        Ok(())
    }
}

impl Workloads for Simulated {
    async fn inspect(&self, live: &LiveCluster, path: &UpgradePath, _: &Preflight) -> Result<Inspection, Error> {
        let id = ClusterId { project: "p".to_owned(), location: LOCATION.to_owned(), name: CLUSTER.to_owned() };
        let capacity = gke::read_capacity(self, &id, live, path).await;
        let inside = self.side_effect(|state| workloads::in_detail(&mut state.world, CLUSTER)).await;
        Ok(Inspection { inside, capacity, outlook: Ok(crate::api::Outlook::default()) })
    }

    fn latest_workloads(&self, _: &LiveCluster, _: &Verify) -> Reading {
        let snapshot = workloads::snapshot(&mut self.state.borrow_mut().world, CLUSTER);
        Reading { at: self.now(), snapshot: snapshot.map_err(Unread::Failed), queries: Vec::new() }
    }

    fn stop_watching(&self) {
        let world = &mut self.state.borrow_mut().world;
        world.pods.iter_mut().for_each(|pods| pods.listed = world.now);
    }
}
