//! The real operator, on a Kubernetes control plane of its own on this machine.

use std::{net::Ipv4Addr, process::Command};

use anyhow::{Result, bail, ensure};
use gke_rig::{ControlPlane, Process};
use serde_json::Value;

use crate::{google::Google, recording::items};

pub struct Operator {
    // Before the control plane, so that it stops first.
    _process: Process,
    plane: ControlPlane,
}

fn through_proxy(command: &mut Command, google: &Google) {
    command.args(["gke", "compute"].map(|api| format!("--{api}-endpoint={}", google.proxy.url)));
    // The token must not travel to an HTTP proxy in plain text.
    command.env("NO_PROXY", Ipv4Addr::LOCALHOST.to_string());
}

/// Has the binary make one read, so that the proxy has a login for our own calls.
pub fn log_in(mut command: Command, google: &Google) -> Result<()> {
    let options = google.options;
    command.args(["export", "--project", &options.project, "--location", &options.zone, "--cluster", google.name]);
    through_proxy(&mut command, google);
    let output = gke_rig::run(command, "")?;
    ensure!(google.proxy.has_login(), "the operator did not call GKE: {}", output.stderr.trim());
    Ok(())
}

impl Operator {
    pub fn start(mut command: Command, google: &Google) -> Result<Self> {
        let plane = ControlPlane::start()?;
        let deploy = concat!(env!("CARGO_MANIFEST_DIR"), "/../../deploy");
        plane.kubectl(&["apply", "-k", deploy], "")?.success()?;
        plane.kubectl(&["wait", "--for=condition=Established", "--timeout=120s", "crd", "--all"], "")?.success()?;
        command
            .env("RUST_LOG", "error")
            .env("KUBECONFIG", plane.service_account_kubeconfig("gke-operator", "gke-operator", None)?)
            .args([
                "run",
                "--drift-interval=30s",
                "--grace-period=2s",
                &format!("--bind-address={}:0", Ipv4Addr::LOCALHOST),
            ]);
        through_proxy(&mut command, google);
        Ok(Self { _process: gke_rig::spawn(command)?, plane })
    }

    pub fn kubectl(&self, args: &[&str]) -> Result<String> {
        self.plane.kubectl(args, "")?.success()
    }

    pub fn apply(&self, object: &Value) -> Result<()> {
        self.plane.kubectl(&["apply", "-f", "-"], &object.to_string())?.success().map(drop)
    }

    pub fn patch(&self, object: &str, patch: &Value) -> Result<()> {
        self.kubectl(&["patch", object, "--type=merge", "--patch", &patch.to_string()]).map(drop)
    }

    /// Whether the object is Ready for its current spec. It is an error if it is stalled.
    pub fn is_ready(&self, object: &str) -> Result<bool> {
        let found: Value = serde_json::from_str(&self.kubectl(&["get", object, "--output=json"])?)?;
        let status = &found["status"];
        let holds = |kind: &str| {
            let current = status["observedGeneration"] == found["metadata"]["generation"];
            items(&status["conditions"]).iter().find(|it| current && it["type"] == kind && it["status"] == "True")
        };
        if let Some(stalled) = holds("Stalled") {
            bail!("{object} is stalled with {}: {}", stalled["reason"], stalled["message"]);
        }
        Ok(holds("Ready").is_some())
    }
}
