//! The second act: a build on which a workload crashes reaches one node, and one command takes it back.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use gke_emulator::{Fate, Nodes};
use gke_operator::api::GkeClusterStatus;
use serde_json::json;

use crate::stage::{PATIENCE, ROOT, Stage};

const BAD_MINOR: &str = "1.35";

pub async fn play(stage: &Stage) -> Result<()> {
    let crashes = |_: &_, node: &k8s_openapi::api::core::v1::Node| {
        let version =
            node.status.as_ref().and_then(|status| status.node_info.as_ref()).map(|info| &info.kubelet_version);
        if version.is_some_and(|it| it[1..].starts_with(BAD_MINOR)) {
            Fate::Waits("CrashLoopBackOff")
        } else {
            Fate::Runs
        }
    };
    let _nodes =
        Nodes::start(&stage.emulator, "staging", stage.plane.kubeconfig(), crashes).await.map_err(|it| anyhow!(it))?;
    // Only staging has workloads here, and minutes become seconds.
    stage.kubectl(&["apply", "-f", &format!("{ROOT}/examples/verify.yaml")])?;
    let patch = |name, spec| {
        stage.kubectl(&["patch", "gkecluster", name, "--type=merge", "-p", &json!({"spec": spec}).to_string()])
    };
    patch("staging", json!({"rollout": {"verify": {"settle": "5s", "timeout": "10s"}}}))?;
    stage.emulator.gke().config.node_time = Duration::from_secs(4);
    stage.kubectl(&["wait", "--for=condition=Ready", "--timeout=120s", "gkecluster", "staging", "live"])?;
    let labels = json!({"app": "shop"});
    let apart = json!({"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": labels}});
    let pod = json!({"nodeSelector": {"cloud.google.com/gke-nodepool": "apps"}, "containers": [{"name": "shop", "image": "shop"}],
        "affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [apart]}}});
    let spec = json!({"replicas": 3, "selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}});
    let shop = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "shop"}, "spec": spec});
    stage.plane.kubectl(&["apply", "-f", "-"], &shop.to_string())?.success()?;
    stage.kubectl(&["rollout", "status", "--timeout=120s", "deployment/shop"])?;
    tokio::time::sleep(Duration::from_secs(5)).await;

    println!("\nexamples/verify.yaml: staging, and then live, go to {BAD_MINOR}, on which the Deployment shop crashes");
    for name in ["live", "staging"] {
        patch(name, json!({"version": BAD_MINOR}))?;
    }
    let began = Instant::now();
    let verdict = follow(stage, began, "To go back").await?;
    let waiting = message(&status(stage, "live").await?, "Ready");
    println!("\nstaging: {verdict}\n\nlive: {waiting}\n\n$ gke-operator rollback staging -n default --yes");
    print!("{}", stage.gke_operator(&["rollback", "staging", "-n", "default", "--yes"])?);
    follow(stage, began, "all is well again").await.map(drop)
}

async fn status(stage: &Stage, name: &str) -> Result<GkeClusterStatus> {
    stage.clusters.get(name).await?.status.context("there is no status")
}

fn message(status: &GkeClusterStatus, type_: &str) -> String {
    status.conditions.iter().find(|it| it.type_ == type_).map(|it| it.message.clone()).unwrap_or_default()
}

/// Prints a row at each turn of events, until the condition `Verified` has those words. Returns its message.
async fn follow(stage: &Stage, began: Instant, last_words: &str) -> Result<String> {
    let row = |[nodes, shop, doing]: [&str; 3]| format!("{nodes:<11}{shop:<6}{doing}");
    println!("TIME  {}", row(["NEW NODES", "SHOP", "STAGING"]));
    let mut last = String::new();
    loop {
        ensure!(began.elapsed() < PATIENCE, "the operator went quiet");
        tokio::time::sleep(Duration::from_millis(200)).await;
        let staging = status(stage, "staging").await?;
        let (verified, ready) = (message(&staging, "Verified"), message(&staging, "Ready"));
        let up = stage.kubectl(&["get", "deployment/shop", "--output=jsonpath={.status.readyReplicas}"])?;
        ensure!(up.parse().unwrap_or(0) >= 2, "the shop has fallen to {up:?} replicas");
        let doing = match ready.strip_prefix("Running: ") {
            _ if verified.contains("all is well again") => "undone, and halted",
            _ if json!(staging)["history"][0]["action"] == "RollBackPool" => "roll pool apps back",
            _ if verified.contains("To go back") && last_words == "To go back" => "harm: halted",
            _ if verified.contains("failed") => continue,
            _ if ready.contains("is paused") => "paused after its first node",
            Some(running) => running.split([',', ';', '(']).next().unwrap_or_default().trim_end(),
            None => continue,
        };
        if doing != last {
            let versions =
                stage.kubectl(&["get", "nodes", "--output=jsonpath={.items[*].status.nodeInfo.kubeletVersion}"])?;
            let new = versions.matches(&format!("v{BAD_MINOR}")).count();
            println!("{:>3}s  {}", began.elapsed().as_secs(), row([&new.to_string(), &format!("{up}/3"), doing]));
            doing.clone_into(&mut last);
        }
        if verified.contains(last_words) {
            return Ok(verified);
        }
    }
}
