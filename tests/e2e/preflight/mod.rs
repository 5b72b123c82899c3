//! `rollout.preflight` and `gke-operator check`, on objects that are planted in a real API server.

mod checks;
mod command;
mod gate;
mod site;

pub use self::site::summarise;
