//! A plan's steps as a graph, whose edges lead from each step to those that must be done first.

use super::{step::Step, wait::StepId};

/// Makes `later` wait for `earlier`, unless they would then wait for each other.
pub fn require(steps: &mut [Step], later: usize, earlier: usize) {
    let mut is_before = vec![false; steps.len()];
    visit(steps, earlier, &mut is_before, &mut Vec::new());
    if !is_before[later] {
        steps[later].after.push(StepId(earlier));
    }
}

/// The steps that `keep` picks, in their order, but with each one's prerequisites moved up before it.
pub fn sorted(steps: Vec<Step>, keep: impl Fn(usize) -> bool) -> Vec<Step> {
    let (mut order, mut seen) = (Vec::new(), vec![false; steps.len()]);
    for step in (0..steps.len()).filter(|step| keep(*step)) {
        visit(&steps, step, &mut seen, &mut order);
    }
    let mut places = vec![None; steps.len()];
    for (place, step) in order.into_iter().enumerate() {
        places[step] = Some(StepId(place));
    }
    let mut kept: Vec<_> = places.iter().zip(steps).filter_map(|(place, step)| Some(((*place)?, step))).collect();
    kept.sort_by_key(|(place, _)| *place);
    let renumbered = |step: Step| Step { after: step.after.iter().filter_map(|id| places[id.0]).collect(), ..step };
    kept.into_iter().map(|(_, step)| renumbered(step)).collect()
}

fn visit(steps: &[Step], step: usize, seen: &mut [bool], found: &mut Vec<usize>) {
    if !std::mem::replace(&mut seen[step], true) {
        for earlier in &steps[step].after {
            visit(steps, earlier.0, seen, found);
        }
        found.push(step);
    }
}
