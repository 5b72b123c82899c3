//! Proposes the steps.

pub mod cluster;
pub mod create;
pub mod pools;
pub mod replace;
pub mod resize;
pub mod resolve;
pub mod settings;
pub mod undo;
pub mod upgrade;
