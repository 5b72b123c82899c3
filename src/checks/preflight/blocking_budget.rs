//! A budget that will never let a pod go holds its node, and then GKE kills the pod.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    apps::{App, Cause, Move},
    facts::Facts,
    found::{Bearing, Found},
};
use crate::{
    api::Check,
    model::{
        Strategy,
        workloads::{Amount, Budget, Phase, Pod, Shape},
    },
};

/// In seconds. A pod that has been unready for this long, with no probe to allow it, is not just starting.
const STUCK_AFTER: i64 = 15 * 60;

#[derive(Default)]
struct Covered<'a> {
    /// As many as there are with every replica well.
    replicas: usize,
    apps: Vec<&'a App<'a>>,
    /// Its pods that will not be well by themselves.
    stuck: Vec<&'a Pod>,
    /// The evictions that it has a say in.
    evictions: Vec<(&'a App<'a>, &'a Move<'a>)>,
}

enum Obstacle<'a> {
    SecondBudget(&'a Pod, u32),
    SyncFailure(&'a str),
    NoCountOfReplicas,
    /// It would allow nothing even with every replica well.
    Numbers,
    StuckPod(&'a Pod),
}

pub fn check(facts: &Facts) -> Vec<Found> {
    let Some(budgets) = facts.snapshot.map(|snapshot| &snapshot.budgets) else { return Vec::new() };
    let coverage = coverage(facts);
    let obstacles = coverage
        .iter()
        .filter_map(|(index, covered)| Some((*index, obstacle(*index, &budgets[*index as usize], covered)?)));
    let obstacles: BTreeMap<_, _> = obstacles.collect();
    let is_free = |pod: &Pod| pod.budgets.iter().flatten().all(|index| !obstacles.contains_key(index));
    // An operator moves a database's primary to a replica that the budget leaves out.
    let has_a_stand_in = |app: &App| app.pods.iter().any(|pod| pod.phase == Phase::Ready && is_free(pod));
    let is_operated = |app: &App| app.workload.desired.is_none() && app.pods.len() > 1;
    let has_eviction_webhook = has_eviction_webhook(facts);
    let judge = |(index, obstacle): (&u32, &Obstacle)| {
        let covered = &coverage[index];
        let evicted = || covered.apps.iter().filter(|app| app.evictions().next().is_some());
        let may_release = matches!(obstacle, Obstacle::Numbers | Obstacle::StuckPod(_));
        if covered.evictions.is_empty() || (may_release && evicted().all(|app| has_a_stand_in(app))) {
            return None;
        }
        let found = describe(budgets, &budgets[*index as usize], covered, obstacle);
        // Some operators hear of an eviction through a webhook, and move their pods themselves. Nothing says whose it is.
        if has_eviction_webhook && matches!(obstacle, Obstacle::Numbers) && evicted().all(|app| is_operated(app)) {
            return Some(Found::warning(found.check, &found.object, &found.fact, MAY_BE_HANDLED));
        }
        Some(found)
    };
    obstacles.iter().filter_map(judge).collect()
}

fn has_eviction_webhook(facts: &Facts) -> bool {
    let webhooks = facts.details.iter().flat_map(|details| &details.webhooks).filter(|webhook| webhook.has_endpoint);
    webhooks.flat_map(|webhook| &webhook.rules).any(|rule| rule.resources == ["pods/eviction"])
}

fn coverage<'a>(facts: &'a Facts<'a>) -> BTreeMap<u32, Covered<'a>> {
    let now = facts.now.as_second();
    let is_stuck = |pod: &Pod| {
        let has_had_its_time = pod.since < now - STUCK_AFTER && pod.allowed_until < Some(now);
        pod.phase == Phase::Unready && (pod.has_error || has_had_its_time)
    };
    let mut all = BTreeMap::<_, Covered>::new();
    for app in &facts.apps {
        let mut pods = BTreeMap::<_, Vec<&Pod>>::new();
        for pod in &app.pods {
            pod.budgets.iter().flatten().for_each(|index| pods.entry(*index).or_default().push(pod));
        }
        for (index, pods) in pods {
            let covered = all.entry(index).or_default();
            // A budget may select only some of an app's pods, such as a database's primary.
            covered.replicas += if pods.len() == app.pods.len() { app.replicas() } else { pods.len() };
            covered.stuck.extend(pods.into_iter().filter(|pod| is_stuck(pod)));
            covered.apps.push(app);
        }
    }
    // Runs end by themselves. `running_work` says what becomes of those that do not end in time.
    for app in facts.evicted().filter(|app| app.workload.shape != Shape::Runs || app.is_a_bare_pod()) {
        for eviction in app.evictions().filter(|eviction| eviction.cause != Cause::Force) {
            for index in eviction.pod.budgets.into_iter().flatten() {
                all.entry(index).or_default().evictions.push((app, eviction));
            }
        }
    }
    all
}

/// `None` if it allows an eviction now, or will once the replicas that are starting are well.
fn obstacle<'a>(index: u32, budget: &'a Budget, covered: &Covered<'a>) -> Option<Obstacle<'a>> {
    let pods = || covered.evictions.iter().map(|(_, eviction)| eviction.pod);
    let other = |pod: &'a Pod| Some((pod, pod.budgets.into_iter().flatten().find(|other| *other != index)?));
    if let Some((pod, other)) = pods().find_map(other) {
        return Some(Obstacle::SecondBudget(pod, other));
    }
    let is_stuck = |pod: &Pod| pod.phase == Phase::Unready && !covered.stuck.is_empty();
    // Kubernetes asks no budget about a pod that has not started.
    let goes_anyway = |pod: &Pod| is_stuck(pod) && (budget.lets_unready_pods_go || !pod.has_run);
    if budget.allows_eviction || (!covered.evictions.is_empty() && pods().all(goes_anyway)) {
        return None;
    }
    if let Some(why) = &budget.sync_failure {
        return Some(Obstacle::SyncFailure(why));
    }
    let needs_a_count = budget.max_unavailable.is_some() || matches!(budget.min_available, Some(Amount::Percent(_)));
    if needs_a_count && budget.expected_pods == Some(0) && covered.apps.iter().all(|app| app.workload.desired.is_none())
    {
        return Some(Obstacle::NoCountOfReplicas);
    }
    // With every covered pod evictable on these terms, an unready one may go while the others meet the budget.
    let spare = spare(budget, replicas(budget, covered));
    let needed = covered.stuck.len() + usize::from(!pods().all(is_stuck));
    match covered.stuck.first() {
        _ if spare == 0 => Some(Obstacle::Numbers),
        Some(pod) if spare < needed => Some(Obstacle::StuckPod(pod)),
        _ => None,
    }
}

fn replicas(budget: &Budget, covered: &Covered) -> usize {
    covered.replicas.max(budget.expected_pods.unwrap_or(0))
}

/// How many of that many replicas may be down.
fn spare(budget: &Budget, replicas: usize) -> usize {
    match (budget.max_unavailable, budget.min_available) {
        (Some(amount), _) => amount.of(replicas),
        (None, Some(amount)) => replicas.saturating_sub(amount.of(replicas)),
        (None, None) => 0,
    }
}

fn describe(budgets: &[Budget], budget: &Budget, covered: &Covered, obstacle: &Obstacle) -> Found {
    let name = |budget: &Budget| format!("{}/{}", budget.namespace, budget.name);
    let (fact, remedy) = match obstacle {
        Obstacle::SecondBudget(pod, other) => (
            format!("Budget {} covers pod {} too", name(&budgets[*other as usize]), pod.name),
            "Kubernetes evicts no pod that two budgets cover: delete one, or narrow its selector.".to_owned(),
        ),
        Obstacle::SyncFailure(why) => (format!("Kubernetes cannot count its pods: {why}"), NEEDS_A_COUNT.to_owned()),
        Obstacle::NoCountOfReplicas => {
            ("Its pods' owner has no count of replicas".to_owned(), NEEDS_A_COUNT.to_owned())
        }
        Obstacle::StuckPod(pod) => (
            format!("Pod {} uses it up: {}", pod.name, pod.reason.as_deref().unwrap_or("it is not Ready")),
            "Mend the replicas that are down.".to_owned(),
        ),
        Obstacle::Numbers => (numbers(budget, replicas(budget, covered)), remedy(budget, covered)),
    };
    let causes = || covered.evictions.iter().map(|(_, eviction)| eviction.cause);
    let outcome = if causes().all(|cause| cause == Cause::Roll(Strategy::BlueGreen)) {
        "The pod stays through the soak, and is then killed with its node."
    } else {
        "GKE will wait an hour for each node, and then kill the pod."
    };
    let advice = format!("{outcome} {remedy}");
    if causes().all(|cause| cause == Cause::Shrink) {
        return Found::warning(Check::BlockingBudget, &name(budget), &fact, &advice);
    }
    let pools: BTreeSet<_> = covered.evictions.iter().map(|(_, eviction)| eviction.node.pool.clone()).collect();
    let is_rolled = causes().any(|cause| matches!(cause, Cause::Roll(_)));
    let bearing = if is_rolled { Bearing::UpgradesAndPools } else { Bearing::Pools };
    Found::blocking(Check::BlockingBudget, &name(budget), &fact, &advice, bearing(pools.into_iter().collect()))
}

const MAY_BE_HANDLED: &str = "It allows no eviction. If the cluster's webhook on evictions makes its operator move these pods, accept the finding; if not, loosen the budget.";
const NEEDS_A_COUNT: &str =
    "Keep pods whose owner has no scale, such as a Job's, out of its selector, or use a whole number in minAvailable.";

fn numbers(budget: &Budget, replicas: usize) -> String {
    let plural = if replicas == 1 { "" } else { "s" };
    match (budget.max_unavailable, budget.min_available) {
        (Some(amount), _) => format!("maxUnavailable is {amount}"),
        (None, Some(amount)) => format!("minAvailable is {amount}, and it covers {replicas} replica{plural}"),
        (None, None) => "It sets neither minAvailable nor maxUnavailable".to_owned(),
    }
}

fn remedy(budget: &Budget, covered: &Covered) -> String {
    let loosen = match &budget.owner {
        Some(kind) => format!("have its {kind} make no budget"),
        None if covered.apps.iter().all(|app| app.workload.desired.is_none()) => {
            format!("give the budget only minAvailable: {}", covered.replicas.saturating_sub(1))
        }
        None => "give the budget maxUnavailable: 1".to_owned(),
    };
    let enough = match (budget.max_unavailable, budget.min_available) {
        (None, Some(Amount::Pods(count))) => count.saturating_add(1),
        (None, Some(Amount::Percent(percent @ ..100))) => 100_usize.div_ceil(100 - percent),
        _ => return format!("No count of replicas helps: {loosen}."),
    };
    let place = match covered.evictions.first() {
        Some((app, _)) if app.is_autoscaled => " (minReplicas in the HorizontalPodAutoscaler)".to_owned(),
        Some((app, _)) if app.workload.desired.is_none() && app.kind != "Pod" => {
            format!(" (replicas or instances in the {})", app.kind)
        }
        _ => String::new(),
    };
    format!("Run {enough} replicas{place}, or {loosen}.")
}
