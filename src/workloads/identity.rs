//! What pods and controllers alike are known by: their owner, their template, and whether they are GKE's.

use super::{objects::Metadata, selectors::quick_hash};
use crate::text;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Owner {
    pub kind: Box<str>,
    pub name: Box<str>,
    /// A hash of it.
    pub uid: u64,
}

/// Templates are stored by this, so its result must never change.
pub fn template<'a>(parts: impl IntoIterator<Item = &'a str>) -> u16 {
    let [.., high, low] = text::hash(parts).to_be_bytes();
    u16::from_be_bytes([high, low])
}

pub fn owner(metadata: &Metadata) -> Option<Owner> {
    let clip = |name: &str| text::clip(name, 253).into();
    metadata.controller().map(|owner| Owner {
        kind: clip(&owner.kind),
        name: clip(&owner.name),
        uid: quick_hash(&owner.uid),
    })
}

pub fn is_addon(metadata: &Metadata) -> bool {
    metadata.labels.contains_key("addonmanager.kubernetes.io/mode") || metadata.annotations.gke_component.is_some()
}
