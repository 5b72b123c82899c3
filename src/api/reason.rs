//! The reasons of conditions and events. Users match on these names.

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize, strum::Display, strum::IntoStaticStr, strum::VariantNames)]
#[rustfmt::skip]
pub enum Reason {
    // All is well.
    UpToDate, Converged, NotFollowing, Serving, AsExpected,
    // Work is under way.
    Creating, Updating, Upgrading, Resizing, Replacing, RollingBack, Deleting, NodesBehind, NotServing,
    // Waits.
    Suspended, WaitingForApproval, WaitingForWindow, WaitingForWave, WaitingForOperation, WaitingForPool,
    WaitingForCluster, WaitingForSoak, WaitingForStep, UpgradeHalted, UpgradeUnfinished, Held, DeletionNotConfirmed,
    Paused, WaitingForWork, PatchWithheld, FailedElsewhere, WaitingForSlot,
    // GKE said no, or nothing.
    GkeUnavailable, RateLimited, CredentialsRejected, PermissionDenied, QuotaExceeded, Stockout, InvalidRequest,
    OperationFailed, UpdateIneffective, CheckFailed,
    // The spec cannot be met.
    InvalidSpec, ImmutableField, VersionNotOffered, VersionAboveControlPlane, VersionOutOfSkew, DowngradeRefused, UndoRefused, NotOwned,
    ClusterNotFound, ClusterVanished, DuplicatePool, AutopilotCluster, PoolIsAutoscaled, PoolsHaveOwnZones, WaveCycle,
    ProjectNotAllowed, ConnectionFailed,
    // GKE reports trouble.
    ClusterError, ClusterDegraded, PoolError, UnknownVersion, UnknownState,
    // Verification.
    Verified, Verifying, VerificationFailed, ClusterUnreachable, QueryFailed, NodesNotReady,
    // Pre-flight.
    Checking, PreflightPassed, PreflightFailed,
    // In events only.
    StepSucceeded, VersionSubstituted, Orphaned, BudgetsIgnored, AnnotationIgnored, PoolsLeftBehind, ApprovalRequested, Approved,
}

#[cfg(test)]
mod tests {
    use strum::VariantNames;

    use super::Reason;

    #[test]
    fn the_troubleshooting_page_explains_every_reason() {
        let page = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/troubleshooting.md")).unwrap();
        let missing: Vec<_> = Reason::VARIANTS.iter().filter(|reason| !page.contains(&format!("`{reason}`"))).collect();
        assert!(missing.is_empty(), "{missing:?}");
    }

    #[test]
    fn no_released_reason_is_gone() {
        let released =
            std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released/v1alpha1/reasons.txt"))
                .unwrap();
        let gone: Vec<_> = released.lines().filter(|name| !Reason::VARIANTS.contains(name)).collect();
        assert!(gone.is_empty(), "{gone:?}");
    }
}
