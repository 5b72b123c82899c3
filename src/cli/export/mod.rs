//! `gke-operator export`: manifests that adopt live clusters and change nothing.

mod defaults;

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use futures::future::join_all;
use kube::Resource;
use serde::Serialize;
use serde_json::{Value, json};

use self::defaults::Fields;
use super::{
    google::{Google, location, project},
    reader::Reader,
    style::inert,
};
use crate::{
    api::{BOOTSTRAP_POOL, GkeCluster, GkeNodePool, annotation},
    gke::{self, ClusterList, Gke},
    model::{LiveCluster, LivePool, Request, State},
    settings::{self, Object, path},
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
    /// Write one file a cluster into this folder, and print the files' names
    #[arg(long, env = "GKE_OPERATOR_OUTPUT_DIR", value_name = "FOLDER")]
    output_dir: Option<PathBuf>,
    /// Keep the settings that equal GKE's defaults, so that a change to them is reverted too
    #[arg(long, env = "GKE_OPERATOR_ALL_FIELDS")]
    all_fields: bool,
    #[command(flatten)]
    google: Google,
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
    /// Our own fields come first, less those that are null. Secrets are left out, as manifests get committed.
    fn new<K: Resource<DynamicType = ()>>(name: &str, own: Vec<(&str, Value)>, mut settings: Object) -> Self {
        let left_out = |field| format!("{field} is left out, and so unmanaged, since its headers may hold credentials");
        let notes = settings::remove_secrets(&mut settings).into_iter().map(left_out).collect();
        let own = own.into_iter().filter(|(_, value)| !value.is_null()).map(|(field, value)| (field.to_owned(), value));
        Self {
            api_version: K::api_version(&()).into(),
            kind: K::kind(&()).into(),
            metadata: json!({"name": name}),
            spec: own.chain(settings).collect(),
            notes,
        }
    }

    fn name(&self) -> &str {
        self.metadata["name"].as_str().unwrap_or_default()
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
        name.map(|name| format!(" named {name:?}")).unwrap_or_default()
    );

    let fields = if args.all_fields { Fields::All } else { Fields::Chosen };
    let manifests = join_all(clusters.iter().map(|live| {
        // No name in GKE holds a dot, so names that are joined with one cannot collide.
        let has_namesake = clusters.iter().filter(|other| other.text("name") == live.text("name")).count() > 1;
        let suffix = if has_namesake { format!(".{}", live.text("location")) } else { String::new() };
        cluster_and_pools(&gke, &project, live, format!("{}{suffix}", live.text("name")), fields)
    }));
    let families = manifests.await;
    for manifest in families.iter().flatten() {
        for note in &manifest.notes {
            eprintln!("warning: {}", inert(&format!("{} {}: {note}", manifest.kind, manifest.name())));
        }
    }
    match args.output_dir {
        Some(folder) => write_files(&folder, &families),
        None => families.iter().try_for_each(|family| Ok(write!(std::io::stdout(), "{}", yaml(family)?)?)),
    }
}

fn yaml(manifests: &[Manifest]) -> anyhow::Result<String> {
    let document = |manifest| {
        let options = serde_saphyr::ser_options! { prefer_block_scalars: false };
        Ok(format!("---\n{}", serde_saphyr::to_string_with_options(manifest, options)?))
    };
    manifests.iter().map(document).collect()
}

/// One file a cluster. A file that exists may have been edited, so then none is written.
fn write_files(folder: &Path, families: &[Vec<Manifest>]) -> anyhow::Result<()> {
    let file_of = |family: &[Manifest]| folder.join(format!("{}.yaml", family[0].name()));
    for family in families {
        let (name, file) = (family[0].name(), file_of(family));
        ensure!(text::is_object_name(name), "GKE lists a cluster named {name:?}, which cannot name a file");
        ensure!(!file.exists(), "{} exists; remove it, or name another --output-dir", file.display());
    }
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    for family in families {
        let (file, text) = (file_of(family), yaml(family)?);
        (File::create_new(&file).and_then(|mut file| file.write_all(text.as_bytes())))
            .with_context(|| format!("cannot write {}", file.display()))?;
        writeln!(std::io::stdout(), "{}", file.display())?;
    }
    Ok(())
}

async fn list(gke: &impl Gke, project: &str, location: &str) -> anyhow::Result<Vec<LiveCluster>> {
    let list: ClusterList = gke.call(&Request::list_clusters(project, location)).await?;
    let missing = inert(&text::list(&list.missing_zones));
    ensure!(missing.is_empty(), "GKE could not reach {missing}; try again, or name a --location");
    Ok(list.clusters.iter().map(|cluster| serde_json::from_str(cluster.get())).collect::<Result<_, _>>()?)
}

async fn cluster_and_pools(
    gke: &impl Gke,
    project: &str,
    live: &LiveCluster,
    object: String,
    fields: Fields,
) -> Vec<Manifest> {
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
    let mut cluster = Manifest::new::<GkeCluster>(&object, own, defaults::cluster_settings(live, fields));
    cluster.notes.extend(live.owner().map(|owner| {
        format!("it has an owner; any other object needs the annotation {}: {owner}", annotation::TAKE_OVER)
    }));
    let mut pools: Vec<_> = live.pools.iter().filter(|pool| is_users(live, pool)).collect();
    pools.sort_by_key(|pool| &pool.name);
    let pools = join_all(pools.into_iter().map(|live_pool| pool(gke, live, live_pool, &object, fields))).await;
    [cluster].into_iter().chain(pools).collect()
}

/// Whether a user made the pool. GKE deletes its own pools by itself, and a GkeNodePool would create them again.
pub fn is_users(cluster: &LiveCluster, pool: &LivePool) -> bool {
    let is_gkes = ["autopilotConfig.enabled", "autoscaling.autoprovisioned"]
        .iter()
        .any(|switch| path::is_true(&pool.settings, switch));
    !cluster.is_autopilot() && !is_gkes && pool.state != State::Stopping && pool.name != BOOTSTRAP_POOL
}

async fn pool(
    gke: &impl Gke,
    cluster: &LiveCluster,
    live: &LivePool,
    cluster_object: &str,
    fields: Fields,
) -> Manifest {
    let count = if live.is_autoscaled() { None } else { Some(node_count(gke, live).await) };
    // Its owner keeps GKE from upgrading it. Following the control plane would roll it at GKE's next patch.
    let is_pinned = !path::is_true(&live.settings, "management.autoUpgrade") && live.version.is_some();
    let version = live.version_text();
    let own = vec![
        ("clusterRef", json!({"name": cluster_object})),
        ("name", json!(live.name)),
        ("version", json!(is_pinned.then_some(version))),
        ("nodeCount", json!(count.as_ref().and_then(|count| count.as_ref().ok()))),
    ];
    let settings = defaults::pool_settings(cluster, live, fields);
    let mut pool = Manifest::new::<GkeNodePool>(&format!("{cluster_object}.{}", live.name), own, settings);
    pool.notes.extend(count.and_then(Result::err).map(|why| format!("nodeCount is left unset: {why}")));
    if is_pinned {
        pool.notes.push(format!(
            "auto-upgrade is off, so spec.version holds it at {version}; to let it follow the control plane, remove that"
        ));
    } else if live.version.zip(cluster.version).is_some_and(|(pool, control_plane)| pool < control_plane) {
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
