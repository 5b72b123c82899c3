//! The workloads' part: their controllers, the scheduler, and how each pod fares.

use jiff::Timestamp;

use super::state::{App, Controller, Effect, Image, Pod, Pods, State};
use crate::model::workloads::{Cause, Departure, Incident, IncidentKind};

/// In seconds. Both are longer than the time to settle.
const BETWEEN_KILLS: i64 = 50;
const BETWEEN_RUNS: i64 = 30;

impl App {
    pub(super) fn note_loss(&mut self, slot: usize, drained_or_short_until: Result<&str, i64>) {
        match drained_or_short_until {
            Ok(pool) => drop(self.drained_from.insert(slot, pool.to_owned())),
            Err(until) => drop(self.no_room_until.insert(slot, until)),
        }
    }
}

impl Pods {
    fn effect_on(&self, app: usize, image: &Image) -> Option<Effect> {
        let flaw = self.flaw.as_ref().filter(|flaw| flaw.app == app)?;
        let has_it = if flaw.is_of_the_machine { image.machine == "n2-standard-4" } else { image.version.minor == 33 };
        has_it.then_some(flaw.effect)
    }

    /// Returns its slot.
    pub(super) fn remove_pod(&mut self, app: usize, position: usize, cause: Cause) -> usize {
        let pod = self.apps[app].pods.remove(position);
        if let Some(node) = self.nodes.iter().find(|node| Some(node.id) == pod.node) {
            let (seen, pool) = (Timestamp::from_second(self.now).unwrap(), node.pool.clone());
            self.departures.push((app, Departure { pod: self.shown(app, &pod), pool, cause, at: self.now, seen }));
        }
        pod.slot
    }

    pub(super) fn control(&mut self, app: usize) {
        match self.apps[app].controller {
            Controller::CronJob => return self.run_job(app),
            Controller::DaemonSet => self.fill_nodes(app),
            _ => self.fill_slots(app),
        }
        let mut is_harmed = false;
        for position in 0..self.apps[app].pods.len() {
            self.schedule(app, position);
            is_harmed |= self.run_pod(app, position);
        }
        let app = &mut self.apps[app];
        app.harmed_since = is_harmed.then(|| app.harmed_since.unwrap_or(self.now));
    }

    fn add_pod(&mut self, app: usize, slot: usize, node: Option<u32>) {
        let (id, now, template) = (self.id(), self.now, self.apps[app].template);
        self.apps[app].pods.push(Pod {
            id,
            slot,
            node,
            template,
            created: now,
            scheduled: now,
            state: State::Pending,
            since: now,
        });
    }

    /// A new template takes one replica at a time, for as long as those that have it are well.
    fn fill_slots(&mut self, app: usize) {
        let App { replicas, template, ref pods, has_a_sick_replica, .. } = self.apps[app];
        let is_under_way = pods
            .iter()
            .any(|pod| pod.template == template && pod.state != State::Ready && !(has_a_sick_replica && pod.slot == 0));
        let is_outdated = |pod: &Pod| pod.template != template && (!is_under_way || pod.state != State::Ready);
        if let Some(position) = pods.iter().rposition(|pod| pod.slot >= replicas).or(pods.iter().rposition(is_outdated))
        {
            self.remove_pod(app, position, Cause::Other);
        }
        self.apps[app].drained_from.retain(|slot, _| *slot < replicas);
        for slot in 0..replicas {
            if self.apps[app].pods.iter().all(|pod| pod.slot != slot) {
                self.add_pod(app, slot, None);
            }
        }
    }

    fn fill_nodes(&mut self, app: usize) {
        let mut is_missed = false;
        for position in 0..self.nodes.len() {
            let node = &self.nodes[position];
            if self.effect_on(app, &node.image) == Some(Effect::Unschedulable) {
                self.harmful_pools.insert(node.pool.clone());
                is_missed = true;
            } else if self.apps[app].pods.iter().all(|pod| pod.node != Some(node.id)) {
                self.add_pod(app, usize::MAX, Some(node.id));
            }
        }
        let app = &mut self.apps[app];
        app.missed_since = is_missed.then(|| app.missed_since.unwrap_or(self.now));
    }

    fn choose_node(&mut self, app: usize) -> Option<usize> {
        let fits = |position: &usize| {
            let node = &self.nodes[*position];
            !node.is_cordoned
                && self.apps[app].pool.is_none_or(|pool| pool == node.pool)
                && self.effect_on(app, &node.image) != Some(Effect::Unschedulable)
        };
        let fitting: Vec<_> = (0..self.nodes.len()).filter(fits).collect();
        self.rng.choice(fitting)
    }

    fn schedule(&mut self, app: usize, position: usize) {
        let pod = &self.apps[app].pods[position];
        if pod.node.is_none() && self.apps[app].no_room_until.get(&pod.slot) < Some(&self.now) {
            let node = self.choose_node(app).map(|node| self.nodes[node].id);
            let pod = &mut self.apps[app].pods[position];
            (pod.node, pod.scheduled) = (node, self.now);
        }
    }

    /// Returns whether the flaw keeps it down.
    fn run_pod(&mut self, index: usize, position: usize) -> bool {
        let (now, node) =
            (self.now, self.nodes.iter().find(|node| Some(node.id) == self.apps[index].pods[position].node));
        let effect = node.and_then(|node| self.effect_on(index, &node.image));
        let app = &mut self.apps[index];
        let pod = &mut app.pods[position];
        let is_broken = pod.template % 2 == 1 || (app.has_a_sick_replica && pod.slot == 0);
        let state = match effect {
            _ if node.is_none() => State::Pending,
            Some(Effect::NeverStarts) => State::Stuck,
            _ if now < pod.scheduled + app.start_time.min(3) => State::Starting,
            _ if is_broken || effect == Some(Effect::Crashes) => State::Crashing,
            _ if now < pod.scheduled + app.start_time => State::Starting,
            _ if now < app.outage_until => State::Unready,
            _ => State::Ready,
        };
        if (state == State::Ready) != (pod.state == State::Ready) {
            pod.since = now;
        }
        pod.state = state;
        if state == State::Ready {
            app.drained_from.remove(&pod.slot);
        }
        let age = now - pod.scheduled;
        let is_killed = effect == Some(Effect::RunsOutOfMemory) && state == State::Ready && age % BETWEEN_KILLS == 0;
        if is_killed {
            let (kind, reason) = (IncidentKind::OutOfMemory, format!("pod {}", pod.id));
            app.incidents.retain(|incident| incident.reason != reason);
            app.incidents.push(Incident {
                kind,
                began: now - BETWEEN_KILLS,
                ended: now,
                node: pod.node,
                template: pod.template,
                reason,
            });
            app.blows.push(now);
        }
        let is_stranded = node.is_none() && app.no_room_until.get(&pod.slot) < Some(&now);
        let pool = match node {
            Some(node) if is_killed || matches!(effect, Some(Effect::Crashes | Effect::NeverStarts)) => {
                Some(&node.pool)
            }
            _ => app.drained_from.get(&pod.slot).filter(|_| is_stranded),
        };
        self.harmful_pools.extend(pool.cloned());
        pool.is_some() && !is_killed && !is_broken
    }

    fn run_job(&mut self, index: usize) {
        let Some(node) = (self.now % BETWEEN_RUNS == 0).then(|| self.choose_node(index)).flatten() else { return };
        let (now, node) = (self.now, &self.nodes[node]);
        let is_flawed = self.effect_on(index, &node.image).is_some();
        let app = &mut self.apps[index];
        if !is_flawed && app.template.is_multiple_of(2) {
            app.last_success = Some(now);
            return;
        }
        let (kind, reason) = (IncidentKind::FailedRun, "BackoffLimitExceeded".to_owned());
        app.incidents =
            vec![Incident { kind, began: now - 2, ended: now, node: Some(node.id), template: app.template, reason }];
        if is_flawed {
            // Until a template has succeeded once, nobody can tell it from a bad one.
            app.blows.extend((app.last_success > Some(app.deployed)).then_some(now));
            self.harmful_pools.insert(node.pool.clone());
        }
    }
}
