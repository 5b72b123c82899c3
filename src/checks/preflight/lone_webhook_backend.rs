//! While the only backend of a webhook on pods moves, no evicted pod can come back.

use std::collections::HashMap;

use super::{
    apps::App,
    facts::Facts,
    found::{Found, Stake},
    single_replica,
};
use crate::{
    api::Check,
    model::inspection::{Webhook, WebhookRule},
};

pub fn check(facts: &Facts) -> Vec<Found> {
    let on_pods =
        facts.closed_webhooks().filter(|webhook| webhook.selects_any_object && webhook.rules.iter().any(admits_pods));
    let by_service = |webhook: &'_ Webhook| Some((webhook.service.clone()?, webhook.name.clone()));
    let webhooks: HashMap<_, _> = on_pods.filter_map(by_service).collect();
    let mut backends = HashMap::<_, usize>::new();
    for app in &facts.apps {
        for service in &app.services {
            *backends.entry((&service.namespace, &service.name)).or_default() += app.replicas();
        }
    }
    let judge = |app: &App| {
        let mut alone = app.services.iter().filter(|service| backends[&(&service.namespace, &service.name)] == 1);
        let webhook = alone.find_map(|service| webhooks.get(&(service.namespace.clone(), service.name.clone())))?;
        let fact = format!("One replica backs webhook {webhook}, which fails closed on pods");
        let advice = format!("No pod that it covers can be created while it moves. {}.", single_replica::run_two(app));
        Some(Found::warning(Check::LoneWebhookBackend, app.object, &fact, &advice).at_stake(Stake::NewPods))
    };
    facts.evicted().filter_map(judge).collect()
}

fn admits_pods(rule: &WebhookRule) -> bool {
    let has = |list: &[String], wanted: &str| list.iter().any(|item| [wanted, "*", "*/*"].contains(&&**item));
    rule.scope != "Cluster"
        && has(&rule.api_groups, "")
        && has(&rule.resources, "pods")
        && has(&rule.operations, "CREATE")
}
