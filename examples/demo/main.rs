//! Runs the operator against a real API server and the GKE emulator: an upgrade that goes well, and one that does not.
//!
//! `cargo run --example demo [-- --keep]`

mod bad_build;
mod stage;
mod upgrade;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use gke_rig::Program;

use self::stage::{AS_OPERATOR, Stage};

/// Upgrades emulated GKE clusters with the real operator.
#[derive(Parser)]
struct Args {
    /// Print a KUBECONFIG, and stay up until Ctrl-C
    #[arg(long)]
    keep: bool,
}

fn main() -> Result<ExitCode> {
    if std::env::var_os(AS_OPERATOR).is_some() {
        return Ok(gke_operator::main());
    }
    let args = Args::parse();
    tokio::runtime::Runtime::new()?.block_on(async {
        // Returning, unlike dying of the signal, removes the servers' files.
        tokio::select! {
            biased;
            interrupt = tokio::signal::ctrl_c() => interrupt?,
            outcome = demo(args.keep) => outcome?,
        }
        Ok(ExitCode::SUCCESS)
    })
}

async fn demo(keep: bool) -> Result<()> {
    println!("Starting a Kubernetes control plane, the GKE emulator and the operator");
    let stage = Stage::start().await?;
    upgrade::play(&stage).await?;
    bad_build::play(&stage).await?;

    if keep {
        println!("\nStill running; Ctrl-C stops it. In another terminal:");
        println!("  export KUBECONFIG={}", stage.plane.kubeconfig().display());
        println!("  {} get gke", Program::Kubectl.path()?.display());
        println!("The emulator is at {}, and its token is {}.", stage.emulator.url(), gke_emulator::TOKEN);
        std::future::pending::<()>().await;
    }
    Ok(())
}
