//! The HTTP server: probes and metrics.

pub mod metrics;
pub mod probes;
