//! The command behind `tools/conformance`.

use std::{
    fs,
    io::{stdin, stdout},
    path::PathBuf,
    process::Command,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use gke_conformance::{Options, Recording};
use tokio::signal::unix::{SignalKind, signal};

#[derive(Parser)]
#[command(name = "tools/conformance")]
enum Arguments {
    /// Create, upgrade, cancel, roll back and delete a small cluster. This costs money, and asks first
    Run(Box<Options>),
    /// Send a recording's requests to the emulator, and list the answers that differ
    Replay { recording: PathBuf },
}

fn main() -> Result<()> {
    match Arguments::parse() {
        Arguments::Run(options) => {
            let binary = std::env::current_exe()?.with_file_name("gke-operator");
            let interrupted = Arc::new(AtomicBool::new(false));
            let signals = tokio::runtime::Runtime::new()?;
            // Dying of one of these would leave the cluster running.
            for kind in [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()] {
                let (mut signal, flag) = (signals.block_on(async { signal(kind) })?, interrupted.clone());
                signals.spawn(async move { flag.store(signal.recv().await.is_some(), Ordering::Relaxed) });
            }
            gke_conformance::run(&options, &|| Command::new(&binary), &interrupted, &mut stdin().lock(), &mut stdout())
        }
        Arguments::Replay { recording: path } => {
            let text = fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
            let recording: Recording =
                serde_json::from_str(&text).with_context(|| format!("{} is not a recording", path.display()))?;
            let replay = gke_conformance::replay(&recording)?;
            for difference in &replay.differences {
                println!("{difference}");
            }
            println!("Compared {} answers.", replay.compared);
            ensure!(replay.differences.is_empty(), "{} answers differ", replay.differences.len());
            Ok(())
        }
    }
}
