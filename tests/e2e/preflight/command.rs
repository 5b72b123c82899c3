//! What `gke-operator check` prints, and how it exits.

use gke_emulator::{Calls, Fault, Grant};
use gke_rig::Port;
use serde_json::json;

use super::{
    apps::app,
    site::{Site, budget, node},
};
use crate::harness::{cluster, eventually};

fn plain(name: &str, version: &str) -> serde_json::Value {
    json!({"name": name, "currentMasterVersion": version, "nodePools": [{"name": "a", "initialNodeCount": 2}]})
}

#[test]
fn what_blocks_leads_like_findings_are_grouped_and_an_unreachable_cluster_stops_no_other() {
    let (site, nobody) = (Site::new(), Port::reserve().unwrap());
    site.give_address("newest");
    site.gke().set_address("away", &nobody.address().to_string(), "");
    site.seed(plain("c", "1.32"));
    site.seed(json!({"name": "newest", "currentMasterVersion": "1.35"}));
    site.seed(plain("away", "1.33"));
    site.plant(&[node("a1", json!({})), budget("db", "db", json!({"minAvailable": 1}))]);
    let names: Vec<_> = (0..21).map(|index| format!("tool-{index:02}")).chain(["db".to_owned()]).collect();
    site.deploy(&names.iter().map(|name| app(name, &["a1"]).serving()).collect::<Vec<_>>());

    let mut shown = Vec::new();
    for format in ["text", "markdown"] {
        let output = site.check(&["-o", format]);
        assert_eq!((output.status.code(), &*output.stderr), (Some(1), ""));
        let steady =
            |line: &str| line.split_once(" at 127.0.0.1").map_or(line.to_owned(), |(start, _)| format!("{start} at …"));
        shown.extend(output.stdout.replace(&site.namespace, "shop").lines().map(steady));
    }
    insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!("check", shown.join("\n"));
    });
    assert_eq!(
        ["c", "newest", "absent"].map(|name| site.check(&["--cluster", name]).status.code()),
        [2, 0, 1].map(Some)
    );
    assert_eq!(site.check(&["--cluster", "newest"]).stdout.lines().count(), 1);
    assert_eq!(site.check(&["--cluster", "c", "--accept", "BlockingBudget=other/db"]).status.code(), Some(2));
    assert_eq!(site.check(&["--cluster", "c", "--accept", "BlockingBudget"]).status.code(), Some(0));
    assert!(site.check(&["--accept", "Budget"]).stderr.contains("must be one of BlockingBudget, "));
    site.gke().seed_cluster("second", "us-east4", json!({"name": "newest"})).unwrap();
    let both = site.check(&["--project", "second", "--cluster", "newest"]).stdout;
    assert!(both.starts_with("2 clusters") && both.contains("second/us-east4/newest"), "{both}");
    assert_eq!(site.writes(), [""; 0]);
    let ours = site.plane.rig.audit().unwrap().into_iter().filter(|entry| entry.user.ends_with(":google"));
    assert!(ours.map(|entry| entry.verb).all(|verb| ["list", "get", "watch"].contains(&&*verb)));
}

#[test]
fn a_blocking_check_that_lacks_its_source_holds_the_path_that_it_bears_on_until_it_is_accepted() {
    let mut site = Site::new();
    site.seed(plain("c", "1.31"));
    site.plant(&[node("a1", json!({}))]);
    site.deploy(&[app("db", &["a1"]).claiming("data")]);
    let resources = "--resource=nodes,pods,deployments,replicasets,statefulsets,daemonsets,jobs,poddisruptionbudgets,validatingwebhookconfigurations,mutatingwebhookconfigurations";
    site.kubectl_here(&["create", "clusterrole", "least", "--verb=list", resources]);
    site.token = site.plane.rig.token_with_role("least", "least").unwrap();
    site.gke().add_token(&site.token, Grant::to("reader").read_only());

    // With no list of Services, any workload may have callers.
    let warnings = ["Warning SingleReplica db", "Warning DormantChange cluster/c"];
    assert_eq!(site.findings("1.32"), [&["Blocking RemovedApi cluster/c"], &warnings[..]].concat());
    let output = site.check(&["--to=1.32"]);
    assert!(output.status.code() == Some(1) && output.stdout.contains("cannot get /metrics"), "{output:?}");
    assert!(site.check(&["--to=1.32", "--accept=RemovedApi=cluster/c"]).status.success());

    site.gke().patch_cluster("c", json!({"currentMasterVersion": crate::steps::V32})).unwrap();
    assert_eq!(site.findings("1.33"), warnings);
    site.gke().inject(Calls::reads().path_contains("/regions/"), Fault::Status(403), u32::MAX);
    assert_eq!(site.findings("1.33")[0], "Blocking NoRoom nodePool/a");
    assert_eq!(site.check(&["--to=1.33"]).status.code(), Some(1));
}

#[test]
fn doctor_reads_each_cluster_and_names_the_cause_of_a_refusal() {
    let site = Site::new();
    site.seed(json!({"resourceLabels": {"gke-operator-owner": "ours"}}));
    let no_rights = site.plane.rig.token_with_role("stranger", "gke-operator-view").unwrap();
    site.gke().add_token(&no_rights, gke_emulator::Grant::to("stranger"));
    for (token, code, text) in [
        (&*site.token, 0, "ok       Cluster us-east4-a/c can be read"),
        (
            gke_emulator::TOKEN,
            1,
            "401: Unauthorized. A pod's bare Workload Identity principal cannot call another cluster",
        ),
        (&no_rights, 1, "403: nodes is forbidden"),
    ] {
        let mut command = site.command();
        command.env("GOOGLE_OAUTH_ACCESS_TOKEN", token).env_remove("KUBECONFIG").args(["doctor", "--project", "acme"]);
        let output = gke_rig::run(command, "").unwrap();
        assert!(output.status.code() == Some(code) && output.stdout.contains(text), "{output:?}");
    }

    let examine = |spec| {
        site.apply(&[cluster("c", spec)]);
        let mut command = site.command();
        command.env("GOOGLE_OAUTH_ACCESS_TOKEN", &no_rights).args([
            "doctor",
            "--project",
            "acme",
            "-n",
            &site.namespace,
        ]);
        gke_rig::run(command, "").unwrap().stdout
    };
    eventually(
        || examine(json!({"location": "us-east4-a"})),
        |report| report.contains("skipped  Cluster us-east4-a/c, whose GkeCluster turns off both checks"),
    );
    eventually(
        || examine(json!({"location": "us-east4-a", "rollout": {"verify": {"enabled": true}}})),
        |report| report.contains("FAULT    Cluster us-east4-a/c cannot be read"),
    );
}
