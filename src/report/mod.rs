//! From a plan to what people read: statuses and events.

mod conditions;
mod events;
mod status;
mod verdict;

pub use self::{
    events::{Event, finished, orphaned, refused, started, transition_event},
    status::{Report, orphan_status, plan_status, report, unreachable_status},
    verdict::Verdict,
};
