//! The control planes that many tests share, even when each test is a process of its own.

use std::process::Command;

use anyhow::Result;

use crate::ControlPlane;

/// Each has the operator's manifests installed.
#[derive(Clone, Copy, Debug)]
pub enum SharedPlane {
    /// For tests that keep to a namespace.
    Objects,
    /// With a scheduler, and the controllers that make pods.
    Workloads,
    /// The same again. Nodes have no namespace, so each serves one test at a time.
    MoreWorkloads,
    /// With neither, so that pods and nodes stay as a test wrote them.
    Planted,
}

impl SharedPlane {
    pub const ALL: [Self; 4] = [Self::Objects, Self::Workloads, Self::MoreWorkloads, Self::Planted];

    /// The one that `with-planes` has started, or else a new one.
    pub fn get(self) -> Result<ControlPlane> {
        if let Ok(handle) = std::env::var(self.variable()) {
            return Ok(ControlPlane::attach(serde_json::from_str(&handle)?));
        }
        let plane = ControlPlane::start()?;
        plane.install_operator()?;
        if matches!(self, Self::Workloads | Self::MoreWorkloads) {
            plane.start_workload_controllers()?;
        }
        Ok(plane)
    }

    /// Makes `get` return `plane` in the command and in its children.
    pub fn offer(self, plane: &ControlPlane, command: &mut Command) -> Result<()> {
        command.env(self.variable(), serde_json::to_string(&plane.handle())?);
        Ok(())
    }

    fn variable(self) -> String {
        format!("GKE_RIG_{self:?}").to_uppercase()
    }
}
