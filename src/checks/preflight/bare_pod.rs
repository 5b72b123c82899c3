//! Nothing brings back a pod that has no controller.

use super::{
    facts::Facts,
    found::{Found, Stake},
};
use crate::api::Check;

const ADVICE: &str =
    "The drain deletes it, and nothing creates it again. Put it in a Deployment, a StatefulSet or a Job.";

pub fn check(facts: &Facts) -> Vec<Found> {
    let bare = facts.evicted().filter(|app| app.is_a_bare_pod());
    bare.map(|app| {
        Found::warning(Check::BarePod, app.object, "The pod has no controller", ADVICE).at_stake(Stake::Work)
    })
    .collect()
}
