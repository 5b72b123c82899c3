//! Pods that will fit no node: `NoPlace` if a step takes their place away, and `LostNodeLabel` if they only had it through
//! a label that someone put on a node.

use std::collections::BTreeSet;

use super::{
    apps::{App, Cause, Move},
    facts::Facts,
    found::{Bearing, Found, Stake},
    supply::{Demand, Supply, Template},
};
use crate::{
    api::Check,
    model::{
        placement::{LabelNeed, NodeTerms},
        workloads::Shape,
    },
    text,
};

const NO_PLACE: &str = "Its pods will stay Pending. First give them a pool that has nodes and suits them, or change what they ask for. Select a pool by a label in its config.labels, which outlives its name.";
const LOST_LABEL: &str = "Its pods will find no place on the new nodes. Add the label to the pool's config.labels, or select the nodes by another.";
const NO_SOURCE: &str = "A volume that no node can reach would go unnoticed. Grant list on persistentvolumes.";

pub fn check(facts: &Facts) -> Vec<Found> {
    let supply = Supply::after_the_path(facts);
    // A cluster may be emptied on purpose, but one that keeps nodes needs its DNS.
    let is_removed = |app: &&App| {
        app.workload.shape == Shape::Replicas
            && app.moves.iter().all(|moved| matches!(moved.cause, Cause::Removal | Cause::Force))
    };
    let add_ons = facts.add_ons.iter().filter(|app| supply.has_any_pool() && is_removed(app));
    let apps = facts.apps.iter().filter(|app| app.kind != "Pod").chain(add_ons);
    apps.filter_map(|app| judge(facts, &supply, app)).chain(unread_volumes(facts)).collect()
}

fn judge(facts: &Facts, supply: &Supply, app: &App) -> Option<Found> {
    let (mut seen, mut stranded, mut lost_label) = (BTreeSet::new(), Vec::new(), None);
    for moved in &app.moves {
        let Some(spec) = moved.pod.spec.as_deref() else { continue };
        // Replicas of one template, in one pool, fare alike.
        if !seen.insert((std::ptr::from_ref(spec), &moved.node.pool)) {
            continue;
        }
        let demand =
            Demand { spec, volumes: spec.claims.iter().filter_map(|claim| facts.volume(app, claim)).collect() };
        let is_daemon = app.workload.shape == Shape::Daemons;
        let own_pool = supply.template_of(&moved.node.pool);
        if own_pool.is_some_and(|template| template.fits(&demand))
            || (!is_daemon && supply.has_another_place_for(&demand))
        {
            continue;
        }
        if !is_daemon && loses_its_place(facts, moved, &demand) {
            stranded.push((moved, demand));
        } else if let (Some(template), None) = (own_pool, &lost_label) {
            lost_label = unmet(&spec.node_terms, template);
        }
    }
    let Some((moved, demand)) = stranded.first() else {
        let fact =
            format!("{} needs the node label {}, which new nodes will not have", app.kind, describe(lost_label?));
        return Some(Found::warning(Check::LostNodeLabel, app.object, &fact, LOST_LABEL).at_stake(Stake::Service));
    };
    let fact = format!("No node will be left for the {}'s pods in pool {}{}", app.kind, moved.node.pool, needs(demand));
    let pools = stranded.iter().map(|(moved, _)| moved.node.pool.clone()).collect();
    Some(Found::blocking(Check::NoPlace, app.object, &fact, NO_PLACE, Bearing::Pools(pools)))
}

/// Whether it is the step that leaves it none. After a mere roll or shrink, what its pool never gave may be put back.
fn loses_its_place(facts: &Facts, moved: &Move, demand: &Demand) -> bool {
    matches!(moved.cause, Cause::Removal | Cause::Force)
        || facts.live.pool(&moved.node.pool).is_some_and(|pool| Template::of(facts, pool).fits(demand))
}

/// The first need that the template does not meet, if it meets no term.
fn unmet<'a>(terms: &'a NodeTerms, template: &Template) -> Option<&'a LabelNeed> {
    let unmet = terms.iter().map(|term| term.iter().find(|need| !need.is_negated && !template.meets(need, None)));
    unmet.collect::<Option<Vec<_>>>()?.into_iter().next()
}

fn describe(need: &LabelNeed) -> String {
    let not = if need.is_negated { "not " } else { "" };
    let value = if need.values.is_empty() { String::new() } else { format!("={}", need.values.join("|")) };
    format!("{not}{}{value}", need.key)
}

fn needs(demand: &Demand) -> String {
    let first_term = |terms: &NodeTerms| text::non_empty(&text::list(terms.first()?.iter().map(describe)));
    let own = first_term(&demand.spec.node_terms).map(|labels| format!(". They select {labels}"));
    let volumes = demand.volumes.iter().filter_map(|volume| first_term(&volume.node_terms));
    own.into_iter().chain(volumes.map(|labels| format!(". Their volume needs {labels}"))).collect()
}

/// It bears only on a step that takes a place away from a pod with a claim.
fn unread_volumes(facts: &Facts) -> Option<Found> {
    let why = facts.details?.volumes.as_ref().err()?;
    let has_claim = |moved: &&Move| moved.pod.spec.as_ref().is_some_and(|spec| !spec.claims.is_empty());
    let removed =
        facts.evicted().flat_map(|app| &app.moves).filter(|moved| matches!(moved.cause, Cause::Removal | Cause::Force));
    let pools: BTreeSet<_> = removed.filter(has_claim).map(|moved| moved.node.pool.clone()).collect();
    let bearing = Bearing::Pools(pools.iter().cloned().collect());
    (!pools.is_empty()).then(|| Found::unread(Check::NoPlace, &facts.cluster_object(), why, NO_SOURCE, bearing))
}
