//! Converts the baseline of the first stored format, which listed the controllers that were well, ten bytes each.

use std::collections::HashMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use jiff::Timestamp;

use super::{
    baseline::{Entry, Table},
    scope::Scope,
};
use crate::model::{
    evidence::Baseline,
    workloads::{Snapshot, Workload},
};

pub fn convert(baseline: &mut Baseline, snapshot: &Snapshot, scope: &Scope) {
    let stored = std::mem::take(&mut baseline.first_format);
    let Some(packed) = stored.get("workloads").and_then(|packed| packed.as_str()) else { return };
    let bytes = BASE64_STANDARD.decode(packed).unwrap_or_default();
    // A hash of the uid, the replicas that were well, those of them in the pools that are drained, and the template.
    let row = |&[a, b, c, d, e, f, g, h, _, _]: &[u8; 10]| {
        (u32::from_be_bytes([a, b, c, d]), [[e, f], [g, h]].map(|count| usize::from(u16::from_be_bytes(count))))
    };
    let rows: HashMap<_, _> = bytes.as_chunks().0.iter().map(row).collect();
    let newest = stored.get("newest").and_then(serde_json::Value::as_i64).unwrap_or(0);

    let entry = |workload: &Workload| {
        let mut entry = Entry::default();
        for revision in &workload.revisions {
            let assumed = (baseline.is_partial && revision.created <= newest).then_some([1, 0]);
            let Some([well, drained]) = rows.get(&revision.controller).copied().or(assumed) else { continue };
            entry.templates.extend((well > 0).then_some(revision.template));
            (entry.size, entry.on_old) = (entry.size + well, entry.on_old + drained);
        }
        (workload.id, entry)
    };
    let table = Table {
        entries: snapshot.workloads.iter().map(entry).collect(),
        old_nodes: snapshot.nodes.iter().filter(|node| node.since <= newest).map(|node| node.boot).collect(),
        ..Table::default()
    };
    // What has happened since then is counted as after any other time in which nothing was seen.
    table.pack(baseline, snapshot, Timestamp::from_second(newest).unwrap_or(scope.now));
}
