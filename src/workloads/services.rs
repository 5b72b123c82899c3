//! A cluster's Services, who can reach them, and the pods behind them.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use serde::{Deserialize, de::IgnoredAny};

use super::{
    client::{ClusterClient, parse},
    conventions,
    kind::Kind,
    memory::Charge,
    objects::Object,
    records::Record,
    selectors::{Index, Selector},
    store::Store,
};
use crate::model::inspection::{Reach, Service, Services};

/// Of one pod. This keeps memory in step with the number of pods, however many Services select them all.
const MAX_SERVICES: usize = 16;

#[derive(Default, Deserialize)]
#[serde(default)]
struct ServiceSpec {
    #[serde(rename = "type")]
    type_: String,
    selector: BTreeMap<String, String>,
    ports: Vec<Named>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Named {
    name: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct IngressSpec {
    default_backend: Backend,
    rules: Vec<Rule>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Rule {
    http: Paths,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Paths {
    paths: Vec<Path>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Path {
    backend: Backend,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Backend {
    service: Named,
}

/// Each with its selector, if it has one.
pub type Listed = Vec<(Service, Option<Selector>)>;

pub async fn list(client: &ClusterClient, charge: &mut Charge) -> Result<Listed, String> {
    const PATH: &str = "/api/v1/services";
    let (mut services, mut bytes) = (Listed::new(), 0);
    let keep = |object: &[u8]| {
        let Object::<ServiceSpec, IgnoredAny> { mut metadata, spec, .. } = parse(object)?;
        let only_monitors = metadata.name.ends_with("-metrics")
            || (!spec.ports.is_empty() && spec.ports.iter().all(|port| conventions::is_for_monitoring(&port.name)));
        let reach = match &*spec.type_ {
            "ExternalName" => Reach::Elsewhere,
            "LoadBalancer" => Reach::Outside,
            _ if only_monitors => Reach::Monitoring,
            "NodePort" => Reach::Outside,
            _ => Reach::Inside,
        };
        let mut label = |name| metadata.labels.remove(&format!("app.kubernetes.io/{name}"));
        let installation = label("part-of").or_else(|| label("name"));
        let labels = Some(spec.selector).filter(|labels| !labels.is_empty());
        let selector = labels.and_then(|labels| {
            Selector::new(&LabelSelector { match_labels: Some(labels), ..LabelSelector::default() })
        });
        bytes += 500 + selector.as_ref().map_or(0, Selector::bytes);
        services.push((Service { namespace: metadata.namespace, name: metadata.name, reach, installation }, selector));
        Ok(charge.set(bytes)?)
    };
    client.list_text(PATH, &[], keep).await.map_err(|error| client.describe_list("list", PATH, &error))?;
    expose_ingress_backends(client, &mut services).await;
    Ok(services)
}

/// This only ranks findings and adds a few, so the check goes on without the right to it.
async fn expose_ingress_backends(client: &ClusterClient, services: &mut Listed) {
    let positions: HashMap<_, _> = (services.iter().enumerate())
        .map(|(position, (service, _))| ((service.namespace.clone(), service.name.clone()), position))
        .collect();
    let mut exposed = BTreeSet::<usize>::new();
    let keep = |Object { metadata, spec, .. }: Object<IngressSpec, IgnoredAny>| {
        let backends = spec.rules.into_iter().flat_map(|rule| rule.http.paths).map(|path| path.backend);
        for backend in backends.chain([spec.default_backend]) {
            exposed.extend(positions.get(&(metadata.namespace.clone(), backend.service.name)));
        }
    };
    drop(client.list("/apis/networking.k8s.io/v1/ingresses", &[], keep).await);
    for position in exposed {
        let (service, _) = &mut services[position];
        if service.reach != Reach::Elsewhere {
            service.reach = Reach::Outside;
        }
    }
}

pub fn join(listed: Listed, store: &Store) -> Services {
    let with_selectors = || {
        (listed.iter().enumerate())
            .filter_map(|(position, (service, selector))| Some((position, &*service.namespace, selector.as_ref()?)))
    };
    let positions: Vec<_> = with_selectors().map(|(position, ..)| position).collect();
    let index = Index::new(&with_selectors().map(|(_, namespace, selector)| (namespace, selector)).collect::<Vec<_>>());
    let (mut of_family, mut of_pod) = (HashMap::<_, Arc<[usize]>>::new(), HashMap::new());
    for (_, record) in store.records(Kind::Pod) {
        let Record::Pod(record) = record else { continue };
        let family = &*record.family;
        let services = of_family.entry(std::ptr::from_ref(family)).or_insert_with(|| {
            let matching = index.matching(&family.namespace, &family.labels).take(MAX_SERVICES);
            matching.map(|found| positions[found as usize]).collect()
        });
        if !services.is_empty() {
            of_pod.insert(record.pod.id, services.clone());
        }
    }
    Services { all: listed.into_iter().map(|(service, _)| service).collect(), of_pod }
}
