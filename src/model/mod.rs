//! The planner's inputs and outputs, as plain data.

mod declared;
mod desired;
mod failure;
mod id;
mod installation;
mod live;
mod maintenance;
mod observed;
mod offers;
mod operation;
mod orders;
mod request;
mod upgrade_info;
mod wave;

pub use self::{
    declared::{Declared, Family, Managed},
    desired::{Desired, DesiredCluster, DesiredPool},
    failure::Failure,
    id::ClusterId,
    installation::Installation,
    live::{LiveCluster, LivePool, State},
    maintenance::{Disruption, Maintenance},
    observed::{Observed, Size},
    offers::{NO_CHANNEL, Offers},
    operation::Operation,
    orders::Orders,
    request::{Request, Service, Verb},
    upgrade_info::{LastUpgrade, UpgradeInfo},
    wave::{Peer, Wave},
};
