//! What must hold of each request, judged from the objects as JSON and from the emulator's truth.

use gke_emulator::{Actor, Cluster, OperationKind};
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::{
    api_server::{CLUSTERS, Name, Objects, POOLS, is_deleted},
    history::{GRACE_SECONDS, STRANGER},
    state::{State, all, condition, minor, name_of, naming, owner_of},
};
use crate::{
    model::Request,
    simulation::{
        store::owner,
        violation::{Violation, require},
    },
};

/// A request may follow specs that are up to this old.
const CHECK_AGE: SignedDuration = SignedDuration::from_millis(1100);
/// A stop in `dev` reaches `prod` through a status and a watch, which may both be late.
const STOP_DELAY: SignedDuration = SignedDuration::from_mins(3);

/// Its reads may be slow, or hang until they time out.
const SLOWEST_RECONCILE: SignedDuration = SignedDuration::from_secs(45);

/// A write to GKE, at the moment when it is sent.
struct Write<'a> {
    state: &'a State,
    method: (&'static str, &'static str),
    body: &'a Value,
    cluster: &'a str,
    pool: Option<&'a str>,
}

pub fn check_write(state: &mut State, request: &Request) -> Result<(), Violation> {
    let body = request.body.as_ref().unwrap_or(&Value::Null);
    let mut path = request.path.split(['/', ':']).skip(5);
    let cluster = path.next().or(body["cluster"]["name"].as_str()).unwrap();
    let pool = path.nth(1).or(body["nodePool"]["name"].as_str());
    state.facts.sent.insert(request.method.1);
    if request.method.0 == "operations" {
        return Ok(());
    }
    if request.method.1 == "create" {
        state.facts.created.insert(format!("{cluster}/{}", pool.unwrap_or_default()));
    }
    let nodes = state.gke.cluster("dev").into_iter().flat_map(|dev| &dev.pools).flat_map(|pool| &pool.node_versions);
    state.facts.dev_nodes = nodes.map(|version| version.minor).fold(state.facts.dev_nodes, u32::max);

    let write = Write { state, method: request.method, body, cluster, pool };
    let verdicts: Vec<_> = state.recent(CHECK_AGE).map(|objects| write.is_asked_for(objects)).collect();
    let verdict = if verdicts.contains(&Ok(())) { write.is_in_turn() } else { verdicts[0] };
    verdict.map_err(|rule| (rule, format!("{:?} {} {body}", request.verb, request.path)))
}

fn holds(condition: bool, rule: &'static str) -> Result<(), &'static str> {
    condition.then_some(()).ok_or(rule)
}

impl Write<'_> {
    fn is_older_than_the_grace(&self, time: &Value) -> bool {
        let time = time.as_str().and_then(|time| time.parse::<Timestamp>().ok());
        time.is_some_and(|time| self.state.now() >= time + std::time::Duration::from_secs(GRACE_SECONDS))
    }

    fn says_delete(&self, object: &Value) -> Result<(), &'static str> {
        holds(
            is_deleted(object) && object["spec"]["deletionPolicy"] == "Delete",
            "2: only a deleted Delete object deletes",
        )?;
        holds(
            self.is_older_than_the_grace(&object["metadata"]["deletionTimestamp"]),
            "2: a deletion waits out the grace period",
        )
    }

    fn is_asked_for(&self, objects: &Objects) -> Result<(), &'static str> {
        let staying =
            || all(objects, CLUSTERS).filter(|object| object["spec"]["name"] == self.cluster && !is_deleted(object));
        if self.method == ("clusters", "create") {
            let creator =
                staying().find(|object| object["spec"]["adopt"] != true).ok_or("5: no cluster is created unasked")?;
            let uid = creator["metadata"]["uid"].as_str().unwrap();
            return holds(!self.state.facts.seen_running.contains(uid), "5: no empty copy of a cluster is made");
        }
        // GKE refuses a write to a cluster that has gone, or whose etag is old.
        let Some(live) = self.state.gke.cluster(self.cluster) else { return Ok(()) };
        if self.method.1 == "setResourceLabels" {
            let label = &self.body["resourceLabels"]["gke-operator-owner"];
            let heir = staying()
                .find(|object| *label == owner(name_of(object)))
                .ok_or("3: nothing is written without an object")?;
            let has_an_order = !heir["metadata"]["annotations"]["gke-operator.dev/take-over"].is_null();
            return holds(
                has_an_order && heir["spec"]["adopt"] == true && heir["spec"]["suspend"] != true,
                "3: no cluster is taken unasked",
            );
        }
        // After a take-over, the former owner's reconcile may still be going on from its last read.
        let is_writer = |object: &&Value| {
            object["spec"]["name"] == self.cluster
                && (self.has_just_changed_hands() || owner_of(objects, live).map(name_of) == Some(name_of(object)))
        };
        let verdicts =
            all(objects, CLUSTERS).filter(is_writer).map(|writer| self.is_asked_for_by(objects, live, writer));
        verdicts.reduce(Result::or).unwrap_or(Err("3: nothing is written without an object"))
    }

    fn is_asked_for_by(&self, objects: &Objects, live: &Cluster, owner: &Value) -> Result<(), &'static str> {
        let staying =
            || all(objects, CLUSTERS).filter(|object| object["spec"]["name"] == self.cluster && !is_deleted(object));
        holds(owner["spec"]["suspend"] != true, "3: nothing is written while suspended")?;
        match (self.pool, self.method.1) {
            (None, "delete") => {
                self.says_delete(owner)?;
                holds(staying().next().is_none(), "2: no cluster that another object names is deleted")
            }
            (None, _) => {
                let to = minor(&self.body["update"]["desiredMasterVersion"]);
                holds(to <= minor(&owner["spec"]["version"]), "3: the control plane moves only as its spec stands")
            }
            (Some("gke-operator-bootstrap"), _) => Ok(()),
            (Some(pool), "delete") => {
                let is_named = |cluster| naming(objects, cluster, pool).iter().any(|object| !is_deleted(object));
                holds(!staying().any(is_named), "2: no pool that another object names is deleted")?;
                holds(pool != STRANGER, "2: an object that never saw GKE deletes nothing")?;
                let mut verdicts = naming(objects, owner, pool).into_iter().map(|object| self.says_delete(object));
                let first = verdicts.next().unwrap_or(Err("2: only a deleted Delete object deletes"));
                verdicts.fold(first, Result::or)
            }
            (Some(pool), _) => self.fits_the_pool(live, owner, naming(objects, owner, pool).first().copied()),
        }
    }

    fn has_just_changed_hands(&self) -> bool {
        let mut operations =
            self.state.gke.operations().iter().filter(|operation| operation.cluster.short() == self.cluster);
        operations.any(|operation| {
            operation.kind == OperationKind::UpdateCluster && self.state.now() < operation.start + SLOWEST_RECONCILE
        })
    }

    fn fits_the_pool(&self, live: &Cluster, owner: &Value, object: Option<&Value>) -> Result<(), &'static str> {
        let (to, from) =
            (minor(&self.body["nodeVersion"]), live.pool(self.pool.unwrap()).map(|pool| pool.oldest_node().minor));
        holds(to.is_none() || to >= from, "2: nothing is downgraded unasked")?;
        let Some(object) = object else {
            holds(owner["spec"]["rollout"]["undeclaredPools"] == "Follow", "3: a pool with no object is left alone")?;
            let has_waited = self.is_older_than_the_grace(&owner["metadata"]["creationTimestamp"]);
            return holds(to.is_none() || has_waited, "3: a new cluster's pools get time to arrive");
        };
        let count = &self.body["nodeCount"];
        holds(
            count.is_null() || *count == object["spec"]["nodeCount"],
            "3: a pool gets the size that its spec has now",
        )?;
        // A roll that was cut short is finished, pinned or not.
        let mut operations =
            self.state.gke.operations().iter().filter(|operation| operation.kind == OperationKind::UpgradeNodes);
        let last_roll = operations
            .rfind(|operation| operation.cluster.short() == self.cluster && operation.pool.as_deref() == self.pool);
        let was_cut_short = last_roll.is_some_and(|operation| operation.cancelled || operation.error().is_some());
        let pin = minor(&object["spec"]["version"]);
        holds(pin.is_none() || to <= pin.max(from) || was_cut_short, "3: a pinned pool stays")
    }

    fn is_in_turn(&self) -> Result<(), &'static str> {
        let state = self.state;
        let Some(to) = minor(&self.body["nodeVersion"]).or(minor(&self.body["update"]["desiredMasterVersion"])) else {
            return Ok(());
        };
        let is_ours = |cluster: &str| !state.facts.disturbed.contains(cluster) && !state.is_broken(cluster);
        let rolls = |cluster: &Cluster| {
            let mut running = state.gke.running_operations(cluster.name.short());
            running.any(|operation| {
                operation.started_by == Actor::Client && operation.versions.is_some() && !operation.cancelled
            })
        };
        let mut others =
            state.gke.clusters().filter(|other| other.name.short() != self.cluster && is_ours(other.name.short()));
        holds(!state.facts.capped || !is_ours(self.cluster) || !others.any(rolls), "the cap on rollouts holds")?;

        let Some(live) =
            state.gke.cluster("prod").filter(|_| self.cluster == "prod" && is_ours("prod") && is_ours("dev"))
        else {
            return Ok(());
        };
        let raises_nodes = self
            .pool
            .and_then(|pool| live.pool(pool))
            .is_some_and(|pool| pool.version.minor < to && pool.node_versions.len() == 1);
        holds(
            !raises_nodes || state.facts.dev_nodes >= to,
            "nodes take no minor that no node of the earlier wave ran",
        )?;
        let is_stopped = |objects: &Objects| {
            let of_dev = |object: &&Value| name_of(object) == "dev" || object["spec"]["clusterRef"]["name"] == "dev";
            let stops = |object: &Value| {
                let mut values = ["cancel", "rollback"]
                    .into_iter()
                    .map(|key| &object["metadata"]["annotations"][format!("gke-operator.dev/{key}")]);
                values.any(|value| minor(value) == Some(to))
            };
            all(objects, CLUSTERS).any(|object| name_of(object) == "dev")
                && all(objects, CLUSTERS).chain(all(objects, POOLS)).filter(of_dev).any(stops)
        };
        holds(!state.recent(STOP_DELAY).all(is_stopped), "a stop holds the later wave")
    }
}

/// After the operator's patch of an object.
pub fn check_patch(state: &mut State, name: &Name, before: &Value, after: &Value) -> Result<(), Violation> {
    if name.0 == CLUSTERS && condition(after, "Available")["status"] == "True" {
        state.facts.seen_running.insert(after["metadata"]["uid"].as_str().unwrap().to_owned());
    }
    if condition(after, "Ready")["status"] == "True" {
        state.facts.backups.entry(name.clone()).or_insert_with(|| after["status"].clone());
    }
    let is_ready = |object: &Value| {
        condition(object, "Ready")["status"] == "True"
            && object["status"]["observedGeneration"] == after["metadata"]["generation"]
    };
    if is_ready(after) && !is_ready(before) {
        require(was_true_when_read(state, after), "4: Ready is true when it is written", || name.1.clone())?;
    }
    require(before["spec"] == after["spec"], "3: no spec is written", || name.1.clone())
}

/// Whether GKE has what the object's own spec asks for, or may have had it when the reconcile read it.
fn was_true_when_read(state: &mut State, object: &Value) -> bool {
    let (now, spec) = (state.now(), &object["spec"]);
    state.gke.advance(now);
    let home = spec["clusterRef"]["name"].as_str();
    let cluster = home.unwrap_or(name_of(object)).trim_end_matches("-twin");
    let is_as_asked = state.gke.cluster(cluster).is_some_and(|live| match home {
        None => minor(&spec["version"]) <= Some(live.version.minor),
        Some(_) => live.pool(spec["name"].as_str().unwrap()).is_some_and(|pool| {
            minor(&spec["version"]) <= Some(pool.oldest_node().minor)
                && spec["nodeCount"].as_u64().is_none_or(|count| count == u64::from(pool.size()))
        }),
    });
    is_as_asked || state.facts.changed_in_gke.get(cluster).is_some_and(|at| now < *at + SLOWEST_RECONCILE)
}

/// An Event that says that nothing is deleted must be true.
pub fn check_event(state: &State, event: &Value) -> Result<(), Violation> {
    let subject = event["regarding"]["name"].as_str().unwrap_or_default();
    let is_deleting = state.gke.operations().iter().filter(|operation| !operation.is_done()).any(|operation| {
        match (operation.kind, &operation.pool) {
            (OperationKind::DeleteCluster, _) => operation.cluster.short() == subject,
            (OperationKind::DeleteNodePool, Some(pool)) => format!("{}-{pool}", operation.cluster.short()) == subject,
            _ => false,
        }
    });
    // With its memory gone, the operator cannot know of a request that it has sent.
    let is_excused = state.facts.forgetful.iter().any(|cluster| subject.starts_with(cluster));
    require(event["reason"] != "Orphaned" || !is_deleting || is_excused, "4: no Event denies a deletion", || {
        event["note"].to_string()
    })
}
