//! Notices changes in GKE, and avoids reading again what has not changed.

pub mod cached_gke;
pub mod drift;
mod fingerprint;
pub mod operations;
pub mod read_cache;
