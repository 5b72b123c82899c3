//! With no budget, GKE drains the next replica whether or not the last one is back.

use std::collections::BTreeSet;

use super::{
    apps::{App, Cause, ZONE_LABEL},
    colocated_replicas::needs_a_budget,
    facts::Facts,
    found::{Found, Stake},
};
use crate::{api::Check, model::Strategy, settings::path};

const ADVICE: &str = "All may be down at once. Add a PodDisruptionBudget with maxUnavailable: 1.";

/// About the least that passes between the drains of two nodes.
const SLOW_START_MINUTES: i64 = 2;

pub fn check(facts: &Facts) -> Vec<Found> {
    let judge = |app: &App| {
        let nodes: BTreeSet<_> = app.evictions().map(|eviction| eviction.node.id).collect();
        let is_certain = app.evictions().all(|eviction| eviction.cause != Cause::Shrink);
        // `colocated_replicas` has those on one node.
        if app.evictions().count() < app.pods.len() || nodes.len() < 2 || !is_certain {
            return None;
        }
        let minutes = app.evicted_specs().map(|spec| spec.minutes_to_start).min()?;
        let why = if minutes >= SLOW_START_MINUTES {
            format!("take {minutes} minutes to start")
        } else if nodes.len() <= nodes_in_a_round(facts, app)? {
            "can all be drained in one round".to_owned()
        } else {
            return None;
        };
        let fact = format!("The {} replicas of the {} have no budget, and {why}", app.pods.len(), app.kind);
        Some(Found::warning(Check::NoBudget, app.object, &fact, ADVICE).at_stake(Stake::Service))
    };
    facts.evicted().filter(|app| needs_a_budget(app)).filter_map(judge).collect()
}

/// `None` if its pods are never in one round, or a budget would not help.
fn nodes_in_a_round(facts: &Facts, app: &App) -> Option<usize> {
    let first = app.evictions().next()?;
    let (pool, zone) = (&first.node.pool, first.node.labels.get(ZONE_LABEL));
    if app.evictions().any(|eviction| (&eviction.node.pool, eviction.cause) != (pool, first.cause)) {
        return None;
    }
    match first.cause {
        Cause::Removal => Some(usize::MAX),
        // A surge goes zone by zone.
        Cause::Roll(Strategy::Surge { extra, unavailable }) => {
            let is_in_one_zone = app.evictions().all(|eviction| eviction.node.labels.get(ZONE_LABEL) == zone);
            is_in_one_zone.then_some(extra.saturating_add(unavailable) as usize)
        }
        Cause::Roll(Strategy::BlueGreen) => {
            let policy = path::get(
                &facts.path.roll_of(pool)?.settings,
                "upgradeSettings.blueGreenSettings.standardRolloutPolicy",
            );
            #[expect(
                clippy::cast_possible_truncation,
                clippy::cast_sign_loss,
                clippy::cast_precision_loss,
                reason = "a share of a count"
            )]
            let of_share = |share: f64| (share * facts.nodes_of(pool).count() as f64) as usize;
            let count = policy["batchNodeCount"].as_u64().and_then(|count| count.try_into().ok());
            count.or_else(|| policy["batchPercentage"].as_f64().map(of_share))
        }
        Cause::Roll(Strategy::ShortLived) | Cause::Shrink | Cause::Force => None,
    }
}
