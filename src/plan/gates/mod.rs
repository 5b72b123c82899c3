//! What people have said may run, and when: suspension, approval, waves and maintenance windows.

use jiff::Timestamp;

use super::{PlanBuilder, Step, Subject, Wait};
use crate::{
    api::{Impact, Reason, annotation},
    model::{Annotations, Disruption, Maintenance, Peer},
    text,
    version::Version,
};

pub fn apply(builder: &mut PlanBuilder) {
    builder.plan.id = plan_id(builder);
    renew_grants(builder);
    if let Some(cycle) = builder.observed.wave.cycle.as_ref().filter(|_| builder.desired.cluster.deleted.is_none()) {
        builder.plan.needs_polling = true;
        builder.stall(
            Subject::Cluster,
            Reason::WaveCycle,
            format!("rollout.after goes round in a circle: {}", cycle.join(" waits for ")),
        );
    }
    let binding = builder.desired.cluster.respects_maintenance && builder.plan.steps.iter().any(Step::is_disruptive);
    let maintenance = binding.then(|| maintenance(builder));
    for index in 0..builder.plan.steps.len() {
        let step = &builder.plan.steps[index];
        let suspended =
            builder.desired.cluster.suspended.map(|by| Wait::new(Reason::Suspended, format!("the end of {by}")));
        let mut wait = suspended.or_else(|| step.wait.clone()).or_else(|| approval(builder, step));
        if wait.is_none() && step.is_disruptive() && !is_rushed(builder, step) {
            let (wave, peer) = wave(builder, step).unzip();
            wait = wave.or_else(|| window(maintenance.as_ref()?, step, builder.now));
            // With no cluster to watch and no time to wait for, only looking again shows a change.
            builder.plan.needs_polling |= peer == Some(None) && wait.as_ref().is_some_and(|wait| wait.until.is_none());
            builder.plan.awaited_peer = builder.plan.awaited_peer.take().or(peer.flatten());
        }

        builder.plan.steps[index].wait = wait;
    }
}

/// Made only of what `gke-operator plan` also sees, so that both arrive at the same id.
fn plan_id(builder: &PlanBuilder) -> String {
    let (steps, cluster) = (&builder.plan.steps, builder.id().to_string());
    let any_impact = steps.iter().any(|step| step.impact != Impact::None);
    let named = steps.iter().filter(|step| !any_impact || step.impact != Impact::None);
    let words = named.flat_map(|step| step.parts.iter().chain([&step.from])).map(String::as_str);
    // The letter keeps YAML from reading an unquoted id as a number.
    format!("p{}", text::digest([&*cluster].into_iter().chain(words), 11))
}

/// An id is good for the steps that its plan had when the annotation first matched it, and for no others.
fn renew_grants(builder: &mut PlanBuilder) {
    let annotations = [&builder.desired.cluster.annotations]
        .into_iter()
        .chain(builder.desired.pools.iter().map(|pool| &pool.annotations));
    let named: Vec<_> =
        annotations.flat_map(|annotations| [&annotations.approve, &annotations.run_now]).flatten().collect();
    let plan = &mut builder.plan;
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
fn is_covered(builder: &PlanBuilder, step: &Step, annotation: fn(&Annotations) -> &Option<String>) -> bool {
    let pool = step.object.as_ref().and_then(|object| builder.desired.pool(object));
    let annotations = [&builder.desired.cluster.annotations].into_iter().chain(pool.map(|pool| &pool.annotations));
    annotations.filter_map(|annotations| annotation(annotations).as_ref()).any(|value| match value.parse::<Version>() {
        Ok(limit) => {
            step.version.is_some_and(|version| version <= limit)
                && builder.plan.memory.grants.get(value).is_some_and(|grant| !grant.is_empty())
        }
        Err(_) => builder
            .plan
            .memory
            .grants
            .get(value)
            .is_some_and(|grant| step.parts.iter().all(|part| grant.contains(part))),
    })
}

pub fn is_rushed(builder: &PlanBuilder, step: &Step) -> bool {
    is_covered(builder, step, |annotations| &annotations.run_now)
}

fn approval(builder: &PlanBuilder, step: &Step) -> Option<Wait> {
    let needed = builder.desired.cluster.manual_approval && step.impact != Impact::None && !step.undoes();
    if !needed || is_covered(builder, step, |annotations| &annotations.approve) {
        return None;
    }
    let id = &builder.plan.id;
    let used_up = builder.desired.cluster.annotations.approve.as_ref() == Some(id);
    let hint = if used_up { " (that approval has been used: remove the annotation, then set it again)" } else { "" };
    Some(Wait::new(Reason::WaitingForApproval, format!("approval: {}={id}{hint}", annotation::APPROVE)))
}

/// The wait, and the cluster whose progress could end it.
fn wave(builder: &PlanBuilder, step: &Step) -> Option<(Wait, Option<String>)> {
    let (floor, soak) = step.wave_floor.zip(builder.desired.cluster.wave_soak)?;
    let wave = &builder.observed.wave;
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
    (builder.now < until)
        .then(|| (wait(format!("cluster {peer} of the earlier wave to soak until {until:.0}")).until(until), None))
}

/// The stricter of the spec's policy and the live one.
fn maintenance(builder: &PlanBuilder) -> Result<Maintenance, String> {
    let live = builder.observed.cluster.as_ref().map(|live| Maintenance::of(&live.settings)).transpose()?;
    Ok(Maintenance::of(&builder.desired.cluster.settings)?.and(live.unwrap_or_default()))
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
