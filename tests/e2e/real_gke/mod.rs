//! What real GKE answers and offers, and the logins that people really have.

mod answers;
mod conformance;
mod creation;
mod examples;
mod logins;
mod order;
mod recorded;

use std::process::Command;

use gke_emulator::{Config, Switch};

use crate::harness::{Plane, Scene};

/// A scene with the versions of October 2026, and these switches.
fn scene(switches: &[(Switch, bool)]) -> Scene {
    let mut config = Config::default();
    for (switch, on) in switches {
        config.switches.set(*switch, *on);
    }
    Scene::on(Plane::shared(), config)
}

/// The binary, with nothing of the developer's environment and every endpoint at `url`.
fn command(url: &str, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gke-operator"));
    command.env_clear().env("GOOGLE_OAUTH_ACCESS_TOKEN", gke_emulator::TOKEN).args(args);
    command.env("GKE_OPERATOR_GKE_ENDPOINT", url).env("GKE_OPERATOR_COMPUTE_ENDPOINT", url);
    command
}
