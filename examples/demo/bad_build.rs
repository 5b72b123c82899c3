//! The second act: a build on which a workload crashes reaches one pool, is rolled back, and goes no further.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use gke_emulator::{Fate, Nodes};
use gke_operator::api::GkeClusterStatus;
use serde_json::json;

use crate::stage::{PATIENCE, ROOT, Stage, short};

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
    patch("staging", json!({"rollout": {"verify": {"settle": "2s", "timeout": "6s"}}}))?;
    stage.kubectl(&["wait", "--for=condition=Ready", "--timeout=120s", "gkecluster", "staging", "live"])?;
    let labels = json!({"app": "shop"});
    let pod = json!({"nodeSelector": {"cloud.google.com/gke-nodepool": "apps"}, "containers": [{"name": "shop", "image": "shop"}]});
    let spec = json!({"replicas": 3, "selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}});
    let shop = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "shop"}, "spec": spec});
    stage.plane.kubectl(&["apply", "-f", "-"], &shop.to_string())?.success()?;
    stage.kubectl(&["rollout", "status", "--timeout=120s", "deployment/shop"])?;
    tokio::time::sleep(Duration::from_secs(2)).await;

    println!("\nexamples/verify.yaml: staging, and then live, go to {BAD_MINOR}, on which the Deployment shop crashes");
    for name in ["live", "staging"] {
        patch(name, json!({"version": BAD_MINOR}))?;
    }
    let verdict = follow(stage).await?;
    let waiting = message(&status(stage, "live").await?, "Ready");
    println!("\nstaging: {verdict}\n\nlive: {waiting}");
    Ok(())
}

async fn status(stage: &Stage, name: &str) -> Result<GkeClusterStatus> {
    stage.clusters.get(name).await?.status.context("there is no status")
}

fn message(status: &GkeClusterStatus, type_: &str) -> String {
    status.conditions.iter().find(|it| it.type_ == type_).map(|it| it.message.clone()).unwrap_or_default()
}

/// Prints a row at each turn of events, and returns the verdict once it is known whether going back helped.
async fn follow(stage: &Stage) -> Result<String> {
    let row = |[apps, batch, live, shop, doing]: [&str; 5]| format!("{apps:<11}{batch:<12}{live:<9}{shop:<6}{doing}");
    println!("TIME  {}", row(["POOL apps", "POOL batch", "LIVE", "SHOP", "STAGING"]));
    let (began, mut last) = (Instant::now(), String::new());
    loop {
        ensure!(began.elapsed() < PATIENCE, "the operator went quiet");
        tokio::time::sleep(Duration::from_millis(200)).await;
        let (staging, live) = (status(stage, "staging").await?, status(stage, "live").await?);
        let (verified, ready) = (message(&staging, "Verified"), message(&staging, "Ready"));
        let is_over = verified.contains("all is well again");
        let down = staging.verification.iter().flat_map(|it| &it.down).find(|it| it.reason.contains("CrashLoop"));
        let doing = match (down, ready.strip_prefix("Running: ")) {
            _ if is_over => "undone, and halted".to_owned(),
            _ if verified.contains("Going back") => "harm: going back".to_owned(),
            _ if verified.contains("failed") => continue,
            (Some(down), _) => format!("down: {}", down.object),
            (None, Some(running)) => running.split([',', ';', '(']).next().unwrap_or_default().trim_end().to_owned(),
            (None, None) => continue,
        };
        if doing != last {
            let pool =
                |name| short(staging.node_pools.iter().find(|pool| pool.name == name).map(|pool| &*pool.version));
            let up = stage.kubectl(&["get", "deployment/shop", "--output=jsonpath={.status.readyReplicas}"])?;
            let shop = format!("{}/3", up.parse().unwrap_or(0));
            let news = row([pool("apps"), pool("batch"), short(live.control_plane_version.as_deref()), &shop, &doing]);
            println!("{:>3}s  {news}", began.elapsed().as_secs());
            last = doing;
        }
        if is_over {
            return Ok(verified);
        }
    }
}
