//! `gke-operator check`: pre-flight on any cluster, with no CRDs and no operator.

mod render;
pub mod verdict;

use std::{
    io::{IsTerminal, Write},
    process::ExitCode,
};

use anyhow::{Context, ensure};
use futures::{StreamExt, stream};
use serde_json::json;

use self::verdict::{Outcome, Verdict};
use super::{
    google::{Google, location, project},
    reader::Reader,
    style::{ReportFormat, inert},
};
use crate::{
    api::Endpoint,
    gke::{ClusterList, Gke, Transport},
    model::{ClusterId, LiveCluster, Preflight, Request, State},
    version::{UPGRADE_TARGET, VersionRequest},
};

/// Each holds a snapshot of its cluster's pods while it is checked.
pub const CLUSTERS_AT_ONCE: usize = 8;
const CLEAR_LINE: &str = "\r\x1b[2K";

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// The project's id
    #[arg(long, env = "GKE_OPERATOR_PROJECT", value_parser = project)]
    project: String,
    /// Only the clusters of this region or zone
    #[arg(long, env = "GKE_OPERATOR_LOCATION", value_parser = location)]
    location: Option<String>,
    /// Only the cluster of this name
    #[arg(long, env = "GKE_OPERATOR_CLUSTER")]
    cluster: Option<String>,
    /// The version to check an upgrade to [default: the next minor on offer, else a roll of every pool]
    #[arg(long, env = "GKE_OPERATOR_TO", value_name = "VERSION", value_parser = target)]
    to: Option<VersionRequest>,
    /// Where to reach each cluster [default: its DNS endpoint if that is open, else its main address]
    #[arg(long, env = "GKE_OPERATOR_ENDPOINT", ignore_case = true)]
    endpoint: Option<Route>,
    /// The form of the output
    #[arg(short, long, env = "GKE_OPERATOR_OUTPUT", default_value = "text")]
    output: ReportFormat,
    #[command(flatten)]
    google: Google,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Route {
    #[value(name = "DNS")]
    Dns,
    #[value(name = "PublicIP")]
    PublicIp,
    #[value(name = "PrivateIP")]
    PrivateIp,
}

fn target(text: &str) -> Result<VersionRequest, &'static str> {
    let request = if text == UPGRADE_TARGET {
        Some(VersionRequest::UpgradeTarget)
    } else {
        VersionRequest::parse(text).ok().flatten()
    };
    request.ok_or("must be a version such as 1.33 or 1.33.5-gke.1201000, latest, or upgrade-target")
}

pub async fn execute(args: Args) -> anyhow::Result<ExitCode> {
    let set = |value: Option<String>| value.filter(|value| !value.is_empty());
    let (project, location, name) = (args.project, set(args.location), set(args.cluster));
    let client = args.google.client()?;
    let gke = Reader::new(client.clone());
    let place = location.as_ref().map_or_else(|| project.clone(), |location| format!("{project}/{location}"));
    let listed = list(&gke, &project, location.as_deref().unwrap_or("-")).await;
    let (mut clusters, missing_zones) = listed.with_context(|| format!("cannot list the clusters of {place}"))?;
    clusters.retain(|live| live.state != State::Stopping && name.as_ref().is_none_or(|name| live.text("name") == name));
    let named = name.map(|name| format!(" named {name:?}")).unwrap_or_default();
    ensure!(!clusters.is_empty() || !missing_zones.is_empty(), "{place} has no cluster{named}");

    let endpoint = args.endpoint.map(|route| match route {
        Route::Dns => Endpoint::Dns,
        Route::PublicIp => Endpoint::PublicIp,
        Route::PrivateIp => Endpoint::PrivateIp,
    });
    let policy = Preflight { endpoint, ..Preflight::default() };
    let check = async |live: &LiveCluster| {
        let id = ClusterId {
            project: project.clone(),
            location: live.text("location").to_owned(),
            name: live.text("name").to_owned(),
        };
        let token = client.token().await.map_err(|failure| failure.message);
        Verdict::reach(&gke, &id, args.to, &policy, token.as_deref()).await
    };
    let mut checks = stream::iter(&clusters).map(check).buffer_unordered(CLUSTERS_AT_ONCE);
    let mut verdicts: Vec<_> = missing_zones.iter().map(|zone| Verdict::of_missing_zone(&project, zone)).collect();
    for done in 0..clusters.len() {
        progress(&format!("Checked {done} of {} clusters", clusters.len()));
        verdicts.extend(checks.next().await);
    }
    progress("");
    verdicts.sort_by(|a, b| (a.outcome.urgency(), &a.cluster).cmp(&(b.outcome.urgency(), &b.cluster)));

    let outcome = verdicts.iter().map(|verdict| verdict.outcome).max().unwrap_or(Outcome::Clear);
    let output = match args.output {
        ReportFormat::Text => render::text(&verdicts),
        ReportFormat::Markdown => render::markdown(&verdicts),
        ReportFormat::Json => format!("{:#}\n", json!({"outcome": outcome, "clusters": verdicts})),
    };
    anstream::stdout().write_all(output.as_bytes())?;
    Ok(match outcome {
        Outcome::Clear => ExitCode::SUCCESS,
        Outcome::Blocked => ExitCode::from(2),
        Outcome::Error => ExitCode::FAILURE,
    })
}

/// Also returns the zones that GKE could not reach.
async fn list(gke: &impl Gke, project: &str, location: &str) -> anyhow::Result<(Vec<LiveCluster>, Vec<String>)> {
    let list: ClusterList = gke.call(&Request::list_clusters(project, location)).await?;
    let clusters = list.clusters.iter().map(|cluster| serde_json::from_str(cluster.get())).collect::<Result<_, _>>()?;
    Ok((clusters, list.missing_zones.iter().map(|zone| inert(zone)).collect()))
}

fn progress(line: &str) {
    if std::io::stderr().is_terminal() {
        eprint!("{CLEAR_LINE}{line}");
    }
}
