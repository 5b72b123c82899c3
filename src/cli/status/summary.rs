//! One line for each group of clusters, such as a stage.

use std::{cmp::Reverse, collections::BTreeMap};

use jiff::Timestamp;
use serde::Serialize;

use super::view::ClusterView;
use crate::{
    cli::{
        fleet::state::Phase,
        style::{CYAN, GREEN, PLAIN, RED, YELLOW, table},
    },
    text,
    version::Version,
};

/// In one cell.
const MOST_LISTED: usize = 3;

/// How many clusters there are of each version or reason.
type Tally<'a> = BTreeMap<&'a str, usize>;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Group<'a> {
    /// The label's value. `None` for the clusters that lack the label.
    name: Option<&'a str>,
    clusters: usize,
    /// With all their pools.
    ready: usize,
    working: Tally<'a>,
    waiting: Tally<'a>,
    broken: Tally<'a>,
    /// Of the control planes.
    versions: Tally<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    oldest_node_version: Option<&'a str>,
    /// The earliest.
    #[serde(skip_serializing_if = "Option::is_none")]
    end_of_support: Option<Timestamp>,
    /// Where GKE's own next upgrades lead.
    next_upgrades: Tally<'a>,
}

/// By the value of `label`, or by namespace if that is empty.
pub fn groups<'a>(clusters: &[&'a ClusterView], label: &str) -> Vec<Group<'a>> {
    let mut groups = BTreeMap::new();
    for cluster in clusters {
        let value = cluster.labels.and_then(|labels| labels.get(label)).map(String::as_str);
        let name = if label.is_empty() { Some(cluster.namespace) } else { value };
        groups.entry((name.is_none(), name)).or_insert_with(|| Group { name, ..Group::default() }).add(cluster);
    }
    groups.into_values().collect()
}

impl<'a> Group<'a> {
    fn add(&mut self, cluster: &'a ClusterView) {
        let count = |tally: &mut Tally<'a>, key: Option<&'a str>| {
            if let Some(key) = key {
                *tally.entry(key).or_default() += 1;
            }
        };
        let reason = Some(cluster.doing());
        self.clusters += 1;
        match cluster.overall.phase {
            Phase::Ready | Phase::Unmanaged => {
                self.ready += 1;
                count(&mut self.waiting, reason.filter(|_| !cluster.waits.is_empty()));
            }
            Phase::Working => count(&mut self.working, reason),
            Phase::Waiting => count(&mut self.waiting, reason),
            Phase::Broken => count(&mut self.broken, reason),
        }
        count(&mut self.versions, cluster.row.version);
        let nodes = self.oldest_node_version.into_iter().chain(cluster.oldest_node_version);
        self.oldest_node_version = nodes.min_by_key(|version| Version::reported(version));
        let Some(outlook) = cluster.outlook else { return };
        self.end_of_support = self.end_of_support.into_iter().chain(outlook.end_of_support).min();
        let targets = [&outlook.minor_target_version, &outlook.patch_target_version].into_iter().flatten();
        let current = cluster.row.version.and_then(Version::reported);
        count(&mut self.next_upgrades, targets.map(String::as_str).find(|target| Version::reported(target) > current));
    }
}

pub fn draw(groups: &[Group], label: &str) -> String {
    let name = if label.is_empty() { "NAMESPACE".to_owned() } else { label.to_uppercase() };
    let heading =
        [&*name, "VERSIONS", "OLDEST NODE", "READY", "WORKING", "WAITING", "BROKEN", "SUPPORT ENDS", "GKE'S NEXT"];
    let row = |group: &Group| {
        [
            (PLAIN, group.name.unwrap_or("(none)").to_owned()),
            (PLAIN, versions(&group.versions, group.clusters)),
            (PLAIN, group.oldest_node_version.unwrap_or_default().to_owned()),
            (if group.ready == group.clusters { GREEN } else { PLAIN }, format!("{}/{}", group.ready, group.clusters)),
            (CYAN, reasons(&group.working)),
            (YELLOW, reasons(&group.waiting)),
            (RED, reasons(&group.broken)),
            (PLAIN, group.end_of_support.map(|time| time.strftime("%F").to_string()).unwrap_or_default()),
            (PLAIN, versions(&group.next_upgrades, group.clusters)),
        ]
    };
    table(heading, groups.iter().map(row))
}

/// The lowest first, each with its count unless all `clusters` have it.
fn versions(tally: &Tally, clusters: usize) -> String {
    let mut sorted: Vec<_> = tally.iter().collect();
    sorted.sort_by_key(|(version, _)| Version::reported(version));
    let with_count = |(version, count): &(&&str, &usize)| {
        if **count == clusters { (**version).to_owned() } else { format!("{version} ({count})") }
    };
    shortened(&sorted.iter().map(with_count).collect::<Vec<_>>())
}

/// The commonest first.
fn reasons(tally: &Tally) -> String {
    let mut sorted: Vec<_> = tally.iter().collect();
    sorted.sort_by_key(|(_, count)| Reverse(**count));
    // The column's heading has those words.
    let word = |reason: &str| reason.strip_prefix("WaitingFor").unwrap_or(reason).to_owned();
    shortened(&sorted.iter().map(|(reason, count)| format!("{} ({count})", word(reason))).collect::<Vec<_>>())
}

fn shortened(items: &[String]) -> String {
    let more = (items.len() > MOST_LISTED).then(|| format!("{} more", items.len() - MOST_LISTED));
    text::list(items.iter().take(MOST_LISTED).chain(&more))
}
