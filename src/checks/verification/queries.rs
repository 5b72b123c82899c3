//! PromQL queries against their bounds.

use super::view::symptom;
use crate::{
    api::Query,
    model::evidence::{Symptom, SymptomKind},
    text,
};

/// `samples` is the lowest and the highest.
pub fn out_of_bounds(query: &Query, (lowest, highest): (f64, f64)) -> Option<Symptom> {
    let above = query.max.filter(|max| highest > *max).map(|max| format!("{} is above {max}", short(highest)));
    let below = query.min.filter(|min| lowest < *min).map(|min| format!("{} is below {min}", short(lowest)));
    Some(symptom(text::hash([&*object(query)]), SymptomKind::Query, &object(query), &above.or(below)?, None))
}

pub fn is_symptom_of(query: &Query, symptom: &Symptom) -> bool {
    symptom.kind == SymptomKind::Query && symptom.object == object(query)
}

fn object(query: &Query) -> String {
    format!("query {}", query.name)
}

pub fn describe_value((lowest, highest): (f64, f64)) -> String {
    if lowest < highest { format!("{} to {}", short(lowest), short(highest)) } else { short(lowest) }
}

fn short(value: f64) -> String {
    Some(value.to_string()).filter(|plain| plain.len() <= 12).unwrap_or_else(|| format!("{value:.4e}"))
}
