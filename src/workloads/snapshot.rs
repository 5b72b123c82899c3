//! From a store to what the checks judge.

use std::collections::{BTreeSet, HashMap};

use jiff::Timestamp;

use super::{grouping, kind::Kind, objects::ServiceName, records::Record, selectors::Index, store::Store};
use crate::model::workloads::{Backend, Snapshot};

pub fn take(store: &Store, now: Timestamp) -> Snapshot {
    let mut snapshot = Snapshot { complete_since: store.departures.complete_since(now), ..Snapshot::default() };
    let mut selectors = Vec::new();
    for ((namespace, _), record) in store.records(Kind::Node).chain(store.records(Kind::Budget)) {
        match record {
            Record::Node(node) => snapshot.nodes.push((**node).clone()),
            Record::Budget(budget) => {
                snapshot.budgets.push(budget.0.clone());
                selectors.push((&**namespace, &budget.1));
            }
            _ => {}
        }
    }
    snapshot.workloads = grouping::workloads(store, &Index::new(&selectors));
    snapshot.backends = backends(store);
    snapshot
}

fn backends(store: &Store) -> Vec<Backend> {
    let (mut webhooks, mut apis) = (BTreeSet::new(), Vec::new());
    let kinds = [Kind::ValidatingWebhooks, Kind::MutatingWebhooks, Kind::ApiService];
    for ((_, name), record) in kinds.into_iter().flat_map(|kind| store.records(kind)) {
        match record {
            Record::Webhooks(services) => webhooks.extend(services),
            Record::ApiService(api) => apis.push((name, &api.0, &api.1)),
            _ => {}
        }
    }
    let services = webhooks.iter().copied().chain(apis.iter().map(|(_, service, _)| *service));
    let mut endpoints: HashMap<_, (bool, Vec<u32>)> =
        services.map(|service| ((&*service.namespace, &*service.name), Default::default())).collect();
    for ((namespace, _), record) in store.records(Kind::EndpointSlice) {
        if let Record::Endpoints(slice) = record
            && let Some((is_ready, nodes)) = endpoints.get_mut(&(&**namespace, &*slice.service))
        {
            *is_ready |= slice.is_ready;
            nodes.extend(&slice.nodes);
        }
    }
    let of = |service: &ServiceName| endpoints[&(&*service.namespace, &*service.name)].clone();
    let backend = |name, service: &ServiceName, down| Backend {
        name,
        namespace: service.namespace.clone(),
        nodes: of(service).1,
        down,
    };
    let of_webhooks = webhooks.into_iter().map(|service| {
        let down = (!of(service).0).then(|| "it has no ready endpoint".to_owned());
        backend(format!("webhook Service {}/{}", service.namespace, service.name), service, down)
    });
    let of_apis =
        apis.into_iter().map(|(name, service, down)| backend(format!("APIService {name}"), service, down.clone()));
    of_webhooks.chain(of_apis).filter(|backend| !store.ignored.contains(&backend.namespace)).collect()
}
