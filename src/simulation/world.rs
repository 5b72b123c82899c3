//! The world that a simulated reconcile runs in. Nothing in it ever waits, so a reconcile that is pending has crashed.

use std::{cell::RefCell, future::pending, time::Duration};

use gke_emulator::{Channel, Delivery, Method, Version};
use jiff::Timestamp;
use kube::api::ObjectMeta;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::{
    history::{CLUSTER, Happening, STRANGER},
    safety,
    state::State,
    violation::{Violation, require},
    workloads,
};
use crate::{
    api::{GkeCluster, GkeNodePool},
    gke::{self, Gke},
    model::{
        Failure, FailureKind, Installation, LiveCluster, Peer, Preflight, Request, Service, UpgradePath, Verb, Verify,
        Wave, inspection::Inspection, workloads::Reading,
    },
    reconcile::{
        SlotNeed,
        environment::{Certainty, ConflictingOwner, Connections, Environment, Error, Fleet, Kubernetes, Workloads},
    },
    report::Event,
    settings::Kind,
};

pub struct Simulated {
    pub state: RefCell<State>,
    pub installation: Installation,
}

impl State {
    pub fn say(&self, line: impl FnOnce() -> String) {
        if self.trace {
            println!("{:.0}  {}", self.now, line());
        }
    }

    pub fn advance(&mut self, to: Timestamp) {
        self.now = self.now.max(to);
        self.gke.advance(self.now);
    }

    pub fn judge(&mut self, verdict: Result<(), Violation>) {
        self.violation = self.violation.take().or(verdict.err());
    }

    /// What GKE refuses to do just now, such as upgrading a busy cluster, does not happen.
    pub fn happen(&mut self, happening: &Happening) {
        let gke = &mut self.gke;
        let _ = match *happening {
            Happening::UpgradeControlPlane { minor, soak } => {
                let Some((version, channel)) = gke.cluster(CLUSTER).map(|cluster| (cluster.version, cluster.channel()))
                else {
                    return;
                };
                let offered = gke
                    .catalogue_mut()
                    .channel(channel)
                    .versions
                    .iter()
                    .filter(|offered| offered.minor == version.minor + u32::from(minor));
                let Some(target) = offered.max().map(Version::to_string) else { return };
                gke.auto_upgrade_master(CLUSTER, &target, soak.then_some(Duration::from_hours(24))).map(drop)
            }
            Happening::UpgradePool(pool) => gke.auto_upgrade_pool(CLUSTER, pool).map(drop),
            Happening::CancelRoll => {
                let Some(name) = gke
                    .running_operations(CLUSTER)
                    .find(|operation| operation.replaces_nodes)
                    .map(|operation| operation.name.clone())
                else {
                    return;
                };
                let path = format!("projects/p/locations/us-east4-a/operations/{name}:cancel");
                gke.handle(self.now, gke_emulator::Request::post(path, json!({})));
                Ok(())
            }
            Happening::Repair(pool) => gke.auto_repair_pool(CLUSTER, pool).map(drop),
            Happening::Update => gke.auto_update_cluster(CLUSTER).map(drop),
            Happening::Autoscale(pool, size) => {
                self.facts.gke.drifted = true;
                gke.autoscale(CLUSTER, pool, size)
            }
            Happening::Relabel(name) => {
                self.facts.gke.drifted = true;
                match name {
                    CLUSTER => gke.patch_cluster(CLUSTER, json!({"resourceLabels": {"team": "drift"}})),
                    pool => gke.patch_pool(CLUSTER, pool, json!({"config": {"labels": {"team": "drift"}}})),
                }
            }
            Happening::Disown => {
                self.facts.gke.drifted = true;
                gke.patch_cluster(CLUSTER, json!({"resourceLabels": {"gke-operator-owner": "another"}}))
            }
            Happening::Vanish(CLUSTER) => gke.vanish_cluster(CLUSTER),
            Happening::Vanish(pool) => gke.vanish_pool(CLUSTER, pool),
            Happening::AddStranger
                if gke.cluster(CLUSTER).is_some_and(|cluster| cluster.emulated_minor().is_some()) =>
            {
                Ok(())
            }
            Happening::AddStranger => gke.seed_pool(CLUSTER, json!({"name": STRANGER, "initialNodeCount": 1})),
            Happening::Offer(version) => gke.offer_version(Channel::Regular, version),
            Happening::Withdraw(alias) => return gke.withdraw_version(alias),
            Happening::Stockout(true) => return gke.stock_out("us-east4"),
            Happening::Stockout(false) => return gke.end_stockout(),
            Happening::FailNext(kind, ref failure) => return gke.fail_next(kind, failure.clone()),
        };
    }

    fn read(&mut self, request: gke_emulator::Request, is_list: bool) -> gke_emulator::Response {
        let mut response = self.gke.handle(self.now, request);
        if is_list && response.status == 200 {
            let earlier = self.faults.last_list.replace(response.body.clone());
            if std::mem::take(&mut self.faults.stale_list)
                && let Some(earlier) = earlier
            {
                self.say(|| "  the operation list is stale".to_owned());
                (response.body, self.facts.gke.changed_unseen) = (earlier, true);
            }
        }
        if let Some(happening) = self.faults.mid_reconcile.take() {
            self.say(|| format!("  between two reads: {happening:?}"));
            self.happen(&happening);
            self.facts.gke.changed_unseen = true;
        }
        if self.faults.slow_reads > 0 && !self.gke.is_idle() {
            self.faults.slow_reads -= 1;
            while let Some(next) = self.gke.next_event_time().filter(|_| !self.gke.is_idle()) {
                self.advance(next);
            }
            self.say(|| "  a slow read outlasts the running operations".to_owned());
        }
        response
    }

    fn write(&mut self, request: &gke_emulator::Request) -> gke_emulator::Response {
        let (before, operations) = (self.gke.cluster(CLUSTER).cloned(), self.gke.operations().len());
        let response = self.gke.handle(self.now, request.clone());
        self.say(|| {
            let path = request.path.splitn(7, '/').last().unwrap_or_default();
            format!(
                "  {:?} {path} {} -> {} {}",
                request.method, request.body, response.status, response.body["error"]["message"]
            )
        });
        let started = self.gke.operations().get(operations).cloned();
        self.writes += u64::from(started.is_some() || response.status == 200);
        self.facts.gke.refused |= response.status != 200;
        let verdict = safety::check_write(self, request, before.as_ref(), started.as_ref());
        self.judge(verdict);
        // GKE's etags would hide such a fault from the other rules, though not every call has one.
        let current = response.status != 409 || self.facts.gke.changed_unseen;
        self.judge(require(current, "no step is planned from a state that is over", || request.path.clone()));
        response
    }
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

/// The name under which the store has this very object, and if `conditional` this very version of it.
fn current(state: &mut State, metadata: &ObjectMeta, conditional: bool) -> Result<&'static str, Error> {
    let same = |stored: &ObjectMeta| {
        stored.uid == metadata.uid && (!conditional || stored.resource_version == metadata.resource_version)
    };
    let (name, _) = state.store.objects.iter().find(|(_, object)| same(&object.metadata)).ok_or(Error::Outdated)?;
    state.writes += 1;
    Ok(name)
}

impl From<&Request> for gke_emulator::Request {
    fn from(request: &Request) -> Self {
        let prefix = if request.service == Service::Compute { "/compute/v1" } else { "/v1" };
        let method = match request.verb {
            Verb::Get => Method::Get,
            Verb::Post => Method::Post,
            Verb::Put => Method::Put,
            Verb::Delete => Method::Delete,
        };
        Self::new(method, format!("{prefix}/{}", request.path), request.body.clone().unwrap_or_default())
    }
}

impl Gke for Simulated {
    async fn call<T: DeserializeOwned>(&self, request: &Request) -> Result<T, Failure> {
        let sent = gke_emulator::Request::from(request);
        let response = match sent.method {
            Method::Get => self.state.borrow_mut().read(sent, request.method == ("operations", "list")),
            _ => self.side_effect(|state| state.write(&sent)).await,
        };
        match (response.delivery, response.status) {
            (Delivery::Whole, 200) => Ok(serde_json::from_value(response.body).expect("the emulator's answers decode")),
            (Delivery::Whole, code) => Err(gke::classify(code, &response.body)),
            _ => Err(Failure::new(FailureKind::Transient, "no answer")),
        }
    }
}

impl Environment for Simulated {
    type Gke = Self;

    fn now(&self) -> Timestamp {
        self.state.borrow().now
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
        self.side_effect(|state| {
            let name = current(state, &cluster.metadata, conditional)?;
            let version = state.store.change(name, |object| object.cluster_status.clone_from(&cluster.status));
            let memory = cluster.status.as_ref().map(crate::plan::memory::Memory::of).unwrap_or_default();
            let attempts = memory.attempts().iter();
            state.actions.extend(attempts.filter(|attempt| attempt.is_running()).map(|attempt| attempt.action as u8));
            let verdict = safety::check_cluster_status(state);
            state.judge(verdict);
            Ok(version)
        })
        .await
    }

    async fn write_pool_status(&self, pool: &GkeNodePool, conditional: bool) -> Result<Option<String>, Error> {
        self.side_effect(|state| {
            let name = current(state, &pool.metadata, conditional)?;
            let version = state.store.change(name, |object| object.pool_status.clone_from(&pool.status));
            let verdict = safety::check_pool_status(state, name);
            state.judge(verdict);
            Ok(version)
        })
        .await
    }

    async fn write_finalizers(&self, _: Kind, metadata: &ObjectMeta) -> Result<Option<String>, Error> {
        self.side_effect(|state| {
            let name = current(state, metadata, true)?;
            state.say(|| format!("  finalizers of {name}: {:?}", metadata.finalizers));
            let verdict = safety::check_finalizers(state, name, metadata);
            state.judge(verdict);
            Ok(state.store.change(name, |object| object.metadata.finalizers.clone_from(&metadata.finalizers)))
        })
        .await
    }

    async fn publish(&self, _: Kind, _: &ObjectMeta, _: Event) {}

    async fn is_uninstalling(&self) -> Result<bool, Error> {
        Ok(self.state.borrow().facts.uninstalling)
    }

    async fn conflicting_owners(&self, _: Certainty) -> Result<Vec<ConflictingOwner>, Error> {
        Ok(Vec::new())
    }

    async fn current_pools(&self, _: Certainty) -> Result<Vec<ObjectMeta>, Error> {
        Ok(self.state.borrow().store.pools().map(|pool| pool.metadata.clone()).collect())
    }
}

impl Fleet for Simulated {
    async fn wave(&self, cluster: &GkeCluster) -> Result<Wave, Error> {
        if cluster.spec.rollout.as_ref().is_none_or(|rollout| rollout.after.is_none()) {
            return Ok(Wave::default());
        }
        let runs = self
            .state
            .borrow()
            .facts
            .fleet
            .peer
            .map(|(version, since)| (version.to_string().parse::<crate::version::Version>().unwrap(), since));
        let peer = runs.map(|runs| Peer {
            ready_since: None,
            verification_failed: false,
            is_undoing: false,
            name: "earlier/wave".to_owned(),
            version: Some(runs.0),
            unready: None,
            node_minor: Some(runs.0.minor),
            converged: vec![runs],
            halted: Vec::new(),
        });
        Ok(Wave { peers: peer.into_iter().collect(), ..Wave::default() })
    }

    fn slot_holders(&self) -> Option<Vec<String>> {
        self.state.borrow().facts.fleet.busy.then(|| vec!["other/cluster".to_owned()])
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
    async fn inspect(&self, _: &LiveCluster, _: &UpgradePath, _: &Preflight) -> Inspection {
        unreachable!("no history turns pre-flight on")
    }

    async fn read_workloads(&self, _: &LiveCluster, _: &Verify) -> Reading {
        self.side_effect(workloads::read).await
    }
}
