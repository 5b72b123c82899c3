//! The annotations through which people steer a rollout.

use kube::ResourceExt;

use crate::{
    api::annotation,
    version::{Version, VersionRequest},
};

#[derive(Debug, Clone, Default)]
pub struct Annotations {
    pub approve: Option<String>,
    pub run_now: Option<String>,
    pub retry: Option<String>,
    pub take_over: Option<String>,
    pub cancel: Option<VersionRequest>,
    pub rollback: Option<VersionRequest>,
    pub complete: Option<VersionRequest>,
    /// The keys that have our prefix and no meaning.
    pub unknown: Vec<String>,
}

impl Annotations {
    /// Also returns what is wrong with one of them: a mistyped `cancel` must stop the upgrade, not be passed over.
    pub(crate) fn new(object: &impl ResourceExt) -> (Self, Option<String>) {
        let text = |key: &str| object.annotations().get(key).map(|value| value.trim().to_owned());
        let mut problem = None;
        let mut target = |key: &str| {
            VersionRequest::parse(&text(key)?).unwrap_or_else(|invalid| {
                problem = Some(format!("annotation {key}: {invalid}"));
                None
            })
        };
        let is_unknown =
            |key: &&String| key.starts_with(annotation::PREFIX) && !annotation::ALL.contains(&key.as_str());
        let annotations = Self {
            unknown: object.annotations().keys().filter(is_unknown).cloned().collect(),
            approve: text(annotation::APPROVE),
            run_now: text(annotation::RUN_NOW),
            retry: text(annotation::RETRY),
            take_over: text(annotation::TAKE_OVER),
            cancel: target(annotation::CANCEL),
            rollback: target(annotation::ROLLBACK),
            complete: target(annotation::COMPLETE),
        };
        (annotations, problem)
    }

    /// The annotation that stands against the upgrade to `version`.
    pub fn halts(&self, version: Version) -> Option<&'static str> {
        self.stops().find(|(target, _)| target.matches(version)).map(|(_, name)| name)
    }

    /// The values of `rollback` and `cancel`, each with its key.
    pub fn stops(&self) -> impl Iterator<Item = (VersionRequest, &'static str)> + use<> {
        let annotations = [(self.rollback, annotation::ROLLBACK), (self.cancel, annotation::CANCEL)];
        annotations.into_iter().filter_map(|(target, name)| Some((target?, name)))
    }

    /// Whether `cancel`, `rollback` or `complete` is set.
    pub fn any_standing(&self) -> bool {
        self.cancel.or(self.rollback).or(self.complete).is_some()
    }
}
