//! `gke-operator export`: manifests that adopt live clusters and change nothing.

mod defaults;

use std::io::Write;

use anyhow::{Context, ensure};
use futures::future::join_all;
use kube::Resource;
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    google::{Google, project},
    reader::Reader,
    style::inert,
};
use crate::{
    api::{BOOTSTRAP_POOL, GkeCluster, GkeNodePool, annotation},
    gke::{self, ClusterList, Gke},
    model::{LiveCluster, LivePool, Request, State},
    settings::{Object, path},
    text,
};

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
    #[command(flatten)]
    google: Google,
}

fn location(text: &str) -> Result<String, &'static str> {
    text::is_plain(text, "-").then(|| text.to_owned()).ok_or("must be a region or a zone, such as us-east4")
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Manifest {
    api_version: String,
    kind: String,
    metadata: Value,
    #[serde(serialize_with = "in_order")]
    spec: Vec<(String, Value)>,
    /// What the reader should know before applying it.
    #[serde(skip)]
    notes: Vec<String>,
}

fn in_order<S: serde::Serializer>(fields: &[(String, Value)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(fields.iter().map(|(name, value)| (name, value)))
}

impl Manifest {
    /// Our own fields come first, less those that are null.
    fn new<K: Resource<DynamicType = ()>>(name: &str, own: Vec<(&str, Value)>, settings: Object) -> Self {
        let own = own.into_iter().filter(|(_, value)| !value.is_null()).map(|(field, value)| (field.to_owned(), value));
        Self {
            api_version: K::api_version(&()).into(),
            kind: K::kind(&()).into(),
            metadata: json!({"name": name}),
            spec: own.chain(settings).collect(),
            notes: Vec::new(),
        }
    }
}

pub async fn execute(args: Args) -> anyhow::Result<()> {
    let set = |value: Option<String>| value.filter(|value| !value.is_empty());
    let (project, location, name) = (args.project, set(args.location), set(args.cluster));
    let gke = Reader::new(args.google.client()?);
    let place = location.as_ref().map_or_else(|| project.clone(), |location| format!("{project}/{location}"));
    let mut clusters = (list(&gke, &project, location.as_deref().unwrap_or("-")).await)
        .with_context(|| format!("cannot list the clusters of {place}"))?;
    clusters.retain(|live| live.state != State::Stopping && name.as_ref().is_none_or(|name| live.text("name") == name));
    clusters.sort_by(|a, b| (a.text("name"), a.text("location")).cmp(&(b.text("name"), b.text("location"))));
    ensure!(
        !clusters.is_empty(),
        "{place} has no cluster{}",
        name.map(|it| format!(" named {it:?}")).unwrap_or_default()
    );

    let manifests = join_all(clusters.iter().map(|live| {
        // No name in GKE holds a dot, so names that are joined with one cannot collide.
        let has_namesake = clusters.iter().filter(|other| other.text("name") == live.text("name")).count() > 1;
        let suffix = if has_namesake { format!(".{}", live.text("location")) } else { String::new() };
        cluster_and_pools(&gke, &project, live, format!("{}{suffix}", live.text("name")))
    }));
    let mut output = std::io::stdout();
    for manifest in manifests.await.into_iter().flatten() {
        for note in &manifest.notes {
            let name = manifest.metadata["name"].as_str().unwrap_or_default();
            eprintln!("warning: {}", inert(&format!("{} {name}: {note}", manifest.kind)));
        }
        let options = serde_saphyr::ser_options! { prefer_block_scalars: false };
        write!(output, "---\n{}", serde_saphyr::to_string_with_options(&manifest, options)?)?;
    }
    Ok(())
}

async fn list(gke: &impl Gke, project: &str, location: &str) -> anyhow::Result<Vec<LiveCluster>> {
    let list: ClusterList = gke.call(&Request::list_clusters(project, location)).await?;
    let missing = inert(&text::list(&list.missing_zones));
    ensure!(missing.is_empty(), "GKE could not reach {missing}; try again, or name a --location");
    Ok(list.clusters.iter().map(|cluster| serde_json::from_str(cluster.get())).collect::<Result<_, _>>()?)
}

async fn cluster_and_pools(gke: &impl Gke, project: &str, live: &LiveCluster, object: String) -> Vec<Manifest> {
    let minor = live.emulated.or(live.version.map(|version| version.minor));
    let own = vec![
        ("project", json!(project)),
        ("location", json!(live.text("location"))),
        ("name", json!(Some(live.text("name")).filter(|name| *name != object))),
        ("adopt", json!(true)),
        ("suspend", json!(true)),
        ("rollout", json!({"approval": "Manual"})),
        ("version", json!(minor.map(|minor| minor.to_string()))),
    ];
    let mut cluster = Manifest::new::<GkeCluster>(&object, own, defaults::cluster_settings(live));
    cluster.notes.extend(live.owner().map(|owner| {
        format!("it has an owner; any other object needs the annotation {}: {owner}", annotation::TAKE_OVER)
    }));
    let mut pools: Vec<_> = live.pools.iter().filter(|pool| !live.is_autopilot() && is_users(pool)).collect();
    pools.sort_by_key(|pool| &pool.name);
    let pools = join_all(pools.into_iter().map(|it| pool(gke, live, it, &object))).await;
    [cluster].into_iter().chain(pools).collect()
}

/// Whether a user made the pool. GKE deletes its own pools by itself, and a GkeNodePool would create them again.
fn is_users(pool: &LivePool) -> bool {
    let is_gkes =
        ["autopilotConfig.enabled", "autoscaling.autoprovisioned"].iter().any(|it| path::is_true(&pool.settings, it));
    !is_gkes && pool.state != State::Stopping && pool.name != BOOTSTRAP_POOL
}

async fn pool(gke: &impl Gke, cluster: &LiveCluster, live: &LivePool, cluster_object: &str) -> Manifest {
    let count = if live.is_autoscaled() { None } else { Some(node_count(gke, live).await) };
    let own = vec![
        ("clusterRef", json!({"name": cluster_object})),
        ("name", json!(live.name)),
        ("nodeCount", json!(count.as_ref().and_then(|count| count.as_ref().ok()))),
    ];
    let settings = defaults::pool_settings(cluster, live);
    let mut pool = Manifest::new::<GkeNodePool>(&format!("{cluster_object}.{}", live.name), own, settings);
    pool.notes.extend(count.and_then(Result::err).map(|why| format!("nodeCount is left unset: {why}")));
    if live.version.zip(cluster.version).is_some_and(|(pool, control_plane)| pool < control_plane) {
        let version = live.version_text();
        pool.notes.push(format!("it runs {version} and will follow the control plane; to hold it, set spec.version"));
    }
    pool
}

async fn node_count(gke: &impl Gke, pool: &LivePool) -> Result<i32, String> {
    let size = gke::read_size(gke, pool).await.map_err(|failure| format!("cannot read it from Compute: {failure}"))?;
    match size.targets.split_first() {
        Some((first, rest)) if rest.iter().all(|target| target == first) => Ok(*first),
        _ => Err(format!("its instance groups differ in size ({})", text::list(&size.targets))),
    }
}
