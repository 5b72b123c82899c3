//! Talking to Google.

mod api;
mod auth;
mod capacity;
mod client;
mod errors;
mod observe;
mod operation_list;
mod response;
mod service_account;
mod shared;
mod transport;

pub use self::{
    api::{ClusterList, Gke, find_size, read_size},
    auth::Credentials,
    capacity::read_capacity,
    client::{Client, Endpoints, Observer},
    errors::classify,
    observe::observe,
    response::body_within,
    shared::SharedReads,
    transport::Transport,
};
