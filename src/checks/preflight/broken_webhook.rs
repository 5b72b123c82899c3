//! A webhook that fails closed, and has nothing to answer it, refuses all that it covers.

use super::{
    facts::{Facts, is_gkes_namespace},
    found::{Bearing, Found},
};
use crate::{
    api::Check,
    model::inspection::{Webhook, WebhookBackend},
};

const ADVICE: &str = "It refuses all that it covers, so pods that move may never come back. Mend its backend, delete the configuration, or set failurePolicy: Ignore.";

pub fn check(facts: &Facts) -> Vec<Found> {
    let judge = |webhook: &Webhook| {
        let (namespace, name) = webhook.service.as_ref().filter(|(namespace, _)| !is_gkes_namespace(namespace))?;
        let fault = match webhook.backend {
            WebhookBackend::Up => return None,
            WebhookBackend::NoEndpoint => "has no ready endpoint",
            WebhookBackend::NoService => "does not exist",
        };
        let fact = format!("Webhook {} fails closed, and its Service {namespace}/{name} {fault}", webhook.name);
        Some(Found::blocking(Check::BrokenWebhook, &webhook.configuration, &fact, ADVICE, Bearing::Everything))
    };
    let webhooks = facts.details.iter().flat_map(|details| &details.webhooks);
    webhooks.filter(|webhook| !webhook.rules.is_empty()).filter_map(judge).collect()
}
