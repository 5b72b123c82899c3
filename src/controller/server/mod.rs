//! The HTTP server: probes and metrics.

mod gauges;
pub mod metrics;
pub mod probes;
