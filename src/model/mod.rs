//! The planner's inputs and outputs, as plain data.

mod declared;
mod desired;
mod failure;
mod id;
mod live;
mod maintenance;
mod observed;
mod offers;
mod operation;
mod request;

pub use self::{
    declared::{Declared, Family, Managed},
    desired::{Desired, DesiredCluster, DesiredPool, Installation, Orders},
    failure::Failure,
    id::ClusterId,
    live::{LiveCluster, LivePool, State},
    maintenance::{Disruption, Maintenance},
    observed::{LastUpgrade, Observed, Peer, Size, UpgradeInfo, Wave},
    offers::{NO_CHANNEL, Offers},
    operation::Operation,
    request::{Request, Service, Verb},
};
