//! `gke-operator status`: what the objects' statuses say, as a tree.

mod tree;

use std::{
    io::{IsTerminal, Write},
    pin::pin,
    time::Duration,
};

use anyhow::{Context, bail};
use futures::{Stream, StreamExt, stream};
use kube::{
    Api, Client, CustomResourceExt, ResourceExt,
    api::{ApiResource, DynamicObject},
    runtime::{WatchStreamExt, watcher},
};

use self::tree::Objects;
use super::style::inert;
use crate::{
    api::{GkeCluster, GkeNodePool},
    text,
};

const FIRST_ANSWER: Duration = Duration::from_secs(30);
/// Changes that have arrived together are drawn once.
const EVENTS_A_FRAME: usize = 1024;
const CLEAR_SCREEN: &str = "\x1b[H\x1b[2J";

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Only the GkeCluster of this name
    name: Option<String>,
    /// The namespace [default: the kubeconfig's]
    #[arg(short, long, env = "GKE_OPERATOR_NAMESPACE")]
    namespace: Option<String>,
    /// Every namespace, whatever --namespace says
    #[arg(short = 'A', long, env = "GKE_OPERATOR_ALL_NAMESPACES")]
    all_namespaces: bool,
    /// Draw the tree again whenever it changes
    #[arg(short, long, env = "GKE_OPERATOR_WATCH")]
    watch: bool,
}

#[derive(Default)]
struct Store {
    /// `None` until the first list is in.
    current: Option<Objects>,
    arriving: Objects,
}

impl Store {
    fn take_in(&mut self, event: watcher::Event<DynamicObject>) {
        let key = |object: &DynamicObject| (object.namespace().unwrap_or_default(), object.name_any());
        match event {
            watcher::Event::Init => self.arriving.clear(),
            watcher::Event::InitApply(object) => drop(self.arriving.insert(key(&object), object)),
            watcher::Event::InitDone => self.current = Some(std::mem::take(&mut self.arriving)),
            watcher::Event::Apply(object) => drop(self.current.get_or_insert_default().insert(key(&object), object)),
            watcher::Event::Delete(object) => drop(self.current.get_or_insert_default().remove(&key(&object))),
        }
    }
}

pub async fn execute(args: Args) -> anyhow::Result<()> {
    let client = Client::try_default().await.context("cannot find a Kubernetes API server: set KUBECONFIG")?;
    let namespace = args.namespace.filter(|it| !it.is_empty()).unwrap_or_else(|| client.default_namespace().to_owned());
    if !text::is_plain(&namespace, "-") {
        bail!("{namespace:?} is not the name of a namespace");
    }
    let scope = (!args.all_namespaces).then_some(&*namespace);
    let place = scope.map_or_else(|| "any namespace".to_owned(), |namespace| format!("namespace {namespace}"));
    let nothing =
        format!("no GkeCluster{} in {place}", args.name.as_ref().map(|it| format!(" {it:?}")).unwrap_or_default());

    let resources = [GkeCluster::api_resource(), GkeNodePool::api_resource()];
    let [clusters, pools] = [0, 1].map(|kind| watch(&client, scope, &resources[kind]).map(move |event| (kind, event)));
    let mut batches = pin!(stream::select(clusters, pools).ready_chunks(EVENTS_A_FRAME));
    let (mut stores, mut shown) = ([Store::default(), Store::default()], None);
    loop {
        let stall_after = if shown.is_none() { FIRST_ANSWER } else { Duration::MAX };
        let batch = tokio::time::timeout(stall_after, batches.next()).await.context("the API server did not answer")?;
        for (kind, event) in batch.context("the watch has ended")? {
            match event {
                Ok(event) => stores[kind].take_in(event),
                Err(error) if shown.is_none() => bail!("cannot list {}: {}", resources[kind].plural, explain(&error)),
                Err(error) => eprintln!("warning: cannot watch {}: {}", resources[kind].plural, explain(&error)),
            }
        }
        let [Some(clusters), Some(pools)] = stores.each_ref().map(|store| store.current.as_ref()) else { continue };
        let frame = match tree::draw(clusters, pools, args.name.as_deref()) {
            tree if !tree.is_empty() => tree,
            _ if args.name.is_some() && !args.watch => bail!("there is {nothing}"),
            _ => format!("There is {nothing}.\n"),
        };
        if shown.as_ref() != Some(&frame) {
            show(&frame, args.watch, shown.is_none())?;
        }
        if !args.watch {
            return Ok(());
        }
        shown = Some(frame);
    }
}

fn watch(
    client: &Client,
    namespace: Option<&str>,
    resource: &ApiResource,
) -> impl Stream<Item = watcher::Result<watcher::Event<DynamicObject>>> + use<> {
    let api = match namespace {
        Some(namespace) => Api::namespaced_with(client.clone(), namespace, resource),
        None => Api::all_with(client.clone(), resource),
    };
    watcher(api, watcher::Config::default()).default_backoff()
}

fn explain(error: &watcher::Error) -> String {
    match error {
        watcher::Error::InitialListFailed(kube::Error::Api(status)) if status.code == 404 => {
            "the CRDs are not installed".to_owned()
        }
        watcher::Error::InitialListFailed(kube::Error::Api(status)) => inert(&status.message),
        other => inert(&other.to_string()),
    }
}

/// A terminal shows the latest frame; a pipe gets them all, with a rule between.
fn show(frame: &str, watching: bool, is_first: bool) -> std::io::Result<()> {
    let mut raw = std::io::stdout();
    if watching && raw.is_terminal() {
        write!(raw, "{CLEAR_SCREEN}")?;
    } else if !is_first {
        writeln!(raw, "---")?;
    }
    anstream::stdout().write_all(frame.as_bytes())
}
