//! The schema joined with the rules: every field that a spec may hold, and what is known about it.

use std::{collections::BTreeMap, sync::LazyLock};

use super::{
    cluster_rules, pool_rules,
    rule::{Class, Compare, Group, Impact, Method, Rule},
    schema::{self, Field, Message},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Cluster,
    Pool,
}

pub type Children = BTreeMap<&'static str, Node>;

/// A message, or a leaf: a scalar, or a list or map, which is owned whole.
#[derive(Debug)]
pub struct Node {
    pub path: String,
    pub field: &'static Field,
    pub traits: Traits,
    pub children: Children,
}

/// What the rules say of a field.
#[derive(Debug, Clone, Default)]
pub struct Traits {
    /// `None` for a field that no rule covers yet. A test refuses such a leaf.
    pub class: Option<Class>,
    pub compare: Compare,
    pub impact: Impact,
    pub after_creation: bool,
    pub absent: Option<&'static str>,
    pub unit: Option<Unit>,
}

/// The part of a resource that one request field replaces.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Unit {
    pub path: String,
    pub method: Method,
    pub request: String,
    pub group: Option<Group>,
    /// The position in the rules table.
    pub rank: usize,
}

impl Kind {
    pub(super) fn message(self) -> &'static Message {
        schema::message(match self {
            Self::Cluster => "Cluster",
            Self::Pool => "NodePool",
        })
    }

    pub(super) fn rules(self) -> &'static [Rule] {
        match self {
            Self::Cluster => cluster_rules::RULES,
            Self::Pool => pool_rules::RULES,
        }
    }

    pub(super) fn fields(self) -> &'static Children {
        static CLUSTER: LazyLock<Children> = LazyLock::new(|| Kind::Cluster.grow());
        static POOL: LazyLock<Children> = LazyLock::new(|| Kind::Pool.grow());
        match self {
            Self::Cluster => &CLUSTER,
            Self::Pool => &POOL,
        }
    }

    pub(super) fn node(self, path: &str) -> Option<&'static Node> {
        let mut keys = path.split('.');
        let first = self.fields().get(keys.next()?)?;
        keys.try_fold(first, |node, key| node.children.get(key))
    }

    #[cfg(test)]
    pub(super) fn leaves(self) -> Vec<&'static Node> {
        self.fields().values().flat_map(Node::leaves).collect()
    }

    fn grow(self) -> Children {
        grow(self.rules(), self.message(), "", &Traits::default())
    }
}

impl Node {
    pub fn is_leaf(&self) -> bool {
        self.children.is_empty()
    }

    pub fn leaves(&'static self) -> Vec<&'static Self> {
        if self.is_leaf() { vec![self] } else { self.children.values().flat_map(Self::leaves).collect() }
    }
}

fn grow(rules: &[Rule], message: &'static Message, prefix: &str, inherited: &Traits) -> Children {
    let wildcard = format!("{prefix}*");
    let node = |name: &str, field: &'static Field| {
        let path = format!("{prefix}{name}");
        let mut traits = inherited.clone();
        // An output-only field is left out, unless a rule names it or a field below it.
        if field.output_only {
            traits.class = Some(Class::Excluded);
        }
        for pattern in [&wildcard, &path] {
            if let Some(rank) = rules.iter().position(|rule| rule.path == pattern) {
                traits.apply(&rules[rank], rank, &path, name);
            }
        }
        let is_branch = field.collection.is_none() && !field.fields().is_empty();
        let children =
            if is_branch { grow(rules, field.fields(), &format!("{path}."), &traits) } else { Children::new() };
        let settable = if is_branch { !children.is_empty() } else { traits.class != Some(Class::Excluded) };
        settable.then_some(Node { path, field, traits, children })
    };
    let only = rules.iter().find(|rule| prefix.strip_suffix('.') == Some(rule.path)).and_then(|rule| rule.only);
    let taken = message.iter().filter(|(name, _)| only.is_none_or(|only| only == **name));
    taken.filter_map(|(name, field)| Some((*name, node(name, field)?))).collect()
}

impl Traits {
    fn apply(&mut self, rule: &Rule, rank: usize, path: &str, name: &str) {
        self.compare = rule.compare.unwrap_or(self.compare);
        self.impact = rule.impact.unwrap_or(self.impact);
        self.absent = rule.absent;
        self.after_creation |= rule.after_creation;
        let Some(class) = rule.class else { return };
        self.class = Some(class);
        self.unit = match class {
            Class::Updated(method, request) => Some(Unit {
                path: path.to_owned(),
                method,
                request: request.replace('*', name),
                group: rule.group,
                rank,
            }),
            _ => None,
        };
    }
}
