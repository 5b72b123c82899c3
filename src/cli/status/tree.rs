//! Draws clusters with their pools below them.

use anstyle::Style;

use super::view::{ClusterView, Row};
use crate::{
    api::{OperationStatus, Reason},
    cli::{
        fleet::state::{Phase, State},
        style::{BOLD, CYAN, DIM, GREEN, PLAIN, RED, YELLOW, count, inert, paint},
    },
};

const BAR_WIDTH: u64 = 20;
/// Of the findings, and of the workloads that are down.
const MOST_LISTED: usize = 5;

pub fn draw(clusters: &[&ClusterView]) -> String {
    clusters.iter().copied().map(branch).collect::<Vec<_>>().join("\n")
}

fn branch(cluster: &ClusterView) -> String {
    let (title, pools) = (cluster.key(), &cluster.pools);
    let width = |text: &str| text.chars().count();
    let names = pools.iter().map(|pool| width(&pool.name) + 3).fold(width(&title), usize::max);
    let versions_width = pools.iter().chain([&cluster.row]).map(|row| width(&versions(row))).max().unwrap_or(0);
    let mut lines = Vec::new();
    let mut add = |name: &str, row: &Row, (joint, trunk): (&str, &str), details: Vec<String>| {
        let name = format!("{joint}{:1$}", inert(name), names - width(joint));
        let name = paint(if joint.is_empty() { BOLD } else { PLAIN }, &name);
        let state = format!("{}{}", if row.state.is_stalled { "Stalled: " } else { "" }, inert(&row.state.reason));
        lines.push(format!(
            "{name}  {:versions_width$}  {}\n",
            inert(&versions(row)),
            paint(style(&row.state), &state)
        ));
        // A pool need not repeat its cluster's message.
        let message = if joint.is_empty() || row.state.message != cluster.row.state.message {
            row.state.message.clone()
        } else {
            None
        };
        let hold = row.hold.map(|why| if why.is_empty() { "On hold".to_owned() } else { format!("On hold: {why}") });
        let all = message.into_iter().chain(hold).chain(row.operations.iter().copied().map(progress)).chain(details);
        lines.extend(all.map(|detail| format!("{trunk}{}\n", inert(&detail))));
    };
    add(&title, &cluster.row, ("", if pools.is_empty() { "   " } else { "│  " }), details(cluster));
    for (index, pool) in pools.iter().enumerate() {
        add(&pool.name, pool, if index + 1 == pools.len() { ("└─ ", "     ") } else { ("├─ ", "│    ") }, Vec::new());
    }
    lines.concat()
}

fn details(cluster: &ClusterView) -> Vec<String> {
    let troubles = cluster
        .verification
        .iter()
        .flat_map(|verification| verification.down.iter().chain(&verification.blocked_drains));
    let mut details: Vec<_> = troubles
        .take(MOST_LISTED)
        .map(|trouble| format!("For {}s: {} ({})", trouble.seconds, trouble.object, trouble.reason))
        .collect();
    details.extend(cluster.other_waits());
    let near = cluster.deadlines.iter().filter(|deadline| deadline.is_near);
    details.extend(near.map(|deadline| format!("By {}: {}", deadline.time.strftime("%F"), deadline.what)));
    let blocking = cluster
        .blocking()
        .map(|finding| format!("Blocked by {} {}: {}", finding.check, finding.object, finding.message));
    details.extend(blocking.take(MOST_LISTED));
    let more = cluster.blocking().skip(MOST_LISTED).count();
    details.extend((more > 0).then(|| format!("Blocked by {more} more; see status.findings")));
    // A step that waits for the cluster has said so already.
    let is_said = cluster.row.state.reason == Reason::ClusterUnreachable.to_string();
    details.extend(cluster.unreadable.filter(|_| !is_said).map(str::to_owned));
    details.extend(cluster.emulated_version.map(|minor| format!("Soaking: still behaves as {minor}")));
    details.extend(cluster.plan.map(|plan| {
        let takes = plan.estimated_duration.as_ref().map(|duration| format!(", about {duration}")).unwrap_or_default();
        format!("Plan {}: {} left{takes}", plan.id, count(plan.steps.len() + plan.omitted_steps.unwrap_or(0), "step"))
    }));
    details
}

fn style(state: &State) -> Style {
    match state.phase {
        Phase::Unmanaged => DIM,
        Phase::Ready => GREEN,
        Phase::Waiting => YELLOW,
        Phase::Working => CYAN,
        Phase::Broken => RED,
    }
}

fn versions(row: &Row) -> String {
    let next = row.target_version.filter(|target| Some(*target) != row.version).map(|target| format!(" -> {target}"));
    format!("{}{}", row.version.unwrap_or("-"), next.unwrap_or_default())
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
