//! `rollout.verify`, with a real scheduler and controller manager, and the emulator's nodes.

mod availability;
pub mod corpus;
mod failures;
mod harm;
mod healthy;
mod pauses;
mod queries;
mod reach;
mod stage;
mod unknown;
