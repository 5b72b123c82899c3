//! The rules that every history must keep. They are judged from the objects as JSON and from the emulator's own truth,
//! with none of the planner's logic.
//!
//! A rule that begins with a number checks that promise in `docs/simulation.md`.

mod deletion;
mod gates;
mod reasons;
mod request;
mod rest;
mod status;
mod writes;

pub use self::{
    rest::{check_at_rest, check_ready_at_rest},
    status::{check_event, check_patch},
    writes::check_write,
};
