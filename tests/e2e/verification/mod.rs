//! `rollout.verify`, with a real scheduler and controller manager, and the emulator's nodes.

pub mod corpus;
mod failures;
mod harm;
mod healthy;
mod queries;
mod stage;
mod unknown;
