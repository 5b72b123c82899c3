//! `with-planes COMMAND…` runs a command while the shared control planes are up.

use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use gke_rig::SharedPlane;

fn main() -> Result<ExitCode> {
    let mut args = std::env::args_os().skip(1);
    let mut command = Command::new(args.next().context("usage: with-planes COMMAND…")?);
    command.args(args);
    let mut planes = Vec::new();
    for shared in SharedPlane::ALL {
        let plane = shared.get()?;
        shared.offer(&plane, &mut command)?;
        planes.push(plane);
    }
    Ok(if command.status()?.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
