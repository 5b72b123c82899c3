//! `hold` and `release`.

use kube::ResourceExt;

use super::target::{Decision, Order, Target, Write, pool_of};
use crate::{
    api::{
        Reason,
        annotation::{self, CANCEL, DOWNGRADE, HOLD, RESUME_PREFIX, RETRY, ROLLBACK, RUSH},
    },
    text,
};

#[derive(clap::Args)]
#[group(skip)]
pub struct HoldFlags {
    /// Why, for whoever finds the cluster on hold
    #[arg(long, default_value = "no reason given", value_parser = reason)]
    reason: String,
}

fn reason(text: &str) -> Result<String, &'static str> {
    let line = text::clip(text, usize::MAX);
    (1..=200).contains(&line.len()).then_some(line).ok_or("must be some words, of at most 200 bytes")
}

#[derive(clap::Args)]
#[group(skip)]
pub struct ReleaseFlags {
    /// Also lift what cancel and rollback have set, or someone has stopped in GKE, so that the upgrade starts again
    #[arg(long)]
    resume: bool,
    /// Also withdraw a rush
    #[arg(long)]
    rush: bool,
}

pub fn hold(target: Target, flags: &HoldFlags) -> Decision {
    let earlier = target.annotation(&annotation::live(HOLD));

    let steps = if target.pool.is_some() { "No step that disrupts the pool" } else { "No disruptive step" };
    let mut lines = vec![format!("{steps} starts until it is released: {}", flags.reason)];
    // It is written even if it seems to be there, since what was read may be a moment old.
    lines.extend(earlier.map(|why| format!("It is already on hold: {why}")));
    for operation in
        target.cluster.status.operations.iter().filter(|operation| target.covers(pool_of(&operation.target)))
    {
        let pool = pool_of(&operation.target).map(|pool| format!(" of pool {pool}")).unwrap_or_default();
        lines.push(format!("The running {}{pool} goes on.", operation.type_));
    }
    Decision::Act(Order { lines, writes: vec![target.write().with(HOLD, Some(&flags.reason))], ..Order::default() })
}

/// A cluster is released together with its pools.
pub fn release(target: Target, flags: &ReleaseFlags) -> Decision {
    let stops: &[_] = if flags.resume { &[CANCEL, ROLLBACK, DOWNGRADE] } else { &[] };
    let lifted = &[&[HOLD], stops, flags.rush.then_some(RUSH).as_slice()].concat();
    let failures = target.cluster.status.failures.iter().filter(|failure| target.covers(pool_of(&failure.target)));
    let in_gke: Vec<_> = failures.filter(|failure| failure.reason == Reason::UpgradeHalted).collect();
    let (mut order, mut remains, mut halts) = (Order::default(), Vec::new(), !flags.resume && !in_gke.is_empty());
    for mut write in [Write::to_cluster(target.cluster)].into_iter().chain(target.pools.iter().map(Write::to_pool)) {
        let object = write.object.clone();
        let is_cluster = object.uid() == target.cluster.object.uid();
        let place = if is_cluster { String::new() } else { format!(" on {}", write.subject()) };
        for key in lifted {
            let name = key.trim_start_matches(annotation::PREFIX);
            if object.annotations().contains_key(*key) {
                remains.push(format!("{key}{place} remains, and must be removed in Git"));
            }
            match object.annotations().get(&annotation::live(key)) {
                Some(_) if is_cluster && target.pool.is_some() => {
                    remains.push(format!("the cluster's {name} remains; release it without --pool"));
                }
                Some(value) => {
                    order.lines.push(format!("Lifts the {name}{place}: {value}"));
                    write = write.with(key, None);
                }
                None => {}
            }
        }
        // A pool's own object carries this only under `--pool`.
        if flags.resume && is_cluster == target.pool.is_none() && !in_gke.is_empty() {
            order.lines.extend(in_gke.iter().map(|stop| format!("Lifts this stop: {}", stop.message)));
            write = write.with(RETRY, Some(&format!("{RESUME_PREFIX}{}", jiff::Timestamp::now())));
        }
        halts |= !flags.resume
            && [CANCEL, ROLLBACK].iter().any(|verb| object.annotations().contains_key(&annotation::live(verb)));
        order.writes.extend((!write.annotations.is_empty()).then_some(write));
    }
    let hint = "a cancel or a rollback stands, which --resume lifts";
    order.remainder = text::non_empty(&remains.join("; "));
    if order.writes.is_empty() {
        let reason = if halts { format!("it is not on hold, but {hint}") } else { "it is not on hold".to_owned() };
        return order.remainder.map_or(Decision::Skip(reason), Decision::Refuse);
    }
    order.lines.extend(halts.then(|| format!("Note: {hint}.")));
    // Someone may set another hold, or a rollback, while the question stands.
    Decision::Act(Order { basis: Some(order.lines.concat()), ..order })
}
