//! From a plan to what people read: statuses and events.

mod conditions;
mod events;
mod not_ready;
mod status;

pub use self::{
    events::{Event, finished, orphaned, refused, started, transition_event},
    not_ready::NotReady,
    status::{Report, orphan_status, plan_status, report, unreachable_status},
};
