//! What every verb does: decide for each cluster, show it, ask once, and write.

use std::{io::Write, process::ExitCode};

use anyhow::{bail, ensure};
use kube::ResourceExt;

use super::{
    listing::{self, name, report},
    rounds::carry_out,
    target::{ByCluster, Decision, Target},
};
use crate::{
    cli::{
        fleet::{Fleet, Kinds, Selection, stored::Family},
        kubernetes::Kubernetes,
        style::count,
    },
    text,
};

/// Those that say what to act on have no variables: one left in a shell must not widen or confirm an order.
#[derive(clap::Args)]
#[command(mut_arg("selector", |arg| arg.env(None)), mut_arg("all_namespaces", |arg| arg.env(None)))]
pub struct Common {
    #[command(flatten)]
    selection: Selection,
    /// Every GkeCluster of the namespace, or with -A of all
    #[arg(long, conflicts_with_all = ["name", "selector"])]
    all: bool,
    /// Only this pool of each cluster, by the name of its GkeNodePool or its name in GKE
    #[arg(long)]
    pool: Option<String>,
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
    /// Only show what would happen
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    kubernetes: Kubernetes,
}

/// What tells one verb from another.
pub struct Manner<'a> {
    /// As in "Approve 3 clusters?" and "Approved 3 clusters."
    pub words: [&'static str; 2],
    pub kinds: Kinds,
    pub may_destroy: bool,
    /// A hold must work even on a status that a later release wrote.
    pub reads_status: bool,
    pub decide: &'a dyn Fn(Target) -> Decision,
}

pub async fn run(common: Common, manner: Manner<'_>) -> anyhow::Result<ExitCode> {
    let Common { selection, all, pool, yes, dry_run, kubernetes } = common;
    let is_chosen =
        all || [&selection.name, &selection.selector].into_iter().flatten().any(|text| !text.trim().is_empty());
    ensure!(is_chosen, "name a cluster, select some with -l, or pass --all");
    let fleet = Fleet::connect(selection, &kubernetes).await?;
    let decide = async || decide_all(&fleet, pool.as_deref(), &manner).await;
    let (mut orders, mut skipped, mut refused) = (ByCluster::new(), Vec::new(), Vec::new());
    for (key, decision) in decide().await? {
        match decision {
            Decision::Act(order) => drop(orders.insert(key, order)),
            Decision::Skip(reason) => skipped.push((name(&key), reason)),
            Decision::Refuse(reason) => refused.push((name(&key), reason)),
        }
    }
    let mut output = anstream::stdout();
    listing::show(&mut output, &orders, skipped)?;
    let mut is_whole = report(refused);

    let destroying: Vec<_> = orders.iter().filter(|(_, order)| order.destroys).map(|(key, _)| name(key)).collect();
    if !destroying.is_empty() && !manner.may_destroy {
        bail!("nothing was approved: the plan of {} destroys, which needs --destroy", text::list(destroying));
    }
    let noun = if pool.is_some() { "pool" } else { "cluster" };
    if !orders.is_empty() && !dry_run {
        if !yes {
            let context = kubernetes.context_name().map(|name| format!(" in context {name}")).unwrap_or_default();
            confirm(&format!("{} {}{context}?", manner.words[0], count(orders.len(), noun)))?;
        }
        let (done, failures) = carry_out(&fleet, orders, !yes, decide).await;
        if done > 0 {
            writeln!(output, "{} {}.", manner.words[1], count(done, noun))?;
        }
        is_whole &= report(failures);
    }
    Ok(if is_whole { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

async fn decide_all(fleet: &Fleet, pool: Option<&str>, manner: &Manner<'_>) -> anyhow::Result<ByCluster<Decision>> {
    let mut families = fleet.read(if pool.is_some() { Kinds::ClustersAndPools } else { manner.kinds }).await?;
    families.retain(|family| family.cluster.is_some());
    ensure!(!families.is_empty(), "there is {}", fleet.nothing());
    let decision = |family: &Family| {
        let target = target(family, pool)?;
        let decision = match &target.cluster.undecodable {
            Some(error) if manner.reads_status => {
                Decision::Refuse(format!("this release cannot decode its status: {error}"))
            }
            _ => (manner.decide)(target),
        };
        Some(((family.namespace.clone(), family.name.clone()), decision))
    };
    let decisions: ByCluster<_> = families.iter().filter_map(decision).collect();
    ensure!(!decisions.is_empty(), "there is no GkeNodePool for a pool {:?} there", pool.unwrap_or_default());
    Ok(decisions)
}

/// `None` if the cluster has no such pool.
fn target<'a>(family: &'a Family, pool: Option<&str>) -> Option<Target<'a>> {
    let cluster = family.cluster.as_ref()?;
    let Some(name) = pool else { return Some(Target { cluster, pool: None, pools: &family.pools }) };
    let by_object = family.pools.iter().find(|pool| pool.object.name_any() == name);
    let in_gke = || {
        family.pools.iter().find(|pool| pool.name_in_gke() == name || pool.status.pool_name.as_deref() == Some(name))
    };
    let pool = by_object.or_else(in_gke)?;
    Some(Target { cluster, pool: Some(pool), pools: std::slice::from_ref(pool) })
}

fn confirm(question: &str) -> anyhow::Result<()> {
    eprint!("{question} [y/N] ");
    let mut answer = String::new();
    if std::io::stdin().read_line(&mut answer)? == 0 {
        eprintln!();
        bail!("there was no answer, so nothing was changed; pass --yes to go on without one");
    }
    ensure!(["y", "yes"].contains(&&*answer.trim().to_lowercase()), "nothing was changed");
    Ok(())
}
