//! New nodes that are not Ready.

use super::view::{Place, View, symptom};
use crate::model::evidence::{Symptom, SymptomKind};

pub fn unready(view: &View) -> Vec<Symptom> {
    let of_node = |Place { node, new_in, .. }: &Place| {
        let step = new_in.filter(|step| step.is_open())?;
        let is_young = node.since > view.now - view.scope.window;
        let kind = if is_young { SymptomKind::Starting } else { SymptomKind::Down };
        Some(symptom(node.id, kind, &format!("Node {}", node.name), node.unready.as_ref()?, Some(&*step.key)))
    };
    view.places.iter().filter(|place| !place.is_lost && !place.node.cordoned).filter_map(of_node).collect()
}
