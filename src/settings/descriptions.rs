//! What `kubectl explain` and the field reference say of each setting.

use super::{
    rule::{Class, Impact},
    tree::{Kind, Node},
};

/// Lines of `path: sentence`.
pub fn summaries(kind: Kind) -> impl Iterator<Item = (&'static str, &'static str)> {
    let lines = match kind {
        Kind::Cluster => include_str!("cluster_summaries.txt"),
        Kind::Pool => include_str!("pool_summaries.txt"),
    };
    lines.lines().filter_map(|line| line.split_once(": "))
}

/// What the setting is for, if we have a line on it, and what changing it does.
pub fn describe(kind: Kind, node: &'static Node) -> String {
    let summary = summaries(kind).find(|(path, _)| *path == node.path).map(|(_, summary)| summary);
    let deprecated = node.field.deprecated.then_some("Deprecated in GKE.");
    let leaves = node.leaves();
    let uniform = leaves.iter().all(|leaf| behaviour(leaf) == behaviour(leaves[0]));
    let on_change = if uniform { behaviour(leaves[0]) } else { "What a change does depends on the field." };
    [summary, deprecated, Some(on_change)].into_iter().flatten().collect::<Vec<_>>().join(" ")
}

pub fn behaviour(leaf: &Node) -> &'static str {
    match (leaf.traits.class, leaf.traits.impact) {
        (Some(Class::Updated(..)), Impact::None) => "Updates in place.",
        (Some(Class::Updated(..)), Impact::ControlPlane) => "Updates in place; may restart the control plane.",
        (Some(Class::Updated(..)), _) => "Rolls nodes.",
        (Some(Class::WriteOnly), _) if leaf.traits.after_creation => "Sent with each minor upgrade; not compared.",
        (Some(Class::WriteOnly), _) => "Fixed: sent at creation and not compared afterwards.",
        _ => "Fixed at creation.",
    }
}
