//! A webhook that fails closed on what the cluster itself needs can keep its own backend from coming back.

use super::{facts::Facts, found::Found};
use crate::{
    api::Check,
    model::inspection::{Webhook, WebhookRule},
    text,
};

const ADVICE: &str = "While its backend moves, nodes may fail to join and system pods to start. Narrow its rules, and leave kube-system and kube-node-lease out with a namespaceSelector.";

pub fn check(facts: &Facts) -> Vec<Found> {
    let judge = |webhook: &Webhook| {
        let covers = |groups: &[&str], resource: Option<&str>, scope: &str| {
            webhook.rules.iter().any(|rule| matches(rule, groups, resource, scope))
        };
        let in_system = webhook.selects_kube_system;
        let areas = [
            ("nodes", covers(&[""], Some("nodes"), "Cluster")),
            (
                "leases",
                (in_system || webhook.selects_node_leases)
                    && covers(&["coordination.k8s.io"], Some("leases"), "Namespaced"),
            ),
            ("RBAC", covers(&["rbac.authorization.k8s.io"], None, if in_system { "" } else { "Cluster" })),
            ("kube-system", in_system && covers(&["", "apps"], None, "Namespaced")),
        ];
        let areas = text::non_empty(&text::list(areas.iter().filter(|(_, is)| *is).map(|(area, _)| area)))?;
        let fact = format!("Webhook {} fails closed, and covers {areas}", webhook.name);
        Some(Found::warning(Check::WideWebhook, &webhook.configuration, &fact, ADVICE))
    };
    let mut found: Vec<_> =
        facts.closed_webhooks().filter(|webhook| webhook.selects_any_object).filter_map(judge).collect();
    found.dedup_by(|later, first| later.object == first.object);
    found
}

/// With no `resource`, any of that scope counts. An empty `scope` is either.
fn matches(rule: &WebhookRule, groups: &[&str], resource: Option<&str>, scope: &str) -> bool {
    const CLUSTER_WIDE: [&str; 5] = ["nodes", "namespaces", "persistentvolumes", "clusterroles", "clusterrolebindings"];
    // Nothing that the cluster needs goes through another subresource, such as `pods/exec`.
    let whole = |named: &'_ String| named.trim_end_matches("/*").trim_end_matches("/status").to_owned();
    let names_it = |named: &String| match (&*whole(named), resource) {
        (named, _) if named.contains('/') => false,
        ("*", _) => true,
        (named, Some(resource)) => named == resource,
        (named, None) => scope.is_empty() || CLUSTER_WIDE.contains(&named) == (scope == "Cluster"),
    };
    (scope.is_empty() || ["", "*", scope].contains(&&*rule.scope))
        && rule.api_groups.iter().any(|group| group == "*" || groups.contains(&&**group))
        && rule.resources.iter().any(names_it)
}
