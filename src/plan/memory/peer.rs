//! A cluster as the other clusters see it.

use super::stored::Memory;
use crate::{
    api::{self, Action, GkeCluster, GkeClusterStatus},
    model::{Annotations, Peer},
    version::{Version, VersionRequest},
};

impl Memory {
    /// `cluster` is the object that this is the memory of.
    pub fn as_peer(&self, cluster: &GkeCluster) -> Peer {
        let default = GkeClusterStatus::default();
        let status = cluster.status.as_ref().unwrap_or(&default);
        let unready = if api::is_true(&status.conditions, api::STALLED) {
            Some("is stalled")
        } else if [api::CONVERGED, api::AVAILABLE].iter().all(|type_| !api::is_true(&status.conditions, type_)) {
            // One whose pools only trail its control plane still vouches for what they have run.
            Some("has not converged")
        } else if self.verification.as_ref().is_some_and(|record| record.open_steps().next().is_some()) {
            let is_unknown = self.verification.iter().any(|verification| verification.unknown.is_some());
            Some(if is_unknown { "cannot be verified" } else { "is being verified" })
        } else {
            None
        };
        let metadata = &cluster.metadata;
        // The cluster's own annotations count at once. Its pools' are known only through its status.
        let (annotations, _) = Annotations::new(cluster);
        let own = annotations.stops().map(|annotation| (annotation.value, annotation.key.clone()));
        let of_pools = self.halted.iter();
        let of_pools = of_pools.filter_map(|(version, by)| Some((VersionRequest::parse(version).ok()??, by.clone())));
        // A newer patch does not mend what a minor broke.
        let harmful = self.failed_steps.iter().filter_map(|failed| failed.floor);
        let harmful = harmful.map(|version| (VersionRequest::Minor(version.minor), "a failed verification".to_owned()));
        let halted: Vec<_> = own.chain(of_pools).chain(harmful).collect();
        let is_undoing = self.attempts.iter().any(|attempt| {
            matches!(attempt.action, Action::RollBackControlPlane | Action::RollBackPool | Action::DowngradePool)
        });
        let has_failed = self.has_harm() || self.failed_steps.iter().any(|failed| failed.has_unknown_change);
        let created = metadata.creation_timestamp.as_ref();
        // A status that only says that GKE did not answer tells nothing of the label there.
        let is_still_unread =
            self.cluster_id.is_none() && self.unreadable_since.is_some() && self.refused_since.is_none();
        let has_status = status.observed_generation.is_some_and(|generation| generation >= 0) && !is_still_unread;
        Peer {
            is_upgrading: self.is_upgrading,
            // One that could not take its turn must not hold up those in line behind it.
            awaits_its_turn: self.awaits_its_turn && unready.is_none(),
            awaited_until: created.filter(|_| !has_status).map(|time| time.0 + Peer::FIRST_STATUS_WITHIN),
            without_nodes_since: self.without_nodes_since,
            failed_from: self.failed_steps.iter().filter_map(|failed| failed.floor).collect(),
            ready_since: if status.observed_generation == metadata.generation { status.ready_since } else { None },
            verification_failed: has_failed,
            is_undoing: is_undoing || !halted.is_empty(),
            halted,
            name: format!(
                "{}/{}",
                metadata.namespace.as_deref().unwrap_or_default(),
                metadata.name.as_deref().unwrap_or_default()
            ),
            version: status.control_plane_version.as_deref().and_then(Version::reported),
            unready,
            nodes_ran: self.converged().collect(),
        }
    }
}
