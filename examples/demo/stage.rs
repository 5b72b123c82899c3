//! The servers, and the operator, that both acts run on.

use std::{net::Ipv4Addr, process::Command, time::Duration};

use anyhow::Result;
use gke_emulator::{Config, Durations, Emulator, Grant};
use gke_operator::api::GkeCluster;
use gke_rig::{ControlPlane, Process};
use kube::{
    Api, Client,
    config::{KubeConfigOptions, Kubeconfig},
};

/// Cargo does not build the binary for an example, so the example starts itself again with this set.
pub const AS_OPERATOR: &str = "DEMO_AS_OPERATOR";
pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");
pub const PATIENCE: Duration = Duration::from_mins(3);

pub struct Stage {
    _operator: Process,
    _authority: tempfile::NamedTempFile,
    pub emulator: Emulator,
    pub clusters: Api<GkeCluster>,
    pub plane: ControlPlane,
}

impl Stage {
    pub async fn start() -> Result<Self> {
        let plane = ControlPlane::start()?;
        plane.start_workload_controllers()?;
        let kubectl = |args: &[&str]| plane.kubectl(args, "")?.success();
        kubectl(&["apply", "-k", &format!("{ROOT}/deploy")])?;
        kubectl(&["apply", "-f", &format!("{ROOT}/deploy/verify/rbac.yaml")])?;
        kubectl(&["wait", "--for=condition=Established", "--timeout=120s", "crd", "--all"])?;
        let durations = Durations::uniform(Duration::from_secs(2));
        let emulator = Emulator::start(Config { durations, ..Config::default() }).await?;
        // One API server is both the operator's and the emulated cluster's, where this stands for Google's token.
        let token = plane.token_with_role("google", "gke-operator-verify")?;
        emulator.gke().add_token(&token, Grant::to("operator"));

        // An example with a DNS endpoint needs this in place of the public authorities.
        let authority = tempfile::NamedTempFile::new()?;
        std::fs::write(&authority, emulator.authority())?;

        // With the shipped ServiceAccount's rights and none of the user's environment, so it can reach only these servers.
        let mut command = Command::new(std::env::current_exe()?);
        command
            .env_clear()
            .env(AS_OPERATOR, "1")
            .env("SSL_CERT_FILE", authority.path())
            .env("RUST_LOG", "warn")
            .env("GOOGLE_OAUTH_ACCESS_TOKEN", token)
            .env("KUBECONFIG", plane.service_account_kubeconfig("gke-operator", "gke-operator", None)?)
            .args(["run", "--drift-interval=5s", &format!("--bind-address={}:0", Ipv4Addr::LOCALHOST)])
            .args(["gke", "compute", "iam", "monitoring"].map(|api| format!("--{api}-endpoint={}", emulator.url())));
        let config = Kubeconfig::read_from(plane.kubeconfig())?;
        let client =
            Client::try_from(kube::Config::from_custom_kubeconfig(config, &KubeConfigOptions::default()).await?)?;
        Ok(Self {
            _operator: gke_rig::spawn(command)?,
            _authority: authority,
            emulator,
            clusters: Api::default_namespaced(client),
            plane,
        })
    }

    /// Runs a command that talks only to the API server.
    pub fn gke_operator(&self, args: &[&str]) -> Result<String> {
        let mut command = Command::new(std::env::current_exe()?);
        command.env_clear().env(AS_OPERATOR, "1").env("KUBECONFIG", self.plane.kubeconfig()).args(args);
        gke_rig::run(command, "")?.success()
    }

    pub fn kubectl(&self, args: &[&str]) -> Result<String> {
        self.plane.kubectl(args, "")?.success()
    }
}

/// Such as 1.34.11.
pub fn short(version: Option<&str>) -> &str {
    version.and_then(|version| version.split('-').next()).unwrap_or("-")
}
