//! Pure judgements of a cluster's workloads: a snapshot goes in, and symptoms or findings come out.

pub mod preflight;
pub mod protected_work;
pub mod verification;
