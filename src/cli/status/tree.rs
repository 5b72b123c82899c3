//! Draws clusters with their pools below them.

use std::collections::BTreeMap;

use anstyle::Style;
use kube::{ResourceExt, api::DynamicObject};
use serde::de::DeserializeOwned;

use crate::{
    api::{self, Condition, GkeClusterStatus, GkeNodePoolStatus, OperationStatus, PoolSummary},
    cli::style::{BOLD, CYAN, DIM, GREEN, PLAIN, RED, YELLOW, count, inert, paint},
};

const BAR_WIDTH: u64 = 20;

/// By namespace and name. Untyped, so that one object that cannot be decoded does not fail a whole list.
pub type Objects = BTreeMap<(String, String), DynamicObject>;

/// A cluster or a pool.
#[derive(Default)]
struct Row {
    name: String,
    version: String,
    state: String,
    style: Style,
    /// Why it is in that state.
    message: Option<String>,
    details: Vec<String>,
}

/// Empty if there is nothing to show.
pub fn draw(clusters: &Objects, pools: &Objects, only: Option<&str>) -> String {
    let mut families: BTreeMap<_, Vec<_>> = clusters.keys().map(|key| (key.clone(), Vec::new())).collect();
    for ((namespace, _), pool) in pools {
        let cluster = pool.data["spec"]["clusterRef"]["name"].as_str().unwrap_or_default();
        families.entry((namespace.clone(), cluster.to_owned())).or_default().push(pool);
    }
    families.retain(|(_, name), _| only.is_none_or(|only| only == name));
    let family = |(key, pools): (&(String, String), &Vec<_>)| {
        let (mut cluster, status) = cluster_row(clusters.get(key));
        cluster.name = format!("{}/{}", key.0, key.1);
        let unmanaged = status.node_pools.iter().filter(|pool| !pool.managed).map(|pool| unmanaged_row(pool, &status));
        let pools: Vec<_> = pools.iter().copied().map(pool_row).chain(unmanaged).collect();
        branch(&cluster, &pools)
    };
    families.iter().map(family).collect::<Vec<_>>().join("\n")
}

fn branch(cluster: &Row, pools: &[Row]) -> String {
    let width = |text: &str| text.chars().count();
    let names = pools.iter().map(|pool| width(&pool.name) + 3).fold(width(&cluster.name), usize::max);
    let versions = pools.iter().chain([cluster]).map(|row| width(&row.version)).max().unwrap_or(0);
    let mut lines = Vec::new();
    let mut add = |row: &Row, joint: &str, trunk: &str| {
        let name = format!("{joint}{:1$}", inert(&row.name), names - width(joint));
        let name = paint(if joint.is_empty() { BOLD } else { PLAIN }, &name);
        lines.push(format!("{name}  {:versions$}  {}\n", inert(&row.version), paint(row.style, &inert(&row.state))));
        // A pool need not repeat its cluster's message.
        let message = row.message.iter().filter(|_| joint.is_empty() || row.message != cluster.message);
        lines.extend(message.chain(&row.details).map(|detail| format!("{trunk}{}\n", inert(detail))));
    };
    add(cluster, "", if pools.is_empty() { "   " } else { "│  " });
    for (index, pool) in pools.iter().enumerate() {
        let (joint, trunk) = if index + 1 == pools.len() { ("└─ ", "     ") } else { ("├─ ", "│    ") };
        add(pool, joint, trunk);
    }
    lines.concat()
}

fn cluster_row(object: Option<&DynamicObject>) -> (Row, GkeClusterStatus) {
    let Some(object) = object else {
        return (Row::troubled("Missing", "There is no such GkeCluster".to_owned()), GkeClusterStatus::default());
    };
    let status: GkeClusterStatus = match decode(object) {
        Ok(status) => status,
        Err(row) => return (*row, GkeClusterStatus::default()),
    };
    let mut row = Row::of(object, &status.conditions, status.observed_generation);
    row.version = versions(status.control_plane_version.as_deref(), status.target_version.as_deref());
    row.details.extend(status.operations.iter().filter(|it| it.target.starts_with("cluster/")).map(progress));
    let troubles = status.verification.iter().flat_map(|it| it.down.iter().chain(&it.blocked_drains));
    row.details.extend(troubles.take(5).map(|it| format!("For {}s: {} ({})", it.seconds, it.object, it.reason)));
    row.details.extend(status.emulated_version.iter().map(|minor| format!("Soaking: still behaves as {minor}")));
    row.details.extend(status.plan.iter().map(|plan| {
        format!("Plan {}: {} left", plan.id, count(plan.steps.len() + plan.omitted_steps.unwrap_or(0), "step"))
    }));
    (row, status)
}

fn pool_row(object: &DynamicObject) -> Row {
    let status: GkeNodePoolStatus = match decode(object) {
        Ok(status) => status,
        Err(row) => return Row { name: object.name_any(), ..*row },
    };
    Row {
        name: object.name_any(),
        version: versions(status.version.as_deref(), status.target_version.as_deref()),
        details: status.operations.iter().map(progress).collect(),
        ..Row::of(object, &status.conditions, status.observed_generation)
    }
}

fn unmanaged_row(pool: &PoolSummary, cluster: &GkeClusterStatus) -> Row {
    let operations = cluster.operations.iter().filter(|it| it.target.strip_prefix("nodePool/") == Some(&pool.name));
    Row {
        name: pool.name.clone(),
        version: pool.version.clone(),
        details: operations.map(progress).collect(),
        ..Row::new("Unmanaged", DIM)
    }
}

fn decode<S: DeserializeOwned + Default>(object: &DynamicObject) -> Result<S, Box<Row>> {
    let status = serde_path_to_error::deserialize::<_, Option<S>>(&object.data["status"]);
    let unreadable = |error| Box::new(Row::troubled("Unreadable", format!("Cannot decode the status: {error}")));
    status.map(Option::unwrap_or_default).map_err(unreadable)
}

impl Row {
    fn new(state: &str, style: Style) -> Self {
        Self { version: "-".to_owned(), state: state.to_owned(), style, ..Self::default() }
    }

    fn troubled(state: &str, message: String) -> Self {
        Self { message: Some(message), ..Self::new(state, RED) }
    }

    fn of(object: &DynamicObject, conditions: &[Condition], observed_generation: Option<i64>) -> Self {
        let ready =
            api::condition(conditions, api::READY).filter(|_| observed_generation == object.metadata.generation);
        let Some(ready) = ready else {
            return Self {
                message: Some("The operator has not seen this spec yet".to_owned()),
                ..Self::new("Pending", YELLOW)
            };
        };
        let having = |type_, status| api::condition(conditions, type_).filter(|it| it.status == status);
        if let Some(stalled) = having(api::STALLED, "True") {
            Self::troubled(&format!("Stalled: {}", stalled.reason), stalled.message.clone())
        } else if ready.status == "True" {
            Self {
                message: having(api::CONVERGED, "False").map(|lag| lag.message.clone()),
                ..Self::new("Ready", GREEN)
            }
        } else {
            Self { message: Some(ready.message.clone()), ..Self::new(&ready.reason, CYAN) }
        }
    }
}

fn versions(current: Option<&str>, target: Option<&str>) -> String {
    let next = target.filter(|_| target != current).map(|target| format!(" -> {target}"));
    format!("{}{}", current.unwrap_or("-"), next.unwrap_or_default())
}

/// With a bar if the progress begins with a fraction, as in "3/9 nodes".
fn progress(operation: &OperationStatus) -> String {
    let words = operation.progress.as_deref().unwrap_or("running");
    let bar = || {
        let (done, total) = words.split(' ').next()?.split_once('/')?;
        let (done, total) = (u64::from(done.parse::<u32>().ok()?), u64::from(total.parse::<u32>().ok()?));
        let filled = (done.min(total) * BAR_WIDTH).checked_div(total)?;
        Some(format!("[{}] ", (0..BAR_WIDTH).map(|cell| if cell < filled { '█' } else { '░' }).collect::<String>()))
    };
    format!("{} {}{words}", operation.type_, bar().unwrap_or_default())
}
