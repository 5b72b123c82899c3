//! The commands that people run themselves.

mod doctor;
mod export;
mod fleet;
mod input;
mod plan;
mod secrets;
mod shell;
mod status;
mod verbs;

use std::process::Command;

use gke_emulator::{Config, Emulator, Grant};
use gke_rig::Output;
use serde_json::Value;

use crate::harness::{PROJECT, REGION, RUNTIME};

const READER: &str = "reader-token";

/// The binary with a token that can only read, and no Kubernetes.
fn command(endpoint: &str, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gke-operator"));
    command.env_clear().env("GOOGLE_OAUTH_ACCESS_TOKEN", READER).args(args);
    command.env("GKE_OPERATOR_RESOURCE_MANAGER_ENDPOINT", endpoint);
    command.env("GKE_OPERATOR_GKE_ENDPOINT", endpoint).env("GKE_OPERATOR_COMPUTE_ENDPOINT", endpoint);
    command
}

fn run(emulator: &Emulator, args: &[&str], stdin: &str) -> Output {
    emulator.gke().add_token(READER, Grant::to("reader").read_only());
    gke_rig::run(command(emulator.url(), args), stdin).unwrap()
}

fn emulator(clusters: &[Value]) -> Emulator {
    let emulator = RUNTIME.block_on(Emulator::start(Config::synthetic())).unwrap();
    emulator.gke().add_token(READER, Grant::to("reader").read_only());
    for cluster in clusters {
        emulator.gke().seed_cluster(PROJECT, REGION, cluster.clone()).unwrap();
    }
    emulator
}

fn documents(objects: &[Value]) -> String {
    objects.iter().map(Value::to_string).collect::<Vec<_>>().join("\n---\n")
}

/// Standard output, of a command that ended with `code`.
#[track_caller]
fn exiting(code: i32, output: Output) -> String {
    assert_eq!(output.status.code(), Some(code), "{}{}", output.stdout, output.stderr);
    output.stdout
}

/// Standard error, of a command that failed and printed nothing else.
#[track_caller]
fn refusal(Output { status, stdout, mut stderr }: Output) -> String {
    assert_eq!((status.code(), &*stdout), (Some(1), ""), "{stderr}");
    stderr.truncate(stderr.trim_end().len());
    stderr
}

#[test]
fn every_flag_has_its_variable_and_is_in_the_manual() {
    let (emulator, manual) = (emulator(&[]), include_str!("../../../docs/cli.md"));
    let verbs = ["approve", "rush", "hold", "release", "cancel", "rollback", "retry"];
    for subcommand in ["run", "plan", "check", "export", "status", "history", "doctor"].into_iter().chain(verbs) {
        let help = exiting(0, run(&emulator, &[subcommand, "--help"], ""));
        let options = help.lines().map(str::trim_start).filter(|line| line.starts_with('-'));
        let flags: Vec<_> = options.filter_map(|line| line.split("--").nth(1)?.split(' ').next()).collect();
        assert!(flags.len() > 3, "{help}");
        for flag in flags.into_iter().filter(|flag| *flag != "help") {
            let has_variable = help.contains(&format!("[env: GKE_OPERATOR_{}", flag.to_uppercase().replace('-', "_")));
            let shapes_an_order =
                verbs.contains(&subcommand) && !["namespace", "kubeconfig", "context"].contains(&flag);
            assert_eq!(has_variable, !shapes_an_order, "{subcommand} --{flag}");
            assert!(manual.contains(&format!("--{flag}")), "{flag}");
        }
    }
}
