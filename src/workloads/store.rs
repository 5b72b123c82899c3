//! What is known of one cluster's objects. It does no I/O, and is told the time.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    hash::Hash,
    sync::Arc,
};

use jiff::Timestamp;

use super::{
    client::parse,
    departures::Departures,
    kind::Kind,
    memory::Charge,
    objects::{EndpointSlice, Metadata, Object, WebhookConfiguration},
    pods::{self, Family, PodObject, PodRecord},
    records::{self, Bare, Record},
};
use crate::model::workloads::{Node, PodSpec};

/// The namespace and the name.
pub type Key = (Arc<str>, Arc<str>);

pub struct Store {
    tables: BTreeMap<Kind, BTreeMap<Key, Record>>,
    /// By `id`.
    node_names: HashMap<u32, Key>,
    pub departures: Departures,
    pub ignored: BTreeSet<String>,
    /// It keeps what only pre-flight needs.
    pub is_detailed: bool,
    families: Shared<Family>,
    specs: Shared<PodSpec>,
    bytes: usize,
    charge: Charge,
}

/// What an object changed.
pub struct Applied {
    pub resource_version: String,
    /// A pod has begun to fail, or a node to be drained.
    pub is_urgent: bool,
}

impl Store {
    pub fn new(ignored: BTreeSet<String>, is_detailed: bool, charge: Charge) -> Self {
        let (families, specs) = (Shared::new(Family::bytes), Shared::new(PodSpec::bytes));
        Self {
            tables: BTreeMap::new(),
            node_names: HashMap::new(),
            departures: Departures::default(),
            ignored,
            is_detailed,
            families,
            specs,
            bytes: 0,
            charge,
        }
    }

    pub fn records(&self, kind: Kind) -> impl Iterator<Item = (&Key, &Record)> {
        self.tables.get(&kind).into_iter().flatten()
    }

    fn node(&self, id: u32) -> Option<&Node> {
        match self.tables.get(&Kind::Node)?.get(self.node_names.get(&id)?)? {
            Record::Node(node) => Some(node),
            _ => None,
        }
    }

    /// Before a list.
    pub fn clear(&mut self, kind: Kind) {
        let table = self.tables.remove(&kind).unwrap_or_default();
        self.bytes -= table.iter().map(|(key, record)| weight(key, record)).sum::<usize>();
        self.node_names.retain(|_, _| kind != Kind::Node);
        self.families.tidy();
        drop(self.charge.set(self.bytes + self.families.bytes));
    }

    /// Takes in an object's JSON, from a list or a watch.
    pub fn apply(&mut self, kind: Kind, object: &[u8], is_deleted: bool, now: Timestamp) -> anyhow::Result<Applied> {
        let ((key, resource_version), record) = self.digest(kind, object)?;
        let record = record.filter(|_| !self.ignored.contains(&*key.0));
        let old = self.tables.entry(kind).or_default().remove(&key);
        self.bytes -= old.as_ref().map_or(0, |old| weight(&key, old));

        let mut is_urgent = false;
        match (old, &record) {
            (Some(Record::Pod(old)), Some(Record::Pod(new))) => {
                is_urgent = new.fails_more_than(Some(&old));
                let node = old.pod.node.and_then(|id| self.node(id)).cloned();
                self.departures.note_pod(*old, new, is_deleted, node.as_ref(), now);
            }
            (None, Some(Record::Pod(new))) => is_urgent = new.fails_more_than(None),
            (Some(Record::Node(node)), _) if is_deleted => {
                self.node_names.remove(&node.id);
                self.departures.note_node(*node, now);
            }
            // A pause must reach GKE before it begins the next node.
            (Some(Record::Node(old)), Some(Record::Node(new))) => is_urgent = new.cordoned && !old.cordoned,
            (None, Some(Record::Node(node))) => drop(self.node_names.insert(node.id, key.clone())),
            _ => {}
        }
        if let Some(record) = record.filter(|_| !is_deleted) {
            self.bytes += weight(&key, &record);
            self.tables.entry(kind).or_default().insert(key, record);
        }
        self.charge.set(self.bytes + self.families.bytes + self.specs.bytes + self.departures.bytes())?;
        Ok(Applied { resource_version, is_urgent })
    }

    fn digest(&mut self, kind: Kind, object: &[u8]) -> anyhow::Result<((Key, String), Option<Record>)> {
        fn identify(metadata: &Metadata) -> (Key, String) {
            ((metadata.namespace.as_str().into(), metadata.name.as_str().into()), metadata.resource_version.clone())
        }
        fn with<Spec: Default, Status: Default>(
            object: Object<Spec, Status>,
            keep: impl FnOnce(Object<Spec, Status>) -> Option<Record>,
        ) -> ((Key, String), Option<Record>) {
            (identify(&object.metadata), keep(object))
        }
        Ok(match kind {
            Kind::Node => with(parse(object)?, |node| Some(records::node(node, self.is_detailed))),
            Kind::Pod => {
                let object: PodObject = parse(object)?;
                let record = self.pod(&object);
                let key = (record.family.namespace.clone(), record.pod.name.clone());
                ((key, object.metadata.resource_version), Some(Record::Pod(Box::new(record))))
            }
            Kind::Deployment => with(parse(object)?, |Bare { metadata, .. }| {
                records::controller(kind, Object { metadata, ..Object::default() })
            }),
            Kind::ReplicaSet | Kind::StatefulSet | Kind::DaemonSet | Kind::CronJob | Kind::Job => {
                with(parse(object)?, |controller| records::controller(kind, controller))
            }
            Kind::Budget => with(parse(object)?, records::budget),
            Kind::ApiService => with(parse(object)?, records::api_service),
            Kind::ValidatingWebhooks | Kind::MutatingWebhooks => {
                let configuration: WebhookConfiguration = parse(object)?;
                (identify(&configuration.metadata), Some(records::webhooks(configuration)))
            }
            Kind::EndpointSlice => {
                let slice: EndpointSlice = parse(object)?;
                (identify(&slice.metadata), records::endpoints(slice))
            }
        })
    }

    fn pod(&mut self, object: &PodObject) -> PodRecord {
        let mut record = pods::record(object, self.families.get(pods::family(object)));
        if self.is_detailed {
            record.pod.spec =
                Some(self.specs.get(object.spec.summarise(&object.metadata, pods::seconds_to_start(object))));
        }
        record
    }
}

fn weight((namespace, name): &Key, record: &Record) -> usize {
    100 + namespace.len() + name.len() + record.bytes()
}

/// One copy of each value that many pods have in common.
struct Shared<T> {
    all: HashSet<Arc<T>>,
    weigh: fn(&T) -> usize,
    bytes: usize,
    /// What it held when it was last tidied.
    tidy_bytes: usize,
}

impl<T: Eq + Hash> Shared<T> {
    fn new(weigh: fn(&T) -> usize) -> Self {
        Self { all: HashSet::new(), weigh, bytes: 0, tidy_bytes: 0 }
    }

    fn get(&mut self, value: T) -> Arc<T> {
        if let Some(known) = self.all.get(&value) {
            return known.clone();
        }
        if self.bytes > 2 * self.tidy_bytes {
            self.tidy();
        }
        let value = Arc::new(value);
        self.bytes += (self.weigh)(&value);
        self.all.insert(value.clone());
        value
    }

    fn tidy(&mut self) {
        self.all.retain(|value| Arc::strong_count(value) > 1);
        self.bytes = self.all.iter().map(|value| (self.weigh)(value)).sum();
        self.tidy_bytes = self.bytes;
    }
}
