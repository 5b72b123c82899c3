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
  'iam service-accounts describe existing@'*) ;;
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
    assert!(run.stderr.contains("annotate --overwrite serviceaccount gke-operator iam.gke.io/gcp-service-account="));
    run.success().unwrap();
    let account = "gke-operator@acme-ops.iam.gserviceaccount.com";
    let member = format!("--member=serviceAccount:{account}");
    let expected = format!(
        "gcloud services enable iam.googleapis.com iamcredentials.googleapis.com cloudresourcemanager.googleapis.com \
         --project=acme-ops --quiet\n\
         gcloud iam service-accounts create gke-operator --project=acme-ops --display-name=gke-operator --quiet\n\
         gcloud iam service-accounts add-iam-policy-binding {account} --project=acme-ops \
         --member=serviceAccount:acme-ops.svc.id.goog[gke-operator/gke-operator] --role=roles/iam.workloadIdentityUser \
         --condition=None --quiet\n\
         gcloud services enable container.googleapis.com compute.googleapis.com iam.googleapis.com \
         cloudresourcemanager.googleapis.com monitoring.googleapis.com --project=acme-prod --quiet\n\
         gcloud iam roles create gkeOperator --project=acme-prod --file={REPOSITORY}/deploy/iam-role.yaml --quiet\n\
         gcloud projects add-iam-policy-binding acme-prod {member} --role=projects/acme-prod/roles/gkeOperator \
         --condition=None --quiet\n\
         gcloud iam roles create gkeOperatorVerify --project=acme-prod --file={REPOSITORY}/deploy/verify/iam-role.yaml \
         --quiet\n\
         gcloud projects add-iam-policy-binding acme-prod {member} --role=projects/acme-prod/roles/gkeOperatorVerify \
         --condition=None --quiet\n\
         gcloud iam service-accounts add-iam-policy-binding 200-compute@developer.gserviceaccount.com --project=acme-prod \
         {member} --role=roles/iam.serviceAccountUser --condition=None --quiet\n"
    );
    assert_eq!(changes, expected);

    let (dry_run, changes) = setup(&format!("{args} --dry-run"));
    // The checkout's path may need quoting.
    assert_eq!((dry_run.success().unwrap().replace('\\', ""), &*changes), (expected, ""));
}

#[test]
fn every_shard_acts_as_one_account_that_has_every_role_in_every_project() {
    let (run, changes) = setup(
        "--host acme-ops --project acme-prod --project acme-dev --namespace ops --service-account a --service-account b \
         --nodes nodes@acme-vms.iam.gserviceaccount.com --google-account existing",
    );
    run.success().unwrap();
    let count = |text: &str| changes.lines().filter(|line| line.contains(text)).count();
    assert_eq!(
        [count("[ops/a]"), count("[ops/b]"), count("-compute@"), count("accounts create")],
        [1, 1, 0, 0],
        "{changes}"
    );
    // Two roles in two projects, and the nodes' account, which is in a project of its own.
    assert_eq!([count("--member=serviceAccount:existing@"), count("--project=acme-vms")], [5, 1], "{changes}");
    assert_eq!([count("roles create"), count("roles update gkeOperator --project=acme-dev")], [3, 1], "{changes}");
}

#[test]
fn installations_in_different_namespaces_get_different_accounts() {
    let long = "a-namespace-with-a-very-long-name";
    let accounts = ["team-a", "team-b", &format!("{long}-1"), &format!("{long}-2")].map(|namespace| {
        let (_, changes) = setup(&format!("--host acme-ops --project acme-prod --namespace {namespace}"));
        changes.split("service-accounts create ").nth(1).unwrap().split(' ').next().unwrap().to_owned()
    });
    assert_eq!(accounts[..2], ["gke-op-team-a", "gke-op-team-b"]);
    assert!(accounts[2] != accounts[3] && accounts[2].len() <= 30, "{accounts:?}");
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
