//! Google pauses the upgrades of a cluster that it knows a version would hurt, and also for holidays. Patches still go.

use super::{
    facts::Facts,
    found::{Bearing, Found},
};
use crate::api::Check;

const ADVICE: &str = "Google advises against a manual upgrade meanwhile. Wait, or ask its support for the cause.";
const NO_SOURCE: &str = "A pause by Google would go unnoticed. Check that container.clusters.get is granted.";

pub fn check(facts: &Facts) -> Vec<Found> {
    // A control plane that soaks is paused by design.
    if !facts.path.raises_minor() || facts.live.emulated.is_some() {
        return Vec::new();
    }
    let (check, object) = (Check::PausedByGoogle, facts.cluster_object());
    match &facts.inspection.outlook {
        Ok(outlook) if outlook.paused_reasons.iter().any(|reason| reason == "SYSTEM_CONFIG") => {
            let fact = "GKE has paused the cluster's upgrades with SYSTEM_CONFIG";
            vec![Found::blocking(check, &object, fact, ADVICE, Bearing::NewMinor)]
        }
        Ok(_) => Vec::new(),
        Err(why) => vec![Found::unread(check, &object, why, NO_SOURCE, Bearing::NewMinor)],
    }
}
