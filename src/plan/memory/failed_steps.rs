//! A failed verification is a fact about a version or a setting, whatever becomes of the step, the pool or the spec.

use serde_json::Value;

use super::stored::{FailedStep, Memory, Values, VerifiedStep};
use crate::{
    api::Action,
    model::{LiveCluster, LivePool, Observed},
    plan::{Plan, Step, StepKind},
    settings::{Difference, Object, path},
    text,
    version::Version,
};

impl Values {
    pub(super) fn of(difference: &Difference) -> Self {
        Self { old: digest(&difference.live), new: digest(&difference.wanted) }
    }
}

/// The same for every way in which GKE, or a person, may write one value.
fn digest(value: &Value) -> String {
    fn plain(value: &Value) -> String {
        let mut parts: Vec<_> = match value {
            Value::Array(items) => items.iter().map(plain).collect(),
            Value::Object(fields) => {
                let fields =
                    fields.iter().filter(|(key, _)| !key.starts_with("goog-")).map(|(key, value)| (key, plain(value)));
                fields.filter(|(_, value)| !value.is_empty()).map(|(key, value)| format!("{key}=({value})")).collect()
            }
            Value::String(text) => return text.to_lowercase(),
            // GKE leaves these out.
            _ if value.is_null() || *value == false || *value == 0 => return String::new(),
            _ => return value.to_string(),
        };
        parts.sort();
        parts.join(",")
    }
    text::digest([&*plain(value)], 12)
}

impl FailedStep {
    pub(super) fn of(step: &VerifiedStep, message: &str) -> Self {
        let floor = match (step.from, step.to) {
            (Some(from), Some(to)) if to <= from => None,
            (Some(from), Some(to)) if to.minor == from.minor => Some(to),
            (_, to) => to.map(Version::start_of_minor),
        };
        let has_unknown_values = step.settings.iter().any(|setting| !step.values.contains_key(setting));
        Self {
            summary: step.summary.clone(),
            message: text::clip(message, 500),
            pool: step.pool.clone(),
            object: step.object.clone(),
            successor: step.successor.clone(),
            floor,
            is_of_control_plane: floor.is_some() && step.pool.is_none(),
            values: step.values.clone(),
            has_unknown_change: has_unknown_values || (floor.is_none() && step.values.is_empty()),
            is_withdrawn: false,
        }
    }

    /// Whether the step would bring back what failed, on any pool.
    pub(crate) fn forbids(&self, step: &Step) -> bool {
        let version = match &step.kind {
            StepKind::UpgradeControlPlane { to, .. } => self.is_of_control_plane.then_some(*to),
            StepKind::UpgradePool { to: version, .. } | StepKind::ReplacePool { version, .. } => Some(*version),
            StepKind::CreatePool { version, .. } => Version::reported(version),
            _ => None,
        };
        let sets_it = |difference: &Difference| {
            self.values.get(difference.path).is_some_and(|values| values.new == digest(&difference.wanted))
        };
        let is_alike = self.pool.is_some() == step.pool.is_some();
        let new_pool = step.request.body.as_ref().and_then(|body| body["nodePool"].as_object());
        let creates_it = is_alike && new_pool.is_some_and(|pool| self.has_new_values(pool));
        (self.floor.is_some() && version >= self.floor)
            || creates_it
            || (is_alike && step.can_harm_workloads() && step.differences.iter().any(sets_it))
    }

    /// Whether the control plane, or any node, may still have what the step brought.
    pub(crate) fn is_running(&self, memory: &Memory, observed: &Observed) -> bool {
        let Some(live) = &observed.cluster else { return false };
        let is_mixed = |pool: &String| memory.unfinished.contains_key(pool) || observed.roll_of(pool).is_some();
        let has_version = self.floor.is_some_and(|floor| {
            let is_half_way = memory.unfinished.values().any(|roll| roll.version >= Some(floor));
            (self.is_of_control_plane && live.version >= Some(floor))
                || live.pools.iter().any(|pool| pool.version >= Some(floor))
                || is_half_way
        });
        if self.is_withdrawn {
            let pool = self.pool.as_ref().and_then(|pool| live.pool(pool));
            return has_version || self.has_new_values(pool.map_or(&live.settings, |pool| &pool.settings));
        }
        self.has_unknown_change || has_version || self.pool.as_ref().is_some_and(is_mixed) || self.has_setting(live)
    }

    pub(crate) fn is_run_by(&self, pool: &LivePool) -> bool {
        let is_its_own = self.successor.as_ref().or(self.pool.as_ref()) == Some(&pool.name);
        (self.floor.is_some() && pool.version >= self.floor) || (is_its_own && !self.values.is_empty())
    }

    fn has_new_values(&self, settings: &Object) -> bool {
        !self.values.is_empty()
            && self.values.iter().all(|(path, values)| digest(path::get(settings, path)) == values.new)
    }

    /// Whether anything but the old value is there.
    fn has_setting(&self, live: &LiveCluster) -> bool {
        let settings = match (&self.successor, &self.pool) {
            (Some(successor), _) => return live.pool(successor).is_some(),
            (_, Some(pool)) => live.pool(pool).map(|pool| &pool.settings),
            _ => Some(&live.settings),
        };
        settings.is_some_and(|settings| {
            self.values.iter().any(|(path, values)| digest(path::get(settings, path)) != values.old)
        })
    }

    fn is_reverted_by(&self, step: &Step, memory: &Memory, live: &LiveCluster) -> bool {
        let is_old = |difference: &Difference| {
            self.values.get(difference.path).is_some_and(|values| values.old == digest(&difference.wanted))
        };
        let has_only_old_values = !self.values.is_empty() && step.differences.iter().all(is_old);
        let is_half_rolled = self.pool.as_ref().is_some_and(|pool| memory.unfinished.contains_key(pool));
        match step.action() {
            Action::DeletePool => self.successor.is_some() && step.pool == self.successor,
            Action::ReplacePool => has_only_old_values && step.acts_on_pool() == self.successor.as_deref(),
            // Another roll would take the rest of the nodes to the version that shared the first.
            _ if step.pool != self.pool || (is_half_rolled && self.floor.is_some()) => false,
            // GKE may show the old value while some nodes have the new one. A roll to the same version mends that.
            Action::UpgradePool if step.differences.is_empty() => {
                has_only_old_values && is_half_rolled && !step.kind.raises_version() && !self.has_setting(live)
            }
            _ => has_only_old_values && !step.differences.is_empty() && !step.kind.raises_version(),
        }
    }
}

impl Memory {
    pub fn failed_steps(&self) -> &[FailedStep] {
        &self.failed_steps
    }

    /// Those that a spec asks for, or that something still runs.
    /// A plan that never came to the steps does not show what is asked for.
    pub(crate) fn standing_failures(&self, observed: &Observed, plan: &Plan) -> impl Iterator<Item = &FailedStep> {
        self.failed_steps.iter().filter(|failed| {
            (plan.assessment.is_none() && !failed.is_withdrawn)
                || failed.is_running(self, observed)
                || plan.steps.iter().any(|step| failed.forbids(step))
        })
    }

    /// Whether the step puts back the exact old value of a setting that did harm.
    pub(crate) fn is_revert(&self, step: &Step, observed: &Observed) -> bool {
        let Some(live) = &observed.cluster else { return false };
        self.failed_steps
            .iter()
            .any(|failed| failed.is_running(self, observed) && failed.is_reverted_by(step, self, live))
            && !self.failed_steps.iter().any(|failed| failed.forbids(step))
    }
}
