//! The annotations through which people steer a rollout.

use jiff::Timestamp;
use kube::ResourceExt;

use crate::{
    api::{OrderSource, annotation},
    text,
    version::{Version, VersionRequest},
};

/// An annotation under one of its two keys.
#[derive(Debug, Clone)]
pub struct Annotation<T> {
    pub key: String,
    pub value: T,
    /// Who has signed this value.
    signer: Option<String>,
}

impl<T> Annotation<T> {
    /// The name of the person who set it, if that is known, and how it was set.
    pub fn origin(&self) -> (Option<String>, OrderSource) {
        match self.signer.as_deref() {
            Some(annotation::ARGO_CD) => (None, OrderSource::ArgoCd),
            Some(name) => (Some(text::clip(name, 200)), OrderSource::CommandLine),
            None if self.key.starts_with(annotation::LIVE_PREFIX) => (None, OrderSource::Unsigned),
            None => (None, OrderSource::Manifest),
        }
    }
}

/// Each list has the plain key's value, then the live key's.
#[derive(Debug, Clone, Default)]
pub struct Annotations {
    pub approve: Vec<Annotation<String>>,
    pub run_now: Vec<Annotation<String>>,
    /// Only a GkeCluster's counts.
    pub rush: Vec<Annotation<Version>>,
    pub retry: Vec<Annotation<String>>,
    pub hold: Vec<Annotation<String>>,
    pub take_over: Option<String>,
    pub confirms_deletion: bool,
    pub cancel: Vec<Annotation<VersionRequest>>,
    pub rollback: Vec<Annotation<VersionRequest>>,
    pub complete: Vec<Annotation<VersionRequest>>,
    pub downgrade: Vec<Downgrade>,
    /// The keys that have our prefix and no meaning.
    pub unknown: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Downgrade {
    /// Its name in GKE.
    pub pool: String,
    pub from: Version,
    pub to: Version,
    /// When the upgrade began that it takes back. It counts for no other.
    pub upgrade_start: Timestamp,
}

impl Downgrade {
    fn parse(text: &str) -> Option<Self> {
        let (pool, versions) = text.trim().split_once('=')?;
        let (versions, start) = versions.split_once('@')?;
        let (from, to) = versions.split_once('>')?;
        Some(Self {
            pool: pool.to_owned(),
            from: from.parse().ok()?,
            to: to.parse().ok()?,
            upgrade_start: start.parse().ok()?,
        })
        .filter(|order| order.to < order.from)
    }
}

impl Annotations {
    /// Also returns what is wrong with one of them: a mistyped `cancel` must stop the upgrade, not be passed over.
    pub(crate) fn new(object: &impl ResourceExt) -> (Self, Option<String>) {
        let text = |key: &str| object.annotations().get(key).map(|value| value.trim().to_owned());
        let texts = |key: &str| -> Vec<_> {
            let keys = [key.to_owned(), annotation::live(key)];
            let read = |key: String| {
                let value = text(&key)?;
                let signature =
                    text(&annotation::signature_key(&key)).filter(|_| key.starts_with(annotation::LIVE_PREFIX));
                let signer = signature.and_then(|signature| annotation::signer(&signature, &value).map(str::to_owned));
                Some(Annotation { key, value, signer })
            };
            keys.into_iter().filter_map(read).collect()
        };
        let (mut problem, mut downgrade) = (None, Vec::new());
        for Annotation { key, value, .. } in texts(annotation::DOWNGRADE) {
            match value.split(',').map(Downgrade::parse).collect::<Option<Vec<_>>>() {
                Some(orders) => downgrade.extend(orders),
                None => problem = Some(format!("annotation {key}: must be as status.undo.downgrade gives it")),
            }
        }
        let mut rush = Vec::new();
        for Annotation { key, value, signer } in texts(annotation::RUSH) {
            match VersionRequest::parse(&value) {
                Ok(Some(VersionRequest::Full(value))) => rush.push(Annotation { key, value, signer }),
                _ => problem = Some(format!("annotation {key}: must be a whole version, such as 1.35.8-gke.1626001")),
            }
        }
        let mut targets = |key: &str| {
            let parse = |Annotation { key, value, signer }: Annotation<String>| {
                let value = VersionRequest::parse(&value).unwrap_or_else(|invalid| {
                    problem = Some(format!("annotation {key}: {invalid}"));
                    None
                })?;
                Some(Annotation { key, value, signer })
            };
            texts(key).into_iter().filter_map(parse).collect()
        };
        let is_unknown = |key: &&String| annotation::is_ours(key) && !annotation::is_known(key);
        let annotations = Self {
            unknown: object.annotations().keys().filter(is_unknown).cloned().collect(),
            approve: texts(annotation::APPROVE),
            run_now: texts(annotation::RUN_NOW),
            retry: texts(annotation::RETRY),
            hold: texts(annotation::HOLD),
            take_over: text(annotation::TAKE_OVER),
            confirms_deletion: object
                .annotations()
                .get(annotation::CONFIRM_DELETION)
                .is_some_and(|value| value == "true"),
            cancel: targets(annotation::CANCEL),
            rollback: targets(annotation::ROLLBACK),
            complete: targets(annotation::COMPLETE),
            downgrade,
            rush,
        };
        (annotations, problem)
    }

    /// The key of the annotation that stands against the upgrade to `version`.
    pub fn halts(&self, version: Version) -> Option<&str> {
        self.stops().find(|annotation| annotation.value.matches(version)).map(|annotation| &*annotation.key)
    }

    /// The rush that what runs `version` still lacks.
    pub fn rush_above(&self, version: Version) -> Option<&Annotation<Version>> {
        let lacking = self.rush.iter().filter(|rush| rush.value.minor == version.minor && version < rush.value);
        lacking.max_by_key(|rush| rush.value)
    }

    pub fn rolls_back(&self, version: Version) -> bool {
        self.rollback.iter().any(|annotation| annotation.value.matches(version))
    }

    pub fn completes(&self, version: Version) -> bool {
        self.complete.iter().any(|annotation| annotation.value.matches(version))
    }

    /// Each `rollback`, then each `cancel`.
    pub fn stops(&self) -> impl Iterator<Item = &Annotation<VersionRequest>> {
        self.rollback.iter().chain(&self.cancel)
    }

    /// Whether `cancel`, `rollback` or `complete` is set.
    pub fn any_standing(&self) -> bool {
        self.stops().chain(&self.complete).next().is_some()
    }
}
