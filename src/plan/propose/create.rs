//! The create calls for a cluster and for a pool.

use jiff::SignedDuration;
use serde_json::{Value, json};

use super::{
    pools,
    resolve::{self, Resolved},
    settings as updates,
};
use crate::{
    api::{Action, BOOTSTRAP_POOL, Impact, Reason},
    model::{DesiredPool, Request},
    plan::{PlanBuilder, Step, Subject, Wait},
    settings::{self, Kind, OWNER_LABEL, Object, path},
    version::{Version, VersionRequest},
};

/// How long a new cluster waits for its pools after the last of them arrived, and in all.
const GATHERING: (SignedDuration, SignedDuration) = (SignedDuration::from_secs(2), SignedDuration::from_secs(10));
/// From this version on, GKE creates a Standard cluster with no pool.
const NEEDS_NO_POOL: &str = "1.36.4-gke.1469000";
/// The zones that GKE picks for a regional cluster that names none.
const REGIONAL_ZONES: usize = 3;

pub fn propose_cluster(builder: &mut PlanBuilder) {
    let (cluster, id) = (&builder.desired.cluster, builder.id());
    let autopilot = path::is_true(&cluster.settings, "autopilot.enabled");
    let mut wanted: Vec<_> = pools::managing(builder, autopilot)
        .into_iter()
        .filter(|pool| pool.invalid.is_none() && pool.deleted.is_none())
        .collect();
    // The order of arrival must not change the request, and with it the plan's id.
    wanted.sort_by_key(|pool| &pool.name);
    let Some(resolved) = initial_version(builder) else { return };
    let version = resolved.version;
    // Given REGULAR's default in full, GKE would choose STABLE if that had it too.
    let sent = (cluster.channel().is_some() || cluster.version.or(cluster.initial_version).is_some())
        .then(|| version.to_string());

    let mut body = settings::for_creation(Kind::Cluster, &cluster.settings);
    let later = settings::compare(Kind::Cluster, &cluster.settings, &body).changes;
    let zones = match path::texts(&body, "locations").count() {
        0 if id.is_zonal() => 1,
        0 => REGIONAL_ZONES,
        named => named,
    };
    let mut inline = Vec::new();
    let mut afterwards = Vec::new();
    for pool in wanted {
        let own = pool_version(builder, pool, version, version, cluster.channel().unwrap_or("REGULAR"));
        builder.outcome(&pool.object).target = Some(own.version);
        if needs_scarce_capacity(pool) || own.version != version || uses_later_ranges(pool, &later) {
            afterwards.push(pool_step(builder, pool, own, None, zones));
        } else {
            inline.push(Value::from(pool_body(pool, sent.clone(), zones)));
        }
    }
    let bootstrap =
        inline.is_empty() && !autopilot && NEEDS_NO_POOL.parse().is_ok_and(|first: Version| version < first);
    if bootstrap {
        inline.push(json!({"name": BOOTSTRAP_POOL, "initialNodeCount": 0}));
    }
    if !inline.is_empty() {
        body.insert("nodePools".to_owned(), inline.into());
    }
    if let Some(sent) = sent {
        body.insert("initialClusterVersion".to_owned(), sent.into());
    }
    body.insert("name".to_owned(), id.name.clone().into());
    body.entry("resourceLabels").or_insert_with(|| json!({}))[OWNER_LABEL] = cluster.owner.clone().into();

    let content = Value::from(body.clone()).to_string();
    let mut step = Step::new(Action::CreateCluster, None, Impact::None, Request::create_cluster(id, body));
    step.warning = resolved.warning;
    let step = step.going("", version.to_string()).identified_by(&content).held(gathering(builder, autopilot));
    builder.claim = Some(builder.push(step));
    builder.plan.target = Some(version);
    builder.extend(later.into_iter().flat_map(|change| updates::cluster_steps(id, &Object::new(), change)));
    builder.extend(afterwards);
    builder.extend(bootstrap.then(|| remove_bootstrap(builder)));
}

fn initial_version(builder: &mut PlanBuilder) -> Option<Resolved> {
    let (cluster, offers) = (&builder.desired.cluster, &*builder.observed.offers);
    let channel = cluster.channel();
    let resolve = |request| {
        let resolved = match channel {
            Some(channel) => resolve::for_creation(request, offers.versions(channel)),
            None => resolve::without_channel(request, offers),
        };
        resolved.ok_or_else(|| resolve::not_offered(request, channel, &cluster.id.location, offers))
    };
    let asked: Result<Vec<_>, _> =
        [cluster.version, cluster.initial_version].into_iter().flatten().map(resolve).collect();
    let default = || {
        let channel = channel.unwrap_or("REGULAR");
        let version = offers.default_version(channel).map(Resolved::from);
        version.ok_or_else(|| format!("the {channel} channel has no default version in {}", cluster.id.location))
    };
    match asked.and_then(|asked| asked.into_iter().max_by_key(|resolved| resolved.version).map_or_else(default, Ok)) {
        Ok(resolved) => Some(resolved),
        Err(message) => {
            builder.stall(Subject::Everything, Reason::VersionNotOffered, message);
            None
        }
    }
}

fn gathering(builder: &mut PlanBuilder, autopilot: bool) -> Option<Wait> {
    let since = *builder.plan.memory.absent_since.get_or_insert(builder.now);
    let last_arrival = builder.desired.pools.iter().filter_map(|pool| pool.created).fold(since, Ord::max);
    let until = (last_arrival + GATHERING.0).min(since + GATHERING.1);
    (builder.now < until && !autopilot).then(|| Wait::new(Reason::Creating, "pools applied along with it").until(until))
}

/// A stockout in such a pool must not fail the whole cluster.
fn needs_scarce_capacity(pool: &DesiredPool) -> bool {
    let switches = ["config.spot", "config.preemptible", "config.flexStart", "queuedProvisioning.enabled"];
    // GPU and TPU machine types bring their accelerators with them.
    let family = path::text(&pool.settings, "config.machineType").split('-').next().unwrap_or_default();
    let accelerated = ["a2", "a3", "a4", "g2", "g4", "ct", "tpu"].iter().any(|prefix| family.starts_with(prefix));
    accelerated
        || switches.iter().any(|switch| path::is_true(&pool.settings, switch))
        || path::get(&pool.settings, "config.accelerators").as_array().is_some_and(|list| !list.is_empty())
        || !matches!(
            path::text(&pool.settings, "config.reservationAffinity.consumeReservationType"),
            "" | "UNSPECIFIED" | "NO_RESERVATION"
        )
}

/// Additional ranges and subnetworks reach the cluster only after its creation.
fn uses_later_ranges(pool: &DesiredPool, later: &[settings::Change]) -> bool {
    let names_one = ["networkConfig.podRange", "networkConfig.subnetwork"]
        .iter()
        .any(|it| !path::text(&pool.settings, it).is_empty());
    names_one && later.iter().any(|change| change.setting.starts_with("ipAllocationPolicy"))
}

/// The version for a new pool: `ceiling`, unless the spec holds the pool at a lower one that may run.
pub fn pool_version(
    builder: &PlanBuilder,
    pool: &DesiredPool,
    control_plane: Version,
    ceiling: Version,
    channel: &str,
) -> Resolved {
    let Some(request) = pool.version.filter(|request| !request.matches(ceiling)) else { return ceiling.into() };
    let usable = |version: &Version| *version <= ceiling && version.within_skew_of(control_plane);
    let offers = &builder.observed.offers;
    let in_channel: Vec<_> = offers.versions(channel).iter().copied().filter(usable).collect();
    let exact = resolve::for_nodes(request, channel, offers, usable).map(Resolved::from);
    exact.or_else(|| resolve::for_creation(request, &in_channel)).unwrap_or_else(|| ceiling.into())
}

/// `spelling` is how GKE writes the version, if that differs from our way.
pub fn pool_step(
    builder: &PlanBuilder,
    pool: &DesiredPool,
    version: Resolved,
    spelling: Option<&str>,
    zones: usize,
) -> Step {
    let text = spelling.map_or_else(|| version.version.to_string(), str::to_owned);
    let body = pool_body(pool, Some(text.clone()), zones);
    let content = Value::from(body.clone()).to_string();
    let mut step =
        Step::new(Action::CreatePool, Some(&pool.name), Impact::None, Request::create_pool(builder.id(), body));
    step.warning = version.warning.filter(|_| pool.version != Some(VersionRequest::Latest));
    step.going("", text).identified_by(&content).asked_by(Some(&pool.object))
}

fn pool_body(pool: &DesiredPool, version: Option<String>, cluster_zones: usize) -> Object {
    let mut body = settings::for_creation(Kind::Pool, &pool.settings);
    body.insert("name".to_owned(), pool.name.clone().into());
    body.insert("initialNodeCount".to_owned(), initial_count(pool, cluster_zones).into());
    body.extend(version.map(|version| ("version".to_owned(), version.into())));
    body
}

/// Always sent: without a count, GKE makes an empty pool that the autoscaler does not grow.
pub fn initial_count(pool: &DesiredPool, cluster_zones: usize) -> u64 {
    let zones = Some(path::texts(&pool.settings, "locations").count()).filter(|own| *own > 0).unwrap_or(cluster_zones);
    let bound = |name: &str| path::get(&pool.settings, "autoscaling")[name].as_u64();
    let spread = bound("totalMinNodeCount").map(|total| total.div_ceil(zones.max(1) as u64));
    let named = pool.initial_node_count.or(pool.node_count).and_then(|count| count.try_into().ok());
    named.or(bound("minNodeCount").max(spread)).unwrap_or(1)
}

pub fn remove_bootstrap(builder: &PlanBuilder) -> Step {
    Step::new(
        Action::DeletePool,
        Some(BOOTSTRAP_POOL),
        Impact::None,
        Request::delete_pool(builder.id(), BOOTSTRAP_POOL),
    )
}
