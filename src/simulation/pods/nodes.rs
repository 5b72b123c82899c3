//! GKE's part: rolls, one node at a time, and preemptions.

use gke_emulator::{Actor, Gke, Pool, Request};

use super::state::{Controller, Effect, Image, Node, Pods, State};
use crate::model::workloads::Cause;

/// In seconds: how long a preempted node's replicas find no room.
const SHORTAGE: i64 = 70;

pub fn image_of(pool: &Pool) -> Image {
    let machine = pool.settings()["config"]["machineType"].as_str().unwrap_or_default().to_owned();
    Image { version: pool.oldest_node(), machine }
}

impl Pods {
    pub(super) fn new_node(&mut self, pool: &str, image: Image) -> Node {
        Node { id: self.id(), boot: self.id(), pool: pool.to_owned(), image, since: self.now, is_cordoned: false }
    }

    /// Call it for each request that has started an operation. The emulator shows a new machine type only at the end.
    pub fn note_request(&mut self, pool: &str, request: &Request) {
        self.last_request.clone_from(&request.path);
        match request.body["machineType"].as_str() {
            Some(machine) => self.asked_machines.insert(pool.to_owned(), machine.to_owned()),
            None => self.asked_machines.remove(pool),
        };
    }

    pub(super) fn roll(&mut self, gke: &Gke, cluster: &str) {
        let Some(live) = gke.cluster(cluster) else { return };
        for pool in &live.pools {
            let roll = gke
                .running_operations(cluster)
                .find(|roll| roll.replaces_nodes && roll.pool.as_ref() == Some(&pool.name));
            // A node that has been begun is finished, whatever has become of its roll.
            if let Some((begun, target)) = self.draining.remove(&pool.name)
                && let Some(position) = self.nodes.iter().position(|node| node.boot == begun)
            {
                self.note_outage(
                    position,
                    roll.is_some_and(|roll| {
                        roll.started_by == Actor::Client && roll.versions.is_some_and(|(_, to)| to.minor == 33)
                    }),
                );
                self.replace(position, target, Cause::Evicted);
                self.last_replacement = self.now;
            }
            let Some(roll) = roll else { continue };
            let mut target = image_of(pool);
            target.machine = self.asked_machines.get(&pool.name).cloned().unwrap_or(target.machine);
            target.version = roll.versions.map_or(target.version, |(_, to)| to);
            // Its three nodes go after a quarter, a half and three quarters of its time.
            let quarter = gke.config.durations.of(roll.kind).as_secs().cast_signed() / 4;
            let age = self.now - roll.start.as_second();
            let stale = self.nodes.iter().position(|node| node.pool == pool.name && node.image != target);
            if let (Some(stale), true) = (stale, !roll.cancelled && (age + 1) % quarter == 0) {
                self.nodes[stale].is_cordoned = true;
                self.draining.insert(pool.name.clone(), (self.nodes[stale].boot, target));
            }
        }
    }

    /// Notes a drain that takes the last Ready replica of the app that has the flaw, when an earlier one has taken another.
    fn note_outage(&mut self, node: usize, is_our_upgrade: bool) {
        let Some(flaw) = self.flaw.as_ref().filter(|flaw| !flaw.is_of_the_machine && is_our_upgrade) else { return };
        let app = &self.apps[flaw.app];
        let mut ready = app.pods.iter().filter(|pod| pod.state == State::Ready).peekable();
        let takes_the_last = ready.peek().is_some() && ready.all(|pod| pod.node == Some(self.nodes[node].id));
        let has_replicas = matches!(app.controller, Controller::Deployment | Controller::Custom);
        let has_lost_one = app.drained_from.values().any(|pool| *pool == self.nodes[node].pool);
        if takes_the_last && has_replicas && has_lost_one && flaw.effect != Effect::RunsOutOfMemory {
            self.last_outage = Some(self.now);
        }
    }

    pub(super) fn preempt(&mut self) {
        let Some(pool) = self.to_preempt.take() else { return };
        let Some(node) = self.nodes.iter().position(|node| node.pool == pool) else { return };
        self.replace(node, self.nodes[node].image.clone(), Cause::Lost);
    }

    fn replace(&mut self, position: usize, image: Image, cause: Cause) {
        let (id, pool) = (self.nodes[position].id, self.nodes[position].pool.clone());
        for app in 0..self.apps.len() {
            while let Some(pod) = self.apps[app].pods.iter().position(|pod| pod.node == Some(id)) {
                let slot = self.remove_pod(app, pod, cause);
                self.apps[app].note_loss(slot, if cause == Cause::Lost { Err(self.now + SHORTAGE) } else { Ok(&pool) });
            }
        }
        let node = self.new_node(&pool, image);
        self.nodes.remove(position);
        self.nodes.push(Node { id: if self.reuses_nodes { id } else { node.id }, ..node });
    }
}
