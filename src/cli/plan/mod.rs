//! `gke-operator plan`: the controller's planner, on manifests instead of stored objects.

mod changes;
mod edit;
mod leftovers;
mod markdown;
mod owner;
mod preflight;
mod preview;
mod refusals;
mod render;
mod resource;
mod risks;

use std::{io::Write, path::PathBuf, process::ExitCode};

use anyhow::ensure;
use futures::{StreamExt, stream};
use jiff::SignedDuration;
use serde_json::json;

use self::{
    edit::Edit,
    preflight::Checker,
    preview::{Options, Outcome, Preview, Review},
};
use super::{google::Google, manifests, reader::Reader, style::ReportFormat};
use crate::model::Installation;

/// Clusters that are read together share their location's list of operations.
const CLUSTERS_AT_ONCE: usize = 256;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Files, folders (with all below them), or - for standard input
    #[arg(short, long, env = "GKE_OPERATOR_FILENAME", value_name = "PATH", required = true, num_args = 1..)]
    filename: Vec<PathBuf>,
    /// The manifests as they were before the change, to show what it removes, deletes or leaves unmanaged
    #[arg(long, env = "GKE_OPERATOR_BASE", value_name = "PATH", num_args = 1..)]
    base: Vec<PathBuf>,
    /// Also look into each cluster that the plan disrupts, and add the pre-flight findings
    #[arg(long, env = "GKE_OPERATOR_CHECK")]
    check: bool,
    /// The namespace of objects that name none; the owner label depends on it
    #[arg(short, long, env = "GKE_OPERATOR_NAMESPACE", default_value = "default")]
    namespace: String,
    /// The controller's --instance; the owner label depends on it
    #[arg(long, env = "GKE_OPERATOR_INSTANCE", default_value = "")]
    instance: String,
    /// The form of the output
    #[arg(short, long, env = "GKE_OPERATOR_OUTPUT", default_value = "text")]
    output: ReportFormat,
    #[command(flatten)]
    google: Google,
}

pub async fn execute(args: Args) -> anyhow::Result<ExitCode> {
    // For what GKE's answers hold that cannot be understood.
    tracing_subscriber::fmt().with_env_filter("gke_operator=warn").with_ansi(false).with_writer(std::io::stderr).init();
    let namespace = if args.namespace.is_empty() { "default" } else { &args.namespace };
    let reads_stdin = |paths: &[PathBuf]| paths.iter().any(|path| path.as_os_str() == "-");
    ensure!(!(reads_stdin(&args.filename) && reads_stdin(&args.base)), "only one of --filename and --base can be -");
    let input = manifests::read(&args.filename, namespace)?;
    let base = manifests::read_leniently(&args.base, namespace)?;
    let edits = edit::between(base.clusters, input);
    ensure!(!edits.is_empty(), "the input holds no GkeCluster");

    let installation = Installation { instance: args.instance, read_only: false, grace_period: SignedDuration::ZERO };
    let client = args.google.client()?;
    let checker = args.check.then(|| Checker::new(client.clone()));
    let (options, gke) = (Options { installation, has_base: !args.base.is_empty(), checker }, Reader::new(client));
    let previews = stream::iter(&edits).map(|edit| Preview::make(&gke, edit, &options));
    let clusters: Vec<_> = previews.buffered(CLUSTERS_AT_ONCE).collect().await;

    // What is stored for an object with a mistake is some earlier version of it, which may have said Delete.
    let may_hide_a_deletion =
        base.is_partial || (!base.mistakes.is_empty() && edits.iter().any(Edit::removes_something));
    let least = if may_hide_a_deletion { Outcome::Changes } else { Outcome::Unchanged };
    let outcome = clusters.iter().map(|preview| preview.outcome).fold(least, Outcome::max);
    let unread = |mistake| {
        let effect = if may_hide_a_deletion { ", so this change may delete more than is shown" } else { "" };
        format!("part of --base cannot be read{effect}: {mistake}")
    };
    let review = Review { outcome, clusters, warnings: base.mistakes.into_iter().map(unread).collect() };
    let output = match args.output {
        ReportFormat::Text => render::text(&review),
        ReportFormat::Markdown => markdown::comment(&review),
        ReportFormat::Json => format!("{:#}\n", json!(review)),
    };
    anstream::stdout().write_all(output.as_bytes())?;
    Ok(match outcome {
        Outcome::Unchanged => ExitCode::SUCCESS,
        Outcome::Changes => ExitCode::from(2),
        Outcome::Stalled | Outcome::Error => ExitCode::FAILURE,
    })
}
