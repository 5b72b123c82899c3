//! What decides whether a pod may run on a node.

use serde::Deserialize;
use serde_json::Value;

/// A node must meet all needs of one term. With no terms, any node will do.
pub type NodeTerms = Vec<Vec<LabelNeed>>;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct LabelNeed {
    pub key: String,
    /// Empty if any value will do.
    pub values: Vec<String>,
    /// The node must not have such a label.
    pub is_negated: bool,
}

impl LabelNeed {
    pub fn is_met_by(&self, value: Option<&str>) -> bool {
        let matches = |value| self.values.is_empty() || self.values.iter().any(|named| named == value);
        value.is_some_and(matches) != self.is_negated
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Taint {
    pub key: String,
    pub value: String,
    /// As Kubernetes spells it.
    effect: &'static str,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub struct Toleration {
    pub key: String,
    operator: String,
    pub value: String,
    effect: String,
}

impl Taint {
    /// Those of a pool's `config.taints` that keep pods off.
    pub fn of_pool(taints: &Value) -> Vec<Self> {
        let taint = |taint: &Value| {
            let text = |field| taint[field].as_str().unwrap_or_default().to_owned();
            let effect = match taint["effect"].as_str()? {
                "NO_SCHEDULE" => "NoSchedule",
                "NO_EXECUTE" => "NoExecute",
                _ => return None,
            };
            Some(Self { key: text("key"), value: text("value"), effect })
        };
        taints.as_array().into_iter().flatten().filter_map(taint).collect()
    }

    pub fn evicts(&self) -> bool {
        self.effect == "NoExecute"
    }

    pub fn is_tolerated_by(&self, tolerations: &[Toleration]) -> bool {
        tolerations.iter().any(|Toleration { key, operator, value, effect }| {
            (key.is_empty() || *key == self.key)
                && (operator == "Exists" || *value == self.value)
                && (effect.is_empty() || effect == self.effect)
        })
    }
}
