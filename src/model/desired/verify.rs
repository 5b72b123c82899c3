//! `rollout.verify`, validated.

use std::collections::BTreeSet;

use jiff::SignedDuration;

use super::validate::{duration, ensure};
use crate::{
    api::{self, Endpoint, OnFailure, Query},
    settings::Invalid,
    text,
};

const MAX_QUERIES: usize = 20;
const MAX_QUERY_BYTES: usize = 8192;

#[derive(Debug, Clone)]
pub struct Verify {
    pub settle: SignedDuration,
    pub timeout: SignedDuration,
    pub rolls_back: bool,
    pub has_canary: bool,
    pub ignored_namespaces: BTreeSet<String>,
    pub queries: Vec<Query>,
    pub endpoint: Option<Endpoint>,
}

impl Verify {
    pub(super) fn new(spec: &api::Verify, endpoint: Option<Endpoint>) -> Result<Self, Invalid> {
        let settle = duration("rollout.verify.settle", spec.settle.as_deref())?.unwrap_or(SignedDuration::from_mins(5));
        let timeout =
            duration("rollout.verify.timeout", spec.timeout.as_deref())?.unwrap_or(SignedDuration::from_mins(10));
        ensure(timeout.is_positive(), "rollout.verify.timeout", "must be above zero: every roll moves replicas")?;
        ensure(
            spec.queries.len() <= MAX_QUERIES,
            "rollout.verify.queries",
            &format!("is over the limit of {MAX_QUERIES}"),
        )?;
        for (index, query) in spec.queries.iter().enumerate() {
            let check = |holds, problem: &str| ensure(holds, &format!("rollout.verify.queries[{index}]"), problem);
            let is_plain = (1..=63).contains(&query.name.len()) && text::clip(&query.name, 63) == query.name;
            check(is_plain, "name must be one line of 1 to 63 characters")?;
            check(
                spec.queries[..index].iter().all(|other| other.name != query.name),
                "name is taken by an earlier query",
            )?;
            check(
                (1..=MAX_QUERY_BYTES).contains(&query.query.trim().len()),
                &format!("query must have 1 to {MAX_QUERY_BYTES} characters"),
            )?;
            check(query.min.or(query.max).is_some(), "needs min, max or both")?;
            check(query.min.zip(query.max).is_none_or(|(min, max)| min <= max), "min must not be above max")?;
        }
        Ok(Self {
            settle,
            timeout,
            rolls_back: spec.on_failure == Some(OnFailure::Rollback),
            has_canary: spec.canary != Some(false),
            ignored_namespaces: spec.ignore_namespaces.iter().cloned().collect(),
            queries: spec.queries.clone(),
            endpoint,
        })
    }
}
