//! Bearer tokens and what they may do.

use jiff::Timestamp;

use crate::error::{ApiError, Result};
use crate::{Gke, Method, Request};

/// The token that a default [`crate::Config`] accepts.
pub const TOKEN: &str = "emulator-token";

#[derive(Clone, Debug)]
pub struct Grant {
    /// The name in the call log.
    pub principal: String,
    pub read_only: bool,
    /// `None` reaches every project.
    pub projects: Option<Vec<String>>,
    pub expires: Option<Timestamp>,
}

impl Grant {
    /// May do anything, anywhere, for ever.
    pub fn to(principal: &str) -> Self {
        Self { principal: principal.into(), read_only: false, projects: None, expires: None }
    }

    pub fn read_only(self) -> Self {
        Self { read_only: true, ..self }
    }

    pub fn in_projects(self, projects: &[&str]) -> Self {
        Self { projects: Some(projects.iter().map(|&project| project.into()).collect()), ..self }
    }

    pub fn until(self, expires: Timestamp) -> Self {
        Self { expires: Some(expires), ..self }
    }
}

impl Gke {
    pub fn add_token(&mut self, token: &str, grant: Grant) {
        self.tokens.insert(token.into(), grant);
    }

    pub fn revoke_token(&mut self, token: &str) {
        self.tokens.remove(token);
    }

    /// Ends every token that the principal holds now. It can still log in again.
    pub fn expire_tokens_of(&mut self, principal: &str) {
        for grant in self.tokens.values_mut().filter(|grant| grant.principal == principal) {
            grant.expires = Some(self.now);
        }
    }

    pub(crate) fn authenticate(&self, token: Option<&str>) -> Result<&Grant> {
        let token =
            token.ok_or_else(|| ApiError::new(401, "Request is missing required authentication credential."))?;
        let grant = self.tokens.get(token).filter(|grant| grant.expires.is_none_or(|expires| self.now < expires));
        grant.ok_or_else(|| ApiError::typical(401))
    }

    pub(crate) fn authorize(&self, request: &Request, project: &str, permission: &str) -> Result<()> {
        let grant = self.authenticate(request.token.as_deref())?;
        let reaches = |project: &str| grant.projects.as_ref().is_none_or(|all| all.iter().any(|one| one == project));
        let denied = |permission, project| {
            Err(ApiError::new(403, format!("Required \"{permission}\" permission(s) for \"projects/{project}\".")))
        };
        if !reaches(project) || (grant.read_only && request.method != Method::Get) {
            return denied(permission, project);
        }
        match request.user_project.as_deref() {
            Some(billed) if !reaches(billed) => denied("serviceusage.services.use", billed),
            _ => Ok(()),
        }
    }
}
