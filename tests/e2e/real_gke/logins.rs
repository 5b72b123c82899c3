//! The files that gcloud writes. Every address in them is the emulator's.

use std::{fs, path::Path};

use gke_emulator::{Config, Emulator, Grant};
use gke_rig::Output;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::command;
use crate::harness::{PROJECT, REGION, RUNTIME};

const ACCOUNT: &str = "gke@acme.iam.gserviceaccount.com";
/// A variable, its value below a temporary folder, and the file that it leads to.
const PLACES: [(&str, &str, &str); 3] = [
    ("GOOGLE_APPLICATION_CREDENTIALS", "login.json", "login.json"),
    ("HOME", "", ".config/gcloud/application_default_credentials.json"),
    ("CLOUDSDK_CONFIG", "gcloud", "gcloud/application_default_credentials.json"),
];

fn emulator() -> Emulator {
    let emulator = RUNTIME.block_on(Emulator::start(Config::default())).unwrap();
    emulator.gke().seed_cluster(PROJECT, REGION, json!({"name": "c"})).unwrap();
    emulator
}

fn export(emulator: &Emulator, (variable, value, file): (&str, &str, &str), login: &Value) -> Output {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join(file);
    fs::create_dir_all(file.parent().unwrap_or(Path::new("."))).unwrap();
    fs::write(file, login.to_string()).unwrap();
    let mut command = command(emulator.url(), &["export", "--project", PROJECT]);
    command.env_remove("GOOGLE_OAUTH_ACCESS_TOKEN").env(variable, folder.path().join(value));
    gke_rig::run(command, "").unwrap()
}

fn impersonating(emulator: &Emulator) -> Value {
    emulator.add_service_account(Grant::to(ACCOUNT));
    let url = format!("{}/v1/projects/-/serviceAccounts/{ACCOUNT}:generateAccessToken", emulator.url());
    json!({
        "type": "impersonated_service_account",
        "service_account_impersonation_url": url,
        "source_credentials": emulator.user_login(Grant::to("user")),
        "delegates": [],
    })
}

#[test]
fn a_users_login_and_an_impersonating_one_work_wherever_gcloud_puts_them() {
    let emulator = emulator();
    emulator.allow_impersonation("user", ACCOUNT);
    for (login, principal) in [(emulator.user_login(Grant::to("user")), "user"), (impersonating(&emulator), ACCOUNT)] {
        for place in PLACES {
            emulator.gke().clear_calls();
            export(&emulator, place, &login).success().unwrap();
            let principals: Vec<_> = emulator.gke().calls().iter().map(|call| call.principal.clone()).collect();
            assert_eq!(principals, [Some(principal.to_owned())], "{place:?}");
        }
    }
}

#[test]
fn a_file_that_does_not_log_in_is_an_error_and_no_other_identity_is_tried() {
    let emulator = emulator();
    for (login, cause) in [(impersonating(&emulator), "getAccessToken"), (json!({"type": "other"}), "type \"other\"")] {
        let Output { status, stderr, .. } = export(&emulator, PLACES[1], &login);
        assert!(!status.success() && stderr.contains(cause) && !stderr.contains("emulated-"), "{stderr}");
    }
    assert_eq!(emulator.gke().calls().len(), 0);
}
