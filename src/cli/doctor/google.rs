//! The login, the APIs and the permissions.

use reqwest::Url;
use serde::de::IgnoredAny;

use super::{
    clusters::{self, Remedies},
    declared::Declared,
    diagnosis::{Diagnosis, Verdict},
    roles::{self, ACT_AS, DELETE, Role},
};
use crate::{
    cli::{
        google::{endpoint, project},
        reader::{Reader, retried},
    },
    gke::{Client, ClusterList, Gke, Transport},
    model::{Failure, FailureKind, Request},
    text,
};

const LOG_IN: &str = "gcloud auth application-default login";
const POD_LOGIN: &str = "# A pod signs in through Workload Identity or a mounted file: see Logins in docs/tenants.md";

#[derive(clap::Args)]
#[group(skip)]
pub struct Project {
    /// The id of a project whose clusters the operator is to manage
    #[arg(long = "project", env = "GKE_OPERATOR_PROJECT", value_name = "PROJECT", value_parser = project)]
    pub id: String,
    /// Whose credentials these are, such as user:me@example.com, to fill in the commands that grant roles
    #[arg(long, env = "GKE_OPERATOR_MEMBER", value_parser = member)]
    member: Option<String>,
    /// Resource Manager's API, which says what permissions the credentials have; /v1/… is appended
    #[arg(
        long,
        env = "GKE_OPERATOR_RESOURCE_MANAGER_ENDPOINT",
        default_value = "https://cloudresourcemanager.googleapis.com",
        value_parser = endpoint
    )]
    resource_manager_endpoint: Url,
}

/// It is printed in commands that people paste into a shell.
fn member(text: &str) -> Result<String, &'static str> {
    let is_plain = text.contains(':') && text.chars().all(|c| c.is_ascii_alphanumeric() || "@:/._-+[]".contains(c));
    is_plain.then(|| text.to_owned()).ok_or("must be an IAM member, such as user:me@example.com")
}

impl Project {
    /// `account` is the namespace and the name of the operator's ServiceAccount.
    pub async fn examine(&self, client: Client, account: &(String, String), declared: &Declared) -> Vec<Diagnosis> {
        let token = match client.token().await {
            Ok(token) => token,
            Err(failure) => return refused_login(&failure),
        };
        let wanted: Vec<_> = roles::ALL.iter().flat_map(|role| role.permissions).chain([&ACT_AS]).copied().collect();
        let gke = Reader::new(client.clone());
        // Compute answers 404 only if the API is on and the credentials may ask.
        let absent_group =
            format!("projects/{}/zones/us-central1-a/instanceGroupManagers/gke-operator-doctor", self.id);
        let probes = [Request::list_clusters(&self.id, "-"), Request::instance_group(&absent_group)];
        let (container, compute, held) = tokio::join!(
            gke.call::<ClusterList>(&probes[0]),
            gke.call::<IgnoredAny>(&probes[1]),
            retried(|| client.test_permissions(&self.resource_manager_endpoint, &self.id, &wanted)),
        );
        let failures = [
            ("container", "list clusters", container.as_ref().err().cloned()),
            ("compute", "read instance groups", compute.err().filter(|failure| !failure.is_absent())),
            ("cloudresourcemanager", "test permissions", held.clone().err()),
        ];
        let mut refusals = failures.iter().filter_map(|(.., failure)| failure.as_ref());
        if let Some(failure) = refusals.find(|failure| failure.kind == FailureKind::Unauthenticated) {
            return refused_login(failure);
        }
        let mut diagnoses = vec![Diagnosis::new(Verdict::Ok, "There are credentials for Google")];
        diagnoses.extend(failures.iter().map(|(api, probe, failure)| self.of_api(api, probe, failure.as_ref())));
        match held {
            Ok(held) => diagnoses.extend(self.of_permissions(&held)),
            Err(_) => diagnoses
                .push(Diagnosis::new(Verdict::Skipped, "The permissions, which only Resource Manager can tell")),
        }
        if let Ok(list) = container {
            let listed = list.clusters.iter().filter_map(|cluster| serde_json::from_str(cluster.get()).ok());
            let remedies = Remedies { identity: vec![self.setup(account)], rights: self.grant(&roles::VERIFY) };
            diagnoses.extend(clusters::examine(listed.collect(), declared, &token, &remedies).await);
            if !list.missing_zones.is_empty() {
                let text = format!("The clusters in {}, which GKE could not reach", text::list(&list.missing_zones));
                diagnoses.push(Diagnosis::new(Verdict::Skipped, text));
            }
        }
        diagnoses
    }

    fn of_api(&self, api: &str, probe: &str, failure: Option<&Failure>) -> Diagnosis {
        let Some(failure) = failure else { return Diagnosis::new(Verdict::Ok, format!("The {api} API answers")) };
        let fault = |text| Diagnosis::new(Verdict::Fault, text);
        if let Some(consumer) = disabled_in(failure) {
            let project = project(consumer).unwrap_or_else(|_| self.id.clone());
            return fault(format!("The {api} API is not enabled in project {project}"))
                .mended_by([format!("gcloud services enable {api}.googleapis.com --project {project}")]);
        }
        let refusal = fault(format!("The {api} API would not {probe}: {failure}"));
        match failure.kind {
            _ if failure.message.contains("quota project") || failure.message.contains("serviceusage.services.use") => {
                refusal.mended_by([format!("gcloud auth application-default set-quota-project {}", self.id)])
            }
            FailureKind::Denied | FailureKind::Absent if api == "cloudresourcemanager" => {
                refusal.mended_by([format!("gcloud projects describe {}", self.id)])
            }
            FailureKind::Denied => refusal.mended_by(self.grant(&roles::OPERATOR)),
            _ => refusal,
        }
    }

    fn of_permissions(&self, held: &[String]) -> Vec<Diagnosis> {
        let lacks = |permission: &str| held.iter().all(|name| name != permission);
        let of_role = |role: &Role| {
            let missing: Vec<_> = role.permissions.iter().filter(|permission| lacks(permission)).collect();
            let (verdict, purpose) = match missing[..] {
                [] => return Diagnosis::new(Verdict::Ok, format!("All permissions to {}", role.purpose)),
                [only] if *only == DELETE => (Verdict::Warning, "obey deletionPolicy: Delete"),
                _ if role.is_optional => (Verdict::Warning, role.purpose),
                _ => (Verdict::Fault, role.purpose),
            };
            Diagnosis::new(verdict, format!("Missing, to {purpose}: {}", text::list(missing)))
                .mended_by(self.grant(role))
        };
        // A grant on the account alone, which is the narrower way, does not show on the project.
        let act_as = if lacks(ACT_AS) {
            let command = format!(
                "gcloud iam service-accounts add-iam-policy-binding \"$NODE_ACCOUNT\" --project {} --member {} --role roles/iam.serviceAccountUser --condition None",
                self.id,
                self.member()
            );
            let text =
                format!("No {ACT_AS} on the whole project: it must be granted on each account that nodes run as");
            Diagnosis::new(Verdict::Warning, text).mended_by([command])
        } else {
            Diagnosis::new(Verdict::Ok, "The permission to give nodes a service account")
        };
        roles::ALL.iter().map(of_role).chain([act_as]).collect()
    }

    /// The script prints the annotation that is then to be set.
    fn setup(&self, (namespace, name): &(String, String)) -> String {
        format!(
            "deploy/setup-project --host \"$HOST\" --project {} --namespace {namespace} --service-account {name}",
            self.id
        )
    }

    fn member(&self) -> String {
        self.member.as_ref().map_or_else(|| "\"$MEMBER\"".to_owned(), |member| format!("'{member}'"))
    }

    /// The role may exist already, with fewer permissions.
    fn grant(&self, Role { id: role, permissions, .. }: &Role) -> Vec<String> {
        // The script knows how to spell a ServiceAccount as an IAM member.
        if self.member.is_none() && is_in_a_pod() {
            return vec![format!("deploy/setup-project --host \"$HOST\" --project {}", self.id)];
        }
        let (project, member) = (&self.id, self.member());
        let define = format!("{role} --project {project} --permissions \"$PERMISSIONS\"");
        vec![
            format!("PERMISSIONS={}", permissions.join(",")),
            format!("gcloud iam roles create {define} || gcloud iam roles update {define}"),
            format!(
                "gcloud projects add-iam-policy-binding {project} --member {member} --role projects/{project}/roles/{role} --condition None"
            ),
        ]
    }
}

fn is_in_a_pod() -> bool {
    std::env::var_os("KUBERNETES_SERVICE_HOST").is_some()
}

fn refused_login(failure: &Failure) -> Vec<Diagnosis> {
    let has_fixed_token = std::env::var_os("GOOGLE_OAUTH_ACCESS_TOKEN").is_some_and(|token| !token.is_empty());
    let remedy = if has_fixed_token {
        "export GOOGLE_OAUTH_ACCESS_TOKEN=$(gcloud auth print-access-token)"
    } else if is_in_a_pod() {
        POD_LOGIN
    } else {
        LOG_IN
    };
    vec![
        Diagnosis::new(Verdict::Fault, format!("The login to Google failed: {failure}")).mended_by([remedy]),
        Diagnosis::new(Verdict::Skipped, "The APIs and the permissions, which need a login"),
    ]
}

/// The project that calls are counted against, if the API is off there. It need not be the one that is examined.
fn disabled_in(failure: &Failure) -> Option<&str> {
    failure.message.split_once("has not been used in project ")?.1.split(' ').next()
}
