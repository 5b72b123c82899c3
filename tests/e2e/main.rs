//! The real binary, as the shipped ServiceAccount, against a real API server and the GKE emulator.
//!
//! It is one test binary, since linking is slow, with one file a feature.

mod harness;

mod gates;
mod polling;
mod replacement;
mod rollouts;
mod settings;
mod steps;
mod undo;
mod upgrades;
mod waves;
