//! The operator's own part in a plan.

use crate::text;

/// The flags that bear on a plan.
#[derive(Debug, Clone, Default)]
pub struct Installation {
    pub instance: String,
    pub read_only: bool,
}

impl Installation {
    /// The owner label's value: readable, and the same after a restore. Clusters carry it, so it must never change.
    pub fn owner(&self, namespace: &str, name: &str) -> String {
        let readable: String = format!("{namespace}_{name}").replace('.', "-").chars().take(50).collect();
        format!("{readable}_{}", text::digest([&*self.instance, namespace, name], 12))
    }
}
