//! Finds the annotations that match nothing when they are set, and says what would.

use std::collections::BTreeSet;

use super::{
    input::Input,
    memory,
    outcome::{AnnotationCheck, Plan},
    pool_name,
    step::Step,
    step_kind::StepKind,
};
use crate::{
    api::annotation,
    model::{Annotations, DesiredPool, LiveCluster},
    text,
    version::{Version, VersionRequest},
};

/// So that an object with thousands of keys cannot flood the Events, or the memory.
const MAX_UNKNOWN_KEYS: usize = 8;

pub fn check(input: &Input, plan: &Plan) -> AnnotationCheck {
    // With an invalid spec there are no steps, though an annotation may match those that its repair brings back.
    if input.desired.cluster.spec.is_err() {
        return AnnotationCheck::default();
    }
    let pools = input.desired.pools.iter().map(|pool| (Some(pool), &pool.annotations));
    let (mut ignored, mut checked) = (Vec::new(), BTreeSet::new());
    for (pool, annotations) in [(None, &input.desired.cluster.annotations)].into_iter().chain(pools) {
        let (scope, object) = (Scope { input, plan, pool }, pool.map(|pool| &*pool.object));
        for (key, value) in entries(annotations) {
            let digest = text::digest([object.unwrap_or_default(), key, &value], 8);
            if !input.memory.has_checked_annotation(&digest) {
                ignored.extend(scope.mismatch(key, &value).map(|why| (object.map(str::to_owned), why)));
            }
            checked.insert(digest);
        }
    }
    AnnotationCheck { ignored, checked: Some(checked) }
}

/// All but `retry` and `hold`, which take any value. The value of an unknown key does not matter.
fn entries(annotations: &Annotations) -> impl Iterator<Item = (&str, String)> {
    let Annotations { approve, run_now, take_over, cancel, rollback, complete, unknown, .. } = annotations;
    let grants = approve.iter().chain(run_now).map(|annotation| (&*annotation.key, annotation.value.clone()));
    let take_over = take_over.clone().map(|value| (annotation::TAKE_OVER, value));
    let versions = [cancel, rollback, complete]
        .into_iter()
        .flatten()
        .map(|annotation| (&*annotation.key, annotation.value.to_string()));
    let unknown = unknown.iter().take(MAX_UNKNOWN_KEYS).map(|key| (&**key, String::new()));
    grants.chain(take_over).chain(versions).filter(|(_, value)| !value.is_empty()).chain(unknown)
}

/// What the annotations of one object can act on.
struct Scope<'a> {
    input: &'a Input<'a>,
    plan: &'a Plan,
    /// `None` for the cluster, whose annotations cover every pool.
    pool: Option<&'a DesiredPool>,
}

impl Scope<'_> {
    fn mismatch(&self, key: &str, value: &str) -> Option<String> {
        let plain = key.replacen(annotation::LIVE_PREFIX, annotation::PREFIX, 1);
        let advice = match &*plain {
            _ if !annotation::is_known(key) => return Some(unknown_key(key)),
            annotation::APPROVE | annotation::RUN_NOW => self.advise_on_grant(value)?,
            annotation::CANCEL | annotation::ROLLBACK | annotation::COMPLETE => self.advise_on_undo(&plain, value)?,
            annotation::TAKE_OVER => self.advise_on_take_over(value)?,
            _ => return None,
        };
        Some(format!("{key}={} matches nothing. {advice}", text::clip(value, 100)))
    }

    fn steps(&self) -> impl Iterator<Item = &Step> {
        self.plan.steps.iter().filter(|step| self.pool.is_none_or(|pool| step.object.as_ref() == Some(&pool.object)))
    }

    fn advise_on_grant(&self, value: &str) -> Option<String> {
        let is_used_up = self.input.memory.is_used_up(value);
        if is_used_up || self.steps().any(|step| memory::covers(self.input.memory, value, step)) {
            return None;
        }
        if !self.steps().any(|step| step.is_covered_by_id(&self.input.desired.cluster.rollout)) {
            return Some(format!(
                "No step with an impact is planned for this {}",
                self.pool.map_or("cluster", |_| "pool")
            ));
        }
        let destruction = self.plan.destruction().map(|what| format!("The plan {what}. ")).unwrap_or_default();
        let upgrade = self.steps().filter_map(Step::version).max();
        let upgrade = upgrade.map(|to| format!(", or for the upgrades alone {} or {to}", to.minor)).unwrap_or_default();
        Some(format!("{destruction}It takes the plan's id, {}{upgrade}", self.plan.id))
    }

    fn advise_on_undo(&self, key: &str, value: &str) -> Option<String> {
        let (target, upgrades) = (VersionRequest::parse(value).ok()??, self.upgrades());
        if upgrades.iter().any(|version| target.matches(*version)) {
            return None;
        }
        Some(if !upgrades.is_empty() {
            format!("It takes the version that an upgrade leads to, or its minor: {}", text::list(upgrades))
        } else if key == annotation::ROLLBACK {
            "No upgrade is planned, running or unfinished here, so it only holds later waves. `gke-operator rollback` also \
             takes back a pool that has finished"
                .to_owned()
        } else {
            "No upgrade is planned, running or unfinished".to_owned()
        })
    }

    /// Where the upgrades lead that are planned, running, unfinished or soaking.
    fn upgrades(&self) -> BTreeSet<Version> {
        let Input { observed, memory, .. } = *self.input;
        let planned = self.steps().filter_map(|step| match step.kind {
            StepKind::ReplacePool { raises_minor: false, .. } => None,
            _ => step.kind.upgrades_to(),
        });
        let Some(live) = &observed.cluster else { return planned.collect() };
        let in_scope = |name: &str| self.pool.is_none_or(|pool| pool_name::belongs(name, &pool.name));
        let under_way = live
            .pools
            .iter()
            .filter(|pool| in_scope(&pool.name))
            .filter_map(|pool| memory.roll_of(pool, observed).upgrade());
        let soaking = if live.emulated.is_some() { live.version } else { None };
        let all = self.pool.map(|pool| &pool.annotations).into_iter().chain([&self.input.desired.cluster.annotations]);
        let finished = all.flat_map(|annotations| &annotations.downgrade).map(|order| order.from);
        planned.chain(under_way).chain(soaking).chain(finished).collect()
    }

    fn advise_on_take_over(&self, value: &str) -> Option<String> {
        match self.input.observed.cluster.as_ref().and_then(LiveCluster::owner) {
            _ if self.pool.is_some() => Some("It belongs on the GkeCluster".to_owned()),
            Some(owner) if self.plan.owned || owner == value => None,
            Some(owner) => Some(format!("It takes the cluster's present owner, {owner}")),
            None => Some("The cluster has no owner to take it from".to_owned()),
        }
    }
}

fn unknown_key(key: &str) -> String {
    let known = annotation::ALL.into_iter().flat_map(|known| [known.to_owned(), annotation::live(known)]);
    let likely = known.filter(|known| annotation::is_known(known) && strsim::damerau_levenshtein(known, key) <= 2);
    let names = || text::list(annotation::ALL.map(|known| known.trim_start_matches(annotation::PREFIX)));
    match likely.min_by_key(|known| strsim::damerau_levenshtein(known, key)) {
        Some(known) => format!("{key} is unknown, and does nothing. Did you mean {known}?"),
        None => format!("{key} is unknown, and does nothing. The annotations are {}", names()),
    }
}
