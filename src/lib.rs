//! A Kubernetes operator for GKE clusters whose nodes converge with their control plane.
//!
//! The library offers the resource types, in [`api`], and the command line's entry point, [`main`].

// A module imports only from those listed above it. None above `proxy` does I/O or reads the clock.
mod text;

mod version;

mod settings;

pub mod api;

mod model;

mod checks;

mod plan;

mod report;

mod proxy;

mod gke;

mod workloads;

mod reconcile;

mod controller;

mod cli;

pub use cli::main;
#[doc(hidden)]
pub use proxy::normalised_variables as proxy_variables;

#[cfg(test)]
mod simulation;
