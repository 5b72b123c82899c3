//! `gke-operator doctor`: tries what the operator will need, and changes nothing.

mod clusters;
mod declared;
mod diagnosis;
mod google;
mod installation;
mod roles;

use std::{io::Write, process::ExitCode};

use self::diagnosis::Verdict;
use super::{google::Google, kubernetes::Kubernetes, style::count};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    project: google::Project,
    #[command(flatten)]
    installation: installation::Installation,
    #[command(flatten)]
    google: Google,
    #[command(flatten)]
    kubernetes: Kubernetes,
}

pub async fn execute(args: Args) -> anyhow::Result<ExitCode> {
    let client = args.google.client()?;
    let in_google = async {
        let declared = args.installation.declared(&args.kubernetes, &args.project.id).await;
        args.project.examine(client, &args.installation.service_account, &declared).await
    };
    let (in_google, in_kubernetes) = tokio::join!(in_google, args.installation.examine(&args.kubernetes));
    let diagnoses: Vec<_> = in_google.into_iter().chain(in_kubernetes).collect();
    let having = |verdict| diagnoses.iter().filter(|diagnosis| diagnosis.verdict == verdict).count();
    let mut output = anstream::stdout();
    diagnoses.iter().try_for_each(|diagnosis| write!(output, "{}", diagnosis.draw()))?;
    writeln!(output, "\n{}, {}.", count(having(Verdict::Fault), "fault"), count(having(Verdict::Warning), "warning"))?;
    Ok(if having(Verdict::Fault) == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
