//! The operator's own part in a plan.

use jiff::SignedDuration;

use crate::text;

/// The flags that bear on a plan.
#[derive(Debug, Clone)]
pub struct Installation {
    pub instance: String,
    pub read_only: bool,
    /// How long to wait for objects that may still arrive.
    pub grace_period: SignedDuration,
}

impl Default for Installation {
    fn default() -> Self {
        Self { instance: String::new(), read_only: false, grace_period: SignedDuration::from_secs(2) }
    }
}

impl Installation {
    /// The owner label's value: readable, and the same after a restore. Clusters carry it, so it must never change.
    pub fn owner(&self, namespace: &str, name: &str) -> String {
        let readable: String = format!("{namespace}_{name}").replace('.', "-").chars().take(50).collect();
        format!("{readable}_{}", text::digest([&*self.instance, namespace, name], 12))
    }
}
