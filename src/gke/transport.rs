//! The way to Google, so that the simulation can put the emulator in its place.

use std::sync::Arc;

use futures::future::BoxFuture;

use super::Client;
use crate::model::{Failure, Request};

pub trait Transport: Send + Sync {
    /// Sends one request, and returns the body of a success.
    fn exchange<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Vec<u8>, Failure>>;

    /// The access token. This signs in if there is none that is still good.
    fn token(&self) -> BoxFuture<'_, Result<Arc<str>, Failure>>;
}

impl Transport for Client {
    fn exchange<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Vec<u8>, Failure>> {
        Box::pin(self.fetch(request))
    }

    fn token(&self) -> BoxFuture<'_, Result<Arc<str>, Failure>> {
        Box::pin(self.access_token())
    }
}
