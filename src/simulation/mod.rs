//! The operator's real code against the emulator's core, on a virtual clock.
//!
//! Two drivers share one API server and one checker: `cluster` runs the reconcile of one cluster over hours and days,
//! and `fleet` runs the whole controller over several clusters.

mod api_server;
mod checker;
mod cluster;
mod facts;
mod fleet;
mod objects;
mod people;
mod pods;
mod runner;
mod workloads;
mod world;
