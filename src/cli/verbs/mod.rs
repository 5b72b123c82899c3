//! The commands that give orders: each works out its annotations from status, shows them, asks once, and writes them.

mod approve;
mod hold;
mod order;
mod retry;
mod send;
mod undo;

use std::{
    collections::{BTreeMap, HashMap},
    io::Write,
    process::ExitCode,
};

use anyhow::{bail, ensure};
use futures::{StreamExt, stream};
use kube::ResourceExt;

use self::{
    order::{Decision, Order, Target},
    send::Unsent,
};
use super::{
    fleet::{Fleet, Kinds, Selection, stored::Family},
    kubernetes::Kubernetes,
    style::{BOLD, DIM, count, inert, paint},
};
use crate::{api::annotation, text};

const WRITES_AT_ONCE: usize = 16;
/// A running roll changes its cluster's status every few seconds.
const TRIES: usize = 8;
const SKIPPED_SHOWN: usize = 3;

#[derive(clap::Subcommand)]
pub enum Verb {
    /// Approve the plans that clusters wait with
    Approve(Args<approve::Flags>),
    /// Start no new disruptive step until release
    Hold(Args<hold::HoldFlags>),
    /// Lift a hold, and with --resume a cancel or a rollback
    Release(Args<hold::ReleaseFlags>),
    /// Stop an upgrade where it is
    Cancel(Args<NoFlags>),
    /// Stop an upgrade, and take back the pools that have not finished it
    Rollback(Args<NoFlags>),
    /// Forget failures, and try again at once
    Retry(Args<NoFlags>),
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Args<F: clap::Args> {
    #[command(flatten)]
    flags: F,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
pub struct NoFlags;

/// Those that say what to act on have no variables: one left in a shell must not widen or confirm an order.
#[derive(clap::Args)]
#[command(mut_arg("selector", |arg| arg.env(None)), mut_arg("all_namespaces", |arg| arg.env(None)))]
struct Common {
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
struct Manner<'a> {
    /// As in "Approve 3 clusters?" and "Approved 3 clusters."
    words: [&'static str; 2],
    kinds: Kinds,
    may_destroy: bool,
    /// A hold must work even on a status that a later release wrote.
    reads_status: bool,
    decide: &'a dyn Fn(Target) -> Decision,
}

pub async fn execute(verb: Verb) -> anyhow::Result<ExitCode> {
    let manner = |words, kinds, decide| Manner { words, kinds, may_destroy: false, reads_status: true, decide };
    match verb {
        Verb::Approve(Args { flags, common }) => {
            let decide = |target: Target| approve::decide(target, &flags);
            let manner =
                Manner { may_destroy: flags.destroy, ..manner(["Approve", "Approved"], Kinds::Clusters, &decide) };
            run(common, manner).await
        }
        Verb::Hold(Args { flags, common }) => {
            let decide = |target: Target| hold::hold(target, &flags);
            run(common, Manner { reads_status: false, ..manner(["Hold", "Held"], Kinds::Clusters, &decide) }).await
        }
        Verb::Release(Args { flags, common }) => {
            let decide = |target: Target| hold::release(target, &flags);
            run(
                common,
                Manner { reads_status: false, ..manner(["Release", "Released"], Kinds::ClustersAndPools, &decide) },
            )
            .await
        }
        Verb::Cancel(Args { common, .. }) => {
            let decide = |target: Target| undo::decide(target, annotation::CANCEL);
            run(common, manner(["Cancel the upgrade of", "Ordered a stop for"], Kinds::Clusters, &decide)).await
        }
        Verb::Rollback(Args { common, .. }) => {
            let decide = |target: Target| undo::decide(target, annotation::ROLLBACK);
            run(common, manner(["Roll back", "Ordered a rollback for"], Kinds::Clusters, &decide)).await
        }
        Verb::Retry(Args { common, .. }) => {
            run(common, manner(["Retry", "Ordered a retry for"], Kinds::ClustersAndPools, &retry::decide)).await
        }
    }
}

/// By the cluster's namespace and name.
type ByCluster<T> = BTreeMap<(String, String), T>;

async fn run(common: Common, manner: Manner<'_>) -> anyhow::Result<ExitCode> {
    let Common { selection, all, pool, yes, dry_run, kubernetes } = common;
    let is_chosen = all || [&selection.name, &selection.selector].into_iter().flatten().any(|it| !it.trim().is_empty());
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
    let labelled = |key, order: &Order| {
        order.label.as_ref().map_or_else(|| name(key), |it| format!("{} ({})", name(key), inert(it)))
    };
    for (lines, names) in grouped(orders.iter().map(|(key, order)| (labelled(key, order), &order.lines))) {
        let has_labels = orders.values().any(|order| order.label.is_some());
        writeln!(output, "{}", paint(BOLD, &if has_labels { names.join("\n") } else { names.join(", ") }))?;
        lines.iter().try_for_each(|line| {
            writeln!(output, "  {}{}", &line[..line.len() - line.trim_start().len()], inert(line))
        })?;
        writeln!(output)?;
    }
    for (reason, names) in grouped(skipped) {
        writeln!(output, "{}", paint(DIM, &format!("Skipped {}: {}.", listed(&names, SKIPPED_SHOWN), inert(&reason))))?;
    }
    let mut is_whole = report(refused);

    let destroying: Vec<_> = orders.iter().filter(|(_, order)| order.destroys).map(|(key, _)| name(key)).collect();
    if !destroying.is_empty() && !manner.may_destroy {
        bail!("nothing was approved: the plan of {} destroys, which needs --destroy", text::list(destroying));
    }
    let noun = if pool.is_some() { "pool" } else { "cluster" };
    if !orders.is_empty() && !dry_run {
        if !yes {
            confirm(&format!("{} {}?", manner.words[0], count(orders.len(), noun)))?;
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
    let in_gke =
        || family.pools.iter().find(|it| it.name_in_gke() == name || it.status.pool_name.as_deref() == Some(name));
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

/// Returns how many orders were written, and what is still amiss for which cluster.
async fn carry_out(
    fleet: &Fleet,
    mut pending: ByCluster<Order>,
    has_waited: bool,
    decide: impl AsyncFn() -> anyhow::Result<ByCluster<Decision>>,
) -> (usize, Vec<(String, String)>) {
    let (mut done, mut failures) = (0, Vec::new());
    for round in 0..TRIES {
        // An order with no basis, such as a stop, does not wait for a second read.
        if (has_waited || round > 0) && pending.values().any(|order| order.basis.is_some()) {
            let mut fresh = match decide().await {
                Ok(fresh) => fresh,
                Err(error) => {
                    failures.extend(pending.keys().map(|key| (name(key), format!("{error:#}"))));
                    return (done, failures);
                }
            };
            pending.retain(|key, shown| match fresh.remove(key) {
                Some(Decision::Act(order)) if order.basis == shown.basis && order.destroys <= shown.destroys => {
                    *shown = order;
                    true
                }
                _ => {
                    failures.push((name(key), "it has changed since it was shown, so it was left alone".to_owned()));
                    false
                }
            });
        }
        let sends = stream::iter(std::mem::take(&mut pending))
            .map(async |(key, order)| (send::send(&fleet.client, &key, &order).await, key, order));
        for (outcome, key, order) in sends.buffered(WRITES_AT_ONCE).collect::<Vec<_>>().await {
            match outcome {
                Ok(()) => {
                    done += 1;
                    failures.extend(order.remainder.map(|remainder| (name(&key), remainder)));
                }
                Err(Unsent::Outdated) => drop(pending.insert(key, order)),
                Err(Unsent::Failed(cause)) => failures.push((name(&key), cause)),
            }
        }
    }
    failures.extend(pending.keys().map(|key| (name(key), "it kept changing, so it was left alone".to_owned())));
    (done, failures)
}

/// Prints what could not be done for which cluster, and returns whether there was nothing.
fn report(failures: Vec<(String, String)>) -> bool {
    let groups = grouped(failures);
    for (cause, names) in &groups {
        eprintln!("error: {}: {}", text::list(names), inert(cause));
    }
    groups.is_empty()
}

fn name((namespace, name): &(String, String)) -> String {
    format!("{namespace}/{name}")
}

/// Each distinct value, in the order of first appearance, with the names that have it.
fn grouped<T: Clone + Eq + std::hash::Hash>(items: impl IntoIterator<Item = (String, T)>) -> Vec<(T, Vec<String>)> {
    let (mut groups, mut positions) = (Vec::new(), HashMap::new());
    for (name, value) in items {
        let position = *positions.entry(value.clone()).or_insert(groups.len());
        if position == groups.len() {
            groups.push((value, Vec::new()));
        }
        groups[position].1.push(name);
    }
    groups
}

fn listed(names: &[String], most: usize) -> String {
    let more = if names.len() > most { format!(" and {} more", names.len() - most) } else { String::new() };
    format!("{}{more}", text::list(names.iter().take(most)))
}
