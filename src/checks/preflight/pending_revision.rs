//! Under `OnDelete`, an eviction is also the first roll-out of whatever template has been applied since.

use super::{apps::App, facts::Facts, found::Found};
use crate::{api::Check, model::workloads::Phase};

const ADVICE: &str =
    "Its new pods will be the first to run that template. Delete one pod now to try it, or put the old template back.";

pub fn check(facts: &Facts) -> Vec<Found> {
    let judge = |app: &App| {
        let latest = app.workload.revisions.first()?.template;
        let has_run = app.pods.iter().any(|pod| pod.template == latest && pod.phase == Phase::Ready);
        let brings_it = app.moves.iter().any(|moved| moved.pod.template != latest);
        let fact = format!("{} updates OnDelete, and no Ready pod has its latest template", app.kind);
        (brings_it && !has_run).then(|| Found::warning(Check::PendingRevision, app.object, &fact, ADVICE))
    };
    facts.apps.iter().filter(|app| app.workload.updates_on_delete).filter_map(judge).collect()
}
