//! The command line, one module a subcommand.

mod check;
mod completions;
mod crds;
mod doctor;
mod export;
mod fleet;
mod google;
mod history;
mod kubernetes;
mod manifests;
mod plan;
mod reader;
mod run;
mod status;
mod style;
mod verbs;

use std::{path::Path, process::ExitCode};

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

/// Under this name, kubectl runs the binary as `kubectl gke`.
const PLUGIN: &str = "kubectl-gke";

/// Keeps GKE clusters, and their nodes, at the version and settings that you declare.
#[derive(Parser)]
#[command(name = "gke-operator", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the controller, with KUBECONFIG or the pod's service account
    Run(Box<run::Args>),
    /// Print the CustomResourceDefinitions
    Crds,
    /// Show what manifests would do to live GKE; exit 0 for nothing, 2 for changes, 1 for an error or a stall
    Plan(Box<plan::Args>),
    /// Show what an upgrade would break; exit 0 if nothing blocks it, 2 if something does, 1 for an error
    Check(Box<check::Args>),
    /// Print manifests that adopt existing clusters as they are
    Export(Box<export::Args>),
    /// Show clusters and their pools as a tree, with KUBECONFIG
    Status(status::Args),
    /// List the clusters' last disruptive steps, whoever started them
    History(history::Args),
    #[command(flatten)]
    Verb(Box<verbs::Verb>),
    /// Try the login, the APIs, the permissions, the CRDs and RBAC; exit 1 for a fault
    Doctor(Box<doctor::Args>),
    /// Print a shell's completion script
    Completions(completions::Args),
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let command = if is_plugin() { Cli::command().bin_name("kubectl gke") } else { Cli::command() };
    let cli = match command.try_get_matches().and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(cli) => cli,
        Err(error) => {
            let _ = error.print();
            // Not clap's own 2, which from `plan` means that there are changes.
            return if error.use_stderr() { ExitCode::FAILURE } else { ExitCode::SUCCESS };
        }
    };
    match execute(cli.command) {
        Ok(code) => code,
        // The reader, such as `head`, has seen enough.
        Err(error)
            if error
                .downcast_ref::<std::io::Error>()
                .is_some_and(|cause| cause.kind() == std::io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::FAILURE
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn is_plugin() -> bool {
    std::env::args_os().next().is_some_and(|path| Path::new(&path).file_stem().is_some_and(|name| name == PLUGIN))
}

fn execute(command: Command) -> anyhow::Result<ExitCode> {
    // One thread is enough for a thousand clusters, and each more would have a heap of its own.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(async {
        match command {
            Command::Run(args) => run::execute(*args).await.map(|()| ExitCode::SUCCESS),
            Command::Plan(args) => plan::execute(*args).await,
            Command::Check(args) => check::execute(*args).await,
            Command::Export(args) => export::execute(*args).await.map(|()| ExitCode::SUCCESS),
            Command::Status(args) => status::execute(args).await.map(|()| ExitCode::SUCCESS),
            Command::History(args) => history::execute(args).await.map(|()| ExitCode::SUCCESS),
            Command::Verb(verb) => verbs::execute(*verb).await,
            Command::Doctor(args) => doctor::execute(*args).await,
            Command::Completions(args) => {
                let program = if is_plugin() { PLUGIN } else { "gke-operator" };
                completions::execute(&args, Cli::command(), program).map(|()| ExitCode::SUCCESS)
            }
            Command::Crds => crds::execute().map(|()| ExitCode::SUCCESS),
        }
    });
    runtime.shutdown_background();
    outcome
}
