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

#[derive(Parser)]
#[command(name = "tools/conformance")]
enum Arguments {
    /// Create, upgrade, cancel, roll back and delete a small cluster. This costs money, and asks first
    Run(Options),
    /// Send a recording's requests to the emulator, and list the answers that differ
    Replay { recording: PathBuf },
}

fn main() -> Result<()> {
    match Arguments::parse() {
        Arguments::Run(options) => {
            let binary = std::env::current_exe()?.with_file_name("gke-operator");
            let interrupted = Arc::new(AtomicBool::new(false));
            let (signals, flag) = (tokio::runtime::Runtime::new()?, interrupted.clone());
            // Dying of the signal would leave the cluster running.
            signals.spawn(async move { flag.store(tokio::signal::ctrl_c().await.is_ok(), Ordering::Relaxed) });
            gke_conformance::run(&options, &|| Command::new(&binary), &interrupted, &mut stdin().lock(), &mut stdout())
        }
        Arguments::Replay { recording: path } => {
            let text = fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
            let recording: Recording =
                serde_json::from_str(&text).with_context(|| format!("{} is not a recording", path.display()))?;
            let replay = gke_conformance::replay(&recording)?;
            println!(
                "{}Compared {} answers.",
                replay.differences.iter().map(|it| it.clone() + "\n").collect::<String>(),
                replay.compared
            );
            ensure!(replay.differences.is_empty(), "{} answers differ", replay.differences.len());
            Ok(())
        }
    }
}
