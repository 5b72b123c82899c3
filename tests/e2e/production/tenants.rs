//! `--tenants`.

use std::collections::BTreeSet;

use gke_emulator::{Config, Grant};
use serde_json::json;

use super::Files;
use crate::harness::{CLUSTER, Operator, Plane, Scene, cluster, eventually};

const RED: &str = "gke@red.iam.gserviceaccount.com";
const BLUE: &str = "gke@blue.iam.gserviceaccount.com";

#[test]
fn a_namespace_reaches_only_its_projects_and_only_as_its_own_account() {
    let plane = Plane::start();
    let [red, blue, unlisted] = [(); 3].map(|()| Scene::on(plane.clone(), Config::synthetic()));
    // Any of these may do anything in GKE, so only the operator keeps them apart.
    red.gke().add_token("own-token", Grant::to("operator"));
    red.emulator.add_service_account(Grant::to(RED));
    red.emulator.add_service_account(Grant::to(BLUE));
    red.emulator.allow_impersonation("operator", RED);
    let files = Files::new();
    let (reds, blues) = (&red.namespace, &blue.namespace);
    // As an editor on Windows saves it.
    let tenants = files.write(
        "tenants.yaml",
        format!(
            "\u{feff}- namespaces: [{reds}]\r\n  projects: [red, common]\r\n  impersonate: {RED}\r\n\
             - namespaces: [{blues}]\r\n  projects: [blue, common]\r\n  impersonate: {BLUE}\r\n\
             - namespaces: [{reds}]\r\n  projects: [sandbox]\r\n"
        ),
    );
    let _operator = Operator::start(&red, |command| {
        command.arg("--tenants").arg(&tenants).env("GOOGLE_OAUTH_ACCESS_TOKEN", "own-token");
    });
    let declare = |scene: &Scene, name, project| {
        scene.apply(&[cluster(name, json!({"project": project, "autopilot": {"enabled": true}}))]);
    };
    let allowed = [(&red, "r1", "red"), (&red, "r2", "common"), (&red, "own", "sandbox")];
    let allowed = [allowed.as_slice(), &[(&blue, "b1", "blue"), (&blue, "b2", "common")]].concat();
    for (scene, name, project) in &allowed {
        declare(scene, *name, *project);
    }
    declare(&red, "refused", "blue");
    declare(&unlisted, "refused", "red");

    let message = red.stalled(CLUSTER, "refused", "ProjectNotAllowed");
    assert_eq!(message, format!("--tenants does not give namespace {reds} the project blue"));
    unlisted.stalled(CLUSTER, "refused", "ProjectNotAllowed");
    // A tenant that cannot log in borrows nothing, not even in the project that it shares.
    red.ready(CLUSTER, "r2");
    let message = blue.reconciling(CLUSTER, "b2", "CredentialsRejected");
    assert!(message.contains("iam.serviceAccounts.getAccessToken"), "{message}");

    red.emulator.allow_impersonation("operator", BLUE);
    for (scene, name, _) in &allowed {
        scene.ready(CLUSTER, name);
    }
    red.gke().expire_tokens_of(RED);
    red.edit(CLUSTER, "r1", json!({"resourceLabels": {"team": "red"}}));
    red.ready(CLUSTER, "r1");
    // The drift poll lists each project.
    let polled = || red.gke().calls().iter().any(|call| call.path == "projects/blue/locations/-/clusters");
    eventually(polled, |polled| *polled);

    let gke = red.gke();
    let callers = |about: &str| -> BTreeSet<_> {
        let calls = gke.calls().iter().filter(|call| call.status != 401);
        let calls = calls.filter(|call| format!("{}/ {}", call.path, call.body).contains(about));
        calls.map(|call| call.principal.as_deref().unwrap()).collect()
    };
    for (account, project, shared) in [(RED, "red", "r2"), (BLUE, "blue", "b2")] {
        for about in [format!("projects/{project}/"), format!("/{shared}/"), format!("\"{shared}\"")] {
            assert_eq!(callers(&about), [account].into(), "{about}");
        }
    }
    assert_eq!(callers("projects/common/"), [RED, BLUE].into());
    assert_eq!(callers("projects/sandbox/"), ["operator"].into());
    assert_eq!(callers("refused"), [].into());
}

#[test]
fn an_empty_tenants_file_refuses_everything() {
    let (scene, files) = (Scene::new(), Files::new());
    let _operator = scene.operator(&["--tenants", files.write("tenants.yaml", "").to_str().unwrap()]);
    scene.apply(&[cluster("c", json!({}))]);

    scene.stalled(CLUSTER, "c", "ProjectNotAllowed");
    assert!(scene.gke().calls().is_empty());
}

#[test]
fn a_bad_tenants_file_stops_the_start_and_names_the_fault() {
    let (scene, files) = (Scene::new(), Files::new());
    let oversized = vec![b'#'; 5 << 20];
    let cases: [(&[u8], &str); 8] = [
        (b"- {namespaces: [a], projects: [p], impersonat: a@b}", "impersonat"),
        (b"- {namespaces: [a]}", "projects"),
        (b"- {namespaces: [a], projects: [p], impersonate: gke}", "not a service account's email"),
        (b"- {namespaces: [a], projects: [p], impersonate: }", "not a service account's email"),
        (b"- {namespaces: ['team-*'], projects: [p]}", "\"team-*\" is not the exact name"),
        (b"namespaces: [a]", "line 1"),
        (b"\xff\xfe-\0", "UTF-8"),
        (&oversized, "over the limit of 4 MiB"),
    ];
    for (content, fault) in cases {
        let path = files.write("tenants.yaml", content);
        let error = scene.refusal_to_run(&["--tenants", path.to_str().unwrap()]);
        assert!(error.contains(path.to_str().unwrap()) && error.contains(fault), "{fault}: {error}");
    }
    let error = scene.refusal_to_run(&["--tenants", &format!("{}/absent.yaml", files.root())]);
    assert!(error.contains("absent.yaml: No such file"), "{error}");
}
