//! `tools/conformance`, with the emulator in GKE's place.

use std::{
    fs,
    process::Command,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use gke_conformance::{Options, Recording, replay};
use gke_emulator::{
    BusyWording, Config, Durations, Emulator, Gke, Grant, OperationKind, Operations, Switch, Switches, TOKEN,
};
use serde_json::json;
use tempfile::TempDir;

use crate::harness::RUNTIME;

const PROJECT: &str = "scratch-4711";
const ZONE: &str = "us-central1-a";
/// No probe can bring these about.
const UNSEEN: [Switch; 2] = [Switch::AutoscalerRewritesInitialCount, Switch::FailedCreateKeepsProvisioning];
/// Each hides the others, and would keep the operator's own cancel from working.
const OF_CANCELS: [Switch; 3] = [Switch::RefuseCancel, Switch::CancelComesLate, Switch::ResumesCancelledRolls];

struct Run {
    emulator: Emulator,
    outcome: anyhow::Result<()>,
    printed: String,
    saved: Option<String>,
}

/// The pool's upgrade lasts until it is cancelled. Once `interrupts` holds, the run is interrupted, and its token
/// expires during the cleanup.
fn run(switches: Switches, answer: &str, interrupts: impl Fn(&mut Gke) -> bool) -> Run {
    let durations = Durations::uniform(Duration::from_millis(200))
        .with(OperationKind::CreateNodePool, Duration::from_secs(1))
        .with(OperationKind::UpdateCluster, Duration::from_secs(1));
    let emulator = RUNTIME.block_on(Emulator::start(Config { durations, switches, ..Config::default() })).unwrap();
    emulator.gke().seed_cluster(PROJECT, ZONE, json!({"name": "bystander"})).unwrap();
    emulator.gke().auto_update_cluster("bystander").unwrap();
    emulator.gke().hold(Operations::of(OperationKind::UpgradeNodes).on_pool("main"));
    let folder = TempDir::new().unwrap();
    let options = Options {
        project: PROJECT.to_owned(),
        zone: ZONE.to_owned(),
        output: folder.path().join("recording.json"),
        gke_endpoint: emulator.url().parse().unwrap(),
        compute_endpoint: emulator.url().parse().unwrap(),
        poll_interval: "100ms".parse().unwrap(),
    };
    let (interrupted, mut printed) = (Arc::new(AtomicBool::new(false)), Vec::new());
    emulator.gke().add_token("renewed", Grant::to("someone"));
    let operator = || {
        let token = if interrupted.load(Ordering::Relaxed) { "renewed" } else { TOKEN };
        let mut command = Command::new(env!("CARGO_BIN_EXE_gke-operator"));
        command.env_clear().env("GOOGLE_OAUTH_ACCESS_TOKEN", token).env("GKE_OPERATOR_IAM_ENDPOINT", emulator.url());
        command
    };
    let outcome = std::thread::scope(|scope| {
        let run = scope
            .spawn(|| gke_conformance::run(&options, &operator, &interrupted, &mut answer.as_bytes(), &mut printed));
        while !run.is_finished() {
            std::thread::sleep(Duration::from_millis(50));
            let mut gke = emulator.gke();
            if interrupted.fetch_or(interrupts(&mut gke), Ordering::Relaxed)
                && gke.operations().iter().any(|it| it.cancelled)
            {
                gke.revoke_token(TOKEN);
            }
            if gke.operations().iter().any(|operation| operation.cancelled) {
                gke.release();
            }
        }
        run.join().unwrap()
    });
    let saved = fs::read_to_string(&options.output).ok();
    Run { emulator, outcome, printed: String::from_utf8(printed).unwrap(), saved }
}

impl Run {
    #[track_caller]
    fn assert_only_the_bystander_is_left(&self) {
        let gke = self.emulator.gke();
        assert_eq!(gke.clusters().map(|cluster| cluster.name.short()).collect::<Vec<_>>(), ["bystander"]);
    }

    /// The recording of a whole run, which has found these switches but for `unseen`.
    #[track_caller]
    fn recording(&self, switches: &Switches, unseen: &[Switch]) -> Recording {
        assert!(self.outcome.is_ok(), "{:?}\n{}", self.outcome, self.printed);
        self.assert_only_the_bystander_is_left();
        let recording: Recording = serde_json::from_str(self.saved.as_ref().unwrap()).unwrap();
        for switch in Switch::ALL {
            let expected = (!unseen.contains(&switch)).then(|| switches.is_on(switch).to_string());
            assert_eq!(
                recording.switches.get(&format!("{switch:?}")),
                expected.as_ref(),
                "{switch:?}\n{}",
                self.printed
            );
        }
        let replayed = replay(&recording).unwrap();
        assert!(replayed.compared > 50 && replayed.differences.is_empty(), "{}", replayed.differences.join("\n"));
        recording
    }
}

#[test]
fn a_run_agrees_with_the_emulator_and_leaves_a_scrubbed_recording_that_replays() {
    let run = run(Switches::default(), PROJECT, |_| false);
    let mut recording = run.recording(&Switches::default(), &UNSEEN);
    println!("{}", run.printed);
    assert_eq!(run.printed.matches("agrees").count(), Switch::ALL.len() - UNSEEN.len() + 3, "{}", run.printed);

    let saved = run.saved.unwrap();
    assert!(saved.contains("/projects/${projectNumber}/"));
    for secret in [PROJECT, TOKEN, "bystander", "203.0.113.", "LS0tLS1CRUdJTi", ".gke.goog"] {
        assert!(!saved.contains(secret), "{secret}");
    }
    recording.switches.insert("PackagesNeedPrometheus".to_owned(), "false".to_owned());
    assert!(!replay(&recording).unwrap().differences.is_empty());
}

#[test]
fn a_gke_that_differs_in_every_assumption_is_reported_as_such() {
    let mut switches = Switches::default();
    for switch in Switch::ALL
        .into_iter()
        .filter(|switch| *switch != Switch::CancellationIsAnError && !OF_CANCELS.contains(switch))
    {
        switches.set(switch, !switches.is_on(switch));
    }
    (switches.busy_wording, switches.operation_cap, switches.longest_pool_name) = (BusyWording::PleaseWait, 3, 40);
    let run = run(switches.clone(), PROJECT, |_| false);
    run.recording(&switches, &UNSEEN);
    for row in ["DIFFERS: PleaseWait", "DIFFERS: 3", "DIFFERS: 40"] {
        assert!(run.printed.contains(row), "{}", run.printed);
    }
}

#[test]
fn each_way_in_which_a_cancel_may_not_pause_is_reported() {
    for switch in OF_CANCELS {
        let run = run(Switches::default(), PROJECT, |gke| {
            let has_begun = gke.operations().iter().any(|it| it.pool.as_deref() == Some("paused"));
            gke.config.switches.set(switch, has_begun);
            gke.operations()
                .iter()
                .any(|it| it.kind == OperationKind::DeleteNodePool && it.pool.as_deref() == Some("paused"))
        });
        let differing: Vec<_> = run.printed.lines().filter(|row| row.contains("DIFFERS")).collect();
        assert!(matches!(differing[..], [row] if row.starts_with(&format!("{switch:?}"))), "{}", run.printed);
    }
}

#[test]
fn an_interrupted_run_cancels_the_roll_and_deletes_its_cluster_though_its_token_expires() {
    let run = run(Switches::default(), PROJECT, |gke| gke.operations().iter().any(|it| it.replaces_nodes));
    assert_eq!(run.outcome.as_ref().unwrap_err().to_string(), "interrupted");
    run.assert_only_the_bystander_is_left();
    assert!(run.printed.contains("not seen: the run ended early") && run.saved.is_some());
}

#[test]
fn nothing_is_called_without_consent() {
    for answer in ["", "yes\n"] {
        let run = run(Switches::default(), answer, |_| false);
        assert!(run.outcome.is_err() && run.printed.contains("US dollar") && run.saved.is_none());
        assert_eq!(run.emulator.gke().calls().len(), 0);
    }
}
