//! What is waited for, in words. Each is a noun phrase that can follow "Waiting for".

use std::fmt::{self, Display, Formatter};

use super::wait::{Obstacle, StepId, Unverifiable, Wait, WaveCause};
use crate::{
    api::annotation::{APPROVE, CONFIRM_DELETION, LIVE_PREFIX},
    model::{WaveQueue, evidence::PauseCause},
    settings::HALT_LABEL,
    text,
};

pub const WAYS_PAST_AN_UNREADABLE_CLUSTER: &str = "The operator needs a route to the cluster's endpoint, and the rights \
    in deploy/verify: `gke-operator doctor` checks both. To go without looking, set rollout.preflight.enabled and \
    rollout.verify.enabled to false";

impl Display for Wait {
    #[expect(clippy::too_many_lines, reason = "a table, with one arm for each wait")]
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Confirmation { resource } => write!(
                f,
                "confirmation: to delete the {resource} in GKE, annotate the deleted object with {CONFIRM_DELETION}=true; \
                 to keep the {resource}, set deletionPolicy: Orphan on that object"
            ),
            Self::DeletionGrace { resource, until } => write!(
                f,
                "the grace period to end at {until:.0}; to spare the {resource}, set deletionPolicy: Orphan on the deleted \
                 object, or apply another that names it"
            ),
            Self::PoolsToArrive { .. } => write!(f, "pools applied along with it"),
            Self::Successor { pool } => write!(f, "pool {pool} to run"),
            Self::ImmovablePool { pool, why, obstacle } => write!(f, "pool {pool}, which {why} and {obstacle}"),
            Self::Halt { annotation, handle } if annotation.starts_with(LIVE_PREFIX) => {
                write!(f, "the removal of {annotation}. To go on: `gke-operator release {handle} --resume`")
            }
            Self::Halt { annotation, .. } => write!(f, "the removal of {annotation}"),
            Self::StoppedInGke { pool: None, handle } => write!(
                f,
                "a decision, since the operator's exclusion suggests that an upgrade was taken back before this object's \
                 status was lost. The pools stay as they are. To go on: `gke-operator release {handle} --resume`"
            ),
            Self::StoppedInGke { pool: Some(pool), handle } => write!(
                f,
                "a decision, since someone has stopped or taken back the roll of pool {pool} in GKE. It stays as it is. \
                 To go on: `gke-operator release {handle} --resume`"
            ),
            Self::Pause { down: Some(down), .. } => write!(f, "{down} to be well"),
            Self::Pause { cause: PauseCause::Canary, .. } => write!(f, "the workloads to stay well on the first nodes"),
            Self::Pause { .. } => write!(f, "the replicas that it has moved to be Ready"),
            Self::Work { pool, workload, days, is_gated } => write_work(f, pool, workload, *days, *is_gated),
            Self::UnclearRollback { version, handle } => write!(
                f,
                "a decision: GKE's record has the pool half upgraded to {version}, and someone has changed it since. If that \
                 was a rollback, run `gke-operator retry {handle}`. Else run `gke-operator rollback {handle}`, or raise spec.version"
            ),
            Self::CancelledInGke { until, remedy } => {
                write!(f, "{until:.0}, since someone cancelled it in GKE; {remedy} keeps it stopped")
            }
            Self::ControlPlaneSoak { end: None, .. } => write!(f, "the control plane's soak to end"),
            Self::ControlPlaneSoak { end: Some(end), .. } => write!(f, "the control plane's soak to end at {end:.0}"),
            Self::WithheldPatch(version) => write!(
                f,
                "GKE to offer that patch to the nodes. On EXTENDED it withholds one that changes their operating system's \
                 milestone. To take it now, set the cluster's version to {version}"
            ),
            Self::AutoUpgradeHold => write!(f, "GKE's auto-upgrade to be held"),
            Self::EndOfSupport => write!(f, "GKE to say when the version's support ends"),
            Self::ExclusionDue { .. } | Self::ExclusionRenewal => write!(f, "the exclusion's renewal"),
            Self::HaltLabel => write!(f, "the cluster's label {HALT_LABEL} to be brought up to date"),
            Self::Suspension { by } => write!(f, "the end of {by}"),
            Self::Harm => write!(f, "the end of the cluster's failed verification"),
            Self::Hold { annotation, why, handle } => {
                write!(f, "the removal of {annotation}")?;
                if !why.is_empty() {
                    write!(f, " ({why})")?;
                }
                // Only a commit removes the other key.
                if annotation.starts_with(LIVE_PREFIX) {
                    write!(f, ": `gke-operator release {handle}`")
                } else {
                    Ok(())
                }
            }
            Self::PoolObject { pool, until } => {
                write!(f, "{until:.0}, in case a GkeNodePool for pool {pool} is still to arrive")
            }
            Self::Approval { plan_id, handle, destruction, take_over, is_used_up } => {
                let flag = if destruction.is_some() { " --destroy" } else { "" };
                let destruction =
                    destruction.as_ref().map(|what| format!(" of a plan that {what}")).unwrap_or_default();
                let cause = take_over.as_ref().map(|cause| format!(", since {cause}")).unwrap_or_default();
                let hint = if *is_used_up {
                    " (that approval has been used: remove the annotation, then set it again)"
                } else {
                    ""
                };
                write!(
                    f,
                    "approval{destruction}{cause}: `gke-operator approve {handle}{flag}`, or in Git {APPROVE}={plan_id}{hint}"
                )
            }
            Self::Wave { cause, .. } => cause.fmt(f),
            Self::UnreadablePolicy(problem) => write!(f, "a maintenance policy that can be read: {problem}"),
            Self::Window { exclusion, until } => {
                match exclusion {
                    Some(name) => write!(f, "the end of maintenance exclusion {name:?}")?,
                    None => write!(f, "the maintenance window")?,
                }
                match until {
                    Some(until) => write!(f, "; the next opening is at {until:.0}"),
                    None => write!(f, ", with no opening in sight"),
                }
            }
            Self::FailureLimit(limit) => {
                write!(f, "one of {limit} failed steps to succeed, or for `gke-operator retry`")
            }
            Self::FailedElsewhere { peer, floor } => {
                let version =
                    if *floor == floor.start_of_minor() { floor.minor.to_string() } else { floor.to_string() };
                let (namespace, name) = peer.split_once('/').unwrap_or_default();
                write!(
                    f,
                    "a decision on cluster {peer}, where the upgrade to {version} has failed its verification. To go on \
                     everywhere: `gke-operator retry {name} -n {namespace}`"
                )
            }
            Self::UnreadPeer { peer, .. } => {
                write!(f, "the first status of cluster {peer}, where this upgrade may have failed")
            }
            Self::WaveTurn(WaveQueue { limit, holders, .. }) => {
                write!(f, "its turn under rollout.after.maxConcurrent, which is {limit}")?;
                if holders.is_empty() {
                    Ok(())
                } else {
                    write!(f, ": {} must finish", text::clip(&text::list(holders), 300))
                }
            }
            Self::RolloutSlot { holders } => {
                write!(f, "a slot under --max-concurrent-rollouts, held by {}", text::clip(&text::list(holders), 300))
            }
            Self::OwnOperation { name, .. } => write!(f, "its operation, {name}"),
            Self::Step(step) => step.fmt(f),
            Self::Operation { name, kind, target } => write!(f, "operation {name} ({kind} on {target})"),
            Self::BusyResource { target, .. } => write!(f, "GKE to finish with {target}"),
            Self::UnfinishedRoll { pool } => write!(f, "pool {pool}, whose last roll did not finish"),
            Self::FailedUpgrade { pool } => write!(f, "pool {pool}, whose upgrade failed"),
            Self::OtherRoll { pool } => write!(f, "the roll of pool {pool}"),
            Self::ChangeToShow { .. } => write!(f, "GKE to report the change"),
            Self::Ineffective => write!(f, "a change to the spec, or a retry"),
            Self::Retry { until, .. } => write!(f, "a retry at {until:.0}"),
            Self::Inspection => write!(f, "the pre-flight checks"),
            Self::Finding { check, object, message, more } => {
                write!(f, "{check} of {object} to be mended, or accepted in rollout.preflight.accept: {message}")?;
                if *more > 0 { write!(f, " status.findings has {more} more.") } else { Ok(()) }
            }
            Self::Settling { steps } => write!(f, "the workloads to stay well after \"{steps}\""),
            Self::Baseline => write!(f, "a baseline of the workloads"),
            Self::Uninspectable { why } => {
                write!(f, "the cluster's Kubernetes API: {why}. {WAYS_PAST_AN_UNREADABLE_CLUSTER}")
            }
            Self::Unverifiable { cause, .. } => match cause {
                Unverifiable::Cluster { why } => {
                    write!(f, "the cluster's Kubernetes API: {why}. {WAYS_PAST_AN_UNREADABLE_CLUSTER}")
                }
                Unverifiable::Query { why } => write!(f, "an answer to {why}"),
                Unverifiable::OutOfBounds { query, value } => write!(f, "{query} to be within its bounds: {value}"),
                Unverifiable::Nodes { pool } => write!(f, "the nodes of pool {pool} to join and be Ready"),
            },
            Self::WriteQuota { .. } => write!(f, "the project's write quota"),
            Self::SpecCheck { .. } => write!(f, "a check that the specs still ask for it"),
        }
    }
}

fn write_work(f: &mut Formatter<'_>, pool: &str, workload: &str, days: i64, is_gated: bool) -> fmt::Result {
    write!(f, "{workload} to finish its work in pool {pool}")?;
    if !is_gated {
        write!(f, ". GKE's own upgrades may not wait, unless rollout.autoUpgrades is Gated")?;
    }
    if days >= 1 {
        write!(
            f,
            ". The pool has not been idle for over a day. Give it autoscaled blue-green upgrades, which let such work \
             finish, or accept RunningWork in rollout.preflight.accept, which kills it"
        )?;
    }
    Ok(())
}

/// Can follow "paused".
impl Display for PauseCause {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Canary => write!(f, "after its first nodes"),
            Self::Untried(workload) => write!(f, "since {workload} has no budget, and had not run on a new node"),
            Self::Failure(workload) => write!(f, "since {workload} was failing"),
            Self::Work(workload) => write!(f, "for the work of {workload}"),
            Self::Window => write!(f, "since the maintenance window has closed"),
        }
    }
}

impl Display for StepId {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "step {}", self.0 + 1)
    }
}

impl Display for Obstacle {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Skew { version, next } => write!(f, "at {version} would be out of skew with {next}"),
            Self::HalfUpgraded { has_object: true } => write!(f, "was left half upgraded"),
            Self::HalfUpgraded { has_object: false } => write!(
                f,
                "was left half upgraded; finish its upgrade, declare it, or if all its nodes are on one version run \
                 `gke-operator retry`"
            ),
        }
    }
}

impl Display for WaveCause {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoCluster => write!(f, "an earlier wave, but rollout.after matches no cluster"),
            Self::Circular => write!(f, "an earlier wave, but rollout.after is circular"),
            Self::Peer { peer, why } => write!(f, "cluster {peer} of the earlier wave, which {why}"),
            Self::Soak { peer, end } => write!(f, "cluster {peer} of the earlier wave to soak until {end:.0}"),
            Self::TargetSoak { peer, target, end } => {
                write!(f, "cluster {peer} of the earlier wave to soak the channel's target, {target}")?;
                end.map_or(Ok(()), |end| write!(f, ", until {end:.0}"))
            }
            Self::Halted { peer, by, target } => {
                write!(f, "cluster {peer} of an earlier wave, where {by} stops {target}")
            }
            Self::Harmed { peer } => write!(f, "cluster {peer} of an earlier wave, where a verification has failed"),
        }
    }
}
