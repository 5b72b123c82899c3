//! The label that records in GKE what has failed, so that a halt outlives the object and its status.
//!
//! Its value is words joined by `_`: `master-` or `nodes-` and the lowest version that failed, or `other` for a failure
//! that has no version. Users have stored these, so none changes.

use super::stored::{FailedStep, Memory};
use crate::{
    api::Action,
    model::{Desired, LiveCluster, Observed},
    settings::HALT_LABEL,
    version::{Version, VersionRequest},
};

const OTHER: &str = "other";

impl Memory {
    pub(crate) fn halt_label(&self) -> Option<String> {
        let lowest = |prefix, is_of_control_plane| {
            let failures = self.failed_steps.iter().filter(|failed| failed.is_of_control_plane == is_of_control_plane);
            Some(format!("{prefix}-{}", name(failures.filter_map(|failed| failed.floor).min()?).replace('.', "-")))
        };
        let has_other = self.failed_steps.iter().any(|failed| failed.has_unknown_change || !failed.values.is_empty());
        let words = [lowest("master", true), lowest("nodes", false), has_other.then(|| OTHER.to_owned())];
        words.into_iter().flatten().reduce(|words, word| format!("{words}_{word}"))
    }
}

fn name(floor: Version) -> String {
    if floor == floor.start_of_minor() { floor.minor.to_string() } else { floor.to_string() }
}

/// Takes in what the label records and the memory lacks.
pub(super) fn read(memory: &mut Memory, desired: &Desired, observed: &Observed) {
    let is_ours = |live: &&LiveCluster| live.owner() == Some(&desired.cluster.owner) || desired.cluster.adopt;
    let Some(live) = observed.cluster.as_ref().filter(is_ours) else { return };
    let wanted = memory.halt_label();
    if memory.lifts_halt_label {
        // A write that is under way may still bring the old value.
        let is_being_written =
            memory.attempts.iter().any(|attempt| attempt.action == Action::SetHaltLabel && attempt.is_open());
        memory.lifts_halt_label = is_being_written || live.halt_label() != wanted.as_deref();
        return;
    }
    for word in live.halt_label().into_iter().flat_map(|label| label.split('_')) {
        let failed = failure(word);
        let covers = |known: &FailedStep| match failed.floor {
            Some(_) => {
                known.is_of_control_plane == failed.is_of_control_plane
                    && known.floor.is_some()
                    && known.floor <= failed.floor
            }
            None => known.has_unknown_change || !known.values.is_empty(),
        };
        if !memory.failed_steps.iter().any(covers) {
            memory.failed_steps.push(failed);
        }
    }
}

/// A word that this release does not know halts everything, as `other` does.
fn failure(word: &str) -> FailedStep {
    let (target, version) = word.split_once('-').unwrap_or_default();
    let version = VersionRequest::parse(&version.replace('-', ".").replace(".gke", "-gke")).ok().flatten();
    let floor = version.and_then(VersionRequest::floor).filter(|_| ["master", "nodes"].contains(&target));
    let summary = match floor {
        Some(floor) if target == "master" => format!("upgrade the control plane to {}", name(floor)),
        Some(floor) => format!("upgrade nodes to {}", name(floor)),
        None => "a change of settings".to_owned(),
    };
    FailedStep {
        summary,
        message: format!("the cluster's label {HALT_LABEL} records that, and the details went with an earlier status"),
        floor,
        is_of_control_plane: floor.is_some() && target == "master",
        has_unknown_change: floor.is_none(),
        ..FailedStep::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_word_reads_back_as_it_was_written_and_all_fit_in_a_label() {
        let label = "master-1-33-15-gke-12340000_nodes-1-33-15-gke-12340000_other";
        for (label, floor) in [("nodes-1-33", "1.33.0-gke.0"), (label, "1.33.15-gke.12340000")] {
            let memory = Memory { failed_steps: label.split('_').map(failure).collect(), ..Memory::default() };
            assert_eq!(memory.failed_steps[0].floor, floor.parse().ok());
            assert_eq!(memory.halt_label().as_deref(), Some(label));
            assert!(label.len() <= 63);
        }
        assert!(["", "nodes-x", "later-1-33"].map(failure).iter().all(|failed| failed.has_unknown_change));
    }
}
