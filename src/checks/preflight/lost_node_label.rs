//! A label that someone put on a node is not on its successor.

use super::{
    facts::{App, Facts},
    found::Found,
};
use crate::{
    api::Check,
    model::{
        Roll,
        workloads::{LabelNeed, Node},
    },
    settings::path,
};

const ADVICE: &str = "Its pods will find no place on the new nodes. Add the label to the pool's config.labels, or select the nodes by another.";

pub fn check(facts: &Facts) -> Vec<Found> {
    let judge = |app: &App| {
        let need = app.drained_specs().find_map(|(spec, node)| {
            let roll = facts.path.roll_of(&node.pool)?;
            let unmet = spec.node_terms.iter().map(|term| term.iter().find(|need| !is_met(need, node, roll)));
            unmet.collect::<Option<Vec<_>>>()?.into_iter().next()
        })?;
        let value = if need.values.is_empty() { String::new() } else { format!("={}", need.values.join("|")) };
        let fact = format!("{} needs the node label {}{value}, which new nodes will not have", app.kind, need.key);
        Some(Found::warning(Check::LostNodeLabel, app.object, &fact, ADVICE))
    };
    facts.apps.iter().filter_map(judge).collect()
}

fn is_met(need: &LabelNeed, old: &Node, roll: &Roll) -> bool {
    new_value(&need.key, old, roll)
        .is_some_and(|value| need.values.is_empty() || need.values.iter().any(|allowed| allowed == value))
}

/// The label's value on the node that replaces `old`.
fn new_value<'a>(key: &str, old: &'a Node, roll: &'a Roll) -> Option<&'a str> {
    let machine = path::text(&roll.settings, "config.machineType");
    let given = match key {
        // The key is there, with a value that nobody can have named.
        "kubernetes.io/hostname" => Some(""),
        "cloud.google.com/gke-nodepool" => {
            Some(roll.successor.as_ref().map_or(&*roll.pool, |successor| &successor.name))
        }
        "node.kubernetes.io/instance-type" | "beta.kubernetes.io/instance-type" => Some(machine),
        "cloud.google.com/machine-family" => machine.split('-').next(),
        _ if is_set_by_the_system(key) => old.labels.get(key).map(String::as_str),
        _ => None,
    };
    path::get(&roll.settings, "config.labels")[key].as_str().or(given)
}

/// By GKE, the kubelet, or an agent that labels every node that it comes to.
fn is_set_by_the_system(key: &str) -> bool {
    let domain = key.split_once('/').map_or("", |(domain, _)| domain);
    let is_under =
        |parent: &str| domain.strip_suffix(parent).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
    let parents = ["kubernetes.io", "k8s.io", "cloud.google.com", "gke.io", "projectcalico.org", "nvidia.com"];
    domain != "node-role.kubernetes.io" && parents.into_iter().any(is_under)
}
