//! A kube-runtime controller that is told when to run, instead of running on every event of its own writes.

use std::{collections::HashMap, fmt::Debug, time::Duration};

use futures::{
    channel::mpsc::{UnboundedReceiver, UnboundedSender, unbounded},
    stream,
};
use kube::{
    Resource,
    api::ObjectMeta,
    core::{PartialObjectMeta, PartialObjectMetaExt},
    runtime::{
        Controller, controller,
        reflector::{ObjectRef, store::Writer},
        watcher::Event,
    },
};
use parking_lot::Mutex;

use super::cached_object::Key;

/// Objects that are applied together are planned together.
const DEBOUNCE: Duration = Duration::from_millis(50);

type Stub<K> = PartialObjectMeta<K>;

pub struct Queue<K: Resource<DynamicType = ()> + Clone + 'static> {
    /// kube drops a request whose key is not in its store, so the store has the names, and nothing else.
    names: Mutex<Writer<Stub<K>>>,
    /// How many reconciles of each object have failed in a row.
    failures: Mutex<HashMap<Key, u32>>,
    requests: UnboundedSender<ObjectRef<Stub<K>>>,
    receiver: Mutex<Option<UnboundedReceiver<ObjectRef<Stub<K>>>>>,
}

impl<K: Resource<DynamicType = ()> + Clone + Debug + Send + Sync + 'static> Queue<K> {
    pub fn new() -> Self {
        let mut names = Writer::default();
        names.apply_watcher_event(&Event::InitDone);
        let (requests, receiver) = unbounded();
        Self { names: Mutex::new(names), failures: Mutex::default(), requests, receiver: Mutex::new(Some(receiver)) }
    }

    fn update(&self, key: &Key, event: fn(Stub<K>) -> Event<Stub<K>>) {
        let metadata = ObjectMeta {
            namespace: Some(key.namespace.clone()),
            name: Some(key.name.clone()),
            ..ObjectMeta::default()
        };
        self.names.lock().apply_watcher_event(&event(metadata.into_response_partial()));
    }

    pub fn add(&self, key: &Key) {
        self.update(key, Event::Apply);
        self.wake(key);
    }

    pub fn remove(&self, key: &Key) {
        self.update(key, Event::Delete);
        self.note_success(key);
    }

    pub fn note_success(&self, key: &Key) {
        self.failures.lock().remove(key);
    }

    /// Returns how many failures came straight before this one.
    pub fn note_failure(&self, key: &Key) -> u32 {
        *self.failures.lock().entry(key.clone()).and_modify(|count| *count = count.saturating_add(1)).or_default()
    }

    pub fn wake(&self, key: &Key) {
        // The receiver is gone only during shutdown.
        let _ = self.requests.unbounded_send(ObjectRef::new(&key.name).within(&key.namespace));
    }

    pub fn controller(&self) -> Controller<Stub<K>> {
        let requests = self.receiver.lock().take().expect("a queue has one controller");
        let names = self.names.lock().as_reader();
        Controller::for_stream(stream::pending(), names)
            .reconcile_on(requests)
            .with_config(controller::Config::default().debounce(DEBOUNCE))
    }
}
