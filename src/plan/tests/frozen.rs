//! Digests that users have stored in Git, in status or in GKE. None of these values may ever change.

use std::collections::BTreeSet;

use serde_json::json;

use super::fixture::{Fixture, files};
use crate::{
    model::Installation,
    plan::{Plan, Step},
};

fn plan(yaml: &str) -> Plan {
    serde_saphyr::from_str::<Fixture>(yaml).unwrap().plan().plan
}

#[test]
fn the_owner_label_never_changes() {
    let long = "n".repeat(63);
    let labels =
        [("", "platform", "prod"), ("blue", "platform", "prod"), ("", "team-a", "eu.prod"), ("", &long, "prod")].map(
            |(instance, namespace, name)| {
                Installation { instance: instance.to_owned(), ..Installation::default() }.owner(namespace, name)
            },
        );
    assert_eq!(
        labels,
        [
            "platform_prod_ec709576ae03",
            "platform_prod_71de3b93bed5",
            "team-a_eu-prod_f588e4b047bf",
            &format!("{}_fc7d4929d7d0", &long[..50])
        ]
    );
}

#[test]
fn plan_ids_and_the_parts_that_approvals_name_never_change() {
    let live = "live: {currentMasterVersion: 1.32.7-gke.100, nodePools: [{name: a, config: {machineType: e2-medium}}]}";
    let digests = [
        "cluster: {spec: {version: '1.33'}}\npools: {a: {}}",
        "pools: {a: {spec: {config: {machineType: n2-standard-4}}}}",
        "cluster: {spec: {resourceLabels: {team: x}}}",
        "cluster: {spec: {deletionPolicy: Delete}, deleted: '2030-01-07T11:00:00Z'}",
        "pools: {a: {spec: {deletionPolicy: Delete}, deleted: '2030-01-07T11:00:00Z'}}",
        "pools: {a: {spec: {replacement: CreateBeforeDelete, config: {spot: true}}}}\nsizes: {a: 2}",
    ]
    .map(|objects| {
        let plan = plan(&format!("{objects}\n{live}"));
        let parts: Vec<_> = plan.steps.iter().flat_map(|step| step.parts.clone()).collect();
        format!("{} {}", plan.id, parts.join(" "))
    });
    assert_eq!(
        digests,
        [
            "p40e3cf2d787 4c5fba88ac37 83718f053f1c",
            "pca2d4848bb6 68928b83f350",
            "p0149f248648 86a7c393e7a8",
            "p3654cd6d1a7 4f197971b598",
            "pf90f5d0f464 323d856ab873 da7708569221",
            "p0c98bc9979b b0d09cebe58f 323d856ab873 ffb8ffb92ec3"
        ]
    );
}

#[test]
fn the_names_of_replacement_pools_never_change() {
    let names = [
        ("general", "{config: {spot: true}}"),
        ("general", "{config: {serviceAccount: nodes@p.iam.gserviceaccount.com, oauthScopes: [b, a]}}"),
        (
            "general",
            "{maxPodsConstraint: {maxPodsPerNode: 32}, config: {shieldedInstanceConfig: {enableSecureBoot: true}}}",
        ),
        ("a-name-that-is-longer-than-the-stem", "{config: {spot: true}}"),
    ]
    .map(|(name, settings)| {
        let spec = settings.replacen('{', "{replacement: CreateBeforeDelete, ", 1);
        let live = format!("live: {{currentMasterVersion: 1.32.7-gke.100, nodePools: [{{name: {name}}}]}}");
        plan(&format!("pools: {{{name}: {{spec: {spec}}}}}\nsizes: {{{name}: 1}}\n{live}")).steps[0]
            .pool
            .clone()
            .unwrap()
    });
    assert_eq!(
        names,
        ["general-bf9a329bf2", "general-0373bfb64c", "general-78b5bd04cd", "a-name-that-is-longer-than-t-bf9a391652"]
    );
}

/// Stored attempts and approvals name these digests, and plan ids hash `from`. Add lines to the snapshot; change none.
#[test]
fn every_kind_of_step_keeps_its_digest_and_its_sides() {
    let steps = files().into_iter().flat_map(|(_, fixtures)| fixtures).flat_map(|fixture| fixture.plan().plan.steps);
    let line = |step: Step| {
        let pool = step.pool.as_deref().unwrap_or_default();
        format!("{} {pool} {:?} {:?} {}\n", json!(step.action()), step.sides().0, step.sides().1, step.parts.join(" "))
    };
    let lines: BTreeSet<_> = steps.map(line).collect();
    insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!("digests", String::from_iter(lines));
    });
}
