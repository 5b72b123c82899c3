//! With no surge, a node goes before its successor exists.

use super::{facts::Facts, found::Found};
use crate::{
    api::Check,
    model::{Roll, Strategy},
    settings,
};

const ONLY_NODE: &str = "Its pods are Pending until the node has been made again. Set upgradeSettings.maxSurge to 1, and maxUnavailable to 0.";
const SCARCE: &str = "Each machine is given up first, and a stockout leaves the pool without it. Set upgradeSettings.maxSurge to 1 and maxUnavailable to 0, or reserve the machines.";

pub fn check(facts: &Facts) -> Vec<Found> {
    let judge = |roll: &Roll| {
        let (fact, advice) = match facts.nodes_of(&roll.pool).count() {
            0 => return None,
            1 => ("The pool has one node, and no surge", ONLY_NODE),
            _ if is_scarce(roll) => ("The pool has scarce machines, and no surge", SCARCE),
            _ => return None,
        };
        Some(Found::warning(Check::NoHeadroom, &format!("nodePool/{}", roll.pool), fact, advice))
    };
    let has_no_surge = |roll: &&Roll| matches!(Strategy::of(&roll.settings), Strategy::Surge { extra: 0, .. });
    facts.path.rolls.iter().filter(|roll| roll.successor.is_none()).filter(has_no_surge).filter_map(judge).collect()
}

/// A reservation keeps the machine for its successor.
fn is_scarce(roll: &Roll) -> bool {
    let mut settings = roll.settings.clone();
    let affinity = settings::path::remove(&mut settings, "config.reservationAffinity").unwrap_or_default();
    affinity["consumeReservationType"] != "SPECIFIC_RESERVATION" && settings::needs_scarce_capacity(&settings)
}
