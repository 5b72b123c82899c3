//! A cluster's nodes, as Node objects in a real API server: GKE's part in a roll, and the kubelets'.

mod kubelet;
mod pools;
mod roll;

use std::error::Error;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};
use k8s_openapi::api::core::v1::{Node, Pod};
use kube::api::ListParams;
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Api, Client};
use tokio::task::JoinHandle;

pub use self::kubelet::Fate;
use self::roll::Progress;
use crate::{Emulator, Gke};

const TICK: Duration = Duration::from_millis(250);

type Fates = Arc<dyn Fn(&Pod, &Node) -> Fate + Send + Sync>;

/// Keeps one cluster's nodes for as long as it lives. Pods need a scheduler and a controller manager beside it.
pub struct Nodes(JoinHandle<()>);

impl Nodes {
    /// The cluster, which need not exist yet, gets the kubeconfig's server as its address. `fate` says how a pod fares.
    pub async fn start(
        emulator: &Emulator,
        cluster: &str,
        kubeconfig: &Path,
        fate: impl Fn(&Pod, &Node) -> Fate + Send + Sync + 'static,
    ) -> Result<Self, Box<dyn Error + Send + Sync>> {
        let kubeconfig = Kubeconfig::read_from(kubeconfig)?;
        let server = kubeconfig.clusters.first().and_then(|it| it.cluster.clone()).ok_or("it names no cluster")?;
        let authority = match server.certificate_authority {
            Some(file) => BASE64_STANDARD.encode(std::fs::read(file)?),
            None => server.certificate_authority_data.unwrap_or_default(),
        };
        let host = server.server.unwrap_or_default();
        let mut config = kube::Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await?;
        // A budget's 429 must not hold up the kubelets.
        config.default_retry = false;
        let client = Client::try_from(config)?;
        emulator.gke().set_address(cluster, host.trim_start_matches("https://"), &authority);
        emulator.gke().with_nodes.insert(cluster.into());

        let (with_gke, cluster, fate): (_, _, Fates) = (emulator.handle(), cluster.to_owned(), Arc::new(fate));
        Ok(Self(tokio::spawn(async move {
            loop {
                // Whatever failed, as it does while the API server restarts, is tried again.
                drop(tick(&client, &with_gke, &cluster, &fate).await);
                tokio::time::sleep(TICK).await;
            }
        })))
    }
}

impl Drop for Nodes {
    fn drop(&mut self) {
        self.0.abort();
    }
}

impl Gke {
    /// Makes every endpoint of the cluster with this name, now or later, `host`, whose authority is in base64.
    pub fn set_address(&mut self, cluster: &str, host: &str, authority: &str) {
        self.addresses.insert(cluster.into(), (host.into(), authority.into()));
    }

    /// Likewise for every cluster that has none of its own.
    pub fn set_default_address(&mut self, host: &str, authority: &str) {
        self.default_address = Some((host.into(), authority.into()));
    }

    /// Gives each kind of endpoint an address of its own that leads nowhere, for a test that tells them apart and dials none.
    pub fn use_documentation_addresses(&mut self) {
        self.default_address = None;
    }
}

async fn tick(
    client: &Client,
    with_gke: &impl Fn(&mut dyn FnMut(&mut Gke)),
    cluster: &str,
    fate: &Fates,
) -> kube::Result<()> {
    let mut wanted = Vec::new();
    with_gke(&mut |gke| wanted = pools::wanted(gke, cluster));
    let nodes = Api::<Node>::all(client.clone()).list(&ListParams::default()).await?.items;
    let pods = Api::<Pod>::all(client.clone()).list(&ListParams::default()).await?.items;
    kubelet::run(client, &nodes, &pods, fate.as_ref()).await;
    let fleet = roll::Roller { client, nodes: &nodes, pods: &pods };
    for pool in &wanted {
        match fleet.converge(pool).await? {
            Some((index, Progress::NodesDone(done))) => {
                with_gke(&mut |gke| gke.operations[index].nodes_done = Some(done));
            }
            Some((index, Progress::Stopped)) => with_gke(&mut |gke| gke.operations[index].is_mid_round = false),
            None => {}
        }
    }
    fleet.remove_all_but(&wanted).await
}
