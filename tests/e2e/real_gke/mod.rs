//! What real GKE answers and offers, and the logins that people really have.

mod conformance;
mod examples;
mod logins;
mod recorded;

use std::process::Command;

/// The binary, with nothing of the developer's environment and every endpoint at `url`.
fn command(url: &str, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gke-operator"));
    command.env_clear().env("GOOGLE_OAUTH_ACCESS_TOKEN", gke_emulator::TOKEN).args(args);
    command.env("GKE_OPERATOR_GKE_ENDPOINT", url).env("GKE_OPERATOR_COMPUTE_ENDPOINT", url);
    command
}
