//! The planner's inputs and outputs, as plain data.

mod desired;
mod failure;
mod id;
mod installation;
mod maintenance;
mod objects;
mod observed;
mod recurrence;
mod request;

pub use self::{
    desired::{
        Desired,
        annotations::{Annotations, Order},
        cluster::ClusterSpec,
        pool::{DesiredPool, PoolSpec},
        verify::Verify,
    },
    failure::Failure,
    id::ClusterId,
    installation::Installation,
    maintenance::{Disruption, Maintenance},
    objects::{ClusterObjects, Decoded, Managed},
    observed::{
        NotRead, Observed,
        cluster::{LiveCluster, LivePool, State},
        endpoint::Address,
        operation::{Interruption, Operation, OperationKind, OperationState},
        size::Size,
        surge::Strategy,
        unparsed::Unparsed,
        upgrade_info::{LastUpgrade, UpgradeInfo},
        versions::{AvailableVersions, NO_CHANNEL},
        wave::{Peer, Wave},
        workloads,
    },
    request::{Request, Service, Verb},
};
