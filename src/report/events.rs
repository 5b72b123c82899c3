//! What becomes a Kubernetes Event.

use crate::{
    api::{self, Action, Condition, GkeClusterStatus, PlanStatus, READY, Reason, STALLED, StepStatus, UPGRADEABLE},
    model::{Annotation, Failure},
    plan::{Finished, Step},
    text,
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Event {
    pub warning: bool,
    pub reason: String,
    pub note: String,
}

impl Event {
    fn new(warning: bool, reason: &impl ToString, note: &str) -> Self {
        // The API server refuses a longer note.
        Self { warning, reason: reason.to_string(), note: text::clip(note, 1024) }
    }
}

pub fn started(step: &Step, operation: Option<&str>) -> Vec<Event> {
    let detail = match (&*step.differences, &*step.sides().0) {
        ([], "") => String::new(),
        // GKE may show a paused roll's pool at its new version.
        ([], from) if from == step.sides().1 => String::new(),
        ([], from) => format!(", from {from}"),
        (differences, _) => format!(": {}", text::list(differences)),
    };
    let operation = operation.map(|name| format!(" ({name})")).unwrap_or_default();
    let note = format!("Started to {}{detail}{operation}", step.summary());
    let reason = match step.action() {
        Action::DeletePool => Reason::BudgetsIgnored,
        Action::UpdateCluster => Reason::PoolsLeftBehind,
        _ => Reason::VersionSubstituted,
    };
    let warning = step.warning.as_ref().map(|warning| Event::new(true, &reason, warning));
    warning.into_iter().chain([Event::new(false, &step.action().reason(), &note)]).collect()
}

pub fn finished(finished: &Finished) -> Event {
    match &finished.failure {
        Some(failure) => refused(&finished.attempt.summary, failure),
        None => Event::new(false, &Reason::StepSucceeded, &format!("Done: {}", finished.attempt.summary)),
    }
}

pub fn refused(summary: &str, failure: &Failure) -> Event {
    Event::new(true, &failure.kind.reason(), &format!("Could not {summary}: {failure}"))
}

pub fn ignored(why: &str) -> Event {
    Event::new(true, &Reason::AnnotationIgnored, why)
}

pub fn long_wait(warning: &str) -> Event {
    Event::new(true, &Reason::WaitingForWork, warning)
}

pub fn approved(approval: &Annotation<String>) -> Event {
    let (name, source) = approval.origin();
    Event::new(false, &Reason::Approved, &format!("Approved: {}, {}", approval.value, source.describe(name.as_deref())))
}

/// A plan has come to wait for approval, or one that waits has another id.
pub fn approval_requested(before: Option<&GkeClusterStatus>, after: &GkeClusterStatus) -> Option<Event> {
    fn waiting(status: &GkeClusterStatus) -> Option<&PlanStatus> {
        status.plan.as_ref().filter(|plan| plan.approval_requested_time.is_some())
    }
    let plan = waiting(after).filter(|plan| before.and_then(waiting).is_none_or(|earlier| earlier.id != plan.id))?;
    let asks = |step: &&StepStatus| step.awaits_approval();
    let first = plan.steps.iter().find(asks)?;
    let to = first.to.as_ref().map(|to| format!(" to {}", text::clip(to, 200))).unwrap_or_default();
    let more = match plan.steps.iter().filter(asks).count() - 1 {
        0 => String::new(),
        count => format!(", and {count} more,"),
    };
    let note = format!("{:?} of {}{to}{more} waits for {}", first.action, first.target, first.waiting_for.as_ref()?);
    Some(Event::new(false, &Reason::ApprovalRequested, &note))
}

pub fn orphaned(why: &str) -> Event {
    Event::new(true, &Reason::Orphaned, &format!("Nothing is deleted in GKE, since {why}"))
}

/// Becoming Ready, becoming Stalled, staying Stalled for another reason, or finding that the cluster cannot be read.
pub fn transition_event(before: &[Condition], after: &[Condition]) -> Option<Event> {
    [(STALLED, "True"), (READY, "True"), (UPGRADEABLE, "Unknown")].into_iter().find_map(|(type_, status)| {
        let now = api::condition(after, type_).filter(|condition| condition.status == status)?;
        let already = api::condition(before, type_)
            .is_some_and(|earlier| earlier.status == status && earlier.reason == now.reason);
        let is_news = type_ != UPGRADEABLE || now.reason == Reason::ClusterUnreachable.to_string();
        (is_news && !already).then(|| Event::new(type_ != READY, &now.reason, &now.message))
    })
}
