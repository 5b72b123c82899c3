//! What is found in a healthy cluster of 24 public projects. `../shared/workloads/README.md` says what is right for each.

use serde_json::{Value, json};

use super::summarise;
use crate::{
    harness::{CLUSTER, PROJECT, eventually},
    verification::corpus,
};

const LOST_DATA: [&str; 5] =
    ["bank/accounts-db", "bank/ledger-db", "boutique/redis-cart", "monitoring/grafana", "monitoring/prometheus-k8s"];
const LONE_INGRESS: &str = "ingress-nginx/ingress-nginx-controller";

fn expected() -> Vec<String> {
    let boutique = "frontend adservice cartservice checkoutservice currencyservice emailservice paymentservice \
        productcatalogservice recommendationservice shippingservice";
    let bank = "frontend balancereader contacts ledgerwriter transactionhistory userservice";
    let within = |namespace: &str, names: &str| {
        names.split(' ').map(|name| format!("{namespace}/{name}")).collect::<Vec<_>>().join(" ")
    };
    let lone = format!(
        "{LONE_INGRESS} istio-system/istio-ingressgateway knative-serving/activator ray/raycluster {} {}",
        within("boutique", boutique),
        within("bank", bank)
    );
    let all = [
        ("Blocking BlockingBudget", "dev/dev-primary knative-serving/activator-pdb knative-serving/webhook-pdb"),
        ("Warning LocalData", &LOST_DATA.join(" ")),
        ("Warning RunningWork", "arc-runners/* default/* training/pytorch"),
        (
            "Warning LoneWebhookBackend",
            "istio-system/istiod kueue-system/kueue-controller-manager kyverno/kyverno-admission-controller",
        ),
        ("Warning SingleReplica", &lone),
    ];
    let mut all: Vec<_> = all
        .iter()
        .flat_map(|(kind, objects)| objects.split(' ').map(move |object| format!("{kind} {object}")))
        .collect();
    all.sort();
    all
}

#[test]
#[ignore = "needs ../shared/workloads"]
fn a_healthy_cluster_of_all_projects_gets_the_true_findings_and_no_other() {
    let (stage, _operator) = corpus::running();
    stage.gke().set_end_of_support("2100-01-01");
    let check = |format: &str| {
        let mut command = stage.command();
        command.env("GOOGLE_OAUTH_ACCESS_TOKEN", &stage.token).args([
            "check",
            "--project",
            PROJECT,
            "--to=1.33",
            "-o",
            format,
        ]);
        gke_rig::run(command, "").unwrap().stdout
    };
    // Where the scheduler puts two replicas is chance.
    let sorted = |findings: &Value| {
        let mut found = summarise(findings, "none");
        found.retain(|finding| !finding.contains("ColocatedReplicas"));
        found.sort();
        found
    };
    let found = || sorted(&serde_json::from_str::<Value>(&check("json")).unwrap()["clusters"][0]["findings"]);
    eventually(found, |found| *found == expected());

    let text = check("text");
    println!("{text}");
    let first_screen: String = text.lines().take(24).collect();
    for object in LOST_DATA.into_iter().chain([LONE_INGRESS]) {
        assert!(first_screen.contains(object), "{object} is not on the first screen");
    }
    stage.edit(CLUSTER, "c", json!({"rollout": {"preflight": {"enabled": true}}}));
    stage.wait_for(CLUSTER, "c", "Upgradeable", "False", Some("PreflightFailed"));
    assert_eq!(sorted(&stage.status(CLUSTER, "c")["findings"]), expected());
}
