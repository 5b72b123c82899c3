//! One call to the API server.

use std::time::Duration;

use kube::{
    CustomResourceExt,
    api::{ApiResource, PatchParams},
};

use crate::{
    api::{GkeCluster, GkeNodePool},
    reconcile::environment::Error,
    settings::Kind,
};

const TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Debug, thiserror::Error)]
#[error("the API server answered {code}: {message}")]
pub struct Refused {
    pub code: u16,
    message: String,
}

pub fn resource(kind: Kind) -> ApiResource {
    match kind {
        Kind::Cluster => GkeCluster::api_resource(),
        Kind::Pool => GkeNodePool::api_resource(),
    }
}

/// A call to the API server, with a time limit. `None` for a 404.
pub async fn call<T>(request: impl Future<Output = kube::Result<T>>) -> Result<Option<T>, Error> {
    match tokio::time::timeout(TIMEOUT, request).await {
        Ok(Ok(answer)) => Ok(Some(answer)),
        Ok(Err(kube::Error::Api(status))) if status.code == 404 => Ok(None),
        Ok(Err(kube::Error::Api(status))) if status.code == 409 => Err(Error::Outdated),
        Ok(Err(kube::Error::Api(status))) => {
            Err(Error::Other(Refused { code: status.code, message: status.message }.into()))
        }
        Ok(Err(error)) => Err(Error::Other(error.into())),
        Err(_) => Err(anyhow::anyhow!("the API server did not answer in {TIMEOUT:?}").into()),
    }
}

pub fn params() -> PatchParams {
    PatchParams { field_manager: Some("gke-operator".to_owned()), ..PatchParams::default() }
}
