//! Reads all that one plan needs, in the one order that is safe.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::join_all;
use jiff::Timestamp;
use parking_lot::Mutex;

use super::{Gke, api::unless_absent};
use crate::{
    model::{
        ClusterId, Desired, Failure, FailureKind, LastUpgrade, Observed, Operation, Request, Unparsed, UpgradeInfo,
    },
    plan::{self, RequiredReads, memory::Memory},
    settings,
};

pub async fn observe(gke: &impl Gke, desired: &Desired, memory: &Memory, now: Timestamp) -> Result<Observed, Failure> {
    let id = &desired.cluster.id;
    // Operations first. In the other order one could end in between, and we would plan from the state before it.
    let (mut operations, operations_are_partial) = gke.operations(id).await?;
    for name in
        memory.attempts().iter().filter(|attempt| attempt.is_open()).filter_map(|attempt| attempt.operation.as_ref())
    {
        if !operations.iter().any(|operation| operation.name == *name) {
            operations.extend(unless_absent(gke.call(&Request::get_operation(id, name)).await)?);
        }
    }
    hide_secrets(&mut operations, desired);
    let basics =
        Observed { operations, operations_are_partial, cluster: gke.cluster(id).await?, ..Observed::default() };

    let RequiredReads { versions, fresh_upgrade_info: fresh, sizes, last_upgrades, pool_outlooks, upgrade_records } =
        plan::required_reads(desired, &basics, memory, now);
    let versions = if versions { Some(gke.versions(id).await?) } else { None };
    let mut reads = Vec::new();
    for (pool, hint) in sizes {
        reads.push(async move { (pool.name.clone(), gke.size(pool, hint).await) });
    }
    let sizes = join_all(reads).await.into_iter().collect();
    let mut upgrades = BTreeMap::new();
    for pool in last_upgrades {
        let info = optional(gke.call::<UpgradeInfo>(&Request::pool_upgrade_info(id, &pool.name)).await.map(Some))?;
        warn_of(info.iter().map(|info| &info.unparsed));
        upgrades.extend(info.and_then(UpgradeInfo::last_upgrade).map(|upgrade| (pool.name.clone(), upgrade)));
    }
    let mut outlooks = BTreeMap::new();
    for pool in pool_outlooks {
        let info = optional(gke.call::<UpgradeInfo>(&Request::pool_upgrade_info(id, &pool.name)).await.map(Some))?;
        outlooks.extend(info.map(|info| (pool.name.clone(), info)));
    }
    let upgrade_records = read_records(gke, id, &upgrade_records, &basics.operations).await;

    let ours = basics
        .cluster
        .as_ref()
        .filter(|live| live.state.is_serving() && (fresh || live.owner() == Some(&desired.cluster.owner)));
    let upgrade_info = match ours {
        Some(live) if live.emulated.is_some() => optional(gke.upgrade_info(id, live, true).await)?,
        // `status.outlook` and our exclusion can wait for it, so it is not worth failing for.
        Some(live) => gke.upgrade_info(id, live, fresh).await.unwrap_or_default(),
        None => None,
    };
    warn_of(
        basics
            .operations
            .iter()
            .map(|operation| &operation.unparsed)
            .chain(basics.cluster.iter().map(|cluster| &cluster.unparsed)),
    );
    warn_of(versions.iter().map(|versions| &versions.unparsed).chain(upgrade_info.iter().map(|info| &info.unparsed)));
    Ok(Observed {
        versions,
        sizes,
        upgrade_info,
        last_upgrades: upgrades,
        pool_outlooks: outlooks,
        upgrade_records,
        ..basics
    })
}

/// A failed operation's message may quote the settings that it was to apply.
fn hide_secrets(operations: &mut [Operation], desired: &Desired) {
    let pools = desired.pools.iter().filter_map(|pool| Some(&pool.valid_spec()?.settings));
    let specs = desired.cluster.spec.iter().map(|spec| &spec.settings).chain(pools);
    for failure in operations.iter_mut().filter_map(|operation| operation.failure.as_mut()) {
        for spec in specs.clone() {
            failure.message = settings::hide_secrets(&failure.message, spec);
        }
    }
}

/// Only the history needs these, which is not worth failing for.
async fn read_records(
    gke: &impl Gke,
    id: &ClusterId,
    wanted: &[&Operation],
    all: &[Operation],
) -> BTreeMap<String, LastUpgrade> {
    let mut records = BTreeMap::new();
    for pool in wanted.iter().map(|operation| &operation.pool).collect::<BTreeSet<_>>() {
        let request = pool
            .as_ref()
            .map_or_else(|| Request::cluster_upgrade_info(id), |pool| Request::pool_upgrade_info(id, pool));
        let Ok(info) = gke.call::<UpgradeInfo>(&request).await else { continue };
        let on_it = wanted.iter().filter(|operation| operation.pool == *pool);
        records.extend(on_it.filter_map(|operation| Some((operation.name.clone(), info.record_of(operation, all)?))));
    }
    records
}

/// Once for each field, since every read of every cluster would bring it again.
fn warn_of<'a>(answers: impl Iterator<Item = &'a Unparsed>) {
    static WARNED: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    for (field, value) in answers.flat_map(Unparsed::iter) {
        if WARNED.lock().insert(field) {
            tracing::warn!(field, value, "GKE's answer has a value of an unknown form, which is ignored");
        }
    }
}

/// For a read that the planner can do without if GKE refuses it, but should wait for if GKE is only slow.
fn optional<T>(answer: Result<Option<T>, Failure>) -> Result<Option<T>, Failure> {
    let lasting =
        |failure: &Failure| failure.kind.stall_after().is_some() && failure.kind != FailureKind::Unauthenticated;
    answer.or_else(|failure| if lasting(&failure) { Ok(None) } else { Err(failure) })
}
