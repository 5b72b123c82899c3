//! A kube-runtime controller that is told when to run, instead of running on every event of its own writes.

use std::{
    collections::{HashMap, HashSet},
    fmt::Debug,
    time::Duration,
};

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
    /// The objects whose reconcile has been started, and awaits its turn.
    waiting: Mutex<HashSet<Key>>,
    requests: UnboundedSender<ObjectRef<Stub<K>>>,
    receiver: Mutex<Option<UnboundedReceiver<ObjectRef<Stub<K>>>>>,
}

impl<K: Resource<DynamicType = ()> + Clone + Debug + Send + Sync + 'static> Queue<K> {
    pub fn new() -> Self {
        let mut names = Writer::default();
        names.apply_watcher_event(&Event::InitDone);
        let (requests, receiver) = unbounded();
        Self {
            names: Mutex::new(names),
            failures: Mutex::default(),
            waiting: Mutex::default(),
            requests,
            receiver: Mutex::new(Some(receiver)),
        }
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

    /// Awaits a reconcile's turn. What happens meanwhile needs no second reconcile, since this one reads afterwards.
    pub async fn wait_for<T>(&self, key: &Key, turn: impl Future<Output = T>) -> T {
        self.waiting.lock().insert(key.clone());
        let _waiting = Waiting(&self.waiting, key);
        turn.await
    }

    pub fn wake(&self, key: &Key) {
        if self.waiting.lock().contains(key) {
            return;
        }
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

/// Ends the wait even if its future is dropped, or the object would never be woken again.
struct Waiting<'a>(&'a Mutex<HashSet<Key>>, &'a Key);

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.lock().remove(self.1);
    }
}

#[cfg(test)]
mod tests {
    use std::future::pending;

    use futures::{FutureExt, StreamExt};

    use super::*;
    use crate::api::GkeCluster;

    #[test]
    fn a_wake_is_dropped_only_while_that_objects_reconcile_awaits_its_turn() {
        let queue = Queue::<GkeCluster>::new();
        let mut requests = queue.receiver.lock().take().unwrap();
        let [key, other] = ["a", "b"].map(|name| Key { namespace: "team".into(), name: name.into() });
        let mut wakes = |key: &Key| {
            queue.wake(key);
            requests.next().now_or_never().is_some()
        };

        let mut wait = Box::pin(queue.wait_for(&key, pending::<()>()));
        assert!(wait.as_mut().now_or_never().is_none());
        assert!(!wakes(&key));
        assert!(wakes(&other));
        drop(wait);
        assert!(wakes(&key));

        queue.wait_for(&key, async {}).now_or_never().unwrap();
        assert!(wakes(&key));
    }
}
