//! The Kubernetes API: the client, the cache of watched objects, the work queue, Events and the Lease.

pub mod cache;
pub mod cached_object;
pub mod call;
pub mod client;
pub mod events;
pub mod leader;
mod overwrites;
pub mod queue;
