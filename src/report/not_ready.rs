//! Picks the reason and the message of an object that is not Ready.

use super::verifying;
use crate::{
    api::{Action, Reason},
    model::{Desired, Observed, Operation, OperationKind, State, Strategy},
    plan::{Plan, PoolOutcome, Step, Subject, Wait},
    text,
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NotReady {
    pub reason: Reason,
    pub message: String,
    pub stalled: bool,
}

impl NotReady {
    pub fn transient(reason: Reason, message: impl Into<String>) -> Self {
        Self { reason, message: message.into(), stalled: false }
    }
}

/// What conditions are worked out from.
#[derive(Clone, Copy)]
pub struct Reporter<'a> {
    pub desired: &'a Desired,
    pub observed: &'a Observed,
    pub plan: &'a Plan,
    /// The pool whose status this is for. `None` for the cluster's.
    pub pool: Option<&'a PoolOutcome>,
}

impl Reporter<'_> {
    /// `None` if the cluster is Ready.
    pub fn of_cluster(self) -> Option<NotReady> {
        let plan = self.plan;
        let bears_on_it = |step: &Step| match (&step.pool, &step.object) {
            (None, _) => !step.action().is_housekeeping(),
            (Some(_), None) => step.action() == Action::DeletePool,
            (Some(_), Some(_)) if step.action() == Action::UpgradePool => !plan.meets_version() || self.is_due(step),
            (Some(_), Some(_)) => step.action().reason() == Reason::RollingBack,
        };
        let busies_it = |operation: &Operation| match (&operation.pool, plan.memory.attempt_behind(operation)) {
            (None, Some(attempt)) => attempt.pool.is_none() && !attempt.action.is_housekeeping(),
            (None, None) => matches!(
                &operation.kind,
                OperationKind::CreateCluster | OperationKind::DeleteCluster | OperationKind::UpgradeMaster
            ),
            (Some(pool), _) => operation.may_roll_nodes() && plan.manages(pool) && !plan.memory.is_update(operation),
        };
        self.most_pressing(|subject| !matches!(subject, Subject::Pool(_)), bears_on_it, busies_it)
            .or_else(|| {
                // A paused roll too, which has no step of its own once its pool is to be replaced.
                let pools = self.observed.cluster.iter().flat_map(|live| &live.pools);
                pools.filter(|pool| plan.manages(&pool.name)).find_map(|pool| self.unfinished(&pool.name))
            })
            .or_else(|| self.not_serving())
            .or_else(|| self.short_of_version())
            .or_else(|| self.verifying())
    }

    /// `None` if the pool is Ready.
    pub fn of_pool(self, outcome: &PoolOutcome) -> Option<NotReady> {
        let (plan, object) = (self.plan, &outcome.object);
        let is_member = |pool: &Option<String>| pool.as_ref().is_some_and(|pool| outcome.members.contains(pool));
        let concerns_it = |subject: &Subject| match subject {
            Subject::Everything => true,
            Subject::Cluster => false,
            Subject::Pool(name) => name == object,
        };
        let bears_on_it = |step: &Step| match step.action() {
            Action::CreateCluster | Action::AdoptCluster | Action::DeleteCluster => true,
            _ if step.object.as_ref() != Some(object) || step.action() == Action::PauseRoll => false,
            Action::UpgradePool if step.differences.is_empty() => !outcome.meets_version || self.is_due(step),
            _ => true,
        };
        let busies_it = |operation: &Operation| match &operation.kind {
            OperationKind::CreateCluster | OperationKind::DeleteCluster => true,
            OperationKind::AutoRepairNodes => false,
            _ => {
                is_member(&operation.pool)
                    || plan.memory.attempt_behind(operation).is_some_and(|attempt| is_member(&attempt.pool))
            }
        };
        let live =
            self.observed.cluster.as_ref().zip(outcome.serving.as_ref()).and_then(|(live, name)| live.pool(name));
        let serving = live.is_some_and(|pool| pool.state == State::Running || outcome.recovered);
        let repairing = || self.observed.running().any(|operation| is_member(&operation.pool));
        self.most_pressing(concerns_it, bears_on_it, busies_it)
            .or_else(|| outcome.members.iter().find_map(|pool| self.unfinished(pool)))
            .or_else(|| self.not_serving())
            .or_else(|| {
                let busy = NotReady::transient(Reason::WaitingForOperation, "GKE is at work on the pool");
                (!serving && !repairing()).then_some(busy)
            })
            .or_else(|| {
                let behind = NotReady::transient(
                    Reason::WaitingForCluster,
                    "The pool waits for its control plane to be upgraded",
                );
                (!outcome.meets_version).then_some(behind)
            })
            .or_else(|| self.verifying())
    }

    /// Whether a roll that no spec demands keeps an object from Ready: it does unless a gate holds it.
    fn is_due(self, step: &Step) -> bool {
        let unfinished = step.pool.as_ref().is_some_and(|pool| self.plan.memory.unfinished(pool).is_some());
        unfinished || step.last_failure.is_some() || self.root(step).wait().is_none_or(|wait| !wait.is_gate())
    }

    /// What needs a person comes first, then what is running, then what is waited for.
    fn most_pressing(
        self,
        concerns: impl Fn(&Subject) -> bool,
        bears: impl Fn(&Step) -> bool,
        busies: impl Fn(&Operation) -> bool,
    ) -> Option<NotReady> {
        let problems = self.plan.problems.iter().filter(|problem| concerns(&problem.subject));
        let problems = problems.map(|problem| NotReady {
            reason: problem.reason,
            message: problem.message.clone(),
            stalled: problem.stalled,
        });
        let steps: Vec<_> = self.plan.steps.iter().filter(|step| bears(step)).collect();
        let running = self
            .observed
            .running()
            .find(|operation| busies(operation))
            .map(|operation| self.of_operation(operation, &steps));
        // A step that is starting says more than one that waits.
        let (starting, waiting): (Vec<&Step>, Vec<_>) = steps.iter().partition(|step| step.waits.is_empty());
        let mut causes: Vec<_> = running.into_iter().chain(problems).collect();
        causes.extend(starting.into_iter().chain(waiting).map(|step| self.of_step(step)));
        let worst = causes.iter().position(|not_ready| not_ready.stalled).unwrap_or(0);
        causes.into_iter().nth(worst)
    }

    /// The step that `step` is held up by, in the end.
    fn root<'s>(self, step: &'s Step) -> &'s Step
    where
        Self: 's,
    {
        match step.first_prerequisite().map(|id| self.plan.step(id)) {
            Some(earlier) if step.wait().is_some_and(|wait| wait.reason() == Reason::WaitingForStep) => {
                self.root(earlier)
            }
            _ => step,
        }
    }

    pub fn of_step(self, step: &Step) -> NotReady {
        let (not_ready, root) = (self.of_root(step), self.root(step));
        // If it named the step, every pool's status would be written again at each minor.
        let is_moving = root.last_failure.is_none() && (root.waits.is_empty() || self.operation_of(root).is_some());
        if self.pool.is_some()
            && step.last_failure.is_none()
            && root.action() == Action::UpgradeControlPlane
            && is_moving
        {
            let message = format!("Next: {}. Waiting for the control plane's upgrade", step.summary());
            return NotReady { message, ..not_ready };
        }
        if !self.is_far_back(step) {
            return not_ready;
        }
        NotReady { message: format!("Next: {}. Waiting for other pools to roll first", step.summary()), ..not_ready }
    }

    /// Whether this is a pool's status, and its step is queued behind others. If each such status named the pool that
    /// is rolling, all of them would be written again at every roll.
    fn is_far_back(self, step: &Step) -> bool {
        let is_queued = |step: &Step| {
            step.last_failure.is_none() && step.wait().is_some_and(|wait| matches!(wait, Wait::OtherRoll { .. }))
        };
        let root = self.root(step);
        if self.pool.is_none() || step.last_failure.is_some() {
            false
        } else if root.pool.is_some() && root.is_disruptive() && root.object != step.object {
            is_queued(root) || root.waits.is_empty() || self.operation_of(root).is_some()
        } else {
            is_queued(root)
                && self.plan.steps.iter().find(|step| is_queued(step)).is_some_and(|step| step.pool != root.pool)
        }
    }

    fn operation_of<'s>(self, step: &Step) -> Option<&'s Operation>
    where
        Self: 's,
    {
        let is_its = |operation: &&Operation| {
            self.plan.memory.attempt_behind(operation).is_some_and(|attempt| step.repeats(attempt))
        };
        self.observed.running().find(is_its)
    }

    fn of_root(self, step: &Step) -> NotReady {
        let step = if step.last_failure.is_some() { step } else { self.root(step) };
        if let Some(operation) = self.operation_of(step) {
            return self.of_operation(operation, &[]);
        }
        let summary = step.summary();
        let earlier_roll = step
            .pool
            .as_ref()
            .and_then(|pool| self.earlier_roll(pool))
            .map(|roll| format!(" {roll}."))
            .unwrap_or_default();
        match (&step.last_failure, step.wait()) {
            (Some(last_failure), _) => {
                let held = self.root(step).wait().filter(|wait| wait.reason() != last_failure.reason);
                let held = held.map(|wait| format!(". The next try waits for {wait}")).unwrap_or_default();
                let note = if step.action() == Action::CreateCluster { step.note.as_ref() } else { None };
                let note = note.map(|note| format!(" ({note})")).unwrap_or_default();
                let message = format!("Could not {summary}: {}{note}{held}", last_failure.message);
                NotReady { reason: last_failure.reason, message, stalled: last_failure.stalled }
            }
            (None, Some(wait)) => {
                let message = format!("Next: {summary}.{earlier_roll} Waiting for {wait}");
                NotReady { reason: wait.reason(), message, stalled: wait.is_stalled() }
            }
            (None, None) => NotReady::transient(step.action().reason(), format!("Starting to {summary}")),
        }
    }

    /// What became of the pool's last roll, if that did not finish.
    fn earlier_roll(self, name: &str) -> Option<String> {
        let (memory, pool) = (&self.plan.memory, self.observed.cluster.as_ref()?.pool(name)?);
        let roll = memory.unfinished(name)?;
        let Some(cause) = &roll.pause else {
            let is_cordoned = Strategy::of(&pool.settings) == Strategy::BlueGreen;
            let cordons = if is_cordoned { ". Its old nodes stay cordoned until it goes back or on" } else { "" };
            return Some(format!("Its last roll did not finish: {}{cordons}", roll.message));
        };
        let own = memory
            .verification()
            .and_then(|record| record.steps.iter().rfind(|step| step.pool.as_deref() == Some(name)));
        let tried = own.and_then(|step| step.round.as_ref());
        let tried =
            tried.map(|round| format!(", and {} of its {} workloads run on a new node", round.tried, round.workloads));
        Some(format!("The roll is paused {cause}{}", tried.unwrap_or_default()))
    }

    pub fn of_operation(self, operation: &Operation, steps: &[&Step]) -> NotReady {
        let ours = self.plan.memory.attempt_behind(operation);
        let (reason, what) = match (ours, &operation.kind) {
            (Some(attempt), _) => (attempt.action.reason(), attempt.summary.clone()),
            (None, kind) => {
                let reason = match kind {
                    OperationKind::CreateCluster | OperationKind::CreateNodePool => Reason::Creating,
                    OperationKind::DeleteCluster | OperationKind::DeleteNodePool => Reason::Deleting,
                    OperationKind::UpgradeMaster | OperationKind::UpgradeNodes => Reason::Upgrading,
                    _ => Reason::WaitingForOperation,
                };
                (reason, format!("{kind} on {}", self.desired.cluster.id.target(operation.pool.as_deref())))
            }
        };
        // Each step of progress would otherwise be written to every pool that waits for it.
        let is_its_own = |pool: &PoolOutcome| pool.members.iter().any(|member| operation.is_on(member));
        let progress = if self.pool.is_none_or(is_its_own) { self.progress(operation) } else { None };
        let progress = progress.map(|progress| format!(", {progress}")).unwrap_or_default();
        let to_come = match steps.iter().filter(|step| ours.is_none_or(|attempt| !step.repeats(attempt))).count() {
            0 => String::new(),
            1 => "; 1 more step".to_owned(),
            count => format!("; {count} more steps"),
        };
        NotReady::transient(reason, format!("Running: {what}{progress}{to_come} ({})", operation.name))
    }

    pub fn progress(self, operation: &Operation) -> Option<String> {
        let pool = self.observed.cluster.as_ref().zip(operation.pool.as_ref()).and_then(|(live, name)| live.pool(name));
        let phase = if operation.may_roll_nodes() { pool.and_then(|pool| pool.blue_green_phase()) } else { None };
        [operation.progress.as_deref(), phase]
            .into_iter()
            .flatten()
            .map(str::to_owned)
            .reduce(|nodes, phase| format!("{nodes}, {phase}"))
    }

    fn unfinished(self, pool: &str) -> Option<NotReady> {
        let unfinished = self.plan.memory.unfinished(pool)?;
        Some(NotReady::transient(
            Reason::UpgradeUnfinished,
            format!("The last roll of pool {pool} did not finish: {}", unfinished.message),
        ))
    }

    /// A step that an edit asked for is not done until it has settled.
    fn verifying(self) -> Option<NotReady> {
        let record = self.plan.memory.verification().filter(|record| record.is_settling() && !record.settled)?;
        let is_its = |object: Option<&String>| self.pool.is_none_or(|pool| object == Some(&pool.object));
        let step = record.open_steps().find(|step| step.holds_ready && is_its(step.object.as_ref()))?;
        // A pool's status is not written again for each second that passes.
        let message = match self.pool {
            Some(_) => format!("Verifying \"{}\"", step.summary),
            None => verifying::progress(record, self.observed),
        };
        Some(NotReady::transient(Reason::Verifying, message))
    }

    fn not_serving(self) -> Option<NotReady> {
        let live = self.observed.cluster.as_ref();
        if self.desired.cluster.deleted.is_some() {
            return Some(NotReady::transient(Reason::Deleting, "The cluster is being deleted"));
        }
        let status = live.map_or("absent", |live| live.text("status"));
        (!live.is_some_and(|live| live.state.is_serving()))
            .then(|| NotReady::transient(Reason::NotServing, format!("The cluster is {status}")))
    }

    fn short_of_version(self) -> Option<NotReady> {
        let live = self.observed.cluster.as_ref()?;
        let busy = live
            .pools
            .iter()
            .find(|pool| self.plan.unexplained().contains(&pool.name) && self.plan.manages(&pool.name));
        match (self.plan.meets_version(), live.emulated) {
            (true, _) => busy.map(|pool| {
                NotReady::transient(Reason::WaitingForOperation, format!("GKE is at work on pool {}", pool.name))
            }),
            (false, Some(_)) => Some(NotReady::transient(Reason::WaitingForSoak, "The control plane is soaking")),
            (false, None) => Some(self.pools_behind()),
        }
    }

    /// Pools that have no step to catch up. If one is stalled, so is the cluster, unless by a mere slip in its spec.
    fn pools_behind(self) -> NotReady {
        let behind = self.plan.behind();
        let short = behind
            .iter()
            .filter_map(|pool| Some((pool, self.plan.manager_of(pool).filter(|manager| !manager.meets_version)?)));
        let causes = short.flat_map(|(pool, outcome)| {
            let subject = Subject::Pool(outcome.object.clone());
            self.plan
                .problems
                .iter()
                .filter(move |problem| problem.subject == subject)
                .map(move |problem| (pool, problem))
        });
        let cause = causes.min_by_key(|(_, problem)| !problem.stalled);
        let why = cause.map(|(pool, problem)| format!(". Pool {pool} has {}: {}", problem.reason, problem.message));
        let message = format!(
            "These pools are below spec.version and cannot be rolled just now: {}{}",
            text::clip(&text::list(behind), 500),
            why.unwrap_or_default()
        );
        NotReady {
            reason: Reason::WaitingForPool,
            message,
            stalled: cause.is_some_and(|(_, problem)| problem.stalled && problem.reason != Reason::InvalidSpec),
        }
    }
}
