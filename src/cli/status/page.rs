//! `-o html`: the fleet on one page, for someone who will not run a command. It has no script, and loads nothing.

use std::{cmp::Reverse, collections::BTreeMap};

use jiff::Timestamp;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::{view::ClusterView, waves::Wave};
use crate::{
    api::{Check, HistoryEntry, Severity},
    cli::{fleet::state::Phase, history, style::count},
    text,
    version::Version,
};

/// A longer list starts folded.
const MOST_UNFOLDED: usize = 20;
const MOST_STEPS: usize = 500;
/// Of the clusters that share a finding or a deadline.
const MOST_NAMED: usize = 10;

pub fn draw(clusters: &[&ClusterView], waves: &[Wave], now: Timestamp) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { "GKE fleet" }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                h1 { "GKE fleet" }
                div.soft { (count(clusters.len(), "cluster")) ", as of " (minute(now)) }
                (tiles(clusters))
                (problems(clusters))
                (timeline(waves, now))
                (deadlines(clusters, now))
                (versions(clusters, waves))
                (findings(clusters))
                (steps(clusters))
            }
        }
    };
    page.into_string() + "\n"
}

fn minute(time: Timestamp) -> String {
    time.strftime("%F %R UTC").to_string()
}

/// A cluster that is Ready may still wait for its next upgrade.
fn phase(cluster: &ClusterView) -> Phase {
    match cluster.overall.phase {
        Phase::Ready | Phase::Unmanaged if cluster.waits.is_empty() => Phase::Ready,
        Phase::Ready | Phase::Unmanaged => Phase::Waiting,
        other => other,
    }
}

fn tiles(clusters: &[&ClusterView]) -> Markup {
    let kinds = [
        (Phase::Ready, "up to date"),
        (Phase::Working, "changing"),
        (Phase::Waiting, "waiting"),
        (Phase::Broken, "stalled"),
    ];
    html! {
        div.tiles {
            @for (kind, words) in kinds {
                div { b class=(kind) { (clusters.iter().filter(|cluster| phase(cluster) == kind).count()) } (words) }
            }
        }
    }
}

fn problems(clusters: &[&ClusterView]) -> Markup {
    let all = clusters.iter().map(|cluster| (cluster.key(), cluster.problems()));
    let found: Vec<_> = all.filter(|(_, problems)| !problems.is_empty()).collect();
    html! {
        @if !found.is_empty() {
            h2 { "Needs a person" }
            details open[found.len() <= MOST_UNFOLDED] {
                summary { (count(found.len(), "cluster")) }
                table {
                    @for (cluster, problems) in found {
                        tr { td.name.Broken { (cluster) } td { @for problem in problems { div { (problem) } } } }
                    }
                }
            }
        }
    }
}

fn timeline(waves: &[Wave], now: Timestamp) -> Markup {
    let last = waves.iter().filter_map(|wave| wave.earliest_end).max().filter(|last| *last > now);
    let percent = |time: Timestamp| {
        last.map_or(0.0, |last| 100.0 * time.duration_since(now).div_duration_f64(last.duration_since(now)))
    };
    html! {
        h2 { "Waves" }
        table {
            tr {
                th { "Wave" } th { "Done" }
                th style="width: 40%" { @if let Some(last) = last { div.axis { span { "now" } span { (minute(last)) } } } }
                th { "Ends at the earliest" }
            }
            @for wave in waves {
                tr {
                    td.name { (wave.title()) }
                    td.whole { (wave.clusters - wave.remaining) " of " (wave.clusters) }
                    td {
                        div.track {
                            @if let (Some(start), Some(end)) = (wave.earliest_start, wave.earliest_end) {
                                @let place = format!("right: {:.1}%; width: {:.1}%", 100.0 - percent(end), percent(end) - percent(start));
                                div class=(if wave.waits_for_a_person { Phase::Waiting } else { Phase::Working }) style=(place) {}
                            }
                        }
                    }
                    td { (wave.end_in_words()) }
                }
            }
        }
    }
}

fn some_of(names: &[String]) -> String {
    let more = names.len().checked_sub(MOST_NAMED).filter(|more| *more > 0).map(|more| format!("and {more} more"));
    text::list(names.iter().take(MOST_NAMED).chain(&more))
}

fn deadlines(clusters: &[&ClusterView], now: Timestamp) -> Markup {
    let mut all = BTreeMap::<_, Vec<_>>::new();
    for cluster in clusters {
        for deadline in &cluster.deadlines {
            all.entry((deadline.time, &deadline.what, deadline.is_near)).or_default().push(cluster.key());
        }
    }
    html! {
        @if !all.is_empty() {
            h2 { "Deadlines" }
            table {
                @for ((time, what, is_near), names) in all {
                    @let days = time.duration_since(now).as_hours() / 24;
                    tr {
                        td.whole.Broken[is_near] { (time.strftime("%F")) @if time < now { ", past" } @else { ", in " (days) " days" } }
                        td.name { (what) }
                        td { (count(names.len(), "cluster")) ": " span.soft { (some_of(&names)) } }
                    }
                }
            }
        }
    }
}

/// Each version once, the lowest first, with the names or the number of those that run it.
fn by_version<'a>(all: impl Iterator<Item = (&'a str, Option<&'a str>)>) -> Vec<(&'a str, Vec<&'a str>)> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (name, version) in all {
        let version = version.unwrap_or("unknown");
        groups.entry((Version::reported(version), version)).or_default().push(name);
    }
    groups.into_iter().map(|((_, version), names)| (version, names)).collect()
}

fn versions(clusters: &[&ClusterView], waves: &[Wave]) -> Markup {
    let is_shown = |cluster: &&&ClusterView| clusters.iter().any(|shown| std::ptr::eq(*shown, **cluster));
    html! {
        h2 { "Who runs what" }
        @for wave in waves {
            @let members: Vec<_> = wave.members.iter().filter(is_shown).copied().collect();
            @let oldest = by_version(members.iter().map(|cluster| ("", cluster.oldest_node_version)));
            @let oldest = oldest.iter().map(|(version, all)| format!("{version} in {}", count(all.len(), "cluster")));
            details open[clusters.len() <= MOST_UNFOLDED] {
                summary {
                    (wave.title())
                    span.soft { ": " (states(&members)) ". Oldest nodes: " (text::list(oldest)) }
                }
                table.clusters {
                    tr { th { "Cluster" } th { "Control plane" } th { "Pools" } th { "State" } th { "Why" } }
                    @for cluster in members { (cluster_row(cluster)) }
                }
            }
        }
    }
}

/// How many are in each state, so that a folded wave still says what it waits for.
fn states(clusters: &[&ClusterView]) -> String {
    let mut counts = BTreeMap::<_, usize>::new();
    for cluster in clusters {
        *counts.entry(cluster.doing()).or_default() += 1;
    }
    text::list(counts.iter().map(|(state, number)| format!("{number} {state}")))
}

fn cluster_row(cluster: &ClusterView) -> Markup {
    html! {
        tr {
            td.name { (cluster.key()) }
            td { (cluster.row.version.unwrap_or("unknown")) }
            td {
                @for (version, names) in by_version(cluster.pools.iter().map(|pool| (&*pool.name, pool.version))) {
                    div { (version) div.soft { (text::list(names)) } }
                }
            }
            td class=(phase(cluster)) { (cluster.doing()) }
            td {
                @if let Some(message) = &cluster.overall.message { div { (message) } }
                @for wait in cluster.other_waits() { div { (wait) } }
            }
        }
    }
}

fn findings(clusters: &[&ClusterView]) -> Markup {
    let mut all = BTreeMap::<_, Vec<_>>::new();
    for cluster in clusters {
        for finding in cluster.findings.iter().filter(|finding| finding.check != Check::Deadline) {
            let key = (
                finding.severity != Severity::Blocking,
                format!("{:?}", finding.severity),
                finding.check.to_string(),
                &finding.object,
                &finding.message,
            );
            all.entry(key).or_default().push(cluster.key());
        }
    }
    let (blocking, others): (Vec<_>, Vec<_>) = all.into_iter().partition(|((is_minor, ..), _)| !is_minor);
    html! {
        @if !blocking.is_empty() || !others.is_empty() { h2 { "What the next upgrade would break" } }
        @for (group, title, is_open) in [(blocking, "Blocking", true), (others, "Warnings and accepted findings", false)] {
            @if !group.is_empty() {
                details open[is_open && group.len() <= MOST_UNFOLDED] {
                    summary { (title) " (" (group.len()) ")" }
                    table {
                        @for ((_, severity, check, object, message), names) in group {
                            tr { td.name { (object) } td.whole { (check) div.soft { (severity) } } td { (message) div.soft { (some_of(&names)) } } }
                        }
                    }
                }
            }
        }
    }
}

fn steps(clusters: &[&ClusterView]) -> Markup {
    let mut all: Vec<(&ClusterView, &HistoryEntry)> = Vec::new();
    for cluster in clusters {
        all.extend(cluster.status.iter().flat_map(|status| &status.history).map(|entry| (*cluster, entry)));
    }
    all.sort_by_key(|(_, entry)| Reverse(entry.start_time));
    let omitted = all.len().saturating_sub(MOST_STEPS);
    html! {
        @if !all.is_empty() {
            h2 { "Who did what" }
            details open[all.len() <= MOST_UNFOLDED] {
                summary { "The latest " (count(all.len() - omitted, "step")) @if omitted > 0 { span.soft { ". gke-operator history has " (omitted) " more" } } }
                table {
                    tr { th { "Started" } th { "Cluster" } th { "Step" } th { "Result" } th { "By" } th { "Change" } }
                    @for (cluster, entry) in all.iter().take(MOST_STEPS) {
                        tr {
                            td.whole { (entry.start_time.map(minute).unwrap_or_default()) }
                            td.name { (cluster.key()) }
                            td.whole { (format!("{:?}", entry.action)) " " (entry.target.strip_prefix("nodePool/").unwrap_or_default()) }
                            td.whole { (format!("{:?}", entry.result)) }
                            td.whole { (history::started_by(entry)) }
                            td { (history::remarks(entry)) }
                        }
                    }
                }
            }
        }
    }
}
