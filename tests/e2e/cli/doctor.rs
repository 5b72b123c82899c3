//! `doctor` finds each fault, and its commands mend those that can be mended here.

use gke_emulator::{ALWAYS, ApiError, Calls, Config, Emulator, Fault, Grant, TOKEN};
use gke_rig::{ControlPlane, Output};

use super::{READER, command, emulator, exiting};
use crate::harness::{PROJECT, Plane, Scene};

fn doctor(emulator: &Emulator, token: &str, flags: &[&str]) -> Output {
    let mut command =
        command(emulator.url(), &["doctor", "--project", PROJECT, "--resource-manager-endpoint", emulator.url()]);
    command.env("GOOGLE_OAUTH_ACCESS_TOKEN", token).args(flags);
    gke_rig::run(command, "").unwrap()
}

#[test]
fn each_fault_in_google_comes_with_its_command() {
    let emulator = emulator(&[]);
    emulator.gke().add_token("stranger", Grant::to("stranger").in_projects(&["other"]));
    let mut reports = vec![
        ("all is well", exiting(0, doctor(&emulator, TOKEN, &[]))),
        ("an expired token", exiting(1, doctor(&emulator, "expired-secret", &[]))),
        ("a token that only reads", exiting(1, doctor(&emulator, READER, &["--member", "user:me@example.com"]))),
    ];
    assert!(
        exiting(1, doctor(&emulator, "stranger", &[])).contains("FAULT    The container API would not list clusters")
    );
    emulator.withhold_permission("container.clusters.delete");
    emulator.withhold_permission("container.pods.list");
    reports.push(("only optional permissions are missing", exiting(0, doctor(&emulator, TOKEN, &[]))));
    let off = ApiError::new(403, "Kubernetes Engine API has not been used in project 1234 before or it is disabled.");
    emulator.gke().inject(Calls::reads().path_ends_with("/clusters"), Fault::Error(off), ALWAYS);
    let disabled = exiting(1, doctor(&emulator, TOKEN, &[]));

    assert!(disabled.contains(" gcloud services enable container.googleapis.com --project 1234\n"), "{disabled}");
    let all =
        reports.iter().map(|(title, report)| format!("===== {title} =====\n{report}")).collect::<Vec<_>>().join("\n");
    assert!(!all.contains("expired-secret") && emulator.gke().writes().is_empty());
    insta::assert_snapshot!("google", all);
    assert!(doctor(&emulator, TOKEN, &["--member", "user:a;b"]).stderr.contains("must be an IAM member"));
}

#[test]
fn the_shipped_installation_has_no_fault_whoever_asks() {
    let scene = Scene::on(Plane::shared(), Config::synthetic());
    let askers = [
        (scene.plane.rig.kubeconfig(), "ServiceAccount gke-operator/gke-operator"),
        (&scene.plane.operator_kubeconfig, "The kubeconfig's user"),
    ];
    for (kubeconfig, who) in askers {
        let report = exiting(0, doctor(&scene.emulator, TOKEN, &["--kubeconfig", kubeconfig.to_str().unwrap()]));
        assert!(
            report.contains(&format!("{who} has the operator's rights")) && report.contains("with every field"),
            "{report}"
        );
    }
    assert!(
        exiting(1, doctor(&scene.emulator, TOKEN, &["--kubeconfig", "absent"])).contains("Kubernetes cannot be asked")
    );
}

#[test]
fn in_a_pod_the_remedy_for_a_missing_role_is_the_setup_script() {
    let scene = Scene::on(Plane::shared(), Config::synthetic());
    scene.emulator.withhold_permission("container.pods.list");
    let url = scene.emulator.url();
    let mut command = command(url, &["doctor", "--project", PROJECT, "--resource-manager-endpoint", url]);
    command.env("GOOGLE_OAUTH_ACCESS_TOKEN", TOKEN).env("KUBERNETES_SERVICE_HOST", "127.0.0.1");
    command.arg("--kubeconfig").arg(&scene.plane.operator_kubeconfig);
    let report = exiting(0, gke_rig::run(command, "").unwrap());
    assert!(report.contains("deploy/setup-project --host \"$HOST\" --project acme\n"), "{report}");
}

#[test]
fn its_commands_mend_a_bare_cluster_and_an_old_crd_is_a_fault() {
    let (emulator, rig) = (emulator(&[]), ControlPlane::start().unwrap());
    let kubectl = |args: &[&str], stdin: &str| drop(rig.kubectl(args, stdin).unwrap().success().unwrap());
    let examine = |flags: &[&str]| {
        doctor(&emulator, TOKEN, &[&["--kubeconfig", rig.kubeconfig().to_str().unwrap()], flags].concat())
    };
    kubectl(&["create", "namespace", "gke-operator"], "");
    let bare = exiting(1, examine(&[]));
    assert!(
        bare.contains("is not installed\n           gke-operator crds | kubectl apply --server-side -f -\n"),
        "{bare}"
    );
    kubectl(
        &["apply", "--server-side", "-f", "-"],
        &exiting(0, gke_rig::run(command(emulator.url(), &["crds"]), "").unwrap()),
    );
    kubectl(&["wait", "--for=condition=Established", "--timeout=120s", "crd", "--all"], "");
    kubectl(&["api-resources"], "");

    for flags in [&[][..], &["-n", "default", "--service-account", "gke-operator/shard"]] {
        let report = exiting(1, examine(flags));
        for arguments in report.lines().filter_map(|line| line.trim().strip_prefix("kubectl ")) {
            kubectl(&arguments.split(' ').collect::<Vec<_>>(), "");
        }
        crate::harness::eventually(|| examine(flags).stdout, |report| report.ends_with("0 faults, 0 warnings.\n"));
    }

    let field = "/spec/versions/0/schema/openAPIV3Schema/properties/status/properties/history";
    kubectl(
        &[
            "patch",
            "crd",
            "gkeclusters.gke-operator.dev",
            "--type=json",
            "-p",
            &format!(r#"[{{"op":"remove","path":"{field}"}}]"#),
        ],
        "",
    );
    assert!(exiting(1, examine(&[])).contains("is older than this release: it lacks status.history"));
}
