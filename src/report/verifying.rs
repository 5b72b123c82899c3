//! How a verification is going, in words.

use crate::{
    model::{Observed, evidence::SymptomKind},
    plan::memory::{Progress, Verification},
    text,
};

/// Such as `Verifying "upgrade pool a to …", 2/3 nodes. Down for 40s: …`.
pub fn progress(record: &Verification, observed: &Observed) -> String {
    let steps = record.summaries();
    let rolling = record.open_steps().filter(|step| step.progress == Progress::Running);
    let nodes = rolling.filter_map(|step| observed.roll_of(step.pool.as_ref()?)?.progress.as_ref());
    let mut sentences = vec![text::list([format!("Verifying \"{steps}\"")].iter().chain(nodes))];
    for (is_drain, words) in [(false, "Down"), (true, "Blocking a drain")] {
        let longest = record.symptoms.iter().find(|symptom| (symptom.kind == SymptomKind::BlockedDrain) == is_drain);
        sentences.extend(
            longest.map(|symptom| {
                format!("{words} for {}s: {} ({})", symptom.millis / 1000, symptom.object, symptom.reason)
            }),
        );
    }
    sentences.extend(record.quiet_millis.map(|quiet| format!("All has been well for {}s", quiet / 1000)));
    sentences.join(". ")
}
