//! The version, size and body of a pool that is to be created.

use serde_json::Value;

use super::resolve::{self, Resolved};
use crate::{
    model::{ClusterId, NotRead, Observed, PoolSpec, Request},
    plan::{Step, StepKind, pool_name},
    settings::{self, Kind, Object},
    version::{Version, VersionRequest},
};

/// `ceiling`, unless the spec holds the pool at a lower version that may run.
pub fn version(
    observed: &Observed,
    spec: &PoolSpec,
    control_plane: Version,
    ceiling: Version,
    channel: &str,
) -> Result<Resolved, NotRead> {
    let Some(request) = spec.version.filter(|request| !request.matches(ceiling)) else { return Ok(ceiling.into()) };
    let usable = |version: &Version| *version <= ceiling && version.within_skew_of(control_plane);
    let available = observed.versions()?;
    let in_channel: Vec<_> = available.versions(channel).iter().copied().filter(usable).collect();
    let exact = resolve::for_nodes(request, channel, available, usable).map(Resolved::from);
    Ok(exact.or_else(|| resolve::for_creation(request, &in_channel)).unwrap_or_else(|| ceiling.into()))
}

/// `spelling` is how GKE writes the version, if that differs from our way.
pub fn step(id: &ClusterId, spec: &PoolSpec, version: Resolved, spelling: Option<&str>, zones: usize) -> Step {
    let text = spelling.map_or_else(|| version.version.to_string(), str::to_owned);
    let body = body(spec, Some(text.clone()), zones);
    let content = Value::from(body.clone()).to_string();
    let request = Request::create_pool(id, settings::with_defaults(Kind::Pool, body));
    let mut step = Step::new(StepKind::CreatePool { version: text, origin: origin(spec) }, Some(&spec.name), request);
    step.warning = if spec.version == Some(VersionRequest::Latest) { None } else { version.warning };
    step.identified_by(&content).asked_by(Some(&spec.object))
}

pub fn body(spec: &PoolSpec, version: Option<String>, cluster_zones: usize) -> Object {
    let mut body = settings::for_creation(Kind::Pool, &spec.settings);
    body.insert("name".to_owned(), spec.name.clone().into());
    body.insert("initialNodeCount".to_owned(), initial_count(spec, cluster_zones).into());
    body.extend(version.map(|version| ("version".to_owned(), version.into())));
    body
}

pub fn initial_count(spec: &PoolSpec, cluster_zones: usize) -> u64 {
    let named = spec.initial_node_count.or(spec.node_count).and_then(|count| count.try_into().ok());
    named.unwrap_or_else(|| settings::default_node_count(&spec.settings, cluster_zones))
}

/// An entry for `Step::creates`.
pub fn origin(spec: &PoolSpec) -> (String, String) {
    (spec.name.clone(), pool_name::create_only_hash(spec))
}
