//! What people have said may run, and when: suspension, approval, waves and maintenance windows.

use jiff::Timestamp;

use super::{Draft, Step, Subject, Wait};
use crate::{
    api::{Impact, Reason, annotation},
    model::{Disruption, Maintenance, Orders, Peer},
    text,
    version::Version,
};

pub fn apply(draft: &mut Draft) {
    draft.plan.id = plan_id(draft);
    renew_grants(draft);
    if let Some(cycle) = draft.observed.wave.cycle.as_ref().filter(|_| draft.desired.cluster.deleted.is_none()) {
        draft.plan.needs_polling = true;
        draft.stall(
            Subject::Cluster,
            Reason::WaveCycle,
            format!("rollout.after goes round in a circle: {}", cycle.join(" waits for ")),
        );
    }
    let binding = draft.desired.cluster.respects_maintenance && draft.plan.steps.iter().any(Step::is_disruptive);
    let maintenance = binding.then(|| maintenance(draft));
    for index in 0..draft.plan.steps.len() {
        let step = &draft.plan.steps[index];
        let suspended =
            draft.desired.cluster.suspended.map(|by| Wait::new(Reason::Suspended, format!("the end of {by}")));
        let mut wait = suspended.or_else(|| step.wait.clone()).or_else(|| approval(draft, step));
        if wait.is_none() && step.is_disruptive() && !is_rushed(draft, step) {
            let (wave, peer) = wave(draft, step).unzip();
            wait = wave.or_else(|| window(maintenance.as_ref()?, step, draft.now));
            // With no cluster to watch and no time to wait for, only looking again shows a change.
            draft.plan.needs_polling |= peer == Some(None) && wait.as_ref().is_some_and(|wait| wait.until.is_none());
            draft.plan.awaited_peer = draft.plan.awaited_peer.take().or(peer.flatten());
        }

        draft.plan.steps[index].wait = wait;
    }
}

/// Made only of what `gke-operator plan` also sees, so that both arrive at the same id.
fn plan_id(draft: &Draft) -> String {
    let (steps, cluster) = (&draft.plan.steps, draft.id().to_string());
    let any_impact = steps.iter().any(|step| step.impact != Impact::None);
    let named = steps.iter().filter(|step| !any_impact || step.impact != Impact::None);
    let words = named.flat_map(|step| step.parts.iter().chain([&step.from])).map(String::as_str);
    // The letter keeps YAML from reading an unquoted id as a number.
    format!("p{}", text::digest([&*cluster].into_iter().chain(words), 11))
}

/// An id is good for the steps that its plan had when the annotation first matched it, and for no others.
fn renew_grants(draft: &mut Draft) {
    let orders = [&draft.desired.cluster.orders].into_iter().chain(draft.desired.pools.iter().map(|pool| &pool.orders));
    let named: Vec<_> = orders.flat_map(|orders| [&orders.approve, &orders.run_now]).flatten().collect();
    let plan = &mut draft.plan;
    plan.memory.grants.retain(|id, _| named.contains(&id));
    for (value, limit) in named.iter().filter_map(|value| Some((*value, value.parse::<Version>().ok()?))) {
        // A version is good for one upgrade: from the first plan that leads there until nothing more does.
        let under_way = plan.memory.attempts.iter().any(|attempt| attempt.is_open() && attempt.version.is_some());
        if plan.steps.iter().any(|step| step.version.is_some_and(|version| version <= limit)) {
            plan.memory.grants.entry(value.clone()).or_insert_with(|| vec![value.clone()]);
        } else if plan.assessed && !under_way {
            plan.memory.grants.entry(value.clone()).and_modify(Vec::clear);
        }
    }
    if named.contains(&&plan.id) && !plan.steps.is_empty() {
        let gated = plan.steps.iter().filter(|step| step.impact != Impact::None);
        plan.memory
            .grants
            .entry(plan.id.clone())
            .or_insert_with(|| gated.flat_map(|step| step.parts.clone()).collect());
    }
}

/// Whether an annotation on the cluster, or on the step's own pool, names this step.
fn is_covered(draft: &Draft, step: &Step, annotation: fn(&Orders) -> &Option<String>) -> bool {
    let pool = step.object.as_ref().and_then(|object| draft.desired.pool(object));
    let orders = [&draft.desired.cluster.orders].into_iter().chain(pool.map(|pool| &pool.orders));
    orders.filter_map(|orders| annotation(orders).as_ref()).any(|value| match value.parse::<Version>() {
        Ok(limit) => {
            step.version.is_some_and(|version| version <= limit)
                && draft.plan.memory.grants.get(value).is_some_and(|grant| !grant.is_empty())
        }
        Err(_) => {
            draft.plan.memory.grants.get(value).is_some_and(|grant| step.parts.iter().all(|part| grant.contains(part)))
        }
    })
}

pub fn is_rushed(draft: &Draft, step: &Step) -> bool {
    is_covered(draft, step, |orders| &orders.run_now)
}

fn approval(draft: &Draft, step: &Step) -> Option<Wait> {
    let needed = draft.desired.cluster.manual_approval && step.impact != Impact::None && !step.undoes();
    if !needed || is_covered(draft, step, |orders| &orders.approve) {
        return None;
    }
    let id = &draft.plan.id;
    let used_up = draft.desired.cluster.orders.approve.as_ref() == Some(id);
    let hint = if used_up { " (that approval has been used: remove the annotation, then set it again)" } else { "" };
    Some(Wait::new(Reason::WaitingForApproval, format!("approval: {}={id}{hint}", annotation::APPROVE)))
}

/// The wait, and the cluster whose progress could end it.
fn wave(draft: &Draft, step: &Step) -> Option<(Wait, Option<String>)> {
    let (floor, soak) = step.wave_floor.zip(draft.desired.cluster.wave_soak)?;
    let wave = &draft.observed.wave;
    let wait = |what: String| Wait::new(Reason::WaitingForWave, what);
    if wave.peers.is_empty() || wave.cycle.is_some() {
        let fault = if wave.peers.is_empty() { "matches no cluster" } else { "is circular" };
        return Some((wait(format!("an earlier wave, but rollout.after {fault}")), None));
    }
    let since = |peer: &Peer| peer.converged.iter().find(|(version, _)| *version >= floor).map(|(_, since)| *since);
    if let Some(peer) = wave.peers.iter().find(|peer| peer.doubt.is_some() || since(peer).is_none()) {
        let state = peer.doubt.map_or_else(
            || format!("has not run {}", floor.to_string().trim_end_matches("-gke.0").trim_end_matches(".0")),
            str::to_owned,
        );
        return Some((
            wait(format!("cluster {} of the earlier wave, which {state}", peer.name)),
            Some(peer.name.clone()),
        ));
    }
    let (since, peer) = wave.peers.iter().filter_map(|peer| Some((since(peer)?, &peer.name))).max()?;
    let until = since.checked_add(soak).unwrap_or(Timestamp::MAX);
    (draft.now < until)
        .then(|| (wait(format!("cluster {peer} of the earlier wave to soak until {until:.0}")).until(until), None))
}

/// The stricter of the spec's policy and the live one.
fn maintenance(draft: &Draft) -> Result<Maintenance, String> {
    let live = draft.observed.cluster.as_ref().map(|live| Maintenance::of(&live.settings)).transpose()?;
    Ok(Maintenance::of(&draft.desired.cluster.settings)?.and(live.unwrap_or_default()))
}

fn window(maintenance: &Result<Maintenance, String>, step: &Step, now: Timestamp) -> Option<Wait> {
    let wait = |what: String| Wait::new(Reason::WaitingForWindow, what);
    let policy = match maintenance {
        Ok(policy) => policy,
        Err(problem) => return Some(wait(format!("a maintenance policy that can be read: {problem}")).stalled(true)),
    };
    let disruption = Disruption { raises_minor: step.raises_minor, rolls_nodes: step.impact >= Impact::Nodes };
    let hold = policy.hold(now, disruption)?;
    let what = hold
        .exclusion
        .map_or("the maintenance window".to_owned(), |name| format!("the end of maintenance exclusion {name:?}"));
    let when = hold
        .until
        .map_or(", with no opening in sight".to_owned(), |until| format!("; the next opening is at {until:.0}"));
    Some(wait(format!("{what}{when}")).until(hold.until))
}
