//! From a plan to what people read: statuses and events.

mod conditions;
mod events;
mod status;
mod verdict;

pub use self::{
    events::{Notice, finished, orphaned, refused, started, turned},
    status::{Report, blind, orphan_status, plan_status, report},
    verdict::Verdict,
};
