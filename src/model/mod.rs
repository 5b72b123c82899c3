//! The planner's inputs and outputs, as plain data.

mod desired;
pub mod evidence;
pub mod exclusion;
mod failure;
mod id;
mod installation;
mod maintenance;
mod objects;
mod observed;
mod recurrence;
mod request;
mod time;
mod upgrade_path;

pub use self::{
    desired::{
        Desired,
        annotations::{Annotation, Annotations},
        cluster::{ClusterSpec, DesiredCluster, RolloutPolicy},
        pool::{DesiredPool, PoolSpec},
        preflight::Preflight,
        verify::Verify,
    },
    failure::{Failure, FailureKind},
    id::ClusterId,
    installation::Installation,
    maintenance::{Disruption, Maintenance, WINDOWS},
    objects::{ClusterObjects, Decoded, Managed},
    observed::{
        NotRead, Observed,
        cluster::{LiveCluster, LivePool, State},
        endpoint::Address,
        inspection,
        operation::{Interruption, Operation, OperationKind, OperationState},
        placement,
        size::Size,
        surge::Strategy,
        unparsed::Unparsed,
        upgrade_info::{LastUpgrade, UpgradeInfo},
        versions::{AvailableVersions, NO_CHANNEL},
        wave::{Peer, Soak, Wave, WaveQueue},
        workloads,
    },
    request::{Request, Service, Verb},
    time::whole_second,
    upgrade_path::{Reduction, Roll, Successor, UpgradePath},
};
