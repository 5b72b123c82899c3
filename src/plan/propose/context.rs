//! The planner's input, once the spec is known to be valid and the cluster to exist.

use std::cell::OnceCell;

use jiff::Timestamp;

use crate::{
    model::{ClusterId, ClusterSpec, Desired, LiveCluster, Maintenance, NotRead, Observed},
    plan::{input::Input, memory::Memory},
    version::Version,
};

pub struct Context<'a> {
    pub id: &'a ClusterId,
    pub desired: &'a Desired,
    pub spec: &'a ClusterSpec,
    pub observed: &'a Observed,
    pub live: &'a LiveCluster,
    pub memory: &'a Memory,
    pub now: Timestamp,
    maintenance: OnceCell<[Option<Maintenance>; 2]>,
}

impl<'a> Context<'a> {
    pub fn new(input: &Input<'a>, spec: &'a ClusterSpec, live: &'a LiveCluster) -> Self {
        let Input { desired, observed, memory, now, .. } = *input;
        Self { id: input.id(), desired, spec, observed, live, memory, now, maintenance: OnceCell::new() }
    }

    /// The live policy and the spec's, where they can be read.
    pub fn maintenance(&self) -> &[Option<Maintenance>; 2] {
        self.maintenance
            .get_or_init(|| [&self.live.settings, &self.spec.settings].map(|settings| Maintenance::of(settings).ok()))
    }

    /// The highest version that a pool may have: the control plane's or, while that soaks, the one before.
    pub fn highest_pool_version(&self) -> Result<Option<Version>, NotRead> {
        let Some(emulated) = self.live.emulated else { return Ok(self.live.version) };
        let previous = self.observed.upgrade_info.as_ref().and_then(|info| info.previous_version());
        let offered = self.observed.versions()?.for_nodes.iter().copied().rfind(|version| version.minor == emulated);
        Ok(previous.filter(|previous| previous.minor == emulated).or(offered))
    }
}
