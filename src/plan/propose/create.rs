//! The create call for a cluster, and the steps for what that call cannot carry.

use jiff::SignedDuration;
use serde_json::{Value, json};

use super::{
    bootstrap, managers, new_pool,
    resolve::{self, Resolved},
    settings::cluster_steps,
};
use crate::{
    api::Reason,
    model::{AvailableVersions, ClusterSpec, DesiredPool, NotRead, PoolSpec, Request},
    plan::{Plan, PoolOutcome, Step, StepKind, Subject, Wait, builder::PlanBuilder, input::Input},
    settings::{self, Kind, OWNER_LABEL, Object, path},
    version::{Version, VersionRequest},
};

/// A new cluster waits this long after the last of its pools arrived, so that they all go into its create call.
const POOL_WAIT: SignedDuration = SignedDuration::from_secs(2);
const MAX_POOL_WAIT: SignedDuration = SignedDuration::from_secs(10);
/// From this version on, GKE creates a Standard cluster with no pool.
const NEEDS_NO_POOL: &str = "1.36.4-gke.1469000";
/// The zones that GKE picks for a regional cluster that names none.
const REGIONAL_ZONES: usize = 3;

/// Returns the versions that the cluster and its pools will have.
pub fn propose(input: &Input, spec: &ClusterSpec, builder: &mut PlanBuilder) -> Result<Plan, NotRead> {
    let id = input.id();
    let autopilot = path::is_true(&spec.settings, "autopilot.enabled");
    let managers = managers::choose(input.desired, builder, autopilot);
    let mut outcomes = managers.released;
    let mut pools: Vec<_> = managers.pools.into_iter().filter_map(DesiredPool::active_spec).collect();
    // The first pool must be able to run the cluster. The order of arrival must not change the plan's id.
    pools.sort_by_key(|pool| (!settings::can_run_system_pods(&pool.settings), &pool.name));
    let Resolved { version, warning } = match initial_version(spec, &id.location, input.observed.versions()?) {
        Ok(resolved) => resolved,
        Err(message) => {
            builder.stall(Subject::Everything, Reason::VersionNotOffered, &message);
            return Ok(Plan { pools: outcomes, ..Plan::default() });
        }
    };
    // Given REGULAR's default in full, GKE would choose STABLE if that had it too.
    let sent =
        (spec.channel().is_some() || spec.version.or(spec.initial_version).is_some()).then(|| version.to_string());

    let mut body = settings::for_creation(Kind::Cluster, &spec.settings);
    let later = settings::compare(Kind::Cluster, &spec.settings, &body).changes;
    let zones = match path::texts(&body, "locations").count() {
        0 if id.is_zonal() => 1,
        0 => REGIONAL_ZONES,
        named => named,
    };
    let (mut inline, mut afterwards) = (Vec::new(), Vec::new());
    for &pool in &pools {
        let own = new_pool::version(input.observed, pool, version, version, spec.channel().unwrap_or("REGULAR"))?;
        outcomes.push(PoolOutcome { target: Some(own.version), ..PoolOutcome::new(&pool.object) });
        // A stockout in one pool must not fail the whole cluster.
        let is_scarce = settings::needs_scarce_capacity(&pool.settings);
        if is_scarce || own.version != version || uses_later_ranges(pool, &later) {
            afterwards.push(new_pool::step(id, pool, own, None, zones));
        } else {
            inline.push((pool, new_pool::body(pool, sent.clone(), zones)));
        }
    }
    let needs_bootstrap = match inline.first() {
        Some((first, _)) => !settings::can_run_system_pods(&first.settings),
        None => !autopilot && NEEDS_NO_POOL.parse().is_ok_and(|first: Version| version < first),
    };
    let creates = inline.iter().map(|(pool, _)| new_pool::origin(pool)).collect();
    let first = needs_bootstrap.then(|| bootstrap::body(spec, &pools));
    let inline: Vec<_> = first.into_iter().chain(inline.into_iter().map(|(_, body)| body)).collect();
    if !inline.is_empty() {
        body.insert("nodePools".to_owned(), inline.into());
    }
    if let Some(sent) = sent {
        body.insert("initialClusterVersion".to_owned(), sent.into());
    }
    body.insert("name".to_owned(), id.name.clone().into());
    body.entry("resourceLabels").or_insert_with(|| json!({}))[OWNER_LABEL] = input.desired.cluster.owner.clone().into();

    let content = Value::from(body.clone()).to_string();
    let request = Request::create_cluster(id, settings::with_defaults(Kind::Cluster, body));
    let note = (needs_bootstrap && pools.is_empty()).then(|| bootstrap::NO_POOL_TO_COPY.to_owned());
    let step = Step { warning, note, ..Step::new(StepKind::CreateCluster { version, pools: creates }, None, request) };
    let wait = if autopilot { None } else { wait_for_pools(input) };
    builder.push_claim(step.identified_by(&content).held(wait));
    builder.extend(later.into_iter().flat_map(|change| cluster_steps(id, &Object::new(), change)));
    builder.extend(afterwards);
    if needs_bootstrap {
        bootstrap::propose_removal(builder, id, &pools.iter().map(|pool| &pool.settings).collect::<Vec<_>>());
    }
    Ok(Plan { target: Some(version), pools: outcomes, ..Plan::default() })
}

fn initial_version(spec: &ClusterSpec, location: &str, available: &AvailableVersions) -> Result<Resolved, String> {
    let channel = spec.channel();
    let resolve = |request| {
        let target = if request == VersionRequest::UpgradeTarget {
            available.upgrade_target(channel.unwrap_or("REGULAR"))
        } else {
            None
        };
        let request = target.map_or(request, VersionRequest::Full);
        let resolved = match channel {
            Some(channel) => resolve::for_creation(request, available.versions(channel)),
            None => resolve::without_channel(request, available),
        };
        resolved.ok_or_else(|| resolve::not_offered(request, channel, location, available))
    };
    let asked: Vec<_> =
        [spec.version, spec.initial_version].into_iter().flatten().map(resolve).collect::<Result<_, _>>()?;
    let default = || {
        let channel = channel.unwrap_or("REGULAR");
        let version = available.default_version(channel).map(Resolved::from);
        version.ok_or_else(|| format!("the {channel} channel has no default version in {location}"))
    };
    asked.into_iter().max_by_key(|resolved| resolved.version).map_or_else(default, Ok)
}

fn wait_for_pools(input: &Input) -> Option<Wait> {
    let since = input.memory.absent_since().unwrap_or(input.now);
    let last_arrival = input.desired.pools.iter().filter_map(|pool| pool.created).fold(since, Ord::max);
    let until = (last_arrival + POOL_WAIT).min(since + MAX_POOL_WAIT);
    (input.now < until).then_some(Wait::PoolsToArrive { until })
}

/// Additional ranges and subnetworks reach the cluster only after its creation.
fn uses_later_ranges(pool: &PoolSpec, later: &[settings::Change]) -> bool {
    let names_one = ["networkConfig.podRange", "networkConfig.subnetwork"]
        .iter()
        .any(|field| !path::text(&pool.settings, field).is_empty());
    names_one && later.iter().any(|change| change.setting.starts_with("ipAllocationPolicy"))
}
