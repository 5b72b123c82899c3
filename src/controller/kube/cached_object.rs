//! An object as the cache holds it: JSON text, which is a tenth the size of a tree, and the few facts read often.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash, Hasher};

use jiff::Timestamp;
use kube::{
    ResourceExt,
    api::{DynamicObject, ObjectMeta},
};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{
    api::{
        self, After, Condition, GkeCluster, GkeClusterStatus, GkeNodePool, GkeNodePoolStatus, annotation,
        notice::Notice,
    },
    model::{ClusterId, Decoded, Peer},
    plan::memory::Memory,
    text,
    version::Version,
};

/// A namespace and a name.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub namespace: String,
    pub name: String,
}

impl Key {
    /// From `namespace/name`.
    pub fn parse(text: &str) -> Option<Self> {
        text.split_once('/').map(|(namespace, name)| Self { namespace: namespace.to_owned(), name: name.to_owned() })
    }

    pub fn of(metadata: &ObjectMeta) -> Self {
        Self {
            namespace: metadata.namespace.clone().unwrap_or_default(),
            name: metadata.name.clone().unwrap_or_default(),
        }
    }
}

impl std::fmt::Display for Key {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

pub const CONDITIONS: [&str; 5] = [api::READY, api::CONVERGED, api::AVAILABLE, api::RECONCILING, api::STALLED];

pub struct CachedObject<F> {
    pub metadata: ObjectMeta,
    /// The spec and the status. `None` for another shard's pool.
    pub body: Option<[Box<str>; 2]>,
    /// A hash of all that people ask for: the generation, the annotations and deletion. Our own writes do not change it.
    intent: u64,
    /// A hash of the status.
    status: u64,
    pub conditions: [bool; 5],
    /// That of the condition `Ready`.
    pub reason: Option<Box<str>>,
    pub facts: F,
}

#[expect(clippy::struct_excessive_bools, reason = "they are unrelated facts, not states")]
pub struct ClusterFacts {
    pub id: ClusterId,
    pub after: Option<After>,
    pub peer: Peer,
    pub rolling_out: bool,
    /// It asks to be registered with Argo CD.
    pub registers: bool,
    pub verification_failed: bool,
    pub skew: Option<u32>,
    pub end_of_support: Option<Timestamp>,
    pub gated_until: Option<Timestamp>,
    /// How many are blocking, warnings and accepted. `None` until pre-flight has run.
    pub findings: Option<[usize; 3]>,
    pub channel: String,
    pub approval_requested: Option<Timestamp>,
    pub notices: Vec<Notice>,
    /// An operation is running on it.
    pub is_busy: bool,
}

pub struct PoolFacts {
    pub cluster: Key,
}

impl<F> CachedObject<F> {
    fn new(mut object: DynamicObject, facts: impl FnOnce(&ObjectMeta, &[Box<str>; 2]) -> (F, Vec<Condition>)) -> Self {
        // These two can each be as large as the rest of the object.
        object.metadata.managed_fields = None;
        object.annotations_mut().retain(|key, _| annotation::is_ours(key));
        let metadata = object.metadata;
        let mut hasher = DefaultHasher::new();
        (&metadata.uid, metadata.generation, &metadata.annotations, metadata.deletion_timestamp.is_some())
            .hash(&mut hasher);
        let body = ["spec", "status"].map(|part| object.data[part].to_string().into_boxed_str());
        let (facts, conditions) = facts(&metadata, &body);
        Self {
            metadata,
            status: BuildHasherDefault::<DefaultHasher>::new().hash_one(&body[1]),
            body: Some(body),
            intent: hasher.finish(),
            reason: api::condition(&conditions, api::READY).map(|ready| ready.reason.as_str().into()),
            conditions: CONDITIONS.map(|type_| api::is_true(&conditions, type_)),
            facts,
        }
    }

    /// Whether the step from `earlier` to this calls for a reconcile.
    pub fn needs_reconcile_since(&self, earlier: &Self) -> bool {
        let finalizers = |entry: &Self| {
            entry.metadata.finalizers.iter().flatten().filter(|finalizer| *finalizer == api::FINALIZER).count()
        };
        self.intent != earlier.intent || finalizers(self) < finalizers(earlier)
    }

    pub fn has_the_status_of(&self, other: &Self) -> bool {
        self.status == other.status
    }

    /// Our own writes reach the cache before their watch events, which must then not turn it back.
    pub fn is_older_than(&self, other: &Self) -> bool {
        let version = |entry: &Self| entry.metadata.resource_version.as_ref()?.parse::<u128>().ok();
        self.metadata.uid == other.metadata.uid
            && version(self).zip(version(other)).is_some_and(|(ours, theirs)| ours < theirs)
    }
}

impl CachedObject<ClusterFacts> {
    pub fn cluster(object: DynamicObject) -> Self {
        Self::new(object, |metadata, body| {
            let Decoded { object: cluster, undecodable } = decode_cluster(metadata, body);
            let memory = cluster.status.as_ref().map(Memory::of).unwrap_or_default();
            let (id, peer) = (cluster.id(), memory.as_peer(&cluster));
            let status = cluster.status.unwrap_or_default();
            let oldest = status.oldest_node_version.as_deref().and_then(Version::reported);
            let facts = ClusterFacts {
                id,
                // An undecodable spec may still ask for it.
                registers: undecodable.is_some()
                    || cluster.spec.connection.is_some_and(|connection| connection.argo_cd.is_some()),
                after: cluster.spec.rollout.and_then(|rollout| rollout.after),
                rolling_out: memory.may_be_rolling_out(),
                channel: status.channel.unwrap_or_default(),
                approval_requested: status.plan.and_then(|plan| plan.approval_requested_time),
                notices: status.notices,
                is_busy: !status.operations.is_empty(),
                verification_failed: api::condition(&status.conditions, api::VERIFIED)
                    .is_some_and(|condition| condition.status == "False"),
                skew: peer
                    .version
                    .map(|control_plane| oldest.map_or(0, |oldest| oldest.minor.behind(control_plane.minor))),
                end_of_support: status.outlook.as_ref().and_then(|outlook| outlook.end_of_support),
                gated_until: status.outlook.and_then(|outlook| outlook.gated_until),
                findings: api::condition(&status.conditions, api::UPGRADEABLE)
                    .map(|_| memory.preflight().map(|record| record.counts).unwrap_or_default()),
                peer,
            };
            (facts, status.conditions)
        })
    }

    pub fn decoded(&self) -> Option<Decoded<GkeCluster>> {
        Some(decode_cluster(&self.metadata, self.body.as_ref()?))
    }
}

impl CachedObject<PoolFacts> {
    pub fn pool(object: DynamicObject) -> Self {
        Self::new(object, |metadata, body| {
            let pool = decode_pool(metadata, body).object;
            let cluster = Key { name: pool.spec.cluster_ref.name, ..Key::of(metadata) };
            (PoolFacts { cluster }, pool.status.unwrap_or_default().conditions)
        })
    }

    pub fn decoded(&self) -> Option<Decoded<GkeNodePool>> {
        Some(decode_pool(&self.metadata, self.body.as_ref()?))
    }
}

fn decode_cluster(metadata: &ObjectMeta, [spec, status]: &[Box<str>; 2]) -> Decoded<GkeCluster> {
    let (spec, undecodable) = decode_spec(spec, &["project", "location", "name", "deletionPolicy"]);
    Decoded {
        object: GkeCluster { metadata: metadata.clone(), spec, status: GkeClusterStatus::from_stored(status) },
        undecodable,
    }
}

fn decode_pool(metadata: &ObjectMeta, [spec, status]: &[Box<str>; 2]) -> Decoded<GkeNodePool> {
    let (spec, undecodable) = decode_spec(spec, &["clusterRef", "name", "deletionPolicy"]);
    Decoded {
        object: GkeNodePool { metadata: metadata.clone(), spec, status: GkeNodePoolStatus::from_stored(status) },
        undecodable,
    }
}

/// The spec; or else its `identity`, and the field that is at fault.
fn decode_spec<S: DeserializeOwned + Default>(text: &str, identity: &[&str]) -> (S, Option<String>) {
    match serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(text)) {
        Ok(spec) => (spec, None),
        Err(error) => {
            let mut fields: serde_json::Map<String, Value> = serde_json::from_str(text).unwrap_or_default();
            fields.retain(|field, _| identity.contains(&field.as_str()));
            let message = text::clip(&format!("spec.{} cannot be decoded: {}", error.path(), error.inner()), 500);
            (serde_json::from_value(fields.into()).unwrap_or_default(), Some(message))
        }
    }
}
