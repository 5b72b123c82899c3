//! `gke-operator check`: pre-flight on any cluster, with no CRDs and no operator.

mod render;
pub mod verdict;

use std::{
    collections::BTreeSet,
    io::{IsTerminal, Write},
    process::ExitCode,
};

use anyhow::{Context, ensure};
use futures::{StreamExt, stream};
use serde_json::json;
use strum::VariantNames;

use self::verdict::{Outcome, Verdict};
use super::{
    google::{Google, location, project},
    reader::Reader,
    style::{ReportFormat, inert},
};
use crate::{
    api::{Acceptance, Check, Endpoint},
    gke::{ClusterList, Gke, Transport},
    model::{ClusterId, LiveCluster, Preflight, Request, State},
    text,
    version::{UPGRADE_TARGET, VersionRequest},
};

/// Each holds a snapshot of its cluster's pods while it is checked.
pub const CLUSTERS_AT_ONCE: usize = 8;
const CLEAR_LINE: &str = "\r\x1b[2K";

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// A project's id. Repeat it for several
    #[arg(long, env = "GKE_OPERATOR_PROJECT", value_parser = project, value_delimiter = ',', required = true)]
    project: Vec<String>,
    /// Only the clusters of this region or zone
    #[arg(long, env = "GKE_OPERATOR_LOCATION", value_parser = location)]
    location: Option<String>,
    /// Only the cluster of this name
    #[arg(long, env = "GKE_OPERATOR_CLUSTER")]
    cluster: Option<String>,
    /// The version to check an upgrade to [default: the next minor on offer, else a roll of every pool]
    #[arg(long, env = "GKE_OPERATOR_TO", value_name = "VERSION", value_parser = target)]
    to: Option<VersionRequest>,
    /// Let the findings of a check pass, or only that for one object. Repeat it for several
    #[arg(long, env = "GKE_OPERATOR_ACCEPT", value_name = "CHECK[=OBJECT]", value_parser = acceptance, value_delimiter = ',')]
    accept: Vec<Acceptance>,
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

fn acceptance(text: &str) -> Result<Acceptance, String> {
    let (check, object) = text.split_once('=').map_or((text, None), |(check, object)| (check, Some(object.to_owned())));
    let check = check.parse().map_err(|_| format!("the check must be one of {}", Check::VARIANTS.join(", ")))?;
    Ok(Acceptance { check, object, ..Acceptance::default() })
}

pub async fn execute(args: Args) -> anyhow::Result<ExitCode> {
    let set = |value: Option<String>| value.filter(|value| !value.is_empty());
    let (projects, location, name) = (BTreeSet::from_iter(args.project), set(args.location), set(args.cluster));
    let client = args.google.client()?;
    let gke = Reader::new(client.clone());
    let place = |project: &String| {
        location.as_ref().map_or_else(|| project.clone(), |location| format!("{project}/{location}"))
    };
    let (mut clusters, mut verdicts) = (Vec::new(), Vec::new());
    for project in &projects {
        let listed = list(&gke, project, location.as_deref().unwrap_or("-")).await;
        match listed.with_context(|| format!("cannot list the clusters of {}", place(project))) {
            Ok((found, missing_zones)) => {
                clusters.extend(found.into_iter().filter(|id| name.as_ref().is_none_or(|name| id.name == *name)));
                let why = "GKE could not list the clusters there";
                verdicts.extend(
                    missing_zones.iter().map(|zone| Verdict::failed(format!("{project}/{zone}/*"), why.to_owned())),
                );
            }
            Err(error) if projects.len() == 1 => return Err(error),
            Err(error) => verdicts.push(Verdict::failed(format!("{project}/*"), format!("{error:#}"))),
        }
    }
    let named = name.map(|name| format!(" named {name:?}")).unwrap_or_default();
    let has = if projects.len() == 1 { "has" } else { "have" };
    ensure!(
        !clusters.is_empty() || !verdicts.is_empty(),
        "{} {has} no cluster{named}",
        text::list(projects.iter().map(place))
    );

    let endpoint = args.endpoint.map(|route| match route {
        Route::Dns => Endpoint::Dns,
        Route::PublicIp => Endpoint::PublicIp,
        Route::PrivateIp => Endpoint::PrivateIp,
    });
    let policy = Preflight { endpoint, accept: args.accept, ..Preflight::default() };
    let check = async |id: &ClusterId| {
        let token = client.token().await.map_err(|failure| failure.message);
        Verdict::reach(&gke, id, args.to, &policy, token.as_deref()).await
    };
    let mut checks = stream::iter(&clusters).map(check).buffer_unordered(CLUSTERS_AT_ONCE);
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
async fn list(gke: &impl Gke, project: &str, location: &str) -> anyhow::Result<(Vec<ClusterId>, Vec<String>)> {
    let list: ClusterList = gke.call(&Request::list_clusters(project, location)).await?;
    let mut clusters = Vec::new();
    for cluster in &list.clusters {
        let live: LiveCluster = serde_json::from_str(cluster.get())?;
        if live.state != State::Stopping {
            let [project, location, name] = [project, live.text("location"), live.text("name")].map(str::to_owned);
            clusters.push(ClusterId { project, location, name });
        }
    }
    Ok((clusters, list.missing_zones.iter().map(|zone| inert(zone)).collect()))
}

fn progress(line: &str) {
    if std::io::stderr().is_terminal() {
        eprint!("{CLEAR_LINE}{line}");
    }
}
