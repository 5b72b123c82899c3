//! `rollout.verify`, with a real scheduler and controller manager, and the emulator's nodes.

mod harm;
mod healthy;
mod queries;
mod stage;
mod unknown;
