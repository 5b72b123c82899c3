//! A webhook that fails closed, and has nothing to answer it, refuses all that it covers.

use std::collections::HashMap;

use super::{
    facts::Facts,
    found::{Bearing, Found},
};
use crate::{
    api::Check,
    model::inspection::{Reach, Service, Webhook},
};

const ADVICE: &str = "It refuses all that it covers, so pods that move may never come back. Mend its backend, delete the configuration, or set failurePolicy: Ignore.";
const ONLY_ITS_OWN: &str = "It covers only custom resources, whose operator may need them to replace a pod. Mend its backend, or delete the configuration.";

pub fn check(facts: &Facts) -> Vec<Found> {
    let named = |service: &Service| ((service.namespace.clone(), service.name.clone()), service.reach);
    let services = facts.details.and_then(|details| details.services.as_ref());
    let services = services.map(|services| services.all.iter().map(named).collect::<HashMap<_, _>>());
    let judge = |webhook: &Webhook| {
        let service @ (namespace, name) = webhook.service.as_ref()?;
        let fault = match services.as_ref().map(|services| services.get(service)) {
            Some(Some(Reach::Elsewhere)) => return None,
            Some(None) => "does not exist",
            _ => "has no ready endpoint",
        };
        let fact = format!("Webhook {} fails closed, and its Service {namespace}/{name} {fault}", webhook.name);
        if !webhook.rules.iter().flat_map(|rule| &rule.api_groups).any(|group| is_built_in(group)) {
            return Some(Found::warning(Check::BrokenWebhook, &webhook.configuration, &fact, ONLY_ITS_OWN));
        }
        Some(Found::blocking(Check::BrokenWebhook, &webhook.configuration, &fact, ADVICE, Bearing::Everything))
    };
    facts
        .closed_webhooks()
        .filter(|webhook| !webhook.has_endpoint && !webhook.rules.is_empty())
        .filter_map(judge)
        .collect()
}

fn is_built_in(group: &str) -> bool {
    !group.contains('.')
        || ["coordination.k8s.io", "discovery.k8s.io", "storage.k8s.io", "certificates.k8s.io"].contains(&group)
}
