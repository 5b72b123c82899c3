//! From a plan to what people read: statuses and events.

mod conditions;
mod events;
mod not_ready;
mod notices;
mod operations;
mod plan;
mod preflight;
mod status;
mod undo;
mod verification;
mod verifying;

pub use self::{
    events::{
        Event, approval_requested, approved, finished, ignored, long_wait, orphaned, refused, started, transition_event,
    },
    not_ready::NotReady,
    notices::queue_notices,
    plan::step_status,
    status::{Report, orphan_status, report, unreachable_status},
};
