//! `rollout.preflight`, validated.

use jiff::Timestamp;

use super::validate::ensure;
use crate::{
    api::{self, Acceptance, Check, Endpoint, PreflightMode},
    settings::Invalid,
};

const MAX_ACCEPTANCES: usize = 500;

#[derive(Debug, Clone, Default)]
pub struct Preflight {
    pub enforces: bool,
    pub accept: Vec<Acceptance>,
    pub endpoint: Option<Endpoint>,
}

impl Preflight {
    pub(super) fn new(spec: &api::Preflight, endpoint: Option<Endpoint>) -> Result<Self, Invalid> {
        let limit = format!("is over the limit of {MAX_ACCEPTANCES}");
        ensure(spec.accept.len() <= MAX_ACCEPTANCES, "rollout.preflight.accept", &limit)?;
        Ok(Self { enforces: spec.mode != Some(PreflightMode::Warn), accept: spec.accept.clone(), endpoint })
    }

    pub fn in_force(&self, now: Timestamp) -> impl Iterator<Item = &Acceptance> {
        self.accept.iter().filter(move |acceptance| acceptance.until.is_none_or(|until| now < until))
    }

    pub fn acceptance_of(&self, check: Check, object: &str, now: Timestamp) -> Option<&Acceptance> {
        self.in_force(now).find(|acceptance| {
            acceptance.check == check && acceptance.object.as_ref().is_none_or(|named| named == object)
        })
    }
}
