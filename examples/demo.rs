//! Runs the operator against a real API server and the GKE emulator, and upgrades a cluster by two minors.
//!
//! `cargo run --example demo [-- --keep]`

use std::{
    net::Ipv4Addr,
    pin::pin,
    process::{Command, ExitCode},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use futures::TryStreamExt;
use gke_emulator::{Config, Durations, Emulator, OperationKind};
use gke_operator::api::GkeCluster;
use gke_rig::{ControlPlane, Process, Program};
use kube::{
    Api, Client,
    config::{KubeConfigOptions, Kubeconfig},
    runtime::{WatchStreamExt, watcher},
};

/// Cargo does not build the binary for an example, so the example starts itself again with this set.
const AS_OPERATOR: &str = "DEMO_AS_OPERATOR";
const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const PATIENCE: Duration = Duration::from_mins(3);

/// Upgrades an emulated GKE cluster from 1.34 to 1.36 with the real operator.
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
    println!("Starting etcd, kube-apiserver, the GKE emulator and the operator");
    let plane = ControlPlane::start()?;
    let kubectl = |args: &[&str]| plane.kubectl(args, "")?.success();
    kubectl(&["apply", "-k", &format!("{ROOT}/deploy")])?;
    kubectl(&["wait", "--for=condition=Established", "--timeout=120s", "crd", "--all"])?;
    let durations = Durations::uniform(Duration::from_secs(2));
    let emulator = Emulator::start(Config { durations, ..Config::default() }).await?;
    let _operator = start_operator(&plane, &emulator)?;
    let config = Kubeconfig::read_from(plane.kubeconfig())?;
    let client = Client::try_from(kube::Config::from_custom_kubeconfig(config, &KubeConfigOptions::default()).await?)?;
    let clusters = Api::default_namespaced(client);

    println!("\n$ kubectl apply -f examples/basic.yaml");
    kubectl(&["apply", "-f", &format!("{ROOT}/examples/basic.yaml")])?;
    follow(&clusters).await?;

    let patch = r#"{"spec": {"version": "1.36"}}"#;
    println!("\n$ kubectl patch gkecluster prod --type merge -p '{patch}'");
    kubectl(&["patch", "gkecluster", "prod", "--type", "merge", "-p", patch])?;
    follow(&clusters).await?;
    summarise(&emulator);

    if keep {
        println!("\nStill running; Ctrl-C stops it. In another terminal:");
        println!("  export KUBECONFIG={}", plane.kubeconfig().display());
        println!("  {} get gke", Program::Kubectl.path()?.display());
        println!("The emulator is at {}, and its token is {}.", emulator.url(), gke_emulator::TOKEN);
        std::future::pending::<()>().await;
    }
    Ok(())
}

/// With the shipped ServiceAccount's rights and none of the user's environment, so it can reach only the emulator.
fn start_operator(plane: &ControlPlane, emulator: &Emulator) -> Result<Process> {
    let mut command = Command::new(std::env::current_exe()?);
    command
        .env_clear()
        .env(AS_OPERATOR, "1")
        .env("RUST_LOG", "warn")
        .env("GOOGLE_OAUTH_ACCESS_TOKEN", gke_emulator::TOKEN)
        .env("KUBECONFIG", plane.service_account_kubeconfig("gke-operator", "gke-operator", None)?)
        .args(["run", "--drift-interval=5s", &format!("--bind-address={}:0", Ipv4Addr::LOCALHOST)])
        .args(["gke", "compute", "iam"].map(|api| format!("--{api}-endpoint={}", emulator.url())));
    gke_rig::spawn(command)
}

/// Prints a row whenever the cluster's status changes, until it is Ready.
async fn follow(clusters: &Api<GkeCluster>) -> Result<()> {
    println!("TIME  {}", row(["CONTROL PLANE", "POOL system", "POOL web", "READY", "DOING"]));
    let (began, mut last) = (Instant::now(), String::new());
    let mut changes = pin!(watcher(clusters.clone(), watcher::Config::default()).applied_objects());
    loop {
        let change = tokio::time::timeout(PATIENCE, changes.try_next()).await.context("the operator went quiet")?;
        let cluster = change?.context("the watch ended")?;
        let current = cluster.status.filter(|status| status.observed_generation == cluster.metadata.generation);
        let Some(status) = current else { continue };
        let holds = |type_| status.conditions.iter().any(|it| it.type_ == type_ && it.status == "True");
        let ready = status.conditions.iter().find(|it| it.type_ == "Ready").context("there is no Ready condition")?;
        ensure!(!holds("Stalled"), "{}", ready.message);
        // The moments between two operations, and the progress within one, would each take a row.
        let doing = match ready.message.strip_prefix("Running: ") {
            Some(running) => running.split([',', ';', '(']).next().unwrap_or_default().trim_end(),
            None if holds("Ready") => "-",
            None => continue,
        };
        let pool = |name| short(status.node_pools.iter().find(|pool| pool.name == name).map(|pool| &*pool.version));
        let news =
            row([short(status.control_plane_version.as_deref()), pool("system"), pool("web"), &ready.status, doing]);
        if doing != last {
            println!("{:>3}s  {news}", began.elapsed().as_secs());
            doing.clone_into(&mut last);
        }
        if holds("Ready") {
            return Ok(());
        }
    }
}

fn row([control_plane, system, web, ready, doing]: [&str; 5]) -> String {
    format!("{control_plane:<15}{system:<13}{web:<10}{ready:<7}{doing}")
}

fn short(version: Option<&str>) -> &str {
    version.and_then(|version| version.split('-').next()).unwrap_or("-")
}

/// The emulator's own account, not the operator's.
fn summarise(emulator: &Emulator) {
    let gke = emulator.gke();
    let count = |kind| gke.operations().iter().filter(|operation| operation.kind == kind).count();
    println!(
        "\nGKE saw {} control plane upgrades, {} pool rolls and {} refused calls. Nodes trailed by {} minors at most.",
        count(OperationKind::UpgradeMaster),
        count(OperationKind::UpgradeNodes),
        gke.refused().len(),
        gke.greatest_skew(),
    );
}
