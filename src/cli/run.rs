//! `gke-operator run`.

use std::{
    collections::BTreeMap, io::IsTerminal, net::SocketAddr, num::NonZeroUsize, path::PathBuf, sync::Arc, time::Duration,
};

use anyhow::Context as _;
use futures::FutureExt;
use jiff::{SignedDuration, Timestamp};
use reqwest::Url;
use tokio::{
    net::TcpListener,
    signal::unix::{SignalKind, signal},
};
use tracing_subscriber::EnvFilter;

use super::google::{Google, duration, endpoint};
use crate::{
    controller::{self, Context, Notifier, NotifyFormat, Options},
    gke::Transport,
    model::Installation,
    proxy, text,
    workloads::{Prometheus, RealClusters},
};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Where to serve /healthz, /readyz and /metrics
    #[arg(long, env = "GKE_OPERATOR_BIND_ADDRESS", default_value = "0.0.0.0:8080")]
    bind_address: SocketAddr,
    /// The longest that a change made in GKE goes unnoticed
    #[arg(long, env = "GKE_OPERATOR_DRIFT_INTERVAL", default_value = "1m", value_parser = duration)]
    drift_interval: Duration,
    /// How long to wait for objects that may still arrive, before deleting in GKE or taking a pool for undeclared
    #[arg(long, env = "GKE_OPERATOR_GRACE_PERIOD", default_value = "1m", value_parser = grace_period)]
    grace_period: SignedDuration,
    /// Serve only this namespace
    #[arg(long, env = "GKE_OPERATOR_NAMESPACE", value_parser = name_or_empty)]
    namespace: Option<String>,
    /// Serve only the GkeClusters with these labels, and their pools
    #[arg(long, env = "GKE_OPERATOR_SELECTOR")]
    selector: Option<String>,
    /// Act only while holding a Lease
    #[arg(long, env = "GKE_OPERATOR_LEADER_ELECT")]
    leader_elect: bool,
    /// The Lease's namespace [default: the pod's]
    #[arg(long, env = "GKE_OPERATOR_LEADER_ELECTION_NAMESPACE", value_parser = name_or_empty)]
    leader_election_namespace: Option<String>,
    /// The Lease's name; give each shard its own
    #[arg(long, env = "GKE_OPERATOR_LEADER_ELECTION_ID", default_value = "gke-operator", value_parser = name)]
    leader_election_id: String,
    /// Part of the owner label, so that two installations never both own a cluster
    #[arg(long, env = "GKE_OPERATOR_INSTANCE", default_value = "")]
    instance: String,
    /// Write nothing to GKE, as if every cluster were suspended
    #[arg(long, env = "GKE_OPERATOR_READ_ONLY")]
    read_only: bool,
    /// How many clusters may have a disruptive step running [default: unlimited]
    #[arg(long, env = "GKE_OPERATOR_MAX_CONCURRENT_ROLLOUTS")]
    max_concurrent_rollouts: Option<NonZeroUsize>,
    /// Writes to GKE a minute, for each project
    #[arg(long, env = "GKE_OPERATOR_MAX_WRITES_PER_MINUTE", default_value = "500")]
    max_writes_per_minute: NonZeroUsize,
    /// A YAML list of {namespaces, projects, impersonate, prometheus}; anything not listed is refused
    #[arg(long, env = "GKE_OPERATOR_TENANTS", value_name = "FILE")]
    tenants: Option<PathBuf>,
    /// The API that issues the tokens of impersonated service accounts
    #[arg(long, env = "GKE_OPERATOR_IAM_ENDPOINT", default_value = "https://iamcredentials.googleapis.com", value_parser = endpoint)]
    iam_endpoint: Url,
    /// Google's API for Managed Prometheus, where the queries of rollout.verify go by default
    #[arg(long, env = "GKE_OPERATOR_MONITORING_ENDPOINT", default_value = "https://monitoring.googleapis.com", value_parser = endpoint)]
    monitoring_endpoint: Url,
    /// A Prometheus that a query may name as its source; repeat it for several
    #[arg(
        long,
        env = "GKE_OPERATOR_PROMETHEUS",
        hide_env_values = true,
        value_name = "NAME=URL",
        value_delimiter = ','
    )]
    prometheus: Vec<String>,
    /// Where connection.argoCD registers clusters
    #[arg(long, env = "GKE_OPERATOR_ARGOCD_NAMESPACE", value_parser = name_or_empty)]
    argocd_namespace: Option<String>,
    /// Where to post a notice of each step, request for approval and stall; it is kept out of every log
    #[arg(long, env = "GKE_OPERATOR_NOTIFY_URL", hide_env_values = true, value_name = "URL")]
    notify_url: Option<String>,
    /// The form of a notice
    #[arg(long, env = "GKE_OPERATOR_NOTIFY_FORMAT", default_value = "cloudevents")]
    notify_format: NotifyFormat,
    /// RUST_LOG filters the log [default: text on a terminal, else json]
    #[arg(long, env = "GKE_OPERATOR_LOG_FORMAT")]
    log_format: Option<LogFormat>,
    #[command(flatten)]
    google: Google,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

pub async fn execute(args: Args) -> anyhow::Result<()> {
    start_logging(args.log_format);
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let stop = async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    };
    // An empty environment variable is the usual way for a template to say "unset".
    let set = |value: Option<String>| value.filter(|value| !value.is_empty());
    let options = Options {
        installation: Installation {
            instance: args.instance,
            read_only: args.read_only,
            grace_period: args.grace_period,
        },
        drift_interval: args.drift_interval,
        namespace: set(args.namespace),
        selector: set(args.selector),
        lease: args.leader_elect.then(|| (set(args.leader_election_namespace), args.leader_election_id)),
        max_concurrent_rollouts: args.max_concurrent_rollouts.map(NonZeroUsize::get),
        writes_per_minute: args.max_writes_per_minute.get(),
        argocd_namespace: set(args.argocd_namespace),
        clusters: Arc::new(RealClusters),
        prometheus: Arc::new(Prometheus::new(args.monitoring_endpoint, sources(&args.prometheus)?)?),
        notifier: set(args.notify_url).map(|url| notifier(&url, args.notify_format)).transpose()?,
        clock: Arc::new(Timestamp::now),
    };
    let grants = args.tenants.as_deref().map(controller::read_grants).transpose()?;
    let config = kube::Config::infer().await.context("cannot find a Kubernetes API server: set KUBECONFIG")?;
    let kube = proxy::kubernetes_client(config)?;
    let listener = TcpListener::bind(args.bind_address)
        .await
        .with_context(|| format!("cannot listen on {}", args.bind_address))?;
    let google = args.google.client()?;
    let connect = |account: Option<&str>, observer| -> Arc<dyn Transport> {
        let own = google.clone().observed_by(observer);
        Arc::new(account.map(|account| own.impersonating(&args.iam_endpoint, account)).unwrap_or(own))
    };
    controller::run(Context::new(options, kube, grants, connect), listener, stop.boxed()).await
}

/// Not a value parser, since clap would print a URL, and the password that it may hold.
fn sources(values: &[String]) -> anyhow::Result<BTreeMap<String, Url>> {
    let source = |value: &String| {
        let (name, url) = value.split_once('=').filter(|(name, _)| text::is_object_name(name))?;
        Some((name.to_owned(), endpoint(url).ok()?))
    };
    let sources: Option<_> = values.iter().filter(|value| !value.is_empty()).map(source).collect();
    sources.context("--prometheus takes NAME=URL: a name in lower case, and an http or https URL with no query")
}

/// Likewise.
fn notifier(url: &str, format: NotifyFormat) -> anyhow::Result<Arc<Notifier>> {
    let url = url.trim().parse::<Url>().ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    Ok(Arc::new(Notifier::new(url.context("--notify-url must be an http or https URL")?, format)?))
}

fn grace_period(text: &str) -> Result<SignedDuration, &'static str> {
    let sensible = SignedDuration::ZERO..=SignedDuration::from_hours(24 * 365);
    let parsed = text.parse().ok().filter(|duration| sensible.contains(duration));
    parsed.ok_or("must be a duration such as 0s or 1m, and at most a year")
}

/// These go into the API server's URLs.
fn name(text: &str) -> Result<String, &'static str> {
    text::is_object_name(text)
        .then(|| text.to_owned())
        .ok_or("must be one Kubernetes name: lower-case letters, digits, '-' and '.'")
}

fn name_or_empty(text: &str) -> Result<String, &'static str> {
    if text.is_empty() { Ok(String::new()) } else { name(text) }
}

fn start_logging(format: Option<LogFormat>) {
    let on_terminal = std::io::stderr().is_terminal();
    let filter = EnvFilter::builder().with_default_directive(tracing::Level::INFO.into()).from_env_lossy();
    let log = tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr);
    if format.map_or(on_terminal, |format| format == LogFormat::Text) {
        log.with_ansi(on_terminal).init();
    } else {
        log.json().flatten_event(true).with_span_list(false).init();
    }
}
