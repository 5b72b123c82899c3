//! Terraform creates the fleet of the `hundred` scenario, and checks it for drift.

use std::{
    env,
    fs::{self, File},
    path::{Path, PathBuf},
    process::Command,
    time::Instant,
};

use gke_emulator::Emulator;

use crate::{
    fleet::POOLS,
    harness::RUNTIME,
    measure::{SHORT_OPERATION, Table, empty_folder, method, operations_of, scaled, seconds, tally},
};

pub const DEFAULT_PARALLELISM: usize = 10;
/// As many as there are pools, so that nothing ever waits for a turn.
pub const HIGH_PARALLELISM: usize = 300;

/// Where `tests/emulator/terraform/run` installs Terraform and its provider.
fn prefix() -> PathBuf {
    let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let cache = cache.unwrap_or_else(|| env::home_dir().unwrap_or_default().join(".cache"));
    env::var_os("TERRAFORM_PREFIX").map_or_else(|| cache.join("gke-operator/terraform"), PathBuf::from)
}

pub fn run(parallelism: usize) {
    let (clusters, prefix) = (scaled(100), prefix());
    let mut table = Table::new(format!("Terraform, {clusters} clusters, parallelism {parallelism}"));
    if !prefix.join("bin/terraform").exists() {
        return table.row("Skipped", "set TERRAFORM_PREFIX, or install it with `tests/emulator/terraform/run`");
    }
    let emulator = RUNTIME.block_on(Emulator::start(operations_of(SHORT_OPERATION))).unwrap();
    let folder = empty_folder(&format!("terraform-{parallelism}"));
    fs::write(folder.join("main.tf"), include_str!("fleet.tf")).unwrap();

    let terraform = |table: &Table, args: &[&str]| {
        emulator.gke().clear_calls();
        let mut command = command(&prefix, &folder, emulator.url());
        command.args(args).env("TF_VAR_clusters", clusters.to_string());
        let (began, mut process) = (Instant::now(), gke_rig::spawn(command).unwrap());
        // It has no other measure of progress than its resources, and the last count stands for its exit.
        let goal = clusters * (1 + POOLS) + 1;
        table.wait(&format!("resources, in terraform {}", args[0]), goal, || {
            if process.try_wait().unwrap().is_some() {
                return goal;
            }
            let gke = emulator.gke();
            gke.clusters().map(|it| 1 + it.pools.iter().filter(|it| it.name != "default-pool").count()).sum()
        });
        assert!(process.wait().unwrap().success(), "terraform {} failed; see {}/log", args[0], folder.display());
        began.elapsed()
    };
    terraform(&table, &["init", &format!("-plugin-dir={}", prefix.join("plugins").display())]);
    for (phase, args) in [("Create", ["apply", "-auto-approve"]), ("Check for drift", ["plan", "-detailed-exitcode"])] {
        let took = terraform(&table, &[args[0], args[1], &format!("-parallelism={parallelism}")]);
        table.row(&format!("{phase}: time"), seconds(took));
        table.row(&format!("{phase}: Google calls"), tally(emulator.gke().calls().iter().map(method)));
    }
}

fn command(prefix: &Path, folder: &Path, url: &str) -> Command {
    let log = File::create(folder.join("log")).unwrap();
    let mut command = Command::new(prefix.join("bin/terraform"));
    command.current_dir(folder).stdout(log.try_clone().unwrap()).stderr(log).env_clear().env("HOME", folder);
    // The emulator refuses to act as a proxy, so nothing leaves loopback.
    command.envs([("HTTPS_PROXY", url), ("HTTP_PROXY", url), ("NO_PROXY", "127.0.0.1")]);
    command.envs([("CHECKPOINT_DISABLE", "1"), ("TF_IN_AUTOMATION", "1"), ("TF_INPUT", "0")]);
    command.envs([("TF_VAR_url", url), ("TF_VAR_token", gke_emulator::TOKEN)]);
    command
}
