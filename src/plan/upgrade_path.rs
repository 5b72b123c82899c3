//! From a plan's steps to what they will do to the cluster, all told.

use std::collections::BTreeMap;

use super::{
    outcome::Plan,
    step::{Step, ZONES},
    step_kind::{Deletion, StepKind},
};
use crate::{
    api::{Action, Impact},
    model::{LiveCluster, LivePool, Reduction, Roll, Successor, UpgradePath},
    settings::{Difference, path},
    version::VersionRequest,
};

impl Plan {
    /// What pre-flight judges: the plan's own path or, with none, that to the next minor.
    pub fn path_to_check(&self, live: &LiveCluster) -> UpgradePath {
        self.upgrade_path(live).unwrap_or_else(|| self.path_to_next_minor(live))
    }

    pub(super) fn path_to_next_minor(&self, live: &LiveCluster) -> UpgradePath {
        let next = live.effective_minor().and_then(|minor| VersionRequest::Minor(minor.next()).floor());
        let mut path = UpgradePath::of_whole_cluster(live, next);
        path.rolls.retain(|roll| self.manager_of(&roll.pool).is_none_or(|manager| manager.following));
        UpgradePath { is_hypothetical: true, ..path }
    }

    /// `None` if no step can harm workloads.
    pub fn upgrade_path(&self, live: &LiveCluster) -> Option<UpgradePath> {
        let disruptive = || self.steps.iter().filter(|step| step.is_disruptive());
        self.steps.iter().find(|step| step.can_harm_workloads())?;
        let hops = disruptive().filter(|step| step.action() == Action::UpgradeControlPlane);
        let control_plane = live.effective_minor().zip(hops.filter_map(Step::version).max());
        let rolls_every_pool = disruptive().any(|step| step.pool.is_none() && step.impact() == Impact::Nodes);
        let rolled = live
            .pools
            .iter()
            .filter(|pool| !live.is_autopilot() && self.steps.iter().any(|step| step.recreates_nodes_of(&pool.name)));
        let mut rolls: BTreeMap<_, _> = rolled.map(|pool| (&*pool.name, Roll::of(pool))).collect();
        for step in &self.steps {
            if let Some(roll) = step.acts_on_pool().and_then(|pool| rolls.get_mut(pool)) {
                self.apply(step, roll, live);
            }
        }
        let sets = |step: &Step, field: &str, is: fn(&serde_json::Value) -> bool| {
            step.differences.iter().any(|difference| difference.path == field && is(&difference.wanted))
        };
        let leaves_cgroup_v1 = |step: &&Step| {
            step.action() == Action::DeletePool
                || sets(step, "config.linuxNodeConfig.cgroupMode", |mode| mode != "CGROUP_MODE_V1")
        };
        let mut leaving_cgroup_v1: Vec<_> =
            self.steps.iter().filter(leaves_cgroup_v1).filter_map(|step| step.pool.clone()).collect();
        if self
            .steps
            .iter()
            .any(|step| sets(step, "nodePoolAutoConfig.linuxNodeConfig.cgroupMode", |mode| mode != "CGROUP_MODE_V1"))
            && live.is_autopilot()
        {
            leaving_cgroup_v1.extend(live.pools.iter().map(|pool| pool.name.clone()));
        }
        Some(UpgradePath {
            control_plane,
            rolls: rolls.into_values().collect(),
            reductions: live.pools.iter().filter_map(|pool| self.reduction(pool)).collect(),
            is_hypothetical: false,
            rolls_all_nodes: live.is_autopilot() && (control_plane.is_some() || rolls_every_pool),
            leaving_cgroup_v1: leaving_cgroup_v1.into_iter().collect(),
            disables_identity_service: self
                .steps
                .iter()
                .any(|step| sets(step, "identityServiceConfig.enabled", |on| on == false)),
        })
    }

    fn reduction(&self, pool: &LivePool) -> Option<Reduction> {
        self.steps.iter().find(|step| step.reduces(&pool.name))?;
        let mut reduction =
            Reduction { pool: pool.name.clone(), settings: pool.settings.clone(), ..Reduction::default() };
        for step in &self.steps {
            let is_its_own = step.pool.as_ref() == Some(&pool.name);
            // A cluster's zones are given to all its pools.
            let applies = |difference: &&Difference| is_its_own || (step.pool.is_none() && difference.path == ZONES);
            for difference in step.differences.iter().filter(applies) {
                path::set(&mut reduction.settings, difference.path, difference.wanted.clone());
            }
            match step.kind {
                StepKind::ResizePool { to, .. } if is_its_own && step.evicts() => reduction.size = Some(to),
                StepKind::DeletePool(_) if is_its_own => (reduction.size, reduction.is_deleted) = (Some(0), true),
                _ => {}
            }
        }
        let kept: Vec<_> = path::texts(&reduction.settings, ZONES).collect();
        let zones_given_up = pool.zones().into_iter().filter(|zone| !kept.contains(zone)).map(str::to_owned).collect();
        Some(Reduction { zones_given_up, ..reduction })
    }

    /// Notes what a step makes of the pool's next nodes.
    fn apply(&self, step: &Step, roll: &mut Roll, live: &LiveCluster) {
        match step.kind {
            StepKind::ReplacePool { .. } => {
                let body = step.request.body.as_ref().and_then(|body| body["nodePool"].as_object());
                roll.settings = body.cloned().unwrap_or_default();
                roll.to = step.kind.upgrades_to();
                let count =
                    path::get(&roll.settings, "initialNodeCount").as_u64().and_then(|count| count.try_into().ok());
                roll.successor = Some(Successor {
                    name: step.pool.clone().unwrap_or_default(),
                    nodes_to_create: count.unwrap_or(0),
                });
            }
            StepKind::DeletePool(Deletion::Replaced) if roll.successor.is_none() => {
                let members = self.manager_of(&roll.pool).into_iter().flat_map(|outcome| &outcome.members);
                if let Some(pool) = members.filter(|name| **name != roll.pool).find_map(|name| live.pool(name)) {
                    (roll.settings, roll.to) = (pool.settings.clone(), pool.version);
                    roll.successor = Some(Successor { name: pool.name.clone(), nodes_to_create: 0 });
                }
            }
            _ if roll.successor.is_none() => {
                roll.to = step.kind.upgrades_to().or(roll.to);
                for difference in &step.differences {
                    path::set(&mut roll.settings, difference.path, difference.wanted.clone());
                }
            }
            _ => {}
        }
    }
}
