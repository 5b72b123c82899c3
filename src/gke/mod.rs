//! Talking to Google.

mod api;
mod auth;
mod client;
mod errors;
mod observe;
mod response;
mod shared;

pub use self::{
    api::{ClusterList, Gke, find_size, read_size},
    auth::Credentials,
    client::{Client, Endpoints},
    errors::classify,
    observe::observe,
    shared::SharedReads,
};
