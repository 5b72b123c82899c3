//! The first act: a cluster is created, and upgraded by two minors.

use std::{pin::pin, time::Instant};

use anyhow::{Context, Result, ensure};
use futures::TryStreamExt;
use gke_emulator::{Emulator, OperationKind};
use gke_operator::api::GkeCluster;
use kube::{
    Api,
    runtime::{WatchStreamExt, watcher},
};

use crate::stage::{PATIENCE, ROOT, Stage, short};

pub async fn play(stage: &Stage) -> Result<()> {
    println!("\n$ kubectl apply -f examples/basic.yaml");
    stage.kubectl(&["apply", "-f", &format!("{ROOT}/examples/basic.yaml")])?;
    follow(&stage.clusters).await?;

    // Minutes become seconds.
    let settle = r#"{"spec": {"rollout": {"verify": {"settle": "1s"}}}}"#;
    stage.kubectl(&["patch", "gkecluster", "prod", "--type", "merge", "-p", settle])?;
    let patch = r#"{"spec": {"version": "1.36"}}"#;
    println!("\n$ kubectl patch gkecluster prod --type merge -p '{patch}'");
    stage.kubectl(&["patch", "gkecluster", "prod", "--type", "merge", "-p", patch])?;
    follow(&stage.clusters).await?;
    summarise(&stage.emulator);
    Ok(())
}

/// Prints a row whenever the cluster's status changes, until it is Ready.
async fn follow(clusters: &Api<GkeCluster>) -> Result<()> {
    println!("TIME  {}", row(["CONTROL PLANE", "POOL system", "POOL web", "READY", "DOING"]));
    let (began, mut last) = (Instant::now(), String::new());
    let mut changes = pin!(watcher(clusters.clone(), watcher::Config::default()).applied_objects());
    loop {
        let change = tokio::time::timeout(PATIENCE, changes.try_next()).await.context("the operator went quiet")?;
        let cluster = change?.context("the watch ended")?;
        let current = cluster.status.filter(|status| status.observed_generation == cluster.metadata.generation);
        let Some(status) = current else { continue };
        let holds = |type_| status.conditions.iter().any(|it| it.type_ == type_ && it.status == "True");
        let ready = status.conditions.iter().find(|it| it.type_ == "Ready").context("there is no Ready condition")?;
        ensure!(!holds("Stalled"), "{}", ready.message);
        // The moments between two operations, and the progress within one, would each take a row.
        let doing = match ready.message.strip_prefix("Running: ") {
            Some(running) => running.split([',', ';', '(']).next().unwrap_or_default().trim_end(),
            None if holds("Ready") => "-",
            None => continue,
        };
        let pool = |name| short(status.node_pools.iter().find(|pool| pool.name == name).map(|pool| &*pool.version));
        let news =
            row([short(status.control_plane_version.as_deref()), pool("system"), pool("web"), &ready.status, doing]);
        if doing != last {
            println!("{:>3}s  {news}", began.elapsed().as_secs());
            doing.clone_into(&mut last);
        }
        if holds("Ready") {
            return Ok(());
        }
    }
}

fn row([control_plane, system, web, ready, doing]: [&str; 5]) -> String {
    format!("{control_plane:<15}{system:<13}{web:<10}{ready:<7}{doing}")
}

/// The emulator's own account, not the operator's.
fn summarise(emulator: &Emulator) {
    let gke = emulator.gke();
    let count = |kind| gke.operations().iter().filter(|operation| operation.kind == kind).count();
    println!(
        "\nGKE saw {} control plane upgrades, {} pool rolls and {} refused calls. Nodes trailed by {} minors at most.",
        count(OperationKind::UpgradeMaster),
        count(OperationKind::UpgradeNodes),
        gke.refused().len(),
        gke.greatest_skew(),
    );
}
