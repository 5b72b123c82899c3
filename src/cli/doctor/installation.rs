//! The CRDs, and the operator's rights in Kubernetes.

use std::time::Duration;

use futures::future::try_join_all;
use k8s_openapi::api::authorization::v1::{
    ResourceAttributes, SelfSubjectAccessReview, SelfSubjectAccessReviewSpec, SubjectAccessReview,
    SubjectAccessReviewSpec,
};
use kube::{
    Api, Client,
    api::{ApiResource, DynamicObject, GroupVersionKind, PostParams},
};
use serde_json::Value;

use super::{
    declared::Declared,
    diagnosis::{Diagnosis, Verdict},
};
use crate::{
    api::{self, GROUP},
    cli::kubernetes::{Kubernetes, explain},
    text,
};

const TIMEOUT: Duration = Duration::from_secs(30);
const INSTALL_CRDS: &str = "gke-operator crds | kubectl apply --server-side -f -";
const CRDS: &str = "customresourcedefinitions";

#[derive(clap::Args)]
#[group(skip)]
pub struct Installation {
    /// The operator's ServiceAccount, as NAMESPACE/NAME
    #[arg(long, env = "GKE_OPERATOR_SERVICE_ACCOUNT", default_value = "gke-operator/gke-operator", value_parser = account)]
    pub service_account: (String, String),
    /// The one namespace that the operator serves [default: all]
    #[arg(short, long, env = "GKE_OPERATOR_NAMESPACE", value_parser = namespace)]
    namespace: Option<String>,
}

fn account(text: &str) -> Result<(String, String), &'static str> {
    let parts =
        text.split_once('/').filter(|(namespace, name)| text::is_object_name(namespace) && text::is_object_name(name));
    parts.map(|(namespace, name)| (namespace.to_owned(), name.to_owned())).ok_or("must be NAMESPACE/NAME")
}

fn namespace(text: &str) -> Result<String, &'static str> {
    text::is_plain(text, "-").then(|| text.to_owned()).ok_or("must be the name of a namespace")
}

/// One rule of the shipped roles.
struct Rule<'a> {
    /// For a role that grants it.
    name: &'a str,
    group: &'a str,
    resources: &'a [&'a str],
    verbs: &'a [&'a str],
    /// `None` for the whole cluster.
    namespace: Option<&'a str>,
    /// The objects that it is limited to, if any.
    objects: &'a [&'a str],
}

impl Installation {
    pub async fn examine(&self, kubernetes: &Kubernetes) -> Vec<Diagnosis> {
        if !kubernetes.is_configured() {
            return vec![Diagnosis::new(Verdict::Skipped, "The CRDs and RBAC, since there is no kubeconfig")];
        }
        let examined = async {
            let client = kubernetes.client().await.map_err(|error| format!("{error:#}"))?;
            let (crds, rights) =
                tokio::try_join!(crds(&client), self.rights(&client)).map_err(|error| explain(&error))?;
            Ok([crds].into_iter().chain(rights).collect())
        };
        let outcome = tokio::time::timeout(TIMEOUT, examined).await.unwrap_or_else(|_| Err("no answer".to_owned()));
        outcome.unwrap_or_else(|cause: String| {
            let fault = Diagnosis::new(Verdict::Fault, format!("Kubernetes cannot be asked: {cause}"));
            vec![fault.mended_by([
                "gcloud container clusters get-credentials \"$CLUSTER\" --location \"$LOCATION\" --project \"$HOST\"",
            ])]
        })
    }

    /// If the objects cannot be listed, every cluster is tried as the defaults would have it.
    pub async fn declared(&self, kubernetes: &Kubernetes, project: &str) -> Declared {
        if !kubernetes.is_configured() {
            return Declared::default();
        }
        let listed = tokio::time::timeout(TIMEOUT, Declared::read(kubernetes, self.served_namespace(), project)).await;
        listed.ok().and_then(Result::ok).unwrap_or_default()
    }

    fn served_namespace(&self) -> Option<&str> {
        self.namespace.as_deref().filter(|namespace| !namespace.is_empty())
    }

    fn rules(&self) -> Vec<Rule<'_>> {
        let namespace = self.served_namespace();
        let rule = |name, group, resources, verbs| Rule { name, group, resources, verbs, namespace, objects: &[] };
        let mut rules = vec![
            rule("objects", GROUP, &["gkeclusters", "gkenodepools"], &["get", "list", "watch", "patch"]),
            rule("status", GROUP, &["gkeclusters/status", "gkenodepools/status"], &["patch"]),
            rule("events", "events.k8s.io", &["events"], &["create", "patch"]),
            Rule {
                namespace: Some(&self.service_account.0),
                ..rule("leases", "coordination.k8s.io", &["leases"], &["get", "create", "update"])
            },
        ];
        // An operator for one namespace does without.
        rules.extend(namespace.is_none().then(|| Rule {
            objects: &["gkeclusters.gke-operator.dev", "gkenodepools.gke-operator.dev"],
            ..rule("crds", "apiextensions.k8s.io", &[CRDS], &["get"])
        }));
        rules
    }

    /// The ServiceAccount's rights. Whoever may not ask about others, as in the operator's pod, gets their own.
    async fn rights(&self, client: &Client) -> kube::Result<Vec<Diagnosis>> {
        let (namespace, name) = &self.service_account;
        let (rules, mut account) = (self.rules(), Some(&self.service_account));
        let missing = |account| try_join_all(rules.iter().map(move |rule| rule.missing(client, account)));
        let missing = match missing(account).await {
            Err(kube::Error::Api(status)) if status.code == 403 => {
                account = None;
                missing(None).await?
            }
            answer => answer?,
        };
        let who = account
            .map_or_else(|| "The kubeconfig's user".to_owned(), |_| format!("ServiceAccount {namespace}/{name}"));
        let faults = rules.iter().zip(missing).filter(|(_, missing)| !missing.is_empty()).map(|(rule, missing)| {
            let place = rule.namespace.map(|namespace| format!(" in namespace {namespace}")).unwrap_or_default();
            Diagnosis::new(Verdict::Fault, format!("{who} may not {}{place}", text::list(missing)))
                .mended_by(rule.grant(&self.service_account))
        });
        let mut diagnoses: Vec<_> = faults.collect();
        if diagnoses.is_empty() {
            diagnoses.push(Diagnosis::new(Verdict::Ok, format!("{who} has the operator's rights in Kubernetes")));
        }
        Ok(diagnoses)
    }
}

impl Rule<'_> {
    /// Such as `patch gkeclusters/status`.
    async fn missing(&self, client: &Client, account: Option<&(String, String)>) -> kube::Result<Vec<String>> {
        let pairs = self.resources.iter().flat_map(|resource| self.verbs.iter().map(move |verb| (*verb, *resource)));
        let answers = try_join_all(pairs.map(async |(verb, path)| {
            let (resource, subresource) = path.split_once('/').unwrap_or((path, ""));
            let attributes = ResourceAttributes {
                verb: Some(verb.to_owned()),
                group: Some(self.group.to_owned()),
                resource: Some(resource.to_owned()),
                subresource: text::non_empty(subresource),
                namespace: self.namespace.map(str::to_owned),
                name: self.objects.first().map(|name| (*name).to_owned()),
                ..ResourceAttributes::default()
            };
            Ok::<_, kube::Error>((!is_allowed(client, account, attributes).await?).then(|| format!("{verb} {path}")))
        }));
        Ok(answers.await?.into_iter().flatten().collect())
    }

    fn grant(&self, (namespace, account): &(String, String)) -> [String; 2] {
        let (kind, place) =
            self.namespace.map_or(("clusterrole", String::new()), |namespace| ("role", format!(" -n {namespace}")));
        let qualified = |path: &&str| match path.split_once('/') {
            Some((resource, subresource)) => format!("{resource}.{}/{subresource}", self.group),
            None => format!("{path}.{}", self.group),
        };
        let resources = self.resources.iter().map(qualified).collect::<Vec<_>>().join(",");
        let objects: Vec<_> = self.objects.iter().map(|name| format!(" --resource-name {name}")).collect();
        let (name, verbs) = (format!("{account}-{}", self.name), self.verbs.join(","));
        [
            format!("kubectl create {kind} {name}{place} --verb {verbs} --resource {resources}{}", objects.concat()),
            format!(
                "kubectl create {kind}binding {name}{place} --{kind} {name} --serviceaccount {namespace}:{account}"
            ),
        ]
    }
}

async fn is_allowed(
    client: &Client,
    account: Option<&(String, String)>,
    attributes: ResourceAttributes,
) -> kube::Result<bool> {
    let (resource_attributes, params) = (Some(attributes), PostParams::default());
    let status = if let Some((namespace, name)) = account {
        let groups = ["system:authenticated", "system:serviceaccounts", &format!("system:serviceaccounts:{namespace}")];
        let spec = SubjectAccessReviewSpec {
            user: Some(format!("system:serviceaccount:{namespace}:{name}")),
            groups: Some(groups.map(str::to_owned).into()),
            resource_attributes,
            ..SubjectAccessReviewSpec::default()
        };
        Api::all(client.clone()).create(&params, &SubjectAccessReview { spec, ..Default::default() }).await?.status
    } else {
        let spec = SelfSubjectAccessReviewSpec { resource_attributes, ..SelfSubjectAccessReviewSpec::default() };
        Api::all(client.clone()).create(&params, &SelfSubjectAccessReview { spec, ..Default::default() }).await?.status
    };
    Ok(status.is_some_and(|status| status.allowed))
}

async fn crds(client: &Client) -> kube::Result<Diagnosis> {
    let kind = GroupVersionKind::gvk("apiextensions.k8s.io", "v1", "CustomResourceDefinition");
    let definitions = Api::<DynamicObject>::all_with(client.clone(), &ApiResource::from_gvk_with_plural(&kind, CRDS));
    let fault = |text: String| Diagnosis::new(Verdict::Fault, text).mended_by([INSTALL_CRDS]);
    for ours in api::definitions() {
        let (name, version) = (ours["metadata"]["name"].as_str().unwrap_or_default(), &ours["spec"]["versions"][0]);
        let installed = match definitions.get_opt(name).await {
            Ok(Some(installed)) => installed,
            Ok(None) => return Ok(fault(format!("The CRD {name} is not installed"))),
            Err(kube::Error::Api(status)) if status.code == 403 => {
                // Anyone may ask which groups are served.
                let is_served = client.list_api_groups().await?.groups.iter().any(|group| group.name == GROUP);
                let present =
                    Diagnosis::new(Verdict::Ok, "The CRDs are installed; this user may not read their fields");
                return Ok(if is_served { present } else { fault("The CRDs are not installed".to_owned()) });
            }
            Err(error) => return Err(error),
        };
        let mut versions = installed.data["spec"]["versions"].as_array().into_iter().flatten();
        let theirs = versions.find(|installed| installed["name"] == version["name"]).unwrap_or(&Value::Null);
        if let Some(field) = first_lacking(&version["schema"]["openAPIV3Schema"], &theirs["schema"]["openAPIV3Schema"])
        {
            return Ok(fault(format!("The CRD {name} is older than this release: it lacks {field}")));
        }
    }
    Ok(Diagnosis::new(Verdict::Ok, "The CRDs are installed, with every field of this release"))
}

/// The API server drops a field that its schema lacks, from a status too.
fn first_lacking(ours: &Value, theirs: &Value) -> Option<String> {
    if ours["items"].is_object() {
        return first_lacking(&ours["items"], &theirs["items"]);
    }
    ours["properties"].as_object()?.iter().find_map(|(name, ours)| match &theirs["properties"][name] {
        Value::Null => Some(name.clone()),
        theirs => first_lacking(ours, theirs).map(|inner| format!("{name}.{inner}")),
    })
}
