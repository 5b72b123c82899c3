//! Golden plans. Each document in `fixtures` is one situation, and `snapshots` has what the planner makes of it.
//!
//! `INSTA_UPDATE=always cargo test --workspace --lib plan::tests` rewrites the snapshots; read the diff before committing.

mod fixture;
mod frozen;
mod render;

use std::collections::BTreeSet;

use self::fixture::{Fixture, files};
use crate::api::Action;

#[test]
fn each_fixture_gets_its_golden_plan() {
    for (file, fixtures) in files() {
        let plans: Vec<_> = fixtures.iter().map(render::golden).collect();
        insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
            insta::assert_snapshot!(file, plans.join("\n"));
        });
    }
}

#[test]
fn the_fixtures_have_every_kind_of_step() {
    let steps = files().into_iter().flat_map(|(_, fixtures)| fixtures).flat_map(|fixture| fixture.plan().plan.steps);
    let actions: BTreeSet<_> = steps.map(|step| step.action() as u8).collect();
    assert_eq!(actions.len(), Action::SetHaltLabel as usize + 1);
}

#[test]
fn an_estimate_goes_by_node_counts_surge_settings_and_how_many_pools_roll_at_once() {
    let estimate = |at_once: u32, a: &str| {
        let yaml = format!(
            "cluster: {{spec: {{version: '1.33', rollout: {{maxConcurrentPools: {at_once}}}}}}}\npools: {{a: {{}}, b: {{}}}}\n\
             live: {{currentMasterVersion: 1.32.7-gke.100, currentNodeCount: 32, nodePools: [{{name: a, {a}}}, {{name: b, initialNodeCount: 2}}]}}"
        );
        let fixture: Fixture = serde_saphyr::from_str(&yaml).unwrap();
        fixture.plan().report.cluster.plan.unwrap().estimated_duration.unwrap()
    };
    // Eight minutes for the control plane, and eight for the two nodes of pool b.
    assert_eq!(estimate(1, "initialNodeCount: 9"), "52m");
    assert_eq!(estimate(2, "initialNodeCount: 9"), "44m");
    assert_eq!(estimate(1, "initialNodeCount: 9, upgradeSettings: {maxSurge: 3, maxUnavailable: 1}"), "28m");
    assert_eq!(estimate(1, "initialNodeCount: 9, upgradeSettings: {strategy: BLUE_GREEN}"), "1h28m");
    assert_eq!(estimate(1, "initialNodeCount: 1, autoscaling: {enabled: true}"), "2h16m");
}
