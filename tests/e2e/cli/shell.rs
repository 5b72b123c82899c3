//! Completions, and the binary as a plugin of kubectl.

use std::process::Command;

use gke_rig::Program;
use serde_json::json;

use super::{emulator, exiting, refusal, run};
use crate::harness::{Scene, cluster};

#[test]
fn bash_completes_commands_and_flags() {
    let emulator = emulator(&[]);
    let script = exiting(0, run(&emulator, &["completions", "bash"], ""));
    let complete = |words: &str| {
        let call = r#"COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
            $(complete -p gke-operator | sed 's/.*-F \([^ ]*\).*/\1/') gke-operator "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"
            echo "${COMPREPLY[@]}""#;
        exiting(
            0,
            gke_rig::run(Command::new("bash"), &format!("{script}\nCOMP_WORDS=(gke-operator {words})\n{call}"))
                .unwrap(),
        )
    };

    assert_eq!((complete("roll"), complete("approve --des")), ("rollback\n".to_owned(), "--destroy\n".to_owned()));
    for shell in ["zsh", "fish"] {
        assert!(exiting(0, run(&emulator, &["completions", shell], "")).contains("rollback"));
    }
    assert!(refusal(run(&emulator, &["completions", "cmd"], "")).contains("possible values"));
}

#[test]
fn kubectl_runs_it_as_a_plugin() {
    let (scene, folder) = (Scene::new(), tempfile::tempdir().unwrap());
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_gke-operator"), folder.path().join("kubectl-gke")).unwrap();
    scene.apply(&[cluster("c", json!({}))]);
    let kubectl = |args: &[&str]| {
        let mut command = scene.plane.rig.command(Program::Kubectl).unwrap();
        command.env("PATH", folder.path()).arg("gke").args(args);
        gke_rig::run(command, "").unwrap()
    };

    assert!(exiting(0, kubectl(&["status", "-n", &scene.namespace])).starts_with(&format!("{}/c ", scene.namespace)));
    assert!(exiting(0, kubectl(&["hold", "--help"])).contains("Usage: kubectl gke hold "));
    assert!(refusal(kubectl(&["status", "--context", "absent"])).contains("absent"));
}
