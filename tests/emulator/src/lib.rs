//! A strict emulator of GKE's v1 REST API: it refuses what GKE refuses and rewrites what GKE rewrites.
//!
//! [`Gke`] is the model: synchronous, deterministic, with no I/O and no clock of its own. [`Emulator`] serves one over
//! HTTP in real time. The manual is `docs/emulator.md`.

mod api;
mod auth;
mod catalogue;
mod commands;
mod config;
mod error;
mod faults;
mod gke;
mod http;
mod inspect;
mod json;
mod lifecycle;
mod message;
mod model;
mod nodes;
mod policy;
mod schema;
mod version;

pub use auth::{Grant, TOKEN};
pub use catalogue::{Catalogue, Channel, Offer};
pub use config::{BusyWording, Config, Durations, Switch, Switches};
pub use error::ApiError;
pub use faults::{ALWAYS, Calls, Failure, Fault, Operations};
pub use gke::Gke;
pub use http::{Emulator, TlsListener};
pub use inspect::{Call, Counters};
pub use message::{Delivery, Method, Request, Response};
pub use model::cluster::Cluster;
pub use model::names::{ClusterName, project_number};
pub use model::operation::{Actor, Operation, OperationKind};
pub use model::pool::Pool;
pub use nodes::{Fate, Nodes};
pub use version::Version;
