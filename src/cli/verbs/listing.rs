//! Orders and refusals as text, with each that several clusters share said once.

use std::{collections::HashMap, io::Write};

use super::target::{ByCluster, Order};
use crate::{
    cli::style::{BOLD, DIM, inert, paint},
    text,
};

const SKIPPED_SHOWN: usize = 3;

/// `skipped` has a cluster's name, and why there is nothing to do.
pub fn show(output: &mut impl Write, orders: &ByCluster<Order>, skipped: Vec<(String, String)>) -> std::io::Result<()> {
    let labelled = |key, order: &Order| {
        order.label.as_ref().map_or_else(|| name(key), |label| format!("{} ({})", name(key), inert(label)))
    };
    for (lines, names) in grouped(orders.iter().map(|(key, order)| (labelled(key, order), &order.lines))) {
        let has_labels = orders.values().any(|order| order.label.is_some());
        writeln!(output, "{}", paint(BOLD, &if has_labels { names.join("\n") } else { names.join(", ") }))?;
        lines.iter().try_for_each(|line| {
            writeln!(output, "  {}{}", &line[..line.len() - line.trim_start().len()], inert(line))
        })?;
        writeln!(output)?;
    }
    for (reason, names) in grouped(skipped) {
        writeln!(output, "{}", paint(DIM, &format!("Skipped {}: {}.", listed(&names, SKIPPED_SHOWN), inert(&reason))))?;
    }
    Ok(())
}

/// Prints what could not be done for which cluster, and returns whether there was nothing.
pub fn report(failures: Vec<(String, String)>) -> bool {
    let groups = grouped(failures);
    for (cause, names) in &groups {
        eprintln!("error: {}: {}", text::list(names), inert(cause));
    }
    groups.is_empty()
}

pub fn name((namespace, name): &(String, String)) -> String {
    format!("{namespace}/{name}")
}

/// Each distinct value, in the order of first appearance, with the names that have it.
fn grouped<T: Clone + Eq + std::hash::Hash>(items: impl IntoIterator<Item = (String, T)>) -> Vec<(T, Vec<String>)> {
    let (mut groups, mut positions) = (Vec::new(), HashMap::new());
    for (name, value) in items {
        let position = *positions.entry(value.clone()).or_insert(groups.len());
        if position == groups.len() {
            groups.push((value, Vec::new()));
        }
        groups[position].1.push(name);
    }
    groups
}

fn listed(names: &[String], most: usize) -> String {
    let more = if names.len() > most { format!(" and {} more", names.len() - most) } else { String::new() };
    format!("{}{more}", text::list(names.iter().take(most)))
}
