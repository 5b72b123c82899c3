//! The time of day, which the simulation replaces. Tokio keeps the time that only elapses.

use std::sync::Arc;

use jiff::Timestamp;

pub type Clock = Arc<dyn Fn() -> Timestamp + Send + Sync>;
