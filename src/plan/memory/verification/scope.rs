//! The steps as the checks need them, and the baseline for each.

use jiff::{SignedDuration, Timestamp};

use crate::{
    checks::verification::{self as checks, Scope, Stage, StepScope},
    model::{
        Desired, Verify,
        evidence::{Symptom, SymptomKind},
        workloads::Snapshot,
    },
    plan::memory::stored::{Progress, Verification, VerifiedStep},
    text,
};

impl VerifiedStep {
    /// Short, since the baseline repeats it.
    pub(super) fn key(&self) -> String {
        text::digest(self.parts.iter().map(String::as_str), 6)
    }

    fn may_have_caused(&self, symptom: &Symptom) -> bool {
        symptom.origin.step.as_ref().is_none_or(|key| *key == self.key())
    }
}

impl Verification {
    /// What a paused roll must wait for. A replica that it has moved may have landed on another step's nodes, and is then
    /// laid to that step.
    pub(crate) fn symptom_holding(&self, paused: Option<&VerifiedStep>) -> Option<&Symptom> {
        let is_its_own = |symptom: &Symptom| paused.is_none_or(|paused| paused.may_have_caused(symptom));
        self.holding_symptoms().find(|symptom| symptom.kind != SymptomKind::Starting || is_its_own(symptom))
    }
}

/// See `Scope::window`.
pub(super) fn window(verify: &Verify) -> SignedDuration {
    verify.settle.min(verify.timeout / 2).max(SignedDuration::from_secs(2))
}

pub(super) fn of<'a>(record: &Verification, desired: &'a Desired, verify: &'a Verify, now: Timestamp) -> Scope<'a> {
    let of_step = |step: &VerifiedStep| StepScope {
        key: step.key(),
        pool: step.pool.clone(),
        successor: step.successor.clone(),
        upgrade_to: step.versions().filter(|(from, to)| from < to).map(|(_, to)| to),
        began: step.began.map_or(0, Timestamp::as_second),
        continues_from: step.continues_from.map(Timestamp::as_second),
        last_sent: step.resumed.or(step.began).unwrap_or_default(),
        stage: match step.passed {
            // What can still be rolled back is judged in full, until another step starts.
            Some(_) if record.settled && step.progress == Progress::Soaking => Stage::Settling,
            Some(at) => Stage::Passed { at: at.as_second(), is_recent: !step.is_past },
            None if step.is_cordoning => Stage::Cordoning,
            None if step.progress == Progress::Running => Stage::Draining,
            None => Stage::Settling,
        },
    };
    let steps = record.steps.iter().map(of_step).collect();
    Scope {
        steps,
        now,
        window: window(verify).as_secs(),
        preflight: desired.cluster.preflight(),
        ignored_namespaces: Some(&verify.ignored_namespaces),
    }
}

/// Notes how things stand for each step that lacks that. It `is_late` unless the step is about to be sent.
pub(super) fn take_baselines(
    record: &mut Verification,
    (desired, verify): (&Desired, &Verify),
    (snapshot, now): (&Snapshot, Timestamp),
    is_late: bool,
) {
    record.steps.iter_mut().filter(|step| step.passed.is_none()).for_each(|step| learn_versions(step, snapshot));
    let scope = of(record, desired, verify, now);
    for (step, own) in record.steps.iter_mut().zip(&scope.steps) {
        if std::mem::take(&mut step.lacks_baseline) {
            checks::begin(record.baseline.get_or_insert_default(), snapshot, &scope, own, is_late);
        }
    }
}

/// Nodes of two versions show where a roll comes from and leads, if GKE does not.
fn learn_versions(step: &mut VerifiedStep, snapshot: &Snapshot) {
    let changes_only_settings = step.to.is_none() && !step.settings.is_empty();
    if step.from.is_some() && step.from != step.to || step.successor.is_some() || changes_only_settings {
        return;
    }
    let nodes = snapshot.nodes.iter().filter(|node| step.pool.as_ref() == Some(&node.pool));
    let (lowest, highest) =
        (nodes.clone().filter_map(|node| node.version).min(), nodes.filter_map(|node| node.version).max());
    if lowest < highest {
        (step.from, step.to) = (lowest, highest);
    }
}
