//! What clusters share, or wait for in each other.

pub mod concurrency;
pub mod conflicts;
pub mod rollout_slots;
pub mod tenants;
pub mod wave_turns;
pub mod waves;
pub mod write_quota;
