//! Checks the operator and the emulator against real GKE. The manual is `docs/conformance.md`.

mod findings;
mod google;
mod operator;
mod probes;
mod proxy;
mod recording;
mod replay;
mod scenario;
mod versions;

use std::{
    fs::File,
    io::{BufRead, Write},
    path::PathBuf,
    process::Command,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use anyhow::{Context, Result, ensure};
use reqwest::Url;

use self::{findings::Findings, google::Google, operator::Operator, proxy::Proxy, versions::Versions};
pub use self::{
    recording::Recording,
    replay::{Replay, replay},
};

#[derive(clap::Args)]
pub struct Options {
    /// A scratch project, with the Kubernetes Engine API enabled and a network named default
    #[arg(long)]
    pub project: String,
    #[arg(long, default_value = "us-central1-a")]
    pub zone: String,
    /// Where to save the recording
    #[arg(long, default_value = "conformance.json")]
    pub output: PathBuf,
    #[arg(long, default_value = "https://container.googleapis.com")]
    pub gke_endpoint: Url,
    #[arg(long, default_value = "https://compute.googleapis.com")]
    pub compute_endpoint: Url,
    /// How long to wait between two looks at GKE
    #[arg(long, default_value = "5s")]
    pub poll_interval: jiff::SignedDuration,
}

/// Asks for consent on `input`, runs the scenario with the binary that `operator` starts, and cleans up.
pub fn run(
    options: &Options,
    operator: &dyn Fn() -> Command,
    interrupted: &Arc<AtomicBool>,
    input: &mut dyn BufRead,
    output: &mut dyn Write,
) -> Result<()> {
    let name = format!("conformance-{:08x}", fastrand::u32(..));
    ask(options, &name, input, output)?;
    ensure!(!interrupted.load(Ordering::Relaxed), "interrupted; nothing was created");
    // Before anything is spent on a recording that could not be saved.
    let file =
        File::create_new(&options.output).with_context(|| format!("cannot create {}", options.output.display()))?;

    let google = Google::new(Proxy::start(options)?, options, &name, interrupted.clone());
    let mut findings = Findings::default();
    let outcome = (|| {
        operator::log_in(operator(), &google)?;
        let versions = Versions::choose(&google.get(&format!("{}/serverConfig", google.location))?)?;
        let operator = Operator::start(operator(), &google)?;
        scenario::run(&google, &operator, &versions, &mut findings, output)
    })();
    let Options { project, zone, .. } = options;
    let by_hand = format!("gcloud container clusters delete {name} --project {project} --zone {zone}");
    // A closed terminal must not prevent the deletion.
    writeln!(output, "Deleting {name}. If this is cut short, run: {by_hand}").ok();
    // The operator has stopped by now, so it cannot create the cluster again.
    let cleaned = google.clean_up(&|| operator::log_in(operator(), &google));

    let recording = Recording::scrubbed(google.proxy.exchanges(), &options.project, &name, &findings);
    serde_json::to_writer_pretty(file, &recording)?;
    writeln!(output, "\n{findings}\nSaved {} exchanges in {}.", recording.exchanges.len(), options.output.display())?;
    if let (Err(error), Err(_)) = (&outcome, &cleaned) {
        writeln!(output, "The run failed: {error:#}")?;
    }
    cleaned.with_context(|| format!("the cluster may still exist: {by_hand}"))?;
    outcome
}

fn ask(options: &Options, name: &str, input: &mut dyn BufRead, output: &mut dyn Write) -> Result<()> {
    let Options { project, zone, gke_endpoint, .. } = options;
    write!(
        output,
        "This creates the cluster {name} in {project}, {zone}, through {gke_endpoint}, and deletes it again.\n\
         It has up to six e2-small nodes and some empty pools. Expect two and a half hours, and under 1 US dollar.\n\
         Type the project's id to go on: "
    )?;
    output.flush()?;
    let mut answer = String::new();
    input.read_line(&mut answer)?;
    ensure!(answer.trim() == project, "that is not the project's id; nothing was created");
    Ok(())
}
