//! Notices a status that someone else has written, as a restore from a backup does.

use std::collections::{BTreeMap, BTreeSet};

use super::cached_object::Key;
use crate::settings::Kind;

#[derive(Default)]
pub struct Overwrites {
    /// A watch may show our own write before its answer does.
    being_written: BTreeSet<(Kind, Key)>,
    /// The objects that were overwritten in this interval, and whether more than once.
    recent: BTreeMap<(Kind, Key), bool>,
}

impl Overwrites {
    pub fn set_writing(&mut self, object: (Kind, Key), writing: bool) {
        if writing {
            self.being_written.insert(object);
        } else {
            self.being_written.remove(&object);
        }
    }

    pub fn is_writing(&self, kind: Kind, key: &Key) -> bool {
        self.being_written.contains(&(kind, key.clone()))
    }

    /// Returns whether to reconcile at once. Repeats wait, or two operators would answer each other without a pause.
    pub fn note(&mut self, kind: Kind, key: &Key) -> bool {
        !*self.recent.entry((kind, key.clone())).and_modify(|repeated| *repeated = true).or_default()
    }

    /// Ends the interval, and returns the objects whose reconcile was put off.
    pub fn take_deferred(&mut self) -> Vec<(Kind, Key)> {
        std::mem::take(&mut self.recent).into_iter().filter(|(_, repeated)| *repeated).map(|(item, _)| item).collect()
    }
}
