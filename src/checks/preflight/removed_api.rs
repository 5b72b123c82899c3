//! Calls of an API that a minor on the path removes. GKE pauses its own upgrades for these, but not those it is asked for.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};

use super::{
    facts::Facts,
    found::{Bearing, Found},
};
use crate::{
    api::Check,
    model::{UpgradePath, evidence::ApiUse, inspection::Inspection},
    version::Minor,
};

const QUIET_AFTER: SignedDuration = SignedDuration::from_hours(1);
const GONE_AFTER: SignedDuration = SignedDuration::from_hours(24);
/// A regional control plane has three at a time.
const MAX_REPLICAS: usize = 8;
/// The minor that removed the most took 22.
const MAX_APIS: usize = 50;

const IN_USE: &str =
    "Its callers will get 404. Find them in the audit log by the label k8s.io/removed-release, and update them.";
const QUIET: &str = "A caller that runs seldom would get 404. Check the audit log for the label k8s.io/removed-release, and accept the finding once every caller is updated.";
const NO_SOURCE: &str = "Calls of removed APIs would go unnoticed. Grant get on the non-resource URL /metrics, as deploy/verify/rbac.yaml does, or look in the audit log and accept the finding.";

/// Brings the counts up to date.
pub fn count(known: &mut BTreeMap<String, ApiUse>, inspection: &Inspection, path: &UpgradePath, now: Timestamp) {
    let is_on_the_path = |minor: &str| Minor::parse(minor).is_some_and(|minor| path.control_plane_enters(minor));
    known.retain(|_, usage| is_on_the_path(&usage.removed_in));
    let Some(calls) = inspection.inside.as_ref().ok().and_then(|(_, details)| details.deprecated_calls.as_ref().ok())
    else {
        return;
    };
    for (replica, counts) in &calls.replicas {
        for (api, (minor, count)) in counts.iter().filter(|(_, (minor, _))| is_on_the_path(minor)).take(MAX_APIS) {
            let usage = known.entry(api.clone()).or_default();
            if usage.counts.insert(replica.clone(), *count) != Some(*count) {
                (usage.since, usage.removed_in) = (now, minor.clone());
            }
            if usage.counts.len() > MAX_REPLICAS {
                usage.counts.pop_first();
            }
        }
    }
    known.retain(|_, usage| {
        let (still_for, is_read) = (now.duration_since(usage.since), |replica| calls.replicas.contains_key(replica));
        // A replica that did not answer may have counted on, unless it is gone.
        let has_seen_all = calls.is_complete || usage.counts.keys().all(is_read) || still_for >= GONE_AFTER;
        usage.is_quiet = still_for >= QUIET_AFTER && has_seen_all;
        !usage.is_quiet || usage.counts.keys().any(is_read)
    });
}

pub fn check(facts: &Facts) -> Vec<Found> {
    let judge = |(api, usage): (&String, &ApiUse)| {
        let minor = &usage.removed_in;
        if usage.is_quiet {
            let fact = format!("{minor} removes this API, which was last called before {:.0}", usage.since);
            return Found::warning(Check::RemovedApi, api, &fact, QUIET);
        }
        let calls = usage.counts.values().fold(0, |sum: u64, count| sum.saturating_add(*count));
        let fact = format!("{minor} removes this API. Calls since the API server started: {calls}");
        Found::blocking(Check::RemovedApi, api, &fact, IN_USE, Bearing::Upgrades)
    };
    let unread = facts.details.and_then(|details| details.deprecated_calls.as_ref().err());
    let unread = unread.filter(|_| facts.path.may_remove_an_api(facts.live));
    let unread =
        unread.map(|why| Found::unread(Check::RemovedApi, &facts.cluster_object(), why, NO_SOURCE, Bearing::Upgrades));
    facts.removed_apis.iter().map(judge).chain(unread).collect()
}
