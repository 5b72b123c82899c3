//! `rollout.preflight` and `gke-operator check`, on objects that are planted in a real API server.

mod apps;
mod budgets;
mod cluster;
mod command;
mod corpus;
mod gate;
mod removals;
mod site;
mod webhooks;
mod workloads;

pub use self::site::summarise;
