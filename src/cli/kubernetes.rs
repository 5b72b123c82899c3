//! The flags of every command that a person runs against Kubernetes.

use std::path::PathBuf;

use anyhow::Context;
use kube::{
    Client, Config,
    config::{KubeConfigOptions, Kubeconfig},
};

use super::style::inert;
use crate::proxy;

#[derive(clap::Args)]
#[command(next_help_heading = "Kubernetes")]
pub struct Kubernetes {
    /// The kubeconfig [default: KUBECONFIG, ~/.kube/config, or the pod's service account]
    #[arg(long, env = "GKE_OPERATOR_KUBECONFIG", value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context [default: its current one]
    #[arg(long, env = "GKE_OPERATOR_CONTEXT")]
    context: Option<String>,
}

impl Kubernetes {
    /// Whether anything names an API server, usable or not.
    pub fn is_configured(&self) -> bool {
        let is_set = |variable| std::env::var_os(variable).is_some_and(|value| !value.is_empty());
        let has_file = std::env::var_os("HOME").is_some_and(|home| PathBuf::from(home).join(".kube/config").exists());
        self.kubeconfig.is_some()
            || self.context.is_some()
            || is_set("KUBECONFIG")
            || is_set("KUBERNETES_SERVICE_HOST")
            || has_file
    }

    pub async fn client(&self) -> anyhow::Result<Client> {
        let options = KubeConfigOptions { context: self.context.clone(), ..KubeConfigOptions::default() };
        let config = match (&self.kubeconfig, &self.context) {
            (Some(file), _) => Config::from_custom_kubeconfig(Kubeconfig::read_from(file)?, &options).await?,
            (None, Some(_)) => Config::from_kubeconfig(&options).await?,
            (None, None) => Config::infer().await.context("cannot find a Kubernetes API server: set KUBECONFIG")?,
        };
        proxy::kubernetes_client(config)
    }

    /// The name of the context that [`Self::client`] uses. `None` in a pod.
    pub fn context_name(&self) -> Option<String> {
        let kubeconfig = || self.kubeconfig.as_ref().map_or_else(Kubeconfig::read, Kubeconfig::read_from);
        self.context.clone().or_else(|| kubeconfig().ok()?.current_context).map(|name| inert(&name))
    }
}

/// The API server's own words, if it answered.
pub fn explain(error: &kube::Error) -> String {
    match error {
        kube::Error::Api(status) => inert(&status.message),
        other => inert(&other.to_string()),
    }
}
