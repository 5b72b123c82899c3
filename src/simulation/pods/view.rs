//! What the operator can see of the pods.

use super::state::{self, Controller, Pods, SLOW_START, State};
use crate::model::workloads::{Node, Phase, Pod, Revision, Shape, Snapshot, Workload};

impl Pods {
    pub fn snapshot(&self) -> Snapshot {
        let node = |node: &state::Node| Node {
            id: node.id,
            boot: node.boot,
            pool: node.pool.clone(),
            version: node.image.version.to_string().parse().ok(),
            since: node.since,
            cordoned: node.is_cordoned,
            is_spot: node.pool == "b",
            ..Node::default()
        };
        Snapshot {
            nodes: self.nodes.iter().map(node).collect(),
            workloads: (0..self.apps.len()).map(|app| self.workload(app)).collect(),
            complete_since: self.listed,
            ..Snapshot::default()
        }
    }

    pub fn name_of(&self, app: usize) -> String {
        format!("{:?} shop/app-{app}", self.apps[app].controller)
    }

    fn workload(&self, index: usize) -> Workload {
        let app = &self.apps[index];
        let (shape, desired) = match app.controller {
            Controller::Deployment => (Shape::Replicas, Some(app.replicas)),
            Controller::Custom => (Shape::Replicas, None),
            Controller::DaemonSet => (Shape::Daemons, Some(app.pods.len())),
            Controller::CronJob => (Shape::Runs, None),
        };
        let has_succeeded = app.last_success > Some(app.deployed);
        let revision = Revision { template: app.template, controller: 0, created: app.deployed, has_succeeded };
        let departures =
            self.departures.iter().filter(|(app, departure)| *app == index && departure.seen >= self.listed);
        Workload {
            id: u32::try_from(index + 1).unwrap() << 20,
            name: self.name_of(index),
            shape,
            desired,
            revisions: if app.controller == Controller::Custom { Vec::new() } else { vec![revision] },
            pods: app.pods.iter().map(|pod| self.shown(index, pod)).collect(),
            departures: departures.map(|(_, departure)| departure.clone()).collect(),
            incidents: app.incidents.clone(),
            last_success: app.last_success,
            ..Workload::default()
        }
    }

    pub(super) fn shown(&self, app: usize, pod: &state::Pod) -> Pod {
        let has_probe = self.apps[app].start_time == SLOW_START && pod.state == State::Starting;
        Pod {
            id: pod.id,
            name: format!("{}-{}", pod.slot % 100, pod.id).into(),
            node: pod.node,
            template: pod.template,
            created: pod.created,
            phase: if pod.state == State::Ready { Phase::Ready } else { Phase::Unready },
            since: pod.since,
            has_run: !matches!(pod.state, State::Pending | State::Stuck),
            has_error: matches!(pod.state, State::Crashing | State::Stuck),
            allowed_until: has_probe.then_some(pod.scheduled + 2 * SLOW_START),
            reason: Some(format!("{:?}", pod.state).into()),
            ..Pod::default()
        }
    }
}
