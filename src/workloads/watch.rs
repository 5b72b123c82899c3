//! Keeps a store current: each kind is listed once, and then watched.

use std::{
    collections::{BTreeMap, BTreeSet},
    convert::Infallible,
    sync::Arc,
    time::Duration,
};

use futures::future::try_join_all;
use jiff::Timestamp;
use parking_lot::Mutex;
use reqwest::StatusCode;
use serde::Deserialize;
use serde_json::value::RawValue;
use strum::VariantArray;
use tokio::{sync::Notify, task::JoinSet, time::sleep};

use super::{
    client::{ClusterClient, Refusal, WATCH_TIME, parse},
    kind::Kind,
    memory::{Charge, Connection, OverBudget},
    objects::Metadata,
    snapshot,
    store::Store,
};
use crate::model::workloads::{Snapshot, Unread};

const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(8);
/// A cluster that does not fit is listed again only after this long.
const OVER_BUDGET_RETRY: Duration = Duration::from_mins(2);
/// For a connection with a watch of each kind. It lies between what the benchmark shows on the heap and as resident.
const CONNECTION_BYTES: usize = 192 << 10;
const NO_ROOM: &str =
    "the operator is watching as many clusters as its memory allows, and takes this one once there is room";
/// The pause between two alarms grows from the first to the second while pods keep failing.
const ALARM_PAUSES: (Duration, Duration) = (Duration::from_millis(500), Duration::from_secs(8));

/// Dropping it ends the watches.
pub struct Watch {
    shared: Arc<Shared>,
    task: JoinSet<()>,
}

struct Shared {
    client: ClusterClient,
    state: Mutex<State>,
    urgent_change: Notify,
    wake: Box<dyn Fn() + Send + Sync>,
}

struct State {
    store: Store,
    /// The kinds that are not current, each with its last error, if it has had one.
    behind: BTreeMap<Kind, Option<String>>,
}

#[derive(Deserialize)]
struct Event<'a> {
    #[serde(rename = "type")]
    type_: &'a str,
    #[serde(borrow)]
    object: &'a RawValue,
}

/// Of an event that reports an error.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Notice {
    code: u16,
}

#[derive(Deserialize)]
struct Bookmark {
    metadata: Metadata,
}

/// The server no longer has the changes since our version.
#[derive(Debug, thiserror::Error)]
#[error("the watch has fallen behind")]
struct Expired;

impl Watch {
    /// `wake` is called when the cluster turns readable or unreadable, and when a pod begins to fail.
    pub fn start(client: ClusterClient, ignored: BTreeSet<String>, wake: impl Fn() + Send + Sync + 'static) -> Self {
        let store = Store::new(ignored, false, Charge::new(&client.share));
        let state = Mutex::new(State { store, behind: Kind::VARIANTS.iter().map(|kind| (*kind, None)).collect() });
        let shared = Arc::new(Shared { client, state, urgent_change: Notify::new(), wake: Box::new(wake) });
        let (mut task, own) = (JoinSet::new(), shared.clone());
        task.spawn(async move {
            tokio::join!(own.follow_all(), own.raise_alarms());
        });
        Self { shared, task }
    }

    /// All that has been seen until the time that it returns.
    pub fn latest(&mut self) -> (Timestamp, Result<Snapshot, Unread>) {
        let mut state = self.shared.state.lock();
        let now = Timestamp::now();
        // Only a panic ends the task, and what it left must not pass for current.
        let has_died = self.task.try_join_next().is_some() || self.task.is_empty();
        let failure = state.behind.values().flatten().next().cloned();
        if let Some(why) = failure.or(has_died.then(|| "the watch of the cluster has ended".to_owned())) {
            return (now, Err(Unread::Failed(why)));
        }
        state.store.departures.forget_old(now);
        (now, if state.behind.is_empty() { Ok(snapshot::take(&state.store, now)) } else { Err(Unread::Pending) })
    }
}

impl Shared {
    async fn follow_all(&self) {
        loop {
            let Some(connection) = Connection::open(&self.client.share, CONNECTION_BYTES) else {
                self.fall_behind(Kind::Node, Some(NO_ROOM.to_owned()));
                sleep(LONGEST_RETRY).await;
                continue;
            };
            let Err(why) = try_join_all(Kind::VARIANTS.iter().map(|kind| self.follow(*kind))).await else { return };
            drop(connection);
            for kind in Kind::VARIANTS {
                self.state.lock().store.clear(*kind);
                self.fall_behind(*kind, Some(why.clone()));
            }
            sleep(OVER_BUDGET_RETRY).await;
        }
    }

    /// Ends only if the cluster is over its budget of memory.
    async fn follow(&self, kind: Kind) -> Result<Infallible, String> {
        let (mut version, mut pause, mut was_silent) = (None, FIRST_RETRY, false);
        loop {
            let (began, verb) = (tokio::time::Instant::now(), if version.is_some() { "watch" } else { "list" });
            let outcome = match &mut version {
                Some(version) => self.watch(kind, version, was_silent).await,
                None => self.list(kind).await.map(|listed| version = Some(listed)),
            };
            was_silent = outcome.is_err() && began.elapsed() > WATCH_TIME;
            let Err(error) = outcome else {
                if verb == "watch" {
                    pause = FIRST_RETRY;
                    tokio::time::sleep_until(began + FIRST_RETRY).await;
                }
                continue;
            };
            let why = self.client.describe_list(verb, kind.path(), &error);
            let is_gone = error.downcast_ref::<Refusal>().is_some_and(|refusal| refusal.status == StatusCode::GONE);
            if error.is::<OverBudget>() {
                return Err(why);
            } else if verb == "watch" && (is_gone || error.is::<Expired>()) {
                version = None;
                // If it expires again and again, nothing is being seen.
                self.fall_behind(kind, (pause == LONGEST_RETRY).then_some(why));
            } else {
                self.fall_behind(kind, Some(why));
            }
            sleep(pause).await;
            pause = (pause * 2).min(LONGEST_RETRY);
        }
    }

    async fn list(&self, kind: Kind) -> anyhow::Result<String> {
        self.state.lock().store.clear(kind);
        let keep = |object: &[u8]| self.state.lock().store.apply(kind, object, false, Timestamp::now()).map(drop);
        let version = self.client.list_text(kind.path(), &[], keep).await?;
        if kind == Kind::Pod {
            self.state.lock().store.departures.listed = Timestamp::now();
        }
        Ok(version)
    }

    /// One watch, until the server ends it. If the last `was_silent` to its end, it is not enough that this one opens.
    async fn watch(&self, kind: Kind, version: &mut String, was_silent: bool) -> anyhow::Result<()> {
        let events = self.client.open_watch(kind, version).await?;
        if !was_silent {
            self.catch_up(kind);
        }
        let take = |event: &[u8]| {
            let Event { type_, object } = parse(event)?;
            let object = object.get().as_bytes();
            *version = match type_ {
                "BOOKMARK" => parse::<Bookmark>(object)?.metadata.resource_version,
                "ERROR" => match parse::<Notice>(object)?.code {
                    // A server that has restarted may also find our version too new.
                    410 | 504 => return Err(Expired.into()),
                    code => anyhow::bail!("the watch ended with {code}"),
                },
                _ => {
                    let applied = self.state.lock().store.apply(kind, object, type_ == "DELETED", Timestamp::now())?;
                    if applied.is_urgent {
                        self.urgent_change.notify_one();
                    }
                    applied.resource_version
                }
            };
            self.catch_up(kind);
            Ok(())
        };
        self.client.read_events(events, take).await.inspect(|()| self.catch_up(kind))
    }

    fn catch_up(&self, kind: Kind) {
        let mut state = self.state.lock();
        if state.behind.remove(&kind).is_some() && state.behind.is_empty() {
            (self.wake)();
        }
    }

    fn fall_behind(&self, kind: Kind, why: Option<String>) {
        let mut state = self.state.lock();
        let is_news = why.is_some() && state.behind.values().all(Option::is_none);
        let error = state.behind.entry(kind).or_default();
        *error = why.or(error.take());
        if is_news {
            (self.wake)();
        }
    }

    async fn raise_alarms(&self) {
        let (shortest, longest) = ALARM_PAUSES;
        let mut pause = shortest;
        loop {
            let idle_since = tokio::time::Instant::now();
            self.urgent_change.notified().await;
            pause = if idle_since.elapsed() > shortest { shortest } else { (pause * 2).min(longest) };
            (self.wake)();
            sleep(pause).await;
        }
    }
}
