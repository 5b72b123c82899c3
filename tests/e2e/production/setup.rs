//! `deploy/setup-project`, with a stand-in for gcloud.

use std::{fs, os::unix::fs::PermissionsExt, process::Command};

use gke_rig::Output;

use super::{Files, REPOSITORY};

/// Knows three projects. `acme-dev` has the role already, and all other calls are changes, which it records.
const GCLOUD: &str = r#"#!/bin/sh
case "$*" in
  'projects describe acme-ops '*) echo 100 ;;
  'projects describe acme-prod '*) echo 200 ;;
  'projects describe acme-dev '*) echo 300 ;;
  'iam roles describe gkeOperator --project=acme-dev '*) ;;
  *' describe '*) exit 1 ;;
  *) echo "gcloud $*" >>"$(dirname "$0")/changes" ;;
esac
"#;

/// What the script said, and the changes that it made.
fn setup(args: &str) -> (Output, String) {
    let files = Files::new();
    fs::set_permissions(files.write("gcloud", GCLOUD), fs::Permissions::from_mode(0o755)).unwrap();
    let changes = files.write("changes", "");
    let mut command = Command::new(format!("{REPOSITORY}/deploy/setup-project"));
    command.args(args.split_whitespace()).env_clear().env("PATH", format!("{}:/usr/bin:/bin", files.root()));
    (gke_rig::run(command, "").unwrap(), fs::read_to_string(changes).unwrap())
}

#[test]
fn a_dry_run_prints_the_very_changes_that_a_run_makes() {
    let args = "--host acme-ops --project=acme-prod";
    let (run, changes) = setup(args);
    run.success().unwrap();
    let member = "--member=principal://iam.googleapis.com/projects/100/locations/global/workloadIdentityPools/\
                  acme-ops.svc.id.goog/subject/ns/gke-operator/sa/gke-operator";
    let expected = format!(
        "gcloud services enable cloudresourcemanager.googleapis.com --project=acme-ops --quiet\n\
         gcloud services enable container.googleapis.com compute.googleapis.com iam.googleapis.com \
         cloudresourcemanager.googleapis.com --project=acme-prod --quiet\n\
         gcloud iam roles create gkeOperator --project=acme-prod --file={REPOSITORY}/deploy/iam-role.yaml --quiet\n\
         gcloud projects add-iam-policy-binding acme-prod {member} --role=projects/acme-prod/roles/gkeOperator \
         --condition=None --quiet\n\
         gcloud iam service-accounts add-iam-policy-binding 200-compute@developer.gserviceaccount.com {member} \
         --role=roles/iam.serviceAccountUser --condition=None --quiet\n"
    );
    assert_eq!(changes, expected);

    let (dry_run, changes) = setup(&format!("{args} --dry-run"));
    // The checkout's path may need quoting.
    assert_eq!((dry_run.success().unwrap().replace('\\', ""), &*changes), (expected, ""));
}

#[test]
fn every_shard_gets_every_role_in_every_project() {
    let (run, changes) = setup(
        "--host acme-ops --project acme-prod --project acme-dev --namespace ops --service-account a --service-account b \
         --nodes nodes@acme-ops.iam.gserviceaccount.com --verify",
    );
    run.success().unwrap();
    let count = |text: &str| changes.lines().filter(|line| line.contains(text)).count();
    // Two roles in two projects, and the nodes' account.
    assert_eq!([count("/ns/ops/sa/a "), count("/ns/ops/sa/b "), count("-compute@")], [5, 5, 0], "{changes}");
    assert_eq!([count("roles create"), count("roles update gkeOperator --project=acme-dev")], [3, 1], "{changes}");
}

#[test]
fn a_mistake_changes_nothing() {
    for (args, code, message) in [
        ("--host acme-ops --project acme-prod --project acme-typo", 1, "cannot read the project acme-typo"),
        ("--host acme-ops --project acme-prod --dryrun", 2, "cannot use '--dryrun'"),
        ("--host acme-ops --project --dry-run", 2, "--project takes a project's id"),
        ("--host acme-ops --project acme-prod --nodes", 2, "--nodes takes"),
        ("--project acme-prod", 2, "--host or --member"),
        ("--project acme-prod --member ops@acme.example", 2, "TYPE:ID"),
    ] {
        let (run, changes) = setup(args);
        assert!(
            run.status.code() == Some(code) && run.stderr.contains(message) && changes.is_empty(),
            "{args}: {run:?}"
        );
    }
}
