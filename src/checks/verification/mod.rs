//! What a step has done to the workloads. A pod is judged by where it runs:
//!
//! - `failures`: it fails on a node that the step brought, and its like does not on the old ones.
//! - `moves` and `missing`: a drain took it, and it has not come back.
//! - `strikes`: it fails now and then on the new nodes, and never on the old.
//!
//! Each read updates the `baseline`, which holds the little that the next read cannot see for itself.

mod backends;
mod baseline;
mod begin;
mod daemon_sets;
mod drains;
mod failures;
mod first_format;
mod missing;
mod moves;
mod nodes;
mod queries;
mod rounds;
mod scope;
mod strikes;
mod templates;
#[cfg(test)]
mod tests;
mod view;
mod workload;

use std::collections::{BTreeMap, BTreeSet};

use self::{baseline::Table, view::View};
pub use self::{
    baseline::{forget_harm, forget_strikes, mark_harmed, note_retry},
    begin::begin,
    queries::{describe_value, is_symptom_of, out_of_bounds},
    scope::{Scope, Stage, StepScope},
};
use crate::{
    api::NotJudged,
    model::{
        evidence::{Baseline, Coverage, Round, Symptom},
        workloads::Snapshot,
    },
};

const MAX_NAMED: usize = 20;

pub struct Judgement {
    /// None of them has a time yet.
    pub symptoms: Vec<Symptom>,
    pub coverage: Coverage,
    /// By the step's key.
    pub rounds: Vec<(String, Round)>,
    /// A failure that comes and goes has come since the last read.
    pub has_new_strike: bool,
}

pub fn judge(baseline: &mut Baseline, snapshot: &Snapshot, scope: &Scope) -> Judgement {
    first_format::convert(baseline, snapshot, scope);
    let mut table = Table::unpack(baseline);
    let view = View::new(snapshot, &table, baseline, scope);
    let mut vanished = table.vanished(snapshot);
    let is_ignored =
        |name: &str| scope.ignored_namespaces.is_some_and(|ignored| ignored.contains(view::namespace_of(name)));
    vanished
        .extract_if(.., |workload| is_ignored(&workload.name))
        .for_each(|workload| drop(table.entries.remove(&workload.id)));

    let (mut symptoms, mut has_new_strike) = (nodes::unready(&view), false);
    let (mut judged, mut not_judged) = (BTreeSet::new(), BTreeMap::new());
    for workload in snapshot.workloads.iter().chain(&vanished) {
        let entry = table.entries.entry(workload.id).or_insert_with(|| begin::first_entry(&view, workload));
        let verdict = workload::judge(&view, workload, entry);
        match verdict.excuse {
            Some(excuse) if verdict.symptoms.is_empty() => drop(not_judged.insert(&*workload.name, excuse)),
            _ if verdict.is_touched => drop(judged.insert(&*workload.name)),
            _ => {}
        }
        has_new_strike |= verdict.has_new_strike;
        symptoms.extend(verdict.symptoms);
    }
    symptoms.extend(backends::down(&view, &mut table, |workload| not_judged.contains_key(&*workload.name)));
    symptoms.extend(drains::blocked(&view, &table));
    let rounds = rounds::of_steps(&view, &mut table);
    table.pack(baseline, snapshot, scope.now);

    let named = |(name, reason): (&&str, &&str)| NotJudged { object: (*name).to_owned(), reason: (*reason).to_owned() };
    let coverage = Coverage {
        judged: judged.iter().filter(|name| !not_judged.contains_key(*name)).count(),
        not_judged: not_judged.len(),
        named: not_judged.iter().take(MAX_NAMED).map(named).collect(),
    };
    Judgement { symptoms, coverage, rounds, has_new_strike }
}
