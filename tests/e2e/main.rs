//! The real binary, as the shipped ServiceAccount, against a real API server and the GKE emulator.
//!
//! It is one test binary, since linking is slow, with one file a feature.

mod harness;

mod auto_upgrades;
mod cli;
mod compatibility;
mod crashes;
mod creation;
mod credentials;
mod defaults;
mod fleets;
mod gates;
mod gke_faults;
mod history;
mod notices;
mod orders;
mod outages;
mod ownership;
mod polling;
mod preflight;
mod production;
mod promises;
mod real_gke;
mod replacement;
mod resources;
mod rollouts;
mod settings;
mod sizes_and_channels;
mod steps;
mod undo;
mod upgrades;
mod verification;
mod waves;
mod way_back;
