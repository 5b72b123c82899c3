//! The vocabulary of the rules tables. For class, comparison and impact alike, the longest prefix that names one wins.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// What a step disturbs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub enum Impact {
    #[default]
    None,
    ControlPlane,
    Nodes,
    Destroy,
}

/// The call that changes a setting.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Method {
    /// `clusters.update`.
    UpdateCluster,
    /// `clusters.update`, naming a pool.
    UpdatePoolThroughCluster,
    /// `nodePools.update`.
    UpdatePool,
    /// A call of its own, such as `:setResourceLabels`.
    Verb(&'static str),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// Sent whole, at this path of the method's request. A `*` stands for the last part of the setting's path.
    Updated(Method, &'static str),
    CreateOnly,
    /// Sent at creation but never read back, so never compared.
    WriteOnly,
    /// Not in the spec: the server's own, unsafe, or replaced by a field of ours.
    Excluded,
}

/// When a value in a spec and a value from GKE are the same.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Compare {
    /// By type: absent equals false, 0 and "", lists are sets, and an `UNSPECIFIED` enum leaves the choice to GKE.
    #[default]
    Typed,
    /// False, 0, "" and `[]` leave the choice to GKE.
    EmptyChooses,
    /// `UNSPECIFIED` is a value like any other, and the only way to switch the setting off. In any letter case.
    Literal,
    /// In any letter case; "" leaves the choice to GKE.
    AnyCase,
    /// GKE's default is true, and false is read back.
    TrueIfAbsent,
    /// A list whose order has meaning.
    Ordered,
    /// A list whose items GKE adds defaults to.
    FilledIn,
    /// A list or map to which GKE adds entries with these keys. One that ends in `-` or `/` is a prefix.
    Injected(&'static [&'static str]),
    /// A name, a path or a URL of a Compute resource.
    Resource,
    /// A project's id or number.
    Project,
    /// A block of addresses, or a bare size that GKE picks a block for.
    Cidr,
    /// `3:00` is `03:00`.
    TimeOfDay,
    /// An RRULE, where every day of the week is daily.
    Recurrence,
    /// GKE may report the second value when sent the first.
    ReadsAs(&'static str, &'static str),
    /// Maintenance exclusions, whose end GKE may move.
    Exclusions,
}

/// Settings that share a call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Group {
    /// Those that differ go together, so that nodes roll once.
    Changed(&'static str),
    /// GKE takes all of them or none.
    All(&'static str),
}

#[derive(Debug, Clone, Copy)]
pub struct Rule {
    pub path: &'static str,
    pub class: Option<Class>,
    pub compare: Option<Compare>,
    pub impact: Option<Impact>,
    pub group: Option<Group>,
    /// Left out of the create call, which does not take it.
    pub after_creation: bool,
    /// The one field of a shared message that GKE takes in this place.
    pub only: Option<&'static str>,
    /// The value that is in force when GKE reports none.
    pub absent: Option<&'static str>,
    /// GKE's default, which it applies only if the whole message is left out of a create call.
    pub default: Option<fn() -> Value>,
}

impl Rule {
    /// A rule that refines one above it.
    pub const fn at(path: &'static str) -> Self {
        Self {
            path,
            class: None,
            compare: None,
            impact: None,
            group: None,
            after_creation: false,
            only: None,
            absent: None,
            default: None,
        }
    }

    pub const fn updated(path: &'static str, method: Method, request: &'static str, impact: Impact) -> Self {
        Self { class: Some(Class::Updated(method, request)), impact: Some(impact), ..Self::at(path) }
    }

    pub const fn fixed(path: &'static str) -> Self {
        Self { class: Some(Class::CreateOnly), ..Self::at(path) }
    }

    pub const fn write_only(path: &'static str) -> Self {
        Self { class: Some(Class::WriteOnly), ..Self::at(path) }
    }

    pub const fn excluded(path: &'static str) -> Self {
        Self { class: Some(Class::Excluded), ..Self::at(path) }
    }

    pub const fn compared(self, compare: Compare) -> Self {
        Self { compare: Some(compare), ..self }
    }

    pub const fn impact(self, impact: Impact) -> Self {
        Self { impact: Some(impact), ..self }
    }

    pub const fn grouped(self, group: Group) -> Self {
        Self { group: Some(group), ..self }
    }

    pub const fn only(self, field: &'static str) -> Self {
        Self { only: Some(field), ..self }
    }

    pub const fn absent_means(self, value: &'static str) -> Self {
        Self { absent: Some(value), ..self }
    }

    pub const fn defaults_to(self, value: fn() -> Value) -> Self {
        Self { default: Some(value), ..self }
    }

    pub const fn on_by_default(self) -> Self {
        self.defaults_to(|| Value::Bool(true))
    }

    pub const fn after_creation(self) -> Self {
        Self { after_creation: true, ..self }
    }
}
