//! New nodes that are not Ready.

use super::scope::{Nodes, Role, symptom};
use crate::model::evidence::{Symptom, SymptomKind};

pub fn unready(nodes: &Nodes) -> Vec<Symptom> {
    let new = nodes.all.iter().filter(|(node, role)| *role == Role::New && !node.cordoned);
    let down = new.filter_map(|(node, _)| Some((node, node.unready.as_ref()?)));
    down.map(|(node, why)| symptom(node.id, SymptomKind::Starting, &format!("Node {}", node.name), why)).collect()
}
