//! From files to the objects that the API server would have stored, or to mistakes with their file and line.

mod decode;
mod outline;
mod source;

use std::{
    collections::{BTreeMap, HashMap},
    path::PathBuf,
};

use anyhow::bail;
use kube::{Resource, ResourceExt};
use serde_json::Value;

use self::{
    decode::{Manifest, Mistake},
    source::Source,
};
use super::style::inert;
use crate::{
    api::{GkeCluster, GkeNodePool},
    model::ClusterObjects,
};

const MISTAKES_SHOWN: usize = 20;

/// Where an object was written.
#[derive(Clone)]
struct Place<'a> {
    source: &'a Source,
    document: usize,
    /// The object's path in a document that is a list, such as `.items[2]`.
    prefix: String,
}

impl Place<'_> {
    fn of(&self, path: &str) -> String {
        format!("{}:{}", self.source.name, self.source.line(self.document, &format!("{}.{path}", self.prefix)))
    }
}

#[derive(Default)]
struct Found<'a> {
    clusters: Vec<(GkeCluster, Place<'a>)>,
    pools: Vec<(GkeNodePool, Place<'a>)>,
    mistakes: Vec<(Place<'a>, Mistake)>,
    /// Some object is missing from the two lists.
    is_partial: bool,
}

/// The manifests as they were before a change.
pub struct Base {
    /// An object with a mistake is here with only its names and its `deletionPolicy`.
    pub clusters: Vec<ClusterObjects>,
    pub mistakes: Vec<String>,
    /// Some object could not be read even that far, so its removal would not show.
    pub is_partial: bool,
}

/// The clusters in `paths` with their pools, by namespace and name. `namespace` is for objects that name none.
pub fn read(paths: &[PathBuf], namespace: &str) -> anyhow::Result<Vec<ClusterObjects>> {
    let sources = source::read(paths)?;
    let mut found = Found::default();
    for source in &sources {
        found.take_all(source, namespace)?;
    }
    // Before the objects are joined, or a mistake in a cluster would also show in each of its pools.
    found.refuse_mistakes()?;
    let families = found.join();
    found.refuse_mistakes()?;
    Ok(families)
}

/// As much as can be read, and the mistakes in the rest: they must not block the change that mends them.
pub fn read_leniently(paths: &[PathBuf], namespace: &str) -> anyhow::Result<Base> {
    let sources = source::read(paths)?;
    let mut found = Found::default();
    let unparsed = sources.iter().filter_map(|source| found.take_all(source, namespace).err());
    let mut mistakes: Vec<_> = unparsed.map(|error| error.to_string()).collect();
    let has_unparsed = !mistakes.is_empty();
    mistakes.truncate(MISTAKES_SHOWN);
    let before_joining = found.mistakes.len();
    let clusters = found.join();
    // Of two objects with one name, and of a pool with no cluster, the join keeps too little.
    let is_partial = has_unparsed || found.is_partial || found.mistakes.len() > before_joining;
    mistakes.extend(found.described());
    Ok(Base { clusters, mistakes, is_partial })
}

impl<'a> Found<'a> {
    fn take_all(&mut self, source: &'a Source, namespace: &str) -> anyhow::Result<()> {
        for (document, value) in source.documents()?.into_iter().enumerate() {
            self.take(value, Place { source, document, prefix: String::new() }, namespace);
        }
        Ok(())
    }

    fn take(&mut self, mut value: Value, place: Place<'a>, namespace: &str) {
        let is_list = value["kind"].as_str().is_some_and(|kind| kind.ends_with("List")) && value["items"].is_array();
        let (value, field) = if is_list { (value["items"].take(), ".items") } else { (value, "") };
        match value {
            Value::Array(items) => {
                for (index, item) in items.into_iter().enumerate() {
                    self.take(item, Place { prefix: format!("{}{field}[{index}]", place.prefix), ..place }, namespace);
                }
            }
            object => self.take_object(&object, place, namespace),
        }
    }

    fn take_object(&mut self, object: &Value, place: Place<'a>, namespace: &str) {
        let manifest = decode::decode(object.clone(), namespace).or_else(|mistake| {
            self.mistakes.push((place.clone(), mistake));
            decode::identity(object, namespace).ok_or(())
        });
        match manifest {
            Ok(Manifest::Cluster(cluster)) => self.clusters.push((*cluster, place)),
            Ok(Manifest::Pool(pool)) => self.pools.push((*pool, place)),
            Ok(Manifest::Other) => {}
            Err(()) => self.is_partial = true,
        }
    }

    fn join(&mut self) -> Vec<ClusterObjects> {
        self.mistakes.extend(repeats(&self.clusters, |cluster| format!("GkeCluster {}", key(cluster))));
        self.mistakes.extend(repeats(&self.pools, |pool| format!("GkeNodePool {}", key(pool))));
        if self.mistakes.is_empty() {
            self.mistakes.extend(repeats(&self.clusters, |cluster| format!("the cluster {}", cluster.id())));
        }
        let family =
            |(cluster, _): (GkeCluster, _)| (key(&cluster), ClusterObjects { cluster: cluster.into(), pools: vec![] });
        let mut families: BTreeMap<_, _> = self.clusters.drain(..).map(family).collect();
        for (pool, place) in self.pools.drain(..) {
            let cluster = format!("{}/{}", pool.namespace().unwrap_or_default(), pool.spec.cluster_ref.name);
            if let Some(family) = families.get_mut(&cluster) {
                family.pools.push(pool.into());
            } else {
                let problem = format!("GkeCluster {cluster} is not in the input; a pool is planned with its cluster");
                self.mistakes.push((place, Mistake::new("spec.clusterRef.name", problem)));
            }
        }
        families.into_values().collect()
    }

    /// The first few mistakes.
    fn described(&self) -> Vec<String> {
        let describe = |(place, Mistake { path, problem }): &(Place, Mistake)| {
            inert(&format!("{}: {path}: {problem}", place.of(path)))
        };
        self.mistakes.iter().take(MISTAKES_SHOWN).map(describe).collect()
    }

    fn refuse_mistakes(&self) -> anyhow::Result<()> {
        let shown = self.described();
        match self.mistakes.len() {
            0 => Ok(()),
            1 => bail!("{}", shown[0]),
            all if all > shown.len() => bail!("{all} mistakes, of which the first are:\n{}", shown.join("\n")),
            all => bail!("{all} mistakes:\n{}", shown.join("\n")),
        }
    }
}

/// `namespace/name`.
pub fn key(object: &impl Resource) -> String {
    format!("{}/{}", object.namespace().unwrap_or_default(), object.name_any())
}

/// The objects that declare what an earlier one has declared.
fn repeats<'a, K>(objects: &[(K, Place<'a>)], declares: impl Fn(&K) -> String) -> Vec<(Place<'a>, Mistake)> {
    let mut seen = HashMap::new();
    let repeat = |(object, place): &(K, Place<'a>)| {
        let earlier = seen.insert(declares(object), place.clone())?;
        let problem = format!("{} is also declared at {}", declares(object), earlier.of("metadata.name"));
        Some((place.clone(), Mistake::new("metadata.name", problem)))
    };
    objects.iter().filter_map(repeat).collect()
}
