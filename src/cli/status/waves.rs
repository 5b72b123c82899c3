//! The waves of a fleet, and when each can end at the earliest.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use kube::core::SelectorExt;
use serde::Serialize;

use super::view::ClusterView;
use crate::{
    api::{After, Impact, Reason},
    cli::{
        fleet::state::Phase,
        style::{PLAIN, YELLOW, table},
    },
};

/// For an upgrade that is not planned yet: a control plane's time, and one round of nodes for each pool.
const CONTROL_PLANE: SignedDuration = SignedDuration::from_mins(8);
const POOL: SignedDuration = SignedDuration::from_mins(4);
const DEFAULT_SETTLE: SignedDuration = SignedDuration::from_mins(5);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Wave<'a> {
    /// From 1. Waves that do not wait for each other may share a number.
    pub number: usize,
    /// The selector of the clusters that it waits for.
    pub after: Option<String>,
    #[serde(skip)]
    pub members: Vec<&'a ClusterView<'a>>,
    pub clusters: usize,
    /// How many have an upgrade still to make.
    pub remaining: usize,
    /// `None` if nothing remains.
    pub earliest_start: Option<Timestamp>,
    pub earliest_end: Option<Timestamp>,
    /// Its times hold only if someone acts at once, here or in an earlier wave.
    pub waits_for_a_person: bool,
    #[serde(skip)]
    soak: SignedDuration,
    /// The positions of the waves that it waits for.
    #[serde(skip)]
    earlier: Vec<usize>,
}

pub fn of<'a>(clusters: &'a [ClusterView<'a>], now: Timestamp) -> Vec<Wave<'a>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for cluster in clusters {
        let key = cluster
            .after
            .as_ref()
            .map(|after| (after.cluster_selector.to_selector().to_string(), homes(cluster, after)));
        groups.entry(key).or_default().push(cluster);
    }
    let mut waves: Vec<_> =
        groups.into_iter().map(|(key, members)| Wave::new(key.map(|(after, _)| after), members)).collect();
    for position in 0..waves.len() {
        let first = waves[position].members[0];
        let Some(after) = &first.after else { continue };
        let (selector, homes) = (after.cluster_selector.to_selector(), homes(first, after));
        let is_selected = |cluster: &&ClusterView| {
            homes.contains(&cluster.namespace) && selector.matches(cluster.labels.unwrap_or(&BTreeMap::new()))
        };
        waves[position].earlier =
            (0..waves.len()).filter(|other| waves[*other].members.iter().any(is_selected)).collect();
    }
    // Each wave is timed after those before it. One in a circle never is, and its clusters say so.
    let mut is_timed = vec![false; waves.len()];
    while let Some(next) =
        (0..waves.len()).find(|at| !is_timed[*at] && waves[*at].earlier.iter().all(|other| is_timed[*other]))
    {
        let earlier = || waves[next].earlier.iter().map(|other| &waves[*other]);
        let number = earlier().map(|wave| wave.number).max().unwrap_or(0) + 1;
        let is_held = earlier().any(|wave| wave.waits_for_a_person);
        let soaked = earlier().filter_map(|wave| wave.earliest_end?.checked_add(waves[next].soak).ok()).max();
        waves[next].schedule(number, soaked.unwrap_or(now), is_held);
        is_timed[next] = true;
    }
    waves.sort_by_key(|wave| wave.number);
    waves
}

fn homes<'a>(cluster: &'a ClusterView, after: &'a After) -> Vec<&'a str> {
    if after.namespaces.is_empty() {
        vec![cluster.namespace]
    } else {
        after.namespaces.iter().map(String::as_str).collect()
    }
}

impl<'a> Wave<'a> {
    fn new(after: Option<String>, members: Vec<&'a ClusterView<'a>>) -> Self {
        let soaks = members.iter().filter_map(|cluster| cluster.after.as_ref()?.soak.as_ref()?.parse().ok());
        Self {
            number: 1,
            after,
            clusters: members.len(),
            remaining: members.iter().filter(|cluster| remaining_time(cluster).is_some()).count(),
            earliest_start: None,
            earliest_end: None,
            waits_for_a_person: members
                .iter()
                .any(|cluster| remaining_time(cluster).is_some() && waits_for_a_person(cluster)),
            soak: soaks.max().unwrap_or_default(),
            earlier: Vec::new(),
            members,
        }
    }

    fn schedule(&mut self, number: usize, not_before: Timestamp, is_held: bool) {
        let limits = self.members.iter().filter_map(|cluster| cluster.after.as_ref()?.max_concurrent?.try_into().ok());
        let mut lanes = vec![not_before; limits.min().unwrap_or(usize::MAX).clamp(1, self.members.len())];
        let opens = |cluster: &ClusterView| cluster.waits.iter().filter_map(|wait| wait.until).max();
        let mut work: Vec<_> =
            self.members.iter().filter_map(|cluster| Some((opens(cluster), remaining_time(cluster)?))).collect();
        work.sort();
        for (opens, takes) in work {
            let Some(lane) = lanes.iter_mut().min() else { break };
            let start = opens.map_or(*lane, |opens| opens.max(*lane));
            *lane = start.checked_add(takes).unwrap_or(Timestamp::MAX);
            self.earliest_start = self.earliest_start.or(Some(start));
            self.earliest_end = self.earliest_end.max(Some(*lane));
        }
        self.number = number;
        self.waits_for_a_person |= is_held && self.remaining > 0;
    }

    pub fn title(&self) -> String {
        format!(
            "Wave {}{}",
            self.number,
            self.after.as_ref().map(|after| format!(", after {after}")).unwrap_or_default()
        )
    }

    pub fn end_in_words(&self) -> String {
        match (self.earliest_end, self.remaining) {
            (_, 0) => "nothing to do".to_owned(),
            (None, _) => "never: its waves wait for each other".to_owned(),
            (Some(end), _) if self.waits_for_a_person => format!("{}, if a person acts now", end.strftime("%F %R UTC")),
            (Some(end), _) => end.strftime("%F %R UTC").to_string(),
        }
    }
}

/// How long its steps will take once nothing holds them. `None` if it has none to make.
fn remaining_time(cluster: &ClusterView) -> Option<SignedDuration> {
    let steps = cluster.plan.iter().flat_map(|plan| &plan.steps).filter(|step| step.impact != Impact::None).count();
    let is_busy = cluster.overall.phase == Phase::Working && cluster.overall.reason != Reason::Creating.to_string();
    if steps == 0 && cluster.waits.is_empty() && !is_busy {
        return None;
    }
    let times = |duration: SignedDuration, count: usize| duration.saturating_mul(count.try_into().unwrap_or(i32::MAX));
    let estimate = cluster.plan.and_then(|plan| plan.estimated_duration.as_ref()?.parse().ok());
    let unplanned =
        if is_busy { SignedDuration::ZERO } else { CONTROL_PLANE.saturating_add(times(POOL, cluster.pools.len())) };
    let verify = &cluster.spec["rollout"]["verify"];
    let settle = verify["settle"].as_str().and_then(|settle| settle.parse().ok()).unwrap_or(DEFAULT_SETTLE);
    let settles = if verify["enabled"] == false { SignedDuration::ZERO } else { times(settle, steps.max(1)) };
    Some(estimate.unwrap_or(unplanned).saturating_add(settles))
}

fn waits_for_a_person(cluster: &ClusterView) -> bool {
    use Reason::{
        ClusterNotFound, FailedElsewhere, Held, PreflightFailed, Suspended, UpgradeHalted, WaitingForApproval,
    };
    let reasons =
        [ClusterNotFound, FailedElsewhere, Held, PreflightFailed, Suspended, UpgradeHalted, WaitingForApproval];
    cluster.overall.phase == Phase::Broken || cluster.waits.iter().any(|wait| reasons.contains(&wait.reason))
}

/// Nothing, unless there are waves and one of them has work left.
pub fn draw(waves: &[Wave]) -> String {
    if waves.iter().all(|wave| wave.after.is_none()) || waves.iter().all(|wave| wave.remaining == 0) {
        return String::new();
    }
    let row = |wave: &Wave| {
        [
            (PLAIN, wave.title()),
            (PLAIN, format!("{}/{}", wave.clusters - wave.remaining, wave.clusters)),
            (if wave.waits_for_a_person { YELLOW } else { PLAIN }, wave.end_in_words()),
        ]
    };
    format!("\n{}", table(["WAVE", "DONE", "ENDS AT THE EARLIEST"], waves.iter().map(row)))
}
